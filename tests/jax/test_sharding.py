# SPDX-License-Identifier: MIT
"""Several devices, as a JAX program meets them."""

import concurrent.futures

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.experimental import io_callback, serialize_executable
from jax.sharding import AxisType, Mesh, NamedSharding

import tessera

P = jax.P
DEVICES = jax.devices()
LINE = Mesh(DEVICES, "i")
ROWS = NamedSharding(LINE, P("i"))
X = np.arange(96, dtype=np.float32).reshape(8, 12) / 50


def on_each(function, out=P("i")):  # noqa: B008
    return jax.shard_map(function, mesh=LINE, in_specs=P("i"), out_specs=out)


def close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-5)


def test_the_chosen_device_is_first_among_the_visible(run):
    script = "print(*map(repr, jax.devices()))"
    settings = {"TESSERA_VISIBLE_DEVICES": "embedded1,embedded3", "TESSERA_DEVICE": "embedded3"}
    assert run(script, TESSERA_EMBEDDED_DEVICES="4", **settings)[0] == (
        "TesseraDevice(id=0, name=embedded3) TesseraDevice(id=1, name=embedded1)\n"
    )


def test_each_device_holds_and_computes_its_own():
    before = [device.memory_stats()["bytes_in_use"] for device in DEVICES]
    x = jax.device_put(np.ones(1 << 22, np.float32), DEVICES[2])
    doubled = (x * 2).block_until_ready()
    grown = [d.memory_stats()["bytes_in_use"] - b for d, b in zip(DEVICES, before, strict=True)]
    assert [amount > x.nbytes for amount in grown] == [False, False, True, False]
    moved = jax.device_put(doubled, DEVICES[1]) + 1
    assert (doubled.device, moved.device, float(moved.min())) == (DEVICES[2], DEVICES[1], 3)


def test_device_put_reshards_between_meshes_of_any_devices_in_any_order():
    grid = Mesh(np.reshape(DEVICES, (2, 2)).T, ("a", "b"))
    x = jnp.asarray(X)
    for sharding in (
        ROWS,
        NamedSharding(LINE, P(None, "i")),
        NamedSharding(Mesh(DEVICES[::-1], "i"), P("i")),
        NamedSharding(grid, P("b", "a")),
        NamedSharding(Mesh([DEVICES[3], DEVICES[1]], "i"), P("i")),
        NamedSharding(Mesh(DEVICES[:3], "i"), P(None, "i")),
        NamedSharding(LINE, P()),
    ):
        x = jax.device_put(x, sharding) * 1
        assert x.sharding.is_equivalent_to(sharding, 2)
        for shard in x.addressable_shards:
            np.testing.assert_array_equal(shard.data, X[shard.index])
        close(x @ x.T, X @ X.T)


def test_eager_operations_keep_the_sharding():
    x = jax.device_put(X, ROWS)
    assert jnp.sin(x).sharding == ROWS
    assert x.T.sharding.spec == P(None, "i")
    close(x[3], X[3])
    close(x.at[1:6].set(0).mean(0), (X[0] + X[6] + X[7]) / 8)
    close(x[x > 1], X[X > 1])


def test_a_constraint_shards_what_came_from_the_host():
    columns = NamedSharding(LINE, P(None, "i"))
    result = jax.jit(lambda x: lax.with_sharding_constraint(x + 1, columns) * 2)(X)
    assert result.sharding.is_equivalent_to(columns, 2)
    close(result, (X + 1) * 2)


def test_nested_jits_have_shardings_of_their_own():
    inner = jax.jit(jnp.cos, in_shardings=NamedSharding(LINE, P(None, "i")), out_shardings=ROWS)
    close(jax.jit(lambda x: inner(x) + inner(2 * x))(X), np.cos(X) + np.cos(2 * X))


def test_explicit_axes():
    with jax.set_mesh(jax.make_mesh((2, 2), ("a", "b"), (AxisType.Explicit,) * 2)):
        x, w = jax.device_put(X, P("a", "b")), jax.device_put(X.T, P("b"))

        def loss(w):
            return jnp.einsum("ij,jk->ik", x, w, out_sharding=P("a", "b")).sum()

        gradient = jax.jit(jax.grad(loss))(w)
        assert jax.typeof(gradient).sharding.spec == P("b", None)
        close(gradient, np.tile(X.sum(0)[:, None], 8))
        close(jax.sharding.reshard(x, P("b")) + jnp.ones(12), X + 1)

        terms = jnp.dot(x, w, out_sharding=P("a", None, unreduced={"b"}))
        close(terms.addressable_shards[1].data, X[:4, 6:] @ X.T[6:])
        close(jax.sharding.reshard(terms + terms, P()), 2 * X @ X.T)


def test_shard_map_is_differentiated():
    def local(x, w):
        whole = lax.all_gather(w, "i", tiled=True)
        return lax.psum(jnp.tanh(x @ whole.T).sum(), "i")

    mapped = jax.shard_map(local, mesh=LINE, in_specs=P("i"), out_specs=P())
    expected = jax.grad(lambda x, w: jnp.tanh(x @ w.T).sum(), (0, 1))(X, X / 9)
    for function in (jax.grad(mapped, (0, 1)), jax.jit(jax.grad(mapped, (0, 1)))):
        for ours, theirs in zip(function(X, X / 9), expected, strict=True):
            close(ours, theirs)


def test_random_numbers_do_not_depend_on_the_sharding():
    key = jax.random.key(3)
    sharded = jax.jit(lambda key: jax.random.normal(key, X.shape), out_shardings=ROWS)(key)
    np.testing.assert_array_equal(sharded, jax.random.normal(key, X.shape))
    keys = jax.random.split(key, 8)
    draw = jax.jit(jax.vmap(lambda key: (jax.random.fold_in(key, 1), jax.random.uniform(key))))
    later, numbers = draw(jax.device_put(keys, ROWS))
    assert later.sharding.is_equivalent_to(ROWS, 1)
    np.testing.assert_array_equal(numbers, draw(keys)[1])


