"""Tokens, their reach, web pages, exposure and TLS."""
import base64
import http.client
import json
import re
import signal
import ssl

import pytest
from harness import PATIENCE_SECONDS, Weftd, make_certificate, token_table, wait_until

T = 1700000000
TOKENS = "".join([
    token_table("root", "admin"), token_table("reader", "read"), token_table("writer", "write"),
    token_table("tenant", "admin", namespace="home"), token_table("device", "admin", prefix="mine/")])
OPEN_PATHS = {"/", "/health", "/ping", "/openapi.json"}


@pytest.fixture
def guarded(start_weftd):
    weftd = start_weftd(config='log_level = "debug"\n' + TOKENS, token="root")
    for space in ("default", "home"):
        weftd.write([{"sensor": "mine/1", "time": T, "v": 1}, {"sensor": "other", "time": T, "v": 2}], namespace=space)
    return weftd


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def reload(weftd, config):
    before = weftd.log.count("reloaded")
    weftd.config_file.write_text(config)
    weftd.process.send_signal(signal.SIGHUP)
    wait_until(lambda: weftd.log.count("reloaded") > before, "a reload")


def operations(weftd):
    """Every method and path of the API that touches data."""
    found = [(method.upper(), re.sub("{.*}", "readings", path))
             for path, item in weftd.query("/openapi.json")["paths"].items() for method in item
             if method in ("get", "post", "put", "delete") and path not in OPEN_PATHS and "/console" not in path]
    assert len(found) > 20
    return found


def test_every_route_but_the_open_ones_needs_a_known_token(guarded):
    for method, path in operations(guarded):
        for headers in ({"Authorization": ""}, bearer("guess")):
            assert guarded.request(method, path, headers=headers).expect(401, "token").headers["WWW-Authenticate"]
    for path in OPEN_PATHS:
        assert guarded.get(path, {"Authorization": ""}).status in (200, 204)


def test_a_token_is_taken_in_every_form_and_never_logged(start_weftd):
    secret = "s3cr3t-value"
    weftd = start_weftd(config='log_level = "debug"\n' + token_table(secret, "write").replace(secret, "name"))
    basic = "Basic " + base64.b64encode(f"user:{secret}".encode()).decode()
    for value in (f"Bearer {secret}", f"bearer  {secret}", f"Token {secret}", f"Token user:{secret}", basic):
        weftd.write("m v=1", {"Authorization": value})
    weftd.write("m v=1", u="user", p=secret)
    assert secret not in weftd.get("/v1/readings", p=secret).expect(403, "read").text
    assert secret not in weftd.post("/write", "m v=1", p=secret + "x").expect(401).text
    weftd.stop()
    assert secret not in weftd.log


@pytest.mark.parametrize("method, path, body, allowed", [
    ("GET", "/v1/readings", None, "reader device"), ("POST", "/v1/query", "", "reader device"),
    ("GET", "/v1/latest", None, "reader device"), ("GET", "/v1/sensors", None, "reader device"),
    ("HEAD", "/v1/live", None, "reader device"), ("GET", "/v1/tables", None, "reader device"),
    ("GET", "/v1/tables/readings", None, "reader device"), ("GET", "/v1/namespaces", None, "reader tenant device"),
    ("GET", "/metrics", None, "reader"), ("GET", "/v1/rejects", None, "reader"),
    ("POST", "/v1/readings", '{"sensor":"other","v":1}', "writer"), ("POST", "/write", "m v=1", "writer"),
    ("POST", "/api/v2/write?bucket=home", "m,sensor=mine/2 v=1", "writer tenant device"),
    ("POST", "/query?q=CREATE+DATABASE+new", "", "writer device"), ("PUT", "/v1/namespaces/new", "", "writer device"),
    ("PUT", "/v1/sensors/other", '{"a":"b"}', "writer"), ("PUT", "/v1/sensors/mine/1", '{"a":"b"}', "writer device"),
    ("DELETE", "/v1/readings?from=0", None, "device"), ("PUT", "/v1/tables/readings", "{}", ""),
    ("PUT", "/v1/tables/readings?namespace=home", "{}", "tenant"), ("DELETE", "/v1/tables/readings", None, ""),
    ("DELETE", "/v1/namespaces/default", None, ""), ("POST", "/v1/admin/flush", "", ""),
    ("POST", "/v1/admin/backup", "", ""), ("POST", "/v1/admin/verify", "", ""),
    ("POST", "/v1/admin/compact", "", "")])
