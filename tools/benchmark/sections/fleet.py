"""The truck fleet: what it costs to take in and keep, and how fast five kinds of question are answered."""

import statistics

from ..bench import Bench
from ..datasets import HOUR
from ..questions import FLEET_END, TABLE, Asker, Kind
from ..report import INFLUX, VICTORIA, WEFT, Beats, Row, Within
from ..server import Server, url
from ..workload import SENSORS_ASKED, Agreement, Workload, compare, load, time_question

QUERIES: dict[Kind, Row] = {
    Asker.history: Row("One sensor, 12 h, all columns", "ms", Beats(3)),
    Asker.five_minutes: Row("All sensors, 5 minutes", "ms", Beats(30), grows_with_scale=True),
    Asker.latest: Row("Latest of every sensor", "ms", Beats(50), grows_with_scale=True),
    Asker.hourly_means: Row("Hourly means of one column, all sensors", "ms", Beats(15), grows_with_scale=True),
    Asker.hour_by_minute: Row("One sensor, one hour, by minute", "ms", Beats(1.2)),
}
# Before compaction, half the lead is the target. Summaries are not there for all the readings yet.
FRESH_SPEEDUPS: dict[Kind, float] = {Asker.hourly_means: 1.5}


def _workload(bench: Bench) -> Workload:
    return Workload(bench.fleet_recipe(), QUERIES, cpu=Beats(12), wall=Beats(8), memory=Beats(1), disk=Beats(1 / 1.25))


def ingest(bench: Bench) -> None:
    """The truck fleet's ingest alone"""
    workload = _workload(bench)
    data = bench.datasets.get(workload.recipe)
    for server in bench.servers(WEFT, VICTORIA, INFLUX):
        with bench.attempt(server.name), server:
            load(bench, server, workload, data)


def fleet(bench: Bench) -> None:
    """The truck fleet: ingest, disk, and queries once compacted"""
    compare(bench, _workload(bench), WEFT, VICTORIA, INFLUX)


def fresh(bench: Bench) -> None:
    """Queries before compaction, against VictoriaMetrics after it"""
    data = bench.datasets.get(bench.fleet_recipe())
    sensors = data.first_sensors(SENSORS_ASKED)
    last_hour = FLEET_END - HOUR
    agreement = Agreement(bench)

    def ask_all(server: Server, state: str) -> None:
        for kind, compacted in QUERIES.items():
            assert isinstance(compacted.target, Beats) and compacted.target.factor
            factor = FRESH_SPEEDUPS.get(kind, compacted.target.factor / 2)
            row = Row(f"{compacted.work}, {state}", "ms", Beats(factor, row=compacted))
            if bench.wants(row.work):
                agreement.check(server, kind(Asker(sensors, earliest=last_hour)), f"Weft {state}")
                time_question(bench, server, row, kind, Asker(sensors, earliest=last_hour))

    for server in bench.servers(WEFT):
        with server:
            bench.sender.post(server, data)
            ask_all(server, "before the flush")
            server.flush()
            ask_all(server, "freshly flushed")

            cores = Row("Cores used by a large query", "", Within(1.5), more_is_better=True)
            with bench.measuring(server, cores.work) as cost:
                bench.sender.get(server, [url("/v1/readings", table=TABLE, agg="stddev", every="1h")] * 3, 0)
            bench.report.record(cores, WEFT, cost.cpu_seconds / cost.wall_seconds)


def loaded(bench: Bench) -> None:
    """A small query under full ingest"""
    data = bench.datasets.get(bench.fleet_recipe())
    asker = Asker(data.first_sensors(SENSORS_ASKED))
    small = QUERIES[Asker.hour_by_minute].work
    preloaded = data.bodies // 4 + 1
    for server in bench.servers(WEFT):
        targets = [server.target(asker.hour_by_minute()) for _ in range(20_000)]
        with server:
            bench.sender.post(server, data, bodies=range(preloaded))
            with bench.sender.getting(server, targets, 0.002, server.folder / "timings") as seconds:
                with bench.measuring(server, "loaded"):
                    bench.sender.post(server, data, bodies=range(preloaded, data.bodies))
                    server.flush()
        if len(seconds) < 2:
            raise RuntimeError("the ingest ended before two queries did; raise --scale")
        percentiles = statistics.quantiles(seconds, n=100, method="inclusive")
        bench.report.record(Row(f"{small}, median under ingest", "ms", None), WEFT, percentiles[49] * 1e3)
        bench.report.record(Row(f"{small}, p99 under ingest", "ms", Within(20)), WEFT, percentiles[98] * 1e3)
        bench.report.record(Row("Queries timed", "", None), WEFT, len(seconds))
