"""Namespaces, tables, attributes, deletes, and what the daemon says of itself."""
import json
import subprocess
from urllib.parse import quote

import pytest

T = 1700000000
DEFAULTS = {"retention": None, "max_future": "30d", "strict": False, "families": {}, "units": {}, "summary": None}


def test_namespaces_and_tables_are_listed_and_dropped(weftd):
    weftd.write(f"pump,site=a rpm=1,bar=2 {T}\npump,site=b rpm=3 {T}\nfan rpm=4 {T}", namespace="plant")
    weftd.put("/v1/namespaces/a%20b").expect(204)
    assert {"a b", "plant"} <= set(weftd.query("/v1/namespaces")["namespaces"])
    weftd.flush()
    fan, pump = weftd.query("/v1/tables", namespace="plant")["tables"]
    assert (fan["name"], pump["name"], pump["sensors"], pump["cells"]) == ("fan", "pump", 2, 3)
    assert pump["by_sensor_bytes"] > 0 and pump["by_time_bytes"] > 0
    described = weftd.query("/v1/tables/pump", namespace="plant")
    assert described == pump | {"columns": ["bar", "rpm"], "attributes": ["site"], "settings": DEFAULTS}

    weftd.delete("/v1/tables/pump", namespace="plant").expect(204)
    weftd.delete("/v1/namespaces/a%20b").expect(204)
    weftd.restart()
    assert [table["name"] for table in weftd.query("/v1/tables", namespace="plant")["tables"]] == ["fan"]
    weftd.get("/v1/tables/pump", namespace="plant").expect(404, "pump")
    weftd.delete("/v1/tables/pump", namespace="plant").expect(404, "pump")
    weftd.delete("/v1/namespaces/a%20b").expect(404, "a b")


def test_a_put_changes_only_the_settings_that_it_gives(weftd):
    weftd.put("/v1/tables/t", {"retention": "2160h", "families": {"diag": {"max_versions": 3}, "old": {}}}).expect(200)
    change = {"strict": True, "families": {"diag": {"column_order": "long", "retention": "1w"}, "old": None}}
    expected = {"retention": "90d", "max_future": "30d", "strict": True, "summary": None, "units": {},
                "families": {"diag": {"retention": "7d", "max_versions": 3, "column_order": "long"}}}
    assert weftd.put("/v1/tables/t", change).json["settings"] == expected
    assert weftd.restart().query("/v1/tables/t")["settings"] == expected
    assert weftd.put("/v1/tables/copy", expected).json["settings"] == expected
    assert weftd.put("/v1/tables/t", {"retention": None}).json["settings"] == expected | {"retention": None}


@pytest.mark.parametrize("body, says", [
    ({"retension": "1d"}, '"retention"'), ({"retention": 90}, "90d"), ({"retention": "soon"}, "soon"),
    ({"retention": "0s"}, "null"), ({"strict": "yes"}, "true or false"), ({"families": []}, "object"),
    ({"families": {"a:b": {}}}, "colon"), ({"families": {"a": {"max_versions": 0}}}, "from 1"),
    ({"families": {"a": {"column_order": "up"}}}, "natural"), ("retention=1d", "JSON object"), ([], "JSON object")])
def test_bad_settings_change_nothing(shared_weftd, body, says):
    shared_weftd.put("/v1/tables/never", body).expect(400, says)
    shared_weftd.get("/v1/tables/never").expect(404)


@pytest.mark.parametrize("name", ["a/b", "../up", "°C", "a+b&c=d", "100%", "a?b#c"])
def test_any_name_may_stand_in_a_path(shared_weftd, name):
    shared_weftd.write({"sensor": name, "time": T, "v": 1}, table=name)
    assert shared_weftd.query("/v1/tables/" + quote(name, safe="+&="))["name"] == name
    shared_weftd.put("/v1/sensors/" + quote(name, safe=""), {"seen": "yes"}, table=name).expect(204)
    assert shared_weftd.rows(table=name, epoch="s", **{"tag.seen": "yes"}) == [[T, name, 1]]


