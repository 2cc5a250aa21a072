from strands import Agent


def asker(made):
    return ask if isinstance(made, Agent) else None


def ask(agent, given):
    agent.messages.clear()
    return getattr(agent(given.prompt), "structured_output", None)
