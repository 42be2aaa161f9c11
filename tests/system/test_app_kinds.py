"""Apps that are not ordinary CPU apps."""
import xml.etree.ElementTree as ET

from harness import SystemTest, built, to_xml, wait_until

IDLER = b"#!/bin/sh\nwhile :; do sleep 1; done\n"


def take_heartbeat(slot):
    with open(slot / "boinc_mmap_file", "r+b", buffering=0) as segment:
        segment.seek(4 * 1024)
        heartbeat = segment.read(1024)
        segment.seek(4 * 1024)
        segment.write(b"\0" * heartbeat[0])
    return heartbeat


def init_data(daemon, name):
    return ET.parse(daemon.slot(name) / "init_data.xml").getroot()


def app_info(version=7, program="mine"):
    return to_xml({"app_info": {
        "app": {"name": "app"}, "file_info": {"name": program, "executable": True},
        "app_version": {"app_name": "app", "version_num": version, "cmdline": "say own_cmdline",
                        "file_ref": {"file_name": program, "main_program": True}}}})


class Kinds(SystemTest):
    def test_the_anonymous_platform_runs_the_users_program(self):
        project = self.mock_project()
        project.add_version(version_num=7, program=b"not this one")
        project.add_task("a", "await go", result={"platform": None})
        project.versions["app"]["app_version"]["platform"] = None
        daemon = self.daemon(project, start=False)
        home = daemon.project_dir(project.url)
        daemon.write(home / "mine", built("tests/system/script_app").read_bytes())
        daemon.write(home / "app_info.xml", app_info())
        daemon.start().release("a")
        self.assertIn("own_cmdline", project.wait_report("a").stderr)
        self.assertEqual(project.requests[0].findtext("platform_name"), "anonymous")
        self.assertEqual(project.requests[0].findtext("app_versions/*/version_num"), "7")
        self.assertNotIn("download/app_program", [hit.path for hit in project.hits])

        daemon.write(home / "app_info.xml", app_info(8, "absent"))
        daemon.wait_log("app_info.xml: line .*absent does not exist")
        (home / "app_info.xml").unlink()
        daemon.wait_log("app_info.xml is gone")
        daemon.do("project_reset", project_url=project.url)
        wait_until(lambda: project.requests[-1].findtext("platform_name") != "anonymous")
        daemon.stop()
        self.assertTrue((home / "mine").exists())

    def test_an_app_of_no_known_api_gets_system_v_memory(self):
        project = self.mock_project()
        project.add_version(api_version=None)
        project.add_task("a", "fraction 0.25 await go")
        daemon = self.daemon(project)
        key = init_data(daemon, "a").findtext("shm_key")
        wait_until(lambda: daemon.wait_running("a").findtext(".//fraction_done") == "0.250000")
        self.assertFalse((daemon.slot("a") / "boinc_mmap_file").exists())
        daemon.release("a")
        self.assertEqual(project.wait_report("a").state, 5)
        with open("/proc/sysvipc/shm") as segments:
            self.assertNotIn(key, [line.split()[0] for line in segments])

    def test_only_an_app_on_an_old_api_keeps_getting_heartbeats(self):
        project = self.mock_project()
        for name, api in ("old", "6.12.34"), ("new", "7.2.0"):
            project.add_version(name, program=IDLER, api_version=api)
            project.add_task(name, app=name)
        daemon = self.daemon(project)
        slots = {name: daemon.slot(name) for name in ("new", "old")}
        for slot in slots.values():
            wait_until(lambda: take_heartbeat(slot).startswith(b"\1<heartbeat/>"))
        for _ in range(2):
            wait_until(lambda: daemon.tasks() and take_heartbeat(slots["old"]).startswith(b"\1"))
        self.assertFalse(take_heartbeat(slots["new"]).startswith(b"\1"))
        daemon.kill()

    def test_threads_take_cpus_and_a_non_cpu_intensive_task_takes_none(self):
        project = self.mock_project()
        project.add_version("threads", avg_ncpus=2, plan_class="mt", cmdline="say nthreads")
        project.add_version("sensor")
        project.versions["sensor"]["app"]["non_cpu_intensive"] = 1
        for name, app in ("t1", "threads"), ("t2", "threads"), ("s", "sensor"):
            project.add_task(name, "await go", app=app)
        daemon = self.daemon(project, options={"dont_suspend_nci": 1})
        self.assertEqual(float(init_data(daemon, "t1").findtext("ncpus")), 2)
        daemon.wait_running("s")
        self.assertEqual(set(daemon.running()), {"t1", "s"})
        daemon.do("set_run_mode", never=True)
        wait_until(lambda: "t1" not in daemon.running())
        self.assertEqual(set(daemon.running()), {"s"})

    def test_a_workunit_may_state_its_own_resources(self):
        project = self.mock_project()
        project.add_task("wide", "await go",
                         workunit={"avg_ncpus": 2, "cmdline": "say its_own", "sub_appname": "A & B"})
        project.add_task("plain", "await go")
        daemon = self.daemon(project, options={"ncpus": 3})
        daemon.wait_running("wide")
        daemon.restart()
        self.assertEqual([float(init_data(daemon, name).findtext("ncpus")) for name in ("wide", "plain")],
                         [2, 1])
        self.assertEqual((daemon.dir / "client_state.xml").read_text().count("<app_version>"), 1)
        self.assertEqual([name.text for name in daemon.rpc("get_state").iter("sub_appname")], ["A & B"])
        daemon.release("wide")
        self.assertIn("its_own", project.wait_report("wide").stderr)

    def test_only_the_plan_class_says_that_a_workunit_needs_a_container(self):
        project = self.mock_project()
        project.add_task("container", "await go", workunit={"plan_class": "docker"})
        project.add_task("native", "await go say", workunit={"avg_ncpus": 1, "cmdline": "docker"})
        daemon = self.daemon(project)
        daemon.wait_running("native")
        daemon.restart().release("native")
        report = project.wait_report("native")
        self.assertEqual((report.exit_status, "docker" in report.stderr), (0, True), report.stderr)
        wait_until(lambda: list(daemon.tasks()) == ["container"], "the acknowledgement")
        self.assertIsNone(daemon.tasks()["container"].find("active_task"))
        self.assertEqual(daemon.log_lines("task container"), [])
        self.assertNotIn("container", project.reports)
        self.assertTrue(daemon.log_lines("1 task waits. Container tasks cannot run: .* dont_use_docker=0"))

    def test_a_sporadic_app_computes_when_both_sides_agree(self):
        project = self.mock_project()
        project.add_version("radar", program=IDLER)
        project.versions["radar"]["app"]["sporadic"] = 1
        project.add_task("r", app="radar")
        project.add_task("a", "await go")
        project.add_task("b", "await go")
        daemon = self.daemon(project, log_flags={"sporadic_debug": 1})
        wait_until(lambda: len(daemon.running()) == 3)

        def converse(wish):
            with open(daemon.slot("r") / "boinc_mmap_file", "r+b", buffering=0) as segment:
                segment.seek(5 * 1024)
                segment.write(f"\1<sporadic_ac>{wish}</sporadic_ac>\0".encode())
            return take_heartbeat(daemon.slot("r"))

        wait_until(lambda: b"<sporadic_ca>2<" in converse(1))
        wait_until(lambda: b"<sporadic_ca>3<" in converse(2))
        wait_until(lambda: len(daemon.running()) == 2)
        self.assertTrue(daemon.log_lines(r"\[sporadic\] r: state 3"))
        wait_until(lambda: converse(1) and len(daemon.running()) == 3)
        daemon.kill()
