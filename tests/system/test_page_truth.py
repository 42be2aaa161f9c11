"""The page says what is so, and why."""
import email.utils
import signal
import sqlite3
import time
from contextlib import closing

from harness import Response, to_xml, wait_until
from harness.browser import ENTER, LEFT, SELECT_ALL
from harness.manager import Manager
from harness.page import PHONE, PageTest

DAY = 86400
NEWS = ("<style>b{}</style><p>R&eacute;sultats &amp; Gr&ouml;&szlig;e &#8364;5&#x2026; &lt;b&gt; &amp;amp; &nosuch;</p>"
        '<script>1</script>next<br>line <a href="https://a.test/more">here</a> <a href="javascript:1">not</a>')
# Keeps the text that plots draw from now on.
WATCH_LABELS = """window.labels = []; const proto = CanvasRenderingContext2D.prototype, fill = proto.fillText;
    proto.fillText = function (text, ...rest) { labels.push(text); fill.call(this, text, ...rest); };"""


def chart(title):
    return f'//*[@aria-label="{title}"]'


class Figures(PageTest):
    def test_credit_is_on_its_own_day_in_every_zone(self):
        project = self.mock_project()
        project.routes[""] = lambda _: Response("", 503)
        daemon = self.daemon(project, start=False)
        days = [{"day": 1767225600 + number * DAY, "host_total_credit": 100 * (number + 1)} for number in range(3)]
        daemon.write(f"statistics_{daemon.project_dir(project.url).name}.xml",
                     to_xml({"project_statistics": {"master_url": project.url, "daily_statistics": days}}))
        browser = self.open_page(daemon.start(), "plots")
        for zone in "America/New_York", "Pacific/Kiritimati":
            browser.devtools("Emulation.setTimezoneOverride", timezoneId="")
            browser.devtools("Emulation.setTimezoneOverride", timezoneId=zone)
            browser.command("/refresh")
            wait_until(lambda: browser.texts(".u-value") == ["Jan 3, 2026", "300"], f"the last day in {zone}")

    def test_tasks_are_counted_by_day_and_outcome_and_the_plot_answers_a_finger(self):
        project = self.mock_project()
        ages = {"good": 1, "good_too": 1, "earlier": 3, "too_old": 20, "bad": 3, "no_output": 3, "called_off": 1}
        for name in ages:
            project.add_task(name, {"bad": "exit 3", "called_off": "await never"}.get(name, ""),
                             outputs=["out"] * (name == "no_output"))
        daemon = self.daemon(project)
        daemon.wait_running("called_off")
        daemon.do("abort_result", project_url=project.url, name="called_off")
        daemon.wait_no_tasks()
        daemon.stop()
        today = time.time() // DAY * DAY
        with closing(sqlite3.connect(daemon.dir / "gleaner.db")) as database, database:
            database.executemany("UPDATE history SET completed_time = ? WHERE result_name = ?",
                                 [(today - (age - 0.5) * DAY - place, name) for place, (name, age) in enumerate(ages.items())])
        browser = self.open_page(daemon.start(), screen=PHONE)
        browser.run(WATCH_LABELS)
        self.show(browser, "plots")
        browser.find("//tr[td='no_output']/td[starts-with(., 'Failed')]")
        self.assertEqual(browser.texts("td a"), ["good", "good_too", "called_off", "earlier", "bad", "no_output"])
        numbers = {str(time.gmtime(today - age * DAY).tm_mday) for age in range(14)}
        wait_until(lambda: numbers <= set(browser.run("return labels")), "a label for each day")

        def wait_values(succeeded, failed):
            wait_until(lambda: browser.texts("[aria-label='Tasks a day'] .u-value")[1:] == [succeeded, failed], "the values")

        plot = chart("Tasks a day")
        point = browser.middle_of(plot + "//*[@class='u-over']")
        point["x"] += browser.run("return [...document.querySelectorAll('.u-over')].at(-1).clientWidth") * (12 / 13 - 0.5)
        browser.devtools("Input.dispatchTouchEvent", type="touchStart", touchPoints=[point])
        wait_values("2", "0")
        browser.devtools("Input.dispatchTouchEvent", type="touchCancel", touchPoints=[])
        browser.command(browser.find(plot) + "/value", text=LEFT * 2)
        wait_values("1", "2")

    def test_the_latest_tasks_are_those_that_finished_last(self):
        holds, prompt = self.mock_project(name="Holds"), self.mock_project(name="Prompt")
        for number in range(21):
            holds.add_task(f"held{number}")
        holds.routes["cgi"] = lambda _: Response("", 503) if holds.requests else None
        daemon = self.daemon(holds)
        wait_until(lambda: sum(task.find("ready_to_report") is not None for task in daemon.tasks().values()) == 21, "the 21")
        for number in range(6):
            prompt.add_task(f"new{number}")
        daemon.attach(prompt)
        wait_until(lambda: len(prompt.reports) == 6 and len(daemon.tasks()) == 21, "the six")
        browser = self.open_page(daemon, "plots")
        browser.wait_text("Latest tasks")
        self.assertEqual([name.rstrip("0123456789") for name in browser.texts("td a")], ["new"] * 6 + ["held"] * 14)

    def test_a_finishing_task_does_not_wait_and_no_gpu_has_no_controls(self):
        project = self.mock_project()
        project.add_task("a", "await go shell 'echo 0 >boinc_finish_called' say 'called boinc_finish(0)' await never")
        daemon = self.daemon(project)
        daemon.release("a")
        browser = self.open_page(daemon, "tasks")
        browser.find("//tr[td='a' and td='Finishing' and td='100.0%']")
        self.show(browser, "overview")
        browser.wait_text("Pause for an hour")
        self.assertNotIn("GPU", browser.text())
        self.show(browser, "settings")
        browser.wait_text("How warm?")
        self.assertEqual([label for label in browser.texts("label") if "GPU" in label], [])

    def test_a_coprocessor_and_a_pause_are_shown_as_they_are(self):
        project = self.mock_project()
        daemon = self.daemon(project, options={"coproc": {"type": "miner", "peak_flops": 7e9, "non_gpu": 1}})
        daemon.do("set_gpu_mode", never=True)
        browser = self.open_page(daemon, "why")
        browser.wait_text("miner 0")
        self.assertNotIn("suspended", browser.text())
        browser.press("Overview")
        browser.press("Pause for an hour")
        browser.wait_text("Computing is paused for another")
        daemon.restart()
        browser.type("Password", daemon.password + ENTER)
        browser.wait_text("Computing is paused for another 5")


