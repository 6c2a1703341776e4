"""The truck fleet: what it costs to take in and keep, and how fast five kinds of question are answered."""

import statistics

from ..bench import Bench
from ..datasets import HOUR, START, Dataset, Tags
from ..questions import FLEET_END, TABLE, Answer, Asker, Kind, disagreement
from ..report import INFLUX, VICTORIA, WEFT, Beats, Row, Within
from ..server import Server, url

CPU = Row("Ingest CPU, through the final flush", "s", Beats(10))
CPU_A_VALUE = Row("Ingest CPU a value", "ns")
WALL = Row("Ingest wall time", "s", Beats(8))
MEMORY = Row("Peak memory", "MiB", Beats(1))
COMPACTED_CPU = Row("CPU a value, through full compaction", "ns")
WRITTEN = Row("Written to disk a value, through full compaction", "B")
DISK = Row("Disk a value, compacted", "B", Beats(1 / 1.25))

QUERIES: dict[Kind, Row] = {
    Asker.history: Row("One sensor, 12 h, all columns", "ms", Beats(3)),
    Asker.five_minutes: Row("All sensors, 5 minutes", "ms", Beats(30), grows_with_scale=True),
    Asker.latest: Row("Latest of every sensor", "ms", Beats(50), grows_with_scale=True),
    Asker.hourly_means: Row("Hourly means of one column, all sensors", "ms", Beats(3), grows_with_scale=True),
    Asker.hour_by_minute: Row("One sensor, one hour, by minute", "ms", Beats(1.2)),
}
SENSORS_ASKED = 100
MOST_RUNS = 1000


def time_question(bench: Bench, server: Server, row: Row, kind: Kind, asker: Asker) -> None:
    targets = [server.target(kind(asker)) for _ in range(MOST_RUNS)]
    bench.report.record(row, server.name, bench.median_seconds(server, row.work, targets) * 1e3)


class Agreement:
    """Holds every answer to a kind of question against the first one given."""

    def __init__(self, bench: Bench, sensors: list[Tags], earliest: int = START) -> None:
        self._bench = bench
        self._questions = {kind: kind(Asker(sensors, earliest)) for kind in QUERIES}
        self._first: dict[Kind, tuple[str, Answer]] = {}

    def check(self, server: Server, kind: Kind, source: str) -> None:
        answer = server.answer(self._questions[kind])
        first_source, first = self._first.setdefault(kind, (source, answer))
        if difference := disagreement(first, answer):
            self._bench.report.fail(f"{QUERIES[kind].work}: {first_source} against {source}: {difference}")


def _load(bench: Bench, server: Server, data: Dataset) -> None:
    cost = bench.ingest(server, data, "ingest")
    bench.report.record(CPU, server.name, cost.cpu_seconds)
    bench.report.record(CPU_A_VALUE, server.name, cost.cpu_ns_each(data.values))
    bench.report.record(WALL, server.name, cost.wall_seconds)
    bench.report.record(MEMORY, server.name, server.peak_memory_mib())


def _compact(bench: Bench, server: Server, data: Dataset) -> None:
    with bench.measuring(server, "compaction"):
        server.compact()
    bench.report.record(COMPACTED_CPU, server.name, server.cpu_seconds() / data.values * 1e9)
    bench.report.record(WRITTEN, server.name, server.bytes_written() / data.values)
    bench.report.record(DISK, server.name, server.disk_bytes() / data.values)


def ingest(bench: Bench) -> None:
    """The truck fleet's ingest alone"""
    data = bench.datasets.get(bench.fleet_recipe())
    for server in bench.servers(WEFT, VICTORIA, INFLUX):
        with bench.attempt(server.name), server:
            _load(bench, server, data)


def fleet(bench: Bench) -> None:
    """The truck fleet: ingest, disk, and queries once compacted"""
    data = bench.datasets.get(bench.fleet_recipe())
    sensors = data.first_sensors(SENSORS_ASKED)
    agreement = Agreement(bench, sensors)
    for server in bench.servers(WEFT, VICTORIA, INFLUX):
        with bench.attempt(server.name), server:
            _load(bench, server, data)
            _compact(bench, server, data)
            for kind, row in QUERIES.items():
                if bench.wants(row.work):
                    agreement.check(server, kind, server.name)
                    time_question(bench, server, row, kind, Asker(sensors))
            bench.check_count(server, data.tables, data.values)


def fresh(bench: Bench) -> None:
    """Queries before compaction, against VictoriaMetrics after it"""
    data = bench.datasets.get(bench.fleet_recipe())
    sensors = data.first_sensors(SENSORS_ASKED)
    last_hour = FLEET_END - HOUR
    agreement = Agreement(bench, sensors, last_hour)

    def ask_all(server: Server, state: str) -> None:
        for kind, compacted in QUERIES.items():
            assert isinstance(compacted.target, Beats) and compacted.target.factor
            row = Row(f"{compacted.work}, {state}", "ms", Beats(compacted.target.factor / 2, row=compacted))
            if bench.wants(row.work):
                agreement.check(server, kind, f"Weft {state}")
                time_question(bench, server, row, kind, Asker(sensors, last_hour))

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
