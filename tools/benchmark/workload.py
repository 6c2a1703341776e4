"""One dataset given to each server in turn: what it costs to take in and keep, and how fast it is read."""

from dataclasses import dataclass, field

from .bench import Bench
from .datasets import Dataset, Recipe
from .questions import Answer, Asker, Kind, Question, disagreement
from .report import Beats, Row, Within
from .server import Server

SENSORS_ASKED = 100
MOST_RUNS = 1000


@dataclass(frozen=True)
class Workload:
    recipe: Recipe
    queries: dict[Kind, Row]
    whole: Question = Question(None)  # Its table, its times, and the column to aggregate.
    prefix: str = ""  # Tells its rows from those of other workloads.
    cpu: Beats = Beats(None)
    wall: Beats = Beats(None)
    memory: Beats = Beats(None)
    disk: Beats | Within = Beats(None)


@dataclass
class Agreement:
    """Holds every answer to a question against the first one given."""

    bench: Bench
    _first: dict[Question, tuple[str, Answer]] = field(default_factory=dict)

    def check(self, server: Server, question: Question, source: str) -> None:
        answer = server.answer(question)
        first_source, first = self._first.setdefault(question, (source, answer))
        if difference := disagreement(first, answer):
            self.bench.report.fail(f"{question}: {first_source} against {source}: {difference}")


def time_question(bench: Bench, server: Server, row: Row, kind: Kind, asker: Asker) -> None:
    targets = [server.target(kind(asker)) for _ in range(MOST_RUNS)]
    bench.report.record(row, server.name, bench.median_seconds(server, row.work, targets) * 1e3)


def load(bench: Bench, server: Server, workload: Workload, data: Dataset) -> None:
    cost = bench.ingest(server, data, f"{workload.prefix}ingest")
    for work, unit, target, figure in (
        ("Ingest CPU, through the final flush", "s", workload.cpu, cost.cpu_seconds),
        ("Ingest CPU a value", "ns", Beats(None), cost.cpu_ns_each(data.values)),
        ("Ingest wall time", "s", workload.wall, cost.wall_seconds),
        ("Peak memory", "MiB", workload.memory, server.peak_memory_mib()),
    ):
        bench.report.record(Row(workload.prefix + work, unit, target), server.name, figure)


def _compact(bench: Bench, server: Server, workload: Workload, data: Dataset) -> None:
    with bench.measuring(server, f"{workload.prefix}compaction"):
        server.compact()
    for work, unit, target, total in (
        ("CPU a value, through full compaction", "ns", Beats(None), server.cpu_seconds() * 1e9),
        ("Disk a value, compacted", "B", workload.disk, server.disk_bytes()),
        ("Written to disk a value, through full compaction", "B", Beats(None), server.bytes_written()),
    ):
        bench.report.record(Row(workload.prefix + work, unit, target), server.name, total / data.values)


def compare(bench: Bench, workload: Workload, *servers: str) -> None:
    data = bench.datasets.get(workload.recipe)
    sensors = data.first_sensors(SENSORS_ASKED)
    agreement = Agreement(bench)
    for server in bench.servers(*servers):
        with bench.attempt(server.name), server:
            load(bench, server, workload, data)
            _compact(bench, server, workload, data)
            for kind, row in workload.queries.items():
                if bench.wants(row.work):
                    agreement.check(server, kind(Asker(sensors, workload.whole)), server.name)
                    time_question(bench, server, row, kind, Asker(sensors, workload.whole))
            bench.check_count(server, data.tables, data.values)
