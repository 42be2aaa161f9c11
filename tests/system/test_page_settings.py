"""The settings on the page."""
import re
import xml.etree.ElementTree as ET

from harness import mock_gpus, wait_until
from harness.browser import ENTER, SELECT_ALL
from harness.control import Boinccmd
from harness.page import PageTest


def value(daemon, name):
    return Boinccmd(daemon).json("--get", name)["value"]


def note(field_id, text=""):
    return f"//p[@id='{field_id}-note' and contains(., '{text}')]"


class Fields(PageTest):
    def test_numbers_are_read_as_the_browsers_language_writes_them(self):
        daemon = self.daemon()
        browser = self.open_page(daemon, "all_settings", language="de-DE")
        browser.fill("max_bytes_sec_down", "500.000")
        browser.find(note("max_bytes_sec_down", "500.000") + "[contains(@class, 'bad')]")
        self.assertEqual(value(daemon, "max_bytes_sec_down"), 0)
        browser.fill("disk_max_used_gb", "1,250")
        wait_until(lambda: value(daemon, "disk_max_used_gb") == 1.25, "the fraction")
        wait_until(lambda: browser.run("return disk_max_used_gb.value") == "1,25", "it to be shown in German")

    def test_a_field_says_what_holds_and_keeps_its_error(self):
        daemon = self.daemon(flags=["--fetch_minimal_work"], options={"no_gpus": None}, env=mock_gpus())
        browser = self.open_page(daemon, "all_settings")
        browser.find("//li[.//input[@id='fetch_minimal_work' and @disabled]]/label[contains(., 'command line')]")
        browser.click("//input[@id='no_gpus']")
        browser.find(note("no_gpus", "applies when Gleaner is next started"))
        browser.fill("quiet_start_hour", "25")
        browser.fill("quiet_end_hour", "6:30")
        browser.find(note("quiet_end_hour", "in force now"))
        browser.find(note("quiet_start_hour", "must be from 0 to 24"))
        browser.fill("disk_max_used_gb", "10 GB")
        browser.find(note("disk_max_used_gb", "in force now"))
        self.assertEqual([value(daemon, name) for name in ("quiet_start_hour", "quiet_end_hour", "disk_max_used_gb")], [0, 6.5, 10])
        self.assertEqual(browser.run("return quiet_start_hour.value"), "25")
        browser.click("//button[starts-with(@aria-label, 'Reset: Gigabytes of disk to use')]")
        wait_until(lambda: browser.run("return disk_max_used_gb.value") == "0", "the default")
        browser.click("//input[@id='exit_after_finish']")
        self.assertIn("will exit", browser.answer(False))
        self.assertEqual((browser.run("return exit_after_finish.checked"), value(daemon, "exit_after_finish")), (False, False))

    def test_labels_stand_alone_and_peoples_words_find_them(self):
        browser = self.open_page(self.daemon(), "all_settings")
        browser.wait_text("Other settings")
        self.assertEqual([label for label in browser.texts("label") if re.search(r"^(Likewise|That)\b|\bnext (two|rate|period)", label)], [])
        browser.press("Your wishes")
        for word, found in [("Night", "start_hour"), ("buffer", "work_buf_min_days"), ("cores", "max_ncpus_pct"),
                            ("memory", "ram_max_used_idle_pct"), ("day_prefs", "some weekdays"),
                            ("exclude_gpu", "keep it off a GPU"), ("proxy", "Use a proxy"), ("xyzzy", "No setting matches")]:
            browser.type("Find a setting", SELECT_ALL + word)
            browser.wait_text(found)


