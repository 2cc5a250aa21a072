"""outlines-core, with its default options, over a vocabulary of single bytes."""

from outlines_core import Index, Vocabulary
from outlines_core.json_schema import build_regex_from_schema

END = 256
BYTES = Vocabulary(END, {bytes([byte]): [byte] for byte in range(END)})


class Grammar:
    def __init__(self, schema):
        self._index = Index(build_regex_from_schema(schema), BYTES)
        self.start = self._index.get_initial_state()

    def after(self, state, text):
        for byte in text.encode():
            state = self._index.get_next_state(state, byte)
            if state is None:
                break
        return state

    def is_complete(self, state):
        return self._index.is_final_state(state)
