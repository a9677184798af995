# SPDX-License-Identifier: MIT
"""Write the seeds in bytecode/ from those in text/. It needs JAX and flatbuffers.

The reader's unit tests compare each NAME-VERSION.mlirbc with NAME.mlir.
"""

import pathlib
from typing import Any

import jax
from jax._src.interpreters import mlir
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

HERE = pathlib.Path(__file__).parent

# Between them these have every minor version, and each operation before and after it changed.
VERSIONS = {
    "movement": [0, 1, 17],
    "windows": [2, 7, 15],
    "legacy": [3, 16],
    "algebra": [4, 5, 6],
    "elements": [8, 9, 10],
    "control": [11, 12, 13, 14],
    "collectives": [4, 17],
}

# It has sdy's operations among VHLO's, and CHLO's as composites.
MODEL = """
def model(weights, x):
    x = jax.lax.with_sharding_constraint(x, sharding)
    return jax.lax.top_k(jax.lax.erf(x @ weights["w"]), 2)

ones = jax.numpy.ones
export = jax.export.export(jax.jit(model))({"w": ones((4, 3))}, ones((2, 4)))
"""


def write_portable() -> None:
    for name, minors in VERSIONS.items():
        for minor in minors:
            with mlir.make_ir_context():
                module = ir.Module.parse((HERE / "text" / f"{name}.mlir").read_text())
                data = stablehlo.serialize_portable_artifact(module, f"1.{minor}.0")
            (HERE / "bytecode" / f"{name}-1.{minor}.mlirbc").write_bytes(data)


def write_export() -> None:
    mesh = jax.sharding.Mesh(jax.devices("cpu")[:1], ("x",))
    scope: dict[str, Any] = {"jax": jax, "sharding": jax.NamedSharding(mesh, jax.P("x"))}
    # A file name of its own, and one frame, keep this checkout's path out of the locations.
    jax.config.update("jax_include_full_tracebacks_in_locations", False)
    exec(compile(MODEL, "model.py", "exec"), scope)
    (HERE / "bytecode" / "export.mlirbc").write_bytes(scope["export"].mlir_module_serialized)
    (HERE / "bytecode" / "export.flatbuffer").write_bytes(scope["export"].serialize())


if __name__ == "__main__":
    write_portable()
    write_export()
