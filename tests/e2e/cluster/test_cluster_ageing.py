"""Purges, and the compaction of the catalog: they give space back, and nothing deleted returns or is lost by them."""
import itertools
import shutil
import time
from pathlib import Path

import pytest
import test_query_model as model
from clickhouse import CLUSTER, Cluster, new_database, server, store_settings  # noqa: F401
from harness import SANITIZED, Weftd, wait_until
from test_cluster import RECOVERY_SECONDS, connected
from test_cluster_server import relay

T = 1700000000
ENTRIES = f"origin >= {2**63}"
SEALS = "origin = 1"


class Site:
    """Daemons on one database, whose system clocks can be moved on together."""

    def __init__(self, folder, server, urls, **settings):  # noqa: F811
        self.folder, self.server, self.urls, self.settings = folder, server, urls, settings
        self.database, self.daemons, self.minutes = new_database(), [], 0
        folder.mkdir(exist_ok=True)
        self.wait(0)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for daemon in self.daemons:
            daemon.kill()

    def start(self, urls=None, log_of=None):
        if SANITIZED:
            pytest.skip("libfaketime does not load beside a sanitizer")
        [library] = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
        env = {"LD_PRELOAD": str(library), "FAKETIME_TIMESTAMP_FILE": str(self.folder / "clock"), "NO_FAKE_STAT": "1",
               "FAKETIME_NO_CACHE": "1", "DONT_FAKE_MONOTONIC": "1"}
        config = store_settings(urls or self.urls, database=self.database, **self.settings)
        self.daemons.append(Weftd(self.folder / f"weftd{len(self.daemons)}", config=config, env=env))
        if log_of:
            shutil.copytree(log_of.data, self.daemons[-1].data)
        return connected(self.daemons[-1].start())

    def wait(self, minutes):
        self.minutes += minutes
        (self.folder / "next").write_text(f"+{self.minutes}m")
        (self.folder / "next").replace(self.folder / "clock")

    def age(self, weftd, turns=5):
        """Five turns purge, end the deletes, fold that into a snapshot, and drop what it replaces."""
        for _ in range(turns):
            weftd.compact()
            self.wait(11)

    def count(self, table, where="1", on=None):
        local = "_shard" if "cluster" in self.settings else ""
        return int((on or self.server).sql(f"SELECT count() FROM {self.database}.{table}{local} FINAL WHERE {where}"))

    def cells(self, where="1", on=None):
        return [self.count(table, where, on) for table in ("by_sensor", "by_time")]


@pytest.fixture
def site(tmp_path, server):  # noqa: F811
    with Site(tmp_path, server, [server.url]) as running:
        yield running


def cells(weftd, **parameters):
    rows = weftd.rows(order="sensor", epoch="s", via="by_sensor", **parameters)
    assert weftd.rows(order="sensor", epoch="s", via="by_time", **parameters) == rows
    assert weftd.rows("/v1/latest", epoch="s", **parameters) == list({row[1]: row for row in rows}.values())
    return [(sensor, at - T, value) for at, sensor, value in rows]


def sensors(weftd, **parameters):
    return [row[0] for row in weftd.rows("/v1/sensors", **parameters)]


def write_and_delete(weftd):
    """One delete of each kind. It leaves KEPT."""
    weftd.write("\n".join(f"readings,sensor={name} v={step}i {T + step}" for name in "abcd" for step in range(2)))
    weftd.delete("/v1/readings", sensor=["a", "b"]).expect(200)
    weftd.delete("/v1/readings", sensor="c", to=T + 1).expect(200)
    weftd.delete("/v1/readings", sensor="d", filter="v=0").expect(200)
    weftd.write(f"readings,sensor=a v=9i {T + 9}")


KEPT = [("a", 9, 9), ("c", 1, 1), ("d", 1, 1)]


def queries_carry_a_delete(site):
    asked = []
    with relay(site.server.port) as front:
        front.rewrite = lambda request, answer: asked.append(request) or answer
        weftd = site.start([front.url])
        weftd.rows()
        weftd.kill()
    return any(b"NOT (ver <" in request for request in asked)


