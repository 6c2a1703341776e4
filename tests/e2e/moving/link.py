"""What lies between two daemons: an HTTP relay on loopback that can fail in the ways that a real link does."""
import http.client
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Link:
    """Relays POSTs to `daemon`. Its `state` is "up", "cut", "deaf" (the answer is lost), "portal" or a status."""

    def __init__(self, daemon, state="up"):
        self.state = state
        self.requests = []  # Each as (target, body), whatever became of it.
        link = self

        class Relay(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            wbufsize = -1

            def do_POST(self):
                self.close_connection = True
                with suppress(OSError, http.client.HTTPException):
                    body = self.rfile.read(int(self.headers["Content-Length"]))
                    link.requests.append((self.path, body))
                    self.relay(link.state, body)

            def relay(self, state, body):
                if state == "portal":
                    self.answer(200, b"<html>Please log in</html>")
                elif isinstance(state, int):
                    self.answer(state, b'{"error":"not now"}')
                elif state != "cut":
                    with closing(daemon.connect()) as connection:
                        connection.request("POST", self.path, body, dict(self.headers))
                        reply = connection.getresponse()
                        if state != "deaf":
                            self.answer(reply.status, reply.read())

            def answer(self, status, body):
                self.send_response(status)
                self.send_header("Content-Length", len(body))
                self.end_headers()
                self.wfile.write(body)
                self.wfile.flush()
                self.close_connection = False

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Relay)
        self.server.handle_error = lambda *_: None  # A daemon that is killed resets its connection.
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()
