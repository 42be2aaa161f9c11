"""A task's life under a real daemon."""
import os
import signal

from harness import SystemTest, is_alive, wait_until


class Tasks(SystemTest):
    def test_inputs_arrive_and_outputs_return(self):
        project = self.mock_project(tls=True)
        project.add_task("a", "say hello await go copy in out", inputs={"in": "text"},
                         outputs=["out"])
        daemon = self.daemon(project)
        daemon.release("a")
        report = project.wait_report("a")
        self.assertEqual((report.state, report.exit_status), (5, 0))
        self.assertIn("hello", report.stderr)
        self.assertEqual(project.uploads["a_out"], b"text")
        daemon.wait_no_tasks()

    def running(self, script="say begun checkpoint await go", **options):
        """A daemon whose task "a" has got past its checkpoint."""
        self.project = self.mock_project()
        self.project.add_task("a", script)
        daemon = self.daemon(self.project, **options)
        wait_until((daemon.slot("a") / "script_place").exists, "the checkpoint")
        return daemon

    def state(self, daemon):
        return daemon.tasks()["a"].findtext(".//active_task_state")

    def check_finishes_from_its_checkpoint(self, daemon):
        daemon.release("a")
        report = self.project.wait_report("a")
        self.assertEqual((report.exit_status, report.stderr.count("begun")), (0, 1))

    def test_a_suspended_task_gives_way_and_is_resumed(self):
        daemon = self.running(options={"ncpus": 1})
        self.project.add_task("b", "await go")
        daemon.update(self.project)
        wait_until(lambda: "b" in daemon.tasks(), "b to arrive")
        daemon.do("suspend_result", project_url=self.project.url, name="a")
        daemon.release("b")
        self.assertEqual(self.project.wait_report("b").exit_status, 0)
        self.assertNotEqual(self.state(daemon), "1")
        daemon.do("resume_result", project_url=self.project.url, name="a")
        self.check_finishes_from_its_checkpoint(daemon)

    def test_a_task_that_is_kept_in_memory_goes_on_in_its_process(self):
        daemon = self.running(prefs={"leave_apps_in_memory": 1})
        pid = daemon.pid("a")
        daemon.do("set_run_mode", never="")
        wait_until(lambda: self.state(daemon) == "9", "the suspension")
        daemon.do("set_run_mode", auto="")
        self.assertEqual(daemon.pid("a"), pid)
        self.check_finishes_from_its_checkpoint(daemon)

    def test_an_aborted_task_is_ended_and_reported(self):
        daemon = self.running()
        pid = daemon.pid("a")
        daemon.do("abort_result", project_url=self.project.url, name="a")
        report = self.project.wait_report("a")
        self.assertEqual((report.state, report.exit_status), (6, 203))
        self.assertFalse(is_alive(pid))

    def test_the_project_aborts_a_task(self):
        daemon = self.running()
        self.project.extra = "<result_abort><name>a</name></result_abort>\n"
        daemon.update(self.project)
        report = self.project.wait_report("a")
        self.assertEqual((report.state, report.exit_status), (6, 202))

    def test_a_task_that_is_killed_from_outside_is_restarted(self):
        daemon = self.running()
        pid = daemon.pid("a")
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: daemon.pid("a") != pid, "the restart")
        self.check_finishes_from_its_checkpoint(daemon)

    def test_a_temporary_exit_frees_the_core_and_shows_its_reason(self):
        project = self.mock_project()
        project.add_task("a", "postpone 3600 'waiting for the moon'")
        project.add_task("b")
        daemon = self.daemon(project, options={"ncpus": 1})
        self.assertEqual(project.wait_report("b").exit_status, 0)
        reason = wait_until(lambda: daemon.tasks()["a"].findtext("scheduler_wait_reason"))
        self.assertEqual(reason, "waiting for the moon")

    def test_a_task_goes_on_after_a_temporary_exit(self):
        self.check_finishes_from_its_checkpoint(self.running("say begun postpone 1 later await go"))

    def test_each_ending_is_reported_as_servers_expect(self):
        endings = {"finish 0": (5, 0), "finish 7": (3, 7), "exit 3": (3, 3), "signal 11": (3, 193)}
        project = self.mock_project()
        for number, script in enumerate(endings):
            project.add_version(f"app{number}")
            project.add_task(f"t{number}", script, app=f"app{number}")
        project.add_task("no_output", outputs=["out"])
        self.daemon(project, options={"ncpus": 5})
        reports = [project.wait_report(f"t{number}") for number in range(len(endings))]
        self.assertEqual([(each.state, each.exit_status) for each in reports], [*endings.values()])
        self.assertEqual(project.wait_report("no_output").state, 3)
        self.assertIn("-161", project.reports["no_output"].stderr)
