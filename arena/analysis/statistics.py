"""Rates and their differences, with 95% confidence intervals."""

from dataclasses import dataclass
from math import hypot, sqrt

Z = 1.96  # 95%


@dataclass(frozen=True)
class Rate:
    """A count out of a total."""

    count: int
    total: int

    @property
    def value(self) -> float | None:
        return self.count / self.total if self.total else None

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% score interval. With no trials it is everything."""
        if not self.total:
            return 0.0, 1.0
        n, p = self.total, self.count / self.total
        centre, spread = p + Z**2 / (2 * n), Z * sqrt(p * (1 - p) / n + Z**2 / (4 * n**2))
        low, high = ((centre + side) / (1 + Z**2 / n) for side in (-spread, spread))
        return (low if self.count else 0.0), (high if self.count < n else 1.0)

    @property
    def percent(self) -> str:
        """The rate as a percentage, which rounding never makes 0% or 100%."""
        if self.value is None:
            return "–"
        whole = round(100 * self.value)
        return f"{min(max(whole, self.count > 0), 100 - (self.count < self.total)):d}%"

    @property
    def span(self) -> str:
        low, high = self.interval
        return f"{100 * low:.0f}–{100 * high:.0f}%" if self.total else "–"

    def __str__(self) -> str:
        return f"{self.count}/{self.total}" if self.total else "–"

    def is_clearly_below(self, other: "Rate") -> bool:
        """Whether the intervals do not meet. That is strict, as a gate looks at many cells."""
        return self.interval[1] < other.interval[0]


@dataclass(frozen=True)
class RateDifference:
    value: float
    low: float
    high: float

    @property
    def is_noise(self) -> bool:
        return self.low <= 0 <= self.high


def difference(new: Rate, old: Rate) -> RateDifference | None:
    """New less old, with Newcombe's 95% interval from the two Wilson intervals."""
    if new.value is None or old.value is None:
        return None
    (new_low, new_high), (old_low, old_high) = new.interval, old.interval
    change = new.value - old.value
    below = hypot(new.value - new_low, old_high - old.value)
    above = hypot(new_high - new.value, old.value - old_low)
    return RateDifference(change, change - below, change + above)
