"""/query where InfluxDB cannot be the reference: Weft's own model, its tokens and limits, and the Python client."""
import hashlib
import json

import pytest
from influxdb import InfluxDBClient
from influxdb.exceptions import InfluxDBClientError

T = 1717243200  # 2024-06-01T12:00:00Z


def results(daemon, query, **parameters):
    return daemon.query("/query", q=query, epoch="s", **parameters)["results"]


def series(daemon, query, **parameters):
    [result] = results(daemon, query, **parameters)
    assert "error" not in result, result
    return result.get("series", [])


def values(daemon, query, **parameters):
    return [row for one in series(daemon, query, **parameters) for row in one["values"]]


def test_a_moving_average_recovers_from_huge_readings(weftd):
    weftd.write([{"sensor": "a", "time": T + at, "v": v} for at, v in enumerate([1.5e308, 1.5e308, 1, 2, 4])])
    averages = [average for _, average in values(weftd, "SELECT moving_average(v, 2) FROM readings")]
    assert averages == [1.5e308, 7.5e307, 1.5, 3]


def test_fields_beside_last_come_from_its_own_row(weftd):
    weftd.write(f"m,id=newest a=1,b=2 {T}\nm,id=lacking b=3 {T - 1}\nm,id=lacking a=4 {T}\n"
                f"m,id=older a=5,b=6 {T}\nm,id=older b=7 {T + 1}")
    assert values(weftd, "SELECT last(a), b FROM m GROUP BY id") == [[T, 4, None], [T, 1, 2], [T, 5, 6]]


def test_native_readings_have_the_tag_sensor_and_their_attributes(weftd):
    weftd.write([{"sensor": 789, "time": T, "t": 40}, {"sensor": 790, "time": T, "t": 42.5},
                 {"sensor": 791, "time": T + 1, "t": 37}])
    for sensor in 789, 790:
        weftd.put(f"/v1/sensors/{sensor}", {"room": "lab"}).expect(204)
    assert series(weftd, "SELECT * FROM readings WHERE sensor != '790'") == [{
        "name": "readings", "columns": ["time", "room", "sensor", "t"],
        "values": [[T, "lab", "789", 40], [T + 1, None, "791", 37]]}]
    assert [(one["tags"], one["values"]) for one in series(weftd, "SELECT mean(t) FROM readings GROUP BY room")] == [
        ({"room": ""}, [[0, 37]]), ({"room": "lab"}, [[0, 41.25]])]
    assert values(weftd, "SELECT t FROM readings WHERE room = 'lab' AND room =~ /^(lab|hall)$/ AND t > 41") == [
        [T, 42.5]]
    assert values(weftd, 'SHOW TAG VALUES WITH KEY = "room"') == [["room", "lab"]]


def test_a_field_and_a_tag_may_share_a_name(weftd):
    weftd.write(f'm,sensor=a sensor="probe",v=1 {T}')
    assert values(weftd, 'SELECT "sensor", "sensor"::tag FROM m') == [[T, "probe", "a"]]
    assert values(weftd, "SHOW FIELD KEYS") == [["sensor", "string"], ["v", "float"]]


@pytest.mark.parametrize("flushed", [False, True])
def test_a_field_that_holds_numbers_gives_only_numbers(weftd, flushed):
    cells = ['"starting"', "40i", "39.5", "t", '"offline"', '"gone"']
    weftd.write("\n".join(f"m,id=a v={value} {T + at}" for at, value in enumerate(cells)) + f'\nm,id=b v="new" {T}')
    if flushed:
        weftd.flush()
    for query, rows in [
            ("SELECT v FROM m", [[T + 1, 40], [T + 2, 39.5], [T + 3, 1]]),
            ("SELECT count(v), sum(v), min(v), percentile(v, 100) FROM m", [[0, 3, 80.5, 1, 40]]),
            ("SELECT first(v), last(v) FROM m GROUP BY id", [[0, 40, 1]]),
            ("SELECT v FROM m LIMIT 2", [[T + 1, 40], [T + 2, 39.5]]),
            ("SELECT last(*) FROM m", [[T + 3, 1]]),
            ("SELECT v FROM m WHERE id = 'b'", []),
            (f"SELECT v FROM m WHERE time > {T + 3}s", []),
            ("SHOW FIELD KEYS", [["v", "float"]]),
            ("SELECT v::string FROM m WHERE id = 'a'", [[T, "starting"], [T + 4, "offline"], [T + 5, "gone"]]),
            ("SELECT v::boolean FROM m", [[T + 3, True]]),
            ("SELECT count(v::string), count(v), last(v::string) FROM m", [[0, 4, 3, "gone"]]),
            ("SELECT v, v::string FROM m WHERE id = 'a' LIMIT 2", [[T, None, "starting"], [T + 1, 40, None]]),
            ("SELECT v::string FROM m WHERE v::string =~ /off/", [[T + 4, "offline"]])]:
        assert json.dumps(values(weftd, query)) == json.dumps(rows), query