def test_a_snapshot_replaces_the_catalogs_history_and_says_the_same(site):
    weftd, asleep = site.start(), site.start()
    with asleep.paused():
        for turn in range(20):
            weftd.write(f"readings,sensor=passing{turn} v=1,old{turn}=1 {T}\nreadings,sensor=a z=1,v={turn}i {T}")
            weftd.put("/v1/sensors/a", {"turn": str(turn), "room": "lab" if turn < 19 else None}).expect(204)
            weftd.delete("/v1/readings", sensor=f"passing{turn}").expect(200)
        weftd.put("/v1/tables/readings", {"max_future": "2d", "units": {"v": "bar"}}).expect(200)
        weftd.put("/v1/tables/unused", {"retention": "1d"}).expect(200)
        for life in range(3):
            weftd.delete("/v1/tables/reborn"), weftd.delete("/v1/namespaces/plant")
            weftd.write(f"reborn,sensor=a v={life}i {T + life}")
            weftd.write(f"readings,sensor=a v={life}i {T + life}", namespace="plant")
        weftd.write(f"readings v=1 {T}", namespace="gone")
        weftd.delete("/v1/namespaces/gone").expect(204)

        def facts(daemon):
            return ([daemon.query(path) for path in ("/v1/readings", "/v1/sensors", "/v1/namespaces")] +
                    [daemon.query(f"/v1/tables/{table}")["settings"] for table in ("readings", "unused")] +
                    [cells(daemon, table="reborn"), cells(daemon, namespace="plant")])

        before = facts(weftd)
        assert site.count("catalog", ENTRIES) > 80
        site.age(weftd)
        assert (site.count("catalog", ENTRIES), site.count("catalog", SEALS)) == (0, 1)
        assert site.count("catalog", "changes LIKE '%passing%' OR changes LIKE '%old%'") == 0
    assert before[-2:] == [[("a", 2, 2)]] * 2 and sensors(weftd, **{"tag.turn": "19"}) == ["a"]
    assert facts(weftd) == facts(asleep) == facts(site.start()) == before


def test_purged_deletes_leave_queries_and_an_old_log_does_not_undo_them(site):
    old, weftd = site.start(), site.start()
    old.write("\n".join(f"readings,sensor={name} v=5i {T}" for name in "abcd"))
    write_and_delete(weftd)
    old.kill()
    assert queries_carry_a_delete(site)
    site.age(weftd)
    assert not queries_carry_a_delete(site)
    assert site.cells("kind != 0") == [3, 3] and site.cells("kind = 0") == [1, 1]  # Only the filter's null stays.

    old.start().flush()
    weftd.restart().flush()
    weftd.write(f"readings,sensor=b v=7i {T + 7}")
    assert cells(old) == cells(weftd) == cells(site.start()) == sorted([*KEPT, ("b", 7, 7)])
    site.age(weftd)
    assert site.count("catalog", ENTRIES) == 0 and site.cells("kind != 0") == [4, 4]


def test_the_log_brings_back_the_nulls_of_a_small_delete_that_a_server_lost(site):
    weftd = site.start()
    weftd.write(f"readings,sensor=a v=0i {T}\nreadings,sensor=a v=1i {T + 1}")
    weftd.delete("/v1/readings", sensor="a", to=T + 1).expect(200)
    weftd.kill()
    for table in ("by_sensor", "by_time"):
        site.server.sql(f"TRUNCATE TABLE {site.database}.{table}")
        site.server.sql(f"INSERT INTO {site.database}.{table} VALUES ('default\\treadings', 'a', 'v', {T * 10**9}, "
                        "2, 0, 0, '', 1)")
    weftd.start().flush()
    assert cells(weftd) == [("a", 1, 1)]


def test_a_delete_that_is_sent_again_ends_one_whose_nulls_reached_one_table(site):
    weftd = site.start()
    weftd.write(f"readings,sensor=a v=0i {T}\nreadings,sensor=a v=1i {T + 1}")
    site.server.sql(f"INSERT INTO {site.database}.by_sensor SELECT tbl, sensor, col, time, 0, 0, 0, '', ver + 1 "
                    f"FROM {site.database}.by_time WHERE bits = 1")
    weftd.delete("/v1/readings", sensor="a", from_=T + 1).expect(200)
    assert cells(weftd) == [("a", 0, 0)]


