"""The wall clock is set while the daemon runs."""
import time
import xml.etree.ElementTree as ET

from harness import SystemTest, built

DAY = 86400


class Clock(SystemTest):
    def check_the_deadline_stays(self, shift):
        project, switch = self.mock_project(), self.tmp / "shifted"
        deadline = project.add_task("a", "await go")["result"]["report_deadline"]
        daemon = self.daemon(project, env={"LD_PRELOAD": str(built("tests/system/shifted_clock.so")),
                                           "CLOCK_SHIFT": str(shift), "CLOCK_SHIFT_WITH": str(switch)})
        daemon.wait_running("a")
        switch.touch()
        daemon.do("set_run_mode", never=True)
        daemon.wait_log("Suspending computation")
        [logged] = [float(message.findtext("time")) for message in daemon.rpc("get_messages").iter("msg")
                    if "Suspending computation" in message.findtext("body")]
        self.assertAlmostEqual(logged, time.time() + shift, delta=DAY, msg="the daemon's clock was not set")

        shown = {"get_results": daemon.tasks()["a"]}
        self.assertEqual(daemon.stop(), 0)
        shown["the export"] = ET.parse(daemon.dir / "client_state.xml").find("result")
        shown["after a restart"] = daemon.start().tasks()["a"]
        for where, task in shown.items():
            self.assertAlmostEqual(float(task.findtext("report_deadline")), deadline, delta=0.001, msg=where)

    def test_a_deadline_stays_when_the_clock_is_set_ahead(self):
        self.check_the_deadline_stays(30 * DAY)

    def test_a_deadline_stays_when_the_clock_is_set_back(self):
        self.check_the_deadline_stays(-30 * DAY)
