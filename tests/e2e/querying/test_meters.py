"""Worked numbers for `increase`, `integral` and `twmean`. test_query_model.py tries their rules at random."""
import itertools
import json

import pytest

T = 1735732800
TABLES = (f"meter{number}" for number in itertools.count())


def stored(weftd, readings):
    """Writes (seconds from T, value) to a new table, and returns the parameters that read it."""
    table = next(TABLES)
    weftd.write("\n".join(f"{table} v={json.dumps(value)} {T + at}" for at, value in readings))
    return {"table": table, "epoch": "s"}


def last_cells(weftd, **query):
    return [row[-1] for row in weftd.rows(**query)]


METERS = {
    "a zero": ([2106, 2107, 0, 2109, 2113], [0, 1, 0, 2, 4]),
    "three zeros": ([2106, 0, 0, 0, 2110], [0, 0, 0, 0, 4]),
    "zeros from an idle meter": ([55, 55, 0, 55, 0, 55, 55], [0] * 7),
    "every other reading a zero": ([800, 0, 801, 0, 802, 0, 803], [0, 0, 1, 0, 1, 0, 1]),
    "a zero from a daily counter": ([0, 2, 4, 6, 0, 8, 10], [0, 2, 2, 2, 0, 2, 2]),
    "a low reading": ([610, 207, 611, 612], [0, 0, 1, 1]),
    "a negative reading": ([610, -1, 611, 612], [0, 0, 1, 1]),
    "a high reading": ([2106, 2250, 2108, 2109], [0, 0, 2, 1]),
    "three high readings": ([2106, 9000, 65535, 3000, 2110], [0, 0, 0, 0, 4]),
    "a low and a high": ([2106, 0, 65535, 2108, 65535, 0, 2109, 2110], [0, 0, 0, 2, 0, 0, 1, 1]),
    "a zero first": ([0, 2106, 2107, 2108], [0, 0, 1, 1]),
    "a high reading first": ([2950, 2106, 2107, 2108], [0, 0, 1, 1]),
    "a zero last": ([2106, 2107, 0], [0, 1, 0]),
    "a high reading last": ([2106, 2107, 65535], [0, 1, 0]),
    "zeros all night": ([2106, 2107] + [0] * 12 + [2107, 2109], [0, 1] + [0] * 13 + [2]),
    "a reset": ([2106, 2108, 3, 5], [0, 2, 3, 2]),
    "a used meter fitted": ([9106, 9107, 4000, 4001, 4002, 4003], [0, 1, 0, 1, 1, 1]),
    "a reset and a quick climb": ([50, 51, 52, 0, 60, 120, 180], [0, 1, 1, 0, 60, 60, 60]),
    "a reset and a climb to where it was": ([70, 71, 72, 0, 35, 73], [0, 1, 1, 0, 35, 38]),
    "equal days": ([0, 3, 8, 0, 4, 8, 0, 4, 8], [0, 3, 5, 0, 4, 4, 0, 4, 4]),
    "days that start above zero": ([1, 14, 29, 1, 15, 30, 1, 14], [0, 13, 15, 1, 14, 15, 1, 13]),
    "a tip of rain each day": ([0, 0.25] * 7, [0, 0.25] * 7),
    "a dip": ([500, 499, 500, 502], [0, 0, 0, 2]),
    "a slow dip": ([500] + [499, 498, 497, 498] * 10 + [501], [0] * 41 + [1]),
    "a dip that lasts": ([500] + [480] * 60 + [481, 482], [0] * 61 + [1, 1]),
    "text in a glitch": ([2106, "unavailable", 0, "unknown", 2108], [0, None, 0, None, 2]),
    "a long spell of text": ([2106] + ["unavailable"] * 80 + [9000] + ["unavailable"] * 80 + [2108],
                             [0] + [None] * 80 + [0] + [None] * 80 + [2]),
}


@pytest.mark.parametrize("name", METERS)
def test_what_each_reading_of_a_meter_adds(shared_weftd, name):
    values, rises = METERS[name]
    query = stored(shared_weftd, [(60 * at, value) for at, value in enumerate(values)]) | {"agg": "increase"}
    assert last_cells(shared_weftd, **query, every="1m", fill="null") == rises
    assert last_cells(shared_weftd, **query) == [sum(rise or 0 for rise in rises)]
    alone = [last_cells(shared_weftd, **query, from_=T + 60 * at, to=T + 60 * at + 1, fill="null")[0]
             for at in range(len(values))]
    assert alone == rises


