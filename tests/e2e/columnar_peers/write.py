"""Writes files with pyarrow, pandas and polars, into the current folder."""
import uuid
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal

import pandas
import polars
import pyarrow as pa
import pyarrow.parquet as pq

NOON = datetime(2024, 6, 1, 12)
# Spark's defaults: Snappy, INT96 times, small decimals as integers, checksums, and no Arrow schema.
AS_SPARK = dict(flavor="spark", version="1.0", store_decimal_as_integer=True, write_page_checksum=True,
                store_schema=False)


def write_stream(name, *tables, **options):
    with pa.ipc.new_stream(name, tables[0].schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        for table in tables:
            writer.write_table(table, max_chunksize=700)


def write_both(name, /, **columns):
    pq.write_table(pa.table(columns), f"{name}.parquet")
    write_stream(f"{name}.arrow", pa.table(columns))


def write_with_defaults(name, table):
    pq.write_table(table, f"{name}-pyarrow.parquet")
    write_stream(f"{name}-pyarrow.arrow", table)
    frame = table.to_pandas(types_mapper=pandas.ArrowDtype)
    frame.to_parquet(f"{name}-pandas.parquet")
    frame.to_feather(f"{name}-pandas.arrow")
    frame = polars.from_arrow(table.drop_columns("id") if "id" in table.schema.names else table)
    if "id" in table.schema.names:  # Polars has no UUIDs.
        frame = frame.with_columns(id=polars.lit(str(table["id"][0].as_py())))
    frame.write_parquet(f"{name}-polars.parquet")
    frame.write_ipc(f"{name}-polars-file.arrow")
    frame.write_ipc_stream(f"{name}-polars-stream.arrow")
    return frame


def write_types():
    cells = {
        "time": (NOON.replace(microsecond=1, tzinfo=timezone.utc), pa.timestamp("us", "Asia/Tokyo")),
        "sensor": ("0001", pa.large_string()), "bool": (True, pa.bool_()), "int8": (-128, pa.int8()),
        "int64": (-2**63, pa.int64()), "uint8": (255, pa.uint8()), "uint32": (2**32 - 1, pa.uint32()),
        "uint64": (2**64 - 1, pa.uint64()), "float32": (1.5, pa.float32()), "float64": (0.1, pa.float64()),
        "nan": (float("nan"), pa.float64()), "nothing": (None, pa.null()), "text": ("küche 007", pa.string()),
        "category": ("on", pa.dictionary(pa.int8(), pa.string())), "decimal": (Decimal("-21.3"), pa.decimal128(4, 1)),
        "decimal64": (Decimal("1234567890123.456"), pa.decimal128(18, 3)),
        "decimal128": (Decimal(2**53 + 1), pa.decimal128(38, 2)), "day": (date(2024, 2, 29), pa.date32()),
        "clock": (time(18, 30, 0, 250000), pa.time64("us")), "since": (1704067200000000001, pa.timestamp("ns")),
        "id": (uuid.UUID("123e4567-e89b-12d3-a456-426614174000").bytes, pa.uuid())}
    table = pa.table({name: pa.array([cell], kind) for name, (cell, kind) in cells.items()})
    write_with_defaults("types", table)
    pq.write_table(table, "types-integer-decimals.parquet", store_decimal_as_integer=True, use_dictionary=False)
    rarer = {"float32": pa.float16(), "decimal": pa.decimal32(4, 1), "decimal64": pa.decimal64(18, 3),
             "decimal128": pa.decimal256(60, 20), "day": pa.date64(), "clock": pa.time32("ms"),
             "text": pa.string_view()}
    write_both("types-rarer",
               **{name: table[name].cast(rarer[name]) if name in rarer else table[name] for name in cells})


def write_long():
    rows = range(5000)
    table = pa.table({
        "time": [datetime(2024, 6, 1) + timedelta(seconds=i) for i in rows], "sensor": [f"s{i % 3}" for i in rows],
        "level": [i / 4 if i % 7 else None for i in rows], "count": [i * i - 1000 for i in rows],
        "small": pa.array([i % 100 - 50 for i in rows], pa.int32()),
        "open": [i % 3 == 0 if i % 5 else None for i in rows],
        "note": [f"a note on reading {i}" if i % 11 else None for i in rows]})
    frame = write_with_defaults("long", table).with_columns(polars.col("sensor", "note").cast(polars.Categorical))
    frame.write_parquet("long-polars-categories.parquet", compression="lz4")
    frame.write_ipc("long-polars-categories.arrow", compression="zstd")
    pq.write_table(table, "long-spark.parquet", **AS_SPARK)
    small = dict(data_page_size=500, write_batch_size=77, row_group_size=1900)
    pq.write_table(table, "long-pages.parquet", compression="gzip", dictionary_pagesize_limit=2000, **small)
    pq.write_table(table, "long-v2.parquet", data_page_version="2.0", compression="zstd", **small)
    pq.write_table(table, "long-plain.parquet", use_dictionary=False, compression="none")
    encodings = {"time": "DELTA_BINARY_PACKED", "small": "DELTA_BINARY_PACKED", "count": "BYTE_STREAM_SPLIT",
                 "level": "BYTE_STREAM_SPLIT", "open": "RLE", "sensor": "DELTA_LENGTH_BYTE_ARRAY",
                 "note": "DELTA_BYTE_ARRAY"}
    pq.write_table(table, "long-deltas.parquet", use_dictionary=False, column_encoding=encodings,
                   data_page_version="2.0", **small)
    notes = table["note"].combine_chunks()
    growing = [table.slice(first, 1000).set_column(6, "note", notes[:first + 1000].dictionary_encode()[first:])
               for first in range(0, 5000, 1000)]
    write_stream("long-dictionary-deltas.arrow", *growing, emit_dictionary_deltas=True, compression="lz4")
    write_stream("long-dictionary-replaced.arrow", *growing)
    plain = table.to_pandas().astype({"sensor": "category", "open": "boolean"})
    plain.set_index("time").rename_axis(None).to_parquet("long-pandas-unnamed-index.parquet")
    plain.set_index(["sensor", "time"]).to_parquet("long-pandas-two-indexes.parquet")
    plain.sample(frac=1, random_state=1).to_parquet("long-pandas-shuffled.parquet")


def write_cases():
    one = dict(time=[NOON], sensor=["a"], level=[1.5])
    write_both("nested", tags=[["x"]], place=[{"name": "roof", "floors": [1, 2]}],
               labels=pa.array([[("k", "v")]], pa.map_(pa.string_view(), pa.string())), **one)
    write_both("binary", blob=[b"\xff"], **one)
    pq.write_table(pa.table(one), "brotli.parquet", compression="brotli")
    write_stream("duration.arrow", pa.table(one | {"lasted": [timedelta(1)]}))
    pandas.DataFrame(one | {"month": pandas.period_range("2024-06", periods=1, freq="M")}).to_feather("period.arrow")
    write_both("local",
               when=[datetime(2024, 10, 27, 2, 30)] * 2 + [datetime(2024, 3, 31, 2, 30), None, datetime(9999, 1, 1)],
               device_id=[7] * 5, level=[1, 2, 3, 4, 5])
    write_both("date-and-clock", Date=[NOON.date()], Time=[NOON.time()], east=[1.5], west=[None], north=["off"])
    write_both("written-dates", Date=["01/02/2024", "13/02/2024"], sensor=["a", None], level=["1.5", "n/a"])
    write_both("seconds", at=[1717243200.5], sensor=["a"], name=["level"], reading=[2])
    write_both("conflict", time=[NOON, NOON], sensor=["a", "a"], level=[1, 2])
    rows = 4_000_000
    many = pa.table({"time": pa.repeat(NOON, rows), "sensor": pa.repeat("a", rows), "level": pa.repeat(1, rows)})
    pq.write_table(many, "many-rows.parquet")
    one_page = many.slice(0, 2_000_000)
    pq.write_table(one_page, "large-pages.parquet", compression="zstd", use_dictionary=False, row_group_size=rows,
                   data_page_size=1 << 30, max_rows_per_page=rows)
    text = pa.DictionaryArray.from_arrays(pa.repeat(0, 100_000), ["x" * 60_000])
    write_stream("much-text.arrow", many.slice(0, 100_000).append_column("note", text), compression="zstd")


write_types()
write_long()
write_cases()
