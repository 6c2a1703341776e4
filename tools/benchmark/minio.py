"""An S3 server on loopback, for the benchmark and the tests."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .server import HOST, wait_until

PACKAGE = "minio-server"  # Of conda-forge.
KEY, SECRET, REGION = "weft-tester", "a/secret+with=odd:marks", "eu-north-1"


class MinIO:
    def __init__(self, program: Path, folder: Path, port: int) -> None:
        self._command = [str(program), "server", "--quiet", "--address", f"{HOST}:{port}", str(folder / "data")]
        self._folder = folder
        self.port = port
        self.url = f"http://{HOST}:{port}"

    def start(self) -> None:
        env = {"HOME": str(self._folder), "MINIO_ROOT_USER": KEY, "MINIO_ROOT_PASSWORD": SECRET, "MINIO_REGION": REGION,
               "MINIO_UPDATE": "off", "MINIO_CALLHOME_ENABLE": "off", "MINIO_BROWSER": "off", "MINIO_CI_CD": "on"}
        with (self._folder / "log").open("ab") as log:
            self._process = subprocess.Popen(self._command, env=env, stdout=log, stderr=log)
        wait_until(lambda: self._process.poll() is not None or self.curl("/", check=False), "MinIO to start")
        if self._process.poll() is not None:
            raise RuntimeError(f"MinIO did not start: {(self._folder / 'log').read_text()[-500:]}")

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def environment(self) -> dict[str, str]:
        """This process's, with whatever it says of S3 replaced by this server."""
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
        return inherited | {"AWS_ENDPOINT_URL": self.url, "AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET,
                            "AWS_REGION": REGION}

    def curl(self, target: str, *options: str, body: bytes | None = None, check: bool = True) -> bytes:
        sending = [] if body is None else ["-X", "PUT", "--data-binary", "@-"]
        if "-d" not in options:  # A form is signed by its hash.
            sending += ["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
        command = ["curl", "-sSf", "--noproxy", "*", "--aws-sigv4", f"aws:amz:{REGION}:s3", "-u", f"{KEY}:{SECRET}",
                   *sending, *options, self.url + target]
        return subprocess.run(command, input=body or b"", capture_output=True, check=check).stdout


@contextmanager
def running_minio(program: Path, folder: Path, port: int) -> Iterator[MinIO]:
    server = MinIO(program, folder, port)
    try:
        server.start()
        yield server
    finally:
        server.kill()
