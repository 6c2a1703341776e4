"""What the servers are asked about the truck fleet, and whether their answers agree."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass

from .datasets import HOUR, MINUTE, START, Tags

TABLE = "readings"
FLEET_SECONDS = 12 * HOUR
FLEET_END = START + FLEET_SECONDS
MEAN_COLUMN = "velocity"

# Values by sensor, column and time in milliseconds. Latest values have time 0: not every server can tell theirs.
Answer = dict[tuple[Tags, str, int], float]


@dataclass(frozen=True)
class Question:
    """Every column's readings from `start` to before `end`; or their latest; or means of one column by `every`."""

    sensor: Tags | None
    start: int = START
    end: int = FLEET_END
    every: int | None = None
    latest: bool = False


class Asker:
    """Draws questions of each kind. Those about part of the time fall between `earliest` and the fleet's end."""

    def __init__(self, sensors: list[Tags], earliest: int = START) -> None:
        self._sensors = sensors
        self._earliest = earliest
        self._random = random.Random(1)

    def history(self) -> Question:
        return Question(self._random.choice(self._sensors))

    def five_minutes(self) -> Question:
        return Question(None, *self._span(5 * MINUTE))

    def latest(self) -> Question:
        return Question(None, latest=True)

    def hourly_means(self) -> Question:
        return Question(None, every=HOUR)

    def hour_by_minute(self) -> Question:
        return Question(self._random.choice(self._sensors), *self._span(HOUR), every=MINUTE)

    def _span(self, seconds: int) -> tuple[int, int]:
        start = self._random.randrange(self._earliest, FLEET_END - seconds + 1, MINUTE)
        return start, start + seconds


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
