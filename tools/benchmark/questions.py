"""What the servers are asked about their readings, and whether their answers agree."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass, replace

from .datasets import DAY, HOUR, MINUTE, START, Tags

TABLE = "readings"
FLEET_SECONDS = 12 * HOUR
FLEET_END = START + FLEET_SECONDS
MEAN_COLUMN = "velocity"

# Values by sensor, column and time in milliseconds. Latest values have time 0: not every server can tell theirs.
Answer = dict[tuple[Tags, str, int], float]


@dataclass(frozen=True)
class Question:
    """Every column's readings from `start` to before `end`; or their latest; or `aggregates` of `column` by `every`."""

    sensor: Tags | None
    start: int = START
    end: int = FLEET_END
    every: int | None = None
    latest: bool = False
    table: str = TABLE
    column: str = MEAN_COLUMN
    aggregates: tuple[str, ...] = ("mean",)  # In Weft's words. If several, an answer's columns are COLUMN.AGGREGATE.


class Asker:
    """Draws questions of each kind about `whole`. Those about part of its time start at `earliest` or later."""

    def __init__(self, sensors: list[Tags], whole: Question = Question(None), earliest: int = START) -> None:
        self._sensors = sensors
        self._whole = whole
        self._earliest = earliest
        self._random = random.Random(1)

    def history(self) -> Question:
        return replace(self._whole, sensor=self._random.choice(self._sensors))

    def five_minutes(self) -> Question:
        return self._part(self._whole, 5 * MINUTE)

    def one_day(self) -> Question:
        return self._part(self._whole, DAY)

    def latest(self) -> Question:
        return replace(self._whole, latest=True)

    def hourly_means(self) -> Question:
        return replace(self._whole, every=HOUR)

    def daily_means(self) -> Question:
        return replace(self._whole, every=DAY)

    def hour_by_minute(self) -> Question:
        return replace(self._part(self.history(), HOUR), every=MINUTE)

    def band(self) -> Question:
        return replace(self.history(), every=12 * HOUR, aggregates=("min", "mean", "max"))

    def daily_increase(self) -> Question:
        meters = [sensor for sensor in self._sensors if ("domain", "meter") in sensor]
        return replace(self._whole, sensor=self._random.choice(meters), every=DAY, aggregates=("increase",))

    def _part(self, question: Question, seconds: int) -> Question:
        start = self._random.randrange(self._earliest, question.end - seconds + 1, MINUTE)
        return replace(question, start=start, end=start + seconds)


Kind = Callable[[Asker], Question]


def disagreement(ours: Answer, theirs: Answer) -> str | None:
    """Describes how two answers differ, beyond the rounding of a sum or of VictoriaMetrics's 12 digits."""
    if not ours:
        return "the answer is empty"
    if odd := ours.keys() ^ theirs.keys():
        return f"{len(ours):,} cells against {len(theirs):,}; only one has {min(odd)}"
    for key, value in ours.items():
        if not math.isclose(value, theirs[key], rel_tol=1e-9):
            return f"{key} is {value} against {theirs[key]}"
    return None
