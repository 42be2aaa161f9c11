"""client_state.xml while the daemon runs, and people's edits to it."""
import contextlib
import ctypes
import os
import re
import shutil
import sqlite3
import xml.etree.ElementTree as ET

from harness import SystemTest, built, to_xml, wait_until


def text_of(daemon):
    path = daemon.dir / "client_state.xml"
    return path.read_text() if path.exists() else "<client_state/>"


def slots_in(daemon):
    """The slot of each task that the file has as started."""
    return {task.findtext("result_name"): task.findtext("slot")
            for task in ET.fromstring(text_of(daemon)).iter("active_task")}


def bounds(daemon):
    return {unit.findtext("name"): float(unit.findtext("rsc_disk_bound"))
            for unit in daemon.rpc("get_state").iter("workunit")}


def edit(daemon, old, new):
    text = text_of(daemon)
    assert re.search(old, text), old
    daemon.write("client_state.xml", re.sub(old, new, text, count=1))


class WhileItRuns(SystemTest):
    def test_it_follows_projects_and_tasks_and_holds_no_key(self):
        project = self.mock_project()
        project.add_task("a", "await go")
        daemon = self.daemon(project)
        wait_until(lambda: "a" in slots_in(daemon), "the task in the file")
        state = ET.fromstring(text_of(daemon))
        self.assertEqual([state.findtext(f"project/{tag}") for tag in ("project_name", "hostid")],
                         ["Mock", "1"])
        self.assertNotIn(project.key, text_of(daemon))
        daemon.release("a")
        wait_until(lambda: "<result>" not in text_of(daemon), "the task to leave the file")

    def test_a_wallet_finds_the_account_by_plain_search(self):
        account = {"team_name": "Gridcoin", "email_hash": "e" * 32, "cross_project_id": "c" * 32,
                   "external_cpid": "d" * 32, "user_expavg_credit": "10.250000"}
        project = self.mock_project()
        project.extra = to_xml(account)
        daemon = self.daemon(project)
        wait_until(lambda: "<hostid>1<" in text_of(daemon), "the reply in the file")
        _, section = text_of(daemon).split("<project>")
        for tag, value in {**account, "project_name": "Mock", "master_url": project.url}.items():
            self.assertEqual(re.search(f"<{tag}>(.*?)</{tag}>", section)[1], value)

    def test_its_sequence_number_is_ahead_of_every_request(self):
        project = self.mock_project()
        daemon = self.daemon(project)
        wait_until(lambda: "<hostid>1<" in text_of(daemon), "the host's id in the file")
        for _ in range(5):
            count = len(project.requests)
            daemon.update(project)
            sent = int(project.wait_requests(count + 1).findtext("rpc_seqno"))
            self.assertGreater(int(ET.fromstring(text_of(daemon)).findtext("*/rpc_seqno")), sent)
            wait_until(lambda: daemon.projects()[project.url].find("scheduler_rpc_in_progress") is None)

    def test_a_slot_that_it_names_is_left_empty_and_goes_to_no_other_task(self):
        project = self.mock_project()
        for name in "abc":
            project.add_task(name, "await go")
        daemon = self.daemon(project, options={"ncpus": 1})
        slot = daemon.dir / "slots" / wait_until(lambda: slots_in(daemon).get("a"))
        for name in "ab":
            daemon.release(name)
            project.wait_report(name)
        # The file is read last, so if it still names the task, it did so all along.
        taken, exists, named = daemon.slot("c") == slot, slot.exists(), "a" in slots_in(daemon)
        self.assertTrue(not named or (exists and not taken))
        daemon.release("c")
        wait_until(lambda: not slot.exists(), "the slot to go")
        self.assertNotIn("a", slots_in(daemon))

    def test_a_queue_that_takes_several_pieces_is_whole(self):
        project = self.mock_project()
        for number in range(600):
            project.add_task(f"t{number}", "await go", outputs=["out"])
        daemon = self.daemon(project)
        wait_until(lambda: len(daemon.tasks()) == 600)
        daemon.stop()
        final = text_of(daemon)
        daemon.start()
        wait_until(lambda: text_of(daemon) not in (final, "<client_state/>"), "a new file")
        state = ET.fromstring(text_of(daemon))
        self.assertEqual([len(state.findall(tag)) for tag in ("file", "workunit", "result")],
                         [601, 600, 600])

    def test_it_is_never_moved_away_while_the_previous_one_is_kept(self):
        daemon = self.daemon()
        daemon.stop()
        final, libc = text_of(daemon), ctypes.CDLL(None)
        with open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as events:
            moved_from_or_deleted = 0x40 | 0x200
            self.assertGreater(libc.inotify_add_watch(events.fileno(), bytes(daemon.dir), moved_from_or_deleted), 0)
            daemon.start()
            wait_until(lambda: text_of(daemon) != final, "a new file")
            self.assertEqual((daemon.dir / "client_state_prev.xml").read_text(), final)
            daemon.stop()
            gone = events.read(1 << 16)
        self.assertIn(b"client_state_next.xml\0", gone)
        self.assertNotIn(b"client_state.xml\0", gone)

    def test_all_may_go_on_reading_it_until_it_holds_a_password(self):
        daemon = self.daemon()
        daemon.stop()
        path = daemon.dir / "client_state.xml"
        self.assertFalse(path.stat().st_mode & 0o007)
        path.chmod(0o644)  # as BOINC leaves it
        daemon.start().stop()
        self.assertEqual(path.stat().st_mode & 0o007, 0o004)
        daemon.start().do("set_proxy_settings", proxy_info={
            "http_server_name": "127.0.0.1", "http_user_name": "me", "http_user_passwd": "hunter2"})
        wait_until(lambda: "hunter2" in text_of(daemon), "the proxy in the file")
        self.assertEqual(path.stat().st_mode & 0o777, 0o600)


