"""Account managers, and attaching by a file."""
import hashlib
import xml.etree.ElementTree as ET

from harness import Response, SystemTest, to_xml, wait_until
from harness.keys import SigningKey
from harness.manager import Manager, call, join


class AccountManagers(SystemTest):
    def test_a_manager_attaches_steers_and_detaches(self):
        manager, project, forged, own = Manager(self), *(self.mock_project() for _ in range(3))
        manager.accounts = [manager.account(project, resource_share=50),
                            manager.account(project, url=forged.url), manager.account(own, detach=1)]
        manager.fields = {"authenticator": "token", "opaque": {"n": 17}, "host_venue": "work",
                          "global_preferences": {"mod_time": 5, "work_buf_min_days": 3}}
        project.add_task("a")
        daemon = self.daemon(own)
        self.assertEqual(join(daemon, manager), (0, None))
        self.assertEqual(manager.requests[0].findtext("password_hash"),
                         hashlib.md5(b"p&ssvol@example.org").hexdigest())
        self.assertEqual(project.wait_report("a").state, 5)
        self.assertEqual(set(daemon.projects()), {project.url, own.url})
        self.assertEqual(float(daemon.projects()[project.url].findtext("resource_share")), 50)

        daemon.restart()
        manager.accounts = [manager.account(project, suspend=1, dont_request_more_work=1)]
        self.assertEqual(call(daemon), (0, None))
        request = manager.requests[1]
        self.assertEqual([request.findtext(tag) for tag in ("authenticator", "password_hash", "opaque/n")],
                         ["token", None, "17"])
        self.assertEqual(float(request.findtext(".//work_buf_min_days")), 3)
        self.assertEqual({node.findtext("url"): node.findtext("account_key")
                          for node in request.findall("project")},
                         {project.url: project.key, own.url: None})
        state = daemon.projects()[project.url]
        self.assertEqual(float(state.findtext("resource_share")), 100)
        self.assertIsNotNone(state.find("suspended_via_gui"))
        self.assertIsNotNone(state.find("dont_request_more_work"))

        manager.accounts = [manager.account(project, detach=1)]
        call(daemon)
        wait_until(lambda: set(daemon.projects()) == {own.url})
        self.assertEqual((daemon.dir / "acct_mgr_login.xml").stat().st_mode & 0o777, 0o600)

    def test_an_error_or_another_key_changes_nothing(self):
        manager, project = Manager(self), self.mock_project()
        daemon = self.daemon()
        manager.fields = {"error_num": -206, "error_msg": "Wrong password"}
        self.assertEqual(join(daemon, manager), (-206, "Wrong password"))
        self.assertEqual(daemon.rpc("acct_mgr_info").findtext("*/acct_mgr_url"), "")
        manager.fields = {}
        self.assertEqual(join(daemon, manager), (0, None))
        manager.signer = SigningKey(1)
        manager.accounts = [manager.account(project)]
        self.assertIn("signing key has changed", call(daemon)[1])
        self.assertEqual(daemon.projects(), {})

    def test_leaving_keeps_the_projects_as_the_users_own(self):
        manager, project = Manager(self), self.mock_project()
        manager.accounts = [manager.account(project, resource_share=5)]
        daemon = self.daemon()
        join(daemon, manager)
        self.assertIsNotNone(daemon.projects()[project.url].find("attached_via_acct_mgr"))
        self.assertEqual(call(daemon, url="", name="", password=""), (0, None))
        self.assertIsNone(daemon.restart().projects()[project.url].find("attached_via_acct_mgr"))
        self.assertFalse(list(daemon.dir.glob("acct_mgr_*")))

    def test_an_installers_files_join_a_dynamic_manager(self):
        manager, project = Manager(self), self.mock_project()
        project.add_task("a", "spin 0.05")
        manager.accounts, manager.fields = [manager.account(project)], {"dynamic": 1}
        daemon = self.daemon(start=False)
        daemon.write("acct_mgr_url.xml", to_xml({"acct_mgr": {"url": manager.url,
                                                              "send_gui_rpc_info": 1}}))
        daemon.write("acct_mgr_login.xml", to_xml({"acct_mgr_login": {"authenticator": "token"}}))
        daemon.start()
        project.wait_report("a")
        call(daemon)
        self.assertEqual(manager.requests[-1].findtext("project/njobs_success"), "1")
        self.assertGreater(float(manager.requests[-1].findtext("project/cpu_time")), 0)
        self.assertEqual(manager.requests[-1].findtext("gui_rpc_password"), daemon.password)

    def test_project_init_attaches_once_it_has_a_key(self):
        project = self.mock_project()
        daemon = self.daemon(start=False)
        daemon.write("project_init.xml", to_xml({"project_init": {"url": project.url, "name": "P"}}))
        self.assertEqual(daemon.start().rpc("get_project_init_status").findtext("*/url"), project.url)
        daemon.write("project_init.xml",
                     to_xml({"project_init": {"url": project.url, "account_key": project.key}}))
        self.assertEqual(project.wait_requests(1).findtext("authenticator"), project.key)
        wait_until(lambda: not (daemon.dir / "project_init.xml").exists())


