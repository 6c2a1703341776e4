"""/health warns, and /metrics counts, when writes are refused through no fault of their own."""
import resource

from harness import read_reply, token_table, wait_until

MIB = 1 << 20


def refused(weftd, source):
    return weftd.metrics()[f'weft_writes_refused_total{{input="{source}"}}']


def overflow_udp(weftd):
    with weftd.paused():
        for _ in range(200):
            weftd.send_datagram("m v=1".ljust(1000))
    wait_until(lambda: refused(weftd, "udp") > 0)


def test_bad_input_is_no_problem_of_the_daemon(weftd):
    weftd.post("/v1/readings", "m v=").expect(400)
    weftd.post("/v1/readings", "m v=1", nonsense=1).expect(400)
    with weftd.socket() as client:
        client.sendall(b"POST /write HTTP/1.1\r\nContent-Length: 999999999\r\n\r\n")
        read_reply(client.makefile("rb")).expect(413)
    weftd.send_datagram("m v=")
    wait_until(lambda: len(weftd.query("/v1/rejects")["rejects"]) == 4)
    assert weftd.query("/health").keys() == {"name", "version", "status"}
    assert refused(weftd, "http") == refused(weftd, "udp") == 0


def test_each_input_that_is_overloaded_is_listed_until_a_while_after(start_weftd):
    weftd = start_weftd("--memory", "64MiB", config='[udp]\nreceive_buffer = "64KiB"')
    with weftd.socket() as stalled:
        stalled.sendall(b"POST /write HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % (8 * MIB) + b"#" * MIB)
        wait_until(lambda: weftd.metrics()['weft_memory_used_bytes{share="requests"}'] > 8 * MIB)
        weftd.write((b"#" * 1023 + b"\n") * 4096)
        read_reply(stalled.makefile("rb")).expect(503)
    overflow_udp(weftd)

    health = weftd.query("/health")
    http, udp = health["problems"]
    assert health["status"] == "warn" and health["message"] == f"{http}; {udp}"
    assert http.startswith("http writes") and "busy" in http and udp.startswith("udp writes") and "overflowed" in udp
    assert refused(weftd, "http") == 1 and refused(weftd, "udp") == weftd.metrics()["weft_udp_dropped_total"]
    wait_until(lambda: weftd.query("/health")["status"] == "pass")


def test_a_body_that_finds_no_memory_is_counted(start_weftd):
    weftd = start_weftd("--memory", "64MiB", config='commit_interval = "1m"')
    weftd.write("m v=1")
    with weftd.socket() as holder:  # It waits for a sync.
        body = b"m v=2".ljust(1024) + b"\n#".ljust(1024) * 8191
        holder.sendall(b"POST /write HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % len(body) + body)
        wait_until(lambda: weftd.metrics()['weft_memory_used_bytes{share="requests"}'] > 8 * MIB)
        weftd.post("/v1/readings", body[:4 * MIB]).expect(503)
        assert "memory" in weftd.query("/health")["message"] and refused(weftd, "http") == 1


def test_writes_that_the_store_fails_are_counted_on_each_input(weftd):
    weftd.write("m v=1")
    resource.prlimit(weftd.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    cause = weftd.post("/v1/readings", "m v=2").expect(503).json["error"]
    weftd.send_datagram("m v=3")
    wait_until(lambda: refused(weftd, "udp") > 0)
    assert f"http writes were refused just now: {cause}" in weftd.query("/health")["problems"]
    assert refused(weftd, "http") == 1


def test_with_tokens_the_causes_are_told_only_to_one_that_may_read_everything(start_weftd):
    weftd = start_weftd(config='[udp]\nreceive_buffer = "64KiB"\n' + token_table("reader", "read"), token="reader")
    overflow_udp(weftd)
    assert "overflowed" in weftd.query("/health")["problems"][0]
    for weftd.token in (None, "unknown"):
        assert weftd.query("/health")["problems"] == ["udp writes were refused just now: see the log"]
    wait_until(lambda: "overflowed" in weftd.log)
