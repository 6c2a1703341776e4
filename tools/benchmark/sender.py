"""Drives weft-load, the program that sends the load and times the answers."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .datasets import Dataset, Recipe
from .server import Server

BULK_CONNECTIONS = 4


class Sender:
    def __init__(self, program: Path) -> None:
        self._program = program

    def post(
        self,
        server: Server,
        data: Dataset,
        *,
        connections: int = BULK_CONNECTIONS,
        target: str = "",
        encoding: str = "identity",
        bodies: range | None = None,
    ) -> float:
        """Posts the bodies in order, and returns the seconds until the last answer."""
        bodies = range(data.bodies) if bodies is None else bodies
        request = [server.port, connections, target or server.write_target, encoding]
        result = json.loads(self._run("post", *request, data.path, bodies.start, bodies.stop))
        if result["retries"]:
            print(f"({server.name} was too busy for {result['retries']:,} requests, sent again)", file=sys.stderr)
        return float(result["seconds"])

    def stream(self, server: Server, recipe: Recipe) -> int:
        """Posts readings as they are generated, and returns how many values they held."""
        request = [server.port, BULK_CONNECTIONS, server.write_target, "identity"]
        return int(json.loads(self._run("stream", *request, *recipe.arguments()))["values"])

    def datagrams(self, port: int, data: Dataset, per_second: int) -> float:
        """Sends each body as a datagram, and returns the seconds taken."""
        return float(json.loads(self._run("udp", port, per_second, data.path))["seconds"])

    def get(self, server: Server, targets: list[str], limit_seconds: float) -> list[float]:
        """The seconds that each target took, up to its answer's last byte. Stops early at the limit."""
        return self.get_from(server.port, targets, limit_seconds)

    def get_from(self, port: int, targets: list[str], limit_seconds: float) -> list[float]:
        return [float(line) for line in self._run("get", port, 0, limit_seconds, lines=targets).split()]

    @contextmanager
    def getting(self, server: Server, targets: list[str], pause_seconds: float, log: Path) -> Iterator[list[float]]:
        """Gets the targets while the block runs. Afterwards the list holds the seconds that each took."""
        seconds: list[float] = []
        command = [str(part) for part in (self._program, "get", server.port, pause_seconds, 600)]
        with log.open("w") as out, subprocess.Popen(command, stdin=subprocess.PIPE, stdout=out, text=True) as process:
            assert process.stdin
            try:
                with process.stdin:
                    process.stdin.write("\n".join(targets))
                yield seconds
            finally:
                process.terminate()
        if process.returncode > 0:
            raise RuntimeError("a query failed under load")
        seconds += map(float, log.read_text().split())

    def _run(self, *arguments: object, lines: list[str] | None = None) -> str:
        command = [str(part) for part in (self._program, *arguments)]
        done = subprocess.run(command, input="\n".join(lines or []), capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(done.stderr.strip())
        return done.stdout
