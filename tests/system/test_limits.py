"""Input past a limit is refused with a message, and input below it costs in proportion. Each daemon
runs under caps on memory and CPU time, and dies if it passes one."""
import contextlib
import gzip
import itertools
import re
import resource
import socket
import zlib
from pathlib import Path

from harness import PATIENCE, Response, Rpc, SystemTest, wait_until

MB = 1 << 20
SPARE_MEMORY = 100 * MB  # beyond what the daemon has at its start; threads' stacks count too
CPU_SECONDS = 30
PADDING = b"<padding>" + b"x" * (MB - 20) + b"</padding>\n"


def endless(head, piece=PADDING):
    return itertools.chain([head], itertools.repeat(piece))


def endless_gzip(head):
    packer = zlib.compressobj(wbits=31)
    first, piece = (packer.compress(text) + packer.flush(zlib.Z_FULL_FLUSH)
                    for text in (head, PADDING))
    return Response(endless(first, piece), headers={"Content-Encoding": "gzip"})


def announced(head, size):
    """Only the head is ever sent, so the refusal must come from the header."""
    return Response(head, headers={"Content-Length": size})


class Capped(SystemTest):
    def setUp(self):
        super().setUp()
        self.project = self.mock_project()

    def start(self, memory=0, **options):
        daemon = self.daemon(start=False, **options)
        daemon.command = lambda plain=daemon.command(): [w for w in plain if w != "--no_info_fetch"]
        pid = daemon.start().process.pid
        held = int(re.search(r"VmData:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) << 10
        sanitized = held > 1 << 40  # its shadow memory; it is also several times slower
        if not sanitized:
            resource.prlimit(pid, resource.RLIMIT_DATA, (held + SPARE_MEMORY + memory,) * 2)
        resource.prlimit(pid, resource.RLIMIT_CPU, (CPU_SECONDS * (5 if sanitized else 1),) * 2)
        return daemon

    def wait_log(self, daemon, pattern):
        wait_until(lambda: daemon.process.poll() is not None or daemon.log_lines(pattern),
                   f"/{pattern}/ in the log", 5 * PATIENCE)
        self.assertIsNone(daemon.process.poll(), "the daemon passed a cap")
        self.assertIsNotNone(daemon.rpc("get_cc_status").find("cc_status"))

    def refused(self, path, answer, cause, **options):
        answers = [answer]
        self.project.routes[path] = lambda _: answers.pop() if answers else None
        daemon = self.start(**options)
        daemon.attach(self.project)
        self.wait_log(daemon, cause)
        return daemon


class SchedulerReply(Capped):
    HEAD, CAUSE = b"<scheduler_reply>\n", f"longer than the {256 * MB} bytes allowed"

    def check(self, answer, cause):
        """The next reply is taken."""
        self.project.add_task("a")
        self.refused("cgi", answer, cause).update(self.project)
        self.assertEqual(self.project.wait_report("a").exit_status, 0)

    def test_announced(self):
        self.check(announced(self.HEAD, 300 * MB), self.CAUSE)

    def test_chunked(self):
        self.check(Response(endless(self.HEAD)), self.CAUSE)

    def test_gzip_encoded(self):
        self.check(endless_gzip(self.HEAD), self.CAUSE)

    def test_one_endless_element(self):
        self.refused("cgi", Response(endless(self.HEAD + b"<message>", b"x" * MB)),
                     "larger than the limit of 64 MB", memory=128 * MB)

    def test_nesting(self):
        self.check(Response(endless(self.HEAD, b"<a>" * 1000)), "nested more than 64 deep")

    def test_nesting_up_to_the_limit_is_taken(self):
        self.project.extra = "<a>" * 63 + "</a>" * 63 + "<message>all read</message>"
        self.refused("cgi", None, "all read")


class OtherReplies(Capped):
    CAUSE = f"longer than the {16 * MB} bytes allowed"

    def test_master_page_announced(self):
        self.refused("", announced(b"<html>", 17 * MB), self.CAUSE)

    def test_master_page_gzip_encoded(self):
        self.refused("", endless_gzip(b"<html>"), self.CAUSE)

    def test_upload(self):
        self.project.add_task("a", "write out x", outputs=["out"])
        self.refused("file_upload_handler", Response(endless(b"<data_server_reply>")), self.CAUSE)

    def test_feed(self):
        self.project.extra = (f"<rss_feeds><rss_feed><url>{self.project.url}news</url></rss_feed>"
                              "</rss_feeds>")
        self.refused("news", Response(endless(b"<rss>")), self.CAUSE, log_flags={"notice_debug": 1})

    def test_account_manager(self):
        self.project.routes["rpc.php"] = lambda _: Response(endless(b"<acct_mgr_reply>"))
        daemon = self.start()
        daemon.do("acct_mgr_rpc", url=self.project.url, name="n", password="p")
        self.wait_log(daemon, self.CAUSE)

    def test_account_lookup(self):
        self.project.routes["lookup_account.php"] = lambda _: Response(endless(b"<account_out>"))
        daemon = self.start()
        daemon.do("lookup_account", url=self.project.url, email_addr="a", passwd_hash="0")
        self.assertIn(self.CAUSE,
                      wait_until(lambda: daemon.rpc("lookup_account_poll").findtext(".//error_msg")))


class ControlRequest(Capped):
    def flood(self, daemon, head, piece):
        """Sends until the daemon hangs up, and returns what it said."""
        with socket.create_connection(("127.0.0.1", daemon.port), PATIENCE) as caller:
            with self.assertRaises(ConnectionError):
                for part in itertools.islice(endless(head, piece), 200):
                    caller.sendall(part)
            with contextlib.suppress(ConnectionError):
                return caller.recv(1000)
        return b""

    def test_raw(self):
        daemon = self.start()
        self.flood(daemon, b"<boinc_gui_rpc_request>", PADDING)
        self.wait_log(daemon, "longer than 1 MB")

    def test_http_announced(self):
        with socket.create_connection(("127.0.0.1", self.start().port), PATIENCE) as caller:
            caller.sendall(b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2000000\r\n\r\n")
            self.assertRegex(caller.makefile("rb").read(), b"(?s)^HTTP/1.1 413 .*1 MB at most")

    def test_http_chunked(self):
        daemon = self.start()
        self.flood(daemon, b"POST / HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n",
                   b"%x\r\n%s\r\n" % (len(PADDING), PADDING))
        self.wait_log(daemon, "longer than 1 MB")

    def test_nesting(self):
        reply = self.start().connection.raw("<get_state>" + "<a>" * 100_000)
        self.assertIn("nested more than 64 deep", reply)

    def test_many_tiny_elements_below_the_limit(self):
        with contextlib.closing(Rpc(self.start().port)) as stranger:
            self.assertIn("<cc_status>", stranger.raw("<get_cc_status/>" + "<a/>" * 250_000))


class Download(Capped):
    def check(self, answer, cause, prefs=None, **file):
        """`answer` makes the response to each attempt. Nothing of the file is left."""
        task = self.project.add_task("a", inputs={"in": "12345"}, workunit={"rsc_disk_bound": 1e5})
        task["file_info"][0].update(file)
        self.project.routes["download/a_in"] = lambda _: answer()
        daemon = self.start(prefs=prefs)
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (30 * MB,) * 2)
        daemon.attach(self.project)
        self.assertEqual(self.project.wait_report("a").exit_status, -186)
        self.wait_log(daemon, f"a_in.*{cause}")
        self.assertEqual(list(daemon.dir.rglob("*a_in*")), [])

    def packed(self):
        return {"gzipped_url": f"{self.project.url}download/a_in"}

    def test_past_its_size(self):
        self.check(lambda: Response(endless(b"12345")), "longer than the 5 bytes")

    def test_gzip_encoded_past_its_size(self):
        self.check(lambda: endless_gzip(b"12345"), "longer than the 5 bytes")

    def test_unpacks_past_its_size(self):
        bomb = gzip.compress(bytes(MB)) * 1000
        self.check(lambda: bomb, "unpacks to more", gzipped_nbytes=len(bomb), **self.packed())

    def test_of_no_declared_size_past_the_disk_allowance(self):
        self.check(lambda: Response(endless(b"12345")), r"longer than the \d+ bytes",
                   prefs={"disk_max_used_gb": 0.01}, nbytes=None)

    def test_of_no_declared_size_unpacks_past_the_disk_allowance(self):
        bomb = gzip.compress(bytes(MB)) * 1000
        self.check(lambda: bomb, "unpacks to more", prefs={"disk_max_used_gb": 0.01}, nbytes=None,
                   **self.packed())


class TinyRecords(Capped):
    """Enough of them that a step which is quadratic would pass the cap on time."""
    VERSION = ("<app><name>a</name></app>"
               "<app_version><app_name>a</app_name><version_num>1</version_num></app_version>")
    TASK = ("<workunit><name>@</name><app_name>a</app_name>{}</workunit><result><name>@</name>"
            "<wu_name>@</wu_name><version_num>1</version_num><report_deadline>4e9</report_deadline>"
            "</result>")

    def send(self, record, count, cause="all read", head="", growth=30):
        """Each "@" becomes the record's number. The daemon may take `growth` times their bytes."""
        records = "".join(record.replace("@", str(i)) for i in range(count))
        self.project.once = [f"{head}{records}<message>all read</message>"]
        daemon = self.start(memory=growth * len(records))
        daemon.do("set_run_mode", never=1)
        daemon.attach(self.project)
        self.wait_log(daemon, cause)
        return daemon

    def test_unknown_elements_take_no_memory(self):
        self.send("<a/>" * 1000, 2000, growth=0)

    def test_apps_files_and_orders(self):
        self.send("<app><name>@</name></app><file_info><name>@</name><sticky/></file_info>"
                  "<result_ack><name>@</name></result_ack><no_rsc_apps>@</no_rsc_apps>"
                  "<delete_file_info>x@</delete_file_info><result_abort><name>@</name></result_abort>",
                  50_000)

    def test_tasks_that_share_a_file(self):
        file = f"<file_info><name>f</name><url>{self.project.url}download/f</url></file_info>"
        self.project.files["f"] = b"1"
        self.send(self.TASK.format("<file_ref><file_name>f</file_name></file_ref>"), 50_000,
                  head=self.VERSION + file)

    def test_tasks_that_each_have_terms_of_their_own(self):
        self.send(self.TASK.format("<avg_ncpus>1</avg_ncpus><flops>1@</flops>"), 50_000,
                  head=self.VERSION)

    def test_refused_tasks_do_not_flood_the_log(self):
        daemon = self.send("<result><name>@</name></result>", 50_000, "49900 more tasks are refused")
        self.assertEqual(len(daemon.log_lines("is refused")), 100)

    def test_more_records_than_the_limit(self):
        self.send("<app/>" * 1000, 1001, "more than 1000000 records", growth=0)

    def test_more_names_than_the_limit(self):
        self.send("<n@/>", 1_000_000, "more than 10000 different names", growth=0)

    def test_more_accounts_than_the_limit(self):
        reply = f"<acct_mgr_reply>{'<account><url>x</url></account>' * 100_000}</acct_mgr_reply>"
        self.project.routes["rpc.php"] = lambda _: reply
        daemon = self.start()
        daemon.do("acct_mgr_rpc", url=self.project.url, name="n", password="p")
        self.wait_log(daemon, "more than 1000 accounts")
