"""sched_sim as people run it, and beside the daemon."""
import hashlib
import json
import os
import sqlite3
from contextlib import closing
from html.parser import HTMLParser

from harness import SystemTest, mock_gpus, wait_until
from harness.emulator import STATE, sched_sim


def with_job(estimate=1e12, state=2):
    return STATE.replace("</client_state>", (
        f"<workunit><name>w</name><app_name>b</app_name><rsc_fpops_est>{estimate}</rsc_fpops_est></workunit>\n"
        f"<result><name>r</name><wu_name>w</wu_name><state>{state}</state></result>\n</client_state>"))


def contents(directory):
    return {path: hashlib.md5(path.read_bytes()).digest()
            for path in directory.rglob("*") if path.is_file()}


class Emulator(SystemTest):
    def setUp(self):
        super().setUp()
        (self.tmp / "in_client_state.xml").write_text(STATE)

    def emulate(self, *words):
        return sched_sim("--infile_prefix", "in_", "--duration", 10 * 86400, *words, cwd=self.tmp)

    def figures(self, *words):
        return json.loads(self.emulate("--json", *words).stdout)

    def test_it_writes_the_three_files(self):
        run = self.figures("--outfile_prefix", "out_")
        words = (self.tmp / "out_results.dat").read_text().split()
        self.assertEqual(words[::2], ["wf", "if", "sv", "m", "r"])
        self.assertAlmostEqual(float(words[7]), run["monotony"], 5)
        self.assertIn(f"Share violation {words[5]}\n", (self.tmp / "out_results.txt").read_text())
        self.assertIn("alpha\n  Share 50.0%", (self.tmp / "out_summary.txt").read_text())

    def test_the_monitor_adds_its_counts_and_changes_nothing_else(self):
        run = self.figures("--monitor")
        requests = [row["completed"] for row in run.pop("operations") if row["name"] == "call_scheduler"]
        self.assertEqual(requests, [project["rpcs"] for project in run["projects"]])
        self.assertEqual(list(self.figures("--monitor")["operations"][0]),
                         ["project", "port", "name", "calls", "completed", "errors", "bytes", "seconds"])
        self.assertEqual(run, self.figures())
        self.assertIn("alpha: run start: ", self.emulate("--monitor").stdout)

    def test_device_time_sums_to_the_duration_and_is_in_each_report(self):
        parts = self.figures("--report", "page.html")["devices"][0]["time"]
        self.assertAlmostEqual(sum(part["seconds"] for part in parts), 10 * 86400, 2)
        for name in "page.html", "summary.txt":
            self.assertRegex((self.tmp / name).read_text(), r"CPU: [\d.]+% busy.*host asleep or off")

    def test_only_the_seed_changes_the_result(self):
        self.assertEqual(self.figures(), self.figures("--delta", 7, "--report", "page.html"))
        self.assertNotEqual(self.figures(), self.figures("--seed", 2))

    def test_a_share_and_a_preference_can_be_set(self):
        run = self.figures("--set", "share:alpha=300", "--set", "max_ncpus_pct=50")
        self.assertEqual(run["resources"][0]["instances"], 2)
        used = {project["name"]: project["used"]["CPU"] for project in run["projects"]}
        self.assertAlmostEqual(used["alpha"] / sum(used.values()), 0.75, delta=0.04)

    def test_the_options_that_turn_gpus_off_apply(self):
        (self.tmp / "in_client_state.xml").write_text(STATE.replace(
            "</host_info>", "<coprocs><coproc_cuda><count>3</count></coproc_cuda></coprocs></host_info>"))
        for change, instances in [("no_gpus=0", [4, 3]), ("no_gpus=1", [4]),
                                  ("ignore_nvidia_dev=1", [4, 2])]:
            resources = self.figures("--set", change)["resources"]
            self.assertEqual([each["instances"] for each in resources], instances, change)

    def test_container_and_virtualbox_tasks_run_where_the_settings_allow_them(self):
        for plan_class, switch, allowed in [("docker", "dont_use_docker=0", True),
                                            ("docker", "dont_use_docker=1", False),
                                            ("vbox64", "allow_virtualbox=1", True),
                                            ("vbox64", "allow_virtualbox=0", False)]:
            (self.tmp / "in_client_state.xml").write_text(
                STATE.replace("</app_version>", f"<plan_class>{plan_class}</plan_class></app_version>", 1))
            run = self.figures("--set", switch)
            finished = {project["name"]: project["jobs_finished"] for project in run["projects"]}
            self.assertEqual(finished.get("alpha", 0) > 300, allowed, (switch, finished))
            self.assertLess(run["idle"], 0.01, switch)
            self.assertRegex(run["outlook"]["assumed"][0], "works on this host" if allowed else "do not run")

    def test_a_sweep_compares_values_over_seeds(self):
        rows = self.figures("--sweep", "lookahead=none,auto,infinite", "--seeds", 3)
        requests = [row["rpcs_per_job"]["mean"] for row in rows]
        self.assertEqual(requests, sorted(set(requests), reverse=True))
        self.assertGreater(rows[1]["rpcs_per_job"]["std_dev"], 0)
        table = self.emulate("--sweep", "lookahead=none,auto,infinite", "--seeds", 3).stdout
        self.assertRegex(table, rf"\nauto .* {requests[1]:.3f} ± ")

    def test_the_report_is_one_page_in_which_names_stay_text(self):
        self.emulate("--report", "page.html")
        tags, parser = [], HTMLParser()
        parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
        parser.feed((self.tmp / "page.html").read_text())
        self.assertEqual([tag for tag, _ in tags].count("figure"), 4)
        self.assertFalse([tag for tag, attributes in tags
                          if tag == "script" or {"src", "href"} & set(attributes)])

    def test_each_report_opens_with_tasks_a_day_idle_time_and_late_tasks(self):
        run = self.figures("--report", "page.html")
        outlook, alpha = run["outlook"], run["projects"][1]
        self.assertEqual([each["tasks_a_day"] for each in outlook["projects"]],
                         [each["jobs_finished"] / 10 for each in run["projects"]])
        self.assertEqual((outlook["late_tasks"], outlook["assumed"]), (0, []))
        self.assertAlmostEqual(outlook["resources"][0]["idle"], run["idle"])
        self.assertRegex(self.emulate().stdout,
                         rf"^.*\nalpha: {alpha['jobs_finished'] / 10} tasks a day, .*\n"
                         r"CPU: idle for 0.0% .*\nLate tasks: 0\n")
        self.assertRegex((self.tmp / "page.html").read_text(), r"</h1>\n.*\n<dl><div><dt>Tasks a day")

    def test_the_log_has_the_reasons(self):
        (self.tmp / "log_flags.xml").write_text("<log_flags><work_fetch_debug/></log_flags>")
        self.emulate("--duration", 86400)
        self.assertIn("[work_fetch] CPU: may be asked", (self.tmp / "log.txt").read_text())

    def test_mistakes_are_named(self):
        for words, complaint in [(["--duration", 0], "--duration must be from 1 second"),
                                 (["--delta", 0], "--delta must be above 0"),
                                 (["--fast"], "unknown option --fast"),
                                 (["--lookahead", "far"], "none, auto or infinite"),
                                 (["--set", "share:gamma=1"], 'no attached project is called "gamma"'),
                                 (["--duration", "soon"], '--duration: "soon" is not a duration'),
                                 (["--sweep", "max_ncpus_pct=50,many"], "must be a number"),
                                 (["--outfile_prefix", "no/"], "no/results.dat"),
                                 (["--infile_prefix", "no/"], "no/client_state.xml")]:
            run = self.emulate(*words)
            self.assertEqual((run.returncode, run.stdout), (1, ""), words)
            self.assertIn(complaint, run.stderr)

    def test_with_nothing_to_emulate_it_names_the_flags(self):
        run = sched_sim(cwd=self.directory())
        self.assertEqual(run.returncode, 1)
        self.assertIn("give --dir or --infile_prefix", run.stderr)

    def test_a_file_that_cannot_be_read_is_named_once_with_the_cause(self):
        (self.tmp / "in_gleaner.xml").symlink_to("in_gleaner.xml")
        self.assertRegex(self.emulate().stderr, r"^sched_sim: in_gleaner.xml: Too many levels")
        (self.tmp / "gleaner.db").write_bytes(b"")
        (self.tmp / "gleaner.db").chmod(0)
        if os.geteuid() != 0:
            self.assertIn("gleaner.db: permission denied", sched_sim("--dir", ".", cwd=self.tmp).stderr)

    def test_an_endless_input_is_refused(self):
        (self.tmp / "no_client_state.xml").symlink_to("/dev/zero")
        self.assertIn("over 64 MB of it hold no part", self.emulate("--infile_prefix", "no_").stderr)

    def test_a_duration_may_have_units(self):
        self.assertEqual(self.figures("--duration", "1d12h"), self.figures("--duration", 1.296e5))

    def test_a_batch_that_ends_early_was_available_until_then(self):
        (self.tmp / "in_client_state.xml").write_text(with_job())
        summary = self.emulate("--wall_time", "10d", "--existing_jobs_only").stdout
        self.assertRegex(summary, r"available 100% of the time(.|\n)*ends after \d{4} of 864000")

    def test_jobs_too_small_to_emulate_are_refused(self):
        for text, complaint in [
                (STATE.replace("<flops>", "<avg_ncpus>1e-6</avg_ncpus><flops>"), ": b: its jobs use 1e-06 of a device"),
                (STATE.replace("</name>", "</name><fpops><mean>1</mean></fpops>"), ": b: its jobs take 1e-09 seconds"),
                (STATE.replace("1e9</p_f", "1e30</p_f").replace("<flops>1e9</flops>", ""), "its jobs take 7.2e-18 seconds")]:
            (self.tmp / "in_client_state.xml").write_text(text)
            self.assertIn(complaint, self.emulate().stderr)
        (self.tmp / "in_client_state.xml").write_text(with_job())
        self.assertEqual(self.emulate().returncode, 0)

    def test_a_malformed_scenario_is_named_with_its_line(self):
        for name, text, complaint in [
                ("client_state.xml", STATE.replace("0.8", "80"), "line 3: on_frac must be from 0"),
                ("client_state.xml", STATE.replace("7.2e12", "big"), "line 9: fpops_est must be"),
                ("client_state.xml", STATE.replace("7.2e12", "7200"), "line 10: a job of 7200 FLOPs"),
                ("client_state.xml", STATE.replace("</on_frac>", "</on_frac><on_lambda>1e-6</on_lambda>"),
                 "line 3: on_lambda must be at least 1"),
                ("client_state.xml", STATE.replace("</app>", "</ap>", 1), "line 5"),
                ("client_state.xml", STATE.replace(">b</app_name>", ">c</app_name>"), "line 10"),
                ("client_state.xml", STATE.replace("</flops>", "</flops><coproc><count>-1</count></coproc>"),
                 "line 6: count must be at least 0"),
                ("client_state.xml", STATE.replace("</p_fpops>", "</p_fpops><coprocs><coproc_ati><count>-2</count></coproc_ati></coprocs>"),
                 "line 2: count must be at least 0"),
                ("client_state.xml", with_job(estimate=-5), "line 11: rsc_fpops_est must be at least 0"),
                ("client_state.xml", with_job(state=9), "line 12: state must be from 0 to 7, not 9"),
                ("client_state.xml", with_job(state="done"), "line 12: state must be a whole number"),
                ("cc_config.xml", "<cc_config>\n<options>\n</cc_config>", "line 3"),
                ("cc_config.xml", "<cc_config><options>\n<ncpus>x</ncpus></options></cc_config>",
                 "line 2: ncpus must be")]:
            (self.tmp / "in_client_state.xml").write_text(STATE)
            (self.tmp / f"in_{name}").write_text(text)
            run = self.emulate()
            self.assertEqual(run.returncode, 1, complaint)
            self.assertIn(f"in_{name}: ", run.stderr)
            self.assertIn(complaint, run.stderr)


