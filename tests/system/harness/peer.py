"""Debian's BOINC daemon, for tests that run it beside Gleaner.

BOINC calls outside hosts by itself. So such a test is marked @sealed, which runs it again in
namespaces where there is no network but loopback, and where no process can outlive it.
"""
import functools
import os
import subprocess
import sys
import threading
import unittest

from .base import BUILD, SOURCE

sys.path.append(str(SOURCE / "tests/bench"))
from peer import debian_peer, enter_seal, seal_command  # noqa: E402
from programs import ENVIRONMENT, Failure  # noqa: E402

_unpacking = threading.Lock()


def unpack_peer():
    with _unpacking:
        try:
            return os.environ.get("GLEANER_TEST_PEER") or debian_peer(BUILD.parent / "peer")
        except Failure as failure:
            raise unittest.SkipTest(str(failure)) from None


def sealed(test):
    @functools.wraps(test)
    def run(self):
        if os.environ.get("GLEANER_TEST_SEALED"):
            enter_seal()
            return test(self)
        try:
            command = seal_command()
        except Failure as failure:
            self.skipTest(str(failure))
        done = subprocess.run(
            [*command, sys.executable, SOURCE / "tests/system/run.py", self.id()], text=True,
            env={**os.environ, "GLEANER_TEST_SEALED": "1", "GLEANER_TEST_PEER": str(unpack_peer())},
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode, 0, done.stdout)
    return run


def become_boinc(daemon):
    """Has BOINC run at the daemon's next start."""
    assert os.environ.get("GLEANER_TEST_SEALED"), "the test must be @sealed"
    daemon.program, daemon.env = unpack_peer(), ENVIRONMENT
    daemon.flags = ["--allow_multiple_clients"]
    return daemon
