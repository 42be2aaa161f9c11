"""The tuner in the daemon, with apps that slow each other, mock GPUs and described topologies."""
import json
import os
import sqlite3
import subprocess
from contextlib import closing

from harness import BUILD, SystemTest, mock_gpus, wait_until
from harness.control import Boinccmd
from harness.emulator import sched_sim
from harness.page import PHONE, PageTest
from harness.web import fetch

ROOMY, FULL = ["1 8.6 24 23 Card"], ["1 8.6 24 8 Card"]
GPU = {"coproc": {"type": "NVIDIA", "count": 1}, "plan_class": "cuda", "avg_ncpus": 0.5}
PEAKS_AT_TWO = "share 0.5 1,2,1.2,1 write out right"


def tuning(daemon):
    apps = Boinccmd(daemon).json("--tuning")["apps"]
    return apps[0] if apps else {"notes": [], "tasks": None, "state": None}


class CardHost(SystemTest):
    def host(self, cards, tasks, script=PEAKS_AT_TWO, files=None):
        self.project = self.mock_project()
        self.project.add_version(**GPU)
        for number in range(tasks):
            self.project.add_task(f"t{number}", script, outputs=["out"])
        daemon = self.daemon(self.project, start=False, options={"no_gpus": 0, "ncpus": 8},
                             env=mock_gpus(cards))
        for name, text in (files or {}).items():
            daemon.write(name.format(project=daemon.project_dir(self.project.url)),
                         text.format(url=self.project.url))
        return daemon.start()

    def wait_note(self, daemon, text):
        wait_until(lambda: any(text in note for note in tuning(daemon)["notes"]), text)


class Cards(CardHost):
    def test_the_best_number_is_found_shown_and_kept(self):
        daemon = self.host(ROOMY, 400)
        wait_until(lambda: tuning(daemon)["state"] == "settled", "the first round", 120)
        found = tuning(daemon)
        self.assertEqual((found["tasks"], found["untuned_tasks"], found["device"]), (2, 1, "Card"))
        self.assertEqual([point["tasks"] for point in found["curve"]], [1, 2, 4])
        self.assertGreater(found["gain"], 1.2)
        self.assertLess(found["cpus_a_task"], 0.5)
        self.assertRegex(Boinccmd(daemon)("--tuning"), r"^app: 2 at a time, \d\.\d\d times the work of 1\n")
        self.assertIn("app: 2 at a time", Boinccmd(daemon)("--why"))
        token = (daemon.dir / "metrics_token").read_text().strip()
        self.assertRegex(fetch(daemon, "/metrics", Authorization=f"Bearer {token}")[1],
                         r'gleaner_tuning_tasks\{.*device="Card"\} 2\n')
        self.assertEqual({report.exit_status for report in list(self.project.reports.values())}, {0})

        daemon.restart()
        wait_until(lambda: tuning(daemon)["tasks"] == 2, "the stored choice")
        self.assertEqual(tuning(daemon)["state"], "settled")
        daemon.stop()
        forecast = json.loads(sched_sim("--dir", daemon.dir, "--duration", 60, "--json", cwd=self.tmp).stdout)
        self.assertIn("Mock: 2 tasks of app run at a time, as tuning has chosen.", forecast["outlook"]["assumed"])
        daemon.env.update(mock_gpus(["1 8.6 24 23 Another"]))
        daemon.start()
        wait_until(lambda: tuning(daemon).get("device") == "Another", "the other card")
        self.assertNotEqual(tuning(daemon)["state"], "settled")
        daemon.stop()
        with closing(sqlite3.connect(daemon.dir / "gleaner.db")) as database:
            self.assertIn("tasks=2", "".join(database.iterdump()))

    def test_a_card_with_little_free_memory_is_not_shared(self):
        daemon = self.host(FULL, 200)
        self.wait_note(daemon, "too little free memory")
        self.assertLessEqual(len(daemon.running()), 2)  # one may be exiting

    def test_the_users_own_figures_win(self):
        daemon = self.host(ROOMY, 4, "await go", {"{project}/app_config.xml": """<app_config><app><name>app</name>
            <gpu_versions><gpu_usage>0.33</gpu_usage><cpu_usage>1</cpu_usage></gpu_versions></app></app_config>"""})
        self.wait_note(daemon, "your own settings")
        wait_until(lambda: len(daemon.running()) == 3, "three tasks")

    def test_it_can_be_turned_off_for_a_project_or_the_host(self):
        for text in "<project><url>{url}</url><no_tuning/></project>", "<tuning>0</tuning>":
            daemon = self.host(ROOMY, 2, "await go", {"gleaner.xml": f"<gleaner>{text}</gleaner>"})
            self.wait_note(daemon, "turned off")
            self.assertEqual(tuning(daemon)["state"], "off")


