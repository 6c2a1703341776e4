"""Collects figures and prints them as Markdown tables, with ratios and targets."""

import json
import math
import sys
from dataclasses import dataclass
from pathlib import Path

WEFT, VICTORIA, INFLUX = "Weft", "VictoriaMetrics", "InfluxDB"
PEERS = (VICTORIA, INFLUX)


@dataclass(frozen=True)
class Beats:
    """Weft is to be `factor` times better than `server`'s figure in `row` (by default, the same row)."""

    factor: float | None
    server: str = VICTORIA
    row: "Row | None" = None


@dataclass(frozen=True)
class Within:
    """Weft's figure is to be no worse than `bound`."""

    bound: float


@dataclass(frozen=True)
class Row:
    work: str
    unit: str
    target: Beats | Within | None = Beats(None)
    more_is_better: bool = False
    grows_with_scale: bool = False  # Whether the figure is for a number of values in proportion to --scale.

    def text(self, figure: float) -> str:
        return f"{rounded(figure)} {self.unit}".strip()


def rounded(figure: float) -> str:
    """Three significant digits or a whole number, never with an exponent."""
    if figure == 0 or abs(figure) >= 100 or isinstance(figure, int):
        return f"{figure:,.0f}"
    return f"{figure:.{2 - math.floor(math.log10(abs(figure)))}f}"


def advantage_in_words(advantage: float) -> str:
    return f"{rounded(advantage)}x better" if advantage >= 1 else f"{rounded(1 / advantage)}x worse"


def target_in_words(factor: float) -> str:
    return "no worse" if factor == 1 else f"{factor:g}x better" if factor > 1 else f"at most {1 / factor:.3g}x worse"


def table(header: list[str], lines: list[list[str]]) -> str:
    return "\n".join("| " + " | ".join(cells) + " |" for cells in [header, ["---"] * len(header), *lines])


class Report:
    """A peer's figures are kept in `memory`, to stand in, marked, whenever that peer is not run."""

    def __init__(self, memory: Path) -> None:
        self.failures: list[str] = []
        self._memory = memory
        self._earlier: dict[str, float] = json.loads(memory.read_text()) if memory.exists() else {}
        self._figures: dict[str, float] = {}
        self._sections: dict[str, list[Row]] = {}
        self._rows: list[Row] = []
        self._appendix: list[str] = []

    def start_section(self, title: str) -> None:
        self._rows = self._sections.setdefault(title, [])

    def record(self, row: Row, server: str, figure: float) -> None:
        print(f"{server}: {row.work}: {row.text(figure)}", file=sys.stderr)
        if row not in self._rows:
            self._rows.append(row)
        self._figures[f"{server}: {row.work}"] = figure
        if server in PEERS:
            self._earlier[f"{server}: {row.work}"] = figure
            self._memory.write_text(json.dumps(self._earlier, indent=1))

    def weft_figures(self) -> dict[Row, float]:
        return {row: figure for rows in self._sections.values() for row in rows if (figure := self._figure(row, WEFT))}

    def append_table(self, title: str, header: list[str], lines: list[list[str]]) -> None:
        self._appendix += [f"## {title}", table(header, lines)]

    def fail(self, message: str) -> None:
        print(f"FAILED: {message}", file=sys.stderr)
        self.failures.append(message)

    def markdown(self) -> str:
        header = ["Work", WEFT, *PEERS, "Weft is", "Than", "Target", "Met"]
        parts = []
        for title, rows in self._sections.items():
            lines = [self._line(row) for row in rows]
            used = [i for i in range(len(header)) if any(line[i] for line in lines)]
            if lines:
                parts += [f"## {title}", table([header[i] for i in used], [[line[i] for i in used] for line in lines])]
        parts += self._appendix
        if any("†" in part for part in parts):
            parts.append("† From an earlier run at this scale.")
        if self.failures:
            parts += ["## Failures", "\n".join(f"- {failure}" for failure in self.failures)]
        return "\n\n".join(parts)

    def _line(self, row: Row) -> list[str]:
        return [row.work, *(self._cell(row, server) for server in (WEFT, *PEERS)), *self._verdict(row)]

    def _figure(self, row: Row, server: str) -> float | None:
        key = f"{server}: {row.work}"
        return self._figures.get(key, self._earlier.get(key))

    def _cell(self, row: Row, server: str) -> str:
        figure = self._figure(row, server)
        mark = "" if f"{server}: {row.work}" in self._figures else " †"
        return "" if figure is None else row.text(figure) + mark

    def _verdict(self, row: Row) -> list[str]:
        """The cells "Weft is", "Than", "Target" and "Met"."""
        ours, target = self._figure(row, WEFT), row.target
        if ours is None or target is None:
            return [""] * 4
        if isinstance(target, Within):
            met = ours >= target.bound if row.more_is_better else ours <= target.bound
            words = f"{'at least' if row.more_is_better else 'at most'} {target.bound:,g} {row.unit}".strip()
            return ["", "", words, "yes" if met else "**no**"]
        words = "" if target.factor is None else target_in_words(target.factor)
        theirs = self._figure(target.row or row, target.server)
        if not theirs or not ours:
            return ["", "", words, ""]
        advantage = ours / theirs if row.more_is_better else theirs / ours
        than = target.row.work if target.row and target.server == WEFT else target.server
        verdict = "" if target.factor is None else "yes" if advantage >= target.factor else "**no**"
        return [advantage_in_words(advantage), than, words, verdict]
