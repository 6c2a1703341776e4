"""Three replicas: on default settings, any one may die, hang or lag."""
import itertools
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from urllib.error import HTTPError

import pytest
from clickhouse import CLUSTER, Cluster, store_settings
from harness import wait_until
from test_cluster import RECOVERY_SECONDS, SENSORS, Sender, T, connected
from test_mqtt import broker, stored, subscribed  # noqa: F401


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    # A killed server is of no use until its old session ends, which by default takes 30 seconds.
    seconds = int(os.environ.get("WEFT_SESSION_SECONDS", 3))
    with Cluster(tmp_path_factory.mktemp("cluster"), shards=1, replicas=3, session_seconds=seconds) as running:
        yield running


def wait_until_whole(cluster):
    """A server that has just restarted or thawed answers, but for a while does not replicate."""
    def takes(statement):
        with suppress(HTTPError):
            return cluster.servers[0].sql(statement) == ""

    mark = time.time_ns()
    for table in ("weft.by_sensor_shard", "weft.by_time_shard"):
        wait_until(lambda: takes(f"INSERT INTO {table} (tbl, time) VALUES ('mark', {mark})"), "a ZooKeeper session",
                   RECOVERY_SECONDS)
        for server in cluster.servers:
            wait_until(lambda: server.sql(f"SELECT count() FROM {table} WHERE time = {mark}") != "0",
                       "every replica to catch up", RECOVERY_SECONDS)


@pytest.fixture
def daemons(cluster, start_weftd):
    started = [connected(start_weftd(config=store_settings(urls, cluster=CLUSTER)))
               for urls in (cluster.urls, cluster.urls[::-1])]
    wait_until_whole(cluster)
    return started


@contextmanager
def not_fetching(*servers):
    for server in servers:
        server.sql("SYSTEM STOP FETCHES")
    try:
        yield
    finally:
        for server in servers:
            if server.process.poll() is None:
                server.sql("SYSTEM START FETCHES")


def test_a_purge_gives_back_deleted_cells_and_surplus_versions_on_every_replica(cluster, start_weftd):
    weftd = connected(start_weftd(config=store_settings(cluster.urls, cluster=CLUSTER, database="purged")))
    times = {"a": range(T, T + 6), "it's": range(-9, -3), "few": [T], "gone": [T]}
    weftd.write("\n".join(f"readings,sensor={name} v={at}i,kept:v=1i {at}" for name in times for at in times[name]),
                precision="s")
    weftd.put("/v1/tables/readings", {"families": {"": {"max_versions": 2}}}, confirm=True).expect(200)
    weftd.delete("/v1/readings", sensor="gone").expect(200)
    before = weftd.rows()
    weftd.compact()
    for server, table in itertools.product(cluster.servers, ("by_sensor", "by_time")):
        counting = f"SELECT count() FROM purged.{table}_shard FINAL WHERE tbl = 'default\\treadings' GROUP BY col"
        wait_until(lambda: server.sql(counting + " ORDER BY col").split() == ["13", "5"], "the purge", 30)
    assert weftd.rows() == before


def test_no_write_is_acknowledged_that_only_one_replica_has(cluster, start_weftd):
    weftd = connected(start_weftd(config=store_settings(cluster.urls, cluster=CLUSTER, database="lone", timeout="2s")))
    with not_fetching(*cluster.servers):
        assert "fewer than 2 replicas" in weftd.post("/v1/readings", f"readings v=2 {T}").expect(503).text


def test_a_write_outlasts_a_pause_of_all_fetches(cluster, start_weftd):
    weftd = connected(start_weftd(config=store_settings(cluster.urls, cluster=CLUSTER, database="paused")))
    with ThreadPoolExecutor() as pool:
        with not_fetching(*cluster.servers):
            writing = pool.submit(weftd.write, f"readings v=1i {T}")
            inserts = "SELECT count() FROM paused.by_time_shard WHERE tbl = 'default\\treadings'"
            wait_until(lambda: writing.done() or sum(int(server.sql(inserts)) for server in cluster.servers) > 3,
                       "a second try at one server")
        writing.result()
    assert [row[2] for row in weftd.rows()] == [1]


