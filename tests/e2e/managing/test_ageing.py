"""What goes when readings go, and settings that destroy. These run on ClickHouse too."""
import time

from harness import wait_until

T = 1700000000


def influx(weftd, statement):
    return [series["values"] for series in weftd.query("/query", q=statement)["results"][0].get("series", [])]


def test_an_expired_sensor_and_column_are_in_no_answer(weftd):
    weftd.put("/v1/tables/m", {"retention": "1h"}).expect(200)
    nearly_expired = time.time_ns() - 3597 * 10**9
    weftd.write(f"m,room=old v=1 {nearly_expired}\nm,floor=1 typo=2 {nearly_expired}\nm,floor=1 v=3")
    wait_until(lambda: len(weftd.rows(table="m")) == 1, "two readings to expire")
    for _ in ("at once", "after a restart"):
        described = weftd.query("/v1/tables/m")
        assert (described["sensors"], described["columns"], described["attributes"]) == (1, ["v"], ["floor"])
        assert weftd.query(table="m")["columns"] == ["time", "sensor", "v"]
        assert weftd.rows(table="m", agg="count", fill=0) == [[None, "floor=1", 1]]
        assert influx(weftd, "SHOW SERIES") == [[["m,floor=1"]]]
        weftd.put("/v1/sensors/room=old", {"a": "b"}, table="m").expect(404)
        weftd.put("/v1/tables/m", {"retention": None}).expect(200)
        weftd.restart()


def test_a_deleted_sensor_comes_back_as_a_new_one(weftd):
    weftd.write(f"m,sensor=a v=1,typo=2 {T}\nm,sensor=b v=3 {T}\nm,sensor=b v=4 {T + 1}")
    weftd.put("/v1/sensors/a", {"room": "lab"}, table="m").expect(204)
    assert weftd.delete("/v1/readings", table="m", sensor="a").json == {"deleted": 2}
    assert weftd.delete("/v1/readings", table="m", at=T).json == {"deleted": 1}
    weftd.get("/v1/readings", table="m", column="typo").expect(400, "typo")
    weftd.compact()
    weftd.write(f"m,sensor=c w=5 {T}\nm,sensor=a typo=6 {T + 2}")
    for _ in ("at once", "after a restart"):
        assert weftd.rows(table="m", epoch="s", shape="narrow") == [[T, "c", "w", 5], [T + 1, "b", "v", 4],
                                                                    [T + 2, "a", "typo", 6]]
        assert weftd.query("/v1/tables/m")["attributes"] == ["sensor"]
        weftd.restart()


def test_names_that_have_gone_make_room_for_new_ones(start_weftd):
    weftd = start_weftd("--memory", "64MiB")

    def fill(prefix):
        """Returns how many sensors it took."""
        for batch in range(100):
            lines = (f"m,sensor={prefix}{batch}-{number:01000} v=1 {T}" for number in range(500))
            reply = weftd.post("/v1/readings", "\n".join(lines))
            if reply.status != 204:
                return 500 * batch + reply.expect(400, "no room").json["accepted"]
        raise AssertionError("the catalog never filled")

    taken = fill("a")
    assert "the catalog is" in weftd.query("/health")["message"]
    assert weftd.delete("/v1/readings", table="m", prefix="a").json == {"deleted": taken}
    wait_until(lambda: weftd.metrics()['weft_memory_used_bytes{share="catalog"}'] < 100_000, "the names to be freed")
    assert fill("b") > 0.95 * taken


def test_settings_that_would_destroy_ask_first(weftd):
    old = int(time.time()) - 20 * 86400
    weftd.write(f"m v=1,w=2 {old}\nm v=3 {old + 1}\nm v=4")
    for change, cells in (({"retention": "6m"}, 3), ({"families": {"": {"max_versions": 1}}}, 2)):
        assert f" {cells} stored cells" in weftd.put("/v1/tables/m", change).expect(400, "confirm=true").json["error"]
        assert weftd.put("/v1/tables/m", change, dry_run=True, confirm=True).json == {"deleted": cells}
    assert weftd.put("/v1/tables/new", {"retention": "1s"}, dry_run=True).json == {"deleted": 0}
    weftd.get("/v1/tables/new").expect(404)
    for retention, shown in (("6mo", "186d"), ("2y", "732d"), ("1y1mo", "397d")):
        assert weftd.put("/v1/tables/m", {"retention": retention}).json["settings"]["retention"] == shown
    assert len(weftd.rows(table="m")) == 3
    weftd.put("/v1/tables/m", {"retention": "6m"}, confirm=True).expect(200)
    assert [row[2] for row in weftd.rows(table="m")] == [4]


def test_a_body_that_a_route_does_not_use_is_refused(shared_weftd):
    shared_weftd.put("/v1/namespaces/bodies", {"retention": "30d"}).expect(400, "retention")
    assert "bodies" not in shared_weftd.query("/v1/namespaces")["namespaces"]
    shared_weftd.post("/v1/admin/flush", {"table": "m"}).expect(400, "no body")
    shared_weftd.request("GET", "/v1/readings", {"sensor": "a"}).expect(400, "no body")
    shared_weftd.put("/v1/namespaces/bodies", {}).expect(204)


def test_undoing_an_attribute_brings_back_the_ids_own(shared_weftd):
    shared_weftd.write(f"undone,room=a v=1 {T}")
    for value, shown in (("b", "b"), (None, "a"), (None, "a")):
        shared_weftd.put("/v1/sensors/room=a", {"room": value}, table="undone").expect(204)
        assert shared_weftd.rows("/v1/sensors", table="undone", **{"tag.room": shown})[0][3] == {"room": shown}
