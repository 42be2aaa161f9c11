"""What BOINC's own server sends beside ordinary work, and what it must be told."""
import contextlib
import os
import re
import sqlite3
import time
import xml.etree.ElementTree as ET

from harness import SystemTest, built, mock_gpus, to_xml, wait_until

GB = 2 ** 30


def file_job(name, file_info, is_input):
    """A job as the server's put_file or get_file makes it."""
    ref = {"file_name": file_info["name"]}
    return to_xml({
        "app": {"name": "file_xfer"}, "app_version": {"app_name": "file_xfer", "version_num": 0},
        "file_info": file_info,
        "workunit": {"name": name, "app_name": "file_xfer", "file_ref": ref if is_input else None},
        "result": {"wu_name": name, "name": name, "file_ref": None if is_input else ref,
                   "report_deadline": time.time() + 86400}})


def put_file(project, name, data):
    return file_job(f"download_{name}", project.add_file(name, data, sticky=1), True)


def get_file(project, name, most=1e6):
    return file_job(f"upload_{name}",
                    {"name": name, "max_nbytes": most, "url": f"{project.url}file_upload_handler"}, False)


class Replies(SystemTest):
    def test_tasks_run_though_their_template_had_an_xml_declaration(self):
        project = self.mock_project()
        project.routes["cgi"] = lambda hit: project.usual(hit).body.replace(
            "<result>", '.0"?>\n<output_template>\n<result>')
        for name in "ab":
            project.add_task(name, "write out done", outputs=["out"])
        daemon = self.daemon(project)
        self.assertEqual([project.wait_report(name).state for name in "ab"], [5, 5])
        self.assertEqual(project.uploads, {"a_out": b"done", "b_out": b"done"})
        self.assertEqual(daemon.log_lines("ignored"), [])

    def test_a_bad_tag_in_the_servers_preferences_leaves_their_limits(self):
        project = self.mock_project()
        project.extra = ("<global_preferences>\n<mod_time>5</mod_time>\n<br>\n</x>\n"
                         "<work_buf_min_days>3</work_buf_min_days>\n</global_preferences>\n")
        daemon = self.daemon(project)
        wait_until(lambda: float(daemon.rpc("get_global_prefs_working").findtext(".//work_buf_min_days")) == 3)

    def test_the_users_own_gpu_app_gets_work_where_the_project_has_none(self):
        project = self.mock_project()
        project.extra = "<no_rsc_apps>NVIDIA</no_rsc_apps>\n"
        daemon = self.daemon(project, start=False, options={"no_gpus": 0}, env=mock_gpus(["1 8.6 24 20 Twin"]))
        directory = daemon.project_dir(project.url)
        daemon.write(directory / "mine", built("tests/system/script_app").read_bytes())
        daemon.write(directory / "app_info.xml", to_xml({"app_info": {
            "app": {"name": "a"}, "file_info": {"name": "mine", "executable": 1},
            "app_version": {"app_name": "a", "version_num": 1, "coproc": {"type": "NVIDIA", "count": 1},
                            "file_ref": {"file_name": "mine", "main_program": 1}}}}))
        daemon.start()
        self.assertGreater(float(project.wait_requests(2).findtext("coprocs/*/req_secs")), 0)


