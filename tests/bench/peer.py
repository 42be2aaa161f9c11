"""Finds Debian's BOINC daemon, and seals it off from the network.

Installing its package would start a service, so it is unpacked.
"""
import fcntl
import os
import shutil
import socket
import struct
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


def seal_command() -> list[str]:
    """What goes before a command, for it to have no network and for no process to outlive it."""
    command = ["unshare", "--net", "--ipc", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if os.geteuid() != 0:
        command.append("--map-root-user")
    if subprocess.run([*command, "true"], check=False).returncode:
        raise Failure("cannot make a namespace; run as root, or allow user namespaces")
    return command


def raise_loopback() -> None:
    siocsifflags, up = 0x8914, 1
    with socket.socket() as handle:
        fcntl.ioctl(handle, siocsifflags, struct.pack("16sH22x", b"lo", up))


def hide_displays() -> None:
    """BOINC would ask each X server every second whether its user is idle, and pay for that."""
    sockets = Path("/tmp/.X11-unix")
    if sockets.is_dir() and subprocess.run(["mount", "-t", "tmpfs", "none", sockets],
                                           check=False).returncode:
        raise Failure(f"cannot hide {sockets} from the daemons")


def enter_seal() -> None:
    """The command that seal_command started calls this first."""
    if os.getpid() != 1:
        raise Failure("this program is not the first of a namespace")
    raise_loopback()
    hide_displays()
