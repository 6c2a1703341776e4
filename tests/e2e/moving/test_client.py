"""The weft client, against a real daemon."""
import gzip
import json
import os
import pty
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from harness import BIN, ROOT, free_port, wait_until

T = 1717243200


def succeeds(process):
    assert process.returncode == 0, process.stderr
    return process


def test_write_keeps_types_and_takes_any_column_name(weftd):
    values = ["n=-1.5", "on=true", 'id="42"', "device=a b", "time=3"]
    succeeds(weftd.client("write", "--sensor", "007", "--time", T, *values))
    rows = weftd.rows(epoch="s", column=["n", "on", "id", "device", ":time"])
    assert rows == [[T, "007", -1.5, True, "42", "a b", 3]]


def test_query_prints_csv_in_a_pipe_and_a_harmless_table_on_a_terminal(weftd):
    weftd.write(f'readings,sensor=a s="\x1b[2J",v=1.5 {T}\nreadings,sensor=°b v=100 {T}')
    assert succeeds(weftd.client("query", "--column", "v", "epoch=s")).stdout.splitlines() == [
        "time,sensor,v", f"{T},a,1.5", f"{T},°b,100.0"]
    screen, terminal = pty.openpty()
    succeeds(weftd.client("query", "--epoch", "s", capture_output=False, stdout=terminal))
    os.close(terminal)
    with open(screen, "rb", buffering=0) as shown:
        assert shown.read(1000).decode().splitlines() == [
            "      time  sensor  s          v",
            f"{T}  a       \\x1b[2J  1.5",
            f"{T}  °b               100"]


@pytest.mark.parametrize("arguments, code, says", [
    (["--version"], 0, "weft 0."),
    (["import", "--help"], 0, "Examples"),
    (["write", "--sensor", "a", "--time", "5", "v=1"], 1, "precision"),
    (["query", "--nonsense"], 2, "nonsense"),
    (["query", "--namespace", "absent"], 2, "absent"),
    (["import", "absent.csv"], 2, "No such file"),
    (["query", "--url", "ftp://localhost"], 2, "http://"),
])
def test_exit_codes_tell_what_went_wrong(shared_weftd, arguments, code, says):
    process = shared_weftd.client(*arguments)
    assert process.returncode == code and says in process.stdout + process.stderr


def test_a_daemon_that_is_down_or_wants_a_token_has_its_own_exit_code(start_weftd, tmp_path):
    settings = tmp_path / "tokens.toml"
    settings.write_text("")
    succeeds(subprocess.run([BIN / "weft", "token", "me", "--scope", "read", "--config", settings],
                            capture_output=True))
    weftd = start_weftd(config=settings.read_text())
    refused = weftd.client("query")
    assert refused.returncode == 4 and refused.stderr.count("WEFT_TOKEN") == 1
    assert weftd.client("import", "--url", f"127.0.0.1:{free_port()}", input="m v=1").returncode == 3


def test_the_settings_that_token_prints_can_be_pasted(start_weftd):
    made = succeeds(subprocess.run([BIN / "weft", "token", "me", "--scope", "write"], capture_output=True, text=True))
    weftd = start_weftd(config=made.stderr.split("\n\n")[1])
    weftd.post("/v1/readings", "m v=1").expect(401)
    weftd.post("/v1/readings", "m v=1", {"Authorization": f"Bearer {made.stdout.strip()}"}).expect(204)


def test_import_names_the_files_own_lines_whoever_refuses_them(start_weftd, tmp_path):
    weftd = start_weftd(config='[limits]\nbody = "64KiB"')
    rows = [f'{T + i};{i},5;"two\nlines"' for i in range(5000)]
    rows[1000], rows[4000] = 'soon;1;"two\nlines"', '4102444800;1;"two\nlines"'
    path = tmp_path / "log.txt.gz"
    path.write_bytes(gzip.compress("\n".join(["Title", "time;v;note", *rows]).encode()))
    process = weftd.client("import", path, "--sensor", "a")
    assert process.returncode == 1
    first, second, summary = process.stderr.splitlines()
    assert "line 2003:" in first and "line 8003:" in second and "max_future" in second
    assert summary.endswith("stored 4998 readings; refused: 2")
    assert weftd.rows(epoch="s") == [[T + i, "a", "two\nlines", i + 0.5] for i in range(5000) if i not in (1000, 4000)]


NARROW_CELLS = [("a", 1.5), ("b c", 'x, "y"\n z\n'), ("d", True), ("e", "\\"), ("f", -2)]


def narrow_lines(sensor, time, cells):
    return [json.dumps({"sensor": sensor, "time": time, "column": column, "value": value}) for column, value in cells]


