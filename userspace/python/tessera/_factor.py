# SPDX-License-Identifier: MIT
"""Lowering factorisations and solves to the custom calls that the device has an instruction for.

Each rule gives None for what the instruction does not take: empty and huge matrices.
"""

from collections.abc import Sequence
from typing import Any

from jax import lax
from jax.interpreters import mlir

from tessera import _linalg
from tessera._linalg import Array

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


def _within(size: Any, most: int) -> bool:
    """A symbolic size is left for the compiler to check, once it is known."""
    return not isinstance(size, int) or size <= most


def _suits(ctx: Any, *limits: int) -> bool:
    """`limits` are for the last dimensions of the first operand."""
    empty = any(0 in aval.shape for aval in (*ctx.avals_in, *ctx.avals_out))
    return not empty and all(map(_within, ctx.avals_in[0].shape[::-1], limits[::-1]))


def _call(ctx: Any, target: str, operands: Sequence[Any], config: str = "") -> list[Any]:
    from jax._src.interpreters import mlir as internal

    types = [internal.aval_to_ir_type(ctx.module_context, aval) for aval in ctx.avals_out]
    shapes = None
    if not all(isinstance(size, int) for aval in ctx.avals_out for size in aval.shape):
        shapes = [internal.eval_dynamic_shape_as_tensor(ctx, aval.shape) for aval in ctx.avals_out]
    call = internal.custom_call(
        target, result_types=types, operands=operands, backend_config=config, result_shapes=shapes
    )
    return list(call.results)


def lu(ctx: Any, a: Any) -> Any:
    return _call(ctx, "LuDecomposition", [a]) if _suits(ctx, _MAX_SIDE, _MAX_SIDE) else None


def lu_pivots_to_permutation(ctx: Any, pivots: Any, *, permutation_size: int) -> Any:
    fits = _suits(ctx) and _within(permutation_size, _MAX_SIDE)
    return _call(ctx, _PERMUTE, [pivots]) if fits else None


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


def svd(ctx: Any, a: Any, **options: Any) -> Any:
    (aval,) = ctx.avals_in
    m, n = aval.shape[-2:]
    if not _suits(ctx) or not (_within(m, _MAX_SIDE) or _within(n, _MAX_SIDE)):
        return None
    if m != n or options["subset_by_index"] not in (None, (0, n)):
        return mlir.lower_fun(_linalg.svd_from_square)(ctx, a, **options)
    # The compiler leaves out the vectors if nothing uses them.
    results = _call(ctx.replace(avals_out=[ctx.avals_out[0], aval, aval]), _SVD, [a])
    return results if options["compute_uv"] else results[:1]
