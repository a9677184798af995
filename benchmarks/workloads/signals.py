# SPDX-License-Identifier: MIT
"""Sound and images: transforms, filters and resampling."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.scipy import ndimage, signal

from workloads.case import Array, Case, Data, Tree, workload


@workload
def spectrogram(data: Data) -> Case:
    def power(sound: Array) -> Array:
        frames = sound[np.arange(0, len(sound) - 512, 128)[:, None] + jnp.arange(512)]
        return jnp.log1p(jnp.abs(jnp.fft.rfft(frames * jnp.hanning(512))) ** 2)

    return Case(power, (data.normal(100000),))


@workload
def long_fft_filter(data: Data) -> Case:
    def filtered(sound: Array, response: Array) -> Array:
        return jnp.fft.irfft(jnp.fft.rfft(sound) * jnp.fft.rfft(response, len(sound)))

    return Case(filtered, (data.normal(1 << 17), data.normal(1000)))


@workload
def poisson_by_fft(data: Data) -> Case:
    def solve(charge: Array) -> Array:
        squares = jnp.fft.fftfreq(len(charge)) ** 2
        return jnp.fft.ifft2(jnp.fft.fft2(charge) / (squares + squares[:, None] + 0.01)).real

    return Case(solve, (data.normal(384, 384),))


@workload
def fir_filter(data: Data) -> Case:
    return Case(jnp.convolve, (data.normal(100000), data.normal(63)))


@workload
def iir_filter(data: Data) -> Case:
    def filtered(sound: Array) -> Array:
        def step(delays: Tree, x: Array) -> Tree:
            y = 0.2 * x + delays[0]
            return (0.4 * x + 0.4 * y + delays[1], 0.2 * (x - y)), y

        return lax.scan(step, (0.0, 0.0), sound)[1]

    return Case(filtered, (data.normal(20000),))


@workload
def linear_recurrence(data: Data) -> Case:
    def join(a: Tree, b: Tree) -> Tree:
        return a[0] * b[0], a[1] * b[0] + b[1]

    arguments = data.uniform(4096, 64), data.normal(4096, 64)
    return Case(lambda *terms: lax.associative_scan(join, terms)[1], arguments)


@workload
def edge_detection(data: Data) -> Case:
    sobel = np.outer([1, 2, 1], [1, 0, -1]).astype(np.float32)

    def edges(photo: Array) -> Array:
        grey = photo.astype(jnp.float32) @ np.float32([0.3, 0.6, 0.1])
        strength = jnp.hypot(*(signal.convolve2d(grey, k, "same") for k in (sobel, sobel.T)))
        return lax.reduce_window(strength, -jnp.inf, lax.max, (5, 5), (1, 1), "SAME")

    return Case(edges, (data.below(256, 480, 640, 3, dtype=np.uint8),))


@workload
def resize_image(data: Data) -> Case:
    return Case(lambda x: jax.image.resize(x, (300, 400, 3), "cubic"), (data.uniform(480, 640, 3),))


@workload
def warp_image(data: Data) -> Case:
    def turned(image: Array, angle: Array) -> Array:
        y, x = jnp.indices(image.shape) - 200.0
        c, s = jnp.cos(angle), jnp.sin(angle)
        return ndimage.map_coordinates(image, [c * y + s * x + 200, c * x - s * y + 200], 1)

    return Case(turned, (data.uniform(400, 400), np.float32(0.3)))


@workload
def median_filter(data: Data) -> Case:
    def filtered(image: Array) -> Array:
        shifted = [image[i : i + 198, j : j + 198] for i in range(3) for j in range(3)]
        return jnp.median(jnp.stack(shifted, -1), -1)

    return Case(filtered, (data.uniform(200, 200),))


@workload
def interpolate(data: Data) -> Case:
    return Case(jnp.interp, (data.uniform(200000), np.sort(data.uniform(1000)), data.normal(1000)))


@workload
def moving_sums(data: Data) -> Case:
    def sums(series: Array) -> Array:
        return lax.reduce_window(series, 0.0, lax.add, (1, 50), (1, 1), "VALID")

    return Case(sums, (data.normal(100, 5000),))
