"""Renames, and the calls whose cost goes by the number of sensors."""

import hashlib
import json
from collections.abc import Callable
from contextlib import closing
from functools import partial

from ..bench import Bench, Cost, near
from ..datasets import Recipe, sensor_id
from ..questions import MEAN_COLUMN
from ..report import WEFT, Row
from ..server import url
from ..weft import Weft
from .reads import cpu_seconds_each

ROOMS_A_BUILDING = 100
SINGLE_CHANGES = 50
OWNER, TENANT = "owner-secret", "tenant-secret"

# The first is the baseline.
OF_ALL_SENSORS = [
    *("/v1/latest", "/v1/latest?table=*", "/v1/latest?table=*&order=time", "/v1/latest?derive=f=temperature*1.8"),
    *("/v1/latest?format=parquet", "/v1/sensors", "/v1/sensors?table=*", "/v1/sensors?table=*&search=r7"),
    *("/v1/sensors?silent=1h", "/v1/readings?agg=max&top=10", "/v1/readings?by=building&combine=sum&agg=last"),
    *("/query?db=default&q=SHOW+SERIES", "/query?db=default&q=SHOW+TAG+VALUES+WITH+KEY=room"),
]
OF_ONE_BUILDING = ["/v1/latest", "/v1/latest?table=*", "/v1/sensors", "/v1/readings?every=1d", "/v1/tables"]


def _call(bench: Bench, weft: Weft, method: str, target: str, body: bytes | None = None) -> Cost:
    with bench.measuring(weft, f"{method} {target}") as cost:
        weft.request(method, target, body)
    return cost


def renames(bench: Bench) -> None:
    """Renames and merges: CPU a value moved"""
    data = bench.datasets.get(bench.fleet_recipe(50, "trucks"))
    one, other = map(sensor_id, data.first_sensors(2))
    with bench.weft() as weft:
        baseline = Row("Writing and compacting the trucks", "ns", None)
        with bench.measuring(weft, baseline.work) as cost:
            bench.sender.post(weft, data)
            weft.compact()
        bench.report.record(baseline, WEFT, cost.cpu_ns_each(data.values))

        def rename(work: str, by_client: bool, **parameters: str) -> None:
            target = url("/v1/rename", **parameters)
            moved = json.loads(weft.request("POST", f"{target}&dry_run=true"))["moved"]
            row = Row(f"{work} {'by weft rename' if by_client else 'over HTTP'}", "ns", near(baseline))
            if by_client:
                options = (f"--{name.removesuffix('_')}={value}" for name, value in parameters.items())
                cost = bench.run_client(weft, row.work, "rename", *options)
            else:
                cost = _call(bench, weft, "POST", target)
            bench.report.record(row, WEFT, cost.cpu_ns_each(moved))

        rename("A column", False, column=MEAN_COLUMN, as_="speed")
        rename("A column", True, column="speed", as_=MEAN_COLUMN)
        rename("A sensor", False, sensor=one, as_="renamed")
        bench.check_count(weft, data.tables, data.values)
        rename("A sensor into another", False, sensor="renamed", merge="true", as_=other)
        rename("A column into another", True, column="grade", merge="true", as_=MEAN_COLUMN)


def _rooms(bench: Bench) -> Recipe:
    return Recipe("slow", bench.scaled(50_000, least=ROOMS_A_BUILDING), 4)


def _room(number: int) -> str:
    return f"building=b{number // ROOMS_A_BUILDING},room=r{number}"


