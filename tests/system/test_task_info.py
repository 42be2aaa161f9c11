"""What boinccmd tells of one task, and what it can order for it."""
import re
import sqlite3
from contextlib import closing

from harness import SystemTest, wait_until
from harness.control import Boinccmd

LOADER = "'echo app: error while loading shared libraries: libgfortran.so.5: cannot open shared object file >&2'"


class Failures(SystemTest):
    def test_the_cause_and_the_stderr_outlast_the_report_and_a_restart(self):
        project = self.mock_project()
        project.add_task("lacks", f"shell {LOADER} exit 127")
        project.add_task("crashes", "say falling signal 11")
        project.add_task("forgets", outputs=["out"])
        project.add_task("works", "say private")
        daemon = self.daemon(project)
        for name in "lacks", "crashes", "forgets", "works":
            project.wait_report(name)
        daemon.wait_no_tasks()
        boinccmd = Boinccmd(daemon.restart())
        for name, cause in [("lacks", "its app needs the library libgfortran.so.5, which this host lacks"),
                            ("crashes", "its app crashed, by using memory that is not its own"),
                            ("forgets", "it did not write its output forgets_out")]:
            info = boinccmd.json("--task_info", "Mock", name)
            self.assertEqual((info["stage"], info["outcome"], info["cause"]), ("reported", "failure", cause))
            self.assertIn(f"Task {name} failed: {cause}", daemon.notices())
            self.assertIn(f"Task {name} failed: {cause}", boinccmd("--get_messages"))
        self.assertRegex(boinccmd("--task_info", "Mock", "crashes"), r"(?s)Outcome +failed\n.*stderr\n.*falling")
        self.assertEqual(boinccmd.json("--task_info", project.url, "works")["outcome"], "success")
        self.assertEqual({alert["task"] for alert in boinccmd.json("--status")["alerts"]},
                         {"lacks", "crashes", "forgets"})
        self.assertIn("nothing: no such task", boinccmd.fail("--task_info", "Mock", "nothing")[1])
        self.assertIn('no project called "Other"', boinccmd.fail("--task_info", "Other", "lacks")[1])
        boinccmd("--project", "Mock", "detach")
        wait_until(lambda: not daemon.projects(), "the project to go")
        self.assertIn("libgfortran", boinccmd("--task_info", "Mock", "lacks"))

    def test_only_the_latest_failures_keep_their_stderr(self):
        daemon = self.daemon()
        daemon.stop()
        with closing(sqlite3.connect(daemon.dir / "gleaner.db")) as database, database:
            database.executemany("INSERT INTO history (id, stderr_tail) VALUES (?, 'text')",
                                 [(number,) for number in range(1, 1101)])
            self.assertEqual(database.execute("SELECT min(id), count(*) FROM history WHERE stderr_tail NOT NULL")
                             .fetchone(), (101, 1000))

    def test_the_history_is_in_the_order_of_completion(self):
        holds, prompt = self.mock_project(name="Holds"), self.mock_project(name="Prompt")
        holds.add_task("early", "await go")
        prompt.add_task("late", "await go")
        daemon = self.daemon(holds, prompt)
        daemon.wait_running("early")
        holds.routes["cgi"] = lambda _: "<scheduler_reply><project_is_down/></scheduler_reply>"
        daemon.release("early")
        daemon.wait_log("The project is down")
        daemon.release("late")
        wait_until(lambda: "late" not in daemon.tasks(), "the acknowledgement")
        self.assertEqual([task["name"] for task in Boinccmd(daemon).json("--history")["tasks"]], ["early", "late"])


