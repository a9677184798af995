# SPDX-License-Identifier: MIT
"""The embedded device's threads, under a real cgroup and affinity."""

import json
import subprocess

SCRIPT = """
set -e
"$0" list --json
taskset -c 0-2 "$0" list --json
echo +cpu > /sys/fs/cgroup/cgroup.subtree_control
mkdir -p /sys/fs/cgroup/pod/job
echo 150000 100000 > /sys/fs/cgroup/pod/cpu.max
echo $$ > /sys/fs/cgroup/pod/job/cgroup.procs
"$0" list --json
"""


def test_threads_follow_affinity_and_quota(tessera_vm, build_folder):
    tessera = build_folder / "tools/tessera/tessera"
    argv = [tessera_vm, "--devices=0", "--cpus=4", "--", "env", "TESSERA_DEVICE=embedded"]
    argv += ["sh", "-c", SCRIPT, tessera]
    text = subprocess.check_output(argv, input="", text=True, timeout=600).strip()
    threads = []
    while text:
        listing, end = json.JSONDecoder().raw_decode(text)
        threads += [device["threads"] for device in listing["devices"]]
        text = text[end:].strip()
    assert threads == [4, 3, 2]
