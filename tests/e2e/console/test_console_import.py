"""Importing files in a browser."""
import gzip

import pytest
from browser import IS_FIREFOX, NOON, needs_devtools
from harness import token_table

TITLE = "#preview-title"


@pytest.fixture
def drop(page, tmp_path):
    """`drop(weftd, content)` opens the page, and drops a file on it."""
    def open_and_drop(weftd, content, name="shed.csv"):
        file = tmp_path / name
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        if weftd:
            page.open(weftd, page="import")
        page.drop(file)
        return file

    return open_and_drop


def many_rows(count):
    return "time,v\n" + "".join(f"{NOON + n},{n}\n" for n in range(count))


def test_a_dropped_file_is_previewed_corrected_and_imported(page, weftd, tmp_path):
    file = tmp_path / "shed.csv"
    file.write_text("Timestamp;Damp\n01.06.2024 12:00;61,5\n02.06.2024 12:00;63\nsoon;64\n")
    page.open(weftd)
    page.expect_words("#welcome h1", "Nothing")
    page.drop(file)
    page.expect_words("#preview-errors", "time_format")
    page.type("[name=namespace]", "home")
    page.type("[name=table]", "garden")
    page.click("#import-choices [value='time_format=%d.%m.%Y %H:%M']")
    page.expect_words("#preview-title", "Which zone")
    page.expect_texts("#preview button", "tz Europe/Madrid", "tz UTC")
    page.click("#import-choices [value='tz=Europe/Madrid']")
    page.expect_grid("#preview-rows", ["time", "sensor", "Damp"], ["2024-06-01 12:00:00", "shed", "61.5"],
                     ["2024-06-02 12:00:00", "shed", "63"])
    page.expect_texts("#preview-title", "2 readings to import, 1 refused")
    page.expect_words("#preview-errors", "Line 4")
    weftd.get("/v1/readings", namespace="home", table="garden").expect(404)
    page.click("#import-run")
    page.click("#import-see")
    page.expect_texts("#sensors strong", "shed")
    assert weftd.rows(namespace="home", table="garden") == [["2024-06-01T10:00:00Z", "shed", 61.5],
                                                            ["2024-06-02T10:00:00Z", "shed", 63]]


def test_a_compressed_file_is_imported_and_charted_with_a_word_on_its_repeats(page, weftd, tmp_path):
    file = tmp_path / "pond.v2.JSON.gz"
    readings = ",".join(f'{{"time":{NOON + seconds},"level":{level}}}' for seconds, level in [(0, 1), (60, 2), (60, 3)])
    file.write_bytes(gzip.compress(f'{{"log":[{readings}]}}'.encode()))
    page.open(weftd)
    page.expect_words("#welcome h1", "Nothing")
    page.drop(file)
    page.expect_words("#preview-errors", "records=log")
    page.click("#import-choices [value='records=log']")
    page.expect_words("#preview-errors", "lines 2 and 3")
    page.click("#import-choices [value='duplicates=last']")
    page.expect_words("#preview-errors", "for 1 value.")
    page.click("#import-run")
    page.click("#import-see")
    page.expect_grid("#readings", ["time", "sensor", "level"], ["2024-06-01 14:01:00", "pond.v2", "3"],
                     ["2024-06-01 14:00:00", "pond.v2", "1"])


def test_the_servers_questions_are_offered_as_choices(page, shared_weftd, drop):
    page.open(shared_weftd, page="import")
    noon = "2024-06-01 14:00:00"
    for content, choice, row in [
        (f"time;v\n{NOON};1,234\n", "decimal=comma", [noon, "shed", "1.234"]),
        ("time,v\n86400,2\n", "precision=s", ["1970-01-02 01:00:00", "shed", "2"]),
        ("sent,made,v\n2024-06-02T12:00Z,2024-06-01T12:00Z,3\n", "time_key=made",
         [noon, "shed", "2024-06-02T12:00Z", "3"]),
        (f"time,Größe\n{NOON},4\n".encode("cp1252"), "charset=windows-1252", [noon, "shed", "4"]),
        (f"time,a,b\ntime,x,y\n{NOON},5,6\n", "header_line=2", [noon, "shed", "5", "6"]),
    ]:
        drop(None, content)
        page.click(f"#import-choices [value='{choice}']")
        page.expect_texts("#preview-rows td", *row)


