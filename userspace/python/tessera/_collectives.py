# SPDX-License-Identifier: MIT
"""The collectives of `pmap` and `shard_map`, which on one device exchange nothing."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
from jax import lax
from jax.interpreters import mlir


def _lower(ctx: Any, function: Callable[[Any], Any], operand: Any) -> Sequence[Any]:
    mesh = getattr(ctx.module_context.axis_context, "mesh", None)
    if mesh is not None and mesh.size > 1:
        raise NotImplementedError(
            f"a Tessera program runs on one device, not {mesh.size}: use a mesh of one"
        )
    return list(mlir.lower_fun(function, multiple_results=False)(ctx, operand))


def _reduce(how: Any, ctx: Any, operand: Any, *, axes: Sequence[Any], **_: Any) -> Sequence[Any]:
    # `vmap` has turned its own named axes into dimensions.
    dimensions = [axis for axis in axes if isinstance(axis, int)]
    return _lower(ctx, lambda x: how(x, dimensions) if dimensions else x, operand)


def _reshape(ctx: Any, operand: Any, **_: Any) -> Sequence[Any]:
    return _lower(ctx, lambda x: x.reshape(ctx.avals_out[0].shape), operand)


def _permute(ctx: Any, operand: Any, *, perm: Sequence[Any], **_: Any) -> Sequence[Any]:
    return _lower(ctx, lambda x: x if perm else jnp.zeros_like(x), operand)


def rules() -> dict[Any, Any]:
    """The rule for lowering each primitive."""
    from jax._src.lax import parallel

    return {
        parallel.psum_p: functools.partial(_reduce, lax.reduce_sum),
        parallel.psum_invariant_p: functools.partial(_reduce, lax.reduce_sum),
        parallel.pmax_p: functools.partial(_reduce, lax.reduce_max),
        parallel.pmin_p: functools.partial(_reduce, lax.reduce_min),
        parallel.all_gather_p: _reshape,
        parallel.all_gather_invariant_p: _reshape,
        parallel.reduce_scatter_p: _reshape,
        parallel.ppermute_p: _permute,
    }
