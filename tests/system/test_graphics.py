"""What a manager needs in order to show a task's graphics."""
import xml.etree.ElementTree as ET
from pathlib import Path

from harness import SystemTest, signal_from_app, wait_until

GRAPHICS_REPLY = 3  # the channel


class Graphics(SystemTest):
    def start(self, script, graphics=True):
        self.project = project = self.mock_project()
        project.add_version()
        if graphics:
            version = project.versions["app"]
            version["file_info"] = [version["file_info"], project.add_file("show", "#!", executable=1)]
            version["app_version"]["file_ref"] = [version["app_version"]["file_ref"],
                                                  {"file_name": "show", "open_name": "graphics_app"}]
        project.add_task("a", script)
        daemon = self.daemon(project, start=False, options=project.as_proxy)
        daemon.popen = {"umask": 0o027}  # as the system service has
        return daemon.start()

    def test_the_graphics_app_can_use_the_slot_and_finds_no_secret_there(self):
        daemon = self.start("shell 'touch shared' await go")
        task = daemon.wait_running("a").find("active_task")
        program, slot = (Path(task.findtext(tag)) for tag in ("graphics_exec_path", "slot_path"))
        self.assertEqual((program, slot), (daemon.project_dir(self.project.url) / "show", daemon.slot("a")))
        init = slot / "init_data.xml"
        wait_until(lambda: daemon.tasks() and init.stat().st_mode & 0o040, "a file for the group")
        self.assertEqual(ET.parse(init).findtext("result_name"), "a")
        self.assertNotIn(self.project.key, init.read_text())
        self.assertIsNone(ET.parse(init).find("proxy_info"))
        wait_until((slot / "shared").exists)
        self.assertEqual((slot / "shared").stat().st_mode & 0o077, 0o060)
        self.assertEqual(program.stat().st_mode & 0o050, 0o050)

        daemon.write_prefs({"disk_interval": 7})
        wait_until(lambda: float(ET.parse(init).findtext("checkpoint_period")) == 7)
        self.assertNotIn(self.project.key, init.read_text())

    def test_an_app_without_graphics_keeps_its_key_private(self):
        daemon = self.start("fraction 0.5 await go", graphics=False)
        wait_until(lambda: float(daemon.wait_running("a").findtext("*/fraction_done")) == 0.5)
        self.assertIsNone(daemon.tasks()["a"].find("*/slot_path"))
        init = daemon.slot("a") / "init_data.xml"
        self.assertEqual((init.stat().st_mode & 0o777, ET.parse(init).findtext("authenticator")),
                         (0o600, self.project.key))

    def test_a_web_page_and_a_plain_address_are_passed_on_and_nothing_else(self):
        daemon = self.start("await go", graphics=False)
        slot = daemon.slot("a")

        def say(name, text):
            signal_from_app(slot, GRAPHICS_REPLY, f"<{name}>{text}</{name}>")
            wait_until(lambda: daemon.tasks() and not (slot / "boinc_mmap_file").read_bytes()[3072])
            return daemon.tasks()["a"].findtext(f"*/{name}")

        self.assertIsNone(say("web_graphics_url", "file:///etc/passwd"))
        self.assertIsNone(say("remote_desktop_addr", "localhost:1 -r disk:home=/home"))
        self.assertEqual(say("web_graphics_url", "http://localhost:8/?a&b"), "http://localhost:8/?a&b")
        self.assertEqual(say("remote_desktop_addr", "localhost:3389"), "localhost:3389")
