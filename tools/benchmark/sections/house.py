"""Homes and buildings: few values a reading, each sensor on its own clock, kept for long."""

from ..bench import Bench
from ..datasets import DAY, MINUTE, START, Recipe
from ..questions import Asker, Kind, Question
from ..report import VICTORIA, WEFT, Beats, Row, Within
from ..workload import Workload, compare, time_question

SENSORS = 40
STEP_SECONDS = 30


def _house(bench: Bench, generator: str, prefix: str, disk: Beats | Within = Beats(None)) -> Workload:
    seconds = bench.scaled(365, least=2) * DAY
    queries: dict[Kind, Row] = {
        Asker.band: Row(f"{prefix}One sensor's year: min, mean and max by 12 h", "ms", Beats(20)),
        Asker.daily_means: Row(f"{prefix}Daily means of all, for the year", "ms", Beats(30)),
        Asker.daily_increase: Row(f"{prefix}One meter's daily `increase`, for the year", "ms", Beats(10)),
        Asker.one_day: Row(f"{prefix}One day of all, raw", "ms", Beats(2)),
    }
    whole = Question(None, end=START + seconds, table="state", column="value")
    recipe = Recipe(generator, SENSORS, seconds // STEP_SECONDS)
    return Workload(recipe, queries, whole, prefix, cpu=Beats(6), wall=Beats(4), disk=disk)


def house(bench: Bench) -> None:
    """A house: 40 sensors of one value, each every 30 s for a year"""
    compare(bench, _house(bench, "house", "House: ", Within(2.5)), WEFT, VICTORIA)


def changes(bench: Bench) -> None:
    """The same house, reporting only changes, timed to the microsecond"""
    compare(bench, _house(bench, "changes", "On change: "), WEFT, VICTORIA)


def density(bench: Bench) -> None:
    """The house's daily means, from readings every 30 s and every 3 s"""
    sparse = Row("A year's daily means, of readings every 30 s", "ms", None)
    dense = Row("A year's daily means, of readings every 3 s", "ms", Beats(1 / 1.5, WEFT, sparse))
    for generator, row in (("house", sparse), ("dense_house", dense)):
        workload = _house(bench, generator, "")
        with bench.weft() as weft:
            values = bench.sender.stream(weft, workload.recipe)  # The denser would fill 27 GB.
            weft.compact()
            time_question(bench, weft, row, Asker.daily_means, Asker([], workload.whole))
            bench.check_count(weft, [workload.whole.table], values)


def building(bench: Bench) -> None:
    """A building: 1,500 rooms of six values, each every minute for two days"""
    seconds = 2 * DAY
    queries: dict[Kind, Row] = {
        Asker.history: Row("Building: One sensor's history", "ms", Beats(3)),
        Asker.five_minutes: Row("Building: All sensors, 5 minutes", "ms", Beats(30), grows_with_scale=True),
    }
    recipe = Recipe("building", bench.scaled(1500), seconds // MINUTE)
    whole = Question(None, end=START + seconds)
    compare(bench, Workload(recipe, queries, whole, "Building: ", cpu=Beats(12)), WEFT, VICTORIA)
