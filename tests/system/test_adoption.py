"""Taking a directory over from BOINC, and handing it back."""
import hashlib
import os
import re
import subprocess
import tempfile
import xml.etree.ElementTree as ET
from pathlib import Path

from harness import PATIENCE, SystemTest, built, to_xml, wait_until

CPID = "c" * 32


class BoincDirectory:
    """Lays out what BOINC would have left of a mock project's tasks."""

    def __init__(self, test, **options):
        self.project = test.mock_project()
        self.daemon = test.daemon(self.project, start=False, **options)
        self.home = f"projects/{self.daemon.project_dir(self.project.url).name}"
        self.program = built("tests/system/script_app").read_bytes()
        self.files, self.workunits, self.results, self.active = [], [], [], []
        self.fields, self.version = {}, {}
        self.add_file("program", self.program, executable=True)
        (self.daemon.dir / self.home / "program").chmod(0o755)

    def add_file(self, name, data, on_disk=..., **fields):
        on_disk = data if on_disk is ... else on_disk
        if on_disk is not None:
            self.daemon.write(f"{self.home}/{name}", on_disk)
        self.files.append({"name": name, "nbytes": len(data), "status": 1,
                           "md5_cksum": hashlib.md5(data).hexdigest(), **fields})

    def add_task(self, name, script="", state=2, output=None, on_disk=..., inputs=(), **fields):
        upload = {"upload_url": f"{self.project.url}file_upload_handler", "max_nbytes": 1e6}
        if output is None:
            self.files.append({"name": f"{name}_out", "status": 0, **upload})
        else:
            self.add_file(f"{name}_out", output, on_disk, **upload)
        self.workunits.append({
            "name": f"{name}_wu", "app_name": "app", "version_num": 100, "command_line": script,
            "rsc_fpops_est": 1e10, "file_ref": [{"file_name": each} for each in inputs]})
        self.results.append({
            "name": name, "wu_name": f"{name}_wu", "state": state, "version_num": 100,
            "platform": "some-platform", "report_deadline": 4e9,
            "file_ref": {"file_name": f"{name}_out", "open_name": "out"}, **fields})

    def add_slot(self, slot, name, listed=True, **files):
        files = {"init_data.xml": to_xml({"app_init_data": {"project_dir": f"/old/{self.home}",
                                                            "result_name": name}}),
                 "out": f"<soft_link>../../{self.home}/{name}_out</soft_link>\n",
                 "stderr.txt": "under BOINC\n", **files}
        for file, content in files.items():
            self.daemon.write(f"slots/{slot}/{file}", content)
        if listed:
            self.active.append({"project_master_url": self.project.url, "result_name": name,
                                "slot": slot})

    def text(self):
        return to_xml({"client_state": {
            "host_info": {"host_cpid": CPID},
            "project": {"master_url": self.project.url, "hostid": 7, "rpc_seqno": 41,
                        "scheduler_url": f"{self.project.url}cgi", "cpid_time": 123,
                        **self.fields},
            "app": {"name": "app"}, "file": self.files,
            "app_version": {"app_name": "app", "version_num": 100, "platform": "some-platform",
                            "api_version": "7.20.5", **self.version,
                            "file_ref": {"file_name": "program", "main_program": True}},
            "workunit": self.workunits, "result": self.results,
            "active_task_set": {"active_task": self.active}, "language": "de_DE"}})

    def start(self):
        self.daemon.write("client_state.xml", self.text())
        return self.daemon.start()


def exported(daemon):
    return ET.parse(daemon.dir / "client_state.xml").getroot()


def run(daemon, *flags):
    return subprocess.run([*daemon.command(), *flags], capture_output=True, text=True,
                          timeout=PATIENCE)


def as_if_boinc_wrote(daemon, change=lambda text: text):
    text = (daemon.dir / "client_state.xml").read_text()
    daemon.write("client_state_prev.xml", text)
    daemon.write("client_state.xml", change(re.sub("<written_by_gleaner>.*\n", "", text)))


