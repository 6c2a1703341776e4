"""Formats, pages, limits and mistakes. test_query_model.py covers what queries mean."""
import csv
import io
import json

import pytest
from harness import with_query

T = 1735732800
AWKWARD = [
    r'odd\ one,at=a\,b,why=x\=y\\ big=18446744073709551615u,low=-9223372036854775808i,tiny=5e-324 -1',
    r'odd\ one,sensor=two\ words\,\=\" :time=-0.0,a\ b\=c=false,text="say \"é\",' + '\n' + r'\\" 0',
    r'odd\ one far=9007199254740994,whole=3 1735732800000000001',
]


@pytest.fixture(scope="module")
def pumps(shared_weftd):
    shared_weftd.write("\n".join(f"readings,site={site},unit={unit} bar={unit}.5,rpm={step}i {T + step}"
                                 for site in "ab" for unit in range(2) for step in range(3)))
    return shared_weftd


def test_line_protocol_restores_the_same_readings_and_types(shared_weftd):
    shared_weftd.write("\n".join(AWKWARD), namespace="from", precision="ns")
    lines = shared_weftd.get("/v1/readings", namespace="from", table="odd one", format="line").text
    shared_weftd.write(lines, namespace="to", precision="ns")
    assert shared_weftd.get("/v1/readings", namespace="to", table="odd one", format="line").text == lines
    assert "big=18446744073709551615u,low=-9223372036854775808i,tiny=5e-324 -1\n" in lines
    assert shared_weftd.rows(namespace="to", table="odd one", shape="narrow", epoch="ns", from_=0, to=T) == [
        [0, 'two words,=\\"', "a b=c", False], [0, 'two words,=\\"', "text", 'say "é",\n\\'],
        [0, 'two words,=\\"', ":time", -0.0]]


@pytest.mark.parametrize("path", ["/v1/readings", "/v1/latest"])
def test_line_protocol_names_its_sensors_in_every_shape(pumps, path):
    text = pumps.get(path, format="line", shape="wide", prefix="site=b", column="rpm", from_=T + 2).text
    assert text == f"readings,site=b,unit=0 rpm=2i {T + 2}000000000\nreadings,site=b,unit=1 rpm=2i {T + 2}000000000\n"


def test_a_filter_takes_a_quoted_column(shared_weftd):
    shared_weftd.write([{"sensor": "a", "time": T + at, "PM<2.5": at} for at in range(3)], table="dust")
    assert shared_weftd.rows(table="dust", epoch="s", filter='"PM<2.5" > 1') == [[T + 2, "a", 2]]


def test_a_bucket_that_a_value_held_through_counts_zero(shared_weftd):
    shared_weftd.write(f"held v=4 {T}\nheld v=6 {T + 120}")
    rows = shared_weftd.rows(table="held", epoch="s", every="1m", agg=["twmean", "count"], from_=T + 60, to=T + 120)
    assert rows == [[T + 60, "", 4, 0]]


def test_narrow_ndjson_can_be_written_back(pumps):
    pumps.write(pumps.get("/v1/readings", format="ndjson", shape="narrow").text, table="copy")
    assert pumps.query(table="copy") == pumps.query()


def test_csv_defuses_formulas_and_quotes_separators(shared_weftd):
    values = ["=1+1", "-2+3", " @x", "-4.5", 'a;"b"\n', -7]
    shared_weftd.write([{"sensor": "+cmd", "time": T + at, "=v": value} for at, value in enumerate(values)], table="f")
    header, *rows = csv.reader(io.StringIO(shared_weftd.get("/v1/readings", table="f", format="csv").text))
    assert header == ["time", "sensor", "'=v"]
    defused = ["'=1+1", "'-2+3", "' @x", "-4.5", values[4], "-7.0"]
    assert [row[1:] for row in rows] == [["'+cmd", text] for text in defused]


def test_csv_writes_every_float_as_one(shared_weftd):
    texts = {"0": "0.0", "-0": "-0.0", "-19": "-19.0", "53.2": "53.2", "1e7": "10000000.0",
             "1e15": "1000000000000000.0",
             "12345678.5": "12345678.5", "1e16": "1e+16", "1e-9": "1e-09", "7i": "7", "7u": "7"}
    shared_weftd.write("\n".join(f"floats v={value} {T + at}" for at, value in enumerate(texts)))
    lines = shared_weftd.get("/v1/readings", table="floats", format="csv").text.splitlines()
    assert [line.split(",")[2] for line in lines[1:]] == list(texts.values())


