# SPDX-License-Identifier: MIT
"""Each collective of shard_map and pmap, against XLA's CPU back end with four host devices."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.sharding import Mesh

P = jax.P
# Beside the usual: sizes that four does not divide, and one that overflows a channel.
SIZES = [1, 7, 1001, 300_007]
GROUPS = {"all": None, "pairs": [[0, 1], [2, 3]], "shuffled": [[3, 0], [1, 2]]}


def sample(shape, dtype=np.float32):
    values = np.random.default_rng(0).standard_normal(shape) * 4
    if np.dtype(dtype).kind == "c":
        values = values + 1j * values[::-1]
    return (values > 0) if dtype is np.bool_ else values.astype(dtype)


def on_each(function, x, platform, shape=(4,), names=("i",)):
    """Device d takes x[d], and gives row d of the result."""
    mesh = Mesh(np.reshape(jax.devices(platform), shape), names)
    mapped = jax.shard_map(
        lambda block: function(block[0])[None],
        mesh=mesh,
        in_specs=P(names),
        out_specs=P(names),
        check_vma=False,
    )
    result = jax.jit(mapped)(x)
    assert result.devices() == set(jax.devices(platform))
    return np.asarray(result)


def compare(function, x, alike=(), tolerance=1e-5, **mesh):
    """The devices of each group in `alike` must end with the same bits."""
    ours, theirs = (on_each(function, x, platform, **mesh) for platform in ("tessera", "cpu"))
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    np.testing.assert_allclose(
        ours.astype(complex), theirs.astype(complex), rtol=tolerance, atol=tolerance
    )
    for group in alike:
        assert len({ours[device].tobytes() for device in group}) == 1


@pytest.fixture(params=GROUPS)
def groups(request):
    return GROUPS[request.param]


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("collective", [lax.psum, lax.pmax, lax.pmin, lax.all_gather])
def test_all_get_the_same_bits(collective, size, groups):
    function = functools.partial(collective, axis_name="i", axis_index_groups=groups)
    compare(function, sample((4, size)), alike=groups or [range(4)])


def test_groups_of_unequal_sizes_are_summed():
    groups = [[2], [3, 0, 1]]
    compare(lambda x: lax.psum(x, "i", axis_index_groups=groups), sample((4, 1001)), groups)


@pytest.mark.parametrize(
    "dtype", [np.bool_, np.int8, np.int32, jnp.bfloat16, np.float16, np.complex64]
)
def test_types_are_summed_and_gathered(dtype):
    x = sample((4, 3, 335), dtype)
    narrow = dtype in (jnp.bfloat16, np.float16)
    compare(lambda x: lax.psum(x, "i"), x, [range(4)], 0.13 if narrow else 1e-5)
    compare(lambda x: lax.all_gather(x, "i", axis=1, tiled=True), x, [range(4)], 0)


@pytest.mark.parametrize("size", SIZES[:-1] + [75_001])
@pytest.mark.parametrize("axis", [0, 1])
def test_reduce_scatter(size, axis, groups):
    def function(x):
        return lax.psum_scatter(
            x, "i", scatter_dimension=axis, axis_index_groups=groups, tiled=True
        )

    compare(function, sample((4, 4, size) if axis == 0 else (4, size, 4)))


@pytest.mark.parametrize("size", [1, 7, 20_001])
@pytest.mark.parametrize(("split", "concat"), [(0, 0), (0, 1), (2, 0)])
def test_all_to_all(size, split, concat, groups):
    def function(x):
        return lax.all_to_all(x, "i", split, concat, axis_index_groups=groups, tiled=True)

    compare(function, sample((4, 4, size, 4)), tolerance=0)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("pairs", [[(0, 1), (1, 2), (2, 3), (3, 0)], [(3, 1), (2, 2)], []])
def test_permute(size, pairs):
    compare(lambda x: lax.ppermute(x, "i", pairs), sample((4, size)), tolerance=0)


@pytest.mark.parametrize("size", SIZES)
def test_broadcast(size):
    """XLA's CPU back end has none."""
    x = sample((4, size))
    result = on_each(lambda x: lax.pbroadcast(x, "i", 2), x, "tessera")
    np.testing.assert_array_equal(result, x[[2, 2, 2, 2]])
    result = on_each(lambda x: lax.pbroadcast(x, "a", 1), x, "tessera", (2, 2), ("a", "b"))
    np.testing.assert_array_equal(result, x[[2, 3, 2, 3]])


@pytest.mark.parametrize("axis", ["a", "b", ("b", "a")])
def test_axes_of_a_mesh(axis):
    def function(x):
        gathered = lax.all_gather(x * lax.axis_index(axis), axis, tiled=True)
        return jnp.concatenate([lax.pmean(x, axis), gathered])

    compare(function, sample((4, 7)), shape=(2, 2), names=("a", "b"))


@pytest.mark.parametrize("count", [3, 4])
def test_pmap_and_its_gradient(count):
    def run(platform):
        def local(x):
            ring = [(i, (i + 1) % count) for i in range(count)]
            return lax.psum(jnp.sin(x), "i") * lax.ppermute(x, "i", ring) + lax.axis_index("i")

        mapped = jax.pmap(local, "i", devices=jax.devices(platform)[:count])
        return mapped(x), jax.grad(lambda x: (mapped(x) ** 2).sum())(x)

    x = sample((count, 5))
    for ours, theirs in zip(run("tessera"), run("cpu"), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4)


def test_collectives_in_loops_and_branches():
    def function(x):
        def step(x, _):
            shifted = lax.ppermute(x, "i", [(i, (i + 1) % 4) for i in range(4)])
            large = lax.pmax(x[0], "i") > 1
            return lax.cond(large, lambda: lax.pmean(x, "i") - shifted, lambda: shifted + 1), None

        return lax.scan(step, x, length=9)[0]

    compare(function, sample((4, 33)), tolerance=1e-4)
