"""Sites that forward to a centre, all as real daemons. WEFT_FORWARD_KILLS=100 makes the last test a long one."""
import json
import os
import random
import ssl
import subprocess
import time

import pytest
from harness import BIN, make_certificate, token_table, wait_until
from link import Link
from test_mqtt import broker, subscribed  # noqa: F401

START = 1_700_000_000


@pytest.fixture
def link_to():
    links = []
    yield lambda *arguments: links.append(Link(*arguments)) or links[-1]
    for link in links:
        link.close()


def forward(to, **settings):
    return "[[forward]]\n" + "".join(f"{key} = {json.dumps(value)}\n"
                                     for key, value in ({"url": to.url} | settings).items())


def reconfigure(daemon, config):
    daemon.stop()
    daemon.config_file.write_text(config)
    daemon.start()


def lag(daemon):
    return daemon.metrics()["weft_forward_lag_seconds"]


def settle(*daemons):
    """Twice, since one may pass on what another has just sent."""
    for _ in range(2):
        wait_until(lambda: all(lag(daemon) == 0 for daemon in daemons), "everything to be forwarded")


def cells(daemon, **parameters):
    """Every cell with its type, as lines."""
    return daemon.get("/v1/readings", format="line", order="sensor", **parameters).expect(200).text.splitlines()


def values(daemon, **parameters):
    return [row[1:] for row in daemon.rows(order="sensor", **parameters)]


def attributes(daemon, **parameters):
    answer = daemon.query("/v1/sensors", **parameters)
    return {row[0]: row[answer["columns"].index("attributes")] for row in answer["rows"]}


def units(daemon):
    return daemon.query("/v1/tables/readings")["settings"]["units"]


def problems(daemon):
    return " ".join(daemon.query("/health").get("problems", []))


def received(daemon):
    return daemon.metrics()['weft_readings_accepted_total{input="http"}']


def fleet(sensors, readings, step=1):
    return "".join(f"readings,id={sensor} v={(sensor * 7 + second) % 1000 / 10} {START + second * step}\n"
                   for second in range(readings) for sensor in range(sensors))


def test_history_live_and_late_readings_and_corrections_arrive_exactly(start_weftd):
    centre, site = start_weftd(), start_weftd()
    site.write(f'readings,id=a f=-0.0,i=-9223372036854775808i,u=18446744073709551615u,b=t,s="é\\"" {START}\n'
               f'readings,id=a f=1i,i="text",time=5e-324 {START + 1}\nreadings f=0.1 {START}')
    site.write({"sensor": "odd ,=\\ id", "time": "1901-01-01", "cfg:mode": "auto"})
    reconfigure(site, forward(centre, namespace="default", into="site-7"))
    site.write("readings,id=b f=2")
    site.write("private v=1", namespace="other")
    site.write("old v=1", namespace="default/weekly")
    settle(site)
    site.write(f"readings,id=a f=3 {START - 86400 * 400}\nreadings,id=a b=f {START}")
    settle(site)
    assert len(cells(site)) == 6
    assert cells(centre, namespace="site-7") == cells(site)
    assert values(centre, namespace="site-7") == values(site)
    assert [space for space in centre.query("/v1/namespaces")["namespaces"] if space != "default"] == [
        "site-7", "site-7/weekly"]
    assert problems(site) == ""


def test_a_late_reading_does_not_resend_the_times_between_or_other_sensors(start_weftd):
    centre = start_weftd()
    site = start_weftd(config=forward(centre))
    site.write(fleet(20, 100, step=3600))
    settle(site)
    site.write(f"readings,id=3 v=-1 {START}\nreadings,id=3 v=-2 {START + 99 * 3600}\nreadings,id=4 v=-3 {START + 3600}")
    settle(site)
    assert received(centre) == 2003
    assert cells(centre) == cells(site)


def test_each_destination_gets_its_namespaces_whether_or_not_the_other_works(start_weftd, link_to):
    centre, spare = start_weftd(), start_weftd()
    link = link_to(spare, "cut")
    site = start_weftd(config=forward(centre, into="north") + forward(link))
    site.write({"sensor": "a", "v": 1})
    site.write({"sensor": "b", "v": 2}, namespace="lab")
    wait_until(lambda: received(centre) == 2)
    assert (values(centre, namespace="north"), values(centre, namespace="north/lab")) == ([["a", 1]], [["b", 2]])
    link.state = "up"
    settle(site)
    assert (values(spare), values(spare, namespace="lab")) == ([["a", 1]], [["b", 2]])


