"""The web page's view of all hosts, and its other views on a chosen host."""
import signal

from harness import wait_until
from harness.browser import ENTER
from harness.control import Boinccmd
from harness.page import PHONE, PageTest
from harness.relay import AsBoinc

TAB, SPACE = "\ue004", " "


class DyingBoinc(AsBoinc):
    """Carries out one order to a task, and hangs up on whatever comes after it."""

    is_dead = False

    def answer(self, operation, request, daemon):
        if self.is_dead:
            raise ConnectionError
        self.is_dead = operation == b"suspend_result"
        return super().answer(operation, request, daemon)


class Hosts(PageTest):
    def busy_host(self, task):
        project = self.mock_project(name=f"Project of {task}")
        project.add_task(task, "await go")
        host = self.daemon(project)
        host.wait_running(task)
        host.address, host.project = f"127.0.0.1:{host.port}", project
        return host

    def add(self, address, password):
        self.browser.type("Address", address)
        self.browser.type("Password", password + ENTER)

    def wait_row(self, address, *texts):
        conditions = "".join(f'[contains(., "{text}")]' for text in texts)
        self.browser.find(f"//tr[.//a='{address}']{conditions}")

    @staticmethod
    def mode(host):
        return host.rpc("get_cc_status").findtext(".//task_mode")

    def test_hosts_are_added_shown_and_acted_on(self):
        manager, gleaner, frozen, other = self.daemon(), self.busy_host("one"), self.daemon(), self.busy_host("two")
        boinc, frozen_address = AsBoinc(self, other), f"127.0.0.1:{frozen.port}"
        code = Boinccmd(gleaner).json("--remote_control", "on")["code"]
        manager.rpc("add_host", address=frozen_address, password=frozen.password)
        browser = self.browser = self.open_page(manager, "hosts")
        self.add(gleaner.address, code)
        self.wait_row(gleaner.address, "CPU 1 of 2 busy", "1 running")
        self.assertNotIn(code, browser.run("return [...document.querySelectorAll('input')].map(each => each.value)"))
        self.add(boinc.address, other.password)
        self.assertIn("offers no encrypted link", browser.answer(True))
        self.wait_row(boinc.address, "Unencrypted", "BOINC 8", "1 running")
        self.wait_row(frozen_address, "no project is attached")

        frozen.process.send_signal(signal.SIGSTOP)
        self.addCleanup(frozen.process.send_signal, signal.SIGCONT)
        gleaner.do("set_run_mode", always=1)
        browser.press("Pause for an hour")
        browser.wait_text("Pause for an hour: done on 3 hosts; ")
        self.wait_row(frozen_address, "Last answer", " ago", "Pause for an hour: no answer")
        self.assertEqual([self.mode(each) for each in (manager, gleaner, other)], ["3"] * 3)
        frozen.kill()
        self.wait_row(frozen_address, "can't connect")
        browser.run("document.querySelector('tbody input').focus()")
        browser.keys(TAB, TAB, SPACE)  # past this host's link, to the box of the next
        browser.wait_text("On 3 hosts:")
        Boinccmd(gleaner)("--finish")
        browser.press("Resume")
        browser.wait_text("Resume: done on 3 hosts\n")
        self.assertEqual([self.mode(each) for each in (manager, gleaner, other)], ["2", "1", "2"])
        self.assertIsNone(gleaner.rpc("get_overview").find("overview/finishing"))

        browser.type("Setting", "work_buf_min_days")
        browser.type("Value", "6h" + ENTER)
        browser.wait_text("work_buf_min_days: done on 3 hosts\n")
        self.assertEqual([each.rpc("get_global_prefs_working").findtext(".//work_buf_min_days")
                          for each in (manager, gleaner, other)], ["0.250000"] * 3)
        before = len(gleaner.project.requests)
        browser.press("Update projects")
        wait_until(lambda: len(gleaner.project.requests) > before, "the update")

        self.check_layout(browser, "hosts")
        browser.emulate(*PHONE)
        self.check_layout(browser, "hosts-phone")
        browser.click(f"//button[@aria-label='Remove: {frozen_address}']")
        self.assertIn("off this page", browser.answer(True))
        browser.wait_text("Not answering\n0")

    def test_the_other_views_show_and_change_the_chosen_host(self):
        manager, gleaner, other = self.busy_host("own"), self.busy_host("one"), self.busy_host("two")
        boinc = AsBoinc(self, other)
        for address in (gleaner.address, boinc.address):
            manager.rpc("add_host", address=address, password="password", unencrypted=1)
        browser = self.browser = self.open_page(manager, "hosts")
        for address, host, task in ((gleaner.address, gleaner, "one"), (boinc.address, other, "two")):
            browser.press(address)
            browser.wait_text(f"Host {address}")
            browser.wait_text(f"Project of {task}")
            browser.press("Tasks")
            browser.click(f"//button[@aria-label='Suspend: {task}']")
            wait_until(lambda: host.tasks()[task].find("suspended_via_gui") is not None, "the suspension")
            browser.press("Why")
            browser.wait_text("Waiting tasks" if host is gleaner else "That host runs BOINC, which cannot do this")
            self.assertEqual("Unencrypted" in browser.run("return document.body.innerText"), host is other)
            browser.press("All hosts")
        browser.press("This host")
        browser.wait_text("Project of own")
        self.assertIsNone(manager.tasks()["own"].find("suspended_via_gui"))

    def test_an_order_to_many_tasks_stops_when_their_host_is_gone(self):
        project = self.mock_project()
        for number in range(6):
            project.add_task(f"job{number}", "await go")
        manager, host = self.daemon(), self.daemon(project)
        wait_until(lambda: len(host.tasks()) == 6, "the tasks")
        boinc = DyingBoinc(self, host)
        manager.rpc("add_host", address=boinc.address, password="password", unencrypted=1)
        browser = self.open_page(manager, "hosts")
        browser.press(boinc.address)
        browser.wait_text(f"Host {boinc.address}")
        browser.press("Tasks")
        browser.click("//input[@aria-label='Choose all on this page']")
        browser.press("Suspend", "//section[@aria-label='The chosen tasks']")
        browser.find(f"//*[@role='status']/p[contains(., '{boinc.address}: ')]")
        self.assertEqual(sum(task.find("suspended_via_gui") is not None for task in host.tasks().values()), 1)
