# SPDX-License-Identifier: MIT
"""Products of 1024 by 1024, as shares of a bare loop of f32 multiply-adds

The loop runs on every CPU, just before and after each turn of each product, and a figure is the
median of the turns' ratios. Tessera and XLA are called through JAX. OpenBLAS and oneDNN are
Debian's, and are left out if they are not installed.
"""

import ctypes
import os
import statistics
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jax.numpy as jnp
import numpy as np
import timing
from workloads import Case, Data
from workloads.case import Array

SIDE = 1024
TURNS = 7
CALLS = 4  # in a turn
ROOT = Path(__file__).resolve().parent.parent
ROW_MAJOR, AS_IT_IS = 101, 111  # in CBLAS

Product = Callable[[], Any]


def load_fma_loop() -> Callable[[], float]:
    library = "benchmarks/libfma_loop.so"
    for command in (["scripts/configure.sh", "release"], ["ninja", "-C", "build/release", library]):
        subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    rate = ctypes.CDLL(str(ROOT / "build/release" / library)).fma_rate
    rate.restype = ctypes.c_double
    return rate


def load_peer(name: str, package: str) -> ctypes.CDLL | None:
    """By its path, since NumPy may have loaded a library of the same name."""
    path = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"), name)
    if not path.exists():
        print(f"fma_share: there is no {path}: apt install {package}", file=sys.stderr)
        return None
    return ctypes.CDLL(str(path))


def peer_products(floats: Array, whole: Array) -> dict[str, Product]:
    # An older OpenBLAS does not know a newer processor, and idle threads must not go on spinning.
    if "avx512vl" in Path("/proc/cpuinfo").read_text():
        os.environ["OPENBLAS_CORETYPE"] = "SkylakeX"
    threads = str(len(os.sched_getaffinity(0)))
    os.environ.update(OPENBLAS_NUM_THREADS=threads, OMP_NUM_THREADS=threads)
    os.environ.update(OPENBLAS_THREAD_TIMEOUT="22", GOMP_SPINCOUNT="100000")

    def checked(
        function: Callable[..., int], factors: Array, out: Array, *arguments: object
    ) -> Product:
        function(*arguments)
        timing.check(out[:8], (factors[0, :8].astype(float) @ factors[1]).astype(out.dtype), 1e-3)
        return partial(function, *arguments)

    n, one, zero, no = ctypes.c_int64(SIDE), ctypes.c_float(1), ctypes.c_float(0), ord("N")
    products = {}
    if library := load_peer("libopenblas.so.0", "libopenblas-dev"):
        out = np.zeros_like(floats[0])
        products["openblas"] = checked(
            *(library.cblas_sgemm, floats, out, ROW_MAJOR, AS_IT_IS, AS_IT_IS, n, n, n),
            *(one, floats[0].ctypes, n, floats[1].ctypes, n, zero, out.ctypes, n),
        )
    if library := load_peer("libdnnl.so", "libdnnl-dev"):
        out, sums = np.zeros_like(floats[0]), np.zeros((SIDE, SIDE), np.int32)
        products["onednn"] = checked(
            *(library.dnnl_sgemm, floats, out, no, no, n, n, n),
            *(one, floats[0].ctypes, n, floats[1].ctypes, n, zero, out.ctypes, n),
        )
        products["onednn_int8"] = checked(
            *(library.dnnl_gemm_s8s8s32, whole, sums, no, no, ord("F"), n, n, n),
            *(one, whole[0].ctypes, n, 0, whole[1].ctypes, n, 0, zero, sums.ctypes, n),
            ctypes.pointer(ctypes.c_int32(0)),
        )
    return products


def jax_products(floats: Array, whole: Array) -> dict[str, Product]:
    cases = {
        "": Case(jnp.dot, tuple(floats)),
        "_bf16": Case(jnp.dot, tuple(floats.astype(jnp.bfloat16)), tolerance=2e-2),
        "_int8": Case(partial(jnp.dot, preferred_element_type=jnp.int32), tuple(whole)),
    }
    products: dict[str, Product] = {}
    for kind, case in cases.items():
        ours, xla = timing.Runner(case, "tessera"), timing.Runner(case, "cpu")
        timing.check(ours.call(), xla.call(), case.tolerance)
        products |= {f"tessera{kind}": ours.call, f"xla{kind}": xla.call}
    return products


def rate_of(product: Product) -> float:
    marks = [time.perf_counter()]
    for _ in range(CALLS):
        product()
        marks.append(time.perf_counter())
    time.sleep(timing.SETTLE_SECONDS)
    return 2 * SIDE**3 / float(np.median(np.diff(marks)))


def measure() -> dict[str, float]:
    data, fma_rate = Data("fma_share"), load_fma_loop()
    floats = data.normal(2, SIDE, SIDE)
    # Without VNNI, oneDNN's sums of larger bytes saturate.
    whole = data.below(16, 2, SIDE, SIDE, dtype=np.int8) * 2 - 16
    products = jax_products(floats, whole) | peer_products(floats, whole)
    shares: dict[str, list[float]] = {name: [] for name in products}
    limits = [fma_rate()]
    for _ in range(TURNS):
        for name, product in products.items():
            rate = rate_of(product)
            limits.append(fma_rate())
            shares[name].append(rate / max(limits[-2:]))
    figures = {f"{name}_share": statistics.median(turns) for name, turns in shares.items()}
    return {"fma_gflops": statistics.median(limits) / 1e9} | figures