def test_fields_of_bools_and_of_text_keep_their_types(weftd):
    weftd.write(f'm on="unknown",note="a" {T}\nm on=t,note="b" {T + 1}\nm on="unknown" {T + 2}')
    assert json.dumps(values(weftd, "SELECT * FROM m")) == json.dumps([[T, "a", None], [T + 1, "b", True]])
    assert values(weftd, "SHOW FIELD KEYS") == [["note", "string"], ["on", "boolean"]]


def test_totals_of_stored_blocks_leave_out_a_numeric_fields_text(weftd):
    for column, cell in ("v", lambda at: at if at % 10 else '"off"'), ("note", lambda at: '"text"'):
        weftd.write("\n".join(f"m,id=a {column}={cell(at)} {T + at}" for at in range(1000)))
    weftd.write("\n".join(f'm,id=b v="off" {T + at}' for at in range(1000)))
    weftd.compact()
    assert values(weftd, "SELECT count(v), count(note) FROM m GROUP BY id") == [[0, 900, 1000]]


def test_a_field_may_be_named_time_and_a_tag_hold_a_tab(weftd):
    weftd.write(f"m,place=a\tb time=5,v=1 {T}")
    assert values(weftd, """SELECT "time"::field, v, place FROM m WHERE place = 'a\tb'""") == [[T, 5, 1, "a\tb"]]


def test_sensors_with_ids_of_sixteen_kibibytes_are_stored_and_found(weftd):
    labels = [f"{number:03}".ljust(16 * 1024 - len("label="), "x") for number in range(40)]
    weftd.write("\n".join(f"m,label={label} v={number} {T}" for number, label in enumerate(labels)))
    weftd.flush()
    weftd.restart()
    assert values(weftd, f"SELECT v FROM m WHERE label = '{labels[7]}'") == [[T, 7]]
    assert values(weftd, "SELECT sum(v) FROM m WHERE label !~ /^000/") == [[0, 780]]
    assert weftd.rows(table="m", sensor="label=" + labels[7], epoch="s") == [[T, "label=" + labels[7], 7]]
    assert len(weftd.rows("/v1/latest", table="m")) == 40


def test_show_follows_conditions_on_time_and_fields(weftd):
    weftd.write(f"m,room=attic,old=yes v=9 {T}\nm,room=hall v=1 {T}\nm,room=hall v=2 {T + 60}\n"
                f"m,room=lab w=3 {T + 120}\nn,room=shed v=4 {T}")
    for condition, rooms in [(f"time > {T}s", ["hall", "lab"]), (f"time <= {T}s", ["attic", "hall"]),
                             ("v > 1", ["attic", "hall"]), (f"v > 1 AND time <= {T}s", ["attic"]),
                             ("v = 9 OR room = 'lab'", ["attic", "lab"]), (f"time > {T + 120}s", [])]:
        listed = values(weftd, f"SHOW TAG VALUES FROM m WITH KEY = room WHERE {condition}")
        assert listed == [["room", room] for room in rooms], condition
    assert values(weftd, f"SHOW TAG KEYS WHERE time > {T}s") == [["room"]]
    assert values(weftd, f"SHOW MEASUREMENTS WHERE time > {T}s") == [["m"]]
    assert values(weftd, "SHOW SERIES WHERE v = 4") == [["n,room=shed"]]


