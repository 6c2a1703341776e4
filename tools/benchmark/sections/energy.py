"""A home's energy dashboard: InfluxQL with subqueries, on years of meter readings."""

import itertools
import random
from collections.abc import Iterator

from ..bench import Bench
from ..datasets import DAY, HOUR, MINUTE, Dataset
from ..report import INFLUX, Beats, Row
from .panels import compare_panels

START = 1_640_995_200  # Of 2022, so that no reading lies in the future.
SPEEDUP = 20
RUNS = 30
USED = "non_negative_difference(last(kwh))"
METERS = {"grid": 9, "solar": 14, "export": 6, "heat_pump": 7, "car": 5}  # The usual Wh a minute of each.


def _hourly_use(name: str, condition: str, tags: str = "") -> str:
    return f"(SELECT {USED} AS {name} FROM energy WHERE {condition} GROUP BY time(1h){tags})"


def statements(days: int) -> dict[str, str]:
    """The panels, for readings of so many days. A year is a third of them."""
    year = days // 3 * DAY
    end = START + days * DAY
    daily = f"WHERE time >= {START}s AND time < {end}s GROUP BY time(1d) fill(null) tz('Europe/Berlin')"
    grid, solar, export = (f"meter = '{meter}'" for meter in ("grid", "solar", "export"))
    loads = _hourly_use("used", "meter =~ /^(grid|heat_pump|car)$/", ", meter")
    cost = (
        f"(SELECT {USED} * last(price) AS cost FROM energy "
        "WHERE meter =~ /^(grid|tariff)$/ GROUP BY time(1h) fill(previous))"
    )
    this_year = _hourly_use("this", f"{grid} AND time >= {end - year}s AND time < {end}s")
    last_year = _hourly_use("before", f"{grid} AND time >= {end - 2 * year}s AND time < {end - year}s")
    return {
        "Daily use from a meter": f"SELECT sum(used) FROM {_hourly_use('used', grid)} {daily}",
        "The sum of three meters": f"SELECT sum(used) FROM {loads} {daily}",
        "One meter less another": "SELECT sum(made) - sum(sold) "
        f"FROM {_hourly_use('made', solar)}, {_hourly_use('sold', export)} {daily}",
        "Cost at an hourly tariff": f"SELECT sum(cost) FROM {cost} {daily}",
        "This year beside last": f"SELECT sum(this), sum(before) FROM {this_year}, {last_year}",
    }


def readings(days: int, step: int = MINUTE) -> Iterator[str]:
    """Lines for each day: every meter's count of kWh at each step, with a few outages, and each hour's price."""
    dice = random.Random(1)
    counts = dict.fromkeys(METERS, 1_000_000)
    for day in range(START, START + days * DAY, DAY):
        hours = range(day, day + DAY, HOUR)
        lines = [f"energy,meter=tariff price={dice.randrange(1500, 4500) / 1e4} {hour}000000000" for hour in hours]
        for second, (meter, usual) in enumerate(METERS.items()):
            times = range(day + second, day + DAY, step)
            rises = dice.choices(range(2 * usual * step // MINUTE), k=len(times))
            totals = list(itertools.accumulate(rises, initial=counts[meter]))
            counts[meter] = totals[-1]
            outage = dice.randrange(day, day + 10 * DAY)
            lines += (
                f"energy,meter={meter} kwh={total / 1000} {time}000000000"
                for time, total in zip(times, totals)
                if not 0 <= time - outage < 3 * HOUR
            )
        yield "\n".join(lines)


def _compare(bench: Bench, days: int, prefix: str = "") -> None:
    path = bench.options.folder / "energy-readings"
    data = Dataset(path, 0, days, ["energy"]).with_bodies(path, (lines.encode() for lines in readings(days)))
    target = Beats(SPEEDUP, INFLUX)
    rows = [
        (Row(prefix + work, "ms", target, grows_with_scale=True), [text] * RUNS)
        for work, text in statements(days).items()
    ]
    compare_panels(bench, data, rows)
    path.unlink()


def energy(bench: Bench) -> None:
    """Energy panels on three years of five meters, read every minute"""
    _compare(bench, bench.scaled(3 * 365, least=6))


def subqueries(bench: Bench) -> None:
    """The energy panels, on half a year"""
    _compare(bench, bench.scaled(180, least=6), "Half a year: ")
