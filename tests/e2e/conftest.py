import itertools
import os
import sys
from contextlib import contextmanager

import pytest

pytest.register_assert_rewrite("harness")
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
