"""The virtual machine of trial.sh, from inside: its packages, its service and its projects."""
import contextlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

if "/mnt/tests/package/guest.py" not in Path("/proc/cmdline").read_text():
    sys.exit("This removes BOINC and its data, so it runs only in the machine that trial.sh starts.")

os.environ.update(GLEANER_TEST_PATIENCE="300", DEBIAN_FRONTEND="noninteractive")
sys.path.append(str(Path(__file__).parents[1] / "system"))

from harness import BUILD, SOURCE, Rpc, to_xml, wait_until
from harness.daemon import STEADY_PREFS

GLEANER = Path("/opt/gleaner.deb")
BOINC = Path("/opt/boinc-client.deb")
DATA = Path("/var/lib/boinc-client")
SETTINGS = Path("/etc/boinc-client")
DROP_INS = Path("/etc/systemd/system/gleaner.service.d")
CGROUP = Path("/sys/fs/cgroup/gleaner.slice/gleaner-tasks.service")


def attempt(command):
    return subprocess.run(command, shell=True, text=True, stdin=subprocess.DEVNULL, timeout=900,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, cwd="/")


def sh(command):
    run = attempt(command)
    assert run.returncode == 0, f"{command} exited with {run.returncode}:\n{run.stdout}"
    return run.stdout


def is_installed(package):
    return "ok installed" in attempt(f"dpkg-query -W -f '${{Status}}' {package}").stdout


def unit(name, service="gleaner"):
    return sh(f"systemctl show --value -p {name} {service}").strip()


def journal():
    """Of the service's present run."""
    return sh(f"journalctl -o cat _SYSTEMD_INVOCATION_ID={unit('InvocationID')}")


def cpu_seconds(group):
    return int((group / "cpu.stat").read_text().split()[1]) / 1e6


def drop_in(name, text):
    DROP_INS.mkdir(exist_ok=True)
    (DROP_INS / name).write_text(f"[Service]\n{text}\n")
    sh("systemctl daemon-reload && systemctl restart gleaner")


def wipe():
    """Leaves a host that has never had either client, but has BOINC's managers."""
    attempt("systemctl stop gleaner boinc-client")
    sh(f"rm -rf {DATA}/gleaner.db {DROP_INS}; dpkg --purge --force-depends gleaner boinc-client")
    sh(f"rm -rf {DATA} /var/lib/boinc {SETTINGS} /home/owner/boinc")
    attempt("userdel boinc; groupdel boinc; systemctl reset-failed")


def configure(directory):
    options = {"skip_cpu_benchmarks": 1, "report_results_immediately": 1}
    (directory / "cc_config.xml").write_text(to_xml({"cc_config": {"options": options}}))
    (directory / "global_prefs_override.xml").write_text(to_xml({"global_preferences": STEADY_PREFS}))


def have_boinc():
    """With settings and a password of the owner's, who is in its group."""
    wipe()
    sh(f"dpkg -i {BOINC}")
    configure(SETTINGS)
    (SETTINGS / "gui_rpc_auth.cfg").write_text("chosen\n")
    sh("adduser owner boinc && systemctl restart boinc-client")


def have_gleaner():
    """Running, with no project and no drop-in."""
    if not is_installed("gleaner") or SETTINGS.exists():
        wipe()
        sh(f"dpkg -i {GLEANER}")
    sh(f"systemctl stop gleaner; rm -rf {DROP_INS}; systemctl daemon-reload; "
       f"find {DATA}/ -mindepth 1 ! -name gui_rpc_auth.cfg -delete")
    configure(DATA)
    sh(f"chown -R boinc: {DATA}; systemctl start gleaner")


def rpc(operation, /, **fields):
    """To whichever client runs, once it listens."""
    def connect():
        with contextlib.suppress(OSError):
            return Rpc(31416, (DATA / "gui_rpc_auth.cfg").read_text().strip())

    with contextlib.closing(wait_until(connect, "the control port")) as connection:
        return connection.call(operation, **fields)


def attach(project):
    with open("/etc/ssl/certs/ca-certificates.crt", "a") as store:
        store.write(project.certificate)
    rpc("project_attach", project_url=project.url, authenticator=project.key)


def running():
    """The running tasks' <active_task>, by name."""
    return {task.findtext("name"): task.find("active_task") for task in rpc("get_results").iter("result")
            if task.findtext(".//active_task_state") == "1" and int(task.findtext(".//pid"))}


def wait_under_way(but=()):
    """Until two demo tasks, other than those named, have checkpoints. Returns their slots."""
    def slots():
        found = {name: DATA / "slots" / task.findtext("slot") for name, task in running().items()}
        found = {name: slot for name, slot in found.items()
                 if name not in but and (slot / "checkpoint").exists()}
        return len(found) == 2 and found

    return wait_until(slots, "two tasks with checkpoints")


def wait_resumed(slots, times=1):
    for slot in slots.values():
        wait_until(lambda: len(re.findall("Resuming after", (slot / "stderr.txt").read_text())) >= times,
                   f"the task in {slot} to go on from its checkpoint")


def prepare():
    Path("/etc/hosts").write_text("127.0.0.1 localhost\n")
    sh(f"useradd -m owner; dpkg -x {BOINC} /opt/boinc; cp {SOURCE}/build/dist/gleaner_*_amd64.deb {GLEANER}")
    shutil.copytree(BUILD / "tests/system/drivers", "/opt/drivers",
                    ignore=shutil.ignore_patterns("*.o", ".*"))