def test_scopes_namespaces_and_prefixes_decide_who_may(guarded, method, path, body, allowed):
    for token in ("reader", "writer", "tenant", "device", "root"):
        status = guarded.request(method, path, body, bearer(token)).status
        assert status in ((200, 204) if token in allowed.split() + ["root"] else (403,)), token


def test_a_prefix_hides_and_protects_other_sensors(guarded):
    guarded.token = "device"
    live = guarded.connect()
    live.request("GET", "/v1/live?epoch=s", headers=bearer("device"))
    heard = (json.loads(line[5:]) for line in live.getresponse() if line.startswith(b"data:"))
    for path in ("/v1/readings", "/v1/latest"):
        assert guarded.rows(path, epoch="s") == guarded.rows(path, epoch="s", prefix="m") == [[T, "mine/1", 1]]
    assert [row[0] for row in guarded.rows("/v1/sensors")] == ["mine/1"]
    assert guarded.rows(agg="sum", by="none") == [[None, "", 1]]
    assert guarded.rows(**{"tag.sensor": "other"}) == []
    assert guarded.query("/v1/tables/readings")["sensors"] == 1
    guarded.get("/v1/readings", sensor="other").expect(403, "mine/")
    guarded.post("/v1/readings", [{"sensor": "mine/1", "v": 3}, {"sensor": "other", "v": 4}]).expect(403, '"other"')
    assert guarded.delete("/v1/readings", from_=0).json == {"deleted": 1}

    guarded.token = "root"
    assert guarded.rows(epoch="s") == [[T, "other", 2]]
    guarded.write([{"sensor": "other", "time": T, "v": 5}, {"sensor": "mine/2", "time": T, "v": 6}])
    assert next(heard) == {"time": T, "sensor": "mine/2", "v": 6}


def test_a_namespace_hides_the_others(guarded):
    assert guarded.get("/v1/namespaces", bearer("tenant")).json == {"namespaces": ["home"]}
    guarded.get("/v1/readings", bearer("tenant"), namespace="absent").expect(403, '"home"')


def test_weft_token_makes_a_token_that_counts_after_sighup(weftd):
    made = weftd.client("token", "shed 1", "--scope", "write", "--scope", "read", "--prefix", 'sh"ed',
                        "--config", weftd.config_file, check=True)
    secret, config = made.stdout.strip(), weftd.config_file.read_text()
    assert len(secret) > 40 and secret not in config + made.stderr
    for mistake in (["shed 1", "--scope", "read"], ["b"], ["b", "--scope", "all"],
                    ["b", "--scope=read", "--prefix", ""]):
        assert weftd.client("token", *mistake, "--config", weftd.config_file).returncode == 2
    assert weftd.config_file.read_text() == config
    reload(weftd, config)
    weftd.post("/v1/readings", {"sensor": 'sh"ed', "v": 1}).expect(401)
    weftd.write({"sensor": 'sh"ed', "v": 1}, bearer(secret))
    weftd.post("/v1/readings", {"sensor": "house", "v": 1}, bearer(secret)).expect(403)


