"""Alerts, with a webhook and a real mosquitto on loopback."""
import http.server
import json
import random
import re
import signal
import subprocess
import threading
import time
from urllib.parse import parse_qs

import jsonschema
import pytest
from harness import BIN, PATIENCE_SECONDS, ROOT, free_port, token_table, wait_until
from test_mqtt import broker, subscribed  # noqa: F401

WARM = '[alerts.warm]\nprefix = "freezer"\nfilter = "celsius>-12"\nnotify = ["hook"]\n'


class Hook(http.server.ThreadingHTTPServer):
    """Keeps the requests that it takes. `answer` gives the status for a body."""

    def __init__(self):
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(handler):
                body = handler.rfile.read(int(handler.headers["Content-Length"]))
                if len(body) < int(handler.headers["Content-Length"]):
                    return
                status = self.answer(body)
                if status == 200:
                    self.requests.append((handler.path, handler.headers, body.decode()))
                handler.send_response(status)
                handler.end_headers()

            def log_message(*_):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.requests, self.answer = [], lambda body: 200
        self.url = f"http://127.0.0.1:{self.server_port}"

    def settings(self, more="", name="hook"):
        return f'[notify.{name}]\nurl = "{self.url}/{name}/secret"\n{more}\n'

    @property
    def notices(self):
        return [json.loads(body) for _, _, body in self.requests]

    def told(self, count):
        wait_until(lambda: len(self.requests) >= count, f"{count} notices")
        return [(notice["sensor"], notice["state"], notice["value"]) for notice in self.notices]


@pytest.fixture
def hook():
    with Hook() as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


def reading(sensor, age=0.0, **values):
    return {"sensor": sensor, "time": time.time_ns() - int(age * 1e9)} | values


def settled(weftd):
    """Waits until every delivery is noted."""
    wait_until(lambda: weftd.metrics()["weft_notices_waiting"] == 0, "the deliveries")
    return weftd


def listed(weftd, **options):
    alerts = weftd.query("/v1/alerts", **options)["alerts"]
    return [(alert["name"], each["sensor"], each["state"]) for alert in alerts for each in alert["sensors"]]


def reload(weftd, config):
    before = weftd.log.count("reloaded")
    weftd.config_file.write_text(config)
    weftd.process.send_signal(signal.SIGHUP)
    wait_until(lambda: weftd.log.count("reloaded") > before, "a reload")


def test_each_sensor_fires_and_resolves_and_a_brief_excursion_counts(start_weftd, hook):
    weftd = start_weftd(config=hook.settings() + WARM)
    weftd.write([reading("freezer-1", 3, celsius=-9.5), reading("oven", celsius=200.0),
                 reading("freezer-2", 3, celsius=-18.0), reading("freezer-2", 2, celsius=-3.0),
                 reading("freezer-2", 1, celsius=-19.0)])
    assert hook.told(3) == [("freezer-1", "firing", -9.5), ("freezer-2", "firing", -3), ("freezer-2", "resolved", -19)]
    first = hook.notices[0]
    assert first | {"id": "", "time": ""} == {
        "alert": "warm", "state": "firing", "namespace": "default", "table": "readings", "sensor": "freezer-1",
        "column": "celsius", "value": -9.5, "count": 1, "id": "", "time": "",
        "message": "warm is firing for freezer-1: celsius is -9.5"}
    answer, document = weftd.query("/v1/alerts"), weftd.query("/openapi.json")
    jsonschema.validate(answer, document | {"$ref": "#/components/schemas/Alerts"})
    assert answer["alerts"][0]["rule"] == {"table": "readings", "prefix": "freezer", "filter": "celsius>-12"}
    assert listed(weftd) == [("warm", "freezer-1", "firing")]
    assert re.search(r"warm +firing +freezer-1 .* -9.5", weftd.client("alert", "list").stdout)

    weftd.write([reading("freezer-1", 2, celsius=-5.0), reading("freezer-1", 1.5, door="open"),
                 reading("freezer-1", 1, celsius="offline"), reading("freezer-1", celsius=-20.0)])
    assert hook.told(4)[3:] == [("freezer-1", "resolved", -20)]


