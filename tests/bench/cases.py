"""What is measured. Every figure is a cost or a delay, so less is better."""
import argparse
import os
import random
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from programs import Times, Trial

STEPS = 20  # of a demo task; the app rests after each
OWNER = """import hashlib, time
block, count, began = bytes(1 << 16), 0, time.monotonic()
while time.monotonic() < began + 1:
    hashlib.md5(block).digest()
    count += 1
print(count / (time.monotonic() - began))"""


class Figure(NamedTuple):
    title: str
    unit: str


Samples = dict[Figure, list[float]]


def lasting(seconds: float, number: int) -> float:
    """The rest that makes a task about this long. Rounds differ, so that none keeps step with a
    timer."""
    return seconds * random.Random(number).uniform(0.85, 1.15) / STEPS


def gaps_ms(tasks: list[Times], devices: int) -> list[float]:
    """From each end of work to the start of the work that takes its place."""
    starts, ends = sorted(task.began for task in tasks), sorted(task.ended for task in tasks)
    return [(start - end) * 1000 for start, end in zip(starts[devices:], ends)]


def short(trial: Trial, number: int, _: argparse.Namespace) -> Samples:
    cores, count = 4, 16
    trial.begin(cores, cpu=count, pause=lasting(1, number))
    tasks = trial.await_reports(count)
    first = min(task.began for task in tasks)
    return {Figure("Launch to first task", "ms"): [(first - trial.launched) * 1000],
            Figure("Gap between tasks", "ms"): gaps_ms(tasks, cores),
            Figure("CPU, launch to last report", "ms"): [trial.costs().cpu_ms]}


def idle(trial: Trial, number: int, _: argparse.Namespace) -> Samples:
    cores = 8
    trial.begin(cores, cpu=50, problems=1, pause=lasting(3600, number))
    trial.wait("every core to be busy", lambda: trial.starts() >= cores)
    time.sleep(10)
    before = trial.costs()
    time.sleep(60)
    spent = trial.costs().since(before)
    return {Figure("CPU a minute", "ms"): [spent.cpu_ms],
            Figure("Wake-ups a minute", ""): [spent.wakeups],
            Figure("Memory", "MB"): [trial.memory_mb()]}


def queue(trial: Trial, number: int, options: argparse.Namespace) -> Samples:
    cores = 16
    samples: Samples = {}

    def note(title: str, unit: str, value: float) -> None:
        samples.setdefault(Figure(title, unit), []).append(value)

    trial.begin(cores, cpu=options.queue, problems=1, pause=lasting(3, number))
    trial.wait("a second task on a core", lambda: trial.starts() > cores)
    for _ in range(options.rounds):
        before, started = trial.costs(), trial.starts()
        time.sleep(10)
        trial.wait("another task", lambda: trial.starts() > started)
        spent, count = trial.costs().since(before), trial.starts() - started
        note("CPU a task", "ms", spent.cpu_ms / count)
        note("Written a task", "kB", spent.written_kb / count)
        note("Memory", "MB", trial.memory_mb())
    for _ in range(5 * options.rounds):
        note("get_state", "ms", trial.time_ms("get_state", b"<result>"))
        time.sleep(0.1)
    for _ in range(options.rounds):
        trial.end(trial.daemon)
        trial.launch()
        trial.wait("the tasks", lambda: b"<result>" in (trial.ask("get_state") or b""), 0.005)
        note("Launch to get_state", "ms", (trial.answered - trial.launched) * 1000)
    trial.times()
    return samples


def transfer(trial: Trial, _number: int, _: argparse.Namespace) -> Samples:
    trial.begin(1, cpu=1, ballast=300, pause=1 / STEPS)
    trial.wait("the control port", lambda: trial.ask("get_cc_status"), 0.005)
    delays = []

    def has_started() -> bool:
        delays.append(trial.time_ms("get_cc_status", b"<cc_status>"))
        return trial.starts() > 0

    trial.wait("the task to start", has_started, 0.02)
    cpu_ms = trial.costs().cpu_ms
    task, = trial.await_reports(1)
    return {Figure("Hand-out to running", "ms"): [(task.began - task.sent) * 1000],
            Figure("Slowest status reply", "ms"): [max(delays)],
            Figure("CPU", "ms"): [cpu_ms]}


def owner_speed(width: int) -> float:
    """The work that so many programs of the owner's do at once, in a second."""
    workers = [subprocess.Popen([sys.executable, "-S", "-c", OWNER], stdout=subprocess.PIPE)
               for _ in range(width)]
    return sum(float(worker.communicate()[0]) for worker in workers)


def foreground(trial: Trial, _number: int, options: argparse.Namespace) -> Samples:
    cores = len(os.sched_getaffinity(0))
    trial.begin(cores, cpu=20 * cores, problems=1, size=10)
    trial.wait("every core to be busy", lambda: trial.starts() >= cores)
    samples: Samples = {}
    for _ in range(3 * options.rounds):
        for title, width in ("Run time of one thread", 1), ("Run time on every core", cores):
            beside = owner_speed(width)
            trial.signal_all(signal.SIGSTOP)
            alone = owner_speed(width)
            trial.signal_all(signal.SIGCONT)
            samples.setdefault(Figure(title, "%"), []).append(100 * alone / beside)
    trial.times()
    return samples


def gpu(trial: Trial, number: int, options: argparse.Namespace) -> Samples:
    count = 2 * options.rounds + 1
    trial.begin(2, cuda=count, size=10, pause=lasting(5, number))
    return {Figure("Card idle between tasks", "ms"): gaps_ms(trial.await_reports(count), 1)}


@dataclass(frozen=True)
class Case:
    name: str
    summary: str
    run: Callable[[Trial, int, argparse.Namespace], Samples]
    overlaps: bool = False  # its trials mostly sleep, so they run at the same time
    repeats_itself: bool = False  # one trial takes the samples of all rounds


CASES = {case.name: case for case in [
    Case("short", "16 tasks of 1 s on 4 cores, from a first launch", short, overlaps=True),
    Case("idle", "a minute of minding 8 long tasks", idle, overlaps=True),
    Case("queue", "a deep queue of 3 s tasks on 16 cores", queue, repeats_itself=True),
    Case("transfer", "a task with an input of 300 MB", transfer),
    Case("owner", "a foreground program, while tasks fill every core", foreground,
         repeats_itself=True),
    Case("gpu", "CUDA tasks of 5 s, on a host with one NVIDIA card", gpu, repeats_itself=True),
]}
