"""boinccmd against a real daemon."""
import hashlib
import json
import re
import shlex
import socket
import subprocess
from urllib.parse import parse_qs

from harness import SOURCE, SystemTest, wait_until
from harness.control import BOINCCMD, Boinccmd, run
from harness.manager import Manager


class Commands(SystemTest):
    def test_attaches_lists_suspends_and_aborts(self):
        project = self.mock_project()
        project.add_task("a", "await go")
        daemon = self.daemon()
        cmd = Boinccmd(daemon)
        self.assertEqual(cmd("--project_attach", project.url.rstrip("/"), project.key), "")
        self.assertEqual(cmd.fail("--project_attach", project.url, project.key)[0], 126)
        self.assertEqual(cmd("--get_project_urls"), project.url + "\n")
        daemon.wait_running("a")
        self.assertRegex(cmd("--get_tasks"), r"(?s)1\) -+\n   name: a\n.*task_state: EXECUTING\n")
        cmd("--task", project.url, "a", "suspend")
        wait_until(lambda: not daemon.running(), "the task to stop")
        self.assertIs(cmd.json("--get_tasks")["tasks"][0]["suspended_via_gui"], True)
        cmd("--task", project.url, "a", "resume")
        daemon.wait_running("a")
        cmd("--project", project.url, "suspend")
        self.assertIn("suspended via GUI: yes", cmd("--get_project_status"))
        cmd("--project", project.url, "resume")
        self.assertEqual(cmd.fail("--task", project.url, "b", "abort")[0], 255)
        cmd("--task", project.url, "a", "abort")
        self.assertEqual(project.wait_report("a").exit_status, 203)

    def test_a_mode_lasts_as_long_as_asked(self):
        cmd = Boinccmd(self.daemon())
        cmd("--set_run_mode", "never", "2h")
        status = cmd.json("--get_cc_status")
        self.assertEqual((status["task_mode"], status["task_mode_perm"]), (3, 2))
        self.assertAlmostEqual(status["task_mode_delay"], 7200, delta=100)
        cmd("--set_run_mode", "restore")
        self.assertEqual(cmd.json("--get_cc_status")["task_mode"], 2)

    def test_mistakes_are_named(self):
        host = ["--host", f"127.0.0.1:{self.closed_port()}", "--passwd", ""]
        for words, message in [
            (["--set_run_mode", "nevr"], 'always|auto|never|restore, not "nevr"'),
            (["--set_run_mode", "never", "2x"], '"2x" is not a duration'),
            (["--task", "alpha"], "--task takes PROJECT TASK"),
            (["--get_task"], "no command or option --get_task"),
            (["--get_tasks", "--quit"], "only one command"),
            (["--project", "a", "detach", "when_done"], '"when_done" is not expected'),
            (["--get_messages", "x"], "SEQNO must be a whole number"),
            ([], "no command"),
            (["--watch"], "can't connect"),
            (["--watch", "--quit"], "cannot repeat --quit"),
            (["--get_tasks"], "can't connect to 127.0.0.1"),
        ]:
            done = run(*host, *words)
            self.assertEqual((done.returncode, done.stdout), (1, ""), words)
            self.assertIn(message, done.stderr)

    def test_the_password_has_several_sources(self):
        daemon = self.daemon()
        command = ["--set_gpu_mode", "never", "--host", f"localhost:{daemon.port}"]
        (self.tmp / "saved").write_bytes(b"\xef\xbb\xbf password \r\nmore\r\n")
        self.assertEqual(run(*command, cwd=daemon.dir).returncode, 0)
        self.assertEqual(run(*command, "--dir", daemon.dir).returncode, 0)
        self.assertEqual(run(*command, "--passwd_file", self.tmp / "saved").returncode, 0)
        (self.tmp / "saved").write_text("password\r\n", "utf-16")
        self.assertEqual(run(*command, "--passwd_file", self.tmp / "saved").returncode, 0)
        self.assertEqual(run(*command, env={"BOINC_PASSWD": "password"}).returncode, 0)
        self.assertEqual(run(*command, "--passwd", "").returncode, 101)
        wrong = run(*command, "--passwd", "guess")
        self.assertEqual((wrong.returncode, wrong.stderr), (1, "boinccmd: the password is wrong\n"))

    def test_a_wrong_key_fails_and_leaves_room_for_the_right_one(self):
        project = self.mock_project()
        cmd = Boinccmd(self.daemon())
        self.assertIn("refuses this account key", cmd.fail("--project_attach", project.url, "x")[1])
        wait_until(lambda: not cmd("--get_project_urls"), "the project to go")
        cmd("--project_attach", project.url, project.key)
        dead = f"http://127.0.0.1:{self.closed_port()}/"
        self.assertIn("first contact failed", cmd.fail("--project_attach", dead, "x")[1])

    def test_a_project_is_known_by_its_name(self):
        projects = [self.mock_project(name=name) for name in ("Alpha", "Alpha Two", "Alps")]
        cmd = Boinccmd(self.daemon(*projects))
        wait_until(lambda: all(p["project_name"] for p in cmd.json("--get_project_status")["projects"]))
        cmd("--project", "alpha", "nomorework")
        cmd("--project", "alpha t", "suspend")
        self.assertEqual([(p["dont_request_more_work"], p["suspended_via_gui"])
                          for p in cmd.json("--get_project_status")["projects"]],
                         [(True, False), (False, True), (False, False)])
        message = cmd.fail("--project", "alp", "update")[1]
        for project in projects:
            self.assertIn(f"{project.name} ({project.url})", message)
        self.assertEqual(cmd.fail("--project", "alpha t", "detach")[0], 255)
        self.assertEqual(run("--complete", "boinccmd", *cmd.options, "--project", "Alph").stdout,
                         "Alpha\nAlpha Two\n")

    def test_accounts(self):
        project, cmd = self.mock_project(), Boinccmd(self.daemon())
        digest = hashlib.md5(b"p<w&r&d@example.org").hexdigest()

        def account(hit):
            if parse_qs(hit.query)["passwd_hash"] != [digest]:
                return "<error><error_num>-206</error_num><error_msg>A & B</error_msg></error>"
            return '<?xml version="1.0"?>\n<account_out><authenticator>k1</authenticator></account_out>'

        project.routes["lookup_account.php"] = project.routes["create_account.php"] = account
        project.routes["get_project_config.php"] = lambda _: (
            "<br/>Warning<project_config><name>R&D</name><uses_username/></project_config>")
        login = [project.url, "R&D@example.org", "p<w&"]
        self.assertRegex(cmd("--lookup_account", *login), "(?s)^status: Success\n.*account key: k1\n$")
        self.assertEqual(cmd.json("--create_account", *login, "Tom & <Jerry>"), {"authenticator": "k1"})
        self.assertEqual(parse_qs(project.hits[-1].query)["user_name"], ["Tom & <Jerry>"])
        self.assertEqual(cmd.fail("--lookup_account", *login[:2], "no"),
                         (50, "boinccmd: bad password (-206): The password is wrong (A & B)\n"))
        self.assertIn("uses_username: 1\nname: R&D\n", cmd("--get_project_config", project.url))
        self.assertIn("404", cmd.fail("--get_project_config", project.url + "nowhere")[1])
        terms = "<h3>Rules</h3>Be kind.<br>See <a href=r.php?a=1&b=2>more</a>&nbsp;here."
        project.routes["get_project_config.php"] = lambda _: (
            '<?xml version="1.0" encoding="ISO-8859-1" ?><project_config><name>Café</name><br />'
            f"<b>Warning</b>: late<br /><terms_of_use>{terms}</terms_of_use></project_config>")
        config = cmd.json("--get_project_config", project.url)
        self.assertEqual((config["name"], config["terms_of_use"]), ("Café", terms))

    def test_an_account_manager_and_a_proxy(self):
        manager, project, cmd = Manager(self), self.mock_project(), Boinccmd(self.daemon())
        manager.accounts = [manager.account(project)]
        self.assertIn("polling for reply\n", cmd("--acct_mgr", "attach", manager.url, "me", "p<w&"))
        self.assertEqual(cmd.json("--acct_mgr", "info")["acct_mgr_url"], manager.url)
        cmd("--acct_mgr", "sync")
        self.assertIn("account manager", cmd.fail("--project", project.url, "detach")[1])
        cmd("--quit_acct_mgr")
        cmd("--project", project.url, "detach")
        cmd.fail("--join_acct_mgr", f"http://127.0.0.1:{self.closed_port()}/", "me", "pw")
        cmd("--set_proxy_settings", "127.0.0.1", self.closed_port(), "a&b", "x<y", "", "", "", "", "")
        self.assertIn("HTTP user name: a&b\n", cmd("--get_proxy_settings"))

    def test_app_config_is_sent_and_read_back(self):
        project = self.mock_project()
        cmd = Boinccmd(self.daemon(project))
        path = self.tmp / "app_config.xml"
        path.write_text("<app_config><project_max_concurrent>3</project_max_concurrent></app_config>")
        cmd("--set_app_config", project.url, path)
        path.write_text("<app_config><app></app_config>")
        self.assertIn("<app>", cmd.fail("--set_app_config", project.url, path)[1])
        self.assertEqual(cmd.json("--get_app_config", project.url)["project_max_concurrent"], 3)

    def test_every_listing_prints_as_text_and_as_json(self):
        project = self.mock_project()
        project.add_task("a", "await go")
        daemon = self.daemon(project)
        daemon.wait_running("a")
        cmd = Boinccmd(daemon)
        listings = re.findall(r"^  (--get_\w+)(?: \[\w+\])?  ", run("--help").stdout, re.M)
        self.assertEqual(len(listings), 17)
        for listing in listings:
            cmd(listing)
            self.assertIsInstance(cmd.json(listing), dict, listing)
        state = cmd.json("--get_state")
        self.assertEqual(state["workunits"][0]["project_url"], project.url)
        self.assertEqual(state["workunits"][0]["rsc_fpops_est"], 1e10)
        self.assertEqual(state["tasks"][0]["active_task"]["active_task_state"], 1)


