"""What follows the writes as they come: alerts, live streams and forwarding."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPResponse

from ..bench import Bench, near
from ..broker import Broker
from ..datasets import Dataset, Recipe
from ..report import WEFT, Row
from ..server import wait_until
from ..weft import Weft
from .alerts import Hook
from .forwarding import site_of

STEPS = 100
STEP_SECONDS = 60  # Of the generator.
JUDGED_WITHIN_SECONDS = 1.2
EVERY_READING = 'max_age = "2h"\n'
QUIET_RULES = {
    "An alert on a threshold": EVERY_READING + 'filter = "co2>5000"',
    "An alert on a derived column": EVERY_READING + 'derive = "x=co2/humidity"\nfilter = "x>5000"',
    "An alert on silence": 'silent = "2h"',
}
DELIVERED = "weft_notices_delivered_total"
FIRING = f'[alerts.all]\n{EVERY_READING}filter = "co2>0"\nnotify = "out"\n'


@contextmanager
def _recent_rooms(bench: Bench) -> Iterator[tuple[Dataset, int]]:
    """Readings that end now, since alerts judge no history, and how many sensors they have."""
    start = int(time.time()) - STEPS * STEP_SECONDS
    recipe = Recipe("building", bench.scaled(1500), STEPS, start)
    data = bench.datasets.get(recipe)
    try:
        yield data, recipe.sensors
    finally:
        bench.datasets.drop(recipe)


def _read_events(stream: HTTPResponse, count: int) -> None:
    while count > 0:
        piece = stream.read1(1 << 20)
        if not piece or b"event: lagged" in piece:
            raise RuntimeError(f"a live stream ended {count:,} events short")
        count -= piece.count(b"}")


def followers(bench: Bench) -> None:
    """Bulk writes of 1,500 rooms under alerts, live streams and forwarding: CPU a value, and a notice"""
    with _recent_rooms(bench) as (data, sensors):

        def cpu_seconds(weft: Weft, work: str, has_ended: Callable[[], object] = lambda: True) -> float:
            with bench.measuring(weft, work) as cost:
                bench.sender.post(weft, data)
                weft.flush()
                wait_until(has_ended, f"the end of: {work}", pause_seconds=0.2)
                weft.wait_until_idle(JUDGED_WITHIN_SECONDS)
            return cost.cpu_seconds

        baseline = Row("Storing alone", "ns", None)
        with bench.weft() as weft:
            storing = cpu_seconds(weft, baseline.work)
        bench.report.record(baseline, WEFT, storing / data.values * 1e9)

        for work, keys in QUIET_RULES.items():
            if bench.wants(work):
                with bench.weft(settings=f"[alerts.quiet]\n{keys}\n") as weft:
                    seconds = cpu_seconds(weft, work)
                bench.report.record(Row(work, "ns", near(baseline)), WEFT, seconds / data.values * 1e9)

        with Hook() as hook, Broker(bench.options.folder) as broker:
            for name, receiver in (("a webhook", hook.receiver("out")), ("MQTT", broker.receiver("out"))):
                if bench.wants(work := f"An alert that fires for every sensor, to {name}, CPU a notice"):
                    with bench.weft(settings=receiver + FIRING) as weft:
                        seconds = cpu_seconds(weft, work, lambda: weft.metric(DELIVERED) >= sensors)
                    bench.report.record(Row(work, "µs", None), WEFT, (seconds - storing) / sensors * 1e6)

        for words, query, events in (("one room", "tag.room=r7", STEPS), ("every room", "", sensors * STEPS)):
            if bench.wants(work := f"A live stream of {words}"):
                with ThreadPoolExecutor() as pool, bench.weft() as weft, closing(weft.connect()) as connection:
                    connection.request("GET", f"/v1/live?{query}")
                    reading = pool.submit(_read_events, connection.getresponse(), events)
                    seconds = cpu_seconds(weft, work, reading.done)
                    reading.result()
                bench.report.record(Row(work, "ns", near(baseline)), WEFT, seconds / data.values * 1e9)

        if bench.wants(work := "Forwarding, at the site and the centre"):
            with bench.weft() as centre, site_of(bench, centre) as site:
                seconds = cpu_seconds(site, work, lambda: site.metric("weft_forward_lag_seconds") == 0)
                centre.flush()
                seconds += centre.cpu_seconds()
                bench.check_count(centre, data.tables, data.values)
            bench.report.record(Row(work, "ns", near(baseline)), WEFT, seconds / data.values * 1e9)
