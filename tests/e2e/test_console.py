"""The console, as a person uses it in a browser."""
import gzip
import hashlib
import os
import re
import subprocess

import pytest
from browser import Browser
from harness import wait_until
from selenium.webdriver import ActionChains

NOON = 1717243200  # 2024-06-01 14:00 in Madrid.
NAMES = "#sensors strong"


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("downloads"))
    yield browser
    browser.driver.quit()


@pytest.fixture
def page(chromium):
    yield chromium
    faults = chromium.faults()
    chromium.leave()
    assert faults == []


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
    plant.write([{"sensor": "old", "time": NOON - 7200, "v": 1}, {"sensor": "old", "time": NOON, "v": 2},
                 {"sensor": "new", "time": "-2h", "v": 3}, {"sensor": "new", "time": "-1m", "v": 4}], table="ages")
    for sensor, values, start in [("old", ["2", "1"], "2024-06-01T11:00:00"), ("new", ["4", "3"], "now-1h")]:
        page.open(plant, table="ages", sensor=sensor)
        page.expect_texts("#readings td.figure", *values)
        page.click("#ranges [value=now-1h]")
        page.expect_texts("#readings td.figure", values[0])
        assert page.view["from"][0].startswith(start)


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
    page.click("#download")
    saved = page.downloads / "readings.csv"
    wait_until(lambda: saved.exists() and saved.stat().st_size, "the download")
    header, row = saved.read_text().splitlines()
    assert header == "time,sensor,column,value" and re.fullmatch(r"2024-06-01T12:00:30[.0]*Z,pump,heat,18.25", row)
    page.click("#copy-curl")
    answer = subprocess.run(page.clipboard(), shell=True, check=True, capture_output=True, text=True).stdout
    assert '["2024-06-01T12:00:30Z","pump","heat",18.25]' in answer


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


def test_live_follows_new_readings(page, plant):
    plant.write({"sensor": "a", "v": 1}, table="moving")
    page.open(plant, table="moving", sensor="a")
    page.expect_texts("#charts .legend b", "1")
    page.click("#live")
    for value in (2, 3):
        plant.write({"sensor": "a", "v": value}, table="moving")
        page.expect_texts("#charts .legend b", str(value))
    page.expect_texts("#readings td.figure", "3", "2", "1")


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
    page.click("#copy-curl")
    assert b"onerror" in subprocess.run(page.clipboard(), shell=True, check=True, capture_output=True).stdout
    page.click("#pages [value=status]")
    page.expect_words("#sizes td", hostile)
    page.expect_words("#rejects td", "<img src=x")
    assert page.run("return [...document.images].map(image => image.getAttribute('src'))") == ["console/icon.svg"]


def test_a_token_is_asked_for_used_and_forgotten(page, start_weftd):
    secret = "sesame-0123456789"
    config = f'[tokens.all]\nsha256 = "{hashlib.sha256(secret.encode()).hexdigest()}"\nscopes = ["admin"]'
    weftd = start_weftd(config=config, token=secret)
    weftd.write({"sensor": "safe", "v": 7})
    page.open(weftd, table="readings", sensor="safe", live="true", from_="now-1h")
    page.type("#token", "wrong\n")
    page.expect_words("#token-reason", "not known")
    page.type("#token", secret + "\n")
    page.expect_texts("#charts .legend b", "7")
    weftd.write({"sensor": "safe", "v": 8})
    page.expect_texts("#charts .legend b", "8")
    page.click("#copy-curl")
    command = page.clipboard()
    assert secret not in command + page.driver.current_url and page.run("return localStorage.length") == 0
    env = os.environ | {"WEFT_TOKEN": secret}
    assert b'"safe",8' in subprocess.run(command, shell=True, check=True, capture_output=True, env=env).stdout
    page.click("#token-open")
    page.click("#token-forget")
    page.expect_texts(NAMES)
    page.expect_texts("#token-title", "Access token")


