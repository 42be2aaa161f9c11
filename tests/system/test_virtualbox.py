"""VirtualBox tasks, with a script for VBoxManage and the script app for the wrapper."""
import re

from harness import SystemTest, is_alive, number_in, to_xml, wait_until
from test_adoption import BoincDirectory

VERSION = "7.2.22r170000"


def install_virtualbox(daemon, driver=True):
    daemon.stage({"usr/bin/VBoxManage": f"#!/bin/sh\n[ \"$1\" = --version ] && echo {VERSION}; true",
                  **({"dev/vboxdrv": ""} if driver else {})})
    (daemon.root / "usr/bin/VBoxManage").chmod(0o755)


class VirtualBox(SystemTest):
    def setUp(self):
        super().setUp()
        self.project = self.mock_project()
        self.project.add_version(plan_class="vbox64", is_wrapper=1)

    def host(self, allowed=True, driver=True):
        daemon = self.daemon(self.project, start=False)
        install_virtualbox(daemon, driver)
        daemon.write("gleaner.xml", to_xml({"gleaner": {"allow_virtualbox": allowed}}))
        return daemon

    def test_a_notice_offers_the_switch_and_only_then_is_it_reported(self):
        self.project.extra = "<message priority='low'>VirtualBox is not installed</message>\n"
        daemon = self.host(allowed=False).start()
        self.assertIsNone(self.project.wait_requests(1).find(".//virtualbox_version"))
        wait_until(lambda: [text for text in daemon.notices()
                            if re.search("account keys.*--set allow_virtualbox=1", text)], "the offer")
        daemon.write("gleaner.xml", to_xml({"gleaner": {"allow_virtualbox": 1}}))
        wait_until(lambda: self.project.requests[-1].findtext(".//virtualbox_version") == VERSION,
                   "a request that reports it")

    def test_it_is_not_reported_where_no_machine_could_start(self):
        without_driver, hardened = self.host(driver=False), self.host()
        command = hardened.command
        hardened.command = lambda: ["setpriv", "--no-new-privs", *command()]
        without_driver.start().wait_log("VirtualBox tasks cannot run: .*modprobe vboxdrv")
        hardened.start().wait_log("VirtualBox tasks cannot run: .*no_new_privs")
        self.project.wait_requests(2)
        self.assertEqual([each for each in self.project.requests if each.findtext(".//virtualbox_version")], [])

    def test_a_task_has_its_own_registry_and_service_and_leaves_neither(self):
        self.project.add_task("a", "shell 'setsid sleep 1000 & echo $! >service; touch $VBOX_USER_HOME/VirtualBox.xml; "
                                   "echo $VBOX_USER_HOME $VBOX_IPC_SOCKETID >&2' await go")
        daemon = self.host().start()
        slot = daemon.slot("a")
        service = number_in(slot / "service")
        daemon.release("a")
        self.assertRegex(self.project.wait_report("a").stderr, rf"{slot}/\w+ gleaner\w+\nshell: 0")
        wait_until(lambda: not is_alive(service) and not any(slot.glob("*")), "all of it to go")

    def test_the_delay_of_a_day_is_cut_to_a_minute_and_an_update_ends_it(self):
        self.project.add_task("a", "postpone 86400 locked say again")
        daemon = self.host().start()
        daemon.wait_log("Task a postponed for 60 seconds: locked")
        daemon.update(self.project)
        self.assertIn("again", self.project.wait_report("a").stderr)

    def test_a_host_without_acceleration_fails_no_task_and_is_told_why(self):
        self.project.add_task("a", "say ERR_CPU_VM_EXTENSIONS_DISABLED finish 1")
        daemon = self.host().start()
        daemon.wait_log("Task a postponed for 60 seconds: the CPU offers no VT-x")
        self.assertEqual(self.project.reports, {})

    def test_machines_are_saved_one_at_a_time_and_pause_until_then(self):
        for name in "ab":
            self.project.add_task(name, "spin 0.2 checkpoint deaf await go heed await never")
        daemon = self.host()
        daemon.write_config({"ncpus": 2}, {"app_msg_send": 1})
        daemon.write_prefs({"leave_apps_in_memory": 0})
        daemon.start()
        slots = {name: daemon.slot(name) for name in "ab"}
        for name in "ab":
            wait_until(lambda: float(daemon.tasks()[name].findtext(".//checkpoint_cpu_time", "0")), "a checkpoint")
        daemon.do("project_suspend", project_url=self.project.url)
        daemon.wait_log("<quit/>")
        (first,) = re.findall(r"(\w): <resume/><quit/>", daemon.log())
        (second,) = slots.keys() - {first}
        daemon.wait_log(f"{second}: <suspend/>")
        (slots[first] / "go").touch()
        daemon.wait_log(f"{second}: <resume/><quit/>")
        (slots[second] / "go").touch()

    def test_an_adopted_machine_goes_on_with_a_copy_of_its_registry(self):
        old = BoincDirectory(self)
        old.version = {"plan_class": "vbox64_mt"}
        old.add_task("vm", "shell 'cat $VBOX_USER_HOME/VirtualBox.xml vm_image.vdi >&2' write out x",
                     plan_class="vbox64_mt")
        old.add_slot(0, "vm", **{"vm_image.vdi": "its disk", "boinc_12ab/boinc_12ab.vbox": ""})
        entry = '<MachineEntry src="/old/slots/0/boinc_12ab/boinc_12ab.vbox"/>'
        old.daemon.write("projects/VirtualBox/VirtualBox.xml", entry)
        old.daemon.write("gleaner.xml", to_xml({"gleaner": {"allow_virtualbox": 1}}))
        install_virtualbox(old.daemon)
        old.start()
        report = old.project.wait_report("vm")
        self.assertEqual(report.exit_status, 0)
        self.assertRegex(report.stderr, r"under BOINC[\s\S]*boinc_12ab.vbox.*its disk")
