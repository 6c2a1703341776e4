"""`weft import --influx`, from a real InfluxDB."""
import base64
import os
import pty
import random
import select
import socket
import subprocess
import threading
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest

from benchmark.influx import Influx
from benchmark.server import url
from harness import BIN, free_port, wait_until

SECOND = 10 ** 9
DAY = 86400 * SECOND
START = 1609459200 * SECOND
ADMIN = {"INFLUX_USERNAME": "admin", "INFLUX_PASSWORD": "open: s@same"}


class GuardedInflux(Influx):
    health_target = "/ping"

    def command(self):
        return ["env", "INFLUXDB_HTTP_AUTH_ENABLED=true", "INFLUXDB_DATA_CACHE_SNAPSHOT_WRITE_COLD_DURATION=1h",
                *super().command()]

    def post(self, path, body=b"", **parameters):
        login = base64.b64encode(":".join(ADMIN.values()).encode()).decode()
        with closing(self.connect()) as link:
            link.request("POST", url(path, **parameters), body, {"Authorization": f"Basic {login}"})
            reply = link.getresponse()
            answer = reply.read()
            assert reply.status < 300 and b'"error"' not in answer, answer

    def run(self, statements):
        self.post("/query", q=statements)

    def write(self, lines, **where):
        self.post("/write", "\n".join(lines).encode(errors="surrogateescape"), **where)


@pytest.fixture
def influxd(tmp_path):
    with GuardedInflux(tmp_path / "influxd") as server:
        server.run(f"CREATE USER admin WITH PASSWORD '{ADMIN['INFLUX_PASSWORD']}' WITH ALL PRIVILEGES")
        yield server


@contextmanager
def relay(influxd, answer_bytes, stalls=False):
    """Passes on one connection until that much has been answered, and then cuts it or stalls."""
    is_spent, is_over = threading.Event(), threading.Event()

    def pass_on(left_bytes):
        with listener.accept()[0] as client, socket.create_connection(("127.0.0.1", influxd.port)) as server:
            for side in client, server:
                side.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while left_bytes > 0 and not is_over.is_set():
                ready = select.select([client, server], [], [], 0.1)[0]
                if client in ready:
                    server.sendall(client.recv(1 << 16))
                if server in ready:
                    client.sendall(answer := server.recv(left_bytes))
                    left_bytes -= len(answer)
            listener.close()
            is_spent.set()
            if stalls:
                is_over.wait()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=pass_on, args=[answer_bytes], daemon=True).start()
        try:
            yield SimpleNamespace(port=listener.getsockname()[1]), is_spent
        finally:
            is_over.set()


def command_for(weftd, influxd, *options):
    return [BIN / "weft", "import", "--url", weftd.url, "--influx", f"http://127.0.0.1:{influxd.port}", *options]


def copy(weftd, influxd, *options, code=0, login=ADMIN):
    process = subprocess.run(command_for(weftd, influxd, *options), env=os.environ | login, capture_output=True,
                             text=True)
    assert process.returncode == code, process.stderr
    return process


def held(weftd, space):
    """As line protocol, which shows each value's type."""
    tables = [table["name"] for table in weftd.query("/v1/tables", namespace=space)["tables"]]
    return "".join(weftd.get("/v1/readings", namespace=space, table=name, format="line").text for name in tables)


def shortest(number):
    return repr(float(number)).removesuffix(".0")


