"""Runs the trials, one at a time. trial.sh has systemd start this inside the virtual machine."""
import sys
import unittest
from pathlib import Path

import machine
from run import flatten, run_one

sys.stdout = sys.stderr = open("/dev/console", "w", buffering=1)
machine.sh("systemctl start multi-user.target")
machine.prepare()
found = flatten(unittest.defaultTestLoader.discover(str(Path(__file__).parent)))
tests = [test for test in found if not sys.argv[1:] or any(word in test.id() for word in sys.argv[1:])]
passed = 0
for test, result, seconds in map(run_one, tests):
    faults = result.errors + result.failures + result.skipped
    passed += not faults
    print(f"{'FAILED' if faults else 'ok':7} {seconds:5.0f} s  {test.id()}")
    for _, text in faults:
        print(text, machine.attempt("journalctl -n 30 -o cat -u 'gleaner*' -u boinc-client").stdout)
print("All passed" if tests and passed == len(tests) else f"{passed} of {len(tests)} passed")
