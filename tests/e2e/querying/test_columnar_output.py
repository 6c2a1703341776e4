"""Arrow and Parquet out: real readers find what the JSON result has, and Weft's own files load again."""
import random
import re

import pytest
from columnar_tools import run_peer

T = 1_717_200_000 * 10**9
FORMATS = "arrow", "parquet"
READERS = [("pyarrow", "arrow"), ("pyarrow", "parquet"), ("polars", "arrow"), ("polars", "parquet"),
           ("arrow-js", "arrow"), ("duckdb", "parquet")]
TYPES = f'''types,sensor=0001 float=-0.0,int=-9223372036854775808i,uint={2**64 - 1}u,bool=true,text="küche" {T + 1}
types,sensor=0002 float=1e308,int=7i,uint=0u,bool=false,text="" {T + 2}
types,sensor=0002 float=5e-324 {T + 3}'''
MIXED = f'''mixed,sensor=a numbers=1.5,level=2i,flag=true,odd=0.5,odd.text="its own" {T}
mixed,sensor=a numbers=2i,level="error",flag="true",odd=9007199254740993i {T + 1}
mixed,sensor=a numbers=3u,odd=true {T + 2}
mixed,sensor=b/c odd="true",Value=1,Column="x",device="y",time=5 {T + 3}
mixed odd="12" {T + 4}'''

QUERIES = {
    **{f"{table} {shape}": dict(table=table, shape=shape)
       for table in ("types", "mixed", "long") for shape in ("rows", "narrow", "wide")},
    **{f"latest {shape}": dict(path="/v1/latest", table="mixed", shape=shape) for shape in ("rows", "narrow", "wide")},
    "versions": dict(path="/v1/latest", table="long", versions=3, column=["level", "count"]),
    "narrow numbers": dict(table="long", shape="narrow", column=["level", "noise"]),
    "every table": dict(path="/v1/latest", table="*", shape="narrow"),
    "sensors": dict(path="/v1/sensors", table="types"),
    "by sensor, reversed": dict(table="long", order="sensor", desc=True),
    "a page": dict(table="long", limit=4001),
    "filtered": dict(table="long", filter="count>5000", column=["level", "note"]),
    "buckets": dict(table="long", every="10m", agg=["mean", "count", "last"], tz="Europe/Oslo"),
    "filled": dict(table="long", every="2s", fill="null", to=T + 600 * 10**9, column=["rare", "note"], agg="last"),
    "as of": dict(table="long", shape="wide", fill="previous", column="note"),
    "all time": dict(table="long", agg="count"),
    "computed": dict(table="types", compute="half=int/2"),
    "no rows": dict(table="types", to=T),
}


def long_lines(count):
    """Three sensors, with columns that are full, sparse, repetitive and random."""
    chance = random.Random(1)
    for i in range(count):
        fields = f"level={chance.randrange(400) / 10},noise={chance.random()},count={i}i,open={i % 200 < 100}"
        fields += f',note="note {chance.randrange(i + 1)}"' * (i % 3 == 0)
        fields += f",rare={chance.getrandbits(64)}u" * (i % 97 == 0)
        yield f"long,sensor=s{chance.randrange(3)} {fields} {T + i * 10**9 + chance.randrange(1000) * 10**6}"


@pytest.fixture(scope="module")
def stored(shared_weftd):
    shared_weftd.write("\n".join([TYPES, MIXED, *long_lines(6000)]))
    return shared_weftd


def download(weftd, form, path="/v1/readings", **parameters):
    return weftd.get(path, format=form, **parameters).expect(200).body


