"""Headless Chromium, driven through WebDriver."""
import base64
import contextlib
import json
import os
import re
import shutil
import subprocess
import unittest
import urllib.error
import urllib.request

from .base import PATIENCE, Port, wait_until

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
ENTER, SELECT_ALL, TAB, LEFT = "\ue007", "\ue009a\ue000", "\ue004", "\ue012"


def control(label, within=""):
    return f'({within}//a|{within}//button|{within}//option)[normalize-space()="{label}"]'


def node_at(xpath):
    """JavaScript for the first element that matches."""
    return f"document.evaluate({json.dumps(xpath)}, document, null, 9).singleNodeValue"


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
                  "unhandledPromptBehavior": "ignore", "timeouts": {"implicit": int(PATIENCE * 1000)}}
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

    def devtools(self, method, **parameters):
        return self.command("/goog/cdp/execute", cmd=method, params=parameters)

    def find(self, xpath):
        """Waits for the element, and returns its path in WebDriver."""
        return "/element/" + [*self.command("/element", using="xpath", value=xpath).values()][0]

    def click(self, xpath):
        """Tries again if the page has replaced or covered the element in that very moment."""
        def has_clicked():
            element = self.find(xpath)
            try:
                self.command(element + "/click")
            except AssertionError as error:
                if not re.search("stale element|intercepted|not interactable", str(error)):
                    raise
                self.run(f"{node_at(xpath)}?.scrollIntoView({{block: 'center'}})")
                return False
            return True

        wait_until(has_clicked, f"{xpath} to take a click")

    def press(self, label, within=""):
        """The link, button or option with this text."""
        self.click(control(label, within))

    def middle_of(self, xpath):
        self.find(xpath)
        return self.run(f"""const node = {node_at(xpath)};
            node.scrollIntoView({{block: 'center'}});
            const box = node.getBoundingClientRect();
            return {{x: box.x + box.width / 2, y: box.y + box.height / 2}};""")

    def mouse_click(self, point, count=1):
        """A `count` of 2 is the second half of a double click."""
        for kind in "mousePressed", "mouseReleased":
            self.devtools("Input.dispatchMouseEvent", type=kind, button="left", clickCount=count, **point)

    def type(self, label, keys, within=""):
        labelled = f"{within}//label[contains(., '{label}')]"
        self.command(self.find(f"{labelled}/input|//input[@id={labelled}/@for]") + "/value", text=keys)

    def fill(self, field_id, text):
        """Replaces the text of the field with this id, and presses Enter."""
        self.command(self.find(f"//input[@id='{field_id}']") + "/value", text=SELECT_ALL + text + ENTER)

    def keys(self, *keys):
        """Presses keys wherever the focus is."""
        strokes = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.command("/actions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])

    def answer(self, accept):
        """Answers the question that the page asks, and returns its text."""
        def question():
            with contextlib.suppress(AssertionError):
                return self.command("/alert/text", "GET")

        text = wait_until(question, "a question")
        self.command("/alert/accept" if accept else "/alert/dismiss")
        return text

    def texts(self, selector):
        return self.run(f"return [...document.querySelectorAll({json.dumps(selector)})].map(node => node.innerText.trim())")

    def text(self):
        return self.run("return document.body.innerText")

    def wait_text(self, text):
        try:
            wait_until(lambda: text in self.text(), f"{text!r} on the page")
        except AssertionError as error:
            raise AssertionError(f"{error}, which says:\n{self.text()[:3000]}") from None

    def emulate(self, width, height, scheme):
        for name, parameters in (
                ("setDeviceMetricsOverride", dict(width=width, height=height, deviceScaleFactor=1, mobile=False)),
                ("setEmulatedMedia", dict(features=[dict(name="prefers-color-scheme", value=scheme)]))):
            self.devtools(f"Emulation.{name}", **parameters)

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
