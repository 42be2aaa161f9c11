#!/usr/bin/env python3
"""Prints the line coverage that a run of the tests has left in a build directory.

    tests/coverage.py BUILD [PREFIX]...   also the lines that never ran, in files with a prefix
"""
import json
import os
import subprocess
import sys
from collections import defaultdict
from itertools import groupby
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]
PARTS = {"core": ("client/core/",), "policy": ("client/policy/",),
         "overall": ("lib/", "client/", "sched_sim/", "demo/")}


def read_counts(build: Path) -> dict[str, dict[int, int]]:
    """How often each line of each file ran. An object that no test loaded counts too."""
    notes = sorted(build.rglob("*.gcno"))
    gcov = subprocess.run(["gcov", "--json-format", "--stdout", *notes], cwd=build,
                          capture_output=True, text=True)
    if gcov.returncode:
        sys.exit(gcov.stderr)
    counts: dict[str, dict[int, int]] = defaultdict(lambda: defaultdict(int))
    for report in gcov.stdout.splitlines():
        for file in json.loads(report)["files"]:
            name = os.path.relpath((build / file["file"]).resolve(), SOURCE)
            for line in file["lines"]:
                counts[name][line["line_number"]] += line["count"]
    return counts


def gaps(lines: dict[int, int]) -> str:
    runs = [list(run) for ran, run in groupby(sorted(lines), lambda at: lines[at] > 0) if not ran]
    return " ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def main(build: str, *prefixes: str) -> None:
    counts = read_counts(Path(build).resolve())
    for name, lines in sorted(counts.items()):
        if name.startswith(prefixes) and not all(lines.values()):
            print(f"{name}: {gaps(lines)}")
    for part, places in PARTS.items():
        ran = [count > 0 for name, lines in counts.items() if name.startswith(places)
               for count in lines.values()]
        print(f"{part:8} {100 * sum(ran) / len(ran):5.1f}%  {sum(ran)} of {len(ran)} lines")


if __name__ == "__main__":
    main(*sys.argv[1:])
