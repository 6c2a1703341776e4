"""Tests of reading from ClickHouse, for the modules that have a server of each version."""
import json
import statistics
import time

import pytest
import test_columnar_output as columnar
from test_cluster_server import open_weftd, relay, values, wait_for_health  # noqa: F401

T = 1700000000 // 3600 * 3600
DAY = 86400


@pytest.fixture
def metered(open_weftd, server):  # noqa: F811
    """Starts daemons whose `cost(path, ...)` gives the rows of an answer, and how many ClickHouse read for it."""
    def count(request, answer):
        if request.startswith(b"SELECT") and b".catalog" not in request and counts is not None:
            again = server.call(request.removesuffix(b"RowBinary") + b"JSONCompact")
            counts.append(json.loads(again.decode("latin-1"))["statistics"]["rows_read"])
        return answer

    def start():
        def cost(path="/v1/readings", **parameters):
            nonlocal counts
            counts = []
            rows = weftd.rows(path, epoch="s", **parameters)
            read, counts = sum(counts), None
            assert read > 0
            return rows, read

        weftd = open_weftd([front.url])
        weftd.cost = cost
        return weftd

    counts = None
    with relay(server.port) as front:
        front.rewrite = count
        yield start


def write_seconds(weftd, sensor, first, count):
    """A reading each second, whose value counts from 0."""
    weftd.write("\n".join(f"readings,sensor={sensor} v={step}i {first + step}" for step in range(count)))


def ends(weftd, most_rows=None, **parameters):
    """Each sensor's first and last time and its latest value. Without `most_rows` the cost is not counted."""
    def ask(path):
        if most_rows is None:
            return weftd.rows(path, epoch="s", **parameters)
        rows, read = weftd.cost(path, **parameters)
        assert read <= most_rows
        return rows

    latest = {sensor: (at, value) for at, sensor, value in ask("/v1/latest")}
    listed = {sensor: (first, last) for sensor, first, last, _ in ask("/v1/sensors")}
    assert {sensor: at for sensor, (at, _) in latest.items()} == {sensor: last for sensor, (_, last) in listed.items()}
    return {sensor: (*times, latest[sensor][1]) for sensor, times in listed.items()}


def test_latest_values_and_the_list_of_sensors_cost_by_sensors_after_silence_and_deletes(metered):
    weftd = metered()
    starts = {"a": T, "b": T - 400 * DAY, "c": T - 9 * DAY, "d": T - 30 * DAY, "e": T}
    for sensor, first in starts.items():
        write_seconds(weftd, sensor, first, 30000)
    stray = int(time.time()) + 9 * DAY
    weftd.write(f"readings,sensor=d v=-1i {stray}")
    wanted = {sensor: (first, first + 29999, 29999) for sensor, first in starts.items()}
    assert ends(weftd, 200) == wanted | {"d": (starts["d"], stray, -1)}

    assert weftd.delete("/v1/readings", sensor="a", from_=T + 15000).json == {"deleted": 15000}
    assert weftd.delete("/v1/readings", sensor="b", filter="v>=12000").json == {"deleted": 18000}
    assert weftd.delete("/v1/readings", sensor="c", to=starts["c"] + 20000).json == {"deleted": 20000}
    assert weftd.delete("/v1/readings", sensor="d", from_=T).json == {"deleted": 1}
    assert weftd.delete("/v1/readings", sensor="e").json == {"deleted": 30000}
    del wanted["e"]
    wanted |= {"a": (T, T + 14999, 14999), "b": (starts["b"], starts["b"] + 11999, 11999),
               "c": (starts["c"] + 20000, starts["c"] + 29999, 29999)}
    assert ends(weftd) == wanted  # It looks for the new first of c, once.
    assert ends(weftd, 200) == ends(metered(), 200) == wanted
    weftd.compact()
    assert ends(weftd, 200) == wanted


def test_a_few_versions_of_silent_sensors_cost_no_pass_over_their_history(metered):
    weftd = metered()
    for sensor, first in [("a", T), ("b", T - 400 * DAY)]:
        write_seconds(weftd, sensor, first, 200000)
    weftd.compact()
    rows, read = weftd.cost("/v1/latest", versions=2, shape="narrow")
    assert sorted((row[1], row[3]) for row in rows) == [("a", 199998), ("a", 199999), ("b", 199998), ("b", 199999)]
    assert read < 50000
    weftd.put("/v1/tables/readings", {"families": {"": {"max_versions": 3}}}, confirm=True).expect(200)
    assert ends(weftd, 160000) == {sensor: (first + 199997, first + 199999, 199999)
                                   for sensor, first in [("a", T), ("b", T - 400 * DAY)]}


