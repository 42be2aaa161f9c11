"""Files that the daemon cannot understand, or did not make, are never lost."""
from harness import SystemTest, to_xml, wait_until
from harness.control import Boinccmd
from harness.manager import Manager, call, join


class Keepsakes(SystemTest):
    def test_an_account_file_with_a_mistake_is_not_rewritten(self):
        for mistake in ("</account>", "</acount>"), ("authenticator>", "authentcator>"):
            project = self.mock_project()
            daemon = self.daemon(project)
            wait_until(lambda: daemon.rpc("get_project_status").findtext(".//hostid") == "1")
            daemon.stop()
            [path] = daemon.dir.glob("account_*.xml")
            path.write_text(text := path.read_text().replace(*mistake))
            project.extra = to_xml({"project_preferences": {"resource_share": 7}})
            daemon.start().update(project)
            wait_until(lambda: float(daemon.rpc("get_project_status")
                                     .findtext(".//resource_share")) == 7)
            daemon.stop()
            self.assertEqual(path.read_text(), text)

    def test_what_a_server_or_a_manager_replaces_is_kept(self):
        project = self.mock_project()
        project.extra = to_xml({"global_preferences": {"mod_time": 9}})
        daemon = self.daemon(project, start=False)
        names = ["global_prefs.xml", "global_prefs_override.xml",
                 f"statistics_{daemon.project_dir(project.url).name}.xml"]
        for name in names:
            daemon.write(name, b"<mine>\xff" + name.encode())
        daemon.start().wait_log("new computing preferences")
        daemon.do("set_global_prefs_override", global_preferences={"disk_interval": 5})
        daemon.stop()
        for name in names:
            self.assertNotIn(b"<mine>", (daemon.dir / name).read_bytes())
            self.assertEqual((daemon.dir / "unreadable" / name).read_bytes(),
                             b"<mine>\xff" + name.encode())

    def test_a_wrong_key_does_not_cost_the_files_that_were_there(self):
        project, daemon = self.mock_project(), self.daemon()
        home = daemon.project_dir(project.url).name
        files = {f"projects/{home}/app_config.xml": "<app_config/>",
                 f"projects/{home}/my_program": "built by hand",
                 f"statistics_{home}.xml": "<project_statistics/>"}
        for name, text in files.items():
            daemon.write(name, text)
        Boinccmd(daemon).fail("--project_attach", project.url, "wrong")
        daemon.wait_log("Detached")
        daemon.stop()
        self.assertEqual({name: (daemon.dir / name).read_text() for name in files}, files)
        self.assertFalse(list(daemon.dir.glob("account_*")))

    def test_a_mistake_in_the_login_file_leaves_the_login_in_force(self):
        manager, daemon = Manager(self), self.daemon()
        join(daemon, manager)
        wait_until(lambda: all((daemon.dir / f"acct_mgr_{name}.xml").exists() for name in ("url", "login")))
        daemon.write("acct_mgr_login.xml", "")
        daemon.do("read_cc_config")
        daemon.write("acct_mgr_login.xml", "<acct_mgr_login><login>")
        daemon.wait_log("acct_mgr_login.xml: ")
        self.assertEqual(call(daemon), (0, None))
        self.assertEqual(manager.requests[-1].findtext("name"), "Vol@Example.org")

    def test_a_project_cannot_send_an_app_info(self):
        project = self.mock_project()
        for task, name in enumerate(["app_info.xml", "./App_Info.xml"]):
            project.add_task(f"t{task}", "await go", workunit={"file_ref": {"file_name": name}})[
                "file_info"] = [project.add_file(name, "<app_info/>")]
        daemon = self.daemon(project)
        wait_until(lambda: len(daemon.log_lines(r"Task t\d is refused.*not a safe file name")) == 2)
        self.assertFalse(list(daemon.project_dir(project.url).glob("*.xml")))
