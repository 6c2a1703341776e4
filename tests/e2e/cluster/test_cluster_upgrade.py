"""The tables and the log that a daemon of format 1 left go on working, on one server and on two shards."""
import itertools
import shutil

import pytest
from clickhouse import CLUSTER, Cluster, new_database, server, store_settings  # noqa: F401
from cluster_fixture import DATABASE, T, restore
from harness import ROOT, wait_until
from test_cluster import connected
from test_cluster_ageing import ENTRIES, Site

FIXTURES = ROOT / "tests/e2e/fixtures/clickhouse-1"
STORED = {"s0": [0.0, 0.1, -1], "s2": [2.0, 2.1], "s3": [33], "s4": [4.0, 4.1, 4.2], "s5": [5.0, 5.1, 5.2]}
WITH_THE_LOG = STORED | {"s5": [5.0, 5.1, 5.2, 55], "unsent": [7]}


@pytest.fixture(scope="module", params=["single", "sharded"])
def layout(request, tmp_path_factory):
    """The fixture's folder, the servers of each shard, and the settings that go with them."""
    if request.param == "single":
        yield FIXTURES / "single", [[request.getfixturevalue("server")]], {}
        return
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield FIXTURES / "sharded", [cluster.servers[:2], cluster.servers[2:]], {"cluster": CLUSTER}


@pytest.fixture
def upgrade(layout, start_weftd, tmp_path):
    """Starts daemons on one copy of the old tables."""
    folder, shards, settings = layout
    database = new_database()
    restore(folder, shards, database)
    config = store_settings([one.url for shard in shards for one in shard], database=database, **settings)

    def start(with_log=False):
        if not with_log:
            return connected(start_weftd(config=config))
        shutil.copytree(folder / "data/clickhouse" / DATABASE, tmp_path / "old/clickhouse" / database)
        weftd = connected(start_weftd("--data", tmp_path / "old", config=config))
        weftd.flush()
        return weftd

    return start


def assert_holds(weftd, readings):
    for via in ("by_sensor", "by_time"):
        assert weftd.rows(order="sensor", epoch="s", via=via) == [
            [T + step, sensor, value] for sensor, values in readings.items() for step, value in enumerate(values)]
        assert weftd.rows(table="limited", epoch="s", via=via) == [[T + 2, "a", 2], [T + 3, "a", 3]]
        assert weftd.rows(table="reborn", epoch="s", via=via) == [[T + 1, "a", 2]]
        kinds = weftd.query(namespace="plant", table="kinds", epoch="s", via=via)
        assert [dict(zip(kinds["columns"], row)) for row in kinds["rows"]] == [
            {"time": T, "sensor": "é", "f": 0.1, "i": -7, "u": 2**64 - 1, "b": True, "s": "a\tb"}]
    assert weftd.rows("/v1/latest", epoch="s") == [
        [T + len(values) - 1, sensor, values[-1]] for sensor, values in readings.items()]
    assert [row[0] for row in weftd.rows("/v1/sensors")] == list(readings)
    assert [row[0] for row in weftd.rows("/v1/sensors", **{"tag.floor": "1"})] == ["s4"]
    assert weftd.query("/v1/tables/limited")["settings"]["max_future"] == "2d"
    weftd.get("/v1/readings", namespace="dropped").expect(404)
    assert "[error]" not in weftd.log


def test_old_tables_are_read_overwritten_deleted_from_and_purged(upgrade):
    weftd = upgrade()
    assert_holds(weftd, STORED)
    weftd.write("\n".join(f"readings,sensor={sensor} v=9 {T}" for sensor in STORED))
    assert weftd.delete("/v1/readings", sensor="s4", from_=T + 1).json == {"deleted": 2}
    changed = {sensor: [9, *values[1:]] for sensor, values in STORED.items()} | {"s4": [9]}
    assert_holds(weftd, changed)
    weftd.compact()
    assert_holds(upgrade(), changed)


def test_purges_and_compaction_reach_the_last_parts_that_the_old_daemon_inserted(layout, tmp_path):
    folder, shards, settings = layout
    servers = list(itertools.chain(*shards))
    with Site(tmp_path, servers[0], [one.url for one in servers], **settings) as site:
        restore(folder, shards, site.database)
        weftd = site.start()

        def is_compact():
            site.age(weftd, turns=1)
            return all(site.cells("sensor = 's1'", one) == [0, 0] and site.count("catalog", ENTRIES, one) == 0
                       for one in servers) and sum(site.count("catalog", "origin = 2", one) for one, *_ in shards) == 2

        wait_until(is_compact, "the compaction")
        assert_holds(site.start(), STORED)


def test_an_old_log_delivers_what_it_owes_and_brings_back_nothing_deleted(upgrade):
    other = upgrade()
    other.compact()
    assert_holds(upgrade(with_log=True), WITH_THE_LOG)
    assert_holds(other, WITH_THE_LOG)
