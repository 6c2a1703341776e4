"""A real S3 server on loopback, and a relay in front of it that can misbehave. `weft` is always given an endpoint."""
import http.client
import itertools
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote
from xml.etree import ElementTree

import pytest
from benchmark.minio import PACKAGE, running_minio
from harness import free_port

NUMBERS = itertools.count()


class Bucket:
    """A new bucket. Keys are as S3 has them."""

    def __init__(self, server):
        self.server, self.name = server, f"bucket-{next(NUMBERS)}"
        self.url = f"s3://{self.name}"
        server.curl(f"/{self.name}", body=b"")

    def env(self, endpoint=None, **more):
        return self.server.environment() | {"AWS_ENDPOINT_URL": endpoint or self.server.url} | more

    def weft(self, weftd, *arguments, **variables):
        return weftd.client(*arguments, env=self.env(WEFT_URL=weftd.url, **variables))

    def get(self, key):
        return self.server.curl(f"/{self.name}/{quote(key)}")

    def put(self, key, body):
        self.server.curl(f"/{self.name}/{quote(key)}", body=body)

    def keys(self):
        """The first thousand."""
        listing = ElementTree.fromstring(self.server.curl(f"/{self.name}?list-type=2"))
        return [key.text for key in listing.findall(".//{*}Key")]


@pytest.fixture(scope="session")
def minio(conda_forge, tmp_path_factory):
    with running_minio(conda_forge(PACKAGE) / "minio", tmp_path_factory.mktemp("minio"), free_port()) as server:
        yield server


@pytest.fixture
def bucket(minio):
    return Bucket(minio)


@pytest.fixture
def relay(minio):
    """`relay.meddle(method, target)` may give a status and body to answer with. `relay.asked` has every request."""
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            front.asked.append((self.command, self.path))
            headers = []
            if answer := front.meddle(self.command, self.path):
                status, body = answer
            else:
                behind = http.client.HTTPConnection("127.0.0.1", minio.port)
                behind.request(self.command, self.path, body, {k: v for k, v in self.headers.items() if k != "Expect"})
                reply = behind.getresponse()
                status, body, headers = reply.status, reply.read(), [("ETag", reply.headers.get("ETag", ""))]
                behind.close()
            self.send_response(status)
            for header in [*headers, ("Content-Length", len(body))]:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_PUT = do_POST = do_DELETE = forward

        def handle(self):
            with suppress(OSError, http.client.HTTPException):  # Either side has gone, and so the other is cut off.
                super().handle()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as front:
        front.url, front.asked, front.meddle = f"http://127.0.0.1:{front.server_port}", [], lambda method, target: None
        threading.Thread(target=front.serve_forever, args=(0.01,)).start()
        yield front
        front.shutdown()


def s3_error(status, code, message=""):
    return status, f"<Error><Code>{code}</Code><Message>{message}</Message></Error>".encode()