def test_attributes_follow_but_deletes_settings_and_the_centres_own_attributes_stay(start_weftd, link_to):
    centre, site = start_weftd(), start_weftd()
    link = link_to(centre)
    site.write("readings,id=a v=1\nreadings,id=b v=2")
    site.put("/v1/sensors/id=a", {"room": "lab", "floor": "2"}).expect(204)
    reconfigure(site, forward(link))
    settle(site)
    centre.put("/v1/sensors/id=a", {"tenant": "acme"}).expect(204)
    link.state = "cut"
    site.write("readings,id=c v=3")
    site.put("/v1/sensors/id=c", {"id": "renamed"}).expect(204)
    site.put("/v1/sensors/id=a", {"floor": None}).expect(204)
    site.delete("/v1/readings", sensor="id=b").expect(200)
    site.put("/v1/tables/readings", {"retention": "9d"}).expect(200)
    site.kill()
    link.state = "up"
    settle(site.start())
    assert attributes(centre) == {"id=a": {"id": "a", "room": "lab", "tenant": "acme"}, "id=b": {"id": "b"},
                                  "id=c": {"id": "renamed"}}
    assert centre.query("/v1/tables/readings")["settings"]["retention"] is None


@pytest.mark.parametrize("scopes, after_a_change", [(["write"], {"flow": "Cel", "power": "W", "v": "V"}),
                                                    (["write", "admin"], {"flow": "K", "v": "V"})])
def test_units_fill_the_centres_and_an_admin_token_also_changes_them(start_weftd, link_to, scopes, after_a_change):
    centre = start_weftd(config=token_table("boss", "read") + token_table("north", *scopes), token="boss")
    link = link_to(centre, "cut")
    site = start_weftd(config=forward(link, token="north"))
    pack = [{"bn": "pump/", "n": "flow", "u": "Cel", "v": 1}, {"n": "power", "u": "W", "v": 2}]
    senml = {"Content-Type": "application/senml+json"}
    site.write(pack, senml)
    site.write({"sensor": "a", "v": 1})
    site.kill()
    link.state = "up"
    settle(site.start())
    assert units(centre) == {"flow": "Cel", "power": "W"}
    link.requests.clear()
    site.write(pack, senml)
    settle(site)
    assert [target.split("?")[0] for target, _ in link.requests] == ["/v1/forward/readings"]
    site.put("/v1/tables/readings", {"units": {"flow": "K", "power": None, "v": "V", "later": "m"}}).expect(200)
    settle(site)
    site.write({"sensor": "a", "later": 1})
    settle(site)
    assert units(centre) == after_a_change | {"later": "m"}


def test_attributes_from_topics_follow_once(start_weftd, link_to, broker):  # noqa: F811
    centre = start_weftd()
    link = link_to(centre)
    site = subscribed(start_weftd(config=forward(link) + broker.start().settings("{tag.room}/{sensor}/{column}")))
    for count, room in enumerate(["lab", "lab", "lab", "hall"], 1):
        broker.publish(f"{room}/p1/bar", "2.1")
        wait_until(lambda: received(centre) >= count)
        settle(site)
        assert attributes(centre) == {"p1": {"sensor": "p1", "room": room}}
    assert sum(target.startswith("/v1/forward/labels") for target, _ in link.requests) == 2


def test_attributes_that_are_set_in_bulk_follow_in_a_few_requests(start_weftd, link_to):
    centre = start_weftd()
    link = link_to(centre)
    site = start_weftd(config=forward(link))
    site.write(fleet(3000, 1))
    site.put("/v1/sensors", {"plant": "north"}, prefix="id=")
    settle(site)
    assert len(centre.rows("/v1/sensors", **{"tag.plant": "north"})) == 3000
    assert len(link.requests) < 10


