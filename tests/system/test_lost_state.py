"""A database that is older than the disk, missing, read-only or damaged in a few bits."""
import contextlib
import random
import shutil
import sqlite3
import subprocess
import tarfile
from concurrent.futures import ThreadPoolExecutor

from harness import PATIENCE, SOURCE, SystemTest, wait_until
from harness.control import Boinccmd


def database_files(daemon):
    return list(daemon.dir.glob("gleaner.db*"))


@contextlib.contextmanager
def editing(daemon):
    with contextlib.closing(sqlite3.connect(daemon.dir / "gleaner.db")) as database, database:
        yield database


class OlderDatabase(SystemTest):
    SCRIPT = "shell 'echo {0} > state' say begun checkpoint await go copy state out"

    def start(self, names):
        self.project = self.mock_project()
        self.project.resends = True
        for name in names:
            self.project.add_task(name, self.SCRIPT.format(name), outputs=["out"])
        return self.daemon(self.project, options={"ncpus": 1})

    def finish(self, daemon, name):
        daemon.release(name)
        report = self.project.wait_report(name)
        self.assertEqual((report.state, self.project.uploads[f"{name}_out"]), (5, f"{name}\n".encode()))
        return report

    def assert_same_host(self, daemon):
        self.assert_starts_as_the_same_host(daemon, self.project)
        self.assertEqual(len([text for text in daemon.notices() if "gleaner.db was" in text]), 1)

    def test_a_slot_is_used_only_for_the_task_that_it_names(self):
        daemon = self.start("a")
        slot = daemon.slot("a")
        daemon.stop()
        older = (daemon.dir / "gleaner.db").read_bytes()
        self.finish(daemon.start(), "a")
        wait_until(lambda: not slot.exists(), "the slot to be free")
        self.project.add_task("b", self.SCRIPT.format("b"), outputs=["out"])
        daemon.update(self.project)
        wait_until((slot / "script_place").exists, "b's checkpoint in a's slot")
        daemon.kill()
        daemon.kill_apps()
        for path in database_files(daemon):
            path.unlink()
        (daemon.dir / "gleaner.db").write_bytes(older)
        del self.project.uploads["a_out"], self.project.reports["a"]

        self.assert_same_host(daemon)
        for _ in "ab":
            name = wait_until(lambda: [name for name in daemon.running() if name not in self.project.reports])
            self.assertEqual(self.finish(daemon, name[0]).stderr.count("begun"), 1)

    def test_a_database_that_is_missing_empty_or_garbled_costs_neither_the_host_nor_a_checkpoint(self):
        for spoil in (lambda path: path.unlink(), lambda path: path.write_bytes(b""),
                      lambda path: path.name.endswith("-wal") and path.write_bytes(b"\x55" * 50000)):
            daemon = self.start("a")
            wait_until((daemon.slot("a") / "script_place").exists)
            self.project.wait_requests(2)
            daemon.kill()
            daemon.kill_apps()
            for path in database_files(daemon):
                spoil(path)
            self.assert_same_host(daemon)
            self.assertEqual(self.finish(daemon, "a").stderr.count("begun"), 1)

    def test_a_database_that_is_deleted_while_the_daemon_runs_is_made_again(self):
        daemon = self.start("ab")
        daemon.wait_running("a")
        for path in database_files(daemon):
            path.unlink()
        self.finish(daemon, "a")
        daemon.kill()
        self.project.resends = False
        self.finish(daemon.start(), "b")

    def test_a_database_that_is_read_only_at_the_start_is_written_once_it_can_be(self):
        daemon = self.start("a")
        daemon.wait_running("a")
        daemon.stop()
        (daemon.dir / "gleaner.db").chmod(0o400)
        daemon.leave_root().start().wait_log("Work is paused")
        (daemon.dir / "gleaner.db").chmod(0o600)
        daemon.wait_log("work resumes")
        self.finish(daemon, "a")
        self.assertEqual(len(daemon.log_lines("Work is paused")), 1)

    def test_a_clock_that_was_set_ahead_drops_no_task_after_a_restart(self):
        daemon = self.start("ab")
        daemon.wait_running("a")
        daemon.stop()
        with editing(daemon) as database:  # as if it had seen the step, or had slept through it
            database.execute("UPDATE task SET report_deadline = report_deadline - 30 * 86400")
            database.execute("UPDATE machine SET now = now - 20 * 86400, clock_doubt = 10 * 86400")
        self.project.server.RequestHandlerClass = type(
            "Late", (self.project.server.RequestHandlerClass,),
            {"date_time_string": lambda _: "Mon, 01 Jan 2001 00:00:00 GMT"})
        daemon.start()
        for name in "ab":
            self.finish(daemon, name)