class Files(SystemTest):
    def test_a_file_is_put_and_got_back_and_stays(self):
        project, data = self.mock_project(), b"reference\n" * 2000
        project.uploads["ref"] = b"an earlier copy" * 2000
        project.once = [put_file(project, "ref", data) + get_file(project, "ref")]
        daemon = self.daemon(project)
        for name in ("download_ref", "upload_ref"):
            self.assertEqual((project.wait_report(name).state, project.reports[name].exit_status), (5, 0))
        self.assertEqual(project.uploads["ref"], data)
        self.assertEqual([each for request in project.requests for each in request.iter("other_result")], [])
        daemon.wait_no_tasks()
        self.assertEqual(daemon.restart().rpc("get_state").findall(".//app_version"), [])
        self.assertEqual((daemon.project_dir(project.url) / "ref").read_bytes(), data)
        self.assertEqual(daemon.projects()[project.url].findtext("njobs_success"), "0")
        self.assertFalse((daemon.dir / "slots/-1").exists())

        project.reports.clear()
        project.once = [put_file(project, "ref", "a later edition")]
        daemon.update(project)
        self.assertEqual(project.wait_report("download_ref").state, 5)
        self.assertEqual((daemon.project_dir(project.url) / "ref").read_text(), "a later edition")

    def test_get_file_takes_only_a_whole_file_of_the_project_and_deletes_none(self):
        project = self.mock_project()
        project.add_task("a", "write out half await go write out whole", outputs=["out"])
        daemon = self.daemon(project)
        directory = daemon.project_dir(project.url)
        wait_until((directory / "a_out").exists)
        for name in ("log", "big"):
            daemon.write(directory / name, "left by an app")
        (directory / "link").symlink_to(daemon.dir / "gui_rpc_auth.cfg")
        refused = ("absent", "link", "a_out")
        project.once = [get_file(project, "log") + "".join(get_file(project, name, 4) for name in ("big", *refused))]
        daemon.update(project)
        self.assertEqual([project.wait_report(f"upload_{name}").state for name in ("log", "big", *refused)],
                         [5, 7, 7, 7, 7])
        daemon.release("a")
        self.assertEqual(project.wait_report("a").state, 5)
        self.assertEqual(project.uploads, {"log": b"left by an app", "a_out": b"whole"})
        daemon.wait_no_tasks()
        daemon.restart()
        self.assertTrue((directory / "log").exists() and (directory / "big").exists())

    def test_a_sticky_file_is_fetched_ahead_reported_and_deleted_on_request(self):
        project = self.mock_project()
        project.once = [to_xml({"file_info": project.add_file("ahead", "data", sticky=1)})]
        daemon = self.daemon(project)
        path = daemon.project_dir(project.url) / "ahead"
        daemon.wait_log("Finished download of ahead")
        daemon.restart()
        project.once = [to_xml({"delete_file_info": "ahead"})]
        self.assertEqual(path.read_text(), "data")
        daemon.update(project)
        wait_until(lambda: not path.exists())
        self.assertIn(("ahead", "1"), [(request.findtext("file_info/name"), request.findtext("file_info/status"))
                                       for request in project.requests])

    def test_an_app_file_of_the_preferences_reaches_tasks_but_replaces_none_of_theirs(self):
        def prefs(stamp, text):
            project.files[f"logo{stamp}"] = text
            return to_xml({"project_preferences": {"project_specific": {"app_file": [
                {"open_name": name, "timestamp": stamp, "url": f"{project.url}download/logo{stamp}"}
                for name in ("logo", "in", "../out")]}}})

        project = self.mock_project()
        project.extra = prefs(1, b"old")
        daemon = self.daemon(project)
        directory = daemon.project_dir(project.url)
        daemon.wait_log("Finished download of logo_1")
        daemon.wait_log("Finished download of in_1")
        project.add_task("a", "copy logo first await go copy logo second copy in third", inputs={"in": "own"},
                         outputs=["first", "second", "third"])
        daemon.restart().update(project)
        link = daemon.slot("a") / "logo"
        wait_until((directory / "a_first").exists)
        project.extra = prefs(2, b"new")
        daemon.update(project)
        wait_until(lambda: daemon.tasks() and "logo_2" in link.read_text())
        daemon.release("a")
        project.wait_report("a")
        self.assertEqual(project.uploads, {"a_first": b"old", "a_second": b"new", "a_third": b"own"})
        self.assertFalse((directory / "logo_1").exists())
        self.assertEqual(len(daemon.log_lines("Finished download of logo_1")), 1)


