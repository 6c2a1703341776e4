"""Keeps tools/bench working. It checks the answers that it times, and fails if any is wrong."""
import os
import subprocess
import sys

from harness import BIN, ROOT


def bench(folder, *arguments):
    command = [sys.executable, "-m", "benchmark", "--bin", BIN, "--folder", folder, "--query-seconds", "0", *arguments]
    return subprocess.run(command, env=os.environ | {"PYTHONPATH": ROOT / "tools"}, capture_output=True, text=True)


def test_weft_alone_is_measured_at_a_tiny_scale(tmp_path):
    sections = ["fleet", "fresh", "posts", "json", "senders", "million", "tenfold", "reads"]
    done = bench(tmp_path, *sections, "--weft-only", "--scale", "0.002")
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("\n## ") == len(sections)
    for work in ("Ingest CPU, through the final flush", "Latest of every sensor", "Restart", "`format=line`"):
        assert f"\n| {work} | " in done.stdout


def test_a_daemon_that_does_not_start_fails_the_run(tmp_path):
    done = bench(tmp_path, "ingest", "--weft-only", "--scale", "0.002", "--weftd", "/bin/false")
    assert done.returncode == 1
    assert "Weft did not start" in done.stdout
