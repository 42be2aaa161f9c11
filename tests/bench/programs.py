"""A trial's two programs, the demo project and a daemon, and what can be seen of them."""
import contextlib
import itertools
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

T = TypeVar("T")

PATIENCE = 300
PORTS = itertools.count(20000)
# BOINC runs the helpers that it finds on its PATH, and some of them call outside hosts.
ENVIRONMENT = {"PATH": "/nonexistent", "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "")}
# Only what keeps the machine's state out of the figures, and lets several daemons run on it.
OPTIONS = {"skip_cpu_benchmarks": 1, "no_info_fetch": 1, "dont_contact_ref_site": 1,
           "allow_multiple_clients": 1, "dont_use_docker": 1}
PREFERENCES = {"run_on_batteries": 1, "run_if_user_active": 1, "run_gpu_if_user_active": 1,
               "suspend_cpu_usage": 0, "niu_suspend_cpu_usage": 0, "disk_min_free_gb": 0.001,
               "disk_max_used_pct": 100}


class Failure(Exception):
    """Why there is no figure, in words for the user."""


@dataclass(frozen=True)
class Contender:
    title: str
    path: Path

    @staticmethod
    def at(name: str, path: Path) -> "Contender":
        done = subprocess.run([path, "--version"], env=ENVIRONMENT, capture_output=True, text=True,
                              check=False)
        version = re.search(rf"(?:{name} )(\d[\d.]+)|^(\d[\d.]+)(?!.*{name})", done.stdout)
        if not version:
            raise Failure(f"{path} gives no version: {done.stderr.strip()}")
        return Contender(f"{name} {version[1] or version[2]}", path)


class Times(NamedTuple):
    """Of one task, by the wall clock."""
    sent: float
    began: float
    ended: float


class Costs(NamedTuple):
    """What a daemon has used, without its apps."""
    cpu_ms: float
    written_kb: float
    wakeups: float

    def since(self, before: "Costs") -> "Costs":
        return Costs(*(now - then for now, then in zip(self, before)))


def elements(values: Mapping[str, object]) -> str:
    return "".join(f"<{name}>{value}</{name}>\n" for name, value in values.items())


def figure_in(path: Path, name: str) -> int:
    """A line's number in a file of /proc; 0 if its thread has just ended."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        if found := re.search(rf"^{name}:\s*(\d+)", path.read_text(), re.M):
            return int(found[1])
    return 0


class Trial:
    """A fresh project and a fresh data directory. Leaving it ends and deletes both."""
    project: subprocess.Popen[bytes]
    daemon: subprocess.Popen[bytes]
    launched: float
    answered: float

    def __init__(self, contender: Contender, demo: Path, scratch: Path) -> None:
        self.contender, self.demo, self.port = contender, demo, next(PORTS)
        self.root = Path(tempfile.mkdtemp(dir=scratch))
        self.data, self.log, self.reports = (self.root / n for n in ("data", "log", "reports"))
        self.data.mkdir()
        self.log.touch()
        self.running: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> "Trial":
        return self

    def __exit__(self, *_: object) -> None:
        for process in reversed(self.running[:]):
            self.end(process)
        shutil.rmtree(self.root, ignore_errors=True)

    def spawn(self, output: Path, *command: object) -> subprocess.Popen[bytes]:
        with output.open("ab") as stream:
            process = subprocess.Popen(list(map(str, command)), cwd=self.data, env=ENVIRONMENT,
                                       stdin=subprocess.DEVNULL, stdout=stream, stderr=stream,
                                       start_new_session=True)
        self.running.append(process)
        return process

    def end(self, process: subprocess.Popen[bytes]) -> None:
        self.running.remove(process)
        process.terminate()
        try:
            process.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            process.kill()

    def fail(self, cause: str) -> Failure:
        tails = [line for path in (self.reports, self.log)
                 for line in path.read_text(errors="replace").splitlines()[-10:]]
        return Failure("\n  ".join([f"{self.contender.title}: {cause}", *tails]))

    def wait(self, what: str, condition: Callable[[], T | None], period: float = 0.1) -> T:
        deadline = time.monotonic() + PATIENCE
        while not (value := condition()):
            if any(process.poll() is not None for process in self.running):
                raise self.fail(f"a program exited before {what}")
            if time.monotonic() > deadline:
                raise self.fail(f"waited {PATIENCE} s for {what}")
            time.sleep(period)
        return value

    def begin(self, cores: int, **batch: float) -> None:
        """Starts the project with these options of gleaner-demo, and then the daemon."""
        batch = {"cpu": 0, "cuda": 0, "opencl": 0, "opencl_cpu": 0, "size": 1e-4, **batch}
        self.project = self.spawn(self.reports, self.demo, "--serve", self.data, "--times",
                                  *(f"--{name}={value}" for name, value in batch.items()))
        url, key = self.wait("the project", lambda: re.search(
            r"--project_attach (\S+) (\w+)\n", self.reports.read_text())).groups()
        options = {**OPTIONS, "ncpus": cores, "no_gpus": int(not batch["cuda"])}
        account = elements({"master_url": url, "authenticator": key})
        files = {
            "cc_config.xml": f"<cc_config>\n<options>\n{elements(options)}</options>\n</cc_config>",
            "global_prefs_override.xml":
                f"<global_preferences>\n{elements(PREFERENCES)}</global_preferences>",
            f"account_{url.split('/')[2].replace(':', '_')}.xml": f"<account>\n{account}</account>"}
        for name, text in files.items():
            (self.data / name).write_text(text + "\n")
        self.launch()

    def launch(self) -> None:
        self.launched = time.time()
        self.daemon = self.spawn(self.log, self.contender.path, "--dir", self.data,
                                 "--gui_rpc_port", self.port)

    def ask(self, operation: str) -> bytes | None:
        """The reply to a GUI RPC that needs no password, or None while the port is closed."""
        request = f"<boinc_gui_rpc_request>\n<{operation}/>\n</boinc_gui_rpc_request>\n\3"
        parts = [b""]
        try:
            with socket.create_connection(("127.0.0.1", self.port), PATIENCE) as connection:
                connection.sendall(request.encode())
                while not parts[-1].endswith(b"\3"):
                    parts.append(connection.recv(1 << 18))
                    if not parts[-1]:
                        raise self.fail(f"hung up on {operation}")
                self.answered = time.time()
        except ConnectionRefusedError:
            return None
        return b"".join(parts)

    def time_ms(self, operation: str, expected: bytes) -> float:
        asked = time.time()
        if expected not in (self.ask(operation) or b""):
            raise self.fail(f"no {expected.decode()} in the reply to {operation}")
        return (self.answered - asked) * 1000

    def starts(self) -> int:
        return self.log.read_bytes().count(b"Starting task")

    def times(self) -> list[Times]:
        """Of the reported tasks. Speed counts only while every answer is right."""
        text = self.reports.read_text()
        if re.search(r"^\w+: (wrong|failed)", text, re.M):
            raise self.fail("a task went wrong")
        return [Times(*map(float, found))
                for found in re.findall(r"sent (\S+), began (\S+), ended (\S+)\n", text)]

    def await_reports(self, count: int) -> list[Times]:
        self.wait(f"{count} reports", lambda: len(self.times()) >= count)
        return self.times()

    def costs(self) -> Costs:
        """The process's own count of bytes would include the apps that it has reaped."""
        threads = list(Path(f"/proc/{self.daemon.pid}/task").iterdir())
        process_clock = ~self.daemon.pid << 3 | 2  # what clock_getcpuclockid(3) gives on Linux
        return Costs(time.clock_gettime(process_clock) * 1000,
                     sum(figure_in(each / "io", "write_bytes") for each in threads) / 1000,
                     sum(figure_in(each / "status", "voluntary_ctxt_switches") for each in threads))

    def signal_all(self, number: int) -> None:
        """To the daemon and its apps: all that works in the data directory, but the project."""
        for place in Path("/proc").glob("[0-9]*/cwd"):
            pid = int(place.parent.name)
            with contextlib.suppress(OSError):
                if pid != self.project.pid and place.readlink().is_relative_to(self.data):
                    os.kill(pid, number)

    def memory_mb(self) -> float:
        return figure_in(Path(f"/proc/{self.daemon.pid}/status"), "VmRSS") * 1024 / 1e6
