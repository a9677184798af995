# SPDX-License-Identifier: MIT
"""Along which dimensions each operation can be cut, so that every device does a part of it.

A rule labels the dimensions of the operands and results, as einsum does. Dimensions with one label
are cut alike, and one labelled None is never cut. Cutting a label that no result has leaves terms
to combine. An operation with no rule is done whole on every device, which is always right.
"""

import math
import re
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

from tessera import _factor
from tessera._partition.moves import ADD, shape_of

Labels = Sequence[Hashable]
Shapes = Sequence[Sequence[int]]


class Rule(NamedTuple):
    operands: Sequence[Labels]
    results: Sequence[Labels]
    combiner: str = ADD
    # The result includes this operand, so only one term may.
    addend: int | None = None
    # An attribute that holds sizes of the first operand's dimensions.
    sizes: str | None = None


def _numbers(op: Any, name: str, default: Sequence[int] = ()) -> list[int]:
    return list(op.attributes[name]) if name in op.attributes else list(default)


def _all_but(op: Any, shapes: Shapes, whole: Collection[int] = ()) -> Rule:
    """For operations whose dimension i is dimension i of all their tensors."""

    def labels(shape: Sequence[int]) -> Labels:
        return [None if dim in whole else dim for dim in range(len(shape))]

    return Rule([labels(s) for s in shapes], [labels(shape_of(r)) for r in op.results])


def _all_but_last(op: Any, shapes: Shapes, count: int) -> Rule:
    return _all_but(op, shapes, range(len(shapes[0]) - count, len(shapes[0])))


def _differing(left: Sequence[int], right: Sequence[int]) -> list[int]:
    return [dim for dim, (a, b) in enumerate(zip(left, right, strict=True)) if a != b]


def _along_dimension(op: Any, shapes: Shapes) -> Rule:
    return _all_but(op, shapes, [op.attributes["dimension"].value % len(shapes[0])])


def _bitcast(op: Any, shapes: Shapes) -> Rule:
    return _all_but(op, shapes, [min(len(shapes[0]), len(shape_of(op.result)))])


def _slice(op: Any, shapes: Shapes) -> Rule:
    sizes = "limit_indices" if op.name == "stablehlo.slice" else "slice_sizes"
    return _all_but(op, shapes, _differing(shapes[0], shape_of(op.result)))._replace(sizes=sizes)


def _pad(op: Any, shapes: Shapes) -> Rule:
    names = "edge_padding_low", "edge_padding_high", "interior_padding"
    amounts = np.array([_numbers(op, name) for name in names])
    return _all_but(op, shapes, np.flatnonzero(amounts.any(axis=0)).tolist())


def _windows(op: Any, shapes: Shapes) -> Rule:
    names = "window_dimensions", "window_strides", "base_dilations", "window_dilations"
    mixed = (np.array([_numbers(op, name, [1] * len(shapes[0])) for name in names]) != 1).any(0)
    if "padding" in op.attributes:
        mixed |= np.array(op.attributes["padding"]).any(axis=1)
    return _all_but(op, shapes, np.flatnonzero(mixed).tolist())


def _broadcast(op: Any, shapes: Shapes) -> Rule:
    result = shape_of(op.result)
    places = zip(_numbers(op, "broadcast_dimensions"), shapes[0], strict=True)
    return Rule(
        [[dim if size == result[dim] else None for dim, size in places]], [range(len(result))]
    )


def _transpose(op: Any, shapes: Shapes) -> Rule:
    return Rule([range(len(shapes[0]))], [_numbers(op, "permutation")])


def _reshape(op: Any, shapes: Shapes) -> Rule:
    """Two dimensions go together if as many elements lie outside the one as outside the other."""

    def labels(shape: Sequence[int], among: Collection[Hashable] | None = None) -> Labels:
        outside = [math.prod(shape[:dim]) if size > 1 else None for dim, size in enumerate(shape)]
        return [label if among is None or label in among else None for label in outside]

    result = labels(shape_of(op.result), labels(shapes[0]))
    return Rule([labels(shapes[0], result)], [result])


def _combiner(op: Any) -> str | None:
    """The operation that is all of a body of two arguments."""
    body = op.regions[0].blocks[0]
    if len(body.arguments) != 2 or len(body.operations) != 2:
        return None
    step, end = body.operations[0].operation, body.operations[1].operation
    plain = set(step.operands) == set(body.arguments) and list(end.operands) == list(step.results)
    return str(step.name) if plain else None


