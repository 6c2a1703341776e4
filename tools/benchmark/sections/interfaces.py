"""Each input format through each way in, beside line protocol over HTTP."""

import subprocess
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial

from ..bench import WIDEST_GAP, Bench
from ..broker import Broker
from ..datasets import ONE_READING, Dataset, Recipe
from ..report import WEFT, Beats, Row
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
DATAGRAMS_A_SECOND = 50_000

# Takes the readings in one way, and returns the CPU seconds that it cost.
Way = Callable[[Bench, Recipe, str], float]


def _format_parameter(recipe: Recipe) -> str:
    return {"ndjson": "json", "narrow": "json"}.get(recipe.format, recipe.format)


def _target(recipe: Recipe) -> str:
    return url("/v1/readings", format=_format_parameter(recipe))


def _cpu_of(bench: Bench, weft: Weft, data: Dataset, work: str, send: Callable[[], object]) -> float:
    with bench.measuring(weft, work) as cost:
        send()
        weft.flush()
    bench.check_count(weft, data.tables, data.values)
    return cost.cpu_seconds


def _http(bench: Bench, recipe: Recipe, work: str, connections: int = 4) -> float:
    data = bench.datasets.get(recipe)
    with bench.weft() as weft:
        send = partial(bench.sender.post, weft, data, target=_target(recipe), connections=connections)
        return _cpu_of(bench, weft, data, work, send)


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
    data = bench.datasets.get(replace(recipe, body_bytes=1 << 40))
    with bench.weft() as weft:
        file = weft.folder / "readings"
        file.write_bytes(next(data.read_bodies()))
        cost = bench.run_client(weft, work, "import", file, "--format", _format_parameter(recipe))
        return cost.cpu_seconds + _cpu_of(bench, weft, data, f"{work}, flush", lambda: None)


def _udp(bench: Bench, recipe: Recipe, work: str) -> float:
    data = bench.datasets.get(recipe)

    def send() -> None:
        bench.sender.datagrams(weft.udp_port, data, DATAGRAMS_A_SECOND)
        weft.wait_until_idle(0.2)

    with bench.weft() as weft:
        return _cpu_of(bench, weft, data, work, send)


def _mqtt(bench: Bench, recipe: Recipe, work: str) -> float:
    data = bench.datasets.get(recipe)

    def send() -> None:
        broker.publish(data.read_bodies())
        weft.wait_until_idle(0.3)

    with Broker(bench.options.folder) as broker, bench.weft(settings=broker.weft_settings()) as weft:
        broker.wait_for_subscriber()
        return _cpu_of(bench, weft, data, work, send)


def _compare(bench: Bench, recipe: Recipe, cases: list[tuple[str, str, Way]]) -> None:
    """Each case is a format, words for the way in, and that way. The first is the others' baseline."""
    baseline = None
    for form, words, way in cases:
        row = Row(f"{FORMATS[form]} {words}", "ns", baseline and Beats(1 / WIDEST_GAP, WEFT, baseline))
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
    _compare(bench, bench.fleet_recipe(50, "trucks"), cases)


def messages(bench: Bench) -> None:
    """Each format at one reading a message: CPU a value, through the flush"""
    posts = partial(_http, connections=256)
    cases: list[tuple[str, str, Way]] = [(form, "in small POSTs", posts) for form in FORMATS]
    cases += [(form, "over UDP", _udp) for form in ("line", "ndjson")]
    cases += [(form, "over MQTT", _mqtt) for form in ("line", "ndjson")]
    _compare(bench, Recipe("trucks", 100, bench.scaled(400), body_bytes=ONE_READING), cases)
