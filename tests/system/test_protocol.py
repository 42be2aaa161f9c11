"""The less travelled parts of the scheduler and transfer protocols."""
import email.utils
import gzip
import hashlib
import random
import subprocess
import time

from harness import Response, SystemTest, signal_from_app, to_xml, wait_until
from harness.keys import SigningKey

DATA = random.Random(1).randbytes(3000) * 40


def last_request_after_update(daemon, project):
    """Makes sure that one reply has been taken in, and returns the request that follows it."""
    for _ in range(2):
        count = len(project.requests)
        daemon.update(project)
        request = project.wait_requests(count + 1)
    return request


class Trickles(SystemTest):
    def test_each_message_up_is_sent_until_it_is_acknowledged(self):
        project = self.mock_project()
        project.add_task("a", "trickle step <n>1</n> await go trickle step <n>2</n>")
        daemon = self.daemon(project, log_flags={"trickle_debug": 1})
        message = wait_until(lambda: project.requests and project.requests[-1].find("msg_from_host"))
        self.assertEqual([message.findtext(tag) for tag in ("result_name", "variety", "n")],
                         ["a", "step", "1"])
        self.assertEqual(last_request_after_update(daemon, project).findtext("msg_from_host/n"), "1")
        self.assertIsNotNone(daemon.rpc("get_project_status").find(".//trickle_up_pending"))
        project.extra = "<message_ack/>\n"
        daemon.release("a")
        project.wait_report("a")
        self.assertIsNone(last_request_after_update(daemon, project).find("msg_from_host"))
        self.assertIn("2", [n.text for request in project.requests for n in request.iter("n")])
        self.assertFalse(list(daemon.project_dir(project.url).glob("trickle*")))
        self.assertTrue(daemon.log_lines(r"\[trickle\]"))

    def test_a_message_down_reaches_the_slot_byte_for_byte(self):
        project = self.mock_project()
        project.add_task("a", "await go")
        daemon = self.daemon(project)
        path = daemon.slot("a") / "trickle_down_77"
        project.once.append("<trickle_down>\n <result_name>a</result_name>\n <time>77</time>\n"
                            "<step>a & b</step>\n</trickle_down>\n")
        daemon.update(project)
        wait_until(path.exists)
        self.assertEqual(path.read_text(), "<step>a & b</step>\n")

    def test_an_output_is_uploaded_while_its_task_runs(self):
        project = self.mock_project()
        project.add_task("a", "write part early await go write out late", outputs=["part", "out"])
        daemon = self.daemon(project)
        slot = daemon.slot("a")
        part = daemon.project_dir(project.url) / "a_part"
        wait_until(lambda: part.exists() and part.read_text())
        (slot / "boinc_ufr_part").touch()
        signal_from_app(slot, 6, "<have_new_upload_file/>")
        wait_until(lambda: daemon.tasks() and (slot / "boinc_ufs_part").exists())
        self.assertEqual((slot / "boinc_ufs_part").read_text(), "<status>0</status>\n")
        self.assertEqual(project.uploads, {"a_part": b"early"})
        wait_until(lambda: not part.exists(), "the uploaded file to go while its task runs")
        daemon.release("a")
        self.assertEqual(len(project.wait_report("a").xml.findall("file_info")), 2)
        self.assertEqual(sum(b"<data>" in hit.body for hit in project.hits), 2)


