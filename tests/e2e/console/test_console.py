"""Finding sensors and reading their charts, as a person does in a browser."""
import json
import re
import subprocess
import time

import pytest
from browser import NOON, needs_devtools
from selenium.webdriver import ActionChains, Keys

NAMES = "#sensors strong"
LEGEND = "#charts .legend b"
FIGURES = "#readings td.figure"


@pytest.fixture(scope="module")
def plant(shared_weftd):
    shared_weftd.write([{"sensor": "boiler", "time": NOON, "heat": 71.5, "state": "on"},
                        {"sensor": "boiler", "time": NOON + 60.25, "heat": 73, "turns": 2**63 + 1},
                        {"sensor": "pump", "time": NOON + 30, "heat": 18.25}])
    return shared_weftd


def test_the_page_needs_only_this_server_and_forbids_all_else(plant):
    reply = plant.get("/").expect(200)
    policy = reply.headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'") and "frame-ancestors 'none'" in policy
    assert set(re.findall(r" ([^ ;]+)(?=;|$)", policy)) == {"'none'", "'self'"} and "unsafe" not in policy
    links = re.findall(r'(?:src|href)="([^#"]+)"', reply.text)
    assert "console/dygraph.min.js" in links
    for link in links:
        assert plant.get("/" + link).expect(200).headers["X-Content-Type-Options"] == "nosniff"
    plant.get("/console/../weft.toml").expect(404)


def test_an_empty_database_shows_a_command_that_works_and_then_its_reading(page, weftd):
    page.open(weftd)
    page.expect_words("#welcome-curl", "curl")
    subprocess.run(page.texts("#welcome-curl")[0], shell=True, check=True, capture_output=True)
    page.expect_texts(NAMES, "kitchen")
    page.expect_texts("#latest td.figure", "21.5")


def test_sensors_are_searched_and_paged(page, plant):
    plant.write("\n".join(f"fleet,depot={'North' if n % 2 else 'South'},van={n:03} v={n} {NOON}" for n in range(120)))
    page.open(plant, table="fleet")
    page.expect_texts("#sensor-count", "Sensors 1 to 50")
    page.click("#sensors-more")
    page.expect_texts("#sensor-count", "Sensors 51 to 100")
    assert page.texts(NAMES)[0] == "depot=North,van=101"
    page.type("#search", "south 118")
    page.expect_texts(NAMES, "depot=South,van=118")
    page.expect_texts("#latest td.figure", "118")


def test_silent_sensors_are_found(page, plant):
    plant.write([{"sensor": "alive", "v": 1}, {"sensor": "flat", "time": "-3h", "v": 2}], table="quiet")
    page.open(plant, table="quiet")
    page.expect_texts(NAMES, "alive", "flat")
    page.choose("#silent", "1h")
    page.expect_texts(NAMES, "flat")
    page.expect_texts("#sensors time.silent", "3h ago")


def test_the_view_lives_in_the_url(page, plant):
    page.open(plant, table="readings")
    page.click("#sensors [value=boiler]")
    rows = [["time", "sensor", "heat", "turns"], ["2024-06-01 14:01:00.25", "boiler", "73", "9223372036854775809"],
            ["2024-06-01 14:00:00", "boiler", "71.5", ""]]
    page.expect_grid("#readings", *rows)
    page.expect_texts("#charts h2", "heat", "turns")
    page.click("#columns [value=turns]")
    page.click("#sensors [value=pump]")
    page.click("#shapes [value=wide]")
    page.driver.refresh()
    page.expect_grid("#readings", ["time", "boiler", "pump"], ["2024-06-01 14:01:00.25", "73", ""],
                     ["2024-06-01 14:00:30", "", "18.25"], ["2024-06-01 14:00:00", "71.5", ""])
    page.expect_texts("#charts .legend b", "73", "18.25")
    for _ in range(3):
        page.driver.back()
    page.expect_grid("#readings", *rows)