def test_what_was_owed_arrives_under_its_new_name_after_a_rename(start_weftd, link_to):
    centre = start_weftd()
    link = link_to(centre, "cut")
    site = start_weftd(config=forward(link))
    site.write({"sensor": "old", "time": START, "v": 1})
    site.put("/v1/sensors/old", {"room": "lab"}).expect(204)
    site.post("/v1/rename", sensor="old", as_="new").expect(200)
    site.post("/v1/rename", column="v", as_="volts").expect(200)
    site.kill()
    link.state = "up"
    settle(site.start())
    assert cells(centre) == cells(site) and centre.query()["columns"][2:] == ["volts"]
    assert attributes(centre) == {"new": {"sensor": "new", "room": "lab"}}


def test_a_tenants_token_forwards_only_its_own_sensors(start_weftd):
    centre = start_weftd(config=token_table("boss", "read") + token_table("acme", "write", tag="tenant=acme"),
                         token="boss")
    site = start_weftd(config=forward(centre, token="acme"))
    site.write("readings,tenant=acme v=1\nreadings,tenant=other v=2")
    site.put("/v1/sensors/tenant=acme", {"tenant": "other"}).expect(204)
    settle(site)
    assert attributes(centre) == {"tenant=acme": {"tenant": "acme"}}
    assert [reject["token"] for reject in centre.query("/v1/rejects")["rejects"]] == ["acme", "acme"]


@pytest.mark.parametrize("state", ["cut", "deaf", "portal", 503])
def test_an_outage_loses_nothing_and_shows_in_health(start_weftd, link_to, state):
    centre = start_weftd()
    link = link_to(centre)
    site = start_weftd(config=forward(link, warn_after="1s"))
    site.write(fleet(3, 2))
    settle(site)
    link.state = state
    site.write(fleet(30, 50))
    wait_until(lambda: "behind" in problems(site))
    site.restart()
    assert lag(site) >= 1
    link.state = "up"
    settle(site)
    assert cells(centre) == cells(site)
    assert problems(site) == ""


def test_a_stop_resends_nothing_and_an_idle_site_neither_writes_nor_sends(start_weftd, link_to):
    centre = start_weftd()
    link = link_to(centre)
    site = start_weftd(config=forward(link))
    site.write(fleet(100, 300))
    settle(site)
    assert site.metrics()["weft_forward_sent_bytes_total"] < len(fleet(100, 300)) / 20
    site.stop()
    link.requests.clear()
    site.start()
    wait_until(lambda: link.requests)  # It tries the connection.
    journal = (site.data / "forward.journal").stat()
    time.sleep(0.5)
    assert (len(link.requests), received(centre)) == (1, 30_000)
    assert (site.data / "forward.journal").stat().st_mtime_ns == journal.st_mtime_ns


def test_a_centre_that_hangs_holds_up_neither_writes_nor_a_stop(start_weftd):
    centre = start_weftd()
    site = start_weftd(config=forward(centre))
    with centre.paused():
        site.write(fleet(5, 5))
        site.process.terminate()
        assert site.process.wait(20) == 0  # Its request would wait for 30 s.
    settle(site.start())
    assert cells(centre) == cells(site)


@pytest.mark.parametrize("mishap", ["damaged", "missing", "turned off"])
def test_a_site_that_cannot_know_what_it_owes_sends_everything(start_weftd, link_to, mishap):
    centre = start_weftd()
    link = link_to(centre, "cut")
    site = start_weftd(config=forward(link))
    if mishap == "turned off":
        reconfigure(site, "")
    site.write(fleet(5, 5))
    site.kill()
    journal = site.data / "forward.journal"
    if mishap == "damaged":
        journal.write_bytes(journal.read_bytes()[:-20] + bytes(20))
    elif mishap == "missing":
        journal.unlink()
    site.config_file.write_text(forward(link))
    link.state = "up"
    settle(site.start())
    assert received(centre) == 25


def test_refused_readings_are_reported_at_both_ends_and_block_nothing(start_weftd):
    centre = start_weftd(config='[limits]\nstring = "8B"\n' + token_table("boss", "read", "admin")
                         + token_table("north", "write", prefix="n"), token="boss")
    centre.put("/v1/tables/readings", {"retention": "1d"}).expect(200)
    site = start_weftd(config=forward(centre, token="north"))
    site.write([{"sensor": "n1", "time": START, "v": 1}, {"sensor": "n1", "v": 2}, {"sensor": "s1", "v": 3},
                {"sensor": "n2", "v": "far too long"}, {"sensor": "n3", "v": 4}])
    settle(site)
    assert values(centre) == [["n1", 2], ["n3", 4]]
    assert site.metrics()["weft_forward_refused_total"] == 3
    assert "has refused 3" in problems(site) and "refused" in site.log
    reasons = [reject["reason"] for reject in centre.query("/v1/rejects")["rejects"]]
    assert any('"n1"' in reason and "2023-11-14" in reason and "retention" in reason for reason in reasons)
    assert len(reasons) == 3


