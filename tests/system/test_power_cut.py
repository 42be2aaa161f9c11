"""A copy of a mounted disk image holds only what has reached the disk, as after a power cut."""
import random
import shutil
import signal
import subprocess
import time
import unittest

from harness import SystemTest


def succeeds(*command):
    return shutil.which(command[0]) and subprocess.run(command, capture_output=True).returncode == 0


class PowerCut(SystemTest):
    def mount(self, image, directory):
        if not succeeds("mount", "-o", "loop,commit=1", image, directory):
            raise unittest.SkipTest("mounting a disk image needs root and a loop device")

    def test_no_result_is_lost_or_wrong(self):
        chance, project, tasks = random.Random(1), self.mock_project(), {}
        for number in range(30):
            tasks[f"t{number}"] = project.add_task(
                f"t{number}", f"sleep {chance.uniform(0.1, 0.6):.2f} copy in out",
                inputs={"in": f"t{number}" * 2000}, outputs=["out"])

        def resend_lost(hit):
            with project.lock:
                project.waiting[:] = [task for name, task in tasks.items() if name not in project.reports
                                      and f"<name>{name}</name>".encode() not in hit.body]

        project.routes["cgi"] = resend_lost
        daemon = self.daemon(project, start=False, options={"ncpus": 3})
        image, copy = self.tmp / "image", self.tmp / "copy"
        if not succeeds("mkfs.ext4", "-d", daemon.dir, image, "32M"):
            raise unittest.SkipTest("mkfs.ext4 is missing")
        self.mount(image, daemon.dir)
        self.addCleanup(succeeds, "umount", "--lazy", daemon.dir)
        for _ in range(6):
            daemon.start().update(project)
            time.sleep(chance.uniform(0.05, 1.5))
            daemon.process.send_signal(signal.SIGSTOP)
            daemon.kill_apps()
            daemon.kill()
            shutil.copy(image, copy)
            daemon.kill_apps()
            succeeds("umount", "--lazy", daemon.dir)
            copy.replace(image)
            self.mount(image, daemon.dir)
        daemon.start().update(project)
        for name in tasks:
            self.assertEqual(project.wait_report(name).state, 5)
            self.assertEqual(project.uploads[f"{name}_out"], name.encode() * 2000)
        self.assertEqual(daemon.stop(), 0)
        self.assertEqual(daemon.log_lines("damaged|ignored"), [])