class DynamicManager(Manager):
    """Chooses and keeps accounts as Science United does. It names projects in order until it has one
    that is not known to be dry, and has the host finish with any other."""

    def __init__(self, test, projects):
        super().__init__(test)
        self.projects, self.totals = projects, {}
        self.fields = {"dynamic": 1, "user_keywords": {"yes": [9], "no": [7, "bad"]}}

    def answer(self, hit):
        held = {node.findtext("url"): node for node in ET.fromstring(hit.body).findall("project")}
        for url, node in held.items():
            self.totals[url] = (float(node.findtext("cpu_time", "0")), int(node.findtext("njobs_success", "0")))
        self.accounts = []
        for project in self.projects:
            self.accounts.append(self.account(project))
            node = held.pop(project.url, ET.Element("project"))
            if node.findtext("sched_req_no_work") != "CPU" and node.findtext("nrpc_failures", "0") == "0":
                break
        self.accounts += [{"url": url, "detach_when_done": 1} for url in held]
        return super().answer(hit)


class DynamicManagers(SystemTest):
    def test_a_dry_host_is_given_another_project_and_all_its_work_is_counted(self):
        dry, down, wet = (self.mock_project() for _ in range(3))
        down.routes[""] = lambda _: Response("", 503)
        wet.add_task("a", "await go")
        manager = DynamicManager(self, [dry, down, wet])
        daemon = self.daemon()
        join(daemon, manager)
        daemon.wait_log("got 0 new tasks")
        call(daemon.restart())
        daemon.wait_log("Cannot read the project's page")
        call(daemon)
        daemon.wait_running("a")
        self.assertEqual([(node.tag, node.text) for node in wet.requests[0].find("user_keywords")],
                         [("yes", "9"), ("no", "7")])

        manager.projects = [dry]
        call(daemon)
        self.assertGreater(manager.totals[wet.url][0], 0)
        daemon.release("a")
        run_time = float(wet.wait_report("a").xml.findtext("final_elapsed_time"))
        daemon.wait_no_tasks()
        call(daemon)
        wait_until(lambda: set(daemon.projects()) == {dry.url})
        self.assertAlmostEqual(manager.totals[wet.url][0], run_time, delta=0.01)
        self.assertEqual(manager.totals[wet.url][1], 1)

    def test_its_preferences_hold_against_a_projects_newer_ones(self):
        project = self.mock_project()
        project.extra = to_xml({"global_preferences": {"mod_time": 1e9, "work_buf_min_days": 9}})
        project.add_task("a")
        manager = DynamicManager(self, [project])
        manager.fields["global_preferences"] = {"mod_time": 5, "work_buf_min_days": 2}
        daemon = self.daemon()
        join(daemon, manager)
        project.wait_report("a")
        project.add_task("b")
        daemon.restart().update(project)
        project.wait_report("b")
        call(daemon)
        self.assertEqual([float(manager.requests[-1].findtext(f"{block}global_preferences/work_buf_min_days"))
                          for block in ("", "working_global_preferences/")], [2, 2])

        call(daemon, url="", name="", password="")
        daemon.update(project)
        wait_until(lambda: float(daemon.rpc("get_global_prefs_working").findtext(".//work_buf_min_days")) == 9)

    def test_it_hears_of_the_queue_and_of_the_tasks_that_it_asks_for(self):
        project = self.mock_project()
        for name in "ab":
            project.add_task(name, "await go", workunit={"rsc_fpops_est": 1e12})
        manager = DynamicManager(self, [project])
        daemon = self.daemon(options={"ncpus": 1})
        join(daemon, manager)
        running = list(wait_until(daemon.running))
        for flag, names in (("none", []), ("send_tasks_active", running), ("send_tasks_all", ["a", "b"])):
            manager.fields = {flag: 1}
            call(daemon)
            call(daemon)
            self.assertEqual(sorted(name.text for name in manager.requests[-1].findall("results/result/name")), names)
        told = manager.requests[-1].find("project")
        for tag in ("not_started_dur", "in_progress_dur"):
            self.assertAlmostEqual(float(told.findtext(tag)), 1000, delta=200)
        self.assertGreater(float(told.findtext("disk_share")), 1e6)
