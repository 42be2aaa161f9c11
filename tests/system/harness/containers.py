"""Container tasks under the real Podman, with images that need no registry."""
import contextlib
import os
import shutil
import unittest
from pathlib import Path

from .base import wait_until

# It gives the commands that BOINC's docker_wrapper gives, but polls more often. It also pauses a
# container that has finished, as that one does when a suspension comes just then.
WRAPPER = b"""#!/bin/sh
finish() { echo "$1" >boinc_finish_called; exit "$1"; }
. ./job
exec >&2
if ! podman ps --all --filter 'name=^job$' --format '{{.Names}}|{{.Status}}' | grep job; then
    podman images && podman build . --retry 0 -t image -f Dockerfile $BUILD &&
        podman create --name job -v ./:/app -v ./../../projects/$PROJECT/:/project $CREATE \\
            --log-driver=k8s-file image || finish 1
fi
podman start job || finish 1
until ending=$(podman ps --all -f name=job | grep 'Exited ('); do sleep 0.2; done
podman pause job && podman unpause job && podman stats --no-stream job || finish 1
podman logs job && podman container rm job && podman image rm image || finish 1
ending=${ending#*Exited (}
finish "${ending%%)*}"
"""
DOCKERFILE = """FROM scratch
COPY busybox /bin/busybox
RUN ["/bin/busybox", "sh", "-c", "/bin/busybox --install -s /bin; cat /proc/sys/kernel/random/uuid >/built"]
WORKDIR /app
CMD sh ./main.sh
"""
AWAIT_GO = "until [ -e go ]; do sleep 0.1; done"
SUBORDINATE = 1_000_000  # the first of the ids that a test's user is given


def need_podman():
    for program in ("podman", "newuidmap", "busybox"):
        if not shutil.which(program):
            raise unittest.SkipTest(f"{program} is not installed")


def add_container_task(project, name, main, create="", build="", dockerfile=DOCKERFILE, inputs=None,
                       **fields):
    """A job whose container runs the shell script `main` in the slot, and leaves the file "out"."""
    if "box" not in project.versions:
        project.add_version("box", program=WRAPPER, plan_class="docker", is_wrapper=1)
    directory = project.url.split("://")[1].rstrip("/").replace(":", "_")
    with project.lock:
        task = project.add_task(name, app="box", outputs=["out"], **fields, inputs={
            "Dockerfile": dockerfile, "main.sh": main,
            "job": f"chmod +x busybox; PROJECT={directory} CREATE='{create}' BUILD='{build}'\n",
            "busybox": Path(shutil.which("busybox")).read_bytes(), **(inputs or {})})
        for reference in task["workunit"]["file_ref"] + task["result"]["file_ref"]:
            reference["copy_file"] = 1
    return task


def give_subordinate_ids(daemon, count=65536):
    """Where the tests run as root, has the daemon run as a user with such ids. Only that daemon sees
    the files that say so."""
    if os.geteuid() != 0:
        return daemon
    user = daemon.leave_root().popen["user"]
    users, ranges = daemon.dir.with_suffix(".passwd"), daemon.dir.with_suffix(".subid")
    users.write_text(f"{Path('/etc/passwd').read_text()}volunteer:x:{user}:{user}::/:/bin/sh\n")
    ranges.write_text(f"volunteer:{SUBORDINATE}:{count}\n")
    script = ('mount --bind "$0" /etc/passwd && mount --bind "$1" /etc/subuid && '
              'mount --bind "$1" /etc/subgid && shift && '
              f'exec setpriv --reuid {user} --regid {user} --clear-groups "$@"')
    command = daemon.command
    daemon.command = lambda: ["unshare", "--mount", "sh", "-c", script, users, ranges, *command()]
    daemon.popen = {}
    return daemon


def processes_with(word):
    """The live processes whose command line holds a word."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if word.encode() in (entry / "cmdline").read_bytes():
                found.append(int(entry.name))
    return found


def wait_file(path):
    return wait_until(path.exists, path.name)
