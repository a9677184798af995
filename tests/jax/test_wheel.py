# SPDX-License-Identifier: MIT
"""The wheel installs with no compiler, and brings its libraries."""

import re
import subprocess
import sys


def test_the_wheel_is_self_contained(checkout, run, tmp_path):
    built = subprocess.check_output([checkout / "scripts/build-wheel.sh"], text=True)
    wheel, site = checkout / built.splitlines()[-1], tmp_path / "site"
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site]
    subprocess.run([*pip, wheel], env={"PATH": "/nonexistent"}, check=True)

    needed = subprocess.check_output(["ldd", site / "tessera/libtessera_pjrt.so"], text=True)
    outside = {
        name for name, path in re.findall(r"(\S+)\.so\S* => (\S+)", needed) if str(site) not in path
    }
    # Every manylinux system has these.
    assert outside <= {"libc", "libm", "libmvec", "libpthread", "libdl", "libgcc_s", "libz"}

    script = (
        "import tessera; x = jnp.arange(4).sum(); print(tessera.__file__, x, x.device.platform)"
    )
    assert run(script, PYTHONPATH=str(site))[0] == f"{site}/tessera/__init__.py 6 tessera\n"