class Totals(SystemTest):
    def test_uptime_counts_on_from_what_an_older_database_kept_of_boincs(self):
        daemon = self.daemon()
        daemon.stop()
        with contextlib.closing(sqlite3.connect(daemon.dir / "gleaner.db")) as database, database:
            database.execute("UPDATE machine SET time_baggage = '<total_duration>5000</total_duration>'")
        totals = []
        for _ in range(2):
            times = daemon.start().rpc("get_state").find("*/time_stats")
            totals.append(float(times.findtext("total_duration")))
            self.assertGreater(float(times.findtext("previous_uptime")), 0)
            daemon.stop()
        self.assertTrue(5000 <= totals[0] < totals[1], totals)


class Edits(SystemTest):
    def setUp(self):
        super().setUp()
        self.project = self.mock_project()
        self.project.add_task("a", "checkpoint await go")
        self.client = self.daemon(self.project)
        self.client.wait_running("a")

    def raise_bound(self, to="5e9"):
        edit(self.client, "<rsc_disk_bound>[^<]*", f"<rsc_disk_bound>{to}")

    def test_an_edit_holds_and_what_only_the_database_has_is_kept(self):
        daemon = self.client
        daemon.do("set_project_share", project_url=self.project.url, share=7)
        slot = daemon.slot("a")
        daemon.stop()
        self.raise_bound()
        daemon.start().restart()
        self.assertEqual(bounds(daemon), {"a_wu": 5e9})
        self.assertEqual(float(daemon.projects()[self.project.url].findtext("resource_share")), 7)
        self.assertEqual((daemon.slot("a"), len(daemon.log_lines("Took over"))), (slot, 1))
        daemon.release("a")
        self.assertEqual(self.project.wait_report("a").exit_status, 0)

    def test_so_it_is_if_the_next_run_only_exports(self):
        daemon = self.client
        daemon.do("set_project_share", project_url=self.project.url, share=7)
        daemon.stop()
        self.raise_bound()
        daemon.run_through("--export_state")
        self.assertEqual(bounds(daemon.start()), {"a_wu": 5e9})
        self.assertEqual(daemon.projects()[self.project.url].findtext("user_share"), "7.000000")

    def test_an_edit_of_an_earlier_file_takes_no_sequence_number_back(self):
        daemon = self.client
        daemon.stop()
        old = text_of(daemon)
        daemon.start()
        for _ in range(2):
            sent = self.next_sequence_number()
        daemon.stop()
        daemon.write("client_state.xml", old)
        self.raise_bound()
        self.assertEqual(bounds(daemon.start()), {"a_wu": 5e9})
        self.assertGreater(self.next_sequence_number(), sent)
        self.assertEqual(daemon.notices(), [])

    def next_sequence_number(self):
        count = len(self.project.requests)
        self.client.update(self.project)
        sent = int(self.project.wait_requests(count + 1).findtext("rpc_seqno"))
        wait_until(lambda: self.client.projects()[self.project.url].find("scheduler_rpc_in_progress") is None)
        return sent

    def test_an_edit_holds_after_a_crash(self):
        wait_until(lambda: "a" in slots_in(self.client))
        self.client.kill()
        self.raise_bound()
        self.assertEqual(bounds(self.client.start()), {"a_wu": 5e9})

    def test_a_mistake_costs_only_the_edit(self):
        self.client.stop()
        self.raise_bound("5 GB")
        self.assertEqual(bounds(self.client.start()), {"a_wu": 1e9})
        self.assertRegex(self.client.notices()[0], r"not taken.*line \d+.*rsc_disk_bound")
        self.assertIn("5 GB", (self.client.dir / "client_state.xml.kept").read_text())

    def test_one_that_removes_the_seal_is_not_dropped_in_silence(self):
        self.client.stop()
        self.raise_bound()
        edit(self.client, "<gleaner_seal>.*\n", "")
        self.assertEqual(bounds(self.client.start()), {"a_wu": 1e9})
        self.assertRegex(self.client.notices()[0], r"not taken.*kept.*gleaner_seal")

    def test_an_edit_of_an_outdated_file_loses_no_task(self):
        daemon = self.client
        daemon.stop()
        old = text_of(daemon)
        self.project.add_task("b", "await go")
        daemon.start().update(self.project)
        daemon.wait_running("b")
        daemon.stop()
        daemon.write("client_state.xml", old)
        self.raise_bound()
        self.assertEqual(bounds(daemon.start()), {"a_wu": 1e9, "b_wu": 1e9})
        self.assertIn("tasks have come or finished", daemon.notices()[0])

    def test_an_edit_while_it_runs_is_kept_aside(self):
        wait_until(lambda: "a" in slots_in(self.client))
        self.raise_bound()
        self.client.stop()
        self.assertTrue(self.client.log_lines("edited while Gleaner ran"))
        self.assertIn("5e9", (self.client.dir / "client_state.xml.kept").read_text())


class EditsWithOwnPrograms(SystemTest):
    def test_what_was_learnt_of_a_program_in_app_info_is_kept(self):
        project = self.mock_project()
        daemon = self.daemon(project, start=False)
        home = daemon.project_dir(project.url)
        home.mkdir(parents=True)
        shutil.copy(built("tests/system/script_app"), home / "program")
        (home / "app_info.xml").write_text(to_xml({"app_info": {
            "app": {"name": "app"}, "file_info": {"name": "program", "executable": True},
            "app_version": {"app_name": "app", "version_num": 100,
                            "file_ref": {"file_name": "program", "main_program": True}}}}))
        project.add_task("a", "await go", result={"platform": None})
        daemon.start().wait_running("a")
        daemon.release("a")
        project.wait_report("a")
        daemon.stop()

        def learnt():
            with contextlib.closing(sqlite3.connect(daemon.dir / "gleaner.db")) as database:
                return database.execute("SELECT pace, pace_samples FROM version").fetchall()

        before = learnt()
        self.assertGreater(before[0][1], 0)
        edit(daemon, "<rec>[^<]*", "<rec>0")
        daemon.start().stop()
        self.assertEqual((learnt(), len(daemon.log_lines("Took over"))), (before, 1))
