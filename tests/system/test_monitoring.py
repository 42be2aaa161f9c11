"""The monitor, device time and /metrics, in the daemon."""
from harness import SystemTest, wait_until
from harness.control import Boinccmd


def counts(boinccmd):
    return {row["name"]: row for row in boinccmd.json("--monitor")["operations"] if row["project"]}


class Monitor(SystemTest):
    def test_the_counts_are_what_the_demo_project_saw(self):
        project = self.demo_project(cpu=3, ballast=1)
        daemon = self.daemon(project)
        self.assertEqual(len(project.wait_verdicts(3)), 3)
        daemon.wait_no_tasks()
        boinccmd = Boinccmd(daemon)
        boinccmd("--set_network_mode", "never")
        wait_until(lambda: all(row["calls"] == row["completed"] for row in counts(boinccmd).values()))
        ours, theirs = counts(boinccmd), project.totals()
        self.assertEqual(ours["call_scheduler"]["calls"], theirs["scheduler requests"])
        self.assertEqual(ours["transfer"]["calls"], theirs["downloads"] + theirs["uploads"])
        self.assertEqual(ours["transfer"]["bytes"], theirs["file bytes"])
        self.assertEqual([ours[name]["calls"] for name in ("start", "task_succeeded")], [3, 3])
        self.assertGreater(ours["call_scheduler"]["bytes"], 0)
        self.assertEqual(sum(row["errors"] for row in ours.values()), 0)

    def test_it_is_switched_while_a_task_runs(self):
        project = self.mock_project()
        project.add_task("a", "await go")
        daemon = self.daemon(project)
        boinccmd = Boinccmd(daemon)
        daemon.wait_running("a")
        for _ in range(2):
            self.assertIn("The monitor is off", boinccmd("--monitor", "off"))
        daemon.release("a")
        self.assertEqual(project.wait_report("a").exit_status, 0)
        self.assertRegex(boinccmd("--monitor", "on"), r"(?s)is on.* run +start +1 +1 +0 ")
        self.assertNotIn("collect", counts(boinccmd))


class DeviceTime(SystemTest):
    def test_it_is_in_the_status_in_json_and_in_the_log(self):
        project = self.mock_project()
        project.add_task("a", "await go")
        daemon = self.daemon(project)
        boinccmd = Boinccmd(daemon)
        daemon.wait_running("a")
        wait_until(lambda: "% starved" in boinccmd("--status"), "the idle CPU to count")
        boinccmd("--set_run_mode", "never")
        wait_until(lambda: "% suspended (user request)" in boinccmd("--status"), "the suspension")
        status = boinccmd.json("--status")
        parts = status["devices"][0]["time"]
        self.assertAlmostEqual(sum(part["seconds"] for part in parts), status["elapsed"], 4)
        self.assertLessEqual({"busy", "initial_idle", "starved", "suspended"},
                             {part["state"] for part in parts})
        daemon.stop()
        self.assertEqual(len(daemon.log_lines(r"Device time over \w+; CPU: [\d.]+% busy, ")), 1)
