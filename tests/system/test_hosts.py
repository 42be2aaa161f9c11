"""The encrypted link between two Gleaners, and the hosts that a daemon manages over it."""
import json
import re
import signal
import socket
import ssl
import unittest
import xml.etree.ElementTree as ET

from harness import PATIENCE, Rpc, SystemTest, to_xml, wait_until
from harness.control import Boinccmd, run
from harness.peer import become_boinc, sealed
from harness.relay import AsBoinc, Downgrader, Impostor, Relay

PASSWORD = "correct-horse <&> staple"


class Forgetful(AsBoinc):
    """Passes on each change of the run mode, and hangs up in place of its reply."""

    def answer(self, operation, request, daemon):
        answer = super().answer(operation, request, daemon)
        if operation == b"set_run_mode":
            raise ConnectionError
        return answer


class HostsTest(SystemTest):
    def host(self, *projects, **options):
        daemon = self.daemon(*projects, start=False, **options)
        daemon.password = PASSWORD
        daemon.write("gui_rpc_auth.cfg", PASSWORD)
        daemon.address = f"127.0.0.1:{daemon.port}"
        return daemon.start()

    def busy_host(self):
        project = self.mock_project()
        project.add_task("secret_task", "await go")
        host = self.host(project)
        host.wait_running("secret_task")
        return host, project

    @staticmethod
    def add(manager, address, password=PASSWORD, **fields):
        """The error, or "" if the host was added."""
        reply = manager.rpc("add_host", address=address, password=password, **fields)
        return reply.findtext("error", "" if reply.findtext("host/address") else "not added")

    @staticmethod
    def call(manager, address, operation, /, **fields):
        return manager.rpc("call_host", address=address, request=to_xml({operation: fields}))

    @staticmethod
    def wait_host(manager, address, condition):
        def entry():
            return next((host for host in manager.rpc("get_hosts").iter("host")
                         if host.findtext("address") == address and condition(host)), None)
        return wait_until(entry, f"a change of {address}")

    def wait_state(self, manager, address, state):
        return self.wait_host(manager, address, lambda host: host.findtext("state") == state)

    def freeze(self, daemon):
        daemon.process.send_signal(signal.SIGSTOP)
        self.addCleanup(daemon.process.send_signal, signal.SIGCONT)

    def on_hosts(self, lines, *words):
        (self.tmp / "hosts").write_text(lines)
        return run("--hosts", self.tmp / "hosts", "--timeout", PATIENCE, *words,
                   env={"XDG_STATE_HOME": str(self.tmp)})


