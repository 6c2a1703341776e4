"""Limits, and clients that are idle, slow, deaf or too many. All at the smallest memory budget."""
import contextlib
import gzip
import resource
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import SANITIZED, make_certificate, read_reply, wait_until

T = 1700000000
MIB = 1 << 20
ENDLESS = f"/v1/readings?from={T}&to={T + 10**7}&every=1ms&fill=previous&sensor=s1"


@pytest.fixture
def small(start_weftd):
    return start_weftd("--memory", "64MiB")


@pytest.fixture
def crowd():
    """`crowd(weftd, count, first_bytes)` opens connections, which last for the test."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with contextlib.ExitStack() as stack:
        def connect(weftd, count, first_bytes=b""):
            clients = []
            for _ in range(count):
                clients.append(stack.enter_context(weftd.socket()))
                clients[-1].sendall(first_bytes)
            return clients

        yield connect


def assert_within_budget(weftd):
    assert SANITIZED or weftd.peak_memory_bytes() <= 64 * MIB


def fleet(rows, start=0):
    """About 100 bytes a row."""
    fields = ",".join(f"channel_{column}={column}.5" for column in range(5))
    return "".join(f"readings,sensor=s{i % 50} {fields} {T + i // 50}\n" for i in range(start, start + rows)).encode()


def assert_serves(weftd):
    weftd.write(f"probe v=7 {T}")
    weftd.write(fleet(10_000))
    assert weftd.rows(table="probe", epoch="s") == [[T, "", 7]]


def post_head(length):
    return b"POST /v1/readings HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % length


def used(weftd, share):
    return weftd.metrics()[f'weft_memory_used_bytes{{share="{share}"}}']


def test_each_size_limit_gives_a_clear_refusal(small):
    small.post("/v1/readings", b"#" * (8 * MIB + 1)).expect(413, "8MiB")
    small.post("/v1/readings", iter([b"#" * MIB] * 9)).expect(413, "8MiB")
    small.write((b"#" * 1023 + b"\n") * 8192)
    small.post("/v1/query", b"sensor=a&" * 200_000).expect(413, "1MiB")
    small.get("/v1/readings", sensor="a" * 70_000).expect(413, "POST /v1/query")
    small.get("/health", {"Cookie": "a" * 70_000}).expect(413, "headers")
    assert_serves(small)


def test_the_settings_set_each_limit(start_weftd):
    weftd = start_weftd(config='[limits]\nbody = "2KiB"\nrecord = 200\nstring = 20\nname = 16\njson_depth = 3\n'
                               "table_columns = 4\noutput_columns = 5\nfilled_buckets = 10")
    weftd.post("/v1/readings", "m v=1\n" * 400).expect(413, "2KiB")
    for body, says in [(f"m v=1.{'0' * 200}", "200"), (f'm v="{"x" * 21}"', "20"), (f"m {'n' * 17}=1", "16"),
                       ({"sensor": "a", "a": {"b": {"c": {"d": 1}}}}, "3"), ("m a=1,b=1,c=1,d=1,e=1", "4")]:
        weftd.post("/v1/readings", body).expect(400, says)
    weftd.write("".join(f"readings,sensor={i} v=1 {T + i * 60}\n" for i in range(8)))
    weftd.get("/v1/readings", shape="wide").expect(413, "5")
    weftd.get("/v1/readings", every="1s", fill="null").expect(413, "10")


@pytest.mark.parametrize("encoding", ["gzip", "zstd"])
def test_a_body_that_inflates_to_a_gigabyte_is_refused_within_the_budget(small, encoding):
    zeros = bytes(16 * MIB)
    member = gzip.compress(zeros) if encoding == "gzip" else subprocess.check_output(["zstd", "-c"], input=zeros)
    small.post("/v1/readings", member * 64, {"Content-Encoding": encoding}).expect(413, "limit")
    assert_within_budget(small)
    assert used(small, "requests") == 0


@pytest.mark.parametrize("first_bytes", [b"", b"POST /v1/readings HTTP/1.1\r\nHo", post_head(8 * MIB) + b"m v"])
def test_ten_thousand_idle_or_trickling_connections_stop_no_one(small, crowd, first_bytes):
    clients = crowd(small, 10_000, first_bytes)
    wait_until(lambda: small.metrics()["weft_http_connections"] + small.metrics()["weft_http_evicted_total"] > 10_000)
    for client in clients:
        with contextlib.suppress(ConnectionError):
            client.send(first_bytes[-1:])
    assert_serves(small)
    assert_within_budget(small)


def test_uploads_that_stall_give_their_memory_to_those_that_wait(small, crowd):
    stalled, = crowd(small, 1, post_head(8 * MIB) + b"#" * MIB)
    wait_until(lambda: used(small, "requests") > 8 * MIB)
    small.write(f"probe v=7 {T}")
    assert small.metrics()["weft_http_evicted_total"] == 0
    wait_until(lambda: small.post("/v1/readings", fleet(40_000)).status == 204)
    assert read_reply(stalled.makefile("rb")).expect(503, "slowly").headers["Retry-After"]


def test_clients_that_stop_reading_stop_no_one(small, crowd):
    for part in range(4):
        small.write(fleet(50_000, part * 50_000))
    small.flush()
    crowd(small, 60, b"GET /v1/readings?shape=narrow HTTP/1.1\r\n\r\n")
    wait_until(lambda: small.metrics()["weft_http_evicted_total"] > 0)
    small.write(f"probe v=7 {T}")
    wait_until(lambda: small.get("/v1/readings", agg="count", by="none").status == 200)
    assert_within_budget(small)


@pytest.mark.parametrize("tls", [False, True])
def test_a_client_that_reads_late_gets_all_of_its_answer_and_then_the_next(start_weftd, tmp_path, tls):
    certificate, key = make_certificate(tmp_path, "late")
    secured = {"config": f'[http]\ntls_certificate = "{certificate}"\ntls_key = "{key}"',
               "tls": ssl.create_default_context(cafile=certificate)}
    weftd = start_weftd(**(secured if tls else {}))
    weftd.write(fleet(60_000))
    connection = weftd.connect()
    connection.connect()
    with connection.sock as client, client.makefile("rb") as stream:
        client.sendall(b"GET /v1/readings?shape=narrow&format=csv HTTP/1.1\r\n\r\nGET /health HTTP/1.1\r\n\r\n")
        stream.peek(1)
        meanwhile = weftd.get("/v1/readings", shape="narrow", format="csv").body
        assert meanwhile.count(b"\n") == 300_001
        assert hash(read_reply(stream).expect(200).body) == hash(meanwhile)
        assert read_reply(stream).json["status"] == "pass"


def test_a_query_stops_when_its_client_leaves(start_weftd):
    weftd = start_weftd(config="[limits]\nfilled_buckets = 1000000000000")
    weftd.write(fleet(50))
    for path in (ENDLESS, ENDLESS + "&explain=true", "/v1/live"):
        with weftd.socket() as client:
            client.sendall(f"GET {path} HTTP/1.1\r\n\r\n".encode())
            wait_until(lambda: used(weftd, "queries") > 0)
        wait_until(lambda: used(weftd, "queries") == 0 and weftd.metrics()["weft_http_connections"] == 1)


def test_more_long_queries_than_threads_stall_no_write(start_weftd, crowd):
    weftd = start_weftd(config="[limits]\nfilled_buckets = 1000000000000")
    weftd.write(fleet(50))
    crowd(weftd, 70, f"GET {ENDLESS}&explain=true HTTP/1.1\r\n\r\n".encode())
    wait_until(lambda: used(weftd, "queries") > 0)
    weftd.write(fleet(1000))
    weftd.flush()


def test_a_small_query_is_answered_while_twenty_long_ones_run(start_weftd, crowd):
    weftd = start_weftd("--memory", "1GiB", config="[limits]\nfilled_buckets = 1000000000000")
    weftd.write(fleet(50))
    crowd(weftd, 20, f"GET {ENDLESS}&explain=true HTTP/1.1\r\n\r\n".encode())
    wait_until(lambda: used(weftd, "queries") > 0)
    assert weftd.rows(sensor="s1", column="channel_0", epoch="s") == [[T, "s1", 0.5]]


def test_a_live_client_that_stops_reading_is_told_what_it_missed(small):
    connection = small.connect()
    connection.request("GET", "/v1/live")
    stream = connection.getresponse()
    for part in range(15):
        small.write(fleet(10_000, part * 10_000))
    assert stream.read().split(b"\n\n")[-2].startswith(b"event: lagged")
    assert_within_budget(small)


def test_running_out_of_descriptors_stops_no_one(start_weftd, crowd):
    weftd = start_weftd(wrapper=("prlimit", "--nofile=128:128"))
    crowd(weftd, 500)
    assert_serves(weftd)
    weftd.compact()
    # Now below what it counted on, as when something else has taken them.
    resource.prlimit(weftd.process.pid, resource.RLIMIT_NOFILE, (48, 48))
    crowd(weftd, 100)
    weftd.get("/health").expect(200)


def test_a_connection_that_makes_no_progress_is_closed(start_weftd, crowd):
    weftd = start_weftd(config='[http]\nidle_timeout = "300ms"')
    idle, head, body = (crowd(weftd, 1, first)[0] for first in (b"", b"GET / HT", post_head(9) + b"m"))
    assert idle.recv(1) == b""
    for client in (head, body):
        read_reply(client.makefile("rb")).expect(408, "idle_timeout")


def test_more_than_it_can_take_gets_503_and_what_got_204_is_kept(small):
    body = fleet(20_000)

    def offer(writer):
        compressed = writer % 4 == 0
        reply = small.post("/v1/readings", packed if compressed else body, namespace=f"n{writer}",
                           headers={"Content-Encoding": "gzip"} if compressed else {})
        assert reply.status == 204 or reply.expect(503).headers["Retry-After"]
        return reply.status

    packed = gzip.compress(body, 1)
    with ThreadPoolExecutor(96) as pool:
        statuses = list(pool.map(offer, range(96)))
    assert_within_budget(small)
    assert 204 in statuses
    small.restart()
    for writer in (writer for writer, status in enumerate(statuses) if status == 204):
        assert small.rows(namespace=f"n{writer}", column="channel_0", agg="count", by="none") == [[None, "", 20_000]]


def test_a_body_that_finds_no_room_in_time_gets_503(start_weftd):
    weftd = start_weftd("--memory", "64MiB", config='commit_interval = "1m"')
    weftd.write("m v=1")
    with weftd.socket() as holder:
        holder.sendall(post_head(8 * MIB) + b"m v=2".ljust(1024) + (b"\n#".ljust(1024)) * 8191)  # Waits for a sync.
        wait_until(lambda: used(weftd, "requests") > 8 * MIB)
        assert weftd.post("/v1/readings", fleet(40_000)).expect(503, "retry").headers["Retry-After"] == "1"
        holder.setblocking(False)
        with pytest.raises(BlockingIOError):
            holder.recv(1, socket.MSG_PEEK)
