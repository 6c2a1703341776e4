"""Expressions, totals and rankings."""

from ..bench import Bench, near
from ..questions import FLEET_END, FLEET_SECONDS, MEAN_COLUMN
from ..report import WEFT, Row, Within
from ..server import url
from .reads import cpu_seconds_each, loaded_trucks

COLUMNS = 10  # Of the fleet's table.
OPERATORS = 40
# The first is the baseline.
STAGES = [
    *("every=10m", "every=10m&agg=duration", "every=10m&agg=changes", "every=10m&agg=circmean"),
    *("every=10m&by=fleet&by=model", "every=10m&by=fleet&combine=sum", "every=10m&by=fleet&combine=sum&fill=previous"),
    *("every=10m&top=10", "every=10m&bottom=10&by=fleet", "every=10m&compute=ratio=velocity/grade"),
]


def arithmetic(bench: Bench) -> None:
    """Derived columns, totals and rankings over a whole table: CPU a value"""
    with loaded_trucks(bench) as (weft, data):
        span = url("/v1/readings", from_=FLEET_END - FLEET_SECONDS, to=FLEET_END)

        def derived_ns(operators: int) -> float:
            terms = "".join(["*1.5", "-grade", "/3", "-7"][step % 4] for step in range(operators - 1))
            target = f"{span}&derive=x={MEAN_COLUMN}*grade{terms}&column=x&every=10m"
            return cpu_seconds_each(bench, weft, f"derive with {operators}", target) / data.values * COLUMNS * 1e9

        one = derived_ns(1)
        further = (derived_ns(1 + OPERATORS) - one) / OPERATORS
        bench.report.record(Row("Means of a derived column with one operator", "ns"), WEFT, one)
        bench.report.record(Row("Each further operator", "ns", Within(2)), WEFT, further)
        baseline = None
        for query in STAGES:
            row = Row(f"`{query}`", "ns", baseline and near(baseline))
            if baseline is None or bench.wants(row.work):
                seconds = cpu_seconds_each(bench, weft, query, f"{span}&{query}")
                bench.report.record(row, WEFT, seconds / data.values * 1e9)
            baseline = baseline or row
