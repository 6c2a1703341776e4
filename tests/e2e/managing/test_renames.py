"""POST /v1/rename. The model and crash tests of the store draw renames too."""
import itertools
import threading
import time

import pytest
from harness import wait_until
from test_summaries import HOUR, MERGED, OLD, SUMMARISE

T = 1700000000


def rename(weftd, status=200, says="", **parameters):
    return weftd.post("/v1/rename", **parameters).expect(status, says).json


def cells(weftd, **parameters):
    rows = weftd.rows(epoch="s", shape="narrow", order="sensor", via="by_sensor", **parameters)
    assert rows == weftd.rows(epoch="s", shape="narrow", order="sensor", via="by_time", **parameters)
    return [[moment - T, *rest] for moment, *rest in rows]


def test_a_sensor_takes_its_history_and_attributes_along(weftd):
    weftd.write([{"sensor": "z", "time": T, "v": 1, "note": "new"}, {"sensor": "m", "time": T, "v": 5}])
    weftd.compact()
    weftd.write({"sensor": "z", "time": T + 1, "v": 2})
    weftd.put("/v1/sensors/z", {"room": "lab", "site": "old"}).expect(204)
    assert len(weftd.rows("/v1/latest")) == 2
    assert weftd.client("rename", "--sensor", "z", "--as", "a", "--dry-run").stdout == "would move 3 cells\n"
    assert weftd.client("rename", "--sensor", "z", "--as", "line=1,site=x").stdout == "moved 3 cells\n"
    for step in (lambda: None, weftd.restart, weftd.compact):
        step()
        assert cells(weftd) == [[0, "line=1,site=x", "note", "new"], [0, "line=1,site=x", "v", 1],
                                [1, "line=1,site=x", "v", 2], [0, "m", "v", 5]]
        assert [row[1] for row in weftd.rows("/v1/latest")] == ["line=1,site=x", "m"]
        assert weftd.rows("/v1/sensors")[0][3] == {"line": "1", "room": "lab", "site": "x"}
    assert weftd.query("/v1/tables/readings")["cells"] == 4
    weftd.write({"sensor": "z", "time": T, "v": 9})
    assert [row[3] for row in weftd.rows("/v1/sensors", sensor="z")] == [{"sensor": "z"}]
    assert weftd.client("verify").returncode == 0


def test_in_a_merge_what_the_new_name_has_stays(weftd):
    weftd.write([{"sensor": "old", "time": T, "v": 1}, {"sensor": "old", "time": T + 1, "v": 2, "w": 3},
                 {"sensor": "new", "time": T + 1, "v": 7}])
    weftd.put("/v1/sensors", [{"sensor": "old", "attributes": {"room": "lab", "make": "a"}},
                              {"sensor": "new", "attributes": {"make": "b"}}]).expect(204)
    rename(weftd, 400, "merge=true", sensor="old", as_="new", dry_run=True)
    assert rename(weftd, sensor="old", as_="new", merge=True) == {"moved": 3}
    assert cells(weftd) == [[0, "new", "v", 1], [1, "new", "v", 7], [1, "new", "w", 3]]
    assert [row[3] for row in weftd.rows("/v1/sensors")] == [{"make": "b", "room": "lab", "sensor": "new"}]


def test_a_column_is_renamed_for_some_sensors_or_all_and_keeps_its_unit(weftd):
    weftd.write([{"sensor": name, "time": T, "t": value} for name, value in (("a1", 1), ("a2", 2), ("b", 3))])
    weftd.put("/v1/tables/readings", {"units": {"t": "°C"}}).expect(200)
    assert rename(weftd, column="t", as_="celsius", prefix="a") == {"moved": 2}
    assert cells(weftd) == [[0, "a1", "celsius", 1], [0, "a2", "celsius", 2], [0, "b", "t", 3]]
    assert weftd.query("/v1/tables/readings")["settings"]["units"] == {"celsius": "°C", "t": "°C"}
    rename(weftd, 400, "merge=true", column="t", as_="celsius")
    assert rename(weftd, column="t", as_="celsius", merge=True) == {"moved": 1}
    table = weftd.restart().query("/v1/tables/readings")
    assert (table["columns"], table["settings"]["units"]) == (["celsius"], {"celsius": "°C"})


