# SPDX-License-Identifier: MIT
"""Factorisations in terms of others, or as loops, where the device's instruction does not fit.

The public functions have the arguments and results of the JAX primitives that they are named for.
"""

import contextlib
import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
from jax import lax

Array: TypeAlias = Any

_PANEL = 32
_MAX_PANELS = 32


def _batched(function: Callable[..., Any]) -> Callable[..., Any]:
    """Map a function of one matrix, and of what goes with it, over leading dimensions."""

    @functools.wraps(function)
    def mapped(matrix: Array, *more: Array, **options: Any) -> Any:
        one: Callable[..., Any] = functools.partial(function, **options)
        for _ in range(matrix.ndim - 2):
            one = jax.vmap(one)
        with jax.numpy_rank_promotion("allow"), jax.numpy_dtype_promotion("standard"):
            return one(matrix, *more)

    return mapped


def _adjoint(a: Array) -> Array:
    return jnp.conj(a.mT)


def _scale_of(a: Array) -> Array:
    """A divisor that keeps the squares of a's elements within range."""
    largest = jnp.max(jnp.abs(a), initial=0)
    return jnp.where(largest > 0, largest, 1)


def _factor_panel(columns: Array) -> tuple[Array, Array, Array]:
    """LU of a tall panel, which is given and returned transposed, so that its lines are long."""
    count, height = columns.shape
    numbers, places = jnp.arange(count, dtype="int32")[:, None], jnp.arange(height, dtype="int32")

    def at(a: Array, index: Array, axis: int) -> Array:
        return lax.dynamic_index_in_dim(a, index, axis, allow_negative_indices=False)

    def eliminate(k: Array, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        columns, pivots, order = state

        def exchanged(a: Array) -> Array:
            below = jnp.where(places == best, at(a, k, -1), a)
            return jnp.where(places == k, at(a, best, -1), below)

        column = at(columns, k, 0)[0]
        size = jnp.abs(column.real) + jnp.abs(column.imag)
        best = lax.argmax(jnp.where(places >= k, size, -1), 0, jnp.int32)
        pivot, column = at(column, best, 0), exchanged(column)
        column = jnp.where((places > k) & (pivot != 0), column / pivot, column)
        taken = jnp.where(places > k, at(columns, best, 1) * column, 0)
        columns = exchanged(columns) - jnp.where(numbers > k, taken, 0)
        columns = lax.dynamic_update_index_in_dim(columns, column, k, 0)
        return columns, jnp.where(numbers[:, 0] == k, best, pivots), exchanged(order)

    start = columns, numbers[:, 0], places
    columns, pivots, order = lax.fori_loop(jnp.int32(0), jnp.int32(count), eliminate, start)
    return columns, pivots, order


@_batched
def lu(a: Array) -> tuple[Array, Array, Array]:
    """Gauss's elimination with row exchanges, a panel at a time, so that most is products."""
    least = min(a.shape)
    width = max(_PANEL, -(-least // _MAX_PANELS))
    pivots, order = jnp.zeros(least, "int32"), jnp.arange(len(a), dtype="int32")
    rest, strips = a, []
    for first in range(0, least, width):
        count = min(width, least - first)
        panel, chosen, moved = _factor_panel(rest[:, :count].T)
        pivots = pivots.at[first : first + count].set(chosen + first)
        order = order.at[first:].set(order[first:][moved])
        panel, right = panel.T, rest[:, count:][moved]
        upper = lax.linalg.triangular_solve(
            panel[:count], right[:count], left_side=True, lower=True, unit_diagonal=True
        )
        rest = right[count:] - jnp.dot(panel[count:], upper, precision="highest")
        strips.append((panel, upper, moved))
    # Later exchanges move the rows of the earlier panels too.
    later = jnp.arange(len(rest), dtype="int32")
    for panel, upper, moved in reversed(strips):
        count = len(upper)
        rest = jnp.block([[panel[:count], upper], [panel[count:][later], rest]])
        later = jnp.concatenate([moved[:count], moved[count:][later]])
    return rest, pivots, order


def _reflect(a: Array, v: Array, tau: Array) -> Array:
    return a - (tau * v)[:, None] * (jnp.conj(v) @ a)[None, :]


@_batched
def geqrf(a: Array) -> tuple[Array, Array]:
    """Householder's QR in LAPACK's form: R above the diagonal, and the reflectors below."""
    rows, columns = jnp.arange(a.shape[0]), jnp.arange(a.shape[1])

    def eliminate(j: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        a, taus = state
        column, pivot = a[:, j], a[j, j]
        rest = jnp.where(rows >= j, column, 0)
        scale = _scale_of(rest)
        length = scale * jnp.sqrt(jnp.sum(jnp.abs(rest / scale) ** 2))
        done = jnp.all((rows <= j) | (column == 0)) & (jnp.imag(pivot) == 0)
        beta = jnp.where(done, pivot, jnp.where(jnp.real(pivot) < 0, length, -length))
        tau = jnp.where(done, 0, (beta - pivot) / beta)
        v = jnp.where(rows > j, column / jnp.where(done, 1, pivot - beta), rows == j)
        a = jnp.where(columns > j, _reflect(a, v, jnp.conj(tau)), a)
        column = jnp.where(rows < j, column, jnp.where(rows == j, beta, v))
        return a.at[:, j].set(column), taus.at[j].set(tau)

    state = a, jnp.zeros(min(a.shape), a.dtype)
    a, taus = lax.fori_loop(0, min(a.shape), eliminate, state) if a.size else state
    return a, taus


@_batched
def householder_product(reflectors: Array, taus: Array) -> Array:
    rows, a = jnp.arange(len(reflectors)), jnp.eye(*reflectors.shape, dtype=reflectors.dtype)

    def apply(step: Array, a: Array) -> Array:
        j = taus.size - 1 - step
        return _reflect(a, jnp.where(rows > j, reflectors[:, j], rows == j), taus[j])

    return lax.fori_loop(0, taus.size, apply, a) if taus.size else a


def _require_empty(name: str, a: Array) -> None:
    if 0 not in a.shape:
        raise NotImplementedError(
            f"Tessera has {name} for matrices with a side of at most 16384, "
            f"but this has the shape {a.shape}: run it on jax.devices('cpu')"
        )


def _no_values(a: Array, length: int) -> Array:
    return jnp.zeros((*a.shape[:-2], length), a.real.dtype)


def eigh(a: Array, *, subset_by_index: tuple[int, int] | None, **_: Any) -> list[Array]:
    _require_empty("eigh", a)
    kept = a[..., slice(*subset_by_index or (None,))]
    return [kept, _no_values(a, kept.shape[-1])]


def _is_wide(a: Array) -> bool:
    """Symbolic sides that may be equal count as whichever they can otherwise be."""
    m, n = a.shape[-2:]
    for wide, longer, shorter in (False, m, n), (True, n, m):
        with contextlib.suppress(jax.errors.InconclusiveDimensionOperation):
            if longer >= shorter:
                return wide
    raise NotImplementedError(
        f"Tessera's svd must know which side of the shape {a.shape} is the longer: give "
        f"jax.export.symbolic_shape the constraint '{m} >= {n}' or '{n} >= {m}'"
    )


def svd_from_square(
    a: Array,
    *,
    full_matrices: bool,
    compute_uv: bool,
    subset_by_index: tuple[int, int] | None,
    **_: Any,
) -> list[Array]:
    """The SVD of any matrices, from QR and that of square ones."""
    wide, given = _is_wide(a), a.dtype
    small = given.itemsize < 4
    a = a.astype("float32") if small else a
    r = _adjoint(a) if wide else a
    m, n = r.shape[-2:]
    if m != n:
        q, r = lax.linalg.qr(r, full_matrices=full_matrices and compute_uv)
        r = r[..., :n, :]
    u, values, vh = jnp.linalg.svd(r) if r.size else (r, _no_values(r, n), r)
    if m != n:
        u = jnp.concatenate([jnp.matmul(q[..., :n], u, precision="highest"), q[..., n:]], -1)
    if subset_by_index not in (None, (0, n)):
        kept = slice(*subset_by_index or ())
        values, u, vh = values[..., kept], u[..., kept], vh[..., kept, :]
    if wide:
        u, vh = _adjoint(vh), _adjoint(u)
    results = [values, u, vh] if compute_uv else [values]
    return [part.astype(given) for part in results] if small else results


def svd(a: Array, **options: Any) -> list[Array]:
    _require_empty("svd", a)
    return svd_from_square(a, **options)
