"""The demo, its project and its apps."""
import hashlib
import os
import re
import signal
import ssl
import subprocess
import urllib.request
import xml.etree.ElementTree as ET
from pathlib import Path

from harness import PATIENCE, SystemTest, built, is_alive, mock_gpus, wait_until
from harness.containers import need_podman

CARDS = ["1 8.6 24 20 First", "2 8.6 24 23 Second"]


class Apps(SystemTest):
    def on_cards(self, project, faults="", **options):
        return self.daemon(project, options={"no_gpus": 0, **options}, env=mock_gpus(CARDS, [], faults))

    def check_resumes(self, project, daemon, name):
        slot = daemon.slot(name)
        wait_until((slot / "checkpoint").exists, "a checkpoint")
        daemon.restart()
        wait_until(lambda: "Resuming after step" in (slot / "stderr.txt").read_text(), "the resumption")
        self.assertEqual(project.wait_verdicts(1), {name: "right"})

    def need_opencl_on_the_cpu(self):
        built("demo/apps/vectors")
        found = subprocess.check_output([built("client/gleaner"), "--detect_gpus", "OpenCL"])
        if b"<type>CPU</type>" not in found:
            self.skipTest("OpenCL has no driver for the CPU")

    def test_a_batch_is_fetched_computed_and_checked(self):
        project = self.demo_project(cpu=3)
        daemon = self.daemon(project)
        self.assertEqual(project.wait_verdicts(3), {f"cpu_{n}": "right" for n in (1, 2, 3)})
        self.assertIn("664,579 primes", project.output.read_text())  # those below ten million
        daemon.wait_no_tasks()
        wait_until(lambda: not any(daemon.dir.glob("slots/*/*")), "the slots to be cleared")
        wait_until(lambda: not any(daemon.project_dir(project.url).glob("cpu_*")), "files to go")

    def test_tasks_share_inputs_and_give_their_times(self):
        project = self.demo_project(cpu=3, problems=1, ballast=1.5, times=True)
        daemon = self.daemon(project)
        self.assertEqual(project.wait_verdicts(3), {f"cpu_{n}": "right" for n in (1, 2, 3)})
        self.assertEqual(sorted(line.split()[-1] for line in daemon.log_lines("Finished download")),
                         ["ballast", "cpu_1_in", "primes"])
        times = re.findall(r"sent (\S+), began (\S+), ended (\S+)", project.output.read_text())
        self.assertEqual([float(a) < float(b) < float(c) for a, b, c in times], [True] * 3)

    def test_the_cpu_app_resumes(self):
        project = self.demo_project(cpu=1, pause=0.4)
        self.check_resumes(project, self.daemon(project), "cpu_1")

    def test_the_cuda_app_resumes_on_its_assigned_card(self):
        project = self.demo_project(cpu=0, cuda=1, pause=0.4)
        self.check_resumes(project, self.on_cards(project, ignore_nvidia_dev=0), "cuda_1")
        self.assertRegex(project.output.read_text(), "314,159,053 grid points.*; Second")

    def test_the_opencl_app_resumes(self):
        self.need_opencl_on_the_cpu()
        project = self.demo_project(cpu=0, opencl_cpu=1, pause=0.4)
        self.check_resumes(project, self.daemon(project, options={"no_gpus": 0}), "opencl_cpu_1")

    def test_the_vector_job_finishes_twenty_times_of_twenty(self):
        self.need_opencl_on_the_cpu()
        project = self.demo_project(cpu=0, opencl_cpu=20)
        self.daemon(project, options={"no_gpus": 0, "ncpus": 2})
        self.assertEqual(list(project.wait_verdicts(20, 4 * PATIENCE).values()), ["right"] * 20)

    def test_a_wrong_answer_is_caught(self):
        project = self.demo_project(cpu=0, cuda=1)
        self.on_cards(project, "cuLaunchKernel:wrong")
        self.assertEqual(project.wait_verdicts(1), {"cuda_1": "wrong"})