def test_the_ends_follow_overwrites_and_what_arrives_behind_a_deleted_end(open_weftd, server):  # noqa: F811
    with relay(server.port) as front:
        late, weftd = open_weftd([front.url]), open_weftd()
        weftd.write("\n".join(f"readings,sensor=a v={value} {T + step}"
                              for step, value in [(0, 1), (40, 2), (50, 3), (90, 4), (90, 5)]))
        assert ends(weftd) == {"a": (T, T + 90, 5)}
        front.refuses = lambda path: "INSERT" in path
        late.post("/v1/readings", "\n".join(f"readings,sensor=a v=6 {T + step}" for step in (20, 70, 90))).expect(503)
        weftd.write(f"readings,sensor=a v=7 {T + 90}")
        assert ends(weftd) == {"a": (T, T + 90, 7)}
        for bounds in ({"to": T + 1}, {"from_": T + 90}):
            assert weftd.delete("/v1/readings", **bounds).json == {"deleted": 1}
        assert ends(weftd) == {"a": (T + 40, T + 50, 3)}
        front.refuses = lambda path: False
        wait_for_health(late)
        late.flush()
        assert ends(weftd) == ends(late) == {"a": (T + 20, T + 70, 6)}
        weftd.write(f'readings,sensor=a v="on" {T + 70}')
        assert ends(weftd) == ends(late) == {"a": (T + 20, T + 70, "on")}


def test_the_ends_follow_retention(weftd):
    now = int(time.time())
    weftd.write("\n".join(f"readings,sensor={sensor} v={days} {now - days * DAY}"
                          for sensor, ages in {"a": [9, 3, 1], "b": [9, 8], "c": [9, 0]}.items() for days in ages))
    weftd.put("/v1/tables/readings", {"retention": "5d"}, confirm=True).expect(200)
    weftd.delete("/v1/readings", sensor="c", from_=now).expect(200)
    assert ends(weftd) == {"a": (now - 3 * DAY, now - DAY, 1)}
    weftd.put("/v1/tables/readings", {"retention": None}).expect(200)
    weftd.write(f"readings,sensor=b v=20 {now - 20 * DAY}")
    assert ends(weftd) == {"a": (now - 3 * DAY, now - DAY, 1), "b": (now - 20 * DAY, now - 20 * DAY, 20)}


def test_tables_without_series_are_read_once_to_fill_it(metered, open_weftd, server):  # noqa: F811
    old = open_weftd()
    write_seconds(old, "a", T, 5000)
    old.write(f'readings,sensor=a v="on" {T + 4999}\nreadings,sensor=b v="off" {T}\nreadings,sensor=b v=1 {T + 9}')
    old.delete("/v1/readings", sensor="b", from_=T + 9).expect(200)
    old.kill()
    server.sql(f"DROP TABLE {open_weftd.database}.series")
    weftd = metered()
    assert ends(weftd) == ends(weftd, 200) == {"a": (T, T + 4999, "on"), "b": (T, T, "off")}


def test_a_purge_leaves_neither_deleted_values_nor_emptied_series(open_weftd, server):  # noqa: F811
    def stored(condition):
        return server.sql(f"SELECT sensor FROM {open_weftd.database}.series WHERE tbl != '' AND {condition} "
                          "ORDER BY sensor").split()

    weftd = open_weftd()
    write_seconds(weftd, "kept", T, 10002)
    weftd.write(f'readings,sensor=kept v="secret" {T + DAY}\nreadings,sensor=gone v=1 {T}\ndoomed,sensor=x v=1 {T}')
    weftd.delete("/v1/readings", sensor="kept", from_=T + 1).expect(200)
    weftd.delete("/v1/readings", sensor="gone").expect(200)
    weftd.delete("/v1/tables/doomed").expect(204)
    has_secret = "position(finalizeAggregation(newest), 'secret') > 0"
    assert stored(has_secret) == ["kept"]
    weftd.compact()
    assert stored(has_secret) == []
    weftd.compact()
    assert stored("1") == ["kept"]
    assert ends(weftd) == {"kept": (T, T, 0)}


