"""What the daemon's flags do."""
from harness import Response, Rpc, SystemTest, wait_until


class Flags(SystemTest):
    def test_mistakes_are_named(self):
        daemon = self.daemon(start=False)
        for flags, message in [(["--nonsense"], "unknown option --nonsense"),
                               (["--attach_project", "a.org"], "needs URL KEY"),
                               (["--attach_project", "ftp://a.org", "k"], "not a project URL"),
                               (["-retry_cap", "0"], "at least 1"),
                               (["--gui_rpc_port=65536"], "from 1 to 65535"),
                               (["--dir="], "--dir needs PATH"),
                               (["--start_delay", "soon"], "not a duration"),
                               (["--start_delay", "999999999999"], "not a duration"),
                               (["--daemon", "--gui_rpc_address", "here"], "not an IPv4 or IPv6")]:
            self.assertEqual(daemon.run_through(*flags), 1)
            self.assertIn(message, daemon.log().splitlines()[-1])

    def test_it_runs_with_its_standard_descriptors_closed(self):
        project = self.mock_project()
        project.add_task("a", "say hello")
        daemon = self.daemon(project, start=False)
        command = daemon.command()
        daemon.command = lambda: ["sh", "-c", 'exec "$@" <&- >&- 2>&-', "", *command]
        self.assertEqual(daemon.run_through("--exit_when_idle"), 0)
        self.assertEqual(project.reports["a"].exit_status, 0)
        self.assertEqual((daemon.dir / "lockfile").read_text(), "")

    def test_it_stops_although_its_launcher_blocked_and_ignored_signals(self):
        project = self.mock_project()
        project.add_task("a", "exit 7")
        daemon = self.daemon(project, start=False)
        command = daemon.command()
        daemon.command = lambda: ["env", "--block-signal", "--ignore-signal=CHLD,TERM", *command]
        daemon.start()
        self.assertEqual(project.wait_report("a").exit_status, 7)
        self.assertEqual(daemon.stop(), 0)

    def test_attach_work_list_and_detach(self):
        project = self.mock_project()
        project.add_task("a")
        daemon = self.daemon(start=False, options={"report_results_immediately": None})
        self.assertEqual(daemon.run_through("-attach_project", project.url, project.key, "--exit_when_idle",
                                          "--insecure", "--pers_giveup", "5"), 0)
        self.assertEqual(project.reports["a"].exit_status, 0)
        self.assertEqual(daemon.run_through("--show_projects"), 0)
        self.assertIn(f"URL: {project.url} name: Mock", daemon.log())
        self.assertEqual(daemon.run_through("--reset_project", project.url), 0)
        self.assertFalse((daemon.project_dir(project.url) / "app_program").exists())
        self.assertEqual(daemon.run_through("--detach_project", project.url), 0)
        self.assertEqual(list(daemon.dir.glob("account_*")), [])

    def test_each_exit_comes_at_its_point_in_a_tasks_life(self):
        project = self.mock_project()
        project.add_task("a", "write begun 1 await go write out done", outputs=["out"])
        daemon = self.daemon(project, start=False)
        slot = daemon.dir / "slots/0"
        self.assertEqual(daemon.run_through("--exit_before_start"), 0)
        self.assertEqual([(slot / name).exists() for name in ("out", "begun")], [True, False])
        self.assertEqual(daemon.run_through("--exit_after_app_start", "0.2"), 0)
        self.assertTrue(daemon.log_lines("Starting task"))
        (slot / "go").touch()
        self.assertEqual(daemon.run_through("--exit_after_finish"), 0)
        self.assertEqual(daemon.run_through("--exit_before_upload"), 0)
        self.assertEqual(((daemon.project_dir(project.url) / "a_out").read_text(), project.uploads), ("done", {}))
        self.assertEqual(daemon.run_through("--exit_when_idle"), 0)
        self.assertEqual(project.uploads, {"a_out": b"done"})

    def test_abort_jobs_on_exit(self):
        project = self.mock_project()
        for name in "abc":
            project.add_task(name, "await go")
        daemon = self.daemon(project, flags=["--abort_jobs_on_exit"])
        daemon.wait_running("a")
        self.assertEqual(daemon.stop(), 0)
        self.assertEqual([project.reports[name].exit_status for name in "abc"], [203] * 3)
        self.assertEqual(daemon.start().rpc("get_cc_status").findtext(".//task_mode"), "2")

    def test_start_delay(self):
        project = self.mock_project()
        project.add_task("a", "await go")
        daemon = self.daemon(project, flags=["--start_delay", "1h"])
        self.assertEqual(daemon.rpc("get_cc_status").findtext(".//task_suspend_reason"), "256")
        daemon.flags[-1] = "0.5"
        daemon.restart().wait_running("a")

    def test_unsigned_apps_ok(self):
        project = self.mock_project()
        project.add_task("a")
        del project.versions["app"]["file_info"]["file_signature"]
        self.daemon(project, flags=["--unsigned_apps_ok"])
        self.assertEqual(project.wait_report("a").exit_status, 0)

    def test_back_off_figures(self):
        project = self.mock_project()
        project.add_task("a", inputs={"in": "x"})
        failures = [Response("", 500)] * 4
        project.routes["cgi"] = lambda _: failures.pop() if failures else None
        project.routes["download/a_in"] = lambda _: Response("", 503)
        self.daemon(project, flags="--sched_retry_delay_max 0.05 --master_fetch_period 2 "
                    "--pers_retry_delay_max 0.05 --file_xfer_giveup_period 0.2".split())
        self.assertEqual(project.wait_report("a").exit_status, -186)
        self.assertEqual(sum(hit.path == "" for hit in project.hits), 3)

    def test_daemon_returns_once_the_port_is_open(self):
        daemon = self.daemon(start=False, options={"max_stdout_file_size": 10})
        self.assertEqual(daemon.run_through("--daemon", "--run_cpu_benchmarks"), 0)
        connection = Rpc(daemon.port, daemon.password)
        self.addCleanup(connection.close)
        wait_until(lambda: "Speed of one CPU" in connection.raw("<get_messages/>"))
        connection.call("quit")
        self.assertEqual(connection.socket.recv(1), b"")
        wait_until(lambda: "Exiting" in (daemon.dir / "stdoutdae.old").read_text())
        self.assertEqual(daemon.log(), "")
