from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.runnables import Runnable


def asker(made):
    if hasattr(made, "stream_channels"):  # a graph, as the agents are
        return ask_an_agent
    return ask_a_chain if isinstance(made, Runnable) and not is_a_parser(made) else None


def is_a_parser(made):
    return hasattr(made, "get_format_instructions")


async def ask_an_agent(agent, given):
    question = {"messages": [message(given.prompt)]}
    state = await agent.ainvoke(question, {"configurable": {"thread_id": given.prompt}})
    return state.get("structured_response")


def ask_a_chain(chain, given):
    return chain.invoke(given.prompt)


def message(text):
    return HumanMessage(text)


def stand_in(annotation, text):
    is_a_message = isinstance(annotation, type) and BaseMessage in annotation.__mro__
    return message(text) if is_a_message else None
