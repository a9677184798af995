# SPDX-License-Identifier: MIT
"""The guides' code builds and prints what they say, and the manual names every function.

Usage: documents.py LIBRARY SANITIZERS C_COMPILER...
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = ROOT / "userspace/include"
SUM = """
func.func @main(%x: tensor<1x3xf32>) -> tensor<1x3xf32> {
  %y = "stablehlo.cross-replica-sum"(%x) {replica_groups = dense<> : tensor<0x0xi64>}
    : (tensor<1x3xf32>) -> tensor<1x3xf32>
  return %y : tensor<1x3xf32>
}
"""
AROUND = """
#include <stdio.h>
#include <stdlib.h>
#include <tessera/tessera.h>
#define check(call) if (call) abort()
int main(void) { %s return printf("%%g %%g %%g", sum[0][0], sum[0][1], sum[0][2]) < 0; }
"""


def blocks(language, page="guide.md"):
    guide = (ROOT / "docs" / page).read_text()
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", guide, re.DOTALL | re.MULTILINE))


def output_of(source, compiler, library, sanitizers, **env):
    flags = ["-Wall", "-Werror", f"-I{INCLUDE}", f"-Wl,-rpath,{library.parent}"]
    if sanitizers != "none":
        flags.append(f"-fsanitize={sanitizers}")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "guide.c").write_text(source)
        Path(folder, "sum.mlir").write_text(SUM)
        Path(folder, "accumulate.mlir").write_text(blocks("mlir"))
        command = [*compiler, *flags, "guide.c", "-x", "none", library, "-o", "guide"]
        subprocess.run(command, cwd=folder, check=True)
        return subprocess.check_output("./guide", cwd=folder, text=True, env=os.environ | env)


def guide_runs(*build):
    return output_of(blocks("c"), *build) == blocks("text")


def group_runs(*build):
    names = ",".join(f"embedded{index}" for index in range(4))
    env = {"TESSERA_EMBEDDED_DEVICES": "4", "TESSERA_VISIBLE_DEVICES": names}
    # The excerpt destroys nothing.
    env["LSAN_OPTIONS"] = "detect_leaks=0"
    return output_of(AROUND % blocks("c", "devices.md"), *build, **env) == "22 26 30"


def manual_is_complete():
    headers = "".join(path.read_text() for path in INCLUDE.glob("tessera/*.h"))
    declared = set(re.findall(r"^TSR_API\b[^;(]*?(tsr_\w+)\(", headers, re.MULTILINE))
    described = set(re.findall(r"\*(tsr_\w+)\*\(\)", (ROOT / "docs/libtessera.3.scd").read_text()))
    for name in sorted(declared ^ described):
        print(f"# {name} is only in the {'headers' if name in declared else 'manual'}")
    return "tsr_device_open" in declared and declared == described


def main():
    library, sanitizers, *c_compiler = sys.argv[1:]
    build = Path(library).resolve(), sanitizers
    cases = {
        "the guide runs as C": guide_runs([*c_compiler, "-std=c11", "-pedantic"], *build),
        "the guide runs as C++": guide_runs(["c++", "-std=c++20", "-x", "c++"], *build),
        "the excerpt for a group runs": group_runs(c_compiler, *build),
        "the manual names every function": manual_is_complete(),
    }
    print(f"1..{len(cases)}")
    for number, (name, passed) in enumerate(cases.items(), 1):
        print(f"{'ok' if passed else 'not ok'} {number} - {name}")


main()
