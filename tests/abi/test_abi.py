# SPDX-License-Identifier: MIT
"""Nothing in the baseline has changed, and the comparison tells a break from an addition."""

import re
import shutil

import abi
import pytest

BASELINE = abi.parse(abi.LAYOUTS.read_text())
ADVICE = "programs that are already built would break (see docs/packages.md)"


@pytest.fixture(scope="module")
def library(build_folder):
    return abi.functions(build_folder / "userspace/libtessera.so")


def test_library_keeps_its_functions(library):
    report = abi.function_breaks(abi.FUNCTIONS.read_text(), library, abi.growing(BASELINE))
    assert not report, f"{ADVICE}:\n{report}"


def test_structs_and_constants_are_kept(checkout):
    breaks = abi.layout_breaks(BASELINE, checkout)
    assert not breaks, "\n".join([f"{ADVICE}:", *breaks])


def test_baseline_has_the_types_of_every_symbol_and_no_path():
    text = abi.FUNCTIONS.read_text()
    symbols = set(re.findall(r"<elf-symbol name='(\w+)'", text))
    assert symbols == set(re.findall(r"elf-symbol-id='(\w+)", text)) != set()
    assert not re.search(r"path='[^']*/", text)


def test_baseline_has_only_public_structs():
    defined = re.findall(r"<class-decl name='(tsr_\w+)' size", abi.FUNCTIONS.read_text())
    assert defined
    assert set(defined) <= set(BASELINE)


def test_library_without_a_function_of_the_baseline_fails(library):
    older = abi.FUNCTIONS.read_text().replace("tsr_device_open", "tsr_device_begin")
    assert "tsr_device_begin" in abi.function_breaks(older, library, abi.growing(BASELINE))


KICK = "struct drm_tessera_kick {\n\t__u32 flags;\n\t__u32 pad;\n"
QUEUE = "struct tsr_queue_options {\n"


@pytest.mark.parametrize(
    ("old", "new", "broken"),
    [
        (KICK, KICK + "__u64 more;", None),
        (KICK, KICK.replace("pad", "hint"), None),
        ("__u64 words[5];", "__u64 words[5]; __u32 other;", None),
        ("TSR_OK = 0,", "TSR_OK = 0, TSR_NEW = 99,", None),
        (KICK, "struct drm_tessera_kick { __u32 pad, flags;", "drm_tessera_kick.flags"),
        (KICK, KICK.replace("__u32 flags", "__s32 flags"), "drm_tessera_kick.flags"),
        (KICK, KICK + "__u32 a; __u64 b;", "drm_tessera_kick.b differs in 32 bits"),
        ("__u64 words[5];", "__u64 words[5], more[6];", "drm_tessera_command was 64"),
        ("DRM_TESSERA_KICK 0x0b", "DRM_TESSERA_KICK 0x1b", "DRM_IOCTL_TESSERA_KICK"),
        ("DRM_TESSERA_IOW(KICK,", "DRM_TESSERA_IOWR(KICK,", "DRM_IOCTL_TESSERA_KICK"),
        ("TSR_MORE = 1 << 1", "TSR_MORE = 1 << 2", "TSR_MORE was 2, and is 4"),
        (QUEUE, QUEUE + "int first;", "tsr_queue_options.size"),
    ],
)
def test_change_of_a_header(checkout, tmp_path, old, new, broken):
    for folder in (abi.PUBLIC, abi.UAPI.parent):
        shutil.copytree(checkout / folder, tmp_path / folder)
    [header] = [path for path in tmp_path.rglob("*.h") if old in path.read_text()]
    header.write_text(header.read_text().replace(old, new))

    breaks = "\n".join(abi.layout_breaks(BASELINE, tmp_path))
    assert broken in breaks if broken else not breaks


SMALL_HEADER = """
struct options { unsigned long size; int depth, flags; };
struct pair { long a; };
struct object;
"""
SMALL_SOURCE = """
#include "include/tessera/api.h"
struct object { int hidden; };
int tsr_begin(struct object *object, struct options *options, int count) { return 0; }
int tsr_sum(struct pair *pair) { return 0; }
"""


def small_library(folder, edits):
    (folder / "include/tessera").mkdir(parents=True)
    for name, text in (("include/tessera/api.h", SMALL_HEADER), ("api.c", SMALL_SOURCE)):
        for old, new in edits.items():
            text = text.replace(old, new)
        (folder / name).write_text(text)
    abi.run("cc", "-g", "-shared", "-o", folder / "api.so", folder / "api.c")
    return abi.functions(folder / "api.so")


@pytest.mark.parametrize(
    ("edits", "broken"),
    [
        ({"int tsr_sum(": "void tsr_more(void) {}\nint tsr_sum("}, None),
        ({"int hidden;": "double other, hidden;"}, None),
        ({"flags;": "flags; long more;"}, None),
        ({"int tsr_sum(": "static int tsr_sum("}, "sum"),
        ({"int tsr_sum(": "long tsr_sum("}, "sum"),
        ({"long a;": "long a, b;"}, "sum"),
        ({", int count": ""}, "begin"),
        ({"flags;": "flags; long more;", "int count": "long count"}, "begin"),
    ],
)
def test_change_of_a_library(tmp_path, edits, broken):
    old, new = small_library(tmp_path / "old", {}), small_library(tmp_path / "new", edits)
    report = abi.function_breaks(old, new, ["options"])
    assert broken in report if broken else not report
