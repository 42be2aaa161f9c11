"""Makes a sanitizer's report fail the test that started the program, whatever became of the
program's output and exit status. Programs that were built without sanitizers take no notice."""
import os
import subprocess
import threading

from .base import BUILD

OPTIONS = {"ASAN_OPTIONS": "detect_leaks=1:quarantine_size_mb=8:malloc_context_size=12",
           "UBSAN_OPTIONS": "print_stacktrace=1"}

_current = threading.local()


class _Popen(subprocess.Popen):
    def __init__(self, *words, env=None, **options):
        if getattr(_current, "directory", None):
            env = {**(os.environ if env is None else env),
                   **{name: f"{value}:log_path={_current.directory}/sanitizer"
                      for name, value in OPTIONS.items()}}
        super().__init__(*words, env=env, **options)


subprocess.Popen = _Popen


def are_built_in():
    daemon = BUILD / "client/gleaner"
    return daemon.exists() and b"__asan_init" in daemon.read_bytes()


def report_to(directory):
    """For the programs that this thread starts, and their children."""
    _current.directory = directory


def assert_no_report():
    directory, _current.directory = _current.directory, None
    reports = [path.read_text(errors="replace") for path in sorted(directory.glob("sanitizer.*"))]
    # A program that a test kills while it exits leaves a note from the leak check, and no finding.
    findings = [text for text in reports if "ERROR: " in text or "runtime error" in text]
    assert not findings, "\n".join(findings)[:8000]
