"""What gleaner --check_config finds, and what people's files and links come to."""
import os
import subprocess
import tempfile
from pathlib import Path

from harness import PATIENCE, SystemTest, built, control, to_xml


def options(**values):
    return {"cc_config.xml": to_xml({"cc_config": {"options": values}})}


def prefs(**values):
    return {"global_prefs_override.xml": to_xml({"global_preferences": values})}


def own(**values):
    return {"gleaner.xml": to_xml({"gleaner": values})}


def app_config(**values):
    return {"PROJECT/app_config.xml": to_xml({"app_config": values})}


MISTAKES = [
    (options(run_if_user_active=1), "belongs in global_prefs_override.xml"),
    (prefs(ncpus=1), "belongs in cc_config.xml, inside <options>"),
    (app_config(max_concurrent=1), "belongs inside <app>"),
    (options(ncpus=[2, 4]), "line 4: <ncpus> replaces the one of line 3"),
    (options(no_gpus=1, use_all_gpus=1), "use_all_gpus does nothing"),
    (options(no_priority_change=1, process_priority=2), "since no_priority_change is set"),
    (options(max_file_xfers_per_project=20), "max_file_xfers is lower"),
    (options(proxy_info={"use_http_proxy": 1}), "its server has no name"),
    (options(exclude_gpu={"url": "https://other.example/"}), "no attached project has the URL"),
    (prefs(run_if_user_active=0, run_gpu_if_user_active=1), "run_gpu_if_user_active does nothing"),
    (prefs(run_if_user_active=0, suspend_if_no_recent_input=2), "nothing will ever run"),
    (prefs(daily_xfer_limit_mb=5), "without daily_xfer_period_days"),
    (prefs(disk_min_free_gb=1e12), "more than the whole disk"),
    (own(max_price=5), "need prices.csv"),
    (own(quiet_ncpus_pct=10), "begin and end at the same hour"),
    ({**own(min_battery_pct=50), **prefs(run_on_batteries=0)}, "min_battery_pct does nothing"),
    (app_config(project_max_concurrent=1, app={"name": "app", "max_concurrent": 2}), "is lower"),
    (app_config(app={"name": "apps"}), 'no app named "apps", only app'),
    ({"app_config.xml": ""}, "belongs in its project's directory"),
    ({"PROJECT/cc_config.xml": ""}, "belongs in the data directory"),
    ({"PROJECT/app_config.xml.txt": ""}, "its name must be app_config.xml"),
    ({"Gleaner.xml": ""}, "its name must be gleaner.xml"),
    ({"remote_hosts.cfg": "127.0.0.2/99\n"}, "remote_hosts.cfg: line 1"),
    ({"remote_hosts.cfg": "127.0.0.2\u00a0hunter2\n"}, "line 1: it must hold one host and no more"),
    ({"remote_hosts.cfg": "127.0.0.2\n", **options(allow_remote_gui_rpc=1)}, "keeps no host out"),
    ({"ca-bundle.crt": "<html>"}, "holds no PEM certificate"),
    ({"web_cert.pem": "", "web_key.pem": ""}, "web_cert.pem holds no PEM certificate"),
]

# As BOINC's client and its Manager write them when the user has set nothing.
ORDINARY = {
    **app_config(app={"name": "app", "max_concurrent": 0, "gpu_versions": {
        "gpu_usage": "0.000000", "cpu_usage": "0.000000"}}, project_max_concurrent=0,
        app_version={"app_name": "app", "plan_class": "", "cmdline": "", "avg_ncpus": 0, "ngpus": 0}),
    **options(client_version_check_url="https://a.example/", force_auth="default", ncpus=-1,
              process_priority=-1, max_file_xfers=1, max_file_xfers_per_project=2, zero_debts=0,
              proxy_info={"socks_server_name": "", "socks_server_port": 80, "no_autodetect": 0}),
    **prefs(max_cpus=0, daily_xfer_limit_mb=0, daily_xfer_period_days=0, override_file_present=1),
    "gui_rpc_auth.cfg": "\n", "remote_hosts.cfg": "# one host a line\n",
}


class CheckConfig(SystemTest):
    def setUp(self):
        super().setUp()
        self.project = self.mock_project()
        self.project.add_task("a", "await go")
        self.client = self.daemon(self.project)
        self.client.wait_running("a")
        self.client.stop()

    def check(self, files):
        """Its status and output with these files, which are then put back as they were."""
        home = str(self.client.project_dir(self.project.url))
        paths = {self.client.dir / name.replace("PROJECT", home): text for name, text in files.items()}
        before = {path: path.read_bytes() for path in paths if path.exists()}
        for path, text in paths.items():
            path.write_text(text)
        done = subprocess.run([*self.client.command(), "--check_config"], capture_output=True,
                              text=True, timeout=PATIENCE)
        for path in paths:
            path.write_bytes(before[path]) if path in before else path.unlink()
        return done.returncode, done.stdout

    def test_each_mistake_gives_one_line(self):
        for files, words in MISTAKES:
            status, said = self.check(files)
            self.assertEqual((status, len(said.splitlines())), (1, 1), (words, said))
            self.assertIn(words, said)
            self.assertNotIn("hunter2", said)

    def test_each_setting_that_is_left_open_is_named_once(self):
        _, said = self.check({"global_prefs_override.xml":
                              "<global_preferences>\n<cpu_usage_limit>30\n<end_hour>3\n</global_preferences>"})
        self.assertEqual([said.count(tag) for tag in ("<cpu_usage_limit>", "<end_hour>")], [1, 1], said)

    def test_an_edit_of_the_state_that_would_not_be_taken(self):
        text = (self.client.dir / "client_state.xml").read_text()
        self.assertEqual(self.check({"client_state.xml": text.replace("<rsc_disk_bound>", "<rsc_disk_bound>9")})[0], 0)
        self.assertRegex(self.check({"client_state.xml": text.replace("<rsc_disk_bound>", "<rsc_disk_bound>x")})[1],
                         r"^client_state.xml: .*line \d+: rsc_disk_bound must be a number")

    def test_what_boincs_tools_write_is_sound(self):
        status, said = self.check(ORDINARY)
        self.assertEqual(status, 0, said)


