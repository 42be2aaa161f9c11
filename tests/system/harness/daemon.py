"""A daemon in a directory of its own, and its control port."""
import contextlib
import hashlib
import os
import re
import shutil
import signal
import socket
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

from .base import BUILD, PATIENCE, Port, to_xml, wait_until

# Tests must not depend on what else the machine is doing, or on how full its disk is.
STEADY_PREFS = dict(run_on_batteries=1, run_if_user_active=1, run_gpu_if_user_active=1,
                    suspend_cpu_usage=0, niu_suspend_cpu_usage=0, disk_min_free_gb=0,
                    disk_max_used_pct=100, disk_interval=1)
STEADY_OPTIONS = dict(ncpus=2, no_gpus=1, skip_cpu_benchmarks=1, no_priority_change=1,
                      report_results_immediately=1, dont_use_docker=1)
# What sys/class/input/*/device/capabilities/ev holds for each kind of staged device.
KEYBOARD, GAME_PAD, POWER_BUTTON = "120013", "20000b", "3"


class Rpc:
    """One GUI RPC connection, logged in if a password is given. Unless `extended` is false, it
    asks for Gleaner's additions to BOINC's replies."""

    extended = True

    def __init__(self, port, password=None, extended=True):
        self.extended = extended
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE)
        if password is not None:
            nonce = self.call("auth1").findtext("nonce")
            self.call("auth2", nonce_hash=hashlib.md5((nonce + password).encode()).hexdigest())

    def raw(self, body):
        """Sends the inside of a request, and returns the reply's text."""
        request = f"<boinc_gui_rpc_request>\n{body}</boinc_gui_rpc_request>\n\3"
        self.socket.sendall(request.encode())
        reply = bytearray()
        while not reply.endswith(b"\3"):
            part = self.socket.recv(1 << 20)
            if not part:
                raise ConnectionError("the daemon hung up")
            reply += part
        return reply[:-1].decode(errors="replace")

    def call(self, operation, /, **fields):
        """Returns the reply's root element."""
        return ET.fromstring(self.raw(to_xml({operation: fields, "extended": self.extended or None})))

    def close(self):
        self.socket.close()


