# SPDX-License-Identifier: MIT
"""Programs and files for the tests."""

import json
import pathlib
import struct

SUBTRACT = """
module @difference {
  func.func public @main(%a: tensor<2x3xf32> loc("left"), %b: tensor<2x3xf32> loc("right"))
      -> tensor<2x3xf32> {
    %0 = stablehlo.subtract %a, %b : tensor<2x3xf32>
    return %0 : tensor<2x3xf32>
  }
  func.func public @negate(%a: tensor<2x3xf32>) -> tensor<2x3xf32> {
    %0 = stablehlo.negate %a : tensor<2x3xf32>
    return %0 : tensor<2x3xf32>
  }
}
"""


def identity(tensor):
    return f"func.func @main(%a: tensor<{tensor}>) -> tensor<{tensor}> {{\n" + (
        f"  return %a : tensor<{tensor}>\n}}\n"
    )


def loop(body, more="stablehlo.compare LT, %i, %count : (tensor<i32>, tensor<i32>) -> tensor<i1>"):
    """Runs body, which turns %token into %after, as often as the program's argument says."""
    return f"""
func.func @main(%count: tensor<i32>) -> tensor<i32> {{
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %start = stablehlo.after_all : !stablehlo.token
  %end:2 = stablehlo.while(%i = %zero, %token = %start) : tensor<i32>, !stablehlo.token
  cond {{
    %more = {more}
    stablehlo.return %more : tensor<i1>
  }} do {{
    {body}
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %after : tensor<i32>, !stablehlo.token
  }}
  return %end#0 : tensor<i32>
}}
"""


def echo(tensor):
    """Takes pairs of a tensor and a label, and outfeeds the label and the negated tensor."""
    return loop(f"""
    %in:3 = "stablehlo.infeed"(%token)
        : (!stablehlo.token) -> (tensor<{tensor}>, tensor<i32>, !stablehlo.token)
    %out = stablehlo.negate %in#0 : tensor<{tensor}>
    %after = "stablehlo.outfeed"(%in#1, %out, %in#2)
        : (tensor<i32>, tensor<{tensor}>, !stablehlo.token) -> !stablehlo.token""")


ENDLESS = loop(
    """%after = "stablehlo.outfeed"(%i, %token)
        : (tensor<i32>, !stablehlo.token) -> !stablehlo.token""",
    more="stablehlo.constant dense<true> : tensor<i1>",
)


def write(name, content):
    pathlib.Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def read(name):
    return pathlib.Path(name).read_bytes()


def safetensors(tensors):
    """The bytes of a file, from {name: (dtype, array)}."""
    header, data = {"__metadata__": {"format": "np"}}, b""
    for name, (dtype, array) in tensors.items():
        span = [len(data), len(data) + array.nbytes]
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": span}
        data += array.tobytes()
    return safetensors_raw(json.dumps(header) + "   ", data)


def safetensors_raw(header, data):
    return struct.pack("<Q", len(header)) + header.encode() + data
