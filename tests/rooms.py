#!/usr/bin/env python3
"""Holds the source to the layout in docs/architecture.md. It runs in a build directory.

Includes and calls point only to earlier rooms, a room is entered only by its header, and the pure
rooms import nothing that does I/O and have no variables."""
import os
import re
import subprocess
import sys
from pathlib import Path

SOURCE = Path(os.environ.get("srcdir", Path(__file__).parent.parent))
ORDER = [*(f"lib/{name}" for name in "util os xml boinc rpc".split()),
         *(f"client/{name}" for name in "model policy limits tuning core monitor proto config store net cell host run handover "
                                        "fleet web control".split())]
PROGRAMS = ["client/daemon", "client/boinccmd", "sched_sim", "demo"]
PURE = [f"client/{name}" for name in "model policy limits tuning core monitor".split()]
# What the pure rooms may import, beyond each other. The first group is the compiler's own.
HARMLESS = re.compile(
    r"_GLOBAL_OFFSET_TABLE_|__(assert_fail|stack_chk_fail|popcountdi2|(asan|ubsan|gcov|sanitizer|sancov|start|stop)_\w+)"
    r"|(__)?(mem(cpy|move|set|cmp|chr)|str(n?len|n?cmp|ncasecmp|r?chr|str|c?spn|to[dl])|v?snprintf)(_chk)?"
    r"|__isoc23_strtol|qsort|free|abort|fm[ai][xn]|fmod|l*round|ceil|floor|exp[m12]*|log[12p]*|ldexp|pow|sqrt|erfc?"
    r"|x[a-z]*alloc|xstrn?dup|translate|choice_of|md5_of\w*|signature_check|file_name_is_safe"
    r"|failure_cause|(duration|size)_write"
    r"|(array|buf|error|fields?|heap|index|list|log|message|notices|strings|url)_\w+|text_(?!file|decode)\w+")


def room_of(path):
    return next((room for room in ORDER + PROGRAMS if str(path).startswith(room + "/")), None)


def may_use(user, used):
    if user == used:
        return True
    if used not in ORDER or (user in PURE and used in ("lib/os", "lib/xml", "lib/rpc")):
        return False
    return not {user, used} < {"client/policy", "client/limits", "client/tuning"} and (
        user in PROGRAMS or ORDER.index(used) < ORDER.index(user))


def check_includes(sources):
    for path in sources:
        room = room_of(path)
        if not room:
            yield f"{path} is in no room"
            continue
        for header in re.findall(r'^#include "(.*/.*\.h)"', (SOURCE / path).read_text("utf-8"), re.M):
            other = room_of(header)
            if not may_use(room, other):
                yield f"{path} includes {header}, against the order of the rooms"
            elif other != room and Path(header).stem != Path(other).name:
                yield f"{path} includes {header}, which is not its room's header"


def check_calls(objects):
    listing = subprocess.run(["nm", "-A", "-f", "sysv", *objects], check=True, capture_output=True, text=True).stdout
    rows = [(*cells[0].split(":", 1), cells[2], cells[6]) for line in listing.splitlines()
            if len(cells := [cell.strip() for cell in line.split("|")]) == 7]
    homes = {name: room_of(path) for path, name, kind, _ in rows if kind in "TDRB" and room_of(path) in ORDER}
    if "client_step" not in homes:
        yield "the core's objects were not found"
    for path, name, kind, section in rows:
        room, home = room_of(path), homes.get(name)
        if kind == "U" and home and not may_use(room, home):
            yield f"{path} uses {name} of {home}, against the order of the rooms"
        elif room in PURE and kind == "U" and home not in PURE and not HARMLESS.fullmatch(name):
            yield f"{path} must be pure, and uses {name}"
        elif room in PURE and re.match(r"\.t?(bss|data)(?!\.rel\.ro)", section) and not name.startswith(("__", ".")):
            yield f"{path} must be pure, and has the variable {name}"


def main():
    sources = sorted(path.relative_to(SOURCE) for top in ("lib", "client", "sched_sim", "demo")
                     for path in (SOURCE / top).rglob("*.[ch]") if path.name != "assets.c")
    objects = [path.with_suffix(".o") for path in sources if path.suffix == ".c" and path.with_suffix(".o").exists()]
    faults = [*check_includes(sources), *check_calls(objects)]
    print("\n".join(faults) or f"The rooms hold: {len(sources)} files, {len(objects)} objects")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