@pytest.mark.parametrize("limits", ["", 'body = "64KiB"', 'record = "1KiB"'])
def test_import_stores_every_narrow_row_of_one_time(start_weftd, limits):
    weftd = start_weftd(config=f"[limits]\n{limits}")
    cells = NARROW_CELLS + [(f"g{i:03}", i) for i in range(200)]
    lines = [line for i in range(100) for line in narrow_lines("s 1,\\", T + i, cells)]
    assert succeeds(weftd.client("import", input="\n".join(lines))).stderr.endswith("stored 20500 readings\n")
    assert weftd.rows(epoch="s", shape="narrow") == [[T + i, "s 1,\\", *cell] for i in range(100) for cell in cells]


def test_import_stores_the_later_of_two_narrow_rows_for_one_cell(weftd):
    lines = narrow_lines("s", T, [("a", 1), ("b", "first"), ("a", "second"), ("b", 2)])
    succeeds(weftd.client("import", "--duplicates", "last", input="\n".join(lines)))
    assert weftd.rows(epoch="s") == [[T, "s", "second", 2]]


def test_import_refuses_a_narrow_row_without_those_of_its_time(start_weftd):
    weftd = start_weftd(config="[limits]\ntable_columns = 5")
    lines = narrow_lines("s", T, NARROW_CELLS) + narrow_lines("s", T + 1, [("a", 7), ("sixth", 8), ("f", 9)])
    refusal, summary = weftd.client("import", input="\n".join(lines)).stderr.splitlines()
    assert "line 7:" in refusal and "sixth" in refusal and summary.endswith("stored 7 readings; refused: 1")
    assert weftd.rows(epoch="s", shape="narrow") == [
        *([T, "s", *cell] for cell in NARROW_CELLS), [T + 1, "s", "a", 7], [T + 1, "s", "f", 9]]


def test_import_tells_of_a_narrow_row_whose_family_alone_has_expired(weftd):
    weftd.put("/v1/tables/readings", {"families": {"diag": {"retention": "1d"}}}).expect(200)
    lines = narrow_lines("s", T, [("a", 1), ("diag:rssi", 2), ("b", 3)])
    refusal, summary = weftd.client("import", input="\n".join(lines)).stderr.splitlines()
    assert "line 2:" in refusal and summary.endswith("stored 2 readings; refused: 1")


def test_import_settles_a_dialect_once_for_a_stream_of_many_pieces(weftd):
    filler = "x" * 50_000
    rows = ["13/06/2024 00:00;1,5;"] + [f"01/07/2024 {i // 60}:{i % 60:02};1.234;{filler}" for i in range(900)]
    succeeds(weftd.client("import", "--sensor", "a", "--drop", "note", input="\n".join(["time;v;note", *rows])))
    assert weftd.rows(epoch="s")[1:] == [[1719792000 + 60 * i, "a", 1234] for i in range(900)]


@pytest.mark.parametrize("source", ["file", "gzip", "pipe"])
def test_import_checks_all_of_a_long_file_before_it_stores_any(weftd, tmp_path, source):
    rows = [f"{T + i},{i},{'x' * 50_000}" for i in range(800)]
    text = "\n".join(["time,v,note", *rows, f"{T + 1},-1,"])
    path = tmp_path / "long.csv"
    path.write_bytes(gzip.compress(text.encode(), 1) if source == "gzip" else text.encode())

    def run(*options):
        if source == "pipe":
            return weftd.client("import", "--sensor", "a", "--drop", "note", *options, input=text)
        return weftd.client("import", "--sensor", "a", "--drop", "note", *options, path)

    refused = run()
    assert refused.returncode == 2 and "lines 3 and 802" in refused.stderr and "--duplicates keep" in refused.stderr
    weftd.get("/v1/readings").expect(404)
    for _ in range(2):
        assert succeeds(run("--duplicates", "keep")).stderr.endswith("stored 801 readings\n")
    stored = weftd.rows(epoch="ns")
    assert len(stored) == 801 and stored[1:3] == [[(T + 1) * 10**9, "a", 1], [(T + 1) * 10**9 + 1, "a", -1]]


def test_import_checks_a_shuffled_file_in_temporary_files(tmp_path):
    count = 1_500_000
    path = tmp_path / "shuffled.csv"
    path.write_text("time,v\n" + "".join(f"{T + i * 7919 % count},1\n" for i in range(count)) + f"{T + 7919 * 180},2\n")

    def run(folder):
        return subprocess.run([BIN / "weft", "import", "--dry-run", "--sensor", "a", path], capture_output=True,
                              text=True, env=os.environ | {"TMPDIR": str(folder)})

    assert f"lines 182 and {count + 2}" in run(tmp_path).stderr
    assert list(tmp_path.iterdir()) == [path]
    homeless = run(tmp_path / "absent")
    assert homeless.returncode == 3 and "TMPDIR" in homeless.stderr


