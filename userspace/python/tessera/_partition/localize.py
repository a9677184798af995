# SPDX-License-Identifier: MIT
"""Rewriting a function in place, so that each value is one device's part of what it was.

A value stays where its operation left it, and moves when a use needs it elsewhere.
"""

import collections
import contextlib
import dataclasses
import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

from tessera._partition import moves, rules, shardy
from tessera._partition.moves import Mover, resized, shape_of
from tessera._partition.placement import WHOLE, Placement, Split, independent, product

SHARDING = "sdy.sharding"


def _take(op: Any, name: str) -> Any:
    """Remove an attribute, and return it or None."""
    if name not in op.attributes:
        return None
    value = op.attributes[name]
    del op.attributes[name]
    return value


def _last(block: Any) -> Any:
    return block.operations[len(block.operations) - 1].operation


def _plain_constant(op: Any) -> Any:
    if not isinstance(op.result.type.element_type, ir.ComplexType):
        return stablehlo.constant(op.attributes["value"])
    # MLIR's bindings cannot read a complex attribute, but can print it.
    text = op.get_asm(use_local_scope=True).replace("sdy.constant", "stablehlo.constant")
    constant = ir.Operation.parse(text)
    ir.InsertionPoint.current.insert(constant)
    return constant.result


def _dissolve(op: Any) -> None:
    """Remove one of Shardy's operations, which by now only passes values on."""
    values = list(op.operands)
    if op.name == "sdy.constant":
        with ir.InsertionPoint(op), op.location:
            values = [_plain_constant(op)]
    elif op.regions:
        body = op.regions[0].blocks[0]
        for argument, value in zip(body.arguments, values, strict=True):
            argument.replace_all_uses_with(value)
        values = list(_last(body).operands)
        for inner in list(body.operations)[:-1]:
            inner.move_before(op)
    for result, value in zip(op.results, values, strict=False):
        result.replace_all_uses_with(value)
    op.erase()


@dataclasses.dataclass
class Program:
    """What all the scopes of a module share."""

    module: Any
    devices: int
    meshes: shardy.Meshes
    functions: Any
    # A function is copied for each way of calling it. These are the name and results of each copy.
    copies: dict[Hashable, tuple[str, list[Placement]]] = dataclasses.field(default_factory=dict)

    def finish(self) -> None:
        """Shardy's operations go last: one value may be placed differently on their two sides."""
        spent = []

        def note(op: Any) -> Any:
            _take(op, SHARDING)
            _take(op, shardy.RULE)
            if op.name.startswith("sdy.") and op.name != "sdy.return":
                spent.append(op)
            return ir.WalkResult.ADVANCE

        self.module.operation.walk(note)
        for op in spent:
            _dissolve(op)
        shardy.run(self.module, "symbol-dce")


@dataclasses.dataclass
class Scope:
    program: Program
    mover: Mover = dataclasses.field(default_factory=Mover)
    manual: frozenset[str] = frozenset()
    # Values that are not here are replicated.
    placed: dict[Any, Placement] = dataclasses.field(default_factory=dict)
    moved: collections.ChainMap[Any, Any] = dataclasses.field(default_factory=collections.ChainMap)

    def where(self, value: Any) -> Placement:
        return self.placed.get(value) or Placement.replicated(len(shape_of(value)))

    def shape(self, value: Any) -> list[int]:
        return self.where(value).overall(shape_of(value))

    def read(self, sharding: Any, shape: Sequence[int]) -> Placement:
        if sharding is None:
            return Placement.replicated(len(shape))
        return self.program.meshes.placement(sharding, shape, self.manual)

    def place(self, values: Iterable[Any], placements: Iterable[Placement]) -> None:
        """Shrink values that still have their overall type."""
        for value, placement in zip(values, placements, strict=True):
            if not placement.is_replicated():
                value.set_type(resized(value.type, placement.local(shape_of(value))))
                self.placed[value] = placement

    def bring(self, op: Any, placements: Iterable[Placement]) -> None:
        """Have the operands of `op` placed so."""
        for number, (value, goal) in enumerate(zip(list(op.operands), placements, strict=True)):
            if self.where(value) != goal:
                if (value, goal) not in self.moved:
                    with ir.InsertionPoint(op), op.location:
                        self.moved[value, goal] = self.mover.move(value, self.where(value), goal)
                op.operands[number] = self.moved[value, goal]

    def block(self, block: Any, results: Iterable[Placement] | None) -> None:
        scope = dataclasses.replace(self, moved=self.moved.new_child())
        ops = [view.operation for view in block.operations]
        for op, following in itertools.pairwise(ops):
            given = _take(op, SHARDING)
            shardings = [] if given is None else shardy.each(given)
            padded = itertools.chain(shardings, itertools.repeat(None))
            wanted = list(map(scope.read, padded, map(shape_of, op.results)))
            _handler(op.name)(scope, Step(op, following, shardings, wanted))
        if results is not None:
            scope.bring(ops[-1], results)

    def function(
        self, function: Any, arguments: Iterable[Placement], results: Iterable[Placement] | None
    ) -> list[Placement]:
        """With no `results`, they stay where they fall. Returns where they are."""
        body = function.entry_block
        self.place(body.arguments, arguments)
        self.block(body, results)
        returned = list(_last(body).operands)
        kind = ir.FunctionType.get(list(body.arguments.types), [value.type for value in returned])
        function.attributes["function_type"] = ir.TypeAttr.get(kind)
        return [self.where(value) for value in returned]


