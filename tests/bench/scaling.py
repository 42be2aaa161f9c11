#!/usr/bin/env python3
"""Shows how sched_sim's CPU time grows with ten times the CPUs, the projects or the queue."""

import argparse
import resource
import subprocess
import tempfile
from pathlib import Path

from population import CPU_FLOPS, DAY, HOUR, tags


def write_host(directory: Path, cpus: int, projects: int, buffer_days: float) -> None:
    """Tasks take an hour or two, and vary in size."""
    state = tags(host_info=tags(p_ncpus=cpus, p_fpops=CPU_FLOPS))
    for number in range(projects):
        size = CPU_FLOPS * HOUR * (1 + number / projects)
        state += tags(project=tags(master_url=f"http://p{number}.example/", resource_share=100),
                      app=tags(name="a", fpops_est=size, size_std_dev=size / 5,
                               latency_bound=30 * DAY),
                      app_version=tags(app_name="a", flops=CPU_FLOPS))
    (directory / "client_state.xml").write_text(tags(client_state=state))
    (directory / "global_prefs.xml").write_text(tags(global_preferences=tags(
        work_buf_min_days=buffer_days, work_buf_additional_days=buffer_days)))


def cpu_seconds(program: Path, days: int, host: tuple[int, int, float]) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        write_host(Path(scratch), *host)
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([str(program.resolve()), "--infile_prefix", "./", "--duration", f"{days}d"],
                       cwd=scratch, check=True, capture_output=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    program = parser.parse_args().program
    for name, days, hosts in (("CPUs", 10, [(cpus, 3, 0.1) for cpus in (5, 51, 512)]),
                              ("CPUs", 1, [(cpus, 3, 0.1) for cpus in (512, 5120)]),
                              ("projects", 10, [(32, count, 0.3) for count in (3, 30, 300)]),
                              ("queue", 10, [(32, 3, size) for size in (0.1, 1.0, 10.0)])):
        times = [cpu_seconds(program, days, host) for host in hosts]
        for i in range(1, len(hosts)):
            print(f"{name:<9}{hosts[i - 1]} to {hosts[i]}, {days} days: {times[i - 1]:.3f} s to "
                  f"{times[i]:.3f} s, {times[i] / times[i - 1]:.1f} times", flush=True)


if __name__ == "__main__":
    main()