def test_retention_policies_stay_apart(weftd):
    weftd.post("/write?db=farm&rp=hourly", f"rain,id=a mm=3 {T}\nrain,id=b mm=4 {T + 1}\nwind v=1 {T}").expect(204)
    assert values(weftd, "SELECT mm FROM rain", db="farm") == []
    weftd.post("/write?db=farm", f"rain,id=a mm=1 {T}").expect(204)
    hourly = [[T, 3], [T + 1, 4]]
    for query, rows in [("SELECT mm FROM rain", [[T, 1]]), ('SELECT mm FROM "default".rain', [[T, 1]]),
                        ("SELECT mm FROM other.rain", [[T, 1]]), ("SELECT mm FROM hourly.rain", hourly),
                        ("SELECT mm FROM farm.hourly./^r/", hourly), ("SHOW DATABASES", [["farm"]]),
                        ("SHOW MEASUREMENTS", [["rain"], ["wind"]]),
                        ("SHOW SERIES FROM rain", [["rain,id=a"], ["rain,id=b"]]),
                        ("SHOW TAG VALUES FROM autogen.rain WITH KEY = id", [["id", "a"]]),
                        ("SHOW FIELD KEYS FROM hourly.wind", [["v", "float"]])]:
        assert values(weftd, query, db="farm") == rows, query
    assert values(weftd, "SELECT mm FROM rain", db="farm", rp="hourly") == hourly
    policies = values(weftd, "SHOW RETENTION POLICIES ON farm")
    assert [(policy[0], policy[-1]) for policy in policies] == [("autogen", True), ("hourly", False)]


def test_the_listed_differences_from_influxdb(weftd):
    weftd.write("\n".join(f"m,sensor=a v={value}i {T + at}" for at, value in [(0, 0), (40, 40), (80, 80), (100, 0)]))
    weftd.write(f"m,sensor=b v=5i {T}")
    span = f"FROM m WHERE sensor = 'a' AND time >= {T}s AND time < {T + 120}s GROUP BY time(1m)"
    assert values(weftd, f"SELECT integral(v) {span}") == [[T, 1800], [T + 60, 2200]]
    assert values(weftd, f"SELECT integral(v) {span} ORDER BY time DESC") == [[T + 60, 2200], [T, 1800]]
    assert values(weftd, "SELECT top(v, 2) FROM m ORDER BY time DESC") == [[T + 80, 80], [T + 40, 40]]
    assert values(weftd, "SELECT count(v) FROM m GROUP BY * SOFFSET 1") == [[0, 1]]


def test_an_integral_gives_each_bucket_of_a_gap_its_own_area(weftd):
    weftd.write(f"m v=0 {T + 30}\nm v=180 {T + 210}\nlong v=1 {T}\nlong v=1 {T + 86400}")
    query = "SELECT integral(v) FROM m GROUP BY time(1m)"
    areas = [[T, 450], [T + 60, 3600], [T + 120, 7200], [T + 180, 4950]]
    assert values(weftd, query) == areas
    assert values(weftd, query + " ORDER BY time DESC") == areas[::-1]
    dense = "SELECT integral(v, 1ms) FROM long GROUP BY time(1ms)"
    assert values(weftd, dense + " LIMIT 2") == [[T, 1], [T, 1]]
    assert "widen GROUP BY time()" in weftd.get("/query", q=dense, db="default").text


def test_slimit_passes_over_sensors_that_were_retired_long_ago(weftd):
    weftd.write(f"m,sensor=a v=1 {T - 90 * 86400}\nm,sensor=b v=2 {T}\nm,sensor=c v=3 {T}")
    assert values(weftd, f"SELECT v FROM m WHERE time >= {T}s GROUP BY * SLIMIT 1") == [[T, 2]]


