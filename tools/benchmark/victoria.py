"""VictoriaMetrics, which keeps a line's field as the series MEASUREMENT_FIELD."""

import json
import re

from .datasets import Tags
from .questions import Answer, Question
from .report import VICTORIA
from .server import HOST, Server, file_sizes, url, wait_until

FUNCTIONS = {"min": "min_over_time", "mean": "avg_over_time", "max": "max_over_time", "increase": "increase"}
AGGREGATES = {function: aggregate for aggregate, function in FUNCTIONS.items()}


def _just_before(time: int) -> str:
    """Its ranges and windows include their end, so each ends a millisecond early."""
    return f"{time - 1}.999"


def _series(question: Question, labels: dict[str, str]) -> tuple[Tags, str]:
    column = labels.pop("__name__", question.column).removeprefix(f"{question.table}_")
    if "rollup" in labels:
        column += f".{AGGREGATES[labels.pop('rollup')]}"
    return tuple(sorted(labels.items())), column


def _rollup(aggregates: tuple[str, ...], windows: str) -> str:
    """Several are worked out in one pass, and labelled `rollup`."""
    functions = [FUNCTIONS[aggregate] for aggregate in aggregates]
    if len(functions) == 1:
        return f"{functions[0]}({windows})"
    return f"aggr_over_time(({','.join(map(json.dumps, functions))}), {windows})"


class Victoria(Server):
    name = VICTORIA

    def command(self) -> list[str]:
        return [
            "victoria-metrics",
            f"-httpListenAddr={HOST}:{self.port}",
            f"-storageDataPath={self.data}",
            "-retentionPeriod=100y",
            "-search.disableCache",
            "-http.connTimeout=24h",
        ]

    def flush(self) -> None:
        self.request("GET", "/internal/force_flush")

    def compact(self) -> None:
        self.request("GET", "/internal/force_merge")
        self.wait_until_idle(1)
        wait_until(lambda: re.search(rb"^vm_active_force_merges 0$", self.request("GET", "/metrics"), re.M), "a merge")

    def disk_bytes(self) -> int:
        return sum(file_sizes(self.data / "data") + file_sizes(self.data / "indexdb"))

    def target(self, question: Question) -> str:
        table = question.table
        name = f'__name__="{table}_{question.column}"' if question.every else f'__name__=~"{table}_.*"'
        series = "{" + ",".join([name, *(f'{key}="{value}"' for key, value in question.sensor or ())]) + "}"
        end = _just_before(question.end)
        if question.latest:
            return url("/api/v1/query", query=f"last_over_time({series}[{question.end - question.start}s])", time=end)
        if question.every:
            query = _rollup(question.aggregates, f"{series}[{question.every}s]")
            start = _just_before(question.start + question.every)
            return url("/api/v1/query_range", query=query, start=start, end=end, step=question.every, nocache=1)
        return url("/api/v1/export", **{"match[]": series}, start=question.start, end=end)

    def answer(self, question: Question) -> Answer:
        body = self.request("GET", self.target(question))
        if question.latest:
            results = json.loads(body)["data"]["result"]
            return {(*_series(question, result["metric"]), 0): float(result["value"][1]) for result in results}
        answer: Answer = {}
        if question.every:
            for result in json.loads(body)["data"]["result"]:
                series = _series(question, result["metric"])
                for window_end, value in result["values"]:
                    answer[(*series, (round(window_end) - question.every) * 1000)] = float(value)
        else:
            for result in map(json.loads, body.splitlines()):
                series = _series(question, result["metric"])
                answer.update(((*series, time), value) for time, value in zip(result["timestamps"], result["values"]))
        return answer
