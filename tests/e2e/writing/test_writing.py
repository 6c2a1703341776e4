"""What the daemon makes of a body, from its headers to the stored cells."""
import json
import subprocess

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


def test_the_content_types_charset_is_followed(weftd):
    body = f"time,°C\n{T},5".encode("utf-16")
    weftd.post("/v1/readings?sensor=a", body, {"Content-Type": "text/csv; charset=UTF-16"}).expect(204)
    assert weftd.rows(epoch="s", column="°C") == [[T, "a", 5]]


def test_the_largest_body_is_taken_with_the_widest_zstd_window(start_weftd):
    weftd = start_weftd("--memory", "64MiB")
    body = ("#" * 1023 + "\n") * 8191 + f"readings v=1 {T}"
    packed = subprocess.check_output(["zstd", "-c", "--long=27"], input=body.encode())
    weftd.post("/v1/readings", packed, {"Content-Encoding": "zstd"}).expect(204)
    assert weftd.rows(epoch="s") == [[T, "", 1]]


def test_a_large_body_stores_nothing_if_its_last_row_contradicts_its_first(weftd):
    body = "time,v\n" + "".join(f"{T + i},{i}\n" for i in range(300_000)) + f"{T},-1\n"
    weftd.post("/v1/readings", body, format="csv", sensor="a").expect(400, "lines 2 and 300002")
    weftd.get("/v1/readings").expect(404)
    weftd.post("/v1/readings", body, format="csv", sensor="a", duplicates="last").expect(204)
    assert weftd.rows(epoch="s", limit=1) == [[T, "a", -1]]


def test_the_check_for_duplicates_keeps_to_the_memory_budget(start_weftd):
    weftd = start_weftd("--memory", "64MiB")
    count = 500_000
    times = [T + i * 7919 % count for i in range(count)]

    def post(some):
        return weftd.post("/v1/readings", "time,v\n" + "".join(f"{at},1\n" for at in some), format="csv", sensor="a")

    post(times).expect(413, "sort it by time")
    weftd.get("/v1/readings").expect(404)
    post(times[:100_000]).expect(204)
    post(sorted(times)).expect(204)
