"""Candidate strings and numbers for a shape. The caller verifies them."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import count, islice

from arena.schema.values.patterns import MAX_LENGTH, matching
from arena.schema.values.shapes import Shape

_WORDS = ("alpha", "bravo", "charlie", "delta", "echo", "foxtrot", "Golf 7", "42")
# Each is spelled as parsers write it back, so that a round trip changes nothing.
FORMATS = {
    "date-time": "2024-05-1{}T09:30:00Z",
    "date": "2024-05-1{}",
    "time": "09:3{}:00Z",
    "duration": "P{}D",
    "email": "ada{}@example.com",
    "idn-email": "ada{}@example.com",
    "hostname": "host{}.example.com",
    "idn-hostname": "host{}.example.com",
    "ipv4": "192.0.2.{}",
    "ipv6": "2001:db8::{}",
    "uri": "https://example.com/page{}",
    "url": "https://example.com/page{}",
    "iri": "https://example.com/page{}",
    "uri-reference": "https://example.com/page{}",
    "iri-reference": "https://example.com/page{}",
    "uri-template": "https://example.com/page{}",
    "uuid": "123e4567-e89b-42d3-a456-42661417400{}",
    "json-pointer": "/items/{}",
    "relative-json-pointer": "{}/items",
    "regex": "^a{}$",
    "byte": "YWJ{}",
}


def strings(shape: Shape) -> Iterator[str]:
    least, most = shape.span("Length")
    if least > min(most, MAX_LENGTH):
        return
    samples = [FORMATS[name] for name in shape.each("format") if name in FORMATS]
    yield from (sample.format(digit) for sample in samples for digit in range(1, 10))
    patterns = shape.each("pattern")
    for pattern in patterns:
        yield from islice((s for s in matching(pattern, least) if least <= len(s) <= most), 12)
    if len(patterns) > 1:
        parts = [next(matching(pattern), "") for pattern in patterns]
        yield from (resized("".join(order), least, most) for order in (parts, parts[::-1]))
    yield from (resized(word, least, most) for word in (*_WORDS, ""))
    if not patterns and not samples:
        yield from (resized(f"{number}th", least, most) for number in range(4, 1000))


def resized(text: str, least: int, most: float) -> str:
    return text.ljust(min(least, MAX_LENGTH), "x")[: int(min(most, max(least, len(text))))]


def numbers(shape: Shape, *, whole: bool, near: float | None = None) -> Iterator[float]:
    """The numbers within the bounds that fit `multipleOf`, the closest to `near` first."""
    lows = [(_exact(v), False) for v in shape.each("minimum")]
    lows += [(_exact(v), True) for v in shape.each("exclusiveMinimum")]
    highs = [(_exact(v), False) for v in shape.each("maximum")]
    highs += [(_exact(v), True) for v in shape.each("exclusiveMaximum")]
    steps = [_exact(step) for step in shape.each("multipleOf")]
    if whole:
        steps.append(Fraction(1))
    if steps:
        step = Fraction(
            math.lcm(*(s.numerator for s in steps)), math.gcd(*(s.denominator for s in steps))
        )
    else:  # fine enough to land on each bound, and between any two
        marks = [bound for bound, _ in lows + highs] + [_exact(near or 0)]
        step = Fraction(1, 2 * math.lcm(*(mark.denominator for mark in marks)))
    first = max((_first_step(low, step, is_open) for low, is_open in lows), default=-math.inf)
    last = min((-_first_step(-high, step, is_open) for high, is_open in highs), default=math.inf)
    if near is None:
        near = max(7 if whole else 2.5, float(step))
        if lows and highs and not first <= _exact(near) / step <= last:
            near = float((int(first) + int(last)) // 2 * step)
    start = int(min(max(round(_exact(near) / step), first), last))
    for distance in islice(count(), 500):
        indexes = dict.fromkeys((start + distance, start - distance))
        inside = [index * step for index in indexes if first <= index <= last]
        if not inside:
            return
        yield from (int(v) if v.denominator == 1 or abs(v) > 2**53 else float(v) for v in inside)


def _first_step(bound: Fraction, step: Fraction, is_open: bool) -> int:
    """How many steps from zero the first number lies that a lower bound allows."""
    return math.floor(bound / step) + 1 if is_open else math.ceil(bound / step)


def _exact(number: float) -> Fraction:
    return Fraction(str(number))
