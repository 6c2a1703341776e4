"""Which requests go through the proxy that the environment names. The host `weft.test` is loopback under a name."""
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import SANITIZED

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitizer cannot run beside the preloaded resolver")


@pytest.fixture
def proxy(tmp_path):
    """Answers every request itself, and notes it in `asked`. `env` sends programs to it."""
    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            server.asked.append(f"{self.command} {self.path}")
            self.send_response(200 if self.command == "GET" else 403)
            self.end_headers()
            self.wfile.write(b"from the proxy")

        do_GET = do_POST = do_CONNECT = answer

        def log_message(self, *_):
            pass

    (tmp_path / "hosts").write_text("127.0.0.1 weft.test localhost\n")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        server.asked = []
        server.env = {"LD_PRELOAD": "libnss_wrapper.so", "NSS_WRAPPER_HOSTS": str(tmp_path / "hosts"),
                      "http_proxy": url, "https_proxy": url, "no_proxy": "", "NO_PROXY": ""}
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_the_client_uses_a_proxy_except_for_loopback_and_no_proxy(start_weftd, proxy):
    def ask(url, **env):
        return weftd.client("query", "--column", "v", "--url", f"{url}:{weftd.port}", env=os.environ | proxy.env | env)

    weftd = start_weftd(config='[http]\nhosts = ["weft.test"]')
    weftd.write("readings v=7.5")
    for direct in ask("127.0.0.1"), ask("localhost"), ask("weft.test", no_proxy="weft.test"):
        assert ",7.5" in direct.stdout, direct.stderr
    assert ask("weft.test").stdout == "from the proxy"
    refused = ask("https://weft.test")
    assert refused.returncode == 3 and "cannot connect" in refused.stderr and "403" in refused.stderr
    assert proxy.asked == [f"GET http://weft.test:{weftd.port}/v1/readings?column=v&format=csv",
                           f"CONNECT weft.test:{weftd.port}"]

    mistyped = ask("weft.test", http_proxy="htp://me:hunter2@127.0.0.1:1")
    assert mistyped.returncode == 3 and "proxy" in mistyped.stderr and "hunter2" not in mistyped.stderr


def test_the_daemon_never_reaches_clickhouse_through_a_proxy(start_weftd, proxy):
    url = f"http://weft.test:{proxy.server_port}"
    start_weftd(config=f'[store]\nbackend = "clickhouse"\n[store.clickhouse]\nurls = ["{url}"]', env=proxy.env)
    assert proxy.asked and all(asked.startswith("POST /?") for asked in proxy.asked)