def test_a_range_ends_now_unless_the_readings_ended_before_it(page, plant):
    plant.write([{"sensor": "old", "time": NOON - 7200, "v": 1}, {"sensor": "old", "time": NOON, "v": 2}], table="ages")
    page.open(plant, table="ages", sensor="old")
    page.expect_texts(FIGURES, "2", "1")
    page.click("#ranges [value=now-1h]")
    page.expect_texts(FIGURES, "2")
    page.expect_values("#ends input", "2024-06-01 13:00:00", "2024-06-01 14:00:00")
    page.expect_words("#span", "Ends at the last reading")
    plant.write({"sensor": "old", "v": 3}, table="ages")
    page.click("#ranges [value=now-1h]")
    page.expect_texts(FIGURES, "3")
    page.expect_texts("#span", "10s buckets")


def test_a_range_stays_as_it_is_on_screen_and_leaves_out_the_future(page, plant):
    plant.write([{"sensor": "a", "time": "-1m", "v": 1}, {"sensor": "a", "time": time.time() + 9000, "v": 9}],
                table="now")
    page.open(plant, table="now", sensor="a", from_="now-15m")
    page.expect_texts(FIGURES, "1")
    page.expect_words("#span", "dated ahead")
    plant.write({"sensor": "a", "v": 2}, table="now")
    assert [row[2] for row in json.loads(page.run_curl())["rows"]] == [1]
    assert [line.split(b",")[2] for line in page.download("csv", "now").splitlines()] == [b"v", b"1.0"]


@needs_devtools
def test_now_is_the_servers_and_not_the_browsers(page, plant):
    plant.write([{"sensor": "a", "time": "-1h", "v": 1}, {"sensor": "a", "time": "-1m", "v": 2}], table="skew")
    page.before_each_page("const real = Date.now; Date.now = () => real() - 3_300_000")
    page.open(plant, table="skew", sensor="a", from_="now-15m")
    page.expect_texts(FIGURES, "2")


def test_typed_times_are_local_for_the_label_and_the_data(page, plant):
    page.open(plant, table="readings", sensor="boiler", column="heat", from_="2024-06-01T14:01", to="2024-06-02")
    page.expect_texts(FIGURES, "73")
    page.expect_values("#ends input", "2024-06-01 14:01:00", "2024-06-02 00:00:00")
    page.type("#from", "2024-06-01 13:00\n")
    page.expect_texts(FIGURES, "73", "71.5")
    page.type("#to", "2024-06-01 14:00:30\n")
    page.expect_texts(FIGURES, "71.5")
    page.expect_texts("#charts .moment, " + LEGEND, "Last in range", "71.5")
    assert (page.view["from"], page.view["to"]) == (["2024-06-01T11:00:00.000Z"], ["2024-06-01T12:00:30.000Z"])
    page.type("#to", "soon\n")
    assert "not a time" in page.element("#to").get_property("validationMessage")


def test_later_pages_of_silent_sensors_follow_the_clock(page, plant):
    def report(sensors):
        plant.write([{"sensor": f"s{n:03}", "v": 1} for n in sensors], table="fading")

    report(range(52))
    page.open(plant, table="fading", silent="1ms")
    page.click("#sensors-more")
    page.expect_texts("#sensor-count", "Sensors 51 to 52")
    page.expect_focus("#sensors-back")
    report(range(50, 60))
    page.expect_texts("#sensor-count", "Sensors 51 to 60")


def test_a_missing_table_is_named_and_shows_no_other_tables_sensors(page, plant):
    page.open(plant, table="readings")
    page.expect_texts(NAMES, "boiler", "pump")
    page.run("location.hash = 'table=gone'")
    page.expect_words("#problem", '"gone"')
    page.expect_texts(NAMES)


