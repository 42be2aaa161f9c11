"""The service, which computes with no user in its session."""
from harness import wait_until
from wine import HELPERS, Service, WindowsTest, wine


class TheService(WindowsTest):
    daemon_class = Service

    def test_it_computes_across_a_restart_and_refuses_an_unknown_authority(self):
        demo = self.demo_project(cpu=2, pause=0.3)
        service = self.daemon(options={"no_priority_change": 0})
        stranger = self.mock_project(tls=True)  # made after the service was given its bundle
        service.boinccmd("--project_attach", demo.url, demo.key)
        service.attach(stranger)

        checkpoint = service.slot("cpu_1") / "checkpoint"
        wait_until(checkpoint.exists, "a checkpoint")
        service.do("set_run_mode", never="")
        wait_until(lambda: not service.running(), "the suspension")
        service.stop()
        self.assertEqual(service.app_processes(), [])
        steps = checkpoint.read_text().split()[0]

        service.start().do("set_run_mode", auto="")
        errors = service.slot("cpu_1") / "stderr.txt"
        wait_until(lambda: f"Resuming after step {steps}\n" in errors.read_text(), "the restart")
        self.assertEqual(demo.wait_verdicts(2), {"cpu_1": "right", "cpu_2": "right"})

        service.wait_log("certificate is not trusted")
        self.assertEqual(stranger.hits, [])

    def test_it_sees_input_in_any_session_and_says_when_it_cannot(self):
        project = self.mock_project()
        project.add_task("a", "await go")
        service = self.daemon(project, prefs={"run_if_user_active": 0, "idle_time_to_run": 0.05})
        self.addCleanup(wine, HELPERS / "stage_input.exe", "never")
        service.wait_log("cannot be watched")
        service.wait_running("a")
        wine(HELPERS / "stage_input.exe", "now")
        service.wait_log("Suspending computation.*in use")
        service.wait_log("Resuming computation")
