# SPDX-License-Identifier: MIT
"""Moving a tensor from one placement to another. Operations go at MLIR's insertion point."""

import collections
import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

from tessera._partition.placement import WHOLE, Placement, Split, groups, independent, product

ADD = "stablehlo.add"
_DEVICE_TO_DEVICE = 1


def shape_of(value: Any) -> list[int]:
    """A token counts as a scalar."""
    return list(getattr(value.type, "shape", ()))


def resized(kind: Any, shape: Sequence[int]) -> Any:
    return ir.RankedTensorType.get(list(shape), kind.element_type) if shape else kind


def _scaled(value: Any, *changes: tuple[int, int, int]) -> Any:
    """The value's type, with each (dimension, multiplier, divisor) applied."""
    shape = shape_of(value)
    for dim, multiplier, divisor in changes:
        shape[dim] = shape[dim] * multiplier // divisor
    return resized(value.type, shape)


def _i64(number: int) -> Any:
    return ir.IntegerAttr.get(ir.IntegerType.get_signless(64), number)


def _dense(values: Any, dtype: Any) -> Any:
    return ir.DenseElementsAttr.get(np.array(values, dtype))


def _constant(values: Any) -> Any:
    return stablehlo.constant(_dense(values, np.int32))


def spread(scalar: Any, kind: Any) -> Any:
    """A tensor of type `kind` that is `scalar` throughout."""
    element = stablehlo.convert(ir.RankedTensorType.get([], kind.element_type), scalar)
    return stablehlo.broadcast_in_dim(kind, element, [])


def zeros(kind: Any) -> Any:
    return spread(_constant(0), kind)


def for_this_device(table: Sequence[int]) -> Any:
    entry = stablehlo.dynamic_slice(_constant(table), [stablehlo.partition_id()], [1])
    return stablehlo.reshape(ir.RankedTensorType.get([], entry.type.element_type), entry)


def offset(split: Split, size: int) -> Any:
    """Where this device's piece starts, if each has `size` elements."""
    if split == WHOLE:
        return _constant(0)
    return for_this_device([piece * size for piece in split.piece])


