# SPDX-License-Identifier: MIT
"""Linear algebra, judged by its residuals and by NumPy."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

SHAPES = [(1, 1), (2, 2), (7, 7), (3, 12, 5), (2, 1, 4, 9), (64, 64), (0, 3)]


@pytest.fixture(params=["float32", "complex64", "float64", "complex128"])
def dtype(request):
    with jax.enable_x64(request.param in ("float64", "complex128")):
        yield np.dtype(request.param)


def matrix(shape, dtype):
    parts = np.random.default_rng(0).standard_normal((2, *shape))
    return (parts[0] + 1j * parts[1] if dtype.kind == "c" else parts[0]).astype(dtype)


def adjoint(a):
    return np.conj(np.swapaxes(a, -1, -2))


def assert_close(got, wanted, dtype):
    scale = np.abs(wanted).max(initial=0) or 1
    bound = 8 * max(np.shape(got), default=1) * np.finfo(dtype).eps * scale
    np.testing.assert_allclose(got, np.broadcast_to(wanted, np.shape(got)), rtol=0, atol=bound)


def assert_orthonormal(columns):
    assert_close(adjoint(columns) @ columns, np.eye(columns.shape[-1]), columns.dtype)


def check_eigh(a):
    values, vectors = map(np.asarray, jnp.linalg.eigh(a))
    assert_close(values, np.linalg.eigvalsh(a), a.dtype)
    assert_close(vectors * values[..., None, :] @ adjoint(vectors), a, a.dtype)
    assert_orthonormal(vectors)


def check_svd(a, full):
    u, s, vh = map(np.asarray, jnp.linalg.svd(a, full_matrices=full))
    k = s.shape[-1]
    assert [x.shape for x in (u, s, vh)] == [x.shape for x in np.linalg.svd(a, full)]
    assert_close(s, np.linalg.svd(a, compute_uv=False), a.dtype)
    assert_close(u[..., :k] * s[..., None, :] @ vh[..., :k, :], a, a.dtype)
    assert_orthonormal(u)
    assert_orthonormal(adjoint(vh))


@pytest.mark.parametrize("shape", SHAPES)
def test_qr(shape, dtype):
    a = matrix(shape, dtype)
    q, r = map(np.asarray, jnp.linalg.qr(a, mode="complete"))
    assert_close(q @ r, a, dtype)
    assert_close(r, np.linalg.qr(a, mode="complete")[1], dtype)
    assert_orthonormal(q)


@pytest.mark.parametrize("shape", SHAPES)
def test_eigh(shape, dtype):
    a = matrix((*shape[:-1], shape[-2]), dtype)
    check_eigh(a + adjoint(a))


@pytest.mark.parametrize("shape", SHAPES)
def test_svd(shape, dtype):
    check_svd(matrix(shape, dtype), full=len(shape) == 3 or not shape[0])


@pytest.mark.parametrize("scale", [0, 1e-30, 1, 1e30])
def test_rank_deficient_matrices_of_any_scale(scale):
    half = matrix((9, 2), np.dtype("float32"))
    for a in (half @ half.T * np.float32(scale), np.full((9, 9), scale, np.float32)):
        check_eigh(a)
        check_svd(a, full=True)


def test_a_faint_block_leaves_the_vectors_orthogonal():
    a = np.zeros((256, 4, 4), np.float32)
    a[:, 0, 0] = 1
    a[:, 1:, 1:] = np.linalg.qr(matrix((256, 3, 3), np.dtype("float64")))[0] * 1e-12
    u, _, vh = map(np.asarray, jnp.linalg.svd(a))
    for vectors in u, vh:
        np.testing.assert_allclose(adjoint(vectors) @ vectors, [np.eye(4)] * 256, atol=2e-6)


@pytest.mark.parametrize("kind", ["complex64", "complex128"])
def test_complex_division_reaches_the_ends_of_the_range(kind):
    most, least = float(np.finfo(kind).max), float(np.finfo(kind).tiny)
    divisors = np.array([1.9, 0.475, 1.9 + 1.9j, most, 1.9, np.inf, complex(1, -np.inf)], kind)
    sides = np.array([0.6 * most, 0.45 * most, 0.9 * most, most, 4 * least, 3, most], kind)
    wanted = [most / 1.9 * 0.6, most * (0.45 / 0.475), most / 3.8 * (0.9 - 0.9j), 1]
    with jax.enable_x64(kind == "complex128"):
        got = jax.lax.linalg.triangular_solve(divisors[:, None, None], sides[:, None, None])
        assert jnp.linalg.slogdet(np.diag(np.array([2, np.inf, 1], kind)))[1] == np.inf
    np.testing.assert_allclose(
        np.asarray(got).ravel(), [*wanted, 4 * least / 1.9, 0, 0], rtol=4 * np.finfo(kind).eps
    )


def test_nan_gives_nan_and_no_endless_loop():
    a = np.eye(4, dtype=np.float32)
    a[2, 1] = np.nan
    assert np.isnan(jnp.linalg.eigvalsh(a)).all()
    assert np.isnan(jnp.linalg.svd(a, compute_uv=False)).all()


def test_solvers_agree_with_the_cpu(agree, dtype):
    def solvers(a, b):
        definite = a @ jnp.conj(a.mT) + jnp.eye(6, dtype=dtype)
        return (
            jnp.linalg.solve(a, b),
            jnp.linalg.inv(a),
            jnp.linalg.slogdet(a),
            jax.scipy.linalg.lu(a[0]),
            jnp.linalg.cholesky(definite),
            jnp.linalg.lstsq(a[0, :, :3], b[0])[0],
            jax.grad(lambda m: jnp.linalg.eigvalsh(m)[0, -1])(definite),
        )

    a = matrix((2, 6, 6), dtype) + 4 * np.eye(6, dtype=dtype)
    agree(solvers, a, matrix((2, 6, 3), dtype), tolerance=2000 * np.finfo(dtype).eps)


@pytest.mark.parametrize("shape", [(1, 1), (3, 12, 5), (2, 4, 9), (70, 70), (40, 75), (0, 3)])
def test_lu_picks_the_pivots_that_xla_does(shape, dtype):
    a = matrix(shape, dtype)
    factors, *orders = jax.lax.linalg.lu(a)
    wanted, *wanted_orders = jax.lax.linalg.lu(jax.device_put(a, jax.devices("cpu")[0]))
    np.testing.assert_equal(jax.device_get(orders), jax.device_get(wanted_orders))
    assert_close(np.asarray(factors), np.asarray(wanted), dtype)


def test_a_singular_matrix_has_a_determinant_of_zero():
    assert jnp.linalg.det(jnp.ones((40, 40))) == 0


def test_only_the_named_triangle_is_read(dtype):
    a = matrix((2, 5, 5), dtype)
    a = a + adjoint(a)
    for triangle, other in ("L", np.triu), ("U", np.tril):
        spoilt = a + other(np.full((5, 5), np.nan, dtype), 1 if triangle == "L" else -1)
        values, vectors = jnp.linalg.eigh(spoilt, UPLO=triangle, symmetrize_input=False)
        assert_close(a @ vectors, vectors * values[..., None, :], dtype)


def test_a_subset_of_the_values_comes_with_its_vectors(dtype):
    a = matrix((8, 8), dtype)
    u, s, vh = jax.lax.linalg.svd(a, full_matrices=False, subset_by_index=(1, 4))
    assert_close(s, np.linalg.svd(a, compute_uv=False)[1:4], dtype)
    assert_close(a @ adjoint(vh), u * s, dtype)
    a = a + adjoint(a)
    vectors, values = jax.lax.linalg.eigh(a, subset_by_index=(2, 5))
    assert_close(values, np.linalg.eigvalsh(a)[2:5], dtype)
    assert_close(a @ vectors, vectors * values, dtype)


@pytest.mark.parametrize("shape", [(1, 1), (300, 1), (20, 3), (2, 3, 9, 1), (2, 9, 40)])
@pytest.mark.parametrize("kind", ["float64", "complex128"])
def test_tridiagonal_solves_agree_with_the_cpu(agree, shape, kind):
    below, middle, above = matrix((3, *shape[:-1]), np.dtype(kind))
    with jax.enable_x64(True):
        sides = matrix(shape, np.dtype(kind))
        # A zero here needs an exchange of rows.
        middle[..., 0] = shape[-2] == 1
        agree(jax.lax.linalg.tridiagonal_solve, below, middle, above, sides, tolerance=1e-8)


def test_gradients_under_vmap_in_a_scan_agree_with_the_cpu(agree):
    def step(a, b):
        q, r = jnp.linalg.qr(a)
        x = jax.scipy.linalg.lu_solve(jax.scipy.linalg.lu_factor(a), b)
        u, s, vh = jnp.linalg.svd(a[:, :3], full_matrices=False)
        values, vectors = jnp.linalg.eigh(a @ a.T)
        y = jax.scipy.linalg.cho_solve(jax.scipy.linalg.cho_factor(a @ a.T), b)
        parts = q, r, x, u @ vh, s, vectors * jnp.log(values) @ vectors.T, y
        return a + jax.scipy.linalg.expm(a / 8) / 4, sum(jnp.sin(part).sum() for part in parts)

    def total(a, bs):
        return jax.lax.scan(step, a, bs)[1].sum()

    with jax.enable_x64(True):
        a, bs = matrix((2, 19, 5, 5), np.dtype("float64"))
        agree(jax.vmap(jax.value_and_grad(total)), a + 5 * np.eye(5), bs, tolerance=1e-8)


@pytest.mark.parametrize("shape", ["3, 4, 4", "b, 4, 4", "b, n, n"])
def test_factorisations_can_be_exported(shape):
    def values(a):
        lu, pivots = jax.scipy.linalg.lu_factor(a)
        identity = jax.scipy.linalg.lu_solve((lu, pivots), a)
        return jnp.linalg.svdvals(a), jnp.linalg.eigvalsh(a), *jnp.linalg.qr(a), identity

    a = matrix((3, 4, 4), np.dtype("float32"))
    like = jax.ShapeDtypeStruct(jax.export.symbolic_shape(shape), a.dtype)
    stored = jax.export.export(jax.jit(values), platforms=["tessera"])(like).serialize()
    singular, own, q, r, identity = jax.export.deserialize(stored).call(a)
    assert_close(singular, np.linalg.svd(a, compute_uv=False), a.dtype)
    assert_close(own, np.linalg.eigvalsh(a + adjoint(a)) / 2, a.dtype)
    assert_close(q @ r, a, a.dtype)
    np.testing.assert_allclose(identity, [np.eye(4)] * 3, atol=1e-4)


def test_an_exported_svd_must_know_its_longer_side():
    def export(shape, *constraints):
        sizes = jax.export.symbolic_shape(shape, constraints=constraints)
        like = jax.ShapeDtypeStruct(sizes, "float32")
        return jax.export.export(jax.jit(jnp.linalg.svdvals), platforms=["tessera"])(like)

    for shape in "m, 4", "m, n":
        with pytest.raises(NotImplementedError, match="the constraint 'm >= "):
            export(shape)
    a = matrix((6, 4), np.dtype("float32"))
    wanted = np.linalg.svd(a, compute_uv=False)
    assert_close(export("m, 4", "m >= 4").call(a), wanted, a.dtype)
    assert_close(export("m, n", "n >= m").call(a.T), wanted, a.dtype)


def test_an_oblong_svd_of_small_floats_is_rounded_once():
    a = jnp.asarray(matrix((40, 8), np.dtype("float32")), jnp.bfloat16)
    for ours, wide in zip(jax.lax.linalg.svd(a), jax.lax.linalg.svd(a.astype("f4")), strict=True):
        np.testing.assert_array_equal(ours, wide.astype(jnp.bfloat16))


def test_lu_past_the_limit_picks_the_pivots_that_xla_does():
    with jax.enable_x64(True):
        test_lu_picks_the_pivots_that_xla_does(((1 << 14) + 1, 70), np.dtype("float64"))


def test_small_floats_are_factored_in_f32():
    a = jnp.asarray(matrix((6, 6), np.dtype("float32")), jnp.bfloat16)
    for function in (jax.lax.linalg.lu, jax.lax.linalg.eigh, jax.lax.linalg.svd):
        ours, wide = function(a + a.T), function((a + a.T).astype("float32"))
        assert ours[0].dtype == jnp.bfloat16
        np.testing.assert_array_equal(ours[0], wide[0].astype(jnp.bfloat16))


def test_a_matrix_too_tall_for_the_instruction_is_still_factored():
    a = matrix(((1 << 18) + 1, 2), np.dtype("float32"))
    u, s, vh = map(np.asarray, jnp.linalg.svd(a, full_matrices=False))
    np.testing.assert_allclose(u * s @ vh, a, atol=1e-3)
    np.testing.assert_allclose(s, np.linalg.svd(a, compute_uv=False), rtol=1e-5)


@pytest.mark.parametrize("function", [jnp.linalg.eigh, jnp.linalg.svd])
def test_a_spectrum_past_the_limit_is_refused(function):
    with pytest.raises(NotImplementedError, match="at most 16384"):
        jax.jit(function).lower(jax.ShapeDtypeStruct((20000, 20000), "float32"))


@pytest.mark.parametrize("batch", [(37,), (128,), (16, 16)])
def test_large_batches_of_tiny_matrices_agree_with_the_cpu(agree, batch):
    def solvers(a, b):
        factor = jax.scipy.linalg.cho_factor(a @ a.mT)
        return (
            jax.lax.scan(lambda x, _: (jnp.linalg.solve(a, 9 * x), x), b, length=3),
            jax.lax.linalg.lu(a[..., ::-1, :]),
            jnp.linalg.qr(a),
            jax.scipy.linalg.cho_solve(factor, b),
            jnp.linalg.eigvalsh(a),
            jnp.linalg.pinv(a[..., :3]),
        )

    a = matrix((*batch, 5, 5), np.dtype("float32")) + 9 * np.eye(5, dtype="float32")
    agree(solvers, a, matrix((*batch, 5, 2), a.dtype), tolerance=1e-4)
