# SPDX-License-Identifier: MIT
"""Infeed and outfeed, as operations that JAX can trace."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

import jax
import jax.numpy as jnp
from jax.interpreters import mlir


@dataclasses.dataclass(frozen=True)
class Item:
    """What passes through a feed. A traced function's effects carry it to launch()."""

    direction: str
    tree: Any
    leaves: tuple[Any, ...]

    @classmethod
    def like(cls, direction: str, example: Any) -> "Item":
        leaves, tree = jax.tree.flatten(jax.eval_shape(lambda item: item, example))
        specs = tuple(jax.ShapeDtypeStruct(leaf.shape, leaf.dtype) for leaf in leaves)
        for spec in specs:
            if jnp.issubdtype(spec.dtype, jax.dtypes.extended):
                raise TypeError(f"a feed cannot carry {spec.dtype}: use jax.random.key_data()")
        return cls(direction, tree, specs)

    def example(self) -> Any:
        return self.tree.unflatten(self.leaves)


class Primitives(NamedTuple):
    infeed: Any
    ready: Any
    outfeed: Any


def _refuse(*_: Any, **__: Any) -> NoReturn:
    raise RuntimeError("feeds work only inside a function that is given to tessera.launch()")


def _avals(item: Item) -> list[Any]:
    return [jax.core.ShapedArray(leaf.shape, leaf.dtype) for leaf in item.leaves]


# Tessera runs operations that have effects in the order of the program, so no token is threaded.


def _lower_infeed(ctx: Any, *, item: Item) -> Sequence[Any]:
    from jaxlib.mlir.dialects import stablehlo

    types = [mlir.aval_to_ir_type(ctx.module_context, aval) for aval in ctx.avals_out]
    token = stablehlo.create_token()
    return list(stablehlo.InfeedOp([*types, token.type], token).results)[:-1]


def _lower_ready(ctx: Any) -> Sequence[Any]:
    from jaxlib.mlir.dialects import stablehlo

    token = stablehlo.create_token()
    types = [mlir.aval_to_ir_type(ctx.module_context, ctx.avals_out[0]), token.type]
    call = stablehlo.CustomCallOp(types, [token], "tessera.infeed_ready", has_side_effect=True)
    return [call.results[0]]


def _lower_outfeed(ctx: Any, *leaves: Any, item: Item) -> Sequence[Any]:
    from jaxlib.mlir.dialects import stablehlo

    stablehlo.OutfeedOp(leaves, stablehlo.create_token())
    return []


def _keep_in_loops(effect: type) -> None:
    """To differentiate a scan, JAX moves what has constant operands out of it, effects and all."""
    from jax._src.lax.control_flow import loops

    hoist = loops._scan_known_hoisting

    @functools.wraps(hoist)
    def hoist_unless_fed(jaxpr: Any, constants: Any, residuals: int) -> Any:
        if any(isinstance(one, effect) for one in jaxpr.effects):
            return jaxpr, constants, [False] * residuals, []
        return hoist(jaxpr, constants, residuals)

    loops._scan_known_hoisting = hoist_unless_fed


@functools.cache
def primitives() -> Primitives:
    from jax._src import core, effects, source_info_util

    # Messages then name the caller's line.
    source_info_util.register_exclusion(__file__)

    @dataclasses.dataclass(frozen=True)
    class FeedEffect(effects.Effect):
        item: Item | None

    effects.lowerable_effects.add_type(FeedEffect)
    effects.control_flow_allowed_effects.add_type(FeedEffect)
    effects.custom_derivatives_allowed_effects.add_type(FeedEffect)
    effects.partial_eval_kept_effects.add_type(FeedEffect)
    _keep_in_loops(FeedEffect)

    def define(name: str, results: Any, lower: Any) -> Any:
        primitive = core.Primitive(f"tessera_{name}")
        primitive.multiple_results = True
        primitive.def_impl(_refuse)
        primitive.def_effectful_abstract_eval(
            lambda *_, item=None: (results(item), {FeedEffect(item)})
        )
        mlir.register_lowering(primitive, lower)
        return primitive

    return Primitives(
        define("infeed", _avals, _lower_infeed),
        define("infeed_ready", lambda _: [core.ShapedArray((), jnp.bool_)], _lower_ready),
        define("outfeed", lambda _: [], _lower_outfeed),
    )


def items_of(jaxpr: Any, direction: str) -> list[Item]:
    items = (getattr(effect, "item", None) for effect in jaxpr.effects)
    return [item for item in items if isinstance(item, Item) and item.direction == direction]


def infeed(like: Any, /) -> Any:
    """Take the next item from the host, waiting for it if need be.

    `like` is a pytree of arrays or of `jax.ShapeDtypeStruct`, and the result has its structure.
    Reading past the last item fails the launch.
    """
    item = Item.like("infeed", like)
    return item.tree.unflatten(primitives().infeed.bind(item=item))


def infeed_ready() -> Any:
    """Wait until the infeed has an item or has ended, and give a boolean: true for an item."""
    return primitives().ready.bind()[0]


def outfeed(value: Any, /) -> None:
    """Send a pytree of arrays to the host, waiting for room if need be."""
    leaves = (jax.lax.stop_gradient(jnp.asarray(leaf)) for leaf in jax.tree.leaves(value))
    primitives().outfeed.bind(*leaves, item=Item.like("outfeed", value))
