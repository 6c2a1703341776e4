"""Tokens that are confined by an attribute or by several prefixes, and what /v1/rejects says of senders."""
import json
import re

import pytest
from harness import token_table, wait_until
from test_access import bearer, operations, reload
from test_summaries import OLD, SUMMARISE

T = 1700000000
TOKENS = token_table("root", "admin") + token_table("acme", "admin", tag=["tenant=acme"])
INFLUXQL = ["SHOW DATABASES", "SHOW MEASUREMENTS", "SHOW SERIES", "SHOW TAG KEYS", "SHOW FIELD KEYS",
            "SHOW TAG VALUES WITH KEY =~ /./", "SHOW RETENTION POLICIES", "SHOW MEASUREMENTS ON rival",
            "SELECT * FROM /./ GROUP BY *", "SELECT secret FROM readings", "SELECT * FROM rivals",
            "SELECT count(v) FROM readings WHERE tenant = 'rival' OR vault = 'x'",
            "SELECT max(*) FROM (SELECT * FROM readings)"]
QUESTIONS = [{}, {"table": "*", "shape": "narrow"}, {"table": "rivals"}, {"table": "rivalz"}, {"namespace": "rival"},
             {"sensor": "theirs"}, {"sensor": "id=3,tenant=acme"}, {"prefix": "th"}, {"search": "the"},
             {"column": "secret"}, {"column": "secrets"}, {"column": "hidden:*"}, {"column_from": "secret"},
             {"filter": "secret>0"}, {"derive": "x=secret+1"}, {"derive": "x=secrets+1"}, {"compute": "x=secret"},
             {"tag.tenant": "rival"}, {"tag.tenant": ["rival", "acme"]}, {"tag.vault": "x"}, {"tag.vaults": "x"},
             {"agg": "sum", "by": "tenant"}, {"agg": "sum", "by": "vault"}, {"agg": "max", "top": 1},
             {"shape": "wide"}, {"format": "arrow"}, {"format": "parquet"}, {"format": "line"}, {"explain": True}]


@pytest.fixture
def tenants(start_weftd):
    """One of acme's sensors has the tag in its id, and one was given it."""
    weftd = start_weftd(config=TOKENS, token="root")
    weftd.write(f"readings,id=1,tenant=acme v=1 {T}\nreadings,sensor=given v=2 {T}")
    weftd.put("/v1/sensors/given", {"tenant": "acme"}).expect(204)
    return weftd


def add_rival(weftd):
    weftd.write(f"""readings,id=2,tenant=rival,vault=x v=70,secret=71,hidden:pin=72 {T - 86400 * 90}
        readings,sensor=theirs v=73,secret="text" {T + 5}
        readings,id=3,tenant=acme v=74 {T}
        readings,sensor=gone v=75 {T}
        rivals,tenant=rival v=76 {T}""")
    weftd.write(f"readings,tenant=rival v=77 {T}", namespace="rival")
    weftd.put("/v1/sensors", {"tenant": "rival"}, sensor=["theirs", "id=3,tenant=acme"]).expect(204)
    weftd.put("/v1/tables/readings", {"units": {"secret": "carat"}, "families": {"hidden": {}}}).expect(200)
    weftd.delete("/v1/readings", sensor="gone").expect(200)


def everything_asked(weftd):
    """What acme is told by each route that it can call without changing anything."""
    calls = [(method, path, None, {}) for method, path in operations(weftd) if method == "GET" and "live" not in path]
    calls += [("GET", f"/v1/{path}", None, question) for question in QUESTIONS
              for path in ("readings", "latest", "sensors", "summaries", "digests", "tables")]
    calls += [("GET", f"/v1/tables/{table}", None, {}) for table in ("rivals", "rivalz")]
    calls += [("GET", "/query", None, {"q": statement}) for statement in INFLUXQL]
    for question in QUESTIONS:
        calls += [("DELETE", "/v1/readings", None, question | {"dry_run": True}), ("PUT", "/v1/sensors", {}, question),
                  ("POST", "/v1/rename", None, question | {"as": "x", "dry_run": True})]
    calls += [("POST", "/v1/rename", None, {"dry_run": True} | names) for names in (
        {"sensor": "given", "as": "theirs"}, {"column": "v", "as": "secret"})]
    calls += [("POST", "/v1/readings", {"sensor": "theirs", "v": 1}, {}), ("PUT", "/v1/sensors/theirs", {}, {}),
              ("PUT", "/v1/sensors", [{"sensor": "theirs", "attributes": {}}], {}),
              ("POST", "/v1/units", {}, {"table": "rivalz"}), ("DELETE", "/v1/tables/rivals", None, {})]
    answers = {}
    for method, path, body, parameters in calls:
        reply = weftd.request(method, path, body, bearer("acme"), **parameters)
        answers[method, path, str(parameters)] = reply.status, re.sub(rb'"now":\d+', b"", reply.body)
    return answers


