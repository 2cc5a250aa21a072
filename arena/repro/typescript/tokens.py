"""TypeScript as a list of tokens, with a cursor."""

import re

from arena.repro.specialise.values import TooDynamicError

_TOKEN = re.compile(
    r"""\s+ | //[^\n]* | /\*.*?\*/
    | ( "(?:\\.|[^\\"\n])*" | '(?:\\.|[^\\'\n])*' | `(?:\\.|[^\\`])*`
      | \d[\w.]* | [\w$]+ | \.\.\. | [=!]==? | => | && | \|\| | \?[?.] | \+[+=] | . )""",
    re.VERBOSE | re.DOTALL,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
END = ""


class Tokens:
    def __init__(self, source: str) -> None:
        self._tokens = [match[1] for match in _TOKEN.finditer(source) if match[1]]
        if "/" in self._tokens:
            raise TooDynamicError("it has a regular expression or a division")
        self.at = 0

    def peek(self, ahead: int = 0) -> str:
        at = self.at + ahead
        return self._tokens[at] if at < len(self._tokens) else END

    def next(self) -> str:
        if (token := self.peek()) == END:
            raise TooDynamicError("its code ends where more was expected")
        self.at += 1
        return token

    def takes(self, *wanted: str) -> bool:
        """Moves past these tokens, if they come next."""
        if found := all(self.peek(ahead) == token for ahead, token in enumerate(wanted)):
            self.at += len(wanted)
        return found

    def expect(self, wanted: str) -> None:
        if not self.takes(wanted):
            raise TooDynamicError(f"it has `{self.peek()}` where plain code has `{wanted}`")

    def skip_group(self) -> None:
        if (closer := _CLOSERS.get(opener := self.next())) is None:
            raise TooDynamicError(f"it has `{opener}` where plain code has a bracket")
        while not self.takes(closer):
            if self.peek() in ("(", "[", "{") or (self.peek(), closer) == ("<", ">"):
                self.skip_group()
            else:
                self.next()

    def skip_type(self, *ends: str) -> None:
        """Up to one of `ends`. A type may itself begin with a brace."""
        is_first = True
        while is_first or self.peek() not in ends:
            if self.peek() in _CLOSERS:
                self.skip_group()
            else:
                self.next()
            is_first = False
