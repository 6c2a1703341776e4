"""Backups to a real S3 server. Archives on it are in test_archive.py."""
# flake8: noqa: F811
import itertools
import random
import re
import time
from xml.etree import ElementTree

import pytest
from benchmark.minio import REGION, SECRET
from harness import free_port
from minio import bucket, minio, relay, s3_error  # noqa: F401

T = 1717243200
ODD_PATH = "a b+c/100%25 &=?#*'\"<é>~/x"


def succeeds(process):
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def cells_in(bucket, weftd, path=""):
    return int(re.search(r"checked (\d+) cells.*no damage", succeeds(bucket.weft(weftd, "verify", bucket.url + path)))[1])


def write_megabytes(weftd, count):
    """Of what does not compress, in one pair of files."""
    noise = random.Random(count)
    weftd.write("".join(f'big v="{noise.randbytes(25_000).hex()}" {T + i}\n' for i in range(count * 40)))
    weftd.flush()
    return count * 40


def test_a_backup_is_incremental_mends_rot_and_restores(weftd, start_weftd, bucket, tmp_path):
    place = f"{bucket.url}/{ODD_PATH}/"
    weftd.write(f"m v=1 {T}")
    assert re.match(r"copied 4 files .* kept 0", succeeds(bucket.weft(weftd, "backup", place)))
    assert succeeds(bucket.weft(weftd, "backup", place)) == "copied 0 files (0 bytes), kept 4\n"

    [twin] = [key for key in bucket.keys() if key.endswith("by_time")]
    bucket.put(twin, bucket.get(twin)[:30] + b"rot" + bucket.get(twin)[33:])
    verdict = bucket.weft(weftd, "verify", place)
    assert verdict.returncode == 1 and "by_time: at byte" in verdict.stdout
    assert re.match(r"copied 1 files .* kept 3", succeeds(bucket.weft(weftd, "backup", place)))

    weftd.write(f"m v=2 {T + 1}")
    weftd.compact()
    succeeds(bucket.weft(weftd, "backup", place))
    succeeds(weftd.client("backup", tmp_path / "folder"))
    assert twin not in bucket.keys()
    assert {key: bucket.get(key) for key in bucket.keys() if "manifest" not in key} == {
        f"{ODD_PATH}/{file.name}": file.read_bytes() for file in (tmp_path / "folder").glob("0*")}
    assert [key.split("/")[-1] for key in bucket.keys()] == sorted(file.name for file in (tmp_path / "folder").iterdir())

    succeeds(bucket.weft(weftd, "restore", place, tmp_path / "restored"))
    assert start_weftd("--data", tmp_path / "restored").rows(table="m", epoch="s") == [[T, "", 1], [T + 1, "", 2]]


def test_a_backup_spares_other_keys_and_other_stores_past_the_first_thousand(weftd, start_weftd, bucket):
    bucket.server.curl(f"/{bucket.name}/%21[1000-2010]", "--parallel", "--parallel-max", "8", body=b"mine")
    for key in "deeper/00000002.by_time", "20240601.log":
        bucket.put(key, b"mine")
    weftd.write("m v=1")
    refused = bucket.weft(weftd, "backup", bucket.url)
    assert refused.returncode == 2 and f"{bucket.url}/20240601.log is not this backup's" in refused.stderr
    bucket.server.curl(f"/{bucket.name}/20240601.log", "-X", "DELETE")
    succeeds(bucket.weft(weftd, "backup", bucket.url))

    other = start_weftd()
    other.write("m v=1,w=2")
    refused = bucket.weft(other, "backup", bucket.url)
    assert refused.returncode == 2 and f"{bucket.url} holds a backup of another store" in refused.stderr
    assert cells_in(bucket, weftd) == 1
    assert bucket.get("deeper/00000002.by_time") == bucket.get("!2010") == b"mine"