def test_a_wrong_token_or_namespace_loses_nothing_and_holds_up_no_other_namespace(start_weftd, tmp_path):
    certificate, key = make_certificate(tmp_path, "centre")
    tls = f'[http]\ntls_certificate = "{certificate}"\ntls_key = "{key}"\n' + token_table("boss", "read")
    centre = start_weftd(config=tls + token_table("north", "write", namespace="z"), token="boss",
                         tls=ssl.create_default_context(cafile=certificate))
    (tmp_path / "centre.token").write_text("wrong\n")
    site = start_weftd(config=forward(centre, token_file=str(tmp_path / "centre.token"), tls_ca=str(certificate)))
    for space in ("a", "z"):
        site.write({"sensor": space, "v": 1}, namespace=space)
    wait_until(lambda: "401" in problems(site))
    (tmp_path / "centre.token").write_text("north\r\n")
    site.restart()
    wait_until(lambda: received(centre) == 1 and "403" in problems(site))
    reconfigure(centre, tls + token_table("north", "write"))
    settle(site.restart())
    assert (values(centre, namespace="a"), values(centre, namespace="z")) == ([["a", 1]], [["z", 1]])


def test_messages_shrink_to_the_centres_limit_and_one_reading_that_cannot_fit_is_reported(start_weftd):
    centre = start_weftd(config='[limits]\nbody = "8KiB"')
    site = start_weftd(config=forward(centre))
    noise = random.Random(1)
    site.write("".join(f"readings,id={n % 7} v={noise.random()} {START + n}\n" for n in range(20_000)))
    site.write({"sensor": "id=3", "time": START - 1, "text": noise.randbytes(20_000).hex()})
    settle(site)
    assert cells(centre) == cells(site, from_=START)
    assert site.metrics()["weft_forward_refused_total"] == 1


def test_more_sensors_than_the_backlog_has_memory_for_still_arrive(start_weftd, link_to):
    centre = start_weftd("--memory", "64MiB")
    link = link_to(centre, "cut")
    site = start_weftd("--memory", "64MiB", config=forward(link))
    for _ in range(2):
        site.write(fleet(30_000, 3))
    assert site.metrics()['weft_memory_used_bytes{share="queries"}'] < 3 << 20
    link.state = "up"
    settle(site)
    assert cells(centre) == cells(site)


@pytest.mark.parametrize("size", [2, 3])
def test_daemons_that_forward_in_a_ring_each_get_a_reading_once(start_weftd, size):
    ring = [start_weftd() for _ in range(size)]
    for position, daemon in enumerate(ring):
        reconfigure(daemon, forward(ring[position - 1]))
    for position, daemon in enumerate(ring):
        daemon.write({"sensor": f"s{position}", "time": START, "v": position})
        daemon.put(f"/v1/sensors/s{position}", {"home": position}).expect(204)
    settle(*ring)
    for daemon in ring:
        assert received(daemon) == size
        assert values(daemon) == [[f"s{position}", position] for position in range(size)]
        assert [each["home"] for each in attributes(daemon).values()] == list(map(str, range(size)))


def test_after_a_crash_one_of_a_pair_does_not_undo_the_others_correction(start_weftd, link_to):
    first = start_weftd()
    second = start_weftd(config=forward(first))
    link = link_to(second)
    reconfigure(first, forward(link))
    first.write({"sensor": "a", "time": START, "v": 1})
    second.write({"sensor": "b", "time": START, "v": 1})
    settle(first, second)
    second.kill()
    link.state = "cut"
    first.write({"sensor": "a", "time": START, "v": 2})
    settle(second.start())
    link.state = "up"
    settle(first, second)
    assert values(first) == values(second) == [["a", 2], ["b", 1]]


