# SPDX-License-Identifier: MIT
"""Factorisations as loops, for the matrices that the device's instruction does not take.

Most public functions have the arguments and results of the JAX primitives that they are named for.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
from jax import lax

Array: TypeAlias = Any

# Jacobi's method converges quadratically, in about ten sweeps. This only ends a run on NaNs.
_MAX_SWEEPS = 40

# LU takes this many columns at a time, or more where the program would grow past so many panels.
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


def _rotation(first: Array, second: Array, coupling: Array) -> tuple[Array, Array]:
    """The cosines and sines that diagonalise Hermitian matrices of two rows."""
    size = jnp.abs(coupling)
    divisor = jnp.where(size > 0, size, 1)
    cotangent = (second - first) / (2 * divisor)
    tangent = jnp.where(cotangent < 0, -1, 1) / (jnp.abs(cotangent) + jnp.hypot(1, cotangent))
    cosine = jnp.where(size > 0, lax.rsqrt(1 + tangent * tangent), 1)
    return cosine[:, None], (tangent * cosine * (coupling / divisor))[:, None]


def _rotate(a: Array, cosine: Array, sine: Array) -> Array:
    """Rotate each row of the top half with its match below, and give each a new partner.

    This is a round-robin tournament: after one round fewer than there are rows, every pair has
    met, and all are back in their places.
    """
    top, bottom = jnp.split(a, 2)
    top, bottom = cosine * top - sine * bottom, jnp.conj(sine) * top + cosine * bottom
    if len(top) == 1:
        return jnp.concatenate([top, bottom])
    return jnp.concatenate([top[:1], bottom[:1], top[1:-1], bottom[1:], top[-1:]])


def _jacobi(a: Array, two_sided: bool) -> tuple[Array, Array]:
    """Return Wa, with orthogonal rows, or else the diagonal WaW*; and the unitary W."""
    n = len(a)
    even = n + n % 2
    half = even // 2
    epsilon = jnp.finfo(a.dtype).eps
    # Rounding alone leaves this much, so asking for less would never end.
    tolerance = epsilon if two_sided else epsilon * n**0.5
    noise = epsilon * jnp.sqrt(jnp.sum(jnp.abs(a) ** 2)) / n

    def play_round(_: Array, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        a, w, changed = state
        if two_sided:
            diagonal, coupling = jnp.real(jnp.diagonal(a)), jnp.diagonal(a[:half, half:])
        else:
            diagonal = jnp.sum(jnp.real(a * jnp.conj(a)), 1)
            coupling = jnp.sum(a[:half] * jnp.conj(a[half:]), 1)
        first, second = jnp.split(diagonal, 2)
        least = tolerance * jnp.sqrt(jnp.abs(first)) * jnp.sqrt(jnp.abs(second))
        matters = jnp.abs(coupling) > jnp.maximum(least, noise if two_sided else noise**2)
        rotation = _rotation(first, second, jnp.where(matters, coupling, 0))
        a = _rotate(a, *rotation)
        if two_sided:
            a = _rotate(_adjoint(a), *rotation)
        return a, _rotate(w, *rotation), changed | jnp.any(matters)

    def sweep(state: tuple[Array, ...]) -> tuple[Array, ...]:
        count, a, w, _ = state
        return count + 1, *lax.fori_loop(0, even - 1, play_round, (a, w, False))

    start = 0, jnp.pad(a, (0, even - n)), jnp.eye(even, dtype=a.dtype), True
    _, a, w, _ = lax.while_loop(lambda state: state[3] & (state[0] < _MAX_SWEEPS), sweep, start)
    # Many rotations leave the rows a little long or short.
    lengths = jnp.sqrt(jnp.sum(jnp.abs(w) ** 2, 1, keepdims=True))
    a = a / lengths / lengths.T if two_sided else a / lengths
    return a[:n, :n], (w / lengths)[:n, :n]


def _spoil_unless(good: Array, *results: Array) -> list[Array]:
    return [jnp.where(good, result, jnp.nan) for result in results]


@_batched
def eigh(
    a: Array, *, lower: bool, subset_by_index: tuple[int, int] | None, **_: Any
) -> list[Array]:
    if not a.size:
        return [a, jnp.real(jnp.diagonal(a))]
    below = jnp.tril(a if lower else _adjoint(a), -1)
    a = below + _adjoint(below) + jnp.diag(jnp.real(jnp.diagonal(a)))
    scale = _scale_of(a)
    diagonal, w = _jacobi(a / scale, two_sided=True)
    values = jnp.real(jnp.diagonal(diagonal)) * scale
    order = jnp.argsort(values)[slice(*subset_by_index or (None,))]
    return _spoil_unless(jnp.all(jnp.isfinite(a)), _adjoint(w[order]), values[order])


@_batched
def _square_svd(a: Array) -> list[Array]:
    if not a.size:
        return [jnp.real(jnp.diagonal(a)), a, a]
    scale = _scale_of(a)
    rows, vh = _jacobi(_adjoint(a / scale), two_sided=False)
    lengths = jnp.sqrt(jnp.sum(jnp.abs(rows) ** 2, 1))
    order = jnp.argsort(-lengths)
    # Dividing by the lengths would fail where they are zero; QR completes the basis there.
    inner, taus = geqrf(_adjoint(rows[order]))
    u = householder_product(inner, taus) * jnp.where(jnp.diagonal(inner).real < 0, -1, 1)
    return _spoil_unless(jnp.all(jnp.isfinite(a)), lengths[order] * scale, u, vh[order])


def svd_from_square(
    square: Callable[[Array], Any],
    a: Array,
    full_matrices: bool,
    compute_uv: bool,
    subset_by_index: tuple[int, int] | None,
) -> list[Array]:
    """The SVD of any matrices, from QR and a function that gives that of square ones."""
    wide = a.shape[-2] < a.shape[-1]
    tall = _adjoint(a) if wide else a
    m, n = tall.shape[-2:]
    if m == n:
        values, u, vh = square(tall)
    else:
        q, r = lax.linalg.qr(tall, full_matrices=full_matrices and compute_uv)
        values, u, vh = square(r[..., :n, :])
        u = jnp.concatenate([jnp.matmul(q[..., :n], u, precision="highest"), q[..., n:]], -1)
    if subset_by_index not in (None, (0, n)):
        kept = slice(*subset_by_index or ())
        values, u, vh = values[..., kept], u[..., kept], vh[..., kept, :]
    if wide:
        u, vh = _adjoint(vh), _adjoint(u)
    return [values, u, vh] if compute_uv else [values]


def svd(
    a: Array,
    *,
    full_matrices: bool,
    compute_uv: bool,
    subset_by_index: tuple[int, int] | None,
    **_: Any,
) -> list[Array]:
    return svd_from_square(_square_svd, a, full_matrices, compute_uv, subset_by_index)