@pytest.mark.parametrize("marks, header, row", [
    ({"decimal": "comma"}, "time;sensor;n;s;v", '{};a.b;2,0;"1.5|x";-0,25'),
    ({"separator": "tab"}, "time\tsensor\tn\ts\tv", '{}\ta.b\t2.0\t"1.5|x"\t-0.25'),
    ({"separator": "comma", "decimal": "comma"}, "time,sensor,n,s,v", '{},a.b,"2,0","1.5|x","-0,25"')])
def test_csv_takes_the_marks_of_other_locales(shared_weftd, marks, header, row):
    shared_weftd.write(f'marks,sensor=a.b n=2,s="1.5|x",v=-0.25 {T}')
    for path in ("/v1/readings", "/v1/latest"):
        text = shared_weftd.get(path, table="marks", format="csv", epoch="s", **marks).expect(200).text
        assert text.splitlines() == [header, row.format(T)]
    listed = shared_weftd.get("/v1/sensors", table="marks", format="csv", epoch="s", **marks).text
    assert list(csv.reader(io.StringIO(listed), delimiter=header[4])) == [
        ["sensor", "first", "last", "attributes"], ["a.b", str(T), str(T), '{"sensor":"a.b"}']]
    shared_weftd.get("/v1/readings", table="marks", **marks).expect(400, "format=csv")


@pytest.mark.parametrize("parameters, fractions", [
    ({"limit": 1}, [""]), ({"limit": 2}, [".000", ".250"]), ({}, [".000000", ".250000", ".250001"]),
    ({"every": "200ms"}, [".000", ".200"]), ({"every": "1s"}, [""])])
def test_csv_times_share_one_width(shared_weftd, parameters, fractions):
    shared_weftd.write("\n".join(f"widths v=1 {T * 10**6 + at}" for at in (0, 250_000, 250_001)))
    lines = shared_weftd.get("/v1/readings", table="widths", format="csv", **parameters).text.splitlines()
    assert lines[1:] == [f"2025-01-01T12:00:00{fraction}Z,,1.0" for fraction in fractions]


@pytest.mark.parametrize("accept, chosen", [
    ("text/csv", "text/csv"), ("application/x-ndjson", "application/x-ndjson"), ("*/*", "application/json"),
    ("application/json, text/plain, */*", "application/json"), ("application/json;q=0.5, text/csv", "text/csv")])
def test_accept_chooses_the_format(pumps, accept, chosen):
    assert pumps.get("/v1/readings", {"Accept": accept}).headers.get_content_type() == chosen


def test_a_long_result_is_whole_in_every_format(shared_weftd):
    count = 40_000
    shared_weftd.write("\n".join(f'long,sensor=s{at % 7} n={at},s="{at:x}" {T + at}' for at in range(count)))
    wanted = [[T + at, f"s{at % 7}", float(at), f"{at:x}"] for at in range(count)]
    text = {name: shared_weftd.get("/v1/readings", table="long", epoch="s", format=name).text
            for name in ("json", "ndjson", "csv")}
    assert json.loads(text["json"])["rows"] == wanted
    assert [list(json.loads(line).values()) for line in text["ndjson"].splitlines()] == wanted
    assert text["csv"].splitlines()[1:] == [",".join(map(str, row)) for row in wanted]


@pytest.mark.parametrize("desc", [False, True])
@pytest.mark.parametrize("shape", ["rows", "narrow", "wide"])
def test_short_pages_of_a_long_result_leave_nothing_out(shared_weftd, shape, desc):
    shared_weftd.write("\n".join(f"paged,sensor=s{at % 5} a={at},b=1 {T + at // 5}" for at in range(300) if at % 7))
    query = {"table": "paged", "shape": shape, "desc": desc}
    pages = [shared_weftd.query(**query, limit=7)]
    while pages[-1]["next"]:
        pages.append(shared_weftd.query(**query, limit=7, cursor=pages[-1]["next"]))
    assert [row for page in pages for row in page["rows"]] == shared_weftd.rows(**query)


