"""What is special to the ClickHouse back end, on one server: its SQL, its log, outages, failover, access."""
import http.client
import http.server
import re
import resource
import shutil
import socket
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager

import pytest
from clickhouse import ClickHouse, free_ports, new_database, server, store_settings  # noqa: F401
from harness import BIN, Weftd, make_certificate, wait_until
from test_mqtt import broker, subscribed  # noqa: F401

T = 1700000000


@pytest.fixture
def open_weftd(tmp_path, server):  # noqa: F811
    """Starts daemons that share one new database, whose name is `open_weftd.database`."""
    daemons = []

    def start(urls=(server.url,), config="", **settings):
        config += store_settings(urls, database=start.database, **settings)
        daemons.append(Weftd(tmp_path / f"sharing{len(daemons)}", config=config))
        return daemons[-1].start()

    start.database = new_database()
    yield start
    for daemon in daemons:
        daemon.kill()


@contextmanager
def relay(port, tls=None):
    """Passes requests on to a server. The result's `refuses`, `rewrite` and `breaks_off` stage faults."""
    class Relay(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            status, answer = 500, b"Code: 243, DB::Exception: Cannot reserve 1.00 MiB, not enough space"
            if not front.refuses(self.path):
                behind = http.client.HTTPConnection("127.0.0.1", port)
                behind.request("POST", self.path, body)
                reply = behind.getresponse()
                status, answer = reply.status, front.rewrite(body, reply.read())
                behind.close()
            self.send_response(status)
            self.send_header("Content-Length", len(answer))
            self.end_headers()
            self.wfile.write(answer[:-1] if front.breaks_off(body) else answer)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Relay) as front:
        front.refuses, front.rewrite = lambda path: False, lambda request, answer: answer
        front.breaks_off = lambda request: False
        front.url = f"{'https' if tls else 'http'}://127.0.0.1:{front.server_port}"
        if tls:
            front.socket = tls.wrap_socket(front.socket, server_side=True)
        threading.Thread(target=front.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield front
        finally:
            front.shutdown()


def values(weftd, **parameters):
    return [row[2] for row in weftd.rows(**parameters)]


def wait_for_health(weftd):
    wait_until(lambda: weftd.query("/health")["status"] == "pass", "ClickHouse to be back")


def test_names_and_values_stay_text(weftd):
    names = ["') OR 1=1 --", "back\\", "\\'", "`{shard}` ż", "%s {} ?"]
    for name in names:
        weftd.write([{"sensor": name, "time": T, name: name + "\0\n"}, {"sensor": "other", "time": T, name: 1}],
                    table=name, namespace=name)
    for name in names:
        where = {"table": name, "namespace": name}
        assert values(weftd, sensor=name, column=name, **where) == [name + "\0\n"]
        assert weftd.delete("/v1/readings", sensor=name, **where).json == {"deleted": 1}
    weftd.compact()
    assert [values(weftd, table=name, namespace=name) for name in names] == [[1]] * len(names)


def test_totals_are_exact_and_come_without_their_cells(weftd):
    cells = {"far": ["1e16", "1.0", "-1e16"], "wide": ["9223372036854775807i"] * 2, "tenths": ["0.1"] * 10,
             "mixed": ["-3i", "18446744073709551615u", "true", '"off"'], "huge": ["1e300", "3e300"]}
    weftd.write("\n".join(f"readings,sensor={sensor} v={value} {T + step}"
                          for sensor, some in cells.items() for step, value in enumerate(some)))
    assert [row[1:] for row in weftd.rows(agg=["count", "min", "max", "sum"])] == [
        ["far", 3, -1e16, 1e16, 1], ["huge", 2, 1e300, 3e300, 4e300], ["mixed", 4, -3, 2**64 - 1, 2**64 - 3],
        ["tenths", 10, 0.1, 0.1, 1], ["wide", 2, 2**63 - 1, 2**63 - 1, 2**64 - 2]]

    start = T // 3600 * 3600
    weftd.write("\n".join(f"hours,sensor=a v={step // 3600}.5 {start + step}" for step in range(3 * 3600)))
    assert values(weftd, table="hours", every="1h") == [0.5, 1.5, 2.5]
    assert weftd.query(table="hours", every="1h", explain=True)["bytes_read"] < 3 * 3600


def test_filters_are_exact_and_failing_rows_stay_in_clickhouse(weftd):
    cells = ["0.1", "0.30000000000000004", "-2i", "7u", "true", '"7"', '"it\'s"', "9007199254740993i", "99"]
    weftd.write("\n".join(f"readings,sensor=a row={row}i,v={cell} {T + row}" for row, cell in enumerate(cells)))
    weftd.write(f"readings,sensor=a v=0.2 {T + 8}\nreadings,sensor=a row=9i {T + 9}")
    wanted = {"v>0.3": [1, 3, 4, 7], "v=0.30000000000000004": [1], "v<=0.2": [0, 2, 8], "v<-1": [2], "v=7": [3, 5],
              "v!=1": [0, 1, 2, 3, 5, 6, 7, 8], "v=it's": [6], "v>i": [6], "v!=it's": [0, 1, 2, 3, 4, 5, 7, 8],
              "v>9007199254740992": [7], "v=99": []}
    assert {test: values(weftd, column="row", filter=test) for test in wanted} == wanted

    weftd.write("\n".join(f"long,sensor=s{step % 5} v={step},w=1 {T + step}" for step in range(5000)))
    asked = {"table": "long", "filter": ["w=1", "v>=4998"]}
    assert values(weftd, **asked) == [4998, 4999]
    assert weftd.query(explain=True, **asked)["bytes_read"] < 5000


def test_latest_values_are_found_however_long_each_column_has_been_silent(weftd):
    day = 86400
    weftd.write(f"""readings,sensor=a v=1,w=2 {T - 9 * day}
                    readings,sensor=a v=3 {T - 1}
                    readings,sensor=a v=4 {T}
                    readings,sensor=b v=5 {T}
                    readings,sensor=b v=6
                    readings,sensor=c w=7 {T - 900 * day}""")
    for versions, cells in [(1, [2, 4, 6, 7]), (2, [2, 3, 4, 5, 6, 7])]:
        assert sorted(row[3] for row in weftd.rows("/v1/latest", shape="narrow", versions=versions)) == cells


@pytest.mark.parametrize("order", ["time", "sensor"])
@pytest.mark.parametrize("desc", [False, True])
def test_a_row_is_whole_where_one_query_ends_and_the_next_begins(open_weftd, order, desc):
    weftd = open_weftd()
    rows = [[T + step, f"s{sensor}", step, sensor, 7] for sensor in range(3) for step in range(8000)]
    weftd.write("\n".join(f"readings,sensor={name} a={a},b={b},c={c} {time}" for time, name, a, b, c in rows))
    wanted = sorted(rows) if order == "time" else rows
    assert weftd.rows(order=order, desc=desc, epoch="s") == (wanted[::-1] if desc else wanted)


@pytest.mark.parametrize("desc", [False, True])
def test_a_fleet_is_read_whole_across_stretches_of_time(weftd, desc):
    times = [-9000000000, T - 10**8, *range(T, T + 1700), T + 1961, T + 10**5, int(time.time()) + 86400]
    rows = [[at, f"s{sensor:02}", sensor, 7] for at in times for sensor in range(20)]
    weftd.write("\n".join(f"readings,sensor={name} a={a},b={b} {at}" for at, name, a, b in rows), precision="s")
    for bounds, wanted in [({}, rows), ({"from_": T + 590}, rows[592 * 20:]), ({"to": T + 1}, rows[:60])]:
        assert weftd.rows(desc=desc, epoch="s", **bounds) == (wanted[::-1] if desc else wanted)


def test_a_large_delete_and_a_drop_give_their_space_back(open_weftd, server):  # noqa: F811
    weftd = open_weftd()
    weftd.write("\n".join(f"readings,sensor=s{step % 4} v={step} {T + step}" for step in range(20000)))
    weftd.write(f"doomed v=1 {T}")
    assert weftd.delete("/v1/readings", sensor=["s0", "s1", "s2"], to=T + 16000).json == {"deleted": 12000}
    assert weftd.delete("/v1/tables/doomed").status == 204
    weftd.write(f"readings,sensor=s1 v=-1 {T + 1}\ndoomed v=2 {T + 1}")

    def check():
        assert values(weftd, agg="count") == [1000, 1001, 1000, 5000]
        assert values(weftd, table="doomed") == [2]

    check()
    weftd.compact()
    for table in ("by_sensor", "by_time"):
        assert server.sql(f"SELECT count() FROM {open_weftd.database}.{table}") == "8002"
    weftd.restart().flush()  # Its log puts the deleted cells back, and they stay hidden.
    check()


def test_many_deletes_share_one_rewrite_of_each_table(open_weftd, server):  # noqa: F811
    weftd = open_weftd()
    weftd.write("\n".join(f"readings,sensor=s{sensor:02} v={sensor} {T}" for sensor in range(12)))
    for sensor in range(10):
        weftd.delete("/v1/readings", sensor=f"s{sensor:02}").expect(200)
    weftd.compact()
    assert server.sql(f"SELECT num FROM {open_weftd.database}.by_time ORDER BY num").split() == ["10", "11"]
    assert server.sql(f"SELECT count() FROM system.mutations WHERE database = '{open_weftd.database}'") == "2"


def test_long_lists_of_sensors_select_and_delete_exactly(open_weftd):
    weftd = open_weftd()
    fleet = range(30000)
    weftd.write("\n".join(f"readings,id={number:05},part={number % 3} v={number} {T}" for number in fleet))
    for parts in ([1], [0, 2]):
        chosen = [number for number in fleet if number % 3 in parts]
        assert values(weftd, **{"tag.part": parts}) == values(weftd, path="/v1/latest", **{"tag.part": parts}) == chosen
    assert weftd.delete("/v1/readings", to=T + 1, **{"tag.part": [0, 2]}).json == {"deleted": 20000}
    assert values(weftd) == values(weftd, via="by_time") == list(fleet[1::3])
    assert values(weftd, prefix="id=0000", agg="sum", by="none") == [1 + 4 + 7]


def test_daemons_agree_on_the_catalog(open_weftd):
    first, second = open_weftd(), open_weftd()
    first.write(f"readings,sensor=a v=1 {T}")
    second.write(f"readings,sensor=a v=2,w=3 {T}")
    assert first.rows(epoch="s") == [[T, "a", 2, 3]]
    first.put("/v1/sensors/a", {"room": "lab"})
    assert values(second, **{"tag.room": "lab"}) == [2]
    second.put("/v1/tables/readings", {"retention": "1d"}, confirm=True).expect(200)
    first.post("/v1/readings", f"readings,sensor=a v=4 {T}").expect(400, "retention")
    first.delete("/v1/namespaces/default")
    second.get("/v1/readings").expect(404)
    second.write(f"readings,sensor=a w=5 {T + 1}")
    assert first.query(epoch="s") == open_weftd().query(epoch="s") == {
        "columns": ["time", "sensor", "w"], "rows": [[T + 1, "a", 5]], "next": None}


def test_a_write_that_arrives_after_a_later_delete_stays_deleted(open_weftd, server):  # noqa: F811
    with relay(server.port) as front:
        late, other = open_weftd([front.url]), open_weftd()
        other.write(f"readings,sensor=a v=1 {T}\nreadings,sensor=b v=1 {T}")
        front.refuses = lambda path: "INSERT" in path
        late.post("/v1/readings", f"readings,sensor=a v=2 {T + 1}\nreadings,sensor=c v=3 {T}").expect(503, "space")
        assert other.delete("/v1/readings", sensor="a").json == {"deleted": 1}
        assert values(other) == [1]
        front.refuses = lambda path: False
        wait_for_health(late)
        late.flush()
        assert other.rows(epoch="s") == late.rows(epoch="s") == [[T, "b", 1], [T, "c", 3]]


def test_a_daemon_that_dies_between_the_two_inserts_completes_them(open_weftd, server):  # noqa: F811
    with relay(server.port) as front:
        weftd = open_weftd([front.url])
        front.refuses = lambda path: "by_time" in path
        weftd.post("/v1/readings", f"readings,sensor=a v=1 {T}").expect(503, "not enough space")
        assert (values(weftd, via="by_sensor"), values(weftd, via="by_time")) == ([1], [])
        weftd.kill()
        front.refuses = lambda path: False
        weftd.start().flush()
        assert values(weftd, via="by_sensor") == values(weftd, via="by_time") == [1]


@pytest.mark.parametrize("spoil, says", [
    (lambda answer: answer + b"Code: 241, e.displayText() = DB::Exception: Memory limit exceeded\n", "Memory limit"),
    (lambda answer: answer[:-3], "middle of a row")])
def test_an_error_inside_a_200_is_an_error(open_weftd, server, spoil, says):  # noqa: F811
    with relay(server.port) as front:
        weftd = open_weftd([front.url])
        weftd.write(f"readings,sensor=a v=1 {T}")
        front.rewrite = lambda request, answer: spoil(answer) if b"FINAL" in request else answer
        weftd.get("/v1/readings").expect(503, says)
        front.rewrite = lambda request, answer: answer if request.startswith(b"SELECT") else b"DB::Exception: late"
        weftd.post("/v1/readings", f"readings,sensor=a v=2 {T}").expect(503, "late")


def test_a_short_answer_that_breaks_off_is_asked_of_the_next_server(open_weftd, server):  # noqa: F811
    with relay(server.port) as front:
        weftd = open_weftd([front.url, server.url])
        weftd.write(f"readings,sensor=a v=1 {T}")
        broken = []
        front.breaks_off = lambda request: b"FINAL" in request and not broken.append(request)
        assert values(weftd) == [1] and broken


def test_dead_and_silent_servers_are_passed_over(open_weftd, server):  # noqa: F811
    with socket.socket() as dead, socket.create_server(("127.0.0.1", 0)) as silent:
        dead.bind(("127.0.0.1", 0))
        urls = [f"http://127.0.0.1:{each.getsockname()[1]}" for each in (dead, silent)]
        weftd = open_weftd([*urls, server.url], timeout="2s")
        wait_until(lambda: weftd.post("/v1/readings", f"readings,sensor=a v=1 {T}").status == 204)
        wait_until(lambda: weftd.get("/v1/readings", epoch="s").json.get("rows") == [[T, "a", 1]])


def test_an_outage_refuses_requests_keeps_datagrams_and_mends_what_the_server_lost(open_weftd, tmp_path):
    own = ClickHouse(tmp_path / "own", *free_ports(1))
    try:
        weftd = open_weftd([own.url], log_limit="64KiB")
        weftd.post("/v1/readings", f"readings,sensor=a v=0 {T}").expect(503, "start ClickHouse")
        own.start()
        wait_for_health(weftd)
        weftd.write(f"readings,sensor=a v=1 {T}")

        own.kill()
        parts = list(own.folder.glob("data/data/weft*/*/*_0"))
        assert len(parts) >= 4
        for part in parts:  # As a power cut may, since the server never synced them.
            shutil.rmtree(part)
        weftd.post("/v1/readings", f"readings,sensor=a v=0 {T}").expect(503, "cannot take writes")
        weftd.get("/v1/readings").expect(503)
        assert weftd.query("/health")["status"] == "warn"
        sent = 1
        while "the log is full" not in weftd.log:
            sent += 1
            weftd.send_datagram(f"readings,sensor=b v={sent} {T + sent}")
            wait_until(lambda: "the log is full" in weftd.log
                       or weftd.metrics()['weft_readings_accepted_total{input="udp"}'] == sent - 1)
        assert sent > 10 and weftd.metrics()["weft_clickhouse_log_bytes"] <= 64 * 1024

        own.start()
        wait_until(lambda: len(weftd.get("/v1/readings", via="by_time").json.get("rows", [])) == sent)
        weftd.flush()
        assert values(weftd) == values(weftd, via="by_time") == list(range(1, sent + 1))
    finally:
        own.kill()


def test_mqtt_messages_outlast_an_outage_and_a_disk_that_refuses_them(open_weftd, server, broker):  # noqa: F811
    with relay(server.port) as front:
        weftd = subscribed(open_weftd([front.url], config=broker.start().settings("s/{sensor}")))
        front.refuses = lambda path: True
        broker.publish("s/a", f'{{"time":{T},"v":1}}')
        wait_until(lambda: broker.count("Received PUBACK from weft") == 1, "the logged message to be acknowledged")

        usual = resource.prlimit(weftd.process.pid, resource.RLIMIT_FSIZE, (4000, resource.RLIM_INFINITY))
        broker.publish("s/new", f'{{"time":{T},"v":2}}')
        wait_until(lambda: "mqtt readings are waiting" in weftd.log)
        resource.prlimit(weftd.process.pid, resource.RLIMIT_FSIZE, usual)
        time.sleep(1.5)  # It tries again meanwhile, and must not take the sensor's name for logged.
        front.refuses = lambda path: False
        wait_until(lambda: weftd.get("/v1/readings", epoch="s").json.get("rows") == [[T, "a", 1], [T, "new", 2]])


def test_credentials_and_tls(open_weftd, server, tmp_path):  # noqa: F811
    open_weftd(username="weft", password=ClickHouse.PASSWORD).write(f"readings,sensor=a v=1 {T}")
    certificate, key = make_certificate(tmp_path, "clickhouse")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with relay(server.port, context) as front:
        assert values(open_weftd([front.url], tls_ca=str(certificate))) == [1]
        for settings, says in [({"urls": [front.url]}, "not trusted.*tls_ca"),
                               ({"username": "weft", "password": "hunter2"}, "check `username`"),
                               ({"cluster": "absent"}, 'no cluster "absent"')]:
            with pytest.raises(AssertionError, match=says) as refusal:
                open_weftd(**settings)
            assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("config, says", [
    ('[store]\nbackend = "clickhouse"', "urls ="),
    ('[store.clickhouse]\nurls = ["http://127.0.0.1:1"]', 'backend = "clickhouse"'),
    (store_settings(["http://me:secret@127.0.0.1:1"]), "line 4.*`password` go apart"),
    (store_settings(["http://127.0.0.1:1"], database="a`b"), "line 5.*letters"),
    (store_settings(["http://127.0.0.1:1"], quorum=2), "needs a `cluster`")])
def test_mistaken_settings_are_named(tmp_path, config, says):
    (tmp_path / "weft.toml").write_text(config)
    checked = subprocess.run([BIN / "weftd", "--config", tmp_path / "weft.toml", "--check-config"], text=True,
                             capture_output=True)
    assert checked.returncode != 0 and re.search(says, checked.stderr), checked.stderr


def test_export_and_import_move_an_embedded_store(open_weftd, tmp_path):
    with Weftd(tmp_path / "embedded") as embedded:
        embedded.write(f'readings,site=x f=0.1,i=-7i,u=7u,b=true,s="é" {T}\nreadings,site=y f=-0.0 {T + 1}')
        embedded.put("/v1/sensors/site=x", {"room": "lab"})
        moved = open_weftd()
        exported = embedded.client("export", check=True)
        moved.client("import", input=exported.stdout, check=True)
        assert moved.client("export").stdout == exported.stdout and "room" in exported.stdout
