#!/usr/bin/env python3
"""Compares two emulators on a population of seeded hosts.

Each takes sched_sim's flags and prints its JSON. Loss is the part of the host that idled, worked on
late jobs, or did work that a stop threw away. Unfair is the share violation that the host's devices
and the projects' apps and limits do not force.
"""

import argparse
import json
import subprocess
import tempfile
from itertools import combinations
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any

from population import Host

Run = dict[str, Any]
Figures = dict[str, float]
# How much worse a host must be for it to be counted.
MARGINS = {"loss": 0.01, "unfair": 0.05, "monotony": 0.2}


def share_floor(host: Host, seconds: dict[str, float]) -> float:
    """The least violation with every device busy, from the least cut of the flow from resources to
    shares. It knows apps and limits, and not deadlines, outages or the size of tasks."""
    worth = {name: host.weight[name] * seconds[name] for name in host.count}
    total = sum(worth[name] * count for name, count in host.count.items())
    shares = sum(each.share for each in host.projects)

    def cut(full: tuple[str, ...]) -> float:
        return sum(worth[name] * host.count[name] for name in full) + sum(
            min(total * each.share / shares,
                sum(host.reach(each, name) * worth[name] for name in worth if name not in full))
            for each in host.projects)

    flow = min(cut(full) for size in range(len(worth) + 1) for full in combinations(worth, size))
    return 2 * (1 - flow / total) if total else 0


def figures_of(host: Host, run: Run) -> Figures:
    def weigh(project: Run, key: str) -> float:
        return float(sum(host.weight[name] * each for name, each in project.get(key, {}).items()))

    projects = run["projects"]
    seconds = {each["name"]: each["available_seconds"] for each in run["resources"]}
    capacity = sum(host.weight[name] * count * seconds[name] for name, count in host.count.items())
    used, wasted, lost = (sum(weigh(each, key) for each in projects)
                          for key in ("used", "wasted", "lost"))
    shares = sum(each["share"] for each in projects)
    violation = sum(abs(weigh(each, "used") / max(used, 1) - each["share"] / shares)
                    for each in projects)
    return {"loss": (max(capacity - used, 0) + wasted + lost) / max(capacity, 1),
            "unfair": max(violation - share_floor(host, seconds), 0), "monotony": run["monotony"],
            "requests": max(sum(each["rpcs"] for each in projects), 1)}


def emulate(program: Path, host: Host, directory: Path, number: int, lookahead: str) -> Figures:
    return figures_of(host, json.loads(subprocess.check_output(
        [str(program.resolve()), "--infile_prefix", f"{directory}/",
         "--outfile_prefix", f"{directory}/", "--duration", str(host.duration),
         "--delta", str(host.step), "--seed", str(number), "--lookahead", lookahead, "--json"])))


def compare(runs: dict[int, tuple[Figures, Figures]]) -> None:
    print(f"{'':<10}{'before':>9}{'after':>9}{'ratio':>7}   the hosts that are clearly worse")
    for name, margin in MARGINS.items():
        pairs = {number: (old[name], new[name]) for number, (old, new) in runs.items()}
        before, after = (fmean(side) for side in zip(*pairs.values()))
        worse = sorted((old - new, number) for number, (old, new) in pairs.items()
                       if new > old + margin)
        print(f"{name:<10}{before:9.4f}{after:9.4f}{before / max(after, 1e-9):7.2f}   {len(worse)}:",
              ", ".join(f"{number} ({pairs[number][0]:.3f} to {pairs[number][1]:.3f})"
                        for _, number in worse[:8]))
    sides = [[each["requests"] for each in side] for side in zip(*runs.values())]
    for label, (before, after) in (("mean", [fmean(side) for side in sides]),
                                   ("geometric mean", [geometric_mean(side) for side in sides])):
        print(f"{'requests':<10}{before:9.1f}{after:9.1f}{before / after:7.2f}   ({label})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("before", type=Path)
    parser.add_argument("after", type=Path)
    parser.add_argument("--hosts", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1, help="of the population")
    parser.add_argument("--lookahead", default="auto")
    parser.add_argument("--troubled", action="store_true",
                        help="add delays, errors, servers' limits and lost work")
    parser.add_argument("--keep", type=Path, help="leave the scenarios in this directory")
    args = parser.parse_args()
    runs = {}
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(1, args.hosts + 1):
            directory = (args.keep or Path(scratch)) / str(number)
            host = Host(args.seed, number, args.troubled)
            host.write(directory)
            runs[number] = (emulate(args.before, host, directory, number, args.lookahead),
                            emulate(args.after, host, directory, number, args.lookahead))
    compare(runs)


if __name__ == "__main__":
    main()
