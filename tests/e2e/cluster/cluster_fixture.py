"""Keeps what a daemon leaves in ClickHouse and in its log. Once a format has been released its folder is never made
again. To make one, with that release's programs in WEFT_BIN:

    PYTHONPATH=tools:tests/e2e python3 tests/e2e/cluster/cluster_fixture.py tests/e2e/fixtures/clickhouse-N
"""
import shutil
import sys
import tempfile
from pathlib import Path

from harness import Weftd, wait_until
from local_cluster import CLUSTER, ClickHouse, Cluster, free_ports, store_settings

T = 1_600_000_000
DATABASE = "upgraded"


def write_history(weftd):
    """Every kind of value and of catalog change."""
    weftd.write("\n".join(f"readings,sensor=s{sensor} v={sensor}.{step} {T + step}"
                          for sensor in range(6) for step in range(3)))
    weftd.write(f"readings,sensor=s0 v=-1 {T + 2}")
    weftd.delete("/v1/readings", sensor="s1").expect(200)
    weftd.delete("/v1/readings", sensor="s2", from_=T + 2).expect(200)
    weftd.delete("/v1/readings", sensor="s3").expect(200)
    weftd.write(f"readings,sensor=s3 v=33 {T}")
    weftd.put("/v1/sensors/s4", {"floor": "1"}).expect(204)
    weftd.write(f'kinds,sensor=é f=0.1,i=-7i,u=18446744073709551615u,b=true,s="a\tb" {T}', namespace="plant")
    weftd.write("\n".join(f"limited,sensor=a v={step}i {T + step}" for step in range(4)))
    weftd.put("/v1/tables/limited", {"max_future": "2d", "families": {"": {"max_versions": 2}}}).expect(200)
    weftd.write(f"reborn,sensor=a v=1 {T}")
    weftd.delete("/v1/tables/reborn").expect(204)
    weftd.write(f"reborn,sensor=a v=2 {T + 1}")
    weftd.write(f"readings,sensor=a v=1 {T}", namespace="dropped")
    weftd.delete("/v1/namespaces/dropped").expect(204)


def save(folder, shards, **settings):
    """`shards` has a list of servers for each. They are killed, so that the log ends with readings that they lack."""
    servers = [server for shard in shards for server in shard]
    config = store_settings([server.url for server in servers], database=DATABASE, **settings)
    with tempfile.TemporaryDirectory() as scratch, Weftd(scratch, config=config) as weftd:
        wait_until(lambda: weftd.query("/health")["status"] == "pass")
        write_history(weftd)
        folder.mkdir(parents=True)
        tables = f"SELECT name FROM system.tables WHERE database = '{DATABASE}'"
        (folder / "schema.sql").write_text("".join(
            servers[0].sql(f"SHOW CREATE TABLE {DATABASE}.{name} FORMAT TabSeparatedRaw") + "\n"
            for name in servers[0].sql(tables).split()))
        for name in servers[0].sql(tables + " AND engine != 'Distributed'").split():
            for number, shard in enumerate(shards):
                rows = shard[0].call(f"SELECT * FROM {DATABASE}.{name} FORMAT RowBinary")
                (folder / f"{name}.{number}.rows").write_bytes(rows)
        for server in servers:
            server.kill()
        weftd.send_datagram(f"readings,sensor=s5 v=55 {T + 3}\nreadings,sensor=unsent v=7 {T}")
        wait_until(lambda: weftd.metrics()['weft_readings_accepted_total{input="udp"}'] == 2)
        weftd.kill()
        shutil.copytree(weftd.data / "clickhouse", folder / "data/clickhouse")


def restore(folder, shards, database):
    """Gives servers the tables that `save` kept."""
    for number, shard in enumerate(shards):
        for server in shard:
            server.sql(f"CREATE DATABASE {database}")
            for statement in (folder / "schema.sql").read_text().splitlines():
                server.sql(statement.replace(DATABASE, database))
        for rows in folder.glob(f"*.{number}.rows"):
            insert = f"INSERT INTO {database}.{rows.name.split('.')[0]} FORMAT RowBinary"
            wait_until(lambda: shard[0].sql("SELECT count() FROM system.replicas WHERE active_replicas < 2") == "0")
            shard[0].call(rows.read_bytes(), query=insert, insert_quorum=len(shard))


def make(folder):
    with tempfile.TemporaryDirectory() as scratch:
        save(folder / "single", [[ClickHouse(Path(scratch, "single"), *free_ports(1)).start().wait_for_uptime()]])
        with Cluster(Path(scratch)) as cluster:
            save(folder / "sharded", [cluster.servers[:2], cluster.servers[2:]], cluster=CLUSTER)


if __name__ == "__main__":
    make(Path(sys.argv[1]))
