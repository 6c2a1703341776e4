"""The least memory budget, against far more data. WEFT_INPUT_MB=3200 makes that fifty times the budget."""
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import BIN, SANITIZED

INPUT_MB = int(os.environ.get("WEFT_INPUT_MB", 130))
BUDGET_BYTES = 64 << 20
SENSORS, LINE_BYTES = 4000, 345

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitizer's own memory exceeds the budget")


def drain(weftd, path):
    connection = weftd.connect()
    connection.request("GET", path)
    reply = connection.getresponse()
    assert reply.status == 200, reply.read()
    return sum(piece.count(b"\n") for piece in iter(lambda: reply.read(1 << 20), b""))


def one_reading_each(sensors):
    return "".join(f"readings,id=s{sensor} v={sensor} {1_700_000_000 + sensor}\n" for sensor in sensors)


def test_the_budget_holds_through_ingest_recovery_queries_compaction_and_backup(start_weftd, tmp_path):
    weftd = start_weftd("--memory", "64MiB")
    steps = INPUT_MB * 1_000_000 // (SENSORS * LINE_BYTES)

    def within_budget(phase):
        print(f"peak after {phase}: {weftd.peak_memory_bytes() / 2**20:.1f} MiB")
        assert weftd.peak_memory_bytes() <= BUDGET_BYTES, phase

    def query():
        for via in ("by_sensor", "by_time"):
            (_, _, *counts), = weftd.rows(agg="count", by="none", via=via)
            assert sum(counts) == sent["values"]
        for order in ("time", "sensor"):
            lines = drain(weftd, f"/v1/readings?format=csv&column=usage_user&order={order}")
            assert lines == 1 + SENSORS * steps
        assert drain(weftd, "/v1/latest?format=csv") == 1 + SENSORS

    load = [BIN / "weft-load", "stream", weftd.port, 8, "/write", "identity", "hosts", SENSORS, steps, 1_700_000_000,
            "line", 1 << 20]
    sent = json.loads(subprocess.run(list(map(str, load)), check=True, stdout=subprocess.PIPE).stdout)
    print(sent)
    within_budget("ingest")
    weftd.restart()
    within_budget("recovery")
    query()
    within_budget("queries")
    weftd.compact()
    within_budget("compaction")
    query()
    assert weftd.client("verify").returncode == weftd.client("backup", tmp_path / "backup").returncode == 0
    within_budget("more queries, verify and backup")


def test_as_many_sensors_as_it_takes_can_all_be_read(start_weftd):
    weftd = start_weftd("--memory", "64MiB")
    taken = 0
    while (reply := weftd.post("/write?precision=s", one_reading_each(range(taken, taken + 10_000)))).status == 204:
        taken += 10_000
    assert reply.status == 400 and "no room for new names" in reply.text
    taken += reply.json["accepted"]
    weftd.flush()
    for order in ("time", "sensor"):
        assert drain(weftd, f"/v1/readings?format=csv&order={order}&desc=true") == 1 + taken
    assert weftd.peak_memory_bytes() <= BUDGET_BYTES


def test_a_query_that_could_never_fit_is_told_so_and_not_to_retry(start_weftd):
    weftd = start_weftd("--memory", "64MiB")
    for start in range(0, 2_000_000, 100_000):
        lines = "".join(f"readings v={second % 13} {second}\n" for second in range(start, start + 100_000))
        weftd.post("/write?precision=s", lines).expect(204)
    weftd.get("/v1/readings?agg=median").expect(413, "use a smaller every=")
    assert len(weftd.rows(agg="median", every="1d")) == 24


def test_long_answers_wait_their_turn_and_are_not_broken_off(start_weftd):
    weftd = start_weftd("--memory", "64MiB")
    lines = "".join(f"readings,id=s{row % 50} v={row % 13} {row // 50}\n" for row in range(200_000))
    weftd.post("/write?precision=s", lines).expect(204)
    weftd.flush()

    def ask(query):
        while (reply := weftd.get(f"/v1/readings?format=csv&{query}")).status == 503:
            pass
        return reply.expect(200).body.count(b"\n")

    with ThreadPoolExecutor(12) as clients:
        counts = list(clients.map(ask, ["order=time", "order=sensor", "shape=narrow", "every=1s"] * 6))
    assert counts == [200_001] * 24
    assert weftd.peak_memory_bytes() <= BUDGET_BYTES
