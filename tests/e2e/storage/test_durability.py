"""The real daemon on real file systems: kills, a full disk, wear, backups and damage."""
import http.client
import itertools
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor

from harness import Weftd, fill, wait_until

KILLS = int(os.environ.get("WEFT_KILLS", 5))
START = 1_700_000_000
GONE = (OSError, http.client.HTTPException)


def lines(table, sensor, seconds):
    return "".join(f"{table},sensor={sensor} v={second * 7919 % 100_003}i {START + second}\n" for second in seconds)


def stored_seconds(weftd, table, sensor):
    """Checks each value, and that both stored tables agree."""
    rows, twin = (weftd.rows(table=table, sensor=sensor, epoch="s", via=via) for via in ("by_sensor", "by_time"))
    assert rows == twin
    assert all(value == (time - START) * 7919 % 100_003 for time, _, value in rows)
    return {time - START for time, _, _ in rows}


class Writer:
    """Writes one sensor until the daemon is gone, now and then deleting its older readings."""

    def __init__(self, sensor, batch):
        self.sensor, self.batch = sensor, batch
        self.acknowledged, self.doubtful = set(), set()
        self.requests = 0

    def run(self, weftd):
        try:
            while True:
                first = self.requests * self.batch
                self.requests += 1
                self.doubtful = set(range(first, first + self.batch))
                if weftd.post("/v1/readings", lines("m", self.sensor, self.doubtful), precision="s").status != 204:
                    return
                self.acknowledged |= self.doubtful
                if self.requests % 20 == 0:
                    end = first - 20 * self.batch
                    self.doubtful = {second for second in self.acknowledged if second < end}
                    weftd.delete("/v1/readings", table="m", sensor=self.sensor, to=START + end).expect(200)
                    self.acknowledged -= self.doubtful
        except GONE:
            pass

    def check(self, weftd):
        found = stored_seconds(weftd, "m", self.sensor)
        assert found in (self.acknowledged - self.doubtful, self.acknowledged | self.doubtful)
        self.acknowledged = found


def keep_compacting(weftd):
    try:
        while True:
            weftd.compact()
            time.sleep(0.05)
    except GONE:
        pass


def test_kills_under_load_lose_nothing_that_was_acknowledged(start_weftd):
    weftd = start_weftd("--memory", "64MiB")
    weftd.write(lines("m", "first", [0]), precision="s")
    writers = [Writer(f"s{batch}", batch) for batch in (1, 2, 30, 300)]
    chance = random.Random(1)
    with ThreadPoolExecutor(len(writers) + 1) as pool:
        for _ in range(KILLS):
            before = sum(writer.requests for writer in writers)
            running = [pool.submit(writer.run, weftd) for writer in writers] + [pool.submit(keep_compacting, weftd)]
            enough = before + chance.randrange(10, 120)
            try:
                wait_until(lambda: sum(writer.requests for writer in writers) >= enough, "writes")
            finally:
                weftd.kill()
            for each in running:
                each.result()
            if chance.random() < 0.3:  # Again, while it recovers.
                weftd.launch()
                time.sleep(chance.random() / 50)
            weftd.restart()
            for writer in writers:
                writer.check(weftd)
    assert weftd.client("verify").returncode == 0
    print(f"{KILLS} kills, {sum(writer.requests for writer in writers)} writes")


def write_until_refused(weftd):
    """Returns the refusal, and how many readings were taken."""
    for first in itertools.count(0, 1000):
        reply = weftd.post("/v1/readings", lines("m", "a", range(first, first + 1000)), precision="s")
        if reply.status != 204:
            return reply, first


def test_a_filling_disk_refuses_writes_allows_deletes_and_resumes_unaided(cramped_weftd):
    weftd, folder = cramped_weftd
    fill(folder, leaving_bytes=3 << 20)
    refusal, taken = write_until_refused(weftd)
    assert refusal.expect(503, "the disk is full").headers["Retry-After"]
    assert weftd.query("/health")["status"] == "warn"
    assert stored_seconds(weftd, "m", "a") == set(range(taken))
    assert weftd.delete("/v1/readings", table="m", to=START + 10).expect(200).json == {"deleted": 10}

    (folder / "filler").unlink()
    weftd.write(lines("m", "a", [taken]), precision="s")
    wait_until(lambda: weftd.query("/health")["status"] == "pass")
    assert stored_seconds(weftd, "m", "a") == set(range(10, taken + 1))