def labels(bench: Bench) -> None:
    """Attributes, units and renames among 50,000 sensors"""
    recipe = _rooms(bench)
    rooms = [_room(number) for number in range(recipe.sensors)]
    with bench.weft() as weft:
        baseline = Row("A sensor's first four readings, CPU a sensor", "ns", None)
        cost = bench.ingest(weft, bench.datasets.get(recipe), baseline.work)
        bench.report.record(baseline, WEFT, cost.cpu_ns_each(len(rooms)))

        file = weft.folder / "labels.csv"
        file.write_text("sensor,serial\n" + "".join(f'"{room}",n{number}\n' for number, room in enumerate(rooms)))
        each = [{"sensor": room, "attributes": {"floor": number % 9}} for number, room in enumerate(rooms)]
        put = partial(_call, bench, weft, "PUT")
        ways: dict[str, Callable[[], Cost]] = {
            "One label for all, over HTTP": lambda: put("/v1/sensors?table=readings", b'{"site":"oslo"}'),
            "One label for all, by weft label": lambda: bench.run_client(
                weft, "weft label --set", "label", "--table=readings", "--set=site=bergen"),
            "A label for each, over HTTP": lambda: put("/v1/sensors", json.dumps(each).encode()),
            "A label for each, by weft label": lambda: bench.run_client(weft, "weft label", "label", file),
        }
        for work, way in ways.items():
            bench.report.record(Row(f"{work}, CPU a sensor", "ns", near(baseline)), WEFT, way().cpu_ns_each(len(rooms)))
        labelled = weft.get_json("/v1/sensors?tag.site=bergen&tag.floor=7&tag.serial=n7")["rows"]
        if [row[0] for row in labelled] != [rooms[7]]:
            bench.report.fail(f"the labels of {rooms[7]} select {labelled}")

        by_id = Row("The latest of one labelled sensor by its id, CPU", "ms", None)
        by_label = Row("The latest of one labelled sensor by its label, CPU", "ms", near(by_id))
        for row, selector in ((by_id, {"sensor": rooms[7]}), (by_label, {"tag.serial": "n7"})):
            bench.report.record(row, WEFT, cpu_seconds_each(bench, weft, row.work, url("/v1/latest", **selector)) * 1e3)

        # A sender's unit is kept only for a column that has readings.
        new_columns = ",".join(f"c{number}=1" for number in range(SINGLE_CHANGES))
        weft.request("POST", "/write", f"readings,{rooms[-1]} {new_columns}".encode())
        changes: dict[str, Callable[[int], tuple[str, str, bytes | None]]] = {
            "Writing one reading": lambda n: ("POST", "/write", f"readings,{rooms[n]} co2=1".encode()),
            "Labelling one sensor": lambda n: ("PUT", f"/v1/sensors/{rooms[n]}", b'{"state":"new"}'),
            "Setting a unit": lambda n: ("PUT", "/v1/tables/readings", b'{"units":{"co2":"u%d"}}' % n),
            "Sending a new column's unit": lambda n: ("POST", "/v1/units", b'{"c%d":"ppm"}' % n),
            "Renaming one sensor": lambda n: ("POST", url("/v1/rename", sensor=rooms[n], as_=f"new{n}"), None),
        }
        for work, request in changes.items():
            with closing(weft.connect()) as connection, bench.measuring(weft, work) as cost:
                for number in range(SINGLE_CHANGES):
                    weft.request_on(connection, *request(number))
            bench.report.record(Row(f"{work}, CPU", "ms", None), WEFT, cost.cpu_seconds / SINGLE_CHANGES * 1e3)
        if len(units := weft.get_json("/v1/tables/readings")["settings"]["units"]) != SINGLE_CHANGES + 1:
            bench.report.fail(f"the table has the units {units}")


def _token(name: str, secret: str, keys: str) -> str:
    return f'[tokens.{name}]\nsha256 = "{hashlib.sha256(secret.encode()).hexdigest()}"\n{keys}\n'


def listings(bench: Bench) -> None:
    """Latest values, listings and search among 50,000 sensors, and a tenant's share of them"""
    recipe = _rooms(bench)
    tokens = _token("owner", OWNER, 'scopes = ["admin"]')
    tokens += _token("tenant", TENANT, 'scopes = ["read"]\ntag = ["building=b0"]')
    with bench.weft(settings=tokens) as weft:

        def seconds(work: str, target: str, secret: str) -> float:
            return cpu_seconds_each(bench, weft, work, f"{target}{'&' if '?' in target else '?'}p={secret}")

        bench.sender.post(weft, bench.datasets.get(recipe), target=f"/write?p={OWNER}")
        weft.request("POST", f"/v1/admin/compact?p={OWNER}")
        baseline = None
        for target in OF_ALL_SENSORS:
            row = Row(f"`{target}`, CPU a sensor", "ns", baseline and near(baseline))
            if baseline is None or bench.wants(row.work):
                bench.report.record(row, WEFT, seconds(row.work, target, OWNER) / recipe.sensors * 1e9)
            baseline = baseline or row

        baseline = Row("The latest of 100 sensors by `tag`, CPU", "ms", None)
        bench.report.record(baseline, WEFT, seconds(baseline.work, "/v1/latest?tag.building=b0", OWNER) * 1e3)
        for target in OF_ONE_BUILDING:
            if bench.wants((row := Row(f"`{target}` for a tenant of 100 sensors, CPU", "ms", near(baseline))).work):
                bench.report.record(row, WEFT, seconds(row.work, target, TENANT) * 1e3)
