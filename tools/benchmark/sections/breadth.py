"""Whether a query over a whole table gets dearer a value as the table gets more sensors."""

from ..bench import Bench
from ..datasets import HOUR, Recipe
from ..report import WEFT, Beats, Row
from ..server import url
from .reads import cpu_seconds_each, page_through

FLEET_STEPS = 6 * HOUR // 10
FLEET_QUERIES = [
    *("order=time", "order=sensor", "every=10m&agg=mean", "every=10m&agg=increase", "every=10m&agg=twmean"),
    *("every=10m&order=sensor", "every=1m&fill=previous"),
]
PAGES = 200
SLACK = 1.25  # A larger table outgrows the processor's caches, and timings vary.


def _row(work: str, size: str, baseline: str) -> Row:
    target = None if size == baseline else Beats(1 / SLACK, WEFT, _row(work, baseline, baseline))
    return Row(f"`{work}`, {size}", "ns", target)


def _time_queries(bench: Bench, recipes: dict[str, Recipe], queries: list[str], with_pages: bool) -> None:
    baseline = next(iter(recipes))
    for size, recipe in recipes.items():
        with bench.weft() as weft:
            values = bench.sender.stream(weft, recipe)
            weft.compact()
            for query in filter(bench.wants, queries):
                row = _row(query, size, baseline)
                seconds = cpu_seconds_each(bench, weft, row.work, f"{url('/v1/readings', epoch='ms')}&{query}")
                bench.report.record(row, WEFT, seconds / values * 1e9)
            row = _row("order=time&limit=1000&cursor=...", size, baseline)
            if with_pages and bench.wants(row.work):
                with bench.measuring(weft, row.work) as cost:
                    paged = page_through(weft, "time", PAGES)
                bench.report.record(row, WEFT, cost.cpu_ns_each(paged))


def breadth(bench: Bench) -> None:
    """Queries over a whole table as it gets more sensors: CPU a stored value"""
    fleets = {f"{count:,} trucks": Recipe("trucks", bench.scaled(count, 2), FLEET_STEPS) for count in (100, 3000)}
    _time_queries(bench, fleets, FLEET_QUERIES, with_pages=True)
    plants = {f"{count:,} one-sensor columns": Recipe("points", bench.scaled(count, 2), 10) for count in (900, 9000)}
    _time_queries(bench, plants, ["agg=twmean&shape=narrow"], with_pages=False)