def test_an_export_whose_readings_have_aged_past_its_retention_costs_no_others(weftd):
    export = "\n".join(['# weft export {"version":1,"namespace":"default"}', f"own v=1 {T}000000000",
                        '# weft settings {"table":"own","settings":{"retention":"1d"}}', f"n\\ w v=1 {T}000000000",
                        '# weft settings {"table":"n w","settings":{"retention":"1d"}}', "# weft end"])
    weftd.write(f"own v=2 {T + 1}")
    process = weftd.client("import", input=export)
    assert process.returncode == 1 and "own keeps its own settings" in process.stderr
    assert "/v1/tables/own?namespace=default&confirm=true" in process.stderr
    assert [row[2] for row in weftd.rows(table="own")] == [1, 2]
    assert weftd.query("/v1/tables/n%20w")["settings"]["retention"] == "1d"
    succeeds(weftd.client("import", "--namespace", "fresh", input=export))


def test_import_checks_shuffled_json_to_its_end_and_then_stores_all_of_it(weftd):
    steps = [step * 7919 % 30_000 for step in range(30_000)]
    text = "".join(f'{{"time":{T + step},"sensor":"s{step % 3}","n":{step},"s":"#{step}"}}\n' for step in steps)
    refused = weftd.client("import", input=text + f'{{"time":{T},"sensor":"s0","s":"other"}}')
    assert refused.returncode == 2 and "lines 1 and 30001" in refused.stderr
    weftd.get("/v1/readings").expect(404)
    succeeds(weftd.client("import", input=text))
    assert weftd.rows(epoch="s") == [[T + step, f"s{step % 3}", step, f"#{step}"] for step in range(30_000)]


def test_import_asks_of_json_what_it_asks_of_csv(weftd):
    twice = weftd.client("import", "--sensor", "a", input=f'[{{"time":{T},"v":1}},{{"time":{T},"v":2}}]')
    assert twice.returncode == 2 and "--duplicates last" in twice.stderr
    untimed = weftd.client("import", "--sensor", "a", input=f'[{{"ts":{T},"v":1}}]')
    assert untimed.returncode == 1 and '(perhaps "ts"); name its key with --time-key KEY' in untimed.stderr
    weftd.get("/v1/readings").expect(404)
    succeeds(weftd.client("import", "--sensor", "a", "--untimed", "arrival", input='{"v":1}'))
    succeeds(weftd.client("import", input=f"m v=1 {T}\nm v=2 {T}"))
    assert weftd.rows(table="m", epoch="s") == [[T, "", 2]]


def test_import_says_how_to_follow_its_advice(shared_weftd):
    log = "at,level\n20240601,4\n"
    refused = shared_weftd.client("import", "--dry-run", "--sensor", "a", "--time_key", "at", input=log)
    assert "add --time-format %Y%m%d, or precision" in refused.stderr
    followed = shared_weftd.client("import", "--dry-run", "--sensor", "a", "--time-format", "%Y%m%d", input=log)
    assert "2024-06-01T00:00:00Z" in followed.stdout


@pytest.mark.parametrize("log, says", [
    ("time,v\n2024-06-01,4", "sensor_id, device, device_id or entity_id, with --sensor-key KEY, or with --sensor ID"),
    ("sensor,time,v\na,2024-06-01,4\na,x sensor=1,4", '"x sensor=1" is not a time; '),
    ('{"log":[{"time":"2024-06-01","v":4}]}', "add --records log\n")])
def test_imports_advice_names_its_own_options(shared_weftd, log, says):
    assert says in shared_weftd.client("import", "--dry-run", input=log).stderr


def test_import_takes_a_files_format_from_its_name(weftd, tmp_path):
    path = tmp_path / "log.JSONL"
    path.write_text(f'// saved by hand\n{{"sensor":"a","time":{T},"v":1}}\n')
    assert "line 1: expected a JSON object" in weftd.client("import", path).stderr
    assert weftd.rows(epoch="s") == [[T, "a", 1]]


def test_import_shows_its_progress_only_on_a_terminal(tmp_path):
    path = tmp_path / "one.lp"
    path.write_text("m v=1")
    screen, terminal = pty.openpty()
    command = [BIN / "weft", "import", "--dry-run", path]
    succeeds(subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal))
    os.close(terminal)
    with open(screen, "rb", buffering=0) as shown:
        assert b"###] 100%" in shown.read(1000)
    assert subprocess.run(command, capture_output=True, text=True).stderr == f"{path}: would store 1 reading\n"


