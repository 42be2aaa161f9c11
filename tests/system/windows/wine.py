"""The Windows daemon under Wine. win_build/build.sh makes the prefix and starts Wine.

GLEANER_WINDOWS_BUILD names the Windows build (default build/windows). The projects run on Linux.
"""
import contextlib
import os
import shutil
import subprocess
import tempfile
import threading
from pathlib import Path

from harness import PATIENCE, SOURCE, Daemon, Rpc, SystemTest, wait_until

BUILD = Path(os.environ.get("GLEANER_WINDOWS_BUILD", SOURCE / "build/windows")).resolve()
HELPERS = BUILD / "tests/system/windows"
PREFIX = Path(os.environ["WINEPREFIX"])
GLEANER = BUILD / "client/gleaner.exe"

for driver in HELPERS.glob("*.dll"):  # with nothing in their environment they have no card
    shutil.copyfile(driver, PREFIX / "drive_c/windows/system32" / driver.name.lower())


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def attempt(*words):
    """The output goes to files, since Wine hands its own descriptors on to a detached process."""
    with tempfile.TemporaryFile("w+", errors="replace") as out, \
            tempfile.TemporaryFile("w+", errors="replace") as errors:
        done = subprocess.run(["wine", *map(str, words)], stdin=subprocess.DEVNULL, stdout=out,
                              stderr=errors, timeout=PATIENCE)
        out.seek(0)
        errors.seek(0)
        done.stdout, done.stderr = out.read(), errors.read()
        return done


def wine(*words):
    """Runs a program that must succeed, and returns its output."""
    done = attempt(*words)
    assert done.returncode == 0, f"{words} exited with {done.returncode}: {done.stderr}"
    return done.stdout


def mock_gpus(cuda=(), opencl=(), faults=""):
    """As harness.mock_gpus."""
    return {"WINEDLLOVERRIDES": f"{os.environ.get('WINEDLLOVERRIDES', '')};opencl=n",
            "GPU_MOCK_CUDA": "".join(f"{line}\n" for line in cuda),
            "GPU_MOCK_OPENCL": "".join(f"{line}\n" for line in opencl), "GPU_MOCK_FAULTS": faults}


class WindowsDaemon(Daemon):
    def arguments(self):
        return ["--dir", windows_path(self.dir), "--gui_rpc_port", str(self.port),
                "--no_info_fetch", *self.flags]

    def command(self):
        return ["wine", GLEANER, *self.arguments()]

    def stop(self, number=None):
        """With no signal, it is asked to quit."""
        if number:
            return super().stop(number)
        self.do("quit")
        self.connection.close()
        return self.process.wait(PATIENCE)

    def boinccmd(self, *words):
        return wine(BUILD / "client/boinccmd/boinccmd.exe", "--host", f"127.0.0.1:{self.port}",
                    "--passwd", self.password, *words)

    def app_processes(self):
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (os.readlink(entry / "cwd").startswith(f"{self.dir.resolve()}/slots/")
                        and b"conhost" not in (entry / "cmdline").read_bytes()):
                    found.append(int(entry.name))
        return found


class Service(WindowsDaemon):
    """A prefix has room for one, so it waits for the last to be closed."""

    room = threading.RLock()

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.installed = False
        self.room.acquire()

    def start(self):
        if self.installed:
            wine("net", "start", "Gleaner")
        else:
            wine(GLEANER, "--install_service", *self.arguments())
        self.installed = True
        self.connection = wait_until(self._connect, "the control port")
        return self

    def _connect(self):
        with contextlib.suppress(ConnectionRefusedError):
            return Rpc(self.port, self.password)

    def stop(self, number=None):
        self.connection.close()
        wine("net", "stop", "Gleaner")
        wait_until(lambda: "STOPPED" in wine("sc", "query", "Gleaner"), "the service to stop")
        return 0

    def close(self):
        try:
            if self.installed:
                wine(GLEANER, "--remove_service")
        finally:
            self.room.release()
            super().close()

    def log(self):
        path = self.dir / "stdoutdae.txt"
        return path.read_text(errors="replace") if path.exists() else ""


class WindowsTest(SystemTest):
    """Every data directory has spaces in its name, and letters that no one code page has."""

    daemon_class = WindowsDaemon

    def daemon_directory(self):
        directory = self.directory() / "Données de Пётр 数据"
        directory.mkdir()
        return directory

    def mock_project(self, **options):
        """Its tasks' scripts are for windows/script_app.c."""
        project = super().mock_project(**options)
        project.program = (HELPERS / "script_app.exe").read_bytes()
        return project

    def demo_project(self, **options):
        return super().demo_project(windows_apps=BUILD / "demo/apps", **options)
