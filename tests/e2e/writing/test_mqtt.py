"""Subscribing, against a real mosquitto on loopback."""
import getpass
import resource
import socket
import struct
import subprocess
import threading
from contextlib import ExitStack, contextmanager, suppress

import pytest
from harness import PATIENCE_SECONDS, SANITIZED, free_port, make_certificate, wait_until

T = 1700000000


class Broker:
    def __init__(self, folder):
        self.folder, self.port, self.process = folder, free_port(), None
        self.log_file = folder / "mosquitto.log"
        self.client_flags = []

    def start(self, settings="allow_anonymous true"):
        (self.folder / "mosquitto.conf").write_text(
            f"user {getpass.getuser()}\nlistener {self.port} 127.0.0.1\nmax_queued_messages 0\nlog_type all\n"
            f"persistence true\npersistence_location {self.folder}/\n{settings}\n")
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(["/usr/sbin/mosquitto", "-c", self.folder / "mosquitto.conf"], stderr=log)
        wait_until(self.listens, "the broker")
        return self

    def listens(self):
        assert self.process.poll() is None, self.log_file.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait(PATIENCE_SECONDS)

    def publish(self, topic, *messages, flags=()):
        subprocess.run(["mosquitto_pub", "-h", "127.0.0.1", "-p", str(self.port), "-q", "1", "-t", topic, *flags,
                        *self.client_flags, *(["-l"] if len(messages) > 1 else ["-m", *messages])],
                       input="\n".join(messages) + "\n", text=True, check=True, timeout=PATIENCE_SECONDS)

    def retain(self, topic, message):
        """At QoS 0, so that the session does not queue it."""
        self.folder.joinpath("message").write_text(message)
        before = self.count("Received PUBLISH")
        subprocess.run(["mosquitto_pub", "-h", "127.0.0.1", "-p", str(self.port), "-r", "-t", topic,
                        "-f", self.folder / "message"], check=True, timeout=PATIENCE_SECONDS)
        wait_until(lambda: self.count("Received PUBLISH") > before, "the broker to have the message")

    def count(self, logged):
        return self.log_file.read_text().count(logged)

    def settings(self, *topics, more=""):
        tables = "".join(f'[[mqtt.subscriptions]]\ntopic = "{topic}"\n' for topic in topics)
        return f'[mqtt]\nhost = "127.0.0.1"\nport = {self.port}\n{more}\n{tables}'


@pytest.fixture
def broker(tmp_path):
    broker = Broker(tmp_path)
    yield broker
    broker.stop()


def subscribed(weftd, times=1):
    wait_until(lambda: weftd.log.count("subscribed to") >= times, "a subscription")
    return weftd


def stored(weftd, **parameters):
    reply = weftd.get("/v1/readings", epoch="s", **parameters)
    return [] if reply.status == 404 else reply.json["rows"]


def caught_up(weftd, broker):
    """Waits until all that the broker had for a subscription to `s/{sensor}` is stored."""
    subscribed(weftd)
    marks = len(stored(weftd, table="mark"))
    broker.publish("s/mark", f"mark v=1 {T + marks}")
    wait_until(lambda: len(stored(weftd, table="mark")) > marks, "the mark")
    return weftd


def numbered(first, end):
    return [f'{{"time":{T + i},"v":{i}}}' for i in range(first, end)]


def test_topics_give_sensors_attributes(start_weftd, broker):
    config = broker.start().settings("plant/{tag.site}/{sensor}/{column}", "t/{sensor}{tag.tenant}/{sensor}")
    weftd = subscribed(start_weftd(config=config), 2)

    def labels():
        return {row[0]: row[3] for row in weftd.rows("/v1/sensors")}

    broker.publish("plant/oslo/p1/bar", "2.1")
    broker.publish("plant/" + "x" * 1025 + "/p2/bar", "2.1")
    broker.publish("plant/oslo/p3/bar", '{"time":"soon","v":1}')
    broker.publish("t/acme/p1", '{"v":1}')
    wait_until(lambda: len(stored(weftd)) == 2, "the readings")
    assert labels() == {"p1": {"sensor": "p1", "site": "oslo"}, "acme/p1": {"sensor": "acme/p1", "tenant": "acme"}}
    assert [one["sensor"] for one in weftd.query("/v1/rejects")["rejects"]] == ["p3", None]
    broker.publish("plant/bergen/p1/bar", "2.2")
    wait_until(lambda: labels()["p1"]["site"] == "bergen", "the move")
    weftd.restart()
    wait_until(lambda: labels()["p1"]["site"] == "bergen", "the attribute to be there still")