def _is_constant(value: Any, number: int) -> bool:
    if not isinstance(value, ir.OpResult) or not value.owner.operation.name.endswith(".constant"):
        return False
    # MLIR's bindings cannot read a complex attribute, but can print it.
    text = value.owner.operation.get_asm(use_local_scope=True)
    return bool(re.search(rf"dense<\(?{number}(\.0+e\+00)?(,0\.0+e\+00\))?>", text))


def _reduce(op: Any, shapes: Shapes) -> Rule:
    reduced, combiner = _numbers(op, "dimensions"), _combiner(op)
    # Every device starts from the initial value, so it must do no harm to repeat it.
    separable = (
        combiner in ("stablehlo.maximum", "stablehlo.minimum", "stablehlo.and", "stablehlo.or")
        or (combiner == ADD and _is_constant(op.operands[1], 0))
        or (combiner == "stablehlo.multiply" and _is_constant(op.operands[1], 1))
    )
    kept = [dim for dim in range(len(shapes[0])) if dim not in reduced]
    operands = _all_but(op, shapes, () if separable else reduced).operands
    return Rule(operands, [kept] * len(op.results), combiner or ADD)


def _dot(op: Any, shapes: Shapes) -> Rule:
    numbers = stablehlo.DotDimensionNumbers(op.attributes["dot_dimension_numbers"])
    result: list[Hashable] = [("batch", i) for i in range(len(numbers.lhs_batching_dimensions))]
    operands = []
    for side, shape in zip(("lhs", "rhs"), shapes, strict=True):
        labels = [(side, dim) for dim in range(len(shape))]
        for i, dim in enumerate(getattr(numbers, f"{side}_batching_dimensions")):
            labels[dim] = "batch", i
        for i, dim in enumerate(getattr(numbers, f"{side}_contracting_dimensions")):
            labels[dim] = "sum", i
        operands.append(labels)
        result += [label for label in labels if label[0] == side]
    return Rule(operands, [result])


def _convolution(op: Any, shapes: Shapes) -> Rule:
    numbers = stablehlo.ConvDimensionNumbers(op.attributes["dimension_numbers"])
    image, kernel, result = (dict.fromkeys(range(len(shapes[0]))) for _ in range(3))
    one_batch = op.attributes["batch_group_count"].value == 1
    one_feature = op.attributes["feature_group_count"].value == 1
    if one_batch:
        image[numbers.input_batch_dimension] = result[numbers.output_batch_dimension] = "batch"
    if one_feature:
        image[numbers.input_feature_dimension] = "in"
        kernel[numbers.kernel_input_feature_dimension] = "in"
    if one_batch and one_feature:
        kernel[numbers.kernel_output_feature_dimension] = "out"
        result[numbers.output_feature_dimension] = "out"
    return Rule([list(image.values()), list(kernel.values())], [list(result.values())])


def _indexing(
    shapes: Shapes,
    *,
    vector: int,
    batching: dict[int, int],
    windows: dict[int, int],
    uncut: Collection[int],
    loose: bool,
) -> tuple[Labels, Labels, Labels]:
    """Label the table, the indices and the slices of a gather or a scatter.

    `batching` and `windows` give the table's dimension for one of the indices and of the slices.
    With `loose`, even the dimensions of the indices that the table lacks may be cut.
    """
    table: list[Hashable] = [None] * len(shapes[0])
    indices: list[Hashable] = [
        ("index", dim) if dim != vector and (loose or dim in batching) else None
        for dim in range(len(shapes[1]))
    ]
    for dim, of_table in batching.items():
        table[of_table] = indices[dim]
    for dim, of_table in windows.items():
        if shapes[2][dim] == shapes[0][of_table] and of_table not in uncut:
            table[of_table] = "window", dim
    rest = (label for dim, label in enumerate(indices) if dim != vector)
    slices = [
        table[windows[dim]] if dim in windows else next(rest) for dim in range(len(shapes[2]))
    ]
    return table, indices, slices


def _pairs(keys: Sequence[int], values: Sequence[int]) -> dict[int, int]:
    return dict(zip(keys, values, strict=True))


