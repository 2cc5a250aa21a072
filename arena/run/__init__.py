"""Plans trials and runs them in workers. It collects evidence, and leaves verdicts to `judge`."""
