"""Fixtures that put daemons on ClickHouse."""
import itertools
import sys

import pytest
from harness import ROOT, wait_until

sys.path.append(str(ROOT / "tools"))
from local_cluster import CLUSTER, ClickHouse, Cluster, Server, free_ports, store_settings  # noqa: E402

__all__ = ["CLUSTER", "ClickHouse", "Cluster", "Server", "free_ports", "new_database", "server", "store_settings"]
numbers = itertools.count()


def new_database():
    return f"weft{next(numbers)}"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """One ClickHouse server, with no ZooKeeper."""
    running = ClickHouse(tmp_path_factory.mktemp("clickhouse"), *free_ports(1))
    try:
        running.start()
        # Uptime comes in whole seconds, so a daemon takes a write in the first ones for lost, and sends it again.
        wait_until(lambda: int(running.sql("SELECT uptime()")) >= 3)
        yield running
    finally:
        running.kill()
