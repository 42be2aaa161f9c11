"""Acting from the page: on tasks, on what keeps the host idle, and with forms that wait."""
import threading

from harness import PATIENCE, Response, mock_gpus, wait_until
from harness.browser import ENTER, SELECT_ALL, control
from harness.control import Boinccmd
from harness.manager import Manager, join
from harness.page import PageTest


class Tasks(PageTest):
    def queue(self, count, **options):
        self.project = self.mock_project()
        for number in range(count):
            self.project.add_task(f"job{number}", "say begun await go")
        daemon = self.daemon(self.project, **options)
        daemon.wait_running("job0")
        return daemon

    @staticmethod
    def suspended(daemon):
        return {name for name, task in daemon.tasks().items() if task.find("suspended_via_gui") is not None}

    def test_a_list_is_searched_sorted_and_found_again_after_back(self):
        daemon = self.queue(70)
        browser = self.open_page(daemon, "tasks")
        browser.type("Task or project", "job")
        browser.press("Task", "//thead")
        browser.press("Task", "//thead")
        browser.press("Next")
        wait_until(lambda: browser.texts("td a") == [f"job{number}" for number in range(19, -1, -1)], "the second page")
        browser.press("job7")
        browser.wait_text("Why it waits")
        browser.command("/back")
        browser.wait_text("51 to 70 of 70")
        self.assertEqual((browser.texts("td a")[0], browser.run("return document.querySelector('[type=search]').value")),
                         ("job19", "job"))

    def test_several_are_chosen_and_acted_on(self):
        daemon = self.queue(60)
        browser = self.open_page(daemon, "tasks")
        bar = "//*[@aria-label='The chosen tasks']"
        for name in "job3", "job5":
            browser.click(f"//input[@aria-label='Choose {name}']")
        browser.press("Suspend", bar)
        browser.wait_text("Done for 2 tasks")
        browser.press("Suspended", "//select")
        browser.wait_text("1 to 2 of 2")
        self.assertEqual(self.suspended(daemon), {"job3", "job5"})
        browser.press("All", "//select")
        browser.wait_text("1 to 50 of 60")
        browser.click("//input[@aria-label='Choose all on this page']")
        browser.press("Choose all 60 tasks")
        browser.wait_text("60 tasks are chosen")
        self.check_layout(browser, "chosen-tasks")
        browser.press("Abort", bar)
        self.assertEqual(browser.answer(True), "Abort 60 tasks? Their work is lost.")
        wait_until(lambda: len(self.project.reports) == 60, "the reports")
        browser.press("Failed", "//select")
        browser.find("//nav/a[@aria-current and .='Finished']")
        browser.press("Aborted", "//select")
        browser.wait_text("1 to 50 of 60")

    def test_a_tasks_page_gives_its_orders(self):
        daemon = self.queue(3)
        boinccmd = Boinccmd(daemon)
        browser = self.open_page(daemon)
        browser.press("job0")
        browser.find("//pre[contains(., 'begun')]")
        browser.press("Suspend at checkpoint")
        browser.wait_text("It will be suspended at its next checkpoint")
        browser.type("such as 36h", "1 h" + ENTER)
        browser.wait_text("can only be raised")
        browser.type("such as 36h", SELECT_ALL + "3d" + ENTER)
        browser.find("//h2[contains(., 'Time limit')]/span[.='3 d']")
        browser.type("such as 5 GB", ENTER)
        wait_until(lambda: boinccmd.json("--task_info", "Mock", "job0")["disk_limit"] == 2e9, "the doubled limit")
        self.check_layout(browser, "running-task")
        self.show(browser, "task?project=Mock&name=job2")
        browser.press("Run next")
        browser.wait_text("it runs next")

    def test_a_double_click_is_one_action(self):
        daemon = self.queue(4)
        browser = self.open_page(daemon, "tasks?stage=running")
        point = browser.middle_of(control("Suspend", "//tr[td='job0']"))
        browser.mouse_click(point)
        wait_until(lambda: "job0" not in browser.texts("td a"), "another task to take its place")
        browser.mouse_click(point, 2)
        browser.press("Overview")
        point = browser.middle_of(control("Pause for an hour"))
        browser.mouse_click(point)
        browser.wait_text("Computing is paused")
        browser.mouse_click(point, 2)
        browser.mouse_click(point)
        self.show(browser, "why")
        browser.wait_text("user request")
        self.assertEqual(self.suspended(daemon), {"job0"})

    def test_every_transfer_can_be_reached(self):
        project = self.mock_project()
        project.add_task("a", inputs={f"in{number}": "x" for number in range(55)})
        for number in range(55):
            project.routes[f"download/a_in{number}"] = lambda _: Response("", 503)
        daemon = self.daemon(project)
        daemon.wait_log("Finished download of app_program")
        browser = self.open_page(daemon, "tasks")
        browser.press("Transfers")
        browser.press("File", "//thead")
        browser.press("Next")
        browser.wait_text("51 to 55 of 55")
        self.assertEqual(browser.texts("td:first-child"), [f"a_in{number}" for number in range(50, 55)])


