"""Weft, on its default settings."""

import re
import socket
from pathlib import Path

from .datasets import parse_tags, sensor_id
from .questions import Answer, Question
from .report import WEFT
from .server import HOST, Server, free_port, url


class Weft(Server):
    name = WEFT

    def __init__(self, folder: Path, program: Path, flags: list[str], settings: str = "") -> None:
        super().__init__(folder)
        self.udp_port = free_port(socket.SOCK_DGRAM)
        self._command = [str(program), "--data", str(self.data), *flags]
        self._takes_udp = "--read-only" not in flags
        if settings:
            (folder / "weft.toml").write_text(settings)
            self._command += ["--config", str(folder / "weft.toml")]

    def command(self) -> list[str]:
        udp = ["--udp", f"{HOST}:{self.udp_port}"] if self._takes_udp else []
        return [*self._command, "--http", f"{HOST}:{self.port}", *udp]

    def stop(self) -> None:
        self.process.terminate()
        if self.process.wait() != 0:
            raise RuntimeError(f"Weft exited with {self.process.returncode}; see {self.folder / 'log'}")

    def flush(self) -> None:
        self.request("POST", "/v1/admin/flush")

    def compact(self) -> None:
        self.request("POST", "/v1/admin/compact")

    def metric(self, name: str) -> float:
        found = re.search(rf"^{name} (\S+)", self.request("GET", "/metrics").decode(), re.MULTILINE)
        if not found:
            raise RuntimeError(f"Weft has no metric {name}")
        return float(found[1])

    def count_values(self, tables: list[str]) -> int:
        answers = (self.get_json(url("/v1/readings", table=table, agg="count", by="none")) for table in tables)
        return sum(count or 0 for answer in answers for row in answer["rows"] for count in row[2:])

    def target(self, question: Question) -> str:
        if question.latest:
            return url("/v1/latest", table=question.table, epoch="ms")
        return url(
            "/v1/readings",
            table=question.table,
            sensor=question.sensor and sensor_id(question.sensor),
            from_=question.start,
            to=question.end,
            column=question.every and question.column,
            agg=question.every and list(question.aggregates),
            every=question.every and f"{question.every}s",
            epoch="ms",
        )

    def answer(self, question: Question) -> Answer:
        result = self.get_json(self.target(question))
        tags = {sensor: parse_tags(sensor) for sensor in {row[1] for row in result["rows"]}}
        return {
            (tags[sensor], column, 0 if question.latest else time): value
            for time, sensor, *values in result["rows"]
            for column, value in zip(result["columns"][2:], values)
            if value is not None
        }
