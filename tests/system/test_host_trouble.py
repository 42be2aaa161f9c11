"""Trouble with the host, its disk or its clock costs no task and does not stop the daemon."""
import os
import re
import resource
import shutil
import socket
import subprocess

from harness import PATIENCE, SystemTest, wait_until
from harness.control import BOINCCMD, Boinccmd


class WithQueue(SystemTest):
    def start(self, first="await go", others=2, script="copy in out"):
        """Task "first" runs on the only CPU, and the others wait with their files on hand."""
        self.project = self.mock_project()
        self.project.add_task("first", first, outputs=["out"] if "out" in first else [])
        self.names = [f"t{number}" for number in range(others)]
        for name in self.names:
            self.project.add_task(name, script, inputs={"in": name}, outputs=["out"])
        daemon = self.daemon(self.project, start=False, options={"ncpus": 1}).leave_root().start()
        self.gate = daemon.slot("first") / "go"
        wait_until(lambda: len(daemon.log_lines("Finished download")) == others + 1, "the downloads")
        self.files = daemon.project_dir(self.project.url)
        return daemon

    def assert_all_right(self):
        self.assertEqual(self.project.wait_report("first").exit_status, 0)
        for name in self.names:
            report = self.project.wait_report(name)
            self.assertEqual((report.state, self.project.uploads[f"{name}_out"]), (5, name.encode()))


class Shortages(WithQueue):
    def test_tasks_wait_while_no_process_is_to_be_had(self):
        daemon = self.start(others=8)
        limit = ["prlimit", "--pid", str(daemon.process.pid)]
        subprocess.run([*limit, "--nproc=1:"], check=True, **daemon.popen)
        self.gate.touch()
        daemon.wait_log("short of processes")
        self.assertIn("Resource temporarily unavailable", Boinccmd(daemon)("--why"))
        wait_until(lambda: len(daemon.log_lines("Starting task t")) > 2, "further tries")
        self.assertEqual(len([text for text in daemon.notices() if "short of processes" in text]), 1)
        subprocess.run([*limit, f"--nproc={resource.getrlimit(resource.RLIMIT_NPROC)[0]}:"], check=True,
                       **daemon.popen)
        self.assert_all_right()
        self.assertEqual(len(daemon.log_lines("short of processes")), 1)

    def test_a_start_with_too_few_descriptors_or_processes_says_so(self):
        for limit, hint in ("--nofile=8", "ulimit -n"), ("--nproc=12", "ulimit -u"):
            daemon = self.daemon(start=False).leave_root()
            done = subprocess.run(["prlimit", limit, *daemon.command()], capture_output=True, text=True,
                                  timeout=PATIENCE, env={**daemon.env, "ASAN_OPTIONS": "detect_leaks=0"},
                                  **daemon.popen)
            self.assertEqual((done.returncode, hint in done.stderr), (1, True), done.stderr)


class SpoiltFiles(WithQueue):
    def test_a_program_that_lost_its_execute_bit(self):
        self.start()
        (self.files / "app_program").chmod(0o200)
        self.gate.touch()
        self.assert_all_right()

    def test_a_program_that_is_damaged_at_the_same_size(self):
        self.start()
        program = self.files / "app_program"
        size, owner = program.stat().st_size, program.stat().st_uid
        program.unlink()
        program.write_bytes(bytes(size))
        os.chown(program, owner, -1)
        self.gate.touch()
        self.assert_all_right()

    def test_an_input_that_changes_at_the_same_size(self):
        self.start()
        before = (self.files / "t1_in").stat()
        (self.files / "t1_in").write_text("XX")
        os.utime(self.files / "t1_in", ns=(before.st_atime_ns, before.st_mtime_ns))
        self.gate.touch()
        self.assert_all_right()

    def test_a_project_directory_that_is_read_only(self):
        self.start(first="await go write out done")
        self.files.chmod(0o555)
        self.gate.touch()
        self.assert_all_right()
        self.assertEqual(self.project.uploads["first_out"], b"done")

    def test_slots_that_are_deleted_under_a_task(self):
        daemon = self.start(first="shell 'until test -e $HOME/../gate; do sleep 0.1; done' write out done")
        slots = daemon.dir / "slots"
        wait_until(lambda: shutil.rmtree(slots, ignore_errors=True) or not slots.exists(), "the app to stop writing")
        (self.files / "gate").touch()
        self.assert_all_right()
        self.assertEqual(self.project.uploads["first_out"], b"done")

    def test_slots_that_an_app_leaves_unreadable_or_deep_are_emptied(self):
        mess = "mkdir -p a/b c/d; touch a/b/f; chmod 000 a/b a; chmod 311 c; mkdir -p $(seq -s / 300)"
        daemon = self.start(first=f"shell '{mess}' await go")
        self.gate.touch()
        self.assert_all_right()
        wait_until(lambda: not list((daemon.dir / "slots").iterdir()), "the slots to go")
        self.assertEqual(daemon.log_lines("out of use"), [])


