"""Settings, start-up, stopping, and life under systemd."""
import os
import re
import shutil
import signal
import socket
import subprocess
import threading

import pytest
from harness import BIN, PATIENCE_SECONDS, ROOT, Weftd, make_certificate, read_reply, wait_until

T = 1700000000
EXAMPLE = ROOT / "config/weft.toml"


def run_weftd(*flags):
    return subprocess.run([BIN / "weftd", *flags], capture_output=True, text=True, timeout=PATIENCE_SECONDS)


def check(folder, config, *flags):
    (folder / "weft.toml").write_text(config)
    return run_weftd("--config", folder / "weft.toml", "--check-config", *flags)


def test_the_example_settings_are_good_as_they_stand_and_with_every_line_in_force(tmp_path):
    assert check(tmp_path, EXAMPLE.read_text()).returncode == 0
    certificate, key = make_certificate(tmp_path, "fullchain")
    key.rename(tmp_path / "key.pem")
    (tmp_path / "mqtt-password").write_text("secret\n")
    (tmp_path / "centre.token").write_text("secret\n")
    checked = check(tmp_path, re.sub(r"^#(?=\S)", "", EXAMPLE.read_text(), flags=re.M))
    assert checked.returncode == 0, checked.stderr


@pytest.mark.parametrize("table", ["", "[store]", "[http]", "[udp]", "[limits]", '[forward]\nurl = "http://h"',
                                   '[mqtt]\nsubscriptions = [{topic = "t"}]'])
def test_the_example_and_the_manual_name_every_setting(tmp_path, table):
    keys = check(tmp_path, f"{table}\nzzzzzzzzzzzz = 1").stderr.strip().split("belong here are ")[1].split(", ")
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    for key in keys:
        assert re.search(rf"\b{key}\b", EXAMPLE.read_text()), key
        assert re.search(rf"[`\[.]{key}[`\].]", manual), key


@pytest.mark.parametrize("config, says", [
    ("\n[http]\nlisen = 1", 'line 3: http.lisen: unknown setting; did you mean "listen"'),
    ('\n\n[mappings.m]\ntz = "Mars/Olympus"', "line 3"), ('[udp]\nmapping = "gone"', "line 1"),
    ('[mqtt]\n[[mqtt.subscriptions]]\ntopic = "a/#/b"', "line 2"),
    ('[http]\ntls_certificate = "none.pem"\ntls_key = "none.pem"', "none.pem: No such file")])
def test_a_mistake_stops_start_up_before_any_data_is_made(tmp_path, config, says):
    weftd = Weftd(tmp_path, config=config).launch()
    assert weftd.process.wait(PATIENCE_SECONDS) == 78
    assert says in weftd.log and not weftd.data.exists()


def test_a_port_or_a_folder_that_is_taken_stops_start_up(weftd, tmp_path):
    second = run_weftd("--data", tmp_path / "other", "--http", f"127.0.0.1:{weftd.port}", "--udp", "off")
    assert second.returncode == 1 and "already in use" in second.stderr
    second = run_weftd("--data", weftd.data, "--http", "127.0.0.1:0", "--udp", "off")
    assert second.returncode != 0 and str(weftd.data) in second.stderr.splitlines()[-1]


def test_data_is_private_whatever_the_umask(tmp_path):
    weftd = Weftd(tmp_path)
    try:
        weftd.start(umask=0).write({"sensor": "a", "v": 1})
        weftd.flush()
        assert {path.stat().st_mode & 0o077 for path in [weftd.data, *weftd.data.rglob("*")]} == {0}
    finally:
        weftd.kill()


def test_sigterm_finishes_the_request_under_way_and_ends_idle_connections(weftd):
    with weftd.socket() as busy, weftd.socket() as idle:
        body = f"readings,sensor=a v=1 {T}".encode()
        busy.sendall(b"POST /write HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n" % len(body))
        assert busy.recv(100).startswith(b"HTTP/1.1 100")
        idle.sendall(b"GET /ping HTTP/1.1\r\n\r\n")
        read_reply(idle.makefile("rb")).expect(204)
        weftd.process.terminate()
        assert idle.recv(1) == b""
        busy.sendall(body)
        assert read_reply(busy.makefile("rb")).expect(204).headers["Connection"] == "close"
    assert weftd.process.wait(PATIENCE_SECONDS) == 0
    assert weftd.start().rows(epoch="s") == [[T, "a", 1]]


