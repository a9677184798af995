# SPDX-License-Identifier: MIT
"""Vision, graphics, sound and radio."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from workloads.case import Array, Case, Data, Tree, workload


@workload
def stereo_costs(data: Data) -> Case:
    def match(left: Array, right: Array) -> Tree:
        def cost(shift: Array) -> Array:
            error = abs(left.astype(jnp.int32) - jnp.roll(right, shift, 1))
            rows = lax.reduce_window(error, 0, lax.add, (5, 1), (1, 1), "SAME")
            return lax.reduce_window(rows, 0, lax.add, (1, 5), (1, 1), "SAME")

        costs = jax.vmap(cost)(jnp.arange(32))  # whole numbers, so ties are exact
        return costs.argmin(0), costs.min(0)

    left = data.below(240, 120, 160, dtype=np.uint8)
    return Case(match, (left, np.roll(left, -7, 1) + data.below(16, 120, 160, dtype=np.uint8)))


@workload
def bilateral_denoise(data: Data) -> Case:
    def denoise(image: Array) -> Array:
        padded = jnp.pad(image, ((2, 2), (2, 2), (0, 0)), "reflect")
        total = weights = 0
        for i, j in np.ndindex(5, 5):
            near = padded[i : i + 240, j : j + 320]
            distance = jnp.sum((near - image) ** 2, -1, keepdims=True)
            weight = jnp.exp(-distance / 0.2 - ((i - 2) ** 2 + (j - 2) ** 2) / 4)
            total, weights = total + weight * near, weights + weight
        return total / weights

    return Case(denoise, (data.uniform(240, 320, 3),))


@workload
def tomography_backprojection(data: Data) -> Case:
    def reconstruct(sinogram: Array, directions: Array) -> Array:
        filtered = jnp.fft.irfft(jnp.fft.rfft(sinogram) * jnp.fft.rfftfreq(192))
        y, x = jnp.mgrid[-64:64, -64:64]

        def smear(row: Array, direction: Array) -> Array:
            where = x * direction[0] + y * direction[1] + 96
            return jax.scipy.ndimage.map_coordinates(row, [where], order=1)

        return jnp.pi * jax.vmap(smear)(filtered, directions).mean(0)

    # Rounded, so that the coordinates are exact and fall in the same cell everywhere.
    angles = np.linspace(0, 3.1, 90, dtype=np.float32)
    directions = np.round(4096 * np.stack([np.cos(angles), np.sin(angles)], 1)) / 4096
    return Case(reconstruct, (data.uniform(90, 192), directions))


@workload
def harmonic_synthesis(data: Data) -> Case:
    def note(pitch: Array, levels: Array) -> Array:
        frequency = jax.image.resize(440 * 2 ** ((pitch - 69) / 12), (4000,), "linear")
        envelope = jax.image.resize(jax.nn.softmax(levels), (4000, 30), "linear")
        phase = 2 * jnp.pi * jnp.cumsum(frequency / 16000)
        harmonics = jnp.arange(1, 31)
        return jnp.tanh(jnp.sum(envelope / harmonics * jnp.sin(phase[:, None] * harmonics), 1))

    arguments = 45 + data.normal(8, 25), data.normal(8, 25, 30)
    return Case(jax.vmap(note), arguments, tolerance=5e-3)


@workload
def ofdm_receiver(data: Data) -> Case:
    points = np.complex64([complex(a, b) for a in (-3, -1, 3, 1) for b in (-3, -1, 3, 1)])
    bits = (np.arange(16)[:, None] >> np.arange(4) & 1) == 1

    def receive(samples: Array, taps: Array) -> Array:
        carriers = jnp.fft.fft(samples.reshape(-1, 288)[:, 32:], norm="ortho")
        channel = jnp.fft.fft(taps, 256)
        symbols = carriers * channel.conj() / (abs(channel) ** 2 + 0.1)
        distance = abs(symbols[..., None] - points)[..., None] ** 2
        return jnp.where(bits, jnp.inf, distance).min(2) - jnp.where(bits, distance, jnp.inf).min(2)

    samples, taps = (data.normal(n) + 1j * data.normal(n) for n in (288 * 140, 8))
    return Case(receive, (5 * samples, taps / 4))


@workload
def gaussian_splats(data: Data) -> Case:
    def loss(p: Tree, target: Array) -> Array:
        pixels = jnp.moveaxis(jnp.mgrid[:48, :48], 0, -1) / 48
        d = pixels[:, :, None] - p["centre"]
        c, s = jnp.cos(p["angle"]), jnp.sin(p["angle"])
        local = jnp.stack([c * d[..., 0] + s * d[..., 1], c * d[..., 1] - s * d[..., 0]], -1)
        alpha = jax.nn.sigmoid(p["alpha"]) * jnp.exp(-jnp.sum((local / p["size"]) ** 2, -1) / 2)
        logs = jnp.log1p(-alpha)
        return jnp.mean(((alpha * jnp.exp(logs.cumsum(-1) - logs)) @ p["colour"] - target) ** 2)

    p = {"centre": data.uniform(150, 2), "size": 0.08 + 0.1 * data.uniform(150, 2)}
    p |= {"angle": data.normal(150), "alpha": data.normal(150) - 1, "colour": data.uniform(150, 3)}
    return Case(jax.value_and_grad(loss), (p, data.uniform(48, 48, 3)))


@workload
def shaded_terrain(data: Data) -> Case:
    def render(table: Array, slopes: Array, light: Array) -> Array:
        def noise(p: Array) -> Array:
            cell, f = jnp.floor(p).astype(jnp.int32), p % 1
            fade = f**3 * (f * (6 * f - 15) + 10)
            total = 0
            for i, j in np.ndindex(2, 2):
                slope = slopes[table[(table[(cell[0] + i) & 255] + cell[1] + j) & 255]]
                share = (fade[0] if i else 1 - fade[0]) * (fade[1] if j else 1 - fade[1])
                total += share * (slope[..., 0] * (f[0] - i) + slope[..., 1] * (f[1] - j))
            return total

        grid = jnp.mgrid[:256, :256] / 64
        height = sum(noise(grid * 2**octave) / 2**octave for octave in range(4))
        normal = jnp.stack([*jnp.gradient(-20 * height), jnp.ones_like(height)], -1)
        shade = jnp.clip(normal @ light / jnp.linalg.norm(normal, axis=-1), 0.1, 1)
        return (shade[..., None] * jax.nn.sigmoid(height[..., None] + jnp.arange(3) / 3)) ** 0.45

    return Case(render, (data.below(256, 256), data.normal(256, 2), np.float32([0.4, 0.3, 0.85])))


@workload
def point_cloud_alignment(data: Data) -> Case:
    def align(source: Array, target: Array) -> Array:
        def step(_: Array, x: Array) -> Array:
            matched = target[jnp.sum((x[:, None] - target) ** 2, -1).argmin(1)]
            centred = x - x.mean(0)
            u, _, vt = jnp.linalg.svd(centred.T @ (matched - matched.mean(0)))
            return centred @ u.at[:, 2].multiply(jnp.linalg.det(u @ vt)) @ vt + matched.mean(0)

        return lax.fori_loop(0, 6, step, source)

    target = np.float32(np.mgrid[:10, :8, :6].reshape(3, -1).T) + data.normal(480, 3, scale=0.05)
    turn = np.float32([[0.9998, 0.02, 0], [-0.02, 0.9998, 0], [0, 0, 1]])
    return Case(align, (target @ turn + data.normal(480, 3, scale=0.02), target))
