from pydantic_ai import Agent


def asker(made):
    return ask if isinstance(made, Agent) else None


async def ask(agent, given):
    deps_type = getattr(agent, "deps_type", None) or agent._deps_type
    deps = None if deps_type is type(None) else given.of(deps_type)
    return (await agent.run(given.prompt, deps=deps)).output