def test_topics_name_sensors_and_columns_for_json_lines_and_bare_values(start_weftd, broker):
    config = broker.start().settings("lines/#", "home/{sensor}/{column}", "tele/{sensor}/SENSOR") + """
        namespace = "plugs"
        mapping = "plug"
        [mappings.plug]
        tz = "Europe/Paris"
        keep = ["ENERGY"]
        """
    weftd = subscribed(start_weftd(config=config), 3)
    broker.publish("lines/any", f"fan,sensor=f rpm=900i {T}\nfan rpm=")
    broker.publish("home/hall/temperature", "19.5")
    broker.publish("home/hall/door", "open")
    broker.publish("tele/kettle/SENSOR", '{"Time":"2023-11-14T23:13:20","ENERGY":{"Power":12},"Uptime":5}')
    assert wait_until(lambda: stored(weftd, namespace="plugs")) == [[T, "kettle", 12]]
    assert stored(weftd, table="fan") == [[T, "f", 900]]
    cells = [row[1:] for row in stored(weftd, shape="narrow")]
    assert cells == [["hall", "temperature", 19.5], ["hall", "door", "open"]]
    reject, = weftd.query("/v1/rejects")["rejects"]
    assert (reject["input"], reject["source"], reject["line"]) == ("mqtt", "lines/any", 2)
    wait_until(lambda: broker.count("Received PUBACK from weft") == 4, "the bad message to be acknowledged too")
    assert weftd.metrics()["weft_mqtt_connections"] == 1


def test_a_message_is_acknowledged_only_once_it_is_on_disk(start_weftd, broker):
    weftd = subscribed(start_weftd(config='commit_interval = "1m"\n' + broker.start().settings("s/{sensor}")))
    weftd.write(f"m v=1 {T}")  # The next sync is a minute away.
    broker.publish("s/a", *numbered(0, 1))
    wait_until(lambda: weftd.metrics()["weft_mqtt_messages_total"] == 1)
    weftd.kill()
    wait_until(lambda: broker.count("Client weft closed its connection") + broker.count("Client weft disconnected"))
    assert broker.count("Received PUBACK from weft") == 0
    weftd.config_file.write_text(weftd.config_file.read_text().replace('"1m"', '"0s"'))
    weftd.start()
    assert wait_until(lambda: stored(weftd)) == [[T, "a", 0]]


@pytest.mark.parametrize("restarted", [False, True])
def test_a_message_outlasts_a_disk_that_refuses_it(start_weftd, broker, restarted):
    weftd = subscribed(start_weftd(config=broker.start().settings("s/{sensor}")))
    less_than_a_commit = (4000, resource.RLIM_INFINITY)
    usual = resource.prlimit(weftd.process.pid, resource.RLIMIT_FSIZE, less_than_a_commit)
    broker.publish("s/a", *numbered(0, 1))
    wait_until(lambda: "mqtt readings are waiting" in weftd.log)
    assert weftd.post("/write", "m v=1").expect(503).headers["Retry-After"]
    if restarted:
        weftd.stop()
        weftd.start()
    else:
        resource.prlimit(weftd.process.pid, resource.RLIMIT_FSIZE, usual)
    assert wait_until(lambda: stored(weftd)) == [[T, "a", 0]]


def test_killing_the_daemon_and_restarting_the_broker_mid_stream_lose_nothing(start_weftd, broker):
    weftd = subscribed(start_weftd(config='commit_interval = "100ms"\n' + broker.start().settings("s/{sensor}")))
    for round in range(6):
        broker.publish("s/a", *numbered(round * 200, round * 200 + 200))
        if round % 2:
            broker.stop()
            broker.start()
        else:
            weftd.restart()
    wait_until(lambda: len(stored(weftd)) == 1200, "every message")
    assert stored(weftd) == [[T + i, "a", i] for i in range(1200)]
    assert broker.count("Sending PUBLISH to weft (d1") > 0, "nothing was cut off, to be sent again"