def test_a_dropped_file_is_previewed_corrected_and_imported(page, weftd, tmp_path):
    file = tmp_path / "shed.csv"
    file.write_text("Timestamp;Damp\n01.06.2024 12:00;61,5\n02.06.2024 12:00;63\nsoon;64\n")
    page.open(weftd)
    page.expect_words("#welcome h1", "Nothing")
    page.drop(file)
    page.expect_words("#preview-errors", "time_format")
    page.type("[name=table]", "garden")
    page.type("[name=tz]", "Europe/Madrid")
    page.type("[name=time_format]", "%d.%m.%Y %H:%M")
    page.expect_grid("#preview-rows", ["time", "sensor", "Damp"], ["2024-06-01 12:00:00", "shed", "61.5"],
                     ["2024-06-02 12:00:00", "shed", "63"])
    page.expect_texts("#preview-title", "2 readings to import, 1 refused")
    page.expect_words("#preview-errors", "Line 4")
    weftd.get("/v1/readings", table="garden").expect(404)
    page.click("#import-run")
    page.click("#import-see")
    page.expect_texts(NAMES, "shed")
    assert weftd.rows(table="garden") == [["2024-06-01T10:00:00Z", "shed", 61.5], ["2024-06-02T10:00:00Z", "shed", 63]]


def test_a_compressed_file_is_imported_and_charted_with_a_word_on_its_repeats(page, weftd, tmp_path):
    file = tmp_path / "pond.v2.JSON.gz"
    readings = ",".join(f'{{"time":{NOON + seconds},"level":{level}}}' for seconds, level in [(0, 1), (60, 2), (60, 3)])
    file.write_bytes(gzip.compress(f'{{"log":[{readings}]}}'.encode()))
    page.open(weftd)
    page.expect_words("#welcome h1", "Nothing")
    page.drop(file)
    page.expect_words("#preview-errors", "records=log")
    page.type("[name=records]", "log")
    page.expect_words("#preview-errors", "lines 2 and 3")
    page.type("[name=duplicates]", "last")
    page.expect_words("#preview-errors", "for 1 value.")
    page.click("#import-run")
    page.click("#import-see")
    page.expect_grid("#readings", ["time", "sensor", "level"], ["2024-06-01 14:01:00", "pond.v2", "3"],
                     ["2024-06-01 14:00:00", "pond.v2", "1"])


def test_status_shows_the_rate_the_sizes_and_the_refusals(page, weftd):
    weftd.post("/v1/readings", f"fan rpm=900 {NOON}\nfan rpm=1 86400").expect(400)
    weftd.flush()
    page.open(weftd, page="status")
    page.expect_words("#rejects td", "precision")
    page.expect_texts("#figures .card:is(:nth-child(2), :nth-child(3)) dd", "1", "1")
    page.expect_words("#sizes td", "fan")
    assert re.fullmatch(r"fan 1 1( [1-9][\d.,]* (Ki)?B){2}", " ".join(page.grid("#sizes")[1]))

    def shows_a_rate():
        weftd.write("fan rpm=1")
        return re.search("[1-9]", page.texts("#figures dd")[0])

    wait_until(shows_a_rate, "a rate above zero")


def test_a_stopped_server_is_reported_until_it_is_back(page, weftd):
    page.open(weftd)
    page.expect_words("#welcome h1", "Nothing")
    weftd.kill()
    page.expect_words("#problem", "does not answer")
    weftd.start()
    page.expect_texts("#problem")


@pytest.mark.parametrize("name, ready", [("explore", "#charts canvas"), ("import", "#drop"), ("status", "#sizes td")])
def test_each_page_fits_a_phone_in_the_dark(page, plant, name, ready):
    page.open(plant, screen=(360, 740), scheme="dark", page=name, table="readings", sensor=["boiler", "pump"])
    page.element(ready)
    assert page.run("return document.documentElement.scrollWidth") <= 360
    assert page.run("return getComputedStyle(document.body).backgroundColor") == "rgb(16, 18, 24)"
