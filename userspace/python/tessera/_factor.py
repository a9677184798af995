# SPDX-License-Identifier: MIT
"""Lowering factorisations and solves to the custom calls that the device has an instruction for.

Each rule gives None for what the instruction does not take: complex, empty and huge matrices.
"""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
from jax import lax
from jax.interpreters import mlir
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

from tessera._linalg import Array, svd_from_square

# As in uapi/tessera/isa_factor.h.
_MAX_SIDE = 1 << 14
_MAX_HEIGHT = 1 << 18

_REFLECT = "ProductOfElementaryHouseholderReflectors"
_PERMUTE = "tessera.lu_pivots_to_permutation"
_SVD = "tessera.svd"
_TRIDIAGONAL = "tessera.tridiagonal_solve"

# For each call, how many dimensions of its first operand are not those of the batch.
CALLS = {
    "Eigh": 2,
    "LuDecomposition": 2,
    _REFLECT: 2,
    "Qr": 2,
    _PERMUTE: 1,
    _SVD: 2,
    _TRIDIAGONAL: 1,
}


def _suits(ctx: Any, *limits: float) -> bool:
    """`limits` are for the last dimensions of the first operand."""
    sizes = [size for aval in (*ctx.avals_in, *ctx.avals_out) for size in aval.shape]
    first = ctx.avals_in[0]
    return (
        first.dtype in ("float32", "float64", "int32")
        and all(isinstance(size, int) and size > 0 for size in sizes)
        and all(size <= most for size, most in zip(first.shape[::-1], limits[::-1], strict=False))
    )


def _call(ctx: Any, target: str, operands: Sequence[Any], config: str = "") -> list[Any]:
    types = [
        ir.RankedTensorType.get(aval.shape, mlir.dtype_to_ir_type(aval.dtype))
        for aval in ctx.avals_out
    ]
    setting = ir.StringAttr.get(config)
    return list(stablehlo.CustomCallOp(types, operands, target, backend_config=setting).results)


def lu(ctx: Any, a: Any) -> Any:
    return _call(ctx, "LuDecomposition", [a]) if _suits(ctx, _MAX_SIDE, _MAX_SIDE) else None


def lu_pivots_to_permutation(ctx: Any, pivots: Any, *, permutation_size: int) -> Any:
    return _call(ctx, _PERMUTE, [pivots]) if _suits(ctx) and permutation_size <= _MAX_SIDE else None


def geqrf(ctx: Any, a: Any) -> Any:
    return _call(ctx, "Qr", [a]) if _suits(ctx, _MAX_HEIGHT, _MAX_SIDE) else None


def householder_product(ctx: Any, a: Any, taus: Any) -> Any:
    return _call(ctx, _REFLECT, [a, taus]) if _suits(ctx, _MAX_HEIGHT, _MAX_SIDE) else None


def tridiagonal_solve(ctx: Any, *operands: Any, perturb_singular: bool, **_: Any) -> Any:
    return _call(ctx, _TRIDIAGONAL, operands) if _suits(ctx) and not perturb_singular else None


def eigh(
    ctx: Any, a: Any, *, lower: bool, subset_by_index: tuple[int, int] | None, **_: Any
) -> Any:
    if not _suits(ctx, _MAX_SIDE):
        return None
    if subset_by_index in (None, (0, ctx.avals_in[0].shape[-1])):
        # XLA's form: the triangle, whether to sort, and two limits for Jacobi's method.
        return _call(ctx, "Eigh", [a], f"{lower:d},1,100,1e-6")

    def some(a: Array) -> list[Array]:
        whole = lax.linalg.eigh(a, lower=lower, symmetrize_input=False)
        return [part[..., slice(*subset_by_index or ())] for part in whole]

    return mlir.lower_fun(some)(ctx, a)


def svd(
    ctx: Any,
    a: Any,
    *,
    full_matrices: bool,
    compute_uv: bool,
    subset_by_index: tuple[int, int] | None,
    **_: Any,
) -> Any:
    (aval,) = ctx.avals_in
    if not _suits(ctx) or min(aval.shape[-2:]) > _MAX_SIDE:
        return None
    m, n = aval.shape[-2:]
    if m == n and subset_by_index in (None, (0, n)):
        # The compiler leaves out the vectors if nothing uses them.
        results = _call(ctx.replace(avals_out=[ctx.avals_out[0], aval, aval]), _SVD, [a])
        return results if compute_uv else results[:1]

    def square(a: Array) -> tuple[Array, Array, Array]:
        u, values, vh = jnp.linalg.svd(a)
        return values, u, vh

    def composed(a: Array) -> list[Array]:
        return svd_from_square(square, a, full_matrices, compute_uv, subset_by_index)

    return mlir.lower_fun(composed)(ctx, a)
