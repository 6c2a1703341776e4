"""Requests that grow many times over once they are parsed or answered, several at once, at the smallest budget."""
import contextlib
import json
import resource
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest
from harness import SANITIZED, token_table, wait_until

T = 1700000000
MIB = 1 << 20
CSV = {"Content-Type": "text/csv"}
LONG = "k" * 1000


@pytest.fixture
def small(start_weftd):
    """Whatever the test does must leave it within its budget, and serving."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    weftd = start_weftd("--memory", "64MiB")
    weftd.write(f"m,room=lab v=1 {T}")
    yield weftd
    wait_until(lambda: weftd.get("/v1/latest", table="m").status == 200)
    print(f"peak {weftd.peak_memory_bytes() / MIB:.0f} MiB")
    assert SANITIZED or weftd.peak_memory_bytes() <= 64 * MIB


def at_once(count, request):
    """The statuses, less the 503s that are anyone's answer when memory is short."""
    with ThreadPoolExecutor(count) as pool:
        return {reply.status for reply in pool.map(lambda _: request(), range(count))} - {503}


def ask(weftd, query, **more):
    return weftd.post("/query", urlencode({"q": query, "epoch": "s"} | more))


def values_of(reply):
    return reply.expect(200).json["results"][0]["series"][0]["values"]


def matching(*patterns):
    return "SELECT v FROM m WHERE " + " OR ".join(f"room =~ /{pattern}/" for pattern in patterns)


@contextlib.contextmanager
def connections(weftd, count, first_bytes):
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(weftd.socket()) for _ in range(count)]
        for client in clients:
            with contextlib.suppress(ConnectionError):
                client.sendall(first_bytes)
        yield clients


COSTLY_PATTERNS = {
    "classes": [r"\pL" * 5000],
    "classes in many patterns": [r"\pL" * 8] * 200,
    "repeats": ["a{1,1000}b{1,1000}" * 2000],
    "folded ranges": ["(?i)" + r"[\x{100}-\x{1e943}]" * 5000],
    "sheer length": ["a?b?" * 80_000],
}


@pytest.mark.parametrize("kind", COSTLY_PATTERNS)
def test_regular_expressions_that_would_not_fit_are_refused(small, kind):
    query = matching(*COSTLY_PATTERNS[kind])
    ask(small, query).expect(413, "MiB")
    assert at_once(8, lambda: ask(small, query)) <= {413}


@pytest.mark.parametrize("pattern", [r"\pL", r"(?i)\P{Ll}", "a{1,1000}", "a?", "(.)", r"(?i)[\x{100}-\x{24f}]"])
def test_regular_expressions_of_each_size_stay_within_the_budget(small, pattern):
    for count in (4**power for power in range(8) if len(pattern) * 4**power < 300_000):
        assert at_once(8, lambda: ask(small, matching(pattern * count))) <= {200, 400, 413}


def test_a_large_budget_still_bounds_the_regular_expressions_of_a_query(start_weftd):
    ask(start_weftd("--memory", "4GiB"), matching(*[r"\pL" * 8] * 200)).expect(413, "more than 64 MiB")


def test_the_regular_expressions_of_dashboards_fit(small):
    rooms = "|".join(f"building\\-{number}" for number in range(20_000))
    for patterns in ([f"^({rooms}|lab)$"], [r"^\pL{3}$"], [f"(?i)^LAB|x{number}" for number in range(200)]):
        assert values_of(ask(small, matching(*patterns))) == [[T, 1]]
    assert values_of(ask(small, f"SELECT v FROM m WHERE room !~ /^({rooms})$/")) == [[T, 1]]


def test_a_token_that_cannot_read_has_no_statement_that_reads_parsed(start_weftd):
    weftd = start_weftd(config=token_table("device", "write"), token="device")
    for query in ("SELECT (", "SHOW nonsense", "CREATE DATABASE a; " + matching("(")):
        ask(weftd, query, params="not JSON").expect(403, "read scope")
    ask(weftd, "CREATE DATABASE a").expect(200)


LARGE_QUERIES = {
    "a large tree": {"query": "SELECT v FROM m WHERE " + " OR ".join(["v*v<v"] * 3300)},
    "many fields": {"query": "SELECT " + ",".join(["v"] * 9900) + " FROM m"},
    "many calls": {"query": "SELECT " + ",".join(f"percentile(v,{n / 100})" for n in range(1, 2800)) + " FROM m"},
    "many statements": {"query": "SHOW SERIES;" * 6000},
    "many bindings": {"query": "SELECT v FROM m", "params": json.dumps({f"{n:x}": 0 for n in range(45_000)})},
}


