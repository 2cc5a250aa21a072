"""Finds whether a bad value got through, by comparing a run's output with a valid run's.

A careful program prints a bad value too, in its error. So the value counts only where it stands in
the place of the valid one: in a line with the same words around it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from arena import scorer
from arena.generate.faults import spellings
from arena.model import Case
from arena.traffic.wording import complains, complaints_in

Frame = tuple[str, ...]  # the words of a line that are the program's own

_A_LOG = 8  # lines that differ only in their numbers
_APOLOGY = re.compile(r"sorry|apolog|fall.?back|degraded|unavailable|time.?out|problem", re.I)
_FLAG = re.compile(r"""(\w+)\\?["']?\s*[:=]\s*(true|false|null|none|"ok"|'ok'|\[\])""", re.I)
_WENT_WELL = re.compile(r"(is_?)?(ok|success|succeeded|valid|validated|saved|stored)", re.I)
_TELLING = 9  # characters of a value that no fallback has by chance
_LITERALS = "true false null none undefined nan"


@dataclass(frozen=True)
class Leak:
    """A line of output that shows a bad value."""

    line: str
    mark: str = ""  # how the bad value is spelled there. Empty for a missing member


@dataclass(frozen=True)
class OutputComparison:
    """One output, such as stdout or a file, beside that of the valid run."""

    case: Case
    usual: str  # with valid replies
    now: str

    @cached_property
    def leaks(self) -> list[Leak]:
        """The lines with the bad value, but for those that a heading such as "Invalid:" quotes."""
        headings = [line for line in self.complaints if line.rstrip().endswith(":")]
        found = list(self._marked()) or self._lacking()
        return [leak for before, leak in found if before not in headings]

    def _marked(self) -> Iterator[tuple[str, Leak]]:
        """Each line that has the bad value in the valid one's place, with the line before it."""
        details = self.case.details
        showing = [line for line in self.usual.splitlines() if holds(line, details["good"])]
        showing = [line for line in showing if line not in self._counting]
        if not showing:
            return
        # The last, since a program may log a reply before it has checked it.
        frame = self._frame(showing[-1])
        marks = [mark for mark in details["marks"] if not holds(showing[-1], [mark])]
        for before, line in pairwise(["", *self.now.splitlines()]):
            mark = next((mark for mark in marks if holds(line, [mark])), None)
            if mark and line not in self._usual_lines and self._frame(line) == frame:
                yield before, Leak(line.strip(), mark)

    @cached_property
    def is_whole(self) -> bool:
        """Whether it has each line that a valid run has, values aside."""
        return self._usual_frames.keys() <= set(map(self._frame, self.now.splitlines()))

    @cached_property
    def complaints(self) -> list[str]:
        """Lines that a valid run lacks, and that say that something went wrong."""
        lines = self.now.splitlines()
        return [x for x in lines if complains(x) and self._frame(x) not in self._usual_frames]

    @property
    def shows_the_valid_value(self) -> bool:
        shown = [text for text in self._valid_texts if holds(self.usual, [text])]
        return bool(shown) and all(holds(self.now, [text]) for text in shown)

    @property
    def shows_the_field(self) -> bool:
        """Whether the valid run shows the field that the fault breaks."""
        return holds(self.usual, self.case.details["good"])

    @cached_property
    def has_lost_the_reply(self) -> bool:
        """Whether the values that the valid run took from the reply are gone, as in a fallback."""
        shown = [text for text in self._valid_texts if holds(self.usual, [text])]
        others = [text for text in shown if text not in self.case.details["good"]] or shown
        kept = [text for text in others if holds(self.now, [text])]
        return len(kept) < len(others) and all(len(text) < _TELLING for text in kept)

    @property
    def keeps_the_reply(self) -> bool:
        """Whether it shows values of the reply, as the valid run does."""
        return holds(self.usual, self._valid_texts) and not self.has_lost_the_reply

    @property
    def admits_a_failure(self) -> bool:
        """Whether it has a new word for trouble, or a flag of the program's own has changed."""
        if complaints_in(self.now) - complaints_in(self.usual):
            return True
        if set(_APOLOGY.findall(self.now)) - set(_APOLOGY.findall(self.usual)):
            return True
        usual, now = self._flags(self.usual), self._flags(self.now)
        has_changed = any(_names(self.now, name) for name, _ in usual - now)
        return has_changed or any(value in ("true", "false") for _, value in now - usual)

    @property
    def denies_success(self) -> bool:
        """Whether a flag such as `"valid"` has turned false, or one such as `"failed"` true."""
        return any(
            _WENT_WELL.fullmatch(name) if value == "false" else value == "true" and complains(name)
            for name, value in self._flags(self.now) - self._flags(self.usual)
        )

    def _flags(self, text: str) -> set[tuple[str, str]]:
        """Members such as `"ok": true` and `"errors": []`, which the reply does not have."""
        found = _FLAG.findall(text)
        return {(k, value.lower()) for k, value in found if k.lower() not in self._served_words}

    def _lacking(self) -> Iterator[tuple[str, Leak]]:
        """Each line with the rest of the record, if the missing member's name is gone."""
        details = self.case.details
        name = details["lacks"]
        if not name or not _names(self.usual, name) or _names(self.now, name):
            return
        others = [text for text in self._valid_texts if text not in details["good"]]
        for before, line in pairwise(["", *self.now.splitlines()]):
            if holds(line, others) and self._frame(line) in self._usual_frames:
                yield before, Leak(line.strip())

    def _frame(self, line: str) -> Frame:
        return tuple(word for word in _words(line) if word not in self._served_words)

    @cached_property
    def _usual_lines(self) -> set[str]:
        return set(self.usual.splitlines())

    @cached_property
    def _usual_frames(self) -> Counter[Frame]:
        return Counter(map(self._frame, self._usual_lines))

    @cached_property
    def _counting(self) -> set[str]:
        """Lines such as "row 7" in a log of rows, which hold a served number by chance."""
        in_both = self._usual_lines.intersection(self.now.splitlines())
        return {line for line in in_both if self._usual_frames[self._frame(line)] >= _A_LOG}

    @cached_property
    def _valid_texts(self) -> tuple[str, ...]:
        return spellings(scorer.parse_json(self.case.details["valid"]))

    @cached_property
    def _served_words(self) -> set[str]:
        bad = self.case.first_answer if self.case.details["marks"] else ""
        return set(_words(f"{self.case.details['valid']} {bad} {_LITERALS}"))


def _words(text: str) -> list[str]:
    """The words with no digit. Times, counts and ids differ from run to run."""
    plain = re.sub(r"\x1b\[[\d;]*m|\b[\da-f]{8}-[\da-f-]{27}", " ", text.lower())
    return [word for word in re.findall(r"\w+", plain) if not re.search(r"\d", word)]


def holds(text: str, values: Iterable[str]) -> bool:
    """Whether the text has one of the values as a whole: 7 is not in 17, 7.5 or 09:07."""
    patterns = (rf"(?<![\w.])(?<!\d[:-]){re.escape(value)}(?!\w|[.:]\d)" for value in values)
    return any(re.search(pattern, text, re.I) for pattern in patterns)


def _names(text: str, member: str) -> bool:
    return re.search(rf"\b{re.escape(member)}\\?[\"']?\s*[:=]", text) is not None
