"""Two daemons on two shards of two replicas, with ZooKeeper: what they answer, and what they survive."""
import http.client
import itertools
import signal
import threading
import time

import pytest
import test_query_model as model
from clickhouse import CLUSTER, Cluster, store_settings
from harness import Weftd, wait_until

T = 1700000000
SENSORS = 8
RECOVERY_SECONDS = 180


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running


def connected(weftd):
    wait_until(lambda: weftd.query("/health")["status"] == "pass", "the cluster", RECOVERY_SECONDS)
    return weftd


@pytest.fixture
def daemons(cluster, start_weftd):
    """Each prefers a different server. The tests share a database, and keep to their own tables."""
    return [connected(start_weftd(config=store_settings(urls, cluster=CLUSTER)))
            for urls in (cluster.urls, cluster.urls[::-1])]


def test_ends_and_deviations_are_worked_out_on_every_shard(daemons):
    daemons[0].write("\n".join(f"spread,sensor=s{sensor} v={step} {T + step}"
                               for sensor in range(SENSORS) for step in range(3)))
    rows = daemons[1].rows(table="spread", agg=["first", "last", "stddev"])
    assert [row[2:] for row in rows] == [[0, 2, 1]] * SENSORS


def test_long_answers_from_two_shards_come_in_one_order(daemons):
    cells = [(T + step, f"s{sensor:02}") for sensor in range(40) for step in range(sensor % 3, 1500)]
    daemons[0].write("\n".join(f"long,sensor={sensor} v=1 {at}" for at, sensor in cells))
    for via, descending in itertools.product(("by_sensor", "by_time"), (False, True)):
        for order, key in (("time", None), ("sensor", lambda cell: cell[::-1])):
            rows = daemons[1].rows(table="long", via=via, order=order, desc=descending, epoch="s")
            for row, cell in zip(rows, sorted(cells, key=key, reverse=descending), strict=True):
                assert tuple(row[:2]) == cell, (via, order, descending)


def test_urls_that_leave_out_a_server_are_refused(cluster, tmp_path):
    weftd = Weftd(tmp_path, config=store_settings(cluster.urls[:3], cluster=CLUSTER)).launch()
    try:
        assert weftd.process.wait(RECOVERY_SECONDS) != 0 and "has 4 servers, and `urls` names 3" in weftd.log
    finally:
        weftd.kill()


def test_the_model_holds_when_two_daemons_take_turns(daemons):
    class Balancer:
        turns = itertools.cycle(daemons)

        def __getattr__(self, name):
            return getattr(next(self.turns), name)

    model.test_both_stored_tables_agree_with_a_naive_evaluator(lambda *_: Balancer(), seed=2, steps_taken=50)


class Sender(threading.Thread):
    """Writes numbered batches to one daemon, each until it is acknowledged, and then looks for it through the other."""

    def __init__(self, name, writer, reader):
        super().__init__(name=name, daemon=True)
        self.writer, self.reader = writer, reader
        self.acknowledged = self.read_back = self.longest_seconds = 0
        self.faults, self.refusals, self.stopping = [], [], threading.Event()

    def attempt(self, call, *arguments, **parameters):
        began = time.monotonic()
        try:
            reply = call("/v1/readings", *arguments, table="load", **parameters)
        except (OSError, http.client.HTTPException):
            return None
        self.longest_seconds = max(self.longest_seconds, time.monotonic() - began)
        if reply.status >= 300:
            (self.refusals if reply.status == 503 else self.faults).append(reply.text)
        return reply if reply.status < 300 else None

    def run(self):
        for number in range(100_000):
            # One sensor is new, so that the catalog changes too.
            sensors = [f"{self.name}{sensor}" for sensor in range(SENSORS - 1)] + [f"{self.name}-{number}"]
            body = "\n".join(f"load,sensor={sensor} v={number}i {T + number}" for sensor in sensors)
            while not self.attempt(self.writer.post, body):
                time.sleep(0.1)
            self.acknowledged += 1
            via = ("by_sensor", "by_time")[number % 2]
            if reply := self.attempt(self.reader.get, prefix=self.name, from_=T + number, via=via):
                self.read_back += 1
                if [row[2] for row in reply.json["rows"]] != [number] * SENSORS:
                    self.faults.append(f"batch {number} of {self.name} read as {reply.text}")
            if self.stopping.is_set():
                return


