"""Summaries that outlive their readings, and those that only save work."""
import time

import pytest
from harness import token_table, wait_until

HOUR, DAY = 3600, 86400
OLD = (int(time.time()) // DAY - 40) * DAY
SUMMARISE = {"retention": "30d", "summary": {"every": "1h"}}
MERGED = ["count", "min", "max", "sum", "mean", "stddev", "first", "last", "increase", "integral", "twmean", "duration"]


def write(weftd, *readings, sensor="a"):
    weftd.write("\n".join(f"readings,sensor={sensor} v={value} {moment}" for moment, value in readings), precision="s")


def configure(weftd, settings, status=200, says="", **parameters):
    return weftd.put("/v1/tables/readings", settings, **parameters).expect(status, says)


def values(weftd, **parameters):
    return [[row[0] and row[0] - OLD, *row[2:]] for row in weftd.rows(epoch="s", **parameters)]


def influx(weftd, statement):
    result = weftd.get("/query", q=statement, epoch="s").expect(200).json["results"][0]
    return result.get("error") or [[row[0] - OLD, *row[1:]] for row in result["series"][0]["values"]]


@pytest.fixture
def summarised(weftd):
    """Three hours that have given way to summaries, and one recent reading."""
    write(weftd, (OLD + 600, 100), (OLD + 2400, 103), (OLD + HOUR + 1200, 109), (OLD + 3 * HOUR, 111),
          (OLD + 3 * HOUR + 1800, 119), (OLD + 35 * DAY, 120))
    configure(weftd, SUMMARISE, confirm=True)
    return weftd


def test_aggregates_go_on_where_readings_have_expired(summarised):
    for step in (lambda: None, summarised.compact, summarised.restart):
        step()
        assert values(summarised) == [[35 * DAY, 120]]
        assert values(summarised, every="1h", agg=["count", "mean", "first", "increase"]) == [
            [0, 2, 101.5, 100, 3], [HOUR, 1, 109, 109, 6], [3 * HOUR, 2, 115, 111, 10], [35 * DAY, 1, 120, 120, 1]]
        assert values(summarised, every="1h", agg="twmean", to=OLD + 3 * HOUR) == [
            [0, 101.2], [HOUR, 107], [2 * HOUR, 109]]
        assert values(summarised, agg=["sum", "first", "last"]) == [[None, 662, 100, 120]]


def test_a_summary_counts_in_the_bucket_in_which_it_starts(summarised):
    assert values(summarised, every="10m", agg="count", to=OLD + DAY) == [[0, 2], [HOUR, 1], [3 * HOUR, 2]]
    assert values(summarised, agg=["count", "last"], to=OLD + HOUR + 1, **{"from": OLD + 1}) == [[1, 1, 109]]
    assert values(summarised, every="30m", agg="integral", to=OLD + 2 * HOUR) == [[0, 303600], [HOUR, 385200]]
    assert values(summarised, every="1h", agg="max", fill="previous", to=OLD + 3 * HOUR,
                  **{"from": OLD + 2 * HOUR}) == [[2 * HOUR, 109]]


def test_influxql_reads_them_too(summarised):
    where = f"FROM readings WHERE time >= {OLD}s AND time < {OLD + 2 * HOUR}s"
    assert influx(summarised, f"SELECT mean(v), spread(v), last(v), count(v) {where} GROUP BY time(1h)") == [
        [0, 101.5, 3, 103, 2], [HOUR, 109, 0, 109, 1]]
    assert influx(summarised, f"SELECT last(v) {where}") == [[HOUR + 1200, 109]]
    assert influx(summarised, f"SELECT max(v) {where}") == [[HOUR, 109]]
    assert influx(summarised, f"SELECT sum(m) FROM (SELECT max(v) AS m {where} GROUP BY time(1h))")[0][1] == 212
    for call in ("median(v)", "integral(v)", "top(v, 2)"):
        assert "only summaries are left" in influx(summarised, f"SELECT {call} {where}")
    assert "only summaries are left" in influx(summarised, f"SELECT mean(v) FROM (SELECT v {where})")
    assert influx(summarised, "SELECT v FROM readings LIMIT 1") == [[35 * DAY, 120]]


def test_influxql_gives_a_summarised_field_one_type(weftd):
    weftd.write(f"""readings door=true,state="on",v=4 {OLD}
        readings door=false,state="off",v=true {OLD + 1}
        readings v="error" {OLD + HOUR}""", precision="s")
    configure(weftd, SUMMARISE, confirm=True)
    rows = influx(weftd, f"SELECT count(v), last(v), last(door), last(state), count(state) FROM readings "
                         f"WHERE time >= {OLD}s AND time < {OLD + 2 * HOUR}s GROUP BY time(1h)")
    assert repr(rows) == repr([[0, 2, 1, False, "off", 2], [HOUR, 0, None, None, None, 0]])


@pytest.mark.parametrize("parameters", [{"agg": "p90"}, {"agg": "changes"}, {"agg": "mean", "filter": "v>0"},
                                        {"agg": "mean", "derive": "w=2*v"}, {"agg": "twmean", "fill_limit": "5m"}])
def test_what_needs_the_readings_names_the_time_from_which_it_works(summarised, parameters):
    start = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(OLD + 4 * HOUR))
    summarised.get("/v1/readings", **parameters).expect(400, f"from={start}")
    assert summarised.rows(**parameters, **{"from": start})
    write(summarised, (OLD + 36 * DAY, 1), sensor="new")
    assert summarised.rows(**parameters, sensor="new")


