"""What alerts cost, and how soon they tell."""

import http.server
import json
import threading
import time
from collections.abc import Callable
from itertools import pairwise

from ..bench import Bench
from ..report import WEFT, Row, Within
from ..server import HOST, wait_until
from ..weft import Weft

SENSORS = 100_000
RULES = 1000
REPORT_SECONDS = 10  # Between two readings of a sensor.
POSTS_A_SECOND = 10
ROUNDS = 2

# The keys of the rule with a given number.
RULE_SETS: dict[str, Callable[[int], str]] = {
    "Thresholds by prefix": lambda number: f'prefix = "line={number:04},"\nfilter = "v>100"',
    "Thresholds by attribute": lambda number: f'tag.line = "{number:04}"\nfilter = "v>100"',
    "Thresholds that each cover every sensor": lambda number: f'filter = "v>{100 + number}"',
    "Each with its own derived column": lambda number: (
        f'prefix = "line={number:04},"\nderive = "x=v+{number}"\nfilter = "x>{100 + number}"'
    ),
    "Silence": lambda number: f'prefix = "line={number:04},"\nsilent = "15s"',
}
PROBE = '[alerts.probe]\ntable = "probe"\nfilter = "v>100"\nnotify = "hook"\n'


class Hook(http.server.HTTPServer):
    """Notes when each sensor's notice came."""

    def __init__(self) -> None:
        told: dict[str, float] = {}

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                told[json.loads(self.rfile.read(int(self.headers["Content-Length"])))["sensor"]] = time.monotonic()
                self.send_response(204)
                self.end_headers()

            def log_message(self, *_: object) -> None:
                pass

        super().__init__((HOST, 0), Handler)
        self.told = told
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def receiver(self, name: str) -> str:
        return f'[notify.{name}]\nurl = "http://{HOST}:{self.server_port}"\ngroup_wait = "0s"\n'


def run_load(bench: Bench, weft: Weft, work: str, sensors: int, rules: int) -> tuple[float, dict[str, float]]:
    """Has every sensor report in turn. Returns the daemon's share of a core, and when each probe was sent."""
    lines = [f"readings,line={each % rules:04},unit={each:06} v={each % 90}.5\n" for each in range(sensors)]
    posts = REPORT_SECONDS * POSTS_A_SECOND
    cuts = [post * sensors // posts for post in range(posts + 1)]
    bodies = ["".join(lines[first:end]).encode() for first, end in pairwise(cuts)]
    weft.request("POST", "/v1/readings", b"".join(bodies))
    time.sleep(1)
    sent = {}
    with bench.measuring(weft, work) as cost:
        start = time.monotonic()
        for post in range(bench.scaled(ROUNDS * posts, least=POSTS_A_SECOND)):
            time.sleep(max(0, start + post / POSTS_A_SECOND - time.monotonic()))
            weft.request("POST", "/v1/readings", bodies[post % posts])
            if post % 7 == 0:
                sent[f"p{post}"] = time.monotonic()
                weft.request("POST", "/v1/readings", f"probe,sensor=p{post} v=101".encode())
    return cost.cpu_seconds / cost.wall_seconds, sent


def alerts(bench: Bench) -> None:
    """1,000 alerts over 100,000 sensors that each report every 10 s: CPU beyond that of storing the readings"""
    sensors, rules = bench.scaled(SENSORS, least=100), bench.scaled(RULES)
    with bench.weft() as weft:
        storing, _ = run_load(bench, weft, "no alerts", sensors, rules)
    bench.report.record(Row("Storing alone", "% of a core"), WEFT, 100 * storing)
    with Hook() as hook:
        for name, keys_of in RULE_SETS.items():
            if not bench.wants(name):
                continue
            hook.told.clear()
            tables = "".join(f'[alerts.r{number}]\n{keys_of(number)}\nnotify = "hook"\n' for number in range(rules))
            with bench.weft(settings=hook.receiver("hook") + PROBE + tables) as weft:
                share, sent = run_load(bench, weft, name, sensors, rules)
                wait_until(lambda: hook.told.keys() >= sent.keys(), "the probes' notices")
                if hook.told.keys() != sent.keys():
                    raise RuntimeError(f"{len(hook.told) - len(sent)} sensors fired that should not have")
            delay = max(hook.told[probe] - sent[probe] for probe in sent)
            bench.report.record(Row(name, "% of a core", Within(5)), WEFT, 100 * (share - storing))
            bench.report.record(Row(f"{name}: slowest notice", "s", Within(2)), WEFT, delay)
