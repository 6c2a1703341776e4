"""Summaries: those that speed up queries, and those that outlive their readings."""

import json

from ..bench import Bench, near
from ..datasets import DAY, MINUTE, START, Recipe
from ..report import WEFT, Row
from ..weft import Weft
from .reads import cpu_seconds_each

SETTINGS = json.dumps({"retention": "30d", "summary": {"every": "1h"}}).encode()
AGGREGATES = ["mean", "stddev", "last", "twmean", "increase"]


def _time_aggregates(bench: Bench, weft: Weft, days: int, source: str, values: int, baseline: Row) -> None:
    for name in AGGREGATES:
        if bench.wants((row := Row(f"Daily `{name}`, {source}", "ns", near(baseline))).work):
            target = f"/v1/readings?from={START}&to={START + days * DAY}&every=1d&agg={name}"
            bench.report.record(row, WEFT, cpu_seconds_each(bench, weft, row.work, target) / values * 1e9)


def summaries(bench: Bench) -> None:
    """A month of 20 rooms, before and after their readings give way to summaries: CPU a value sent"""
    days = bench.scaled(30)
    data = bench.datasets.get(Recipe("building", 20, days * DAY // MINUTE))
    with bench.weft() as weft:

        def record(row: Row, cpu_seconds: float) -> Row:
            bench.report.record(row, WEFT, cpu_seconds / data.values * 1e9)
            return row

        with bench.measuring(weft, "writing the rooms") as cost:
            bench.sender.post(weft, data)
            weft.compact()
        writing = record(Row("Writing and compacting the rooms", "ns", None), cost.cpu_seconds)
        seconds = cpu_seconds_each(bench, weft, "means of readings", "/v1/readings?every=1d&via=by_sensor")
        reading = record(Row("Daily `mean`, forced to read every reading", "ns", None), seconds)
        _time_aggregates(bench, weft, days, "with readings", data.values, reading)

        seconds = _changing_settings(bench, weft, "dry_run")
        record(Row("The dry run of a retention", "ns", near(reading)), seconds)
        record(Row("Giving way to summaries", "ns", near(writing)), _changing_settings(bench, weft, "confirm"))
        if weft.get_json("/v1/readings?limit=1")["rows"]:
            bench.report.fail("readings are left after they should have given way")
        bench.check_count(weft, data.tables, data.values)
        _time_aggregates(bench, weft, days, "with only summaries", data.values, reading)

        file = weft.folder / "export"
        cost = bench.run_client(weft, "export of summaries", "export", output=file)
        record(Row("Summaries by weft export", "ns", near(writing)), cost.cpu_seconds)
        weft.request("DELETE", "/v1/tables/readings")
        cost = bench.run_client(weft, "import of summaries", "import", file)
        record(Row("Summaries by weft import", "ns", near(writing)), cost.cpu_seconds)
        bench.check_count(weft, data.tables, data.values)


def _changing_settings(bench: Bench, weft: Weft, flag: str) -> float:
    with bench.measuring(weft, f"retention, {flag}") as cost:
        weft.request("PUT", f"/v1/tables/readings?{flag}=true", SETTINGS)
        if flag == "confirm":
            weft.compact()
    return cost.cpu_seconds
