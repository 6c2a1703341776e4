import itertools
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "browser")
from harness import ROOT, Weftd  # noqa: E402

sys.path.append(str(ROOT / "tools"))  # It has the code that runs ClickHouse and InfluxDB.
from columnar_tools import node_peers, python_peers  # noqa: E402, F401
from conda_forge import NoMicromamba, install  # noqa: E402


@pytest.fixture(scope="session")
def conda_forge():
    """`conda_forge(*packages)` gives the folder of their programs. Without micromamba it skips, but in CI it fails."""
    def programs(*packages):
        try:
            return install(*packages)
        except NoMicromamba as reason:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(str(reason))

    return programs


@pytest.fixture(scope="module")
def store_config():
    """Gives each new daemon the TOML tables that choose its Store: none, so the embedded one.

    To run a module's tests on another back end, import them into a module that overrides this fixture.
    """
    return lambda: ""


@contextmanager
def starter(folder, store_config):
    started = []
    numbers = itertools.count()

    def start(*flags, config="", **options):
        daemon = Weftd(folder / f"weftd{next(numbers)}", *flags, config=config + "\n" + store_config(), **options)
        started.append(daemon)
        return daemon.start()

    try:
        yield start
    finally:
        crashed = [daemon.log for daemon in started if daemon.process and daemon.process.poll() not in (None, 0, -9)]
        for daemon in started:
            daemon.kill()
    assert not crashed, crashed[0]


@pytest.fixture
def start_weftd(tmp_path, store_config):
    """`start_weftd(*flags, config="TOML")` gives a running daemon, which is killed after the test."""
    with starter(tmp_path, store_config) as start:
        yield start


@pytest.fixture
def weftd(start_weftd):
    """A running daemon with default settings and no data."""
    return start_weftd()


@pytest.fixture(scope="module")
def start_shared_weftd(tmp_path_factory, store_config):
    with starter(tmp_path_factory.mktemp("shared"), store_config) as start:
        yield start


@pytest.fixture(scope="module")
def shared_weftd(start_shared_weftd):
    """One daemon for a whole module, whose tests keep to their own tables or only read."""
    return start_shared_weftd()


@pytest.fixture
def cramped_weftd(tmp_path):
    """A daemon whose data folder is a file system of 16 MiB, and the path by which others reach that folder."""
    data = tmp_path / "data"
    data.mkdir()
    wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount -t tmpfs -o size=16m none "$0" && exec "$@"',
               data]
    if (probe := subprocess.run([*wrapper, "true"], capture_output=True, text=True)).returncode != 0:
        pytest.skip(f"mounting a tmpfs in a user namespace is not allowed here: {probe.stderr}")
    with Weftd(tmp_path, wrapper=wrapper) as weftd:
        yield weftd, Path(f"/proc/{weftd.process.pid}/root{data}")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    from browser import start_browser  # Only the console's tests need Selenium.
    with start_browser(tmp_path_factory.mktemp("browser")) as running:
        yield running


@pytest.fixture
def page(browser):
    """The browser, which must end the test with no uncaught error."""
    yield browser
    assert browser.reset() == []