class Files(SystemTest):
    def packed_task(self, project, packed):
        task = project.add_task("a", "copy in out", inputs={"in": DATA}, outputs=["out"])
        project.files["in.gz"] = packed
        task["file_info"][0].update(gzipped_url=f"{project.url}download/in.gz",
                                    gzipped_nbytes=len(packed))
        return task

    def test_gzip_both_ways_and_the_upload_certificate(self):
        project = self.mock_project()
        task = self.packed_task(project, gzip.compress(DATA))
        task["file_info"][1].update(gzip_when_done=1, xml_signature="\nabcd\nef01\n.\n")
        self.daemon(project)
        self.assertEqual(project.wait_report("a").state, 5)
        self.assertEqual(gzip.decompress(project.uploads["a_out"]), DATA)
        self.assertNotIn("download/a_in", [hit.path for hit in project.hits])
        self.assertTrue(any(b"<xml_signature>\nabcd\nef01\n.\n</xml_signature>" in hit.body
                            for hit in project.hits))

    def test_a_packed_file_may_not_outgrow_its_declared_size(self):
        project = self.mock_project()
        self.packed_task(project, gzip.compress(DATA + bytes(10_000_000)))
        self.daemon(project)
        self.assertIn("unpacks to more", project.wait_report("a").stderr)

    def test_after_a_416_the_whole_file_is_fetched(self):
        project = self.mock_project()
        project.add_task("a", "copy in out", inputs={"in": DATA}, outputs=["out"])
        packed, encoded = gzip.compress(DATA), {"Content-Encoding": "gzip"}
        cuts = [len(packed) - 50]
        project.routes["download/a_in"] = lambda hit: (
            Response("", 416) if "Range" in hit.headers
            else Response(packed, 200, encoded, cuts.pop() if cuts else None))
        self.daemon(project)
        self.assertEqual(project.wait_report("a").state, 5)
        self.assertEqual(project.uploads["a_out"], DATA)
        self.assertTrue(any("Range" in hit.headers for hit in project.hits))

    def test_sticky_and_project_files_stay_until_the_project_lets_go(self):
        project = self.mock_project()
        task = project.add_task("a", inputs={"db": "kept", "brief": "gone"})
        task["file_info"][0]["sticky"] = 1
        task["file_info"][1]["sticky_lifetime"] = 0.001
        project.extra = to_xml({"file_info": project.add_file("logo.png", "picture"), "project_files": {
            "file_ref": {"file_name": "logo.png", "open_name": "stat_icon"}}})
        daemon = self.daemon(project)
        home = daemon.project_dir(project.url)
        project.wait_report("a")
        wait_until((home / "stat_icon").exists)
        request = last_request_after_update(daemon, project)
        self.assertEqual([node.text for node in request.findall("file_info/name")], ["a_db"])
        self.assertIn(f"{home.name}/logo.png</soft_link>", (home / "stat_icon").read_text())
        project.extra = "<delete_file_info>a_db</delete_file_info>\n<project_files></project_files>\n"
        daemon.update(project)
        wait_until(lambda: not any((home / name).exists() for name in ("a_db", "a_brief", "logo.png")))

    def test_a_file_server_that_is_not_trusted_gives_one_notice(self):
        project = self.mock_project()
        daemon = self.daemon(project, start=False)
        stranger = self.mock_project(tls=True)
        task = project.add_task("a", inputs={"one": "1", "two": "2"})
        for file in task["file_info"]:
            file["url"] = stranger.url + file["name"]
        daemon.start()
        wait_until(lambda: len(daemon.log_lines("Download of .* failed")) == 2)
        self.assertEqual(len(daemon.log_lines(
            f"No file can be exchanged with {stranger.url[:-1]}: .*certificate.*self.signed")), 1)

    def test_an_expired_root_does_not_spoil_another_chain(self):
        work = self.directory()

        def certify(name, subject, key, issuer, days=30):
            """`issuer` names a certificate and its key, or is None for a root."""
            authority = ["-CA", f"{issuer}.pem", "-CAkey", f"{issuer}.key"] if issuer else ["-key", key]
            (work / "extensions").write_text("subjectAltName=IP:127.0.0.1" if name == "leaf"
                                             else "basicConstraints=critical,CA:TRUE")
            for words in (["req", "-new", "-key", key, "-subj", f"/CN={subject}", "-out", "request"],
                          ["x509", "-req", "-in", "request", *authority, "-days", str(days),
                           "-extfile", "extensions", "-out", f"{name}.pem"]):
                subprocess.run(["openssl", *words], cwd=work, check=True, capture_output=True)
            return (work / f"{name}.pem").read_text()

        for name in ("old", "new", "leaf"):
            subprocess.run(["openssl", "genpkey", "-algorithm", "ec", "-pkeyopt",
                            "ec_paramgen_curve:P-256", "-out", f"{name}.key"], cwd=work, check=True)
        roots = certify("old", "old", "old.key", None, -1) + certify("new", "new", "new.key", None)
        (work / "chain").write_text(certify("leaf", "leaf", "leaf.key", "new")
                                    + certify("cross", "new", "new.key", "old"))
        project = self.mock_project(tls=True)
        project.server.socket.context.load_cert_chain(work / "chain", work / "leaf.key")
        self.certificates[:] = [roots]
        self.daemon(project)
        self.assertEqual(project.wait_requests(1).findtext("authenticator"), project.key)