class FlippedBits(SystemTest):
    def test_every_start_succeeds_and_no_task_is_changed(self):
        project = self.mock_project()
        for number in range(20):
            project.add_task(f"t{number}", f"await go say {number}", inputs={"in": "x"}, outputs=["out"])
        daemon = self.daemon(project, options={"ncpus": 1})
        wait_until(lambda: len(daemon.log_lines("Finished download")) == 21, "the downloads")
        daemon.stop()
        for name in "projects", "slots":
            shutil.rmtree(daemon.dir / name)
        for path in daemon.dir.glob("client_state*"):
            path.unlink()
        sound = (daemon.dir / "gleaner.db").read_bytes()
        used = [place for place, byte in enumerate(sound) if byte]
        query = "SELECT name, command_line, report_deadline, completed_time, failure FROM task"
        with editing(daemon) as database:
            tasks = set(database.execute(query))

        def try_seed(seed):
            chance, data = random.Random(seed), bytearray(sound)
            for _ in range(chance.randint(1, 16)):
                place = chance.choice(used) if seed % 2 else chance.randrange(len(data))
                data[place] ^= 1 << chance.randrange(8)
            try_data(seed, data)

        def try_data(seed, data):
            copy = shutil.copytree(daemon.dir, self.tmp / f"copy{seed}")
            (copy / "gleaner.db").write_bytes(data)
            done = subprocess.run([daemon.program, "--dir", copy, "--no_gui_rpc", "--show_projects"],
                                  capture_output=True, text=True, errors="replace", timeout=PATIENCE)
            self.assertEqual(done.returncode, 0, f"seed {seed}: {done.stderr}")
            self.assertIn("<hostid>1</hostid>", (copy / "client_state.xml").read_text(errors="replace"), seed)
            with contextlib.closing(sqlite3.connect(copy / "gleaner.db")) as database:
                kept = set(database.execute(query))
            self.assertEqual(kept - tasks, set(), f"seed {seed}")
            shutil.rmtree(copy)

        # A flipped space in the schema must not hide a flipped bit in a task.
        changed = sound.replace(b"go say 1", b"go s`y 1")
        for before, flipped in (b"owner", b"0"), (b"INTEGER,", b"\xa0"), (b'"wu_name" TEXT,', b"\xa0"):
            space = changed.index(before + b" ", changed.index(b"CREATE TABLE task ")) + len(before)
            try_data(f"at{space}", changed[:space] + flipped + changed[space + 1:])
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(try_seed, range(200)))


class FormatOne(SystemTest):
    """format1/README.md says what these directories hold."""

    def open(self, archive):
        project = self.mock_project(url="http://format1.test/")
        daemon = self.daemon(start=False)
        with tarfile.open(SOURCE / "tests/system/format1" / archive) as files:
            files.extractall(daemon.dir)
        daemon.write_config({"ncpus": 1, **project.as_proxy})
        daemon.start()
        self.assertEqual(daemon.log_lines("damaged|missing|dropped|run again"), [])
        self.assertEqual(set(daemon.tasks()), {"finished", "running", "queued", "suspended"})
        self.assertIn("acknowledged", Boinccmd(daemon)("--history"))
        self.assertEqual(daemon.rpc("get_cc_status").findtext(".//network_mode"), "3")
        self.assertIsNotNone(daemon.tasks()["suspended"].find("suspended_via_gui"))

        daemon.do("set_network_mode", auto={})
        daemon.do("resume_result", project_url=project.url, name="suspended")
        daemon.release("running")
        for name in "finished", "running", "queued", "suspended":
            report = project.wait_report(name)
            self.assertEqual((report.state, report.stderr.count("begun")), (5, 1), name)
            self.assertEqual(project.uploads[f"{name}_out"], name.encode())
        self.assertEqual({request.findtext("hostid") for request in project.requests}, {"1"})
        self.assertLess(int(project.requests[0].findtext("rpc_seqno")), 10)
        self.assertEqual([hit.path for hit in project.hits if "download" in hit.path], [])

    def test_a_directory_that_was_left_in_order(self):
        self.open("stopped.tar.gz")

    def test_a_directory_that_was_left_by_a_kill(self):
        self.open("killed.tar.gz")