@pytest.mark.parametrize("query, status, says", [
    ("sensor=a", 400, "as=NAME"), ("sensor=a&as=", 400, "as=NAME"), ("as=x", 400, "what to rename"),
    ("sensor=a&sensor=b&as=x", 400, "one sensor"), ("prefix=a&as=x", 400, "one sensor"),
    ("sensor=a&as=a", 400, "already"), ("sensor=a&as=x%0Ay", 400, "control"), ("sensor=c&as=x", 404, '"c"'),
    ("sensor=a&as=x&from=0", 400, "from"), ("sensor=a&as=x&table=absent", 404, "absent"),
    ("column=vv&as=x", 400, 'did you mean "v"'), ("column=v&column=w&as=x", 400, "column"),
    ("column=f:*&as=x", 400, "one column"), ("column=v&as=x&prefix=", 400, "empty prefix"),
    ("column=v&as=f:v", 400, "keeps less"), ("column=v&as=g:v", 400, "strict")])
def test_a_mistake_moves_nothing(shared_weftd, query, status, says):
    shared_weftd.put("/v1/tables/readings", {"strict": True, "families": {"": {}, "f": {"max_versions": 1}}})
    shared_weftd.write([{"sensor": "a", "time": T, "v": 1}, {"sensor": "b", "time": T, "f:w": 2}])
    shared_weftd.post("/v1/rename?" + query).expect(status, says)
    assert cells(shared_weftd) == [[0, "a", "v", 1], [0, "b", "f:w", 2]]


def test_summaries_move_too(weftd):
    def lines(sensor, hours, value):
        return "\n".join(f"readings,sensor={sensor} v={value + minute},w=1 {OLD + hour * HOUR + minute * 60}"
                         for hour in hours for minute in range(0, 60, 10))

    def answers(sensor, column):
        rows = weftd.rows(sensor=sensor, column=column, every="1h", agg=MERGED, epoch="s", to=OLD + 3 * HOUR)
        return [[row[0], *row[2:]] for row in rows]

    weftd.write(lines("old", [0, 1, 2], 100) + "\n" + lines("spare", [2, 3], 500), precision="s")
    weftd.put("/v1/tables/readings", SUMMARISE, confirm=True).expect(200)
    weftd.write({"sensor": "old", "time": int(time.time()), "v": 7})
    before = answers("old", "v")
    assert len(before) == 3
    assert rename(weftd, sensor="old", as_="meter") == {"moved": 37}
    assert rename(weftd, column="v", as_="kwh") == {"moved": 31}
    for step in (weftd.restart, weftd.compact):
        assert answers("meter", "kwh") == before
        assert [row[0] for row in weftd.rows("/v1/sensors")] == ["meter", "spare"]
        step()
    rename(weftd, sensor="meter", as_="spare", merge=True)
    hours = weftd.rows(column="kwh", every="1h", agg=["count", "min"], to=OLD + 9 * HOUR)
    assert [row[1:] for row in hours] == [["spare", 6, 100]] * 2 + [["spare", 6, 500]] * 2
    assert weftd.client("verify").returncode == 0


def test_the_table_gets_its_quick_summaries_back_unasked(weftd):
    weftd.write("\n".join(f"readings,sensor=s{sensor} v={i % 7},w=1,x=2 {T + i * 60}"
                          for sensor in range(100) for i in range(1000)), precision="s")
    weftd.compact()
    query = {"every": "1d", "agg": "sum", "by": "none"}
    before = weftd.rows(**query)
    rename(weftd, sensor="s7", as_="a")
    wait_until(lambda: weftd.query(explain=True, **query)["cells_summarized"] == 300_000, "summaries")
    assert weftd.rows(**query) == before


def test_writes_that_go_on_meanwhile_are_each_kept_once_and_readers_see_no_half(weftd):
    weftd.write("\n".join(f"readings,sensor=a v={i}i {T + i}" for i in range(50_000)), precision="s")
    written, counts, done = [], set(), threading.Event()

    def write():
        for i in itertools.takewhile(lambda _: not done.is_set(), itertools.count(50_000)):
            weftd.write(f"readings,sensor={'ab'[i % 2]} v={i}i {T + i}", precision="s")
            written.append(i)

    def read():
        while not done.is_set():
            counts.add(weftd.rows(agg="count", by="none", to=T + 50_000)[0][2])

    threads = [threading.Thread(target=write), threading.Thread(target=read)]
    for thread in threads:
        thread.start()
    try:
        for old, new in ["ab", "ba"] * 5:
            rename(weftd, sensor=old, as_=new, merge=True)
    finally:
        done.set()
        for thread in threads:
            thread.join()
    assert written and counts == {50_000}
    assert [row[2] for row in weftd.restart().rows()] == [*range(50_000), *written]
