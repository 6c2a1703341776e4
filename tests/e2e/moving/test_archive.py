"""`weft archive`, to a folder and to S3. An archive is read by importing it into a daemon of its own."""
# flake8: noqa: F811
import itertools
import random
import re
import time

import pytest
from columnar_tools import run_peer
from harness import Weftd, token_table
from minio import bucket, minio, relay  # noqa: F401

JAN, FEB, MAR = 1735689600, 1738368000, 1740787200
DAY = 86400


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    with Weftd(tmp_path_factory.mktemp("reader")) as daemon:
        daemon.spaces = (f"n{number}" for number in itertools.count())
        yield daemon


class Archive:
    """Of the table `m`, in a folder."""

    def __init__(self, weftd, reader, folder):
        self.weftd, self.reader, self.folder = weftd, reader, folder
        self.table = folder / "namespace=default/table=m"

    def run(self, weftd=None):
        """The months that it wrote or removed."""
        before = self.files()
        done = (weftd or self.weftd).client("archive", self.folder)
        assert done.returncode == 0, done.stderr
        months = re.findall(r"month=(.*)/", done.stdout)
        assert set(months) == {file.parent.name[6:] for file, _ in before.items() ^ self.files().items()}
        return months

    def files(self):
        return {file: file.stat().st_mtime_ns for file in self.folder.rglob("*.parquet")}

    def cells(self, epoch="s"):
        space = next(self.reader.spaces)
        done = self.reader.client("import", "--namespace", space, *self.files())
        assert done.returncode == 0, done.stderr
        return self.reader.rows(namespace=space, shape="narrow", epoch=epoch)


@pytest.fixture
def archive(weftd, reader, tmp_path):
    return Archive(weftd, reader, tmp_path / "disk" / "archive")


def cells_of(weftd, epoch="s"):
    return weftd.rows(table="m", shape="narrow", epoch=epoch)


def retain_from(weftd, moment, family=None):
    """Has what is more than a minute before `moment` expire."""
    retention = {"retention": f"{int(time.time()) - moment + 60}s"}
    weftd.put("/v1/tables/m", retention if family is None else {"families": {family: retention}}, confirm=True).expect(200)


def delete(weftd, **selectors):
    assert weftd.delete("/v1/readings", table="m", **selectors).expect(200).json["deleted"] > 0


def test_only_months_with_late_data_corrections_or_deletes_are_written_again(weftd, archive):
    weftd.write(f"m,sensor=a v=1 {JAN}\nm,sensor=a v=2 {FEB - 1}\nm,sensor=a v=3 {FEB}\nm,sensor=b v=4,w=5 {MAR}")
    assert archive.run() == ["2025-01", "2025-02", "2025-03"]
    weftd.write(f"m,sensor=a v=3 {FEB}")
    weftd.compact()
    assert archive.run() == []
    weftd.write(f"m,sensor=late v=6 {FEB + 1}")
    assert archive.run() == ["2025-02"]
    weftd.write(f"m,sensor=a v=2 {JAN}\nm,sensor=a v=1 {FEB - 1}")  # The same count, sum and extremes.
    assert archive.run() == ["2025-01"]
    delete(weftd, column="w")
    weftd.restart()
    assert archive.run() == ["2025-03"]
    delete(weftd, to=FEB)
    assert archive.run() == ["2025-01"] and len(archive.files()) == 2
    assert archive.cells() == [[FEB, "a", "v", 3], [FEB + 1, "late", "v", 6], [MAR, "b", "v", 4]]


def test_what_has_expired_stays_also_when_the_rest_of_its_month_changes(weftd, archive):
    weftd.write(f"m,sensor=a v=1 {JAN}\nm,sensor=a v=2 {FEB}\nm,sensor=old w=3 {FEB}\n"
                f"m,sensor=a v=4 {FEB + 20 * DAY}\nm,sensor=a v=5 {FEB + 21 * DAY}")
    archive.run()
    retain_from(weftd, FEB + 10 * DAY)
    assert len(cells_of(weftd)) == 2 and archive.run() == []
    weftd.write(f'm,sensor=a v="six" {FEB + 20 * DAY}')
    delete(weftd, at=FEB + 21 * DAY)
    assert archive.run() == ["2025-02"]
    expired = [[JAN, "a", "v", 1], [FEB, "a", "v", 2], [FEB, "old", "w", 3]]
    assert archive.cells() == [*expired, [FEB + 20 * DAY, "a", "v", "six"]]

    weftd.put("/v1/tables/m", {"retention": None}).expect(200)
    assert archive.run() == []
    delete(weftd, sensor="a")
    assert archive.run() == ["2025-02"] and archive.cells() == expired