def test_the_download_and_the_curl_command_give_what_the_table_shows(page, plant):
    page.open(plant, table="readings", sensor="pump", shape="narrow")
    page.expect_grid("#readings", ["time", "sensor", "column", "value"],
                     ["2024-06-01 14:00:30", "pump", "heat", "18.25"])
    header, row = page.download("csv").decode().splitlines()
    assert header == "time,sensor,column,value" and re.fullmatch(r"2024-06-01T12:00:30[.0]*Z,pump,heat,18.25", row)
    assert '["2024-06-01T12:00:30Z","pump","heat",18.25]' in page.run_curl()


def test_one_spike_in_a_day_shows_and_zooming_narrows_the_buckets(page, plant):
    plant.write("\n".join(f"spiky,sensor=a v={900 if n == 4321 else 1} {NOON + 10 * n}" for n in range(8640)))
    page.open(plant, table="spiky", sensor="a")
    page.expect_words("#span", "5m buckets")
    page.expect_words(".dygraph-axis-label-y", "800")  # The bucket's mean is only 31.
    assert page.run("""const canvas = document.querySelector("#charts canvas");
        const top = canvas.getContext("2d").getImageData(0, 0, canvas.width, 40).data;
        return top.some((red, i) => i % 4 === 0 && top[i + 2] > red + 100 && top[i + 3] > 20)"""), "no blue at the top"
    frame = page.element("#charts .frame")
    ActionChains(page.driver).move_to_element_with_offset(frame, 100, 0).click_and_hold().move_by_offset(
        60, 0).release().perform()
    page.expect_words("#span", "15s buckets")
    assert "2024-06-02T01" < page.view["from"][0] < page.view["to"][0] < "2024-06-02T05"
    ActionChains(page.driver).double_click(frame).perform()
    page.expect_words("#span", "5m buckets")


def test_the_keyboard_reads_points_and_zooms(page, plant):
    plant.write([{"sensor": sensor, "time": NOON + 60 * n + lag, "v": n + lag} for n in range(20)
                 for sensor, lag in [("a", 0), ("b", 20)]], table="clocks")
    page.open(plant, table="clocks", sensor=["a", "b"])
    page.expect_texts(LEGEND, "19", "39")
    page.focus("#charts .frame")
    page.press(Keys.HOME, Keys.RIGHT, Keys.RIGHT)
    page.expect_texts("#charts .moment, #charts .legend > *", "2024-06-01 14:01:00", "1", "21at 14:01:20")
    page.press("+")
    page.expect_values("#ends input", "2024-06-01 14:00:30", "2024-06-01 14:10:11")
    page.press("-", Keys.ESCAPE)
    page.expect_texts(LEGEND, "19", "39")
    page.expect_focus("#charts .frame")


def test_focus_survives_what_its_control_does(page, plant):
    page.open(plant, table="readings")
    page.focus("#latest [value=pump]")
    page.press(Keys.ENTER)
    page.expect_focus("#sensors [value=pump][aria-pressed=true]")
    page.focus("#chosen [value=pump]")
    page.press(Keys.ENTER)
    page.expect_focus("#sensors [value=pump][aria-pressed=false]")
    page.run("location.hash += '&search=pum'")
    page.expect_texts(NAMES, "pump")
    page.expect_focus("#sensors [value=pump]")


def test_a_column_that_the_next_sensor_lacks_is_not_charted(page, plant):
    page.open(plant, table="readings", sensor="boiler", column="turns")
    page.expect_texts("#charts h2", "turns")
    page.click("#sensors [value=pump]")
    page.click("#sensors [value=boiler]")
    page.expect_texts("#charts h2, " + LEGEND, "heat", "18.25")


