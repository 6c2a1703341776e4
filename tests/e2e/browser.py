"""Drives the console in headless Chromium."""
import os
import shutil
from urllib.parse import parse_qs, urlsplit

from harness import wait_until, with_query
from selenium import webdriver
from selenium.common.exceptions import ElementNotInteractableException, StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server"]


class Browser:
    """Its clock is in Madrid. Every wait has a deadline, and nothing depends on how long anything takes."""

    def __init__(self, downloads):
        self.downloads = downloads
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        self.devtools("Emulation.setTimezoneOverride", timezoneId="Europe/Madrid")
        self.devtools("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(downloads))

    def devtools(self, command, **parameters):
        return self.driver.execute_cdp_cmd(command, parameters)

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def open(self, weftd, screen=(1280, 900), scheme="light", **view):
        self.leave()
        self.devtools("Emulation.setDeviceMetricsOverride", width=screen[0], height=screen[1], deviceScaleFactor=1,
                      mobile=screen[0] < 600)
        self.devtools("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.driver.get(weftd.url + "/#" + with_query("", view)[1:])

    def leave(self):
        self.driver.get("about:blank")

    def faults(self):
        """Uncaught errors and breaches of the content security policy since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["source"] != "network"]

    @property
    def view(self):
        return parse_qs(urlsplit(self.driver.current_url).fragment, keep_blank_values=True)

    def texts(self, selector):
        """Of each visible match."""
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".filter(e => e.checkVisibility()).map(e => e.textContent.trim())", selector)

    def grid(self, selector):
        """A table's text, headings first."""
        return self.run("return [...document.querySelectorAll(arguments[0] + ' tr')]"
                        ".map(row => [...row.cells].map(cell => cell.textContent))", selector)

    def expect(self, read, selector, wanted):
        """Waits until `read(selector)` gives `wanted`, and otherwise fails showing the difference."""
        try:
            wait_until(lambda: read(selector) == wanted)
        except AssertionError:
            assert read(selector) == wanted, self.texts(".problem")

    def expect_texts(self, selector, *wanted):
        self.expect(self.texts, selector, list(wanted))

    def expect_grid(self, selector, *wanted):
        self.expect(self.grid, selector, list(wanted))

    def expect_words(self, selector, words):
        self.expect(lambda _: any(words in text for text in self.texts(selector)), selector, True)

    def element(self, selector):
        wait_until(lambda: self.texts(selector), selector)
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def click(self, selector):
        def attempt():
            try:
                self.element(selector).click()
                return True
            except (StaleElementReferenceException, ElementNotInteractableException):  # Redrawn meanwhile.
                return False

        wait_until(attempt, f"a click on {selector}")

    def choose(self, selector, value):
        Select(self.element(selector)).select_by_value(value)

    def type(self, selector, text):
        """Replaces a field's text."""
        field = self.element(selector)
        self.run("arguments[0].select()", field)
        field.send_keys(text)

    def drop(self, path):
        """Drags a real file from outside the browser onto the page."""
        data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
        for step in ("dragEnter", "dragOver", "drop"):
            self.devtools("Input.dispatchDragEvent", type=step, x=300, y=200, data=data)

    def clipboard(self):
        self.devtools("Browser.grantPermissions", permissions=["clipboardReadWrite"])
        return self.run("return navigator.clipboard.readText()")