@pytest.fixture(scope="module", params=READERS, ids=" ".join)
def read_back(request, stored, tmp_path_factory):
    """The reader's name and its format, and for each query the name, type and cells of each column that it found."""
    reader, form = request.param
    peers = request.getfixturevalue("python_peers" if reader in ("pyarrow", "polars") else "node_peers")
    folder = tmp_path_factory.mktemp("files")
    files = [folder / f"{number}.{form}" for number in range(len(QUERIES))]
    for file, query in zip(files, QUERIES.values()):
        file.write_bytes(download(stored, form, **query))
    return reader, form, dict(zip(QUERIES, run_peer(peers("read"), reader, *files)))


def test_readers_find_what_json_has(stored, read_back):
    reader, _, tables = read_back
    for name, query in QUERIES.items():
        if query["table"] in ("mixed", "*") or name in ("types narrow", "long narrow"):
            continue  # They have NAME.text columns, which other tests write out or load again.
        wanted = stored.query(epoch="ns", **query)
        assert [column[0] for column in tables[name]] == wanted["columns"], name
        rows = [list(row) for row in zip(*(cells for _, _, cells in tables[name]))]
        for row in wanted["rows"]:
            if name == "sensors":
                row[3] = '{"sensor":"%s"}' % row[0]
            for place, (_, kind, _) in enumerate(tables[name]):
                if kind == "TIMESTAMP WITH TIME ZONE" and row[place]:  # DuckDB's has only microseconds.
                    row[place] -= row[place] % 1000
        assert rows == wanted["rows"], name


def test_each_column_has_its_cells_type(read_back):
    reader, form, tables = read_back
    time, sensor, *others = {
        "pyarrow": ["timestamp[ns, tz=UTC]", "dictionary<values=string, indices=int32, ordered=0>"
                    if form == "arrow" else "string",
                    "bool", "double", "int64", "string", "uint64"],
        "polars": ["Datetime(time_unit='ns', time_zone='UTC')", "Categorical" if form == "arrow" else "String",
                   "Boolean", "Float64", "Int64", "String", "UInt64"],
        "arrow-js": ["Timestamp<NANOSECOND, UTC>", "Dictionary<Int32, Utf8>", "Bool", "Float64", "Int64", "Utf8",
                     "Uint64"],
        "duckdb": ["TIMESTAMP WITH TIME ZONE", "VARCHAR", "BOOLEAN", "DOUBLE", "BIGINT", "VARCHAR", "UBIGINT"]}[reader]
    assert [kind for _, kind, _ in tables["types rows"]] == [time, sensor, *others]
    assert [kind for _, kind, _ in tables["sensors"]] == [sensor, time, time, others[3]]
    assert repr([cells for _, _, cells in tables["types rows"][1:]]) == repr(
        [["0001", "0002", "0002"], [True, False, None], [-0.0, 1e308, 5e-324], [-2**63, 7, None], ["küche", "", None],
         [2**64 - 1, 0, None]])
    assert form == "parquet" or "Europe/Oslo" in tables["buckets"][0][1]


def test_cells_that_do_not_fit_go_to_a_text_column(read_back):
    found = {name: cells for name, _, cells in read_back[2]["mixed rows"]}
    assert repr([found[name][:3] for name in ("numbers", "level", "level.text", "flag", "flag.text")]) == repr(
        [[1.5, 2.0, 3.0], [2, None, None], [None, "error", None], [True, None, None], [None, "true", None]])
    assert "numbers.text" not in found
    assert found["odd"] == [0.5, None, None, None, None] and found["odd.text"][0] == "its own"
    assert found["odd.text.text"] == [None, "9007199254740993", "true", '"true"', '"12"']
    narrow = {name: cells[:5] for name, _, cells in read_back[2]["types narrow"][2:]}
    assert narrow == {"column": ["bool", "float", "int", "text", "uint"], "value": [None, -0.0, -2.0**63, None, None],
                      "value.text": ["true", None, None, "küche", "18446744073709551615"]}


