"""Runs boinccmd."""
import json
import os
import subprocess

from .base import BUILD, PATIENCE

BOINCCMD = BUILD / "client/boinccmd/boinccmd"


def run(*words, cwd=None, env=None):
    return subprocess.run([BOINCCMD, *map(str, words)], capture_output=True, text=True, cwd=cwd,
                          env={**os.environ, "TZ": "UTC", "LC_ALL": "C.UTF-8", **(env or {})},
                          timeout=2 * PATIENCE)


def boinccmd(daemon, *words):
    """Takes the password from the daemon's directory. Returns the output, or raises
    CalledProcessError."""
    done = run("--host", f"127.0.0.1:{daemon.port}", "--dir", daemon.dir, *words)
    done.check_returncode()
    return done.stdout


class Boinccmd:
    """boinccmd for one daemon. Calling it returns the output of a command that must succeed."""

    def __init__(self, daemon):
        self.options = ["--host", f"127.0.0.1:{daemon.port}", "--passwd", daemon.password]

    def __call__(self, *words):
        done = run(*self.options, *words)
        assert done.returncode == 0, f"{words} exited with {done.returncode}: {done.stderr}"
        return done.stdout

    def json(self, *words):
        return json.loads(self("--json", *words))

    def fail(self, *words):
        """The exit status and the message of a command that must fail."""
        done = run(*self.options, *words)
        assert done.returncode > 0 and done.stderr, f"{words}: {done}"
        return done.returncode, done.stderr