def test_a_familys_retention_and_version_limit_count_as_expiry(weftd, archive):
    weftd.write("\n".join(f"m,sensor=a v={day},diag:rssi={day},cfg:mode={day} {JAN + day * DAY}" for day in range(4)))
    archive.run()
    everything = cells_of(weftd)
    retain_from(weftd, JAN + 2 * DAY, "diag")
    weftd.put("/v1/tables/m", {"families": {"cfg": {"max_versions": 2}}}, confirm=True).expect(200)
    delete(weftd, at=JAN, column="v")
    delete(weftd, at=JAN + 3 * DAY, column="cfg:mode")
    archive.run()
    assert archive.cells() == [cell for cell in everything
                               if cell not in ([JAN, "a", "v", 0], [JAN + 3 * DAY, "a", "cfg:mode", 3])]


@pytest.mark.parametrize("deletes", [False, True])
@pytest.mark.parametrize("loss", ["a retention that is lifted again", "a drop", "a lost ledger"])
def test_what_was_lost_in_other_ways_stays(weftd, archive, loss, deletes):
    weftd.write(f"m v=1 {JAN}\nm v=2 {JAN + 1}")
    archive.run()
    if loss == "a drop":
        weftd.delete("/v1/tables/m").expect(204)
        assert archive.run() == []
    else:
        retain_from(weftd, FEB)
        weftd.put("/v1/tables/m", {"retention": None}).expect(200)
    if loss == "a lost ledger":
        (archive.table / "_weft.json").unlink()
    weftd.write(f"m v=3 {JAN + 2}\nm v=-1 {JAN + 3}")
    delete(weftd, at=JAN + 3) if deletes else weftd.write(f"m v=4 {JAN + 3}")
    archive.run()
    assert [cell[3] for cell in archive.cells()] == [1, 2, 3] + [4] * (not deletes)


def test_restoring_an_older_backup_takes_nothing_from_the_archive(weftd, start_weftd, archive, tmp_path):
    weftd.write(f"m v=1 {JAN}\nm v=0 {JAN + 1}")
    delete(weftd, at=JAN + 1)
    weftd.client("backup", tmp_path / "backup", check=True)
    weftd.write(f"m v=2 {JAN + 2}\nm v=3 {FEB}")
    archive.run()
    assert archive.run(start_weftd("--data", tmp_path / "backup")) == []
    assert [cell[3] for cell in archive.cells()] == [1, 2, 3]


@pytest.mark.parametrize("seed", range(2))
def test_it_follows_random_changes(weftd, archive, seed):
    choose, expected, horizon = random.Random(seed), {}, JAN
    values = {"1.5": 1.5, "7i": 7, "9007199254740993i": 9007199254740993, "true": True, '"true"': "true", '""': ""}
    for _ in range(8):
        cells = {(choose.randrange(horizon, JAN + 90 * DAY, DAY), choose.choice("abé"), choose.choice("vw")):
                 choose.choice(list(values)) for _ in range(25)}
        weftd.write("\n".join(f"m,sensor={sensor} {column}={text} {moment}" for (moment, sensor, column), text in cells.items()))
        expected |= {key: values[text] for key, text in cells.items()}
        sensor, start = choose.choice("abé"), choose.randrange(horizon + 8 * DAY, JAN + 90 * DAY)
        weftd.delete("/v1/readings", table="m", sensor=sensor, from_=start).expect(200)
        expected = {key: value for key, value in expected.items() if key[1] != sensor or key[0] < start}
        archive.run()
        assert [repr(cell) if isinstance(cell[3], (bool, str)) else cell for cell in archive.cells()] == [
            repr([*key, value]) if isinstance(value, (bool, str)) else [*key, value] for key, value in sorted(expected.items())]
        horizon += choose.randrange(8) * DAY
        retain_from(weftd, horizon)


def test_times_are_exact_to_the_ends_of_time(weftd, archive):
    weftd.put("/v1/tables/m", {"max_future": "100000d"})
    archive.reader.spaces = itertools.chain(["far"], archive.reader.spaces)
    archive.reader.put("/v1/tables/readings", {"max_future": "100000d"}, namespace="far")
    weftd.write("\n".join(f"m v=1 {moment}" for moment in (-2**63 + 2, -1, 0, JAN * 10**9 + 1, 2**63 - 2)), precision="ns")
    assert archive.run() == ["1677-09", "1969-12", "1970-01", "2025-01", "2262-04"]
    assert archive.cells("ns") == cells_of(weftd, "ns")


def test_a_missing_file_is_written_again_and_a_damaged_one_is_left_for_its_owner(weftd, archive):
    weftd.write(f"m v=1 {JAN}\nm v=2 {FEB}\nm v=3 {MAR}")
    archive.run()
    january, february, _ = sorted(archive.files())
    january.write_bytes(b"not Parquet")
    february.unlink()
    done = weftd.client("archive", archive.folder)
    assert done.returncode == 1 and re.search(f"{re.escape(str(january))}: .*move it away", done.stderr)
    assert january.read_bytes() == b"not Parquet" and february.exists()
    january.unlink()
    assert archive.run() == ["2025-01"] and archive.cells() == cells_of(weftd)


