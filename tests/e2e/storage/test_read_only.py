"""`weftd --read-only` serves a folder and changes nothing in it."""
import shutil
import time

import pytest
from harness import ROOT, Weftd


def state_of(folder):
    return {path.name: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
            for path in [folder, *folder.iterdir()]}


def test_a_backup_is_served_and_every_change_is_refused(start_weftd, tmp_path):
    weftd, backup = start_weftd(), tmp_path / "backup"
    weftd.write({"sensor": "a", "time": 1_700_000_000, "v": 1})
    assert weftd.client("backup", backup).returncode == 0
    before = state_of(backup)
    reader = start_weftd("--read-only", "--data", backup, config=f'[[forward]]\nurl = "{weftd.url}"\ninto = "echo"')
    for reply in (reader.post("/v1/readings", "m v=1"), reader.post("/write", "m v=1"),
                  reader.delete("/v1/readings", sensor="a"), reader.delete("/v1/tables/readings"),
                  reader.put("/v1/tables/readings", {"strict": True}), reader.put("/v1/sensors/a", {"room": "lab"}),
                  reader.put("/v1/namespaces/new"), reader.delete("/v1/namespaces/default"),
                  reader.post("/v1/rename", sensor="a", as_="b"), reader.put("/v1/sensors", {"a": "b"}, prefix="a"),
                  reader.post("/v1/admin/flush"), reader.post("/v1/admin/compact")):
        reply.expect(403, "--read-only")
    assert reader.rows(epoch="s") == [[1_700_000_000, "a", 1]]
    assert reader.client("verify").returncode == 0
    assert reader.client("backup", tmp_path / "second").returncode == 0
    time.sleep(1.2)  # Upkeep would have run.
    assert reader.query("/health")["status"] == "pass" and reader.udp_ports == []
    reader.stop()
    assert state_of(backup) == before
    assert "warn" not in reader.log and "forwarding" not in reader.log


def test_a_crashed_folder_is_served_with_its_log(start_weftd):
    weftd = start_weftd()
    weftd.write("".join(f"readings,id={n % 50} v={n} {1_700_000_000 + n}\n" for n in range(400_000)))
    weftd.kill()
    (weftd.data / "00000099.by_time").write_text("left over")
    (weftd.data / "alerts.state").write_text("of another run")
    (weftd.data / "forward.journal").write_text("of another run")
    (weftd.data / "manifest.b").write_text("damaged")
    before = state_of(weftd.data)
    reader = start_weftd("--read-only", "--data", weftd.data, "--memory", "64MiB")
    assert reader.rows(agg="count", by="none")[0][2] == 400_000
    reader.stop()
    assert state_of(weftd.data) == before


def test_a_folder_of_an_older_format_is_not_upgraded(start_weftd, tmp_path):
    old, upgraded = (shutil.copytree(ROOT / "tests/e2e/fixtures/format-1", tmp_path / name) for name in "ab")
    before = state_of(old)
    reader, writer = start_weftd("--read-only", "--data", old), start_weftd("--data", upgraded)
    tables = [table["name"] for table in writer.query("/v1/tables")["tables"]]
    assert any(writer.rows(table=table) for table in tables)
    assert [reader.rows(table=table) for table in tables] == [writer.rows(table=table) for table in tables]
    reader.stop()
    assert state_of(old) == before


@pytest.mark.parametrize("exists", [False, True])
def test_a_folder_without_data_is_refused_and_not_made(tmp_path, exists):
    reader = Weftd(tmp_path, "--read-only")
    if exists:
        reader.data.mkdir()
    assert reader.launch().process.wait(60) == 78 and "no manifest" in reader.log
    assert reader.data.exists() == exists and not list(reader.data.glob("*"))
