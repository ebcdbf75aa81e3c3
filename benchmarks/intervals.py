"""95% intervals for the benchmarks' figures, and the table that shows them."""

import math
import random
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

Z = 1.96
RESAMPLES = 2000


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def show(self, form: str) -> str:
        return f"{self.value:{form}} ({self.low:{form}} to {self.high:{form}})"


def wilson(outcomes: Sequence[bool]) -> Estimate:
    n, rate = len(outcomes), fmean(outcomes)
    centre = (rate + Z**2 / (2 * n)) / (1 + Z**2 / n)
    reach = Z * math.sqrt(rate * (1 - rate) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    return Estimate(rate, max(centre - reach, 0), min(centre + reach, 1))


def bootstrap(values: Iterable[tuple[str, float]]) -> Estimate:
    """The mean of (group, value) pairs. Groups are resampled whole: their runs are related."""
    groups: dict[str, list[float]] = {}
    for group, value in sorted(values):
        groups.setdefault(group, []).append(value)
    sums = [(sum(group), len(group)) for group in groups.values()]

    def mean(sample: list[tuple[float, int]]) -> float:
        return sum(total for total, _ in sample) / sum(count for _, count in sample)

    draw = random.Random(0)
    means = sorted(mean(draw.choices(sums, k=len(sums))) for _ in range(RESAMPLES))
    return Estimate(mean(sums), means[RESAMPLES // 40], means[-1 - RESAMPLES // 40])


def rate_cell(rows: Sequence[dict], holds: Callable[[dict], bool]) -> str:
    outcomes = [holds(row) for row in rows]
    return f"{sum(outcomes)}/{len(outcomes)}, {wilson(outcomes).show('.0%')}"


def mean_cell(rows: Sequence[dict], field: str, group: str, form: str) -> str:
    return bootstrap((row[group], row[field]) for row in rows).show(form) if rows else "none"


def table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
