"""Aggregates, computed lines and the changes that the console makes."""
import pytest
from browser import NOON
from selenium.webdriver import ActionChains, Keys

LEGEND = "#charts .moment, #charts .legend b"
MESSAGE = "#chore-message"
DAY = 86400


@pytest.fixture
def weftd(shared_weftd):
    return shared_weftd


def test_a_search_crosses_tables(page, weftd):
    weftd.write(f"air,room=hall co2=600 {NOON}\npower,room=hall watts=40 {NOON}\npower,room=loft watts=5 {NOON}",
                namespace="house")
    page.open(weftd, namespace="house", table="air", search="hall")
    page.expect_texts("#sensors strong", "room=hall")
    page.click("#everywhere")
    page.expect_texts("#sensors button > small", "co2 600", "watts 40")
    page.click("#sensors [name=power]")
    page.expect_texts("#charts h2, #charts .legend b", "watts", "40")
    page.expect_texts("#sensors [aria-pressed=true] .table", "power")


def test_a_meters_use_is_a_bar_for_each_local_day(page, weftd):
    midnight = NOON + 10 * 3600
    weftd.write([{"sensor": "flat", "time": midnight + offset, "kwh": kwh} for offset, kwh in
                 [(-DAY, 100), (-60, 103), (60, 104), (DAY - 60, 110)]], table="meter")
    page.open(weftd, table="meter", sensor="flat")
    page.choose("#agg", "increase")
    page.choose("#every", "1d")
    page.expect_grid("#readings", ["time", "sensor", "kwh"], ["2024-06-02 00:00:00", "flat", "7"],
                     ["2024-06-01 00:00:00", "flat", "3"])
    page.expect_texts(LEGEND, "Total", "10")
    ActionChains(page.driver).move_to_element_with_offset(page.element("#charts .frame"), -20, 0).perform()
    page.expect_texts(LEGEND, "2024-06-01 00:00:00", "3")
    parquet = page.download("parquet", "meter")
    weftd.write(parquet, table="days")
    assert weftd.rows(table="days") == [["2024-05-31T22:00:00Z", "flat", 3], ["2024-06-01T22:00:00Z", "flat", 7]]


def test_text_is_a_strip_of_states_that_starts_with_the_one_before_the_range(page, weftd):
    weftd.write([{"sensor": "pump", "time": NOON + offset, "mode": mode} for offset, mode in
                 [(-DAY, "idle"), (600, "fault"), (601, "run")]], table="pumps")
    page.open(weftd, table="pumps", sensor="pump", from_="2024-06-01 14:00", to="2024-06-02")
    page.expect_texts(".strip .key span", "fault", "idle", "run")
    page.focus("#charts .frame")
    page.press(Keys.HOME, Keys.RIGHT)
    page.expect_texts(LEGEND, "2024-06-01 14:10:00", "fault")


def test_a_line_is_computed_from_columns_or_from_sensors(page, weftd):
    weftd.write([{"sensor": sensor, "time": NOON + 60 * n + lag, "c": c} for n in range(5)
                 for sensor, lag, c in [("flow", 0, 60), ("re-turn", 20, 45)]], table="heating")
    page.open(weftd, table="heating", sensor=["flow", "re-turn"])
    page.expect_texts("#charts h2", "c")
    page.click("#compute")
    page.type("#chore [name=name]", "f")
    page.type("#chore [name=expression]", "k*1.8+32\n")
    page.expect_words(MESSAGE, '"k"')
    page.type("#chore [name=expression]", "c*1.8+32\n")
    page.expect_texts("#charts h2, #charts .legend b", "c", "60", "45", "f", "140", "113")
    page.click("#compute")
    page.type("#chore [name=name]", "drop")
    page.choose("#chore [name=source]", "compute")
    page.type("#chore [name=expression]", 'flow-"re-turn"\n')
    page.click("#formulas button")
    page.expect_texts("#charts h2, #charts .legend b", "c", "60", "45", "drop", "15")