def cells_of(weftd, **table):
    """Python takes True for 1, so each cell says whether it is a bool."""
    return [(*row, isinstance(row[-1], bool)) for row in weftd.rows(shape="narrow", epoch="ns", **table)]


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("shape", ["rows", "narrow", "wide"])
@pytest.mark.parametrize("table", ["types", "mixed", "long"])
def test_its_own_files_load_again(stored, table, shape, form):
    copy = f"{table}-{shape}-{form}"
    stored.write(download(stored, form, table=table, shape=shape), namespace="copies", table=copy)
    assert cells_of(stored, namespace="copies", table=copy) == cells_of(stored, table=table)


@pytest.mark.parametrize("form", FORMATS)
def test_a_result_with_no_rows_loads_as_nothing(stored, form):
    assert stored.post("/v1/preview", download(stored, form, table="types", to=T)).expect(200).json["accepted"] == 0


@pytest.mark.parametrize("form", FORMATS)
def test_a_limit_leaves_its_cursor_in_the_metadata(stored, form):
    page = download(stored, form, table="types", limit=2)
    assert b"weft.next" in page
    cursor = re.search(rb"([0-9a-f]{2}){20,}(?![0-9a-f])", page)[0].decode()
    rest = download(stored, form, table="types", limit=2, cursor=cursor)
    assert b"weft.next" not in rest
    assert stored.post("/v1/preview", rest).json["rows"] == [["2024-06-01T00:00:00.000000003Z", "0002", 5e-324]]


@pytest.mark.parametrize("form", FORMATS)
def test_epoch_chooses_a_coarser_timestamp(stored, form):
    def first_time(epoch):
        return stored.post("/v1/preview",
                           download(stored, form, table="types", limit=1, epoch=epoch)).json["rows"][0][0]

    assert [first_time(epoch)
            for epoch in ("ms", "us", "ns")] == ["2024-06-01T00:00:00Z"] * 2 + ["2024-06-01T00:00:00.000000001Z"]


def test_the_accept_header_chooses_and_parquet_is_not_compressed_twice(stored):
    for media_type, encoding in (("application/vnd.apache.arrow.stream", "gzip"),
                                 ("application/vnd.apache.parquet", None)):
        reply = stored.get("/v1/readings", {"Accept": media_type, "Accept-Encoding": "gzip"}, table="long").expect(200)
        assert (reply.headers["Content-Type"], reply.headers["Content-Encoding"]) == (media_type, encoding)


@pytest.mark.parametrize("form", FORMATS)
def test_the_client_moves_a_table_through_a_pipe(stored, form):
    file = stored.client("query", "--table", "mixed", "--format", form, text=False).stdout
    done = stored.client("import", "-", "--namespace", "copies", "--table", f"piped-{form}", input=file, text=False)
    assert done.returncode == 0, done.stderr
    assert stored.rows(namespace="copies", table=f"piped-{form}") == stored.rows(table="mixed")


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("shape", ["rows", "narrow", "wide"])
def test_types_that_come_late_in_a_large_result_are_known_in_time(large, shape, form):
    copy = f"large-{shape}-{form}"
    large.write(download(large, form, table="large", shape=shape), namespace="copies", table=copy)
    late = dict(shape="narrow", epoch="ns", from_=T + 39_999 * 10**9)
    assert repr([row[1:] for row in large.rows(table=copy, namespace="copies", **late)[-4:]]) == repr(
        [["late", "count", True], ["late", "level", "error"], ["late", "note", 1], ["late", "other", 2**53 + 1]])
    totals = dict(agg=["count", "sum"])
    assert large.rows(table=copy, namespace="copies", **totals) == large.rows(table="large", **totals)


@pytest.fixture(scope="module")
def large(stored):
    lines = [f'large,sensor=s{i % 2} level={i % 10}.5,count={i}i,other=0.25,plain=1,note="n" {T + i * 10**9}'
             for i in range(40_000)]
    lines.append(f'large,sensor=late level="error",count=true,other={2**53 + 1}i,note=1i {T + 10**14}')
    stored.write("\n".join(lines))
    stored.flush()
    return stored
