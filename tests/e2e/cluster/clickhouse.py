"""Fixtures that put daemons on ClickHouse."""
import itertools

import pytest
from local_cluster import CLUSTER, ClickHouse, Cluster, Server, free_ports, store_settings

__all__ = ["CLUSTER", "ClickHouse", "Cluster", "Server", "free_ports", "new_database", "server", "store_settings"]
numbers = itertools.count()


def new_database():
    return f"weft{next(numbers)}"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """One ClickHouse server, with no ZooKeeper."""
    running = ClickHouse(tmp_path_factory.mktemp("clickhouse"), *free_ports(1))
    try:
        yield running.start().wait_for_uptime()
    finally:
        running.kill()