def test_a_spike_is_deleted_from_the_chart_after_a_dry_run(page, weftd):
    column = 'odd "name"'
    weftd.write([{"sensor": "a", "time": NOON + 10 * n, column: 900.5 if n == 4 else 1, "other": n}
                 for n in range(8640)], table="spiky")
    page.open(weftd, table="spiky", sensor="a", column=column)
    page.expect_texts(LEGEND, "Last in range", "1")
    page.focus("#charts .frame")
    page.press(Keys.HOME)
    page.click("#charts .delete")
    page.expect_texts("#chore .option b", "1", "900.5")
    page.click("#chore .option:last-child")
    page.click("#chore-check")
    page.expect_words(MESSAGE, "deletes 1 value for good: 900.5, of a at 2024-06-01 14:00:40")
    assert weftd.rows(table="spiky", from_=NOON + 40, limit=1)[0][2:] == [900.5, 4]
    page.click("#chore-confirm")
    page.expect_texts("#toast", "Deleted 1 value")
    assert weftd.rows(table="spiky", from_=NOON + 40, limit=1)[0][2:] == [None, 4]
    page.expect(lambda labels: "800" in page.texts(labels), ".dygraph-axis-label-y", False)


def test_retention_shows_what_it_would_delete_and_an_edit_withdraws_the_offer(page, weftd):
    weftd.write([{"sensor": "a", "time": time, "v": 1} for time in (NOON, NOON + 1, "now")],
                namespace="kept", table="a/b")
    page.open(weftd, page="status", namespace="kept")
    page.click("#sizes button")
    page.type("#chore [name=retention]", "30d\n")
    page.expect_words(MESSAGE, "deletes 2 values")
    page.choose("#chore [name=every]", "1h")
    page.expect_texts(f"{MESSAGE}, #chore-confirm")
    assert len(weftd.rows(namespace="kept", table="a/b")) == 3
    page.click("#chore-check")
    page.click("#chore-confirm")
    page.expect_texts("#sizes button", "for 30d; 1h summaries for ever")
    assert len(weftd.rows(namespace="kept", table="a/b")) == 1
    page.open(weftd, namespace="kept", table="a/b", sensor="a", to="2024-06-02", agg="count")
    page.expect_texts(LEGEND, "Total", "2")


def test_a_sensor_is_renamed_and_then_merged_after_dry_runs(page, weftd):
    weftd.write(f"probes,sensor=28-03 t=1 {NOON}\nprobes,sensor=28-03 t=2 {NOON + 1}\nprobes,sensor=ice t=3 {NOON}")
    page.open(weftd, table="probes", sensor="28-03")
    page.click("#rename")
    page.type("#chore [name=as]", "spare\n")
    page.expect_texts(MESSAGE, "This moves 2 values to spare.")
    assert [row[0] for row in weftd.rows("/v1/sensors", table="probes")] == ["28-03", "ice"]
    page.click("#chore-confirm")
    page.expect_texts("#sensors strong, #chosen .id", "ice", "spare", "spare")
    page.click("#rename")
    page.type("#chore [name=as]", "ice\n")
    page.expect_words(MESSAGE, 'tick "Merge"')
    page.expect_texts("#chore-confirm")
    page.click("#chore [name=merge]")
    page.click("#chore-check")
    page.click("#chore-confirm")
    page.expect_texts("#sensors strong, #readings td.figure", "ice", "2", "3")


def test_labels_are_added_and_removed(page, weftd):
    weftd.write(f"tagged,site=north v=1 {NOON}")
    weftd.put("/v1/sensors/site=north", {"old": "x"}, table="tagged").expect(204)
    page.open(weftd, table="tagged", sensor="site=north")
    page.click("#label")
    page.expect_values("#chore textarea", "old=x\nsite=north")
    page.type("#chore textarea", "site=north\nroom = boiler house")
    page.click("#chore-check")
    page.expect_texts("#toast", "Changed 2 labels")
    assert weftd.rows("/v1/sensors", table="tagged")[0][3] == {"room": "boiler house", "site": "north"}


def test_a_unit_is_set_and_shown(page, weftd):
    weftd.write(f"boiler,sensor=a flow=61.5 {NOON}")
    page.open(weftd, table="boiler", sensor="a")
    page.expect_texts("#charts h2", "flow")
    page.click("#units")
    page.type("#chore input", "°C\n")
    page.expect_texts("#sensors button > small, #charts h2, #readings th.figure",
                      "flow 61.5 °C", "flow (°C)", "flow (°C)")
    page.choose("#agg", "count")
    page.expect_texts("#charts h2", "flow")
