# SPDX-License-Identifier: MIT
"""Features that JAX turns on by platform name, through private names.

Each is installed by itself, so a JAX that has moved one name loses one feature.
"""

import copy
import functools
import types
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.interpreters import mlir

from tessera import _factor, _feeds, _linalg

PLATFORM = "tessera"


def _quiet_start() -> None:
    """A card that cannot be opened must not stop a program that never asked for it."""
    from jax._src import xla_bridge

    registration = xla_bridge._backend_factories[PLATFORM]
    registration.fail_quietly = True
    registration.experimental = False


def _donation() -> None:
    from jax._src.interpreters import mlir as internal

    internal._platforms_with_donation.append(PLATFORM)


def _persistent_cache() -> None:
    from jax._src import compilation_cache

    is_used = compilation_cache.is_cache_used

    @functools.wraps(is_used)
    def is_cache_used(backend: Any) -> Any:
        ours = backend.platform == PLATFORM
        return is_used(types.SimpleNamespace(platform="cpu") if ours else backend)

    compilation_cache.is_cache_used = is_cache_used


class _AsTpu:
    """A module's context that claims to be a TPU's, for which callbacks become send and recv."""

    platforms = ("tpu",)

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)


def _callbacks() -> None:
    from jax._src import callback, debugging

    emit = callback.emit_python_callback

    @functools.wraps(emit)
    def emit_python_callback(ctx: Any, *args: Any, **options: Any) -> Any:
        if tuple(ctx.module_context.platforms) == (PLATFORM,):
            # Only in a sharded jit is there a choice of the device that calls, or of its data.
            if getattr(ctx.module_context.axis_context, "num_devices", 1) == 1:
                options.update(sharding=None, partitioned=False)
            elif options.get("partitioned"):
                raise NotImplementedError(
                    "Tessera has no partitioned=True under jit: make the call in a shard_map"
                )
            ctx = ctx.replace(module_context=_AsTpu(ctx.module_context))
        return emit(ctx, *args, **options)

    callback.emit_python_callback = emit_python_callback
    rules = {
        debugging.debug_callback_p: debugging.debug_callback_lowering,
        debugging.debug_print_p: debugging.debug_print_lowering_rule,
    }
    for primitive, rule in rules.items():
        # Each use needs channels of its own.
        mlir.register_lowering(primitive, rule, platform=PLATFORM, cacheable=False)


def _recovery() -> None:
    """JAX chains ordered callbacks by a token, and a failed one would fail all that come later."""
    from jax._src import dispatch

    get = dispatch.RuntimeTokenSet.get_token_input

    @functools.wraps(get)
    def get_token_input(tokens: Any, effect: Any, devices: Any) -> Any:
        try:
            return get(tokens, effect, devices)
        except jax.errors.JaxRuntimeError:
            last = tokens.current_tokens.get(effect)
            if last is None or all(device.platform != PLATFORM for device in last._buf.devices()):
                raise
        del tokens.current_tokens[effect]
        return get(tokens, effect, devices)

    dispatch.RuntimeTokenSet.get_token_input = get_token_input


def _checks() -> None:
    from jax._src import checkify

    rule = checkify.check_lowering_rule_unsupported
    mlir.register_lowering(checkify.check_p, rule, platform=PLATFORM)


def _lower_as(primitive: Any, direct: Callable[..., Any], loops: Callable[..., Any]) -> None:
    general = mlir.lower_fun(loops, multiple_results=primitive.multiple_results)

    def rule(ctx: Any, *operands: Any, **options: Any) -> Any:
        return direct(ctx, *operands, **options) or general(ctx, *operands, **options)

    mlir.register_lowering(primitive, rule, platform=PLATFORM)


def _linear_algebra() -> None:
    from jax._src.lax import linalg

    _lower_as(linalg.geqrf_p, _factor.geqrf, _linalg.geqrf)
    _lower_as(
        linalg.householder_product_p, _factor.householder_product, _linalg.householder_product
    )
    _lower_as(linalg.eigh_p, _factor.eigh, _linalg.eigh)
    _lower_as(linalg.svd_p, _factor.svd, _linalg.svd)


def _quick_solves() -> None:
    from jax._src.lax import linalg

    def lu_in_loops(a: Any) -> Any:
        known = all(isinstance(size, int) for size in a.shape[-2:])
        return _linalg.lu(a) if known else linalg._lu_python(a)

    _lower_as(linalg.lu_p, _factor.lu, lu_in_loops)
    _lower_as(
        linalg.lu_pivots_to_permutation_p,
        _factor.lu_pivots_to_permutation,
        linalg._generic_lu_pivots_to_permutation,
    )
    _lower_as(linalg.tridiagonal_solve_p, _factor.tridiagonal_solve, linalg._tridiagonal_solve_jax)


def _exporting_calls() -> None:
    from jax._src.export import _export

    _export._CUSTOM_CALL_TARGETS_GUARANTEED_STABLE.update(_factor.CALLS)


def _approximate_top_k() -> None:
    def rule(ctx: Any, operand: Any, *, reduction_dimension: int, is_max_k: bool, **_: Any) -> Any:
        count = ctx.avals_out[0].shape[reduction_dimension]

        def exactly(x: Any) -> Any:
            x = jnp.moveaxis(x, reduction_dimension, -1)
            values, indices = lax.top_k(x if is_max_k else -x, count)
            found = values if is_max_k else -values, indices
            return [jnp.moveaxis(part, -1, reduction_dimension) for part in found]

        return mlir.lower_fun(exactly)(ctx, operand)

    mlir.register_lowering(lax.approx_top_k_p, rule, platform=PLATFORM)


def _broadcast() -> None:
    from jax._src.lax import parallel

    mlir.register_lowering(parallel.pbroadcast_p, parallel._pbroadcast_lowering, platform=PLATFORM)


def _partitioning() -> None:
    from jax._src import compiler

    compile_and_load = compiler.backend_compile_and_load

    @functools.wraps(compile_and_load)
    def partition_first(backend: Any, module: Any, devices: Any, options: Any, *rest: Any) -> Any:
        if options.num_partitions > 1 and backend.platform == PLATFORM:
            from tessera._partition import program

            if not options.executable_build_options.use_shardy_partitioner:
                raise NotImplementedError("Tessera needs jax_use_shardy_partitioner to stay on")
            module, shardings = program.partition(module, options.num_partitions)
            options = copy.deepcopy(options)
            options.env_option_overrides += [(program.OPTION, shardings)]
        return compile_and_load(backend, module, devices, options, *rest)

    compiler.backend_compile_and_load = partition_first


_FEATURES: dict[str, Callable[[], object]] = {
    "starting quietly": _quiet_start,
    "donation": _donation,
    "the persistent cache": _persistent_cache,
    "callbacks": _callbacks,
    "ordered callbacks after one has failed": _recovery,
    "checkify.debug_check": _checks,
    "QR, eigh and SVD": _linear_algebra,
    "quick LU and tridiagonal_solve": _quick_solves,
    "jax.export of factorisations": _exporting_calls,
    "approx_max_k": _approximate_top_k,
    "pbroadcast": _broadcast,
    "several devices": _partitioning,
    "feeds": _feeds.primitives,
}


def install() -> list[str]:
    """Return the names of the features that this JAX does not allow."""
    lost = []
    for name, hook in _FEATURES.items():
        try:
            hook()
        except (ImportError, AttributeError, KeyError, TypeError):
            lost.append(name)
    return lost
