"""Data that nothing was tuned to, beside the truck fleet and beside a peer."""

from ..bench import Bench, near
from ..datasets import DAY, HOUR, START, Recipe, sensor_id
from ..report import INFLUX, VICTORIA, WEFT, Row
from ..server import url
from ..weft import Weft
from .writers import compare_ingest

BASELINE = "Trucks"
FIVE_YEARS = 5 * 365 * DAY


def _against_baseline(name: str, work: str, unit: str = "ns") -> Row:
    baseline = Row(f"{BASELINE}: {work}", unit)
    return baseline if name == BASELINE else Row(f"{name}: {work}", unit, near(baseline))


def inputs(bench: Bench) -> None:
    """Unusual data: writing it, keeping it and reading it back"""
    recipes = {
        BASELINE: bench.fleet_recipe(50, "trucks"),
        "Full-precision floats": Recipe("floats", 100, bench.scaled(5000)),
        "Strings": Recipe("strings", 100, bench.scaled(5000)),
        "2,000 sparse columns": Recipe("sparse", 1000, bench.scaled(400)),
        "Rows of 1,000 columns": Recipe("controllers", 4, bench.scaled(500)),
        "2,000 tables": Recipe("tables", 2000, bench.scaled(330)),
        "Shuffled times": Recipe("shuffled", 100, bench.scaled(6600)),
        "A week-old backfill": Recipe("backfill", 100, bench.scaled(6600)),
        "Five years, hourly": Recipe("slow", bench.scaled(15), FIVE_YEARS // HOUR, START - FIVE_YEARS),
        "Five years, daily": Recipe("daily", bench.scaled(100), FIVE_YEARS // DAY, START - FIVE_YEARS),
    }
    for name, recipe in recipes.items():
        cpu = _against_baseline(name, "CPU a value")
        if name != BASELINE and not bench.wants(cpu.work):
            continue

        def read_back(weft: Weft) -> None:
            data = bench.datasets.get(recipe)
            row = _against_baseline(name, "CPU a value read, as line protocol")
            targets = [url("/v1/readings", table=table, format="line") for table in data.tables]
            with bench.measuring(weft, row.work) as cost:
                bench.sender.get(weft, targets, 60)
            bench.report.record(row, WEFT, cost.cpu_ns_each(data.values))

            row = _against_baseline(name, "one sensor's first 100 rows", "ms")
            sensor = sensor_id(data.first_sensors(1)[0])
            target = url("/v1/readings", table=data.tables[0], sensor=sensor, limit=100)
            bench.report.record(row, WEFT, bench.median_seconds(weft, row.work, [target] * 100) * 1e3)

        # VictoriaMetrics keeps no strings.
        compare_ingest(bench, name, cpu, recipe, INFLUX if recipe.generator == "strings" else VICTORIA, read_back)
