"""A database server run as a child process on loopback, and what it costs the machine."""

import ctypes
import json
import re
import shutil
import socket
import ssl
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import closing
from http.client import HTTPConnection, HTTPSConnection
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlencode

from .questions import Answer, Question

HOST = "127.0.0.1"
MIB = 1 << 20
PATIENCE_SECONDS = 600


def free_port(kind: socket.SocketKind = socket.SOCK_STREAM) -> int:
    with socket.socket(type=kind) as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


def url(path: str, **parameters: object) -> str:
    """A list repeats its parameter. A trailing underscore is dropped, for `from_`."""
    given = {name.removesuffix("_"): value for name, value in parameters.items() if value is not None}
    return f"{path}?{urlencode(given, doseq=True)}"


def wait_until(condition: Callable[[], object], what: str, pause_seconds: float = 0.02) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise RuntimeError(f"gave up waiting for {what}")
        time.sleep(pause_seconds)


def file_sizes(folder: Path) -> list[int]:
    while True:
        try:
            return [path.stat().st_size for path in folder.rglob("*") if path.is_file()]
        except FileNotFoundError:
            continue  # The server has just removed a file.


def cpu_seconds_of(pid: int) -> float:
    """User and system time of all threads: what /proc/PID/stat counts, without its rounding to 10 ms."""
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) != 0:
        raise RuntimeError(f"process {pid} has exited")
    return time.clock_gettime(clock.value)


class Server(ABC):
    """As a context manager, runs on an empty `folder`. Its data and log stay there until the next run."""

    name: str
    write_target = "/write"
    health_target = "/health"
    certificate: Path | None = None  # If it serves TLS.

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.data = folder / "data"
        self.port = free_port()
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)

    @abstractmethod
    def command(self) -> list[str]:
        """Starts the server, listening on loopback only."""

    @abstractmethod
    def flush(self) -> None:
        """Returns when all that was written has left the write buffers."""

    @abstractmethod
    def compact(self) -> None:
        """Returns when the data is fully merged."""

    @abstractmethod
    def target(self, question: Question) -> str:
        """The server's own best way to be asked."""

    @abstractmethod
    def answer(self, question: Question) -> Answer:
        """Asks, and puts the answer in the form that all servers share."""

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(self.command(), stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            wait_until(self._is_ready, f"{self.name} to start", pause_seconds=0.002)
        except BaseException:
            self.kill()
            raise

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def connect(self) -> HTTPConnection:
        if self.certificate:
            trust = ssl.create_default_context(cafile=self.certificate)
            return HTTPSConnection(HOST, self.port, timeout=PATIENCE_SECONDS, context=trust)
        return HTTPConnection(HOST, self.port, timeout=PATIENCE_SECONDS)

    def request(self, method: str, target: str, body: bytes | None = None) -> bytes:
        with closing(self.connect()) as connection:
            return self.request_on(connection, method, target, body)

    def request_on(
        self, link: HTTPConnection, method: str, target: str, body: bytes | None = None,
        headers: dict[str, str] | None = None,
    ) -> bytes:
        link.request(method, target, body, headers or {})
        response = link.getresponse()
        content = response.read()
        if response.status >= 300:
            raise RuntimeError(f"{self.name} answered {method} {target} with {response.status}: {content[:500]!r}")
        return content

    def get_json(self, target: str) -> Any:
        return json.loads(self.request("GET", target))

    def cpu_seconds(self) -> float:
        if self.process.poll() is not None:
            raise RuntimeError(f"{self.name} has exited; see {self.folder / 'log'}")
        return cpu_seconds_of(self.process.pid)

    def peak_memory_mib(self) -> float:
        return self._proc_figure("status", "VmHWM") / 1024

    def memory_mib(self) -> float:
        return self._proc_figure("status", "VmRSS") / 1024

    def bytes_written(self) -> int:
        return self._proc_figure("io", "write_bytes")

    def descriptors(self) -> int:
        return len(list(Path(f"/proc/{self.process.pid}/fd").iterdir()))

    def disk_bytes(self) -> int:
        return sum(file_sizes(self.data))

    def wait_until_idle(self, seconds: float) -> None:
        """Returns once `seconds` have passed with next to no CPU used and no change on disk."""

        def stayed_idle() -> bool:
            cpu, disk = self.cpu_seconds(), self.disk_bytes()
            time.sleep(seconds)
            return self.cpu_seconds() - cpu < 0.05 * seconds and self.disk_bytes() == disk

        wait_until(stayed_idle, f"{self.name} to fall idle")

    def _proc_figure(self, file: str, name: str) -> int:
        text = Path(f"/proc/{self.process.pid}/{file}").read_text()
        found = re.search(rf"^{name}:\s*(\d+)", text, re.MULTILINE)
        if not found:
            raise RuntimeError(f"{self.name} has exited; see {self.folder / 'log'}")
        return int(found[1])

    def _is_ready(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"{self.name} did not start: {(self.folder / 'log').read_text()[-500:]}")
        try:
            self.request("GET", self.health_target)
        except (OSError, RuntimeError):
            return False
        return True