class Pages(SystemTest):
    def setUp(self):
        super().setUp()
        self.project = self.demo_project(cpu=1)
        context = ssl.create_default_context(cadata=self.project.certificate)
        self.web = urllib.request.build_opener(urllib.request.ProxyHandler({}),
                                               urllib.request.HTTPSHandler(context=context))

    def get(self, path, body=None, headers=None):
        request = urllib.request.Request(self.project.url + path, body and body.encode(), headers or {})
        with self.web.open(request, timeout=PATIENCE) as reply:
            return reply.read()

    def xml(self, *request):
        return ET.fromstring(self.get(*request))

    def schedule(self, key, more=""):
        return self.xml("scheduler", f"<scheduler_request><authenticator>{key}</authenticator>"
                        f"<host_info/><cpu_req_secs>1</cpu_req_secs>{more}</scheduler_request>")

    def test_a_manager_makes_and_finds_an_account(self):
        self.assertEqual(self.xml("get_project_config.php").findtext("master_url"), self.project.url)
        login = "email_addr=a%40b.example&passwd_hash=" + hashlib.md5(b"secret").hexdigest()
        self.assertEqual(self.xml(f"lookup_account.php?{login}").findtext("error_num"), "-136")
        key = self.xml(f"create_account.php?{login}&user_name=A%26B").findtext("authenticator")
        self.assertEqual(self.xml(f"lookup_account.php?{login}").findtext("authenticator"), key)
        self.assertEqual(self.xml(f"lookup_account.php?{login}0").findtext("error_num"), "-206")
        self.assertEqual(self.schedule(key).findtext("user_name"), "A&B")
        self.assertIn("account key", self.schedule("wrong").findtext("message"))

    def test_a_download_is_resumed(self):
        self.assertEqual(self.get("download/primes", None, {"Range": "bytes=100-"}),
                         built("demo/apps/primes").read_bytes()[100:])

    def test_a_lost_job_is_sent_again(self):
        held = "<other_results><other_result><name>cpu_1</name></other_result></other_results>"
        self.assertEqual([self.schedule(self.project.key, more).findtext("result/name")
                          for more in ("", held, "")], ["cpu_1", None, "cpu_1"])

    def test_an_upload_is_resumed(self):
        def upload(offset, data):
            return self.xml("file_upload_handler", "<data_server_request>\n<file_upload>\n"
                            "<file_info>\n<name>cpu_1_out</name>\n</file_info>\n<nbytes>10</nbytes>\n"
                            f"<offset>{offset}</offset>\n<data>\n{data}").findtext("status")

        self.schedule(self.project.key)
        self.assertEqual([upload(0, "6645"), upload(5, "9 CPU")], ["1", "1"])
        size = "<data_server_request><get_file_size>cpu_1_out</get_file_size></data_server_request>"
        self.assertEqual(self.xml("file_upload_handler", size).findtext("file_size"), "4")
        self.assertEqual(upload(4, "79 CPU"), "0")
        self.schedule(self.project.key, "<result><name>cpu_1</name><state>5</state>"
                      "<exit_status>0</exit_status></result>")
        self.assertEqual(self.project.wait_verdicts(1), {"cpu_1": "right"})


class Tour(SystemTest):
    def start(self, *words, cards=(), faults=""):
        self.scratch = self.directory()
        process = subprocess.Popen(
            [built("demo/gleaner-demo"), "--size", "0.01", "--cpu", "1", "--container", "0", *words],
            encoding="utf-8",
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            env={**os.environ, **mock_gpus(cards, [], faults), "TMPDIR": str(self.scratch)})
        self.addCleanup(process.communicate)
        self.addCleanup(process.terminate)
        return process

    def finish(self, process, status):
        output = process.communicate(timeout=PATIENCE)[0]
        self.assertEqual(process.returncode, status, output)
        self.assertEqual(list(self.scratch.iterdir()), [])
        return output

    def test_it_uses_the_gpus_and_podman_and_names_the_rest(self):
        need_podman()
        output = self.finish(self.start("--container", "1", cards=CARDS), 0)
        self.assertRegex(output, r"Containers +Podman \d[\s\S]*container_1 +314,159,053 grid points")
        self.assertRegex(output, r"CUDA +2 x First, 20.0 of 24.0 GB free")
        self.assertEqual(re.findall(r"- (\w.*\w) +not used", output),
                         ["OpenCL on a GPU", "OpenCL on the CPU"])
        self.assertIn("4 of 4 results are right", output)

    def test_a_failing_app_fails_it_with_the_cause(self):
        output = self.finish(self.start(cards=CARDS, faults="cuLaunchKernel:fail"), 1)
        self.assertRegex(output, "cuda_1 .*cuLaunchKernel failed with CUDA error 999")

    def test_ctrl_c_leaves_nothing_behind(self):
        process = self.start("--pause", "1")
        while "%" not in process.stdout.readline():
            self.assertIsNone(process.poll())
        (daemon,) = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        process.send_signal(signal.SIGINT)
        self.finish(process, 128 + signal.SIGINT)
        self.assertFalse(is_alive(daemon))

    def test_mistakes_are_named(self):
        for words, message in ((["--cpu", "many"], "cpu must be a whole number"),
                               (["--cpu=-1"], "--cpu takes a number from 0 to 100000"),
                               (["--gpu"], "unknown option --gpu"), (["--port"], "--port needs N")):
            self.assertIn(message, self.finish(self.start(*words), 1))
