"""Holds an NVIDIA card to limits between its idle and its full power, under a demo load, and prints
the mean that its own energy counter gives. docs/guest.md has the method."""
import argparse
import ctypes
import sys
import tempfile
import time
from pathlib import Path

from bench import SOURCE, program
from programs import Contender, Failure, Trial

SETTLING = 20


class Card:
    def __init__(self) -> None:
        self.nvml, self.handle = ctypes.CDLL("libnvidia-ml.so.1"), ctypes.c_void_p()
        if self.nvml.nvmlInit_v2() or self.nvml.nvmlDeviceGetHandleByIndex_v2(
                0, ctypes.byref(self.handle)):
            raise Failure("NVML finds no card")

    def joules(self) -> float:
        millijoules = ctypes.c_ulonglong()
        if self.nvml.nvmlDeviceGetTotalEnergyConsumption(self.handle, ctypes.byref(millijoules)):
            raise Failure("the card has no energy counter")
        return millijoules.value / 1000

    def mean_watts(self, seconds: float) -> float:
        before = self.joules()
        time.sleep(seconds)
        return (self.joules() - before) / seconds


def load(card: Card, options: argparse.Namespace, limit: int, seconds: float) -> float:
    with tempfile.TemporaryDirectory() as scratch, \
            Trial(Contender.at("Gleaner", options.client), options.demo, Path(scratch)) as trial:
        (trial.data / "gleaner.xml").write_text(
            f"<gleaner><max_gpu_watts>{limit}</max_gpu_watts></gleaner>\n")
        trial.begin(2, cuda=200, problems=1, size=1, cuda_size=options.cuda_size)
        trial.wait("a task", trial.starts)
        time.sleep(SETTLING if limit else 3)
        before, watts = len(trial.times()), card.mean_watts(seconds)
        rate = (len(trial.times()) - before) * 60 / seconds
        print(f"limit {limit or 'none'}: mean {watts:.0f} W, {rate:.1f} tasks a minute", flush=True)
        return watts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--client", type=program, default=str(SOURCE / "build/obj/client/gleaner"))
    add("--demo", type=program, default=str(SOURCE / "build/obj/demo/gleaner-demo"))
    add("--cuda_size", type=float, default=1000, help="as gleaner-demo takes it (1000)")
    add("--seconds", type=float, default=60, help="of each measurement (60)")
    options = parser.parse_args()
    try:
        card = Card()
        idle = card.mean_watts(3)
        print(f"idle: {idle:.0f} W", flush=True)
        full = load(card, options, 0, options.seconds / 2)
        for part in 0.8, 0.55, 0.3:
            load(card, options, round(idle + part * (full - idle)), options.seconds)
    except (Failure, OSError) as error:
        print(f"watts: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
