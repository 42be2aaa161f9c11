"""What the daemon says of failures and of its own state is true, and outlasts a restart."""
import time

from harness import Response, SystemTest, wait_until
from harness.control import Boinccmd
from harness.manager import Manager


class Restarts(SystemTest):
    def test_the_rest_of_a_pause_holds(self):
        project = self.mock_project()
        project.add_task("a", "await go")
        daemon = self.daemon(project)
        boinccmd = Boinccmd(daemon)
        daemon.wait_running("a")
        boinccmd("--set_run_mode", "never", "1h")
        boinccmd("--set_network_mode", "never", "2h")
        status = daemon.restart().rpc("get_cc_status")[0]
        self.assertEqual([status.findtext(name) for name in ("task_mode", "task_mode_perm", "task_suspend_reason")],
                         ["3", "2", "4"])
        self.assertAlmostEqual(float(status.findtext("task_mode_delay")), 3600, delta=300)
        self.assertAlmostEqual(float(status.findtext("network_mode_delay")), 7200, delta=300)
        boinccmd("--set_run_mode", "restore")
        daemon.restart().wait_running("a")

    def test_a_failed_contact_is_named_until_one_works(self):
        project = self.mock_project()
        project.routes["cgi"] = lambda _: Response("", 503)
        daemon = self.daemon(project)
        daemon.wait_log("next try")
        boinccmd = Boinccmd(daemon.restart())
        reason = boinccmd.json("--why")["reasons"][0]
        self.assertRegex(reason["text"], "^the last contact failed: Scheduler request .* HTTP status 503$")
        self.assertAlmostEqual(reason["failure_time"], time.time(), delta=300)
        [alert] = boinccmd.json("--status")["alerts"]
        self.assertRegex(alert["text"], "HTTP status 503$")
        self.assertEqual(alert["next_try"], reason["until"])
        self.assertEqual(daemon.notices(), [alert["text"]])
        project.routes.clear()
        daemon.update(project)
        wait_until(lambda: not boinccmd.json("--status")["alerts"], "the alert to go")
        self.assertEqual(boinccmd.json("--get_project_status")["projects"][0]["failure"], "")

    def test_a_failed_upload_is_named(self):
        project = self.mock_project()
        project.add_task("a", "write out x", outputs=["out"])
        project.routes["file_upload_handler"] = lambda _: Response("", 503)
        daemon = self.daemon(project)
        daemon.wait_log("Upload of a_out failed")
        boinccmd = Boinccmd(daemon)
        self.assertRegex(boinccmd("--why"), r"an upload has failed: a_out: .*HTTP status 503 \(\d\d:\d\d\)")
        self.assertRegex(boinccmd("--status"), r"1 transfer has failed.*a_out: .*503 \(\d\d:\d\d\); next try in")
        boinccmd("--set_network_mode", "never")
        self.assertIn("503", Boinccmd(daemon.restart()).json("--get_file_transfers")["file_transfers"][0]["failure"])

    def test_a_notice_outlasts_a_crash_and_a_damaged_file_of_them_does_no_harm(self):
        project = self.mock_project()
        project.add_task("a", "exit 3")
        daemon = self.daemon(project)
        kept = daemon.dir / "gleaner_messages"
        wait_until(lambda: kept.exists() and b"\0notice\0" in kept.read_bytes(), "the notice to be saved")
        daemon.kill()
        self.assertIn("Task a failed: its app stopped with error code 3", "".join(daemon.start().notices()))
        daemon.stop()
        whole = kept.read_bytes()
        for damaged in whole[:len(whole) // 2], whole.replace(b"\0line\0001", b"\0line\0009"), b"\xff" * 99:
            kept.write_bytes(damaged)
            self.assertIn("Starting Gleaner", Boinccmd(daemon.start())("--get_messages"))
            daemon.stop()


class Reasons(SystemTest):
    def test_a_coprocessor_that_is_no_gpu_is_not_suspended_with_the_gpus(self):
        project = self.mock_project()
        project.add_version("dig", coproc={"type": "miner", "count": 1})
        project.add_task("a", "await go", app="dig")
        daemon = self.daemon(project, options={"coproc": {"type": "miner", "count": 2, "peak_flops": 7e9, "non_gpu": 1}})
        boinccmd = Boinccmd(daemon)
        boinccmd("--set_gpu_mode", "never")
        daemon.wait_running("a")
        self.assertIn("miner 1", boinccmd("--why"))
        self.assertNotIn("suspended", boinccmd("--why") + boinccmd("--status"))
        boinccmd("--set_run_mode", "never")
        self.assertIn("miner 1: computing is suspended", boinccmd("--why"))

    def test_the_right_key_replaces_one_that_was_refused(self):
        project = self.mock_project()
        daemon = self.daemon()
        daemon.do("project_attach", project_url=project.url, authenticator="wrong")
        wait_until(lambda: daemon.projects()[project.url].find("key_refused") is not None, "the refusal")
        self.assertRegex(Boinccmd(daemon)("--why"), r"(?s)does not know this account key.*--project_attach")
        daemon.attach(project)
        wait_until(lambda: daemon.projects()[project.url].findtext("hostid") == "1", "the key to be accepted")
        self.assertIsNone(daemon.projects()[project.url].find("failure"))
        self.assertIn("Already attached", daemon.rpc("project_attach", project_url=project.url, authenticator="other").findtext("error"))

    def test_a_servers_bare_numbers_and_web_pages_are_put_into_words(self):
        project, manager = self.mock_project(), Manager(self)
        project.routes["lookup_account.php"] = lambda _: "<error><error_num>-136</error_num></error>"
        project.routes["get_project_config.php"] = lambda _: "<html><body>Welcome</body></html>"
        manager.fields = {"error_num": -183}
        boinccmd = Boinccmd(self.daemon())
        for words, text in [(["--lookup_account", project.url, "a@b.test", "secret"], "There is no account with"),
                            (["--get_project_config", project.url], "No BOINC project answers at this address"),
                            (["--get_project_config", manager.url], "No BOINC project answers at this address"),
                            (["--join_acct_mgr", manager.url, "a", "b"], "down for maintenance"),
                            (["--join_acct_mgr", project.url, "a", "b"], "No account manager answers")]:
            self.assertIn(text, boinccmd.fail(*words)[1])