def test_a_backup_cut_off_at_any_change_leaves_the_old_one_or_the_new(weftd, bucket, relay):
    weftd.write(f"m v=1 {T}")
    succeeds(bucket.weft(weftd, "backup", bucket.url))
    weftd.write(f"m v=2 {T + 1}")
    weftd.compact()
    found = []
    for allowed in itertools.count():
        relay.asked.clear()
        relay.meddle = lambda *_: sum(method != "GET" for method, _ in relay.asked) > allowed and s3_error(500, "Down")
        done = bucket.weft(weftd, "backup", bucket.url, endpoint=relay.url, AWS_MAX_ATTEMPTS="1")
        found.append(cells_in(bucket, weftd))
        if done.returncode == 0:
            break
        assert done.returncode == 3 and "500 Down" in done.stderr
    assert found == sorted(found) and found.count(1) > 5 and found.count(2) > 2
    succeeds(bucket.weft(weftd, "backup", bucket.url))
    assert not [key for key in bucket.keys() if "weft" in key or "new" in key]


def test_large_files_go_in_parts_and_outlast_a_server_that_dies_midway(start_weftd, bucket, minio, relay, tmp_path):
    weftd = start_weftd("--memory", "1GiB", config='[http]\nidle_timeout = "1s"')
    weftd.write("m v=1")
    succeeds(bucket.weft(weftd, "backup", bucket.url))
    cells = 1 + write_megabytes(weftd, 18)

    relay.meddle = lambda _, target: "partNumber=2" in target and minio.kill()
    died = bucket.weft(weftd, "backup", bucket.url, endpoint=relay.url, AWS_MAX_ATTEMPTS="2")
    minio.start()
    assert died.returncode == 3 and f"cannot write {bucket.url}/0" in died.stderr
    assert cells_in(bucket, weftd) == 1 and "_weft.upload" in bucket.keys()
    upload, key = bucket.get("_weft.upload").decode().split()
    assert upload.encode() in minio.curl(f"/{bucket.name}?prefix={key}&uploads=")

    def die_and_return(_, target):
        if "partNumber=2" in target:
            relay.meddle = lambda *_: None
            minio.kill()
            time.sleep(2)  # Longer than the daemon waits for other clients.
            minio.start()
            raise OSError

    relay.meddle = die_and_return
    succeeds(bucket.weft(weftd, "backup", bucket.url, endpoint=relay.url))
    assert b"<Upload>" not in minio.curl(f"/{bucket.name}?prefix={key}&uploads=")
    succeeds(bucket.weft(weftd, "restore", bucket.url, tmp_path / "restored"))
    assert f"checked {cells} cells" in succeeds(weftd.client("verify", tmp_path / "restored"))


@pytest.mark.parametrize("picks, answer", [("by_time", s3_error(503, "SlowDown")), ("list-type", (502, b"<html>")),
                                           ("manifest.b$", s3_error(200, "InternalError"))])
def test_trouble_that_passes_is_tried_again(weftd, bucket, relay, picks, answer):
    answers = [answer]
    relay.meddle = lambda _, target: re.search(picks, target) and answers and answers.pop()
    weftd.write("m v=1")
    succeeds(bucket.weft(weftd, "backup", bucket.url, endpoint=relay.url))
    assert not answers and cells_in(bucket, weftd) == 1


def test_reading_changes_nothing_and_an_outage_is_not_taken_for_damage(weftd, bucket, relay, tmp_path):
    weftd.write("m v=1")
    succeeds(bucket.weft(weftd, "backup", bucket.url))
    relay.meddle = lambda _, target: "by_time" in target and s3_error(500, "Down")
    for command in ["verify", bucket.url], ["restore", bucket.url, tmp_path / "new"]:
        done = bucket.weft(weftd, *command, endpoint=relay.url, AWS_MAX_ATTEMPTS="1")
        assert (done.returncode, done.stdout) == (3, "") and "cannot read" in done.stderr
    assert {method for method, _ in relay.asked} == {"GET"} and not (tmp_path / "new/manifest.a").exists()


