"""The figures as a Markdown table, which also reads well in a terminal."""
import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from cases import Figure
from programs import Failure

BEGIN, END = "<!-- bench: begin -->", "<!-- bench: end -->"


def number(value: float) -> str:
    size = abs(value)
    return f"{value:,.{0 if size >= 10 or not size else 1 if size >= 1 else 2}f}"


def summary(values: list[float], unit: str) -> str:
    if unit == "%":
        return f"{median(values):.1f}% ({min(values):.1f} to {max(values):.1f})"
    middle = f"{number(median(values))} {unit}".rstrip()
    return f"{middle} ({number(min(values))} to {number(max(values))})"


@dataclass(frozen=True)
class Row:
    case: str
    figure: Figure
    ours: list[float]
    theirs: list[float]

    def ratio(self) -> float | None:
        ours, theirs = median(self.ours), median(self.theirs)
        return theirs / ours if ours > 0 and theirs > 0 else None


def table(rows: list[Row], names: list[str]) -> str:
    lines = [["Case", "Figure", *names, "Ratio"]]
    for row in rows:
        ratio, unit = row.ratio(), row.figure.unit
        lines.append([row.case, row.figure.title, summary(row.ours, unit),
                      summary(row.theirs, unit), number(ratio) if ratio else "-"])
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)


def setting(rounds: int) -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    return (f"Medians of {rounds} round{'s' * (rounds > 1)}, with the least and the most. "
            "The ratio is BOINC's median over Gleaner's.\n"
            f"Measured on {len(os.sched_getaffinity(0))} cores of "
            f"{model[1] if model else platform.machine()} with Linux "
            f"{'.'.join(platform.release().split('.')[:2])}, at a load of {os.getloadavg()[0]:.1f}.")


def split_page(page: Path) -> tuple[str, str]:
    """What stands before and after the page's table, with the marks."""
    found = re.fullmatch(f"(.*{BEGIN}).*({END}.*)", page.read_text(), re.S)
    if not found:
        raise Failure(f"{page} has no lines {BEGIN} and {END} to put the table between")
    return found[1], found[2]
