"""Headless Chromium, driven through WebDriver."""
import base64
import json
import os
import shutil
import subprocess
import unittest
import urllib.error
import urllib.request

from .base import PATIENCE, Port, wait_until

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
ENTER, SELECT_ALL = "\ue007", "\ue009a\ue000"


class Browser:
    def __init__(self, directory, languages="en-US"):
        chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
        if not (chromium and driver):
            raise unittest.SkipTest("chromium and chromedriver are not both installed")
        self.port, self.session = Port(), ""
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        self.process = subprocess.Popen([driver, f"--port={self.port.number}"],
                                        stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.options = {"binary": chromium, "args": [
            *FLAGS, f"--user-data-dir={directory}", f"--accept-lang={languages}",
            *["--no-sandbox"] * (os.geteuid() == 0)]}

    def start(self):
        wait_until(self._is_ready, "chromedriver")
        wanted = {"goog:chromeOptions": self.options, "goog:loggingPrefs": {"browser": "ALL"},
                  "timeouts": {"implicit": int(PATIENCE * 1000)}}
        reply = self.command("/session", capabilities={"alwaysMatch": wanted})
        self.session = f"/session/{reply['sessionId']}"

    def _is_ready(self):
        try:
            return self.command("/status", "GET")["ready"]
        except OSError:
            return False

    def command(self, path, method="POST", **body):
        request = urllib.request.Request(f"http://127.0.0.1:{self.port.number}{self.session}{path}",
                                         json.dumps(body).encode() if method == "POST" else None, method=method)
        try:
            with self.opener.open(request, timeout=2 * PATIENCE) as response:
                return json.load(response)["value"]
        except urllib.error.HTTPError as error:
            raise AssertionError(f"{path} {body}: {json.load(error)['value']['message']}") from None

    def go(self, url):
        self.command("/url", url=url)

    def run(self, script):
        return self.command("/execute/sync", script=script, args=[])

    def find(self, xpath):
        """Waits for the element, and returns its path in WebDriver."""
        return "/element/" + [*self.command("/element", using="xpath", value=xpath).values()][0]

    def press(self, label):
        """The link, button or option with this text."""
        self.command(self.find(f"(//a|//button|//option)[normalize-space()='{label}']") + "/click")

    def type(self, label, keys, within=""):
        labelled = f"{within}//label[contains(., '{label}')]"
        self.command(self.find(f"{labelled}/input|//input[@id={labelled}/@for]") + "/value", text=keys)

    def wait_text(self, text):
        wait_until(lambda: text in self.run("return document.body.innerText"), f"{text!r} on the page")

    def emulate(self, width, height, scheme):
        for name, parameters in (
                ("setDeviceMetricsOverride", dict(width=width, height=height, deviceScaleFactor=1, mobile=False)),
                ("setEmulatedMedia", dict(features=[dict(name="prefers-color-scheme", value=scheme)]))):
            self.command("/goog/cdp/execute", cmd=f"Emulation.{name}", params=parameters)

    def screenshot(self):
        return base64.b64decode(self.command("/screenshot", "GET"))

    def errors(self):
        """What the console has shown since the last call, with breaches of the content policy."""
        return [entry["message"] for entry in self.command("/se/log", type="browser") if entry["level"] == "SEVERE"]

    def close(self):
        try:
            if self.session:
                self.command("", "DELETE")
        finally:
            self.process.terminate()
            self.process.wait(PATIENCE)
            self.port.close()