def test_pages_of_a_few_sensors_do_not_read_the_rest_of_their_range(metered, open_weftd, server):  # noqa: F811
    weftd = metered()
    last = 2_000_000
    weftd.write("\n".join(f"readings,sensor={sensor} v={step} {T + step}" for sensor in "ab" for step in (0, last)))
    server.sql(f"INSERT INTO {open_weftd.database}.by_sensor SELECT 'default\\treadings', ['a', 'b'][number % 2 + 1], "
               f"'v', toInt64({T} + intDiv(number, 2)) * 1000000000, 1, intDiv(number, 2), 0, '', 1 "
               f"FROM numbers({2 * last})")
    weftd.compact()
    for asked, wanted in [({}, [(0, "a"), (0, "b")]), ({"desc": True}, [(last, "b"), (last, "a")]),
                          ({"order": "sensor"}, [(0, "a"), (1, "a")]),
                          ({"order": "sensor", "desc": True}, [(last, "b"), (last - 1, "b")]),
                          ({"sensor": "b", "from_": T + 7}, [(7, "b"), (8, "b")])]:
        rows, read = weftd.cost(limit=2, **asked)
        assert rows == [[T + step, sensor, step] for step, sensor in wanted]
        assert read < last // 2


@pytest.mark.parametrize("desc", [False, True])
def test_a_long_history_with_stray_times_is_read_whole_across_stretches(weftd, desc):
    write_seconds(weftd, "b", T, 70000)
    future = int(time.time()) + DAY
    weftd.write(f"readings,sensor=a v=1i {T + 5}\nreadings,sensor=b v=2i -9000000000\nreadings,sensor=b v=3i {future}\n"
                f"readings,sensor=c v=4i {T}", precision="s")
    rows = [[T + 5, "a", 1], [-9000000000, "b", 2], *([T + step, "b", step] for step in range(70000)),
            [future, "b", 3], [T, "c", 4]]
    for order, wanted in [("sensor", rows), ("time", sorted(rows))]:
        assert weftd.rows(order=order, desc=desc, epoch="s") == (wanted[::-1] if desc else wanted)


def test_a_brief_range_with_many_cells_is_still_summarized_and_read_whole(weftd):
    weftd.write("\n".join(f"readings,sensor=a v={step}i {T * 1000 + step}" for step in range(40000)), precision="ms")
    minute = {"from_": T, "to": T + 60}
    assert values(weftd, **minute) == list(range(40000))
    assert values(weftd, agg="sum", **minute) == [799980000]
    assert weftd.query(agg="sum", explain=True, **minute)["bytes_read"] < 40000 * 10


def test_ends_and_deviations_come_without_their_cells(weftd):
    hours = [[(step * 7 + hour) % 101 / 4 if step % 2 else step % 13 for step in range(3600)] for hour in range(2)]
    weftd.write("\n".join(f"readings,sensor=a v={value}{'' if step % 2 else 'i'} {T + step}"
                          for step, value in enumerate(hours[0] + hours[1])))
    weftd.write(f'readings,sensor=a v="off" {T + 7199}')
    asked = {"every": "1h", "agg": ["first", "last", "stddev"]}
    assert [row[2:] for row in weftd.rows(**asked)] == [
        [0, hours[0][-1], pytest.approx(statistics.stdev(hours[0]), rel=1e-12)],
        [0, "off", pytest.approx(statistics.stdev(hours[1][:-1]), rel=1e-12)]]
    assert 0 < weftd.query(explain=True, **asked)["bytes_read"] < 7200


def test_a_small_deviation_of_large_numbers_keeps_its_digits(weftd):
    bases = {"a": [0, 0], "b": [0, 2**62], "c": [5, 5]}
    weftd.write("\n".join(f"readings,sensor={sensor} v={base + step}i {T + hour * 3600 + step}"
                          for sensor, some in bases.items() for hour, base in enumerate(some) for step in range(3)))
    assert [row[2:] for row in weftd.rows(every="1h", agg=["count", "stddev"])] == [[3, pytest.approx(1)]] * 6