class Orders(SystemTest):
    def queue(self, *scripts, **workunit):
        self.project = self.mock_project()
        for number, script in enumerate(scripts):
            self.project.add_task(f"t{number}", script, inputs={"in": "12345"}, outputs=["out"], workunit=workunit)
        daemon = self.daemon(self.project, options={"ncpus": 1})
        wait_until(lambda: {task.findtext("state") for task in daemon.tasks().values()} == {"2"}, "the downloads")
        self.first = wait_until(lambda: next(iter(daemon.running()), None), "a task to run")
        return daemon, Boinccmd(daemon)

    def test_a_running_task_is_described(self):
        daemon, boinccmd = self.queue("say hello memory 20 spin 0.1 checkpoint fraction 0.5 await go")

        def info():
            found = boinccmd.json("--task_info", "Mock", "t0")
            return found["fraction_done"] == 0.5 and found["checkpoint_elapsed_time"] > 0 and found["memory"] > 2e7 and found

        found = wait_until(info, "the task's figures")
        self.assertEqual((found["stage"], found["app_name"], found["cpus"], found["time_limit"], found["disk_limit"]),
                         ("running", "app", 1, 1e5, 1e9))
        self.assertEqual([(file["role"], file["name"], file["state"]) for file in found["files"]],
                         [("program", "app_program", "present"), ("input", "t0_in", "present"),
                          ("output", "t0_out", "to_come")])
        self.assertEqual(found["pid"], daemon.pid("t0"))
        self.assertRegex(boinccmd("--task_info", "Mock", "t0"), r"(?s)Progress +50\.0%.*input +t0_in +5 B.*hello")

    def test_a_task_runs_next_also_after_a_restart(self):
        daemon, boinccmd = self.queue(*["await go write out x"] * 4)
        last = max(set(daemon.tasks()) - {self.first})
        boinccmd("--task", "Mock", last, "run_next")
        self.assertIn("it runs next", boinccmd.json("--task_info", "Mock", last)["reason"]["text"])
        self.assertEqual(list(daemon.running()), [self.first])
        daemon.release(self.first)
        self.project.wait_report(self.first)
        self.assertEqual(list(wait_until(daemon.running)), [last])
        self.assertTrue(Boinccmd(daemon.restart()).json("--task_info", "Mock", last)["runs_next"])
        boinccmd("--task", "Mock", last, "run_in_turn")
        self.assertFalse(boinccmd.json("--task_info", "Mock", last)["runs_next"])

    def test_a_task_is_suspended_at_its_checkpoint_and_loses_nothing(self):
        daemon, boinccmd = self.queue("say once await go spin 0.1 checkpoint await end write out x")
        boinccmd("--task", "Mock", "t0", "suspend_at_checkpoint")
        self.assertIn("running, until its next checkpoint", boinccmd("--task_info", "Mock", "t0"))
        daemon.release("t0")

        def is_at_rest():
            found = boinccmd.json("--task_info", "Mock", "t0")
            return found["suspended"] and not found["pid"] and not found["suspends_at_checkpoint"]

        wait_until(is_at_rest, "the process to go")
        boinccmd("--task", "Mock", "t0", "resume")
        daemon.release("t0", "end")
        self.assertEqual(self.project.wait_report("t0").stderr.count("once"), 1)

    def test_raised_limits_hold_and_are_kept(self):
        daemon, boinccmd = self.queue("await go fill out 3000000 await end", rsc_disk_bound=2 << 20)

        def limits():
            found = boinccmd.json("--task_info", "Mock", "t0")
            return found["time_limit"], found["disk_limit"]

        boinccmd("--task", "Mock", "t0", "raise_time_limit")
        boinccmd("--task", "Mock", "t0", "raise_disk_limit", "50 MB")
        self.assertEqual(limits(), (2e5, 50 << 20))
        boinccmd("--task", "Mock", "t0", "raise_time_limit", "10d")
        for words, complaint in [(["raise_time_limit", "1h"], "is 10d00h already"), (["raise_disk_limit", "500"], "not a size"),
                                 (["raise_time_limit", "soon"], "not a duration"), (["abort", "1h"], "not expected")]:
            self.assertIn(complaint, boinccmd.fail("--task", "Mock", "t0", *words)[1])
        daemon.restart()
        self.assertEqual(limits(), (864000, 50 << 20))
        daemon.release("t0")
        daemon.release("t0", "end")
        self.assertEqual(self.project.wait_report("t0").exit_status, 0)

    def test_one_request_acts_on_many_and_lists_are_sorted(self):
        daemon, _ = self.queue(*["await go"] * 12)

        def find(**fields):
            return [re.sub("t", "", found.findtext("result/name")) for found in daemon.rpc("find_results", **fields).iter("found")]

        self.assertEqual(daemon.rpc("suspend_result", project_url=self.project.url, name=["t2", "gone", "t11"]).findtext("count"), "2")
        self.assertEqual(find(stage="suspended", sort="name"), ["2", "11"])
        self.assertEqual(find(sort="name", descending=1, offset=1, limit=3), ["10", "9", "8"])
        self.assertIn("can be sorted by", daemon.rpc("find_results", sort="colour").findtext("error"))