def test_a_disk_that_another_program_fills_to_the_brim_costs_nothing(cramped_weftd, start_weftd, tmp_path):
    weftd, folder = cramped_weftd
    weftd.write(lines("m", "b", range(500)), precision="s")
    fill(folder, leaving_bytes=0)
    weftd.post("/v1/readings", lines("m", "b", [500]), precision="s").expect(503)
    weftd.flush()
    assert stored_seconds(weftd, "m", "b") == set(range(500))
    assert weftd.client("backup", tmp_path / "backup").returncode == 0
    assert stored_seconds(start_weftd("--data", tmp_path / "backup"), "m", "b") == set(range(500))

    (folder / "filler").unlink()
    weftd.write(lines("m", "b", [500]), precision="s")
    weftd.compact()
    assert stored_seconds(weftd, "m", "b") == set(range(501))


def test_a_second_daemon_is_kept_out(weftd, tmp_path):
    weftd.write("m v=1")
    second = Weftd(tmp_path / "second", "--data", weftd.data).launch()
    assert second.process.wait(60) != 0
    assert "in use by another process" in second.log
    assert "in use" in weftd.client("verify", weftd.data).stderr
    assert len(weftd.rows(table="m")) == 1


def test_a_trickle_costs_a_page_a_commit_and_idling_costs_nothing(start_weftd):
    weftd = start_weftd(config='commit_interval = "1s"')
    began, before = time.monotonic(), weftd.metrics()["weft_store_written_bytes_total"]
    with ThreadPoolExecutor(40) as pool:
        writes = []
        for second in range(40):
            writes.append(pool.submit(weftd.write, lines("m", "a", [second]), precision="s"))
            time.sleep(0.05)
        for write in writes:
            write.result()
    commits = 1 + int(time.monotonic() - began)
    assert weftd.metrics()["weft_store_written_bytes_total"] - before <= commits * 4096

    def folder_state():
        return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in [weftd.data, *weftd.data.iterdir()]}

    state = folder_state()
    time.sleep(2.2)  # Housekeeping looks once a second.
    weftd.rows(table="m")
    assert folder_state() == state


def test_backups_taken_under_load_are_whole_and_restore(weftd, start_weftd, tmp_path):
    backup, data = tmp_path / "disk" / "backup", tmp_path / "restored"
    weftd.put("/v1/tables/m", {"max_future": "2d"}).expect(200)
    written = []

    def write():
        for first in range(0, 200_000, 100):
            if data.exists():
                return
            weftd.write(lines("m", "a", range(first, first + 100)), precision="s")
            written.append(first + 100)

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        wait_until(lambda: written)
        assert "kept 0" in weftd.client("backup", backup).stdout
        acknowledged = written[-1]
        again = weftd.client("backup", backup)
        assert weftd.client("restore", backup, data).returncode == 0
        writing.result()
    assert again.returncode == 0 and "kept 0" not in again.stdout
    assert "no damage" in weftd.client("verify", backup).stdout
    assert weftd.client("restore", backup, data).returncode == 2

    restored = start_weftd("--data", data)
    seconds = stored_seconds(restored, "m", "a")
    assert seconds == set(range(len(seconds))) and len(seconds) in written and len(seconds) >= acknowledged
    assert restored.query("/v1/tables/m")["settings"]["max_future"] == "2d"


def test_a_backup_spares_the_other_files_in_its_folder(weftd, tmp_path):
    weftd.write("m v=1")
    stick = tmp_path / "stick"
    stick.mkdir()
    others = [stick / name for name in ("notes.txt", "incoming", "20240601.log")]
    for other in others:
        other.write_text("mine")
    refused = weftd.client("backup", stick)
    assert refused.returncode == 2 and "20240601.log is not this backup's" in refused.stderr
    others[-1] = others[-1].rename(stick / "june.log")
    assert weftd.client("backup", stick).returncode == 0
    assert [other.read_text() for other in others] == ["mine"] * 3


def test_verify_names_a_damaged_file_which_the_daemon_then_rebuilds(weftd):
    weftd.write(lines("m", "a", range(1000)), precision="s")
    assert "checked 1000 cells" in weftd.client("verify").stdout
    damaged, = weftd.data.glob("*.by_time")
    with damaged.open("r+b") as file:
        file.seek(30)
        file.write(b"rot")
    verdict = weftd.client("verify")
    assert verdict.returncode == 1 and f"{damaged.name}: at byte 8" in verdict.stdout
    wait_until(lambda: not damaged.exists(), "the repair")
    assert weftd.client("verify").returncode == 0
    assert stored_seconds(weftd, "m", "a") == set(range(1000))
