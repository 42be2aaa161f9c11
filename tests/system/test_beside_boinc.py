"""Gleaner beside Debian's BOINC: the two say the same, and BOINC takes over after a crash."""
import re
import threading
from concurrent.futures import ThreadPoolExecutor

from harness import SOURCE, Response, Rpc, SystemTest, to_xml, wait_until
from harness.compare import as_number, differences, flatten, parse
from harness.keys import SigningKey
from harness.peer import become_boinc, sealed

ACCOUNT = to_xml({
    "team_name": "R&D", "teamid": 4, "email_hash": "e" * 32, "cross_project_id": "c" * 32,
    "external_cpid": "d" * 32, "user_total_credit": 1000.5, "user_expavg_credit": 10.25,
    "user_create_time": 1.2e9, "host_total_credit": 500, "host_expavg_credit": 5,
    "host_create_time": 1.3e9, "host_venue": "work", "dont_use_dcf": True,
    "gui_urls": {"gui_url": {"name": "Home", "description": "Yours", "url": "http://a.example/"}},
    "project_preferences": {"resource_share": 250, "project_specific": {"colour": "red"}}})
NOTICE = '<message priority="notice">Hello</message>\n'
WEB_PREFS = to_xml({"global_preferences": {"mod_time": 1700000000, "work_buf_min_days": 0.25,
                                           "max_bytes_sec_down": 1e8, "leave_apps_in_memory": True}})
QUERIES = """exchange_versions get_state get_cc_status get_results get_old_results get_project_status
    get_simple_gui_info get_screensaver_tasks get_file_transfers get_host_info get_disk_usage
    get_statistics get_daily_xfer_history get_message_count acct_mgr_info get_project_init_status
    get_cc_config get_global_prefs_file get_global_prefs_working get_global_prefs_override
    get_proxy_settings""".split()

# What each client measures or draws for itself. Both must give it, and a number for a number.
# A <value> is that of a back-off.
MEASURED = set("""
    host_cpid previous_host_cpid pid client_pid slot slot_path seqno rpc_seqno num_retries
    d_free d_boinc d_allowed disk_usage disk_share d_boinc_used_total d_boinc_used_project
    d_project_share up down bwup bwdown avg_up avg_down time_so_far xfer_speed next_request_time
    on_frac active_frac gpu_active_frac connected_frac cpu_and_network_available_frac
    total_duration total_active_duration total_gpu_active_duration session_active_duration
    session_gpu_active_duration previous_uptime rec sched_priority cpu_ec cpu_time elapsed_time
    current_cpu_time final_cpu_time final_elapsed_time estimated_cpu_time_remaining progress_rate
    working_set_size working_set_size_smoothed swap_size final_peak_working_set_size
    final_peak_swap_size final_peak_disk_usage task_mode_delay in_progress_dur not_started_dur
    avg_time_up avg_time_down p_calculated value estimated_delay
    """.split())


def known_differences():
    """The manual's table, as a set of patterns for the end of a path."""
    text = (SOURCE / "docs/compatibility.md").read_text()
    table = re.search(r"^#+ Known differences\n(.*?)(^#|\Z)", text, re.M | re.S)[1]
    cells = [line.split("|")[1] for line in table.splitlines() if line.startswith("|")]
    return {name for cell in cells for name in re.findall(r"`([\w/]+)`", cell)}


def report_when_ready(daemon, project, names):
    """Asks for the report, which BOINC would otherwise put off."""
    def are_ready():
        ready = {name for name, task in daemon.tasks().items() if task.find("ready_to_report") is not None}
        return names <= ready | project.reports.keys()

    wait_until(are_ready, "the results to be ready")
    daemon.update(project)
    for name in names:
        project.wait_report(name)


