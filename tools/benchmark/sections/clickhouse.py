"""The ClickHouse back end: ingest beside inserting straight into the servers, and queries beside the embedded store."""

import re
import shutil
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from urllib.parse import urlencode

from local_cluster import CLUSTER, ClickHouse, Cluster, free_ports, store_settings

from ..bench import Bench, Cost
from ..clickhouse_sql import by_hand
from ..datasets import Dataset, Tags
from ..questions import Asker, Kind
from ..report import WEFT, Beats, Row
from ..server import cpu_seconds_of
from ..weft import Weft
from ..workload import MOST_RUNS, SENSORS_ASKED, Agreement, time_question
from .fleet import QUERIES

STORED_TABLES = ("by_sensor", "by_time")
ROUNDS = 3
LEAST_SHARE_OF_STRAIGHT_RATE = 0.7
MOST_TIMES_SQL = 2


@dataclass(frozen=True)
class Deployment:
    name: str
    servers: list[ClickHouse]
    weft_settings: dict[str, str]
    insert_settings: dict[str, int]  # Those that Weft uses.

    def weft(self, bench: Bench, database: str) -> Weft:
        urls = [server.url for server in self.servers]
        return bench.weft(settings=store_settings(urls, database=database, **self.weft_settings))

    def cpu_seconds(self) -> float:
        return sum(cpu_seconds_of(server.process.pid) for server in self.servers if server.process)


def _metric(weft: Weft, name: str) -> float:
    found = re.search(rf"^weft_clickhouse_{name} (.*)$", weft.request("GET", "/metrics").decode(), re.MULTILINE)
    if not found:
        raise RuntimeError(f"Weft has no metric {name}")
    return float(found[1])