def test_buckets_with_no_lower_bound_start_at_each_series_first_reading(weftd):
    weftd.write(f"m,sensor=a v=1 {T}\nm,sensor=b v=2 {T + 70}")
    query = f"SELECT sum(v) FROM m WHERE time < {T + 180}s GROUP BY time(1m), *"
    rows = [[T, 1], [T + 60, None], [T + 120, None], [T + 60, 2], [T + 120, None]]
    assert values(weftd, query) == rows
    assert values(weftd, query + " ORDER BY time DESC") == rows[::-1]


def test_each_statement_has_a_result_and_a_failure_stops_the_rest(weftd):
    weftd.write(f"m v=1 {T}")
    first, empty, failed, rest = results(
        weftd, "SELECT v FROM m; SELECT v FROM n; SELECT sample(v, 1) FROM m; SHOW SERIES")
    assert first["series"][0]["values"] == [[T, 1]]
    assert empty == {"statement_id": 1}
    assert failed == {"statement_id": 2, "error": 'the function "sample" is not supported'}
    assert rest == {"statement_id": 3, "error": "not executed"}


def test_mistakes_are_named(weftd):
    weftd.write(f"m v=1 {T}")
    weftd.get("/query").expect(400, '"q"')
    weftd.get("/query", q="SELECT FROM m").expect(400, "error parsing query: found \"FROM\"")
    weftd.get("/query", q="SELECT " + "(" * 500).expect(400, "nested")
    weftd.get("/query", q="SHOW SERIES", epoch="fortnights").expect(400, "fortnights")
    weftd.get("/query", q="SHOW SERIES", params="[]").expect(400, "JSON object")
    for query, cause in [("SELECT v FROM typo..m", "database not found"), ('CREATE DATABASE ""', "is empty"),
                         ("SELECT v FROM m WHERE mean(v) > 1", "not supported in WHERE"),
                         ("SELECT mean(v) FROM m WHERE time > 0 GROUP BY time(1s)", "widen GROUP BY time()")]:
        assert cause in results(weftd, query)[0]["error"]


def test_grafanas_health_check_passes_before_the_first_reading(weftd):
    assert results(weftd, "SHOW measurements", db="plant") == [{"statement_id": 0}]


def test_a_token_reaches_only_its_scope_namespace_and_sensors(start_weftd):
    grants = {"all": 'scopes = ["read", "write"]', "telegraf": 'scopes = ["write"]\nnamespace = "farm"',
              "barn": 'scopes = ["read"]\nnamespace = "farm"\nprefix = "barn/"'}
    daemon = start_weftd(config="".join(
        f'[tokens.{name}]\nsha256 = "{hashlib.sha256(name.encode()).hexdigest()}"\n{grant}\n'
        for name, grant in grants.items()))
    daemon.get("/query", q="SHOW DATABASES").expect(401)

    daemon.token = "telegraf"
    assert daemon.post("/query", "q=CREATE+DATABASE+%22farm%22").expect(200).json == {"results": [{"statement_id": 0}]}
    for query in "CREATE DATABASE home", "SELECT * FROM m", "SHOW MEASUREMENTS", "SHOW DATABASES":
        daemon.get("/query", q=query, db="farm").expect(403)

    daemon.token = "all"
    for namespace in "farm", "home":
        daemon.write(f"m,sensor=barn/1 v=1 {T}\nm,safe=7 v=2,code=3 {T}\nvault,safe=7 v=4 {T}", namespace=namespace)

    daemon.token = None
    barn = {"db": "farm", "u": "grafana", "p": "barn"}
    assert series(daemon, "SELECT * FROM /./", **barn) == [
        {"name": "m", "columns": ["time", "sensor", "v"], "values": [[T, "barn/1", 1]]}]
    for query, rows in [("SELECT sum(v) FROM m", [[0, 1]]), ("SELECT v FROM m WHERE safe = '7'", []),
                        ("SHOW DATABASES", [["farm"]]), ("SHOW MEASUREMENTS", [["m"]]), ("SHOW TAG KEYS", [["sensor"]]),
                        ("SHOW FIELD KEYS", [["v", "float"]]), ("SHOW SERIES", [["m,sensor=barn/1"]]),
                        ("SHOW TAG VALUES WITH KEY =~ /./", [["sensor", "barn/1"]])]:
        assert values(daemon, query, **barn) == rows, query
    for query in ["SELECT v FROM home..m", "SHOW TAG KEYS ON home", "SHOW RETENTION POLICIES ON home",
                  "SELECT v FROM home.hourly.m", "CREATE DATABASE farm"]:
        daemon.get("/query", q=query, **barn).expect(403)


