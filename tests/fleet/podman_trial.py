"""The image of packaging/fleet/Containerfile, which run.sh has built."""
import os
import subprocess
import time
import unittest

from harness import SystemTest, wait_until

IMAGE = "gleaner-trial"
OPTIONS = os.environ.get("CONTAINER_OPTIONS", "").split()
STRICT = ["--read-only", "--cap-drop", "all", "--security-opt", "no-new-privileges"]


def podman(*words, check=True):
    run = subprocess.run(["podman", *os.environ.get("PODMAN_OPTIONS", "").split(), *map(str, words)], text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=300, check=False)
    assert not (check and run.returncode), run.stdout
    return run


class Container(SystemTest):
    def start(self, project, *options, flags=()):
        """A new container, on the test's one volume."""
        name = self.name = self.tmp.name
        if podman("volume", "exists", name, check=False).returncode:
            (self.tmp / "accounts").write_bytes(f"\ufeff{project.url} {project.key}\r\n".encode())
            (self.tmp / "ca.crt").write_text(project.certificate)
            podman("secret", "create", name, self.tmp / "accounts")
            podman("volume", "create", name)
            for kind in ("secret rm", "volume rm", "rm --force --ignore"):
                self.addCleanup(podman, *kind.split(), name)
        trust = ["--volume", f"{self.tmp}/ca.crt:/var/lib/gleaner/ca-bundle.crt:ro"] if project.certificate else []
        podman("run", "--detach", "--replace", "--name", name, *OPTIONS, *STRICT, "--network", "host", *trust,
               "--secret", f"{name},target=/run/gleaner/accounts", "--volume", f"{name}:/var/lib/gleaner", *options, IMAGE, *flags)

    def log(self):
        return podman("logs", self.name).stdout

    def inspect(self, field):
        return podman("inspect", "--type", "container", "--format", "{{." + field + "}}", self.name).stdout.strip()

    def stop(self):
        began = time.monotonic()
        podman("stop", self.name)
        print(f"stopped in {time.monotonic() - began:.1f} s ... ", end="", flush=True)
        self.assertEqual(self.inspect("State.ExitCode"), "0", self.log())

    def test_the_demo(self):
        run = podman("run", "--rm", *OPTIONS, *STRICT, "--network", "none", "--entrypoint", "gleaner-demo", IMAGE)
        self.assertRegex(run.stdout, "4 of 4 results are right")

    def test_no_secret_is_a_clear_error(self):
        run = podman("run", "--rm", *OPTIONS, "--network", "none", IMAGE, check=False)
        self.assertEqual(run.returncode, 1)
        self.assertIn("/run/gleaner/accounts: No such file", run.stdout)

    def test_a_new_container_goes_on_from_the_checkpoints(self):
        project = self.demo_project(cpu=2, pause=0.6)
        (self.tmp / "prefs").write_text("<global_preferences><disk_interval>1</disk_interval></global_preferences>")
        prefs = ["--volume", f"{self.tmp}/prefs:/var/lib/gleaner/global_prefs_override.xml:ro"]
        self.start(project, *prefs)
        wait_until(lambda: "checkpoint" in podman("exec", self.name, "ls", "slots/0", check=False).stdout, "a checkpoint", 120)
        podman("healthcheck", "run", self.name)
        self.assertNotIn(project.key, self.log() + podman("inspect", "--type", "container", self.name).stdout)
        self.stop()
        self.start(project, *prefs)
        wait_until(lambda: "Resuming after step" in podman("exec", self.name, "cat", "slots/0/stderr.txt").stdout, "the app")
        self.assertEqual(project.wait_verdicts(2), {"cpu_1": "right", "cpu_2": "right"})
        self.assertNotIn("Attached to", self.log())

    def test_limits_identity_confinement_orphans_and_an_app_that_will_not_quit(self):
        project = self.mock_project()
        project.add_version("script", program=b"#!/bin/sh\ntrap '' TERM; while [ \"$1\" = deaf ]; do echo >>log; sleep 0.1; done\n"
                            b"cat /run/gleaner/accounts >&2; env >&2; id -u >&2\n"
                            b"(setsid sleep 0.1 &); sleep 1; echo 0 >boinc_finish_called\n")
        project.add_task("a", app="script")
        project.add_task("b", "deaf", app="script")
        project.extra = "<request_delay>3600</request_delay>\n"
        self.start(project, "--cpus", "1", "--memory", "512m", flags=["--skip_cpu_benchmarks"])
        wait_until(lambda: "Starting task b" in self.log(), "the second task")
        podman("exec", self.name, "sh", "-c", "sleep 0.1 &")
        wait_until(lambda: "Z" not in podman("top", self.name, "state").stdout, "orphans to be reaped")
        self.assertEqual(project.reports, {})
        self.stop()
        self.assertEqual({name: report.exit_status for name, report in project.reports.items()}, {"a": 0})
        self.assertIn("\n10001\n", project.reports["a"].stderr)
        self.assertNotIn(project.key, project.reports["a"].stderr)
        self.start(project, "--cpuset-cpus", min(os.sched_getaffinity(0)), flags=["--update_prefs", project.url])
        first, last = project.requests[0], project.wait_requests(len(project.requests) + 1)
        self.assertEqual(float(first.findtext("host_info/m_nbytes")), 2 ** 29)
        for request in first, last:
            self.assertEqual(request.findtext("host_info/p_ncpus"), "1")
        self.assertEqual(last.findtext("host_info/host_cpid"), first.findtext("host_info/host_cpid"))
        self.assertEqual(last.findtext("hostid"), "1")


if __name__ == "__main__":
    unittest.main()