def _rows_in(server: ClickHouse, database: str, inserts: int) -> list[bytes]:
    """A database's cells as RowBinary, cut into `inserts` by the order in which they were written."""
    versions = server.sql(f"SELECT DISTINCT ver FROM {database}.by_time ORDER BY ver").split()
    cuts = sorted({len(versions) * part // inserts for part in range(inserts + 1)})
    return [
        server.call(f"SELECT * FROM {database}.by_time WHERE ver >= {versions[first]} AND ver <= {versions[end - 1]} "
                    "ORDER BY ver, time, sensor, col FORMAT RowBinary")
        for first, end in zip(cuts, cuts[1:])
    ]


def _insert_straight(deployment: Deployment, database: str, inserts: list[bytes], values: int) -> Cost:
    """Fills both tables at once, as Weft does."""
    server = deployment.servers[0]

    def fill(table: str) -> None:
        for rows in inserts:
            server.call(rows, query=f"INSERT INTO {database}.{table} FORMAT RowBinary", **deployment.insert_settings)

    cpu, start = deployment.cpu_seconds(), time.perf_counter()
    with ThreadPoolExecutor(len(STORED_TABLES)) as pool:
        list(pool.map(fill, STORED_TABLES))
    cost = Cost(deployment.cpu_seconds() - cpu, time.perf_counter() - start)
    for table in STORED_TABLES:
        if (held := int(server.sql(f"SELECT count() FROM {database}.{table}"))) != values:
            raise RuntimeError(f"{table} holds {held:,} values of the {values:,} inserted")
    return cost


def _ingest_round(bench: Bench, deployment: Deployment, data: Dataset, number: int) -> dict[Row, float]:
    with deployment.weft(bench, f"through{number}") as weft:
        with bench.measuring(weft, f"clickhouse, {deployment.name}") as daemon:
            seconds = bench.sender.post(weft, data)
        inserts, log_bytes = int(_metric(weft, "inserts_total")), _metric(weft, "log_bytes")
        bench.check_count(weft, data.tables, data.values)
    rows = _rows_in(deployment.servers[0], f"through{number}", inserts)
    with deployment.weft(bench, f"straight{number}"):  # It makes the tables.
        straight = _insert_straight(deployment, f"straight{number}", rows, data.values)

    def rate(work: str, target: Beats | None) -> Row:
        return Row(f"{deployment.name}: {work}", "M values a second", target, more_is_better=True)

    baseline = rate("straight into both tables", None)
    return {
        baseline: data.values / straight.wall_seconds / 1e6,
        rate("through Weft", Beats(LEAST_SHARE_OF_STRAIGHT_RATE, WEFT, baseline)): data.values / seconds / 1e6,
        Row(f"{deployment.name}: the daemon's CPU a value", "ns", None): daemon.cpu_ns_each(data.values),
        Row(f"{deployment.name}: the servers' CPU a value", "ns", None): straight.cpu_ns_each(data.values),
        Row(f"{deployment.name}: the daemon's log a value", "B", None): log_bytes / data.values,
    }


def _ingest(bench: Bench, deployment: Deployment, data: Dataset) -> None:
    rounds = [_ingest_round(bench, deployment, data, number) for number in range(ROUNDS)]
    for row in rounds[0]:
        bench.report.record(row, WEFT, statistics.median(figures[row] for figures in rounds))


def _seconds_by_hand(bench: Bench, server: ClickHouse, kind: Kind, sensors: list[Tags], cells: int) -> float:
    """The median of the quickest SQL for a kind of question. Each must give the `cells` of Weft's first answer."""
    asker = Asker(sensors)
    medians = []
    for statements in zip(*(by_hand(kind(asker), "asked") for _ in range(MOST_RUNS))):
        if (rows := int(server.sql(f"SELECT count() FROM ({statements[0]})"))) != cells:
            bench.report.fail(f"{statements[0]}: {rows:,} cells against Weft's {cells:,}")
        targets = ["/?" + urlencode({"query": f"{statement} FORMAT RowBinary"}) for statement in statements]
        medians.append(statistics.median(bench.sender.get_from(server.port, targets, bench.options.query_seconds)))
    return min(medians)


def _queries(bench: Bench, deployment: Deployment, data: Dataset) -> None:
    sensors = data.first_sensors(SENSORS_ASKED)
    agreement = Agreement(bench)

    def row(work: str, unit: str, store: str) -> Row:
        embedded = Row(f"{work}, embedded", unit, None)
        return embedded if store == "embedded" else Row(f"{work}, {store}", unit, Beats(None, WEFT, embedded))

    for store in ("embedded", "on ClickHouse"):
        with bench.weft() if store == "embedded" else deployment.weft(bench, "asked") as weft:
            bench.sender.post(weft, data)
            weft.compact()
            tables = weft.get_json("/v1/tables")["tables"]
            stored_bytes = sum(table["by_sensor_bytes"] + table["by_time_bytes"] for table in tables)
            bench.report.record(row("Both tables' disk a value", "B", store), WEFT, stored_bytes / data.values)
            for kind, query in QUERIES.items():
                agreement.check(weft, kind(Asker(sensors)), store)
                time_question(bench, weft, row(query.work, "ms", store), kind, Asker(sensors))
                if store == "embedded":
                    continue
                sql = Row(f"{query.work}, in SQL by hand", "ms", None)
                cells = len(weft.answer(kind(Asker(sensors))))
                seconds = _seconds_by_hand(bench, deployment.servers[0], kind, sensors, cells)
                bench.report.record(sql, WEFT, seconds * 1e3)
                beside = Row(f"{query.work}, beside that SQL", "ms", Beats(1 / MOST_TIMES_SQL, WEFT, sql))
                time_question(bench, weft, beside, kind, Asker(sensors))


def clickhouse(bench: Bench) -> None:
    """100 trucks on ClickHouse: the five queries on one server, and ingest there and on two shards of two replicas"""
    data = bench.datasets.get(bench.fleet_recipe(100, "trucks"))
    folder = bench.options.folder / "clickhouse"
    shutil.rmtree(folder, ignore_errors=True)
    with ExitStack() as stack:
        server = ClickHouse(folder / "alone", free_ports(1)[0])
        stack.callback(server.kill)
        alone = Deployment("One server", [server.start().wait_for_uptime()], {}, {})
        if bench.wants("Queries"):
            _queries(bench, alone, data)
        if bench.wants(alone.name):
            _ingest(bench, alone, data)
    if bench.wants("A cluster"):
        with Cluster(folder) as cluster:
            servers = [server.wait_for_uptime() for server in cluster.servers]
            synchronous = {"insert_distributed_sync": 1, "insert_quorum": 2}
            _ingest(bench, Deployment("A cluster", servers, {"cluster": CLUSTER}, synchronous), data)
