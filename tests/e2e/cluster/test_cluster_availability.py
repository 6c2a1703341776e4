"""Three replicas: with a quorum of two, any one may die."""
import itertools
import time

import pytest
from clickhouse import CLUSTER, Cluster, store_settings
from harness import wait_until
from test_cluster import RECOVERY_SECONDS, SENSORS, Sender, T, connected
from test_mqtt import broker, stored, subscribed  # noqa: F401


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster"), shards=1, replicas=3, session_seconds=3) as running:
        yield running


def test_a_purge_gives_back_deleted_cells_and_surplus_versions_on_every_replica(cluster, start_weftd):
    weftd = connected(start_weftd(config=store_settings(cluster.urls, cluster=CLUSTER, quorum=2, database="purged")))
    times = {"a": range(T, T + 6), "it's": range(-9, -3), "few": [T], "gone": [T]}
    weftd.write("\n".join(f"readings,sensor={name} v={at}i,kept:v=1i {at}" for name in times for at in times[name]),
                precision="s")
    weftd.put("/v1/tables/readings", {"families": {"": {"max_versions": 2}}}, confirm=True).expect(200)
    weftd.delete("/v1/readings", sensor="gone").expect(200)
    before = weftd.rows()
    weftd.compact()
    # In 18.16 a purge skips the newest part until another comes.
    weftd.write(f"other v=1 {T}\nother v=1 -1", precision="s")
    for server, table in itertools.product(cluster.servers, ("by_sensor", "by_time")):
        counting = f"SELECT count() FROM purged.{table}_shard FINAL WHERE tbl = 'default\\treadings' GROUP BY col"
        wait_until(lambda: server.sql(counting + " ORDER BY col").split() == ["13", "5"], "the purge", 30)
    assert weftd.rows() == before


def test_by_default_no_write_is_acknowledged_that_a_replica_lacks(cluster, start_weftd):
    weftd = connected(start_weftd(config=store_settings(cluster.urls, cluster=CLUSTER, database="whole", timeout="4s")))
    weftd.write(f"readings v=1 {T}", precision="s")
    cluster.servers[2].sql("SYSTEM STOP FETCHES")
    try:
        weftd.post("/v1/readings", f"readings v=2 {T + 1}", precision="s").expect(503)
    finally:
        cluster.servers[2].sql("SYSTEM START FETCHES")


def test_writes_and_reads_go_on_while_each_server_is_killed_in_turn(cluster, start_weftd):
    daemons = [connected(start_weftd(config=store_settings(urls, cluster=CLUSTER, quorum=2)))
               for urls in (cluster.urls, cluster.urls[::-1])]
    senders = [Sender("a", *daemons), Sender("b", *daemons[::-1])]

    def wait_for_progress(event):
        began = time.monotonic()
        goals = [(sender, sender.read_back + 2) for sender in senders]
        wait_until(lambda: all(sender.read_back >= goal for sender, goal in goals), event, RECOVERY_SECONDS)
        print(f"{event}: {time.monotonic() - began:.1f} s")

    for sender in senders:
        sender.start()
    try:
        wait_for_progress("writes")
        for number, victim in enumerate(cluster.servers):
            victim.kill()
            wait_for_progress(f"writes without server {number}")
            victim.start()
            wait_for_progress(f"writes with server {number} back")
    finally:
        for sender in senders:
            sender.stopping.set()
    for sender in senders:
        sender.join(RECOVERY_SECONDS)
        assert not sender.is_alive() and sender.faults == []
    for daemon, via, sender in itertools.product(daemons, ("by_sensor", "by_time"), senders):
        assert [row[2] for row in daemon.rows(table="load", prefix=sender.name, via=via)] == [
            number for number in range(sender.acknowledged) for _ in range(SENSORS)]


def test_a_replica_that_is_behind_answers_no_read(cluster, start_weftd):
    writer, reader = [connected(start_weftd(config=store_settings(urls, cluster=CLUSTER, quorum=2)))
                      for urls in (cluster.urls, cluster.urls[::-1])]
    behind = cluster.servers[-1]
    behind.sql("SYSTEM STOP FETCHES")
    try:
        for number in range(2):
            writer.write(f"lag,sensor=s{number} v={number}i {T}")
            assert [row[2] for row in reader.rows(table="lag")] == list(range(number + 1))
        assert behind.sql("SELECT count() FROM weft.by_time_shard WHERE tbl = 'default\\tlag'") == "0"
    finally:
        behind.sql("SYSTEM START FETCHES")


def test_mqtt_messages_are_stored_while_a_server_is_down(cluster, start_weftd, broker):  # noqa: F811
    config = broker.start().settings("s/{sensor}") + store_settings(cluster.urls, cluster=CLUSTER, quorum=2)
    weftd = subscribed(connected(start_weftd(config=config)))
    cluster.servers[-1].kill()
    try:
        broker.publish("s/a", *(f'{{"time":{T + step},"v":{step}}}' for step in range(50)))
        wait_until(lambda: stored(weftd) == [[T + step, "a", step] for step in range(50)], "them", RECOVERY_SECONDS)
    finally:
        cluster.servers[-1].start()
