from agents import Agent, Runner


def asker(made):
    return ask if isinstance(made, Agent) else None


async def ask(agent, given):
    return (await Runner.run(agent, given.prompt, context=given.text())).final_output


def reset():
    from agents.models import _openai_shared as defaults

    defaults._default_openai_client = None
    defaults.set_use_responses_by_default(True)