def test_a_cursor_keeps_its_place_when_sensors_come_and_go(shared_weftd):
    shared_weftd.write([{"sensor": sensor, "time": T, "v": 1} for sensor in "bdf"], table="moving")
    query = {"table": "moving", "order": "sensor", "limit": 1}
    cursors = {desc: shared_weftd.query(**query, desc=desc)["next"] for desc in (False, True)}
    shared_weftd.write([{"sensor": sensor, "time": T, "v": 1} for sensor in "ace"], table="moving")
    for desc, sensor in ((False, "e"), (True, "c")):
        assert shared_weftd.rows(**query, desc=desc, cursor=cursors[desc])[0][1] == "d"
        assert shared_weftd.rows(**query, desc=desc, cursor=cursors[desc], sensor=list("abcef"))[0][1] == sensor
    assert shared_weftd.rows(**query, cursor=cursors[False], sensor="a") == []


def test_a_cursor_keeps_the_first_page_s_now(pumps):
    query = {"from": "now-5000w", "agg": "count", "limit": 1}
    first = pumps.query(**query)
    assert pumps.rows(**query, cursor=first["next"])[0][0] == first["rows"][0][0]


def test_a_cut_or_misplaced_cursor_is_refused(pumps):
    cursor = pumps.query(limit=1)["next"]
    pumps.get("/v1/readings", cursor=cursor[:-4]).expect(400, "cursor")
    pumps.get("/v1/readings", cursor=cursor, desc=True).expect(400, "cursor")
    pumps.get("/v1/latest", cursor=cursor).expect(400, "cursor")


def test_latest_in_other_shapes(shared_weftd):
    shared_weftd.write(f"tops,sensor=a x=1,y=2 {T}\ntops,sensor=a x=3 {T + 1}\ntops,sensor=b y=4 {T + 2}")
    query = {"table": "tops", "epoch": "s"}
    assert shared_weftd.query("/v1/latest", **query, shape="wide") == {
        "columns": ["time", "a/x", "a/y", "b/y"], "rows": [[T + 2, 3, 2, 4]], "next": None}
    assert shared_weftd.rows("/v1/latest", **query, shape="wide", versions=2) == [
        [T + 2, None, None, 4], [T + 1, 3, None, None], [T, 1, 2, None]]
    assert shared_weftd.rows("/v1/latest", **query, shape="rows", versions=2) == [
        [T + 1, "a", 3, None], [T, "a", 1, 2], [T + 2, "b", None, 4]]
    assert shared_weftd.get("/v1/latest", **query, sensor="a", format="line").text.splitlines() == [
        f"tops,sensor=a x=3 {T + 1}", f"tops,sensor=a y=2 {T}"]


@pytest.mark.parametrize("shape", ["rows", "wide"])
@pytest.mark.parametrize("parameters, seconds", [
    ({}, [2, 1]), ({"desc": True}, [1, 2]), ({"order": "time"}, [1, 2]), ({"order": "time", "desc": True}, [2, 1])])
def test_latest_pages_in_any_order(pumps, shape, parameters, seconds):
    query = {"sensor": "site=a,unit=1", "shape": shape, "versions": 2, "epoch": "s", "limit": 1} | parameters
    first = pumps.query("/v1/latest", **query)
    second = pumps.query("/v1/latest", **query, cursor=first["next"])
    assert [row[0] - T for row in first["rows"] + second["rows"]] == seconds and second["next"] is None


@pytest.mark.parametrize("via", ["by_sensor", "by_time"])
def test_latest_explains_the_table_that_it_was_told_to_read(pumps, via):
    cost = pumps.query("/v1/latest", via=via, explain=True)
    assert (cost["via"], cost["rows"]) == (via, 4)


@pytest.mark.parametrize("bounds", [
    {"to": "9999-12-31"}, {"to": 9999999999}, {"from": "now-99999w", "to": "now+99999w"},
    {"from": "0001-01-01T00:00:00Z", "to": "9999-12-31 23:59", "tz": "Asia/Tokyo"}])
