"""Changing settings through the daemon: units, several at once, those with parts, and previews."""
import json
import xml.etree.ElementTree as ET

from harness import SystemTest, wait_until
from harness.control import Boinccmd


class Changes(SystemTest):
    def test_sizes_and_rates_take_units(self):
        boinccmd = Boinccmd(self.daemon())
        for name, typed, value in [("disk_max_used_gb", "10 GB", 10), ("disk_min_free_gb", "512MB", 0.5),
                                   ("daily_xfer_limit_mb", "2GB", 2048), ("max_bytes_sec_down", "200 kB/s", 204800),
                                   ("max_bytes_sec_up", "8 Mbit/s", 1e6)]:
            self.assertEqual(boinccmd.json("--set", f"{name}={typed}")["value"], value)
        self.assertIn("must be a number", boinccmd.fail("--set", "disk_max_used_gb=10 kg")[1])

    def test_a_number_is_read_by_the_callers_decimal_mark_or_refused(self):
        daemon = self.daemon()
        for mark, typed, value in [(",", "500.000", None), (",", "1,250", 1.25), (",", "0.125", 0.125), (",", "1.5", 1.5),
                                   (",", "1,5 MB/s", 1572864), (".", "1.250", 1.25), (".", "500,000", None)]:
            found = daemon.rpc("set_setting", name="max_bytes_sec_down", value=typed, decimal_mark=mark).findtext(".//value")
            self.assertEqual(found and float(found), value, typed)

    def test_several_are_stored_together_or_not_at_all(self):
        daemon = self.daemon()
        files = [daemon.dir / name for name in ("global_prefs_override.xml", "cc_config.xml")]
        before = [file.read_text() for file in files]
        wishes = [{"name": "start_hour", "value": "22:30"}, {"name": "ncpus", "value": 3},
                  {"name": "day_prefs", "entry": [{"day_of_week": 0, "start_hour": "8:00", "end_hour": 20}]},
                  {"name": "exclude_gpu", "entry": [{"url": "https://a.test/", "device_num": 1}]}]
        for bad in ({"name": "end_hour", "value": 25}, {"name": "day_prefs", "entry": {"day_of_week": 7}},
                    {"name": "exclude_gpu", "entry": {"device_num": 0}}):
            self.assertIsNotNone(daemon.rpc("set_settings", setting=[*wishes, bad]).find("error"), bad)
        self.assertEqual([file.read_text() for file in files], before)
        reply = daemon.rpc("set_settings", setting=wishes)
        self.assertEqual([float(value.text) for value in reply.iter("value")], [22.5, 3])
        groups = daemon.rpc("get_setting_groups")[0]
        self.assertEqual([float(part.text) for part in groups.find("day_prefs/entry")], [0, 8, 20])
        self.assertEqual([part.text for part in groups.find("exclude_gpu/entry")], ["https://a.test/", "1"])
        daemon.rpc("set_settings", setting={"name": "day_prefs"})
        self.assertNotIn("day_prefs", files[0].read_text())

    def test_a_change_to_one_exclusion_leaves_the_others_as_they_were_typed(self):
        daemon = self.daemon(start=False)
        head, tail = "<cc_config>\n<options>\n", "</options>\n</cc_config>\n"
        lifted = "<exclude_gpu><url>https://b.test/</url></exclude_gpu>\n"
        others = ("<!-- the old card -->\n"
                  "<exclude_gpu> <url>https://a.test</url> <type>nvidia</type> <!-- too slow --> </exclude_gpu>\n"
                  "<exclude_gpu><project>https://c.test/</project></exclude_gpu>\n")
        daemon.write("cc_config.xml", head + lifted + others + tail)
        daemon.start()
        entries = [{part.tag: part.text for part in entry}
                   for entry in daemon.rpc("get_setting_groups").find(".//exclude_gpu")]
        self.assertEqual([entry["url"] for entry in entries], ["https://b.test/", "https://a.test/"])
        daemon.rpc("set_settings", setting={"name": "exclude_gpu", "entry": [entries[1], {"url": "https://d.test/"}]})
        added = "        <exclude_gpu>\n            <url>https://d.test/</url>\n        </exclude_gpu>\n    "
        self.assertEqual((daemon.dir / "cc_config.xml").read_text(), head + others + added + tail)

    def test_a_proxy_that_the_file_only_names_is_used(self):
        project = self.mock_project(url="http://project.test/")
        named = dict(http_server_name="127.0.0.1", http_server_port=project.server.server_port)
        daemon = self.daemon(options={"proxy_info": named})
        self.assertIsNotNone(daemon.rpc("get_setting_groups").find(".//proxy_info/entry/use_http_proxy"))
        daemon.do("project_attach", project_url=project.url, authenticator="key")
        wait_until(lambda: project.hits, "a request through the proxy")
        other = self.daemon(options={"proxy_info": {"use_http_proxy": 0, **named}})
        self.assertIsNone(other.rpc("get_setting_groups").find(".//proxy_info/entry/use_http_proxy"))

    def test_an_apps_limit_leaves_the_rest_of_its_file_alone(self):
        project = self.mock_project()
        for name in "ab":
            project.add_task(name, "await go")
        daemon = self.daemon(project)
        wait_until(lambda: len(daemon.running()) == 2, "both tasks")
        file, boinccmd = daemon.project_dir(project.url) / "app_config.xml", Boinccmd(daemon)
        mine = "<app_config>\n<!-- mine -->\n<app>\n<name>app</name>\n<fraction_done_exact/>\n</app>\n"
        mine += "<app_version><app_name>app</app_name><cmdline>--name <host></cmdline></app_version>\n</app_config>\n"
        file.write_text(mine)
        boinccmd("--set_max_concurrent", "Mock", 1, "app")
        wait_until(lambda: len(daemon.running()) == 1, "the limit")
        self.assertEqual(ET.fromstring(file.read_text().replace("<host>", "")).findtext("app/max_concurrent"), "1")
        boinccmd("--set_max_concurrent", "Mock", 0, "app")
        self.assertEqual(file.read_text().split(), mine.split())
        self.assertIn("no app named", boinccmd.fail("--set_max_concurrent", "Mock", 1, "other")[1])
        self.assertIn("whole one", boinccmd.fail("--set_max_concurrent", "Mock", "1.5")[1])

    def test_a_preview_emulates_the_change_and_stores_nothing(self):
        projects = [self.mock_project(name=name) for name in ("Alpha", "Beta")]
        for project in projects:
            project.add_task(project.name, "await go", workunit={"rsc_fpops_est": 3.6e12})
        daemon = self.daemon(*projects)
        wait_until(lambda: len(daemon.running()) == 2, "both tasks")
        Boinccmd(daemon)("--set_share", "Alpha", 100)
        daemon.restart()
        daemon.do("preview_change", setting={"name": "work_buf_min_days", "value": "2d"})
        daemon.do("preview_change", project_url=projects[0].url, share=300)

        def outcome():
            reply = daemon.rpc("preview_change_poll")[0]
            return reply.findtext("error_num") == "0" and reply

        reply = wait_until(outcome, "the emulator")
        self.assertIsNone(reply.findtext("failure"))
        for run, part in ("before", 0.5), ("after", 0.75):
            used = [project["used"]["CPU"] for project in json.loads(reply.findtext(run))["projects"]]
            self.assertAlmostEqual(used[0] / sum(used), part, delta=0.1)
        self.assertEqual(float(daemon.projects()[projects[0].url].findtext("resource_share")), 100)
        self.assertIn("A share is", daemon.rpc("preview_change", project_url=projects[0].url, share="much").findtext("error"))
        daemon.do("preview_change")  # the daemon must be able to exit while one runs
