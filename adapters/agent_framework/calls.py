def asker(made):
    is_an_agent = any(kind.__name__ == "BaseAgent" for kind in type(made).__mro__)
    return ask if is_an_agent and type(made).__module__.startswith("agent_framework") else None


async def ask(agent, given):
    return (await agent.run(given.prompt)).value
