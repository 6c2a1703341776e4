"""Arrow and Parquet, beside CSV and pyarrow."""

import json
import subprocess
from pathlib import Path

from conda_forge import ANALYSIS_PACKAGES, install

from ..bench import Bench, Cost
from ..datasets import Recipe
from ..report import WEFT, Beats, Row, Within
from ..server import HOST, url
from ..weft import Weft

FRAMES = Path(__file__).resolve().parents[1] / "frames.py"
RUNS = 5


def _cost(bench: Bench, weft: Weft, work: str, target: str) -> Cost:
    with bench.measuring(weft, work) as cost:
        seconds = bench.sender.get(weft, [target] * RUNS, 60)
    return Cost(cost.cpu_seconds / len(seconds), min(seconds))


def _compare(bench: Bench, python: Path, name: str, recipe: Recipe) -> None:
    def record(work: str, unit: str, figure: float, target: Beats | Within | None = None) -> Row:
        row = Row(f"{name}: {work}", unit, target)
        bench.report.record(row, WEFT, figure)
        return row

    data = bench.datasets.get(recipe)
    with bench.weft() as weft:
        bench.sender.post(weft, data)
        weft.compact()
        target = url("/v1/readings", table=data.tables[0])
        values = weft.count_values(data.tables[:1])
        arrow, parquet = (_cost(bench, weft, f"{name} {form}", f"{target}&format={form}")
                          for form in ("arrow", "parquet"))
        command = [str(python), "-I", str(FRAMES), f"http://{HOST}:{weft.port}{target}"]
        peer = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)

    record("values", "", values)
    csv = record("into pandas as CSV", "s", peer["csv_seconds"])
    record("into pandas as Arrow", "s", peer["arrow_seconds"], Beats(20, WEFT, csv))
    record("query as Arrow, CPU a value", "ns", arrow.cpu_ns_each(values), Within(6))
    theirs = record("pyarrow writes Parquet from memory", "s", peer["pyarrow_seconds"])
    record("query as Parquet", "s", parquet.wall_seconds, Beats(1, WEFT, theirs))
    theirs = record("pyarrow writes Parquet, CPU a value", "ns", peer["pyarrow_cpu_seconds"] / values * 1e9)
    record("query as Parquet, CPU a value", "ns", parquet.cpu_ns_each(values), Beats(1, WEFT, theirs))
    theirs = record("pyarrow's Parquet, bytes a value", "B", peer["pyarrow_bytes"] / values)
    record("Weft's Parquet, bytes a value", "B", peer["weft_bytes"] / values, Beats(1, WEFT, theirs))


def columnar(bench: Bench) -> None:
    """Arrow and Parquet of 20 million values, beside CSV and pyarrow"""
    python = install(*ANALYSIS_PACKAGES) / "python"
    recipes = {
        "Hosts": Recipe("hosts", 100, bench.scaled(20_000)),
        "Trucks": Recipe("trucks", 100, bench.scaled(22_500)),
        "Building": Recipe("building", 100, bench.scaled(33_334)),
    }
    for name, recipe in recipes.items():
        if bench.wants(name):
            _compare(bench, python, name, recipe)