class Link(HostsTest):
    def test_a_capture_shows_no_task_name_and_no_password(self):
        manager, relay = self.daemon(), Relay(self, self.busy_host()[0])
        self.assertEqual(self.add(manager, relay.address), "")
        self.assertEqual(self.call(manager, relay.address, "get_results").findtext(".//name"), "secret_task")
        self.assertIn("secret_task", self.on_hosts(f"{relay.address} {PASSWORD}", "--get_tasks").stdout)
        self.assertEqual(len(relay.callers), 2)
        self.assertEqual(set(re.findall(rb"<([a-z_]{7,})", relay.seen)),
                         {b"boinc_gui_rpc_request", b"start_tls", b"extended", b"boinc_gui_rpc_reply", b"success"})
        for secret in (b"secret_task", b"correct-horse"):
            self.assertNotIn(secret, relay.seen)

    def test_a_long_listing_crosses_the_link_whole(self):
        project = self.mock_project()
        for number in range(600):
            project.add_task(f"task_{number}", "await go")
        host, manager = self.host(project, prefs=dict(work_buf_min_days=9)), self.daemon()
        host.do("set_run_mode", never=1)
        host.update(project)
        wait_until(lambda: len(host.tasks()) == 600, "the tasks")
        self.add(manager, host.address)
        self.assertEqual(len(self.call(manager, host.address, "get_results").findall(".//result")), 600)

    def test_a_changed_key_is_refused_until_the_host_is_added_anew(self):
        manager, relay = self.daemon(), Relay(self, self.host())
        self.add(manager, relay.address)
        relay.target.restart()
        self.assertIsNotNone(self.call(manager, relay.address, "get_cc_status").find("cc_status"))
        relay.target = other = self.host(log_flags=dict(gui_rpc_debug=1))
        manager.restart()
        refusal = "its key has changed, .* remove it here and add it again"
        self.assertRegex(self.wait_state(manager, relay.address, "failed").findtext("trouble"), refusal)
        self.assertRegex(self.add(manager, relay.address), refusal)
        other.wait_log("start_tls")
        self.assertEqual(other.log_lines("link_log_in"), [])
        manager.do("remove_host", address=relay.address)
        self.assertEqual(self.add(manager, relay.address), "")

    def test_boinccmd_keeps_keys_and_says_how_to_forget_one(self):
        relay, known = Relay(self, self.host()), self.tmp / "gleaner/known_hosts"
        line = f"{relay.address} {PASSWORD}\n"
        [host] = json.loads(self.on_hosts(line, "--json", "--get_cc_status").stdout)["hosts"]
        self.assertEqual((host["success"], host["encrypted"]), (True, True))
        self.assertRegex(known.read_text(), rf"^{relay.address} [0-9a-f]{{32}}\n$")
        relay.target = self.host()
        done = self.on_hosts(line, "--get_cc_status")
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stdout, f"its key has changed.*delete the line of {relay.address} from {known}")
        known.write_text("other 0123")
        self.assertEqual(self.on_hosts(line, "--get_cc_status").returncode, 0)
        self.assertEqual([line.split()[0] for line in known.read_text().splitlines()], ["other", relay.address])

    def test_a_known_gleaner_is_never_called_unencrypted(self):
        manager, relay = self.daemon(), Relay(self, self.host())
        line = f"{relay.address} {PASSWORD}\n"
        self.add(manager, relay.address)
        self.on_hosts(line, "--get_cc_status")
        relay.__class__ = AsBoinc
        relay.hang_up()
        refusal = "it had an encrypted link and now offers none"
        self.assertIn(refusal, self.call(manager, relay.address, "get_cc_status").findtext("error"))
        self.assertIn(refusal, self.add(manager, relay.address, unencrypted=1))
        self.assertIn(refusal, self.on_hosts(line, "--get_cc_status").stdout)
        self.assertNotIn(b"auth1", relay.seen)

    def test_a_machine_in_the_middle_is_not_added_and_gets_nothing_that_logs_in(self):
        host, manager = self.host(), self.daemon()
        impostor = Impostor(self, host)
        self.assertIn("does not know the password", self.add(manager, impostor.address))
        self.assertIn("does not know the password",
                      self.on_hosts(f"{impostor.address} {PASSWORD}", "--status").stdout)
        self.assertFalse((self.tmp / "gleaner/known_hosts").exists())
        self.assertIsNone(manager.rpc("get_hosts").find(".//host"))
        self.assertNotIn(b"correct-horse", impostor.seen)
        proof = re.search(rb"<proof>(\w+)", impostor.seen)[1].decode()
        self.assertIsNotNone(self.encrypted(host).call("link_log_in", proof=proof).find("unauthorized"))

    def test_a_machine_in_the_middle_that_poses_as_boinc_gets_no_login_to_pass_on(self):
        manager, middle = self.daemon(), Downgrader(self, self.host())
        refusal = "keeps its link from being encrypted"
        self.assertIn(refusal, self.add(manager, middle.address, unencrypted=1))
        self.assertIn(refusal, self.on_hosts(f"{middle.address} {PASSWORD}", "--status").stdout)
        self.assertNotIn(b"auth2", middle.seen)

    def encrypted(self, daemon, behind=""):
        """A connection that has begun TLS. `behind` is sent unencrypted along with start_tls."""
        rpc, context = Rpc(daemon.port), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self.addCleanup(rpc.close)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        self.assertIn("<success/>", rpc.raw(f"<start_tls/></boinc_gui_rpc_request>\3{behind}"))
        rpc.socket = context.wrap_socket(rpc.socket)
        return rpc

    def test_what_came_unencrypted_is_not_taken_for_encrypted(self):
        rpc = self.encrypted(self.host(), behind="<boinc_gui_rpc_request><get_message_count/>")
        self.assertEqual(rpc.socket.version(), "TLSv1.3")
        self.assertEqual(rpc.call("get_cc_status")[0].tag, "cc_status")
        self.assertIn("needs a plain connection", rpc.call("start_tls").findtext("error"))

    def test_bytes_that_are_not_tls_end_only_that_connection(self):
        host = self.host()
        rpc = Rpc(host.port)
        self.addCleanup(rpc.close)
        self.assertIn("needs start_tls", rpc.call("link_log_in", proof="0" * 32).findtext("error"))
        rpc.call("start_tls")
        self.assertRaises(ConnectionError, rpc.call, "get_cc_status")
        self.assertEqual(host.rpc("get_cc_status")[0].tag, "cc_status")


