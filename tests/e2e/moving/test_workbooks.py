"""`weft import` with workbooks that other programs write, and with zip archives."""
import gzip
import io
import struct
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
import xlsxwriter
from odf import office, table, text
from odf.opendocument import OpenDocumentSpreadsheet

NOON = datetime(2024, 6, 1, 12)
T = 1717243200


def by_openpyxl(path, sheets, **settings):
    book = openpyxl.Workbook(**settings)
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)


def by_xlsxwriter(path, sheets, **settings):
    with xlsxwriter.Workbook(str(path), settings) as book:
        codes = {datetime: '[$-409]d/m/yy\\ h:mm\\ AM/PM;@', date: 14, time: "h:mm", float: '[Red]0.0 "days"'}
        formats = {kind: book.add_format({"num_format": code}) for kind, code in codes.items()}
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                for place, value in enumerate(row):
                    sheet.write(number, place, value, formats.get(type(value)))


def ods_cell(value):
    if value is None or hasattr(value, "qname"):
        return value or table.TableCell()
    if isinstance(value, str):
        cell = table.TableCell(valuetype="string")
        for line in value.split("\n"):
            cell.addElement(text.P(text=line))
        return cell
    if isinstance(value, bool):
        return table.TableCell(valuetype="boolean", booleanvalue=str(value).lower())
    if isinstance(value, date):
        return table.TableCell(valuetype="date", datevalue=value.isoformat())
    if isinstance(value, time):
        return table.TableCell(valuetype="time", timevalue=value.strftime("PT%HH%MM%S.%fS"))
    return table.TableCell(valuetype="float", value=repr(value))


def by_odfpy(path, sheets):
    book = OpenDocumentSpreadsheet()
    for name, rows in sheets.items():
        sheet = table.Table(name=name)
        for row in rows:
            line = table.TableRow(numberrowsrepeated=row) if isinstance(row, int) else table.TableRow()
            for value in [None] if isinstance(row, int) or not row else row:
                line.addElement(ods_cell(value))
            sheet.addElement(line)
        book.spreadsheet.addElement(sheet)
    book.save(str(path))


WRITERS = {
    "openpyxl": by_openpyxl,
    "openpyxl with ISO dates": lambda path, sheets: by_openpyxl(path, sheets, iso_dates=True),
    "xlsxwriter": by_xlsxwriter,
    "xlsxwriter from 1904": lambda path, sheets: by_xlsxwriter(path, sheets, date_1904=True),
    "xlsxwriter with inline text": lambda path, sheets: by_xlsxwriter(path, sheets, constant_memory=True),
    "odfpy": by_odfpy,
}


class Importer:
    """Imports into a namespace of its own."""

    def __init__(self, weftd, folder):
        self.weftd, self.folder, self.book = weftd, folder, folder / "book"

    def run(self, path, *options, code=0, **run_options):
        process = self.weftd.client("import", path, "--namespace", self.folder.name, *options, **run_options)
        assert process.returncode == code, process.stderr
        return process.stderr

    def lines(self):
        reply = self.weftd.get("/v1/readings", namespace=self.folder.name, format="line")
        return [] if reply.status == 404 else reply.text.replace("readings,sensor=", "").splitlines()


@pytest.fixture
def importer(shared_weftd, tmp_path):
    return Importer(shared_weftd, tmp_path)


@pytest.fixture(params=WRITERS)
def write(request):
    return WRITERS[request.param]


def test_cells_keep_their_types_and_errors_name_the_sheets_row(importer, write):
    write(importer.book, {"Data": [
        ["Cold store,\nsecond line"], [],
        ["Time", "Sensor", "a", "b", "c", "d"],
        [None, None, "°C", "kWh", "-", "-"],
        [NOON, "007", 1.234, "0001", "21,5", True],
        [],
        [NOON + timedelta(seconds=1.25), 12, 0.1 + 0.7, "1234", 1.234, 'a "b"\nc', 5],
        ["soon", "007", 1],
    ]})
    said = importer.run(importer.book, code=1)
    assert 'sheet "Data": row 8: "soon" is not a time' in said
    assert "\n".join(importer.lines()) == (f'007 a=1.234,b="0001",c=21.5,d=true {T}000000000\n'
                                           '12 a=0.7999999999999999,b="1234",c=1.234,column_7=5,d="a \\"b\\"\n'
                                           f'c" {T + 1}250000000')


