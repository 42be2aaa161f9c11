"""The demo project and its apps."""
from harness import SystemTest


class Project(SystemTest):
    def test_a_batch_is_fetched_computed_and_checked(self):
        project = self.demo_project(cpu=3)
        daemon = self.daemon(project)
        self.assertEqual(project.wait_verdicts(3), {f"cpu_{n}": "right" for n in (1, 2, 3)})
        self.assertIn("664,579 primes", project.output.read_text())  # those below ten million
        daemon.wait_no_tasks()
