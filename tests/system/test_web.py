"""The web page: its guards, and a volunteer's routine in a browser.

GLEANER_SCREENSHOTS names a directory in which the browser's test leaves pictures.
"""
import os
import ssl
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

from harness import SystemTest, to_xml, wait_until
from harness.browser import ENTER, SELECT_ALL, Browser
from harness.control import Boinccmd, run
from harness.manager import Manager
from harness.web import fetch

SCRIPT = "<script>document.title='owned'</script>"
VIEWS = "Tasks", "Projects", "Why", "Plots", "Notices", "Log", "Settings", "Overview"


def call(daemon, operation, token="", **fields):
    body = to_xml({"boinc_gui_rpc_request": {operation: fields}})
    return ET.fromstring(fetch(daemon, "/page/rpc", body, Authorization=f"Bearer {token}")[1])[0]


class Guards(SystemTest):
    def test_a_login_is_needed_and_ends(self):
        daemon = self.daemon()
        for token in "", daemon.password, (daemon.dir / "metrics_token").read_text():
            self.assertEqual(call(daemon, "get_overview", token).tag, "unauthorized")
        self.assertEqual(call(daemon, "page_log_in", password="guess").text, "That is not the password")
        self.assertEqual(call(daemon, "page_log_in", code="0" * 32).tag, "error")
        token = call(daemon, "page_log_in", password=daemon.password).text
        self.assertEqual(call(daemon, "get_settings", token).tag, "settings")
        call(daemon, "page_log_out", token)
        self.assertEqual(call(daemon, "get_overview", token).tag, "unauthorized")

    def test_an_empty_password_is_no_login(self):
        daemon = self.daemon(start=False)
        daemon.write("gui_rpc_auth.cfg", "")
        self.assertIn("not the password", call(daemon.start(), "page_log_in", password="").text)

    def test_a_link_works_once_and_is_on_no_command_line(self):
        daemon = self.daemon()
        opener = self.tmp / "xdg-open"
        opener.write_text('#!/bin/sh\necho "$@" >"$0.words"\n')
        opener.chmod(0o755)
        done = run(*Boinccmd(daemon).options, "--web",
                   env={"PATH": str(self.tmp), "DISPLAY": ":none", "XDG_RUNTIME_DIR": str(self.tmp)})
        url, words = done.stdout.split()[-1], self.tmp / "xdg-open.words"
        route = Path(wait_until(lambda: words.exists() and words.read_text().strip(), "the browser"))
        self.assertIn(url, route.read_text())
        self.assertEqual(route.stat().st_mode & 0o077, 0)
        code = url.partition("#code=")[2]
        self.assertEqual([call(daemon, "page_log_in", code=code).tag for _ in range(2)], ["token", "error"])

    def test_foreign_hosts_and_origins_are_refused(self):
        daemon = self.daemon()
        own = f"127.0.0.1:{daemon.port}"
        for host in own, "localhost:8080", "[::1]:31416", "LOCALHOST":
            status, _, headers = fetch(daemon, "/", Host=host, Origin=f"http://{host}")
            self.assertEqual(status, 200)
            self.assertRegex(headers["Content-Security-Policy"], "^default-src 'none'; script-src 'self';")
        for headers in ([{"Host": host} for host in ("", "a.test", "localhost.a.test", "127.0.0.1.a.test")] +
                        [{"Origin": origin} for origin in ("null", "http://127.0.0.1:1", f"https://{own}")]):
            self.assertEqual([fetch(daemon, "/", **headers)[0], fetch(daemon, "/page/rpc", "", **headers)[0]],
                             [403, 403], headers)
        self.assertEqual(fetch(daemon, "/page/../gui_rpc_auth.cfg")[0], 404)

    def test_tls_serves_the_names_in_the_certificate(self):
        daemon = self.daemon(start=False)
        daemon.write("web_cert.pem", "none")
        daemon.write("web_key.pem", "none")
        daemon.start().wait_log("offers no TLS: web_cert.pem holds no PEM certificate")
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                        "-subj", "/CN=box", "-addext", "subjectAltName=DNS:box.test,IP:127.0.0.1",
                        "-keyout", "web_key.pem", "-out", "web_cert.pem"],
                       cwd=daemon.dir, check=True, capture_output=True)
        context = ssl.create_default_context(cafile=daemon.restart().dir / "web_cert.pem")
        self.assertEqual(fetch(daemon, "/", None, context, Host="box.test:1", Origin="https://box.test:1")[0], 200)
        self.assertEqual(fetch(daemon, "/", None, context, Host="other.test")[0], 403)
        self.assertEqual(fetch(daemon, "/", Host="box.test")[0], 403)


