"""Drives the console in headless Chromium; with WEFT_BROWSER=firefox, in Firefox and its geckodriver.

With WEFT_CONSOLE_PREFIX=/some/path every page is opened through nginx, under that prefix.
"""
import os
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import parse_qs, urlsplit

import pytest
from harness import free_port, wait_until, with_query
from selenium import webdriver
from selenium.common.exceptions import (ElementNotInteractableException, NoSuchElementException,
                                        StaleElementReferenceException)
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service as ChromeService
from selenium.webdriver.common.by import By
from selenium.webdriver.firefox.service import Service as FirefoxService
from selenium.webdriver.support.select import Select

IS_FIREFOX = os.environ.get("WEFT_BROWSER") == "firefox"
PREFIX = os.environ.get("WEFT_CONSOLE_PREFIX", "")
NOON = 1717243200  # 2024-06-01 14:00 in Madrid.
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server"]
FIREFOX_SETTINGS = {"network.dns.disabled": True, "network.proxy.type": 0, "browser.download.folderList": 2,
                    "network.captive-portal-service.enabled": False, "network.connectivity-service.enabled": False,
                    "browser.download.alwaysOpenPanel": False}
NGINX = """daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  access_log off; client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {{
    listen 127.0.0.1:{port};
    location {prefix}/ {{ proxy_pass {url}/; proxy_set_header Host $http_host; client_max_body_size 64m; }}
    location / {{ return 404; }}
  }}
}}"""

needs_devtools = pytest.mark.skipif(IS_FIREFOX, reason="it emulates a device or a network through Chromium's DevTools")


@contextmanager
def reverse_proxy(folder, weftd, prefix):
    """Gives the address under which nginx serves `weftd`."""
    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    port = free_port()
    (folder / "nginx.conf").write_text(NGINX.format(port=port, prefix=prefix, url=weftd.url))
    with subprocess.Popen([shutil.which("nginx") or "/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e",
                           "nginx.log"]) as nginx:
        try:
            wait_until(is_listening, "nginx")
            yield f"http://127.0.0.1:{port}{prefix}"
        finally:
            nginx.kill()


@contextmanager
def start_browser(folder):
    env = os.environ | {"TZ": "Europe/Madrid"}
    if IS_FIREFOX:
        options = webdriver.FirefoxOptions()
        options.add_argument("--headless")
        for name, value in (FIREFOX_SETTINGS | {"browser.download.dir": str(folder)}).items():
            options.set_preference(name, value)
        service = FirefoxService(shutil.which("geckodriver"), env=env, log_path=str(folder / "geckodriver.log"))
        driver = webdriver.Firefox(service=service, options=options)
    else:
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
        driver = webdriver.Chrome(service=ChromeService(shutil.which("chromedriver"), env=env), options=options)
        driver.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(folder)})
    with driver:
        yield Browser(driver, folder)