def test_selectors_and_derived_columns_are_those_of_a_query(start_weftd, hook):
    weftd = start_weftd(config=hook.settings() + """
        [alerts.rise]
        table = "*"
        tag.site = ["a", "b"]
        tag.kind = "pump"
        derive = "rise=outlet-inlet"
        filter = ["rise>10", "running=true"]
        notify = "hook"
        [alerts.band]
        table = "pool"
        sensor = ["big", "small"]
        derive = "bad=ph<6.5 or ph>8"
        filter = "bad=true"
        notify = "hook"
        """)
    assert "default" in weftd.query("/v1/alerts")["alerts"][0]["problem"]
    weftd.write("hot,kind=pump,site=a inlet=1,outlet=21,running=true\n"
                "hot,kind=pump,site=b inlet=1,outlet=22,running=false\n"
                "hot,kind=pump,site=c inlet=1,outlet=23,running=true\n"
                "hot,kind=fan,site=a inlet=1,outlet=24,running=true\n"
                "cold,kind=pump,site=b inlet=1,outlet=25,running=true\n"
                "pool,sensor=big ph=7\npool,sensor=small ph=9\npool,sensor=other ph=9")
    assert sorted(hook.told(3)) == [("kind=pump,site=a", "firing", 20), ("kind=pump,site=b", "firing", 24),
                                    ("small", "firing", True)]
    assert len(listed(weftd)) == 3


def test_a_hold_time_passes_by_readings_or_by_the_clock_and_outlasts_a_kill(start_weftd, hook):
    weftd = start_weftd(config=hook.settings() + WARM + 'for = "1m"\n'
                        '[alerts.door]\nfilter = "door=open"\nfor = "1s"\nnotify = "hook"\n')
    weftd.write([reading("freezer-brief", 100, celsius=0.0), reading("freezer-brief", 50, celsius=-20.0),
                 reading("freezer-long", 90, celsius=1.0)])
    wait_until(lambda: listed(weftd) == [("warm", "freezer-long", "pending")])
    weftd.restart().write([reading("freezer-long", celsius=2.0), reading("hall", door="open")])
    assert hook.told(2) == [("freezer-long", "firing", 2), ("hall", "firing", "open")]


def test_history_wakes_no_one_but_a_late_or_early_reading_does(start_weftd, hook):
    weftd = start_weftd(config=hook.settings() + WARM + '[alerts.quiet]\nsilent = "1h"\nnotify = "hook"\n')
    weftd.write([reading("freezer-old", age, celsius=5.0) for age in (86400, 7200)] +
                [reading("freezer-late", 3600, celsius=5.0), reading("freezer-late", celsius=-20.0),
                 reading("freezer-fast", -61.5, celsius=3.0), reading("freezer-wrong", -2e6, celsius=3.0)])
    assert hook.told(1) == [("freezer-fast", "firing", 3)]
    weftd.write(reading("freezer-late", 120, celsius=4.0))
    assert hook.told(3)[1:] == [("freezer-late", "firing", 4), ("freezer-late", "resolved", -20)]
    settled(weftd).restart().write(reading("freezer-last", celsius=1.0))
    assert hook.told(4)[3:] == [("freezer-last", "firing", 1)]


def test_silence_fires_and_resolves_but_not_for_the_daemons_own_absence(start_weftd, hook):
    weftd = start_weftd(config=hook.settings() + '[alerts.quiet]\nsilent = "2s"\ncolumn = "v"\nnotify = "hook"\n')
    weftd.write([reading("alive", v=1), reading("dead", v=1), reading("imported", 3600, v=1)])
    weftd.kill()
    time.sleep(2.2)
    weftd.start()

    def keeps_alive(count):
        weftd.write([reading("alive", v=1), reading("dead", battery=1)])
        return len(hook.requests) >= count

    time.sleep(0.6)
    wait_until(lambda: keeps_alive(1))
    assert listed(weftd) == [("quiet", "dead", "firing")]
    weftd.write(reading("dead", v=2))
    wait_until(lambda: keeps_alive(2))
    assert hook.told(2) == [("dead", "firing", None), ("dead", "resolved", None)]


def test_three_thousand_silent_sensors_make_a_few_messages(start_weftd, hook):
    weftd = start_weftd(config=hook.settings('group_wait = "1s"') + '[alerts.quiet]\nsilent = "3s"\nnotify = "hook"\n')
    names = [f"s{number:04}" for number in range(3000)]
    weftd.write([reading(name, -number / 2000, v=1) for number, name in enumerate(names)])
    wait_until(lambda: sum(notice["count"] for notice in hook.notices) >= 3000, "all of them")
    groups = [notice for notice in hook.notices if notice["count"] > 1]
    assert 1 <= len(groups) <= 4 and len(hook.notices) <= len(groups) + 10
    assert sorted(each["sensor"] for notice in hook.notices for each in notice.get("sensors", [notice])) == names
    assert re.fullmatch(r"quiet is firing for \d+ sensors: (s\d+, ){4}s\d+ and \d+ more", groups[0]["message"])
    alert, = weftd.query("/v1/alerts", limit=2)["alerts"]
    assert (alert["firing"], len(alert["sensors"])) == (3000, 2)