class Session:
    """Takes one client through the same steps as the other, and notes all that it says."""

    def __init__(self, test, is_boinc):
        self.project, self.manager = test.mock_project(), test.mock_project()
        self.daemon = test.daemon(self.project, start=False, options={
            "ncpus": 4, "dont_contact_ref_site": 1})
        self.daemon.flags = ["--allow_multiple_clients"]
        if is_boinc:
            become_boinc(self.daemon)
        self.said, self.over = {}, threading.Event()
        test.addCleanup(self.over.set)
        self.signer = SigningKey()
        self.aliases = {str(self.daemon.dir): "DIRECTORY", self.project.signer.public.strip(): "KEY",
                        self.signer.public.strip(): "KEY"}
        for name, server in ("project", self.project), ("manager", self.manager):
            port = server.server.server_port
            self.aliases |= {f"127.0.0.1:{port}": name, f"127.0.0.1_{port}": name}
        self.offer_work()

    def offer_work(self):
        project = self.project
        project.extra, project.once = ACCOUNT + NOTICE, [WEB_PREFS]
        project.add_version()
        version = project.versions["app"]
        version["file_info"] = [version["file_info"], project.add_file("show", "#!", executable=1)]
        version["app_version"]["file_ref"] = [version["app_version"]["file_ref"],
                                              {"file_name": "show", "open_name": "graphics_app"}]
        for file in version["file_info"]:
            self.aliases[file["file_signature"].strip()] = "SIGNATURE"
        project.add_task("good", "copy in out", inputs={"in": "data"}, outputs=["out"])
        project.add_task("bad", "say sorry exit 3")
        project.add_task("running", "fraction 0.5 await go")
        project.add_task("uploading", "write out result", outputs=["out"])
        project.add_task("downloading", inputs={"in": "data"})
        project.routes["download/downloading_in"] = lambda _: self.hold()
        project.routes["file_upload_handler"] = lambda hit: (
            self.hold() if b"uploading_out" in hit.body else None)
        project.routes["get_project_config.php"] = lambda _: to_xml(
            {"project_config": {"name": "Mock", "min_passwd_length": 6}})
        project.routes["lookup_account.php"] = lambda _: to_xml(
            {"account_out": {"authenticator": project.key}})
        self.manager.routes["rpc.php"] = lambda _: to_xml(
            {"acct_mgr_reply": {"name": "Boss", "signing_key": self.signer.public}})

    def hold(self):
        self.over.wait()
        return Response("", 503)

    def note(self, title, text):
        self.said |= flatten(parse(f"<all>{text}</all>", self.aliases), f"{title}/")

    def call(self, operation, title=None, **fields):
        """As BOINC's managers send it."""
        reply = self.caller.raw(to_xml({operation: fields}) if fields else f"<{operation}/>\n")
        self.note(title or operation, re.sub("</?boinc_gui_rpc_reply>", "", reply))

    def call_and_poll(self, operation, **fields):
        self.call(operation, **fields)
        wait_until(lambda: "-204" not in self.caller.raw(f"<{operation}_poll/>\n"), operation)
        self.call(f"{operation}_poll")

    def ask(self, operation):
        return parse(self.caller.raw(f"<{operation}/>\n"), {})

    def last_request(self, server, path, holding=b""):
        return [hit for hit in server.hits if hit.path == path and holding in hit.body][-1].body.decode()

    def is_steady(self):
        tasks = {task.findtext("name"): task for task in self.ask("get_results").iter("result")}
        return (tasks.keys() == {"running", "uploading", "downloading"}
                and as_number(tasks["running"].findtext("*/fraction_done")) == 0.5
                and as_number(tasks["running"].findtext("*/working_set_size"))
                and len(self.ask("get_file_transfers").findall(".//file_xfer")) == 2
                and self.ask("get_project_status").find(".//scheduler_rpc_in_progress") is None)

    def observe(self):
        self.caller = Rpc(self.daemon.start().port, self.daemon.password, extended=False)
        report_when_ready(self.daemon, self.project, {"good", "bad"})
        wait_until(self.is_steady, "the tasks to get as far as they can")
        self.note("first_request", next(hit for hit in self.project.hits if hit.body).body.decode())
        for name in "good", "bad":
            request = self.last_request(self.project, "cgi", f"<name>{name}<".encode())
            self.note("report", next(result for result in re.findall(r"<result>.*?</result>", request, re.S)
                                     if f"<name>{name}<" in result))
        for query in QUERIES:
            self.call(query)
        for query, record in ("get_messages", "msg"), ("get_notices", "notice"):
            for child in self.ask(query).iterfind(f"*/{record}/*"):
                self.said[f"{query}/{child.tag}"] = None
        slot = self.ask("get_results").findtext(".//result[name='running']//slot")
        self.note("init_data", (self.daemon.dir / "slots" / slot / "init_data.xml").read_text())

    def command(self):
        url = self.project.url
        self.call("project_nomorework", project_url=url)
        count = len(self.project.requests)
        self.call("project_update", project_url=url)
        self.project.wait_requests(count + 1)
        self.note("update", self.last_request(self.project, "cgi"))
        self.call_and_poll("get_project_config", url=url)
        self.call_and_poll("lookup_account", url=url, email_addr="a@b.example", passwd_hash="f" * 32)
        self.call_and_poll("acct_mgr_rpc", url=self.manager.url, name="A@b.example", password="p")
        self.note("manager_request", self.last_request(self.manager, "rpc.php"))
        self.call("project_suspend", "no_such_project", project_url="http://none.example/")
        self.call("abort_result", "no_such_task", project_url=url, name="none")
        self.call("retry_file_transfer", "no_such_file", project_url=url, filename="none")
        self.call("project_attach", "attached_already", project_url=url, authenticator="key")
        self.call("get_app_config", url=url)
        self.call("suspend_result", project_url=url, name="downloading")
        self.call("set_gpu_mode", never=True, duration=0)
        self.call("set_run_mode", always=True, duration=3600)
        self.call("set_proxy_settings", proxy_info={"no_proxy": "a.example"})
        wait_until(self.is_steady, "the tasks to go on")
        for query in "get_cc_status", "get_results", "acct_mgr_info", "get_proxy_settings":
            self.call(query, f"later/{query}")

    def run(self):
        self.observe()
        self.command()
        self.daemon.stop()
        self.note("state_file", (self.daemon.dir / "client_state.xml").read_text())
        return self.said


