"""Arrow and Parquet in: what real writers make is stored exactly, or refused by name."""
import gzip

import pytest
from columnar_tools import run_peer

T = 1_717_200_000
FORMATS = "arrow", "parquet"
TYPES = {"time": "2024-06-01T12:00:00.000001Z", "sensor": "0001", "bool": True, "int8": -128, "int64": -2**63,
         "uint8": 255, "uint32": 2**32 - 1, "uint64": 2**64 - 1, "float32": 1.5, "float64": 0.1, "text": "küche 007",
         "category": "on", "decimal": -21.3, "decimal64": 1234567890123.456, "decimal128": 2**53 + 1,
         "day": "2024-02-29",
         "clock": "18:30:00.25", "since": "2024-01-01T00:00:00.000000001", "id": "123e4567-e89b-12d3-a456-426614174000"}
LONG = [{"time": T + i, "sensor": f"s{i % 3}", "level": i / 4 if i % 7 else None, "count": i * i - 1000,
         "small": i % 100 - 50,
         "open": i % 3 == 0 if i % 5 else None, "note": f"a note on reading {i}" if i % 11 else None}
        for i in range(5000)]


def written_by(peers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("written")
    run_peer(peers("write"), cwd=folder)
    return folder


@pytest.fixture(scope="module")
def python_files(python_peers, tmp_path_factory):
    return written_by(python_peers, tmp_path_factory)


@pytest.fixture(scope="module")
def node_files(node_peers, tmp_path_factory):
    return written_by(node_peers, tmp_path_factory)


def records(weftd, **parameters):
    result = weftd.query(**parameters)
    return [dict(zip(result["columns"], row)) for row in result["rows"]]


@pytest.mark.parametrize("writers, count", [("python_files", 10), ("node_files", 2)])
def test_every_type_is_stored_exactly(request, shared_weftd, writers, count):
    files = list(request.getfixturevalue(writers).glob("types-*"))
    assert len(files) == count
    for file in files:
        shared_weftd.write(file.read_bytes(), table=file.name)
        assert records(shared_weftd, table=file.name) == [TYPES], file.name
        line = shared_weftd.get("/v1/readings", table=file.name, format="line", column=["bool", "int8", "uint8"]).text
        assert " bool=true,int8=-128i,uint8=255u " in line, file.name


@pytest.mark.parametrize("writers, count", [("python_files", 19), ("node_files", 4)])
def test_every_encoding_and_compression_is_read(request, shared_weftd, writers, count):
    files = list(request.getfixturevalue(writers).glob("long-*"))
    assert len(files) == count
    for file in files:
        shared_weftd.write(file.read_bytes(), table=file.name)
        assert records(shared_weftd, table=file.name, epoch="s") == LONG, file.name


@pytest.fixture(params=FORMATS)
def preview(request, shared_weftd, python_files):
    """Previews a file of write.py's, in each format."""
    return lambda name, **parameters: shared_weftd.post(
        "/v1/preview", (python_files / f"{name}.{request.param}").read_bytes(), **parameters)


def test_columns_that_are_not_flat_values_are_refused_unless_dropped(preview):
    preview("nested").expect(400, 'column "tags" holds lists')
    preview("binary").expect(400, 'column "blob" holds binary data')
    for reply in (preview("nested", drop=["tags", "place", "labels"]), preview("binary", keep="level")):
        assert reply.json["rows"] == [["2024-06-01T12:00:00Z", "a", 1.5]]


@pytest.mark.parametrize("name, says", [("brotli.parquet", "compression BROTLI"),
                                        ("duration.arrow", '"lasted" holds durations'),
                                        ("period.arrow", 'extension type "pandas.period"')])
def test_what_is_not_supported_is_refused_by_name(shared_weftd, python_files, name, says):
    shared_weftd.post("/v1/readings", (python_files / name).read_bytes()).expect(400, says)


def test_times_without_a_zone_are_on_the_clock_of_tz(preview):
    found = preview("local", tz="Europe/Oslo").json
    assert found["rows"] == [["2024-10-27T00:30:00Z", "7", 1], ["2024-10-27T01:30:00Z", "7", 2]]
    assert [error["line"] for error in found["errors"]] == [3, 4, 5]
    assert found["errors"][1]["reason"] == "the row has no time"


def test_time_sensor_and_columns_are_found_as_in_csv(preview):
    preview("date-and-clock").expect(400, "the file has no sensor")
    wide = preview("date-and-clock", shape="wide", column="litres").json
    assert wide["columns"] == ["time", "sensor", "litres"]
    assert wide["rows"] == [["2024-06-01T12:00:00Z", "east", 1.5], ["2024-06-01T12:00:00Z", "north", "off"]]
    assert preview("written-dates", sensor="b").json["rows"] == [["2024-02-01T00:00:00Z", "a", "1.5"],
                                                                 ["2024-02-13T00:00:00Z", "b", "n/a"]]
    assert preview("written-dates", sensor="b", numbers="level",
                   missing="n/a").json["rows"] == [["2024-02-01T00:00:00Z", "a", 1.5]]
    preview("seconds").expect(400, 'no time column (perhaps "at")')
    narrow = preview("seconds", time_key="at", column_key="name", value_key="reading").json
    assert (narrow["columns"][2:], narrow["rows"]) == (["level"], [["2024-06-01T12:00:00.5Z", "a", 2]])


def test_rows_that_disagree_are_refused_as_in_csv(preview):
    preview("conflict").expect(400, "duplicates=")
    assert preview("conflict", duplicates="keep").json["rows"][1] == ["2024-06-01T12:00:00.000000001Z", "a", 2]


def test_the_format_is_named_or_told_by_content_type(shared_weftd, python_files):
    parquet = (python_files / "types-pyarrow.parquet").read_bytes()
    shared_weftd.write(gzip.compress(parquet),
                       {"Content-Type": "application/vnd.apache.parquet", "Content-Encoding": "gzip"}, table="named")
    shared_weftd.write(parquet, format="parquet", table="named")
    shared_weftd.post("/v1/readings", parquet, format="arrow").expect(400, "does not start as Arrow does")
    shared_weftd.post("/v1/readings", parquet, format="csv").expect(400, "format=parquet")
    shared_weftd.post("/v1/readings", "time,v",
                      {"Content-Type": "application/vnd.apache.arrow.file"}).expect(400, "as Arrow does")


def test_a_damaged_file_stores_nothing(shared_weftd, python_files):
    spark = bytearray((python_files / "long-spark.parquet").read_bytes())
    spark[-8 - int.from_bytes(spark[-8:-4], "little") - 100] ^= 1
    shared_weftd.post("/v1/readings", bytes(spark), table="damaged", duplicates="last").expect(400,
                                                                                               "fails its checksum")
    stream = (python_files / "long-pyarrow.arrow").read_bytes()
    shared_weftd.post("/v1/readings", stream[:-100], table="damaged").expect(400, "damaged or cut short")
    shared_weftd.get("/v1/readings", table="damaged").expect(404)


def test_small_files_that_unpack_past_the_limits_are_refused(start_weftd, python_files):
    weftd = start_weftd("--memory", "64MiB")
    for name, says in (("many-rows.parquet", "past the limit"), ("much-text.arrow", "past the limit"),
                       ("large-pages.parquet", "too little memory to unpack")):
        weftd.post("/v1/readings", (python_files / name).read_bytes()).expect(413, says)
    weftd.get("/v1/readings").expect(404)
    done = weftd.client("import", python_files / "large-pages.parquet", "--dry-run", "--duplicates", "last")
    assert "would store 2000000 readings" in done.stderr


def test_the_client_imports_files_whatever_their_names(weftd, python_files, tmp_path):
    (tmp_path / "one.gz").write_bytes(gzip.compress((python_files / "long-spark.parquet").read_bytes()))
    for table, file in (("packed", tmp_path / "one.gz"), ("feather", python_files / "long-pandas.arrow")):
        done = weftd.client("import", file, "--table", table)
        assert "stored 5000 readings" in done.stderr
        assert records(weftd, table=table, epoch="s") == LONG
    assert "--drop COLUMN" in weftd.client("import", python_files / "nested.parquet").stderr