def test_a_dead_receiver_gets_its_backlog_after_a_kill_and_holds_up_no_other(start_weftd, hook):
    with Hook() as dead:
        threading.Thread(target=dead.serve_forever, args=[0.02], daemon=True).start()
        dead.answer = lambda body: 503
        weftd = start_weftd(config=hook.settings('group_wait = "0s"') + dead.settings(name="dead") +
                            WARM.replace('["hook"]', '["hook", "dead"]'))
        weftd.write([reading("freezer-a", 60 - i, celsius=[0.0, -20.0][i % 2]) for i in range(21)] +
                    [reading("freezer-b", 60 - i, celsius=[0.0, -20.0][i % 2]) for i in range(2)])
        assert len(hook.told(23)) == 23
        problem, = wait_until(lambda: weftd.query("/health").get("problems"))
        assert problem == f'23 notices wait for "dead": {dead.url} answered 503'
        wait_until(lambda: weftd.metrics()["weft_notices_waiting"] == 23)
        weftd.kill()
        dead.answer = lambda body: 200
        settled(weftd.start())
        dead.shutdown()
    assert [(notice["state"], [each["sensor"] for each in notice.get("sensors", [notice])])
            for notice in dead.notices] == [("firing", ["freezer-a", "freezer-b"]), ("resolved", ["freezer-b"])]
    assert len(hook.requests) == 23 and weftd.query("/health")["status"] == "pass"


def test_a_message_that_is_refused_holds_up_no_other_alert(start_weftd, hook):
    hook.answer = lambda body: 400 if b"warm" in body else 200
    weftd = start_weftd(config=hook.settings() + WARM + '[alerts.wet]\nfilter = "wet=true"\nnotify = "hook"\n')
    weftd.write(reading("freezer", celsius=0.0, wet=True))
    assert hook.told(1) == [("freezer", "firing", True)]
    assert "answered 400" in weftd.query("/v1/alerts")["receivers"][0]["problem"]


def test_no_kill_loses_a_notice_or_makes_a_new_one(start_weftd, hook):
    weftd = start_weftd(config=hook.settings('group_wait = "0s"') + WARM)
    rng, expected = random.Random(1), {f"freezer-{number}": [] for number in range(3)}
    for value in range(25):
        for sensor, changes in expected.items():
            if rng.random() < 0.7:
                fires = len(changes) % 2 == 0
                changes.append(("firing", value) if fires else ("resolved", -100 - value))
                weftd.write(reading(sensor, celsius=changes[-1][1]))
        time.sleep(rng.choice([0, 0, 0.002, 0.01, 0.05]))
        weftd.restart()
    wait_until(lambda: len({notice["id"] for notice in hook.notices}) >= sum(map(len, expected.values())))
    settled(weftd)
    distinct = {notice["id"]: notice for notice in hook.notices}.values()
    assert {sensor: [(notice["state"], notice["value"]) for notice in distinct if notice["sensor"] == sensor]
            for sensor in expected} == expected


def test_notices_reach_mosquitto_through_its_outage_and_a_kill(start_weftd, broker):  # noqa: F811
    def take(*flags):
        command = ["mosquitto_sub", "-h", "127.0.0.1", "-p", str(broker.port), "-c", "-i", "phone", "-q", "1"]
        done = subprocess.run([*command, "-t", "alerts", *flags], capture_output=True, timeout=PATIENCE_SECONDS)
        return done.stdout.decode().splitlines()

    config = broker.start().settings("home/{sensor}/{column}") + WARM
    weftd = subscribed(start_weftd(config=config + '[notify.hook]\nmqtt_topic = "alerts"\nbody = "{state} {value}"'))
    take("-E")
    broker.publish("home/freezer/celsius", "-2.5")
    wait_until(lambda: weftd.metrics()["weft_notices_delivered_total"] == 1)
    broker.stop()
    weftd.write(reading("freezer", celsius=-20.5))
    assert "1 notices wait" in wait_until(lambda: weftd.query("/health").get("message"))
    weftd.restart()
    broker.start()
    settled(weftd)
    assert weftd.client("alert", "test", "warm").stdout == "hook: delivered\n"
    assert take("-C", "3") == ["firing -2.5", "resolved -20.5", "firing "]


def test_a_topic_that_the_broker_forbids_is_not_taken_for_delivered(start_weftd, broker):  # noqa: F811
    (broker.folder / "acl").write_text("topic read #\n")
    broker.start(f"allow_anonymous true\nacl_file {broker.folder}/acl")
    weftd = start_weftd(config=f'[notify.hub]\nmqtt_topic = "a"\nmqtt = {{host = "127.0.0.1", port = {broker.port}}}')
    done = weftd.client("alert", "test", "hub")
    assert done.returncode == 3 and "Not authorized" in done.stderr


