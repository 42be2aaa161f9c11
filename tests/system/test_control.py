"""The control port: its carriers, its guards and the operations that only managers call."""
import contextlib
import hashlib
import http.client
import re
import socket
import subprocess
import time
import xml.etree.ElementTree as ET
from urllib.parse import parse_qs

from harness import PATIENCE, SOURCE, Rpc, SystemTest, wait_until
from harness.control import run
from harness.web import fetch


def md5(text):
    return hashlib.md5(text.encode()).hexdigest()


class Stranger(Rpc):
    """Calls from another of loopback's addresses, which counts as another host."""

    def __init__(self, port, source="127.0.0.2"):
        self.extended = False
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE, (source, 0))


class Guards(SystemTest):
    def connect(self, *arguments, kind=Rpc):
        connection = kind(*arguments)
        self.addCleanup(connection.close)
        return connection

    def test_without_the_password_only_queries_work(self):
        caller = self.connect(self.daemon().port)
        self.assertEqual(caller.call("get_cc_status")[0].tag, "cc_status")
        self.assertEqual(caller.call("nonsense")[0].text, "unrecognized op: nonsense")
        for _ in range(2):
            self.assertEqual(caller.call("quit")[0].tag, "unauthorized")
        self.assertRaises(ConnectionError, caller.call, "get_cc_status")

    def test_a_wrong_guess_holds_up_the_next_from_any_connection(self):
        daemon = self.daemon()
        callers = [self.connect(daemon.port) for _ in range(3)]
        nonces = [caller.call("auth1").findtext("nonce") for caller in callers]
        self.assertEqual(len(set(nonces)), 3)
        began = time.monotonic()
        for caller, guess in zip(callers, [md5(nonces[1] + "password"), md5(nonces[1] + "password").upper()]):
            self.assertEqual(caller.call("auth2", nonce_hash=guess)[0].tag, "unauthorized")
        self.assertEqual(callers[2].call("auth2", nonce_hash=md5(nonces[2] + "password"))[0].tag, "authorized")
        self.assertGreater(time.monotonic() - began, 0.7)

    def test_other_hosts_must_be_listed_and_log_in(self):
        daemon = self.daemon()
        self.assertRaises(ConnectionError, self.connect(daemon.port, kind=Stranger).call, "auth1")
        daemon.wait_log("127.0.0.2 is refused")
        daemon.write("remote_hosts.cfg", "\ufeff# ours\r\n127.0.0.2 ; the lab\r\n127.0.1.0/25\r\n")
        for source in "127.0.0.2", "127.0.1.127":
            caller = self.connect(daemon.port, source, kind=Stranger)
            self.assertEqual(caller.call("get_state")[0].tag, "unauthorized")
            caller.call("auth2", nonce_hash=md5(caller.call("auth1").findtext("nonce") + "password"))
            self.assertEqual(caller.call("get_state")[0].tag, "client_state")
        self.assertRaises(ConnectionError, self.connect(daemon.port, "127.0.1.128", kind=Stranger).call, "auth1")

    def test_an_empty_password_gives_way_to_one_that_no_stranger_can_read(self):
        for mode in 0o644, 0o444:
            daemon = self.daemon(start=False)
            path = self.directory() / "gui_rpc_auth.cfg"
            path.write_text("\n")
            (daemon.dir / path.name).unlink()
            (daemon.dir / path.name).symlink_to(path)
            path.chmod(mode)
            path.parent.chmod(0o755 if mode == 0o644 else 0o555)
            (daemon if mode == 0o644 else daemon.leave_root()).launch()
            daemon.wait_log("now holds a random password" if mode == 0o644 else "until you write a password")
            daemon.wait_log("No project is attached")
            for password in None, "":
                with contextlib.closing(Rpc(daemon.port, password)) as caller, \
                        contextlib.suppress(ConnectionError):
                    self.assertEqual(caller.call("set_run_mode", never={})[0].tag, "unauthorized")
            if mode == 0o644:
                self.assertEqual((len(path.read_text()), path.stat().st_mode & 0o777), (32, 0o640))
                self.assertEqual(run("--dir", daemon.dir, "--host", f"127.0.0.1:{daemon.port}",
                                     "--set_run_mode", "never").returncode, 0)
            path.parent.chmod(0o755)

    def test_callers_that_stall_delay_nobody(self):
        daemon = self.daemon()
        for first in b"", b"<boinc_gui_rpc_request><get_st", b"POST / HTTP/1.1\r\nContent-Le", b"<a><get_state/></a>\3" * 2000:
            self.connect(daemon.port).socket.sendall(first)
        flood = self.connect(daemon.port)
        self.assertRaises(ConnectionError, flood.raw, " " * (2 << 20))
        self.assertEqual(self.connect(daemon.port).call("get_cc_status")[0].tag, "cc_status")