def test_a_delete_is_purged_by_a_daemon_that_has_forgotten_its_names(site):
    weftd = site.start()
    write_and_delete(weftd)
    site.age(weftd, turns=1)
    for table in ("by_sensor", "by_time"):  # As a server that lost the purge would have it.
        site.server.sql(f"INSERT INTO {site.database}.{table} (tbl, sensor, col, time, kind, ver) "
                        f"VALUES ('default\\treadings', 'b', 'v', {T * 10**9}, 2, 1)")
    site.age(weftd)
    weftd.write(f"readings,sensor=b v=7i {T + 7}")
    assert cells(weftd, sensor="b") == [("b", 7, 7)] and site.cells("sensor = 'b'") == [1, 1]


def test_what_an_old_log_never_delivered_arrives_and_undoes_nothing_newer(site):
    weftd = site.start()
    weftd.write("\n".join(f"readings,sensor={name} v=1i {T}" for name in ("emptied", "deleted", "kept")))
    with relay(site.server.port) as front:
        unsure = [site.start([front.url]) for _ in range(3)]
        front.refuses = lambda path: "INSERT" in path
        unsure[0].put("/v1/tables/readings", {"max_future": "1d"}).expect(503)
        unsure[1].put("/v1/sensors/kept", {"room": "old", "floor": "1"}).expect(503)
        unsure[2].send_datagram("\n".join(f"readings,sensor={name} v=2i {T + 1}"
                                          for name in ("emptied", "deleted", "new")))
        wait_until(lambda: unsure[2].metrics()['weft_readings_accepted_total{input="udp"}'] == 3)
        for daemon in unsure:
            daemon.kill()
    weftd.put("/v1/tables/readings", {"max_future": "2d"}).expect(200)
    weftd.put("/v1/sensors/kept", {"room": "new"}).expect(204)
    weftd.delete("/v1/readings", sensor="emptied", to=T + 1).expect(200)
    weftd.delete("/v1/readings", sensor="deleted").expect(200)
    site.age(weftd)
    assert sensors(weftd) == ["kept"] and site.count("catalog", ENTRIES) == 0

    for daemon in unsure:
        site.start(log_of=daemon).flush()
    for _ in ("late", "folded in"):
        for daemon in (weftd, site.start()):
            assert cells(daemon) == [("emptied", 1, 2), ("kept", 0, 1), ("new", 1, 2)]
            assert sensors(daemon) == ["emptied", "kept", "new"]
            assert sensors(daemon, **{"tag.room": "new", "tag.floor": "1"}) == ["kept"]
            assert daemon.query("/v1/tables/readings")["settings"]["max_future"] == "2d"
        site.age(weftd, turns=2)
    assert site.count("catalog", ENTRIES) == 0


def test_a_daemon_that_slept_through_a_retirement_that_raced_its_write_announces_the_name_again(site):
    asleep, weftd = site.start(), site.start()
    asleep.write(f"readings,sensor=a v=0i {T}\nreadings,sensor=a v=1i {T + 1}")
    with asleep.paused():
        for table in ("by_sensor", "by_time"):  # As if the second reading were still on its way.
            site.server.sql(f"ALTER TABLE {site.database}.{table} DELETE WHERE bits = 1")
        wait_until(lambda: site.cells() == [1, 1])
        weftd.delete("/v1/readings", sensor="a", to=T + 1).expect(200)
        site.age(weftd)
        assert sensors(weftd) == [] and site.count("catalog", ENTRIES) == 0
    wait_until(lambda: weftd.rows(epoch="s") == [[T + 1, "a", 1]], "the reading")


def test_a_daemon_may_die_after_any_step(tmp_path, server):  # noqa: F811
    for last_step in itertools.count(1):
        with relay(server.port) as front, Site(tmp_path / str(last_step), server, [server.url]) as site:
            weftd = site.start([front.url])
            write_and_delete(weftd)
            steps = []

            def count_and_kill(request, answer):
                if not request.startswith((b"SELECT", b"OPTIMIZE")):
                    steps.append(request)
                    if len(steps) == last_step:
                        weftd.kill()
                return answer

            front.rewrite = count_and_kill
            try:
                site.age(weftd)
                break
            except ConnectionError:
                assert len(steps) >= last_step
            other = site.start()
            assert cells(other) == KEPT
            weftd.start().flush()
            assert cells(weftd) == KEPT
            weftd.kill()
            site.age(other)
            assert cells(site.start()) == KEPT
            assert (site.count("catalog", ENTRIES), site.count("catalog", SEALS)) == (0, 1)
            assert site.count("catalog", f"origin > 2 AND NOT {ENTRIES}") == 1
            assert site.cells() == [4, 4]
    assert last_step > 10


