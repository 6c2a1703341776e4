"""A site that forwards to a centre."""

import statistics
import time
from itertools import count

from ..bench import Bench, Cost
from ..datasets import DAY, Recipe
from ..report import WEFT, Beats, Row, Within
from ..server import HOST, url, wait_until
from ..weft import Weft

LIVE_READINGS = 30


def site_of(bench: Bench, centre: Weft) -> Weft:
    settings = f'[[forward]]\nurl = "http://{HOST}:{centre.port}"\n'
    return Weft(bench.options.folder / "site", bench.options.weftd, [], settings)


def _live_delay(site: Weft, centre: Weft, number: int) -> float:
    """From sending a reading to the site until a query of the centre has it."""
    start = time.perf_counter()
    site.request("POST", "/write", f"live v={number}i".encode())
    wait_until(lambda: centre.get_json(url("/v1/latest", table="live"))["rows"][0][-1] == number, "a reading", 0.005)
    return time.perf_counter() - start


def _catch_up(bench: Bench, name: str, recipe: Recipe) -> None:
    data = bench.datasets.get(recipe)

    def record_rate(work: str, cost: Cost, target: Beats | None = None) -> Row:
        row = Row(f"{name}: {work}", "M values a second", target, more_is_better=True)
        bench.report.record(row, WEFT, data.values / cost.wall_seconds / 1e6)
        bench.report.record(Row(f"{name}: {work}, CPU a value", "ns", None), WEFT, cost.cpu_ns_each(data.values))
        return row

    with bench.weft() as alone:
        bulk = record_rate("bulk ingest", bench.ingest(alone, data, "bulk ingest"))
    centre = bench.weft()
    with site_of(bench, centre) as site:
        record_rate("bulk ingest, with the link down", bench.ingest(site, data, "ingest at a site"))
        site.stop()  # Or the time would include the wait for its next retry.
        with centre:
            centre.request("POST", "/write", b"live v=-1i")
            site.start()
            delays, numbers = [], count()
            with bench.measuring(site, "catching up") as cost:
                while site.metric("weft_forward_lag_seconds") > 0:
                    delays.append(_live_delay(site, centre, next(numbers)))
                    time.sleep(0.02)  # So that this reading is not what is still owed.
                centre.flush()
            cost.cpu_seconds += centre.cpu_seconds()
            record_rate("catching up", cost, Beats(0.5, WEFT, bulk))
            sent_bytes = site.metric("weft_forward_sent_bytes_total")
            bench.report.record(Row(f"{name}: sent a value", "bytes", None), WEFT, sent_bytes / data.values)
            bench.check_count(centre, data.tables, data.values)
            row = Row(f"{name}: a live reading's longest delay meanwhile", "s", Within(2))
            bench.report.record(row, WEFT, max(delays, default=0))

            delays = [_live_delay(site, centre, next(numbers)) for _ in range(bench.scaled(LIVE_READINGS, least=3))]
            for which, delay in (("median", statistics.median(delays)), ("longest", max(delays))):
                bench.report.record(Row(f"{name}: a live reading's {which} delay after", "s", Within(2)), WEFT, delay)


def forwarding(bench: Bench) -> None:
    """Forwarding: catching up after a day's outage, and a live reading's delay"""
    for name, recipe in (
        ("Trucks", Recipe("fleet", bench.scaled(300, least=2), DAY // 10)),
        ("3,000 rooms", Recipe("building", bench.scaled(3000), DAY // 60)),
    ):
        if bench.wants(name):
            with bench.attempt(name):
                _catch_up(bench, name, recipe)