class Remedies(PageTest):
    def test_each_cause_of_idleness_has_a_button(self):
        project = self.mock_project()
        project.add_task("a", "await go")
        daemon = self.daemon(project, start=False, prefs={"run_on_batteries": 0, "start_hour": 24, "end_hour": 0})
        daemon.stage({"sys/class/power_supply/BAT0/" + name: value
                      for name, value in {"type": "Battery", "status": "Discharging", "capacity": 10}.items()})
        boinccmd = Boinccmd(daemon.start())
        boinccmd("--set_run_mode", "always")
        daemon.wait_running("a")
        for words in [["--task", "Mock", "a", "suspend"], ["--project", "Mock", "suspend"], ["--project", "Mock", "nomorework"],
                      ["--set_network_mode", "never"], ["--set_run_mode", "never"], ["--finish"]]:
            boinccmd(*words)
        browser = self.open_page(daemon)
        self.check_layout(browser, "idle")
        for label in "Start tasks again", "Compute whatever the settings say":
            browser.press(label)
        browser.wait_text("Resume the task")
        boinccmd("--set", "start_hour=0")
        browser.press("Settings")
        browser.press("Follow the settings")
        browser.press("Overview")
        for label in "Compute on batteries too", "Lift this limit", "Resume the task", "Resume the project", "Resume the network":
            self.assertEqual(browser.texts("code"), [])
            browser.press(label)
        daemon.wait_running("a")
        browser.press("Allow new tasks")
        browser.wait_text("Add another project to keep it busy")

    def test_gpus_and_app_limits_are_freed_from_the_page(self):
        project = self.mock_project()
        project.add_version("gpu", coproc={"type": "NVIDIA", "count": 1}, avg_ncpus=0.1)
        for name in "abc":
            project.add_task(name, "await go", app="gpu")
        daemon = self.daemon(project, options={"no_gpus": None, "exclude_gpu": {"url": project.url}},
                             env=mock_gpus(["1 8.6 24 20 Twin", "2 8.6 24 20 Twin"]))
        project.wait_requests(1)
        boinccmd = Boinccmd(daemon)
        boinccmd("--gpu", 0, "suspend")
        boinccmd("--set_max_concurrent", "Mock", 1)
        browser = self.open_page(daemon)
        browser.press("Resume this GPU")
        browser.press("Choose the GPUs that it may use")
        browser.click("//li[contains(., 'may use NVIDIA 1')]//input")
        wait_until(lambda: len(daemon.running()) == 1, "a task on the second GPU")
        self.assertEqual([part.text for part in daemon.rpc("get_setting_groups").find("*/exclude_gpu/entry")],
                         [project.url, "NVIDIA", "0"])
        browser.press("Why")
        browser.press("Change the limits")
        browser.type("Tasks of this project at once", SELECT_ALL + "0" + ENTER)
        browser.type("Tasks of gpu on each GPU", "3" + ENTER)
        wait_until(lambda: len(daemon.running()) == 3, "three tasks on one GPU")
        self.check_layout(browser, "apps")


class Forms(PageTest):
    def hang(self, project, path):
        """Makes the server wait until the event is set, and gives that event and the waiting hits."""
        release, hits = threading.Event(), []
        self.addCleanup(release.set)
        answer = project.routes.get(path, lambda _: None)
        project.routes[path] = lambda hit: (hits.append(hit), release.wait(PATIENCE), answer(hit))[-1]
        return release, hits

    def test_a_form_that_waits_can_be_cancelled_and_leaves_nothing(self):
        project, slow, manager = self.mock_project(), self.mock_project(), Manager(self)
        project.routes["get_project_config.php"] = lambda _: "<project_config><name>Mock</name></project_config>"
        self.hang(slow, "get_project_config.php")
        _, requests = self.hang(project, "cgi")
        release, calls = self.hang(manager.server, "rpc.php")
        daemon = self.daemon()
        browser = self.open_page(daemon, "add")
        browser.type("Address", slow.url + ENTER, "//*[@id='project']")
        browser.press("Cancel")
        browser.type("Address", SELECT_ALL + project.url + ENTER, "//*[@id='project']")
        browser.press("I have an account key")
        browser.type("Account key", project.key + ENTER)
        wait_until(lambda: requests, "the first request")
        browser.press("Choose another")
        wait_until(lambda: not daemon.projects(), "the attach to be undone")
        for label, keys in ("Address", manager.url), ("Name", "someone"), ("Password", "secret" + ENTER):
            browser.type(label, keys, "//*[@id='manager']")
        wait_until(lambda: calls, "the manager to be called")
        browser.press("Cancel")
        wait_until(lambda: daemon.rpc("acct_mgr_rpc_poll").findtext("*/error_num") == "0", "the call to end")
        release.set()
        self.assertEqual(daemon.rpc("acct_mgr_info").findtext("*/acct_mgr_url"), "")

    def test_a_managed_project_is_marked_and_a_second_manager_asks_first(self):
        project, first, second = self.mock_project(), Manager(self), Manager(self)
        first.accounts = [first.account(project)]
        daemon = self.daemon()
        join(daemon, first)
        browser = self.open_page(daemon, "projects")
        browser.wait_text("Managed by Boss")
        self.assertNotIn("Remove", browser.texts("button"))
        self.show(browser, "add")
        for label, keys in ("Address", second.url), ("Name", "someone"), ("Password", "secret" + ENTER):
            browser.type(label, keys, "//*[@id='manager']")
        self.assertIn("This host uses Boss", browser.answer(False))
        browser.press("Use the account manager")
        self.assertEqual(second.requests, [])
        browser.answer(True)
        wait_until(lambda: daemon.rpc("acct_mgr_info").findtext("*/acct_mgr_url") == second.url, "the second manager")
