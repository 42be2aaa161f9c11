"""The daemon's process, files, port and certificates on Windows."""
import contextlib
import hashlib
import http.client
import json
import os
import pty
import signal
import ssl
import struct
import subprocess

from harness import PATIENCE, Rpc, wait_until
from wine import BUILD, GLEANER, WindowsTest, attempt, wine

ROOTS = r"HKLM\Software\Microsoft\SystemCertificates\Root\Certificates"


class Process(WindowsTest):
    def test_ctrl_c_stops_the_tasks_and_writes_the_state(self):
        project = self.mock_project()
        project.add_task("a", "await go")
        daemon = self.daemon(project)
        daemon.wait_running("a")
        self.assertEqual(daemon.stop(signal.SIGINT), 0)
        self.assertEqual(daemon.app_processes(), [])
        self.assertIn("<name>a</name>", (daemon.dir / "client_state.xml").read_text())

    def test_daemon_returns_once_started_and_rotates_its_log(self):
        daemon = self.daemon(start=False, options={"max_stdout_file_size": 10})
        self.assertEqual(wine(GLEANER, "--daemon", *daemon.arguments()), "")
        connection = Rpc(daemon.port, daemon.password)
        self.addCleanup(connection.close)
        try:
            second = attempt(GLEANER, "--daemon", *daemon.arguments())
            self.assertEqual(second.returncode, 1)
            self.assertRegex(second.stderr, r"^gleaner: another client \(process \d+\).*Пётр 数据\n$")
        finally:
            connection.call("quit")
        wait_until(lambda: "Exiting" in (daemon.dir / "stdoutdae.old").read_text())
        wait_until((daemon.dir / "client_state.xml").exists)

    def test_saved_settings_apply_at_once(self):
        project = self.mock_project()
        project.add_task("a", "await go")
        daemon = self.daemon(project)
        daemon.wait_running("a")
        daemon.write_config({"device_name": "Küche"})
        wait_until(lambda: daemon.rpc("get_cc_config").findtext(".//device_name") == "Küche")
        (daemon.project_dir(project.url) / "app_config.xml").write_text(
            "<app_config><max_concurent/></app_config>", encoding="utf-16")
        daemon.wait_log("app_config.xml.*max_concurent")

    def test_the_control_port_serves_the_page_and_boinccmd(self):
        daemon = self.daemon()
        page = http.client.HTTPConnection("127.0.0.1", daemon.port, timeout=PATIENCE)
        self.addCleanup(page.close)
        page.request("GET", "/")
        self.assertIn(b"<title>", page.getresponse().read())
        self.assertIn("Microsoft Windows", json.dumps(json.loads(
            daemon.boinccmd("--json", "--get_host_info")), ensure_ascii=False))

    def test_a_file_that_windows_would_misplace_is_refused(self):
        project = self.mock_project()
        for name, opened in ("stream", "x:y"), ("device", "x/nul.txt"), ("sound", "x"):
            project.add_task(name, inputs={opened: "data"})
        daemon = self.daemon(project)
        self.assertEqual(project.wait_report("sound").exit_status, 0)
        daemon.wait_log("x:y.* not a safe file name")
        daemon.wait_log("nul.txt.* not a safe file name")


class Certificates(WindowsTest):
    def trust(self, project):
        """The store keeps a certificate as its property 32."""
        der = ssl.PEM_cert_to_DER_cert(project.certificate)
        key = rf"{ROOTS}\{hashlib.sha1(der).hexdigest().upper()}"
        wine("reg", "add", key, "/v", "Blob", "/t", "REG_BINARY",
             "/d", (struct.pack("<3I", 32, 1, len(der)) + der).hex(), "/f")
        self.addCleanup(attempt, "reg", "delete", key, "/f")

    def test_windows_roots_are_believed_beside_the_bundle_and_only_for_their_names(self):
        bundled = self.mock_project(tls=True)
        daemon = self.daemon(start=False)
        known, unknown = self.mock_project(tls=True), self.mock_project(tls=True)
        misnamed = self.mock_project(tls=True, certificate_for="DNS:other.test")
        self.trust(known)
        self.trust(misnamed)
        for project in bundled, known, unknown, misnamed:
            daemon.add_account(project.url, project.key)
        daemon.start()
        bundled.wait_requests(1)
        known.wait_requests(1)
        for project in unknown, misnamed:
            daemon.wait_log(f"{project.server.server_port}.*not trusted")
            self.assertEqual(project.hits, [])


class Console(WindowsTest):
    def shown(self, *words, **env):
        ours, theirs = pty.openpty()
        with open(ours, "rb", buffering=0) as screen:
            process = subprocess.Popen(["wine", BUILD / "client/boinccmd/boinccmd.exe", *words],
                                       stdin=theirs, stdout=theirs, stderr=theirs,
                                       env={**os.environ, **env}, start_new_session=True)
            os.close(theirs)
            output = b""
            with contextlib.suppress(OSError):  # at its end
                while part := screen.read(4096):
                    output += part
        process.wait(PATIENCE)
        return output.decode(errors="replace")

    def test_letters_reach_it_whole_on_both_streams(self):
        port = str(self.closed_port())
        self.assertIn("Größe-Пётр", self.shown("--host", f"localhost:{port}", "--passwd_file",
                                               "Größe-Пётр", "--status"))
        self.assertIn("für", self.shown("--help", LANGUAGE="de"))