def test_a_date_is_joined_to_a_time_of_day_without_float_noise(importer, write):
    moments = [datetime(2024, 2, 28) + timedelta(seconds=433 * step) for step in range(600)]
    rows = [[None, None, at.date(), at.time(), 1] for at in moments]
    write(importer.book, {"s": [[], [None, None, "Day", "Hour", "v"], *rows]})
    importer.run(importer.book, "--sensor", "a", "--tz", "Etc/GMT-1")
    assert importer.lines() == [f"a v=1 {1709074800 + 433 * step}000000000" for step in range(600)]


def test_of_several_sheets_it_takes_the_one_with_readings_or_asks(importer, write):
    notes = [["Exported", NOON], ["Meter", 4711]]
    north, south = ([["time", "v"], [NOON, value]] for value in (1, 2))
    write(importer.book, {"Notes": notes, "Empty": [], "North": north})
    assert 'sheet "North": would store 1 reading' in importer.run(importer.book, "--sensor", "a", "--dry-run")

    write(importer.book, {"Notes": notes, "North": north, "South": south})
    assert 'sheets "North", "South"; choose with --sheet' in importer.run(importer.book, "--sensor", "a", code=2)
    assert 'it has "Notes", "North", "South"' in importer.run(importer.book, "--sheet", "West", code=2)
    assert '"South": row 2 gives sensor "a" another' in importer.run(importer.book, "--sheet=*", "--sensor=a", code=2)
    assert importer.lines() == []
    importer.run(importer.book, "--sheet", "South", "--sensor", "a")
    importer.run(importer.book, "--sheet", "*", "--sensor", "{sheet}")
    assert importer.lines() == [f"{name} {T}000000000" for name in ("North v=1", "South v=2", "a v=2")]


def test_duplicates_are_named_by_their_rows(importer):
    by_openpyxl(importer.book, {"s": [["time", "v"], [NOON, "x\ny"], [], [NOON, 2]]})
    assert 'rows 2 and 4 give "v" of sensor "line 1"' in importer.run(importer.book, "--sensor", "line 1", code=2)


def test_formulas_give_their_saved_results_and_those_without_one_are_told_of(importer):
    with xlsxwriter.Workbook(str(importer.book)) as book:
        book.add_worksheet("old").write_row(0, 0, [T, 1])
        sheet = book.add_worksheet("s")
        sheet.activate()
        book.worksheets()[0].hide()
        sheet.write_row(0, 0, ["time", "sensor", "a", "b", "c", "d", "e"])
        sheet.write_formula("A2", "=NOW()", book.add_format({"num_format": 22}), 45444.5)
        sheet.write_number("B2", 42, book.add_format({"num_format": "0000"}))
        for cell, result in ("C2", 2.5), ("D2", "on"), ("E2", "#DIV/0!"):
            sheet.write_formula(cell, "=Z1", None, result)
        sheet.write_formula("F2", "=1+1")
        sheet.write_rich_string("G2", "a_x000D_", book.add_format({"bold": True}), "b")
    assert "formulas with no saved result: 1, the first in F2" in importer.run(importer.book, code=1)
    assert importer.lines() == [f'0042 a=2.5,b="on",e="a_x000D_b" {T}000000000']


def test_ods_repeats_merged_cells_and_comments_keep_values_in_their_places(importer):
    commented = ods_cell("ok")
    commented.addElement(note := office.Annotation())
    note.addElement(text.P(text="a remark"))
    by_odfpy(importer.book, {"s": [
        ["time", *"abcdef"],
        [NOON, table.TableCell(valuetype="percentage", value="0.5", numbercolumnsrepeated=2), table.CoveredTableCell(),
         table.TableCell(valuetype="currency", value="3", formula="of:=1+2"), commented,
         table.TableCell(numbercolumnsrepeated=16000)],
        1000, ["soon", 1], 1_000_000]})
    assert "row 1003: " in importer.run(importer.book, "--sensor", "a", code=1)
    assert importer.lines() == [f'a a=0.5,b=0.5,d=3,e="ok" {T}000000000']


