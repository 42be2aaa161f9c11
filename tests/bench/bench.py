"""Times Gleaner beside a BOINC daemon on the demo project. docs/performance.md has the method."""
import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import plot
import report
from cases import CASES, Case, Samples
from peer import debian_peer, enter_seal, seal_command
from programs import Contender, Failure, Trial

SOURCE = Path(__file__).resolve().parents[2]
STAGGER = 1.3  # seconds between trials that overlap, so that their starts do not compete


def program(text: str) -> Path:
    found = shutil.which(text)
    if not found:
        raise argparse.ArgumentTypeError(f"{text} is not a program")
    return Path(found).absolute()


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number from 1")
    return int(text)


def parse() -> argparse.Namespace:
    listing = "".join(f"\n  {case.name:10}{case.summary}" for case in CASES.values())
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__,
                                     epilog=f"cases (the default is all but gpu):{listing}",
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE")
    add("--peer", type=program, metavar="PATH", help="the BOINC daemon (Debian's)")
    add("--client", type=program, metavar="PATH", default=str(SOURCE / "build/obj/client/gleaner"),
        help="Gleaner's daemon (the one built here)")
    add("--demo", type=program, metavar="PATH", default=str(SOURCE / "build/obj/demo/gleaner-demo"),
        help="gleaner-demo (the one built here)")
    add("--rounds", type=count, metavar="N", default=3, help="repeat each measurement (3)")
    add("--queue", type=count, metavar="N", default=10000, help="the queue's tasks (10000)")
    add("--plot", type=Path, metavar="FILE", help="write an SVG plot")
    add("--page", type=Path, metavar="FILE",
        help="rewrite the table in this Markdown page, and the plot beside it")
    add("--sealed", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_intermixed_args()
    for name in set(options.cases) - set(CASES):
        parser.error(f"there is no case {name}; there are {', '.join(CASES)}")
    if options.page:
        report.split_page(options.page)
        options.plot = options.plot or options.page.with_suffix(".svg")
    if options.plot and not options.plot.parent.is_dir():
        parser.error(f"there is no directory {options.plot.parent}")
    return options


def seal(options: argparse.Namespace) -> int:
    """Runs this program again where it has no network, and where no process can outlive it."""
    peer = options.peer or debian_peer(SOURCE / "build/peer")
    command = seal_command()
    (SOURCE / "build").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="bench-", dir=SOURCE / "build") as scratch:
        inner = [sys.executable, __file__, "--peer", peer, "--sealed", scratch, *sys.argv[1:]]
        return subprocess.run(command + inner, check=False).returncode


def measure(case: Case, contenders: list[Contender], options: argparse.Namespace) -> list[Samples]:
    """The samples of each contender. They take turns, so that a change of load meets both."""
    def attempt(number: int, contender: Contender) -> Samples:
        with Trial(contender, options.demo, options.sealed) as trial:
            return case.run(trial, number, options)

    with ThreadPoolExecutor(2 * options.rounds if case.overlaps else 1) as pool:
        attempts = []
        for number in range(1 if case.repeats_itself else options.rounds):
            for contender in contenders:
                attempts.append(pool.submit(attempt, number, contender))
                time.sleep(STAGGER if case.overlaps else 0)
        merged: list[Samples] = [{} for _ in contenders]
        for place, each in enumerate(attempts):
            for figure, values in each.result().items():
                merged[place % len(contenders)].setdefault(figure, []).extend(values)
    return merged


def compare(options: argparse.Namespace) -> int:
    enter_seal()
    signal.signal(signal.SIGINT, lambda *_: os._exit(130))  # the namespace ends with this process
    contenders = [Contender.at("Gleaner", options.client), Contender.at("BOINC", options.peer)]
    names = [contender.title for contender in contenders]
    setting = report.setting(options.rounds)
    rows: list[report.Row] = []
    for name in dict.fromkeys(options.cases) or [name for name in CASES if name != "gpu"]:
        print(f"{name}: {CASES[name].summary}", file=sys.stderr)
        ours, theirs = measure(CASES[name], contenders, options)
        rows += [report.Row(name, figure, ours[figure], theirs[figure]) for figure in ours]
    text = f"{report.table(rows, names)}\n{setting}\n"
    print(f"\n{text}", end="")
    if options.plot:
        options.plot.write_text(plot.svg(rows, names))
    if options.page:
        head, tail = report.split_page(options.page)
        options.page.write_text(f"{head}\n\n{text}\n{tail}")
    return 0


def main() -> int:
    try:
        options = parse()
        return compare(options) if options.sealed else seal(options)
    except (Failure, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
