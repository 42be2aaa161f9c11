"""Crashes, failed writes and damaged databases lose no work and repeat none."""
import gzip
import os
import signal
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor

from harness import SystemTest, built, is_alive, wait_until


class EachWrite(SystemTest):
    """Fails each write of a task's life in turn: each flush, database write, sync, rename and mkdir."""

    def life(self, how, number):
        project = self.mock_project()
        task = project.add_task("a", "shell 'echo run >> $HOME/runs' copy in out fill packed 20000",
                                inputs={"in": "the input"}, outputs=["out", "packed"])
        task["file_info"][-1]["gzip_when_done"] = 1
        task["result"]["file_ref"][-1]["copy_file"] = 1

        def resend(hit):
            """As real servers do for a task that a host neither lists nor reports."""
            with project.lock:
                if b"<name>a</name>" not in hit.body and not project.reports and not project.waiting:
                    project.waiting.append(task)

        project.routes["cgi"] = resend
        daemon = self.daemon(project, start=False)
        tally = daemon.dir.with_suffix(".tally")
        env = {**daemon.env, "LD_PRELOAD": str(built("tests/system/failing_writes.so")),
               "FAIL_WRITE": str(number), "FAIL_HOW": how, "FAIL_TALLY": str(tally),
               "ASAN_OPTIONS": "verify_asan_link_order=0"}
        with daemon.log_path.open("ab") as log:
            first = subprocess.Popen(daemon.command(), stdout=log, stderr=log, env=env)
        self.addCleanup(first.kill)
        wait_until(lambda: project.reports or first.poll() is not None, f"write {number} ({how})")
        writes = tally.stat().st_size
        if project.reports:
            first.kill()
        first.wait()
        finished = any(daemon.dir.glob("slots/*/boinc_finish_called")) or project.uploads
        runs = daemon.project_dir(project.url) / ".home/runs"
        runs_before = runs.read_text() if finished and runs.exists() else None
        daemon.start().update(project)
        report = project.wait_report("a")
        daemon.wait_no_tasks()
        where = f"write {number} ({how}):\n{daemon.log()}"
        self.assertEqual((report.state, report.exit_status), (5, 0), where)
        self.assertEqual(project.uploads["a_out"], b"the input", where)
        self.assertEqual(gzip.decompress(project.uploads["a_packed"]),
                         bytes(i % 251 for i in range(20000)), where)
        if runs_before:
            self.assertEqual(runs.read_text(), runs_before, where)
        self.assertEqual(daemon.stop(), 0)
        return writes

    def each(self, how):
        writes = self.life(how, 0)
        self.assertGreater(writes, 30)
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda number: self.life(how, number), range(1, writes + 1)))

    def test_a_crash_before_any_write_loses_nothing(self):
        self.each("crash")

    def test_a_full_disk_at_any_write_loses_nothing(self):
        self.each("full")


