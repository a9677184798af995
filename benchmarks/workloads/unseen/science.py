# SPDX-License-Identifier: MIT
"""Fluids, quantum systems, chemistry, astronomy, climate and biology."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from workloads.case import Array, Case, Data, Tree, workload
from workloads.unseen.parts import rk4


@workload
def burgers_weno(data: Data) -> Case:
    def face(f: Array, side: int) -> Array:
        a, b, c, d, e = (jnp.roll(f, side * k) for k in (2, 1, 0, -1, -2))
        w0 = 0.1 / (1e-6 + 13 / 12 * (a - 2 * b + c) ** 2 + (a - 4 * b + 3 * c) ** 2 / 4) ** 2
        w1 = 0.6 / (1e-6 + 13 / 12 * (b - 2 * c + d) ** 2 + (b - d) ** 2 / 4) ** 2
        w2 = 0.3 / (1e-6 + 13 / 12 * (c - 2 * d + e) ** 2 + (3 * c - 4 * d + e) ** 2 / 4) ** 2
        mix = w0 * (2 * a - 7 * b + 11 * c) + w1 * (5 * c - b + 2 * d) + w2 * (2 * c + 5 * d - e)
        return mix / (6 * (w0 + w1 + w2))

    def step(_: Array, u: Array) -> Array:
        speed = abs(u).max()
        flux = face(u**2 / 4 + speed * u / 2, 1) + jnp.roll(face(u**2 / 4 - speed * u / 2, -1), -1)
        return u - 0.1 * (flux - jnp.roll(flux, 1))

    wave = np.sin(np.linspace(0, 40 * np.pi, 4096, dtype=np.float32))
    return Case(lambda u: lax.fori_loop(0, 100, step, u), (wave + data.normal(4096, scale=0.05),))


@workload
def split_step_condensate(data: Data) -> Case:
    def evolve(psi: Array, trap: Array) -> Array:
        k = 2 * jnp.pi * jnp.fft.fftfreq(128, 0.1)
        kinetic = jnp.exp(-0.001j * (k[:, None] ** 2 + k**2))

        def step(_: Array, psi: Array) -> Array:
            psi = psi * jnp.exp(-0.002j * (trap + 5 * abs(psi) ** 2))
            return jnp.fft.ifft2(kinetic * jnp.fft.fft2(psi))

        return lax.fori_loop(0, 25, step, psi)

    trap = np.float32(np.sum((np.mgrid[-64:64, -64:64] / 10) ** 2, 0) / 2)
    return Case(evolve, (np.exp(-trap + 0.1j * data.normal(128, 128)), trap))


@workload
def cloth_springs(data: Data) -> Case:
    grid = np.arange(2500, dtype=np.int32).reshape(50, 50)
    ends = [(grid[1:], grid[:-1]), (grid[:, 1:], grid[:, :-1]), (grid[1:, 1:], grid[:-1, :-1])]
    a, b = (np.concatenate([pair[i].ravel() for pair in ends]) for i in (0, 1))
    flat = np.array(np.stack([grid // 50, grid % 50, 0 * grid], -1).reshape(-1, 3), np.float32)

    def run(x: Array, a: Array, b: Array, rest: Array) -> Tree:
        def energy(x: Array) -> Array:
            return 25 * jnp.sum((jnp.linalg.norm(x[a] - x[b], axis=1) - rest) ** 2) + x[:, 2].sum()

        def step(_: Array, state: Tree) -> Tree:
            x, v = state
            v = (0.99 * v - 0.02 * jax.grad(energy)(x)).at[:50].set(0)
            return x + 0.02 * v, v

        return lax.fori_loop(0, 40, step, (x, jnp.zeros_like(x)))

    rest = np.linalg.norm(flat[a] - flat[b], axis=1)
    return Case(run, (flat + data.normal(2500, 3, scale=0.05), a, b, rest), tolerance=5e-3)


@workload
def fock_iterations_f64(data: Data) -> Case:
    def solve(core: Array, integrals: Array) -> Tree:
        def step(density: Array, _: None) -> Tree:
            coulomb = jnp.einsum("pqrs,rs->pq", integrals, density)
            fock = core + 2 * coulomb - jnp.einsum("prqs,rs->pq", integrals, density)
            occupied = jnp.linalg.eigh(fock)[1][:, :7]
            return occupied @ occupied.T, jnp.sum(density * (core + fock))

        return lax.scan(step, jnp.zeros_like(core), length=8)

    factors = data.normal(40, 28, 28, scale=0.01, dtype=np.float64)
    factors = factors + factors.swapaxes(1, 2)
    core = np.diag(np.arange(28.0) - 10) + 5 * factors[0]
    return Case(solve, (core, np.tensordot(factors, factors, (0, 0))))


@workload
def torsion_forces(data: Data) -> Case:
    def energy(x: Array, atoms: Array, heights: Array) -> Array:
        a, b, c = (x[atoms[:, i + 1]] - x[atoms[:, i]] for i in range(3))
        m, n, length = jnp.cross(a, b), jnp.cross(b, c), jnp.linalg.norm(b, axis=1)
        torsion = jnp.arctan2(length * jnp.sum(a * n, 1), jnp.sum(m * n, 1))
        bend = jnp.arccos(-jnp.sum(a * b, 1) / (jnp.linalg.norm(a, axis=1) * length))
        twist = jnp.sum(heights * (1 + jnp.cos(torsion[:, None] * jnp.arange(1, 4))))
        return twist + jnp.sum(5 * (bend - 1.9) ** 2 + 20 * (length - 1.5) ** 2)

    t = np.arange(200)
    helix = np.float32(np.stack([np.cos(1.7 * t), np.sin(1.7 * t), 0.5 * t], 1))
    atoms = np.int32(t[:-3, None] + np.arange(4))
    arguments = helix + data.normal(128, 200, 3, scale=0.05), atoms, data.uniform(197, 3)
    return Case(jax.vmap(jax.value_and_grad(energy), (0, None, None)), arguments, tolerance=3e-3)


@workload
def radial_velocities_f64(data: Data) -> Case:
    def likelihood(orbit: Array, t: Array, observed: Array) -> Array:
        period, e, omega, amplitude = 10 + 50 * orbit[0], 0.6 * orbit[1], 6 * orbit[2], orbit[3]
        mean = 2 * jnp.pi * t / period

        def newton(_: Array, x: Array) -> Array:
            return x - (x - e * jnp.sin(x) - mean) / (1 - e * jnp.cos(x))

        half = lax.fori_loop(0, 6, newton, mean) / 2
        true = 2 * jnp.arctan2(jnp.sqrt(1 + e) * jnp.sin(half), jnp.sqrt(1 - e) * jnp.cos(half))
        return -jnp.sum((amplitude * (jnp.cos(true + omega) + e * jnp.cos(omega)) - observed) ** 2)

    t, observed = data.uniform(2, 200, dtype=np.float64)
    orbits = data.uniform(200, 4, dtype=np.float64)
    return Case(jax.vmap(likelihood, (0, None, None)), (orbits, 300 * t, observed))


@workload
def galaxy_fit(data: Data) -> Case:
    def misfit(p: Array, image: Array, blur: Array) -> Array:
        y, x = jnp.mgrid[-32:32, -32:32] + 0.5
        x, y, c, s = x - p[0], y - p[1], jnp.cos(p[2]), jnp.sin(p[2])
        r = jnp.sqrt((c * x + s * y) ** 2 + ((c * y - s * x) / (0.4 + p[3] / 2)) ** 2 + 0.1)
        index = 1 + 2 * p[4]
        light = p[5] * jnp.exp((1 / 3 - 2 * index) * ((r / (5 + p[6])) ** (1 / index) - 1))
        return jnp.mean((jax.scipy.signal.fftconvolve(light, blur, "same") - image) ** 2)

    blur = np.float32(np.outer(np.hanning(17), np.hanning(17)) / 64)
    arguments = data.uniform(24, 7), data.normal(24, 64, 64), blur
    return Case(jax.vmap(jax.value_and_grad(misfit), (0, 0, None)), arguments)


@workload
def spectral_vorticity(data: Data) -> Case:
    def run(vorticity: Array) -> Array:
        ky, kx = jnp.fft.fftfreq(96, 1 / 96)[:, None], jnp.fft.rfftfreq(96, 1 / 96)
        k2 = kx**2 + ky**2

        def tendency(w: Array) -> Array:
            psi = -w / jnp.maximum(k2, 1)
            u, v, wx, wy = (jnp.fft.irfft2(1j * a) for a in (-ky * psi, kx * psi, kx * w, ky * w))
            return -jnp.fft.rfft2(u * wx + v * wy) * (k2 < 1000) - 2j * kx * psi - 1e-3 * k2 * w

        start = jnp.fft.rfft2(vorticity) * (k2 < 1000)
        return jnp.fft.irfft2(lax.fori_loop(0, 8, lambda _, w: rk4(tendency, w, 0.05), start))

    return Case(run, (data.normal(96, 96, scale=3),))


@workload
def column_radiation(data: Data) -> Case:
    def column(temperature: Array, humidity: Array, absorption: Array) -> Tree:
        vapour = humidity * 0.0611 * jnp.exp(17.67 * (temperature - 273) / (temperature - 29.6))
        clear = jnp.exp(-(0.02 + vapour[:, None]) * absorption)
        bands = jnp.linspace(200, 2000, 16)
        glow = 4e-6 * bands**3 / jnp.expm1(1.44 * bands / temperature[:, None])

        def cross(flux: Array, layer: Tree) -> Tree:
            flux = flux * layer[0] + layer[1] * (1 - layer[0])
            return flux, flux.sum()

        up = lax.scan(cross, glow[0], (clear, glow))[1]
        down = lax.scan(cross, jnp.zeros(16), (clear, glow), reverse=True)[1]
        return up[-1], jnp.diff(down - up)

    temperature = np.linspace(295, 210, 40, dtype=np.float32) + data.normal(1500, 40, scale=3)
    arguments = temperature, data.uniform(1500, 40), 5 * data.uniform(16)
    return Case(jax.vmap(column, (0, 0, None)), arguments)


@workload
def phylogeny_likelihood(data: Data) -> Case:
    def likelihood(lengths: Array, rates: Array, leaves: Array) -> Array:
        generator = rates + rates.T
        generator -= jnp.diag(generator.sum(1))
        values, vectors = jnp.linalg.eigh(generator)
        moves = jnp.einsum("ik,bk,jk->bij", vectors, jnp.exp(lengths[:, None] * values), vectors)
        partial, total = jax.nn.one_hot(leaves, 4), 0
        while (n := len(partial)) > 1:
            lifted = jnp.einsum("bij,bsj->bsi", moves[n - 2 : 2 * n - 2], partial)
            partial = lifted[::2] * lifted[1::2]
            scale = partial.sum(-1, keepdims=True)
            partial, total = partial / scale, total + jnp.log(scale).sum()
        return total

    arguments = 0.05 + 0.2 * data.uniform(62), data.uniform(4, 4), data.below(4, 32, 3000)
    return Case(jax.value_and_grad(likelihood), arguments)


@workload
def epidemic_gradient(data: Data) -> Case:
    def misfit(transmission: Array, contacts: Array, cases: Array) -> Array:
        def day(y: Array, beta: Array) -> Tree:
            def rates(y: Array) -> Array:
                s, e, i, _ = y
                new = beta * s * (contacts @ i)
                return jnp.stack([-new, new - e / 4, e / 4 - i / 6, i / 6])

            y = lax.fori_loop(0, 4, lambda _, y: rk4(rates, y, 0.25), y)
            return y, 2500 * y[1]

        start = jnp.outer(jnp.array([0.998, 0.001, 0.001, 0]), jnp.ones(48))
        expected = lax.scan(day, start, jnp.repeat(transmission, 7))[1]
        return jnp.mean(expected - cases * jnp.log(expected))

    arguments = 0.2 + 0.1 * data.uniform(26), data.uniform(48, 48) / 24, data.below(30, 182, 48)
    return Case(jax.value_and_grad(misfit), arguments)


@workload
def lindblad_evolution_f64(data: Data) -> Case:
    def evolve(detuning: Array, rho: Array) -> Tree:
        a = jnp.kron(jnp.diag(jnp.sqrt(jnp.arange(1.0, 16)), 1), jnp.eye(2)).astype(complex)
        lower = jnp.kron(jnp.eye(16), jnp.array([[0, 1.0], [0, 0]]))
        number = a.T @ a
        h = detuning * number + a.T @ lower + a @ lower.T + 0.3 * (a + a.T) - 0.05j * number

        def rates(rho: Array) -> Array:
            return -1j * (h @ rho - rho @ h.conj().T) + 0.1 * a @ rho @ a.T

        def step(rho: Array, _: None) -> Tree:
            return rk4(rates, rho, 0.02), jnp.trace(number @ rho).real

        return lax.scan(step, rho, length=50)

    psi = data.normal(32, dtype=np.float64) + 1j * data.normal(32, dtype=np.float64)
    return Case(evolve, (np.float64(0.4), np.outer(psi, psi.conj()) / np.vdot(psi, psi)))
