"""Usage: read.py pyarrow|polars FILE... Prints, for each file, its columns' names, types and cells as JSON."""
import json
import sys


def with_pyarrow(file):
    import pyarrow.parquet
    if file.endswith("parquet"):
        table = pyarrow.parquet.ParquetFile(file, page_checksum_verification=True).read()
    else:
        table = pyarrow.ipc.open_stream(file).read_all()
    table.validate(full=True)
    return [(name, str(cells.type),
             (cells.cast("int64") if pyarrow.types.is_timestamp(cells.type) else cells).to_pylist())
            for name, cells in zip(table.column_names, table.columns)]


def with_polars(file):
    import polars
    frame = polars.read_parquet(file) if file.endswith("parquet") else polars.read_ipc_stream(file)
    return [(cells.name, str(cells.dtype), (cells.to_physical() if cells.dtype.is_temporal() else cells).to_list())
            for cells in frame]


reader, *files = sys.argv[1:]
json.dump([{"pyarrow": with_pyarrow, "polars": with_polars}[reader](file) for file in files], sys.stdout)
