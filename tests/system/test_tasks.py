"""A task's life under a real daemon."""
from harness import SystemTest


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
