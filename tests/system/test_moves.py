"""A project that changes its scheme or its name."""
from harness import SystemTest, mock_gpus, to_xml
from harness.control import Boinccmd
from harness.manager import Manager, call, join


class Moves(SystemTest):
    def move(self, daemon, old, new):
        old.wait_requests(1)
        old.extra = new.extra = f"<master_url>{new.url}</master_url>\n"
        daemon.update(old)
        daemon.wait_log(f"moved to {new.url}")

    def test_commands_take_either_url(self):
        old, new = self.mock_project(), self.mock_project()
        daemon = self.daemon(old)
        self.move(daemon, old, new)
        cmd = Boinccmd(daemon)
        cmd("--project", new.url, "nomorework")
        cmd("--project", old.url, "suspend")
        [shown] = cmd.json("--get_project_status")["projects"]
        self.assertEqual([shown[key] for key in ("moved_to", "dont_request_more_work",
                                                 "suspended_via_gui")], [new.url, True, True])

    def test_settings_take_the_new_url(self):
        old, new, plain = self.mock_project(), self.mock_project(tls=True), self.mock_project()
        new.routes[""] = lambda _: f"<scheduler>{plain.url}cgi</scheduler>"
        daemon = self.daemon(old, start=False, env=mock_gpus(["1 8.6 24 20 Card"]),
                             options={"no_gpus": 0, "exclude_gpu": {"url": new.url}})
        daemon.write("gleaner.xml", to_xml({"gleaner": {"project": {"url": new.url,
                                                                    "allow_plain_http": 1}}}))
        self.move(daemon.start(), old, new)
        daemon.update(new)
        plain.wait_requests(1)
        self.assertIn("exclude_gpu keeps", Boinccmd(daemon)("--why"))

    def test_a_project_that_is_attached_under_both_names_says_so(self):
        old, new = self.mock_project(), self.mock_project()
        old.extra = f"<master_url>{new.url}</master_url>\n"
        daemon = self.daemon(old, new)
        daemon.wait_log(f"attached twice.*--project {old.url} detach_when_done")

    def test_a_manager_that_swaps_the_urls_costs_no_task(self):
        manager, old, new = Manager(self), self.mock_project(), self.mock_project()
        old.add_task("a", "await go")
        manager.accounts = [manager.account(old)]
        daemon = self.daemon()
        join(daemon, manager)
        daemon.wait_running("a")
        self.move(daemon, old, new)
        manager.accounts = [manager.account(old, detach=1), manager.account(new, resource_share=7)]
        self.assertEqual(call(daemon), (0, None))
        self.assertEqual([float(node.findtext("resource_share"))
                          for node in daemon.projects().values()], [7])
        daemon.release("a")
        self.assertEqual(new.wait_report("a").state, 5)
