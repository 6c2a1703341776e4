"""Makes a data folder in today's format: `format_fixture.py tests/e2e/fixtures/format-N`. Once a format has been
released its folder is never made again, and what `readings` gives must not change."""
import shutil
import sys
import tempfile

from harness import Weftd

START = 1_600_000_000


def readings(sensor, minutes):
    """Rows whose columns each call for another coding."""
    return [{"sensor": sensor, "time": START + 60 * minute + minute % 3, "decimal": (minute * 37 % 400) / 20,
             "ratio": 1 / (minute + 3), "meter": 2**60 + minute * minute, "huge": 2**64 - 1 - minute, "steady": 5.5,
             "single": (minute * 2_654_435_761 % 2**24) / 2**21, "door": minute % 7 == 0,
             "state": ["on", "off", "café"][minute % 3], "diag:mixed": [1.5, "none", True, None][minute % 4]}
            for minute in minutes]


def house():
    """Long runs of unlike sensors, which from format 2 on are coded in groups, and against their clocks."""
    ticks = [tick for tick in range(300) if tick % 50 != 7]
    return ([[START * 1000 + tick * 30_001 + tick**3 % 41, "meter", tick * 7 / 1000] for tick in ticks] +
            [[(START + tick * tick) * 1000, "switch", tick % 2 * 1.0] for tick in ticks])


def make(folder):
    """It ends up with compacted and flushed segments, both kinds of summary, a tombstone, two catalogs and a log."""
    with tempfile.TemporaryDirectory() as scratch, Weftd(scratch) as weftd:
        weftd.put("/v1/tables/readings", {"max_future": "2d", "families": {"diag": {"column_order": "natural"}}})
        weftd.write(readings("hall", range(300)) + readings("loft", range(20)))
        weftd.write([{"time": time, "sensor": name, "value": value} for time, name, value in house()], table="house")
        weftd.write(readings("hall", range(120)), table="summarised")
        weftd.put("/v1/tables/summarised", {"retention": "1y", "summary": {"every": "1h"}}, confirm=True).expect(200)
        weftd.compact()
        weftd.write(readings("loft", range(20, 120)) + readings("shed", range(1)))
        weftd.delete("/v1/readings", sensor="hall", to=START + 600).expect(200)
        weftd.write(readings("yard", range(2)))
        weftd.put("/v1/sensors/hall", {"floor": "1"})
        weftd.kill()
        shutil.copytree(weftd.data, folder, ignore=shutil.ignore_patterns("ballast.*"))


if __name__ == "__main__":
    make(sys.argv[1])