def test_nothing_acknowledged_is_lost_or_doubled_when_parts_are_killed(cluster, daemons):
    senders = [Sender(name, *pair) for name, pair in zip("abcd", [daemons, daemons[::-1]] * 2)]

    def wait_for_progress(some=senders):
        goals = [(sender, sender.acknowledged + 3) for sender in some]
        wait_until(lambda: all(sender.acknowledged >= goal for sender, goal in goals), "writes", RECOVERY_SECONDS)

    def wait_for_refusals():
        goals = [(sender, len(sender.refusals)) for sender in senders]
        wait_until(lambda: all(len(sender.refusals) > before for sender, before in goals), "refusals", 60)
        assert all(daemon.query("/health")["status"] == "warn" for daemon in daemons)

    for sender in senders:
        sender.start()
    try:
        wait_for_progress()
        daemons[0].kill()
        wait_for_progress(senders[1::2])
        daemons[0].start()
        wait_for_progress()
        for victim in (cluster.servers[0], cluster.zookeeper):
            victim.kill()
            wait_for_refusals()
            assert all(daemon.rows(table="load", sensor="a0", limit=1) for daemon in daemons)
            victim.start()
            wait_for_progress()
    finally:
        for sender in senders:
            sender.stopping.set()
    for sender in senders:
        sender.join(RECOVERY_SECONDS)
        assert not sender.is_alive() and sender.faults == [] and sender.read_back > 0

    for daemon, via, sender in itertools.product(daemons, ("by_sensor", "by_time"), senders):
        assert [row[2] for row in daemon.rows(table="load", prefix=sender.name, via=via)] == [
            number for number in range(sender.acknowledged) for _ in range(SENSORS)]
    for table in ("by_sensor", "by_time"):
        counting = f"SELECT count() FROM weft.{table}_shard FINAL WHERE tbl = 'default\\tload'"
        counts = [int(server.sql(counting)) for server in cluster.servers]
        assert counts[0] == counts[1] > 0 and counts[2] == counts[3] > 0
        assert counts[0] + counts[2] == sum(sender.acknowledged for sender in senders) * SENSORS


def test_a_search_past_a_deleted_cell_waits_for_no_quorum(cluster, start_weftd):
    weftd = connected(start_weftd(config=store_settings(cluster.urls, cluster=CLUSTER, timeout="1h")))
    weftd.write("\n".join(f"ends,sensor=s{sensor} v={step}i {T + step}"
                          for sensor in range(SENSORS) for step in (0, 1)))
    weftd.delete("/v1/readings", table="ends", from_=T + 1).expect(200)
    weftd.write("\n".join(f"ends,sensor=s{sensor} v=-1i {T - 1}" for sensor in range(SENSORS)))
    frozen = [server.process for server in cluster.servers[1::2]]
    try:
        for process in frozen:
            process.send_signal(signal.SIGSTOP)
        assert [row[2] for row in weftd.rows("/v1/latest", table="ends")] == [0] * SENSORS
    finally:
        for process in frozen:
            process.send_signal(signal.SIGCONT)


def test_with_a_quorum_of_one_writes_outlive_a_replica(cluster, start_weftd):
    weftd = connected(start_weftd(config=store_settings(cluster.urls, cluster=CLUSTER, quorum=1)))
    cluster.servers[0].kill()
    try:
        weftd.write("\n".join(f"lone,sensor=s{sensor} v=1 {T}" for sensor in range(SENSORS)))
        wait_until(lambda: len(weftd.get("/v1/readings", table="lone").json.get("rows", [])) == SENSORS)
    finally:
        cluster.servers[0].start()