class Step(NamedTuple):
    op: Any
    following: Any
    shardings: list[Any]
    # How Shardy would have the results.
    wanted: list[Placement]


@contextlib.contextmanager
def _replacing(step: Step, value: Any) -> Iterator[list[Any]]:
    """Insert after the operation. What is left in the list takes over the value's earlier uses."""
    uses = [(use.owner, use.operand_number) for use in value.uses]
    replacement = [value]
    with ir.InsertionPoint(step.following), step.op.location:
        yield replacement
    for owner, number in uses:
        owner.operands[number] = replacement[0]


def _choose_cuts(
    apart: Split, tensors: Sequence[tuple[rules.Labels, Sequence[int], Placement]]
) -> dict[Hashable, Split]:
    """The largest tensors have their way, as they would cost most to move."""
    sizes: dict[Hashable, int] = collections.defaultdict(int)
    for labels, shape, _ in tensors:
        for label, size in zip(labels, shape, strict=True):
            sizes[label] = math.gcd(sizes[label], size)
    cuts: dict[Hashable, Split] = {}
    for labels, _, placement in sorted(tensors, key=lambda tensor: -math.prod(tensor[1])):
        for label, split in zip(labels, placement.dims, strict=True):
            if label is not None and label not in cuts:
                cut = split.fitting(sizes[label])
                if cut != WHOLE and independent(apart, *cuts.values(), cut):
                    cuts[label] = cut
    return cuts


def _by_rule(scope: Scope, step: Step) -> None:
    op = step.op
    now = [scope.where(value) for value in op.operands]
    if all(placement.is_replicated() for placement in (*now, *step.wanted)):
        return
    shapes = [scope.shape(value) for value in op.operands]
    rule = rules.RULES.get(op.name, rules.whole)(op, shapes)
    results = zip(rule.results, map(shape_of, op.results), step.wanted, strict=True)
    operands = zip(rule.operands, shapes, now, strict=True)
    cuts = _choose_cuts(scope.mover.apart, [*results, *operands])
    kept = {label for labels in rule.results for label in labels}
    terms = product(cut for label, cut in cuts.items() if label not in kept)

    def placed(labels: rules.Labels, summed: bool) -> Placement:
        dims = tuple(cuts.get(label, WHOLE) for label in labels)
        return Placement(dims, terms if summed else WHOLE)

    scope.bring(op, [placed(labels, i == rule.addend) for i, labels in enumerate(rule.operands)])
    scope.place(op.results, [placed(labels, True) for labels in rule.results])
    if not cuts:
        return
    if rule.sizes:
        sizes = map(min, op.attributes[rule.sizes], shape_of(op.operands[0]))
        op.attributes[rule.sizes] = ir.DenseI64ArrayAttr.get(list(sizes))
    result = op.results[0]
    if op.name == "stablehlo.iota" and (dim := op.attributes["iota_dimension"].value) in cuts:
        _continue_iota(scope, step, dim)
    elif terms != WHOLE:
        goal = step.wanted[0]
        with _replacing(step, result) as new:
            if rule.combiner != moves.ADD:
                goal = Placement(goal.dims)
            new[0] = scope.mover.move(result, scope.where(result), goal, rule.combiner)
            scope.placed[new[0]] = goal


def _continue_iota(scope: Scope, step: Step, dim: int) -> None:
    """Count in integers: a narrow float would round twice."""
    result = step.op.result
    shape, placement = shape_of(result), scope.where(result)
    with _replacing(step, result) as new:
        start = moves.offset(placement.dims[dim], shape[dim])
        kind = resized(start.type, shape)
        counted = stablehlo.add(stablehlo.iota(kind, dim), moves.spread(start, kind))
        new[0] = stablehlo.convert(result.type, counted)
        scope.placed[new[0]] = placement


def _reshard(scope: Scope, step: Step) -> None:
    """Shardy's operations on one tensor, which all leave its overall value as it is."""
    op = step.op
    stated = [op.attributes[name] for name in ("sharding", "out_sharding") if name in op.attributes]
    goal = [scope.read(stated[0], shape_of(op.result))] if stated else step.wanted
    scope.bring(op, goal)
    scope.place(op.results, goal)


def _barrier(scope: Scope, step: Step) -> None:
    scope.place(step.op.results, [scope.where(value) for value in step.op.operands])


def _while(scope: Scope, step: Step) -> None:
    condition, body = (region.blocks[0] for region in step.op.regions)
    scope.bring(step.op, step.wanted)
    for block, results in ((condition, [Placement(())]), (body, step.wanted)):
        scope.place(block.arguments, step.wanted)
        scope.block(block, results)
    scope.place(step.op.results, step.wanted)