class Adoption(SystemTest):
    def test_identity_checkpoints_transfers_and_results_survive(self):
        old = BoincDirectory(self)
        project, data = old.project, bytes(range(250)) * 100
        old.add_task("started", "exit 9 write out resumed")
        old.add_slot(3, "started", script_place="3\n", **{"boinc_task_state.xml": to_xml({
            "active_task": {"project_master_url": project.url, "result_name": "started",
                            "checkpoint_cpu_time": 40, "checkpoint_elapsed_time": 43.5}})})
        project.add_file("big", data)
        old.add_file("big", data, data[:9000], status=0, download_url=f"{project.url}download/big")
        old.add_task("queued", "copy big out", state=1, inputs=["big"])
        old.add_task("uploading", state=4, output=data)
        project.uploads["uploading_out"] = data[:10000]
        old.add_task("failed", state=3, exit_status=3, ready_to_report=True)
        old.start()
        for name in ("started", "queued", "uploading"):
            self.assertEqual(project.wait_report(name).state, 5)
        self.assertEqual(project.wait_report("failed").exit_status, 3)
        first = project.requests[0]
        self.assertEqual([first.findtext(tag) for tag in ("hostid", "rpc_seqno", "*/host_cpid")],
                         ["7", "41", CPID])
        self.assertEqual(len(first.findall("result") + first.findall("*/other_result")), 4)
        self.assertEqual(project.uploads, {"started_out": b"resumed", "queued_out": data,
                                           "uploading_out": data})
        self.assertGreater(float(project.reports["started"].xml.findtext("final_elapsed_time")), 43)
        self.assertEqual([hit.headers["Range"] for hit in project.hits if "big" in hit.path],
                         ["bytes=9000-"])
        self.assertTrue(any(b"<offset>10000<" in hit.body for hit in project.hits))

    def test_what_a_power_cut_left_is_brought_to_the_right_step(self):
        old = BoincDirectory(self)
        project = old.project
        old.add_task("finished", "exit 9")
        old.add_slot(0, "finished", boinc_finish_called="0\n")
        old.daemon.write(f"{old.home}/finished_out", "done")
        old.add_task("unlisted", "exit 9 write out resumed")
        old.add_slot(1, "unlisted", listed=False, script_place="3\n")
        old.add_task("displaced", "write out afresh")
        old.active.append({"project_master_url": project.url, "result_name": "displaced", "slot": 1})
        old.add_task("torn", "write out again", state=4, output=b"whole", on_disk=b"")
        old.add_task("lost", "write out again", state=4, output=b"whole", on_disk=None)
        old.add_task("sent", "exit 9", state=4, output=b"whole", on_disk=None)
        project.uploads["sent_out"] = b"whole"
        old.daemon.write("client_state_next.xml", old.text()[:900])
        daemon = old.start()
        expected = {"finished": b"done", "unlisted": b"resumed", "displaced": b"afresh",
                    "torn": b"again", "lost": b"again", "sent": b"whole"}
        for name, output in expected.items():
            self.assertEqual(project.wait_report(name).state, 5, name)
            self.assertEqual(project.uploads[f"{name}_out"], output)
        self.assertEqual((daemon.dir / "client_state_next.xml.kept").read_text(), old.text()[:900])

    def test_a_state_that_is_not_understood_stops_the_start_and_is_left_alone(self):
        old = BoincDirectory(self)
        old.add_task("a")
        old.add_slot(0, "a", boinc_setup_complete="")
        for text in (old.text()[:-40], old.text().replace("</workunit>", "</workunt>")):
            old.daemon.write("client_state.xml", text)
            done = run(old.daemon)
            self.assertEqual(done.returncode, 1)
            self.assertIn("left as it is", done.stderr)
            self.assertEqual((old.daemon.dir / "client_state.xml").read_text(), text)
            self.assertTrue((old.daemon.dir / "slots/0/stderr.txt").exists())

    def test_a_state_is_adopted_again_only_if_boinc_has_written_it(self):
        old = BoincDirectory(self)
        old.add_task("a", "await go write out x")
        daemon = old.start()
        daemon.wait_running("a")
        old.project.wait_requests(1)
        daemon.kill()
        daemon.start().restart().stop()
        self.assertEqual(len(daemon.log_lines("Took over")), 1)
        as_if_boinc_wrote(daemon, lambda text: re.sub(r"<rpc_seqno>\d+", "<rpc_seqno>900", text))
        daemon.start().update(old.project)
        wait_until(lambda: int(old.project.requests[-1].findtext("rpc_seqno")) >= 900)
        self.assertEqual(len(daemon.log_lines("Took over")), 2)
        daemon.release("a")
        self.assertEqual(old.project.wait_report("a").state, 5)

    def test_virtual_tasks_wait_for_the_switch(self):
        old = BoincDirectory(self)
        old.version = {"plan_class": "vbox64_mt"}
        old.add_task("vm", "write out x", plan_class="vbox64_mt")
        old.add_slot(0, "vm", **{"vm_image.vdi": "disk"})
        before = sorted((old.daemon.dir / "slots/0").iterdir())
        daemon = old.start()
        request = old.project.wait_requests(1)
        self.assertEqual(request.findtext("*/other_result/name"), "vm")
        self.assertIsNone(request.find(".//virtualbox_version"))
        daemon.stop()
        self.assertEqual(len(daemon.log_lines("1 task waits. VirtualBox .* allow_virtualbox=1")), 1)
        self.assertEqual({*(daemon.dir / "slots/0").iterdir()} - {*before},
                         {daemon.dir / "slots/0/boinc_setup_complete"} - {*before})
        self.assertEqual(exported(daemon).findtext("*/active_task/result_name"), "vm")

    def test_an_anonymous_project_keeps_its_tasks(self):
        old = BoincDirectory(self)
        old.fields, old.files = {"anonymous_platform": True}, []
        old.daemon.write(f"{old.home}/app_info.xml", to_xml({"app_info": {
            "app": {"name": "app"}, "file_info": {"name": "program", "executable": True},
            "app_version": {"app_name": "app", "version_num": 100, "platform": "some-platform",
                            "file_ref": {"file_name": "program", "main_program": True}}}}))
        old.add_task("a", "write out mine")
        daemon = old.start()
        self.assertEqual(old.project.wait_report("a").state, 5)
        self.assertFalse(daemon.log_lines("Left out"))

    def test_and_keeps_them_while_its_app_info_is_broken(self):
        old = BoincDirectory(self)
        old.fields, old.files = {"anonymous_platform": True}, []
        sound = to_xml({"app_info": {
            "app": {"name": "app"}, "file_info": {"name": "program", "executable": True},
            "app_version": {"app_name": "app", "version_num": 100, "platform": "some-platform",
                            "file_ref": {"file_name": "program", "main_program": True}}}})
        old.daemon.write(f"{old.home}/app_info.xml", sound.replace("</app>", "</ap>"))
        old.add_task("a", "write out mine")
        old.add_task("b", "await go write out mine")
        daemon = old.start()
        daemon.wait_log("app_info.xml: line")
        self.assertEqual(old.project.wait_report("a").state, 5)
        self.assertIsNone(old.project.requests[-1].find("app_versions/app_version"))
        daemon.stop()
        daemon.write(f"{old.home}/app_info.xml", sound)
        daemon.start().release("b")
        self.assertEqual(old.project.wait_report("b").state, 5)
        self.assertIsNotNone(old.project.requests[-1].find("app_versions/app_version"))
        self.assertFalse(daemon.log_lines("Left out"))

    def test_nothing_is_deleted_that_belongs_to_no_attached_project(self):
        old = BoincDirectory(self)
        old.add_task("a", state=4, output=b"result")
        next(old.daemon.dir.glob("account_*")).unlink()
        old.daemon.write("projects/thesis/draft.tex", "years of work")
        daemon = old.start()
        daemon.wait_log("Detached")
        daemon.restart().stop()
        self.assertEqual((daemon.dir / "projects/thesis/draft.tex").read_text(), "years of work")
        self.assertEqual((daemon.dir / old.home / "a_out").read_text(), "result")


