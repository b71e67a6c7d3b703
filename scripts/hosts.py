"""Test hosts on one Linux machine, made of namespaces, on a network with no route outward.

A host has its own name, address, processes, `/tmp` and `/dev/shm`. It can write nowhere else, and
sees neither the checkout nor another host's files. `python -m scripts.hosts` checks what they need.
"""

import ctypes
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import psutil

BRIDGE_ADDRESS = "10.77.0.1"  # of this process, and of the servers that it starts
ADDRESSES = {"head": "10.77.0.10", "worker-1": "10.77.0.11", "worker-2": "10.77.0.12"}
PROGRAMS = {
    "ip": "`ip`: `apt install iproute2`",
    "unshare": "`unshare`: `apt install util-linux`",
    "nsenter": "`nsenter`: `apt install util-linux`",
    "weed": "SeaweedFS's `weed`: `conda install -c conda-forge seaweedfs`",
}
CLONE_NEWNET = 0x40000000


def check_prerequisites() -> None:
    absent = [remedy for program, remedy in PROGRAMS.items() if not shutil.which(program)]
    if sys.platform != "linux" or os.geteuid():
        absent.append('root on Linux, to make namespaces: `sudo env "PATH=$PATH" make replay`')
    if absent:
        sys.exit("\n".join(f"Missing {remedy}" for remedy in absent))


def enter_private_network() -> None:
    """Move this process, before it has threads, to a bridge that ends with it."""
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNET):
        sys.exit(
            f"Cannot make a network namespace: {os.strerror(ctypes.get_errno())}. In a container, "
            "the replay needs `--privileged`."
        )
    _shell(
        "ip link set lo up",
        "ip link add name switch type bridge",
        f"ip address add {BRIDGE_ADDRESS}/24 dev switch",
        "ip link set switch up",
    )


@dataclass
class Host:
    """`folder` is its `/tmp`, in which each of `mounted` appears read-only under its name."""

    name: str
    folder: Path
    mounted: Mapping[str, Path]
    hidden: Sequence[Path]
    variables: Mapping[str, str]
    _init: psutil.Popen = field(init=False)

    @property
    def address(self) -> str:
        return ADDRESSES[self.name]

    def start(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        names = {"localhost": "127.0.0.1"} | ADDRESSES
        (self.folder / "hosts").write_text("".join(f"{a} {name}\n" for name, a in names.items()))
        steps = [f"echo {self.name} > /proc/sys/kernel/hostname", "mount --bind hosts /etc/hosts"]
        for name, path in self.mounted.items():
            steps.append(f"mkdir -p {name} && mount --bind -o ro {shlex.quote(str(path))} {name}")
        steps += ["mount --rbind . /tmp", "cd /tmp", "mount -t tmpfs tmpfs /dev/shm"]
        for folder in map(shlex.quote, map(str, self.hidden)):
            steps.append(f"if [ -d {folder} ]; then mount -t tmpfs -o ro tmpfs {folder}; fi")
        # The host's first process, and with it every other, ends when this one's pipe closes.
        steps += ["mount -o remount,bind,ro /", "echo ready", "cat", "true"]
        namespaces = ["--net", "--mount", "--uts", "--ipc", "--pid", "--fork", "--mount-proc"]
        self._init = psutil.Popen(
            ["unshare", *namespaces, "bash", "-ec", "\n".join(steps)],
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        if not self._init.stdout.readline():
            sys.exit(f"The host {self.name} did not start.")
        inside = f"nsenter --target {self._init.pid} --net"
        _shell(
            f"ip link add {self.name} type veth peer name eth0 netns {self._init.pid}",
            f"ip link set {self.name} master switch up",
            f"{inside} ip address add {self.address}/24 dev eth0",
            f"{inside} ip link set eth0 up",
            f"{inside} ip link set lo up",
        )

    def stop(self) -> None:
        """As in a power cut: the cable goes first, so no peer hears a connection close."""
        if self._init.poll() is None:
            _shell(f"ip link delete {self.name}")
            self._init.communicate()

    def command(self, *arguments: object) -> list[object]:
        """Runs `arguments` on this host, with its variables and no others."""
        (first_process,) = self._init.children()
        enter = ["nsenter", "--target", first_process.pid, "--net", "--mount", "--uts", "--ipc"]
        variables = [f"{name}={value}" for name, value in self.variables.items()]
        return [
            *enter,
            "--pid",
            "env",
            "--ignore-environment",
            "--chdir=/tmp",
            *variables,
            *arguments,
        ]

    def runs(self, process: psutil.Process) -> bool:
        """Whether that process is on this host."""
        networks = (Path(f"/proc/{p.pid}/ns/net") for p in (self._init, process))
        return len(set(map(Path.readlink, networks))) == 1


def _shell(*lines: str) -> None:
    subprocess.run(["sh", "-ec", "\n".join(lines)], check=True)


if __name__ == "__main__":
    check_prerequisites()
