"""packaging/fleet/gleaner.sbatch, on a cluster of one node that each test starts and stops."""
import os
import re
import shutil
import socket
import subprocess
import unittest
from pathlib import Path

from harness import SOURCE, SystemTest, built, mock_gpus, wait_until

NOBODY = 65534
CONFIG = """ClusterName=trial
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={root}/munge.socket
StateSaveLocation={root}/state
SlurmdSpoolDir={root}/spool
SlurmctldPidFile={root}/slurmctld.pid
SlurmdPidFile={root}/slurmd.pid
SlurmctldLogFile={root}/slurmctld.log
SlurmdLogFile={root}/slurmd.log
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,requeue_delay=1
SlurmdParameters=config_overrides
KillWait=15
GresTypes=gpu
ProctrackType=proctrack/{tracking}
TaskPlugin=task/{binding}
NodeName=node1 NodeHostname={host} NodeAddr=127.0.0.1 CPUs={cpus} RealMemory=4096 Gres=gpu:2
PartitionName=all Nodes=node1 Default=YES
"""
LONG = {"rsc_fpops_est": 1e14, "rsc_fpops_bound": 1e16}


class Slurm(SystemTest):
    def cluster(self, project, tracking="linuxproc", binding="none"):
        self.tmp.chmod(0o755)
        self.home = self.tmp / "home"
        accounts = self.home / ".config/gleaner/accounts"
        accounts.parent.mkdir(parents=True)
        accounts.write_text(f"{project.url} {project.key}\n")
        self.pool = self.home / ".local/state/gleaner/node1"
        if project.certificate:
            (self.pool / "cpu0").mkdir(parents=True)
            (self.pool / "cpu0/ca-bundle.crt").write_text(project.certificate)
        for path in [self.home, *self.home.rglob("*")]:
            os.chown(path, NOBODY, NOBODY)
        (self.tmp / "slurm.conf").write_text(CONFIG.format(
            host=socket.gethostname().split(".")[0], root=self.tmp, tracking=tracking, binding=binding,
            cpus=os.cpu_count()))
        (self.tmp / "gres.conf").write_text("Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n")
        version = 2 if Path("/sys/fs/cgroup/cgroup.controllers").exists() else 1
        (self.tmp / "cgroup.conf").write_text(f"CgroupPlugin=cgroup/v{version}\nConstrainCores=yes\nConstrainRAMSpace=yes\n")
        self.env = {"PATH": os.environ["PATH"], "SLURM_CONF": str(self.tmp / "slurm.conf"), "HOME": str(self.home),
                    "GLEANER": shutil.copy(built("client/gleaner"), self.tmp)}
        subprocess.run(["mungekey", "--create", "--keyfile", self.tmp / "munge.key"], check=True)
        self.addCleanup(subprocess.run, "find /sys/fs/cgroup/*/slurm_node1 -depth -type d -delete 2>/dev/null", shell=True)
        self.serve("munged", "--foreground", "--force", *(f"--{name}={self.tmp}/munge.{name.split('-')[0]}" for name in
                                                          ("socket", "key-file", "pid-file", "seed-file")))
        wait_until((self.tmp / "munge.socket").exists, "munged")
        self.serve("slurmctld", "-D")
        self.serve("slurmd", "-D", "-N", "node1")
        wait_until(lambda: "idle" in self.call("sinfo", check=False), "the node")
        self.addCleanup(wait_until, lambda: not self.call("squeue", "--noheader"), "the jobs to end")
        self.addCleanup(self.call, "scancel", "--me")

    def serve(self, *words):
        process = subprocess.Popen(words, env=self.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.addCleanup(process.wait, 60)
        self.addCleanup(process.terminate)

    def call(self, *words, check=True):
        return subprocess.run(words, env=self.env, cwd=self.home, user=NOBODY, group=NOBODY, text=True, check=check,
                              stdout=subprocess.PIPE, timeout=60).stdout

    def submit(self, options, *flags):
        script = shutil.copy(SOURCE / "packaging/fleet/gleaner.sbatch", self.home)
        return self.call("sbatch", "--parsable", *options.split(), script, *flags).strip()

    def log(self, job):
        path = self.home / f"gleaner-{job}.log"
        return path.read_text() if path.exists() else ""

    def wait_log(self, job, text, count=1):
        wait_until(lambda: self.log(job).count(text) >= count, f"{text} in the job's log", 200)

    def wait_end(self, job):
        """Its state and its exit code."""
        wait_until(lambda: job not in self.call("squeue", "--noheader", "--format", "%i").split(), "the end", 200)
        print("\n   ", "\n    ".join(self.log(job).splitlines()[-3:]))
        return re.search(r"JobState=(\w+).*ExitCode=(\S+)", self.call("scontrol", "show", "job", job), re.S).groups()

    def test_the_demo_project_within_a_time_limit(self):
        project = self.demo_project(cpu=60, size=1)
        self.cluster(project)
        self.assertEqual(self.wait_end(self.submit("--time 1 --cpus-per-task 1 --mem 1G")), ("COMPLETED", "0:0"))
        self.assertIn("right", project.verdicts().values())
        self.assertNotIn("wrong", project.verdicts().values())
        self.assertIn("0 failed", self.log(1))
        self.assertIn("0 kept; 0 unreported", self.log(1))

    def check_two_jobs(self, **plugins):
        project = self.mock_project()
        self.cluster(project, **plugins)
        jobs = [self.submit(f"--time 1-0 --cpus-per-task 1 {memory} 600M") for memory in ("--mem", "--mem-per-cpu")]

        def hosts():
            return {request.findtext("host_info/host_cpid"): request for request in project.requests}

        wait_until(lambda: len(hosts()) == 2, "both jobs")
        for request in hosts().values():
            self.assertEqual([request.findtext(name) for name in ("host_info/p_ncpus", "allow_multiple_clients")], ["1", "1"])
            self.assertEqual(float(request.findtext("host_info/m_nbytes")), 600 * 2 ** 20)
        for name in "cpu0", "cpu1":
            subprocess.run([built("client/boinccmd/boinccmd"), "--dir", self.pool / name, "--unix_domain", "--status"],
                           check=True, stdout=subprocess.DEVNULL)
        self.call("scancel", jobs[0])
        self.wait_end(jobs[0])
        self.wait_log(self.submit("--time 10 --cpus-per-task 1 --mem 600M"), "Sending scheduler request")
        self.assertEqual(len(hosts()), 2)

    def test_two_jobs_with_nothing_enforced(self):
        self.check_two_jobs()

    def test_two_jobs_with_task_affinity(self):
        self.check_two_jobs(binding="affinity")

    def test_two_jobs_in_cgroups(self):
        self.check_two_jobs(tracking="cgroup", binding="cgroup")

    def test_an_array_with_no_limit_of_time(self):
        project = self.mock_project()
        self.cluster(project)
        self.submit("--array 1-2 --mem 1G")
        wait_until(lambda: len({request.findtext("host_info/host_cpid") for request in project.requests}) == 2, "both jobs")

    def test_a_job_sees_only_its_own_card(self):
        project = self.mock_project()
        self.cluster(project)
        self.env |= mock_gpus([f"{bus} 8.6 24 20 Card{bus}" for bus in (1, 2)],
                              [f"0 gpu {bus} 24 NVIDIA cl_khr_pci_bus_info Card{bus}" for bus in (1, 2)])
        self.env["LD_LIBRARY_PATH"] = str(shutil.copytree(self.env["LD_LIBRARY_PATH"], self.tmp / "drivers"))
        for bus in 1, 2:
            job = self.submit("--time 1-0 --mem 1G --gres gpu:1")
            self.wait_log(job, "CUDA_VISIBLE_DEVICES leaves it out")
            self.assertRegex(self.log(job), rf"GPU 0: Card{bus},.*CUDA 12.*OpenCL[^;]*\n")
        self.call("scancel", "--me")
        self.wait_log(self.submit("--time 10 --mem 1G"), "GPUs are turned off")

    def test_a_requeued_job_loses_nothing(self):
        project = self.mock_project()
        project.extra = "<request_delay>3600</request_delay>\n"
        project.add_task("done", "write out yes", outputs=["out"])
        project.add_task("plain", "say begun checkpoint await go")
        project.add_version("script", program=b"#!/bin/sh\ntrap 'exit 143' TERM\n"
                            b"until [ -e go ]; do sleep 0.1 & wait; done; echo 0 >boinc_finish_called\n")
        project.add_task("trapper", app="script")
        project.add_task("waiting", "await go")
        project.add_task("long", workunit=LONG)
        self.cluster(project, tracking="cgroup")
        job = self.submit("--time 2:00:00 --cpus-per-task 2 --mem 1G")
        self.wait_log(job, "Starting task", 3)
        wait_until(lambda: any(self.pool.glob("cpu0/slots/*/script_place")), "the checkpoint")
        self.call("scontrol", "requeue", job)
        self.wait_log(job, "1 finished, 0 failed, 2 given back, 2 kept; 0 unreported")
        self.assertEqual({name: report.exit_status for name, report in project.reports.items()},
                         {"done": 0, "waiting": 203, "long": 203})
        for slot in self.pool.glob("cpu0/slots/*"):
            (slot / "go").touch()
        self.wait_log(job, "Starting Gleaner", 2)
        self.assertEqual(self.wait_end(job), ("COMPLETED", "0:0"))
        self.assertEqual([project.reports[name].exit_status for name in ("plain", "trapper")], [0, 0])
        self.assertEqual(project.reports["plain"].stderr.count("begun"), 1)


if __name__ == "__main__":
    unittest.main()
