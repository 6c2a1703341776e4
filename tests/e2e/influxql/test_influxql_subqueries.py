"""Subqueries and CSV where InfluxDB cannot be the reference: its own faults, and Weft's tokens and memory budget."""
from harness import SANITIZED, token_table
from test_influxql import T, results, series, values

MINUTE = f"time >= {T}s AND time < {T + 60}s"
CSV = {"Accept": "application/csv"}


def write_two_meters(weftd):
    readings = [("a", 0, 1), ("a", 10, 2), ("a", 40, 4), ("b", 0, 10), ("b", 20, 20), ("b", 41, 30)]
    weftd.write("\n".join(f"m,id={meter} v={value}i {T + at}" for meter, at, value in readings))


def test_each_series_of_a_subquery_is_filled_and_limited_on_its_own(weftd):
    write_two_meters(weftd)
    for clause, totals in [("fill(previous)", [11, 12, 22, 22, 34, 34]), ("fill(linear)", [11, 17, 22, 28, 34, None]),
                           ("fill(100)", [11, 102, 120, 200, 34, 200]),
                           ("LIMIT 1 OFFSET 1", [None, 2, 20] + [None] * 3),
                           ("SLIMIT 1 SOFFSET 1", [10, None, 20, None, 30, None])]:
        rows = values(weftd, f"SELECT sum(x) FROM (SELECT last(v) AS x FROM m GROUP BY time(10s), id {clause}) "
                             f"WHERE {MINUTE} GROUP BY time(10s)")
        assert rows == [[T + 10 * step, total] for step, total in enumerate(totals)], clause


def test_a_bucket_that_starts_before_the_range_counts(weftd):
    write_two_meters(weftd)
    source = f"FROM (SELECT max(v) AS x FROM m GROUP BY time(20s)) WHERE time >= {T + 5}s AND time < {T + 30}s"
    assert values(weftd, f"SELECT sum(x) {source}") == [[T + 5, 22]]
    assert values(weftd, f"SELECT integral(x) {source}") == [[T + 5, 220]]
    rows = [[T, 2], [T + 5, None], [T + 10, None], [T + 15, None], [T + 20, 20], [T + 25, None]]
    assert values(weftd, f"SELECT sum(x) {source} GROUP BY time(5s)") == rows
    assert values(weftd, f"SELECT sum(x) {source} GROUP BY time(5s) ORDER BY time DESC") == rows[::-1]


def test_subqueries_may_give_any_types_and_keep_their_fractions(weftd):
    write_two_meters(weftd)
    assert values(weftd, "SELECT sum(x), sum(y) FROM (SELECT v / 4 AS x FROM m), (SELECT v AS y FROM m)") == [
        [0, 16.75, 67]]
    assert values(weftd, "SELECT count(distinct(id)), last(id) FROM (SELECT v, id FROM m)") == [[0, 2, "b"]]
    assert values(weftd, "SELECT nothing FROM (SELECT v FROM m)") == []


def test_a_subquery_reads_only_what_the_token_reaches(start_weftd):
    config = token_table("all", "read", "write") + token_table("barn", "read", namespace="farm", prefix="barn")
    daemon = start_weftd(config=config, token="all")
    for namespace in "farm", "home":
        daemon.write(f"m,sensor=barn v=1 {T}\nm,sensor=safe v=2 {T}", namespace=namespace)
    both = "SELECT sum(v) FROM (SELECT v FROM m), (SELECT v FROM (SELECT v FROM home..m))"
    assert values(daemon, both, db="farm") == [[0, 6]]
    daemon.token = "barn"
    assert values(daemon, "SELECT sum(v) FROM (SELECT v FROM m)", db="farm") == [[0, 1]]
    daemon.get("/query", q=both, db="farm").expect(403)


def test_subqueries_larger_than_the_query_memory_stay_within_the_budget(start_weftd):
    daemon = start_weftd("--memory", "64MiB")
    sensors, seconds = 10, 20_000
    for first in range(0, seconds, 4000):
        daemon.write("".join(f"m,id={sensor} v={at}i {T + at}\n"
                             for at in range(first, first + 4000) for sensor in range(sensors)))
    each = f"(SELECT max(v) AS x FROM m WHERE time < {T + seconds}s GROUP BY time(1s), id)"
    by_time = [[T + at, at, str(sensor)] for at in range(seconds) for sensor in range(sensors)]
    assert values(daemon, f"SELECT x, id FROM {each}") == by_time
    assert [row[:2] for row in values(daemon, f"SELECT x FROM {each} ORDER BY time DESC")] == [
        row[:2] for row in by_time[::-1]]
    threes = f"WHERE time >= {T + 3}s AND time < {T + 19_998}s GROUP BY time(3s)"
    assert values(daemon, f"SELECT sum(x) FROM {each} {threes}") == [
        [T + at, 30 * at + 30] for at in range(3, 19_998, 3)]
    for one in series(daemon, f"SELECT sum(x) FROM {each} {threes}, id"):
        assert one["values"] == [[T + at, 3 * at + 3] for at in range(3, 19_998, 3)]

    multiplying = "SELECT v FROM m WHERE id = '1'"
    for _ in range(15):
        multiplying = f"SELECT mean(v) + difference(v) AS v FROM ({multiplying})"
    [refused] = results(daemon, f"SELECT v FROM ({multiplying})")
    assert "memory budget" in refused["error"]
    assert SANITIZED or daemon.peak_memory_bytes() <= 64 << 20


def test_csv_runs_nothing_in_a_spreadsheet_and_hides_no_error(weftd):
    weftd.write(f'm note="=1+1",v=-2.5 {T}')
    reply = weftd.get("/query", CSV, q="SELECT * FROM m", epoch="s")
    assert reply.expect(200).text == f"name,tags,time,note,v\nm,,{T},'=1+1,-2.5\n"
    weftd.get("/query", CSV, q="SELECT v FROM m; SELECT meen(v) FROM m").expect(400, "did you mean")