def test_a_sensors_name_stays_text_in_every_kind_of_body(start_weftd, hook):
    name = 'freezer","x":"\\ <b>&a=1 {value} é'
    receivers = {"json": """body = '{"text":"a \\"{sensor}\\"","name":{sensor},"v":{value}}'""",
                 "form": 'body = "text={sensor}"\nheaders.content-type = "application/x-www-form-urlencoded"',
                 "html": 'body = "<p>{sensor}</p>"\nheaders.Content-Type = "text/html"',
                 "text": 'body = "[{alert}] {sensor}"\ntoken = "t0k"'}
    weftd = start_weftd(config="".join(hook.settings(more, kind) for kind, more in receivers.items()) +
                        WARM.replace('["hook"]', json.dumps(list(receivers))))
    weftd.write(reading(name, celsius=1.5))
    wait_until(lambda: len(hook.requests) == 4)
    bodies = {path.split("/")[1]: body for path, _, body in hook.requests}
    assert json.loads(bodies["json"]) == {"text": f'a "{name}"', "name": name, "v": 1.5}
    assert parse_qs(bodies["form"]) == {"text": [name]}
    assert bodies["html"] == "<p>freezer&#34;,&#34;x&#34;:&#34;\\ &#60;b&#62;&#38;a=1 {value} é</p>"
    assert bodies["text"] == f"[warm] {name}"
    headers = {path.split("/")[1]: headers for path, headers, _ in hook.requests}
    assert headers["json"]["Content-Type"] == "application/json" and headers["text"]["Authorization"] == "Bearer t0k"


def test_the_manuals_receivers_take_a_trial(start_weftd, hook):
    tables = "".join(re.findall(r"```toml\n(.*?)```", (ROOT / "docs/alerts.md").read_text(), re.DOTALL))
    weftd = start_weftd(config=re.sub(r"https?://[^/]+", hook.url, tables) +
                        f'[notify.gone]\nurl = "http://127.0.0.1:{free_port()}/secret?key=1"')
    for name in ("freezer", "ntfy", "slack", "home"):
        assert weftd.client("alert", "test", name).returncode == 0
    phone, ntfy, slack, home = hook.requests
    assert (phone[0], phone[2], ntfy[1]["Priority"]) == ("/house", "This is a trial of freezer", "high")
    assert json.loads(slack[2])["blocks"][0]["text"] == {"type": "plain_text", "text": "This is a trial of slack"}
    assert json.loads(home[2])["test"] is True
    gone = weftd.client("alert", "test", "gone")
    assert gone.returncode == 3 and "cannot connect" in gone.stderr and "secret" not in gone.stderr
    assert 'did you mean "freezer"' in weftd.client("alert", "test", "frezer").stderr


def test_a_reload_keeps_states_and_takes_up_rules_and_addresses(start_weftd, hook):
    weftd = start_weftd(config=f'[notify.hook]\nurl = "http://127.0.0.1:{free_port()}"\n' + WARM)
    weftd.write([reading("freezer-1", celsius=0.0), reading("freezer-2", celsius=1.0)])
    wait_until(lambda: len(listed(weftd)) == 2)
    reload(weftd, WARM)
    assert "not reloaded" in weftd.log and len(listed(weftd)) == 2
    weftd.delete("/v1/readings", sensor="freezer-2").expect(200)
    reload(weftd, hook.settings() + WARM.replace("-12", "-15") + '[alerts.typo]\nfilter = "celsuis>1"\n')
    assert wait_until(lambda: listed(weftd) == [("warm", "freezer-1", "firing")])
    assert 'did you mean "celsius"' in weftd.query("/v1/alerts")["alerts"][0]["problem"]
    weftd.write([reading("freezer-1", 0, celsius=-13.0), reading("freezer-1", -0.1, celsius=-16.0)])
    assert hook.told(3) == [("freezer-1", "firing", 0), ("freezer-2", "firing", 1), ("freezer-1", "resolved", -16)]
    reload(weftd, "")
    assert weftd.query("/v1/alerts") == {"alerts": [], "receivers": []} and not (weftd.data / "alerts.state").exists()