def test_a_sensor_with_only_summaries_is_still_there(weftd):
    write(weftd, (OLD + 5, 1), (OLD + 7, '"off"'))
    weftd.put("/v1/sensors/a", {"room": "lab"})
    configure(weftd, SUMMARISE, confirm=True)
    weftd.compact()
    weftd.restart()
    assert weftd.rows("/v1/latest", epoch="s", **{"tag.room": "lab"}) == [[OLD + 7, "a", "off"]]
    assert len(weftd.rows("/v1/sensors")) == 1


def test_latest_values_of_summaries_stay_with_via_and_beside_derived_columns(summarised):
    summarised.delete("/v1/readings", **{"from": OLD + DAY}).expect(200)
    write(summarised, (OLD + 36 * DAY, 1), (OLD + 36 * DAY + 1, 2), sensor="b")
    latest = {"path": "/v1/latest", "epoch": "s"}
    old, new = OLD + 3 * HOUR + 1800, OLD + 36 * DAY + 1
    for via in ({}, {"via": "by_sensor"}, {"via": "by_time"}):
        assert summarised.rows(**latest, **via) == [[old, "a", 119], [new, "b", 2]]
        assert [row[3] for row in summarised.rows(**latest, **via, versions=3)] == [119, 111, 2, 1]
        assert summarised.rows(**latest, **via, derive="w=2*v", column=["w", "v"]) == [
            [old, "a", None, 119], [new, "b", 4, 2]]


def test_deletes_take_whole_summaries(summarised):
    summarised.delete("/v1/readings", to=OLD + 60).expect(400, "would cut the summary")
    summarised.delete("/v1/readings", at=OLD + 600).expect(400, "would cut the summary")
    summarised.delete("/v1/readings", filter="v>0").expect(400, "from=")
    assert summarised.delete("/v1/readings", to=OLD + 2 * HOUR + 60).expect(200).json == {"deleted": 3}
    for step in (summarised.restart, summarised.compact):
        step()
        assert values(summarised, agg=["count", "min"]) == [[None, 3, 111]]
    assert summarised.delete("/v1/readings", sensor="a").json == {"deleted": 3}
    assert summarised.rows("/v1/sensors") == []


