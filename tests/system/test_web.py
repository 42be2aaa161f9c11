"""The web page's guards, and the operations that are there for it."""
import ssl
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

from harness import SystemTest, to_xml, wait_until
from harness.control import Boinccmd, run
from harness.web import fetch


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