def test_axes_tell_close_values_and_the_repeated_hour_apart(page, plant):
    autumn = 1729985400  # 2024-10-27 01:30 in Madrid, where 03:00 becomes 02:00.
    plant.write([{"sensor": "a", "time": autumn + 3600 * n, "kwh": 1234567 + n} for n in range(4)], table="meter")
    page.open(plant, table="meter", sensor="a")
    page.expect_texts("#readings time", "2024-10-27 03:30:00", "2024-10-27 02:30:00 +01:00",
                      "2024-10-27 02:30:00 +02:00", "2024-10-27 01:30:00")
    labels = page.texts(".dygraph-axis-label-y")
    assert "1,234,568" in labels and len(set(labels)) == len(labels)
    assert {"02:00 +02:00", "02:00 +01:00", "03:00"} <= set(page.texts(".dygraph-axis-label-x"))


def test_long_ids_and_text_are_shown_whole(page, plant):
    sensor, note = "x" * 150 + "-7", "y" * 400 + " but this " + "z" * 400
    plant.write({"sensor": sensor, "time": NOON, "v": 1, "note": note}, table="long")
    page.open(plant, table="long", sensor=sensor, column=["v", "note"])
    page.click("#readings summary")
    assert " but this " in page.element("#readings details").text
    assert page.run("""return [...document.querySelectorAll("#chosen *, #sensors strong, #readings, #readings td")]
        .filter(e => e.scrollWidth > e.clientWidth + 1).length""") == 0


def test_it_works_under_the_prefix_of_a_reverse_proxy(page, weftd, tmp_path):
    file = tmp_path / "shed.csv"
    file.write_text(f"time,damp\n{NOON},61\n")
    page.open(weftd, prefix="/home/weft")
    page.expect_words("#welcome-curl", "/home/weft/v1/readings")
    page.drop(file)
    page.click("#import-run")
    page.click("#import-see")
    page.expect_texts(LEGEND, "61")
    assert '"shed",61' in page.run_curl() and b"shed,61" in page.download("csv")
    page.click("#pages [value=status]")
    page.expect_words("#figures .card", "Stored since start1")
    weftd.kill()
    page.expect_words("#problem", "does not answer")
    weftd.start()
    page.expect_texts("#problem")


def test_hostile_names_stay_text(page, weftd):
    hostile = "<img src=x onerror=alert(1)>'$(exit 1)&#\""
    weftd.write({"sensor": hostile, "time": NOON, hostile: 4, "note": hostile}, namespace=hostile, table=hostile)
    weftd.post("/v1/readings", {"sensor": "a", "time": hostile, "v": 1}).expect(400)
    page.open(weftd, namespace=hostile)
    page.expect_texts(NAMES, hostile)
    page.click("#latest button")
    page.expect_texts("#charts h2", hostile)
    page.click("#columns [value=note]")
    page.expect_grid("#readings", ["time", "sensor", hostile, "note"], ["2024-06-01 14:00:00", hostile, "4", hostile])
    assert "onerror" in page.run_curl()
    page.click("#pages [value=status]")
    page.expect_words("#sizes td", hostile)
    page.expect_words("#rejects td", "<img src=x")
    assert page.run("return [...document.images].map(image => image.getAttribute('src'))") == ["console/icon.svg"]


@needs_devtools
@pytest.mark.parametrize("name, ready", [("explore", "#charts canvas"), ("import", "#drop"), ("status", "#sizes td")])
def test_each_page_fits_a_phone_in_the_dark(page, plant, name, ready):
    page.open(plant, screen=(360, 740), scheme="dark", page=name, table="readings", sensor=["boiler", "pump"])
    page.element(ready)
    assert page.run("return document.documentElement.scrollWidth") <= 360
    assert page.run("return getComputedStyle(document.body).backgroundColor") == "rgb(16, 18, 24)"


@needs_devtools
def test_a_phone_shows_values_without_scrolling_sideways(page, plant):
    sensor = "building=headquarters,floor=second,room=laboratory"
    plant.write(f"rooms,{sensor} celsius=21.5 {NOON}")
    for view, cell in [({}, "#latest"), ({"sensor": sensor}, "#readings")]:
        page.open(plant, screen=(360, 740), table="rooms", **view)
        assert page.run("return arguments[0].getBoundingClientRect().right", page.element(cell + " td.figure")) <= 360