def test_the_python_client_writes_and_reads(weftd):
    client = InfluxDBClient("127.0.0.1", weftd.port, database="Home Assistant", gzip=True)
    client.create_database("Home Assistant")
    client.write_points([{"measurement": "°C", "tags": {"room": room}, "time": T + at, "fields": {"value": at + 0.5}}
                         for at, room in enumerate(["hall", "it's", "hall", "hall"])], time_precision="s")
    assert {"name": "Home Assistant"} in client.get_list_database()
    assert client.get_list_measurements() == [{"name": "°C"}]
    assert client.get_list_series() == ["°C,room=hall", "°C,room=it's"]
    assert [policy["name"] for policy in client.get_list_retention_policies()] == ["autogen"]

    bound = client.query('SELECT * FROM "°C" WHERE room = $room AND value > $low',
                         bind_params={"room": "it's", "low": 1})
    assert list(bound.get_points()) == [{"time": "2024-06-01T12:00:01Z", "room": "it's", "value": 1.5}]
    sums, newest = client.query('SELECT sum(value) FROM "°C" GROUP BY room; SELECT last(value) FROM "°C"', epoch="u")
    assert list(sums.get_points(tags={"room": "hall"})) == [{"time": 0, "sum": 6.5}]
    assert list(newest.get_points()) == [{"time": (T + 3) * 10**6, "last": 3.5}]
    chunks = client.query('SELECT value FROM "°C" GROUP BY room', chunked=True, chunk_size=2)
    assert [[point["value"] for point in chunk.get_points()] for chunk in chunks] == [[0.5, 2.5], [3.5], [1.5]]
    with pytest.raises(InfluxDBClientError, match="holt_winters"):
        client.query('SELECT holt_winters(mean(value), 1, 1) FROM "°C" GROUP BY time(1m)')


def test_chunks_say_what_is_still_to_come(weftd):
    weftd.write(f"m,sensor=a v=1 {T}\nm,sensor=a v=2 {T + 1}\nm,sensor=b v=3 {T}")
    reply = weftd.get("/query", q="SELECT v FROM m GROUP BY *; SELECT v FROM n", chunked=True, chunk_size=1)
    chunks = [json.loads(line)["results"][0] for line in reply.expect(200).text.splitlines()]
    assert [(chunk["statement_id"], chunk.get("partial"), [one.get("partial") for one in chunk.get("series", [])])
            for chunk in chunks] == [(0, True, [True]), (0, True, [None]), (0, None, [None]), (1, None, [])]


def test_results_larger_than_the_query_memory_stream_in_order(start_weftd):
    daemon = start_weftd("--memory", "64MiB")
    sensors, seconds = 40, 15_000
    for first in range(0, seconds, 1000):
        daemon.write("".join(f"m,id={sensor},shelf={sensor * 7 % 20:02} v={at}i {T + at}\n"
                             for at in range(first, first + 1000) for sensor in range(sensors)))
    ramp = [[T + at, at] for at in range(seconds)]
    twice = [row for row in ramp for _ in range(2)]
    for query, rows in [("SELECT v FROM m GROUP BY shelf", twice),
                        ("SELECT v FROM m GROUP BY shelf ORDER BY time DESC LIMIT 20", twice[:-21:-1]),
                        ("SELECT cumulative_sum(difference(v)) FROM m GROUP BY shelf", ramp[1:]),
                        (f"SELECT max(v) FROM m WHERE time < {T + seconds}s GROUP BY time(1s), shelf", ramp)]:
        answer = series(daemon, query)
        assert sorted(one["tags"]["shelf"] for one in answer) == [f"{shelf:02}" for shelf in range(20)]
        assert all(one["values"] == rows for one in answer), query
    [refused] = results(daemon, "SELECT percentile(v, 50) FROM m")
    assert "memory" in refused["error"]