class RemoteControl(HostsTest):
    def test_one_command_lets_another_host_in_and_one_ends_that(self):
        host, manager = self.host(), self.daemon()
        cmd, relay = Boinccmd(host), Relay(self, host, source="127.0.0.2")
        self.assertIn("boinccmd --remote_control on", self.add(manager, relay.address))
        code = re.search(r"Password +(gleaner(-[0-9a-f]{4}){6})\n", cmd("--remote_control", "on"))[1]
        socket.create_connection(("127.0.0.2", host.port), PATIENCE).close()
        self.assertIn("takes no other password", self.add(manager, relay.address))
        self.assertEqual(self.add(manager, relay.address, f" {code.upper()}\r\n"), "")
        self.assertIsNotNone(self.call(manager, relay.address, "set_run_mode", never=1).find("success"))

        host.restart()
        self.assertEqual(cmd.json("--remote_control", "on")["code"], code)
        self.assertEqual(self.call(manager, relay.address, "get_cc_status").findtext(".//task_mode"), "3")
        cmd("--remote_control", "off")
        self.assertIsNotNone(self.call(manager, relay.address, "get_cc_status").find("error"))
        self.assertRaises(ConnectionRefusedError, socket.create_connection, ("127.0.0.2", host.port), PATIENCE)
        self.assertNotEqual(cmd.json("--remote_control", "on")["code"], code)
        self.assertIn("takes no other password", self.add(manager, relay.address, code))

    def test_it_opens_nothing_else_to_other_hosts(self):
        host = self.host()
        code = Boinccmd(host).json("--remote_control", "on")["code"]
        relay = Relay(self, host, source="127.0.0.2")
        for operation in ("auth1", "get_auth_id", "get_cc_status"):
            rpc = Rpc(relay.server_address[1])
            self.addCleanup(rpc.close)
            self.assertEqual(rpc.call(operation)[0].tag, "unauthorized")
        self.assertRaises(ConnectionError, rpc.call, "start_tls", padding="x" * 2000)
        for words in (["--get_hosts"], ["--web"], ["--remote_control", "off"]):
            self.assertIn("needs the daemon's password", self.on_hosts(f"{relay.address} {code}", *words).stdout)

    def test_a_code_is_never_used_unencrypted_even_with_a_slip(self):
        boinc, manager = AsBoinc(self, self.host()), self.daemon()
        for code in ("gleaner-0123-4567-89ab-cdef-0123-4567", "Gleaner-0123-4567-89abcdef-0123-456"):
            self.assertIn("offers none", self.add(manager, boinc.address, code, unencrypted=1))
            self.assertIn("offers none", self.on_hosts(f"{boinc.address} {code}", "--status").stdout)
        self.assertNotIn(b"auth1", boinc.seen)


