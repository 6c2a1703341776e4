"""What the daemon makes of a body, from its headers to the stored cells."""
import json

T = 1717243200


def narrow(*readings):
    return "\n".join(json.dumps({"sensor": "a", "time": time, "column": column, "value": value})
                     for time, column, value in readings)


def test_readings_of_one_sensor_and_time_are_each_judged_alone(weftd):
    weftd.put("/v1/tables/readings", {"strict": True, "families": {"": {}}}).expect(200)
    body = narrow((T, "x", 1), (T, "note", "old"), (T, "odd:y", 2), (T, "z", 3), (T, "x", "text"), (T, "note", 4),
                  (T + 1, "z", 5), (T + 1, "odd:y", 6))
    answer = weftd.post("/v1/readings", body).expect(400, "strict").json
    assert (answer["accepted"], answer["rejected"], [error["line"] for error in answer["errors"]]) == (6, 2, [3, 8])
    for step in (lambda: None, weftd.compact):
        step()
        assert weftd.rows(epoch="s") == [[T, "a", 4, "text", 3], [T + 1, "a", None, None, 5]]


def test_the_last_of_many_adjacent_writes_wins(weftd):
    weftd.post("/v1/readings", narrow(*((T, f"c{i % 3}", i if i % 2 else str(i)) for i in range(1000)))).expect(204)
    for step in (lambda: None, weftd.compact):
        step()
        assert weftd.rows(epoch="s") == weftd.rows("/v1/latest", epoch="s") == [[T, "a", 999, 997, "998"]]