@dataclasses.dataclass(frozen=True)
class Mover:
    # Inside a shard_map, devices in different pieces of this hold unrelated tensors.
    apart: Split = WHOLE
    channels: Iterator[int] = dataclasses.field(default_factory=lambda: itertools.count(1))

    def _collective(self, name: str, value: Any, kind: Any, **attributes: Any) -> Any:
        handle = stablehlo.ChannelHandle.get(next(self.channels), _DEVICE_TO_DEVICE)
        attributes["channel_handle"] = handle
        reduces = "reduce" in name
        if reduces or name == "all_gather":
            attributes["use_global_device_ids"] = ir.UnitAttr.get()
        return ir.Operation.create(
            f"stablehlo.{name}", [kind], [value], attributes, regions=int(reduces)
        )

    def _among(self, varying: Split, *fixed: Split) -> Any:
        return _dense(groups(varying, product((self.apart, *fixed))), np.int64)

    def broadcast(self, value: Any, source: int, devices: int) -> Any:
        order = _dense([[source, *(d for d in range(devices) if d != source)]], np.int64)
        op = self._collective("collective_broadcast", value, value.type, replica_groups=order)
        return op.result

    def _reduce(
        self, value: Any, now: Placement, goal: Placement, how: str
    ) -> tuple[Any, Placement]:
        among, after = self._among(now.terms, *now.dims), Placement(now.dims)
        for dim, (have, want) in enumerate(zip(now.dims, goal.dims, strict=True)):
            finer = have.then(now.terms)
            if finer.common(want) == finer:
                kind = _scaled(value, (dim, 1, now.terms.parts))
                op = self._collective(
                    "reduce_scatter", value, kind, replica_groups=among, scatter_dimension=_i64(dim)
                )
                after = after.with_dim(dim, finer)
                break
        else:
            op = self._collective("all_reduce", value, value.type, replica_groups=among)
        scalar = ir.RankedTensorType.get([], value.type.element_type)
        body = op.regions[0].blocks.append(scalar, scalar)
        with ir.InsertionPoint(body):
            stablehlo.return_([ir.Operation.create(how, [scalar], list(body.arguments)).result])
        return op.result, after

    def _slice(self, value: Any, now: Placement, goal: Placement) -> tuple[Any, Placement]:
        """Drop what this device will not need, and no other will ask it for."""
        cuts = []
        for dim, (have, want) in enumerate(zip(now.dims, goal.dims, strict=True)):
            cut = want.beyond(have) if have.common(want) == have else WHOLE
            if not independent(self.apart, *now.dims, now.terms, cut):
                cut = WHOLE
            cuts.append(cut)
            now = now.with_dim(dim, have.then(cut))
        if product(cuts) == WHOLE:
            return value, now
        sizes = Placement(tuple(cuts)).local(shape_of(value))
        return stablehlo.dynamic_slice(value, list(map(offset, cuts, sizes)), sizes), now

    def _permute(self, value: Any, now: Placement, goal: Placement) -> Any:
        have, want = (product((self.apart, *side.dims)).piece for side in (now, goal))
        spare = collections.defaultdict(list)
        for device, piece in enumerate(have):
            if piece != want[device]:
                spare[piece].append(device)
        pairs = [
            (device if piece == have[device] else spare[piece].pop(), device)
            for device, piece in enumerate(want)
        ]
        return self._collective(
            "collective_permute", value, value.type, source_target_pairs=_dense(pairs, np.int64)
        ).result

    def _join(self, value: Any, now: Placement, goal: Placement, dim: int) -> tuple[Any, Placement]:
        """Undo the cuts of `dim` that the goal lacks, or move them to where it has them."""
        kept = now.dims[dim].common(goal.dims[dim])
        excess, after = now.dims[dim].beyond(kept), now.with_dim(dim, kept)
        among = self._among(excess, *after.dims, after.terms)
        for other, (have, want) in enumerate(zip(after.dims, goal.dims, strict=True)):
            finer = have.then(excess)
            if other != dim and finer.common(want) == finer:
                op = self._collective(
                    "all_to_all",
                    value,
                    _scaled(value, (dim, excess.parts, 1), (other, 1, excess.parts)),
                    replica_groups=among,
                    split_dimension=_i64(other),
                    concat_dimension=_i64(dim),
                    split_count=_i64(excess.parts),
                )
                return op.result, after.with_dim(other, finer)
        kind = _scaled(value, (dim, excess.parts, 1))
        op = self._collective(
            "all_gather", value, kind, replica_groups=among, all_gather_dim=_i64(dim)
        )
        return op.result, after

    def move(self, value: Any, now: Placement, goal: Placement, how: str = ADD) -> Any:
        """`how` is the operation that combines the terms of `now`."""
        if now == goal:
            return value
        if 0 in shape_of(value):
            return zeros(resized(value.type, goal.local(now.overall(shape_of(value)))))
        value, now = self._slice(value, now, goal)
        if now.terms != WHOLE and now != goal:
            value, now = self._reduce(value, now, goal, how)
        if now.dims != goal.dims and [s.parts for s in now.dims] == [s.parts for s in goal.dims]:
            value, now = self._permute(value, now, goal), Placement(goal.dims)
        for dim, want in enumerate(goal.dims):
            if now.dims[dim].common(want) != now.dims[dim]:
                value, now = self._join(value, now, goal, dim)
        value, now = self._slice(value, now, goal)
        if now.terms != goal.terms:
            equal = stablehlo.ComparisonDirectionAttr.get("EQ")
            is_first = stablehlo.compare(offset(goal.terms, 1), _constant(0), equal)
            value = stablehlo.select(is_first, value, zeros(value.type))
        return value