def a_home():
    """Three years as Home Assistant writes them, and daily means. Both are spelled as Weft would."""
    chance = random.Random(1)
    states, means, energy = [], [], 0
    for day in range(3 * 365):
        for _ in range(6):
            at = START + day * DAY + chance.randrange(DAY // 1000) * 1000
            energy += chance.random()
            room = chance.choice(["kitchen", "attic", "hall"])
            is_on = chance.randrange(2)
            # An update of the integration changed this attribute's type.
            brightness = f"{chance.randrange(256)}i" if at < 1640995200 * SECOND - 30 * DAY else chance.randrange(256)
            states += [
                f'°C,domain=sensor,entity_id={room} friendly_name_str="The {room}",'
                f"value={shortest(chance.randrange(150, 250) / 10)} {at}",
                f"kWh,domain=sensor,entity_id=mains value={shortest(energy)} {at}",
                f"%,domain=sensor,entity_id={room}_battery charging={str(not is_on).lower()},value={day % 100} {at}",
                f'state,domain=binary_sensor,entity_id=door state="{"on" if is_on else "off"}",value={is_on} {at}']
            if not 1640995200 * SECOND - 30 * DAY <= at < 1640995200 * SECOND:
                states.append(f"light.{room},domain=light,entity_id={room} brightness={brightness} {at}")
        means.append(f"°C,domain=sensor,entity_id=kitchen value={shortest(chance.uniform(15, 25))} {START + day * DAY}")
    return states, means


def test_three_years_of_a_home_come_over_exactly_though_the_copy_is_killed(weftd, influxd):
    influxd.run("CREATE DATABASE home WITH SHARD DURATION 4w NAME autogen;"
                "CREATE RETENTION POLICY daily ON home DURATION 5200w REPLICATION 1 SHARD DURATION 52w")
    states, means = a_home()
    influxd.write(states, db="home")
    influxd.write(means, db="home", rp="daily")

    with relay(influxd, 100_000) as (failing, _):
        assert "run this again" in copy(weftd, failing, "--database", "home", code=3).stderr
    first_part = len(held(weftd, "home").splitlines())

    screen, terminal = pty.openpty()
    with relay(influxd, 400_000, stalls=True) as (stalling, is_spent), open(screen, "rb", buffering=0) as shown:
        os.set_blocking(screen, False)
        process = subprocess.Popen(command_for(weftd, stalling, "--database", "home"), env=os.environ | ADMIN,
                                   stderr=terminal)
        bar = []
        wait_until(lambda: bar.append(shown.read(1 << 16) or b"") or is_spent.is_set(), "the relay to stall")
        process.kill()
        process.wait()
        os.close(terminal)
    assert b"[####" in b"".join(bar)
    assert 0 < first_part < len(held(weftd, "home").splitlines()) < len(states)

    resumed = copy(weftd, influxd, "--database", "home")
    assert "were there already; the counts agree" in resumed.stderr and "InfluxDB expires" in resumed.stderr
    assert resumed.stdout.splitlines()[2].split() == ["home", "daily", "home/daily", "1", "1095", "1095"]
    assert sorted(held(weftd, "home").splitlines()) == sorted(states)
    assert held(weftd, "home/daily").splitlines() == means
    assert "copied 0 values" in copy(weftd, influxd, "--database", "home").stderr


def test_every_database_type_name_and_time_is_kept(weftd, influxd):
    lines = [
        'm,a=x a=3i,v=1 -9000000000000000000',
        'm,a=x v=true -1',
        'm,a=x v=9007199254740993i 1000000000000000001',
        'm,a=x v=-9223372036854775808i 1000000000000000002',
        'm v="1" 1100000000000000000',
        'm v=-0.0 1200000000000000000',
        'm v=5e-324 1200000000000000001',
        'm,sensor=7 v=1.7976931348623157e+308 1200000000000000002',
        'o\\ d\\,d"\';/°,t\\ k=a\\=b\\,"c *=1,empty="",f\\ "x\\=y="a\\"b\\\\\nc\t😀" 5',
    ]
    influxd.run('CREATE DATABASE "o\\"d d"; CREATE DATABASE other WITH NAME "a.year"; '
                'CREATE DATABASE "empty"')
    influxd.write(lines, db='o"d d')
    influxd.write(["n sensor=1 1"], db="other")
    assert "nothing was stored" in copy(weftd, influxd, "--dry-run").stderr
    assert "default policy" in copy(weftd, influxd).stderr
    assert held(weftd, 'o"d d') == "\n".join(lines) + "\n"
    assert held(weftd, "other/a.year") == "n :sensor=1 1\n"
    assert "copied 0 values" in copy(weftd, influxd).stderr

    influxd.write(["n sensor=2 1"], db="other")
    copy(weftd, influxd, "--database", "other", "--recopy")
    copy(weftd, influxd, "--database", "other", "--policy", "a.year", "--namespace", "other")
    assert held(weftd, "other/a.year") == held(weftd, "other") == "n :sensor=2 1\n"


def test_what_weft_cannot_hold_fails_the_comparison_and_costs_nothing_else(weftd, influxd):
    influxd.run("CREATE DATABASE bad; CREATE DATABASE twin")
    influxd.write(["early v=1 1", 'text s="\udcff",v=1 1', "future v=1 9223372036854775806"], db="bad")
    influxd.write(["early v=2 1"], db="twin")
    said = copy(weftd, influxd, "--database", "bad", code=1).stderr
    assert "NOT WHOLE" in said and "is not UTF-8" in said and '"future": ' in said and "max_future" in said
    assert '"text": field "s" has 1 values in InfluxDB, but 0 in Weft' in said
    assert held(weftd, "bad") == "early v=1 1\ntext v=1 1\n"
    assert "would go to the namespace" in copy(weftd, influxd, "--namespace", "one", code=2).stderr


def test_mistakes_are_named_and_passwords_are_never_shown(weftd, influxd):
    wrong = copy(weftd, influxd, code=4, login=ADMIN | {"INFLUX_PASSWORD": "hunter2"}).stderr
    assert "INFLUX_PASSWORD" in wrong and "hunter2" not in wrong
    assert "no database" in copy(weftd, influxd, "--database", "absent", code=2).stderr
    assert "--sensor" in copy(weftd, influxd, "--sensor", "a", code=2).stderr
    for address, code, says in [(f"http://me:hunter2@127.0.0.1:{influxd.port}", 2, "INFLUX_PASSWORD"),
                                (f"http://127.0.0.1:{influxd.port}?p=hunter2", 2, "INFLUX_PASSWORD"),
                                (weftd.url, 2, "check --influx"), (f"127.0.0.1:{free_port()}", 3, "start InfluxDB")]:
        process = weftd.client("import", "--influx", address)
        assert process.returncode == code and says in process.stderr and "hunter2" not in process.stderr