class Failures(PageTest):
    def test_the_count_of_failures_leads_to_the_cause_after_a_restart(self):
        project = self.mock_project()
        project.add_task("fine")
        project.add_task("broken", "say 'libz9.so.1: cannot open shared object file <b>' exit 127")
        daemon = self.daemon(project)
        project.wait_report("broken")
        daemon.wait_no_tasks()
        browser = self.open_page(daemon.restart())
        cause = "ts app needs the library libz9.so.1, which this host lacks"
        for view in "overview", "notices", "log":
            self.show(browser, view)
            browser.wait_text("Task broken failed: i" + cause)
        browser.press("Projects")
        browser.click("//div[dt='Failed']//a")
        browser.wait_text("1 to 1 of 1")
        browser.press("broken")
        browser.find("//pre[contains(., 'cannot open shared object file <b>')]")
        self.assertIn("I" + cause, browser.text())
        self.check_layout(browser, "failed-task")

    def test_a_failed_contact_and_a_failed_upload_say_what_when_and_why(self):
        project = self.mock_project()
        project.add_task("a", "write out x", outputs=["out"])
        project.routes["file_upload_handler"] = lambda _: Response("", 502)
        daemon = self.daemon(project)
        daemon.wait_log("Upload of a_out failed")
        project.routes["cgi"] = lambda _: Response("", 503)
        daemon.update(project)
        daemon.wait_log("503; next try")
        browser = self.open_page(daemon.restart(), "transfers")
        browser.find("//tr[td='a_out']//td[contains(., 'HTTP status 502') and contains(., 'next try')]")
        browser.press("Projects")
        browser.find("//section//*[@class='bad' and contains(., 'HTTP status 503')]/small[contains(., 'M · next try')]")
        browser.press("Update")
        browser.find("//*[@role='status' and contains(., 'HTTP status 503')]")
        project.routes.clear()
        browser.press("Overview")
        browser.press("Try again now", "//li[contains(., 'status 503')]")
        browser.wait_text("Mock has answered")
        browser.press("Try again now")
        project.wait_report("a")

    def test_alerts_come_by_urgency_with_a_count_of_the_rest(self):
        project = self.mock_project()
        project.routes[""] = lambda _: Response("", 503)
        daemon = self.daemon(project, options={f"wrong{number}": 1 for number in range(7)})
        daemon.wait_log("next try")
        browser = self.open_page(daemon)
        browser.wait_text("and 2 more")
        shown = browser.texts(".reason")
        self.assertRegex(shown[0], r"(?s)HTTP status 503\n.*next try")
        self.assertIn("<wrong6>", shown[1])
        self.assertNotIn("seconds", shown[0])
        browser.press("and 2 more")
        browser.wait_text("<wrong0>")

    def test_links_in_notices_and_news_are_links_and_the_rest_is_words(self):
        project = self.mock_project()
        project.extra = (f"<rss_feeds><rss_feed><url>{project.url}news</url></rss_feed></rss_feeds>"
                         '<message priority="notice">Please <a href="https://a.test/?a=1">read this</a>.</message>')
        project.routes["news"] = lambda _: (
            f"<rss><channel><item><title>News</title><guid>1</guid><description><![CDATA[{NEWS}]]></description>"
            f"<pubDate>{email.utils.formatdate(usegmt=True)}</pubDate></item></channel></rss>")
        daemon = self.daemon(project, start=False)
        daemon.command = lambda usual=daemon.command(): [word for word in usual if word != "--no_info_fetch"]
        daemon.start()
        wait_until(lambda: any("sultats" in notice for notice in daemon.notices()), "the news")
        browser = self.open_page(daemon, "notices")
        browser.wait_text("Résultats & Größe €5… <b> &amp; &nosuch;\nnext\nline here (https://a.test/more) not")
        browser.wait_text("Please read this (https://a.test/?a=1).")
        self.assertEqual(sorted(browser.texts("article a")), ["https://a.test/?a=1", "https://a.test/more"])

    def test_a_frozen_or_stopped_daemon_is_plain_wherever_one_has_scrolled(self):
        project = self.mock_project()
        for number in range(50):
            project.add_task(f"job{number}", "await go")
        daemon = self.daemon(project)
        daemon.wait_running("job0")
        browser = self.open_page(daemon, "tasks")
        browser.wait_text("1 to 50 of 50")
        browser.run("scrollTo(0, 1e6)")
        daemon.process.send_signal(signal.SIGSTOP)
        try:
            browser.find("//*[@role='alert' and contains(., 'does not answer')]")
            state = browser.run("""const top = document.querySelector('.banner').getBoundingClientRect().top;
                return [scrollY > 500, Math.round(top), document.querySelector('main').className]""")
        finally:
            daemon.process.send_signal(signal.SIGCONT)
        self.assertEqual(state, [True, 0, "stale"])
        wait_until(lambda: "does not answer" not in browser.text(), "the warning to go")
        daemon.stop()
        browser.wait_text("Gleaner does not answer")
        daemon.start()
        browser.wait_text("Gleaner has been restarted")
        browser.type("Password", daemon.password + ENTER)
        browser.wait_text("1 to 50 of 50")