class HostsFile(SystemTest):
    def test_any_space_parts_a_host_from_its_password_and_no_password_is_shown(self):
        daemon, hosts = self.daemon(), self.tmp / "hosts"
        address, environment = f"127.0.0.1:{daemon.port}", {"XDG_CONFIG_HOME": str(self.tmp), "HOME": str(self.tmp)}
        hosts.write_text("".join(f"{address}{space}{daemon.password}{space}\n" for space in "\u00a0\u2005\u205f"))
        done = control.run("--hosts", hosts, "--get_proxy_settings", env=environment)
        self.assertEqual(done.returncode, 0, done)
        hosts.write_text("".join(f"{address}{mark}hunter2\n" for mark in ",;=@:"))
        done = control.run("--hosts", hosts, "--get_cc_status", env=environment)
        self.assertEqual(done.stdout.count("it must be a host"), 5, done)
        self.assertNotIn("hunter2", done.stdout + done.stderr)


class Links(SystemTest):
    """As Debian's update-boinc-applinks makes them: root's links to root's files."""

    def setUp(self):
        super().setUp()
        if os.geteuid() != 0:
            self.skipTest("this takes root")
        self.shared = Path(self.enterContext(tempfile.TemporaryDirectory(dir="/tmp")))
        self.shared.chmod(0o755)
        self.project = self.mock_project()
        self.client = self.daemon(self.project, start=False)
        self.home = self.client.project_dir(self.project.url)
        self.home.mkdir(parents=True)

    def daemon_directory(self):
        return self.shared / "data"

    def link(self, name, content, mode=0o644):
        (self.shared / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        (self.shared / name).chmod(mode)
        (self.home / name).symlink_to(self.shared / name)

    def leave_root(self):
        self.client.leave_root()
        self.shared.chmod(0o755)
        self.tmp.chmod(0o1777)  # for the sanitizers' reports

    def link_all(self):
        self.link("program", built("tests/system/script_app").read_bytes(), 0o755)
        self.link("app_config.xml", to_xml({"app_config": {"project_max_concurrent": 1}}))
        self.link("app_info.xml", to_xml({"app_info": {
            "app": {"name": "app"}, "file_info": {"name": "program", "executable": True},
            "app_version": {"app_name": "app", "version_num": 100,
                            "file_ref": {"file_name": "program", "main_program": True}}}}))

    def assert_links_work(self):
        self.link_all()
        for name in "ab":
            self.project.add_task(name, "await go", result={"platform": None})
        self.client.start().wait_running("a")
        self.assertEqual(list(self.client.running()), ["a"])
        self.client.release("a")
        self.assertEqual(self.project.wait_report("a").exit_status, 0)
        self.assertEqual(self.project.requests[-1].findtext("platform_name"), "anonymous")

    def test_they_work_for_the_services_user(self):
        self.leave_root()
        self.assert_links_work()

    def test_they_work_for_root(self):
        self.assert_links_work()

    def test_a_link_to_a_packages_file_outlasts_a_chown_of_the_directory(self):
        self.link_all()
        for name in "program", "app_config.xml", "app_info.xml":
            (self.home / name).unlink()
            (self.shared / name).rename(self.home / name)
        (self.home / "helper").symlink_to("/usr/bin/env")
        info = self.home / "app_info.xml"
        info.write_text(info.read_text().replace("</app>", "</app><file_info><name>helper</name></file_info>").replace(
            "</app_version>", "<file_ref><file_name>helper</file_name><copy_file/></file_ref></app_version>"))
        self.leave_root()
        self.project.add_task("a", "await go", result={"platform": None})
        self.client.start().wait_running("a")
        self.assertEqual((self.client.slot("a") / "helper").read_bytes(), Path("/usr/bin/env").read_bytes())

    def assert_link_is_refused(self):
        self.client.start().wait_log("app_config.xml: it is a symbolic link")
        self.assertIsNotNone(self.client.rpc("get_app_config", url=self.project.url).find("error"))

    def test_a_link_of_the_daemons_own_user_may_be_an_apps(self):
        self.link("app_config.xml", "<app_config/>")
        self.leave_root()
        self.assert_link_is_refused()

    def test_a_link_to_a_secret_is_not_followed(self):
        self.link("app_config.xml", "<app_config/>", 0o640)
        self.assert_link_is_refused()
