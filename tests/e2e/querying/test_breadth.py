"""Queries over very many sensors or columns read each block only a few times."""
import pytest

from harness import Weftd

T = 1_735_689_600
SENSORS = 1200
MINUTES = 240


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """Each sensor's meters go up by their number each minute. Every tenth falls silent after an hour."""
    with Weftd(tmp_path_factory.mktemp("fleet"), "--memory", "128MiB") as weftd:
        for first in range(0, MINUTES, 20):
            weftd.write("\n".join(
                f"readings,sensor={sensor:04} " + ",".join(f"m{n}={n * minute + 1000}" for n in range(1, 7)) +
                f" {T + 60 * minute}"
                for minute in range(first, first + 20) for sensor in range(SENSORS) if sensor % 10 or minute < 60))
        weftd.compact()
        yield weftd


@pytest.mark.parametrize("desc", [False, True])
@pytest.mark.parametrize("asked", [{"agg": "mean"}, {"agg": "increase"}, {"agg": "twmean"}, {"fill": "previous"}])
def test_buckets_of_a_wide_fleet_cost_the_same_by_time_as_by_sensor(fleet, asked, desc):
    query = {"every": "20m", "epoch": "s", "desc": desc, **asked}
    by_sensor = fleet.rows(order="sensor", **query)
    assert fleet.rows(**query) == sorted(by_sensor, reverse=desc)
    first_values = {"mean": 1029.5, "increase": 20, "twmean": 1029.5}
    assert [T + 1200, "0007", first_values[asked.get("agg", "mean")]] in [row[:3] for row in by_sensor]
    cost = fleet.query(explain=True, **query)
    assert cost["via"] == "by_sensor"
    assert cost["bytes_read"] < 2 * fleet.query(explain=True, order="sensor", **query)["bytes_read"]


def test_one_wide_sensor_does_not_make_every_sensor_cost_as_much(weftd):
    lines = [f"readings,sensor={n:04} c{n}={n + step} {T + 60 * step}" for step in (0, 1) for n in range(3000)]
    weftd.write("\n".join([*lines, "readings,sensor=wide " + ",".join(f"c{n}=7" for n in range(1500)) + f" {T}"]))
    weftd.compact()
    query = {"shape": "narrow", "agg": "twmean"}
    assert [row[3] for row in weftd.rows(**query)] == [n + 0.5 for n in range(3000)] + [7] * 1500
    blocks = weftd.query(shape="narrow", explain=True)["blocks_read"]
    assert weftd.query(**query, explain=True)["blocks_read"] <= 2 * blocks