def test_a_missing_value_may_hold_a_comma(page, shared_weftd, drop):
    drop(shared_weftd, f"time;v\n{NOON};-999,9\n{NOON + 1};9\n{NOON + 2};-1\n{NOON + 3};2,5\n")
    page.click("#import-more summary")
    page.type("[name=missing]", "-999,9\n-1")
    page.expect_texts("#preview-rows td.figure", "9", "2.5")


def test_every_bad_line_is_named_or_counted(page, shared_weftd, drop):
    drop(shared_weftd, many_rows(200) + "soon,1\n" * 125)
    page.expect_texts(TITLE, "200 readings to import, 125 refused")
    problems = page.texts("#preview-errors li")
    assert [problem.split(":")[0] for problem in problems[:-1]] == [f"Line {n}" for n in range(202, 302)]
    assert problems[-1] == "And 25 more lines."


def test_a_token_that_may_only_write_previews_by_the_tables_settings_and_imports(page, start_weftd, drop):
    weftd = start_weftd(config=token_table("admin", "admin") + token_table("writer", "write"), token="admin")
    weftd.put("/v1/tables/kiln", {"retention": "1d"}).expect(200)
    page.open(weftd)
    page.type("#token", "writer\n")
    page.expect_words("#unreadable-reason", "lacks the read scope")
    drop(None, f"kiln v=1 {NOON}\nkiln v=2\n", "a.lp")
    page.expect_texts(TITLE, "1 reading to import, 1 refused")
    page.expect_words("#preview-errors", "retention")
    page.expect_words("#preview-note", "table kiln")
    assert not page.element("[name=table]").is_enabled()
    page.click("#import-run")
    page.expect_texts(TITLE, "1 reading imported, 1 refused")
    page.expect_texts("#problem")
    assert [row[2] for row in weftd.rows(table="kiln")] == [2]


@pytest.mark.skipif(IS_FIREFOX, reason="Firefox does not notice that a chosen file has changed")
def test_a_file_that_has_changed_is_not_blamed_on_the_daemon(page, shared_weftd, drop):
    file = drop(shared_weftd, many_rows(2))
    page.expect_texts(TITLE, "2 readings to import")
    file.write_text(many_rows(3))
    page.click("#import-run")
    page.expect_words("#preview-errors", "shed.csv has changed")
    page.expect_texts("#problem")


@needs_devtools
def test_an_import_shows_progress_and_ends_only_by_cancel(page, weftd, drop):
    drop(weftd, many_rows(100_000))
    page.expect_texts(TITLE, "100,000 readings to import")
    page.limit_uploads(20_000)
    page.click("#import-run")
    page.expect_words(TITLE, "KiB of 1.6 MiB")
    assert not page.element("[name=table]").is_enabled()
    drop(None, many_rows(1), "other.csv")
    page.expect_words("#toast", "An import is running")
    page.expect_texts("#file-name", "shed.csv")
    page.click("#import-cancel")
    page.expect_words(TITLE, "Cancelled")


def test_an_import_that_the_daemon_dies_in_may_be_partly_stored_and_can_be_repeated(page, weftd, drop):
    drop(weftd, many_rows(1000))
    page.expect_texts(TITLE, "1,000 readings to import")
    with weftd.paused():
        page.click("#import-run")
        page.expect_texts(TITLE, "Storing 1,000 readings…")
        weftd.kill()
    page.expect_words(TITLE, "Some or all of the readings may be stored")
    weftd.start()
    page.click("#import-run")
    page.expect_texts(TITLE, "1,000 readings imported")
    assert len(weftd.rows()) == 1000