def test_a_retained_message_is_not_a_new_reading_on_each_connection(start_weftd, broker):
    weftd = subscribed(start_weftd(config=broker.start().settings("s/{sensor}")))
    broker.retain("s/untimed", "5")
    broker.retain("s/timed", f'{{"time":{T},"value":6}}')
    broker.retain("s/relative", '{"time":"-90s","value":7}')
    before = stored(caught_up(weftd, broker))
    assert len(before) == 3
    for _ in range(2):
        weftd.stop()
        assert stored(caught_up(weftd.start(), broker)) == before
        assert weftd.metrics()["weft_mqtt_messages_total"] == 4
        assert weftd.metrics()['weft_readings_accepted_total{input="mqtt"}'] == 1


@pytest.mark.parametrize("event", ["kill", "broker restart", "new session", "lost file"])
def test_a_replay_undoes_no_correction_and_no_delete(start_weftd, broker, event):
    weftd = subscribed(start_weftd(config=broker.start().settings("s/{sensor}")))
    for sensor in "corrected", "deleted":
        broker.retain(f"s/{sensor}", f'{{"time":{T},"v":999}}')
    broker.publish("s/deleted", f'{{"time":{T + 1},"v":1}}')
    caught_up(weftd, broker).write({"sensor": "corrected", "time": T, "v": 9.99})
    weftd.delete("/v1/readings", sensor="deleted").expect(200)
    if event == "broker restart":
        broker.stop()
        broker.start()
        subscribed(weftd, 2)
    else:
        weftd.kill()
        if event == "new session":
            weftd.config_file.write_text(broker.settings("s/{sensor}", more='client_id = "other"'))
        if event == "lost file":
            (weftd.data / "mqtt.topics").unlink()
        weftd.start()
    assert stored(caught_up(weftd, broker)) == [[T, "corrected", 9.99]]


def test_a_replay_stores_what_was_missed_once_and_replaces_nothing(start_weftd, broker):
    broker.start().retain("s/a", f'{{"time":{T},"v":1}}')
    weftd = caught_up(start_weftd(config=broker.settings("s/{sensor}")), broker)
    weftd.write({"sensor": "a", "time": T + 1, "v": 2.5})
    weftd.stop()
    broker.retain("s/a", f'{{"time":{T + 1},"v":2,"w":3}}')
    assert stored(caught_up(weftd.start(), broker)) == [[T, "a", 1, None], [T + 1, "a", 2.5, 3]]
    weftd.delete("/v1/readings", sensor="a").expect(200)
    weftd.stop()
    assert stored(caught_up(weftd.start(), broker)) == []


def test_topics_that_no_longer_fit_in_memory_still_count_as_seen(start_weftd, broker):
    weftd = subscribed(start_weftd("--memory", "64MiB", config=broker.start().settings("s/{sensor}")))
    broker.retain("s/deleted", f'{{"time":{T},"v":999}}')
    caught_up(weftd, broker).delete("/v1/readings", sensor="deleted").expect(200)
    weftd.stop()
    with (weftd.data / "mqtt.topics").open("ab") as file:  # More newer topics than it keeps, and a torn record.
        file.write(b"".join(struct.pack("<Qq", topic, (T + 1 + topic) * 10**9) for topic in range(70_000)) + b"torn")
    broker.retain("s/missed", f'{{"time":{T + 70_000},"v":1}}')
    for _ in range(2):
        assert stored(caught_up(weftd.start(), broker)) == [[T + 70_000, "missed", 1]]
        weftd.stop()
    assert (weftd.data / "mqtt.topics").stat().st_size < 16 * 65_536


def test_overlapping_subscriptions_store_a_message_once(start_weftd, broker):
    broker.start("allow_anonymous true\nallow_duplicate_messages true")
    weftd = subscribed(start_weftd(config=broker.settings("s/{sensor}", "+/a", "s/#")), 3)
    broker.publish("s/a", *["1", "1", "2"] * 100)
    assert [row[1:] for row in stored(caught_up(weftd, broker))] == [["a", 1], ["a", 1], ["a", 2]] * 100


def test_messages_stay_within_the_memory_budget(start_weftd, broker):
    broker.start().retain("s/huge", "x" * (100 << 20))
    weftd = subscribed(start_weftd("--memory", "64MiB", config=broker.settings("s/{sensor}")))
    broker.retain("s/large", "x" * (5 << 20))
    tiny_readings = 500_000
    broker.retain("s/many", "m v=1\n" * tiny_readings)
    caught_up(weftd, broker)
    assert SANITIZED or weftd.peak_memory_bytes() < 64 << 20
    assert weftd.rows(table="m", agg="count") == [[None, "many", tiny_readings]]
    reject, = weftd.query("/v1/rejects")["rejects"]
    assert reject["source"] == "s/large" and "larger than 3MiB" in reject["reason"]


