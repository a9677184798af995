# SPDX-License-Identifier: MIT
"""Runs a command under mpirun on two hosts, which are network namespaces joined by a veth pair.

The namespaces have no other interface but loopback, and Open MPI is held to TCP over the pair. All
of it lives in a PID namespace, so nothing outlasts a run. It needs root, or user namespaces.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ADDRESSES = ("192.0.2.1", "192.0.2.2")
SUBNET = "192.0.2.0/24"
WIRE = "wire"
# mpirun and its child both call setpgid(), and it warns if the child has got as far as exec().
HARMLESS = re.compile(r"^.*plm:(rsh|ssh): Warning: setpgid.*\n", re.M)


@dataclass(frozen=True)
class Outcome:
    status: int  # mpirun's
    log: str  # what mpirun itself printed
    outputs: list[str]  # each host's standard output and error
    sent: list[int]  # bytes that each host put on the wire

    def __str__(self) -> str:
        hosts = (f"--- host {host}\n{text}" for host, text in enumerate(self.outputs))
        return "\n".join([f"--- mpirun: status {self.status}\n{self.log}", *hosts])


def run(
    *command: str | Path,
    env: Mapping[str, str] | None = None,
    survive: bool = False,
    timeout: float = 300,
) -> Outcome:
    """With survive, mpirun lets one host go on when the other has died. A hang raises."""
    spaces = ["--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if os.geteuid() != 0:
        spaces.insert(0, "--map-root-user")
    with tempfile.TemporaryDirectory(prefix="hosts") as folder:
        settings = {
            "PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin",
            "TMPDIR": folder,
            **(env or {}),
        }
        inner = [sys.executable, "-B", __file__, folder, "survive" * survive, *command]
        done = subprocess.run(
            ["unshare", *spaces, *inner],
            env={**os.environ, **settings},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=timeout,
        )
        log = HARMLESS.sub("", done.stdout.decode(errors="replace"))
        if done.returncode != 0:
            raise OSError(f"cannot make two hosts, which needs root or user namespaces:\n{log}")
        paths = [Path(folder, f"output{host}") for host in range(2)]
        outputs = [path.read_text(errors="replace") if path.exists() else "" for path in paths]
        return Outcome(log=log, outputs=outputs, **json.loads(Path(folder, "end").read_text()))


def make_second_host() -> list[str]:
    """Returns the words that run a command there."""
    script = "hostname host1 && echo && exec sleep infinity"
    holder = subprocess.Popen(
        ["unshare", "--net", "--uts", "sh", "-c", script], stdout=subprocess.PIPE
    )
    assert holder.stdout and holder.stdout.readline()
    enter = ["nsenter", f"--target={holder.pid}", "--net", "--uts"]
    subprocess.check_call(["hostname", "host0"])
    pair = f"ip link add name {WIRE} type veth peer name {WIRE} netns {holder.pid}"
    subprocess.check_call(pair.split())
    for prefix, address in zip(([], enter), ADDRESSES, strict=True):
        script = f"link set lo up\naddress add {address}/24 dev {WIRE}\nlink set {WIRE} up\n"
        subprocess.run([*prefix, "ip", "-batch", "-"], input=script, text=True, check=True)
    return enter


def mpirun_options(agent: Path, survive: bool) -> list[str]:
    version = subprocess.check_output(["mpirun", "--version"], text=True)
    options = f"--mca pml ob1 --mca btl self,tcp --mca btl_tcp_if_include {SUBNET}".split()
    if re.search(r"\) 4\.", version):
        options += ["--mca", "plm", "rsh", "--mca", "plm_rsh_agent", str(agent)]
        options += ["--mca", "oob_tcp_if_include", SUBNET]
    else:
        options += ["--prtemca", "plm", "ssh", "--prtemca", "plm_ssh_agent", str(agent)]
        options += ["--prtemca", "prte_if_include", SUBNET]
    options += ["--allow-run-as-root", "--bind-to", "none", "--host", ",".join(ADDRESSES)]
    return options + ["--enable-recovery"] * survive


def main(folder: Path, survive: bool, command: Sequence[str]) -> None:
    """The first process of host 0."""
    enter = make_second_host()
    agent = folder / "agent"
    agent.write_text(f'#!/bin/sh\nshift\nexec {shlex.join(enter)} sh -c "$*"\n')
    agent.chmod(0o755)
    logged = ["sh", "-c", 'exec "$@" >"$0$OMPI_COMM_WORLD_RANK" 2>&1', str(folder / "output")]
    status = subprocess.call(
        ["mpirun", *mpirun_options(agent, survive), "-n", "2", *logged, *command]
    )
    show = ["ip", "-json", "-statistics", "link", "show", WIRE]
    counters = json.loads(subprocess.check_output(show))[0]["stats64"]
    sent = [counters["tx"]["bytes"], counters["rx"]["bytes"]]
    (folder / "end").write_text(json.dumps({"status": status, "sent": sent}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), bool(sys.argv[2]), sys.argv[3:])