def test_a_snapshot_that_a_server_lost_replaces_nothing(site):
    weftd = site.start()
    write_and_delete(weftd)
    site.age(weftd, turns=2)
    site.server.sql(f"ALTER TABLE {site.database}.catalog DELETE WHERE origin > 2 AND NOT {ENTRIES}")
    wait_until(lambda: site.count("catalog", f"origin > 2 AND NOT {ENTRIES}") == 0)
    assert site.count("catalog", SEALS) == 1 and cells(site.start()) == KEPT
    site.age(weftd)
    assert site.count("catalog", ENTRIES) == 0 and cells(site.start()) == KEPT


def test_of_two_snapshots_made_at_once_the_slower_is_given_up(site):
    other = site.start()
    with relay(site.server.port) as front:
        slow = site.start([front.url])
        other.write(f"readings,sensor=a v=1i {T}")
        site.wait(11)

        def overtake(request, answer):
            if not request.startswith(b"SELECT"):
                front.rewrite = lambda request, answer: answer
                other.compact()
            return answer

        front.rewrite = overtake
        slow.compact()
        assert site.count("catalog", SEALS) == 1
        site.age(slow, turns=2)
        assert site.count("catalog") == 2 and cells(slow) == cells(other) == cells(site.start()) == [("a", 0, 1)]


def test_the_model_holds_while_two_daemons_compact_and_restart(site):
    daemons = [site.start(), site.start()]

    class Balancer:
        turns = itertools.count()

        def __getattr__(self, name):
            turn = next(self.turns)
            if turn % 37 == 0:
                site.wait(11)
                daemons[turn % 2].compact()
            return getattr(daemons[turn % 2], name)

    model.test_both_stored_tables_agree_with_a_naive_evaluator(lambda *_: Balancer(), seed=5, steps_taken=80)
    assert site.count("catalog", SEALS) > 0


def test_every_sensor_of_a_large_fleet_loses_its_surplus_versions(site):
    weftd = site.start()
    weftd.put("/v1/tables/readings", {"families": {"": {"max_versions": 1}}}).expect(200)
    for step in range(2):
        weftd.write("\n".join(f"readings,sensor={each:0200} v={step}i {T + each + step}" for each in range(22000)))
    weftd.compact()
    assert site.cells() == site.cells("bits = 1") == [22000, 22000]


def test_the_purge_runs_a_quarter_of_an_hour_after_the_start_and_then_daily(site):
    weftd = site.start()
    for name, minutes in (("first", 15), ("second", 24 * 60)):
        weftd.write(f"readings,sensor={name} v=1 {T}")
        weftd.delete("/v1/readings", sensor=name).expect(200)
        site.wait(minutes - 2)
        time.sleep(6)  # The daemon looks for due jobs every 5 seconds.
        assert site.cells() == [1, 1]
        site.wait(2)
        wait_until(lambda: site.cells() == [0, 0], "the purge")
    assert site.count("catalog", SEALS) == 1 and site.count("catalog", "origin = 2") == 1


def test_a_delete_stays_in_the_catalog_until_a_replica_that_was_down_has_purged_it(tmp_path):
    with (Cluster(tmp_path, shards=1, replicas=3, session_seconds=3) as cluster,
          Site(tmp_path, cluster.servers[0], cluster.urls, cluster=CLUSTER) as site):
        weftd, other = site.start(), site.start()
        write_and_delete(weftd)
        away = cluster.servers[2]
        wait_until(lambda: site.cells(on=away) == [9, 9])
        away.kill()
        site.age(weftd, turns=1)
        wait_until(lambda: site.cells("sensor = 'b'") == [0, 0], "the purge", RECOVERY_SECONDS)
        site.age(weftd, turns=3)
        assert site.count("catalog", "origin = 2") == 0 and site.count("catalog", SEALS) == 1
        assert cells(other) == KEPT

        def is_compact():
            site.age(other, turns=1)
            return all(site.count("catalog", ENTRIES, one) == 0 and site.count("catalog", "origin = 2", one) == 2 and
                       site.cells(on=one) == [4, 4] for one in cluster.servers)

        away.start()
        connected(other)
        wait_until(is_compact, "the compaction", RECOVERY_SECONDS)
        newcomer = site.start()
        cluster.servers[0].kill()
        assert cells(weftd) == cells(other) == cells(newcomer) == KEPT
