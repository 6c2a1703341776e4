"""HTTP itself: framing, encodings, connections and the shape of errors."""
import gzip
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import read_reply, wait_until

T = 1700000000


def lines(table, count, sensor="s"):
    return "".join(f"{table},sensor={sensor} v={i}i {T + i}\n" for i in range(count)).encode()


def zstd(data, *flags):
    return subprocess.run(["zstd", "-c", *flags], input=data, capture_output=True, check=True).stdout


def count_and_sum(weftd, table):
    return weftd.rows(table=table, agg=["count", "sum"], by="none")[0][2:]


def talk(weftd, request, method="GET"):
    with weftd.socket() as client:
        client.sendall(request)
        return read_reply(client.makefile("rb"), method)


def post_head(length, *headers):
    return "\r\n".join(["POST /v1/readings HTTP/1.1", f"Content-Length: {length}", *headers, "", ""]).encode()


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("encoding, encode", [("identity", bytes), ("gzip", gzip.compress), ("zstd", zstd)])
@pytest.mark.parametrize("count, total", [(1, 0), (100_000, 4_999_950_000)])
def test_a_body_arrives_whole_however_it_is_sent(shared_weftd, chunked, encoding, encode, count, total):
    table = f"sent_{chunked}_{encoding}_{count}"
    body = encode(lines(table, count))
    pieces = (body[at:at + 7001] for at in range(0, len(body), 7001))
    shared_weftd.write(pieces if chunked else body, {"Content-Encoding": encoding})
    assert count_and_sum(shared_weftd, table) == [count, total]


def test_refusals_from_every_batch_of_a_body_come_back_in_order(start_weftd):
    weftd = start_weftd("--memory", "64MiB")
    body = lines("parts", 90_000).splitlines()
    body[4] = b"parts,sensor=s v=1 4102444800"
    body[50_000] = b"parts v="
    body[89_000] = b"parts,sensor=s v=1 4102444801"
    reply = weftd.post("/v1/readings", b"\n".join(body)).expect(400, "partial write")
    assert (reply.json["accepted"], reply.json["rejected"]) == (89_997, 3)
    assert [error["line"] for error in reply.json["errors"]] == [5, 50_001, 89_001]
    assert count_and_sum(weftd, "parts") == [89_997, 4_049_815_996]


@pytest.mark.parametrize("encoding, body, says", [
    ("gzip", b"not gzip at all", "gzip"), ("gzip", gzip.compress(lines("cut", 99))[:-9], "cut short"),
    ("zstd", b"not zstd at all", "zstd"), ("br", b"x", "gzip")], ids=["gzip", "cut", "zstd", "br"])
def test_a_body_that_cannot_be_inflated_stores_nothing(shared_weftd, encoding, body, says):
    shared_weftd.post("/v1/readings", body, {"Content-Encoding": encoding}).expect(400, says)
    shared_weftd.get("/v1/readings", table="cut").expect(404)


def test_an_empty_body_is_taken(shared_weftd):
    shared_weftd.write(b"")
    shared_weftd.write(b"", {"Content-Encoding": "gzip"})
    shared_weftd.write(iter([]))


def test_a_body_with_no_length_is_not_taken_for_an_empty_one(shared_weftd):
    talk(shared_weftd, b"POST /write HTTP/1.1\r\nContent-Type: text/plain\r\n\r\nm v=1").expect(400, "Content-Length")
    talk(shared_weftd, b"POST /write HTTP/1.1\r\n\r\n").expect(204)


def test_cells_that_a_request_writes_twice_are_counted(shared_weftd):
    reading = {"sensor": "a", "time": T, "x": 1, "y": 2}
    assert shared_weftd.write([reading, reading], table="twice").headers["Weft-Overwritten"] == "2"


def test_continue_is_sent_only_for_a_body_that_is_wanted(shared_weftd):
    body = lines("continued", 3)
    with shared_weftd.socket() as client:
        stream = client.makefile("rb")
        client.sendall(post_head(len(body), "Expect: 100-continue"))
        assert stream.readline() + stream.readline() == b"HTTP/1.1 100 Continue\r\n\r\n"
        client.sendall(body)
        read_reply(stream).expect(204)
        client.sendall(post_head(1 << 30, "Expect: 100-continue"))
        assert stream.readline().startswith(b"HTTP/1.1 413 ")


def test_pipelined_requests_are_answered_in_order(shared_weftd):
    body = lines("piped", 2)
    with shared_weftd.socket() as client:
        stream = client.makefile("rb")
        client.sendall(post_head(len(body)) + body + b"\r\n" + b"GET /nowhere HTTP/1.1\r\n\r\n"
                       b"HEAD /health HTTP/1.1\r\n\r\nGET /v1/readings?table=piped&epoch=s HTTP/1.1\r\n\r\n")
        read_reply(stream).expect(204)
        read_reply(stream).expect(404, "/nowhere")
        read_reply(stream, "HEAD").expect(200)
        assert read_reply(stream).json["rows"] == [[T, "s", 0], [T + 1, "s", 1]]


def test_concurrent_writers_lose_nothing(shared_weftd):
    def write(writer):
        connection = shared_weftd.connect()
        for i in range(20):
            connection.request("POST", "/v1/readings", f"crowd,sensor={writer} v=1 {T + i}")
            reply = connection.getresponse()
            assert (reply.status, reply.read(), reply.will_close) == (204, b"", False)

    with ThreadPoolExecutor(32) as pool:
        list(pool.map(write, range(32)))
    assert count_and_sum(shared_weftd, "crowd") == [640, 640]