class List(HostsTest):
    def test_boinccmd_adds_lists_and_removes(self):
        (host, _), manager = self.busy_host(), self.daemon()
        cmd, boinc = Boinccmd(manager), AsBoinc(self, host)
        self.assertIn("the password is wrong", cmd.fail("--add_host", host.address, "other")[1])
        self.assertIn("wants its password", cmd.fail("--add_host", host.address, "")[1])
        self.assertIn("is not HOST, HOST:PORT", cmd.fail("--add_host", "http://a/", "x")[1])
        self.assertIn("link is encrypted", cmd("--add_host", f"LocalHost:{host.port}", PASSWORD))
        self.assertIn("the word unencrypted", cmd.fail("--add_host", boinc.address, PASSWORD)[1])
        self.assertNotIn(b"auth1", boinc.seen)
        self.assertIn("link is not encrypted", cmd("--add_host", boinc.address, PASSWORD, "unencrypted"))
        manager.restart()
        wait_until(lambda: "failed" not in cmd("--get_hosts"), "both answers")
        self.assertRegex(cmd("--get_hosts"), rf"^Host .*\n{host.address} +1/2 +- +1 +0 +0 [^(]*\n"
                                             rf"{boinc.address} +1/2 +- +1 +0 +0 .*\(unencrypted\)\n$")
        self.assertIn("(unencrypted)", self.on_hosts(f"{boinc.address} {PASSWORD}", "--status").stdout)
        cmd("--remove_host", host.address)
        self.assertEqual([(each["address"], each["encrypted"]) for each in cmd.json("--get_hosts")["hosts"]],
                         [(boinc.address, False)])
        self.assertIn("is not on the list", cmd.fail("--remove_host", host.address)[1])

    def test_a_hosts_password_is_not_sent_to_a_manager_with_no_link(self):
        boinc = AsBoinc(self, self.host())
        done = self.on_hosts(f"{boinc.address} {PASSWORD}", "--add_host", "127.0.0.1:1", "sesame")
        self.assertIn("needs Gleaner", done.stdout)
        self.assertNotIn(b"sesame", boinc.seen)

    def test_a_boincs_proxy_and_exclusions_are_given_as_it_understands_them(self):
        host, manager = self.host(), self.daemon()
        boinc = AsBoinc(self, host)
        self.add(manager, boinc.address, unencrypted=1)
        host.write("cc_config.xml", to_xml({"cc_config": {"options": {
            "proxy_info": dict(socks_server_name="127.0.0.1", socks_server_port=self.closed_port()),
            "exclude_gpu": [dict(device_num=0), dict(url="http://a.test", type="nvidia")]}}}))
        groups = self.call(manager, boinc.address, "get_setting_groups")[0]
        self.assertEqual([[part.text for part in entry] for entry in groups.find("exclude_gpu")],
                         [["http://a.test/", "NVIDIA"]])
        self.assertIsNotNone(groups.find("proxy_info/entry/use_socks_proxy"))

    def test_passwords_stay_in_the_daemon(self):
        project, host = self.mock_project(), self.host()
        manager = self.daemon(project, log_flags=dict(gui_rpc_debug=1))
        if manager.log_lines("not confined|cannot keep them"):
            raise unittest.SkipTest("this kernel cannot confine fully")
        self.add(manager, host.address)
        Boinccmd(manager)("--remote_control", "on")
        files = ["hosts.xml", "link_key", "link_code"]
        self.assertEqual([(manager.dir / name).stat().st_mode & 0o777 for name in files], [0o600] * 3)
        project.add_task("a", " ".join(f"shell 'cat ../../{name}'" for name in files))
        manager.update(project)
        self.assertEqual(re.findall(r"^shell: (0?)", project.wait_report("a").stderr, re.M), [""] * 3)
        shown = ET.tostring(self.wait_state(manager, host.address, "ok"), "unicode") + manager.log()
        self.assertNotIn("correct-horse", shown)
        for operation in ("get_page_code", "set_remote_control", "call_host"):
            self.assertIn("is not passed on", self.call(manager, host.address, operation).findtext("error"))
        for request in ("", "<get_cc_status/><get_page_code/>", "<get_cc_status/></request><get_page_code/>"):
            self.assertIn("one operation",
                          manager.rpc("call_host", address=host.address, request=request).findtext("error"))

    def test_a_damaged_list_is_reported_and_left_as_it_is(self):
        host, manager = self.host(), self.daemon()
        self.add(manager, host.address)
        manager.stop()
        damaged = (manager.dir / "hosts.xml").read_text().replace(
            "</hosts>", "<host>\n<address>keyless</address>\n</host>\n</hosts>")
        manager.write("hosts.xml", damaged)
        manager.start()
        self.wait_state(manager, host.address, "ok")
        self.assertRegex(manager.rpc("get_hosts").findtext("hosts/trouble"), "hosts.xml .* line 7: a host needs")
        self.assertIn("cannot be changed", self.add(manager, host.address))
        self.assertIn("cannot be changed", manager.rpc("remove_host", address=host.address).findtext("error"))
        self.assertEqual((manager.dir / "hosts.xml").read_text(), damaged)

    def test_a_host_that_moves_from_boinc_to_gleaner_is_encrypted_from_then_on(self):
        manager, relay = self.daemon(), AsBoinc(self, self.host())
        self.add(manager, relay.address, unencrypted=1)
        relay.__class__ = Relay
        relay.hang_up()
        self.wait_host(manager, relay.address, lambda host: host.find("encrypted") is not None)
        wait_until(lambda: "<key>" in (manager.dir / "hosts.xml").read_text(), "the key to be stored")

    def test_frozen_and_dead_hosts_delay_no_other_and_an_action_says_how_it_went_on_each(self):
        manager, (frozen, dead, live) = self.daemon(), [self.host() for _ in range(3)]
        boinc = AsBoinc(self, self.host())
        addresses = [frozen.address, dead.address, live.address, boinc.address]
        for address in addresses:
            self.add(manager, address, unencrypted=1)
            self.wait_state(manager, address, "ok")
        self.freeze(frozen)
        dead.stop()
        number = manager.rpc("act_on_hosts", address=addresses,
                             request="<set_run_mode><never/></set_run_mode>").findtext("action/number")

        def outcome(address):
            host = self.wait_host(manager, address, lambda host: host.find("action/done") is not None)
            self.assertEqual(host.findtext("action/number"), number)
            return host.findtext("action/trouble")

        self.assertEqual([outcome(live.address), outcome(boinc.address)], [None, None])
        self.assertIn("can't connect", outcome(dead.address))
        self.wait_host(manager, live.address, lambda host: host.findtext("cc_status/task_mode") == "3")
        self.assertEqual(boinc.target.rpc("get_cc_status").findtext(".//task_mode"), "3")
        for host in (self.wait_state(manager, dead.address, "failed"),
                     self.wait_host(manager, frozen.address, lambda host: host.findtext("state") in ("slow", "failed"))):
            self.assertGreater(float(host.findtext("age")), 0)
            self.assertEqual(host.findtext("overview/device/name"), "CPU")
        frozen.process.send_signal(signal.SIGCONT)
        self.wait_state(manager, frozen.address, "ok")

    def test_a_change_is_sent_once_though_its_reply_is_lost_or_the_host_has_hung_up(self):
        manager, boinc = self.daemon(), Forgetful(self, self.host())
        self.add(manager, boinc.address, unencrypted=1)
        boinc.hang_up()
        self.assertIsNotNone(self.call(manager, boinc.address, "set_gpu_mode", never=1).find("success"))
        self.assertIsNotNone(self.call(manager, boinc.address, "set_run_mode", never=1).find("error"))
        self.assertEqual([boinc.seen.count(tag) for tag in (b"<set_gpu_mode>", b"<set_run_mode>")], [1, 1])

    def test_a_call_that_waits_ends_when_its_host_is_removed_or_the_daemon_stops(self):
        manager, host = self.daemon(log_flags=dict(gui_rpc_debug=1)), self.host()
        relay = Relay(self, host)
        for address in (host.address, relay.address):
            self.add(manager, address)
        self.freeze(host)
        callers = [Rpc(manager.port, manager.password) for _ in range(2)]
        for caller, address in zip(callers, (host.address, relay.address)):
            self.addCleanup(caller.close)
            request = to_xml({"call_host": dict(address=address, request="<get_cc_status/>")})
            caller.socket.sendall(f"<boinc_gui_rpc_request>{request}</boinc_gui_rpc_request>\3".encode())
        wait_until(lambda: len(manager.log_lines("call_host")) == 2, "both calls")
        manager.do("remove_host", address=host.address)
        self.assertIn(b"taken off the list", callers[0].socket.recv(4096))
        self.assertEqual(manager.stop(), 0)