def test_a_time_past_the_ends_of_time_is_no_bound(pumps, bounds):
    assert pumps.rows(column="rpm", agg="count", by="none", **bounds) == [[None, "", 12]]
    assert len(pumps.rows(every="1s", fill="null", **bounds)) == 12


def test_floats_whose_sum_overflows_have_a_mean(shared_weftd):
    largest = 1.7976931348623157e308
    values = {"largest": [largest] * 300, "least": [-2.0**1023] * 300,
              "opposed": [2.0**1023] * 150 + [903] + [-2.0**1023] * 150}
    wanted = {"largest": [largest, None], "least": [-2.0**1023, None], "opposed": [3, 903]}
    for name, numbers in values.items():
        shared_weftd.write([{"sensor": "a", "time": T + at, "v": v} for at, v in enumerate(numbers)], table=name)
    for _ in ("in memory", "in blocks"):
        for name, (mean, total) in wanted.items():
            assert shared_weftd.rows(table=name, agg=["mean", "twmean", "sum"]) == [
                [None, "a", pytest.approx(mean), pytest.approx(mean), total]]
        shared_weftd.flush()


def test_the_mean_of_equal_numbers_is_that_number(shared_weftd):
    shared_weftd.write("\n".join(f"steady v=0.1 {T + at}" for at in range(3)))
    assert shared_weftd.rows(table="steady", agg="mean") == [[None, "", 0.1]]


@pytest.mark.parametrize("parameters", [{}, {"order": "time"}, {"via": "by_time"}, {"versions": 3}])
def test_latest_of_sensors_that_each_have_their_own_column(shared_weftd, parameters):
    shared_weftd.write("\n".join(f"own,sensor={at:04} c{at}={at} {T + at}" for at in range(3000)))
    rows = shared_weftd.rows("/v1/latest", table="own", shape="narrow", epoch="s", **parameters)
    assert rows == [[T + at, f"{at:04}", f"c{at}", at] for at in range(3000)]


@pytest.mark.parametrize("agg", ["mean", "last", "median", "twmean"])
def test_aggregates_of_sensors_that_each_have_their_own_column(shared_weftd, agg):
    shared_weftd.write("\n".join(f"apart,sensor={at:04} c{at}={at} {T + at}" for at in range(3000)))
    rows = shared_weftd.rows(table="apart", shape="narrow", agg=agg)
    assert rows == [[None, f"{at:04}", f"c{at}", at] for at in range(3000)]


def test_sensors_as_ndjson_and_csv(pumps):
    lines = pumps.get("/v1/sensors", format="ndjson", epoch="s", prefix="site=a").text.splitlines()
    assert list(map(json.loads, lines)) == [
        {"sensor": f"site=a,unit={unit}", "first": T, "last": T + 2, "attributes": {"site": "a", "unit": unit}}
        for unit in "01"]
    assert pumps.get("/v1/sensors", format="csv", epoch="s", limit=1).text.splitlines() == [
        "sensor,first,last,attributes", f'"site=a,unit=0",{T},{T + 2},"{{""site"":""a"",""unit"":""0""}}"']


def test_two_attributes_read_no_more_than_naming_their_sensors(shared_weftd):
    shared_weftd.write("\n".join(f"shelves,aisle={at % 100},bay={at // 100 % 100},id={at} kg={at} {T}"
                                 for at in range(100_000)))
    shared_weftd.flush()
    tagged = {"table": "shelves", "tag.aisle": 7, "tag.bay": 42}
    named = {"table": "shelves", "sensor": [f"aisle=7,bay=42,id={at}" for at in range(4207, 100_000, 10_000)]}
    assert sorted(row[2] for row in shared_weftd.rows(**tagged)) == list(range(4207, 100_000, 10_000))
    cost = shared_weftd.query(**tagged, explain=True)
    assert cost["bytes_read"] == shared_weftd.query(**named, explain=True)["bytes_read"]


def test_search_needs_every_word_in_any_case(pumps):
    assert [row[0] for row in pumps.rows("/v1/sensors", search=" UNIT=1  =b")] == ["site=b,unit=1"]


