"""Worked numbers for expressions, totals, rankings and `table=*`. test_query_model.py tries them at random."""
import pytest
from harness import token_table

T = 1717243200


@pytest.fixture(scope="module")
def plant(start_shared_weftd):
    weftd = start_shared_weftd()
    weftd.write(f"""readings,n=1,site=a,tenant=x volts=230,amps=2i {T}
        readings,n=1,site=a,tenant=x volts=200,amps=4i {T + 60}
        readings,n=1,site=a,tenant=x volts=240 {T + 120}
        readings,n=2,site=a,tenant=y\\ z volts=110,amps=0i,state="off" {T + 30}
        readings,n=3,site=b volts=400 {T}
        readings,n=4,site=b state="run" {T}""")
    return weftd


def last_cells(weftd, **parameters):
    return [row[-1] for row in weftd.rows(**parameters)]


def paged(weftd, path, **parameters):
    pages = [weftd.query(path, **parameters, limit=1)]
    while pages[-1]["next"]:
        pages.append(weftd.query(path, **parameters, limit=1, cursor=pages[-1]["next"]))
    return [row for page in pages for row in page["rows"]]


def test_a_derived_column_follows_the_stored_ones_and_needs_its_operands(plant):
    answer = plant.query(prefix="n=1", derive=["watts=volts*amps", "double=amps*2"], epoch="s")
    assert answer["columns"] == ["time", "sensor", "amps", "volts", "watts", "double"]
    assert [row[2:] for row in answer["rows"]] == [[2, 230, 460, 4], [4, 200, 800, 8], [None, 240, None, None]]
    assert last_cells(plant, derive="ohms=volts/amps", column="ohms") == [115, 50]
    wide = plant.query(derive="watts=volts*amps", column="watts", shape="wide")
    assert wide["columns"] == ["time", "n=1,site=a,tenant=x", "n=2,site=a,tenant=y\\ z"]


def test_coalesce_sees_every_reading_whichever_columns_are_selected(plant):
    assert last_cells(plant, derive="a=coalesce(amps,-1)", column="a", order="sensor") == [2, 4, -1, 0, -1, -1]


def test_the_latest_derived_value_is_of_one_reading_and_a_computed_one_of_the_newest_cells(plant):
    query = {"prefix": "n=1", "epoch": "s", "shape": "narrow"}
    (time, _, _, watts), = plant.rows("/v1/latest", **query, derive="watts=volts*amps", column="watts")
    assert (time, watts) == (T + 60, 800)
    assert [[time, *cell] for time, _, *cell in plant.rows("/v1/latest", **query, compute="watts=volts*amps")] == [
        [T + 60, "amps", 4], [T + 120, "volts", 240], [T + 120, "watts", 960]]
    gap = 'gap="n=3,site=b"-"n=1,site=a,tenant=x"'
    assert plant.rows("/v1/latest", column="volts", shape="wide", compute=gap, epoch="s") == [
        [T + 120, 240, 110, 400, 160]]


def test_computed_columns_are_in_every_format(plant):
    query = {"prefix": "n=3", "compute": "kv=volts/1000", "epoch": "s"}
    assert plant.get("/v1/readings", **query, format="line").text == f"readings,n=3,site=b volts=400,kv=0.4 {T}\n"
    assert plant.get("/v1/readings", **query, format="ndjson").json["kv"] == 0.4
    assert plant.get("/v1/readings", **query, format="csv").text.endswith(f'volts,kv\n{T},"n=3,site=b",400.0,0.4\n')


def test_a_selection_that_matches_nothing_is_empty_whatever_it_computes(plant):
    assert plant.rows(prefix="absent", derive="watts=volts*amps", compute="kw=watts/1000") == []
    assert plant.rows(prefix="absent", shape="wide", agg="sum", top=2, compute="net=solar-grid") == []
    plant.get("/v1/readings", prefix="absent", compute=b"\xd2=volts").expect(400, "is not UTF-8")


def test_several_attributes_name_a_group_as_an_id(plant):
    assert plant.rows(by=["tenant", "site"], column="volts", agg="count") == [
        [None, "site=a,tenant=x", 3], [None, "site=a,tenant=y\\ z", 1], [None, "site=b", 1]]