def test_nothing_is_refused_or_lost_while_each_server_dies_or_hangs_in_turn(cluster, daemons):
    senders = [Sender("a", *daemons), Sender("b", *daemons[::-1])]

    def wait_for_progress(event):
        goals = [(sender, sender.read_back + 10) for sender in senders]
        wait_until(lambda: all(sender.read_back >= goal for sender, goal in goals), event, RECOVERY_SECONDS)
        assert [sender.refusals[:1] for sender in senders] == [[], []], event

    def wait_for_return(event):
        wait_for_progress(event)
        wait_until_whole(cluster)
        for daemon in daemons:
            connected(daemon)
        print(f"{event}: the longest call took {max(sender.longest_seconds for sender in senders):.1f} s")
        for sender in senders:
            sender.longest_seconds = 0

    for sender in senders:
        sender.start()
    try:
        wait_for_return("no failure")
        for number, victim in enumerate(cluster.servers):
            victim.kill()
            wait_for_progress(f"writes without server {number}")
            assert victim.url in daemons[0].get("/health").text
            victim.start()
            wait_for_return(f"server {number} killed")
        victim = cluster.servers[0].process
        victim.send_signal(signal.SIGSTOP)
        try:
            wait_for_progress("writes while a server hangs")
        finally:
            victim.send_signal(signal.SIGCONT)
        wait_for_return("server 0 hung")
    finally:
        for sender in senders:
            sender.stopping.set()
    for sender in senders:
        sender.join(RECOVERY_SECONDS)
        assert not sender.is_alive() and sender.faults == [] and sender.refusals == []
    for daemon, via, sender in itertools.product(daemons, ("by_sensor", "by_time"), senders):
        assert [row[2] for row in daemon.rows(table="load", prefix=sender.name, via=via)] == [
            number for number in range(sender.acknowledged) for _ in range(SENSORS)]


def test_a_replica_that_is_behind_answers_no_read(cluster, daemons):
    writer, reader = daemons
    taker, _, behind = cluster.servers
    with not_fetching(behind):
        for number in range(2):
            writer.write(f"lag,sensor=s{number} v={number}i {T}")
            assert [row[2] for row in reader.rows(table="lag")] == list(range(number + 1))
        taker.kill()
        try:
            assert [row[2] for row in reader.rows(table="lag")] == [0, 1]
            assert behind.sql("SELECT count() FROM weft.by_time_shard WHERE tbl = 'default\\tlag'") == "0"
            cluster.servers[1].kill()
            assert "needs 2 of its replicas" in reader.get("/v1/readings", table="lag").expect(503).text
        finally:
            for server in cluster.servers[:2]:
                server.kill()
                server.start()


def test_writes_go_on_when_a_server_dies_with_parts_that_no_other_has(cluster, daemons):
    victim, *others = cluster.servers
    with not_fetching(*others):
        for table in ("by_sensor", "by_time") * 3:
            victim.sql(f"INSERT INTO weft.{table}_shard (tbl, time) VALUES ('none', {T * 10**9})")
        victim.kill()
    try:
        for number in range(10):
            daemons[number % 2].write(f"stranded v=-1i {T + number}\nstranded v={number}i {T + number}")
            assert [row[2] for row in daemons[1 - number % 2].rows(table="stranded")] == list(range(number + 1))
    finally:
        victim.start()


def test_a_read_wakes_replicas_that_each_lack_a_part_and_rest_after_a_failed_fetch(cluster, start_weftd):
    weftd = connected(start_weftd(config=store_settings(cluster.urls, cluster=CLUSTER, timeout="12s")))
    wait_until_whole(cluster)
    weftd.write(f"resting v=1i {T}")
    victim, *others = cluster.servers
    with not_fetching(*others):
        for server, table in itertools.product(cluster.servers, ("by_sensor", "series")):
            server.sql(f"INSERT INTO weft.{table}_shard (tbl) VALUES ('none')")
        failures = "SELECT count() FROM system.replication_queue WHERE last_exception != ''"
        wait_until(lambda: all(int(server.sql(failures)) > 0 for server in others))
        victim.kill()
    try:
        assert [row[2] for row in weftd.rows("/v1/latest", table="resting")] == [1]
        weftd.write(f"resting v=2i {T + 1}")
        weftd.delete("/v1/readings", table="resting", from_=T + 1).expect(200)
        weftd.compact()  # It meets the placeholders.
        assert [row[2] for row in weftd.rows("/v1/latest", table="resting")] == [1]
    finally:
        victim.start()


