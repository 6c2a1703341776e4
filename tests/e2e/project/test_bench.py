"""Keeps tools/bench working. It checks the answers that it times, and fails if any is wrong."""
import http.server
import json
import os
import struct
import subprocess
import sys
import threading

from harness import BIN, ROOT


def bench(folder, *arguments):
    command = [sys.executable, "-m", "benchmark", "--bin", BIN, "--folder", folder, "--query-seconds", "0", *arguments]
    return subprocess.run(command, env=os.environ | {"PYTHONPATH": ROOT / "tools"}, capture_output=True, text=True)


def test_weft_alone_is_measured_at_a_tiny_scale(tmp_path):
    sections = ["fleet", "fresh", "posts", "json", "senders", "million", "tenfold", "reads", "density", "breadth",
                "energy"]
    done = bench(tmp_path, *sections, "--weft-only", "--scale", "0.002")
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("\n## ") == len(sections)
    for work in ("Ingest CPU, through the final flush", "Latest of every sensor", "Restart", "`format=line`"):
        assert f"\n| {work} | " in done.stdout


def test_the_houses_and_the_building_are_measured(tmp_path):
    done = bench(tmp_path, "house", "changes", "building", "--weft-only", "--scale", "0.002")
    assert done.returncode == 0, done.stdout + done.stderr
    for work in ("House: Disk a value, compacted", "On change: One day of all, raw", "Building: One sensor's history"):
        assert f"\n| {work} | " in done.stdout


def test_names_and_summaries_are_measured(tmp_path):
    sections = ["listings", "labels", "renames", "summaries", "subqueries"]
    done = bench(tmp_path, *sections, "--weft-only", "--scale", "0.002")
    assert done.returncode == 0, done.stdout + done.stderr
    for work in ("Setting a unit, CPU", "A column by weft rename", "Giving way to summaries"):
        assert f"\n| {work} | " in done.stdout


def test_alerts_are_measured(tmp_path):
    done = bench(tmp_path, "alerts", "--only", "prefix", "--scale", "0.002")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "\n| Thresholds by prefix: slowest notice | " in done.stdout


def test_forwarding_is_measured(tmp_path):
    done = bench(tmp_path, "forwarding", "--only", "trucks", "--scale", "0.002")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "\n| Trucks: catching up | " in done.stdout


def test_ingest_and_queries_on_clickhouse_are_measured(tmp_path):
    done = bench(tmp_path, "clickhouse", "--only", "queries|one server", "--scale", "0.002")
    assert done.returncode == 0, done.stdout + done.stderr
    for work in ("Latest of every sensor, on ClickHouse", "One server: through Weft"):
        assert f"\n| {work} | " in done.stdout


def test_the_load_is_sent_again_after_a_503_that_closes_the_connection(tmp_path):
    bodies = [b"a" * 10, b"b" * 8_000_000, b"c" * 20]
    (tmp_path / "bodies").write_bytes(b"".join(struct.pack("=I", len(body)) + body for body in bodies))
    refused, taken = set(), []

    class Busy(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            length = int(self.headers["Content-Length"])
            if length not in refused:
                refused.add(length)
                return self.send_error(503)
            taken.append(self.rfile.read(length))
            self.send_response(204)
            self.end_headers()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Busy) as busy:
        threading.Thread(target=busy.serve_forever, args=[0.05], daemon=True).start()
        request = [str(busy.server_port), "2", "/write", "identity"]
        done = subprocess.run([BIN / "weft-load", "post", *request, tmp_path / "bodies", "0", "3"], capture_output=True)
        busy.shutdown()
    assert done.returncode == 0, done.stderr
    assert sorted(taken) == bodies and json.loads(done.stdout)["retries"] == 3


def test_a_daemon_that_does_not_start_fails_the_run(tmp_path):
    done = bench(tmp_path, "ingest", "--weft-only", "--scale", "0.002", "--weftd", "/bin/false")
    assert done.returncode == 1
    assert "Weft did not start" in done.stdout