class Carriers(SystemTest):
    def test_http_needs_a_fresh_signature_for_everything(self):
        daemon = self.daemon()

        def send(body, headers=None, method="POST"):
            connection = http.client.HTTPConnection("127.0.0.1", daemon.port, PATIENCE)
            self.addCleanup(connection.close)
            connection.request(method, "/", body, headers or {})
            response = connection.getresponse()
            self.assertIsNone(response.getheader("Access-Control-Allow-Origin"))
            return ET.fromstring(response.read()) if response.status == 200 else response.status

        def signed(body, seqno, password="password"):
            return {"auth-id": ticket.findtext("auth_id"), "Auth-Seqno": seqno,
                    "Auth-Hash": md5(f"{seqno}{password}{ticket.findtext('auth_salt')}{body}")}

        ticket = send("<boinc_gui_rpc_request><get_auth_id/></boinc_gui_rpc_request>")
        body = "<boinc_gui_rpc_request><get_disk_usage/></boinc_gui_rpc_request>"
        self.assertEqual(send(body)[0].tag, "unauthorized")
        self.assertEqual(send(body, signed(body, 1))[0].tag, "disk_usage_summary")
        self.assertEqual(send(body, signed(body, 1))[0].tag, "unauthorized")
        self.assertEqual(send(body, signed(body, 2, "guess"))[0].tag, "unauthorized")
        self.assertEqual(send(body, signed(body, 2))[0].tag, "disk_usage_summary")
        self.assertEqual([send(None, method=method) for method in ("PUT", "OPTIONS")], [403, 403])
        self.assertEqual(send(None, {"Content-Length": 2 << 20}), 413)

    def test_every_operation_is_answered_over_every_carrier(self):
        daemon = self.daemon()
        manual = (SOURCE / "docs/control.md").read_text()
        table = manual.partition("## Operations")[2].partition("Where Gleaner differs")[0]
        names = [name for name in re.findall(r"`([a-z_\d]+)`", table)
                 if name not in ("quit", "auth2", "get_auth_id", "start_tls")]
        self.assertGreater(len(names), 70)

        def request(name, inside="<language>de</language>"):
            return f"<boinc_gui_rpc_request><{name}>{inside}</{name}></boinc_gui_rpc_request>"

        page = {"Origin": f"http://127.0.0.1:{daemon.port}"}
        ticket = ET.fromstring(fetch(daemon, "/", request("get_auth_id"))[1])
        login = fetch(daemon, "/page/rpc", request("page_log_in", "<password>password</password>"), **page)
        page["Authorization"] = f"Bearer {ET.fromstring(login[1]).findtext('token')}"
        for seqno, name in enumerate(names, 1):
            body = request(name)
            signed = {"Auth-ID": ticket.findtext("auth_id"), "Auth-Seqno": seqno,
                      "Auth-Hash": md5(f"{seqno}password{ticket.findtext('auth_salt')}{body}")}
            replies = [daemon.rpc(name, language="de"), ET.fromstring(fetch(daemon, "/", body, **signed)[1]),
                       ET.fromstring(fetch(daemon, "/page/rpc", body, **page)[1])]
            self.assertEqual({reply.tag for reply in replies}, {"boinc_gui_rpc_reply"}, name)
            self.assertNotIn("unauthorized", [reply[0].tag for reply in replies], name)

    def serve(self, *flags):
        daemon = self.daemon(start=False, flags=flags)
        with daemon.log_path.open("wb") as log:
            daemon.process = subprocess.Popen(daemon.command(), stdout=log)
        daemon.wait_log("No project is attached")
        return daemon, lambda *words: run("--dir", daemon.dir, "--run_benchmarks", *words).returncode

    def test_the_unix_socket_replaces_the_port(self):
        daemon, status = self.serve("--gui_rpc_unix_domain")
        self.assertEqual(status("--unix_domain"), 0)
        self.assertEqual(status("--unix_domain", "--passwd", ""), 101)
        self.assertEqual(status("--host", f"127.0.0.1:{daemon.port}"), 1)

    def test_only_the_chosen_address_is_listened_on(self):
        daemon, status = self.serve("--gui_rpc_address", "127.0.0.3")
        self.assertEqual([status("--host", f"127.0.0.{last}:{daemon.port}") for last in (3, 1)], [0, 1])

    def test_ipv6(self):
        try:
            socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        except OSError:
            self.skipTest("this host has no IPv6")
        daemon, status = self.serve()
        self.assertEqual(status("--host", f"[::1]:{daemon.port}"), 0)

    def test_a_caller_that_has_finished_sending_gets_all_its_replies(self):
        caller = self.daemon().connection.socket
        caller.sendall(b"<x><get_disk_usage/></x>\3<x><get_state/></x>\3" * 20)
        caller.shutdown(socket.SHUT_WR)
        self.assertEqual(b"".join(iter(lambda: caller.recv(65536), b"")).count(b"\3"), 40)

    def test_requests_are_read_as_they_are_really_sent(self):
        caller = self.daemon().connection
        for request in ("<x><get_cc_status /></x>", "<?xml version='1.0'?><!-- a -->\n<x><get_cc_status a='1'/></x>",
                        "<boinc_gui_rpc_request><get_cc_status>", "<x><get_cc_status/><quit/></x>"):
            caller.socket.sendall(request.encode() + b"\3")
            self.assertIn(b"<cc_status>", caller.socket.recv(9999), request)
        self.assertIn("<error>", caller.raw("<set_global_prefs_override>"))
        error = caller.raw(f"<get_settings><name>{'&é' * 300}</name></get_settings>").splitlines()[1]
        self.assertLess(len(error.encode()), 256)
        self.assertEqual(ET.fromstring(error).tag, "error")

    def test_an_unclosed_element_is_forgiven_unless_the_operation_sets_something(self):
        daemon = self.daemon()

        def mode():
            return daemon.rpc("get_cc_status").findtext(".//task_mode")

        self.assertIn("<name>ncpus</name>", daemon.connection.raw("<get_settings><name>ncpus</name>\n"))
        before = mode()
        for request in "<set_run_mode><never/>\n", "<set_run_mode><never></set_run_mode>\n":
            self.assertEqual(ET.fromstring(daemon.connection.raw(request)).findtext("error"),
                             "an element in <set_run_mode> is never closed")
            self.assertEqual(mode(), before)
        self.assertIn("<success/>", daemon.connection.raw("<set_run_mode><never/></set_run_mode>\n"))
        self.assertNotEqual(mode(), before)


