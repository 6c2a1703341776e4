"""Pivots and aggregates, as CSV that pandas reads, agree with what pandas makes of the same readings."""
import io

import numpy
import pandas
import pytest

AGGREGATES = {"count": "count", "min": "min", "max": "max", "sum": "sum", "mean": "mean", "first": "first",
              "last": "last", "stddev": "std", "median": "median", "p95": lambda values: values.quantile(0.95)}


@pytest.fixture(scope="module")
def readings(shared_weftd):
    """Four sensors, each on its own clock, through fourteen months; half of it flushed."""
    random = numpy.random.default_rng(5)
    start, count = pandas.Timestamp("2023-09-20", tz="UTC").value // 10**6, 6000
    frame = pandas.concat(
        pandas.DataFrame({"sensor": sensor, "load": random.normal(50, 20, count).round(3),
                          "time": (start + random.integers(1, 12_000_000, count).cumsum()) * 10**6})
        for sensor in "abcd").sort_values("time", ignore_index=True)
    for half in (frame[::2], frame[1::2]):
        shared_weftd.write("\n".join(f"readings,sensor={row.sensor} load={row.load} {row.time}"
                                     for row in half.itertuples()))
        if half.index[0] == 0:
            shared_weftd.flush()
    return frame.assign(time=pandas.to_datetime(frame.time, utc=True))


def fetch(weftd, **parameters):
    text = weftd.get("/v1/readings", format="csv", **parameters).expect(200).text
    frame = pandas.read_csv(io.StringIO(text), float_precision="round_trip")
    return frame.assign(time=pandas.to_datetime(frame.time, utc=True)).set_index("time")


def assert_agree(got, wanted):
    pandas.testing.assert_frame_equal(got, wanted, check_dtype=False, check_names=False, check_freq=False, rtol=1e-11)


def test_a_pivot_and_its_as_of_joins(shared_weftd, readings):
    pivot = readings.pivot(index="time", columns="sensor", values="load")
    assert_agree(fetch(shared_weftd, shape="wide"), pivot)
    assert_agree(fetch(shared_weftd, shape="wide", fill="previous"), pivot.ffill())
    assert_agree(fetch(shared_weftd, shape="wide", fill="previous", desc=True), pivot.ffill()[::-1])
    straight = pivot.set_axis(pivot.index - pivot.index[0]).interpolate("index", limit_area="inside")
    assert_agree(fetch(shared_weftd, shape="wide", fill="linear"), straight.set_axis(pivot.index))


@pytest.mark.parametrize("every, rule", [("1w", "W-MON"), ("1mo", "MS"), ("3mo", "QS"), ("1y", "YS")])
def test_every_aggregate_over_all_sensors(shared_weftd, readings, every, rule):
    buckets = readings.set_index("time").load.resample(rule, closed="left", label="left")
    wanted = pandas.DataFrame({f"load.{name}": buckets.agg(how) for name, how in AGGREGATES.items()})
    assert_agree(fetch(shared_weftd, every=every, agg=list(AGGREGATES), by="none").drop(columns="sensor"), wanted)


@pytest.mark.parametrize("fill", ["null", "previous", "linear"])
def test_filled_hours(shared_weftd, readings, fill):
    means = readings.pivot(index="time", columns="sensor", values="load").resample("60min").mean()
    wanted = {"null": means, "previous": means.ffill(), "linear": means.interpolate(limit_area="inside")}[fill]
    assert_agree(fetch(shared_weftd, every="1h", shape="wide", fill=fill), wanted)


def test_arithmetic_on_readings_and_on_results(shared_weftd, readings):
    excess = readings.assign(load=(readings.load - 45).clip(lower=0) ** 2 / 10)
    wanted = excess.pivot(index="time", columns="sensor", values="load").resample("1D").mean()
    wanted = wanted.assign(net=wanted.a - wanted.b).assign(share=lambda days: days.net / (days.c + days.d))
    got = fetch(shared_weftd, derive="excess=pow(max(load-45,0),2)/10", column="excess", every="1d", shape="wide",
                compute=["net=a-b", "share=net/(c+d)"])
    assert_agree(got, wanted.replace([numpy.inf, -numpy.inf], numpy.nan))


@pytest.mark.parametrize("how", ["sum", "mean", "min", "max", "count"])
def test_sensors_are_filled_and_then_combined(shared_weftd, readings, how):
    hours = readings.pivot(index="time", columns="sensor", values="load").resample("60min").last().ffill()
    got = fetch(shared_weftd, every="1h", agg="last", fill="previous", by="none", combine=how)
    assert_agree(got[["load"]], hours.agg(how, axis=1).to_frame("load"))


def test_rankings(shared_weftd, readings):
    spread = readings.groupby("sensor").load.std()
    assert list(fetch(shared_weftd, agg="stddev", top=3).sensor) == list(spread.nlargest(3).index)
    calmest = readings[readings.sensor.isin(spread.nsmallest(2).index)]
    assert_agree(fetch(shared_weftd, agg="stddev", bottom=2, every="1mo", shape="wide"),
                 calmest.pivot(index="time", columns="sensor", values="load").resample("MS").std())


def test_time_in_a_state_changes_and_directions(shared_weftd, readings):
    load = readings[readings.sensor == "a"].set_index("time").load
    query = {"sensor": "a", "to": load.index[-1].value}
    held = -load.index.to_series().diff(-1).dt.total_seconds()
    (_, _, seconds), = shared_weftd.rows(**query, filter="load>60", agg="duration")
    assert seconds == pytest.approx(held[load > 60].sum(), rel=1e-12)

    high = load > 60
    flips = (high != high.shift(fill_value=high.iloc[0])).resample("MS").sum()
    got = fetch(shared_weftd, sensor="a", derive="high=load>60", column="high", every="1mo", agg="changes")
    assert_agree(got[["high"]], flips.to_frame("high"))

    vectors = numpy.exp(1j * numpy.radians(load - 50)).groupby(pandas.Grouper(freq="MS")).sum()
    got = fetch(shared_weftd, sensor="a", derive="wind=load-50", column="wind", every="1mo", agg="circmean")
    assert list(got.wind) == pytest.approx(numpy.angle(vectors, deg=True) % 360, abs=1e-9)


@pytest.mark.parametrize("zone", ["Asia/Kolkata", "Australia/Lord_Howe", "America/St_Johns", "America/Santiago",
                                  "America/Havana", "Asia/Beirut"])
def test_local_days_with_half_hour_offsets_and_skipped_midnights(shared_weftd, readings, zone):
    dates = readings.time.dt.tz_convert(zone).dt.date
    wanted = readings.groupby(dates).load.agg(["count", "mean"])
    got = fetch(shared_weftd, every="1d", tz=zone, by="none", agg=["count", "mean"]).tz_convert(zone)
    assert_agree(got[["load.count", "load.mean"]].set_axis(got.index.date), wanted.add_prefix("load."))
    assert ((got.index - pandas.Timedelta("1s")).date < got.index.date).all(), "a day starts at its first instant"