class Browser:
    """Its clock is in Madrid. Every wait has a deadline, and nothing depends on how long anything takes."""

    def __init__(self, driver, folder):
        self.driver, self.folder = driver, folder
        self.addresses = {}
        self.cleanup = ExitStack()

    def devtools(self, command, **parameters):
        return self.driver.execute_cdp_cmd(command, parameters)

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def open(self, weftd, screen=(1280, 900), scheme="light", prefix=PREFIX, **view):
        self.driver.get("about:blank")
        if IS_FIREFOX:
            self.driver.set_window_size(*screen)
        else:
            self.devtools("Emulation.setDeviceMetricsOverride", width=screen[0], height=screen[1], deviceScaleFactor=1,
                          mobile=screen[0] < 600)
            self.devtools("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        if prefix and weftd not in self.addresses:
            self.addresses[weftd] = self.cleanup.enter_context(reverse_proxy(self.folder, weftd, prefix))
        self.driver.get(self.addresses.get(weftd, weftd.url) + "/#" + with_query("", view)[1:])

    def new_tab(self):
        """A window, in fact, so that the others stay in sight."""
        self.driver.switch_to.new_window("window")

    def tabs(self):
        """Switches to each in turn."""
        for tab in self.driver.window_handles:
            self.driver.switch_to.window(tab)
            yield tab

    def reset(self):
        """Returns the uncaught errors and breaches of the content security policy since the last call."""
        first, *others = self.driver.window_handles
        for tab in others:
            self.driver.switch_to.window(tab)
            self.driver.close()
        self.driver.switch_to.window(first)
        self.driver.get("about:blank")
        self.cleanup.close()
        self.addresses.clear()
        log = [] if IS_FIREFOX else self.driver.get_log("browser")
        return [entry["message"] for entry in log if entry["source"] != "network"]

    def limit_uploads(self, bytes_a_second):
        self.driver.set_network_conditions(latency=0, download_throughput=-1, upload_throughput=bytes_a_second)
        self.cleanup.callback(self.driver.delete_network_conditions)

    def before_each_page(self, script):
        added = self.devtools("Page.addScriptToEvaluateOnNewDocument", source=script)
        self.cleanup.callback(self.devtools, "Page.removeScriptToEvaluateOnNewDocument", **added)

    @property
    def view(self):
        return parse_qs(urlsplit(self.driver.current_url).fragment, keep_blank_values=True)

    def texts(self, selector):
        """Of each visible match. Firefox gives no result while the page reloads."""
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".filter(e => e.checkVisibility()).map(e => e.textContent.trim())", selector) or []

    def grid(self, selector):
        """A table's text, headings first."""
        return self.run("return [...document.querySelectorAll(arguments[0] + ' tr')]"
                        ".map(row => [...row.cells].map(cell => cell.textContent))", selector)

    def values(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map(field => field.value)", selector)

    def expect(self, read, selector, wanted):
        """Waits until `read(selector)` gives `wanted`, and otherwise fails showing the difference."""
        with suppress(AssertionError):
            return wait_until(lambda: read(selector) == wanted)
        assert read(selector) == wanted, self.texts(".problem, #toast")

    def expect_texts(self, selector, *wanted):
        self.expect(self.texts, selector, list(wanted))

    def expect_grid(self, selector, *wanted):
        self.expect(self.grid, selector, list(wanted))

    def expect_values(self, selector, *wanted):
        self.expect(self.values, selector, list(wanted))

    def expect_focus(self, selector):
        self.expect(lambda _: self.run("return document.activeElement.matches(arguments[0])", selector), selector, True)

    def expect_words(self, selector, words):
        self.expect(lambda _: words if any(words in text for text in self.texts(selector)) else self.texts(selector),
                    selector, words)

    def element(self, selector):
        wait_until(lambda: self.texts(selector), selector)
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def click(self, selector):
        def attempt():
            try:
                self.element(selector).click()
                return True
            except (StaleElementReferenceException, NoSuchElementException, ElementNotInteractableException):
                return False  # Redrawn meanwhile.

        wait_until(attempt, f"a click on {selector}")

    def choose(self, selector, value):
        Select(self.element(selector)).select_by_value(value)

    def type(self, selector, text):
        """Replaces a field's text."""
        field = self.element(selector)
        self.run("arguments[0].select()", field)
        field.send_keys(text.replace("\n", Keys.ENTER))

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def focus(self, selector):
        self.run("arguments[0].focus()", self.element(selector))

    def drop(self, path):
        """Drags a real file from outside the browser onto the page. Firefox's driver can only choose one."""
        if IS_FIREFOX:
            self.click("#pages [value=import]")
            return self.element("#file").send_keys(str(path))
        data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
        for step in ("dragEnter", "dragOver", "drop"):
            self.devtools("Input.dispatchDragEvent", type=step, x=300, y=200, data=data)

    def download(self, kind, table="readings"):
        saved = self.folder / f"{table}.{kind}"
        self.click(f"#downloads [value={kind}]")
        wait_until(lambda: saved.exists() and saved.stat().st_size, "the download")
        self.cleanup.callback(saved.unlink)
        return saved.read_bytes()

    def copied_curl(self):
        self.click("#copy-curl")
        self.run("document.body.append(Object.assign(document.createElement('textarea'), {id: 'pasted'}))")
        self.element("#pasted").send_keys(Keys.CONTROL, "v")
        return self.run("const field = document.querySelector('#pasted'); field.remove(); return field.value")

    def run_curl(self, **env):
        """What the command of "Copy curl" prints."""
        return subprocess.run(self.copied_curl(), shell=True, check=True, capture_output=True, text=True,
                              env=os.environ | env).stdout