def test_systemd_hears_of_readiness_liveness_reloading_and_stopping(start_weftd, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        name = f"weft-test-{os.getpid()}"
        manager.bind("\0" + name)
        manager.settimeout(PATIENCE_SECONDS)
        weftd = start_weftd(env={"NOTIFY_SOCKET": "@" + name, "WATCHDOG_USEC": "100000"})
        assert [manager.recv(99) for _ in range(4)] == [b"READY=1"] + [b"WATCHDOG=1"] * 3

        def news():
            return next(message for message in iter(lambda: manager.recv(99), b"") if message != b"WATCHDOG=1")

        weftd.process.send_signal(signal.SIGHUP)
        assert (news(), news()) == (b"RELOADING=1", b"READY=1")
        weftd.process.terminate()
        assert news() == b"STOPPING=1"
        assert weftd.process.wait(PATIENCE_SECONDS) == 0


def test_a_reload_says_when_there_is_no_file_to_read(tmp_path):
    log = tmp_path / "log"
    with log.open("w") as sink:
        process = subprocess.Popen([BIN / "weftd", "--http", "127.0.0.1:0", "--udp", "off"], cwd=tmp_path, stderr=sink)
    try:
        wait_until(lambda: "weftd is ready" in log.read_text(), "the start")
        process.send_signal(signal.SIGHUP)
        wait_until(lambda: "restart it with --config" in log.read_text(), "the advice")
    finally:
        process.kill()
        process.wait()


def test_the_journal_gets_priorities_and_no_times(tmp_path):
    weftd = Weftd(tmp_path)
    weftd.log_file.touch()
    weftd.env = {"JOURNAL_STREAM": f"{weftd.log_file.stat().st_dev}:{weftd.log_file.stat().st_ino}"}
    with weftd:
        assert "<6>weftd is ready" in weftd.log.splitlines()


def activated(folder, *sockets):
    """A daemon that gets `sockets` as systemd passes them, and the options to start it with."""
    numbers = [one.fileno() for one in sockets]
    moves = " ".join(f"{900 + i}<&{number}" for i, number in enumerate(numbers))
    moves += " " + " ".join(f"{3 + i}<&{900 + i}-" for i in range(len(numbers)))
    script = f'LISTEN_PID=$$ LISTEN_FDS={len(numbers)} exec "$@" {moves}'
    return Weftd(folder, wrapper=("bash", "-c", script, "bash")), {"pass_fds": numbers}


def test_with_sockets_from_systemd_restarts_lose_no_request_and_no_datagram(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as stream, socket.socket(type=socket.SOCK_DGRAM) as datagrams:
        datagrams.bind(("127.0.0.1", 0))
        weftd, options = activated(tmp_path, stream, datagrams)
        statuses = []
        finished = threading.Event()

        def write():
            while not finished.is_set():
                weftd.send_datagram(f"udp v=1 {T + len(statuses)}")
                statuses.append(None)
                statuses[-1] = weftd.post("/write", f"http v=1 {T + len(statuses)}").status

        writer = threading.Thread(target=write)
        try:
            assert weftd.start(**options).port == stream.getsockname()[1]
            writer.start()
            for round in range(1, 4):
                wait_until(lambda: len(statuses) >= 20 * round or not writer.is_alive())
                weftd.stop()
                weftd.start(**options)
            finished.set()
            writer.join()
            weftd.stop()
            assert set(statuses) == {204}
            assert len(weftd.start(**options).rows(table="http")) == len(weftd.rows(table="udp")) == len(statuses)
        finally:
            finished.set()
            weftd.kill()


@pytest.mark.parametrize("kind, says", [(socket.SOCK_STREAM, "[http]"), (socket.SOCK_DGRAM, "[udp]")])
def test_a_socket_from_systemd_that_is_off_loopback_is_refused(tmp_path, kind, says):
    with socket.socket(type=kind) as exposed:
        exposed.bind(("0.0.0.0", 0))
        if kind == socket.SOCK_STREAM:
            exposed.listen()
        weftd, options = activated(tmp_path, exposed)
        assert weftd.launch(**options).process.wait(PATIENCE_SECONDS) == 78
    assert says in weftd.log


def test_the_units_are_clean_and_hardened(tmp_path):
    shutil.copy(ROOT / "systemd/weft.socket", tmp_path)
    service = tmp_path / "weft.service"
    service.write_text((ROOT / "systemd/weft.service").read_text().replace("=weftd ", f"={BIN}/weftd "))
    verified = subprocess.run(["systemd-analyze", "verify", "--man=no", "--recursive-errors=no", service,
                               tmp_path / "weft.socket"], capture_output=True, text=True)
    assert (verified.returncode, verified.stdout + verified.stderr) == (0, "")
    subprocess.run(["systemd-analyze", "security", "--offline=true", "--threshold=20", service], check=True)
