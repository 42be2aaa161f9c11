#!/usr/bin/env python3
"""Runs real daemons on a sped-up clock, and compares what they do with sched_sim's forecast.

Each host first builds up a history. Then sched_sim --dir forecasts the coming hours, which the daemon
goes on to live through. It takes ten minutes, and needs Debian's faketime.
"""
import glob
import json
import os
import random
import subprocess
import time
import unittest
import xml.etree.ElementTree as ET
from dataclasses import dataclass

from harness import SystemTest
from harness.base import built

SPEED, PAST, FUTURE = 100, 1.5 * 3600, 15 * 3600
FLOPS = 1e9
FAKETIME = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")


@dataclass
class Supply:
    """A project with one app, whose tasks vary in size by a tenth."""
    name: str
    share: float
    seconds: float
    cpus: int = 1
    estimate: float = 1  # the server's, as a multiple of the truth
    latency: float = 3 * 86400
    limit: int = 0


HOSTS = {
    "laptop": (2, 0.01, [Supply("alpha", 300, 240, estimate=3), Supply("beta", 100, 120)]),
    "desktop": (4, 0.03, [Supply("alpha", 100, 300, latency=3600), Supply("beta", 200, 420),
                          Supply("gamma", 100, 200, estimate=0.5), Supply("backup", 0, 300)]),
    "server": (12, 0.02, [Supply("alpha", 100, 600, cpus=4), Supply("beta", 200, 500, limit=3),
                          Supply("gamma", 100, 700)]),
}


class Forecast(SystemTest):
    def now(self):
        return self.began + (time.time() - self.began) * SPEED

    def serve(self, supply):
        """A mock project that sends what is asked for, if it could be done by its deadline."""
        project, dice = self.mock_project(name=supply.name), random.Random(supply.name)
        project.add_version(avg_ncpus=supply.cpus, flops=FLOPS)
        project.extra = (f"<dont_use_dcf/><project_preferences><resource_share>{supply.share}"
                         "</resource_share></project_preferences>")

        def add_tasks(hit):
            request = ET.fromstring(hit.body)
            seconds, instances, delay = (float(request.findtext(name) or 0) for name in (
                "cpu_req_secs", "cpu_req_instances", "estimated_delay"))
            estimate = supply.seconds * supply.estimate
            while (seconds > 0 or instances > 0) and delay + estimate <= supply.latency:
                project.add_task(f"t{dice.getrandbits(40)}",
                                 f"sleep {supply.seconds * dice.uniform(0.9, 1.1) / SPEED}",
                                 workunit={"rsc_fpops_est": estimate * FLOPS},
                                 result={"report_deadline": int(self.now() + supply.latency)})
                seconds, instances = seconds - estimate * supply.cpus, instances - supply.cpus
                delay += estimate * supply.cpus / float(request.findtext("host_info/p_ncpus"))

        project.routes["cgi"] = add_tasks
        return project

    def launch(self, cpus, buffer_days, supplies):
        projects = [self.serve(supply) for supply in supplies]
        daemon = self.daemon(
            *projects, start=False, options={"ncpus": cpus, "report_results_immediately": None},
            prefs={"work_buf_min_days": buffer_days, "work_buf_additional_days": buffer_days},
            env={"LD_PRELOAD": FAKETIME[0], "NO_FAKE_STAT": "1",
                 "FAKETIME": f"+{self.now() - time.time():.0f} x{SPEED}"})
        # The apps only sleep, which would make the daemon lend their CPUs to other tasks.
        daemon.write("gleaner.xml", "<gleaner><tuning>0</tuning>" + "".join(
            f"<project><url>{each.url}</url><no_watchdog/></project>" for each in projects) + "</gleaner>")
        for project, supply in zip(projects, supplies):
            daemon.write(daemon.project_dir(project.url) / "app_config.xml",
                         f"<app_config><project_max_concurrent>{supply.limit}"
                         "</project_max_concurrent></app_config>")
        daemon.launch()
        return daemon, projects

    def forecast(self, daemon):
        """Returns its start, and each project's tasks and part of the computing."""
        start = self.now()
        run = json.loads(subprocess.check_output(
            [built("sched_sim/sched_sim"), "--dir", daemon.dir, "--duration", str(FUTURE), "--json"],
            env={**os.environ, "LD_PRELOAD": FAKETIME[0], "FAKETIME": f"{start - time.time():+.0f}"}))
        return start, {each["url"]: (each["tasks_a_day"] * FUTURE / 86400, each["received"])
                       for each in run["outlook"]["projects"]}

    @staticmethod
    def finished(daemon, project, start):
        """The run times of the project's tasks that ended in the hours of the forecast."""
        log = daemon.dir / f"job_log_{daemon.project_dir(project.url).name}.txt"
        lines = [line.split() for line in log.read_text().splitlines()] if log.exists() else []
        return [float(words[words.index("et") + 1]) for words in lines
                if start < float(words[0]) <= start + FUTURE]

    def test_tasks_finished_and_shares_are_within_a_tenth(self):
        self.began = time.time()
        hosts = {name: self.launch(*host) for name, host in HOSTS.items()}
        time.sleep(PAST / SPEED)
        forecasts = {name: self.forecast(daemon) for name, (daemon, _) in hosts.items()}
        time.sleep(FUTURE / SPEED + 5)
        print(f"\n{'':<18}{'tasks: daemon':>14}{'forecast':>10}{'share: daemon':>16}{'forecast':>10}")
        for name, (daemon, projects) in hosts.items():
            start, foreseen = forecasts[name]
            runs = [self.finished(daemon, project, start) for project in projects]
            used = [sum(times) * supply.cpus for times, supply in zip(runs, HOSTS[name][2])]
            for project, times, seconds in zip(projects, runs, used):
                tasks, share = foreseen.get(project.url, (0, 0))
                print(f"{name:<9}{project.name:<9}{len(times):14}{tasks:10.0f}"
                      f"{seconds / sum(used):16.3f}{share:10.3f}")
                with self.subTest(host=name, project=project.name):
                    self.assertAlmostEqual(tasks, len(times), delta=max(len(times) / 10, 1))
                    self.assertAlmostEqual(share, seconds / sum(used), delta=max(share / 10, 0.01))


if __name__ == "__main__":
    unittest.main()
