"""The one error that users see: where their input is wrong, and how to mend it."""

from collections.abc import Iterable
from dataclasses import dataclass

from arena.escaping import for_a_line


@dataclass(frozen=True)
class Problem:
    what: str
    fix: str = ""
    file: str = ""
    place: str = ""

    def __str__(self) -> str:
        where = ", ".join(part for part in (self.file, self.place) if part)
        headline = for_a_line(f"{where}: {self.what}" if where else self.what)
        return f"{headline}\n  fix: {self.fix}" if self.fix else headline


class InputError(Exception):
    """Bad usage or input. The command line prints every problem and exits with 2."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems


class StoppedError(InputError):
    """The machine, not the input, stopped a run. The command line exits with 3."""


def bad_input(what: str, fix: str = "", *, file: object = "", place: str = "") -> InputError:
    return InputError(Problem(what, fix, str(file), place))


def suggest(name: str, known: Iterable[str]) -> str:
    """A fix for a name that is not among the known ones."""
    from difflib import get_close_matches

    names = list(known)
    choices = ", ".join(names[:12]) + (f" and {len(names) - 12} more" if names[12:] else "")
    nearest = get_close_matches(name, names, n=1, cutoff=0.4)
    guess = f'did you mean "{nearest[0]}"? ' if nearest else ""
    return for_a_line(f"{guess}Choose from: {choices or '(none)'}.")
