"""The effects of options and preferences that need a real daemon."""
import base64
import contextlib
import os
import socket
import socketserver
import struct
import subprocess
import threading
import time
import urllib.parse
from pathlib import Path

from harness import PATIENCE, Response, SystemTest, to_xml, wait_until

FILE_SIZE = 200_000


def niceness(pid):
    return os.getpriority(os.PRIO_PROCESS, pid)


class Socks(socketserver.BaseRequestHandler):
    """Notes the host that is asked for, and connects to the port on loopback."""

    def handle(self):
        near = self.request
        near.recv(256)
        near.sendall(b"\5\0")
        request = near.recv(512)
        self.server.hosts.append(request[5:-2] if request[3] == 3 else request[4:-2])
        with socket.create_connection(("127.0.0.1", *struct.unpack("!H", request[-2:]))) as far:
            near.sendall(b"\5\0\0\1" + bytes(6))
            threading.Thread(target=self.pump, args=(far, near), daemon=True).start()
            self.pump(near, far)

    @staticmethod
    def pump(source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                sink.sendall(data)


class Files(SystemTest):
    def test_a_saved_change_applies_by_itself_through_a_symlink(self):
        daemon = self.daemon(start=False)
        real = self.directory() / "cc_config.xml"
        (daemon.dir / "cc_config.xml").rename(real)
        (daemon.dir / "cc_config.xml").symlink_to(real)

        def cpus():
            return daemon.rpc("get_host_info").findtext(".//p_ncpus")

        daemon.start()
        real.write_text(real.read_text().replace("<ncpus>2", "<ncpus>5"), "utf-16")
        wait_until(lambda: cpus() == "5")
        real.write_text("<cc_config>\n<options>\n<ncpu>7</ncpu></options></cc_config>")
        daemon.wait_log("cc_config.xml: line 3: <ncpu> is unknown; did you mean <ncpus>")
        self.assertEqual(cpus(), "5")

    def test_check_config_names_every_mistake_and_changes_nothing(self):
        project = self.mock_project()
        daemon = self.daemon(project, start=False)

        def check():
            return subprocess.run([*daemon.command(), "--check_config"], capture_output=True,
                                  text=True, timeout=PATIENCE)

        self.assertEqual(check().returncode, 0)
        home = daemon.project_dir(project.url)
        daemon.write_prefs({"cpu_usage_limit": 150})
        daemon.write(home / "app_info.xml", "<app_info><ap/></app_info>")
        daemon.write(home / "app_config.xml", "<app_config>\n<app></app_config>")
        daemon.write("project_init.xml", "<project_init><url>ftp://x</url></project_init>")
        before = sorted(daemon.dir.rglob("*"))
        done = check()
        self.assertEqual((done.returncode, len(done.stdout.splitlines())), (1, 4), done.stdout)
        self.assertEqual(sorted(daemon.dir.rglob("*")), before)
        self.assertEqual(project.hits, [])


class Options(SystemTest):
    def test_what_servers_are_told(self):
        def request(**options):
            project = self.mock_project()
            self.daemon(project, options=options)
            return project.wait_requests(1), project.hits[-1]

        plain, _ = request(device_name="shed", alt_platform="odd-one", allow_multiple_clients=1)
        self.assertEqual(plain.findtext("*/domain_name"), "shed")
        self.assertIn("odd-one", [name.text for name in plain.findall("alt_platform/name")])
        self.assertEqual(plain.findtext("allow_multiple_clients"), "1")
        self.assertIsNotNone(plain.find("disk_usage"))
        self.assertEqual(float(plain.findtext("*/p_calculated")), 0)  # skip_cpu_benchmarks
        shy, _ = request(suppress_net_info=1, no_disk_usage=1, no_alt_platform=1)
        self.assertFalse(shy.findtext("*/domain_name") or shy.findtext("*/ip_addr"))
        self.assertEqual(shy.findall("disk_usage") + shy.findall("alt_platform"), [])

    def test_what_managers_are_told(self):
        for value in (0, 1):
            daemon = self.daemon(options=dict(disallow_attach=value, simple_gui_only=value))
            status = daemon.rpc("get_cc_status").find("cc_status")
            self.assertEqual([status.findtext(tag) for tag in ("disallow_attach", "simple_gui_only")],
                             [str(value)] * 2)

    def test_the_credit_history_is_as_long_as_asked(self):
        project = self.mock_project()
        project.extra = "<user_total_credit>99</user_total_credit>"
        daemon = self.daemon(project, start=False, options={"save_stats_days": 60})
        days = [{"day": (time.time() // 86400 - ago) * 86400, "user_total_credit": ago}
                for ago in (70, 50)]
        daemon.write(f"statistics_{daemon.project_dir(project.url).name}.xml",
                     to_xml({"project_statistics": {"daily_statistics": days}}))
        daemon.start()
        wait_until(lambda: [float(credit.text) for credit in
                            daemon.rpc("get_statistics").iter("user_total_credit")] == [50, 99])

    def test_the_error_log_is_rotated_at_its_size(self):
        daemon = self.daemon(start=False, flags=["--redirectio"], options={"max_stderr_file_size": 10})
        daemon.write("stderrdae.txt", "more than ten bytes")
        daemon.start()
        wait_until((daemon.dir / "stderrdae.old").exists)

    def test_priorities(self):
        project = self.mock_project()
        project.add_version("wrapper", is_wrapper=1)
        project.add_task("plain", "await go")
        project.add_task("special", "await go", app="wrapper")
        base = niceness(0)
        daemon = self.daemon(project, options=dict(no_priority_change=0, process_priority=1,
                                                   process_priority_special=0))
        self.assertIn(niceness(daemon.pid("plain")), (10, max(10, base)))
        self.assertEqual(niceness(daemon.pid("special")), 19)
        daemon.write_config()
        self.assertEqual(niceness(daemon.restart().pid("special")), base)
        daemon.write_config({"lower_client_priority": 1})
        wait_until(lambda: niceness(daemon.process.pid) == 19)

    def test_stderr_head_and_dont_check_file_sizes(self):
        project = self.mock_project()
        project.add_task("a", "say first await go shell 'seq 30000 >&2'", inputs={"in": "text"})
        daemon = self.daemon(project, options=dict(stderr_head=1, dont_check_file_sizes=1))
        daemon.wait_running("a")
        edited = daemon.project_dir(project.url) / "a_in"
        edited.write_text("longer text")
        daemon.restart().wait_running("a")
        self.assertEqual(edited.read_text(), "longer text")
        daemon.release("a")
        stderr = project.wait_report("a").stderr
        self.assertIn("first", stderr)
        self.assertNotIn("29999", stderr)

    def test_a_stalled_call_is_given_up(self):
        project, over = self.mock_project(), threading.Event()
        self.addCleanup(over.set)
        project.routes[""] = lambda _: over.wait(PATIENCE) and ""
        daemon = self.daemon(project, options=dict(http_transfer_timeout=1,
                                                   http_transfer_timeout_bps=77))
        daemon.wait_log("Less than 77 bytes/sec .* 1 sec")

    def test_log_flags(self):
        markers = dict(
            task="Starting task", file_xfer="Finished upload", sched_ops="Sending scheduler",
            **{f"{name}_debug": rf"\[{name}\]" for name in (
                "checkpoint cpu_sched dcf disk_usage file_xfer gui_rpc http http_xfer priority proxy "
                "sched_op slot statefile task work_fetch").split()},
            cpu_sched=r"\[preempt\]", cpu_sched_status=r"\[running\]", rr_simulation=r"\[rr_sim\]")
        for value in (0, 1):
            project = self.mock_project()
            project.add_task("a", "spin 0.02 sleep 0.3 checkpoint await go write out x", outputs=["out"])
            daemon = self.daemon(project, log_flags=dict.fromkeys(markers, value))
            wait_until(lambda: float(daemon.wait_running("a").findtext(".//checkpoint_cpu_time")))
            daemon.do("suspend_result", project_url=project.url, name="a")
            wait_until(lambda: not daemon.running())
            daemon.do("resume_result", project_url=project.url, name="a")
            daemon.release("a")
            project.wait_report("a")
            daemon.stop()
            self.assertEqual({flag: bool(daemon.log_lines(text)) for flag, text in markers.items()},
                             dict.fromkeys(markers, bool(value)))
            self.assertNotIn(project.key, daemon.log())


class Network(SystemTest):
    def http_proxy(self, project):
        """A server that answers for the project when it is asked as a proxy."""
        proxy = self.mock_project()

        def answer(hit):
            proxy.hits.append(hit)
            if "Proxy-Authorization" not in hit.headers:
                return Response("", 407, {"Proxy-Authenticate": 'Basic realm="r"'})
            hit.path = urllib.parse.urlsplit(hit.path).path[1:]
            return project.usual(hit)

        proxy.answer = answer
        return proxy, dict(use_http_proxy=1, http_server_name="127.0.0.1", http_user_name="a&b",
                           http_server_port=proxy.server.server_port, http_user_passwd="x<y")

    def test_an_http_proxy_from_the_file(self):
        project = self.mock_project()
        project.add_task("a", "write out x", outputs=["out"])
        proxy, info = self.http_proxy(project)
        daemon = self.daemon(project, options=dict(proxy_info=info, force_auth="basic", http_1_0=1))
        self.assertEqual(project.wait_report("a").state, 5)
        self.assertEqual(project.hits, [])
        self.assertEqual({hit.headers["Proxy-Authorization"] for hit in proxy.hits},
                         {"Basic " + base64.b64encode(b"a&b:x<y").decode()})
        daemon.write_config(dict(proxy_info={**info, "no_proxy": f"other.test, {project.url}"}))
        wait_until(lambda: daemon.update(project) or project.hits)

    def test_http_1_0(self):
        with socket.create_server(("127.0.0.1", 0)) as server:
            server.settimeout(PATIENCE)
            daemon = self.daemon(options=dict(http_1_0=1))
            daemon.do("project_attach", authenticator="key",
                      project_url=f"http://127.0.0.1:{server.getsockname()[1]}/")
            with server.accept()[0] as connection:
                self.assertTrue(connection.recv(4096).startswith(b"GET / HTTP/1.0\r\n"))

    def test_a_proxy_that_a_manager_sets_outlasts_a_restart(self):
        project = self.mock_project()
        project.add_task("a", "write out x", outputs=["out"])
        proxy, info = self.http_proxy(project)
        daemon = self.daemon()
        daemon.do("set_proxy_settings", proxy_info=info)
        daemon.restart().attach(project)
        self.assertEqual(project.wait_report("a").state, 5)
        self.assertEqual(project.hits, [])
        self.assertEqual(daemon.rpc("get_proxy_settings").findtext(".//http_user_passwd"), "x<y")
        self.assertEqual((daemon.dir / "client_state.xml").stat().st_mode & 0o777, 0o600)

    def test_a_socks_proxy(self):
        server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks)
        server.hosts, server.daemon_threads = [], True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        project = self.mock_project()
        daemon = self.daemon(options=dict(proxy_info=dict(
            use_socks_proxy=1, socks_server_name="127.0.0.1", socks5_remote_dns=1,
            socks_server_port=server.server_address[1])))
        daemon.do("project_attach", authenticator=project.key,
                  project_url=project.url.replace("127.0.0.1", "localhost"))
        project.wait_requests(1)
        self.assertEqual(server.hosts[0], b"localhost")

    def check_speed_limit(self, setting, add_task):
        """`add_task` gives a project the task "t", which moves four files of FILE_SIZE.

        A slow machine must not pass for a limit. So the task is first timed with none, and the
        limit is one at which the files need several times as long as that."""
        def seconds_with(prefs):
            project = self.mock_project()
            add_task(project)
            self.daemon(project, prefs=prefs, options={"max_file_xfers_per_project": 4})
            self.assertEqual(project.wait_report("t").state, 5)
            contacts = [hit for hit in project.hits if hit.path == "cgi"]
            return next(hit.time for hit in contacts if b"<result>" in hit.body) - contacts[0].time

        needed = max(2, 5 * seconds_with({}))
        self.assertGreater(seconds_with({setting: 4 * FILE_SIZE / needed}), 0.8 * needed)

    def test_the_speed_limit_holds_for_all_downloads_together(self):
        def add_task(project):
            project.add_version(program=b"#!/bin/sh\necho 0 >boinc_finish_called\n")  # too small to count
            project.add_task("t", inputs=dict.fromkeys("abcd", bytes(FILE_SIZE)))

        self.check_speed_limit("max_bytes_sec_down", add_task)

    def test_the_speed_limit_holds_for_all_uploads_together(self):
        script = " ".join(f"fill {name} {FILE_SIZE}" for name in "abcd")
        self.check_speed_limit("max_bytes_sec_up", lambda project: project.add_task("t", script, outputs="abcd"))

    def test_the_transfer_cap_stops_a_file_halfway(self):
        project, data, lifted = self.mock_project(), bytes(2 << 20), threading.Event()
        self.addCleanup(lifted.set)

        def slowly():
            yield data[:1 << 20]
            lifted.wait()

        project.add_task("a", "copy in out", inputs={"in": data}, outputs=["out"])
        project.routes["download/a_in"] = lambda _: None if lifted.is_set() else Response(slowly())
        daemon = self.daemon(project, prefs=dict(daily_xfer_limit_mb=0.8, daily_xfer_period_days=1))
        daemon.wait_log("the transfer limit is reached")
        wait_until(lambda: daemon.rpc("get_file_transfers").find(".//file_xfer") is None)
        lifted.set()
        daemon.write_prefs()
        self.assertEqual(project.wait_report("a").state, 5)
        self.assertEqual(project.uploads["a_out"], data)
        self.assertIn("Range", [hit for hit in project.hits if hit.path == "download/a_in"][-1].headers)

    def test_the_transfer_cap_outlasts_a_restart(self):
        project = self.mock_project()
        project.add_task("a", "await go write out x", inputs={"in": bytes(1 << 20)}, outputs=["out"])
        cap = dict(daily_xfer_limit_mb=0.5, daily_xfer_period_days=2)
        daemon = self.daemon(project, prefs=cap, options=dict(max_file_xfers=1))
        daemon.wait_log("the transfer limit is reached")
        days = daemon.restart().rpc("get_daily_xfer_history")
        self.assertGreater(sum(float(down.text) for down in days.iter("down")), 1 << 19)
        self.assertEqual(daemon.rpc("get_cc_status").findtext(".//network_suspend_reason"), "2048")
        self.assertIn("<dx>", Path(daemon.dir, "daily_xfer_history.xml").read_text())
        daemon.write_prefs()
        daemon.release("a")
        self.assertEqual(project.wait_report("a").state, 5)
