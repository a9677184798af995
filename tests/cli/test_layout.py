# SPDX-License-Identifier: MIT
"""tessera layout, against NumPy's pad, reshape and transpose."""

import os
import resource

import numpy as np
import pytest
from samples import read, write


def tile(array, rows, columns):
    *outer, height, width = array.shape
    padding = [(0, 0)] * len(outer) + [(0, -height % rows), (0, -width % columns)]
    padded = np.pad(array, padding)
    return padded.reshape(*outer, -1, rows, padded.shape[-1] // columns, columns).swapaxes(-2, -3)


def test_a_shape_is_explained_with_a_picture_of_its_tiles(tessera):
    text = tessera("layout", "f32[3,5]{1,0:T(2,2)}")
    assert "padding   9 slots (37.5%)" in text
    assert "size      96 bytes" in text
    assert " 2 | 12 13 | 16 17 | 20  . |" in text


@pytest.mark.parametrize(
    "shape",
    [
        "f32[]{:T(256)}",
        "f32[0,3]",
        "u8[1000]{0:T(8,128)}",
        "f32[100000,100000]{0,1:T(8,128)}",
        "f32[2,7,8,11,10]{4,3,2,1,0:T(*,*,2,*,3)}",
        "u8[100,100]{1,0:T(7,5)}",
    ],
)
def test_the_explanation_of_any_shape_fits_a_screen(tessera, shape):
    lines = tessera("layout", shape).splitlines()
    assert lines[0].split() == ["shape", shape]
    assert len(lines) < 32


def test_a_bad_shape_gives_its_column(tessera):
    assert "column 6" in tessera("layout", "f32[2x3]", status=1)


@pytest.mark.parametrize("isa", ["avx512", "avx2", "baseline"])
@pytest.mark.parametrize(
    ("shape", "dtype", "reference"),
    [
        ("f32[1100,2001]{1,0:T(8,128)}", "f4", lambda a: tile(a, 8, 128)),
        ("f32[1100,2001]{0,1:T(8,128)}", "f4", lambda a: tile(a.T, 8, 128)),
        ("s16[1100,2001]{1,0:T(8,128)(2,1)}", "i2", lambda a: tile(tile(a, 8, 128), 2, 1)),
        ("u8[1100,2001]{1,0:T(8,128)(4,1)}", "u1", lambda a: tile(tile(a, 8, 128), 4, 1)),
    ],
)
def test_packing_matches_numpy_and_unpacks_again(
    tessera, monkeypatch, isa, shape, dtype, reference
):
    monkeypatch.setenv("TESSERA_ISA", isa)
    array = np.random.default_rng(1).integers(1, 30000, (1100, 2001)).astype(dtype)
    np.save("in.npy", array)
    tessera("layout", shape, "--pack", "in.npy", "packed.bin")
    assert read("packed.bin") == reference(array).tobytes()
    tessera("layout", shape, "--unpack", "packed.bin", "out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), array, strict=True)


def test_four_bit_elements_share_a_byte_low_first(tessera):
    np.save("in.npy", np.array([1, 2, 15], "u1").view("V1"))
    tessera("layout", "s4[3]{0:E(4)}", "--pack", "in.npy", "packed.bin")
    assert read("packed.bin") == b"\x21\x0f"


def test_a_file_of_the_wrong_size_or_type_gives_both(tessera):
    write("in.bin", b"x" * 95)
    message = tessera("layout", "f32[3,5]{1,0:T(2,2)}", "--unpack", "in.bin", "o", status=1)
    assert "95 bytes" in message and "takes 96" in message
    np.save("in.npy", np.zeros((3, 5)))
    message = tessera("layout", "f32[3,5]", "--pack", "in.npy", "o", status=1)
    assert "f32[3,5]" in message and "f64[3,5]" in message
    assert not os.path.exists("o")


def test_pipes_work_at_both_ends(tessera):
    np.save("in.npy", np.frombuffer(b"abcdef" * 50000, "u1").reshape(-1, 2))
    words = ["layout", "u8[150000,2]{0,1}", "--pack", "/dev/stdin", "/dev/stdout"]
    assert tessera(*words, input=read("in.npy")) == "ace" * 50000 + "bdf" * 50000


def test_a_failed_write_keeps_the_old_file_and_leaves_no_other(tessera):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    np.save("in.npy", np.zeros(100000, "u1"))
    write("out.bin", "old")
    words = ["layout", "u8[100000]", "--pack", "in.npy", "out.bin"]
    assert "File too large" in tessera(*words, preexec_fn=limit_file_size, status=1)
    assert read("out.bin") == b"old"
    assert sorted(os.listdir()) == ["in.npy", "out.bin"]