def test_a_ranking_orders_rows_pages_and_wide_columns(plant):
    query = {"column": "volts", "agg": "max", "by": "n"}
    ranked = [[None, "3", 400], [None, "1", 240], [None, "2", 110]]
    assert plant.rows(**query, top=9) == paged(plant, "/v1/readings", **query, top=9, order="sensor") == ranked
    assert paged(plant, "/v1/readings", **query, bottom=2, desc=True) == ranked[1:]
    assert plant.query(**query, top=2, shape="wide")["columns"] == ["time", "3", "1"]
    assert plant.query(**query, top=2, shape="wide", every="1m")["columns"] == ["time", "1", "3"]


def test_a_state_holds_into_a_range_unless_it_was_filtered_out(shared_weftd):
    states = [(0, "run"), (50, "off"), (130, "run"), (250, "run"), (270, "off")]
    shared_weftd.write([{"time": T + at, "state": state} for at, state in states], table="pump", sensor="p")
    query = {"table": "pump", "every": "1m", "to": T + 300}
    running = query | {"filter": "state=run", "agg": "duration", "fill": "null"}
    assert last_cells(shared_weftd, **running) == [50, 0, 50, 60, 30]
    assert last_cells(shared_weftd, **running, from_=T + 60) == [0, 50, 60, 30]
    assert last_cells(shared_weftd, **running, from_=T + 180) == [60, 30]
    assert last_cells(shared_weftd, **query, agg="changes", from_=T + 120, fill="previous") == [1, 0, 1]


def test_angles_go_round(shared_weftd):
    angles = [("a", 0, 350), ("a", 1, 10), ("a", 120, 340), ("a", 180, 90), ("a", 181, 270), ("b", 0, 320)]
    shared_weftd.write([{"sensor": name, "time": T + at, "v": v} for name, at, v in angles], table="wind")
    query = {"table": "wind", "agg": "circmean", "every": "1m"}
    assert last_cells(shared_weftd, **query, sensor="a", fill="linear") == [0, 350, 340, None]
    assert last_cells(shared_weftd, **query, by="none", combine="mean") == [340, 340]


@pytest.mark.parametrize("parameters, status, says", [
    ({"derive": "watts=volts*amsp"}, 400, 'did you mean "amps"'),
    ({"derive": "watts=volts*"}, 400, 'derive "watts"'),
    ({"derive": "volts*amps"}, 400, "derive"),
    ({"derive": "state=1", "prefix": "n=1"}, 400, "another name"),
    ({"derive": ["a=b", "b=1"]}, 400, 'derive "a"'),
    ({"derive": "a\x01=1"}, 400, "name"),
    ({"derive": [f"c{number}=1" for number in range(257)]}, 413, "at most 256"),
    ({"derive": "watts=volts*amps", "column": "wats"}, 400, 'did you mean "watts"'),
    ({"compute": "x=volts", "agg": ["min", "max"]}, 400, 'did you mean "volts.m'),
    ({"compute": "x=amps", "column": "volts"}, 400, 'result\'s columns: "volts")'),
    ({"compute": "volts=1"}, 400, "another name"),
    ({"combine": "sum", "agg": "last"}, 400, "by=none"),
    ({"combine": "median", "agg": "last", "by": "none"}, 400, "combine"),
    ({"by": ["site", "site"], "agg": "last"}, 400, "twice"),
    ({"by": ["site", "tennant"], "agg": "last"}, 400, 'did you mean "tenant"'),
    ({"top": 3}, 400, "add agg="),
    ({"top": 0, "agg": "sum"}, 400, "top"),
    ({"top": 1, "bottom": 1, "agg": "sum"}, 400, "not both"),
    ({"table": "*"}, 400, "/v1/latest"),
])
def test_mistakes_are_named(plant, parameters, status, says):
    assert says in plant.get("/v1/readings", **parameters).expect(status).json["error"]


@pytest.fixture(scope="module")
def house(shared_weftd):
    shared_weftd.write(f"""W,sensor=oven value=1800 {T + 2}
        W,sensor=tv value=60,standby=false {T}
        °C,sensor=oven value=190 {T + 1}
        doors,side=front open=true {T + 3}""", namespace="house")
    return {"namespace": "house", "table": "*", "epoch": "s"}


