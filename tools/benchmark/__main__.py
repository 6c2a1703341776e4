"""The command line."""

import argparse
import os
import platform
import re
import signal
import subprocess
import sys
from itertools import chain
from pathlib import Path

from .bench import Bench, Options, Section
from .report import INFLUX, VICTORIA, WEFT
from .sections import alerts, breadth, clickhouse, columnar, energy, fleet, forwarding, house, size, soak, wide, writers

BUILD = Path(__file__).resolve().parents[2] / "build"
SERVERS = {"weft": WEFT, "victoria-metrics": VICTORIA, "influxdb": INFLUX}

GROUPS: dict[str, list[Section]] = {
    "headline": [
        *(fleet.fleet, fleet.fresh, fleet.loaded),
        *(writers.posts, writers.udp, writers.json, writers.senders),
        *(size.million, size.tenfold),
    ],
    "homes": [house.house, house.changes, house.building, house.density],
    "wide": wide.SECTIONS,
}
UNGROUPED: list[Section] = [
    *(fleet.ingest, breadth.breadth, energy.energy, columnar.columnar),
    *(alerts.alerts, forwarding.forwarding),
    *(wide.growth, clickhouse.clickhouse, soak.soak),
]
SECTIONS = {section.__name__: section for section in chain(*GROUPS.values(), UNGROUPED)}


def parse_arguments() -> tuple[list[Section], Options]:
    listing = [f"  {name:10} {section.__doc__}" for name, section in SECTIONS.items()]
    listing += [f"  {name:10} = {' '.join(section.__name__ for section in group)}" for name, group in GROUPS.items()]
    parser = argparse.ArgumentParser(
        prog="tools/bench",
        description="Gives Weft and its peers the same work on loopback, and prints figures, ratios and targets.\n"
        "Exits with 1 if answers disagree or a server fails, but not for a missed target.",
        epilog="sections:\n" + "\n".join(listing),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", default=["headline"], help="default: headline")
    add("--scale", type=float, default=1, help="multiplies the amount of data; the targets are for 1")
    add("--servers", default=",".join(SERVERS), help="which to run where several compare (default: %(default)s)")
    add("--weft-only", dest="servers", action="store_const", const="weft", help="reuse the peers' earlier figures")
    add("--only", default="", metavar="REGEX", help="of a section's queries or cases, only those that match")
    add("--bin", type=Path, default=BUILD / "release/bin", help="the folder of weftd, weft and weft-load")
    add("--weftd", type=Path, help="another weftd to measure")
    add("--folder", type=Path, default=BUILD / "benchmark", help="for generated data, and the servers' data and logs")
    add("--perf", action="store_true", help="profile each of Weft's timed parts into FOLDER/perf")
    add("--query-seconds", type=float, default=0.7, help="how long to repeat each query (default: %(default)s)")
    add("--soak-seconds", type=float, default=1200, help="how long to soak (default: %(default)s)")
    given = vars(parser.parse_intermixed_args())

    names, servers = given.pop("sections"), given.pop("servers").split(",")
    if unknown := (set(names) - SECTIONS.keys() - GROUPS.keys()) | (set(servers) - SERVERS.keys()):
        parser.error(f"no section or server is named {', '.join(sorted(unknown))}; see --help")
    if given["scale"] <= 0:
        parser.error("--scale must be above 0")
    given["weftd"] = (given["weftd"] or given["bin"] / "weftd").resolve()
    given["folder"] = given["folder"].resolve()
    sections = [section for name in names for section in GROUPS.get(name) or [SECTIONS[name]]]
    return sections, Options(servers=[SERVERS[name] for name in servers], **given)


def describe_setting(options: Options) -> str:
    def version(package: str) -> str:
        command = [str(options.weftd), "--version"] if package == "weft" else ["dpkg-query", "-W", package]
        return " ".join(subprocess.run(command, capture_output=True, text=True).stdout.split())

    versions = [version(package) for package, name in SERVERS.items() if name in options.servers]
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{', '.join(versions)}. {len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
        f"{memory_gib:.0f} GiB, {platform.freedesktop_os_release()['PRETTY_NAME']}, Linux {platform.release()}. "
        f"Scale {options.scale:g}."
    )


def main() -> int:
    sections, options = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Unwinding stops the servers.
    bench = Bench(options)
    try:
        for section in sections:
            bench.run(section)
    except KeyboardInterrupt:
        bench.report.fail("interrupted")
    print(describe_setting(options), bench.report.markdown(), sep="\n\n")
    return 1 if bench.report.failures else 0


if __name__ == "__main__":
    sys.exit(main())
