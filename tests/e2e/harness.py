"""Runs the real weftd on loopback, on ports that the kernel picks, and talks to it."""
import hashlib
import http.client
import json
import os
import re
import signal
import socket
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from email.message import Message
from pathlib import Path
from urllib.parse import urlencode

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("WEFT_BIN", ROOT / "build/release/bin")).resolve()
SANITIZED = BIN.parent.name in ("asan", "tsan")
PATIENCE_SECONDS = float(os.environ.get("WEFT_PATIENCE_SECONDS", 60))


def wait_until(condition, what="the condition", seconds=PATIENCE_SECONDS):
    """Polls `condition` until it gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    pause = 0.002
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.05)
    return result


def free_port():
    """For servers that cannot be told to pick their own."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def as_bytes(body):
    """Text is sent as UTF-8, and a dict or a list as JSON."""
    if isinstance(body, (dict, list)):
        body = json.dumps(body)
    return body.encode() if isinstance(body, str) else body


def with_query(path, parameters):
    """A list repeats its parameter, True is `true`, and a trailing underscore is dropped (`from_`)."""
    pairs = [(name.rstrip("_"), str(one).lower() if isinstance(one, bool) else one)
             for name, value in parameters.items() for one in (value if isinstance(value, list) else [value])]
    return path + ("&" if "?" in path else "?") + urlencode(pairs) if pairs else path


@dataclass
class Reply:
    status: int
    headers: Message
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)

    def expect(self, status, says=""):
        """Asserts the status, and that an error is JSON whose text holds `says`."""
        assert self.status == status, f"{self.status} {self.body[:600]}"
        if status >= 400:
            errors = [self.json["error"]] + [error["reason"] for error in self.json.get("errors", [])]
            assert any(says in error for error in errors), self.text
        return self


class Weftd:
    """One daemon, with its data, settings and log in `folder`. A restart keeps its ports."""

    def __init__(self, folder, *flags, config="", token=None, tls=None, env=None, wrapper=()):
        """`config` is TOML; `token` goes with every call; `tls` is an SSLContext; `wrapper` precedes the command."""
        self.folder, self.flags, self.token, self.tls = Path(folder), flags, token, tls
        self.env, self.wrapper = env or {}, wrapper
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data = self.folder / "data"
        self.config_file = self.folder / "weft.toml"
        self.config_file.write_text(config)
        self.log_file = self.folder / "log"
        self.port = self.udp_port = 0
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    @property
    def url(self):
        return f"{'https' if self.tls else 'http'}://127.0.0.1:{self.port}"

    @property
    def log(self):
        """What the latest start has logged."""
        return self.log_file.read_text(errors="replace")

    def launch(self, **popen_options):
        """Starts the process without waiting for it. Flags given to the constructor override the harness's own."""
        own = {"--config": self.config_file, "--data": self.data,
               "--http": f"127.0.0.1:{self.port}", "--udp": f"127.0.0.1:{self.udp_port}"}
        flags = [word for flag in own.items() if flag[0] not in self.flags for word in flag] + list(self.flags)
        with self.log_file.open("wb") as log:
            self.process = subprocess.Popen([*self.wrapper, BIN / "weftd", *flags], stdout=log, stderr=log,
                                            stdin=subprocess.DEVNULL, env=os.environ | self.env, **popen_options)
        return self

    def start(self, **popen_options):
        self.launch(**popen_options)
        wait_until(lambda: self.process.poll() is not None or "weftd is ready" in self.log, "weftd to start")
        assert self.process.poll() is None, "weftd did not start:\n" + self.log
        self.port = int(re.search(r"listening for HTTPS? on \S+:(\d+)", self.log)[1])
        self.udp_ports = [int(port) for port in re.findall(r"listening for UDP on \S+:(\d+)", self.log)]
        self.udp_port = self.udp_ports[0] if self.udp_ports else 0
        return self

    def stop(self):
        """SIGTERM, which must end in status 0."""
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(PATIENCE_SECONDS) == 0, self.log

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def restart(self):
        """kill -9, and start again."""
        self.kill()
        return self.start()

    @contextmanager
    def paused(self):
        """What is sent within the block reaches the daemon all at once."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def connect(self):
        """A connection to keep; `request` makes one each time."""
        if self.tls:
            return http.client.HTTPSConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS, context=self.tls)
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)

    def socket(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=PATIENCE_SECONDS)

    def request(self, method, path, body=None, headers=None, **parameters):
        credentials = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        connection = self.connect()
        try:
            connection.request(method, with_query(path, parameters), as_bytes(body), credentials | (headers or {}))
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read())
        finally:
            connection.close()

    def get(self, path, headers=None, **parameters):
        return self.request("GET", path, None, headers, **parameters)

    def post(self, path, body=None, headers=None, **parameters):
        return self.request("POST", path, body, headers, **parameters)

    def put(self, path, body=None, headers=None, **parameters):
        return self.request("PUT", path, body, headers, **parameters)

    def delete(self, path, headers=None, **parameters):
        return self.request("DELETE", path, None, headers, **parameters)

    def write(self, body, headers=None, **parameters):
        """Posts readings, which must all be taken."""
        return self.post("/v1/readings", body, headers, **parameters).expect(204)

    def query(self, path="/v1/readings", **parameters):
        """The JSON of a GET that must succeed."""
        return self.get(path, **parameters).expect(200).json

    def rows(self, path="/v1/readings", **parameters):
        return self.query(path, **parameters)["rows"]

    def flush(self):
        self.post("/v1/admin/flush").expect(204)

    def compact(self):
        self.post("/v1/admin/compact").expect(204)

    def send_datagram(self, body, port=None):
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            sender.sendto(as_bytes(body), ("127.0.0.1", port or self.udp_port))

    def metrics(self):
        """Each sample of /metrics by its name, labels included."""
        lines = self.get("/metrics").expect(200).text.splitlines()
        return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines if line[0] != "#")}

    def peak_memory_bytes(self):
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1]) * 1024

    def client(self, *arguments, **run_options):
        """Runs `weft` against this daemon, and returns the finished process with its output as text."""
        env = os.environ | {"WEFT_URL": self.url} | ({"WEFT_TOKEN": self.token} if self.token else {})
        options = {"capture_output": True, "text": True, "env": env, "timeout": PATIENCE_SECONDS} | run_options
        return subprocess.run([BIN / "weft", *map(str, arguments)], **options)


def read_reply(stream, method="GET"):
    """The next response on `stream`, which is a socket's `makefile("rb")` and stays open."""
    class Unclosed:
        def makefile(self, *_):
            return self

        def close(self):
            pass

        def __getattr__(self, name):
            return getattr(stream, name)

    reply = http.client.HTTPResponse(Unclosed(), method=method)
    reply.begin()
    return Reply(reply.status, reply.headers, reply.read())


def fill(folder, leaving_bytes):
    space = os.statvfs(folder)
    with (folder / "filler").open("ab") as filler:
        filler.write(bytes(space.f_bavail * space.f_frsize - leaving_bytes))


def make_certificate(folder, name):
    """A self-signed certificate for 127.0.0.1, and its key."""
    certificate, key = Path(folder, f"{name}.pem"), Path(folder, f"{name}-key.pem")
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1", "-days", "2",
                    "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return certificate, key


def token_table(secret, *scopes, **reach):
    """The settings for a token that is named as its secret is. `reach` is `namespace` and `prefix`."""
    fields = {"sha256": hashlib.sha256(secret.encode()).hexdigest(), "scopes": scopes} | reach
    return f"[tokens.{secret}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in fields.items())