class BesideTheDaemon(SystemTest):
    NO_BUFFER = {"work_buf_min_days": 0, "work_buf_additional_days": 0}

    def busy_daemon(self):
        """Four CPUs, and two projects that have each sent four tasks of some hours."""
        projects = [self.mock_project(name=name) for name in ("alpha", "beta")]
        for hours, project in enumerate(projects, 2):
            for i in range(4):
                project.add_task(f"{project.name}{i}", "await never",
                                 workunit={"rsc_fpops_est": (hours + i) * 3.6e12})
        daemon = self.daemon(*projects, options={"ncpus": 4}, prefs=self.NO_BUFFER)
        wait_until(lambda: [task.findtext("state") for task in daemon.tasks().values()] == ["2"] * 8
                   and len(daemon.running()) == 4, "four tasks to run")
        return daemon, projects

    def test_both_make_the_same_first_request_from_one_state(self):
        daemon, projects = self.busy_daemon()
        daemon.stop()
        daemon.write_prefs({"work_buf_min_days": 1, "work_buf_additional_days": 1})
        daemon.write(f"projects/{daemon.project_dir(projects[1].url).name}/app_config.xml",
                     "<app_config><project_max_concurrent>3</project_max_concurrent></app_config>")

        before = contents(daemon.dir)
        runs = [sched_sim(*source, "--json", "--duration", 60, "--existing_jobs_only", cwd=cwd)
                for source, cwd in [(["--dir", "."], daemon.dir),
                                    (["--infile_prefix", f"{daemon.dir}/"], self.tmp)]]
        self.assertEqual(contents(daemon.dir), before)
        for project in projects:
            project.requests.clear()
        daemon.start()
        for run in runs:
            foreseen = json.loads(run.stdout)["first_requests"]
            for project in projects:
                wanted = next(each for each in foreseen if each["project"] == project.name)
                project.wait_requests(1)
                sent = project.requests[0]
                self.assertGreater(wanted["seconds"]["CPU"], 3600)
                self.assertAlmostEqual(float(sent.findtext("cpu_req_secs")) /
                                       wanted["seconds"]["CPU"], 1, delta=0.01)
                self.assertAlmostEqual(float(sent.findtext("cpu_req_instances")),
                                       wanted["instances"]["CPU"], 3)

    def test_a_running_daemons_directory_can_be_emulated(self):
        daemon, _ = self.busy_daemon()

        def finished():
            run = sched_sim("--dir", daemon.dir, "--json", "--existing_jobs_only", cwd=self.tmp)
            return [project["jobs_finished"] for project in json.loads(run.stdout)["projects"]]

        wait_until(lambda: finished() == [4, 4], "the emulator to finish all eight tasks")

    def test_an_app_with_no_task_queued_is_emulated_as_its_history_shows(self):
        project = self.mock_project()
        for name in "abc":
            project.add_task(name, workunit={"rsc_fpops_est": 3.6e14})
        daemon = self.daemon(project, options={"ncpus": 2})
        wait_until(lambda: len(project.reports) == 3 and not daemon.tasks(), "three reports")
        daemon.stop()
        with closing(sqlite3.connect(daemon.dir / "gleaner.db")) as database, database:
            database.execute("UPDATE history SET elapsed_time = 60")
        outlook = self.outlook(daemon.dir)
        self.assertAlmostEqual(outlook["tasks_a_day"], 2 * 1440, delta=30)
        self.assertRegex(outlook["assumed"][-1], r"takes 1m00s on the CPU \(from 3 finished tasks\)")
        self.assertAlmostEqual(self.outlook(daemon.dir, "--set", "cpu_usage_limit=50")["tasks_a_day"],
                               1440, delta=30)

    def outlook(self, directory, *words):
        run = sched_sim("--dir", directory, "--json", *words, cwd=self.tmp)
        self.assertEqual(run.returncode, 0, run.stderr)
        return json.loads(run.stdout)["outlook"]

    def test_boincs_directory_is_emulated_from_its_job_logs_and_guesses_are_named(self):
        directory = self.directory()
        (directory / "client_state.xml").write_text(STATE.replace("0.8", "1"))
        (directory / "job_log_a.test.txt").write_text(
            "1700000000 ue 3600.0 ct 590.0 fe 3600000000000 nm task_0 et 600.0 es 0\n" * 20)
        outlook = self.outlook(directory, "--duration", "10d")
        tasks = {each["url"]: each["tasks_a_day"] for each in outlook["projects"]}
        self.assertAlmostEqual(tasks["http://a.test/"], 2 * 144, delta=15)
        self.assertRegex("\n".join(outlook["assumed"]),
                         r"alpha: a task of a takes 10m00s .*from 20 finished(.|\n)*a guess")

    def test_hours_that_the_settings_rule_out_are_not_counted_twice(self):
        directory = self.directory()
        (directory / "client_state.xml").write_text(
            STATE.replace("<on_frac>0.8</on_frac>", "<active_frac>0.25</active_frac>"))
        (directory / "global_prefs.xml").write_text(
            "<global_preferences><start_hour>6</start_hour><end_hour>12</end_hour></global_preferences>")
        self.assertAlmostEqual(self.outlook(directory, "--duration", "10d")["tasks_a_day"], 4 * 6, delta=1)

    def test_a_killed_daemons_directory_gives_its_cards_and_is_left_as_it_is(self):
        project = self.mock_project()
        daemon = self.daemon(project, options={"no_gpus": 0},
                             env=mock_gpus(["1 8.6 24 20 Twin", "2 8.6 24 23 Twin"], [], ""))
        project.wait_requests(1)
        daemon.kill()
        before = contents(daemon.dir)
        run = sched_sim("--dir", daemon.dir, "--json", cwd=self.tmp)
        self.assertEqual(contents(daemon.dir), before)
        self.assertEqual(json.loads(run.stdout)["resources"][1],
                         {"name": "NVIDIA", "instances": 2, "flops": 1.5e9 * 40 * 128 * 2,
                          "available_seconds": 86400})

    def test_a_learnt_pace_outlasts_a_restart(self):
        project = self.mock_project()
        project.extra = "<dont_use_dcf/>"
        for name in "abcd":
            project.add_task(name, "await go", workunit={"rsc_fpops_est": 1e13})
        daemon = self.daemon(project, options={"ncpus": 1})
        daemon.release("a")
        project.wait_report("a")

        def estimate():
            return float(daemon.tasks()["d"].findtext("estimated_cpu_time_remaining"))

        learnt = estimate()
        self.assertAlmostEqual(learnt, 5000, delta=100)  # halfway from 10000 s to almost none
        daemon.restart()
        self.assertAlmostEqual(estimate(), learnt, delta=1)

    def test_app_config_and_lookahead_apply_while_the_daemon_runs(self):
        project = self.mock_project()
        for name in "abcd":
            project.add_task(name, "await go", workunit={"rsc_fpops_est": 1e14})
        daemon = self.daemon(project, options={"ncpus": 2, "report_results_immediately": None},
                             prefs=self.NO_BUFFER, start=False)
        daemon.write("gleaner.xml", "<gleaner><lookahead>infinite</lookahead></gleaner>")
        daemon.start()
        daemon.release("a")
        wait_until(lambda: daemon.tasks()["a"].find("ready_to_report") is not None, "a to finish")
        daemon.wait_running("c")
        self.assertEqual(project.reports, {})
        daemon.write("gleaner.xml", "<gleaner><lookahead>none</lookahead></gleaner>")
        project.wait_report("a")

        config = f"projects/{daemon.project_dir(project.url).name}/app_config.xml"
        daemon.write(config, "<app_config><app><name>app</name><max_concurrent>1</max_concurrent>"
                             "</app>\n<app><name>ap</name></app></app_config>")
        wait_until(lambda: len(daemon.running()) == 1, "the limit to apply")
        daemon.wait_log('app_config.xml: line 2: the project has sent no app named "ap", only app')
        (daemon.dir / config).unlink()
        wait_until(lambda: len(daemon.running()) == 2, "the limit to go")
