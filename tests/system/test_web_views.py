"""What the web page makes of news and of the history, and the page in other languages."""
import email.utils
import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from harness import SystemTest, wait_until
from harness.browser import Browser
from harness.control import Boinccmd

NEWS = ("<style>b{}</style><p>R&eacute;sultats &amp; Gr&ouml;&szlig;e &#8364;5&#x2026; &lt;b&gt; &amp;amp; &nosuch;</p>"
        "<script>1</script>next<br>line")
VIEWS = "overview", "tasks", "projects", "why", "plots", "notices", "log", "settings", "add"
# Keeps the data of each plot that is drawn from now on.
WATCH_PLOTS = """window.drawn = []; const join = uPlot.join;
    uPlot.join = tables => (drawn.push(tables), join(tables));"""


class Views(SystemTest):
    def open_page(self, daemon, languages="en-US"):
        browser = Browser(self.directory(), languages)
        self.addCleanup(browser.close)
        browser.start()
        browser.go(Boinccmd(daemon).json("--web")["url"])
        browser.find("//nav")
        return browser

    @staticmethod
    def show(browser, view):
        browser.run(f"location.hash = '{view}'")

    def test_news_is_shown_as_words_and_the_history_is_counted_by_day(self):
        project = self.mock_project()
        project.extra = f"<rss_feeds><rss_feed><url>{project.url}news</url></rss_feed></rss_feeds>"
        project.routes["news"] = lambda _: (
            f"<rss><channel><item><title>News</title><guid>1</guid><description><![CDATA[{NEWS}]]></description>"
            f"<pubDate>{email.utils.formatdate(usegmt=True)}</pubDate></item></channel></rss>")
        ages = {"good": 1, "good_too": 1, "earlier": 3, "too_old": 20, "bad": 3, "called_off": 1}
        for name in ages:
            project.add_task(name, {"bad": "exit 3", "called_off": "await never"}.get(name, ""))
        daemon = self.daemon(project, start=False)
        daemon.command = lambda usual=daemon.command(): [word for word in usual if word != "--no_info_fetch"]
        daemon.start().wait_running("called_off")
        daemon.do("abort_result", project_url=project.url, name="called_off")
        daemon.wait_no_tasks()
        daemon.stop()
        year, month, day = time.localtime()[:3]
        noons = {age: time.mktime((year, month, day - age, 12, 0, 0, 0, 0, -1)) for age in ages.values()}
        with closing(sqlite3.connect(daemon.dir / "gleaner.db")) as database, database:
            database.executemany("UPDATE history SET completed_time = ? WHERE result_name = ?",
                                 [(noons[age], name) for name, age in ages.items()])
        browser = self.open_page(daemon.start())
        self.show(browser, "notices")
        browser.wait_text("Résultats & Größe €5… <b> &amp; &nosuch;\nnext\nline")
        browser.run(WATCH_PLOTS)
        self.show(browser, "plots")
        lines = wait_until(lambda: [plot for plot in browser.run("return drawn") if len(plot) == 2], "the plot")[0]
        counted = [{time.localtime(start)[:3]: count for start, count in zip(*line) if count} for line in lines]
        self.assertEqual(counted, [{time.localtime(noons[1])[:3]: 2, time.localtime(noons[3])[:3]: 1},
                                   {time.localtime(noons[3])[:3]: 1}])
        self.assertEqual(browser.errors(), [])

    def check_language(self, languages, expected):
        project = self.mock_project()
        project.add_task("done")
        for number in range(5):
            project.add_task(f"task{number}", "fraction 0.25 await go")
        daemon = self.daemon(project, options={"ncpu": 1})
        daemon.wait_running("task0")
        browser = self.open_page(daemon, languages)
        for device, width, height in ("desktop", 1200, 800), ("phone", 390, 844):
            browser.emulate(width, height, "light")
            for view in VIEWS:
                self.show(browser, view)
                browser.find("//h1/following-sibling::*")
                for text in expected.get(view, []):
                    browser.wait_text(text)
                self.assertLessEqual(browser.run("return document.documentElement.scrollWidth - document.body.clientWidth"), 0, view)
                if "GLEANER_SCREENSHOTS" in os.environ:
                    time.sleep(0.3)
                    Path(os.environ["GLEANER_SCREENSHOTS"], f"{languages[:2]}-{device}-{view}.png").write_bytes(browser.screenshot())
        self.assertEqual(browser.errors(), [])
        return browser.run("return document.documentElement.lang")

    def test_the_page_follows_the_browsers_language(self):
        self.assertEqual(self.check_language("de-DE,en", {
            "overview": ["2 von 2 belegt", "25,0\xa0%", "<ncpu> ist unbekannt"], "tasks": ["andere Aufgaben gehen vor"],
            "why": ["3 Aufgaben"], "log": ["Aufgabe task0 wird gestartet", time.strftime(".%y, ")],
            "settings": ["Rechnen, während der Rechner benutzt wird", "Standard"]}), "de")
