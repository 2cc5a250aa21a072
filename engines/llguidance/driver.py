"""llguidance, with its default options, over a vocabulary of single bytes."""

from llguidance import LLMatcher, LLTokenizer

BYTES = LLTokenizer("byte")


class Grammar:
    def __init__(self, schema):
        self.start = LLMatcher(BYTES, LLMatcher.grammar_from_json_schema(schema), log_level=0)
        if self.start.is_error():
            raise ValueError(self.start.get_error())

    def after(self, state, text):
        matcher, tokens = state.deep_copy(), list(text.encode())
        taken = matcher.try_consume_tokens(tokens)
        if matcher.is_error():  # one of its own limits, which says nothing about the text
            raise RuntimeError(matcher.get_error())
        return matcher if taken == len(tokens) else None

    def is_complete(self, state):
        return state.is_accepting()
