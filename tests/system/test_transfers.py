"""Transfers that are cut off go on from where they stopped."""
import dataclasses
import random
import re

from harness import Response, SystemTest, wait_until

DATA = random.Random(1).randbytes(300_000)
FILLED = bytes(i % 251 for i in range(300_000))


class Transfers(SystemTest):
    def download(self, *answers):
        """Each answer is a function of the hit and the usual response, for one attempt."""
        project, answers = self.mock_project(tls=True), list(answers)
        project.add_task("a", "copy in out", inputs={"in": DATA}, outputs=["out"])
        project.routes["download/a_in"] = (
            lambda hit: answers.pop(0)(hit, project.usual(hit)) if answers else None)
        return project, self.daemon(project)

    def ranges_once_done(self, project):
        self.assertEqual(project.wait_report("a").exit_status, 0)
        self.assertEqual(project.uploads["a_out"], DATA)
        return [hit.headers["Range"] for hit in project.hits if hit.path == "download/a_in"]

    @staticmethod
    def cut(_, usual):
        return dataclasses.replace(usual, cut=100_000)

    def test_a_download_is_resumed(self):
        project, _ = self.download(self.cut, self.cut)
        self.assertEqual(self.ranges_once_done(project), [None, "bytes=100000-", "bytes=200000-"])

    def test_a_download_goes_on_at_once_for_as_long_as_it_gets_further(self):
        project, daemon = self.download(*[lambda _, usual: dataclasses.replace(usual, cut=10_000)] * 29)
        self.assertEqual(len(self.ranges_once_done(project)), 30)
        self.assertEqual(daemon.log_lines("next try"), [])

    def test_a_download_that_gets_no_further_backs_off(self):
        project, daemon = self.download(*[lambda *_: Response(DATA, cut=10_000)] * 29)
        daemon.wait_log("Download of a_in failed.*next try")
        self.assertEqual(sum(hit.path == "download/a_in" for hit in project.hits), 4)

    def test_a_server_that_ignores_the_range_sends_the_whole(self):
        project, _ = self.download(self.cut, lambda *_: Response(DATA))
        self.assertEqual(self.ranges_once_done(project), [None, "bytes=100000-"])

    def test_a_download_is_resumed_after_a_restart(self):
        project, daemon = self.download(self.cut, lambda *_: Response("busy", 503))
        daemon.wait_log("Download of a_in failed: .*503")
        daemon.restart().rpc("retry_file_transfer", project_url=project.url, filename="a_in")
        self.assertEqual(self.ranges_once_done(project), [None, "bytes=100000-", "bytes=100000-"])

    def test_a_captive_portal_costs_no_try_and_no_byte(self):
        project = self.mock_project()
        project.add_task("a", "copy in out", inputs={"in": DATA, "tiny": "x", "same": "y" * 12}, outputs=["out"])
        page, offline = Response("<p>Log in</p", headers={"Content-Type": "text/HTML; charset=utf-8"}), True
        answers = [self.cut]
        project.routes["login"] = lambda _: page
        project.routes["download/a_in"] = lambda hit: (
            answers.pop()(hit, project.usual(hit)) if answers else page if offline else None)
        project.routes["download/a_tiny"] = lambda _: (
            Response("", 302, {"Location": f"{project.url}login"}) if offline else None)
        project.routes["download/a_same"] = lambda _: page if offline else None
        daemon = self.daemon(project)

        def retry(names):
            for name in names:
                daemon.rpc("retry_file_transfer", project_url=project.url, filename=name)

        def each_has_failed_often():
            behind = [name for name in names if len(daemon.log_lines(f"{name} failed: a web page came")) <= 4]
            retry(behind)
            return not behind or project.reports

        names = "a_in", "a_tiny", "a_same"
        wait_until(each_has_failed_often)
        offline = False
        wait_until(lambda: retry(names) or project.reports, "the report")
        self.assertEqual(self.ranges_once_done(project)[-1], "bytes=100000-")

    def test_a_proxy_that_wants_a_login_fails_no_task(self):
        project = self.mock_project()
        project.add_task("a", "copy in out", inputs={"in": DATA}, outputs=["out"])
        refusals = [Response("", 407, {"Proxy-Authenticate": 'Basic realm="r"'})]
        project.routes["download/a_in"] = lambda _: refusals.pop() if refusals else None
        daemon = self.daemon(project)
        daemon.wait_log("Download of a_in failed: .*407")
        daemon.rpc("retry_file_transfer", project_url=project.url, filename="a_in")
        self.assertEqual(project.wait_report("a").state, 5)

    def test_an_outage_is_explained_in_a_screenful(self):
        project, down = self.mock_project(), True
        for number in range(40):
            project.add_task(f"t{number}", inputs={"in": "x"})
            project.routes[f"download/t{number}_in"] = lambda _: Response("", 503) if down else None
        daemon = self.daemon(project)
        wait_until(lambda: "40 transfers have failed" in daemon.connection.raw("<get_overview/>"))
        reasons = [reason for reason in daemon.rpc("get_reasons").iter("reason") if reason.findtext("kind") == "task"]
        self.assertEqual([len(reason.findall("task")) for reason in reasons], [1] * 10 + [30])
        self.assertEqual(reasons[-1].findtext("command"), "--network_available")
        down = False
        daemon.do("network_available")
        wait_until(lambda: len(project.reports) == 40, "the reports")

    def test_a_file_that_is_labelled_as_a_page_is_still_taken(self):
        project = self.mock_project()
        project.add_task("a", "copy in out", inputs={"in": DATA}, outputs=["out"])
        cuts = [None, 100_000]
        project.routes["download/a_in"] = lambda _: Response(DATA, headers={"Content-Type": "text/html"}, cut=cuts.pop())
        self.daemon(project)
        self.assertEqual(self.ranges_once_done(project), [None, "bytes=100000-"])

    def test_an_upload_is_resumed(self):
        project = self.mock_project(tls=True)
        project.add_task("a", f"fill out {len(FILLED)}", outputs=["out"])
        project.upload_cuts = [100_000]
        self.daemon(project)
        project.wait_report("a")
        self.assertEqual(project.uploads["a_out"], FILLED)
        posts = [hit.body for hit in project.hits if b"<file_upload>" in hit.body]
        self.assertEqual([int(re.search(rb"<offset>(\d+)", post)[1]) for post in posts],
                         [0, len(posts[0].partition(b"<data>\n")[2])])

    def test_an_upload_follows_a_redirect(self):
        project = self.mock_project()
        project.add_task("a", f"fill out {len(FILLED)}", outputs=["out"])
        moved = Response("", 307, {"Location": f"{project.url}file_upload_handler?moved"})
        project.routes["file_upload_handler"] = lambda hit: None if hit.query else moved
        self.daemon(project)
        self.assertEqual(project.wait_report("a").exit_status, 0)
        self.assertEqual(project.uploads["a_out"], FILLED)
