"""InfluxDB 1.x. It cannot be told to flush or compact, so it is set to do both soon after writes stop."""

from typing import Any

from .questions import Answer, Question
from .report import INFLUX
from .server import HOST, Server, file_sizes, free_port, url, wait_until

DATABASE = "default"
COMPACT_AFTER_SECONDS = 3

SETTINGS = """
reporting-enabled = false
bind-address = "{host}:{backup_port}"
[meta]
dir = "{data}/meta"
[data]
dir = "{data}/data"
wal-dir = "{data}/wal"
query-log-enabled = false
cache-snapshot-write-cold-duration = "1s"
compact-full-write-cold-duration = "{compact_after}s"
[monitor]
store-enabled = false
[http]
bind-address = "{host}:{port}"
log-enabled = false
"""


def influxql_target(statement: str) -> str:
    return url("/query", db=DATABASE, epoch="ms", q=statement)


def influxql_series(server: Server, statement: str) -> list[dict[str, Any]]:
    (result,) = server.get_json(influxql_target(statement))["results"]
    if "error" in result:
        raise RuntimeError(f"{server.name} refused {statement}: {result['error']}")
    return list(result.get("series", []))


def _statement(question: Question) -> str:
    if question.latest:
        return f"SELECT last(*) FROM {question.table} GROUP BY *"
    conditions = [f"\"{key}\" = '{value}'" for key, value in question.sensor or ()]
    where = " AND ".join([*conditions, f"time >= {question.start}s", f"time < {question.end}s"])
    if question.every:
        (aggregate,) = question.aggregates
        selection = f"{aggregate}({question.column}) AS {question.column}"
        return f"SELECT {selection} FROM {question.table} WHERE {where} GROUP BY time({question.every}s), * fill(none)"
    return f"SELECT * FROM {question.table} WHERE {where} GROUP BY *"


class Influx(Server):
    name = INFLUX
    write_target = f"/write?db={DATABASE}"
    health_target = influxql_target(f'CREATE DATABASE "{DATABASE}"')

    def command(self) -> list[str]:
        settings = self.folder / "influxdb.conf"
        ports = {"port": self.port, "backup_port": free_port()}
        settings.write_text(SETTINGS.format(host=HOST, data=self.data, compact_after=COMPACT_AFTER_SECONDS, **ports))
        return ["influxd", "run", "-config", str(settings)]

    def flush(self) -> None:
        wait_until(lambda: not any(file_sizes(self.data / "wal")), "InfluxDB to empty its log")

    def compact(self) -> None:
        self.wait_until_idle(COMPACT_AFTER_SECONDS + 1)

    def disk_bytes(self) -> int:
        # Its series files are mostly holes.
        return sum(path.stat().st_size for path in self.data.rglob("*.tsm"))

    def target(self, question: Question) -> str:
        return influxql_target(_statement(question))

    def answer(self, question: Question) -> Answer:
        answer: Answer = {}
        for series in influxql_series(self, _statement(question)):
            tags = tuple(sorted(tag for tag in series["tags"].items() if tag[1]))
            for time, *values in series["values"]:
                for column, value in zip(series["columns"][1:], values):
                    if value is not None:
                        answer[tags, column.removeprefix("last_"), 0 if question.latest else time] = value
        return answer