def test_settings_that_would_delete_summaries_ask_first(summarised):
    assert configure(summarised, {"summary": None}, dry_run=True).json == {"deleted": 5}
    configure(summarised, {"summary": {"retention": "35d"}}, 400, "confirm=true")
    settings = configure(summarised, {"summary": {"retention": "1y"}}).json["settings"]
    assert settings["summary"] == {"every": "1h", "retention": "366d"}
    configure(summarised, {"summary": None}, confirm=True)
    configure(summarised, {"retention": None, "summary": {}})
    assert values(summarised, agg="count") == [[None, 1]]


@pytest.mark.parametrize("settings, says", [
    ({"summary": {"every": "7m"}}, "divide an hour"), ({"summary": {"every": "1d"}}, "divide an hour"),
    ({"summary": {"every": "1m"}}, "multiple"), ({"summary": {"retention": "30d"}}, "longer retention"),
    ({"summary": {"evry": "1h"}}, "every"), ({"summary": True}, "an object"),
    ({"families": {"diag": {"retention": "1d"}}}, "one retention")])
def test_settings_that_cannot_work_are_refused(summarised, settings, says):
    configure(summarised, settings, 400, says, confirm=True)


def test_summarised_times_take_no_more_writes(summarised):
    configure(summarised, {"retention": None})
    summarised.restart()
    summarised.post("/write", f"readings,sensor=a v=100 {OLD + 600}", precision="s").expect(400, "summaries")
    write(summarised, (OLD + 4 * HOUR, 119))
    assert values(summarised, agg="count") == [[None, 7]]


def test_summaries_can_be_made_wider(weftd):
    write(weftd, *((OLD + minute * 60, minute) for minute in range(60)))
    ends_at_half_past = int(time.time()) - OLD - 1800
    configure(weftd, {"retention": "3650d", "summary": {"every": "1m"}})
    configure(weftd, {"retention": f"{ends_at_half_past - HOUR}s"}, confirm=True)
    assert len(values(weftd, every="1m", agg="count")) == 60
    configure(weftd, {"summary": {"every": "1h"}})
    assert values(weftd, every="1m", agg=["count", "increase"]) == [[0, 60, 59]]


def test_upkeep_summarises_readings_as_they_expire(weftd):
    configure(weftd, {"retention": "2s", "summary": {"every": "1s"}})
    weftd.write("readings,sensor=a v=3\nreadings,sensor=b v=4")
    wait_until(lambda: weftd.rows() == [], "the readings to expire")
    assert weftd.rows(agg="sum", by="none") == [[None, "", 7]]


def test_an_export_carries_them(summarised, start_weftd, tmp_path):
    write(summarised, (OLD + 31 * DAY, '"a \\"b\\", c=d"'), (OLD + 31 * DAY + 1, "true"), sensor="odd\\ one")
    configure(summarised, {"retention": "7d"}, confirm=True)
    export = summarised.client("export", check=True).stdout
    (tmp_path / "export.weft").write_text(export)
    other = start_weftd()
    for _ in range(2):
        assert "and the export's summaries" in other.client("import", tmp_path / "export.weft", check=True).stderr
        days = {"every": "1d", "agg": MERGED, "to": OLD + 39 * DAY}
        assert other.rows(**days) == summarised.rows(**days)
        assert other.client("export", check=True).stdout == export


def test_imported_summaries_are_checked(summarised):
    line = summarised.get("/v1/summaries", format="line").expect(200).text.splitlines()[0]
    summarised.post("/v1/summaries", line.replace("count=2i", "count=-2i")).expect(400, "damaged")
    summarised.post("/v1/summaries", line.replace("v.count", "v.cnt")).expect(400, "not a summary's field")
    summarised.post("/v1/summaries", line + "\nnonsense").expect(400, "line 2")
    later = line.rsplit(" ", 1)[0] + f" {(OLD + 36 * DAY) * 10**9}"
    summarised.post("/v1/summaries", later).expect(400, "has readings that are older")
    write(summarised, (OLD + 34 * DAY, 1))
    summarised.put("/v1/tables/plain").expect(200)
    summarised.post("/v1/summaries", line.replace("readings", "plain", 1)).expect(400, "keeps no summaries")


