#!/usr/bin/env python3
"""Times the view of all hosts, in Chromium, with 50 daemons on loopback. One is Debian's BOINC, one
is frozen and one has 10,000 tasks. They run in a namespace with no other network.

    tests/system/many_hosts.py [DIRECTORY FOR SCREENSHOTS]
"""
import contextlib
import os
import signal
import statistics
import sys
import time
from pathlib import Path

from harness import SystemTest, wait_until
from harness.browser import Browser
from harness.control import Boinccmd, run
from harness.peer import become_boinc, enter_seal, seal_command, unpack_peer

HOSTS, TASKS, RUNS = 50, 10000, 5
# Does something, and gives the milliseconds until the page has that many elements of a kind.
TIME = """const [done] = arguments, start = performance.now();
    %s;
    new MutationObserver((changes, observer) => {
      if (document.querySelectorAll("%s").length >= %d) {
        observer.disconnect();
        done(performance.now() - start);
      }
    }).observe(document.body, { subtree: true, childList: true, attributes: true });"""


def cpu_seconds(process="[0-9]*"):
    """Of one process, or of all in the namespace but this program, which is its first."""
    seconds = 0
    for thread in set(Path("/proc").glob(f"{process}/task/*/schedstat")) - set(Path("/proc/1").glob("task/*/schedstat")):
        with contextlib.suppress(OSError):
            seconds += int(thread.read_text().split()[0]) / 1e9
    return seconds


def resident_megabytes(daemon):
    return int(Path(f"/proc/{daemon.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20


def report(what, milliseconds):
    print(f"{what}: first {milliseconds[0]:.0f} ms, median {statistics.median(milliseconds):.0f} ms,"
          f" longest {max(milliseconds):.0f} ms", flush=True)


class Lab(SystemTest):
    def host(self, tasks, is_boinc=False):
        project = self.mock_project(name="Primes")
        for number in range(tasks):
            project.add_task(f"primes_{number}", "sleep 3600", workunit={"rsc_fpops_est": 3.6e12})
        daemon = self.daemon(project, start=False, options={"dont_contact_ref_site": 1})
        daemon.tasks_due, daemon.address = tasks, f"127.0.0.1:{daemon.port}"
        return (become_boinc(daemon) if is_boinc else daemon).start()

    def start_hosts(self):
        self.manager, self.frozen = self.host(3), self.host(3)
        self.boinc, self.large = self.host(5, is_boinc=True), self.host(TASKS)
        self.addCleanup(self.boinc.kill)  # it would wait a minute for its apps
        self.others = [self.boinc, self.frozen, self.large, *(self.host(3) for _ in range(HOSTS - 4))]
        for host in self.others:
            wait_until(lambda: len(host.tasks()) == host.tasks_due and len(host.running()) == 2, "tasks")
            Boinccmd(self.manager)("--add_host", host.address, host.password, "unencrypted")
        self.frozen.process.send_signal(signal.SIGSTOP)
        self.addCleanup(self.frozen.process.send_signal, signal.SIGCONT)
        self.browser = Browser(self.directory())
        self.addCleanup(self.browser.close)
        self.browser.start()
        self.browser.emulate(1200, 900, "light")

    def time_page(self, action, selector, count):
        return self.browser.command("/execute/async", script=TIME % (action, selector, count), args=[])

    def time_view(self):
        """The managing daemon has just started, so it has no connection and no earlier answer."""
        self.manager.restart()
        self.browser.go("about:blank")
        self.browser.go(Boinccmd(self.manager).json("--web")["url"])
        self.browser.wait_text("primes_0")
        time.sleep(2)  # for Chromium to finish loading the page
        self.idle_megabytes, before = resident_megabytes(self.manager), cpu_seconds()
        shown = self.time_page("location.hash = 'hosts'", "td:nth-child(2) .figure", HOSTS - 1)
        return shown, 1000 * (cpu_seconds() - before)

    def time_action(self):
        self.browser.command("/refresh")
        self.browser.find("//td")
        press = "[...document.querySelectorAll('button')].find(each => each.innerText === 'Pause').click()"
        return self.time_page(press, ".outcome.good", HOSTS - 1)

    def time_boinccmd(self):
        (self.tmp / "hosts").write_text("".join(
            f"{host.address} {host.password}\n" for host in self.others if host is not self.frozen))
        start = time.monotonic()
        run("--hosts", self.tmp / "hosts", "--status").check_returncode()
        return 1000 * (time.monotonic() - start)

    def photograph(self, directory):
        for name, *screen in (("phone", 380, 1500, "dark"), ("desktop", 1200, 640, "light")):
            self.browser.emulate(*screen)
            (directory / f"hosts-{name}.png").write_bytes(self.browser.screenshot())

    def measure(self):
        self.start_hosts()
        shown, spent = zip(*(self.time_view() for _ in range(RUNS)))
        report("All hosts that answer are shown", shown)
        report("The CPU time of all daemons and Chromium for that", spent)
        before = cpu_seconds(self.manager.process.pid)
        time.sleep(20)
        print(f"The managing daemon, with the view open: {5 * (cpu_seconds(self.manager.process.pid) - before):.1f}% of a core,"
              f" {resident_megabytes(self.manager) - self.idle_megabytes:.1f} MB more memory")
        if sys.argv[1:]:
            self.photograph(Path(sys.argv[1]))
        report("All of them have paused and said so", [self.time_action() for _ in range(RUNS)])
        self.browser.wait_text(f"failed on {self.frozen.address}")
        print(self.browser.run("return document.querySelector('.hosts [role=status]').innerText"))
        report("boinccmd --hosts --status on them", [self.time_boinccmd() for _ in range(RUNS)])


def main():
    if not os.environ.get("GLEANER_TEST_SEALED"):
        environment = {**os.environ, "GLEANER_TEST_SEALED": "1", "GLEANER_TEST_PEER": str(unpack_peer())}
        os.execvpe("unshare", [*seal_command(), sys.executable, *sys.argv], environment)
    enter_seal()
    Lab("measure").debug()


if __name__ == "__main__":
    main()
