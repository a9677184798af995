# SPDX-License-Identifier: MIT
"""Running Shardy's propagation, and reading the shardings that it leaves."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from jaxlib.mlir import ir, passmanager
from jaxlib.mlir.dialects import func, sdy

from tessera._partition import rules
from tessera._partition.placement import Placement, Split, product

RULE = "sdy.sharding_rule"


def run(module: Any, passes: str) -> None:
    passmanager.PassManager.parse(f"builtin.module({passes})").run(module.operation)


def _open_composites(module: Any) -> None:
    """Nothing says how a composite may be cut, but its body does. In a shard_map it stays."""
    functions, unread, seen = ir.SymbolTable(module.operation), ["main"], set()
    composites = []

    def note(op: Any) -> Any:
        if op.name == "stablehlo.composite":
            composites.append(op)
            unread.append(op.attributes["decomposition"].value)
        elif op.name == "func.call":
            unread.append(op.attributes["callee"].value)
        manual = op.name == "sdy.manual_computation"
        return ir.WalkResult.SKIP if manual else ir.WalkResult.ADVANCE

    while unread:
        if (name := unread.pop()) not in seen:
            seen.add(name)
            functions[name].operation.walk(note, ir.WalkOrder.PRE_ORDER)
    for op in composites:
        with ir.InsertionPoint(op), op.location:
            body = op.attributes["decomposition"]
            call = func.CallOp(list(op.results.types), body, list(op.operands))
        for old, new in zip(op.results, call.results, strict=True):
            old.replace_all_uses_with(new)
        op.erase()


def _explain_chlo(module: Any) -> None:
    """Shardy has no rules for CHLO, and would carry no sharding across it."""

    def note(op: Any) -> Any:
        if op.name.startswith("chlo.") and op.name in rules.RULES:
            shape = op.operands[0].type.shape
            names = "ijklmnopqrstuvwxyz"[: len(shape)]
            if 0 < len(shape) == len(names) and 0 not in shape:
                dims = f"[{', '.join(names)}]"
                ins, outs = (", ".join([dims] * len(side)) for side in (op.operands, op.results))
                sizes = ", ".join(map("{}={}".format, names, shape))
                rule = f"({ins})->({outs}) {{{sizes}}}"
                if op.name == "chlo.top_k":
                    rule += f" need_replication={{{names[-1]}}} blocked_propagation={{{names[-1]}}}"
                op.attributes[RULE] = ir.Attribute.parse(f"#sdy.op_sharding_rule<{rule}, custom>")
        return ir.WalkResult.ADVANCE

    module.operation.walk(note)


def _explain_factorings(module: Any) -> None:
    """Only the batch of a factorisation can be cut, so every other dimension stands alone."""

    def note(op: Any) -> Any:
        rank = rules.batch_rank(op) if op.name == "stablehlo.custom_call" else None
        if rank is None:
            return ir.WalkResult.ADVANCE
        batch, sizes = range(rank), list(op.operands[0].type.shape[:rank])

        def mapping(value: Any) -> Any:
            own = value.type.shape[rank:]
            factors = [*batch, *range(len(sizes), len(sizes) + len(own))]
            sizes.extend(own)
            return sdy.TensorMappingAttr.get([sdy.DimMappingAttr.get([f]) for f in factors])

        operands, results = ([*map(mapping, side)] for side in (op.operands, op.results))
        op.attributes[RULE] = sdy.OpShardingRuleAttr.get(sizes, operands, results, is_custom=True)
        return ir.WalkResult.ADVANCE

    module.operation.walk(note)


def propagate(module: Any) -> None:
    _open_composites(module)
    _explain_chlo(module)
    _explain_factorings(module)
    run(module, "sdy-propagation-pipeline")


def each(shardings: Any) -> list[Any]:
    return list(sdy.TensorShardingPerValueAttr(shardings).shardings)


def manual_axes(op: Any) -> list[str]:
    names = sdy.ManualAxesAttr(op.attributes["manual_axes"])
    return [names[i] for i in range(len(names))]


class Meshes:
    """The meshes of a module, which give its shardings their meaning."""

    def __init__(self, module: Any) -> None:
        ops = (view.operation for view in module.body)
        self._named = {
            op.attributes["sym_name"].value: sdy.MeshAttr(op.attributes["mesh"])
            for op in ops
            if op.name == "sdy.mesh"
        }
        self._known: dict[Any, Placement] = {}

    def _mesh(self, sharding: Any) -> Any:
        mesh = sdy.TensorShardingAttr(sharding).mesh_or_ref
        named = isinstance(mesh, ir.FlatSymbolRefAttr)
        return self._named[mesh.value] if named else sdy.MeshAttr(mesh)

    def only_device(self, sharding: Any) -> int:
        """The device that a sharding on one device names, or else the first."""
        mesh = self._mesh(sharding)
        return int(mesh.device_ids[0]) if mesh.device_ids and not mesh.axes else 0

    def axis(self, sharding: Any, name: str) -> Split:
        mesh = self._mesh(sharding)
        sizes = {axis.name: axis.size for axis in map(sdy.MeshAxisAttr, mesh.axes)}
        stride = math.prod(list(sizes.values())[list(sizes).index(name) + 1 :])
        devices = mesh.device_ids or range(math.prod(sizes.values()))
        positions = sorted(range(len(devices)), key=devices.__getitem__)
        return Split.of(sizes[name], (at // stride % sizes[name] for at in positions))

    def _split(self, sharding: Any, axes: Iterable[Any], without: Collection[str]) -> Split:
        splits = []
        for axis in map(sdy.AxisRefAttr, axes):
            if axis.name in without:
                continue
            split = self.axis(sharding, axis.name)
            if axis.sub_axis_info is not None:
                part = sdy.SubAxisInfoAttr(axis.sub_axis_info)
                split = split.beyond(split.major(part.pre_size)).major(part.size)
            splits.append(split)
        return product(splits)

    def placement(self, sharding: Any, shape: Sequence[int], without: frozenset[str]) -> Placement:
        """Leaves out the axes `without`, and the cuts that do not divide `shape`."""
        key = sharding, without
        if key not in self._known:
            read = sdy.TensorShardingAttr(sharding)
            listed = [sdy.DimensionShardingAttr(dim).axes for dim in read.dimension_shardings]
            self._known[key] = Placement(
                tuple(self._split(sharding, axes, without) for axes in listed),
                self._split(sharding, read.unreduced_axes, without),
            )
        dims, terms = self._known[key]
        # A sharding on one device lists no dimensions.
        if not dims:
            return Placement.replicated(len(shape))._replace(terms=terms)
        return Placement(tuple(map(Split.fitting, dims, shape)), terms)
