"""Deletes, backups, start-up and the console."""

import json
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from conda_forge import install

from .. import minio
from ..bench import Bench, near
from ..datasets import MINUTE, START, Dataset, sensor_id
from ..questions import FLEET_END, TABLE, Asker
from ..report import WEFT, Row
from ..server import free_port, url
from ..weft import Weft
from ..workload import SENSORS_ASKED, time_question
from .fleet import QUERIES
from .reads import loaded_trucks

DELETES = 1000

Commands = dict[str, list[str]]  # The arguments of `weft`, by the words for them.


def deletes(bench: Bench) -> None:
    """1,000 deletes of five minutes of one sensor, and the queries after them"""
    with loaded_trucks(bench) as (weft, data):
        sensors = data.first_sensors(SENSORS_ASKED)
        before = {kind: replace(row, work=f"{row.work}, before", target=None) for kind, row in QUERIES.items()}
        for kind, row in before.items():
            time_question(bench, weft, row, kind, Asker(sensors))

        asker = Asker(sensors)
        deleted = 0
        with closing(weft.connect()) as connection, bench.measuring(weft, "deletes") as cost:
            for _ in range(DELETES):
                hour = asker.hour_by_minute()
                assert hour.sensor
                sensor = sensor_id(hour.sensor)
                target = url("/v1/readings", sensor=sensor, from_=hour.start, to=hour.start + 5 * MINUTE)
                deleted += json.loads(weft.request_on(connection, "DELETE", target))["deleted"]
        bench.report.record(Row("A delete", "ms", None), WEFT, cost.wall_seconds / DELETES * 1e3)
        bench.report.record(Row("CPU a delete", "ms", None), WEFT, cost.cpu_seconds / DELETES * 1e3)

        for kind, row in QUERIES.items():
            after = replace(row, work=f"{row.work}, after", target=near(before[kind]))
            time_question(bench, weft, after, kind, Asker(sensors))
        bench.check_count(weft, data.tables, data.values - deleted)
        with bench.measuring(weft, "compaction after deletes") as cost:
            weft.compact()
        bench.report.record(Row("Compaction after, CPU a value", "ns", None), WEFT, cost.cpu_ns_each(data.values))
        bench.check_count(weft, data.tables, data.values - deleted)


def time_start(bench: Bench, weft: Weft, row: Row) -> None:
    start = time.perf_counter()
    weft.start()
    bench.report.record(row, WEFT, time.perf_counter() - start)


def _first_chart(bench: Bench, weft: Weft, sensors: list[str]) -> None:
    """The requests that the console makes, from being opened to drawing one sensor."""
    chart = {"from_": START, "to": FLEET_END, "every": "2m", "agg": ["min", "mean", "max"], "epoch": "ms"}
    requests = [
        *("/", "/v1/namespaces", "/v1/tables"),
        url("/v1/sensors", table=TABLE, epoch="ms", limit=SENSORS_ASKED),
        url("/v1/latest", table=TABLE, sensor=sensors[:40]),
        url("/v1/readings", table=TABLE, sensor=sensors[0], **chart),
    ]
    seconds = sum(bench.sender.get(weft, requests, 60))
    bench.report.record(Row("The console's requests for its first chart", "ms", None), WEFT, seconds * 1e3)


def _copies(place: str, restored: Path, where: str = "") -> Commands:
    backup, archive = f"{place}/backup", f"{place}/archive"
    return {
        f"`weft backup`{where}": ["backup", backup],
        f"`weft backup`{where}, repeated": ["backup", backup],
        f"`weft verify`{where}": ["verify", backup],
        f"`weft restore`{where}": ["restore", backup, str(restored)],
        f"`weft archive`{where}": ["archive", archive],
        f"`weft archive`{where}, repeated": ["archive", archive],
    }


def _run_commands(
    bench: Bench, weft: Weft, commands: Commands, baseline: Row, data: Dataset, s3: minio.MinIO | None = None
) -> None:
    for work, arguments in commands.items():
        with bench.attempt(work):
            cost = bench.run_client(weft, work, *arguments, s3=s3)
            bench.report.record(Row(f"{work}, CPU a value", "ns", near(baseline)), WEFT, cost.cpu_ns_each(data.values))


def _serve_backup(bench: Bench, backup: Path, data: Dataset) -> None:
    reader = Weft(bench.options.folder / "reader", bench.options.weftd, ["--read-only"])
    backup.rename(reader.data)
    start = time.perf_counter()
    with reader:
        bench.report.record(Row("Start-up on a backup, read-only", "s", None), WEFT, time.perf_counter() - start)
        bench.check_count(reader, data.tables, data.values)


def upkeep(bench: Bench) -> None:
    """Start-up, the console, export, backup, verify, restore and archive, in a folder and on S3"""
    data = bench.datasets.get(bench.fleet_recipe(200))
    ingest = Row("Ingest, CPU a value", "ns", None)
    with bench.weft() as weft:
        bench.report.record(ingest, WEFT, bench.ingest(weft, data, ingest.work).cpu_ns_each(data.values))
        weft.stop()
        time_start(bench, weft, Row("Start-up", "s", None))
        _first_chart(bench, weft, [sensor_id(tags) for tags in data.first_sensors(SENSORS_ASKED)])

        commands = {"`weft export`": ["export"]} | _copies(str(weft.folder), weft.folder / "restored")
        _run_commands(bench, weft, commands, ingest, data)
        _serve_backup(bench, weft.folder / "backup", data)
        if bench.wants("S3"):
            program = install(minio.PACKAGE) / "minio"
            (folder := weft.folder / "s3").mkdir()
            with minio.running_minio(program, folder, free_port()) as s3:
                s3.curl("/bucket", body=b"")
                _run_commands(bench, weft, _copies("s3://bucket", weft.folder / "from-s3", " on S3"), ingest, data, s3)
