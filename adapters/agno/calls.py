def asker(made):
    return ask if type(made).__module__.startswith(("agno.agent", "agno.team")) else None


async def ask(agent, given):
    return (await agent.arun(given.prompt, stream=False)).content
