"""The sections that time every feature, and how their costs grow with the data."""

from dataclasses import replace

from ..bench import Bench, Section
from ..report import WEFT, Row, rounded
from . import arithmetic, energy, followers, imports, inputs, interfaces, names, panels, reads, summaries, upkeep

SECTIONS: list[Section] = [
    *(interfaces.formats, interfaces.messages, imports.imports, inputs.inputs, followers.followers),
    *(reads.reads, arithmetic.arithmetic, summaries.summaries, panels.panels, energy.subqueries),
    *(names.listings, names.labels, names.renames, upkeep.deletes, upkeep.upkeep),
]
SMALLER_SCALE = 0.2
TIMES = 10


def _figures_at(bench: Bench, scale: float) -> dict[Row, float]:
    part = Bench(replace(bench.options, scale=scale, servers=[WEFT]))
    for section in SECTIONS:
        part.run(section)
    bench.report.failures += (f"at scale {scale:g}: {failure}" for failure in part.report.failures)
    return part.report.weft_figures()


def growth(bench: Bench) -> None:
    """The wide sections at 0.2 and at 2 times --scale: how each cost a value grows, worst first"""
    scale = bench.options.scale * SMALLER_SCALE
    small, large = _figures_at(bench, scale), _figures_at(bench, scale * TIMES)
    values = {row: TIMES if row.grows_with_scale else 1 for row in small if row in large}
    ratios = {row: large[row] / small[row] / values[row] for row in values}
    header = ["Work", f"Scale {scale:g}", f"Scale {scale * TIMES:g}", "Values behind the figure", "Cost a value"]
    lines = [
        [row.work, row.text(small[row]), row.text(large[row]), f"{values[row]}x", f"{rounded(ratios[row])}x"]
        for row in sorted(ratios, key=lambda row: -ratios[row])
    ]
    bench.report.append_table("Growth at ten times the data", header, lines)