def test_latest_values_of_every_table(shared_weftd, house):
    rows = [["W", T + 2, "oven", "value", 1800], ["W", T, "tv", "standby", False], ["W", T, "tv", "value", 60],
            ["doors", T + 3, "side=front", "open", True], ["°C", T + 1, "oven", "value", 190]]
    answer = shared_weftd.query("/v1/latest", **house)
    assert (answer["columns"], answer["rows"]) == (["table", "time", "sensor", "column", "value"], rows)
    for order, wanted in ("sensor", rows), ("time", sorted(rows, key=lambda row: row[1])):
        assert paged(shared_weftd, "/v1/latest", **house, order=order) == wanted
        assert paged(shared_weftd, "/v1/latest", **house, order=order, desc=True) == wanted[::-1]
    assert shared_weftd.get("/v1/latest", **house, sensor="oven", format="line").text == (
        f"W,sensor=oven value=1800 {T + 2}\n°C,sensor=oven value=190 {T + 1}\n")
    shared_weftd.get("/v1/latest", **house, shape="wide").expect(400, "shape=narrow")
    shared_weftd.get("/v1/latest", table="*", namespace="absent").expect(404)


def test_selectors_may_name_what_only_some_tables_have(shared_weftd, house):
    def values(**selectors):
        return [row[-1] for row in shared_weftd.rows("/v1/latest", **house, **selectors)]

    assert values(column=["open", "standby"]) == [False, True]
    assert values(**{"tag.side": "front"}) == [True]
    assert values(filter="value>100") == [1800, 190]
    assert values(derive="half=value/2", column="half") == [900, 30, 95]
    shared_weftd.get("/v1/latest", **house, column="vaule").expect(400, "no table has the column")


def test_sensors_of_every_table(shared_weftd, house):
    assert [row[:3] for row in paged(shared_weftd, "/v1/sensors", **house)] == [
        ["W", "oven", T + 2], ["W", "tv", T], ["doors", "side=front", T + 3], ["°C", "oven", T + 1]]
    assert shared_weftd.get("/v1/sensors", **house, prefix="side", format="csv").text == (
        f'table,sensor,first,last,attributes\ndoors,side=front,{T + 3},{T + 3},"{{""side"":""front""}}"\n')
    assert shared_weftd.get("/v1/sensors", **house, sensor="tv", format="ndjson").json == {
        "table": "W", "sensor": "tv", "first": T, "last": T, "attributes": {"sensor": "tv"}}


def test_a_confined_token_sees_only_its_own_in_every_table_total_and_ranking(start_weftd):
    tokens = token_table("root", "admin") + token_table("device", "read", prefix="mine", namespace="default")
    weftd = start_weftd(config=tokens, token="root")
    weftd.write(f"a,sensor=mine v=1 {T}\na,sensor=other v=20 {T}\nb,sensor=other v=300 {T}")
    weftd.write(f"a,sensor=mine v=4000 {T}", namespace="private")
    weftd.token = "device"
    assert weftd.rows("/v1/latest", table="*", epoch="s") == [["a", T, "mine", "v", 1]]
    assert [row[:2] for row in weftd.rows("/v1/sensors", table="*")] == [["a", "mine"]]
    assert weftd.rows(table="a", agg="last", top=1) == [[None, "mine", 1]]
    assert weftd.rows(table="a", derive="w=v*2", column="w", agg="last", by="none", combine="sum") == [[None, "", 2]]
    weftd.get("/v1/readings", table="a", shape="wide", compute="x=other").expect(400)
    weftd.get("/v1/latest", table="*", sensor="other").expect(403)
    weftd.get("/v1/latest", table="*", namespace="private").expect(403)


def test_many_expressions_and_groups_stream_in_a_small_budget(start_weftd):
    weftd = start_weftd("--memory", "64MiB")
    sensors, times = 60, 500
    weftd.write("\n".join(f"readings,id={sensor:02},pair={sensor // 2:02} v={sensor + at}i {T + at}"
                          for sensor in range(sensors) for at in range(times)))
    weftd.flush()
    chain = [f"c{number + 1}=c{number}+1" for number in range(200)]
    for order in ("time", "sensor"):
        keys = sorted(((at, sensor) for at in range(times) for sensor in range(sensors)),
                      key=lambda key: key if order == "time" else key[::-1], reverse=True)
        query = {"order": order, "desc": True}
        assert last_cells(weftd, **query, derive=["c0=v", *chain], column="c200") == [sum(key) + 200 for key in keys]
        assert last_cells(weftd, **query, compute=["c0=v", *chain[:20]]) == [sum(key) + 20 for key in keys]
        assert last_cells(weftd, **query, every="1s", agg="last", fill="previous", by="pair", combine="sum") == [
            2 * (at + sensor) + 1 for at, sensor in keys if sensor % 2 == 0]