class ChangedFiles(SystemTest):
    def test_an_input_that_changes_under_a_task_is_fetched_again_if_the_project_asks_for_checks(self):
        project = self.mock_project()
        project.extra = "<verify_files_on_app_start/>\n"
        project.add_task("a", "await go copy in out", inputs={"in": "right"}, outputs=["out"])
        daemon = self.daemon(project)
        slot = daemon.slot("a")
        (daemon.project_dir(project.url) / "a_in").write_text("wrong")
        (slot / "go").touch()
        wait_until(lambda: len(daemon.log_lines("Starting task a")) == 2, "a second run")
        daemon.release("a")
        self.assertEqual((project.wait_report("a").state, project.uploads["a_out"]), (5, b"right"))

    def test_each_task_gets_its_own_content_of_a_name_that_the_server_uses_twice(self):
        project = self.mock_project()

        def add(name, content):
            task = project.add_task(name, "await go copy in out", inputs={"in": content}, outputs=["out"])
            task["file_info"][0].update(name="shared", sticky=1, executable=1)
            task["workunit"]["file_ref"][0]["file_name"] = "shared"

        add("a", "first")
        daemon = self.daemon(project, options={"fetch_on_update": 1})
        daemon.wait_running("a")
        add("b", "other")
        daemon.update(project)
        for name in "ba":
            daemon.release(name)
        daemon.wait_no_tasks()
        add("c", "third")
        daemon.update(project)
        daemon.release("c")
        project.wait_report("c")
        self.assertEqual(project.uploads, {"a_out": b"first", "b_out": b"other", "c_out": b"third"})


class DiskLimit(SystemTest):
    def test_no_more_is_fetched_than_fits(self):
        project = self.mock_project()

        def send_one_that_fits(hit):
            share, used = (float(re.search(rb"<%s>([^<]*)" % name, hit.body)[1])
                           for name in (b"d_project_share", b"d_boinc_used_project"))
            if share - used >= 20e6 and not project.waiting:
                project.add_task(f"t{len(project.sent)}", "await go", inputs={"in": bytes(20_000_000)})

        project.routes["cgi"] = send_one_that_fits
        daemon = self.daemon(project, prefs={"disk_max_used_gb": 0.05})
        daemon.wait_running("t1")
        wait_until(lambda: "leave no room" in Boinccmd(daemon)("--why"), "the reason")
        self.assertIn("disk_max_used_gb", Boinccmd(daemon)("--why"))
        before = len(project.requests)
        daemon.update(project)
        project.wait_requests(before + 1)
        self.assertEqual((len(project.sent), len(daemon.log_lines("No more tasks fit"))), (2, 1))
        daemon.release("t0")
        daemon.wait_running("t2")


class Process(SystemTest):
    def test_work_goes_on_while_nobody_reads_standard_output(self):
        project = self.mock_project()
        project.add_task("a", "write out done", outputs=["out"])
        daemon = self.daemon(project, start=False)
        reader, writer = os.pipe()
        self.addCleanup(os.close, reader)
        os.set_blocking(writer, False)
        while True:
            try:
                os.write(writer, bytes(4096))
            except BlockingIOError:
                break
        os.set_blocking(writer, True)
        daemon.process = subprocess.Popen(daemon.command(), stdout=writer, env=daemon.env)
        os.close(writer)
        self.assertEqual(project.wait_report("a").state, 5)
        text = b""
        while b"Computation for task a finished" not in text:
            text += os.read(reader, 1 << 16)

    def test_a_port_that_is_about_to_be_free_is_waited_for(self):
        daemon = self.daemon(start=False)
        with socket.create_server(("127.0.0.1", daemon.port)):
            daemon.launch()
            wait_until((daemon.dir / "gleaner.db-wal").exists, "the start")
        daemon.wait_log("No project is attached")

    def test_a_watch_whose_reader_goes_away_ends_in_order(self):
        daemon = self.daemon()
        hosts = self.tmp / "hosts"
        hosts.write_text(f"127.0.0.1:{daemon.port} password\n" * 20)
        watcher = subprocess.Popen([BOINCCMD, "--hosts", hosts, "--watch", "--status"], restore_signals=False,
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        watcher.stdout.readline()
        watcher.stdout.close()
        self.assertGreater(watcher.wait(PATIENCE), 0)
        with watcher.stderr:
            self.assertIn("standard output", watcher.stderr.read())

    def test_a_huge_command_line_is_refused_and_costs_only_its_tasks(self):
        project = self.mock_project()
        project.add_task("huge", "say " + "x" * 1_000_000)
        project.add_task("sound")
        daemon = self.daemon(project)
        self.assertEqual(project.wait_report("sound").state, 5)
        self.assertEqual(len(daemon.log_lines("huge is refused: its command_line is longer than 128 kB")), 1)
