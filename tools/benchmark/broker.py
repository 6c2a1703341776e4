"""Debian's MQTT broker, on loopback."""

import subprocess
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Self

from .server import HOST, PATIENCE_SECONDS, free_port, wait_until

TOPIC = "bench/readings"
SETTINGS = """
listener {port} {host}
allow_anonymous true
max_queued_messages 0
log_type information
log_type subscribe
"""


class Broker:
    def __init__(self, folder: Path) -> None:
        self._port = free_port()
        self._settings = folder / "mosquitto.conf"
        self._log = folder / "mosquitto.log"

    def __enter__(self) -> Self:
        self._settings.write_text(SETTINGS.format(host=HOST, port=self._port))
        with self._log.open("w") as log:
            self._process = subprocess.Popen(["/usr/sbin/mosquitto", "-c", self._settings], stderr=log)
        self._wait_for("running")
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()

    def subscription(self, pattern: str = TOPIC) -> str:
        """Weft's settings for it, as `receiver` is."""
        return f'[[mqtt]]\nhost = "{HOST}"\nport = {self._port}\n[[mqtt.subscriptions]]\ntopic = "{pattern}"\n'

    def receiver(self, name: str) -> str:
        broker = f'{{host = "{HOST}", port = {self._port}}}'
        return f'[notify.{name}]\nmqtt = {broker}\nmqtt_topic = "{TOPIC}"\ngroup_wait = "0s"\n'

    def wait_for_subscriber(self) -> None:
        self._wait_for(" bench/")

    def publish(self, messages: Iterable[bytes]) -> None:
        """Publishes one-line messages at QoS 1."""
        command = ["mosquitto_pub", "-h", HOST, "-p", str(self._port), "-t", TOPIC, "-q", "1", "-l"]
        lines = (message.rstrip() + b"\n" for message in messages)
        # Once its 16-bit message ids wrap, mosquitto_pub takes an early acknowledgement for the last, and leaves.
        while part := b"".join(islice(lines, 30_000)):
            subprocess.run(command, input=part, check=True, timeout=PATIENCE_SECONDS)

    def _wait_for(self, text: str) -> None:
        wait_until(lambda: text in self._log.read_text() or self._process.poll() is not None, f"{text} in {self._log}")
        if self._process.poll() is not None:
            raise RuntimeError(f"mosquitto stopped: {self._log.read_text()[-500:]}")