class BesideBoinc(SystemTest):
    @sealed
    def test_both_send_and_answer_the_same(self):
        sessions = [Session(self, is_boinc) for is_boinc in (False, True)]
        with ThreadPoolExecutor() as pool:
            theirs = pool.submit(sessions[1].run)
            ours = sessions[0].run()
        self.assertGreater(len(ours), 1000)
        known, unknown = known_differences(), []
        for path, kind, our_text, their_text in differences(ours, theirs.result()):
            names = re.sub(r"\[[^]]*\]", "", path)
            is_measured = (kind == "value" and names.rpartition("/")[2] in MEASURED
                           and (as_number(our_text) is None) == (as_number(their_text) is None))
            if not is_measured and not any(f"/{names}".endswith(f"/{each}") for each in known):
                unknown.append(f"{path}: {kind}: {our_text!r:.70} for BOINC's {their_text!r:.70}")
        if unknown:
            self.fail("The manual lists none of these differences:\n" + "\n".join(unknown))

    @sealed
    def test_boinc_takes_over_after_a_kill_and_loses_no_task(self):
        project = self.mock_project()
        project.add_task("early", "await ../../first write out early", outputs=["out"])
        project.add_task("begun", "checkpoint await go write out resumed", outputs=["out"])
        for name in "later", "queued":
            project.add_task(name, "await ../../go copy in out", inputs={"in": name}, outputs=["out"])
        daemon = self.daemon(project, options={"report_results_immediately": 0})
        state, slot = daemon.dir / "client_state.xml", daemon.slot("begun")
        wait_until(lambda: state.exists() and state.read_text().count("<active_task>") == 2)
        # The file does not yet know that one task ends, and that another begins.
        (daemon.dir / "first").touch()
        daemon.wait_running("later")
        wait_until(lambda: "early_out" in project.uploads)
        daemon.kill()
        daemon.kill_apps()
        sent = int(project.requests[-1].findtext("rpc_seqno"))

        count = len(project.requests)
        daemon.write_config({"ncpus": 4, "dont_contact_ref_site": 1})
        become_boinc(daemon).start()
        self.assertTrue((slot / "script_place").exists())
        (daemon.dir / "go").touch()
        daemon.release("begun")
        report_when_ready(daemon, project, {"early", "begun", "later", "queued"})
        self.assertEqual({report.exit_status for report in project.reports.values()}, {0})
        self.assertEqual(project.uploads, {"early_out": b"early", "begun_out": b"resumed",
                                           "later_out": b"later", "queued_out": b"queued"})
        self.assertEqual(project.requests[count].findtext("hostid"), "1")
        self.assertGreater(int(project.requests[count].findtext("rpc_seqno")), sent)
