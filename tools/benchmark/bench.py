"""One run of the benchmark: its options, and the measurements that its sections share."""

import http.client
import os
import re
import resource
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .datasets import Dataset, DatasetCache, Recipe
from .influx import Influx
from .minio import MinIO
from .questions import FLEET_SECONDS
from .report import INFLUX, VICTORIA, WEFT, Beats, Report, Row
from .sender import Sender
from .server import HOST, Server
from .victoria import Victoria
from .weft import Weft

WIDEST_GAP = 5  # How many times its baseline's cost any feature may take.

Section = Callable[["Bench"], None]  # Its docstring is its title.


def near(baseline: Row) -> Beats:
    return Beats(1 / WIDEST_GAP, WEFT, baseline)


@dataclass(frozen=True)
class Options:
    servers: list[str]
    scale: float
    only: str
    bin: Path
    weftd: Path
    folder: Path
    perf: bool
    query_seconds: float
    soak_seconds: float


@dataclass
class Cost:
    cpu_seconds: float = 0
    wall_seconds: float = 0

    def cpu_ns_each(self, count: int) -> float:
        return self.cpu_seconds / count * 1e9


def _children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Bench:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.datasets = DatasetCache(options.folder / "datasets", options.bin / "weft-load")
        self.sender = Sender(options.bin / "weft-load")
        self.report = Report(options.folder / f"peers-{options.scale:g}.json")

    def run(self, section: Section) -> None:
        start = time.monotonic()
        self.report.start_section(str(section.__doc__))
        with self.attempt(section.__name__):
            section(self)
        print(f"({section.__name__} took {time.monotonic() - start:.0f} s)", file=sys.stderr)

    def scaled(self, count: int, least: int = 1) -> int:
        return max(least, round(count * self.options.scale))

    def fleet_recipe(self, trucks: int = 1000, generator: str = "fleet") -> Recipe:
        return Recipe(generator, self.scaled(trucks, least=2), FLEET_SECONDS // 10)

    def wants(self, work: str) -> bool:
        return re.search(self.options.only, work, re.IGNORECASE) is not None

    def weft(self, *flags: str, settings: str = "") -> Weft:
        return Weft(self.options.folder / "weft", self.options.weftd, list(flags), settings)

    def servers(self, *names: str) -> Iterator[Server]:
        """Those of the named servers that this run includes, not yet started. Only one is to run at a time."""
        peers = {VICTORIA: Victoria, INFLUX: Influx}
        for name in names:
            if name in self.options.servers:
                yield self.weft() if name == WEFT else peers[name](self.options.folder / name.lower())

    @contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        """Reports a server's refusal or death within the block as a failure, and lets the run go on."""
        try:
            yield
        except (RuntimeError, OSError, subprocess.SubprocessError, http.client.HTTPException) as error:
            self.report.fail(f"{what}: {error}")

    @contextmanager
    def measuring(self, server: Server, work: str) -> Iterator[Cost]:
        """What the block costs the server. The figures are there once it ends."""
        cost = Cost()
        with self._profiling(server, work):
            cpu, wall = server.cpu_seconds(), time.perf_counter()
            yield cost
            cost.wall_seconds = time.perf_counter() - wall
            cost.cpu_seconds = server.cpu_seconds() - cpu

    def ingest(self, server: Server, data: Dataset, work: str, target: str = "") -> Cost:
        """Posts `data` in bulk and flushes it."""
        with self.measuring(server, work) as cost:
            posting_seconds = self.sender.post(server, data, target=target)
            flush_start = time.perf_counter()
            server.flush()
            flush_seconds = time.perf_counter() - flush_start
        return Cost(cost.cpu_seconds, posting_seconds + flush_seconds)

    def run_client(
        self, weft: Weft, work: str, *arguments: object, output: Path = Path(os.devnull), s3: MinIO | None = None
    ) -> Cost:
        """Runs `weft`. Its CPU is counted with the daemon's."""
        command = [str(part) for part in (self.options.bin / "weft", *arguments)]
        environment = (s3.environment() if s3 else dict(os.environ)) | {"WEFT_URL": f"http://{HOST}:{weft.port}"}
        with output.open("wb") as out, self.measuring(weft, work) as cost:
            before = _children_cpu_seconds()
            done = subprocess.run(command, env=environment, stdout=out, stderr=subprocess.PIPE)
            client_seconds = _children_cpu_seconds() - before
        if done.returncode != 0:
            raise RuntimeError(f"{' '.join(command)} exited with {done.returncode}: {done.stderr.decode()[-500:]}")
        return Cost(cost.cpu_seconds + client_seconds, cost.wall_seconds)

    def check_count(self, server: Server, tables: list[str], values: int) -> None:
        """Raises unless Weft holds as many values as were sent."""
        if isinstance(server, Weft) and (held := server.count_values(tables)) != values:
            raise RuntimeError(f"Weft holds {held:,} values of the {values:,} sent")

    def median_seconds(self, server: Server, work: str, targets: list[str]) -> float:
        with self._profiling(server, work):
            return statistics.median(self.sender.get(server, targets, self.options.query_seconds))

    @contextmanager
    def _profiling(self, server: Server, work: str) -> Iterator[None]:
        if not (self.options.perf and isinstance(server, Weft)):
            yield
            return
        output = self.options.folder / "perf" / (re.sub(r"\W+", "-", work.lower()).strip("-") + ".data")
        output.parent.mkdir(exist_ok=True)
        with subprocess.Popen(["perf", "record", "-q", "-N", "-o", output, "-p", str(server.process.pid)]) as perf:
            try:
                time.sleep(0.5)  # It gives no sign of having attached.
                yield
            finally:
                perf.send_signal(signal.SIGINT)