class Insight(SystemTest):
    def test_status_and_why_name_the_remedy_that_works(self):
        project = self.mock_project(name="Tom's lab")
        for name in "abc":
            project.add_task(name, "await go")
        daemon = self.daemon(project)
        cmd = Boinccmd(daemon)
        wait_until(lambda: len(daemon.running()) == 2)
        self.assertRegex(cmd("--status"), r"2 of 2 busy\n  \[[#.]{20}\] .* Tom's lab +a\n")
        self.assertRegex(cmd("--status"), r"\nTom's lab +2 +1 +0 +0 +0 ")
        cmd("--project", "tom", "nomorework")
        cmd("--task", "tom", "a", "suspend")
        cmd("--set_run_mode", "never", "1h")
        why = cmd.json("--why")
        idle = next(each for each in why["reasons"] if each["kind"] == "device")
        self.assertAlmostEqual(idle["until"] - why["now"], 3600, delta=100)
        self.assertIn("Tom's lab, task a: it is suspended\n", cmd("--why"))
        remedies = {each["command"] for each in why["reasons"]}
        self.assertEqual(len(remedies), 3, remedies)
        for remedy in remedies:
            cmd(*shlex.split(remedy))
        wait_until(lambda: len(daemon.running()) == 2)
        self.assertFalse(remedies & {each["command"] for each in cmd.json("--why")["reasons"]})

    def test_set_checks_stores_and_applies(self):
        daemon = self.daemon(flags=["--suppress_net_info"])
        cmd = Boinccmd(daemon)
        self.assertEqual(cmd("--get", "max_file_xfers"), "max_file_xfers = 8  (default)\n")
        self.assertEqual(cmd("--set", "ncpus=5"), "ncpus = 5  (from cc_config.xml)\n")
        self.assertEqual(cmd.json("--status")["devices"][0]["instances"], 5)
        self.assertEqual(cmd.json("--set", "work_buf_min_days=6h")["value"], 0.25)
        for typed, value in {"quiet_start_hour=22:30": 22.5, "quiet_end_hour=10:30pm": 22.5, "cheapest_hours=90m": 1.5,
                             "max_gpu_temperature=75 °C": 75, "max_gpu_watts=200W": 200, "quiet_ncpus_pct=50%": 50}.items():
            self.assertEqual(cmd.json("--set", typed)["value"], value)
        self.assertIn("must be a number", cmd.fail("--set", "max_gpu_temperature=75F")[1])
        self.assertEqual(cmd.json("--set", "alt_platform=a, b")["value"], ["a", "b"])
        self.assertEqual(cmd("--set", "lookahead=none"), "lookahead = none  (from gleaner.xml)\n")
        self.assertIn("applies when the daemon starts", cmd("--set", "ignore_nvidia_dev=0"))
        cmd("--set", "task_debug=yes")
        self.assertIn("<task_debug>1</task_debug>", (daemon.dir / "cc_config.xml").read_text())
        self.assertIn("from 0 to 100", cmd.fail("--set", "max_ncpus_pct=150")[1])
        self.assertIn("max_ncpus_pct", cmd.fail("--set", "max_ncpu_pct=50")[1])
        self.assertIn("command line", cmd.fail("--set", "suppress_net_info=0")[1])
        daemon.write("global_prefs.xml", "<global_preferences><work_buf_min_days>2</work_buf_min_days></global_preferences>")
        daemon.restart()
        self.assertEqual(cmd.json("--get", "work_buf_min_days")["source"], "global_prefs_override.xml")
        self.assertEqual(cmd("--set", "work_buf_min_days="), "work_buf_min_days = 2  (from global_prefs.xml)\n")
        daemon.write("cc_config.xml", "<cc_config><options>")
        self.assertIn("mended first", cmd.fail("--set", "ncpus=1")[1])
        self.assertIn("never closed", cmd.fail("--read_cc_config")[1])
        self.assertEqual((daemon.dir / "cc_config.xml").read_text(), "<cc_config><options>")
        cmd("--read_global_prefs_override")
        daemon.write_prefs({"max_ncpus_pct": "half"})
        self.assertIn("max_ncpus_pct", cmd.fail("--read_global_prefs_override")[1])

    def test_history_outlasts_a_restart_and_a_detach(self):
        project = self.mock_project()
        project.add_task("good")
        project.add_task("stopped", "await go")
        daemon = self.daemon(project)
        cmd = Boinccmd(daemon)
        project.wait_report("good")
        cmd("--task", "mock", "stopped", "abort")
        daemon.wait_no_tasks()
        self.assertIn("task stopped:\n", cmd("--get_old_tasks"))
        before = cmd.json("--history")
        self.assertEqual([(task["name"], task["outcome"]) for task in before["tasks"]],
                         [("good", "success"), ("stopped", "aborted")])
        cmd("--project", "mock", "detach")
        daemon.restart()
        self.assertEqual(cmd.json("--history", "MOCK", "--since", "1h"), before)
        self.assertRegex(cmd("--history"), r"aborted \(203\)\n2 tasks, 1 successful")
        self.assertEqual(cmd.json("--history", "--until", "2020-01-01"), {"tasks": []})
        self.assertEqual(cmd.fail("--history", "other")[0], 255)

    def test_a_silent_host_delays_no_other(self):
        daemons = [self.daemon(), self.daemon()]
        silent = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        hosts = self.tmp / "hosts"
        hosts.write_text(f"# the lab\r\n127.0.0.1:{silent.getsockname()[1]} x\r\n\r\n"
                         + "".join(f" localhost:{each.port}\tpassword\r\n" for each in daemons))
        with subprocess.Popen([BOINCCMD, "--hosts", hosts, "--timeout", "1h", "--status"],
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            lines = [process.stdout.readline() for _ in range(3)]
            silent.accept()[0].close()
            self.assertIn("failed: ", process.stdout.read())
            self.assertEqual((process.wait(), process.stderr.read()), (1, "boinccmd: 1 of 3 hosts failed\n"))
        self.assertRegex("".join(lines), r"^Host .*\n(localhost:\d+ +0/2 .*no project is attached\n){2}$")
        silent.close()
        done = run("--hosts", hosts, "--json", "--set_run_mode", "never")
        self.assertEqual([host["success"] for host in json.loads(done.stdout)["hosts"]], [False, True, True])
        self.assertEqual([each.rpc("get_cc_status").findtext(".//task_mode") for each in daemons], ["3", "3"])

    def test_watch_follows_changes(self):
        cmd = Boinccmd(self.daemon())
        with subprocess.Popen([BOINCCMD, *cmd.options, "--watch", "--json", "--get_cc_status"],
                              stdout=subprocess.PIPE) as process:
            self.addCleanup(process.kill)
            self.assertEqual(json.loads(process.stdout.readline())["task_mode"], 2)
            cmd("--set_run_mode", "always")
            wait_until(lambda: json.loads(process.stdout.readline())["task_mode"] == 1)
            process.kill()

    def test_bash_completes_from_the_tables(self):
        def complete(line):
            script = '. "$1"; COMP_LINE=$3 COMP_POINT=${#3}; _boinccmd "$2"; echo "${COMPREPLY[@]}"'
            return subprocess.check_output(["bash", "-c", script, "", SOURCE / "packaging/boinccmd.bash",
                                            BOINCCMD, line], text=True).split()

        self.assertEqual(complete("boinccmd --get_task"), ["--get_tasks", "--get_task_summary"])
        self.assertEqual(complete("boinccmd --host a:1 --set_gpu_mode a"), ["always", "auto"])
        self.assertEqual(complete("boinccmd --task a\\ b c ")[:4], ["suspend", "resume", "abort", "run_next"])
        daemon = self.daemon()
        self.assertEqual(complete(f"boinccmd {shlex.join(Boinccmd(daemon).options)} --set ncp"), ["ncpus="])


class Text(SystemTest):
    def test_a_listing_is_boincs_to_the_byte_and_cannot_steer_a_terminal(self):
        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        with subprocess.Popen([BOINCCMD, "--host", f"127.0.0.1:{server.getsockname()[1]}", "--passwd", "",
                               "--get_tasks"], stdout=subprocess.PIPE, env={"TZ": "UTC"}) as process:
            with server.accept()[0] as caller:
                self.assertIn(b"<get_results/>", caller.recv(999))
                caller.sendall(
                    b"<boinc_gui_rpc_reply><results><result><name>Zo&#195;&#171; & \x1b[2J</name><wu_name>w</wu_name>"
                    b"<project_url>http://a/</project_url><received_time>86400.5</received_time><state>3</state>"
                    b"<report_deadline>1e9</report_deadline><version_num>101</version_num><ready_to_report/>"
                    b"<final_cpu_time>1.5</final_cpu_time><exit_status>-186</exit_status></result>"
                    b"</results></boinc_gui_rpc_reply>\3")
            self.assertEqual(process.stdout.read().decode().split("\n   "), [
                "\n======== Tasks ========\n1) -----------", "name: Zoë & [2J", "WU name: w",
                "project URL: http://a/", "received: Fri Jan  2 00:00:00 1970",
                "report deadline: Sun Sep  9 01:46:40 2001", "ready to report: yes", "state: compute error",
                "scheduler state: uninitialized", "active_task_state: UNINITIALIZED", "app version num: 101",
                "resources: 1 CPU", "final CPU time: 1.500000", "final elapsed time: 0.000000",
                "exit_status: -186", "signal: 0\n"])