def _branch(scope: Scope, step: Step) -> None:
    scope.bring(step.op, [Placement(())])
    for region in step.op.regions:
        scope.block(region.blocks[0], step.wanted)
    scope.place(step.op.results, step.wanted)


def _call(scope: Scope, step: Step) -> None:
    op, program = step.op, scope.program
    is_composite = op.name == "stablehlo.composite"
    attribute = "decomposition" if is_composite else "callee"
    if is_composite:
        _by_rule(scope, step)
    name, arguments = op.attributes[attribute].value, tuple(map(scope.where, op.operands))
    results = tuple(map(scope.where, op.results)) if is_composite else None
    key = name, arguments, results, scope.mover.apart, scope.manual
    if key not in program.copies:
        copy = (
            program.functions[name].operation.clone(ir.InsertionPoint(program.module.body)).opview
        )
        for shardings in ("arg_attrs", "res_attrs"):
            _take(copy, shardings)
        placed = Scope(program, scope.mover, scope.manual).function(copy, arguments, results)
        program.copies[key] = f"{name}.tessera{len(program.copies)}", placed
        copy.attributes["sym_name"] = ir.StringAttr.get(program.copies[key][0])
    name, placed = program.copies[key]
    op.attributes[attribute] = ir.FlatSymbolRefAttr.get(name)
    scope.place(op.results, placed)


def _manual(scope: Scope, step: Step) -> None:
    op, body, meshes = step.op, step.op.regions[0].blocks[0], scope.program.meshes
    ins, outs = (shardy.each(op.attributes[name]) for name in ("in_shardings", "out_shardings"))
    names = shardy.manual_axes(op)
    if ins or outs:
        apart = scope.mover.apart.then(product(meshes.axis((ins + outs)[0], n) for n in names))
    else:
        apart = Split.of(scope.program.devices, range(scope.program.devices))
    mover = dataclasses.replace(scope.mover, apart=apart)
    inner = Scope(scope.program, mover, scope.manual.union(names))

    def sides(sharding: Any, outside: Sequence[int], inside: Any) -> tuple[Placement, Placement]:
        within = inner.read(sharding, shape_of(inside))
        # The manual axes make the first cuts.
        stated = scope.read(sharding, [0] * len(outside))
        free = inner.read(sharding, [0] * len(outside))
        dims = zip(stated.dims, free.dims, within.dims, strict=True)
        cuts = (whole.major(whole.parts // rest.parts).then(fit) for whole, rest, fit in dims)
        return Placement(tuple(cuts), stated.terms), within

    entering = list(map(sides, ins, map(scope.shape, op.operands), body.arguments))
    leaving = list(map(sides, outs, map(shape_of, op.results), _last(body).operands))
    scope.bring(op, [outside for outside, _ in entering])
    inner.place(body.arguments, [inside for _, inside in entering])
    inner.block(body, [inside for _, inside in leaving])
    scope.place(op.results, [outside for outside, _ in leaving])


def _host_transfer(scope: Scope, step: Step) -> None:
    """Outside a shard_map a callback runs once, so one device calls it and tells the others."""
    _by_rule(scope, step)
    if scope.mover.apart != WHOLE:
        return
    op, devices = step.op, scope.program.devices
    caller = scope.program.meshes.only_device(step.shardings[0]) if step.shardings else 0
    kinds, token = list(op.results.types), op.operands[len(op.operands) - 1]
    with ir.InsertionPoint(step.following), op.location:
        chosen = moves.for_this_device([int(device == caller) for device in range(devices)])
        choice = stablehlo.CaseOp(kinds, chosen, 2)
        *tensors, after = choice.results
        told = [scope.mover.broadcast(tensor, caller, devices) for tensor in tensors]
        for old, new in zip(op.results, [*told, after], strict=True):
            old.replace_all_uses_with(new)
        with ir.InsertionPoint(choice.regions[0].blocks.append()):
            stablehlo.return_([*map(moves.zeros, kinds[:-1]), token])
        with ir.InsertionPoint(choice.regions[1].blocks.append()):
            op.move_before(stablehlo.ReturnOp(list(op.results)))


def _feed(_: Scope, __: Step) -> None:
    raise NotImplementedError(
        "tessera.infeed() and outfeed() run on one device: give launch() no sharded array"
    )


_HANDLERS: dict[str, Callable[[Scope, Step], None]] = {
    "func.call": _call,
    "sdy.constant": _by_rule,
    "sdy.manual_computation": _manual,
    "stablehlo.case": _branch,
    "stablehlo.composite": _call,
    "stablehlo.if": _branch,
    "stablehlo.infeed": _feed,
    "stablehlo.optimization_barrier": _barrier,
    "stablehlo.outfeed": _feed,
    "stablehlo.recv": _host_transfer,
    "stablehlo.send": _host_transfer,
    "stablehlo.while": _while,
}


def _handler(name: str) -> Callable[[Scope, Step], None]:
    return _HANDLERS.get(name, _reshard if name.startswith("sdy.") else _by_rule)