class Wishes(PageTest):
    def test_a_preset_sets_the_answers_and_can_be_undone(self):
        daemon = self.daemon(prefs={"disk_max_used_gb": 7})
        browser = self.open_page(daemon, "settings")
        browser.type("cores while you use it", "50" + ENTER)
        browser.wait_text("1 of 2")
        self.assertEqual([value(daemon, name) for name in ("max_ncpus_pct", "niu_max_ncpus_pct")], [50, 100])
        names = "niu_max_ncpus_pct", "run_if_user_active", "max_cpu_temperature", "disk_max_used_gb"
        browser.press("Quiet and cool")
        browser.find("//li[@aria-current='true']/button[.='Quiet and cool']")
        self.assertEqual([value(daemon, name) for name in names], [50, False, 70, 20])
        self.check_layout(browser, "settings")
        browser.press("Undo the preset")
        browser.wait_text("Your earlier settings are back")
        self.assertEqual([value(daemon, name) for name in names], [100, True, 0, 7])

    def test_hours_are_set_by_weekday(self):
        daemon = self.daemon()
        browser = self.open_page(daemon, "hours")
        computing, network = (f"//*[@aria-label='Hours for {title}']" for title in ("computing", "the network"))
        browser.press("Only between", computing + "//label[starts-with(., 'Usually')]")
        browser.press("All day", computing + "//label[starts-with(., 'Sunday')]")
        browser.press("Not at all", network + "//label[starts-with(., 'Monday')]")
        browser.press("Save the hours")
        browser.wait_text("Saved, and in force now")
        stored = ET.parse(daemon.dir / "global_prefs_override.xml")
        self.assertEqual([stored.findtext(name) for name in ("start_hour", "end_hour")], ["22", "7"])
        self.assertEqual([{part.tag: part.text for part in day} for day in stored.iter("day_prefs")],
                         [{"day_of_week": "1", "net_start_hour": "24", "net_end_hour": "0"},
                          {"day_of_week": "0", "start_hour": "0", "end_hour": "0"}])
        self.check_layout(browser, "hours")

    def test_a_proxy_is_used_and_one_in_the_file_can_be_changed(self):
        project = self.mock_project(url="http://project.test/")
        daemon = self.daemon(project, options={"proxy_info": {**project.as_proxy["proxy_info"], "http_server_port": self.closed_port()}})
        daemon.wait_log("next try")
        browser = self.open_page(daemon, "proxy")
        browser.type("Its port", f"{SELECT_ALL}{project.server.server_port}{ENTER}")
        project.wait_requests(1)
        browser.press("No proxy of Gleaner's own")
        browser.press("Save")
        wait_until(lambda: daemon.rpc("get_proxy_settings").find("*/use_http_proxy") is None, "the proxy to go")
        self.assertNotIn("proxy_info", (daemon.dir / "cc_config.xml").read_text())

    def test_a_share_and_the_buffer_are_previewed_before_they_are_saved(self):
        projects = [self.mock_project(name=name) for name in ("Alpha", "Beta")]
        for project in projects:
            project.add_task(project.name, "await go", workunit={"rsc_fpops_est": 3.6e12})
        daemon = self.daemon(*projects)
        wait_until(lambda: len(daemon.running()) == 2, "both tasks")
        browser = self.open_page(daemon, "projects")
        field = f"share-{projects[0].url}"

        def share():
            return float(daemon.projects()[projects[0].url].findtext("resource_share"))

        browser.fill(field, "300")
        browser.wait_text("of the next 10 days")
        before, after = (float(cell.rstrip("%")) for cell in browser.texts(".preview tbody tr:first-child td")[1:])
        self.assertAlmostEqual(after - before, 25, delta=12)
        self.assertEqual(share(), 100)
        self.check_layout(browser, "preview")
        browser.press("Save")
        browser.wait_text("75% of all shares")
        self.assertEqual((share(), browser.run("return document.activeElement.id")), (300, field))
        browser.press("Settings")
        browser.fill("work_buf_min_days", "soon")
        browser.find(note("work_buf_min_days", "must be a number"))
        browser.fill("work_buf_min_days", "12 hours")
        browser.wait_text("Requests to projects a day")
        browser.press("Cancel")
        self.assertEqual((value(daemon, "work_buf_min_days"), browser.run("return work_buf_min_days.value")), (0.1, "0.1"))