def test_a_confined_token_sees_only_its_own(start_weftd, hook):
    weftd = start_weftd(token="root", config=token_table("root", "admin") + hook.settings() +
                        token_table("acme", "admin", prefix="acme") + token_table("yard", "read", namespace="yard") +
                        '[alerts.all]\nfilter = "v>0"\n[alerts.zenith]\nprefix = "zenith"\nfilter = "v>0"\n'
                        '[alerts.outside]\nnamespace = "yard"\nfilter = "v>0"\nnotify = "hook"\n')
    weftd.write([reading("acme-1", v=1), reading("zenith-1", v=1)])
    wait_until(lambda: len(listed(weftd)) == 3)
    weftd.token = "acme"
    assert listed(weftd) == [("all", "acme-1", "firing")]
    answer = weftd.get("/v1/alerts")
    assert answer.json["alerts"][0]["firing"] == 1 and not re.search("zenith|hook|outside|filter", answer.text)
    weftd.post("/v1/alerts/test", name="hook").expect(403)
    weftd.token = "yard"
    answer = weftd.get("/v1/alerts")
    assert [alert["name"] for alert in answer.json["alerts"]] == ["outside"] and "hook" not in answer.text
    weftd.get("/v1/alerts", namespace="default").expect(403)


def test_an_idle_daemon_writes_nothing(start_weftd, hook):
    weftd = start_weftd(config=hook.settings() + WARM + '[alerts.quiet]\nsilent = "1s"\nnotify = "hook"\n')
    weftd.write(reading("freezer", celsius=0.0))
    hook.told(2)
    settled(weftd).stop()
    weftd.start()

    def files():
        return {path.name: (path.stat().st_size, path.stat().st_mtime_ns) for path in weftd.data.iterdir()}

    before = files()
    time.sleep(1.2)
    assert files() == before and len(hook.requests) == 2


def test_notices_go_out_while_their_file_cannot_be_written_and_a_torn_one_is_read(start_weftd, hook):
    weftd = start_weftd(config=hook.settings() + WARM)
    weftd.write(reading("freezer", celsius=0.0))
    hook.told(1)
    settled(weftd).kill()
    with (weftd.data / "alerts.state").open("ab") as file:
        file.write(b"\x40\0\0\0torn")
    (weftd.data / "alerts.state.new").mkdir()
    weftd.start().write(reading("freezer", celsius=-20.0))
    assert hook.told(2) == [("freezer", "firing", 0), ("freezer", "resolved", -20)]
    assert "alerts cannot be saved" in weftd.query("/health")["message"]


def test_a_backlog_past_its_memory_keeps_each_sensors_last_word(start_weftd, hook):
    hook.answer = lambda body: 503
    weftd = start_weftd("--memory", "64MiB", config=hook.settings() + WARM)
    weftd.write(reading("freezer-steady", celsius=0.0))
    start = time.time_ns()
    weftd.write([{"sensor": "freezer-flapping", "time": start + i, "celsius": [0, -20][i % 2]} for i in range(30_000)])
    wait_until(lambda: (seen := weftd.metrics())["weft_notices_waiting"] + seen["weft_notices_dropped_total"] == 30_001)
    assert weftd.metrics()["weft_notices_waiting"] < 15_000
    hook.answer = lambda body: 200
    settled(weftd.restart())
    last = {each["sensor"]: notice["state"] for notice in hook.notices for each in notice.get("sensors", [notice])}
    assert last == {"freezer-steady": "firing", "freezer-flapping": "resolved"}


@pytest.mark.parametrize("config, says", [
    ('[alerts.a]\nprefix = "x"', "line 1: alerts.a: say when it fires"),
    ('[alerts.a]\nfilter = "v"', "is not a column, one of"),
    ('[alerts.a]\nfilter = "x>1"\nderive = "x=a+"', 'derive "x"'),
    ('[alerts.a]\nfilter = "v>1"\nsilent = "1h"', "takes no filter"),
    ('[notify.phone]\nurl = "http://h"\n[alerts.a]\nsilent = "1h"\nnotify = "phon"', 'did you mean "phone"'),
    ('[notify.a]\nurl = "file:///x"', "give mqtt_topic, or a url"),
    ('[notify.a]\nurl = "http://h"\nbody = "{sensr}"', 'did you mean "sensor"'),
    ('[notify.a]\nurl = "http://h"\nbody = \'{"a":{sensor}\'', "not valid JSON"),
    ('[notify.a]\nurl = "http://h"\nheaders.A = "b\\nc"', "line break"),
    ('[notify.a]\nmqtt_topic = "a"', "no [[mqtt]] broker"),
])
def test_bad_settings_name_their_cause(tmp_path, config, says):
    (tmp_path / "weft.toml").write_text(config)
    done = subprocess.run([BIN / "weftd", "--config", tmp_path / "weft.toml", "--check-config"], capture_output=True)
    assert done.returncode == 78 and says in done.stderr.decode()
