"""Writes, queries, deletes and retention all at once, for a long time."""

import json
import random
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from ..bench import Bench
from ..influx import influxql_target
from ..report import WEFT, Beats, Row, rounded
from ..server import HOST, MIB, file_sizes, url
from ..weft import Weft

SENSORS = 2000
PARTS = 12
SAMPLES_A_PART = 10

# Each gauge's unit, how to read it, and by what factor its peak may grow and still count as flat.
GAUGES: dict[str, tuple[str, Callable[[Weft], float], float]] = {
    "Memory": ("MiB", Weft.memory_mib, 1.2),
    "Descriptors": ("", Weft.descriptors, 1.5),
    "Files": ("", lambda weft: len(file_sizes(weft.data)), 1.5),
    "Disk": ("MiB", lambda weft: weft.disk_bytes() / MIB, 1.5),
}


def _expect(holds: object, promise: str) -> None:
    if not holds:
        raise RuntimeError(f"it is not so that {promise}")


def _write(weft: Weft, sensors: int, draw: random.Random) -> None:
    """A round of every sensor, a few of them late, and then one reading more that must show at once."""
    now = time.time_ns()
    lines = (
        f"readings,site=s{i % 20},unit=u{i} level={draw.randrange(1000) / 10},count={now >> 30}i,flow={draw.random()},"
        f'state="{"ON" if i % 3 else "OFF"}" {now - (draw.randrange(10**10) if i % 100 == 0 else 0)}'
        for i in range(sensors)
    )
    weft.request("POST", "/write", "\n".join(lines).encode())
    weft.request("POST", "/v1/readings", json.dumps({"sensor": "witness", "time": now, "stamp": now}).encode())
    latest = weft.get_json(url("/v1/latest", sensor="witness", column="stamp"))
    _expect([row[2] for row in latest["rows"]] == [now], "an acknowledged reading is the latest")
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.sendto(f"readings,sensor=radio level={draw.random()}".encode(), (HOST, weft.udp_port))


def _query(weft: Weft, retention_seconds: int, draw: random.Random) -> None:
    site = {"tag.site": f"s{draw.randrange(20)}"}
    targets = [
        url("/v1/readings", from_="-2s", format="csv"),
        url("/v1/readings", every="10s", agg=["mean", "max"], column="level", shape="wide", fill="previous", **site),
        url("/v1/readings", filter="level>99", order="sensor", limit=500, **site),
        influxql_target("SELECT mean(flow) FROM readings WHERE time > now() - 30s GROUP BY time(5s), site"),
        *("/v1/latest", "/v1/sensors", "/v1/tables", "/metrics"),
    ]
    weft.request("GET", draw.choice(targets))
    horizon = int(time.time()) - retention_seconds - 1
    expired = weft.get_json(url("/v1/readings", sensor="witness", to=horizon))
    _expect(not expired["rows"], "readings past the retention are hidden")


def _delete(weft: Weft, sensors: int, draw: random.Random) -> None:
    unit = draw.randrange(sensors) | 1  # An odd one, as those are never late.
    end = int(time.time()) - 5
    target = url("/v1/readings", sensor=f"site=s{unit % 20},unit=u{unit}", from_=end - 10, to=end)
    weft.request("DELETE", target)
    _expect(not weft.get_json(target)["rows"], "deleted readings are gone")


def _repeat(action: Callable[[random.Random], None], period_seconds: float, stop: threading.Event) -> None:
    draw = random.Random(1)
    try:
        while not stop.is_set():
            start = time.monotonic()
            action(draw)
            stop.wait(start + period_seconds - time.monotonic())
    finally:
        stop.set()


def _watch(weft: Weft, seconds: float, stop: threading.Event) -> list[list[float]]:
    """Each gauge's peak in each part of the time."""
    peaks = []
    for _ in range(PARTS):
        samples = []
        for _ in range(SAMPLES_A_PART):
            stop.wait(seconds / PARTS / SAMPLES_A_PART)
            samples.append([read(weft) for _, read, _ in GAUGES.values()])
        peaks.append([max(gauge) for gauge in zip(*samples)])
    return peaks


def soak(bench: Bench) -> None:
    """Mixed writes, queries, deletes and retention, for --soak-seconds"""
    seconds, sensors = bench.options.soak_seconds, bench.scaled(SENSORS, least=20)
    retention_seconds = max(20, int(seconds / 10))
    stop = threading.Event()
    with bench.weft() as weft, ThreadPoolExecutor(3) as pool:
        _write(weft, sensors, random.Random(0))
        weft.request("PUT", "/v1/tables/readings", json.dumps({"retention": f"{retention_seconds}s"}).encode())
        loops = [
            pool.submit(_repeat, partial(_write, weft, sensors), 0.1, stop),
            pool.submit(_repeat, partial(_query, weft, retention_seconds), 0.1, stop),
            pool.submit(_repeat, partial(_delete, weft, sensors), 5, stop),
        ]
        try:
            peaks = _watch(weft, seconds, stop)
        finally:
            stop.set()
        for loop in loops:
            loop.result()
        weft.stop()

    third = PARTS // 3
    for (name, (unit, _, growth)), gauge in zip(GAUGES.items(), zip(*peaks)):
        middle = Row(f"{name}, peak in the middle third", unit, None)
        last = Row(f"{name}, peak in the last third", unit, Beats(1 / growth, WEFT, middle))
        bench.report.record(middle, WEFT, max(gauge[third:-third]))
        bench.report.record(last, WEFT, max(gauge[-third:]))
    header = ["Peak up to (s)", *(f"{name} {unit}".strip() for name, (unit, _, _) in GAUGES.items())]
    lines = [[f"{seconds * (i + 1) / PARTS:.0f}", *map(rounded, part)] for i, part in enumerate(peaks)]
    bench.report.append_table("The soak over time", header, lines)
