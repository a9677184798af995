# SPDX-License-Identifier: MIT
"""tessera run: arguments, feeds, and the ways in which a run can end."""

import os
import pathlib
import resource
import signal
import subprocess
import time

import numpy as np
import pytest
from samples import ENDLESS, SUBTRACT, echo, identity, loop, read, safetensors, write

LEFT = np.arange(6, dtype="f4").reshape(2, 3) * 10
RIGHT = np.arange(6, dtype="f4").reshape(2, 3)


@pytest.fixture(autouse=True)
def inputs(scratch_folder):
    write("p.mlir", SUBTRACT)
    np.save("left.npy", LEFT)
    np.save("right.npy", RIGHT)


def args(*files):
    return [word for file in files for word in ("--arg", file)]


def expect(name, array):
    np.testing.assert_array_equal(np.load(name), array, strict=True)


def test_arguments_go_in_order_and_results_to_a_new_folder(tessera):
    np.save("right.npy", np.asfortranarray(RIGHT.astype(">f4")))
    assert tessera("run", "p.mlir", *args("left.npy", "right.npy"), "--out", "a/b c/") == ""
    assert os.listdir("a/b c") == ["result0.npy"]
    expect("a/b c/result0.npy", LEFT - RIGHT)


@pytest.mark.parametrize(
    "files",
    [
        ["named.npz"],
        ["unnamed.npz"],
        ["numbered.npz"],
        ["right.npy", "left.safetensors"],
        ["left.safetensors", "right.npy"],
    ],
    ids=" ".join,
)
def test_names_bind_first_and_the_rest_fill_the_gaps(tessera, files):
    np.savez_compressed("named.npz", right=RIGHT, notes=np.array(["unused"]), left=LEFT)
    np.savez("unnamed.npz", LEFT, RIGHT)
    np.savez("numbered.npz", arg1=RIGHT, arg0=LEFT)
    write("left.safetensors", safetensors({"extra": ("F32", RIGHT), "left": ("F32", LEFT)}))
    tessera("run", "p.mlir", *args(*files), "--out", "out")
    expect("out/result0.npy", LEFT - RIGHT)


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        ("left.npy f64.npy", "argument 1 (right) must be f32[2,3], but f64.npy holds f64[2,3]"),
        ("flat.npy right.npy", "argument 0 (left) must be f32[2,3], but flat.npy holds f32[6]"),
        ("left.npy", "argument 1 (right), of type f32[2,3], is missing"),
        ("left.npy right.npy flat.npy", "takes 2 arguments, so flat.npy is one too many"),
        ("other.npz", 'it has "x", for one, and the program wants "left"'),
        ("named.npz named.npz", "argument 0 (left) is in both"),
        ("left.npy absent.npy", "absent.npy: No such file"),
    ],
)
def test_a_wrong_argument_is_explained_and_nothing_is_written(tessera, files, complaint):
    np.save("f64.npy", RIGHT.astype("f8"))
    np.save("flat.npy", LEFT.ravel())
    np.savez("other.npz", x=LEFT, y=RIGHT)
    np.savez("named.npz", left=LEFT)
    assert complaint in tessera("run", "p.mlir", *args(*files.split()), "--out", "out", status=1)
    assert not os.path.exists("out")


@pytest.mark.parametrize(
    ("tensor", "array"),
    [
        ("3xbf16", np.array([1, 2, 3], "u2").view("V2")),
        ("2xf8E4M3FN", np.array([0x38, 0x40], "u1").view("V1")),
        ("i1", np.array(True)),
        ("0x4xcomplex<f32>", np.zeros((0, 4), "c8")),
    ],
)
def test_unusual_tensors_come_back_as_they_went(tessera, tensor, array):
    np.save("a.npy", array)
    tessera("run", write("p.mlir", identity(tensor)), "--arg", "a.npy", "--out", "out")
    got = np.load("out/result0.npy")
    assert (got.dtype, got.shape, got.tobytes()) == (array.dtype, array.shape, array.tobytes())


