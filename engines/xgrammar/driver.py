"""XGrammar, with its default options, and with no vocabulary: its matcher takes text."""

import sys
from types import ModuleType

import tvm_ffi  # noqa: F401  It looks for the real torch, so it comes before the placeholders.


class Placeholder(ModuleType):
    """For what XGrammar imports for token masks and vocabularies, which are not used here."""

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return type(name, (), {"__init__": lambda *_, **__: None})


for module in ("torch", "transformers", "numpy", "numpy.typing"):
    sys.modules[module] = Placeholder(module)

from xgrammar import GrammarCompiler, GrammarMatcher, TokenizerInfo  # noqa: E402

COMPILER = GrammarCompiler(TokenizerInfo([]), max_threads=1, cache_enabled=False)


class Grammar:
    def __init__(self, schema):
        compiled = COMPILER.compile_json_schema(schema)
        self.start = GrammarMatcher(compiled, terminate_without_stop_token=True)

    def after(self, state, text):
        matcher = state.fork()
        return matcher if matcher.accept_string(text) else None

    def is_complete(self, state):
        return state.is_terminated()