def test_no_answer_to_a_tenant_depends_on_what_another_has(tenants):
    alone = everything_asked(tenants)
    assert json.loads(alone["GET", "/v1/readings", "{}"][1])["rows"][0][1:] == ["given", 2]
    assert {status for status, _ in alone.values()} == {200, 204, 400, 403, 404}
    add_rival(tenants)
    assert everything_asked(tenants) == alone
    tenants.compact()
    assert everything_asked(tenants) == alone


def test_nor_do_its_summaries(start_weftd):
    weftd = start_weftd(config=TOKENS + token_table("pumps", "read", prefix=["id=1", "zz"]), token="root")
    weftd.write(f"readings,id=1,tenant=acme v=1 {OLD}\nreadings,id=2,tenant=rival v=2,secret=3 {OLD}", precision="s")
    weftd.put("/v1/tables/readings", SUMMARISE, confirm=True).expect(200)
    for token in ("acme", "pumps"):
        listed = weftd.get("/v1/summaries", bearer(token)).expect(200).text
        assert "acme" in listed and "rival" not in listed and "secret" not in listed
        assert weftd.get("/v1/readings", bearer(token), agg="sum", by="none").json["rows"] == [[None, "", 1]]


def test_a_tenant_changes_only_its_own_sensors_and_never_its_tag(tenants):
    add_rival(tenants)
    theirs = tenants.rows(shape="narrow", **{"tag.tenant": "rival"})
    tenants.token = "acme"
    tenants.write(f"readings,sensor=given v=3 {T + 1}\nreadings,id=9,tenant=acme v=4 {T}")
    for sensor in ("theirs", "unknown", "id=3,tenant=acme", "tenant=acme,tenant=rival"):
        tenants.post("/v1/readings", {"sensor": sensor, "v": 1}).expect(403, "tenant=acme")
    for value in ("rival", "acme", None):
        tenants.put("/v1/sensors/given", {"tenant": value}).expect(403, "cannot change")
        tenants.put("/v1/sensors", {"tenant": value}, table="readings").expect(403, "cannot change")
    tenants.put("/v1/sensors", {"hall": "b"}, table="readings").expect(204)
    tenants.write([{"bn": "given", "n": "v", "u": "acme's", "v": 1}])
    tenants.post("/v1/units", {"v": "acme's"}).expect(204)
    tenants.put("/v1/tables/readings", {}).expect(403, "tag")
    assert tenants.delete("/v1/readings", column="v").json == {"deleted": 5}
    tenants.token = "root"
    assert tenants.rows(shape="narrow") == theirs
    table = tenants.query("/v1/tables/readings")
    assert "hall" not in table["attributes"] and table["settings"]["units"] == {"secret": "carat"}


def test_a_tenant_renames_within_its_reach(tenants):
    add_rival(tenants)
    tenants.token = "acme"
    tenants.post("/v1/rename", sensor="given", as_="id=5,tenant=rival").expect(403, "tenant=acme")
    tenants.post("/v1/rename", sensor="given", as_="id=5,tenant=acme").expect(200)
    assert tenants.post("/v1/rename", column="v", as_="w").json == {"moved": 2}
    tenants.token = "root"
    assert [row[1] for row in tenants.rows(column="w")] == ["id=1,tenant=acme", "id=5,tenant=acme"]
    assert len(tenants.rows(column="v")) == 3