class HandBack(SystemTest):
    def test_the_export_is_in_the_order_and_form_that_boinc_needs(self):
        old = BoincDirectory(self)
        project = old.project
        project.routes["file_upload_handler"] = lambda _: "down"
        old.add_task("running", "fraction 0.5 spin 0.02 sleep 0.3 checkpoint await go say a&b")
        old.add_task("uploading", "say ]]></stderr_out> write out x")
        daemon = old.start()
        daemon.wait_log("Upload of uploading_out failed")
        wait_until(lambda: float(daemon.wait_running("running").findtext(".//checkpoint_cpu_time")))
        daemon.stop()
        state = exported(daemon)
        self.assertTrue((daemon.dir / "client_state.xml").read_text().startswith("<client_state>\n"))
        self.assertFalse((daemon.dir / "client_state_next.xml").exists())
        order = ["host_info", "project", "app", "file", "app_version", "workunit", "result",
                 "active_task_set", "platform_name"]
        tags = [node.tag for node in state if node.tag in order]
        self.assertEqual(tags, sorted(tags, key=order.index))
        self.assertEqual({node.findtext("name"): node.findtext("state") for node in state.iter("result")},
                         {"running": "2", "uploading": "4"})
        self.assertEqual(state.findtext("*/active_task/result_name"), "running")
        self.assertGreater(float(state.findtext("*/active_task/checkpoint_cpu_time")), 0)
        self.assertEqual(int(state.findtext("project/rpc_seqno")), 41 + len(project.requests))
        self.assertEqual([state.findtext(tag) for tag in ("project/cpid_time", "language")],
                         ["123.000000", "de_DE"])
        self.assertNotIn(project.key, (daemon.dir / "client_state.xml").read_text())

    def test_after_a_crash_the_state_is_exported_on_request(self):
        project = self.mock_project()
        project.add_task("a", "await go")
        daemon = self.daemon(project)
        daemon.wait_running("a")
        self.assertIn("another client", run(daemon, "--export_state").stderr)
        daemon.kill()
        self.assertEqual(run(daemon, "--export_state").returncode, 0)
        self.assertEqual(exported(daemon).findtext("result/name"), "a")
        self.assertEqual(exported(daemon).findtext("project/hostid"), "1")


