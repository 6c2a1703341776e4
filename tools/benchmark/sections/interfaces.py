"""Each input format through each way in, beside line protocol over HTTP."""

import subprocess
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial

from ..bench import Bench, near
from ..broker import TOPIC, Broker
from ..datasets import ONE_READING, Dataset, Recipe
from ..report import WEFT, Row
from ..server import HOST, url
from ..weft import Weft

FORMATS = {
    "line": "Line protocol",
    "ndjson": "JSON lines",
    "json": "A JSON array",
    "narrow": "Narrow JSON",
    "csv": "CSV",
    "senml": "SenML",
}
COLUMNAR = {"arrow": "Arrow", "parquet": "Parquet"}
CHECKS = ["refuse", "keep"]  # For duplicates.
DATAGRAMS_A_SECOND = 50_000

# Takes the readings in one way, and returns the CPU seconds that it cost.
Way = Callable[[Bench, Recipe, str], float]


def _format_parameter(recipe: Recipe) -> str:
    return {"ndjson": "json", "narrow": "json"}.get(recipe.format, recipe.format)


def _target(recipe: Recipe, duplicates: str | None = None) -> str:
    return url("/v1/readings", format=_format_parameter(recipe), duplicates=duplicates)


def _one_file(bench: Bench, recipe: Recipe) -> tuple[Dataset, bytes]:
    if recipe.format not in COLUMNAR:
        data = bench.datasets.get(replace(recipe, body_bytes=1 << 40))
        return data, next(data.read_bodies())
    data = bench.datasets.get(replace(recipe, format="line"))
    with bench.weft() as weft:
        bench.sender.post(weft, data)
        return data, weft.request("GET", _target(recipe))


def _cpu_of(bench: Bench, weft: Weft, data: Dataset, work: str, send: Callable[[], object]) -> float:
    with bench.measuring(weft, work) as cost:
        send()
        weft.flush()
    bench.check_count(weft, data.tables, data.values)
    return cost.cpu_seconds


def _http(bench: Bench, recipe: Recipe, work: str, connections: int = 4, duplicates: str | None = None) -> float:
    data = bench.datasets.get(recipe)
    with bench.weft() as weft:
        send = partial(bench.sender.post, weft, data, target=_target(recipe, duplicates), connections=connections)
        return _cpu_of(bench, weft, data, work, send)


def _preview(bench: Bench, recipe: Recipe, work: str) -> float:
    with bench.weft() as weft, bench.measuring(weft, work) as cost:
        bench.sender.post(weft, bench.datasets.get(recipe), target=url("/v1/preview", format=_format_parameter(recipe)))
    return cost.cpu_seconds


def _http_files(bench: Bench, recipe: Recipe, work: str) -> float:
    """Weft's own files, of ten sensors each, since a body is limited."""
    data = bench.datasets.get(replace(recipe, format="line"))
    with bench.weft() as weft:
        bench.sender.post(weft, data)
        sensors = [row[0] for row in weft.get_json("/v1/sensors")["rows"]]
        files = [weft.request("GET", url("/v1/readings", format=recipe.format, sensor=sensors[start:][:10]))
                 for start in range(0, len(sensors), 10)]
    with bench.weft() as weft:
        return _cpu_of(bench, weft, data, work, lambda: [weft.request("POST", _target(recipe), file) for file in files])


def _compressed(bench: Bench, recipe: Recipe, work: str, encoding: str) -> float:
    plain = bench.datasets.get(recipe)
    bodies = (subprocess.check_output([encoding, "-3"], input=body) for body in plain.read_bodies())
    with bench.weft() as weft:
        data = plain.with_bodies(weft.folder / "bodies", bodies)
        send = partial(bench.sender.post, weft, data, target=_target(recipe), encoding=encoding)
        return _cpu_of(bench, weft, data, work, send)


def _tls(bench: Bench, recipe: Recipe, work: str) -> float:
    data = bench.datasets.get(recipe)
    certificate, key = bench.options.folder / "certificate.pem", bench.options.folder / "key.pem"
    command = f"openssl req -x509 -newkey ed25519 -noenc -days 1 -subj /CN=weft -addext subjectAltName=IP:{HOST}"
    subprocess.run([*command.split(), "-out", certificate, "-keyout", key], capture_output=True, check=True)
    weft = bench.weft(settings=f'[http]\ntls_certificate = "{certificate}"\ntls_key = "{key}"\n')
    weft.certificate = certificate

    def send() -> None:
        with closing(weft.connect()) as connection:
            for body in data.read_bodies():
                weft.request_on(connection, "POST", _target(recipe), body)

    with weft:
        return _cpu_of(bench, weft, data, work, send)


