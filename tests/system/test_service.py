"""What the daemon says to a service manager, and the relay that watches input for the service."""
import os
import signal
import socket
import subprocess
from pathlib import Path

from harness import PATIENCE, Rpc, SystemTest, built, wait_until
from harness.daemon import KEYBOARD, POWER_BUTTON


class Notifications(SystemTest):
    def listen(self, name=None):
        """Returns the environment of a daemon that this test supervises."""
        name = name or str(self.tmp / "notify")
        self.manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.addCleanup(self.manager.close)
        self.manager.bind(name.replace("@", "\0"))
        self.manager.settimeout(PATIENCE)
        return {"NOTIFY_SOCKET": name}

    def hear(self):
        return self.manager.recv(100).decode()

    def backlog(self):
        heard = []
        self.manager.setblocking(False)
        try:
            while True:
                heard.append(self.hear())
        except BlockingIOError:
            self.manager.settimeout(PATIENCE)
            return heard

    def test_ready_means_that_the_control_port_is_open(self):
        daemon = self.daemon(start=False, env=self.listen(f"@{self.tmp.name}"))
        daemon.process = subprocess.Popen(daemon.command(), env=daemon.env, stdout=subprocess.DEVNULL)
        self.assertEqual(self.hear(), "READY=1")
        Rpc(daemon.port, daemon.password).close()
        self.assertEqual(daemon.stop(), 0)
        self.assertEqual(self.backlog(), ["STOPPING=1"])

    def test_a_daemon_that_cannot_start_is_never_ready(self):
        daemon = self.daemon(start=False, env=self.listen())
        daemon.write("client_state.xml", "<client_state>\n<project>\n</client_state>\n")
        run = subprocess.run(daemon.command(), env=daemon.env, capture_output=True, timeout=PATIENCE)
        self.assertEqual((run.returncode, self.backlog()), (1, []))

    def test_an_idle_daemon_feeds_the_watchdog(self):
        self.daemon(env={**self.listen(), "WATCHDOG_USEC": "200000"})
        self.assertEqual([self.hear() for _ in range(4)], ["READY=1"] + ["WATCHDOG=1"] * 3)

    def test_a_busy_loop_feeds_it_no_sooner(self):
        daemon = self.daemon(env={**self.listen(), "WATCHDOG_USEC": "3600000000"})
        for _ in range(50):
            daemon.rpc("get_cc_status")
        self.assertEqual(self.backlog(), ["READY=1"])

    def test_another_processs_watchdog_is_left_alone(self):
        daemon = self.daemon(env={**self.listen(), "WATCHDOG_USEC": "1", "WATCHDOG_PID": "1"})
        daemon.rpc("get_cc_status")
        self.assertEqual(self.backlog(), ["READY=1"])

    def test_a_manager_that_does_not_read_holds_nothing_up(self):
        daemon = self.daemon(env={**self.listen(), "WATCHDOG_USEC": "1"})
        for _ in range(1000):
            daemon.rpc("get_cc_status")
        self.assertEqual(daemon.stop(), 0)

    def test_apps_do_not_inherit_the_managers_socket(self):
        project = self.mock_project()
        project.add_task("a", "await go")
        daemon = self.daemon(project, env={**self.listen(), "WATCHDOG_USEC": "3600000000"})
        environment = wait_until(Path(f"/proc/{daemon.pid('a')}/environ").read_bytes)
        self.assertIn(b"GLEANER_SLOT", environment)
        self.assertNotRegex(environment, b"NOTIFY_SOCKET|WATCHDOG_")


class Name(SystemTest):
    def name(self, daemon):
        return Path(f"/proc/{daemon.process.pid}/comm").read_text().strip()

    def test_on_the_usual_port_it_has_the_name_that_boinc_manager_looks_for(self):
        self.assertEqual(self.name(self.daemon()), "gleaner")
        alone = ["unshare", "-Urn", "sh", "-c", 'ip link set lo up && exec "$@"', ""]
        if subprocess.run([*alone, "true"], capture_output=True).returncode:
            self.skipTest("there is no network namespace to be had")
        daemon = self.daemon(start=False)
        daemon.port = 31416
        daemon.process = subprocess.Popen(alone + daemon.command(), env=daemon.env, stdout=subprocess.DEVNULL)
        wait_until(lambda: self.name(daemon) == "boinc", "the name")


class Relay(SystemTest):
    def plug_in(self, host, name, kind):
        host.stage({f"sys/class/input/{name}/device/capabilities/ev": kind})
        (host.root / "dev/input").mkdir(parents=True, exist_ok=True)
        os.mkfifo(host.root / "dev/input" / name)
        device = os.open(host.root / "dev/input" / name, os.O_RDWR)
        self.addCleanup(os.close, device)
        return device

    def relay(self, host, connection):
        process = subprocess.Popen([built("client/host/watch-input")], env=host.env, stdout=connection)
        connection.close()
        self.addCleanup(process.wait)
        self.addCleanup(process.send_signal, signal.SIGKILL)
        return process

    def test_a_daemon_that_may_not_read_the_keyboard_hears_of_keys(self):
        project = self.mock_project()
        project.add_task("a", "await go")
        daemon = self.daemon(project, start=False, prefs={"run_if_user_active": 0})
        daemon.stage({"sys/class/input/event0/device/capabilities/ev": KEYBOARD, "run/x": ""})
        host = self.daemon(start=False)  # the relay's view, in which the device can be opened
        keyboard = self.plug_in(host, "event0", KEYBOARD)
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(daemon.root / "run/gleaner-input"))
            listener.listen()
            listener.settimeout(PATIENCE)
            daemon.start()
            relay = self.relay(host, listener.accept()[0])
        daemon.wait_running("a")
        os.write(keyboard, bytes(24))
        daemon.wait_log("Suspending computation: computer is in use")
        self.assertFalse(daemon.log_lines("cannot be watched"))
        daemon.stop()
        self.assertEqual(relay.wait(PATIENCE), 0)

    def test_it_passes_on_no_key_and_finds_a_new_keyboard(self):
        host = self.daemon(start=False)
        ours, theirs = socket.socketpair()
        self.addCleanup(ours.close)
        ours.settimeout(PATIENCE)
        os.write(self.plug_in(host, "event0", KEYBOARD), b"secret" * 4)
        self.relay(host, theirs)
        self.assertEqual(ours.recv(100), b".")
        os.write(self.plug_in(host, "event1", KEYBOARD), b"secret" * 4)
        self.assertEqual(ours.recv(100), b".")

    def test_it_fails_where_it_can_see_nothing(self):
        host = self.daemon(start=False)
        self.plug_in(host, "event0", POWER_BUTTON)
        ours, theirs = socket.socketpair()
        self.addCleanup(ours.close)
        self.assertEqual(self.relay(host, theirs).wait(PATIENCE), 1)
