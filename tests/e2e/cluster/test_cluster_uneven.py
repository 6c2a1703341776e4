"""A shard of three replicas beside a heavier one of one."""
import pytest
from clickhouse import CLUSTER, Cluster, store_settings
from test_cluster import T, connected


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster"), replicas=(3, 1), weights=(1, 2)) as running:
        yield running


def test_rows_go_to_the_shard_that_a_distributed_table_would_pick(cluster, start_weftd):
    weftd = connected(start_weftd(config=store_settings(cluster.urls, cluster=CLUSTER, database="placed")))
    names = [f"it's/é{'x' * length}" for length in range(100)]
    weftd.write("\n".join(f'readings,sensor={name} v=1,note="{name}" {T}' for name in names))
    assert len(weftd.rows()) == 100
    light, heavy = cluster.servers[0], cluster.servers[3]
    light.call("INSERT INTO placed.by_time SELECT 'copy', sensor, col, time, kind, num, bits, str, ver "
               "FROM placed.by_sensor", insert_distributed_sync=1, load_balancing="in_order")
    for server in (light, heavy):
        ours, theirs = (server.sql(f"SELECT sensor FROM placed.by_time_shard WHERE tbl {test} 'copy' ORDER BY sensor")
                        for test in ("!=", "="))
        assert ours == theirs != ""


def test_each_shard_has_a_quorum_of_its_own(cluster, start_weftd):
    weftd = connected(start_weftd(config=store_settings(cluster.urls, cluster=CLUSTER, timeout="10s")))
    lines = "\n".join(f"readings,sensor=s{sensor} v=1 {T}" for sensor in range(30))
    cluster.servers[1].kill()
    weftd.write(lines)
    assert len(weftd.rows()) == 30
    cluster.servers[2].kill()
    assert "shard 1 needs 2 of its replicas" in weftd.post("/v1/readings", lines).expect(503).text
