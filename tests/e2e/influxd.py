"""Runs Debian's InfluxDB 1.x, as the reference for what InfluxQL means."""
import http.client
import json
import subprocess
from contextlib import closing
from urllib.parse import urlencode

from harness import PATIENCE_SECONDS, free_port, wait_until

SETTINGS = """
reporting-enabled = false
bind-address = "127.0.0.1:{backup_port}"
[meta]
dir = "{folder}/meta"
[data]
dir = "{folder}/data"
wal-dir = "{folder}/wal"
query-log-enabled = false
[monitor]
store-enabled = false
[http]
bind-address = "127.0.0.1:{port}"
log-enabled = false
"""


class Influxd:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()

    def __enter__(self):
        settings = self.folder / "influxdb.conf"
        settings.write_text(SETTINGS.format(folder=self.folder, port=self.port, backup_port=free_port()))
        log = self.folder / "log"
        with log.open("wb") as output:
            self.process = subprocess.Popen(["influxd", "run", "-config", settings], stdout=output, stderr=output)
        wait_until(lambda: self.process.poll() is not None or "Listening for signals" in log.read_text(), "influxd")
        assert self.process.poll() is None, log.read_text()
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()


def post(server, path, body, **parameters):
    """The status and JSON of an answer from either kind of server."""
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE_SECONDS)) as connection:
        kind = "application/x-www-form-urlencoded" if path == "/query" else "text/plain"
        connection.request("POST", f"{path}?{urlencode(parameters)}", body.encode(), {"Content-Type": kind})
        reply = connection.getresponse()
        return reply.status, json.loads(reply.read() or "null")


def ask(server, query, **parameters):
    """Sends InfluxQL as Grafana does."""
    return post(server, "/query", urlencode({"q": query}), **parameters)
