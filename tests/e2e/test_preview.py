"""POST /v1/preview parses as a write does, and leaves no trace."""


def test_a_preview_shows_rows_and_refusals_and_stores_nothing(shared_weftd):
    body = "time,sensor,t,door\n2024-06-01 14:00,b,1.5,\nsoon,b,2,\n2024-06-01 13:00,a,,open\n"
    answer = shared_weftd.post("/v1/preview", body, format="csv", tz="Europe/Madrid", table="shed").expect(200).json
    assert [error["line"] for error in answer.pop("errors")] == [3]
    assert answer == {"table": "shed", "accepted": 2, "rejected": 1, "overwritten": 0,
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
        "overwritten": 0}
