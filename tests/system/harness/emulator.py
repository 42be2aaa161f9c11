"""Runs sched_sim, and has a small client_state.xml to run it on."""
import subprocess

from .base import built

STATE = """<client_state>
<host_info><p_ncpus>4</p_ncpus><p_fpops>1e9</p_fpops></host_info>
<time_stats><on_frac>0.8</on_frac></time_stats>
<project><master_url>http://a.test/</master_url><project_name>alpha</project_name></project>
<app><name>a</name><fpops_est>3.6e12</fpops_est></app>
<app_version><app_name>a</app_name><flops>1e9</flops></app_version>
<project><master_url>http://b.test/</master_url>
<project_name>&lt;script&gt;"b"</project_name></project>
<app><name>b</name><fpops_est>7.2e12</fpops_est></app>
<app_version><app_name>b</app_name><flops>1e9</flops></app_version>
</client_state>
"""


def sched_sim(*words, cwd):
    return subprocess.run([built("sched_sim/sched_sim"), *map(str, words)], cwd=cwd, text=True,
                          capture_output=True, timeout=60, check=False)