def test_a_message_that_is_overtaken_or_garbled_stores_nothing(start_weftd, link_to):
    centre = start_weftd()
    link = link_to(centre)
    site = start_weftd(config=forward(link))
    site.write({"sensor": "a", "time": START, "v": 1})
    settle(site)
    target, body = link.requests[-1]
    site.write({"sensor": "a", "time": START, "v": 2})
    settle(site)
    centre.post(target, body).expect(409, "later message")
    centre.post(target, body[:-1]).expect(400, "not what a daemon forwards")
    assert values(centre) == [["a", 2]]


def test_a_daemon_that_forwards_to_itself_says_so(weftd):
    reconfigure(weftd, forward(weftd, into="copy"))
    wait_until(lambda: "that is this daemon" in problems(weftd))


@pytest.mark.parametrize("config, says", [
    ('[[forward]]\ninto = "a"', "add a url"),
    ('[[forward]]\nurl = "centre:8686"', "http://HOST"),
    ('[[forward]]\nurl = "http://127.0.0.1:1"\ntoken = "two words"', "one word"),
    ('[[forward]]\nurl = "http://127.0.0.1:1"\n' * 2, "remove one"),
    ('[store]\nbackend = "clickhouse"\n[store.clickhouse]\nurls = ["http://127.0.0.1:1"]\n'
     '[[forward]]\nurl = "http://127.0.0.1:1"', "embedded store"),
])
def test_bad_settings_are_refused(tmp_path, config, says):
    (tmp_path / "weft.toml").write_text(config)
    done = subprocess.run([BIN / "weftd", "--config", tmp_path / "weft.toml", "--check-config"], capture_output=True,
                          text=True)
    assert done.returncode == 78 and says in done.stderr


def test_a_centre_ends_equal_to_three_sites_through_late_data_corrections_cut_links_and_kills(start_weftd, link_to):
    chance = random.Random(int(os.environ.get("WEFT_SEED", 1)))
    centre = start_weftd()
    links = [link_to(centre) for _ in range(3)]
    sites = [start_weftd(config=forward(link, into=f"site-{number}")) for number, link in enumerate(links)]
    written = [{} for _ in sites]  # By table, sensor, time and column.
    now = START

    def write_some(site, known):
        known_keys = list(known)
        lines = []
        for _ in range(chance.choice([1, 20, 400])):
            kind = chance.choices(["live", "late", "correction"], [6, 2, 2])[0]
            at = now - chance.randrange(30 if kind == "live" else 86400 * 365)
            key = (chance.choice("tu"), f"id={chance.randrange(40)}", at, chance.choice("vw"))
            if kind == "correction":
                key = chance.choice(known_keys)
            known[key] = chance.randrange(1000)
            lines.append(f"{key[0]},{key[1]} {key[3]}={known[key]}i {key[2]}")
        site.write("\n".join(lines))
        site.put(f"/v1/sensors/{key[1]}", {"room": chance.choice([None, "a", "b"])}, table=key[0]).expect(204)

    for site, known in zip(sites, written):
        site.write(f"t,id=0 v=0i {START}\nu,id=0 v=0i {START}")
        known.update({(table, "id=0", START, "v"): 0 for table in "tu"})
    for _ in range(int(os.environ.get("WEFT_FORWARD_KILLS", 8))):
        for _ in range(6):
            now += chance.choice([1, 60, 7200])
            number = chance.randrange(3)
            write_some(sites[number], written[number])
            chance.choice(links).state = chance.choice(["up"] * 5 + ["cut", "deaf", 503])
            if chance.random() < 0.1:
                chance.choice(sites).flush()
            time.sleep(chance.choice([0, 0, 0.01, 0.15]))
        # A clean stop forgets the lease, which would otherwise cover up a reading that was missed.
        if chance.random() < 0.3:
            site = chance.choice(sites)
            site.stop()
            site.start()
        chance.choice([centre, *sites]).restart()

    for link in links:
        link.state = "up"
    settle(*sites)
    for number, (site, known) in enumerate(zip(sites, written)):
        there = {"namespace": f"site-{number}"}
        assert {(table, sensor, at, column): value for table in "tu" for at, sensor, column, value
                in centre.rows(table=table, shape="narrow", epoch="s", **there)} == known
        for table in "tu":
            assert cells(centre, table=table, **there) == cells(site, table=table)
            assert attributes(centre, table=table, **there) == attributes(site, table=table)
