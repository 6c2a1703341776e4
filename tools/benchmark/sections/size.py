"""Many sensors, and much data."""

from dataclasses import replace

from ..bench import Bench
from ..datasets import Recipe
from ..questions import Asker
from ..report import WEFT, Beats, Row, Within
from ..workload import SENSORS_ASKED, time_question
from .fleet import QUERIES
from .upkeep import time_start

MEMORY_MIB = 768


def million(bench: Bench) -> None:
    """A million slow sensors of three columns, with --memory 768MiB"""
    fleet_rate = Row("The truck fleet", "M values a second", None, more_is_better=True)
    data = bench.datasets.get(bench.fleet_recipe())
    with bench.weft() as weft:
        bench.report.record(fleet_rate, WEFT, data.values / bench.ingest(weft, data, "ingest").wall_seconds / 1e6)

    data = bench.datasets.get(Recipe("slow", bench.scaled(1_000_000), 10))
    with bench.weft("--memory", f"{MEMORY_MIB}MiB") as weft:
        rate = replace(fleet_rate, work="Ten rounds, the first of new sensors", target=Beats(1 / 4, WEFT, fleet_rate))
        bench.report.record(rate, WEFT, data.values / bench.ingest(weft, data, "million").wall_seconds / 1e6)
        bench.report.record(Row("Peak memory, a million", "MiB", Within(MEMORY_MIB)), WEFT, weft.peak_memory_mib())
        bench.report.record(Row("Disk a value, a million", "B", None), WEFT, weft.disk_bytes() / data.values)
        weft.stop()
        time_start(bench, weft, Row("Restart", "s", Within(3)))
        bench.sender.post(weft, data, bodies=range(data.bodies // 10 + 1))
        weft.kill()
        time_start(bench, weft, Row("Restart after a kill, with one round in the log", "s", Within(3)))
        bench.check_count(weft, data.tables, data.values)


def tenfold(bench: Bench) -> None:
    """The truck fleet for 12 hours, and for ten times as long"""
    recipe = bench.fleet_recipe()
    data = bench.datasets.get(recipe)
    sensors = data.first_sensors(SENSORS_ASKED)

    def row(work: str, unit: str, times: int, slack: float | None) -> Row:
        once = Row(f"{work}, 1x", unit, None)
        return once if times == 1 else Row(f"{work}, {times}x", unit, Beats(slack and 1 / slack, WEFT, once))

    for times in (1, 10):
        with bench.weft() as weft:
            # Both sizes are streamed, as the larger would fill 18 GB.
            with bench.measuring(weft, f"tenfold {times}") as cost:
                values = bench.sender.stream(weft, replace(recipe, steps=recipe.steps * times))
                weft.compact()
            bench.report.record(row("CPU a value with compaction", "ns", times, 1.1), WEFT, cost.cpu_ns_each(values))
            bench.report.record(row("Peak memory", "MiB", times, 1.1), WEFT, weft.peak_memory_mib())
            bench.report.record(row("Written to disk a value", "B", times, None), WEFT, weft.bytes_written() / values)
            bench.report.record(row("Disk a value", "B", times, None), WEFT, weft.disk_bytes() / values)
            for kind in (Asker.hour_by_minute, Asker.five_minutes):
                time_question(bench, weft, row(QUERIES[kind].work, "ms", times, 1.5), kind, Asker(sensors))
            bench.check_count(weft, data.tables, values)