@pytest.mark.parametrize("parameters, says", [
    ({"colum": "bar"}, '"column"'), ({"column": "barr"}, '"bar"'), ({"column": "cfg:*"}, "family"),
    ({"tag.sit": "a"}, '"site"'), ({"filter": "rmp>1"}, "filter"), ({"filter": "rpm"}, "temperature>30"),
    ({"filter": "rpm=>1"}, "filter"), ({"from": "yesterday"}, "from"), ({"tz": "Mars/Olympus"}, "tz"),
    ({"limit": -1}, "limit"), ({"shape": "tall"}, "wide"), ({"agg": "avg"}, "mean"), ({"agg": "p101"}, "p99.9"),
    ({"agg": ["min", "min"]}, "twice"), ({"every": "0s"}, "every"), ({"every": "1.5mo"}, "whole number"),
    ({"every": "1month"}, "3mo"), ({"every": "2years"}, "1y"), ({"every": "1day"}, "d or w"),
    ({"every": "1m", "by": "room"}, "room"), ({"by": "site"}, "agg="), ({"fill": "previous"}, "every="),
    ({"every": "1m", "fill": "nan"}, "fill"), ({"via": "index"}, "by_time"),
    ({"from": "9999-12-31"}, "2261"), ({"to": "0001-01-01"}, "1678")])
def test_a_mistake_is_named(pumps, parameters, says):
    pumps.get("/v1/readings", **parameters).expect(400, says)


def test_an_unknown_table_says_how_to_find_the_others(pumps):
    pumps.get("/v1/readings", table="nothing-like-it").expect(404, "GET /v1/tables")


def test_what_is_too_large_is_refused_at_once(pumps):
    pumps.get("/v1/readings", every="1ms", fill="null", from_=0).expect(413, "wider every=")
    pumps.get("/v1/readings", every="1ns", agg="twmean").expect(413, "wider every=")
    pumps.write("\n".join(f"broad,n={sensor} " + ",".join(f"c{column}=1" for column in range(400))
                          for sensor in range(251)))
    pumps.get("/v1/readings", table="broad", shape="wide").expect(413, "100000 columns")


@pytest.mark.parametrize("query", [
    "", "dry_run=false", "prefix=", "prefix=&column=bar", "senser=x&column=bar", "tag.sit=a", "tag.=a", "column=",
    "column=barr", "column_from=", "column_from=a", "from=", "to=", "at=", f"at={T}&from=0", "filter=", "filter=bar!=",
    "filter=barr>0", "column=bar&limit=1", "column=bar&dry_run=yes", "column=bar&dry_run=", "column=bar&dryrun=true",
    "prefix=x&prefix=site", "column=bar&to=1735732800000&precision=s", "search=site"])
def test_a_slip_never_widens_a_delete(pumps, query):
    pumps.delete("/v1/readings?" + query).expect(400)
    assert len(pumps.rows(shape="narrow")) == 24


@pytest.mark.parametrize("parameters, events", [
    ({"tag.site": "a", "column": "x", "filter": "y>1"},
     [{"sensor": "n=2,site=a", "x": 3}, {"sensor": "moved", "x": 7}]),
    ({"sensor": "moved", "shape": "narrow"},
     [{"sensor": "moved", "column": "x", "value": 7}, {"sensor": "moved", "column": "y", "value": 8}])])
def test_live_sends_the_matching_cells(shared_weftd, parameters, events):
    shared_weftd.write(f"heard,sensor=moved x=0 {T}")
    shared_weftd.put("/v1/sensors/moved", {"site": "a"}, table="heard")
    connection = shared_weftd.connect()
    connection.request("GET", with_query("/v1/live", parameters | {"table": "heard", "epoch": "s"}))
    stream = connection.getresponse()
    lines = ["heard,n=1,site=a x=1,y=1", "heard,n=2,site=a x=3,y=4", "heard,site=b x=5,y=6", "other,site=a x=5,y=6"]
    body = [f"{line} {T}" for line in lines]
    body += ["heard,sensor=moved x=9,y=9 4102444800", f"heard,sensor=moved x=7,y=8 {T}"]
    shared_weftd.post("/v1/readings", "\n".join(body)).expect(400, "max_future")
    data = (json.loads(line[5:]) for line in stream if line.startswith(b"data:"))
    assert [next(data) for _ in events] == [{"time": T} | event for event in events]
    connection.close()