class BoincHost(HostsTest):
    """Debian's BOINC, managed with the operations that the page uses."""

    def ask(self, operation, /, **fields):
        return self.call(self.manager, self.relay.address, operation, **fields)

    def names(self, operation, /, **fields):
        return [found.findtext(".//name") for found in self.ask(operation, **fields).iter("found")]

    @sealed
    def test_gleaners_operations_are_made_of_boincs_or_refused_plainly(self):
        self.project, self.manager = self.mock_project(name="Primes"), self.daemon()
        for name in ("t10", "t9", "t8"):
            self.project.add_task(name, "await go")
        self.boinc = become_boinc(self.daemon(self.project, start=False, options={"dont_contact_ref_site": 1}))
        self.boinc.write("global_prefs_override.xml", (self.boinc.dir / "global_prefs_override.xml").read_text()
                         .replace("<global_preferences>", "<global_preferences>\n<!-- mine -->"))
        self.relay = Relay(self, self.boinc.start())
        self.addCleanup(self.boinc.kill)  # it would wait for its apps
        self.assertIn("the password is wrong", self.add(self.manager, self.relay.address, unencrypted=1))
        self.assertEqual(self.add(self.manager, self.relay.address, self.boinc.password, unencrypted=1), "")
        self.check_settings()
        self.check_accounts()
        wait_until(lambda: len(self.boinc.running()) == 2, "two tasks to run")
        self.check_tasks()
        self.check_app_limits()
        self.assertIn("runs BOINC, which cannot do this", self.ask("get_reasons").findtext("error"))
        self.assertEqual(self.ask("project_suspend", project_url="http://none/").findtext("error"), "No such project")

    def check_settings(self):
        saved = self.ask("set_setting", name="work_buf_min_days", value="6h").find("settings/setting")
        self.assertEqual((saved.findtext("value"), saved.findtext("source")), ("0.250000", "global_prefs_override.xml"))
        self.assertRegex((self.boinc.dir / "global_prefs_override.xml").read_text(), "<!-- mine -->(?s:.*)disk_interval")
        self.assertIn("maybe", self.ask("set_setting", name="run_on_batteries", value="maybe").findtext("error"))
        wishes = [dict(name="max_file_xfers", value=3), dict(name="max_cpu_temperature", value=70),
                  dict(name="day_prefs", entry=dict(day_of_week=1, net_start_hour="22:30", net_end_hour=22.4))]
        self.assertIn("no setting max_cpu_temperature", self.ask("set_settings", setting=wishes).findtext("error"))
        self.assertNotIn("max_file_xfers", (self.boinc.dir / "cc_config.xml").read_text())
        wishes[1]["value"] = 0
        self.ask("set_settings", setting=wishes)
        settings = {each.findtext("name"): each for each in self.ask("get_settings").iter("setting")}
        self.assertEqual([settings[name].findtext("value") for name in ("max_file_xfers", "ncpus")], ["3", "2"])
        self.assertEqual(settings["max_cpu_temperature"].findtext("source"), "unknown to BOINC")
        groups = self.ask("get_setting_groups")
        self.assertEqual((float(groups.findtext(".//day_prefs/entry/net_start_hour")), groups.findtext(".//cpus")), (22.5, "2"))
        proxy = dict(socks_server_name="127.0.0.1", socks_server_port=1, no_proxy="127.0.0.1")
        self.ask("set_settings", setting=dict(name="proxy_info", entry=proxy))
        group = self.ask("get_setting_groups").find(".//proxy_info")
        self.assertEqual([part.tag for part in (group[0], group[1][0])], ["in_file", "use_socks_proxy"])
        self.ask("set_settings", setting=[dict(name="day_prefs"), dict(name="proxy_info")])
        self.assertIsNone(self.ask("get_setting_groups").find(".//day_prefs/entry"))

    def check_accounts(self):
        """An account's password crosses only as its hash."""
        self.ask("lookup_account", url=self.project.url, email_addr="A@b.example", password="open%20sesame")
        hit = wait_until(lambda: [hit for hit in self.project.hits if hit.path == "lookup_account.php"])[0]
        self.assertIn("passwd_hash=891d84090a39d1f574acebe9e0b0a551", hit.query)
        self.assertNotIn(b"sesame", self.relay.seen)

    def check_tasks(self):
        url, running = self.project.url, set(self.boinc.running())
        [waiting] = set(self.boinc.tasks()) - running
        self.assertEqual(self.ask("get_overview").findtext("overview/project/running"), "2")
        self.assertEqual(self.names("find_results", sort="name", offset=1), ["t9", "t10"])
        self.assertEqual(set(self.names("find_results", stage="running", text="primes")), running)
        info = self.ask("get_task_info", project_url=url, name=min(running)).find("task_info")
        self.assertEqual([info.findtext(name) for name in ("project", "stage", "app_title", "pid")],
                         ["Primes", "running", "app", str(self.boinc.pid(min(running)))])
        self.ask("abort_result", project_url=url, name=waiting)
        self.assertEqual(self.names("find_history", outcome="aborted"), [waiting])
        self.assertIsNotNone(self.ask("update_projects").find("success"))
        wait_until(lambda: waiting not in self.boinc.tasks(), "the report")
        info = self.ask("get_task_info", project_url=url, name=waiting).find("task_info")
        self.assertEqual([info.findtext("stage"), info.findtext("outcome")], ["reported", "aborted"])

    def check_app_limits(self):
        self.ask("set_app_limits", project_url=self.project.url, app="app", max_concurrent=1)
        self.ask("set_app_limits", project_url=self.project.url, max_concurrent=5)
        limits = self.ask("get_app_limits").find("app_limits/project")
        self.assertEqual([limits.findtext("max_concurrent"), limits.findtext("app/max_concurrent")], ["5", "1"])