def test_a_large_result_in_a_tiled_layout_is_saved_row_major(tessera):
    array = np.arange(3001 * 3001, dtype="i4").reshape(3001, 3001)
    np.save("a.npy", array)
    layouts = ["--arg-layout", "0={0,1}", "--result-layout", "0={1,0:T(8,128)}"]
    tessera("run", write("p.mlir", identity("3001x3001xi32")), "--arg=a.npy", "--out=o", *layouts)
    expect("o/result0.npy", array)


def test_more_results_than_the_soft_limit_on_open_files(tessera):
    def few_files():
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (64, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
        )

    types = ", ".join(["tensor<2x3xf32>"] * 100)
    body = f"return {', '.join(['%a'] * 100)} : {types}"
    write("p.mlir", f"func.func @main(%a: tensor<2x3xf32>) -> ({types}) {{ {body} }}")
    tessera("run", "p.mlir", "--arg", "left.npy", "--out", "out", preexec_fn=few_files)
    expect("out/result99.npy", LEFT)


def test_another_function_can_be_the_entry_and_the_program_a_pipe(tessera):
    words = ["run", "/dev/stdin", "--function", "negate", "--arg", "left.npy", "--out", "out"]
    tessera(*words, input=SUBTRACT.encode())
    expect("out/result0.npy", -LEFT)


def test_a_result_may_replace_its_own_argument(tessera):
    np.save("result0.npy", LEFT)
    tessera("run", "p.mlir", *args("result0.npy", "right.npy"), "--out", ".")
    expect("result0.npy", LEFT - RIGHT)


def test_a_folder_that_cannot_be_made_is_named(tessera):
    message = tessera("run", "p.mlir", *args("left.npy", "right.npy"), "--out=p.mlir/x", status=1)
    assert "p.mlir: a file has that name" in message


def test_the_profile_gives_each_instruction_its_source_line(tessera):
    text = tessera("run", "p.mlir", *args("left.npy", "right.npy"), "--out", "out", "--profile")
    assert "p.mlir:5:" in text.splitlines()[1]
    assert "100.0%" in text.splitlines()[1]


def feed(items, steps, tensor="3x5xf32"):
    np.save("items.npy", items)
    np.save("labels.npy", np.arange(len(items), dtype="i4"))
    np.save("steps.npy", np.int32(steps))
    write("echo.mlir", echo(tensor))
    infeeds = ["--infeed", "items.npy", "--infeed", "labels.npy"]
    return ["run", "echo.mlir", "--arg", "steps.npy", *infeeds, "--out", "out"]


@pytest.mark.parametrize(
    ("dims", "steps", "order"),
    [((4, 3, 5), 4, "F"), ((4, 3, 5), 0, "C"), ((50000, 3, 5), 7, "C"), ((600, 300, 50), 600, "C")],
    ids=["fortran order", "no steps", "items left over", "more than both rings hold"],
)
def test_items_are_fed_and_drained_at_once(tessera, dims, steps, order):
    items = np.asarray(np.random.default_rng(1).random(dims, "f4"), order=order)
    tessera(*feed(items, steps, f"{dims[1]}x{dims[2]}xf32"))
    expect("out/result0.npy", np.int32(steps))
    expect("out/outfeed0.npy", np.arange(steps, dtype="i4"))
    expect("out/outfeed1.npy", -items[:steps])


@pytest.mark.parametrize("count", [0, 4])
def test_an_infeed_that_runs_dry_ends_the_run_and_keeps_old_results(tessera, count):
    os.mkdir("out")
    write("out/outfeed0.npy", "old")
    message = tessera(*feed(np.zeros((count, 3, 5), "f4"), 5), status=1)
    assert f"ran dry: the program wants more than the {count} items in items.npy" in message
    assert os.listdir("out") == ["outfeed0.npy"]
    assert read("out/outfeed0.npy") == b"old"