@contextmanager
def only_version_3(broker, refusal):
    """The port of a relay to the broker, which answers MQTT 5 with `refusal` and hangs up."""
    def relay(source, sink):
        with suppress(OSError):
            while part := source.recv(4096):
                sink.sendall(part)
            sink.shutdown(socket.SHUT_RDWR)

    def serve():
        with suppress(OSError):
            while True:
                with listener.accept()[0] as client:
                    if b"MQTT\5" in client.recv(4096, socket.MSG_PEEK):
                        client.recv(4096)
                        client.sendall(refusal)
                        continue
                    with socket.create_connection(("127.0.0.1", broker.port)) as server:
                        threading.Thread(target=relay, args=(server, client), daemon=True).start()
                        relay(client, server)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1]


@pytest.mark.parametrize("refusal", [b"\x20\x02\x00\x01", b""])
def test_a_broker_without_version_5_is_spoken_to_in_3(start_weftd, broker, refusal):
    with only_version_3(broker.start(), refusal) as port:
        settings = broker.settings("s/{sensor}").replace(f"port = {broker.port}", f"port = {port}")
        assert "version 3.1.1" in caught_up(start_weftd(config=settings), broker).log


@pytest.mark.skipif(SANITIZED, reason="the sanitizers have to be loaded first")
def test_each_address_of_the_host_is_tried(start_weftd, broker, tmp_path):
    hosts = tmp_path / "hosts"
    with ExitStack() as deaf_sockets, hosts.open("w", buffering=1) as lines:
        for family, address in (socket.AF_INET6, "::1"), (socket.AF_INET, "127.0.0.2"):
            with suppress(OSError):  # Not every machine has IPv6.
                deaf_sockets.enter_context(socket.socket(family)).bind((address, broker.port))
                lines.write(f"{address} broker.test\n")
        lines.write("127.0.0.1 broker.test\n")
        settings = broker.start().settings("s/{sensor}").replace("127.0.0.1", "broker.test")
        weftd = start_weftd(config=settings, env={"LD_PRELOAD": "libnss_wrapper.so", "NSS_WRAPPER_HOSTS": str(hosts)})
        assert "no connection" not in subscribed(weftd).log


def test_a_broker_that_never_answers_does_not_hold_up_a_stop(start_weftd, broker):
    with socket.create_server(("127.0.0.1", broker.port), backlog=0), \
            socket.create_connection(("127.0.0.1", broker.port)):  # With its backlog full, the next one hangs.
        start_weftd(config=broker.settings("s/{sensor}")).stop()


def test_it_waits_for_a_broker_that_starts_later(start_weftd, broker):
    weftd = start_weftd(config=broker.settings("s/{sensor}"))
    wait_until(lambda: "Connection refused" in weftd.log)
    assert weftd.metrics()["weft_mqtt_connections"] == 0
    broker.start()
    subscribed(weftd).stop()


def test_tls_and_a_password_are_used_and_checked(start_weftd, broker, tmp_path):
    certificate, key = make_certificate(tmp_path, "broker")
    stranger, _ = make_certificate(tmp_path, "stranger")
    subprocess.run(["mosquitto_passwd", "-c", "-b", tmp_path / "passwords", "weft", "right-password"], check=True)
    (tmp_path / "password").write_text("right-password\n")
    early = start_weftd(config=broker.settings("s/{sensor}", more="tls = true"))
    wait_until(lambda: "no connection" in early.log)
    early.stop()
    broker.start(f"certfile {certificate}\nkeyfile {key}\npassword_file {tmp_path}/passwords")
    broker.client_flags = ["--cafile", certificate, "-u", "weft", "-P", "right-password"]

    def subscriber(authority, password):
        return start_weftd(config=broker.settings("s/{sensor}", more=f'tls_ca = "{authority}"\nusername = "weft"\n'
                                                                     f"{password}"))

    for weftd, says in [(subscriber(stranger, 'password = "right-password"'), "certificate"),
                        (subscriber(certificate, 'password = "wrong-password"'), "not authorised")]:
        wait_until(lambda: says in weftd.log, says)
        weftd.stop()
        assert "subscribed" not in weftd.log and "-password" not in weftd.log
    weftd = subscribed(subscriber(certificate, f'password_file = "{tmp_path}/password"'))
    broker.publish("s/a", *numbered(0, 200))
    wait_until(lambda: len(stored(weftd)) == 200)
