"""Long queries and large uploads keep no one else waiting."""
import contextlib
import select
from pathlib import Path
from urllib.parse import urlencode

import pytest
from harness import SANITIZED, read_reply, wait_until

T = 1700000000
UNLIMITED = "[limits]\nfilled_buckets = 1000000000000\n"
FILLED = f"SELECT mean(v) FROM m WHERE time >= {T}s AND time < {T + 10**8}s GROUP BY time(1ms)"
# Each computes for hours with no output, but for the last, which first sends more than one piece.
ENDLESS = {
    "readings": f"/v1/readings?table=m&from={T}&to={T + 10**8}&every=1ms&fill=previous&explain=true",
    "influxql": "/query?" + urlencode({"q": f"{FILLED} OFFSET {10**11}"}),
    "begun": "/query?" + urlencode({"q": f"{FILLED} LIMIT 7000; {FILLED} OFFSET {10**11}"}),
}


@pytest.fixture
def start_small(start_weftd):
    def start(config=""):
        weftd = start_weftd("--memory", "64MiB", config=UNLIMITED + config)
        weftd.write(f"m v=7 {T}")
        return weftd

    return start


@contextlib.contextmanager
def asking(weftd, path, count):
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(weftd.socket()) for _ in range(count)]
        for client in clients:
            client.sendall(f"GET {path} HTTP/1.1\r\n\r\n".encode())
        wait_until(lambda: weftd.metrics()['weft_memory_used_bytes{share="queries"}'] > 0)
        yield clients


def assert_all_stop(weftd):
    def is_idle(metrics):
        return metrics["weft_http_connections"] == 1 and metrics['weft_memory_used_bytes{share="queries"}'] == 0

    wait_until(lambda: is_idle(weftd.metrics()), "the queries to stop")


@pytest.mark.parametrize("kind", ENDLESS)
def test_short_queries_pass_any_number_of_long_ones_which_stop_when_their_clients_leave(start_small, kind):
    weftd = start_small()
    with asking(weftd, ENDLESS[kind], 100):
        for _ in range(4):
            assert weftd.rows("/v1/latest", table="m", epoch="s") == [[T, "", 7]]
            result, = weftd.query("/query", q="SELECT v FROM m", epoch="s")["results"]
            assert result["series"][0]["values"] == [[T, 7]]
    assert_all_stop(weftd)


def test_short_queries_pass_long_scans_that_hold_all_the_memory_they_can(start_small):
    weftd = start_small()
    for part in range(8):
        rows = range(part * 50_000, (part + 1) * 50_000)
        weftd.write("".join(f"big,id={row % 100} a={row % 977},b=1 {T + row}\n" for row in rows))
    weftd.flush()
    statement = "SELECT median(a), median(b) FROM big WHERE " + "".join(f"a*{n}+b<-1 OR " for n in range(90)) + "b=1"
    with asking(weftd, "/query?" + urlencode({"q": ";".join([statement] * 10)}), 12):
        for _ in range(50):
            assert weftd.rows("/v1/latest", table="m", epoch="s") == [[T, "", 7]]
    assert_all_stop(weftd)


def test_a_long_query_that_finds_no_turn_gets_503(start_small):
    weftd = start_small('[http]\nidle_timeout = "2s"')
    with asking(weftd, ENDLESS["readings"], 10) as clients:
        wait_until(lambda: len(select.select(clients, [], [], 0)[0]) == 6)  # Four may run at this budget.
        for client in select.select(clients, [], [], 0)[0]:
            assert read_reply(client.makefile("rb")).expect(503, "other long queries").headers["Retry-After"]
    assert weftd.query("/health")["status"] == "pass"


def test_a_query_that_made_way_is_answered_whole_when_its_turn_comes(start_small):
    weftd = start_small()
    rows = 2_000_000 if SANITIZED else 20_000_000
    path = "/query?" + urlencode({"q": f"{FILLED} fill(3) LIMIT 1 OFFSET {rows}", "epoch": "ms"})
    with asking(weftd, path, 7) as clients:
        for client in clients:
            result, = read_reply(client.makefile("rb")).expect(200).json["results"]
            assert result["series"][0]["values"] == [[T * 1000 + rows, 3]]


def test_the_daemon_stops_cleanly_with_queries_running_and_waiting(start_small):
    weftd = start_small()
    with asking(weftd, ENDLESS["influxql"], 12):
        weftd.stop()


def test_a_large_csv_body_is_not_parsed_on_a_network_thread(weftd):
    def work(name):
        threads = Path(f"/proc/{weftd.process.pid}/task").iterdir()
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads
                   if (thread / "comm").read_text().strip() == name)

    rows = "".join(f"{T + row},a,{row}\n" for row in range(400_000))
    weftd.write("time,sensor,v\n" + rows, {"Content-Type": "text/csv"})
    assert weftd.rows(agg="count") == [[None, "a", 400_000]]
    assert work("weft-parse") > work("weft-http")
