"""What system tests are written with.

    class Example(SystemTest):
        def test_a_task_is_reported(self):
            project = self.mock_project()
            project.add_task("a", "await go write out hello", outputs=["out"])
            daemon = self.daemon(project)
            daemon.release("a")
            self.assertEqual(project.wait_report("a").exit_status, 0)
            self.assertEqual(project.uploads["a_out"], b"hello")

The script's commands are listed in tests/system/script_app.c. Tests run in threads of one process,
so they leave the environment and the current directory alone, and have no setUpClass. They wait
for conditions, never for a length of time.
"""
import shutil
import tempfile
import unittest
from pathlib import Path

from . import sanitizers
from .base import (BUILD, PATIENCE, SOURCE, Port, built, is_alive, number_in, process_state, to_xml,
                   wait_until)
from .daemon import Daemon, Rpc
from .demo import DemoProject
from .mock import MockProject, Response


def mock_gpus(cuda=(), opencl=(), faults=""):
    """The environment in which a daemon sees these devices and no others. tests/system/drivers/
    says how they are written."""
    return {"LD_LIBRARY_PATH": str(built("tests/system/drivers/libOpenCL.so.1").parent),
            "GPU_MOCK_CUDA": "".join(f"{line}\n" for line in cuda),
            "GPU_MOCK_OPENCL": "".join(f"{line}\n" for line in opencl), "GPU_MOCK_FAULTS": faults}


def signal_from_app(slot, channel, text):
    """Puts a message in a channel of the slot's shared memory, as its app would."""
    with open(slot / "boinc_mmap_file", "r+b") as segment:
        segment.seek(channel * 1024)
        segment.write(b"\1" + text.encode() + b"\0")


class SystemTest(unittest.TestCase):
    """Whatever these methods start is stopped when the test ends."""

    daemon_class = Daemon

    def setUp(self):
        self.tmp = Path(tempfile.mkdtemp(prefix="gleaner-test-"))
        self.certificates, self.daemons = [], []
        self.addCleanup(shutil.rmtree, self.tmp, ignore_errors=True)
        self.addCleanup(self._keep_evidence)
        sanitizers.report_to(self.tmp)
        self.addCleanup(sanitizers.assert_no_report)

    def _keep_evidence(self):
        tails = ["\n".join(daemon.log().splitlines()[-40:]) for daemon in self.daemons[-4:]]
        self.evidence = "".join(f"The end of a daemon's log:\n{tail}\n" for tail in tails)

    def directory(self):
        return Path(tempfile.mkdtemp(dir=self.tmp))

    def daemon_directory(self):
        return self.directory()

    def closed_port(self):
        """A port on loopback that refuses connections and that nothing else can be given."""
        port = Port()
        self.addCleanup(port.close)
        return port.number

    def _adopt(self, project):
        self.addCleanup(project.close)
        self.certificates.append(project.certificate)
        return project

    def mock_project(self, **options):
        return self._adopt(MockProject(**options))

    def demo_project(self, **options):
        return self._adopt(DemoProject(self.directory(), **options))

    def daemon(self, *projects, start=True, **options):
        """A daemon that is attached to `projects`, and trusts every project made so far."""
        daemon = self.daemon_class(self.daemon_directory(), **options)
        self.daemons.append(daemon)
        self.addCleanup(daemon.close)
        if any(self.certificates):
            daemon.write("ca-bundle.crt", "".join(self.certificates))
        for project in projects:
            daemon.add_account(project.url, project.key)
        return daemon.start() if start else daemon

    def assert_starts_as_the_same_host(self, daemon, project):
        before = len(project.requests)
        seqno = max(int(request.findtext("rpc_seqno")) for request in project.requests)
        daemon.start().update(project)
        request = project.wait_requests(before + 1)
        self.assertEqual(request.findtext("hostid"), "1")
        self.assertGreater(int(request.findtext("rpc_seqno")), seqno)
        self.assertEqual(request.findtext("host_info/host_cpid"),
                         project.requests[0].findtext("host_info/host_cpid"))