class Operations(SystemTest):
    def test_files_are_stored_only_if_sound(self):
        daemon = self.daemon()
        text = "<cc_config>\n<!-- a & b -->\n<options><device_name>R&D</device_name></options>\n</cc_config>"
        self.assertIn("<success/>", daemon.connection.raw(f"<set_cc_config>{text}</set_cc_config>"))
        self.assertIn("not changed", daemon.connection.raw("<set_cc_config><cc_config><a></set_cc_config>"))
        self.assertEqual((daemon.dir / "cc_config.xml").read_text(), text.replace("R&D", "R&amp;D") + "\n")
        self.assertIn("<!-- a & b -->", daemon.connection.raw("<get_cc_config/>"))
        daemon.do("set_global_prefs_override", global_preferences={
            "disk_interval": 7, "day_prefs": {"day_of_week": 2, "net_start_hour": 1, "net_end_hour": 3}})
        daemon.do("read_global_prefs_override")
        for operation in "get_global_prefs_override", "get_global_prefs_working":
            self.assertEqual(float(daemon.rpc(operation).findtext(".//disk_interval")), 7)
            self.assertEqual(float(daemon.rpc(operation).findtext(".//day_prefs/net_end_hour")), 3)
        daemon.do("set_global_prefs_override")
        self.assertEqual(daemon.rpc("get_global_prefs_override")[0].tag, "error")

    def test_a_servers_notice_comes_once_and_goes_when_withdrawn(self):
        project = self.mock_project()
        project.extra = '<message priority="notice">_("Mind") &lt;b&gt; &amp; co</message>'
        daemon = self.daemon(project)

        def notices(seqno):
            return [(each.findtext("seqno"), each.findtext("description"))
                    for each in daemon.rpc("get_notices", seqno=seqno).iter("notice")]

        self.assertEqual(wait_until(lambda: notices(0)), [("1", "Mind &lt;b&gt; &amp; co")])
        daemon.update(project)
        wait_until(lambda: len(daemon.log_lines("Mind")) > 1)
        self.assertEqual((notices(1), len(daemon.rpc("get_notices_public")[0])), ([], 0))
        project.extra = ""
        daemon.update(project)
        self.assertEqual(wait_until(lambda: notices(1)), [("-1", "")])

    def test_statistics_links_and_disk_use(self):
        project = self.mock_project()
        project.extra = ("<user_total_credit>12.5</user_total_credit><gui_urls><gui_url><name>Mine</name>"
                         "<url>http://example.org/?a=1&b=2</url></gui_url></gui_urls>")
        daemon = self.daemon(project, start=False)
        name, today = f"statistics_{daemon.project_dir(project.url).name}.xml", time.time() // 86400
        daemon.write(name, "<project_statistics>" + "".join(
            f"<daily_statistics><day>{(today - ago) * 86400}</day><user_total_credit>{ago}</user_total_credit></daily_statistics>"
            for ago in (50, 2)) + "</project_statistics>")
        daemon.write(daemon.project_dir(project.url) / "big", bytes(1 << 20))
        daemon.start()
        wait_until(lambda: "12.5" in (daemon.dir / name).read_text())
        self.assertEqual([float(each.text) for each in daemon.rpc("get_statistics").iter("user_total_credit")], [2, 12.5])
        self.assertEqual(daemon.rpc("get_state").findtext(".//gui_url/url"), "http://example.org/?a=1&b=2")
        self.assertAlmostEqual(float(daemon.rpc("get_disk_usage").findtext(".//disk_usage")), 1 << 20, delta=1 << 16)
        daemon.do("project_detach_when_done", project_url=project.url)
        wait_until(lambda: not (daemon.dir / name).exists())

    def test_the_wizards_calls(self):
        project, daemon = self.mock_project(), self.daemon()
        daemon.write("all_projects_list.xml", "<?xml version='1.0'?><projects><project><name>A & B</name></project></projects>")
        self.assertEqual(daemon.rpc("get_all_projects_list").findtext(".//name"), "A & B")
        project.routes["create_account.php"] = lambda _: "<account_out><authenticator>k</authenticator></account_out>"
        daemon.rpc("exchange_versions", name="A manager")
        daemon.do("set_language", language="de_DE")
        daemon.do("set_network_mode", never={})
        daemon.connection.raw(f"<create_account><url>{project.url}</url><email_addr>r&d@example.org</email_addr>"
                              "<user_name>Tom & <Jerry></user_name><consented_to_terms/></create_account>")
        wait_until(lambda: daemon.rpc("create_account_poll").findtext(".//authenticator") == "k")
        self.assertEqual(parse_qs(project.hits[0].query), {
            "email_addr": ["r&d@example.org"], "user_name": ["Tom & <Jerry>"], "consent_flag": ["1"], "source": ["A manager"]})
        self.assertEqual(project.hits[0].headers["Accept-Language"], "de-DE")
        daemon.do("set_host_info", host_info={"product_name": "Box"})
        daemon.attach(project)
        self.assertEqual(daemon.rpc("project_attach_poll").findtext(".//error_num"), "0")
        self.assertEqual(project.wait_requests(1).findtext("host_info/product_name"), "Box")
        daemon.do("reset_host_info")
        self.assertIsNone(daemon.rpc("get_host_info").find(".//product_name"))

    def test_network_available_ends_a_back_off(self):
        project = self.mock_project()
        project.routes["cgi"] = lambda _: "broken"
        daemon = self.daemon(project)
        daemon.wait_log("next try")
        del project.routes["cgi"]
        daemon.do("network_available")
        self.assertEqual(project.wait_requests(1).findtext("authenticator"), project.key)


class LongQueue(SystemTest):
    def test_a_listing_in_many_parts_is_whole_and_the_next_request_waits_for_it(self):
        project = self.mock_project()
        names = [f"task_{number}" for number in range(1000)]
        for name in names:
            project.add_task(name, "await go")
        daemon = self.daemon(project)
        wait_until(lambda: list(daemon.tasks()) == names, "the queue")
        with socket.create_connection(("127.0.0.1", daemon.port), PATIENCE) as caller:
            caller.sendall(b"<r><get_state/></r>\3<r><get_cc_status/></r>\3")
            caller.shutdown(socket.SHUT_WR)
            state, status, _ = caller.makefile("rb").read().split(b"\3")
        self.assertEqual([task.findtext("name") for task in ET.fromstring(state).iter("result")], names)
        self.assertEqual(ET.fromstring(status)[0].tag, "cc_status")
