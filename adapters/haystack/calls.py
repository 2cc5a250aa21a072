from haystack.dataclasses import ChatMessage


def asker(made):
    return ask if type(made).__name__.endswith(("Agent", "ChatGenerator")) else None


def ask(component, given):
    if hasattr(component, "warm_up"):
        component.warm_up()
    return component.run(messages=[ChatMessage.from_user(given.prompt)])
