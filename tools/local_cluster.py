"""Debian's ClickHouse and ZooKeeper on free loopback ports, sized for a small machine. For trials and tests."""
import argparse
import json
import signal
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self
from urllib.parse import urlencode

CLUSTER = "sensors"
START_SECONDS = 120


def free_ports(count: int) -> list[int]:
    """From below the range that outgoing connections take theirs from, so that a restart finds them still free."""
    ports: list[int] = []
    start = time.time_ns() // 1000
    for port in (12000 + (start + step) % 20000 for step in range(20000)):
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        ports.append(port)
        if len(ports) == count:
            return ports
    raise RuntimeError("there are no free ports")


class Server:
    """A process that answers on `port`. It is killed if the thread that started it ends."""
    GREETING, READY = b"GET /ping HTTP/1.0\r\nHost: localhost\r\n\r\n", b"HTTP/1."

    def __init__(self, folder: Path, port: int, command: Sequence[str | Path]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.port, self.command = folder, port, command
        self.process: subprocess.Popen[bytes] | None = None

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def launch(self) -> Self:
        with (self.folder / "output").open("ab") as output:
            self.process = subprocess.Popen(["setpriv", "--pdeathsig", "KILL", *self.command], cwd=self.folder,
                                            stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        return self

    def wait(self) -> Self:
        deadline = time.monotonic() + START_SECONDS
        while self.process and self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), timeout=5) as probe:
                probe.sendall(self.GREETING)
                if self.READY in probe.makefile("rb").read():
                    return self
            time.sleep(0.05)
        raise RuntimeError(f"{self.command[0]} did not start:\n" + (self.folder / "output").read_text()[-2000:])

    def start(self) -> Self:
        return self.launch().wait()

    def call(self, body: str | bytes, **parameters: str | int) -> bytes:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        content = body.encode() if isinstance(body, str) else body
        with opener.open(f"{self.url}/?{urlencode(parameters)}", content, timeout=START_SECONDS) as reply:
            return bytes(reply.read())

    def sql(self, query: str) -> str:
        return self.call(query).decode().strip()

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()


class ZooKeeper(Server):
    GREETING, READY = b"srvr", b"Mode: standalone"

    def __init__(self, folder: Path, port: int) -> None:
        super().__init__(folder, port, ["java", "-Xmx128m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp",
                                        "/usr/share/java/zookeeper.jar",
                                        "org.apache.zookeeper.server.ZooKeeperServerMain", "zoo.cfg"])
        (folder / "zoo.cfg").write_text(f"dataDir=data\nclientPortAddress=127.0.0.1\nclientPort={port}\n"
                                        "tickTime=500\nmaxSessionTimeout=60000\npreAllocSize=1024\nforceSync=no\n"
                                        "admin.enableServer=false\n")


class ClickHouse(Server):
    """Has the user `default`, with no password, and `weft`, with PASSWORD."""
    PASSWORD = "sésame: 7"

    def __init__(self, folder: Path, port: int, more_settings: str = "") -> None:
        super().__init__(folder, port, ["/usr/sbin/clickhouse-server", "--config-file=config.xml"])
        access = "<networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota>"
        (folder / "config.xml").write_text(f"""<yandex>
            <logger><level>warning</level><console>1</console></logger>
            <listen_host>127.0.0.1</listen_host><http_port>{port}</http_port><path>{folder.resolve()}/data/</path>
            <mark_cache_size>67108864</mark_cache_size><users_config>users.xml</users_config>
            {more_settings}</yandex>""")
        (folder / "users.xml").write_text(f"""<yandex>
            <profiles><default><max_threads>2</max_threads><max_memory_usage>2000000000</max_memory_usage>
                <background_schedule_pool_size>4</background_schedule_pool_size></default></profiles>
            <users><default><password/>{access}</default>
                <weft><password>{self.PASSWORD}</password>{access}</weft></users>
            <quotas><default/></quotas></yandex>""", encoding="utf-8")

    def wait_for_uptime(self) -> Self:
        """Uptime comes in whole seconds, so a daemon takes a write in the first ones for lost, and sends it again."""
        time.sleep(max(0, 3 - int(self.sql("SELECT uptime()"))))
        return self