def test_a_tenants_live_stream_follows_the_attribute(tenants):
    live = tenants.connect()
    live.request("GET", "/v1/live", headers=bearer("acme"))
    heard = (json.loads(line[5:]) for line in live.getresponse() if line.startswith(b"data:"))
    tenants.put("/v1/sensors/id=1,tenant=acme", {"tenant": "rival"}).expect(204)
    tenants.write("readings,id=1,tenant=acme v=1\nreadings,tenant=rival v=2\nreadings v=3\nreadings,sensor=given v=4")
    assert next(heard)["v"] == 4


def test_a_tenant_sees_alerts_only_for_its_own_sensors(start_weftd):
    rules = '[alerts.hot]\nfilter = "v>5"\n[alerts.theirs]\nfilter = "secret>0"\n'
    weftd = start_weftd(config=TOKENS + rules, token="root")
    weftd.write("readings,tenant=acme v=6\nreadings,tenant=rival v=7,secret=1")
    wait_until(lambda: [one["firing"] for one in weftd.query("/v1/alerts")["alerts"]] == [2, 1], "the alerts")
    reply = weftd.get("/v1/alerts", bearer("acme")).expect(200)
    assert [(one["name"], one["firing"]) for one in reply.json["alerts"]] == [("hot", 1)]
    assert "rival" not in reply.text


def test_weft_token_takes_tags_and_several_prefixes(start_weftd):
    weftd = start_weftd(config=token_table("root", "admin"), token="root")
    weftd.write([{"sensor": name, "v": 1} for name in ("a/1", "a/2", "b/1", "c/1")])
    weftd.put("/v1/sensors", {"site": "x"}, search="1").expect(204)
    secrets = [weftd.client("token", name, "--scope", "admin", "--prefix", "b/", "--prefix", "a/", *tags,
                            "--config", weftd.config_file, check=True).stdout.strip()
               for name, tags in (("two", []), ("tagged", ["--tag", "site=x", "--tag", "site=y"]))]
    assert weftd.client("token", "bad", "--scope", "read", "--tag", "site=").returncode == 2
    reload(weftd, weftd.config_file.read_text())
    for weftd.token, reached in zip(secrets, (["a/1", "a/2", "b/1"], ["a/1", "b/1"])):
        assert [row[0] for row in weftd.rows("/v1/sensors")] == reached
        weftd.write({"sensor": "b/1", "v": 2})
        weftd.post("/v1/readings", {"sensor": "c/1", "v": 2}).expect(403, '"b/" or "a/"')
        weftd.get("/v1/latest", prefix="c").expect(403)


def test_rejects_name_the_token_and_the_sensor(tenants):
    tenants.token = "acme"
    for body, parameters in [("readings,sensor=given v=", {}), ({"sensor": "j", "time": "soon", "v": 1}, {}),
                             (f"time,sensor,v\n{T},given,1\n1x,c,1\n{T + 1},given,1", {"format": "csv"}),
                             ([{"bn": "s", "v": "text"}], {}), ({"sensor": "given", "time": "2200-01-01", "v": 1}, {}),
                             ({"sensor": "theirs", "v": 1}, {}), ("no fields", {})]:
        assert tenants.post("/v1/readings", body, **parameters).status in (400, 403)
    tenants.post("/write", "m v=1", bearer("guess")).expect(401)
    rejects = tenants.get("/v1/rejects", bearer("root")).json["rejects"]
    listed = [(one["token"], one["sensor"]) for one in reversed(rejects)]
    assert listed == [("acme", name) for name in ("given", "j", "c", "s", "given", "theirs", None)] + [(None, None)]


def test_a_noisy_sender_pushes_out_only_its_own_rejects(tenants):
    tenants.send_datagram("m,sensor=udp v=")
    wait_until(lambda: tenants.query("/v1/rejects")["rejects"], "the datagram")
    tenants.post("/write", "m,sensor=quiet v=").expect(400)
    tenants.post("/write", "m,sensor=also v=", bearer("acme")).expect(400)
    for round in range(30):
        tenants.post("/write", "m,sensor=noisy v=\n" * 10).expect(400)
        tenants.post("/write", "".join(f"m,sensor={round}-{n} v=\n" for n in range(10)), bearer("acme")).expect(400)
    rejects = tenants.query("/v1/rejects")["rejects"]
    assert len(rejects) == 200 and rejects[0]["sensor"] == "29-9"
    assert [one["sensor"] for one in rejects[-2:]] == ["quiet", "udp"]