class Operations(SystemTest):
    def test_a_share_outlasts_a_restart_and_can_be_undone(self):
        project = self.mock_project()
        daemon = self.daemon(project)
        boinccmd = Boinccmd(daemon)

        def share():
            return boinccmd.json("--get_project_status")["projects"][0]["resource_share"]

        self.assertIn("A share is a number", boinccmd.fail("--set_share", project.url, "much")[1])
        boinccmd("--set_share", project.url, 25)
        daemon.restart()
        self.assertEqual(share(), 25)
        boinccmd("--set_share", project.url, "default")
        self.assertEqual(share(), 100)

    def test_tasks_are_found_a_screenful_at_a_time(self):
        project = self.mock_project()
        for number in range(30):
            project.add_task(f"job{number:02}", "await go")
        daemon = self.daemon(project, options={"ncpus": 1})
        daemon.wait_running("job00")

        def find(**fields):
            reply = daemon.rpc("find_results", **fields)[0]
            return [found.findtext("result/name") for found in reply.iter("found")], int(reply.findtext("count"))

        self.assertEqual(find(offset=28, limit=5), (["job28", "job29"], 30))
        self.assertEqual(find(text="JOB1", limit=1), (["job10"], 10))
        self.assertEqual(find(stage="running"), (["job00"], 1))
        for bad in {"offset": -1}, {"limit": "many"}, {"stage": "Running"}:
            self.assertEqual(daemon.rpc("find_results", **bad)[0].tag, "error")

    def test_an_unreadable_wish_does_not_switch_the_monitor(self):
        self.assertEqual(self.daemon().rpc("set_monitor", enabled="yes please")[0].tag, "error")


class Routine(SystemTest):
    def look_at_every_view(self, browser, device):
        for view in VIEWS:
            browser.press(view)
            browser.find(f"//h1[.='{view}']/following-sibling::*[self::p or contains(@class, 'card')]")
            self.assertLessEqual(browser.run("return document.documentElement.scrollWidth - document.body.clientWidth"), 0, view)
            wait_until(lambda: browser.run("return document.title") == f"{view} · Gleaner", "the title")
            self.assertIsNone(browser.run("return document.body.querySelector('script')"))
            if "GLEANER_SCREENSHOTS" in os.environ:
                Path(os.environ["GLEANER_SCREENSHOTS"], f"{device}-{view}.png").write_bytes(browser.screenshot())

    def test_from_login_to_a_finished_task(self):
        browser = Browser(self.directory())
        self.addCleanup(browser.close)
        browser.start()
        project, queue = self.demo_project(cpu=1, name=SCRIPT), self.mock_project()
        manager = Manager(self)
        manager.accounts = [manager.account(queue)]
        daemon = self.daemon()
        boinccmd = Boinccmd(daemon)
        browser.emulate(1200, 800, "light")
        browser.go(f"http://127.0.0.1:{daemon.port}/")
        browser.type("Password", "guess" + ENTER)
        browser.wait_text("That is not the password")
        browser.type("Password", SELECT_ALL + daemon.password + ENTER)

        browser.press("Add a project")
        browser.type("Address", project.url + ENTER, "//*[@id='project']")
        browser.wait_text(SCRIPT)
        browser.type("E-mail", "Someone@example.test", "//*[@id='project']")
        browser.type("Password", " a <secret> 100%25 &amp; " + ENTER, "//*[@id='project']")
        browser.wait_text("Not found")
        browser.press("Create an account")
        browser.type("Name to show", "Someone" + ENTER)
        self.assertEqual(project.wait_verdicts(1), {"cpu_1": "right"})
        boinccmd("--lookup_account", project.url, "someone@example.test", " a <secret> 100%25 &amp; ")
        browser.press("Plots")
        browser.find("//tr[td='cpu_1' and td='Success']")
        browser.find("//canvas")

        browser.press("Projects")
        browser.type("Share", SELECT_ALL + "40" + ENTER)
        wait_until(lambda: daemon.rpc("get_project_status").findtext(".//resource_share") == "40.000000", "the share")
        browser.press("Settings")
        browser.type("max_ncpus_pct", SELECT_ALL + "half" + ENTER)
        browser.find("//*[@role='status']/p[contains(@class, 'bad')]")
        browser.type("max_ncpus_pct", SELECT_ALL + "50" + ENTER)
        wait_until(lambda: "= 50" in boinccmd("--get", "max_ncpus_pct"), "the preference")

        queue.extra = '<message priority="notice">News &lt;img src=x&gt; for all</message>'
        for number in range(60):
            queue.add_task(f"job{number:02}", "await go")
        browser.press("Projects")
        browser.press("Add a project or an account manager")
        for label, keys in ("Address", manager.url), ("Name", "someone"), ("Password", "secret" + ENTER):
            browser.type(label, keys, "//*[@id='manager']")
        browser.wait_text("Boss")
        daemon.wait_running("job00")
        browser.press("Tasks")
        browser.press("Next")
        browser.wait_text("51 to 60 of 60")
        browser.type("Task or project", "job59")
        browser.wait_text("1 to 1 of 1")
        browser.press("Suspend")
        browser.wait_text("it is suspended")
        browser.press("Resume")
        browser.find("//button[.='Suspend']")
        browser.press("Abort")
        browser.command("/alert/accept")
        self.assertNotEqual(queue.wait_report("job59").exit_status, 0)
        browser.press("Notices")
        browser.wait_text("for all")
        self.assertIsNone(browser.run("return document.querySelector('main img')"))
        browser.press("Overview")
        browser.press("Pause for an hour")
        browser.wait_text("computing is suspended: user request")

        self.look_at_every_view(browser, "desktop")
        browser.press("Log out")
        browser.find("//button[.='Log in']")
        browser.emulate(390, 844, "dark")
        browser.go(boinccmd.json("--web")["url"])
        self.look_at_every_view(browser, "phone")
        self.assertEqual(browser.errors(), [])