def test_what_cannot_be_read_is_refused_by_name(importer):
    by_openpyxl(importer.book, {"s": [["time", "v"], [NOON, 1]]})
    whole = importer.book.read_bytes()
    importer.weftd.post("/v1/readings", whole, format="csv").expect(400, "weft import")
    for content, words in (whole[:-100], "cut short"), (b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1" + bytes(512), "(.xls)"):
        importer.book.write_bytes(content)
        assert words in importer.run(importer.book, code=2)
    by_odfpy(importer.book, {"s": [[table.TableCell(valuetype="float", value="1", numbercolumnsrepeated=10 ** 9)]]})
    assert "out of place" in importer.run(importer.book, code=2)


def zipped(members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def csv_of(value, at=T):
    return f"time,v\n{at},{value}\n".encode()


def test_a_zip_archive_gives_each_of_its_files_even_from_a_pipe(importer):
    by_openpyxl(importer.book, {"s": [["time", "v"], [NOON, 3]]})
    archive = zipped({"site/": "", "site/a.csv": csv_of(1), "site/deep/b.csv.gz": gzip.compress(csv_of(2)),
                      "c.xlsx": importer.book.read_bytes(), "d.json": f'{{"time":{T},"v":4}}', "empty.csv": "",
                      "__MACOSX/site/._a.csv": b"\0\5\x16\7", "site/.DS_Store": b"\0\0\0\1Bud1", "README.txt": "Hello"})
    said = importer.run("-", "--sensor", "{file}", input=archive, text=False).decode()
    assert "README.txt: passed over" in said and "MACOSX" not in said
    assert importer.lines() == [f"{name} v={value} {T}000000000" for value, name in enumerate("abcd", 1)]


def test_files_of_an_archive_may_repeat_but_not_contradict_each_other(importer):
    importer.book.write_bytes(zipped({"1.csv": csv_of(1), "2.csv": csv_of(1), "3.txt": csv_of(3)}))
    assert "3.txt: line 2 gives sensor" in importer.run(importer.book, "--sensor", "a", code=2)
    assert importer.lines() == []
    importer.run(importer.book, "--sensor", "a", "--member", "*.csv")
    importer.run(importer.book, "--sensor", "b", "--duplicates", "last")
    assert importer.lines() == [f"a v=1 {T}000000000", f"b v=3 {T}000000000"]


def test_a_bad_file_in_an_archive_costs_only_itself(importer):
    archive = zipped({"a.csv": "no header\n", "b.csv": csv_of(777), "c.zip": zipped({"x": "y"}), "d.csv": csv_of(1)},
                     zipfile.ZIP_STORED)
    importer.book.write_bytes(archive.replace(b",777", b",778"))
    said = importer.run(importer.book, "--sensor", "{file}", code=1)
    assert "a.csv: the file has no header" in said and '"b.csv" is damaged' in said and "within an archive" in said
    assert importer.lines() == [f"d v=1 {T}000000000"]


@pytest.mark.parametrize("claimed_bytes, says", [(0xF000_0000, "limit of 32 GiB"), (10, "longer than the archive")])
def test_an_archive_is_held_to_the_sizes_that_it_claims(importer, claimed_bytes, says):
    content = csv_of(1) * 50
    archive = zipped({f"{number}.csv": content for number in range(9)})
    importer.book.write_bytes(archive.replace(struct.pack("<I", len(content)), struct.pack("<I", claimed_bytes)))
    assert says in importer.run(importer.book, "--sensor", "a", code=2)


def test_annotated_csv_keeps_its_tags_in_the_client_and_over_http(importer):
    importer.book.write_text("#datatype measurement,tag,long,dateTime\nm,room,n,t\nreadings,lab,5,2024-06-01T12:00Z\n")
    importer.run(importer.book)
    importer.weftd.write(importer.book.read_text().replace("lab", "hall"), namespace=importer.folder.name)
    assert importer.lines() == [f"readings,room={room} n=5i {T}000000000" for room in ("hall", "lab")]
