# SPDX-License-Identifier: MIT
"""Several processes under mpirun, joined by jax.distributed.initialize()."""

import sys
import textwrap

import two_hosts

START = """
import os
rank = int(os.environ["OMPI_COMM_WORLD_RANK"])
os.environ["TESSERA_EMBEDDED_DEVICES"] = str(1 + 2 * rank)
import jax, jax.numpy as jnp, numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding
# The CPU back end's own collectives look up the host's name, which these hosts cannot.
jax.config.update("jax_cpu_collectives_implementation", None)
jax.distributed.initialize()
"""


def on_two_hosts(script, start=START):
    """The first has one device, and the second three."""
    # jaxlib warns at exit, when its coordinator goes before its client.
    quiet = {"TF_CPP_MIN_LOG_LEVEL": "2"}
    outcome = two_hosts.run(sys.executable, "-c", start + textwrap.dedent(script), env=quiet)
    assert outcome.status == 0, str(outcome)
    return outcome.outputs


def test_processes_know_their_own_devices_and_the_others():
    script = """
        print(jax.process_index(), [d.id for d in jax.local_devices()], jnp.ones(2).device.id)
        assert [device.process_index for device in jax.devices()] == [0, 1, 1, 1]

        rows = NamedSharding(Mesh(jax.devices(), "i"), jax.P("i"))
        mine = np.arange(2, 8) if rank else np.arange(2)
        x = jax.make_array_from_process_local_data(rows, mine, (8,))
        assert not x.is_fully_addressable and int(x.sum()) == 28
        assert multihost_utils.process_allgather(x[::-1], tiled=True).tolist() == [*range(8)][::-1]

        @jax.jit
        def shown(x):
            jax.debug.print("{}", x)
            return jax.pure_callback(np.flip, jax.ShapeDtypeStruct(x.shape, x.dtype), x)[0]

        assert int(shown(x)) == 7
        jax.effects_barrier()
    """
    assert on_two_hosts(script) == ["0 [0] 0\n[0 1 2 3 4 5 6 7]\n", "1 [1, 2, 3] 1\n"]


def test_multihost_utils_and_pmap_and_a_host_that_leaves_early():
    script = """
        multihost_utils.sync_global_devices("start")
        assert multihost_utils.broadcast_one_to_all(np.int32(5 + rank)) == 5
        assert multihost_utils.process_allgather(np.int32(rank)).tolist() == [0, 1]
        total = jax.pmap(lambda x: jax.lax.psum(x, "i"), "i")(np.full(2, rank + 1))
        assert total.addressable_data(0).item() == 6

        rows = NamedSharding(Mesh(jax.devices(), "i"), jax.P("i"))
        long = jax.jit(lambda x: jax.lax.fori_loop(0, 500, lambda _, x: x - x.mean() + 2, x).sum())
        result = long(jax.device_put(np.ones(4, np.float32), rows))
        if rank:
            print(result)
    """
    assert on_two_hosts(script, START.replace("1 + 2 * rank", "2")) == ["", "8.0\n"]


def test_processes_that_mpirun_did_not_start_are_told_so(run):
    script = """
        from jax._src.lib import xla_client
        jax.devices()
        try:
            xla_client.make_c_api_client("tessera", {"node_id": 1, "num_nodes": 2})
        except jax.errors.JaxRuntimeError as error:
            print(error)
        print("libmpi" in open("/proc/self/maps").read())
    """
    output, _ = run(script)
    assert "process 1 of 2 to JAX, but 0 of 1 to MPI: start all of them with one mpirun" in output
    assert output.endswith("False\n")
