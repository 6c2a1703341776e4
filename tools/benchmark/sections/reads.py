"""Each kind of native query, beside the plainest of its kind."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial

from ..bench import Bench, Cost, near
from ..datasets import Dataset
from ..influx import influxql_target
from ..questions import FLEET_END, FLEET_SECONDS, MEAN_COLUMN
from ..report import WEFT, Row
from ..server import url
from ..weft import Weft

PAGE_ROWS = 1000
AGGREGATES = "count min max sum first last stddev median p99 twmean integral increase".split()
ONE_COLUMN = f"column={MEAN_COLUMN}"

# In each group the first query is the baseline. A query with ONE_COLUMN goes through a tenth of the values.
OUTPUTS = [
    *(f"shape={shape}&format={form}" for shape in ("rows", "narrow", "wide") for form in ("json", "ndjson", "csv")),
    *("format=arrow", "format=parquet", "shape=narrow&format=parquet", "format=csv&decimal=comma"),
    *("format=line", "epoch=ms", "tz=Europe/Paris", "order=sensor", "desc=true", "order=sensor&desc=true"),
    *("via=by_sensor", "order=sensor&via=by_time", "tag.fleet=North&tag.fleet=East&tag.fleet=South&tag.fleet=West"),
    *("filter=velocity>50", "filter=velocity>=100", "filter=velocity>20&filter=grade<80&filter=heading!=7"),
    *(f"{ONE_COLUMN}&shape=wide", f"{ONE_COLUMN}&shape=wide&fill=previous&fill_limit=1m"),
]
BUCKETS = [
    "every=10m&agg=mean",
    *(f"every=10m&agg={name}" for name in AGGREGATES),
    *("agg=mean", "agg=median", "every=1d&tz=Asia/Kolkata", "every=1mo", "every=10m&by=none", "every=10m&by=fleet"),
    *("every=10m&shape=wide", "every=10m&order=sensor", "every=10m&desc=true", "every=10m&filter=velocity>50"),
]
INFLUXQL = "SELECT * FROM readings"
FILLS = [f"every=1m&fill={fill}" for fill in ("none", "null", "previous", "linear", "0")]


@contextmanager
def loaded_trucks(bench: Bench) -> Iterator[tuple[Weft, Dataset]]:
    """A Weft that holds a small fleet's table `readings`, compacted."""
    data = bench.datasets.get(bench.fleet_recipe(50, "trucks"))
    with bench.weft() as weft:
        bench.sender.post(weft, data)
        weft.compact()
        yield weft, data


def cpu_seconds_each(bench: Bench, weft: Weft, work: str, target: str) -> float:
    with bench.measuring(weft, work) as cost:
        runs = len(bench.sender.get(weft, [target] * 1000, bench.options.query_seconds / 4))
    return cost.cpu_seconds / runs


def page_through(weft: Weft, order: str, most_pages: int = sys.maxsize) -> int:
    """Returns how many values the pages held."""
    values, cursor = 0, None
    with closing(weft.connect()) as connection:
        for _ in range(most_pages):
            target = url("/v1/readings", order=order, limit=PAGE_ROWS, cursor=cursor)
            page = json.loads(weft.request_on(connection, "GET", target))
            values += sum(len(row) - 2 - row.count(None) for row in page["rows"])
            if not (cursor := page["next"]):
                break
    return values


def _row(query: str, baseline: str) -> Row:
    return Row(f"`{query}`", "ns", None if query == baseline else near(_row(baseline, baseline)))


def _other_ways(bench: Bench, weft: Weft) -> dict[str, Callable[[str], Cost]]:
    """To read the whole table."""

    def influxql(work: str, accept: str) -> Cost:
        with closing(weft.connect()) as connection, bench.measuring(weft, work) as cost:
            weft.request_on(connection, "GET", influxql_target(INFLUXQL), headers={"Accept": accept})
        return cost

    def client(work: str) -> Cost:
        return bench.run_client(weft, work, *work.split()[1:])

    return {
        INFLUXQL: partial(influxql, accept="application/json"),
        f"{INFLUXQL}, as CSV": partial(influxql, accept="application/csv"),
        **{f"weft query --format {form}": client for form in ("csv", "arrow", "parquet")},
    }


def reads(bench: Bench) -> None:
    """Each shape, format, filter, aggregate and fill over a whole table: CPU a stored value"""
    with loaded_trucks(bench) as (weft, data):
        span = url("/v1/readings", from_=FLEET_END - FLEET_SECONDS, to=FLEET_END)
        for group in (OUTPUTS, BUCKETS, FILLS):
            for query in group:
                row = _row(query, group[0])
                if query == group[0] or bench.wants(row.work):
                    with bench.attempt(row.work):
                        target = f"{span}&{query}".replace("<", "%3C").replace(">", "%3E")
                        values = data.values / (10 if ONE_COLUMN in query else 1)
                        bench.report.record(row, WEFT, cpu_seconds_each(bench, weft, query, target) / values * 1e9)

        for work, read in _other_ways(bench, weft).items():
            if bench.wants((row := _row(work, OUTPUTS[0])).work):
                with bench.attempt(row.work):
                    bench.report.record(row, WEFT, read(work).cpu_ns_each(data.values))

        for order in ("time", "sensor"):
            row = _row(f"order={order}&limit={PAGE_ROWS}&cursor=...", OUTPUTS[0])
            if bench.wants(row.work):
                with bench.measuring(weft, row.work) as cost:
                    values = page_through(weft, order)
                if values != data.values:
                    bench.report.fail(f"pages by {order} held {values:,} values of {data.values:,}")
                bench.report.record(row, WEFT, cost.cpu_ns_each(data.values))
