"""Secrets, allotments, stopping within a grace, and batch jobs."""
import hashlib
import json
import os
import signal
import time

from harness import PATIENCE, Response, SystemTest, is_alive, mock_gpus, wait_until
from harness.control import boinccmd
from harness.emulator import STATE, sched_sim
from harness.manager import Manager

GIVEN_BACK = 203
LONG = {"rsc_fpops_est": 1e14, "rsc_fpops_bound": 1e16}  # 28 hours


class Secrets(SystemTest):
    def setUp(self):
        super().setUp()
        self.mount, self.versions = self.directory(), 0
        (self.mount / "accounts").symlink_to("..data/accounts")
        self.flags = ["--attach_file", self.mount / "accounts"]

    def publish(self, text):
        """As Kubernetes changes a mounted secret."""
        old, new = self.mount / f"..{self.versions}", self.mount / f"..{self.versions + 1}"
        self.versions += 1
        new.mkdir()
        (new / "accounts").write_bytes(text.encode())
        (self.mount / "..next").symlink_to(new.name)
        (self.mount / "..next").rename(self.mount / "..data")
        (old / "accounts").unlink(missing_ok=True)

    def test_projects_attach_once_and_neither_apps_nor_the_log_see_the_file(self):
        first, second = self.mock_project(), self.mock_project()
        first.add_task("a", f"shell 'cat {self.mount}/accounts >&2'")
        self.publish(f"\ufeff{first.url} {first.key}\r\n{second.url} {second.key}\r\n")
        daemon = self.daemon(flags=self.flags)
        stderr = first.wait_report("a").stderr
        second.wait_requests(1)
        self.assertEqual(set(daemon.restart().projects()), {first.url, second.url})
        self.assertEqual(len(daemon.log_lines("Attached to")), 2)
        self.assertNotIn(first.key, daemon.log())
        if not daemon.log_lines("Apps are not confined"):
            self.assertIn("Permission denied", stderr)

    def test_a_key_is_rotated_while_it_runs_and_while_it_does_not(self):
        project = self.mock_project()
        project.add_task("a", "await go")
        self.publish(f"{project.url} {project.key}")
        daemon = self.daemon(flags=self.flags)
        pid = daemon.pid("a")
        self.publish(project.url)
        daemon.wait_log("line 1: the account key must follow the URL. The accounts stay")
        project.key = "7_second"
        self.publish(f"{project.url} {project.key}")
        wait_until(lambda: project.requests[-1].findtext("authenticator") == project.key, "the new key")
        self.assertEqual(daemon.pid("a"), pid)
        daemon.stop()
        project.key = "7_third"
        self.publish(f"{project.url} {project.key}")
        daemon.start().release("a")
        self.assertEqual(project.wait_report("a").exit_status, 0)
        self.assertEqual(project.requests[-1].findtext("hostid"), "1")
        self.publish(f"detach {project.url}")
        wait_until(lambda: not daemon.projects(), "the detach")

    def test_an_account_manager_is_joined_and_a_new_password_is_used(self):
        manager, project = Manager(self), self.mock_project()
        manager.accounts = [manager.account(project)]
        project.add_task("a")
        self.publish(f"manager {manager.url} Vol old one\n")
        daemon = self.daemon(flags=self.flags)
        project.wait_report("a")
        self.publish(f"manager {manager.url} Vol new\n")
        wait_until(lambda: len(manager.requests) > 1, "another login")
        self.assertEqual([request.findtext("password_hash") for request in manager.requests[:2]],
                         [hashlib.md5(text).hexdigest() for text in (b"old onevol", b"newvol")])
        self.assertEqual(set(daemon.restart().projects()), {project.url})

    def test_mistakes_stop_the_start(self):
        daemon = self.daemon(start=False)
        os.mkfifo(self.mount / "pipe")
        for flags, message in [(self.flags, "accounts: No such file"),
                               (["--attach_file", self.mount / "pipe"], "pipe: it is not a regular file"),
                               (["--attach_file", self.mount], str(self.mount)),
                               (["--wall_time", "1.5"], "not a time such as"),
                               (["--end_time", "2020-01-01T10:00"], "has passed"),
                               (["--memory", "4096"], "not a size"), (["--cpus", "0"], "at least 1")]:
            self.assertEqual(daemon.run_through(*flags), 1)
            self.assertIn(message, daemon.log().splitlines()[-1])
        self.assertFalse((daemon.dir / "gleaner.db").exists())


