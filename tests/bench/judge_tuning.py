#!/usr/bin/env python3
"""Judges the tuner on emulated hosts that are drawn from a seed.

Each host has one app, whose throughput rises, flattens or falls with the tasks that share a GPU or
the CPUs. It is emulated three times: tuned, not tuned, and with the best fixed number of tasks.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from population import DAY, HOUR, MINUTE, Dice, tags

NOISE = 0.2
FLOPS, CARD_MEMORY_PART = 1e9, 0.04


class Host:
    def __init__(self, seed: int, number: int) -> None:
        dice = Dice(f"tuning/{seed}/{number}")
        self.number = number
        self.cards = dice.choice([0, 0, 1, 1, 2])
        self.cpus = dice.choice([8, 12, 16] if self.cards else [2, 4, 6, 8, 12, 16, 32])
        self.shape = dice.choice(["rises", "flattens", "falls"])
        self.curve = self.draw_card_curve(dice) if self.cards else self.draw_cpu_curve(dice)
        self.seconds = dice.between(MINUTE, DAY)
        self.steps = dice.choice([0, 0, 0, 100, 1000])
        self.on_part = dice.choice([1, 1, dice.uniform(0.5, 0.9)])
        self.active_part = dice.choice([1, 1, dice.uniform(0.6, 0.9)])
        slowest = max(tasks / work for tasks, work in enumerate(self.curve, 1))
        wall = self.seconds / self.on_part / self.active_part
        self.latency = max(dice.between(2 * DAY, 14 * DAY),
                           wall * dice.between(4, 20) * (1 if self.cards else slowest))
        self.duration = min(max(2 * DAY, 200 * wall), 30 * DAY)

    def draw_card_curve(self, dice: Dice) -> list[float]:
        """The work of 1 to 8 tasks on a card, which one task keeps busy for a part of the time."""
        busy = {"rises": dice.uniform(0.1, 0.3), "flattens": dice.uniform(0.4, 1),
                "falls": dice.uniform(0.5, 1)}[self.shape]
        clash = dice.uniform(0.04, 0.3) if self.shape == "falls" else 0
        return [(1 - (1 - busy) ** tasks) / busy / (1 + clash * (tasks - 1))
                for tasks in range(1, 9)]

    def draw_cpu_curve(self, dice: Dice) -> list[float]:
        """Beyond a knee, a task adds some of its work, none, or takes from the others'."""
        knee = max(round(self.cpus * dice.uniform(0.25, 0.8)), 1)
        end = knee * {"rises": dice.uniform(1.15, self.cpus / knee), "flattens": 1,
                      "falls": dice.uniform(0.4, 0.9)}[self.shape]
        return [tasks if tasks <= knee else knee + (end - knee) * (tasks - knee) / (self.cpus - knee)
                for tasks in range(1, self.cpus + 1)]

    def best(self) -> int:
        return max(range(1, len(self.curve) + 1), key=lambda tasks: self.curve[tasks - 1])

    def write(self, folder: Path, fixed: int | None) -> None:
        coproc = tags(coproc_cuda=tags(count=self.cards, peak_flops=1e13)) if self.cards else None
        app = tags(name="app", latency_bound=self.latency, fpops_est=self.seconds * FLOPS,
                   size_std_dev=NOISE * self.seconds * FLOPS, checkpoint_period=tags(mean=MINUTE),
                   throughput=" ".join(f"{n}:{work:.4f}" for n, work in enumerate(self.curve, 1)),
                   gpu_memory_part=CARD_MEMORY_PART, progress_noise=NOISE,
                   progress_steps=self.steps, max_concurrent=None if self.cards else fixed)
        version = tags(app_name="app", version_num=100, flops=FLOPS,
                       avg_ncpus=0.3 if self.cards else 1,
                       coproc=tags(type="NVIDIA", count=1 / (fixed or 1)) if self.cards else None)
        (folder / "client_state.xml").write_text(tags(client_state=tags(
            host_info=tags(p_ncpus=self.cpus, p_fpops=FLOPS, m_nbytes=1e11, coprocs=coproc),
            time_stats=tags(on_frac=self.on_part, on_lambda=6 * HOUR,
                            active_frac=self.active_part, active_lambda=HOUR / 2),
            project=tags(master_url="http://project.example/", resource_share=100, dont_use_dcf=1),
            app=app, app_version=version)))
        (folder / "global_prefs.xml").write_text(tags(global_preferences=tags(
            work_buf_min_days=0.02, work_buf_additional_days=0.05)))


@dataclass
class Outcome:
    work: float
    missed: int
    tasks: int | None


def emulate(program: str, host: Host, tuned: bool, fixed: int | None = None) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        host.write(Path(folder), fixed)
        command = [program, "--json", "--duration", str(host.duration), "--seed", str(host.number),
                   "--infile_prefix", f"{folder}/", "--set", f"tuning={tuned:d}"]
        output = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout
    project = json.loads(output)["projects"][0]
    return Outcome(project["fpops_done"], project["deadlines_missed"],
                   next((found["tasks"] for found in project["tuning"]), None))


@dataclass
class Verdict:
    of_best: float
    of_untuned: float
    more_missed: int
    description: str


def judge(program: str, host: Host) -> Verdict:
    tuned, untuned = emulate(program, host, True), emulate(program, host, False)
    is_untuned_best = host.best() == (1 if host.cards else host.cpus)
    fixed = untuned if is_untuned_best else emulate(program, host, False, host.best())
    return Verdict(tuned.work / max(fixed.work, untuned.work), tuned.work / untuned.work,
                   tuned.missed - untuned.missed,
                   f"host {host.number}: {host.cards} GPUs, {host.cpus} CPUs, {host.shape},"
                   f" tasks of {host.seconds:.0f} s, chose {tuned.tasks}, best {host.best()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sched_sim", default="build/sched_sim/sched_sim")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--hosts", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=2, help="emulations at a time")
    options = parser.parse_args()
    program = str(Path(options.sched_sim).resolve())
    with ThreadPoolExecutor(options.jobs) as pool:
        verdicts = list(pool.map(lambda number: judge(program, Host(options.seed, number)),
                                 range(options.hosts)))
    worst = [*sorted(verdicts, key=lambda verdict: verdict.of_best)[:6],
             *sorted(verdicts, key=lambda verdict: verdict.of_untuned)[:3],
             *(verdict for verdict in verdicts if verdict.more_missed > 0)]
    for verdict in worst:
        print(f"{verdict.description}: {verdict.of_best:.1%} of the best,"
              f" {verdict.of_untuned:.1%} of untuned, {verdict.more_missed:+} missed deadlines")
    print(f"Of the best fixed setting, on average: {statistics.mean(v.of_best for v in verdicts):.1%}")
    print(f"Of no tuning, on average: {statistics.mean(v.of_untuned for v in verdicts):.1%},"
          f" and at least {min(v.of_untuned for v in verdicts):.1%}")
    print(f"Hosts with more missed deadlines: {sum(v.more_missed > 0 for v in verdicts)}")


if __name__ == "__main__":
    main()
