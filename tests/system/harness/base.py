"""Paths, waiting, ports and XML."""
import os
import re
import socket
import tempfile
import time
import unittest
from pathlib import Path
from xml.sax.saxutils import escape

SOURCE = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("GLEANER_BUILD", SOURCE / "build/obj")).resolve()
PATIENCE = float(os.environ.get("GLEANER_TEST_PATIENCE", 60))  # only a failing test waits this long
os.environ.update(LC_ALL="C.UTF-8", LANGUAGE="")  # tests read English, whatever their user does
STATE_HOME = tempfile.TemporaryDirectory(prefix="gleaner-test-")  # where boinccmd keeps hosts' keys
os.environ["XDG_STATE_HOME"] = STATE_HOME.name
for inherited in [name for name in os.environ if re.search(
        r"(?i:_proxy)$|_VISIBLE_DEVICES$|^GPU_DEVICE_ORDINAL$|^NOTIFY_SOCKET$|^WATCHDOG_", name)]:
    del os.environ[inherited]  # the daemon would obey it


def built(path):
    """A file of the build. The test is skipped if configure found its packages missing."""
    if not (BUILD / path).exists():
        raise unittest.SkipTest(f"{path} is not built")
    return BUILD / path


def wait_until(condition, what="a condition", patience=PATIENCE):
    """Returns the first value of condition() that is neither None, False, 0 nor empty.

    An XML element counts even if it has no children.
    """
    end, pause = time.monotonic() + patience, 0.01
    while True:
        value = condition()
        if hasattr(value, "tag") or value:
            return value
        if time.monotonic() > end:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.15)


def process_state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


def number_in(path):
    return int(wait_until(lambda: path.exists() and path.read_text().strip(), path.name))


def is_alive(pid):
    try:
        return process_state(pid) not in "ZX"
    except OSError:
        return False


class Port:
    """Reserves a port without listening. A server that sets SO_REUSEADDR can still take it."""

    def __init__(self):
        self.socket = socket.socket()
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.socket.bind(("127.0.0.1", 0))
        self.number = self.socket.getsockname()[1]

    def close(self):
        self.socket.close()


def to_xml(fields):
    """One element a line. A dict nests, a list repeats, a bool is 0 or 1 and None is left out."""
    text = ""
    for name, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, dict):
                text += f"<{name}>\n{to_xml(value)}</{name}>\n"
            elif value is not None:
                content = int(value) if isinstance(value, bool) else escape(str(value))
                text += f"<{name}>{content}</{name}>\n"
    return text