class Allotments(SystemTest):
    def test_servers_are_told_the_allotment(self):
        project = self.mock_project()
        daemon = self.daemon(project, flags=["--cpus", "1", "--memory", "0.5Gi", "--device_name", "n<1>"])
        daemon.do("reset_host_info")
        daemon.update(project)
        request = project.wait_requests(2)
        self.assertEqual([request.findtext(name) for name in
                          ("host_info/p_ncpus", "host_info/domain_name", "allow_multiple_clients")], ["1", "n<1>", "1"])
        self.assertEqual(float(request.findtext("host_info/m_nbytes")), 2 ** 29)

    def test_other_tenants_suspend_nothing(self):
        project = self.mock_project()
        project.add_task("a")
        daemon = self.daemon(project, start=False, flags=["--allotted"],
                             prefs=dict(run_if_user_active=0, suspend_cpu_usage=1, niu_suspend_cpu_usage=1))
        daemon.stage({"dev/pts/0": ""})
        daemon.start()
        self.assertEqual(project.wait_report("a").exit_status, 0)
        prefs = daemon.rpc("get_global_prefs_working")
        self.assertEqual([float(prefs.findtext(f".//{name}")) for name in
                          ("suspend_cpu_usage", "niu_suspend_cpu_usage")], [0, 0])

    def assigned(self, vendor, cuda, opencl, **variables):
        """How many cards the server is told of, and the numbers that the first task gets."""
        project = self.mock_project()
        project.add_version(coproc={"type": vendor, "count": 1}, avg_ncpus=0.1)
        project.add_task("a", "await go")
        daemon = self.daemon(project, options={"no_gpus": 0, "use_all_gpus": 1},
                             env={**mock_gpus(cuda, opencl), **variables})
        count = int(project.wait_requests(1).findtext("coprocs/*/count", 0))
        data = (daemon.slot("a") / "init_data.xml").read_text() if count else ""
        return count, *(int(data.split(f"<{name}>")[1].split("<")[0])
                        for name in ("gpu_device_num", "gpu_opencl_dev_index") if count)

    def test_opencl_is_held_to_the_cards_that_cuda_shows(self):
        both = [f"0 gpu {bus} 24 NVIDIA cl_khr_pci_bus_info Twin" for bus in (1, 2)]
        cuda = [f"{bus} 8.6 24 23 Twin" for bus in (1, 2)]
        self.assertEqual(self.assigned("NVIDIA", cuda, both, CUDA_VISIBLE_DEVICES="1"), (1, 0, 1))
        self.assertEqual(self.assigned("NVIDIA", cuda, both[1:], CUDA_VISIBLE_DEVICES="1"), (1, 0, 0))
        self.assertEqual(self.assigned("NVIDIA", cuda, both, CUDA_VISIBLE_DEVICES=""), (0,))

    def test_amds_variables_are_applied_once(self):
        cards = [f"0 gpu {bus} 16 AMD cl_khr_pci_bus_info Radeon" for bus in (5, 6, 7)]
        self.assertEqual(self.assigned("ATI", [], cards, ROCR_VISIBLE_DEVICES="2"), (1, 2, 2))
        self.assertEqual(self.assigned("ATI", [], cards[2:], ROCR_VISIBLE_DEVICES="2"), (1, 0, 0))
        self.assertEqual(self.assigned("ATI", [], cards, HIP_VISIBLE_DEVICES="-1"), (0,))


class Stopping(SystemTest):
    def test_a_signal_to_every_process_fails_no_task(self):
        project = self.mock_project()
        project.add_task("plain", "say begun checkpoint write ready 1 await go")
        # As a wrapper does when its child is ended.
        project.add_version("script", program=b"#!/bin/sh\ntrap 'echo 195 >boinc_finish_called; exit 195' TERM\n"
                            b": >ready; until [ -e go ]; do sleep 0.1 & wait; done; echo 0 >boinc_finish_called\n")
        project.add_task("wrapper", app="script")
        daemon = self.daemon(project, flags=["--grace", "30"])
        names = ("plain", "wrapper")
        wait_until(lambda: all((daemon.slot(name) / "ready").exists() for name in names), "both apps")
        pids = [daemon.pid(name) for name in names]
        daemon.process.send_signal(signal.SIGSTOP)  # so that it learns of all three at once
        for pid in pids:
            os.killpg(pid, signal.SIGTERM)
        wait_until(lambda: not any(map(is_alive, pids)), "the apps to end")
        daemon.process.send_signal(signal.SIGTERM)
        self.assertEqual(daemon.stop(signal.SIGCONT), 0)
        daemon.start()
        for name in names:
            daemon.release(name)
            self.assertEqual(project.wait_report(name).exit_status, 0)
        self.assertEqual(project.reports["plain"].stderr.count("begun"), 1)

    def test_a_held_result_is_sent_and_an_app_that_goes_on_writing_is_killed(self):
        project = self.mock_project()
        project.extra = "<request_delay>3600</request_delay>\n"
        project.add_task("done", "write out yes", outputs=["out"])
        project.add_version("script", program=b"#!/bin/sh\ntrap '' TERM; : >ready; while :; do echo >>log; sleep 0.1; done\n")
        project.add_task("deaf", app="script")
        daemon = self.daemon(project, flags=["--grace", "10"])
        wait_until((daemon.slot("deaf") / "ready").exists, "the app")
        daemon.wait_log("Finished upload")
        pid = daemon.pid("deaf")
        self.assertEqual(project.reports, {})
        self.assertEqual(daemon.stop(), 0)
        self.assertFalse(is_alive(pid))
        self.assertEqual({name: report.exit_status for name, report in project.reports.items()}, {"done": 0})