@pytest.mark.parametrize("third", ["down", "up"])
def test_a_read_completes_one_of_two_replicas_that_each_lack_a_part_and_cannot_fetch(cluster, start_weftd, third):
    """As when their fetches from the third hang. The parts are large enough to be copied in several pages."""
    weftd = connected(start_weftd(config=store_settings(cluster.urls, cluster=CLUSTER, database=third)))
    count = 150_000
    weftd.write(f"readings v=0i {T}\nreadings v={2 * count + 1}i {T + 1}", precision="s")
    wait_until(lambda: len({server.sql(f"SELECT sum(rows) FROM system.parts WHERE database = '{third}' AND active")
                            for server in cluster.servers}) == 1, "every replica to fetch it", RECOVERY_SECONDS)
    victim, *others = cluster.servers
    for server in others:
        server.sql(f"CREATE TABLE {third}.mine (n UInt8) ENGINE = ReplicatedMergeTree('/{third}', '{{replica}}') "
                   "ORDER BY n")
    with not_fetching(*cluster.servers):
        for half, server in enumerate(others):
            for table in (f"{third}.by_sensor_shard", f"{third}.by_time_shard"):
                server.sql(f"INSERT INTO {table} SELECT tbl, sensor, col, time + step, kind, num, step, str, ver "
                           f"FROM {table} ARRAY JOIN arrayMap(n -> 2 * n + {half + 1}, range({count})) AS step "
                           "WHERE bits = 0")
            server.sql(f"INSERT INTO {third}.mine VALUES ({half})")
        for server, table in itertools.product(cluster.servers, (f"{third}.series_shard", f"{third}.catalog_shard")):
            server.sql(f"INSERT INTO {table} SELECT * FROM {table}")
        if third == "down":
            victim.kill()
        try:
            for via in ("by_sensor", "by_time"):
                values = [row[2] for row in weftd.rows(via=via, limit=3 * count)]
                assert len(values) == 2 * count + 2 and all(value == place for place, value in enumerate(values))
            assert len(weftd.rows("/v1/sensors")) == 1
            assert [server.sql(f"SELECT count() FROM {third}.mine") for server in others] == ["1", "1"]
        finally:
            if third == "down":
                victim.start()


def test_a_server_that_restarts_within_its_session_shows_in_health_and_holds_up_no_write(tmp_path, start_weftd):
    with Cluster(tmp_path, shards=1, replicas=3, session_seconds=60) as cluster:
        weftd = connected(start_weftd(config=store_settings(cluster.urls, cluster=CLUSTER, timeout="20s")))
        cluster.servers[0].kill()
        cluster.servers[0].start()
        wait_until(lambda: f"{cluster.urls[0]} takes no writes" in weftd.get("/health").text, "a warning")
        for number in range(5):
            weftd.write(f"readings v={number}i {T + number}")
        assert [row[2] for row in weftd.rows()] == [0, 1, 2, 3, 4]


def test_mqtt_messages_are_stored_while_a_server_is_down(cluster, start_weftd, broker):  # noqa: F811
    config = broker.start().settings("s/{sensor}") + store_settings(cluster.urls, cluster=CLUSTER)
    weftd = subscribed(connected(start_weftd(config=config)))
    wait_until_whole(cluster)
    cluster.servers[-1].kill()
    try:
        broker.publish("s/a", *(f'{{"time":{T + step},"v":{step}}}' for step in range(50)))
        wait_until(lambda: stored(weftd) == [[T + step, "a", step] for step in range(50)], "them", RECOVERY_SECONDS)
    finally:
        cluster.servers[-1].start()
