"""A volunteer's routine in a browser, and every view on both kinds of screen."""
import time

from harness.browser import ENTER, SELECT_ALL, TAB
from harness.control import Boinccmd
from harness.manager import Manager
from harness.page import DESKTOP, PHONE, PageTest

SCRIPT = "<script>document.title='owned'</script>"
VIEWS = ("overview", "tasks", "finished", "transfers", "task?project=Mock&name=task0", "projects", "add", "why",
         "tuning", "plots", "notices", "log", "settings", "hours", "apps", "proxy", "all_settings")


class Routine(PageTest):
    def test_from_login_to_a_finished_task(self):
        project, queue = self.demo_project(cpu=1, name=SCRIPT), self.mock_project()
        manager = Manager(self)
        manager.accounts = [manager.account(queue)]
        queue.extra = '<message priority="notice">News &lt;img src=x&gt; for all</message>'
        queue.add_task("job", "await go")
        daemon = self.daemon()
        browser = self.new_tab()
        browser.go(f"http://127.0.0.1:{daemon.port}/")
        browser.type("Password", "guess" + ENTER)
        browser.wait_text("That is not the password")
        browser.type("Password", SELECT_ALL + daemon.password + ENTER)

        browser.press("Add a project")
        browser.type("Address", project.url + ENTER, "//*[@id='project']")
        browser.wait_text(SCRIPT)
        browser.type("E-mail", "Someone@example.test", "//*[@id='project']")
        browser.type("Password", " a <secret> 100%25 &amp; " + ENTER, "//*[@id='project']")
        browser.wait_text("There is no account with this e-mail address")
        browser.press("Create an account")
        browser.type("Name to show", "Someone" + ENTER)
        browser.wait_text("The project is added")
        Boinccmd(daemon)("--lookup_account", project.url, "someone@example.test", " a <secret> 100%25 &amp; ")

        browser.press("Projects")
        browser.press("Add a project or an account manager")
        for label, keys in ("Address", manager.url), ("Name", "someone"), ("Password", "secret" + ENTER):
            browser.type(label, keys, "//*[@id='manager']")
        browser.wait_text("Boss")
        daemon.wait_running("job")
        browser.press("Tasks")
        browser.press("Abort", "//tr[td='job']")
        browser.answer(True)
        self.assertEqual(queue.wait_report("job").exit_status, 203)
        browser.press("Notices")
        browser.wait_text("<img src=x> for all")
        self.assertEqual(project.wait_verdicts(1), {"cpu_1": "right"})
        browser.press("Plots")
        browser.find("//tr[td='cpu_1' and td='Success']")
        browser.find("//canvas")
        self.assertEqual(browser.texts("main img, body script"), [])
        self.assertEqual(browser.run("return document.title"), "Plots · Gleaner")
        browser.press("Log out")
        browser.find("//button[.='Log in']")

    def busy_host(self):
        project = self.mock_project()
        project.add_task("done")
        for number in range(5):
            project.add_task(f"task{number}", "fraction 0.25 await go")
        daemon = self.daemon(project, options={"ncpu": 1})
        daemon.wait_running("task0")
        daemon.wait_running("task1")
        return daemon

    def test_every_view_fits_and_follows_the_browsers_language(self):
        expected = {"overview": ["2 von 2 belegt", "25,0\xa0%", "<ncpu> ist unbekannt"], "tasks": ["Andere Aufgaben gehen vor"],
                    "why": ["3 Aufgaben"], "log": ["Aufgabe task0 wird gestartet", time.strftime(".%y, ", time.gmtime())],
                    "all_settings": ["Rechnen, während der Rechner benutzt wird", "Standard"]}
        browser = self.open_page(self.busy_host(), language="de-DE,en")
        for view in VIEWS:
            self.show(browser, view)
            browser.find("//main//*[contains(@class, 'card')]")
            for text in expected.get(view, []):
                browser.wait_text(text)
            for device, screen in ("desktop", DESKTOP), ("phone", PHONE):
                browser.emulate(*screen)
                self.check_layout(browser, f"de-{device}-{view.partition('?')[0]}")
        self.assertEqual(browser.run("return document.documentElement.lang"), "de")

    def test_a_task_can_be_reached_and_suspended_by_keyboard(self):
        daemon = self.busy_host()
        browser = self.open_page(daemon, "tasks?text=task1")
        browser.wait_text("1 to 1 of 1")

        def tab_to(text):
            for _ in range(30):
                browser.keys(TAB)
                if browser.run("return document.activeElement.innerText") == text:
                    return browser.keys(ENTER)
            self.fail(f"no Tab reaches {text}")

        tab_to("task1")
        browser.wait_text("Time limit")
        tab_to("Suspend")
        browser.wait_text("Resume")
        self.assertEqual(browser.run("return document.activeElement.innerText"), "Resume")
        self.assertIsNotNone(daemon.tasks()["task1"].find("suspended_via_gui"))