def test_attributes_are_set_and_removed(shared_weftd):
    shared_weftd.write({"sensor": "a", "time": T, "v": 1}, table="rooms")
    shared_weftd.put("/v1/sensors/a", {"room": "lab", "floor": 3, "make": "x"}, table="rooms").expect(204)
    shared_weftd.put("/v1/sensors/a", {"make": None}, table="rooms").expect(204)
    assert shared_weftd.rows("/v1/sensors", table="rooms")[0][3] == {"floor": "3", "room": "lab", "sensor": "a"}
    shared_weftd.put("/v1/sensors/b", {"room": "lab"}, table="rooms").expect(404, '"b"')
    shared_weftd.put("/v1/sensors/a", {"room": ["lab"]}, table="rooms").expect(400, "room")
    shared_weftd.put("/v1/sensors/a", {"ro\nom": "lab"}, table="rooms").expect(400, "control")


def test_no_slip_widens_a_delete(shared_weftd):
    shared_weftd.write(f"slips,sensor=a v=1 {T}\nslips,sensor=b v=2 {T}")
    shared_weftd.delete("/v1/readings", table="slips", from_=0, p="a").expect(400, '"p"')
    shared_weftd.request("DELETE", "/v1/readings", "sensor=a", table="slips", from_=0).expect(400, "body")
    shared_weftd.delete("/v1/tables/slips", sensor="a").expect(400, "sensor")
    shared_weftd.request("DELETE", "/v1/tables/slips", "namespace=other").expect(400, "body")
    shared_weftd.delete("/v1/namespaces/default", table="slips").expect(400, "table")
    assert shared_weftd.delete("/v1/readings", table="slips", sensor="a").json == {"deleted": 1}
    assert shared_weftd.rows(table="slips", epoch="s") == [[T, "b", 2]]


def events(reply):
    """The data of each server-sent event."""
    return (json.loads(line[5:]) for line in reply if line.startswith(b"data:"))


def test_live_streams_new_readings_from_every_input_until_the_daemon_stops(weftd):
    weftd.write({"sensor": "a", "time": T, "v": 0})
    connection = weftd.connect()
    connection.request("GET", "/v1/live?sensor=a&epoch=s", headers={"Accept-Encoding": "gzip"})
    reply = connection.getresponse()
    assert reply.headers["Content-Type"] == "text/event-stream"
    heard = events(reply)
    weftd.post("/v1/readings", [{"sensor": "b", "time": T, "v": 1}, {"sensor": "a", "time": 4102444800, "v": 2},
                                {"sensor": "a", "time": T + 1, "v": 3}]).expect(400, "max_future")
    assert next(heard) == {"time": T + 1, "sensor": "a", "v": 3}
    weftd.send_datagram({"sensor": "a", "time": T + 2, "v": 4})
    assert next(heard) == {"time": T + 2, "sensor": "a", "v": 4}
    weftd.stop()
    assert list(heard) == []


def test_refusals_are_listed_newest_first_and_counted(weftd):
    weftd.post("/v1/readings", f"m a=1,b=nan,c=2 {T}\nm a=\nm a=1 4102444800").expect(400)
    weftd.post("/v1/readings", "m a=1", presicion="s").expect(400)
    whole, future, broken = weftd.query("/v1/rejects")["rejects"]
    assert (whole["line"], future["line"], broken["line"]) == (None, 3, 2)
    assert "presicion" in whole["reason"] and "max_future" in future["reason"]
    assert broken["input"] == "http" and broken["source"].startswith("127.0.0.1:")
    metrics = weftd.metrics()
    assert [metrics[f'weft_{name}_total{{input="http"}}'] for name in
            ("readings_accepted", "readings_rejected", "cells_accepted", "cells_skipped")] == [1, 3, 2, 1]
    assert metrics['weft_http_responses_total{code="400"}'] == 2


def test_promtool_accepts_the_metrics(shared_weftd):
    checked = subprocess.run(["promtool", "check", "metrics"], input=shared_weftd.get("/metrics").text, text=True,
                             capture_output=True)
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, "")


def test_health_passes(shared_weftd):
    assert shared_weftd.query("/health")["status"] == "pass"
