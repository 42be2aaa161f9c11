"""Tests of the web page. They share one Chromium, so run.py runs them one at a time.

GLEANER_SCREENSHOTS names a directory in which they leave pictures.
"""
import atexit
import contextlib
import os
import shutil
import tempfile
from pathlib import Path

from . import SystemTest
from .browser import Browser
from .control import Boinccmd

DESKTOP, PHONE = (1200, 800, "light"), (390, 844, "dark")

_browsers = []


def _shared_browser():
    if not _browsers:
        directory = tempfile.mkdtemp(prefix="gleaner-browser-")
        atexit.register(shutil.rmtree, directory, ignore_errors=True)
        browser = Browser(directory)
        atexit.register(browser.close)
        browser.start()
        _browsers.append(browser)
    return _browsers[0]


class PageTest(SystemTest):
    def new_tab(self, language="en-US", zone="UTC", screen=DESKTOP):
        browser = _shared_browser()
        first = browser.command("/window", "GET")
        browser.command("/window", handle=browser.command("/window/new", type="tab")["handle"])
        self.addCleanup(self._close_tab, browser, first)
        browser.devtools("Emulation.setUserAgentOverride", userAgent="Chromium", acceptLanguage=language)
        browser.devtools("Emulation.setTimezoneOverride", timezoneId=zone)
        browser.emulate(*screen)
        return browser

    def _close_tab(self, browser, first):
        """Fails the test if a script has failed or broken the content policy."""
        with contextlib.suppress(AssertionError):
            browser.command("/alert/dismiss")
        errors = [error for error in browser.errors() if "net::ERR_" not in error]
        browser.command("/window", "DELETE")
        browser.command("/window", handle=first)
        self.assertEqual(errors, [])

    def open_page(self, daemon, view="", **options):
        """Logs in as boinccmd --web does, and goes to a view such as "tasks?stage=running"."""
        browser = self.new_tab(**options)
        browser.go(Boinccmd(daemon).json("--web")["url"])
        browser.find("//nav")
        if view:
            self.show(browser, view)
        return browser

    @staticmethod
    def show(browser, view):
        browser.run(f"location.hash = '{view}'")

    def check_layout(self, browser, name):
        """Nothing may be wider than the screen."""
        overflow = browser.run("return document.documentElement.scrollWidth - document.body.clientWidth")
        if "GLEANER_SCREENSHOTS" in os.environ:
            Path(os.environ["GLEANER_SCREENSHOTS"], f"{name}.png").write_bytes(browser.screenshot())
        self.assertLessEqual(overflow, 0, name)
