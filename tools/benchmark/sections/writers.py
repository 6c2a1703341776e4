"""Other ways to write, and other kinds of sender."""

import time
from collections.abc import Callable
from dataclasses import replace

from ..bench import Bench
from ..datasets import ONE_READING, Recipe
from ..report import INFLUX, VICTORIA, WEFT, Beats, Row, Within
from ..weft import Weft

DATAGRAMS_A_SECOND = 150_000


def posts(bench: Bench) -> None:
    """One reading a POST, 256 connections"""
    data = bench.datasets.get(Recipe("fleet", 1000, bench.scaled(160), body_bytes=ONE_READING))
    for server in bench.servers(WEFT, VICTORIA, INFLUX):
        with bench.attempt(server.name), server:
            with bench.measuring(server, "posts") as cost:
                seconds = bench.sender.post(server, data, connections=256)
                server.flush()
            rate = Row("POSTs", "a second", Beats(1.5), more_is_better=True)
            bench.report.record(rate, server.name, data.bodies / seconds)
            bench.report.record(Row("CPU a POST", "µs", Beats(2)), server.name, cost.cpu_ns_each(data.bodies) / 1e3)
            bench.check_count(server, data.tables, data.values)


def udp(bench: Bench) -> None:
    """One reading a datagram, 150,000 a second for 10 s"""
    data = bench.datasets.get(Recipe("fleet", 1000, bench.scaled(834), body_bytes=ONE_READING))
    with bench.weft() as weft:
        with bench.measuring(weft, "udp") as cost:
            seconds = bench.sender.datagrams(weft.udp_port, data, DATAGRAMS_A_SECOND)
            time.sleep(0.3)  # Nothing acknowledges the last datagram.
            weft.flush()
        rate = Row("Datagrams sent", "a second", Within(0.99 * DATAGRAMS_A_SECOND), more_is_better=True)
        bench.report.record(rate, WEFT, data.bodies / seconds)
        bench.report.record(Row("CPU a datagram", "µs", None), WEFT, cost.cpu_ns_each(data.bodies) / 1e3)
        bench.report.record(Row("Values lost", "", Within(0)), WEFT, data.values - weft.count_values(data.tables))


def json(bench: Bench) -> None:
    """JSON against line protocol, on the fleet's table `readings`"""
    line = Row("Line protocol, CPU a value", "ns", None)
    for row, form in ((line, "line"), (Row("JSON, CPU a value", "ns", Beats(1 / 2, WEFT, line)), "ndjson")):
        data = bench.datasets.get(replace(bench.fleet_recipe(250, "trucks"), format=form))
        with bench.weft() as weft:
            cost = bench.ingest(weft, data, row.work, target="/v1/readings")
            bench.report.record(row, WEFT, cost.cpu_ns_each(data.values))
            bench.check_count(weft, data.tables, data.values)


def compare_ingest(
    bench: Bench, name: str, cpu: Row, recipe: Recipe, peer: str, then: Callable[[Weft], None] | None = None
) -> None:
    """Records the CPU and the disk that each value takes in Weft and in `peer`. `then` gets the loaded Weft."""
    data = bench.datasets.get(recipe)
    for server in bench.servers(WEFT, peer):
        with bench.attempt(f"{name}, {server.name}"), server:
            bench.report.record(cpu, server.name, bench.ingest(server, data, name).cpu_ns_each(data.values))
            server.compact()
            disk = Row(f"{name}: disk a value", "B", Beats(None, peer))
            bench.report.record(disk, server.name, server.disk_bytes() / data.values)
            bench.check_count(server, data.tables, data.values)
            if then and isinstance(server, Weft):
                then(server)


def senders(bench: Bench) -> None:
    """Other kinds of sender"""
    recipes = {
        "Hosts, 10 tags and 10 integers": Recipe("hosts", bench.scaled(500), 1440),
        "10 sensors at 1 kHz": Recipe("vibration", 10, bench.scaled(240_000)),
    }
    for name, recipe in recipes.items():
        cpu = Row(f"{name}: CPU a value", "ns")
        if bench.wants(cpu.work):
            compare_ingest(bench, name, cpu, recipe, VICTORIA)