class Told(SystemTest):
    def test_trickles_are_copied_to_other_servers_but_the_key_never_goes_in_the_clear(self):
        project, secure, plain = self.mock_project(tls=True), self.mock_project(tls=True), self.mock_project()
        project.extra = to_xml({"trickle_up_urls": {"url": [f"{each.url}copy" for each in (plain, secure)]}})
        project.add_task("a", "trickle news hello await go")
        daemon = self.daemon(project)
        copy = ET.fromstring(wait_until(lambda: secure.hits)[0].body)
        self.assertEqual([copy.findtext(tag) for tag in ("authenticator", "core_client_release",
                                                         "msg_from_host/result_name", "msg_from_host/variety")],
                         [project.key, "99", "a", "news"])
        daemon.wait_log(f"did not reach {plain.url}")
        self.assertEqual(plain.hits, [])

    def test_cards_that_only_opencl_sees_have_their_memory_and_capability(self):
        project = self.mock_project()
        self.daemon(project, options={"no_gpus": 0}, env=mock_gpus(opencl=[
            "0 gpu 1 24 NVIDIA cl_nv_device_attribute_query Twin", "1 gpu 5 16 AMD none Radeon"]))
        gpus = project.wait_requests(1).find("coprocs")
        self.assertEqual(gpus.findtext("coproc_ati/localRAM"), "16384")
        self.assertEqual(float(gpus.findtext("coproc_cuda/totalGlobalMem")), 24 * GB)
        self.assertNotEqual(gpus.findtext("coproc_cuda/major"), "0")
        for part in ("major", "minor"):
            self.assertEqual(gpus.findtext(f"coproc_cuda/{part}"),
                             gpus.findtext(f"coproc_cuda/coproc_opencl/nv_compute_capability_{part}"))

    def test_the_app_hears_its_memory_and_the_server_its_peak(self):
        def working_set():
            daemon.tasks()  # a manager that looks makes the daemon look each second
            heartbeat = (slot / "boinc_mmap_file").read_bytes()[4 * 1024 + 1:5 * 1024]
            return float(re.search(rb"<wss>([^<]*)", heartbeat)[1])

        project = self.mock_project()
        project.extra = "<symstore>https://symbols.test/</symstore>\n"
        project.add_task("a", "memory 30 await go", workunit={"plan_class": "own"})
        daemon = self.daemon(project, log_flags={"heartbeat_debug": 1, "app_msg_receive": 1, "app_msg_send": 1})
        slot = daemon.slot("a")
        wait_until(lambda: working_set() > 30e6)
        self.assertEqual([ET.parse(slot / "init_data.xml").findtext(tag) for tag in ("symstore", "plan_class")],
                         ["https://symbols.test/", "own"])
        for operation in ("suspend_result", "resume_result"):
            daemon.do(operation, project_url=project.url, name="a")
        for line in (r"heartbeat\] a: .*<wss>3", r"app_msg_receive\] a: <current_cpu", r"app_msg_send\] a: <"):
            daemon.wait_log(line)
        daemon.release("a")
        report = project.wait_report("a").xml
        self.assertGreater(float(report.findtext("final_peak_swap_size")),
                           float(report.findtext("final_peak_working_set_size")))

    def test_an_apps_last_words_are_a_notice_only_if_it_asks(self):
        project = self.mock_project()
        for name, file, lines in (("a", "finish_called", "0 Quiet"), ("b", "finish_called", "0 Loud notice"),
                                  ("c", "temporary_exit", "600 Waiting notice")):
            project.add_task(name, f"shell 'printf %s\\\\n {lines} >boinc_{file}' exit 0")
        daemon = self.daemon(project)
        for words in ("Message from a task: Quiet", "Message from a task: Loud", "seconds: Waiting"):
            daemon.wait_log(words)
        self.assertEqual(sorted(re.findall("Quiet|Loud|Waiting", " ".join(daemon.notices()))), ["Loud", "Waiting"])

    def test_a_speed_from_a_database_that_predates_this_benchmark_is_measured_again(self):
        def measurements():
            seen = len(project.requests)
            daemon.start().update(project)
            project.wait_requests(seen + 1)
            wait_until(lambda: float(daemon.rpc("get_host_info").findtext("*/p_fpops")) != 1234)
            daemon.stop()
            return len(daemon.log_lines("Speed of one CPU"))

        project = self.mock_project()
        daemon = self.daemon(project, start=False, options={"skip_cpu_benchmarks": 0})
        self.assertEqual([measurements(), measurements()], [1, 1])
        with contextlib.closing(sqlite3.connect(daemon.dir / "gleaner.db")) as database:
            database.executescript("UPDATE machine SET p_fpops = 1234, on_boinc_scale = NULL")
        self.assertEqual(measurements(), 2)

    def test_the_free_disk_leaves_out_what_is_reserved_for_root(self):
        project = self.mock_project()
        daemon = self.daemon(project, start=False)
        daemon.write("client_opaque.txt", "token <1>")
        daemon.start()
        request, disk = project.wait_requests(1), os.statvfs(daemon.dir)
        self.assertAlmostEqual(float(request.findtext("host_info/d_free")), disk.f_bavail * disk.f_frsize, delta=2e9)
        self.assertEqual(request.findtext("client_opaque").strip(), "token <1>")