def _gather(op: Any, shapes: Shapes) -> Rule:
    numbers = stablehlo.GatherDimensionNumbers(op.attributes["dimension_numbers"])
    dropped = {*numbers.collapsed_slice_dims, *numbers.operand_batching_dims}
    table, indices, result = _indexing(
        [*shapes, shape_of(op.result)],
        vector=numbers.index_vector_dim,
        batching=_pairs(numbers.start_indices_batching_dims, numbers.operand_batching_dims),
        windows=_pairs(numbers.offset_dims, sorted({*range(len(shapes[0]))} - dropped)),
        uncut=(),
        loose=True,
    )
    return Rule([table, indices], [result], sizes="slice_sizes")


def _scatter(op: Any, shapes: Shapes) -> Rule:
    numbers = stablehlo.ScatterDimensionNumbers(op.attributes["scatter_dimension_numbers"])
    dropped = {*numbers.inserted_window_dims, *numbers.input_batching_dims}
    count = len(op.results)
    table, indices, updates = _indexing(
        [shapes[0], shapes[count], shapes[-1]],
        vector=numbers.index_vector_dim,
        batching=_pairs(numbers.scatter_indices_batching_dims, numbers.input_batching_dims),
        windows=_pairs(numbers.update_window_dims, sorted({*range(len(shapes[0]))} - dropped)),
        uncut=numbers.scattered_dims_to_operand_dims,
        loose=_combiner(op) == ADD,
    )
    return Rule([*[table] * count, indices, *[updates] * count], [table] * count, addend=0)


def whole(op: Any, shapes: Shapes) -> Rule:
    results = map(shape_of, op.results)
    return Rule([[None] * len(s) for s in shapes], [[None] * len(s) for s in results])


def batch_rank(op: Any) -> int | None:
    """How many dimensions a call of a factorisation has for its batch; None for any other call."""
    own = _factor.CALLS.get(op.attributes["call_target_name"].value)
    return None if own is None else len(shape_of(op.operands[0])) - own


def _custom_call(op: Any, shapes: Shapes) -> Rule:
    rank = batch_rank(op)
    return whole(op, shapes) if rank is None else _all_but(op, shapes, (rank, rank + 1))


_ELEMENTWISE = {
    "stablehlo": """
        abs add all_reduce and atan2 cbrt ceil clamp collective_permute compare complex convert
        cosine count_leading_zeros divide exponential exponential_minus_one floor imag iota
        is_finite log log_plus_one logistic maximum minimum multiply negate not or popcnt power
        real reduce_precision remainder round_nearest_afz round_nearest_even rsqrt select
        shift_left shift_right_arithmetic shift_right_logical sign sine sqrt subtract tan tanh xor
    """,
    "chlo": """
        acos acosh asin asinh atan atanh bessel_i1e conj cosh digamma erf erf_inv erfc is_inf
        is_neg_inf is_pos_inf lgamma mulhi next_after polygamma sinh square tan zeta
    """,
}

RULES: dict[str, Callable[[Any, Shapes], Rule]] = {
    **{
        f"{kind}.{name}": _all_but for kind, names in _ELEMENTWISE.items() for name in names.split()
    },
    "chlo.top_k": lambda op, shapes: _all_but_last(op, shapes, 1),
    "stablehlo.bitcast_convert": _bitcast,
    "stablehlo.broadcast_in_dim": _broadcast,
    "stablehlo.cholesky": lambda op, shapes: _all_but_last(op, shapes, 2),
    "stablehlo.concatenate": _along_dimension,
    "stablehlo.convolution": _convolution,
    "stablehlo.custom_call": _custom_call,
    "stablehlo.dot_general": _dot,
    "stablehlo.dynamic_slice": _slice,
    "stablehlo.dynamic_update_slice": lambda op, s: _all_but(op, s, _differing(s[0], s[1])),
    "stablehlo.fft": lambda op, s: _all_but_last(op, s, len(_numbers(op, "fft_length"))),
    "stablehlo.gather": _gather,
    "stablehlo.pad": _pad,
    "stablehlo.reduce": _reduce,
    "stablehlo.reduce_window": _windows,
    "stablehlo.reshape": _reshape,
    "stablehlo.reverse": lambda op, shapes: _all_but(op, shapes, _numbers(op, "dimensions")),
    "stablehlo.scatter": _scatter,
    "stablehlo.select_and_scatter": _windows,
    "stablehlo.slice": _slice,
    "stablehlo.sort": _along_dimension,
    "stablehlo.transpose": _transpose,
    "stablehlo.triangular_solve": lambda op, shapes: _all_but_last(op, shapes, 2),
}
