#!/usr/bin/env python3
"""Runs the system tests: every test_*.py in this directory, several tests at a time.

    tests/system/run.py [WORD]...   only the tests whose full name holds one of the words
    tests/system/run.py --windows [WORD]...   instead those in windows/, which need Wine

GLEANER_BUILD names the build directory (default build/obj), and GLEANER_TEST_JOBS says how many
tests run at once. A test is skipped if the machine lacks what it needs, such as a browser; with
GLEANER_TEST_NO_SKIPS=1, as in CI, it fails instead. The tests that drive a browser are slow, and are
left to the build without sanitizers.
"""
import os
import sys
import time
import unittest
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from pathlib import Path

sys.dont_write_bytecode = True

from harness import sanitizers  # noqa: E402
from harness.page import PageTest  # noqa: E402


def flatten(suite):
    for item in suite:
        yield from flatten(item) if isinstance(item, unittest.TestSuite) else [item]


def run_one(test):
    result, began = unittest.TestResult(), time.monotonic()
    test.run(result)
    if os.environ.get("GLEANER_TEST_NO_SKIPS") == "1":
        result.failures += [(case, f"It may not be skipped: {reason}\n") for case, reason in result.skipped]
        result.skipped.clear()
    return test, result, time.monotonic() - began


def lane_of(test):
    if isinstance(test, PageTest):
        return "browser"
    return "podman" if test.id().startswith("test_containers.") or "podman" in test.id() else "others"


def submit(tests, pools):
    """The page's tests share one browser, so they run one at a time. Podman needs so much CPU time that the
    daemon would give up its trial on a crowded host, so its tests wait for the others."""
    def futures_of(lane, function):
        return [pools[lane].submit(function, test) for test in tests if lane_of(test) == lane]

    def run_later(test):
        wait(others)
        return run_one(test)

    others = futures_of("others", run_one)
    return others + futures_of("browser", run_one) + futures_of("podman", run_later)


def main(words):
    directory = Path(__file__).resolve().parent
    if words[:1] == ["--windows"]:
        directory, words = directory / "windows", words[1:]
    found = flatten(unittest.defaultTestLoader.discover(str(directory)))
    tests = [test for test in found if not words or any(word in test.id() for word in words)]
    if sanitizers.are_built_in():
        tests = [test for test in tests if not isinstance(test, PageTest)]
    counts = {"ok": 0, "FAILED": 0, "skipped": 0}
    failures = []  # printed last, where a reader of a long or clipped log looks
    pools = {"browser": ThreadPoolExecutor(1), "podman": ThreadPoolExecutor(2),
             "others": ThreadPoolExecutor(int(os.environ.get("GLEANER_TEST_JOBS", 10)))}
    try:
        for future in as_completed(submit(tests, pools)):
            test, result, seconds = future.result()
            verdict = "FAILED" if not result.wasSuccessful() else "skipped" if result.skipped else "ok"
            counts[verdict] += 1
            print(f"{verdict:7} {seconds:5.1f} s  {test.id()}", flush=True)
            for _, reason in result.skipped:
                print(reason, flush=True)
            if verdict == "FAILED":
                print(getattr(test, "evidence", ""), flush=True)
                failures += [f"{text}FAIL: {case.id()}" for case, text in result.errors + result.failures]
    finally:
        for pool in pools.values():
            pool.shutdown(wait=False, cancel_futures=True)
        for failure in failures:
            print(failure)
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['ok']} passed, {counts['FAILED']} failed{skipped}")
    return 1 if counts["FAILED"] or not tests else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
