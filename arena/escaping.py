"""Text from users, models and frameworks stays text, wherever it is shown."""

import html
import re
import shlex

# Controls but tab and newline, marks that reorder or break a line, and lone surrogates.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# GitHub Actions runs a line of output that starts like this, however far it is indented.
_COMMAND = re.compile(r"^([^\S\n]*)::", re.MULTILINE)
# An underscore between two letters or digits starts no emphasis, and names are full of those.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)")


def for_terminal(text: str) -> str:
    """The text with its controls spelled out, and with no later line that is a command to CI."""
    first, newline, rest = _UNPRINTABLE.sub(lambda m: ascii(m[0])[1:-1], text).partition("\n")
    return first + newline + without_commands(rest)


def without_commands(lines: str) -> str:
    return _COMMAND.sub(r"\1\\x3a:", lines)


def for_a_line(text: str) -> str:
    """The text with each newline spelled out, so that no part of it starts a line."""
    return for_terminal(text.replace("\n", "\\n"))


def one_line(text: str, width: int | None = None) -> str:
    line = " ".join(for_terminal(text.replace("\n", " ")).split())
    return line if width is None or len(line) <= width else line[: width - 1] + "…"


def for_html(text: str) -> str:
    """Safe as an element's text and in a quoted attribute, in HTML and in XML."""
    return html.escape(for_terminal(text))


def for_spreadsheet(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    shown = for_a_line(text)
    return f"'{shown}" if shown.lstrip().startswith(tuple("=+-@＝＋－＠")) else shown


def for_markdown(text: str) -> str:
    """One line that is safe in a paragraph, a heading or a table's cell."""
    return _MARKDOWN.sub(lambda match: "\\" + match[0], one_line(text))


def for_shell(*words: object) -> str:
    """A command that can be pasted into a POSIX shell."""
    return shlex.join(map(str, words))