def hybrid_topology():
    """hwloc's XML for two fast cores of two threads and four slow cores of one, under one cache."""
    def group(kind, mask, inner="", more=""):
        return (f'<object type="{kind}" cpuset="{mask:#x}" complete_cpuset="{mask:#x}" nodeset="0x1"'
                f' complete_nodeset="0x1" {more}>{inner}</object>')

    def core(*threads):
        return group("Core", sum(1 << each for each in threads),
                     "".join(group("PU", 1 << each, more=f'os_index="{each}"') for each in threads))

    cache = group("L3Cache", 0xff, core(0, 1) + core(2, 3) + "".join(map(core, range(4, 8))),
                  'cache_size="8388608" depth="3" cache_type="0"')
    machine = group("Machine", 0xff, group("NUMANode", 0xff, more='os_index="0"') + cache,
                    'allowed_cpuset="0xff" allowed_nodeset="0x1"')
    return (f'<?xml version="1.0"?>\n<topology version="2.0">{machine}<cpukind cpuset="0xf0" forced_efficiency="0"/>'
            '<cpukind cpuset="0xf" forced_efficiency="1"/></topology>\n')


class Topology(SystemTest):
    def processors(self, **variables):
        """Each one's number, core, cache, node and rank."""
        text = subprocess.check_output([BUILD / "client/gleaner", "--topology", "all"], text=True,
                                       env={**os.environ, **variables})
        return [tuple(map(int, line.split()[1:])) for line in text.splitlines() if line.startswith("cpu ")]

    def test_two_caches_in_one_socket(self):
        self.assertEqual(self.processors(HWLOC_SYNTHETIC="numa:1 l3:2 core:1 pu:2(indexes=0,2,1,3)"),
                         [(0, 0, 0, 0, 0), (2, 0, 0, 0, 0), (1, 1, 1, 0, 0), (3, 1, 1, 0, 0)])

    def test_two_sockets(self):
        self.assertEqual(self.processors(HWLOC_SYNTHETIC="pack:2 numa:1 l3:1 core:2 pu:1"),
                         [(0, 0, 0, 0, 0), (1, 1, 0, 0, 0), (2, 2, 2, 1, 0), (3, 3, 2, 1, 0)])

    def test_fast_and_slow_cores(self):
        (self.tmp / "host.xml").write_text(hybrid_topology())
        found = self.processors(HWLOC_XMLFILE=str(self.tmp / "host.xml"))
        self.assertEqual([(core, rank) for _, core, _, _, rank in found],
                         [(0, 1), (0, 1), (2, 1), (2, 1), (4, 0), (5, 0), (6, 0), (7, 0)])

    def test_only_the_processors_that_the_daemon_may_use_count(self):
        last = max(os.sched_getaffinity(0))
        text = subprocess.check_output(["taskset", "-c", str(last), BUILD / "client/gleaner", "--topology", "all"],
                                       text=True)
        self.assertEqual([line.split()[1:3] for line in text.splitlines() if line.startswith("cpu ")],
                         [[str(last)] * 2])


class Emulator(SystemTest):
    def emulate(self, curve, *flags, steps=0):
        app = f"<throughput>{curve}</throughput><gpu_memory_part>0.05</gpu_memory_part><size_std_dev>2e11</size_std_dev>"
        app += f"<progress_steps>{steps}</progress_steps>"
        (self.tmp / "client_state.xml").write_text(f"""<client_state>
            <host_info><p_ncpus>8</p_ncpus><p_fpops>1e9</p_fpops><coprocs><coproc_cuda/></coprocs></host_info>
            <project><master_url>http://a.test/</master_url></project>
            <app><name>a</name><fpops_est>1e12</fpops_est><progress_noise>0.2</progress_noise>{app}</app>
            <app_version><app_name>a</app_name><flops>1e9</flops><avg_ncpus>0.1</avg_ncpus>
            <coproc><type>NVIDIA</type><count>1</count></coproc></app_version></client_state>""")
        return sched_sim("--infile_prefix", "./", "--duration", "2d", "--json", *flags, cwd=self.tmp)

    def test_the_tuner_finds_the_peak_and_work_fetch_keeps_up(self):
        tuned, untuned = (json.loads(self.emulate("1:1 2:1.7 4:2.2 8:1.5", *flags).stdout)["projects"][0]
                          for flags in ((), ("--set", "tuning=0")))
        self.assertEqual([found["tasks"] for found in tuned["tuning"]], [4])
        self.assertAlmostEqual(tuned["fpops_done"] / untuned["fpops_done"], 2.2, delta=0.1)
        self.assertEqual((tuned["deadlines_missed"], untuned["tuning"]), (0, []))

    def test_progress_in_steps_near_the_polling_period_shows_no_false_gain(self):
        for seed in range(8):
            found = json.loads(self.emulate("1:1", "--seed", seed, steps=80).stdout)["projects"][0]["tuning"]
            self.assertEqual([each["tasks"] for each in found], [1], seed)

    def test_a_bad_curve_is_named(self):
        for curve in "2:1 1:1", "1:0", "1 2", "1:nan":
            self.assertRegex(self.emulate(curve).stderr, "line 4: a throughput is pairs")


class Page(CardHost, PageTest):
    def test_the_curve_and_the_choice_are_shown(self):
        daemon = self.host(ROOMY, 400)
        wait_until(lambda: tuning(daemon)["state"] == "settled", "the first round", 120)
        browser = self.open_page(daemon, "tuning", screen=PHONE)
        browser.wait_text("app: 2 at a time")
        self.assertEqual(browser.texts(".curve td:first-child"), ["1", "2", "4"])
        self.assertEqual(browser.texts(".curve [aria-current=true] td:first-child"), ["2"])
        self.check_layout(browser, "tuning")
