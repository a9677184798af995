# SPDX-License-Identifier: MIT
"""The examples in their short form, here and through the kernel module."""

import os
import re
import subprocess
import sys
from pathlib import Path

BUILD = Path(os.environ["TESSERA_BUILD"])

TRAINING = """
import jax, jax.numpy as jnp, numpy as np, tessera

x = np.random.default_rng(0).standard_normal((64, 8)).astype(np.float32)
y = np.sin(x[:, :1])
params = [0.3 * jax.random.normal(jax.random.key(0), s) for s in ((8, 32), (32, 1))]

def update(params, x, y):
    loss = lambda p: jnp.mean((jnp.tanh(x @ p[0]) @ p[1] - y) ** 2)
    value, gradients = jax.value_and_grad(loss)(params)
    return [p - 0.1 * g for p, g in zip(params, gradients)], value

step = jax.jit(update, donate_argnums=0)
for number in range(50):
    params, loss = step(params, x, y)
    if number % 49 == 0:
        jax.jit(lambda loss: jax.debug.print("{}", loss))(loss)
        jax.effects_barrier()

def fed(params):
    return jax.lax.scan(lambda p, _: update(p, *tessera.infeed((x, y))), params, length=50)[1][-1]

print(tessera.launch(fed, params, infeed=[(x, y)] * 50).result())
print(jax.devices()[0].device_kind)
"""


def output_of(*words, cwd=None):
    return subprocess.check_output(words, cwd=cwd, stdin=subprocess.DEVNULL, text=True, timeout=900)


def accuracy(output):
    return float(re.search(r"Test accuracy: ([\d.]+)%", output)[1])


def test_the_cnn_learns_and_c_serves_the_same_model(checkout, tmp_path):
    script = checkout / "examples/jax/cnn.py"
    trained = output_of(sys.executable, script, "--steps", "200", cwd=tmp_path)
    served = output_of(BUILD / "examples/serve", "cnn.tsr", "cnn.safetensors", cwd=tmp_path)
    assert "Tessera embedded" in trained
    assert accuracy(served) == accuracy(trained) > 80


def test_the_sharded_mlp_learns(checkout):
    output = output_of(
        "env", "TESSERA_EMBEDDED_DEVICES=4", sys.executable, checkout / "examples/jax/sharded.py"
    )
    first, *_, last = map(float, re.findall(r"on 4 devices: loss (.*)", output))
    assert last < first / 10


def test_training_through_the_kernel_module_gives_the_same_losses():
    python = sys.executable, "-c", TRAINING
    *here, _ = output_of(*python).splitlines()
    *there, kind = output_of(BUILD / "tools/tessera-vm/tessera-vm", "--", *python).splitlines()
    assert (there, kind) == (here, "Tessera card")
    assert float(here[0]) > float(here[1]) > float(here[2])


LOSING = """
import ctypes, jax
from tessera._library import c, check

endless = jax.jit(lambda x: jax.lax.while_loop(lambda x: x >= 0, lambda x: x ^ 1, x))
running = endless(0)
other = ctypes.c_void_p()
c().tsr_device_open.restype = c().tsr_device_reset.restype = ctypes.c_void_p
check(c().tsr_device_open(None, None, ctypes.byref(other)))
check(c().tsr_device_reset(other))
for use in (running.block_until_ready, lambda: endless(-1).block_until_ready()):
    try:
        use()
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        print("raised", "accel0 was reset" in str(error))
"""


def test_a_lost_card_is_an_exception_with_our_message():
    output = output_of(BUILD / "tools/tessera-vm/tessera-vm", "--", sys.executable, "-c", LOSING)
    assert output.splitlines() == ["raised True"] * 2
