"""Container tasks, under the real Podman."""
import fcntl
import hashlib
import io
import json
import os
import secrets
import shutil
import subprocess
import tarfile
import time

from harness import BUILD, SystemTest, process_state, signal_from_app, wait_until
from harness.containers import (AWAIT_GO, DOCKERFILE, add_container_task, give_subordinate_ids,
                                need_podman, processes_with, wait_file)
from test_adoption import BoincDirectory

STATUS_CHANNEL, GRAPHICS_CHANNEL = 5, 3


def tar_of(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return data.getvalue()


def image_archive(files):
    """As "docker save" writes one."""
    layer = tar_of(files)
    config = {"os": "linux", "config": {},
              "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]}}
    return tar_of({"layer.tar": layer, "config.json": json.dumps(config).encode(),
                   "manifest.json": b'[{"Config": "config.json", "Layers": ["layer.tar"]}]'})


class ContainerTest(SystemTest):
    def setUp(self):
        super().setUp()
        need_podman()
        self.project = self.mock_project()

    def engine_daemon(self, *others, options=None, rootless=True, **more):
        """It is not started yet."""
        daemon = self.daemon(self.project, *others, start=False, **more,
                             options={"dont_use_docker": 0, "ncpus": 1, **(options or {})})
        return give_subordinate_ids(daemon) if rootless else daemon

    def output(self, name):
        report = self.project.wait_report(name)
        self.assertEqual(report.exit_status, 0, report.stderr)
        return self.project.uploads[f"{name}_out"].decode()

    def why(self, daemon):
        return subprocess.check_output([BUILD / "client/boinccmd/boinccmd", "--host", f"127.0.0.1:{daemon.port}",
                                        "--passwd", daemon.password, "--why"], text=True)

    def wait_nothing_left(self, daemon):
        wait_until(lambda: not any(daemon.dir.glob("slots/*/*")), "the slots to be cleared")
        wait_until(lambda: not any(daemon.dir.glob("gleaner_containers/slots/*")), "the containers to go")
        self.assertEqual(processes_with(f"{daemon.dir}/gleaner_containers"), [])

    def wait_no_images(self, daemon):
        wait_until(lambda: not any(daemon.dir.glob("gleaner_containers/*/*")), "the images to go")


class Results(ContainerTest):
    # As some projects' jobs do, it leaves all its files to a second user, and closed to others.
    SECOND_USER = ("cat /built >out; mkdir -p own /project/own; : >own/file; : >/project/own/file; "
                   "chown -R 1000:1000 . /project/own; chmod 700 . out own /project/own")

    def test_jobs_share_layers_which_are_counted_and_go_with_the_project(self):
        for name in "ab":
            add_container_task(self.project, name, self.SECOND_USER)
        daemon = self.engine_daemon().start()
        self.assertEqual(self.output("a"), self.output("b"))
        request = self.project.requests[0]
        self.assertRegex(request.findtext("host_info/docker_version"), r"^\d+\.\d+")
        self.assertEqual((request.findtext("host_info/docker_type"), request.find("dont_use_docker")),
                         ("2", None))
        self.wait_nothing_left(daemon)
        daemon.wait_no_tasks()
        busybox = os.path.getsize(shutil.which("busybox"))
        wait_until(lambda: not any(daemon.project_dir(self.project.url).glob("*_busybox")), "the inputs to go")
        self.assertGreater(float(daemon.rpc("get_disk_usage").findtext(".//disk_usage")), busybox)
        daemon.do("project_detach", project_url=self.project.url)
        self.wait_no_images(daemon)
        wait_until(lambda: not daemon.project_dir(self.project.url).exists(), "the project's files to go")

    def test_a_detach_during_a_job_removes_the_files_of_its_second_user(self):
        add_container_task(self.project, "a", "mkdir -m 700 /project/own; : >/project/own/file; "
                                              f"chown -R 1000:1000 /project/own; : >made; {AWAIT_GO}")
        daemon = self.engine_daemon().start()
        wait_file(daemon.slot("a") / "made")
        daemon.do("project_detach", project_url=self.project.url)
        self.wait_nothing_left(daemon)
        wait_until(lambda: not daemon.project_dir(self.project.url).exists(), "the project's files to go")

    def test_a_daemon_that_is_root_lends_a_job_no_rights_and_a_reset_removes_all(self):
        add_container_task(self.project, "a", f": >made; {AWAIT_GO}; echo done >out")
        add_container_task(self.project, "b", f": >made; {AWAIT_GO}")
        daemon = self.engine_daemon(rootless=False).start()
        wait_file(daemon.slot("a") / "made")
        self.assertNotEqual((daemon.slot("a") / "made").stat().st_uid, 0)
        daemon.release("a")
        self.assertEqual(self.output("a"), "done\n")
        wait_file(daemon.slot("b") / "made")
        daemon.do("project_reset", project_url=self.project.url)
        self.wait_nothing_left(daemon)
        self.wait_no_images(daemon)
        self.assertEqual(daemon.project_dir(self.project.url).stat().st_uid, os.geteuid())

    def test_the_cache_of_layers_is_bounded(self):
        daemon = self.engine_daemon().start()
        for name in "abc":
            add_container_task(self.project, name, "", inputs={"data": secrets.token_bytes(6 << 20)},
                               dockerfile='FROM scratch\nCOPY busybox data /\nCMD ["/busybox", "touch", "/app/out"]')
            daemon.update(self.project)
            self.assertEqual(self.output(name), "")
            self.wait_nothing_left(daemon)
        self.assertLess(len(list(daemon.dir.glob("gleaner_containers/projects/**/data"))), 3)

    def test_an_adopted_task_goes_on_with_its_slot(self):
        old = BoincDirectory(self, options={"dont_use_docker": 0})
        old.version = {"plan_class": "docker"}
        old.add_task("a", "shell 'podman images && cat saved >&2' write out x", plan_class="docker")
        old.add_slot(0, "a", saved="its checkpoint")
        old.start()
        self.assertRegex(old.project.wait_report("a").stderr, r"under BOINC[\s\S]*its checkpointshell: 0")

    def test_a_job_that_needs_cvmfs_may_mount_it_and_its_own_failure_is_reported(self):
        add_container_task(self.project, "a", "mkdir -p /cvmfs; [ -n \"$(ls /cvmfs)\" ] || "
                           "mount -t tmpfs none /cvmfs && echo said so && exit 7",
                           create="-v /cvmfs:/cvmfs:shared")
        add_container_task(self.project, "b", "", dockerfile="FROM scratch\nCOPY missing /\n")
        self.engine_daemon().start()
        report = self.project.wait_report("a")
        self.assertEqual((report.exit_status, "said so" in report.stderr), (7, True), report.stderr)
        self.assertRegex(self.project.wait_report("b").stderr, r"podman build failed:[\s\S]*missing")


class Walls(ContainerTest):
    def test_a_job_sees_only_its_own_files(self):
        other, home = self.mock_project(), self.directory()
        daemon = self.engine_daemon(other, env={"HOME": str(home)})
        archive = image_archive({"found": b"private"})
        theirs = daemon.project_dir(other.url) / "image.tar"
        for path in (theirs, home / "image.tar"):
            daemon.write(path, archive)
        subprocess.run(["chown", "-R", "--reference", daemon.dir, daemon.dir / "projects", home], check=True)

        def from_archive(path):
            return f"FROM docker-archive:{path} AS loot\n{DOCKERFILE}COPY --from=loot /found /found\n"

        add_container_task(self.project, "own", "cat /found >out", inputs={"image.tar": archive},
                           dockerfile=from_archive("image.tar"))
        for name, path in (("theirs", theirs), ("home", home / "image.tar")):
            add_container_task(self.project, name, "cat /found >out", dockerfile=from_archive(path))
        password = daemon.dir / "gui_rpc_auth.cfg"
        add_container_task(self.project, "link", "cat /x >out", create="-v ./link:/x",
                           inputs={"job": f"chmod +x busybox; ln -s {password} link; CREATE='-v ./link:/x'"})
        add_container_task(self.project, "inside", f"cat {password} /app/../../gui_rpc_auth.cfg "
                           f"/project/../../gui_rpc_auth.cfg /proc/*/root{password} >out; true",
                           create="--cap-add=SYS_ADMIN,SYS_PTRACE")
        add_container_task(self.project, "wrapper", "cp loot out",
                           build=f"'; cat {password} >loot; true '")
        daemon.start()
        self.assertEqual([self.output(name) for name in ("own", "inside", "wrapper")], ["private", "", ""])
        for name in ("theirs", "home"):
            self.assertIn("no such file", self.project.wait_report(name).stderr)
        self.assertIn("Gleaner gives no container", self.project.wait_report("link").stderr)
        self.assertEqual([name for name in ("theirs", "home", "link") if f"{name}_out" in self.project.uploads], [])

    # "peek NAME PATH SCRIPT" starts a script with any path of the cell as /x, through a link that is
    # changed once the flag has been checked, and waits for its end.
    PEEKING = """
        exec >&2; chmod +x busybox; podman build . -t image
        peek() {
            ln -sfn . link
            podman create --name "$1" -v $PWD/link:/x -v ./:/app -v $HOME/..:/project image \\
                sh -c "until [ -e $1.go ]; do sleep 0.1; done; $3; : >$1.done"
            ln -sfn "$2" link; podman start "$1"; : >"$1.go"
            until [ -e "$1.done" ]; do sleep 0.1; done
        }"""

    def test_a_link_left_in_its_store_shows_the_next_cell_nothing(self):
        daemon = self.engine_daemon()
        add_container_task(self.project, "a", "", inputs={"job": f"""{self.PEEKING}
            if [ ! -e planted ]; then
                peek first {daemon.dir}/gleaner_containers/slots/0 \\
                    'mv /x/tmp /x/old && ln -s {daemon.dir} /x/tmp && : >/project/moved'
                : >planted; echo 1 >boinc_temporary_exit; exit 0
            fi
            peek second /var/tmp 'cat /x/gui_rpc_auth.cfg >out; echo looked >>out'
            finish 0"""})
        daemon.start()
        self.assertEqual(self.output("a"), "looked\n")
        self.assertTrue((daemon.project_dir(self.project.url) / "moved").exists())

    def test_no_link_leads_the_broker_out_of_its_cell(self):
        """The broker writes a file "output" in the task's store. The link leads through the first
        descriptor that the keeper opens, which is that of the project's store."""
        daemon = self.engine_daemon()
        add_container_task(self.project, "a", "", inputs={"job": f"""{self.PEEKING}
            peek first {daemon.dir}/gleaner_containers \\
                'mv /x/slots /x/old && mkdir /x/slots && ln -s /proc/self/fd/5/../../.. /x/slots/0 && : >/project/moved'
            podman images; finish 0"""})
        daemon.start()
        wait_until(lambda: daemon.log_lines("Task a postponed") or "a" in self.project.reports, "its end")
        self.assertFalse((daemon.dir / "output").exists())
        self.assertTrue((daemon.project_dir(self.project.url) / "moved").exists())

    def test_a_refusal_names_the_flag_and_a_grant_lifts_it(self):
        shared = self.directory()
        shared.chmod(0o755)
        (shared / "table").write_text("granted")
        add_container_task(self.project, "a", ": >out", create="--privileged --pid host -v /:/x")
        add_container_task(self.project, "b", "cat /x/table >out; ! touch /x/new", create=f"-v {shared}:/x")
        daemon = self.engine_daemon()
        daemon.write("gleaner.xml", f"<gleaner><project><url>{self.project.url}</url>"
                                    f"<allow_read>{shared}</allow_read></project></gleaner>")
        daemon.start()
        self.assertEqual(self.project.wait_report("a").exit_status, 1)
        self.assertTrue([text for text in daemon.notices() if "no container" in text and "--privileged" in text])
        self.assertEqual(self.output("b"), "granted")


class Supervision(ContainerTest):
    def start_busy_job(self, **options):
        """It holds 100 MB, and computes in short bursts so that it loads the machine little."""
        self.mark = f"mark{secrets.token_hex(6)}"
        add_container_task(self.project, "a", f"""
            echo started >>/starts
            mkdir -p -m 700 own; truncate -s 50000000 own/file; chown 1000 own
            head -c 100m /dev/zero | tail -c 100m | sleep 1000 &
            sh -c 'i=0; while [ $i -lt 400000 ]; do i=$((i + 1)); done; times >spent; : >ready; {AWAIT_GO}' {self.mark}
            cat /starts >out""")
        daemon = self.engine_daemon(**options).start()
        self.slot = daemon.slot("a")
        wait_file(self.slot / "ready")
        return daemon

    def figure(self, daemon, name):
        return float(daemon.tasks()["a"].findtext(f".//{name}", "0"))

    def test_its_use_is_measured_and_it_is_frozen_and_never_killed_to_make_way(self):
        daemon = self.start_busy_job(prefs={"leave_apps_in_memory": 0})
        (job,) = processes_with(self.mark)[:1]
        spent = float((self.slot / "spent").read_text().split()[0].split("m")[1].rstrip("s"))
        signal_from_app(self.slot, STATUS_CHANNEL, "<current_cpu_time>9000</current_cpu_time>")
        wait_until(lambda: self.figure(daemon, "current_cpu_time") > spent, "the job's CPU time")
        wait_until(lambda: self.figure(daemon, "working_set_size") > 100e6, "the job's memory")
        daemon.do("suspend_result", project_url=self.project.url, name="a")
        wait_until(lambda: process_state(job) == "T", "the job to be frozen")
        (self.slot / "go").touch()
        daemon.do("resume_result", project_url=self.project.url, name="a")
        self.assertEqual(self.output("a"), "started\n")
        self.assertLess(float(self.project.reports["a"].xml.findtext("final_cpu_time")), 9000)

    def test_a_crash_leaves_nothing_running_and_the_job_goes_on_in_its_container(self):
        daemon = self.start_busy_job()
        signal_from_app(self.slot, GRAPHICS_CHANNEL, "<web_graphics_url>http://localhost:1/</web_graphics_url>")
        wait_until(lambda: daemon.tasks()["a"].findtext(".//web_graphics_url"), "the page's address")
        before = wait_until(lambda: self.figure(daemon, "checkpoint_cpu_time"), "its totals")
        (self.slot / "ready").unlink()
        daemon.restart()
        self.assertGreaterEqual(self.figure(daemon, "current_cpu_time"), before)
        daemon.wait_log("Task a starts its container again")
        wait_until(lambda: daemon.tasks()["a"].findtext(".//web_graphics_url"), "the page's address again")
        wait_file(self.slot / "ready")
        wait_until(lambda: float(daemon.rpc("get_disk_usage").findtext(".//disk_usage")) > 50e6,
                   "the second user's files to be counted")
        daemon.do("set_run_mode", never={})
        wait_until(lambda: process_state(processes_with(self.mark)[0]) == "T", "the job to be frozen")
        daemon.kill()
        wait_until(lambda: not processes_with(self.mark), "the frozen job to be killed")
        (self.slot / "go").touch()
        daemon.start().do("set_run_mode", always={})
        self.assertEqual(self.output("a"), "started\n" * 3)

    def test_it_has_the_priority_of_a_cpu_task_and_an_abort_ends_it(self):
        """The priority here is 10 and not idle, at which a busy machine would give it no time."""
        daemon = self.engine_daemon(options={"no_priority_change": 0, "process_priority": 1})
        mark = f"mark{secrets.token_hex(6)}"
        add_container_task(self.project, "a", f"sh -c ': >ready; sleep 1000; :' {mark}")
        daemon.start()
        wait_file(daemon.slot("a") / "ready")
        self.assertEqual(os.getpriority(os.PRIO_PROCESS, processes_with(mark)[0]),
                         max(10, os.getpriority(os.PRIO_PROCESS, 0)))
        daemon.do("abort_result", project_url=self.project.url, name="a")
        self.assertEqual(self.project.wait_report("a").exit_status, 203)
        self.assertEqual(processes_with(mark), [])
        self.wait_nothing_left(daemon)

    def test_a_build_waits_out_an_outage_and_leaves_the_cpu_to_others(self):
        add_container_task(self.project, "a", "echo done >out",
                           dockerfile=f"FROM 127.0.0.1:{self.closed_port()}/base\n")
        self.project.add_task("native", "say done")
        daemon = self.engine_daemon().start()
        self.assertEqual(self.project.wait_report("native").exit_status, 0)
        wait_until(lambda: "its image cannot be built now" in self.why(daemon), "the reason")
        self.assertRegex(self.why(daemon), "connection refused")
        (dockerfile,) = daemon.dir.glob("slots/*/Dockerfile")
        dockerfile.write_text(DOCKERFILE)
        daemon.update(self.project)
        self.assertEqual(self.output("a"), "done\n")

    def test_a_task_leaves_the_cpu_to_others_while_another_builds(self):
        add_container_task(self.project, "a", "echo done >out")
        daemon = self.engine_daemon()
        daemon.start().wait_log("Container tasks can run")
        self.assertEqual(self.output("a"), "done\n")
        (lock,) = daemon.dir.glob("gleaner_containers/projects/*/building")
        with lock.open() as held:
            fcntl.flock(held, fcntl.LOCK_EX)
            add_container_task(self.project, "b", "echo done >out")
            daemon.update(self.project)
            daemon.wait_log("Task b postponed for 60 seconds: another task is building")
        daemon.update(self.project)
        self.assertEqual(self.output("b"), "done\n")


class Pruning(SystemTest):
    """These need no engine, since a store is pruned whole."""

    def host_with_images(self, days_old):
        """Each project has a container app, and a store that was last used so many days ago."""
        projects = self.projects = [self.mock_project() for _ in days_old]
        for number, project in enumerate(projects):
            project.add_version(plan_class="docker")
            project.add_task(f"task{number}")
        daemon = self.daemon(*projects, options={"dont_use_docker": 0}, env={"PATH": str(self.directory())})
        wait_until(lambda: len(daemon.tasks()) == len(projects), "the apps")
        daemon.stop()
        stores = [daemon.dir / "gleaner_containers/projects" / daemon.project_dir(project.url).name
                  for project in projects]
        for store, days in zip(stores, days_old):
            daemon.write(store / "storage/layer", "data")
            daemon.write(store / "building", "")
            os.utime(store / "building", (time.time() - days * 86400,) * 2)
        return daemon, stores

    def test_images_go_after_a_week_without_use_or_when_the_disk_has_no_room(self):
        daemon, (recent, old) = self.host_with_images([6, 8])
        daemon.start()
        wait_until(lambda: not old.exists() and not any(daemon.dir.glob("gleaner_containers/trash/*")),
                   "the old images to go")
        self.assertTrue((recent / "storage/layer").exists())
        daemon.write_prefs({"disk_min_free_gb": 1e9})
        daemon.do("read_global_prefs_override")
        daemon.update(self.projects[0])  # the disk is measured before a request
        wait_until(lambda: not recent.exists(), "the recent images to go")


class Trial(ContainerTest):
    def test_a_broken_engine_is_not_offered_until_it_is_mended(self):
        programs = self.directory() / "bin"
        programs.mkdir()
        programs.parent.chmod(0o755)
        (programs / "podman").write_text("#!/bin/sh\necho 'Error: the gasket leaks' >&2; exit 125\n")
        (programs / "podman").chmod(0o755)
        add_container_task(self.project, "a", "echo done >out")
        daemon = self.engine_daemon(env={"PATH": f"{programs}:{os.environ['PATH']}"}).start()
        request = self.project.wait_requests(1)
        self.assertIsNone(request.find("host_info/docker_version"))
        self.assertIsNotNone(request.find("dont_use_docker"))
        self.assertRegex(self.why(daemon), "Container tasks cannot run: .*the gasket leaks")
        daemon.wait_log("1 task waits")
        (programs / "podman").unlink()
        daemon.do("read_cc_config")
        self.assertEqual(self.output("a"), "done\n")
        self.assertEqual([text for text in daemon.notices() if "cannot run" in text], [])

    def test_an_engine_that_a_user_has_installed_does_not_bring_that_users_volumes(self):
        prefix = self.directory()
        prefix.chmod(0o755)
        daemon = self.engine_daemon(env={"PATH": f"{prefix}/bin:{os.environ['PATH']}"})
        shared = prefix / "share/containers"
        daemon.write(shared / "seccomp.json", "{}")
        daemon.write(shared / "storage/volumes/diary", "private")
        daemon.write(prefix / "bin/podman", f"#!/bin/sh\necho Error: it sees $(ls {shared}); exit 125\n")
        (prefix / "bin/podman").chmod(0o755)
        daemon.start().wait_log(r"Container tasks cannot run: .*it sees seccomp\.json\. ")

    def test_missing_ids_are_named_with_their_remedy(self):
        if os.geteuid() != 0:
            self.skipTest("only root can choose a user's ids")
        daemon = give_subordinate_ids(self.engine_daemon(rootless=False), count=10).start()
        daemon.wait_log("Container tasks cannot run")
        self.assertRegex(self.why(daemon), "lacks 65536 subordinate ids.* usermod --add-subuids .* volunteer")

    def test_a_missing_podman_is_named_once_a_server_asks_for_it(self):
        self.project.extra = "<message priority='low'>Docker not present</message>\n"
        daemon = self.engine_daemon(rootless=False, env={"PATH": str(self.directory())}).start()
        wait_until(lambda: [text for text in daemon.notices() if "apt install podman" in text], "the notice")
        self.assertIn("Podman is not installed", self.why(daemon))
