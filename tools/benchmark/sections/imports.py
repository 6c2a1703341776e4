"""The ways in from other programs, beside plain CSV of the same readings."""

import math
import zipfile
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from ..bench import Bench, near
from ..datasets import DAY, MINUTE, START
from ..influx import Influx
from ..report import WEFT, Row
from ..server import HOST
from ..weft import Weft

SENSORS = 10
COLUMNS = [f"c{number}" for number in range(8)]
HEADER = ["time", "sensor", *COLUMNS]
DAYS_FROM_1900_TO_1970 = 25569
LINES_A_POST = 5000

Reading = tuple[int, str, list[str]]  # Seconds, the sensor and its values.
Files = dict[str, str]  # Several are zipped.


def _readings(steps: int) -> Iterator[Reading]:
    for step in range(steps):
        for sensor in range(SENSORS):
            values = [f"{20 + 9 * math.sin(step / (50 + place) + sensor):.2f}" for place in range(len(COLUMNS))]
            yield START + step * MINUTE, f"s{sensor}", values


def _iso(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S")


def _csv(readings: list[Reading]) -> str:
    rows = [HEADER, *([_iso(time), sensor, *values] for time, sensor, values in readings)]
    return "".join(",".join(row) + "\n" for row in rows)


def _annotated(readings: list[Reading]) -> Files:
    lines = ["#group,false,false,false,false,true,true,true"]
    lines += ["#datatype,string,long,dateTime:RFC3339,double,string,string,string"]
    lines += [",result,table,_time,_value,_field,_measurement,sensor"]
    by_sensor = [(_iso(time), sensor, values) for time, sensor, values in sorted(readings, key=lambda one: one[1])]
    for place, column in enumerate(COLUMNS):
        lines += (f",,0,{time}Z,{values[place]},{column},readings,{sensor}" for time, sensor, values in by_sensor)
    return {"flux.csv": "\r\n".join(lines)}


def _zipped(readings: list[Reading]) -> Files:
    return {f"s{number}.csv": _csv(readings[number::SENSORS]) for number in range(SENSORS)}


def _xlsx(readings: list[Reading]) -> Files:
    def words(text: str) -> str:
        return f'<c t="inlineStr"><is><t>{text}</t></is></c>'

    def related(**targets: str) -> str:
        each = (f'<Relationship Id="{kind}" Type="{kind}" Target="{target}"/>' for kind, target in targets.items())
        return f"<Relationships>{''.join(each)}</Relationships>"

    rows = [f"<row>{''.join(map(words, HEADER))}</row>"]
    for row, (time, sensor, values) in enumerate(readings, 2):
        date = f'<c r="A{row}" s="1"><v>{time / DAY + DAYS_FROM_1900_TO_1970}</v></c>'
        cells = (f'<c r="{letter}{row}"><v>{value}</v></c>' for letter, value in zip("CDEFGHIJ", values))
        rows.append(f'<row r="{row}">{date}{words(sensor)}{"".join(cells)}</row>')
    return {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": related(officeDocument="book.xml"),
        "_rels/book.xml.rels": related(styles="styles.xml", worksheet="sheet.xml"),
        "book.xml": '<workbook><sheets><sheet name="s" id="worksheet"/></sheets></workbook>',
        "styles.xml": '<styleSheet><cellXfs><xf/><xf numFmtId="22"/></cellXfs></styleSheet>',
        "sheet.xml": f"<worksheet><sheetData>{''.join(rows)}</sheetData></worksheet>",
    }


def _ods(readings: list[Reading]) -> Files:
    def cell(kind: str, text: str, attribute: str = "") -> str:
        value = attribute and f' office:{attribute}="{text}"'
        return f'<table:table-cell office:value-type="{kind}"{value}><text:p>{text}</text:p></table:table-cell>'

    rows = [[cell("string", name) for name in HEADER]]
    for time, sensor, values in readings:
        numbers = (cell("float", value, "value") for value in values)
        rows.append([cell("date", _iso(time), "date-value"), cell("string", sensor), *numbers])
    table = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in rows)
    return {"mimetype": "", "content.xml": f'<table:table table:name="s">{table}</table:table>'}


def _save(files: Files, path: Path) -> Path:
    if len(files) == 1:
        path.write_text(*files.values())
        return path
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def imports(bench: Bench) -> None:
    """Other programs' files, and a running InfluxDB: CPU a value in the client and the daemon, through the flush"""
    readings = list(_readings(bench.scaled(25_000)))
    count = len(readings) * len(COLUMNS)
    baseline = Row("Plain CSV of a meter by weft import", "ns")

    def measure(row: Row, source: Callable[[Weft], list[object]]) -> None:
        with bench.attempt(row.work), bench.weft() as weft:
            cost = bench.run_client(weft, row.work, "import", *source(weft))
            with bench.measuring(weft, f"{row.work}, flush") as flush:
                weft.flush()
            bench.check_count(weft, ["readings"], count)
            bench.report.record(row, WEFT, cost.cpu_ns_each(count) + flush.cpu_ns_each(count))

    measure(baseline, lambda weft: [_save({"": _csv(readings)}, weft.folder / "file")])
    target = near(baseline)
    for name, make in {"Annotated CSV": _annotated, "Zipped CSV": _zipped, ".xlsx": _xlsx, ".ods": _ods}.items():
        if bench.wants((row := Row(f"{name} by weft import", "ns", target)).work):
            measure(row, lambda weft: [_save(make(readings), weft.folder / "file")])

    if bench.wants((row := Row("InfluxDB by weft import, less its own CPU", "ns", target)).work):
        with Influx(bench.options.folder / "influxdb") as influx:
            for start in range(0, len(readings), LINES_A_POST):
                lines = (
                    f"readings,sensor={sensor} {','.join(map('='.join, zip(COLUMNS, values)))} {time}000000000\n"
                    for time, sensor, values in readings[slice(start, start + LINES_A_POST)]
                )
                influx.request("POST", influx.write_target, "".join(lines).encode())
            measure(row, lambda _: ["--influx", f"http://{HOST}:{influx.port}"])
