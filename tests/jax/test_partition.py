# SPDX-License-Identifier: MIT
"""However a jitted function's arrays are sharded, it gives what one device would."""

import itertools
import random

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.sharding import Mesh, NamedSharding

from tessera._partition import program

P = jax.P
MESH = Mesh(np.reshape(jax.devices(), (2, 2)), ("a", "b"))
SHARDINGS_TRIED = 4


def specs(shape):
    """Every way to shard an array over the mesh."""
    options = itertools.product([(), ("a",), ("b",), ("a", "b"), ("b", "a")], repeat=len(shape))
    for axes in options:
        used = sum(axes, ())
        divides = all(size % 2 ** len(names) == 0 for size, names in zip(shape, axes, strict=True))
        if divides and len(set(used)) == len(used):
            yield P(*(names or None for names in axes))


def sample(shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def indices(x, bound):
    return (jnp.abs(x) * 100).astype(int) % bound


def convolve(x, kernel, **options):
    return lax.conv_general_dilated(x, kernel, (1, 1), "SAME", **options)


def gradient(function):
    def both(*args):
        return jax.grad(lambda args: jnp.sin(function(*args)).sum())(args)

    return both


def pool(x):
    return lax.reduce_window(x, -jnp.inf, lax.max, (1, 2, 1), (1, 2, 1), "SAME")


def attention(q, k):
    return jax.nn.dot_product_attention(q, k, k, is_causal=True)


def recurrent(xs, w):
    def step(h, x):
        h = jnp.tanh(h @ w + x)
        return h, h.sum(0)

    return lax.scan(step, xs[0], xs)[1]


def partly_manual(x, w):
    def local(x, w):
        return lax.psum(jnp.cumsum(x @ w, 0) * (1 + lax.axis_index("a")), "a")

    if jax.sharding.get_abstract_mesh().empty:
        return jnp.cumsum(x[:, :4] @ w[:4], 0) + 2 * jnp.cumsum(x[:, 4:] @ w[4:], 0)
    specs = P(None, "a"), P("a")
    return jax.shard_map(local, in_specs=specs, out_specs=P(), axis_names={"a"})(x, w)


def nested_manual(x):
    if jax.sharding.get_abstract_mesh().empty:
        return x - jnp.tile(x[:, :4] + x[:, 4:], 2)
    inner = jax.shard_map(
        lambda x: x - lax.psum(x, "b"),
        in_specs=P(None, "b"),
        out_specs=P(None, "b"),
        axis_names={"b"},
    )
    return jax.shard_map(inner, in_specs=P("a"), out_specs=P("a"), axis_names={"a"})(x)


M = (8, 12)
CASES = {
    "elementwise": (lambda x, y: jnp.where(x > y, lax.erf(x), jnp.clip(y, 0, 1)), M, M),
    "broadcast": (lambda x, y, z: x * y + z, (4, 1, 8), (4, 8), (8,)),
    "transpose": (lambda x: x.transpose(2, 0, 1) + 1, (4, 2, 8)),
    "merge": (lambda x: x.reshape(24, 4), (4, 6, 4)),
    "split": (lambda x: jnp.sin(x.reshape(2, 4, 3, 4)) * 2, M),
    "regroup": (lambda x: x.reshape(6, 1, 16), M),
    "reductions": (lambda x: (x.sum(0), x.max(1), x.min(), x.prod(0), (x > 2).any(1)), M),
    "initial value": (lambda x: lax.reduce(x, 5.0, lambda a, b: jnp.maximum(b, a), [0]), M),
    "argmax": (lambda x: (x.argmax(0), x.argmin(1)), M),
    "matmul": (gradient(jnp.matmul), M, (12, 4)),
    "batched": (lambda x, y: jnp.einsum("bij,jbk->kbi", x, y), (4, 2, 8), (8, 4, 4)),
    "slices": (lambda x: (x[1:7], x[:, ::2], x[::-1], jnp.roll(x, 3, 1)), M),
    "indivisible": (lambda x: jnp.sin(x[:7, :6]).T @ x[1:, :5], M),
    "pad": (lambda x: (jnp.pad(x, ((0, 0), (1, 3))), lax.pad(x, 2.0, [(1, -1, 0), (0, 0, 0)])), M),
    "concatenate": (lambda x, y: jnp.concatenate([x, y, x]), M, (4, 12)),
    "dynamic slice": (lambda x: lax.dynamic_slice(x, indices(x[0, :2], 6), (4, 12)), M),
    "dynamic update": (lambda x, y: lax.dynamic_update_slice(x, y, (3, 5)), M, (4, 12)),
    "iota": (lambda x: jnp.tril(x) + jnp.arange(12) + np.arange(96).reshape(M), M),
    "embedding": (gradient(lambda x, i: x[indices(i, 8)]), M, (4, 4)),
    "take along": (gradient(lambda x, i: jnp.take_along_axis(x, indices(i, 12), 1)), M, (8, 4)),
    "scatter": (lambda x, y: (x.at[indices(y[:, 0], 8)].add(y), x.at[2:6].max(y)), M, (4, 12)),
    "sort": (lambda x: (jnp.sort(x, 0), jnp.argsort(x, 1), lax.top_k(x, 4)), M),
    "cumulative": (lambda x: (jnp.cumsum(x, 0), lax.cummax(x, 1)), M),
    "convolution": (gradient(convolve), (4, 4, 4, 6), (8, 4, 3, 2)),
    "grouped": (
        gradient(lambda x, k: convolve(x, k, feature_group_count=2)),
        (4, 4, 4, 4),
        (4, 2, 2, 2),
    ),
    "pool": (gradient(pool), (4, 8, 4)),
    "fft": (lambda x: jnp.fft.irfft(jnp.fft.rfft(x) * 2), M),
    "bitcast": (lambda x: lax.bitcast_convert_type(x, jnp.uint8), M),
    "solve": (
        lambda x: lax.linalg.triangular_solve(
            jnp.linalg.cholesky(x @ x.mT + jnp.eye(4)), x, lower=True
        ),
        (4, 4, 4),
    ),
    "inverse": (lambda x: jnp.linalg.inv(x + 5 * jnp.eye(4)), (2, 4, 4)),
    "factorisations": (
        lambda x: (*jnp.linalg.qr(x), jnp.linalg.svdvals(x), jnp.linalg.eigvalsh(x @ x.mT)),
        (4, 6, 4),
    ),
    "tridiagonal": (lambda d, x: lax.linalg.tridiagonal_solve(d, d + 9, d, x), (4, 8), (4, 8, 2)),
    "attention": (gradient(attention), (2, 4, 2, 4), (2, 4, 2, 4)),
    "scan": (gradient(recurrent), (4, 4, 8), (8, 8)),
    "cond": (lambda x, y: lax.cond(x.sum() > 0, lambda: x @ y, lambda: x[:, :4] + 1), M, (12, 4)),
    "while": (lambda x: lax.while_loop(lambda x: abs(x).max() > 0.1, lambda x: x.T / 2, x), (8, 8)),
    "checkpoint": (
        gradient(jax.checkpoint(lambda x, y: jnp.tanh(jax.jit(jnp.dot)(x, y)))),
        M,
        (12,),
    ),
    "composite": (lax.composite(lambda x: jnp.tanh(x).sum(0), "test.op"), M),
    "random": (lambda x: x * jax.random.bernoulli(jax.random.key(1), 0.5, x.shape), M),
    "empty": (lambda x, y: (x.T @ y, x.sum(0), x + 1), (0, 4), (0, 8)),
    "partly manual": (gradient(partly_manual), (4, 8), (8, 4)),
    "nested manual": (nested_manual, (4, 8)),
}


@pytest.mark.parametrize("name", CASES)
def test_any_sharding_gives_the_unsharded_answer(name):
    function, *shapes = CASES[name]
    arrays = [sample(shape, seed) for seed, shape in enumerate(shapes)]
    with jax.default_device(jax.devices("cpu")[0]):
        expected = jax.tree.leaves(jax.jit(function)(*arrays))
    chooser = random.Random(name)

    def any_sharding(array):
        return NamedSharding(MESH, chooser.choice(list(specs(array.shape))))

    for attempt in range(SHARDINGS_TRIED):
        ins = [any_sharding(array) for array in arrays]
        outs = [any_sharding(array) for array in expected] if attempt % 2 else None
        with jax.set_mesh(MESH):
            jitted = jax.jit(lambda *args: jax.tree.leaves(function(*args)), out_shardings=outs)
            results = jitted(*jax.device_put(arrays, ins))
        for ours, theirs in zip(results, expected, strict=True):
            for shard in ours.addressable_shards:
                np.testing.assert_allclose(
                    shard.data,
                    np.asarray(theirs)[shard.index],
                    rtol=2e-4,
                    atol=2e-4,
                    err_msg=f"{ins} to {outs}",
                    strict=True,
                )


def test_every_sharding_becomes_every_other():
    x = sample((4, 8))
    shardings = [NamedSharding(MESH, spec) for spec in specs(x.shape)]
    shardings.append(NamedSharding(Mesh(jax.devices(), "c"), P("c")))
    for start in shardings:
        results = jax.jit(lambda x: [x] * len(shardings), out_shardings=shardings)(
            jax.device_put(x, start)
        )
        for result in results:
            for shard in result.addressable_shards:
                np.testing.assert_array_equal(shard.data, x[shard.index])


def collectives_of(function, *arguments, out=None):
    """For each argument, a shape and its spec."""
    shapes = [
        jax.ShapeDtypeStruct(shape, np.float32, sharding=NamedSharding(MESH, spec))
        for shape, spec in arguments
    ]
    jitted = jax.jit(function, out_shardings=out and NamedSharding(MESH, out))
    text = str(program.partition(jitted.lower(*shapes).compiler_ir(), MESH.size).module)
    names = "all_reduce", "all_gather", "reduce_scatter", "all_to_all", "collective_permute"
    return {name: text.count(f"stablehlo.{name}") for name in names if name in text}


def test_no_more_moves_than_must():
    rows, columns = (M, P("a")), (M, P(None, "a"))
    assert collectives_of(lambda x: jax.nn.softmax(x).reshape(-1), rows) == {}
    assert collectives_of(lambda x: (jnp.var(x, 1), lax.top_k(x, 2)), rows) == {}
    assert collectives_of(lambda x: x.max(), rows) == {"all_reduce": 1}
    assert collectives_of(lambda x: x, rows, out=P(None, "a")) == {"all_to_all": 1}
    assert collectives_of(lambda x: x, rows, out=P("b")) == {"collective_permute": 1}
    assert collectives_of(lambda x: x @ x.T, columns, out=P("a")) == {"reduce_scatter": 1}
    assert collectives_of(lambda x: jnp.sort(x, 0), rows, out=P(None)) == {"all_gather": 1}


def test_data_and_tensor_parallel_layers_only_sum():
    def embed_and_convolve(table, kernel, words):
        return pool(convolve(table[indices(words, 8)], kernel)[:, 0]).sum()

    step = jax.grad(embed_and_convolve, (0, 1))
    moves = collectives_of(step, (M, P()), ((4, 4, 3, 3), P()), ((16, 4, 6), P(("a", "b"))))
    assert moves == {"all_reduce": 2}

    def mlp(x, up, down):
        return jax.nn.gelu(x @ up) @ down

    layer = (M, P("a")), ((12, 32), P(None, "b")), ((32, 12), P("b"))
    assert collectives_of(mlp, *layer) == {"all_reduce": 1}


def test_eight_devices_with_three_axes_and_six_with_two(run):
    script = """
        import itertools
        from jax.sharding import Mesh, NamedSharding
        x = np.arange(12 * 24, dtype=np.float32).reshape(12, 24)
        for shape in (2, 2, 2), (3, 2):
            names = "abc"[: len(shape)]
            mesh = Mesh(np.reshape(jax.devices()[: np.prod(shape)], shape), tuple(names))
            splits = [(order[:cut], order[cut:end]) for order in itertools.permutations(names)
                      for cut, end in ((0, 1), (1, 2), (1, 3), (2, 3), (2, 2))]
            every = [NamedSharding(mesh, jax.P(*(axes or None for axes in s))) for s in splits]
            for start in every[::4]:
                function = jax.jit(lambda x: [x.reshape(6, 48).reshape(12, 24)] * len(every),
                                   out_shardings=every)
                for result in function(jax.device_put(x, start)):
                    assert all((s.data == x[s.index]).all() for s in result.addressable_shards)
        print(jax.device_count())
    """
    assert run(script, TESSERA_EMBEDDED_DEVICES="8")[0] == "8\n"
