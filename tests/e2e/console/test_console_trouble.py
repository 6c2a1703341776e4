"""What the console shows when the daemon stops, freezes or refuses, and when a token ends."""
import re
import signal

import pytest
from browser import NOON
from harness import fill, token_table, wait_until

LEGEND = "#charts .legend b"
GREEN = "#detail[aria-busy=false] #live[aria-pressed=true]"
LIVE = {"table": "readings", "sensor": "safe", "live": "true", "from_": "now-1h"}


def report(weftd, value, time="now"):
    weftd.write({"sensor": "safe", "time": time, "v": value})


def tile(page, name):
    return dict(zip(page.texts("#figures dt"), page.texts("#figures dd"))).get(name)


def expect_tile(page, name, value):
    page.expect(lambda _: tile(page, name), name, value)


def test_live_tells_of_a_stop_and_a_freeze_and_misses_nothing(page, weftd):
    def expect_silence():
        page.expect_words("#problem", "does not answer")
        page.expect_texts(GREEN)

    report(weftd, 1)
    page.open(weftd, table="readings", sensor="safe")
    page.click("#live")
    page.expect_texts(GREEN, "Live")
    weftd.stop()
    expect_silence()
    weftd.start()
    report(weftd, 2)
    page.expect_texts(LEGEND, "2")
    with weftd.paused():
        expect_silence()
    report(weftd, 0, "-10m")
    page.expect_texts("#readings td.figure", "2", "1", "0")
    page.expect_texts(f"#problem, {GREEN}", "Live")


def test_a_failed_download_leaves_no_banner_once_the_daemon_is_back(page, weftd):
    report(weftd, 1)
    page.open(weftd, table="readings", sensor="safe")
    page.expect_texts(LEGEND, "1")
    weftd.kill()
    page.click("#downloads [value=csv]")
    page.expect_words("#toast", "Nothing was downloaded")
    page.expect_words("#problem", "does not answer")
    weftd.start()
    page.expect_texts("#problem")


def test_more_live_tabs_than_the_browser_has_connections_all_follow(page, weftd):
    report(weftd, 1)
    for tab in range(7):
        if tab:
            page.new_tab()
        page.open(weftd, screen=(600, 400), **LIVE)
    report(weftd, 2)
    for _ in page.tabs():
        page.expect_texts(LEGEND, "2")


@pytest.fixture
def guarded(start_weftd):
    weftd = start_weftd(config=token_table("admin", "admin") + token_table("sesame", "read"), token="admin")
    report(weftd, 7)
    return weftd


def sign_in(page, weftd):
    page.open(weftd, **LIVE)
    page.type("#token", "sesame\n")
    page.expect_texts(LEGEND, "7")


def expect_signed_out(page):
    page.expect_texts("#token-title", "Access token")
    assert page.driver.title == "Weft" and "safe" not in page.run("return document.body.textContent")


def test_a_token_is_asked_for_and_stays_secret(page, guarded):
    page.open(guarded, **LIVE)
    page.type("#token", "wrong\n")
    page.expect_words("#token-reason", "not known")
    page.type("#token", "sesame\n")
    page.expect_texts(LEGEND, "7")
    assert "sesame" not in page.copied_curl() + page.driver.current_url and page.run("return localStorage.length") == 0
    assert '"safe",7' in page.run_curl(WEFT_TOKEN="sesame")


@pytest.mark.parametrize("next_token", [None, "wrong"])
def test_forgetting_or_changing_a_token_clears_every_tab(page, guarded, next_token):
    sign_in(page, guarded)
    page.new_tab()
    sign_in(page, guarded)
    page.click("#token-open")
    page.type("#token", next_token + "\n") if next_token else page.click("#token-forget")
    for _ in page.tabs():
        expect_signed_out(page)


def test_a_revoked_token_clears_the_page(page, guarded):
    sign_in(page, guarded)
    assert page.driver.title == "safe · readings · Weft"
    guarded.config_file.write_text(token_table("admin", "admin"))
    guarded.process.send_signal(signal.SIGHUP)
    expect_signed_out(page)
    page.expect_words("#token-reason", "not known")


def test_status_shows_the_rate_the_sizes_and_the_refusals(page, weftd):
    for _ in range(2):
        weftd.post("/v1/readings", f"fan rpm=900 {NOON}\nfan rpm=1 86400").expect(400)
        weftd.flush()
    weftd.post("/v1/reading", "fan rpm=1").expect(404)
    weftd.put("/v1/readings", "fan rpm=1").expect(405)
    weftd.get("/write").expect(405)
    weftd.get("/favicon.ico").expect(404)
    page.open(weftd, page="status")
    page.expect_words("#rejects td", "precision")
    reasons = page.texts("#rejects td:last-child")
    assert len(reasons) == 5 and '"GET"' in reasons[0] and '"PUT"' in reasons[1] and '"/v1/reading"' in reasons[2]
    expect_tile(page, "Stored since start", "2")
    page.expect_words("#sizes td", "fan")
    assert re.match(r"fan for ever 1 1( [1-9][\d.,]* (Ki)?B){2}", " ".join(page.grid("#sizes")[1]))

    def shows_a_rate():
        weftd.write("fan rpm=1")
        return re.search("[1-9]", tile(page, "Readings a second"))

    wait_until(shows_a_rate, "a rate above zero")
    weftd.kill()
    expect_tile(page, "Readings a second", "–")


def test_a_firing_alert_shows_on_every_page_and_leads_to_its_chart(page, start_weftd):
    weftd = start_weftd(config='[alerts.thaw]\nfilter = "v>-12"')
    report(weftd, -9.5)
    page.open(weftd, screen=(360, 740))
    page.expect_texts("#alerts-badge", "1 firing")
    assert page.run("return document.documentElement.scrollWidth <= document.documentElement.clientWidth")
    page.click("#pages [value=status]")
    page.expect_texts("#alerts td:not(:last-child)", "thaw", "firing", "safe", "-9.5")
    page.click("#alerts button")
    page.expect_texts(LEGEND, "-9.5")
    report(weftd, -18)
    page.expect_texts("#alerts-badge")


def test_forwardings_lag_grows_while_the_centre_is_away(page, start_weftd):
    centre = start_weftd()
    centre.stop()
    edge = start_weftd(config=f'[[forward]]\nurl = "{centre.url}"')
    page.open(edge, page="status")
    expect_tile(page, "Forwarding lags by", "0 sec")
    report(edge, 1)
    wait_until(lambda: re.fullmatch(r"[1-9]\d* sec", tile(page, "Forwarding lags by")), "a lag")


def test_a_full_disk_shows_in_an_import_and_in_status(page, cramped_weftd, tmp_path):
    weftd, folder = cramped_weftd
    file = tmp_path / "shed.csv"
    file.write_text("time,v\n" + "".join(f"{NOON + n},{n / 7}\n" for n in range(100_000)))
    fill(folder, leaving_bytes=0)
    page.open(weftd, page="import")
    page.drop(file)
    page.click("#import-run")
    page.expect_words("#preview-errors", "the disk is full")
    page.element("#health-badge")
    for _ in range(3):
        weftd.post("/v1/readings", "m v=1").expect(503)
    page.click("#pages [value=status]")
    page.expect_words("#health li", "the disk is full")
    page.expect_words("#rejects td", "the disk is full")
    expect_tile(page, "Writes turned away", "4")

    (folder / "filler").unlink()
    wait_until(lambda: weftd.post("/v1/readings", "m v=1").status == 204, "writes to resume")
    page.click("#pages [value=import]")
    page.click("#import-run")
    page.expect_texts("#preview-title", "100,000 readings imported")
