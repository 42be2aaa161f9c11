"""Each kind of bad input gives one message that names its cause, and costs no other task."""
from types import SimpleNamespace

from harness import Response, SystemTest
from harness.keys import SigningKey


class BadProject(SystemTest):
    """Beside it runs a sound project, whose task ends only after the message."""

    def check(self, bad, cause, trusted=True):
        sound = self.mock_project(name="Sound")
        sound.add_task("sound", "await go")
        if not trusted:
            self.certificates.clear()
        daemon = self.daemon(bad, sound)
        daemon.wait_log(cause)
        daemon.release("sound")
        self.assertEqual(sound.wait_report("sound").exit_status, 0)
        alerts = [message.findtext("body") for message in daemon.rpc("get_messages").iter("msg")
                  if message.findtext("pri") != "1" and message.findtext("project")]
        self.assertEqual(len(alerts), 1, alerts)
        self.assertRegex(alerts[0], cause)
        self.assertEqual(len(daemon.log_lines(cause)), 1)
        self.assertFalse(daemon.tasks().keys() - {"sound"})
        return daemon

    def replying(self, answer):
        project = self.mock_project()
        project.routes["cgi"] = lambda _: answer
        return project

    def test_unreachable(self):
        port = self.closed_port()
        self.check(SimpleNamespace(url=f"https://127.0.0.1:{port}/", key="k"), f"connect.*{port}")

    def test_wrong_key(self):
        project = self.mock_project()
        project.add_task("a")
        self.check(SimpleNamespace(url=project.url, key="wrong"), "Invalid or missing account key")

    def test_certificate_from_an_unknown_authority(self):
        project = self.mock_project(tls=True)
        self.check(project, "certificate.*self.signed", trusted=False)
        self.assertFalse(project.hits)

    def test_certificate_for_another_host(self):
        project = self.mock_project(tls=True, certificate_for="DNS:other.invalid")
        self.check(project, "certificate.*name")
        self.assertFalse(project.hits)

    def test_page_without_a_scheduler(self):
        project = self.mock_project()
        project.routes[""] = lambda _: "<html>This domain is for sale</html>"
        self.check(project, "names no scheduler")

    def test_server_error(self):
        self.check(self.replying(Response("oops", 500)), "HTTP status 500")

    def test_empty_reply(self):
        self.check(self.replying(""), "reply is broken")

    def test_html_for_a_reply(self):
        self.check(self.replying("<html><body>Sign in to use this network</body></html>"),
                   "reply is broken.*scheduler_reply")

    def test_reply_that_is_nested_too_deeply(self):
        self.check(self.replying("<scheduler_reply>" + "<a>" * 1000), r"reply is broken.*\b64\b")

    def test_reply_that_ends_early_gives_no_task(self):
        project = self.mock_project()
        project.add_task("a")
        project.routes["cgi"] = lambda hit: project.usual(hit).body.replace("</scheduler_reply>", "")
        self.check(project, "reply is broken")


class BadFile(SystemTest):
    """The same project's other task, which has an app of its own, succeeds."""

    def setUp(self):
        super().setUp()
        self.project = self.mock_project()
        self.project.add_task("sound", app="sound")

    def check(self, cause, code):
        daemon = self.daemon(self.project)
        report = self.project.wait_report("bad")
        self.assertEqual((report.state, report.exit_status), (1, -186))
        self.assertIn(f"error {code}", report.stderr)
        self.assertNotIn("it ran", report.stderr)
        self.assertEqual(self.project.wait_report("sound").exit_status, 0)
        self.assertEqual(len(daemon.log_lines(cause)), 1)

    def with_program(self, **file):
        self.project.add_version(file=file)
        self.project.add_task("bad", "say 'it ran'")

    def with_input(self, served):
        self.project.add_task("bad", "say 'it ran'", inputs={"in": "sound"})
        self.project.files["bad_in"] = served

    def test_program_signed_with_another_key(self):
        self.project.add_version()
        self.with_program(file_signature=SigningKey(1).sign(self.project.files["app_program"]))
        self.check("app_program.*signature does not match", -120)

    def test_program_changed_after_signing(self):
        self.with_program()
        self.project.files["app_program"] = self.project.files["app_program"][:-1] + b"!"
        self.check("app_program.*signature does not match", -120)

    def test_program_with_no_signature(self):
        self.with_program(file_signature=None)
        self.check("app_program.*did not sign", -123)

    def test_input_with_the_wrong_checksum(self):
        self.with_input(b"SOUND")
        self.check("bad_in.*MD5 checksum", -119)

    def test_input_of_the_wrong_size(self):
        self.with_input(b"so")
        self.check("bad_in.*has 2 bytes, and should have 5", -200)

    def test_input_that_is_not_there(self):
        self.with_input(None)
        self.check("bad_in.*404", -224)