def test_sighup_revokes_a_token_with_its_streams_and_a_bad_file_changes_nothing(guarded):
    live = guarded.connect()
    live.request("GET", "/v1/live", headers=bearer("reader"))
    stream = live.getresponse()
    assert stream.read1() == b":\n\n"
    reload(guarded, "[tokens")
    guarded.get("/v1/readings", bearer("reader")).expect(200)
    guarded.get("/v1/readings", bearer("guess")).expect(401)
    reload(guarded, token_table("root", "admin"))
    guarded.get("/v1/readings", bearer("reader")).expect(401)
    guarded.write({"sensor": "a", "v": 1})
    with pytest.raises(ConnectionResetError):
        stream.read1()
    reload(guarded, "")
    guarded.get("/v1/readings").expect(401)


@pytest.mark.parametrize("headers, says", [
    ({"Origin": "https://example.com"}, "Origin"), ({"Origin": "null"}, "Origin"),
    ({"Origin": "http://127.0.0.1:1"}, "Origin"), ({"Sec-Fetch-Site": "cross-site"}, "Origin"),
    ({"Host": "example.com:8686", "Origin": "http://example.com:8686"}, "hosts"),
    ({"Host": "localhost.example.com"}, "hosts"), ({"Host": "127.0.0.1.example.com"}, "hosts")])
def test_with_no_tokens_a_web_page_can_neither_read_nor_write(shared_weftd, headers, says):
    for method, path in operations(shared_weftd):
        reply = shared_weftd.request(method, path, "m v=1", headers).expect(403, says)
        assert "Access-Control-Allow-Origin" not in reply.headers


def test_with_no_tokens_the_console_and_local_names_are_let_in(start_weftd):
    weftd = start_weftd(config='[http]\nhosts = ["weft.example.org"]')
    for host in ("localhost:8686", "[::1]:8686", "192.168.1.9", "weft", "pi.local:80", "Weft.example.org:443"):
        weftd.write("m v=1", {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"})
    weftd.get("/", {"Sec-Fetch-Site": "cross-site"}).expect(200)


@pytest.mark.parametrize("flag, address", [("--http", "0.0.0.0:0"), ("--http", "[::]:0"), ("--udp", "0.0.0.0:0")])
def test_off_loopback_start_up_is_refused_with_two_lines_that_allow_it(tmp_path, flag, address):
    refused = Weftd(tmp_path, flag, address).launch()
    assert refused.process.wait(PATIENCE_SECONDS) == 78
    lines = "\n".join(refused.log.splitlines()[-2:])
    assert Weftd(tmp_path, flag, address, "--check-config", config=lines).launch().process.wait() == 0
    with_tokens = Weftd(tmp_path, flag, address, "--check-config", config=TOKENS).launch()
    assert with_tokens.process.wait() == (0 if flag == "--http" else 78)


def test_tls_carries_large_bodies_and_sighup_renews_the_certificate(start_weftd, tmp_path):
    def settings_and_trust(name):
        certificate, key = make_certificate(tmp_path, name)
        return (f'[http]\ntls_certificate = "{certificate}"\ntls_key = "{key}"',
                ssl.create_default_context(cafile=certificate))

    config, trust = settings_and_trust("old")
    weftd = start_weftd(config=config, tls=trust)
    weftd.write("".join(f"readings,sensor=a v={i} {T + i}\n" for i in range(100_000)))
    assert weftd.rows(epoch="s") == [[T + i, "a", i] for i in range(100_000)]
    assert weftd.client("--ca", tmp_path / "old.pem", "write", "--sensor", "a", "v=1").returncode == 0

    plain = http.client.HTTPConnection("127.0.0.1", weftd.port)
    plain.request("GET", "/health")
    reply = plain.getresponse()
    assert reply.status == 400 and b"https://" in reply.read()

    config, new_trust = settings_and_trust("new")
    reload(weftd, config.replace("new-key", "old-key"))
    weftd.get("/health").expect(200)
    reload(weftd, config)
    weftd.tls = new_trust
    wait_until(lambda: weftd.client("--ca", tmp_path / "new.pem", "write", "--sensor", "a", "v=1").returncode == 0)
    reload(weftd, "")
    assert "takes a restart" in weftd.log
    weftd.get("/health").expect(200)
