#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""What programs that are already built rely on, and whether a change takes any of it away.

libtessera.abi has the library's functions, for abidiff. layouts.txt has the structs and constants
of the library's headers and of the UAPI, one fact on a line. Run this to write both again:

usage: abi.py LIBRARY
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
FUNCTIONS, LAYOUTS = HERE / "libtessera.abi", HERE / "layouts.txt"
PUBLIC, UAPI = Path("userspace/include/tessera"), Path("uapi/drm/tessera_accel.h")

# These may grow at their end, beside an ioctl's struct and one that begins with its own size.
ANSWERS = {
    "drm_tessera_card",
    "drm_tessera_status",
    "drm_tessera_usage",
    "tsr_channel_info",
    "tsr_device_info",
    "tsr_group_info",
    "tsr_parameter",
    "tsr_profile_entry",
    "tsr_program_info",
}
OURS = r"(?:TSR|DRM_TESSERA|DRM_IOCTL_TESSERA)_\w+"
STRUCT = re.compile(r"^struct ((?:tsr|drm_tessera)_\w+) \{\n(.*?)^\}", re.M | re.S)
MEMBER = re.compile(r"^\s+(\w[^;\n]*?)\s*(\w+)((?:\[\d*\])*);\s+/\* +(\d+) +(\d+) \*/", re.M)
AT_LEAST = "at least "


def run(*argv: str | Path, text: str | None = None) -> str:
    return subprocess.run(argv, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def cc(header: Path, *options: str | Path, text: str = "") -> str:
    paths = [*run("pkg-config", "--cflags", "libdrm").split(), f"-I{header.parents[1]}"]
    return run("cc", *paths, "-include", header, *options, "-xc", "-", text=text)


def structs(header: Path, *options: str) -> dict[str, str]:
    with tempfile.NamedTemporaryFile() as file:
        cc(header, *options, "-g", "-fno-eliminate-unused-debug-types", "-c", "-o", file.name)
        listing = run("pahole", file.name)
    of_ioctls = re.findall(r"DRM_TESSERA_IOWR?\(\w+, (\w+)\)", header.read_text())

    facts = {}
    for name, body in STRUCT.findall(listing):
        for kind, member, dimensions, offset, size in MEMBER.findall(body):
            # Padding is there to be given a meaning.
            if member != "pad":
                kind = " ".join(kind.split()).replace(" *", "*")
                facts[f"{name}.{member}"] = f"{kind}{dimensions}, {size} bytes at {offset}"
        is_sized = facts.get(f"{name}.size") == "size_t, 8 bytes at 0"
        grows = is_sized or name in ANSWERS or name in of_ioctls
        facts[name] = AT_LEAST * grows + re.findall(r"/\* size: (\d+)", body)[0]
    return facts


def constants(header: Path) -> dict[str, str]:
    source = cc(header, "-E", "-dD")
    macros = re.findall(rf"^#define ({OURS}) (?!__attribute__)\S", source, re.M)
    enums = "".join(re.findall(r"^enum[\w ]*\{.*?\}", source, re.M | re.S))
    lines = []
    for name in sorted({*macros, *re.findall(OURS, enums)}):
        # The number of an ioctl holds the size of its struct, which the DRM core does not match.
        value = f"{name} & ~IOCSIZE_MASK" if name.startswith("DRM_IOCTL_") else name
        lines.append(f'printf("{name}: %lld\\n", (long long)({value}));')
    program = "\n".join(["#include <stdio.h>", "int main(void) {", *lines, "}"])
    with tempfile.TemporaryDirectory() as folder:
        cc(header, "-o", f"{folder}/print", text=program)
        return parse(run(f"{folder}/print"))


def parse(text: str) -> dict[str, str]:
    return dict(line.split(": ") for line in text.splitlines())


def layouts(checkout: Path) -> dict[str, str]:
    facts = {}
    for header in (checkout / PUBLIC / "tessera.h", checkout / UAPI):
        facts |= structs(header) | constants(header)
    return facts


def holds(promised: str, found: str | None) -> bool:
    if found is not None and promised.startswith(AT_LEAST):
        return int(found.removeprefix(AT_LEAST)) >= int(promised.removeprefix(AT_LEAST))
    return found == promised


def layout_breaks(baseline: dict[str, str], checkout: Path) -> list[str]:
    now = layouts(checkout)
    breaks = [
        f"{name} was {promised}, and is {now.get(name, 'gone')}"
        for name, promised in baseline.items()
        if not holds(promised, now.get(name))
    ]
    narrow = structs(checkout / UAPI, "-m32")
    return breaks + [f"{name} differs in 32 bits" for name in narrow if narrow[name] != now[name]]


def functions(library: Path) -> str:
    """Describe the library, without its private types or where it was built."""
    options = ["--suppr", str(HERE / "private.abignore")]
    options += ["--drop-undefined-syms", "--exported-interfaces-only"]
    options += ["--no-corpus-path", "--no-comp-dir-path", "--no-elf-needed", "--no-show-locs"]
    options += ["--short-locs", "--no-parameter-names", "--type-id-style", "hash"]
    text = run("abidw", *options, library)
    if "<function-decl" not in text:
        raise ValueError(f"{library} has no debugging information, so only names could be compared")
    return text


def function_breaks(baseline: str, now: str, growing: list[str]) -> str:
    """Return abidiff's report, if there is more in it than additions."""
    rule = "[suppress_type]\nname = {}\nhas_data_member_inserted_at = end\n"
    texts = {"rules": "".join(map(rule.format, growing)), "old": baseline, "new": now}
    with tempfile.TemporaryDirectory() as folder:
        for name, text in texts.items():
            Path(folder, name).write_text(text)
        argv = ["abidiff", "--no-added-syms", "--no-default-suppression", "--suppr", *texts]
        done = subprocess.run(argv, cwd=folder, capture_output=True, text=True)
    return f"{done.stdout}{done.stderr}abidiff gave {done.returncode}" if done.returncode else ""


def growing(facts: dict[str, str]) -> list[str]:
    return [name for name, fact in facts.items() if fact.startswith(AT_LEAST)]


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    described, facts = functions(Path(sys.argv[1])), layouts(CHECKOUT)
    FUNCTIONS.write_text(described)
    LAYOUTS.write_text("".join(f"{name}: {fact}\n" for name, fact in sorted(facts.items())))
