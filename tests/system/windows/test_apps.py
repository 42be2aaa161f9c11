"""Windows apps, from their start to their end."""
import time

from harness import PATIENCE, wait_until
from wine import WindowsTest


def size(path):
    return path.stat().st_size if path.exists() else 0


def wait_growing(path):
    before = size(path)
    wait_until(lambda: size(path) > before, f"{path.name} to grow")


def wait_still(path):
    def is_still():
        before = size(path)
        time.sleep(1)  # twenty beats
        return size(path) == before

    wait_until(is_still, f"{path.name} to stop growing")


class Starting(WindowsTest):
    def described(self, tail="", version=None, **options):
        """What the app says of itself."""
        project = self.mock_project()
        project.add_version(**(version or {}))
        project.add_task("a", f"describe {tail}".strip())
        daemon = self.daemon(project, start=False, options={"no_priority_change": 0})
        if options.get("unconfined"):
            daemon.write("gleaner.xml", f"<gleaner><project><url>{project.url}</url>"
                                        "<unconfined/></project></gleaner>")
        daemon.start()
        self.report = project.wait_report("a")
        return dict(line.split(": ", 1) for line in self.report.stderr.splitlines() if ": " in line)

    def test_an_app_has_idle_priority_no_administrator_and_paths_that_it_can_open(self):
        facts = self.described()
        self.assertEqual((facts["class"], facts["administrator"], facts["project_dir"]),
                         ("0x40", "0", "1"))

    def test_an_app_is_confined_to_its_files_and_has_a_temporary_directory(self):
        self.assertRegex(self.described()["temporary"], r"\\gleaner_tmp\\0\\$")
        self.assertFalse(self.daemons[0].log_lines("can use all the files"))

    def test_an_unconfined_wrapper_keeps_the_token_and_runs_below_normal(self):
        facts = self.described(version={"is_wrapper": 1}, unconfined=True)
        self.assertEqual((facts["class"], facts["administrator"]), ("0x4000", "1"))

    def test_arguments_arrive_as_the_project_wrote_them(self):
        tail = r'''say --in="a  b" say it's say C:\dir\ say "q\"r" say %PATH%|x^y'''
        facts = self.described(tail, version={"cmdline": "say last"})
        self.assertRegex(facts["line"], r"^\.\./\.\./projects/[\w.]+/app_program ")
        self.assertEqual(facts["line"].partition(" ")[2], f"describe {tail} say last")
        self.assertIn('--in=a  b\nit\'s\nC:\\dir\\\nq"r\n%PATH%|x^y\nlast\n', self.report.stderr)

    def test_a_batch_file_is_not_handed_to_a_shell(self):
        project = self.mock_project()
        project.add_version(program=b"@exit 0\r\n")
        version = project.versions["app"]
        version["file_info"] = project.add_file("run.bat", b"@exit 0\r\n", executable=1)
        version["app_version"]["file_ref"]["file_name"] = "run.bat"
        project.add_task("a", "& echo")
        self.daemon(project)
        self.assertEqual(project.wait_report("a").exit_status, -185)