def _import(bench: Bench, recipe: Recipe, work: str) -> float:
    """The client's CPU counts too."""
    data, content = _one_file(bench, recipe)
    with bench.weft() as weft:
        file = weft.folder / "readings"
        file.write_bytes(content)
        cost = bench.run_client(weft, work, "import", file, "--format", _format_parameter(recipe))
        return cost.cpu_seconds + _cpu_of(bench, weft, data, f"{work}, flush", lambda: None)


def _udp(bench: Bench, recipe: Recipe, work: str) -> float:
    data = bench.datasets.get(recipe)

    def send() -> None:
        bench.sender.datagrams(weft.udp_port, data, DATAGRAMS_A_SECOND)
        weft.wait_until_idle(0.2)

    with bench.weft() as weft:
        return _cpu_of(bench, weft, data, work, send)


def _refused(bench: Bench, recipe: Recipe, work: str) -> float:
    """Datagrams that are all older than their table's retention, and then the list of them."""
    with bench.weft() as weft:
        weft.request("PUT", "/v1/tables/readings", b'{"retention":"1h"}')
        with bench.measuring(weft, work) as cost:
            bench.sender.datagrams(weft.udp_port, bench.datasets.get(recipe), DATAGRAMS_A_SECOND)
            weft.wait_until_idle(0.2)
            rejects = weft.get_json("/v1/rejects")["rejects"]
        if not rejects or weft.get_json("/v1/sensors")["rows"]:
            raise RuntimeError("the readings were not all refused")
        return cost.cpu_seconds


def _mqtt(bench: Bench, recipe: Recipe, work: str, pattern: str = TOPIC) -> float:
    data = bench.datasets.get(recipe)

    def send() -> None:
        broker.publish(data.read_bodies())
        weft.wait_until_idle(0.3)

    with Broker(bench.options.folder) as broker, bench.weft(settings=broker.subscription(pattern)) as weft:
        broker.wait_for_subscriber()
        return _cpu_of(bench, weft, data, work, send)


def _compare(bench: Bench, recipe: Recipe, cases: list[tuple[str, str, Way]]) -> None:
    """Each case is a format, words for the way in, and that way. The first is the others' baseline."""
    baseline = None
    for form, words, way in cases:
        row = Row(f"{(FORMATS | COLUMNAR)[form]} {words}", "ns", baseline and near(baseline))
        if baseline is None or bench.wants(row.work):
            with bench.attempt(row.work):
                cpu_seconds = way(bench, replace(recipe, format=form), row.work)
                bench.report.record(row, WEFT, cpu_seconds / bench.datasets.get(recipe).values * 1e9)
        baseline = baseline or row


def formats(bench: Bench) -> None:
    """Each format in bulk: CPU a value, through the flush"""
    ways: dict[str, Way] = {"over HTTP": _http, "over TLS": _tls, "by weft import": _import}
    cases = [(form, words, way) for words, way in ways.items() for form in FORMATS]
    cases += [("line", f"over HTTP, {name}", partial(_compressed, encoding=name)) for name in ("gzip", "zstd")]
    cases += [("ndjson", f"over HTTP, `duplicates={how}`", partial(_http, duplicates=how)) for how in CHECKS]
    cases += [(form, "previewed", _preview) for form in ("line", "csv")]
    cases += [(form, "over HTTP", _http_files) for form in COLUMNAR]
    cases += [(form, "by weft import", _import) for form in COLUMNAR]
    _compare(bench, bench.fleet_recipe(50, "trucks"), cases)


def messages(bench: Bench) -> None:
    """Each format at one reading a message: CPU a value, through the flush"""
    posts = partial(_http, connections=256)
    cases: list[tuple[str, str, Way]] = [(form, "in small POSTs", posts) for form in FORMATS]
    cases += [(form, "over UDP", _udp) for form in ("line", "ndjson")]
    cases += [("line", "over UDP, refused and listed in `/v1/rejects`", _refused)]
    cases += [(form, "over MQTT", _mqtt) for form in ("line", "ndjson")]
    cases += [("ndjson", "over MQTT, labelled by its topic", partial(_mqtt, pattern="bench/{tag.kind}"))]
    _compare(bench, Recipe("trucks", 100, bench.scaled(400), body_bytes=ONE_READING), cases)
