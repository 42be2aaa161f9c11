"""boinccmd against a real daemon."""
from harness import SystemTest, wait_until
from harness.control import Boinccmd, run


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
        self.assertEqual(run(*command, env={"BOINC_PASSWD": "password"}).returncode, 0)
        self.assertEqual(run(*command, "--passwd", "").returncode, 101)
        wrong = run(*command, "--passwd", "guess")
        self.assertEqual((wrong.returncode, wrong.stderr), (1, "boinccmd: the password is wrong\n"))
