#!/usr/bin/env python3
"""Compares two builds of sched_sim on seeded random hosts, ten emulated days each.

Each host is run in a calm world and in one with delays, errors and lost work. Loss is the part of
the host that idled, worked on late jobs, or did work that a stop threw away. Unfair is the share
violation that the host's devices and the projects' apps do not force.
"""

import argparse
import json
import math
import random
import subprocess
import tempfile
from itertools import combinations
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any

HOUR, DAY = 3600, 86400
CPU_FLOPS, GPU_FLOPS = 4e9, 4e12
FIGURES = ("loss", "unfair", "monotony", "requests")
Figures = dict[str, float]


def tags(**values: object) -> str:
    return "".join(f"<{name}>{value}</{name}>" for name, value in values.items()
                   if value is not None)


class Host:
    """Draws the same host from one seed, with or without its troubles."""

    def __init__(self, seed: int, troubled: bool) -> None:
        self.seed, self.dice, self.troubled = seed, random.Random(seed), troubled
        self.reach: dict[tuple[str, str], float] = {}  # the instances that a project can use
        self.cpus = self.dice.choice([1, 2, 4, 4, 6, 8, 8, 12, 16, 32])
        self.gpus = self.dice.choice([0, 0, 0, 1, 1, 2])
        self.availability = 1.0

    def between(self, low: float, high: float) -> float:
        return math.exp(self.dice.uniform(math.log(low), math.log(high)))

    def sometimes(self, chance: float, value: object) -> object:
        return value if self.dice.random() < chance else None

    def trouble(self, chance: float, value: object) -> object:
        drawn = self.sometimes(chance, value)
        return drawn if self.troubled else None

    def pattern(self) -> str:
        return tags(frac=self.dice.uniform(0.5, 0.95), **{"lambda": self.between(2 * HOUR, DAY)})

    def times(self) -> str:
        text = ""
        for name, chance in ("on", 0.3), ("active", 0.2), ("connected", 0.15), ("gpu_active", 0.2):
            if self.dice.random() < chance:
                part = self.dice.uniform(0.4, 0.95)
                self.availability *= part if name in ("on", "active") else 1
                text += tags(**{f"{name}_frac": part, f"{name}_lambda": self.between(HOUR, DAY / 2)})
        return text

    def app(self, project: str, name: str) -> str:
        gpu = self.dice.choice([1, 1, 0.5]) if self.gpus and self.dice.random() < 0.4 else 0
        wide = self.cpus >= 4 and self.dice.random() < 0.15
        cpus = self.dice.uniform(0.1, 1) if gpu else self.dice.randint(2, self.cpus * 3 // 4) if wide else 1
        flops = GPU_FLOPS * 0.2 * gpu if gpu else CPU_FLOPS * cpus
        seconds = self.between(900, 4 * HOUR if gpu else 16 * HOUR)
        size, bias = seconds * flops, self.dice.choice([1, 1, self.between(0.3, 3)])
        app = tags(
            name=name, fpops_est=size,
            latency_bound=max(self.between(DAY, 14 * DAY), 2.5 * seconds / self.availability),
            fpops=tags(mean=size * bias, std_dev=size * bias * self.dice.choice([0, 0.1, 0.3])),
            max_concurrent=(limit := self.sometimes(0.1, self.dice.randint(1, max(self.cpus // 2, 1)))),
            size_std_dev=self.trouble(0.7, size * self.dice.uniform(0, 0.3)),
            checkpoint_period=self.trouble(1, tags(mean=self.between(60, 1800))),
            download_seconds=self.trouble(1, self.between(1, 120)),
            upload_seconds=self.trouble(1, self.between(1, 120)),
            error_rate=self.trouble(0.3, self.dice.uniform(0, 0.05)),
            temporary_exit_rate=self.trouble(0.1, self.dice.uniform(0, 0.1)))
        key = project, "NVIDIA" if gpu else "CPU"
        self.reach[key] = self.reach.get(key, 0) + float(str(limit or "inf")) * (gpu or cpus)
        return tags(app=app, app_version=tags(
            app_name=name, avg_ncpus=cpus, flops=flops,
            coproc=tags(type="NVIDIA", count=gpu) if gpu else None))

    def project(self, number: int) -> str:
        share = self.dice.choice([25, 50, 100, 100, 100, 200, 400, 0 if number else 100])
        project = tags(
            master_url=f"http://p{number}.test/", project_name=f"p{number}", resource_share=share,
            dont_use_dcf=self.sometimes(0.7, 1), available=self.sometimes(0.15, self.pattern()),
            has_work=self.trouble(0.15, self.pattern()),
            rpc_seconds=self.trouble(1, self.between(1, 10)),
            request_delay=self.trouble(1, self.between(7, 600)),
            max_jobs_per_rpc=self.trouble(0.3, self.dice.randint(5, 50)),
            max_jobs_in_progress=self.trouble(0.2, self.cpus * self.dice.randint(2, 8)),
            transfer_failure_rate=self.trouble(0.2, self.dice.uniform(0, 0.1)))
        return tags(project=project) + "\n" + "".join(
            self.app(f"p{number}", f"a{i}") + "\n" for i in range(self.dice.choice([1, 1, 2, 3])))

    def write(self, directory: Path) -> None:
        host = tags(p_ncpus=self.cpus, p_fpops=CPU_FLOPS, m_nbytes=64e9, coprocs=tags(
            coproc_cuda=tags(count=self.gpus, peak_flops=GPU_FLOPS)))
        state = tags(host_info=host, time_stats=self.times()) + "\n" + "".join(
            self.project(i) for i in range(self.dice.choice([1, 2, 2, 3, 3, 4, 5, 8, 12])))
        prefs = tags(work_buf_min_days=self.dice.choice([0.1, 0.1, self.between(0.01, 3)]),
                     work_buf_additional_days=self.dice.choice([0.5, 0.5, self.between(0.01, 2)]),
                     max_ncpus_pct=self.sometimes(0.2, 75))
        directory.mkdir(parents=True, exist_ok=True)
        (directory / "client_state.xml").write_text(tags(client_state=state))
        (directory / "global_prefs.xml").write_text(tags(global_preferences=prefs))


def share_floor(run: dict[str, Any], host: Host, weight: dict[str, float]) -> float:
    """The least violation with the same use of each resource, from the least cut of the flow from
    resources to shares. It knows apps and limits, and not deadlines or outages."""
    seconds = {each["name"]: each["available_seconds"] for each in run["resources"]}
    used = {name: weight[name] * sum(each["used"][name] for each in run["projects"])
            for name in weight}
    total, shares = sum(used.values()), sum(each["share"] for each in run["projects"])

    def cut(full: tuple[str, ...]) -> float:
        return float(sum(used[name] for name in full) + sum(
            min(float(total * each["share"] / shares),
                sum(host.reach.get((each["name"], name), 0) * weight[name] * seconds[name]
                    for name in weight if name not in full)) for each in run["projects"]))

    flow = min(cut(full) for size in range(len(weight) + 1) for full in combinations(weight, size))
    return float(2 * (1 - flow / total)) if total else 0


def emulate(program: Path, host: Host, directory: Path, lookahead: str) -> Figures:
    run = json.loads(subprocess.check_output(
        [str(program), "--infile_prefix", f"{directory}/", "--outfile_prefix", f"{directory}/",
         "--duration", str(10 * DAY), "--seed", str(host.seed), "--lookahead", lookahead,
         "--json"]))
    weight = {each["name"]: each["flops"] * (1 if each["name"] == "CPU" else 0.2)
              for each in run["resources"]}
    capacity = sum(weight[each["name"]] * each["instances"] * each["available_seconds"]
                   for each in run["resources"])
    lost = sum(weight[name] * seconds for project in run["projects"]
               for name, seconds in project["lost"].items())
    # A GPU for which no project has an app idles under any policy.
    unused = sum(weight[each["name"]] * each["instances"] * each["available_seconds"]
                 for each in run["resources"] if each["name"] != "CPU"
                 and all(name == "CPU" for _, name in host.reach))
    loss = ((run["idle"] + run["wasted"]) * capacity + lost - unused) / (capacity - unused)
    return {"loss": max(loss, 0), "unfair": max(run["share_violation"] - share_floor(run, host, weight), 0),
            "monotony": run["monotony"],
            "requests": sum(each["rpcs"] + each["failed_rpcs"] for each in run["projects"])}


def compare(title: str, runs: dict[int, tuple[Figures, Figures]]) -> None:
    print(f"{title:<18}{'before':>9}{'after':>9}   the hosts that change most for the worse")
    for name in FIGURES:
        pairs = {seed: (old[name], new[name]) for seed, (old, new) in runs.items()}
        change = {seed: new / old if name == "requests" else new - old
                  for seed, (old, new) in pairs.items()}
        worst = sorted(change, key=change.__getitem__, reverse=True)[:3]
        means = [geometric_mean(side) if name == "requests" else fmean(side)
                 for side in zip(*pairs.values())]
        print(f"  {name:<16}" + "".join(f"{mean:9.4g}" for mean in means),
              "  " + ", ".join(f"{seed}: {pairs[seed][0]:.3g} to {pairs[seed][1]:.3g}"
                               for seed in worst))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("before", type=Path)
    parser.add_argument("after", type=Path)
    parser.add_argument("--hosts", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1, help="of the first host")
    parser.add_argument("--lookahead", default="auto")
    parser.add_argument("--keep", type=Path, help="leave the scenarios in this directory")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for world in "calm", "troubled":
            runs = {}
            for seed in range(args.seed, args.seed + args.hosts):
                directory = (args.keep or Path(scratch)) / f"{world}{seed}"
                host = Host(seed, world == "troubled")
                host.write(directory)
                runs[seed] = (emulate(args.before.resolve(), host, directory, args.lookahead),
                              emulate(args.after.resolve(), host, directory, args.lookahead))
            compare(world, runs)


if __name__ == "__main__":
    main()