class UnderRoot(SystemTest):
    def daemon_directory(self):
        """Which another user can reach, wherever TMPDIR is."""
        parent = Path(self.enterContext(tempfile.TemporaryDirectory(dir="/tmp")))
        parent.chmod(0o755)
        return parent / "data"

    def setUp(self):
        super().setUp()
        if os.geteuid() != 0:
            self.skipTest("this takes root")
        self.tmp.chmod(0o1777)  # for the sanitizers' reports
        self.project = self.mock_project()
        self.client = self.daemon(self.project)
        self.client.stop()
        subprocess.run(["chown", "-R", "4321:8765", self.client.dir], check=True)
        self.one_round = ["--update_prefs", self.project.url, "--exit_when_idle"]

    def owners_after(self, *flags):
        self.assertEqual(self.client.run_through(*flags), 0)
        return {(path.stat().st_uid, path.stat().st_gid) for path in self.client.dir.rglob("*")}

    def test_what_root_writes_belongs_to_the_clients_user(self):
        self.project.add_task("a", "write out x", outputs=["out"])
        for flags in ["--export_state"], ["--show_projects"], self.one_round:
            self.assertEqual(self.owners_after(*flags), {(4321, 8765)}, flags)
        self.assertEqual(self.project.wait_report("a").state, 5)

    def test_so_it_does_in_boincs_directory(self):
        for path in self.client.dir.glob("gleaner.*"):
            path.unlink()
        self.assertEqual(self.owners_after(*self.one_round), {(4321, 8765)})

    def test_a_copy_that_its_owner_cannot_reach_is_run_by_root(self):
        self.client.dir.parent.chmod(0o700)
        self.assertIn((0, 0), self.owners_after(*self.one_round))

    def test_a_secret_that_only_root_can_read_stops_the_start(self):
        secret = self.tmp / "secret"
        secret.write_text(f"{self.project.url} {self.project.key}")
        secret.chmod(0o600)
        self.assertEqual(self.client.run_through("--attach_file", secret), 1)
        self.assertRegex(self.client.log(), "as user 4321, who owns gleaner.db\n.*secret: Permission denied")