def test_filtered_totals_come_without_their_cells(weftd):
    weftd.write("\n".join(f"readings,sensor=a v={step},on={step % 2} {T + step}" for step in range(4000)))
    weftd.write(f"readings,sensor=a on=0 {T + 3999}\nreadings,sensor=a on=1 {T + 4000}")
    for filters, wanted in [(["v>=10"], range(10, 4000)), (["on=1"], range(1, 3999, 2)),
                            (["on=1", "v>=10"], range(11, 3999, 2))]:
        asked = {"column": "v", "agg": ["count", "sum"], "filter": filters}
        assert [row[2:] for row in weftd.rows(**asked)] == [[len(wanted), sum(wanted)]]
        assert weftd.query(explain=True, **asked)["bytes_read"] < 4000


def test_filtered_ends_and_deviations_come_without_their_cells(weftd):
    weftd.write("\n".join(f"readings,sensor=a v={step},on={step % 2},serial={2**62 + step}i {T + step}"
                          for step in range(4000)))
    weftd.write(f"readings,sensor=a on=0 {T + 3999}\nreadings,sensor=a on=1 {T + 4000}")
    for filters, wanted in [(["v>=10"], range(10, 4000)), (["on=1", "serial>0"], range(1, 3999, 2)),
                            (["on=1", "v>=10"], range(11, 3999, 2))]:
        asked = {"column": "v", "every": "1h", "agg": ["first", "last", "stddev"], "filter": filters}
        hours = [[step for step in wanted if step // 3600 == hour] for hour in range(2)]
        assert [row[2:] for row in weftd.rows(**asked)] == [
            [some[0], some[-1], pytest.approx(statistics.stdev(some), rel=1e-12)] for some in hours]
        assert weftd.query(explain=True, **asked)["bytes_read"] < 4000


@pytest.mark.parametrize("desc", [False, True])
def test_a_fleet_is_read_whole_across_stretches_of_sensors(weftd, desc):
    rows = [[T + step, f"s{sensor:02}", step, sensor] for sensor in range(80) for step in range(1200)]
    weftd.write("\n".join(f"readings,sensor={name} a={a},b={b} {at}" for at, name, a, b in rows))
    for filters, wanted in [([], rows), (["a>=1198"], [row for row in rows if row[2] >= 1198])]:
        assert weftd.rows(order="sensor", desc=desc, epoch="s", filter=filters) == (wanted[::-1] if desc else wanted)
    assert weftd.rows(order="sensor", desc=desc, epoch="s", via="by_time") == (rows[::-1] if desc else rows)


def test_a_long_page_does_not_ask_for_all_that_follows_it(open_weftd, server):  # noqa: F811
    sizes = []

    def measure(request, answer):
        sizes.append(len(answer))
        return answer

    with relay(server.port) as front:
        weftd = open_weftd([front.url])
        weftd.write("\n".join(f"readings,sensor=s{sensor:03} v=1 {T + step}"
                              for sensor in range(200) for step in range(500)))
        front.rewrite = measure
        assert len(weftd.rows(order="sensor", limit=17000)) == 17000
        page = sum(sizes)
        assert len(weftd.rows(order="sensor")) == 100000
        assert page < (sum(sizes) - page) / 2


def test_stored_summaries_are_refused_by_name(weftd):
    weftd.write({"sensor": "a", "v": 1})
    weftd.get("/v1/summaries").expect(400, "embedded store")


@pytest.mark.parametrize("form", columnar.FORMATS)
def test_arrow_and_parquet_go_out_and_in(weftd, form):
    weftd.write("\n".join([columnar.TYPES, columnar.MIXED]))
    for table in ("types", "mixed"):
        columnar.test_its_own_files_load_again(weftd, table, "rows", form)


def test_deviations_are_right_at_every_size(weftd):
    series = {f"t{place}": [base + spread * (step * 37 % 101) / 101 for step in range(500)]
              for place, (base, spread) in enumerate([(1013.25, 0.4), (-3e9, 7e6), (1e-12, 1e-14), (0, 1e-30),
                                                      (1e200, 1e199), (1e9, 1e-3)])}
    weftd.write("\n".join(f"{table} v={value!r} {T + step}"
                          for table, numbers in series.items() for step, value in enumerate(numbers)))
    for table, numbers in series.items():
        wanted = pytest.approx(statistics.stdev(numbers), rel=1e-10, abs=0)
        assert weftd.rows(table=table, agg="stddev")[0][-1] == wanted
