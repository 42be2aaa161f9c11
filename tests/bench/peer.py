"""Finds Debian's BOINC daemon. Installing its package would start a service, so it is unpacked."""
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from programs import Failure

PACKAGE = "boinc-client"


def debian_peer(directory: Path) -> Path:
    daemon = directory / "usr/bin/boinc"
    if daemon.exists():
        return daemon
    if not shutil.which("apt-get"):
        raise Failure("this system has no apt-get; name a BOINC daemon with --peer")
    print(f"Unpacking {PACKAGE} in {directory}", file=sys.stderr)
    directory.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=directory.parent) as scratch:
        fetch = subprocess.run(["apt-get", "download", PACKAGE], cwd=scratch, check=False,
                               capture_output=True, text=True)
        archive, tree = next(Path(scratch).glob("*.deb"), None), Path(scratch, "tree")
        if not archive:
            raise Failure(f"cannot download {PACKAGE}: {fetch.stderr.strip()}\n"
                          "Run apt-get update, or name a BOINC daemon with --peer.")
        if subprocess.run(["dpkg", "-x", archive, tree], check=False).returncode:
            raise Failure(f"cannot unpack {archive.name}")
        if not (tree / daemon.relative_to(directory)).exists():
            raise Failure(f"{archive.name} has no usr/bin/boinc; name a daemon with --peer")
        shutil.rmtree(directory, ignore_errors=True)
        tree.rename(directory)
    return daemon
