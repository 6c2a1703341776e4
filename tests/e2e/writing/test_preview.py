"""POST /v1/preview parses as a write does, and leaves no trace."""
import pytest
from harness import token_table


def test_a_preview_shows_rows_and_refusals_and_stores_nothing(shared_weftd):
    body = "time,sensor,t,door\n2024-06-01 14:00,b,1.5,\nsoon,b,2,\n2024-06-01 13:00,a,,open\n"
    answer = shared_weftd.post("/v1/preview", body, format="csv", tz="Europe/Madrid", table="shed").expect(200).json
    assert [error["line"] for error in answer.pop("errors")] == [3]
    assert answer == {"table": "shed", "accepted": 2, "rejected": 1, "overwritten": 0, "assumed_utc": False,
                      "columns": ["time", "sensor", "t", "door"],
                      "rows": [["2024-06-01T12:00:00Z", "b", 1.5, None], ["2024-06-01T11:00:00Z", "a", None, "open"]]}
    shared_weftd.post("/v1/preview", "a,b\n1,2\n", format="csv").expect(400, "time")
    shared_weftd.get("/v1/readings", table="shed").expect(404)
    assert shared_weftd.query("/v1/rejects") == {"rejects": []}


def test_a_large_body_is_counted_whole_and_shown_in_part(shared_weftd):
    wide = ",".join(f'c{n}="x{"é" * 150}"' for n in range(300))
    body = f"kiln {wide} 1717243200\n" + "".join(f"kiln c0={n} {1717243201 + n}\n" for n in range(200_000))
    answer = shared_weftd.post("/v1/preview", body).expect(200).json
    assert (answer["table"], answer["accepted"]) == ("kiln", 200_001)
    assert (len(answer["rows"]), len(answer["columns"])) == (20, 202)
    assert answer["rows"][0][2] == "x" + "é" * 99


def test_an_empty_body_has_no_rows(shared_weftd):
    assert shared_weftd.post("/v1/preview", "").expect(200).json == {
        "table": None, "columns": ["time", "sensor"], "rows": [], "accepted": 0, "rejected": 0, "errors": [],
        "overwritten": 0, "assumed_utc": False}


def test_a_preview_refuses_what_the_write_will(start_weftd):
    config = token_table("admin", "admin") + token_table("shed", "write", prefix="shed")
    weftd = start_weftd(config=config, token="admin")
    weftd.put("/v1/tables/m", {"retention": "30d", "strict": True, "families": {"": {}}}).expect(200)
    weftd.token = "shed"
    body = "m,sensor=shed v=1 1717243200\nm v=\nm,sensor=shed v=2\nm,sensor=shed x:y=3\nm,sensor=shed v=4 4102444800"
    preview = weftd.post("/v1/preview", body).expect(200).json
    assert (preview["accepted"], preview["rejected"], [row[1:] for row in preview["rows"]]) == (1, 4, [["shed", 2]])
    assert [error["line"] for error in preview["errors"]] == [1, 2, 4, 5]
    assert preview["errors"] == weftd.post("/v1/readings", body).expect(400, "retention").json["errors"]
    weftd.post("/v1/preview", "m,sensor=attic v=1").expect(403, '"attic"')


@pytest.mark.parametrize("form, body, assumed", [
    ("csv", "time,v\n2024-06-01 12:00,1", True), ("json", '{"time":"2024-06-01 12:00","v":1}', True),
    ("csv", "time,v\n2024-06-01 12:00Z,1", False), ("csv", "Time (Europe/Oslo),v\n2024-06-01 12:00,1", False),
    ("json", '{"v":1}', False), ("line", "m v=1 1717243200", False)])
def test_a_preview_tells_when_times_have_no_zone(shared_weftd, form, body, assumed):
    answer = shared_weftd.post("/v1/preview", body, format=form, sensor="a").expect(200).json
    assert (answer["accepted"], answer["assumed_utc"]) == (1, assumed)
