"""InfluxDB's write paths, by hand and through its real clients."""
import json
import subprocess

import pytest
from harness import token_table
from influxdb import InfluxDBClient
from influxdb.exceptions import InfluxDBClientError
from npm import installed_copy

T = 1700000000


@pytest.mark.parametrize("path, written, space", [
    ("/write?db=v1&rp=&precision=&consistency=any", T * 10**9, "v1"),
    ("/write?db=minutes&precision=m", 28_333_333, "minutes"),
    ("/api/v2/write?org=o&orgID=1&bucket=v2/autogen&precision=us", T * 10**6, "v2"),
    ("/write?db=farm&rp=hourly&precision=s", T, "farm/hourly"),
    ("/write?db=field&rp=default&precision=s", T, "field"),
    ("/write?rp=hourly&precision=s", T, "default/hourly"),
    ("/api/v2/write?bucket=v2/weekly&precision=s", T, "v2/weekly"),
    ("/api/v3/write_lp?db=v3&precision=millisecond&accept_partial=true&no_sync=true", T * 1000, "v3")])
def test_each_generation_names_its_namespace_and_precision(shared_weftd, path, written, space):
    shared_weftd.post(path, f"m v=1 {written}", {"Content-Type": "application/json"}).expect(204)
    assert shared_weftd.rows(namespace=space, table="m", epoch="s") == [[T - 20 if space == "minutes" else T, "", 1]]


@pytest.mark.parametrize("lines", [1, 150_000])
def test_a_write_that_accepts_no_part_stores_all_or_nothing(weftd, lines):
    path = "/api/v3/write_lp?db=default&accept_partial=false"
    good = "".join(f"readings v=1 {T + i}\n" for i in range(lines))
    weftd.post(path, good + "readings v=").expect(400, f"accept_partial=false asks; line {lines + 1}:")
    weftd.get("/v1/readings").expect(404)
    weftd.post(path, good).expect(204)
    assert weftd.rows(agg="count") == [[None, "", lines]]


def test_a_verbose_ping_is_200_with_the_version(shared_weftd):
    verbose = shared_weftd.get("/ping", verbose="true").expect(200)
    assert verbose.json == {"version": verbose.headers["X-Influxdb-Version"]}
    shared_weftd.get("/ping", verbose="false").expect(204)


def test_a_token_for_a_database_reaches_its_policies_and_no_other_database(start_weftd):
    weftd = start_weftd(config=token_table("farm", "admin", namespace="farm"), token="farm")
    weftd.post("/write?db=farm&rp=hourly", "m v=1").expect(204)
    weftd.post("/write?db=farmer&rp=hourly", "m v=1").expect(403)
    weftd.put("/v1/namespaces/farm/daily", "").expect(204)
    assert weftd.query("/v1/namespaces")["namespaces"] == ["farm/daily", "farm/hourly"]
    for path in "farm/daily", "farm%2Fhourly":
        weftd.delete(f"/v1/namespaces/{path}").expect(204)
    assert weftd.query("/v1/namespaces")["namespaces"] == []


def test_long_tags_tabs_and_a_field_named_time_survive_an_export(weftd):
    labels = "labels=" + "é" * 8000
    weftd.post("/write?db=old", f"\\\tm,{labels},place=a\tb time=5 {T}").expect(204)
    exported = weftd.client("export", "--namespace", "old", check=True).stdout
    weftd.client("import", "--namespace", "new", input=exported, check=True)
    result = weftd.query(namespace="new", table="\tm", epoch="s")
    assert (result["columns"][-1], result["rows"]) == (":time", [[T, f"{labels},place=a\tb", 5]])


def test_errors_suit_every_generation(shared_weftd):
    error = shared_weftd.post("/write?db=x", '{"v":1}').expect(400, "partial write").json
    assert (error["code"], error["message"]) == ("invalid", error["error"])


@pytest.mark.parametrize("compressed", [False, True])
def test_the_python_client_writes(shared_weftd, compressed):
    space = f"python {compressed}"
    client = InfluxDBClient("127.0.0.1", shared_weftd.port, database=space, gzip=compressed)
    assert client.ping().startswith("1.")
    client.create_database(space)
    assert space in shared_weftd.query("/v1/namespaces")["namespaces"]
    fields = {"count": 3, "note": 'a "b"\\', "open": True, "value": 21.5}
    assert client.write_points([{"measurement": "°C", "tags": {"room": "hall 1"}, "fields": fields,
                                 "time": "2023-11-14T22:13:20Z"}])
    assert shared_weftd.rows(namespace=space, table="°C", epoch="s") == [[T, "room=hall\\ 1", *fields.values()]]
    with pytest.raises(InfluxDBClientError, match="partial write"):
        client.write_points(["m v="], protocol="line")


def test_the_python_client_sends_a_token_as_its_password_or_over_udp(start_weftd):
    weftd = start_weftd(config=token_table("all", "admin"), token="all")
    point = {"measurement": "m", "fields": {"v": 1.5}, "time": T}
    InfluxDBClient("127.0.0.1", weftd.port, "anyone", "all", "d").write_points([point], "s")
    with pytest.raises(InfluxDBClientError, match="401"):
        InfluxDBClient("127.0.0.1", weftd.port, database="d").write_points([point], "s")
    InfluxDBClient("127.0.0.1", use_udp=True, udp_port=weftd.udp_port).write_points([point], "s")
    weftd.stop()
    assert weftd.start().rows(namespace="d", table="m", epoch="s") == weftd.rows(table="m", epoch="s") == [[T, "", 1.5]]


def test_the_npm_client_writes(start_weftd, tmp_path):
    folder = installed_copy("writing/npm_client", tmp_path)
    weftd = start_weftd(config=token_table("all", "admin"), token="all")
    printed = subprocess.run(["node", "write.js", weftd.url, "all"], cwd=folder, check=True, stdout=subprocess.PIPE)
    status, code, message = json.loads(printed.stdout)
    assert (status, code) == (400, "invalid") and "partial write" in message
    assert weftd.rows(namespace="field trial", table="soil", epoch="ms") == [
        [T * 1000 + i, "plot=north\\ 1", 0.25, 'a "b"', i, True] for i in range(100)]