def test_donated_shards_give_their_memory_to_the_result():
    step, x = jax.jit(lambda x: x - x.mean(), donate_argnums=0), jax.device_put(X, ROWS)
    assert step.lower(x).compile().memory_analysis().alias_size_in_bytes == X.nbytes // 4
    close(step(x), X - X.mean())
    with pytest.raises((RuntimeError, ValueError), match="deleted"):
        step(x)


def test_under_shard_map_each_device_calls_back(capsys):
    def local(x):
        jax.debug.print("{} {}", lax.axis_index("i"), x.shape[0])
        return lax.psum(jax.pure_callback(lambda x: x * len(x), x, x), "i")

    close(jax.jit(on_each(local, P()))(X), 2 * X.reshape(4, 2, 12).sum(0))
    jax.effects_barrier()
    printed = capsys.readouterr().out
    assert sorted(printed.split("\n")) == ["", "0 2", "1 2", "2 2", "3 2"]


@pytest.mark.parametrize("ordered", [False, True])
def test_under_jit_a_callback_runs_once_on_the_whole(ordered):
    seen = []

    def note(x):
        seen.append(np.array(x))
        return x[::-1]

    @jax.jit
    def function(x):
        jax.debug.callback(seen.append, x.shape)
        return lax.fori_loop(0, 2, lambda _, x: io_callback(note, x, x, ordered=ordered) + 1, x)

    close(function(jax.device_put(X, ROWS)), X + 2)
    jax.effects_barrier()
    assert len(seen) == 3
    close(seen[1:], [X, X[::-1] + 1])


def test_a_failure_on_one_device_reaches_all_and_the_next_launch_works():
    def fussy(x):
        if x[0, 0] == X[4, 0]:
            raise ValueError("not this shard")
        return x

    summed = jax.jit(on_each(lambda x: lax.psum(jax.pure_callback(fussy, x, x), "i"), P()))
    # Only the first call is slow enough for the failure to have been noticed before it is read.
    for _ in range(20):
        with pytest.raises(jax.errors.JaxRuntimeError, match="not this shard"):
            np.asarray(summed(X))
        jax._src.dispatch.runtime_tokens.clear()
        close(summed(X + 7), (X + 7).reshape(4, 2, 12).sum(0))


def test_threads_launch_on_overlapping_meshes():
    def work(devices):
        x = jax.device_put(X, NamedSharding(Mesh(devices, "i"), P("i")))
        step = jax.jit(lambda x: x - x.mean(0) + 1)
        for _ in range(100):
            x = step(x)
        return np.asarray(x)

    with concurrent.futures.ThreadPoolExecutor() as pool:
        for result in pool.map(work, [DEVICES, DEVICES[::-1], DEVICES[1:3]]):
            close(result, X - X.mean(0) + 1)


def test_a_serialized_executable_keeps_its_devices_and_shardings():
    devices = [DEVICES[3], DEVICES[1]]
    x = jax.device_put(X, NamedSharding(Mesh(devices, "i"), P("i")))
    saved = serialize_executable.serialize(jax.jit(lambda x: (x - x.sum(0)).T).lower(x).compile())
    result = serialize_executable.deserialize_and_load(*saved, execution_devices=devices)(x)
    assert result.sharding.spec == P(None, "i")
    close(result, (X - X.sum(0)).T)


def test_the_persistent_cache_keeps_sharded_programs(run, tmp_path):
    script = """
        jax.monitoring.register_event_listener(lambda event: "hits" in event and print("hit"))
        rows = jax.NamedSharding(jax.sharding.Mesh(jax.devices(), "i"), jax.P("i"))
        y = jax.jit(lambda x: x - x.sum())(jax.device_put(np.arange(4), rows))
        print(y, y.sharding == rows)
    """
    settings = {
        "TESSERA_EMBEDDED_DEVICES": "2",
        "JAX_COMPILATION_CACHE_DIR": str(tmp_path / "cache"),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    }
    answer = "[-6 -5 -4 -3] True\n"
    assert [run(script, **settings)[0] for _ in range(2)] == [answer, "hit\n" + answer]


def test_feeds_run_on_any_one_device_but_not_on_several():
    def add(x):
        return x + tessera.infeed(X)

    with jax.default_device(DEVICES[2]):
        assert tessera.launch(add, X, infeed=[X]).result().device == DEVICES[2]
    with pytest.raises(NotImplementedError, match="run on one device"):
        tessera.launch(add, jax.device_put(X, ROWS), infeed=[X])


def test_export_refuses_sharded_arguments(tmp_path):
    with pytest.raises(ValueError, match="sharded over 4"):
        tessera.export(jnp.sin, jax.device_put(X, ROWS), path=tmp_path / "sine")
    assert not list(tmp_path.iterdir())


def test_the_bare_plugin_names_what_a_sharded_program_lacks(run):
    script = """
        print(jax.device_put(1, jax.devices()[1]) + 1)
        try:
            jax.pmap(jnp.sin)(np.ones(2))
        except jax.errors.JaxRuntimeError as error:
            print(error)
    """
    bare = {"PYTHONPATH": None, "PJRT_NAMES_AND_LIBRARY_PATHS": f"tessera:{tessera._library.PATH}"}
    output, _ = run(script, TESSERA_EMBEDDED_DEVICES="2", **bare)
    assert output.startswith("2\nUNIMPLEMENTED: this program is sharded over 2 devices")
    assert "pip install" in output