class Ending(WindowsTest):
    def test_each_ending_is_reported_with_all_its_bits(self):
        endings = {"write out hello finish 0": (5, 0), "finish -108": (3, -108),
                   "exit 1000": (3, 1000), "crash 0xc0000005": (3, 0xc0000005 - 2 ** 32),
                   "crash 0x80000003": (3, 0x80000003 - 2 ** 32)}
        project = self.mock_project()
        for number, script in enumerate(endings):
            project.add_task(f"t{number}", script, app=f"app{number}", outputs=["out"])
        self.daemon(project, options={"ncpus": 5})
        reports = [project.wait_report(f"t{number}") for number in range(len(endings))]
        self.assertEqual([(each.state, each.exit_status) for each in reports], [*endings.values()])
        self.assertEqual(project.uploads["t0_out"], b"hello")
        self.assertRegex(reports[3].stderr, "0xc0000005.*access violation")

    def test_an_app_that_a_shutdown_ends_is_restarted(self):
        project = self.mock_project()
        project.add_task("a", "exit 0x40010004")
        daemon = self.daemon(project)
        wait_until(lambda: len(daemon.log_lines("will restart")) >= 2, "two restarts")
        self.assertEqual(project.reports, {})

    def test_an_app_that_hangs_is_kept_and_lends_its_cpu(self):
        project = self.mock_project()
        project.add_task("a", "checkpoint hang")
        project.add_task("b", "await go")
        daemon = self.daemon(project, options={"ncpus": 1})
        pid = daemon.pid("a")
        wait_until(lambda: "b" in daemon.running(), "the next task", patience=2 * PATIENCE)
        self.assertEqual(daemon.pid("a"), pid)

    def test_the_next_task_starts_when_the_last_says_that_it_has_finished(self):
        project = self.mock_project()
        for name in "ab":
            project.add_task(name, 'await soon say "called boinc_finish" await go')
        daemon = self.daemon(project, options={"ncpus": 1})
        daemon.release("a", "soon")
        daemon.wait_log("Starting task b")
        self.assertEqual(project.reports, {})

    def test_each_trickle_is_taken_as_it_is_written(self):
        project = self.mock_project()
        project.add_task("a", "trickle first await next trickle second await go")
        daemon = self.daemon(project)

        def sent():
            return " ".join("".join(message.itertext()) for request in project.requests
                            for message in request.iter("msg_from_host"))

        wait_until(lambda: "first" in sent(), "the first trickle")
        daemon.release("a", "next")
        wait_until(lambda: "second" in sent(), "the second trickle")


class Trees(WindowsTest):
    def running(self, script="", **options):
        """A daemon whose task "a" has a child, and has got past its checkpoint."""
        self.project = self.mock_project()
        self.project.add_task("a", f"say begun spawn 100 checkpoint {script} await go")
        daemon = self.daemon(self.project, **options)
        self.slot = daemon.slot("a")
        wait_growing(self.slot / "beats")
        wait_growing(self.slot / "child_beats")
        self.assertEqual(len(daemon.app_processes()), 2)
        return daemon

    def check_finishes_from_its_checkpoint(self, daemon):
        daemon.release("a")
        report = self.project.wait_report("a")
        self.assertEqual((report.exit_status, report.stderr.count("begun")), (0, 1))
        wait_until(lambda: not daemon.app_processes(), "the last process to end")
        wait_until(lambda: not self.slot.exists(), "the slot to be removed")

    def test_a_whole_tree_is_suspended_and_resumed(self):
        daemon = self.running(prefs={"leave_apps_in_memory": 1})
        pid = daemon.pid("a")
        daemon.do("set_run_mode", never="")
        for name in "beats", "child_beats":
            wait_still(self.slot / name)
        daemon.do("set_run_mode", auto="")
        for name in "beats", "child_beats":
            wait_growing(self.slot / name)
        self.assertEqual(daemon.pid("a"), pid)
        self.check_finishes_from_its_checkpoint(daemon)

    def test_a_child_counts_for_memory(self):
        daemon = self.running()
        wait_until(lambda: float(daemon.tasks()["a"].findtext(".//working_set_size")) > 100e6,
                   "the child's memory", patience=2 * PATIENCE)

    def test_no_process_outlives_a_daemon_that_is_killed(self):
        daemon = self.running()
        daemon.kill()
        wait_until(lambda: not daemon.app_processes(), "the apps to end")
        self.check_finishes_from_its_checkpoint(daemon.start())

    def test_an_app_that_ignores_an_abort_is_killed_with_its_child(self):
        daemon = self.running("deaf")
        daemon.do("abort_result", project_url=self.project.url, name="a")
        self.assertEqual(self.project.wait_report("a").exit_status, 203)
        wait_until(lambda: not daemon.app_processes(), "the last process to end")
