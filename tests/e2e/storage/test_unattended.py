"""The embedded store at its limits, as a daemon."""
from harness import SANITIZED

T = 1700000000


def test_more_files_than_descriptors(start_weftd):
    weftd = start_weftd(wrapper=["prlimit", "--nofile=256:256"])
    for table in range(150):
        weftd.write(f"day{table} v={table} {T}")
        weftd.flush()
    assert len(list(weftd.data.glob("*.by_*"))) > 256
    weftd.restart()
    assert [weftd.rows(table=f"day{table}")[0][2] for table in range(150)] == list(range(150))
    assert weftd.client("backup", weftd.folder / "backup").returncode == 0


def test_a_row_that_has_gathered_more_than_the_budget_has_for_queries(start_weftd):
    weftd = start_weftd("--memory", "64MiB")
    texts = {f"c{column:03}": f"{column:x>60000}" for column in range(300)}
    for column, text in texts.items():
        weftd.write({"sensor": "a", "time": T, column: text})
    for _ in ("as flushed", "compacted"):
        assert {row[2]: row[3] for row in weftd.rows(shape="narrow")} == texts
        assert weftd.rows(agg="count") == [[None, "a"] + [1] * 300]
        assert weftd.rows("/v1/latest", column="c007", epoch="s") == [[T, "a", texts["c007"]]]
        assert weftd.rows("/v1/sensors", epoch="s")[0][:3] == ["a", T, T]
        weftd.get("/v1/readings").expect(413, "shape=narrow")
        weftd.compact()
    exported = weftd.folder / "export.lp"
    exported.write_text(weftd.client("export").stdout)
    assert weftd.delete("/v1/readings", sensor="a").json == {"deleted": 300}
    assert weftd.client("import", exported).returncode == 0
    assert {row[2]: row[3] for row in weftd.rows(shape="narrow")} == texts
    assert SANITIZED or weftd.peak_memory_bytes() < 64 << 20


def test_a_log_that_has_gone_missing_shows_in_health(weftd):
    weftd.write(f"m v=1 {T}")
    weftd.kill()
    next(weftd.data.glob("*.log")).unlink()
    health = weftd.start().query("/health")
    assert health["status"] == "warn" and ".log is missing" in health["message"]
    assert weftd.metrics()["weft_store_log_losses"] == 1
