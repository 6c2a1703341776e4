"""Runs each page's `console` blocks in order against a fresh daemon, and compares what they print.

A command starts with `$ `, and goes on for as long as bash finds it unfinished. In the output shown under it, white
space is ignored and `...` stands for anything.
"""
import os
import re
import subprocess

import pytest
from harness import BIN, PATIENCE_SECONDS, ROOT

BLOCK = re.compile(r"^```console\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
         if page.exists() and BLOCK.search(page.read_text())]


def is_unfinished(command):
    check = subprocess.run(["bash", "-n"], input=command, text=True, capture_output=True)
    return command.endswith("\\") or check.returncode != 0 or "here-document" in check.stderr


def examples(page):
    """Each command, with the output shown under it."""
    for block in BLOCK.findall(page):
        for example in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, *lines = example.splitlines()
            while is_unfinished(command):
                command += "\n" + lines.pop(0)
            yield command, "\n".join(lines)


def matches(shown, printed):
    parts = "".join(shown.split()).split("...")
    return re.fullmatch(".*".join(map(re.escape, parts)), "".join(printed.split())) is not None


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_print_what_the_page_shows(weftd, tmp_path, page):
    text = re.sub(r"(localhost|127\.0\.0\.1):8686", f"127.0.0.1:{weftd.port}", page.read_text())
    env = os.environ | {"WEFT_URL": weftd.url, "PATH": f"{BIN}:/usr/bin:/bin", "no_proxy": "127.0.0.1"}
    for command, shown in examples(text):
        done = subprocess.run(["bash", "-o", "pipefail", "-c", command], cwd=tmp_path, env=env, text=True,
                              capture_output=True, stdin=subprocess.DEVNULL, timeout=PATIENCE_SECONDS)
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
        # A terminal shows both streams, but not curl's progress meter.
        assert matches(shown, done.stdout) or matches(shown, done.stdout + done.stderr), f"{command}\n{done.stdout}"


def shown_bytes(name):
    """A pattern of the bytes that the page of formats shows for a file, in hexadecimal."""
    listing = re.search(rf"^```text {name}\n(.*?)^```", (ROOT / "docs/formats.md").read_text(), re.M | re.S)[1]
    return "".join("".join(re.split(r"  +", line.strip())[0].split()) for line in listing.splitlines())


def test_a_new_store_writes_the_bytes_that_the_page_of_formats_shows(weftd):
    weftd.write("boiler,room=cellar flow=61.5 1735732800")
    assert re.fullmatch(shown_bytes("00000001.log") + "0*", (weftd.data / "00000001.log").read_bytes().hex())
    weftd.flush()
    assert (weftd.data / "00000002.by_sensor").read_bytes().hex() == shown_bytes("00000002.by_sensor")
