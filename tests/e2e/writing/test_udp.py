import socket

from harness import wait_until

T = 1700000000


def wait_for_readings(weftd, accepted, rejected=0):
    def settled():
        metrics = weftd.metrics()
        return [metrics[f'weft_readings_{kind}_total{{input="udp"}}'] for kind in ("accepted", "rejected")]

    wait_until(lambda: settled() == [accepted, rejected], f"{accepted} accepted and {rejected} rejected")


def test_datagrams_are_stored_and_bad_ones_listed(weftd):
    weftd.send_datagram(f"readings,sensor=a v=1 {T}\nreadings v=\nreadings,sensor=a v=2 {T + 1}")
    weftd.send_datagram(b"")
    weftd.send_datagram({"sensor": "b", "time": 4102444800, "v": 3})
    weftd.send_datagram({"sensor": "b", "time": T, "text": "x" * 60_000})
    wait_for_readings(weftd, 3, 2)
    future, broken = weftd.query("/v1/rejects")["rejects"]
    assert "max_future" in future["reason"] and future["source"].startswith("127.0.0.1:")
    assert (broken["input"], broken["line"]) == ("udp", 2)
    assert weftd.restart().rows(epoch="s") == [[T, "a", None, 1], [T, "b", "x" * 60_000, None], [T + 1, "a", None, 2]]


def test_each_listener_has_its_own_namespace_mapping_and_senders(start_weftd):
    weftd = start_weftd(config="""
        [[udp]]
        namespace = "first"
        [[udp]]
        listen = "127.0.0.1:0"
        allow = ["127.0.0.2/31"]
        table = "radio"
        mapping = "radio"
        [mappings.radio]
        table = "overridden"
        sensor_key = ["model", "id"]
        """)
    weftd.send_datagram(f"m v=1 {T}")
    for source, number in (("127.0.0.1", 1), ("127.0.0.3", 2), ("127.0.0.4", 3)):
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            sender.bind((source, 0))
            sender.sendto(f'{{"model":"w","id":{number},"time":{T},"v":5}}'.encode(), ("127.0.0.1", weftd.udp_ports[1]))
    wait_for_readings(weftd, 2, 2)
    assert weftd.rows(namespace="first", table="m", epoch="s") == [[T, "", 1]]
    assert weftd.rows(table="radio", epoch="s") == [[T, "w/2", 5]]
    assert "allow" in weftd.query("/v1/rejects")["rejects"][0]["reason"]


def test_every_datagram_is_stored_or_counted_as_dropped(start_weftd):
    weftd = start_weftd(config='[udp]\nreceive_buffer = "4KiB"')
    with weftd.paused():
        for i in range(2000):
            weftd.send_datagram(f"readings,sensor=a v=1 {T + i}")
    dropped = wait_until(lambda: weftd.metrics()["weft_udp_dropped_total"], "drops to be counted")
    wait_for_readings(weftd, 2000 - dropped)
    assert len(weftd.rows()) == 2000 - dropped


def test_stopping_stores_the_datagrams_that_have_arrived(weftd):
    with weftd.paused():
        for _ in range(150):
            weftd.send_datagram("readings,sensor=a v=1")
        weftd.process.terminate()
    assert weftd.process.wait() == 0
    assert len(weftd.start().rows()) == 150