class Batches(SystemTest):
    def test_what_fits_is_reported_and_the_rest_given_back(self):
        project = self.mock_project()
        project.add_task("short", "write out yes", outputs=["out"])
        project.add_task("long", "await go", workunit=LONG)
        daemon = self.daemon(project, start=False, options={"report_results_immediately": None})
        self.assertEqual(daemon.run_through("--wall_time", "2:00:00"), 0)
        self.assertEqual({name: report.exit_status for name, report in project.reports.items()},
                         {"short": 0, "long": GIVEN_BACK})
        self.assertEqual(project.uploads, {"short_out": b"yes"})
        self.assertFalse(daemon.log_lines("Starting task long"))
        self.assertIn("1 finished, 0 failed, 1 given back, 0 kept; 0 unreported", daemon.log().splitlines()[-1])

    def test_an_order_to_finish_ends_its_own_job_and_not_the_next(self):
        project = self.mock_project()
        for name in "ab":
            project.add_task(name, "await go")
        daemon = self.daemon(project, options={"ncpus": 1}, flags=["--wall_time", "2:00:00"])
        daemon.wait_running("a")
        boinccmd(daemon, "--finish", "quit")
        daemon.release("a")
        self.assertEqual(daemon.process.wait(PATIENCE), 0)
        self.assertEqual({name: report.exit_status for name, report in project.reports.items()},
                         {"a": 0, "b": GIVEN_BACK})
        project.add_task("c", "await go")
        daemon.start().wait_running("c")

    def test_a_job_that_nothing_fits_says_so(self):
        project = self.mock_project()
        project.add_task("long", workunit=LONG)
        daemon = self.daemon(project, start=False)
        self.assertEqual(daemon.run_through("--end_time", str(int(time.time()) + 3600)), 3)
        self.assertIn("nothing was computed", daemon.log().splitlines()[-1])

    def test_a_kept_task_is_finished_by_the_next_job(self):
        project = self.mock_project()
        project.add_task("long", "await go", workunit=LONG)
        daemon = self.daemon(project, flags=["--wall_time", "60", "--keep_tasks"], options={"ncpus": 1})
        daemon.wait_running("long")
        wait_until(lambda: "what is left of the allotment" in boinccmd(daemon, "--why"), "the reason")
        daemon.restart().release("long")
        self.assertEqual(project.wait_report("long").exit_status, 0)

    def test_results_that_cannot_be_sent_give_a_status_and_go_with_the_next_job(self):
        project = self.mock_project()
        project.add_task("a", "write out yes", outputs=["out"])
        project.routes["file_upload_handler"] = lambda _: Response("busy", 503)
        daemon = self.daemon(project, flags=["--wall_time", "60", "--grace", "1"])
        daemon.wait_log("Upload of a_out failed")
        self.assertEqual(daemon.stop(), 2)
        del project.routes["file_upload_handler"]
        daemon.run_through("--exit_when_idle")
        self.assertEqual(project.reports["a"].exit_status, 0)

    def test_the_emulator_fills_the_job_and_ends_within_it(self):
        (self.tmp / "client_state.xml").write_text(STATE)
        run = json.loads(sched_sim("--infile_prefix", "", "--wall_time", "1-0", "--json", cwd=self.tmp).stdout)
        self.assertTrue(23 * 3600 <= run["batch"]["seconds"] <= 24 * 3600, run["batch"])
        self.assertEqual((run["batch"]["kept"], run["batch"]["unreported"], run["wasted"]), (0, 0, 0))
        self.assertLess(run["idle"], 0.05)