def test_tokens_reach_only_their_own_sensors_summaries(start_weftd):
    weftd = start_weftd(token="root", config=token_table("root", "read", "write", "admin")
                        + token_table("tenant", "read", "write", prefix="a"))
    for sensor in "ab":
        write(weftd, (OLD, 1), sensor=sensor)
    configure(weftd, SUMMARISE, confirm=True)
    tenant = {"Authorization": "Bearer tenant"}
    lines = weftd.get("/v1/summaries", tenant, format="line").expect(200).text
    assert lines.count("\n") == 1 and "sensor=a" in lines
    assert weftd.get("/v1/readings", tenant, agg="count").json["rows"] == [[None, "a", 1]]
    weftd.post("/v1/summaries", lines, tenant).expect(403)


@pytest.fixture
def dense(weftd):
    """Four days of a thermometer and a meter, read every 9 s."""
    steps = range(4 * DAY // 9)
    write(weftd, *((OLD + 9 * step, (step * 7919 % 400) / 10) for step in steps))
    write(weftd, *((OLD + 9 * step + 4, (step - step % 3) / 100) for step in steps), sensor="meter")
    weftd.compact()
    return weftd


def saving(weftd, **parameters):
    cost = weftd.query(explain=True, **parameters)
    return cost["summaries_read"], cost["cells_summarized"]


def test_buckets_are_answered_from_the_widest_summaries_that_fit(dense):
    assert saving(dense, sensor="a", every="1d", agg="mean") == (4, 38400)
    assert saving(dense, sensor="a", every="1d", agg="twmean", tz="Europe/Berlin") == (96, 38400)
    assert saving(dense, sensor="a", every="1d", agg="stddev", tz="Asia/Kathmandu") == (384, 38400)
    # The rises of a segment's first and last day depend on what lies outside it.
    assert saving(dense, sensor="meter", every="1d", agg="increase") == (2, 19200)
    for nothing in ({"every": "10m"}, {"filter": "v>1"}, {"via": "by_sensor"}, {"agg": "median"}):
        assert saving(dense, **{"every": "1d", "agg": "mean"} | nothing) == (0, 0)
    statement = f"SELECT mean(v), last(v) FROM readings WHERE time >= {OLD}s AND time < {OLD + DAY}s GROUP BY time(1d)"
    assert influx(dense, statement) == values(dense, by="none", agg=["mean", "last"], to=OLD + DAY, via="by_time",
                                              **{"from": OLD})


def test_a_late_reading_costs_only_its_own_day_of_summaries(dense):
    write(dense, (OLD + 10, 1000), (OLD + 4 * DAY - 10, 1000))
    for step in (lambda: None, dense.flush):
        assert values(dense, sensor="a", every="1d", agg="max") == [
            [0, 1000], [DAY, 39.9], [2 * DAY, 39.9], [3 * DAY, 1000]]
        assert saving(dense, sensor="a", every="1d", agg="max")[1] >= 19200
        step()


def test_damaged_summaries_give_way_to_the_readings_and_are_made_again(dense):
    query = {"every": "6h", "tz": "Asia/Kolkata", "agg": ["mean", "last", "increase"]}
    answer = dense.rows(**query)
    dense.stop()
    [path] = dense.data.glob("*.by_time")
    damaged = bytearray(path.read_bytes())
    damaged[40] ^= 1
    path.write_bytes(damaged)
    dense.start()
    assert dense.rows(**query) == answer
    wait_until(lambda: not path.exists(), "the repair")
    assert dense.rows(**query) == answer and saving(dense, **query)[0] > 0
