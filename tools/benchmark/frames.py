"""Usage: frames.py URL. Times the ways from a query's URL to a pandas frame, and pyarrow's writing of Parquet.

It runs in an environment that has pandas and pyarrow, and prints its figures as JSON.
"""

import json
import sys
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any
from urllib.request import urlopen

pandas, pyarrow, parquet = map(import_module, ("pandas", "pyarrow", "pyarrow.parquet"))
RUNS = 5


def best_of(runs: int, work: Callable[[], Any]) -> tuple[Any, float, float]:
    """The result, and the least wall time and CPU time that it took."""
    walls, cpus = [], []
    for _ in range(runs):
        result = None
        wall, cpu = time.perf_counter(), time.process_time()
        result = work()
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    return result, min(walls), min(cpus)


def as_parquet(table: Any) -> Any:
    sink = pyarrow.BufferOutputStream()
    parquet.write_table(table, sink, compression="zstd")
    return sink.getvalue()


def measure(url: str) -> dict[str, float]:
    def from_csv() -> Any:
        return pandas.read_csv(f"{url}&format=csv", index_col="time", parse_dates=True)

    def from_arrow() -> Any:
        return pyarrow.ipc.open_stream(urlopen(f"{url}&format=arrow")).read_pandas().set_index("time")

    text, csv_seconds, _ = best_of(1, from_csv)
    frame, arrow_seconds, _ = best_of(RUNS, from_arrow)
    assert str(frame.index.dtype) == "datetime64[ns, UTC]" and (frame.index == text.index).all()
    pandas.testing.assert_frame_equal(frame.set_axis(text.index), text, check_dtype=False, check_categorical=False)
    del text, frame

    table = pyarrow.ipc.open_stream(urlopen(f"{url}&format=arrow")).read_all().combine_chunks()
    theirs, wall_seconds, cpu_seconds = best_of(RUNS, lambda: as_parquet(table))
    ours = urlopen(f"{url}&format=parquet").read()
    assert parquet.read_table(pyarrow.BufferReader(ours)).cast(table.schema).to_pandas().equals(table.to_pandas())
    return {"csv_seconds": csv_seconds, "arrow_seconds": arrow_seconds, "pyarrow_seconds": wall_seconds,
            "pyarrow_cpu_seconds": cpu_seconds, "pyarrow_bytes": theirs.size, "weft_bytes": len(ours)}


if __name__ == "__main__":
    json.dump(measure(sys.argv[1]), sys.stdout)
