"""Generated readings, as files of request bodies that are made once and kept."""

import hashlib
import json
import os
import shutil
import struct
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass
from pathlib import Path

START = 1_735_689_600  # 2025-01-01T00:00:00Z
MINUTE, HOUR, DAY = 60, 3600, 86400
ONE_READING = 0  # As `body_bytes`.
_LENGTH = struct.Struct("=I")

Tags = tuple[tuple[str, str], ...]


def parse_tags(text: str) -> Tags:
    return tuple(sorted((key, value) for key, _, value in (tag.partition("=") for tag in text.split(","))))


def sensor_id(tags: Tags) -> str:
    return ",".join(f"{key}={value}" for key, value in tags)


@dataclass(frozen=True)
class Recipe:
    """The DATA arguments of weft-load."""

    generator: str
    sensors: int
    steps: int
    start: int = START
    format: str = "line"
    body_bytes: int = 1 << 20

    def arguments(self) -> list[str]:
        return [str(part) for part in astuple(self)]


@dataclass(frozen=True)
class Dataset:
    path: Path
    values: int
    bodies: int
    tables: list[str]

    def read_bodies(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            while length := file.read(_LENGTH.size):
                yield file.read(_LENGTH.unpack(length)[0])

    def with_bodies(self, path: Path, bodies: Iterable[bytes]) -> "Dataset":
        """The same readings in another encoding, written to `path`."""
        with path.open("wb") as file:
            file.writelines(_LENGTH.pack(len(body)) + body for body in bodies)
        return Dataset(path, self.values, self.bodies, self.tables)

    def first_sensors(self, count: int) -> list[Tags]:
        """Sensors of the first body of line protocol, apart from those that stand for a report with a tag lost."""
        lines = next(self.read_bodies()).decode().splitlines()
        sensors = list(dict.fromkeys(parse_tags(line.split(" ")[0].partition(",")[2]) for line in lines))
        whole = max(map(len, sensors))
        return [tags for tags in sensors if len(tags) == whole][:count]


class DatasetCache:
    """Holds what the present `generator` program has made, and drops what any other made."""

    def __init__(self, folder: Path, generator: Path) -> None:
        self._generator = generator
        self._folder = folder / hashlib.sha256(generator.read_bytes()).hexdigest()[:16]
        self._folder.mkdir(parents=True, exist_ok=True)
        for other in set(folder.iterdir()) - {self._folder}:
            shutil.rmtree(other)

    def get(self, recipe: Recipe) -> Dataset:
        path = self._path(recipe)
        counts = path.with_suffix(".json")
        if not counts.exists():
            with path.open("wb") as file:
                command = [str(self._generator), "generate", *recipe.arguments()]
                made = subprocess.run(command, stdout=file, stderr=subprocess.PIPE)
                if made.returncode != 0:
                    raise RuntimeError(made.stderr.decode())
                os.fsync(file.fileno())  # Or writing it back would compete with the first server's disk work.
            counts.write_bytes(made.stderr)
        return Dataset(path, **json.loads(counts.read_text()))

    def drop(self, recipe: Recipe) -> None:
        self._path(recipe).with_suffix(".json").unlink()
        self._path(recipe).unlink()

    def _path(self, recipe: Recipe) -> Path:
        return self._folder / "-".join(recipe.arguments())
