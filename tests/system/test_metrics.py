"""/metrics, and the dashboard and alert rules that read it."""
import json
import re
import shutil
import subprocess
import time

from harness import SOURCE, SystemTest, wait_until
from harness.web import fetch

SHIPPED = SOURCE / "packaging/monitoring"
NAME = 'a "b" \\ é'


def scrape(daemon):
    token = (daemon.dir / "metrics_token").read_text().strip()
    status, text, _ = fetch(daemon, "/metrics", Authorization=f"Bearer {token}")
    assert status == 200, text
    return text


class Metrics(SystemTest):
    def promtool(self, *words, text=None):
        if not shutil.which("promtool"):
            self.skipTest("promtool is not installed")
        done = subprocess.run(["promtool", *words], input=text, text=True, capture_output=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_only_the_token_opens_them_and_it_opens_nothing_else(self):
        daemon = self.daemon()
        path = daemon.dir / "metrics_token"
        token = path.read_text()
        self.assertEqual(path.stat().st_mode & 0o077, 0)
        for value in "", "Bearer ", f"Bearer {daemon.password}", f"Bearer {token}0", token:
            status, _, headers = fetch(daemon, "/metrics", Authorization=value)
            self.assertEqual((status, headers["WWW-Authenticate"]), (401, "Bearer"))
        request = "<boinc_gui_rpc_request><get_state/></boinc_gui_rpc_request>"
        self.assertIn("<unauthorized/>", fetch(daemon, "/", request, Authorization=f"Bearer {token}")[1])
        daemon.restart()
        self.assertEqual(fetch(daemon, "/metrics", Authorization=f"bearer {token}")[0], 200)
        path.write_bytes(b"\xef\xbb\xbfchosen \r\n")
        self.assertEqual(fetch(daemon.restart(), "/metrics", Authorization="Bearer chosen")[0], 200)

    def test_they_follow_the_tasks_and_pass_promtool(self):
        projects = [self.mock_project(name=NAME) for _ in range(2)]
        projects[0].add_task("fails", "exit 3")
        projects[0].add_task("late", "await go", workunit={"rsc_fpops_est": 1e15},
                             result={"report_deadline": time.time() + 600})
        daemon = self.daemon(*projects)
        projects[0].wait_report("fails")
        daemon.wait_running("late")
        wait_until(lambda: scrape(daemon).count('project_share{project="a ') == 2, "both names")
        text = scrape(daemon)
        labels = f'project={json.dumps(NAME, ensure_ascii=False)},url="{projects[0].url}"'
        for line in (f'tasks{{{labels},state="running"}} 1', f"tasks_failed_total{{{labels}}} 1",
                     f"tasks_at_risk{{{labels}}} 1",
                     f'port_calls_total{{{labels},port="run",operation="start"}} 2'):
            self.assertIn(f"\ngleaner_{line}\n", text)
        served = set(re.findall(r"^# TYPE (\w+)", text, re.M))
        shipped = "".join(path.read_text() for path in SHIPPED.iterdir())
        self.assertLessEqual(set(re.findall(r"gleaner_\w+", shipped)), served)
        self.assertLessEqual(served, set(re.findall(r"gleaner_\w+", (SOURCE / "docs/monitoring.md").read_text())))
        self.promtool("check", "metrics", text=text)

    def test_the_rules_fire_and_the_dashboards_queries_parse(self):
        self.promtool("check", "rules", SHIPPED / "alerts.yml")
        self.promtool("test", "rules", SOURCE / "tests/system/alerts_test.yml")
        panels = json.loads((SHIPPED / "dashboard.json").read_text())["panels"]
        rules = [{"record": f"panel{panel['id']}",
                  "expr": panel["targets"][0]["expr"].replace("$__rate_interval", "5m")} for panel in panels]
        (self.tmp / "panels.yml").write_text(json.dumps({"groups": [{"name": "all", "rules": rules}]}))
        self.promtool("check", "rules", self.tmp / "panels.yml")
