"""The local HTTP endpoint that frameworks talk to: scripted, enforcing or a recording proxy."""