def test_of_two_backups_at_once_the_later_takes_over(weftd, bucket, relay):
    def overtake(method, target):
        if method == "PUT" and "by_time" in target:
            weftd.write(f"m v=2 {T + 1}")
            weftd.compact()
            succeeds(bucket.weft(weftd, "backup", bucket.url))

    weftd.write(f"m v=1 {T}")
    relay.meddle = overtake
    first = bucket.weft(weftd, "backup", bucket.url, endpoint=relay.url)
    assert first.returncode == 3 and "another weft has begun" in first.stderr
    assert cells_in(bucket, weftd) == 2


@pytest.mark.parametrize("place, variables, code, says", [
    ("{}", {"AWS_SECRET_ACCESS_KEY": "hunter2"}, 4, "SignatureDoesNotMatch.*check AWS_ACCESS_KEY_ID"),
    ("{}", {"AWS_SESSION_TOKEN": "hunter2"}, 4, "token.*check AWS_ACCESS_KEY_ID"),
    ("{}", {"AWS_SESSION_TOKEN": "hunter2\nHost: x"}, 2, "AWS_SESSION_TOKEN holds"),
    ("{}", {"AWS_ACCESS_KEY_ID": ""}, 4, "set AWS_ACCESS_KEY_ID"),
    ("{}", {"AWS_REGION": "us-west-2"}, 2, "set AWS_REGION=eu-north-1"),
    ("{}", {"AWS_REGION": "a/b"}, 2, "AWS_REGION is"),
    ("{}", {"endpoint": "http://me:hunter2@127.0.0.1:1"}, 2, "AWS_ENDPOINT_URL must be"),
    ("{}", {"endpoint": "closed", "AWS_MAX_ATTEMPTS": "1"}, 3, "Connection refused.*AWS_ENDPOINT_URL"),
    ("{}/a/../b", {}, 2, "in its path"),
    ("s3://absent", {}, 2, "NoSuchBucket"),
    ("s3://me:hunter2@bucket/x", {}, 2, "s3://BUCKET/PATH"),
    ("s3:/bucket", {}, 2, "s3://BUCKET/PATH"),
    ("gs://bucket", {}, 2, "s3://BUCKET/PATH")])
def test_mistakes_are_named_and_secrets_are_not(shared_weftd, bucket, place, variables, code, says):
    if variables.get("endpoint") == "closed":
        variables = variables | {"endpoint": f"http://127.0.0.1:{free_port()}"}
    done = bucket.weft(shared_weftd, "backup", place.format(bucket.url), **variables)
    assert done.returncode == code and re.search(says, done.stderr), done.stderr
    assert "hunter2" not in done.stderr and SECRET not in done.stderr and not bucket.keys()


def test_temporary_credentials_work(weftd, bucket, minio):
    answer = minio.curl("/", "--aws-sigv4", f"aws:amz:{REGION}:sts", "-d", "Action=AssumeRole&Version=2011-06-15")
    key, secret, token = (ElementTree.fromstring(answer).findtext(".//{*}" + name)
                          for name in ("AccessKeyId", "SecretAccessKey", "SessionToken"))
    weftd.write("m v=1")
    succeeds(bucket.weft(weftd, "backup", bucket.url, AWS_ACCESS_KEY_ID=key, AWS_SECRET_ACCESS_KEY=secret, AWS_SESSION_TOKEN=token))
    assert cells_in(bucket, weftd) == 1


def test_what_a_server_repeats_is_shown_without_secrets_or_escapes(shared_weftd, bucket, relay):
    relay.meddle = lambda *_: s3_error(400, "Odd", f"hunter2 \x1b[2J {SECRET}")
    done = bucket.weft(shared_weftd, "verify", bucket.url, endpoint=relay.url, AWS_SESSION_TOKEN="hunter2")
    assert done.stderr == f"weft: cannot list {bucket.url}/: 400 Odd: (the token) ?[2J (the secret)\n"