def store_settings(urls: Sequence[str], **more: str | int) -> str:
    keys = "".join(f"{key} = {json.dumps(value)}\n" for key, value in [("urls", urls), *more.items()])
    return f'[store]\nbackend = "clickhouse"\n[store.clickhouse]\n{keys}'


class Cluster:
    """`replicas` is for every shard, or for each. `servers` has the replicas of the first shard first."""

    def __init__(self, folder: Path, shards: int = 2, replicas: int | Sequence[int] = 2, session_seconds: int = 10,
                 weights: Sequence[int] = ()) -> None:
        sizes = [replicas] * shards if isinstance(replicas, int) else replicas
        shard_of = [shard for shard, size in enumerate(sizes) for _ in range(size)]
        count = len(shard_of)
        keeper, *ports = free_ports(1 + 3 * count)
        http, native, exchange = ports[0::3], ports[1::3], ports[2::3]
        hosts = ["".join(f"<replica><host>127.0.0.1</host><port>{port}</port></replica>"
                         for port, its_shard in zip(native, shard_of) if its_shard == shard) for shard in range(shards)]
        layout = "".join(f"<shard><weight>{weight}</weight><internal_replication>true</internal_replication>{its_hosts}"
                         "</shard>" for weight, its_hosts in zip(weights or [1] * shards, hosts))
        self.zookeeper = ZooKeeper(folder / "zookeeper", keeper)
        self.servers = [ClickHouse(folder / f"clickhouse{number}", http[number], f"""
            <tcp_port>{native[number]}</tcp_port><interserver_http_port>{exchange[number]}</interserver_http_port>
            <interserver_http_host>127.0.0.1</interserver_http_host>
            <remote_servers><{CLUSTER}>{layout}</{CLUSTER}></remote_servers>
            <zookeeper><node><host>127.0.0.1</host><port>{keeper}</port></node>
                <session_timeout_ms>{session_seconds * 1000}</session_timeout_ms></zookeeper>
            <distributed_ddl><path>/clickhouse/ddl</path></distributed_ddl>
            <macros><shard>{shard_of[number]}</shard><replica>{number}</replica></macros>
            """) for number in range(count)]
        self.urls = [server.url for server in self.servers]

    def __enter__(self) -> Self:
        try:
            self.zookeeper.start()
            for server in [server.launch() for server in self.servers]:
                # ClickHouse 18.16 crashes on a statement for the cluster that comes before it has reached ZooKeeper.
                server.wait().sql("SELECT count() FROM system.zookeeper WHERE path = '/'")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for server in [*self.servers, self.zookeeper]:
            server.kill()


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/cluster", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="a new folder for the data; by default a temporary one")
    chosen = parser.parse_args().folder
    if chosen and chosen.exists():
        parser.error(f"{chosen} exists; name a new folder")
    weftd = Path(__file__).resolve().parents[1] / "build/release/bin/weftd"
    with ExitStack() as stack:
        folder = chosen or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="weft-cluster-")))
        cluster = stack.enter_context(Cluster(folder))
        print("ClickHouse:", *cluster.urls)
        for number, port in enumerate(free_ports(2)):
            daemon = Server(folder / f"weftd{number}", port,
                            [weftd, "--config", "weft.toml", "--http", f"127.0.0.1:{port}", "--udp", "off"])
            (daemon.folder / "weft.toml").write_text(store_settings(cluster.urls, cluster=CLUSTER))
            stack.callback(daemon.kill)
            print("weftd:", daemon.start().url)
        print(f"Logs and data are in {folder}. Ctrl-C stops everything.", flush=True)
        endings = {signal.SIGINT, signal.SIGTERM}
        signal.pthread_sigmask(signal.SIG_BLOCK, endings)
        signal.sigwait(endings)


if __name__ == "__main__":
    main()