class Accounts(PageTest):
    def site(self, config="<name>Mock</name>"):
        project = self.mock_project()
        project.routes["get_project_config.php"] = lambda _: f"<project_config>{config}</project_config>"
        return project

    def test_a_wrong_key_is_refused_and_the_right_one_then_works(self):
        project = self.site()
        daemon = self.daemon()
        browser = self.open_page(daemon, "add")
        browser.type("Address", project.url + ENTER, "//*[@id='project']")
        browser.press("I have an account key")
        browser.type("Account key", "wrong" + ENTER)
        browser.find("//form//*[@role='alert' and contains(., 'does not know this account key')]")
        wait_until(lambda: not daemon.projects(), "the project to go")
        browser.type("Account key", SELECT_ALL + project.key + ENTER)
        browser.wait_text("The project is added")
        self.assertEqual(daemon.projects()[project.url].findtext("hostid"), "1")

    def test_what_is_no_project_is_named_in_plain_words(self):
        page, absent, manager, down = self.mock_project(), self.mock_project(), self.site("<account_manager/>"), Manager(self)
        page.routes["get_project_config.php"] = lambda _: "<html><body>Welcome</body></html>"
        down.fields = {"error_num": -183}
        daemon = self.daemon()
        browser = self.open_page(daemon, "add")
        for site, text in [(page, "No BOINC project answers"), (manager, "That is an account manager"),
                           (absent, "No BOINC project answers")]:
            browser.type("Address", SELECT_ALL + site.url + ENTER, "//*[@id='project']")
            browser.wait_text(text)
        for label, keys in ("Address", SELECT_ALL + down.url), ("Name", "someone"), ("Password", "secret" + ENTER):
            browser.type(label, keys, "//*[@id='manager']")
        browser.wait_text("The server is down for maintenance")
        self.assertNotRegex(browser.text(), r"-183|404|project_config")

    def test_a_servers_bare_error_is_in_the_readers_language(self):
        project = self.site()
        project.routes["lookup_account.php"] = lambda _: "<error><error_num>-136</error_num></error>"
        browser = self.open_page(self.daemon(), "add", language="de")
        for name, text in ("url", project.url + ENTER), ("email_addr", "a@b.test"), ("password", "secret" + ENTER):
            browser.command(browser.find(f"//*[@id='project']//input[@name='{name}']") + "/value", text=text)
        browser.find("//*[@role='alert']")
        self.assertRegex(browser.texts("[role=alert]")[0], r"^\D*Konto\D*$")
