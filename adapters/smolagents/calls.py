from smolagents import MultiStepAgent


def asker(made):
    return ask if isinstance(made, MultiStepAgent) else None


def ask(agent, given):
    return agent.run(given.prompt, max_steps=2)