class Replies(SystemTest):
    def test_preferences_reach_a_running_app(self):
        project = self.mock_project()
        project.add_task("a", "await go")
        daemon = self.daemon(project)
        init_data = daemon.slot("a") / "init_data.xml"
        project.once.append(to_xml({
            "global_preferences": {"mod_time": 1000, "work_buf_min_days": 2.5},
            "project_preferences": {"resource_share": 7, "project_specific": {"colour": "teal"}}}))
        daemon.update(project)
        wait_until(lambda: "teal" in (text := init_data.read_text()) and "days>2.5" in text)
        request = last_request_after_update(daemon, project)
        self.assertEqual(float(request.findtext("working_global_preferences/*/mod_time")), 1000)
        self.assertEqual(float(daemon.rpc("get_project_status").findtext(".//resource_share")), 7)

    def test_logs_and_the_workload_are_sent_when_asked_for(self):
        project = self.mock_project()
        project.add_task("done", "spin 0.01")
        project.add_task("busy", "await go")
        daemon = self.daemon(project)
        project.wait_report("done")
        log = daemon.dir / f"job_log_{daemon.project_dir(project.url).name}.txt"
        self.assertRegex(wait_until(lambda: log.exists() and log.read_text()),
                         r"\A\d{10} ue 10\.0+ ct [\d.]+ fe 10000000000 nm done et [\d.]+ es 0\n\Z")
        self.assertIsNone(project.requests[-1].find("job_log"))
        project.extra = to_xml({"send_job_log": 1, "send_time_stats_log": 1, "send_full_workload": 1})
        request = last_request_after_update(daemon, project)
        self.assertIn(" nm done ", request.findtext("job_log"))
        self.assertIn("power_on", request.findtext("time_stats_log"))
        self.assertEqual(request.findtext("in_progress_results/ip_result/name"), "busy")
        project.extra = ""
        self.assertEqual(last_request_after_update(daemon, project).findtext("job_log").strip(), "")

    def test_a_project_that_moves_keeps_its_tasks_and_is_attached_once(self):
        project, new = self.mock_project(), self.mock_project(tls=True)
        project.add_task("a", "await go write out x", outputs=["out"])
        daemon = self.daemon(project)
        daemon.wait_running("a")
        project.extra, new.extra = (f"<master_url>{each.url}</master_url>\n" for each in (new, project))
        daemon.update(project)
        daemon.wait_log(f"moved to {new.url}")
        daemon.restart().release("a")
        self.assertEqual(new.wait_report("a").state, 5)
        self.assertIn("Already attached", daemon.rpc("project_attach", project_url=new.url,
                                                     authenticator=new.key).findtext("error"))
        last_request_after_update(daemon, new)
        self.assertEqual(len(daemon.log_lines("has moved")), 1)

    def test_strict_memory_bound_lasts_while_replies_have_it(self):
        project = self.mock_project()
        daemon = self.daemon(project)
        for project.extra in "<strict_memory_bound/>\n", "":
            last_request_after_update(daemon, project)
            state = (daemon.restart().dir / "client_state.xml").read_text()
            self.assertEqual(state.count("<strict_memory_bound/>"), bool(project.extra))

    def test_a_new_key_is_taken_only_if_the_old_one_signed_it(self):
        project = self.mock_project()
        daemon = self.daemon(project)
        old, new = project.signer, SigningKey(1)
        last_request_after_update(daemon, project)
        project.signer = new
        self.assertEqual(last_request_after_update(daemon, project).findtext("code_sign_key").strip(),
                         old.public.strip())
        project.extra = to_xml({"code_sign_key_signature": old.sign(new.public.strip().encode())})
        self.assertEqual(last_request_after_update(daemon, project).findtext("code_sign_key").strip(),
                         new.public.strip())

    def test_news_becomes_notices(self):
        project = self.mock_project()

        def item(title, age):
            return (f"<item><title>{title}</title><guid>{hashlib.md5(title.encode()).hexdigest()}"
                    f"</guid><description><![CDATA[<b>{title}</b> a[b[0]]>1]]></description><pubDate>"
                    f"{email.utils.formatdate(time.time() - age, usegmt=True)}</pubDate></item>")

        project.routes["news"] = lambda _: (
            '<br />Warning<?xml version="1.0" encoding="ISO-8859-1" ?><rss version="2.0"><channel>'
            f'{item("Résultats & news", 60)}{item("stale", 40 * 86400)}</channel></rss>')
        project.extra = f"<rss_feeds><rss_feed><url>{project.url}news?a=1&b=2</url></rss_feed></rss_feeds>"
        daemon = self.daemon(project, start=False, options={"no_info_fetch": 1},
                             log_flags={"notice_debug": 1})
        daemon.command = lambda usual=daemon.command(): [w for w in usual if w != "--no_info_fetch"]
        last_request_after_update(daemon.start(), project)
        self.assertNotIn("news", [hit.path for hit in project.hits])
        daemon.write_config(log_flags={"notice_debug": 1})
        daemon.wait_log(r"\[notice\] feed: read")
        self.assertEqual([node.text for node in daemon.rpc("get_notices").iter("description")],
                         ["<b>Résultats & news</b> a[b[0]]>1"])
        self.assertEqual([hit.query for hit in project.hits if hit.path == "news"], ["a=1&b=2"])
