import re

from google.adk.agents import BaseAgent
from google.adk.runners import InMemoryRunner
from google.genai.types import Content, Part


def asker(made):
    return ask if isinstance(made, BaseAgent) else None


async def ask(agent, given):
    texts = (getattr(each, name, "") for each in (agent, agent.root_agent) for name in _PROMPTS)
    state = {name: given.prompt for text in texts for name in re.findall(r"{([\w:]+)}", str(text))}
    runner = InMemoryRunner(agent)
    session = await runner.session_service.create_session(
        app_name=runner.app_name, user_id="user", state=state
    )
    question = Content(role="user", parts=[Part(text=given.prompt)])
    events = runner.run_async(user_id="user", session_id=session.id, new_message=question)
    return [event.actions.state_delta async for event in events]


_PROMPTS = ("instruction", "global_instruction")