def test_a_dry_run_shows_rows_and_stores_nothing(weftd):
    payload = '{"time":"2024-06-01 12:00:00","model":"Rain","id":9,"rain_mm":"4"}'
    process = succeeds(weftd.client("import", "--dry-run", "--config", ROOT / "config/mappings.example.toml",
                                    "--mapping", "rtl_433", input=payload))
    assert process.stdout.split() == "line table sensor time rain_mm 1 radio Rain/9 2024-06-01T12:00:00Z \"4\"".split()
    weftd.get("/v1/readings", table="radio").expect(404)


def test_import_sends_the_same_again_after_a_503_or_a_lost_connection():
    bodies = []

    class Busy(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            if len(bodies) != 2:
                self.send_response(503 if len(bodies) == 1 else 204)
                self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Busy) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        process = subprocess.run([BIN / "weft", "import", "--url", f"127.0.0.1:{server.server_port}"], input=b"m v=1",
                                 capture_output=True, timeout=60)
        server.shutdown()
    succeeds(process)
    assert len(bodies) == 3 and len(set(bodies)) == 1 and len(bodies[0].split()) == 3


def test_import_waits_for_a_daemon_that_is_not_up_yet_if_told_how_long():
    class Stores(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Stores, bind_and_activate=False) as server:
        server.server_bind()
        command = [BIN / "weft", "import", "--url", f"127.0.0.1:{server.server_port}", "--retry-for", "1m"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            process.stdin.write(b"m v=1")
            process.stdin.close()
            assert b"retrying" in process.stderr.readline()
            server.server_activate()
            server.handle_request()
            assert process.wait() == 0


def test_export_and_import_move_a_namespace_exactly(start_weftd):
    source, target = start_weftd(), start_weftd()
    source.put("/v1/tables/plans", {"max_future": "36500d"}, namespace="farm").expect(200)
    source.write('plans v=1 4102444800000000000\n'
                 '°C\\ a/b,site=n\\ 1,bay=2 i=-5i,u=18446744073709551615u,f=-0,tiny=5e-324,b=t,:time=1 -7\n'
                 '°C\\ a/b,sensor=x/y\\,z s="a\n# weft end\n\\"\\\\",f=0.30000000000000004 5',
                 namespace="farm", precision="ns")
    settings = {"strict": True, "families": {"d": {"max_versions": 2}}}
    source.put("/v1/tables/plans", settings, namespace="farm").expect(200)
    source.put("/v1/sensors/x%2Fy%2Cz", {"room": "lab"}, namespace="farm", table="°C a/b").expect(204)

    exported = succeeds(source.client("export", "--namespace", "farm")).stdout
    succeeds(target.client("import", input=exported))
    for table in ("plans", "°C a/b"):
        for path, form in (("/v1/readings", "line"), ("/v1/sensors", "json")):
            here, there = (one.get(path, namespace="farm", table=table, format=form) for one in (source, target))
            assert here.expect(200).body == there.body
    assert target.query("/v1/tables/plans", namespace="farm")["settings"]["families"]["d"]["max_versions"] == 2
    assert succeeds(target.client("export", "--namespace", "farm")).stdout == exported

    cut = target.client("import", "--namespace", "other", input=exported.removesuffix("# weft end\n"))
    assert cut.returncode == 2 and "cut short" in cut.stderr


def test_import_reads_an_influxdb_export_into_its_databases(weftd):
    succeeds(weftd.client("import", input="\n".join([
        "# INFLUXDB EXPORT: 1677-09-21T00:12:43Z - 2262-04-11T23:47:16Z", "# DDL",
        "CREATE DATABASE one WITH NAME autogen", "# DML",
        "# CONTEXT-DATABASE:one", "# CONTEXT-RETENTION-POLICY:autogen",
        "m,host=a x=1i 5", "m,host=a y=2 5",
        "# CONTEXT-DATABASE:one", "# CONTEXT-RETENTION-POLICY:hourly", "m,host=a x=9i 5",
        "# CONTEXT-DATABASE:two words", "m x=3 6"])))
    assert weftd.rows(namespace="one", table="m", epoch="ns") == [[5, "host=a", 1, 2]]
    assert weftd.rows(namespace="one/hourly", table="m", epoch="ns") == [[5, "host=a", 9]]
    assert weftd.rows(namespace="two words", table="m", epoch="ns") == [[6, "", 3]]


def test_demo_has_a_past_a_present_and_one_silent_sensor(weftd):
    with subprocess.Popen([BIN / "weft", "demo", "--url", weftd.url], stderr=subprocess.PIPE) as demo:
        try:
            assert b"demo" in demo.stderr.readline()
            newest = weftd.rows(namespace="demo", desc=True, limit=1)
            wait_until(lambda: weftd.rows(namespace="demo", desc=True, limit=1) != newest)
        finally:
            demo.terminate()
    assert len(weftd.rows("/v1/latest", namespace="demo", to="-23h")) == 12
    assert len(weftd.rows("/v1/sensors", namespace="demo", silent="1h")) == 1