@pytest.mark.parametrize("kind", LARGE_QUERIES)
def test_large_syntax_trees_take_turns(small, kind):
    assert ask(small, **LARGE_QUERIES[kind]).status in (200, 413)
    assert at_once(8, lambda: ask(small, **LARGE_QUERIES[kind])) <= {200, 413}


def test_a_wildcard_does_not_multiply_a_large_expression(small):
    small.write("wide " + ",".join(f"c{column}=1" for column in range(1000)))
    reply = ask(small, "SELECT max(*, " + ",".join(["1"] * 1000) + ") FROM wide")
    assert "name the fields" in reply.expect(200).json["results"][0]["error"]


def test_a_row_larger_than_the_budget_is_sent_in_pieces(small):
    small.write(f'texts s="{"x" * 60_000}" {T}')
    assert values_of(ask(small, "SELECT " + ",".join(["s"] * 1200) + " FROM texts")) == [[T] + ["x" * 60_000] * 1200]


@pytest.mark.parametrize("path, form", [
    ("/v1/query", "a&" * 500_000), ("/query", "a&" * 500_000), ("/v1/query", "table=m&search=" + "a+" * 500_000),
    ("/v1/query", "table=m" + "&filter=v>0" * 30_000)], ids=["names", "influx", "words", "filters"])
def test_forms_of_too_many_parameters_are_refused(small, path, form):
    small.post(path, form).expect(413)
    assert at_once(8, lambda: small.post(path, form)) <= {413}


def test_a_form_may_name_fifty_thousand_sensors(small):
    form = "table=m&epoch=s&sensor=room%3Dlab" + "".join(f"&sensor=s{number}" for number in range(50_000))
    assert small.post("/v1/query", form).expect(200).json["rows"] == [[T, "room=lab", 1]]
    assert at_once(8, lambda: small.post("/v1/query", form)) <= {200}


@pytest.mark.parametrize("count, head", [
    (200, b"POST /write?" + b"a&" * 15_000 + b" HTTP/1.1\r\n"),
    (1500, b"POST /write HTTP/1.1\r\nAccept: " + b"a" * 60_000 + b"\r\n"),
    (14_000, b"POST /write HTTP/1.1\r\nAccept: " + b"a" * 1700 + b"\r\n")], ids=["parameters", "headers", "many"])
def test_the_heads_of_requests_that_wait_for_their_bodies_are_counted(small, count, head):
    with connections(small, count, head + b"Content-Length: 9\r\n\r\nm"):
        small.write(f"m v=2 {T}")


@pytest.mark.parametrize("method, path, body", [
    ("PUT", "/v1/tables/m", '{"strict":[' + "0," * 500_000 + "0]}"),
    ("PUT", "/v1/sensors/a?table=m", '{"room":[' + "[]," * 330_000 + "0]}"),
    ("POST", "/v1/admin/backup", "".join(f"{number:x}\n" for number in range(180_000)))],
    ids=["settings", "attributes", "backup"])
def test_other_bodies_are_counted_as_they_will_be_once_parsed(small, method, path, body):
    assert at_once(8, lambda: small.request(method, path, body)) <= {400, 413}


def test_a_body_is_limited_as_utf8_too(small):
    def euros(rows):
        return b"".join(b'm,room=hall s="%s" %d\n' % (b"\x80" * 1000, T + row) for row in range(rows))

    small.post("/v1/readings", euros(8000), charset="windows-1252").expect(413, "as UTF-8")
    small.write(euros(3500), charset="windows-1252")
    assert small.rows("/v1/latest", table="m", column="s", epoch="s") == [[T + 3499, "room=hall", "€" * 1000]]
    body = euros(1000)
    assert at_once(12, lambda: small.post("/v1/readings", body, charset="windows-1252")) == {204}


def wide_csv(rows):
    header = "time," + ",".join(f"s{sensor}" for sensor in range(500))
    return "\n".join([header] + [f"{T + row}" + ",1" * 500 for row in range(rows)])


@pytest.mark.parametrize("path, status", [("/v1/readings", 204), ("/v1/preview", 200)])
def test_parsers_that_remember_much_take_turns(small, path, status):
    body = wide_csv(600)
    assert at_once(10, lambda: small.post(path, body, CSV, shape="wide")) == {status}


