# SPDX-License-Identifier: MIT
"""Runs that must fail, and what they must say."""

import os
import shutil
import subprocess

import pytest

WARNING_MODULE = """
#include <linux/module.h>
static int __init start(void) { WARN(1, "a warning on purpose"); return 0; }
module_init(start);
MODULE_LICENSE("GPL");
"""


def run(*argv, **options):
    return subprocess.run(argv, input="", capture_output=True, text=True, timeout=600, **options)


def test_kernel_warning_fails_a_command_that_succeeded(tessera_vm, tmp_path):
    (tmp_path / "Kbuild").write_text("obj-m := warn.o\n")
    (tmp_path / "warn.c").write_text(WARNING_MODULE)
    headers = run(tessera_vm, "--print-path", "headers").stdout.strip()
    run("make", "-C", headers, f"M={tmp_path}", "CONFIG_DEBUG_INFO_BTF_MODULES=", check=True)

    script = "busybox insmod warn.ko && echo loaded"
    done = run(tessera_vm, "--", "sh", "-c", script, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (125, "loaded\n")
    assert "a warning on purpose" in done.stderr
    assert "Call Trace" in done.stderr


def test_kernel_panic_is_shown(tessera_vm):
    done = run(tessera_vm, "--", "sh", "-c", "echo c > /proc/sysrq-trigger")
    assert done.returncode == 125
    assert "Kernel panic" in done.stderr


def test_missing_command_is_named(tessera_vm):
    done = run(tessera_vm, "--", "no-such-program")
    assert done.returncode == 127
    assert "no-such-program" in done.stderr


def test_timeout_ends_the_guest(tessera_vm):
    done = run(tessera_vm, "--timeout", "1", "--", "sleep", "1000")
    assert done.returncode == 124
    assert "--timeout" in done.stderr


def test_card_that_does_not_start_fails_the_run(tessera_vm):
    done = run(tessera_vm, "--device-arg=--no-such-option", "--", "true")
    assert done.returncode == 125
    assert "no-such-option" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ([], "no command"),
        (["--devices", "9", "--", "true"], "from 0 to 8"),
        (["--memory", "lots", "--", "true"], "such as 512M"),
        (["--memory", "1M", "--", "true"], "at least --memory 256M"),
        (["--timeout", "nan", "--", "true"], "positive number"),
        (["--coverage", "out", "--", "true"], "needs --debug-kernel"),
    ],
)
def test_wrong_usage_is_explained(tessera_vm, arguments, advice):
    done = run(tessera_vm, *arguments)
    assert done.returncode == 2
    assert advice in done.stderr


def test_missing_qemu_names_its_package(tessera_vm, tmp_path):
    run(tessera_vm, "--print-path", "headers", check=True)
    (tmp_path / "busybox").symlink_to(shutil.which("busybox"))
    done = run(tessera_vm, "--no-module", "--", "true", env=os.environ | {"PATH": str(tmp_path)})
    assert done.returncode == 125
    assert "qemu-system-x86)" in done.stderr


def test_unwritable_cache_names_the_variable(tessera_vm, tmp_path):
    (tmp_path / "file").touch()
    env = os.environ | {"TESSERA_VM_CACHE_DIR": str(tmp_path / "file/cache")}
    done = run(tessera_vm, "--", "true", env=env)
    assert done.returncode == 125
    assert "TESSERA_VM_CACHE_DIR" in done.stderr
