# SPDX-License-Identifier: MIT
"""The plugin's shared library, and the C functions in it that this package calls."""

import ctypes
import functools
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

PATH = Path(__file__).with_name("libtessera_pjrt.so")

# Of enum tsr_code.
TIMED_OUT = 7
END_OF_STREAM = 9

# In the order of enum tsr_type, which starts at 1.
_TYPES = (
    "bool int4 int8 int16 int32 int64 uint4 uint8 uint16 uint32 uint64 float8_e4m3fn float8_e5m2 "
    "float16 bfloat16 float32 float64 complex64 complex128"
)
_TYPE_NUMBERS = {jnp.dtype(name): number for number, name in enumerate(_TYPES.split(), 1)}


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("type", c_int),
        ("rank", c_int),
        ("dims", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
    )


class Parameter(ctypes.Structure):
    """The start of struct tsr_parameter."""

    _fields_ = (("name", c_char_p),)


class Feeds(ctypes.Structure):
    _fields_ = (("infeed", c_void_p), ("outfeed", c_void_p), ("launch", c_void_p))


_MOVE_ITEM = (c_void_p, c_void_p, POINTER(Tensor), c_size_t, c_int64)
# The result, and then the arguments.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "tsr_error_code": (c_int, c_void_p),
    "tsr_error_message": (c_char_p, c_void_p),
    "tsr_error_destroy": (None, c_void_p),
    "tsr_program_compile": (c_void_p, c_char_p, c_size_t, c_void_p, POINTER(c_void_p)),
    "tsr_program_save": (c_void_p, c_void_p, c_char_p),
    "tsr_program_arg": (POINTER(Parameter), c_void_p, c_size_t),
    "tsr_program_release": (None, c_void_p),
    "tsr_feed_push": _MOVE_ITEM,
    "tsr_feed_pop": _MOVE_ITEM,
    "tsr_feed_close": (None, c_void_p),
    "tessera_pjrt_expect_feeds": (None, POINTER(Feeds)),
    "tessera_pjrt_release_feeds": (None, POINTER(Feeds)),
    "tessera_pjrt_wait": (c_void_p, POINTER(Feeds), c_int64),
    "tessera_pjrt_cancel": (None, POINTER(Feeds)),
    "tessera_pjrt_stop": (None,),
}


@functools.cache
def c() -> ctypes.CDLL:
    library = ctypes.CDLL(str(PATH))
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


def check(error: int | None, *expected: int) -> int:
    """Raise a struct tsr_error, unless its code is expected. Return the code, or 0 for success."""
    if error is None:
        return 0
    code, message = int(c().tsr_error_code(error)), c().tsr_error_message(error)
    c().tsr_error_destroy(error)
    if code not in expected:
        raise jax.errors.JaxRuntimeError(message.decode(errors="replace"))
    return code


def tensors(arrays: Sequence[np.ndarray[Any, Any]]) -> "ctypes.Array[Tensor]":
    """Describe the arrays, which must outlive the result."""
    described = (Tensor * len(arrays))()
    for tensor, array in zip(described, arrays, strict=True):
        numbers = c_int64 * array.ndim
        tensor.data = array.ctypes.data
        tensor.type = _TYPE_NUMBERS[array.dtype]
        tensor.rank = array.ndim
        tensor.dims = numbers(*array.shape)
        tensor.strides = numbers(*array.strides)
    return described