def test_previews_leave_no_names_behind_on_many_threads(small):
    body = "".join(f"m,id={'x' * 100}{sensor} v=1\n" for sensor in range(6000))
    for table in "abcde":
        assert at_once(8, lambda: small.post("/v1/preview", body.replace("m,", table + ","))) == {200}


def test_a_short_record_cannot_spell_out_megabytes_of_names(small):
    record = json.dumps({"sensor": "a", LONG: [0] * 29_000}, separators=(",", ":"))
    small.post("/v1/readings", record).expect(400, "bytes in the paths")
    with small.paused():
        for _ in range(3):
            small.send_datagram(record)
    wait_until(lambda: small.metrics()['weft_readings_rejected_total{input="udp"}'] == 3)
    small.write({"sensor": "a", "accelerometer": {"samples": {"x_axis": [0] * 5000}}})


def test_a_live_stream_stops_making_events_at_its_limit(small):
    with connections(small, 4, b"GET /v1/live?shape=narrow HTTP/1.1\r\n\r\n") as clients:
        streams = [client.makefile("rb") for client in clients]
        assert all(b"200" in stream.readline() for stream in streams)
        rows = "".join(f"{T + row}" + ",1" * 100 + "\n" for row in range(600))
        small.write("time," + ",".join(f"c{column}" for column in range(100)) + "\n" + rows, CSV, sensor=LONG)
        assert all(b"event: lagged" in stream.read() for stream in streams)


def test_live_streams_leave_room_for_queries(small):
    with connections(small, 3000, b"GET /v1/live HTTP/1.1\r\n\r\n") as clients:
        statuses = [client.recv(12, socket.MSG_WAITALL)[-3:] for client in clients]
        assert set(statuses) == {b"200", b"503"} and statuses.count(b"200") > 500
        for part in range(5):
            small.write("".join(f"readings v={row} {T + row}\n" for row in range(part * 2000, part * 2000 + 2000)))
        assert small.rows(agg="count") == [[None, "", 10_000]]


def test_a_live_stream_that_has_caught_up_holds_next_to_nothing(small):
    with connections(small, 1, b"GET /v1/live HTTP/1.1\r\n\r\n") as (client,), client.makefile("rb") as stream:
        stream.readline()
        small.write("".join(f"readings v={row} {T + row}\n" for row in range(10_000)))
        assert any(b'"v":9999' in line for line in stream)
        wait_until(lambda: small.metrics()['weft_memory_used_bytes{share="queries"}'] < 32 << 10)


@pytest.mark.parametrize("path", [
    "/v1/sensors?table=long", "/v1/latest?table=long", "/v1/tables/wide", "/v1/latest?table=wide", "/v1/rejects",
    "/query?q=SHOW+SERIES", "/query?q=SHOW+FIELD+KEYS", "/query?q=SHOW+TAG+VALUES+WITH+KEY=id",
    "/query?q=SELECT+*+FROM+wide", "/query?q=SELECT+v+FROM+long+GROUP+BY+*"])
def test_listings_of_long_names_stay_within_the_budget(small, path):
    small.write("".join(f"long,id={LONG}{sensor} v=1 {T}\n" for sensor in range(2000)))
    for part in range(3):
        small.write("wide " + ",".join(f"{LONG}{part}_{column}=1" for column in range(500)) + f" {T}")
    small.get(path).expect(200)
    assert at_once(24, lambda: small.get(path, {"Accept-Encoding": "gzip"})) <= {200}


@pytest.mark.parametrize("form", ["arrow", "parquet"])
def test_large_arrow_and_parquet_files_come_and_go_within_the_budget(small, form):
    fields = ",".join(f"c{column}={{0}}.{column}" for column in range(20))
    for first in range(0, 120_000, 10_000):
        small.write("".join(f"big,n={i % 50} {fields.format(i * 7919 % 100_003)} {T + i}\n"
                            for i in range(first, first + 10_000)))
    assert at_once(6, lambda: small.get("/v1/readings", table="big", format=form)) == {200}
    part = small.get("/v1/readings", table="big", format=form, limit=30_000).expect(200).body
    assert at_once(4, lambda: small.post("/v1/readings", part, table="copy")) <= {204}
    small.write(part, table="copy")
    assert small.rows(table="copy", column="c19", agg="count", by="none")[0][2] == 30_000