class Crashes(SystemTest):
    def test_a_task_that_finishes_while_the_daemon_is_dead_is_not_run_again(self):
        project = self.mock_project()
        project.add_task("a", "say begun await go write out done", outputs=["out"])
        daemon = self.daemon(project)
        slot, pid = daemon.slot("a"), daemon.pid("a")
        daemon.kill()
        (slot / "go").touch()
        wait_until(lambda: not is_alive(pid), "the app to end")
        daemon.start()
        self.assertEqual(project.wait_report("a").stderr.count("begun"), 1)
        self.assertEqual(project.uploads["a_out"], b"done")

    def test_a_download_that_was_not_recorded_is_checked_without_leaving_its_place(self):
        project = self.mock_project()
        project.add_task("a", "await go")
        project.add_task("b", "copy sound one copy spoilt two", outputs=["one", "two"],
                         inputs={"sound": "text", "spoilt": "more"})
        daemon = self.daemon(project, options={"ncpus": 1})
        sound, spoilt = (daemon.project_dir(project.url) / name for name in ("b_sound", "b_spoilt"))
        daemon.wait_running("a")
        wait_until(lambda: len(daemon.log_lines("Finished download of b_")) == 2, "the downloads")
        daemon.kill()
        with sqlite3.connect(daemon.dir / "gleaner.db") as database:
            database.execute("UPDATE file SET present = 0")
        database.close()
        spoilt.write_text("less")
        last_renamed = sound.stat().st_ctime_ns
        daemon.start()
        wait_until(lambda: len(daemon.log_lines("Finished download of b_")) == 4, "the checks")
        self.assertEqual(sound.stat().st_ctime_ns, last_renamed)
        daemon.release("a")
        project.wait_report("b")
        self.assertEqual(project.uploads, {"b_one": b"text", "b_two": b"more"})

    def test_files_that_a_power_cut_emptied_are_not_trusted(self):
        project = self.mock_project()
        project.add_task("a", "await go copy in out", inputs={"in": "text"}, outputs=["out"])
        daemon = self.daemon(project)
        slot, pid = daemon.slot("a"), daemon.pid("a")
        daemon.kill()
        os.kill(pid, signal.SIGKILL)
        for path in slot / "in", slot / "out", slot / "boinc_finish_called", slot / "go":
            path.write_bytes(b"")
        (daemon.project_dir(project.url) / "a_out").write_bytes(b"")
        daemon.start()
        self.assertEqual(project.wait_report("a").exit_status, 0)
        self.assertEqual(project.uploads["a_out"], b"text")

    def test_an_app_that_lingers_after_its_finish_file_is_a_success(self):
        project = self.mock_project()
        project.add_task("a", "write out done write boinc_finish_called 0 shell 'sleep 1000'",
                         outputs=["out"])
        self.daemon(project)
        report = wait_until(lambda: project.reports.get("a"), "the report", patience=150)
        self.assertEqual((report.state, project.uploads["a_out"]), (5, b"done"))

    def test_what_an_app_leaves_running_is_killed(self):
        project = self.mock_project()
        project.add_task("a", "shell 'setsid sleep 1000 & echo $! > stray' await go")
        project.add_task("b", "await go")
        daemon = self.daemon(project)
        stray = daemon.slot("a") / "stray"
        pid = int(wait_until(lambda: stray.exists() and stray.read_text().strip()))
        daemon.wait_running("b")
        daemon.release("a")
        wait_until(lambda: not is_alive(pid), "the stray process to end")
        self.assertIn("b", daemon.running())


class DamagedDatabase(SystemTest):
    def prepare(self, tasks=1):
        self.project = self.mock_project()
        for number in range(tasks):
            self.project.add_task(f"t{number}", "await go write out done", outputs=["out"])
        daemon = self.daemon(self.project)
        daemon.wait_running("t0")
        self.project.wait_requests(2)
        self.database = daemon.dir / "gleaner.db"
        return daemon

    def crash(self, daemon):
        daemon.kill()
        with sqlite3.connect(self.database) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        database.close()

    def assert_same_host(self, daemon, damaged):
        self.assert_starts_as_the_same_host(daemon, self.project)
        self.assertEqual((daemon.dir / "gleaner.db.damaged1").read_bytes(), damaged)
        self.assertEqual(len(daemon.log_lines("was damaged")), 1)

    def test_after_an_orderly_exit_everything_is_rebuilt(self):
        daemon = self.prepare()
        daemon.stop()
        self.database.write_bytes(b"rubbish" * 1000)
        self.assert_same_host(daemon, b"rubbish" * 1000)
        daemon.release("t0")
        self.assertEqual(self.project.wait_report("t0").exit_status, 0)

    def test_with_nothing_readable_the_host_keeps_its_identity(self):
        daemon = self.prepare()
        self.crash(daemon)
        self.database.write_bytes(b"rubbish" * 1000)
        self.assert_same_host(daemon, b"rubbish" * 1000)

    def test_a_bad_page_costs_only_its_rows(self):
        daemon = self.prepare(tasks=600)
        self.crash(daemon)
        data = bytearray(self.database.read_bytes())
        page = data.index(b"t300_wu") // 4096 * 4096
        data[page:page + 4096] = b"\xff" * 4096
        self.database.write_bytes(data)
        self.assert_same_host(daemon, data)
        kept = daemon.tasks()
        self.assertTrue({"t0", "t599"} <= kept.keys() and "t300" not in kept)
        self.assertGreater(len(kept), 530)

    def test_a_newer_format_is_refused_and_left_alone(self):
        daemon = self.prepare()
        daemon.stop()
        with sqlite3.connect(self.database) as database:
            database.execute("PRAGMA user_version = 99")
        database.close()
        before = self.database.read_bytes()
        run = subprocess.run(daemon.command(), capture_output=True, text=True, timeout=60)
        self.assertEqual(run.returncode, 1)
        self.assertIn("format 99", run.stderr)
        self.assertEqual(self.database.read_bytes(), before)