def test_small_writes_that_arrive_together_each_get_their_own_answer(weftd):
    requests = [(b"m,sensor=a v=1 1700000000", "", 204), (b"m,sensor=b v=2 1700000000\nm v=3 4102444800", "", 400),
                (b"m v=", "", 400), (b"\xff\xfe", "", 400), (b"", "", 204),
                (b"sensor,time,v\n" + b"".join(b"c,1700000000,%d\n" % i for i in range(40)), "text/csv", 400),
                (b"m,sensor=d v=4 1700000000", "", 204)] * 4
    clients = [weftd.socket() for _ in requests]
    wait_until(lambda: weftd.metrics()["weft_http_connections"] > len(clients))
    with weftd.paused():
        for client, (body, content_type, _) in zip(clients, requests):
            client.sendall(post_head(len(body), f"Content-Type: {content_type}") + body)
    replies = [read_reply(client.makefile("rb")).expect(status) for client, (_, _, status) in zip(clients, requests)]
    assert [[error["line"] for error in reply.json["errors"]] for reply in replies[1::7] + replies[2::7]] == (
        [[2]] * 4 + [[1]] * 4)
    assert weftd.rows(table="m", epoch="s") == [[T, "a", 1], [T, "b", 2], [T, "d", 4]]
    weftd.get("/v1/readings").expect(404)


@pytest.fixture(scope="module")
def long_table(shared_weftd):
    shared_weftd.write(lines("long", 60_000))
    return [[T + i, "s", i] for i in range(60_000)]


def test_a_short_result_has_a_length_and_a_long_one_streams(shared_weftd, long_table):
    short = shared_weftd.get("/v1/readings", table="long", limit=3)
    assert int(short.headers["Content-Length"]) == len(short.body)
    whole = shared_weftd.get("/v1/readings", table="long", epoch="s")
    assert whole.headers["Transfer-Encoding"] == "chunked"
    assert whole.json["rows"] == long_table


@pytest.mark.parametrize("limit", [200, 60_000])
@pytest.mark.parametrize("accepted, used", [
    ("gzip, deflate", "gzip"), ("gzip, deflate, br, zstd", "zstd"), ("zstd;q=0, GZIP; q=0.5", "gzip"),
    ("gzip;q=0.0", None), ("br", None)])
def test_results_are_compressed_as_the_client_allows(shared_weftd, long_table, accepted, used, limit):
    reply = shared_weftd.get("/v1/readings", {"Accept-Encoding": accepted}, table="long", epoch="s", limit=limit)
    assert reply.headers["Content-Encoding"] == used
    inflate = {"gzip": gzip.decompress, "zstd": lambda data: zstd(data, "-d"), None: bytes}[used]
    assert json.loads(inflate(reply.body))["rows"] == long_table[:limit]


def test_an_http_1_0_client_gets_no_chunks(shared_weftd, long_table):
    reply = talk(shared_weftd, b"GET /v1/readings?table=long&epoch=s HTTP/1.0\r\n\r\n")
    assert "Transfer-Encoding" not in reply.headers
    assert reply.json["rows"] == long_table


def test_a_query_may_be_a_form(shared_weftd, long_table):
    assert shared_weftd.post("/v1/query?epoch=s", "table=long&limit=2\n").json["rows"] == long_table[:2]
    shared_weftd.post("/v1/query", "table=long&limt=2").expect(400, "limit")
    shared_weftd.post("/v1/query", {"table": "long"}).expect(400, "form")


def test_a_wrong_path_or_method_names_the_right_one(shared_weftd):
    shared_weftd.get("/v1/reading").expect(404, '"/v1/readings"')
    assert shared_weftd.get("/v1/admin/flush").expect(405, "POST").headers["Allow"] == "POST"


@pytest.mark.parametrize("request_bytes", [
    b"\x16\x03\x01\x02\x00\x01", b"GET /health HTTP/1.1\nHost: localhost\n\n", b"GET /a b HTTP/1.1\r\n\r\n",
    b"GET / HTTP/2.0\r\n\r\n", b"POST /write HTTP/1.1\r\nContent-Length: -1\r\n\r\n",
    b"POST /write HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab",
    b"POST /write HTTP/1.1\r\nContent-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
    b"POST /write HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\nGET /health HTTP/1.1\r\n\r\n",
    b"POST /write HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n"])
def test_malformed_http_is_refused_and_ends_the_connection(shared_weftd, request_bytes):
    assert talk(shared_weftd, request_bytes).expect(400, "HTTP").headers["Connection"] == "close"


def test_bytes_that_are_not_text_stay_out_of_errors(shared_weftd):
    talk(shared_weftd, b"GET /\xff\xfe HTTP/1.1\r\n\r\n").expect(404)
    for path in ("/v1/tables/%ff%00", "/v1/tables?%ff=1", "/v1/readings?table=%ff", "/v1/readings?from=%ff%0a"):
        reply = shared_weftd.get(path)
        assert reply.status in (400, 404) and reply.json["error"].isprintable()


def test_a_body_that_is_cut_short_stores_nothing(shared_weftd):
    with shared_weftd.socket() as client:
        client.sendall(post_head(500) + lines("halved", 2))
        client.shutdown(1)
        assert client.recv(1) == b""
    shared_weftd.get("/v1/readings", table="halved").expect(404)