def test_a_counter_that_restarted_during_an_outage_made_no_leap(shared_weftd):
    query = stored(shared_weftd, [(0, 9000), (10, 9001), (50_000, 5200), (50_010, 5201)])
    assert last_cells(shared_weftd, **query, agg="increase") == [5202]


def test_the_increase_of_large_integers_is_exact(shared_weftd):
    shared_weftd.write("\n".join(f"bytes v={2**63 + 3 * at}u {T + at}" for at in range(20)))
    assert shared_weftd.get("/v1/readings", table="bytes", agg="increase", format="csv").text.endswith(",57\n")


def test_a_group_of_more_meters_than_memory_holds_at_once(start_weftd):
    weftd = start_weftd("--memory", "64MiB")
    for at, value in enumerate([700, 0, 702]):
        weftd.write("\n".join(f"readings,sensor={sensor} v={value} {T + at}" for sensor in range(30_000)))
    assert last_cells(weftd, agg="increase", by="none", from_=T + 1) == [60_000]


@pytest.mark.parametrize("every, areas", [
    ("1m", [120, 120, 600, 600]), ("3m", [840, 600]), ("1d", [1440]), ([], [1440])])
def test_a_last_reading_holds_for_as_long_as_the_gap_before_it(shared_weftd, every, areas):
    query = stored(shared_weftd, [(0, 2), (120, 10)])
    assert last_cells(shared_weftd, **query, agg="integral", every=every) == areas


def test_a_hold_reaches_into_a_range_that_has_no_reading(shared_weftd):
    query = stored(shared_weftd, [(0, 2), (120, 10)]) | {"agg": "integral", "every": "1m", "from": T + 180}
    assert last_cells(shared_weftd, **query) == [600]
    assert last_cells(shared_weftd, **query, fill_limit="90s") == [300]
    assert last_cells(shared_weftd, **query, fill="previous", to=T + 330) == [600, 600, 300]


def test_a_lone_reading_has_a_mean_but_no_area(shared_weftd):
    query = stored(shared_weftd, [(0, 21)])
    assert shared_weftd.rows(**query, agg=["twmean", "integral"]) == [[None, "", 21, pytest.approx(0, abs=1e-7)]]


def test_with_fill_previous_an_open_range_is_held_to_the_present(shared_weftd):
    query = stored(shared_weftd, [(0, 2), (60, 10)]) | {"from": "now-1h", "fill": "previous"}
    assert last_cells(shared_weftd, **query, agg="integral") == [36_000]
    assert last_cells(shared_weftd, **query, agg="twmean", every="1h") == [10, 10]


def test_narrow_holds_of_sensors_that_each_have_their_own_column_are_read_once(weftd):
    weftd.write("\n".join(f"readings,sensor={sensor:04} c{sensor}={sensor + at} {T + 60 * at}"
                          for sensor in range(2000) for at in range(3)))
    weftd.flush()
    query = {"shape": "narrow", "agg": "twmean", "every": "2m", "epoch": "s", "from": T, "to": T + 240}
    assert weftd.rows(**query) == [[T + at, f"{sensor:04}", f"c{sensor}", sensor + above]
                                   for at, above in [(0, 0.5), (120, 2)] for sensor in range(2000)]
    assert weftd.query(**query, explain=True)["blocks_read"] <= weftd.query(shape="narrow", explain=True)["blocks_read"]


@pytest.mark.parametrize("flushed", [False, True])
def test_a_filtered_out_reading_ends_a_hold_from_before_the_range(weftd, flushed):
    for sensor, at, value, on in [("b", -90_000, 1, 1), ("b", -80_000, 1, 1), ("a", 0, 5, 1), ("a", 60, 7, 0)]:
        weftd.write(f"readings,sensor={sensor} v={value},on={on} {T + at}")
        if flushed:
            weftd.flush()
    query = {"column": "v", "filter": "on=1", "agg": "integral", "fill": "previous", "from": T + 120, "to": T + 180}
    assert last_cells(weftd, **query) == [None, 60]