def test_a_token_or_an_option_narrows_it(start_weftd, tmp_path):
    weftd = start_weftd(config=token_table("all", "admin") + token_table("few", "read", namespace="x", prefix="a"), token="all")
    for space in "xy":
        weftd.write(f"m,sensor=a v=1 {JAN}\nm,sensor=b v=1 {FEB}\nn,sensor=b v=1 {JAN}", namespace=space)
    assert weftd.client("archive", tmp_path / "1", "--table", "o").returncode == 2
    assert weftd.client("archive", tmp_path / "1", "--namespace", "y", "--table", "n").stdout.startswith(
        "namespace=y/table=n/month=2025-01/data.parquet: 1 cells\nwrote 1 months")
    weftd.token = "few"
    assert weftd.client("archive", tmp_path / "2").stdout.startswith(
        "namespace=x/table=m/month=2025-01/data.parquet: 1 cells\nwrote 1 months")
    weftd.get("/v1/digests", namespace="y", table="m").expect(403)


NAMES = ["..", "../../out", "a/month=1999-01", "°C", "kWh/m² 100%+", "NULL", "*?[x]\\", "_x", "ü" * 300, "ü" * 301]


def write_odd_names(weftd):
    for name in NAMES:
        weftd.write({"sensor": "0001", "time": JAN, "v": 1.5}, table=name, namespace="db/policy")


def test_duckdb_reads_it_as_a_partitioned_table(weftd, archive, node_peers):
    weftd.write(f'm,sensor=0001 v=1i,month=7 {JAN}\nm,sensor=0001 v=2.5,door="open" {FEB}\nm,sensor=0002 v=4.5 {FEB + 1}')
    write_odd_names(weftd)
    archive.run()
    assert [path.name for path in archive.folder.parent.iterdir()] == ["archive"]
    files = f"read_parquet('{archive.folder}/*/*/*/*.parquet', hive_partitioning = true, union_by_name = true)"
    rows, tables = run_peer(node_peers("sql"),
                            f"""SELECT month, epoch(time), sensor, v, door, ":month" FROM {files} WHERE "table" = 'm' ORDER BY time""",
                            f"""SELECT "table" FROM {files} WHERE namespace = 'db/policy' AND month = '2025-01'""")
    assert rows == [["2025-01", JAN, "0001", 1, None, 7], ["2025-02", FEB, "0001", 2.5, "open", None],
                    ["2025-02", FEB + 1, "0002", 4.5, None, None]]
    assert sorted(name for [name] in tables if "~" not in name) == sorted(NAMES[:-2]) and len(tables) == len(NAMES)


def test_on_s3_it_is_the_same_files(weftd, archive, bucket):
    def run_both():
        done = bucket.weft(weftd, "archive", f"{bucket.url}/my archive")
        assert done.returncode == 0 and done.stdout == weftd.client("archive", archive.folder).stdout, done.stderr
        assert {key: bucket.get(key) for key in bucket.keys()} == {
            f"my archive/{file.relative_to(archive.folder)}": file.read_bytes() for file in archive.folder.rglob("*") if file.is_file()}
        return done.stdout.splitlines()[-1]

    weftd.write(f"m v=1 {JAN}\nm v=2 {JAN + 20 * DAY}\nm v=3 {FEB}")
    write_odd_names(weftd)
    assert run_both().startswith("wrote 12 months")
    retain_from(weftd, JAN + 10 * DAY)
    weftd.write(f"m v=4 {JAN + 21 * DAY}")
    delete(weftd, at=FEB)
    assert re.fullmatch(r"wrote 1 months \(3 cells.*removed 1, kept 10", run_both())


def test_on_s3_a_server_that_dies_midway_costs_nothing_and_one_that_spoils_is_found_out(weftd, bucket, minio, relay):
    weftd.write(f"m v=1 {JAN}\nm v=2 {FEB}")
    assert bucket.weft(weftd, "archive", bucket.url).returncode == 0
    january, february = (key for key in bucket.keys() if key.endswith("parquet"))
    before = bucket.get(january), bucket.get(february)
    weftd.write(f"m v=3 {JAN + 1}\nm v=4 {FEB + 1}")

    relay.meddle = lambda method, target: method == "PUT" and "2025-02" in target and minio.kill()
    died = bucket.weft(weftd, "archive", bucket.url, endpoint=relay.url, AWS_MAX_ATTEMPTS="1")
    minio.start()
    assert died.returncode == 3 and bucket.get(january) != before[0] and bucket.get(february) == before[1]
    assert re.search(r"2025-02.*\nwrote 1 months", bucket.weft(weftd, "archive", bucket.url).stdout)

    weftd.write(f"m v=5 {MAR}")
    relay.meddle = lambda method, target: method == "GET" and "2025-03" in target and (
        206, bucket.get(january.replace("2025-01", "2025-03"))[::-1])
    spoilt = bucket.weft(weftd, "archive", bucket.url, endpoint=relay.url)
    assert spoilt.returncode == 1 and "does not read back" in spoilt.stderr