class Daemon:
    """`options` and `log_flags` go in cc_config.xml, `prefs` in global_prefs_override.xml.

    They are laid over the steady values above; None takes one of those out.
    """

    def __init__(self, directory, options=None, log_flags=None, prefs=None, flags=(), env=None):
        self.dir, self.flags = directory, list(flags)
        self.root = directory.with_suffix(".root")  # of /sys, /proc and /dev, as its sensors see them
        self.env = {**os.environ, "GLEANER_SYSTEM_ROOT": str(self.root), **(env or {})}
        self.log_path = directory.with_suffix(".log")
        self.reservation = Port()
        self.port = self.reservation.number
        self.password = "password"
        self.process = self.connection = None
        self.program, self.popen = BUILD / "client/gleaner", {}
        self.write("gui_rpc_auth.cfg", self.password)
        (self.dir / "gui_rpc_auth.cfg").chmod(0o600)
        self.write_config(options, log_flags)
        self.write_prefs(prefs)

    def write(self, name, content):
        (self.dir / name).parent.mkdir(parents=True, exist_ok=True)
        (self.dir / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def stage(self, files):
        """Puts files where the daemon's sensors look, as in {"proc/self/cgroup": "0::/"}."""
        for name, content in files.items():
            self.write(self.root / name, content if isinstance(content, bytes) else f"{content}\n")

    def write_config(self, options=None, log_flags=None):
        config = {"log_flags": log_flags, "options": {**STEADY_OPTIONS, **(options or {})}}
        self.write("cc_config.xml", to_xml({"cc_config": config}))

    def write_prefs(self, prefs=None):
        self.write("global_prefs_override.xml",
                   to_xml({"global_preferences": {**STEADY_PREFS, **(prefs or {})}}))

    def project_dir(self, url):
        return self.dir / "projects" / re.sub(r"[^\w.-]", "_", url.split("://")[1].rstrip("/"))

    def add_account(self, url, key):
        """Attaches at the next start."""
        self.write(f"account_{self.project_dir(url).name}.xml",
                   to_xml({"account": {"master_url": url, "authenticator": key}}))

    def leave_root(self):
        """Has it run as a user of its own if the tests run as root, whom no mode or limit binds."""
        if os.geteuid() == 0:
            user = 100000 + self.port
            self.dir.parent.chmod(0o777)
            self.program = shutil.copy(self.program, self.dir.with_suffix(".program"))
            self.popen = dict(user=user, group=user, extra_groups=[])
            subprocess.run(["chown", "-hR", f"{user}:{user}", self.dir], check=True)
        return self

    def command(self):
        return [self.program, "--dir", self.dir, "--gui_rpc_port", str(self.port),
                "--no_info_fetch", *self.flags]

    def launch(self, *flags):
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen([*self.command(), *flags], stdin=subprocess.DEVNULL,
                                            stdout=log, stderr=log, env=self.env, **self.popen)
        return self.process

    def run_through(self, *flags):
        """Runs the daemon until it exits by itself, and returns the status."""
        return self.launch(*flags).wait(PATIENCE)

    def start(self):
        self.launch()
        self.connection = wait_until(self._connect, "the control port")
        return self

    def _connect(self):
        assert self.process.poll() is None, f"the daemon exited with {self.process.returncode}"
        with contextlib.suppress(ConnectionRefusedError):
            return Rpc(self.port, self.password)

    def stop(self, number=signal.SIGTERM):
        """Returns the exit status."""
        if self.connection:
            self.connection.close()
        self.process.send_signal(number)
        return self.process.wait(PATIENCE)

    def kill(self):
        self.stop(signal.SIGKILL)

    def restart(self):
        status = self.stop()
        assert status == 0, f"the daemon exited with {status}"
        return self.start()

    def close(self):
        """Fails the test if the daemon has crashed or does not exit cleanly."""
        try:
            if self.process and self.process.returncode is None:
                status = self.stop()
                assert status == 0, f"the daemon exited with {status}"
        finally:
            if self.process:
                self.kill()
            self.kill_apps()
            self.reservation.close()

    def kill_apps(self):
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if os.readlink(entry / "cwd").startswith(f"{self.dir.resolve()}/slots/"):
                    os.kill(int(entry.name), signal.SIGKILL)

    def rpc(self, operation, /, **fields):
        return self.connection.call(operation, **fields)

    def do(self, operation, /, **fields):
        """An operation that must succeed."""
        reply = self.rpc(operation, **fields)
        assert reply.find("success") is not None, ET.tostring(reply, "unicode")

    def attach(self, project):
        self.do("project_attach", project_url=project.url, authenticator=project.key)

    def update(self, project):
        self.do("project_update", project_url=project.url)

    def log(self):
        """All that the daemon has printed, over all its starts."""
        return self.log_path.read_text(errors="replace") if self.log_path.exists() else ""

    def log_lines(self, pattern):
        return [line for line in self.log().splitlines() if re.search(pattern, line)]

    def wait_log(self, pattern):
        return wait_until(lambda: self.log_lines(pattern), f"/{pattern}/ in the log")

    def projects(self):
        """Each project's <project>, by master URL."""
        return {project.findtext("master_url"): project
                for project in self.rpc("get_project_status").iter("project")}

    def tasks(self):
        """Each task's <result>, by name."""
        return {task.findtext("name"): task for task in self.rpc("get_results").iter("result")}

    def running(self):
        return {name: task for name, task in self.tasks().items()
                if task.findtext(".//active_task_state") == "1" and int(task.findtext(".//pid"))}

    def wait_running(self, name):
        return wait_until(lambda: self.running().get(name), f"{name} to run")

    def wait_no_tasks(self):
        wait_until(lambda: not self.tasks(), "the last task to be acknowledged")

    def notices(self):
        return [notice.findtext("description").strip()
                for notice in self.rpc("get_notices", seqno=0).iter("notice")
                if notice.findtext("seqno") != "-1"]

    def pid(self, name):
        """Of a task, once it runs."""
        return int(self.wait_running(name).findtext(".//pid"))

    def slot(self, name):
        """A task's directory, once it runs."""
        return self.dir / "slots" / self.wait_running(name).findtext(".//slot")

    def release(self, name, gate="go"):
        """Lets a running task past the `await` in its script."""
        (self.slot(name) / gate).touch()