def test_infeed_files_must_fit_the_program_and_each_other(tessera):
    message = tessera(*feed(np.zeros((3, 5), "f4"), 1), status=1)
    assert "tensor 0 must be items of f32[3,5]" in message and "holds f32[3,5]" in message
    words = feed(np.zeros((4, 3, 5), "f4"), 1)
    np.save("labels.npy", np.zeros(3, "i4"))
    assert "need as many items, but have 4 and 3" in tessera(*words, status=1)
    assert "takes 2 tensors, but 0" in tessera(*words[:4], "--out", "out", status=1)
    words = ["run", "p.mlir", *args("left.npy", "right.npy"), "--infeed", "items.npy", "--out=out"]
    assert "has no infeed" in tessera(*words, status=1)


def test_items_of_several_types_each_have_their_own_files(tessera):
    body = """
    %a:2 = "stablehlo.infeed"(%token) : (!stablehlo.token) -> (tensor<2xf32>, !stablehlo.token)
    %b:2 = "stablehlo.infeed"(%a#1) : (!stablehlo.token) -> (tensor<i8>, !stablehlo.token)
    %c = "stablehlo.outfeed"(%b#0, %b#1) : (tensor<i8>, !stablehlo.token) -> !stablehlo.token
    %after = "stablehlo.outfeed"(%a#0, %c) : (tensor<2xf32>, !stablehlo.token) -> !stablehlo.token
    """
    pairs, labels = np.arange(6, dtype="f4").reshape(3, 2), np.arange(4, dtype="i1")
    np.savez("items.npz", pairs, labels)
    np.save("steps.npy", np.int32(3))
    words = ["run", write("p.mlir", loop(body)), "--arg=steps.npy", "--infeed=items.npz", "--out=o"]
    tessera(*words)
    expect("o/outfeed0.npy", labels[:3])
    expect("o/outfeed1.npy", pairs)
    np.save("steps.npy", np.int32(4))
    assert "the 3 items in items.npz or the 4 items" in tessera(*words, status=1)


def endless():
    np.save("steps.npy", np.int32(0))
    return ["run", write("endless.mlir", ENDLESS), "--arg", "steps.npy", "--out", "new/out"]


def test_a_time_out_ends_an_endless_program_and_leaves_nothing(tessera):
    assert "timed out after 0.5 s" in tessera(*endless(), "--timeout", "0.5", status=1)
    assert not os.path.exists("new")


def test_a_time_out_ends_a_wait_for_input(tessera):
    os.mkfifo("silent")
    message = tessera("run", "silent", "--timeout", "0.2", "--out", "out", status=1)
    assert "timed out after 0.2 s" in message


def test_an_outfeed_that_fills_the_disk_ends_the_run(tessera):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 18, 1 << 18))

    message = tessera(*endless(), preexec_fn=limit_file_size, status=1)
    assert "outfeed0.npy: File too large" in message
    assert not os.path.exists("new")


def test_no_result_appears_if_a_later_small_one_finds_the_disk_full(tessera):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024))

    program = """func.func @main() -> (tensor<1xi32>, tensor<1000xi32>) {
      %a = stablehlo.iota dim = 0 : tensor<1xi32>
      %b = stablehlo.iota dim = 0 : tensor<1000xi32>
      return %a, %b : tensor<1xi32>, tensor<1000xi32> }"""
    argv = ["run", write("two.mlir", program), "--out", "new"]
    assert "result1.npy: File too large" in tessera(*argv, preexec_fn=limit_file_size, status=1)
    assert not os.path.exists("new")


def bytes_written(pid):
    return int(pathlib.Path(f"/proc/{pid}/io").read_text().split("wchar:")[1].split()[0])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_run_that_is_streaming_and_leaves_nothing(number):
    with subprocess.Popen(["tessera", *endless()], stderr=subprocess.PIPE, text=True) as process:
        try:
            deadline = time.monotonic() + 60
            while bytes_written(process.pid) < 60000:
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.01)
            process.send_signal(number)
            message = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == -number
    assert f"interrupted by {number.name} while running the program" in message
    assert not os.path.exists("new")
