# SPDX-License-Identifier: MIT
"""Simulation: stencils, particles, and differential equations."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from workloads.case import Array, Case, Data, Tree, workload


def repeated(count: int, step: Callable[[Tree], Tree]) -> Callable[[Tree], Tree]:
    return lambda start: lax.fori_loop(0, count, lambda _, state: step(state), start)


def periodic_laplacian(u: Array) -> Array:
    around = sum(jnp.roll(u, by, axis) for axis in range(u.ndim) for by in (-1, 1))
    return around - 2 * u.ndim * u


@workload
def heat(data: Data) -> Case:
    def step(u: Array) -> Array:
        around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
        return u.at[1:-1, 1:-1].set(0.2 * (around + u[1:-1, 1:-1]))

    return Case(repeated(20, step), (data.uniform(500, 500),))


@workload
def reaction_diffusion(data: Data) -> Case:
    def step(state: Tree) -> Tree:
        u, v = state
        reaction = u * v * v
        return (
            u + 0.16 * periodic_laplacian(u) - reaction + 0.035 * (1 - u),
            v + 0.08 * periodic_laplacian(v) + reaction - 0.095 * v,
        )

    return Case(repeated(30, step), ((data.uniform(256, 256), data.uniform(256, 256) / 4),))


@workload
def wave_3d_f64(data: Data) -> Case:
    def step(state: Tree) -> Tree:
        before, u = state
        p = jnp.pad(u, 1)
        around = p[2:, 1:-1, 1:-1] + p[:-2, 1:-1, 1:-1] + p[1:-1, 2:, 1:-1] + p[1:-1, :-2, 1:-1]
        around += p[1:-1, 1:-1, 2:] + p[1:-1, 1:-1, :-2]
        return u, 2 * u - before + 0.1 * (around - 6 * u)

    return Case(repeated(10, step), ((data.normal(60, 60, 60, dtype=np.float64),) * 2,))


@workload
def lattice_boltzmann(data: Data) -> Case:
    moves = np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)])
    shares = (4 / 9 / 4.0 ** np.abs(moves).sum(1)).astype(np.float32)

    def step(f: Array) -> Array:
        density = f.sum(-1, keepdims=True)
        flow = f @ moves.astype(np.float32) / density
        along = flow @ moves.T.astype(np.float32)
        speed = jnp.sum(flow**2, -1, keepdims=True)
        f += 1.2 * (density * shares * (1 + 3 * along + 4.5 * along**2 - 1.5 * speed) - f)
        return jnp.stack([jnp.roll(f[..., i], move, (0, 1)) for i, move in enumerate(moves)], -1)

    return Case(repeated(5, step), (shares * (1 + data.uniform(200, 100, 9) / 10),))


@workload
def game_of_life(data: Data) -> Case:
    def step(alive: Array) -> Array:
        shifts = [(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j]
        near = sum(jnp.roll(alive, shift, (0, 1)) for shift in shifts)
        return ((near == 3) | ((alive == 1) & (near == 2))).astype(alive.dtype)

    return Case(repeated(10, step), (data.below(2, 400, 400),))


@workload
def n_body(data: Data) -> Case:
    def pull(places: Array, masses: Array) -> Array:
        apart = places[None] - places[:, None]
        strength = masses * (jnp.sum(apart**2, -1) + 0.01) ** -1.5
        return jnp.sum(apart * strength[..., None], 1)

    return Case(pull, (data.normal(1000, 3), data.uniform(1000)))


@workload
def molecular_forces(data: Data) -> Case:
    def energy(places: Array) -> Array:
        apart = places[:, None] - places
        apart -= 10 * jnp.round(apart / 10)
        square = jnp.sum(apart * apart, -1) + 0.5
        return jnp.sum(jnp.where(square < 16, square**-6 - square**-3, 0))

    return Case(jax.value_and_grad(energy), (10 * data.uniform(500, 3),))


def runge_kutta(slope: Callable[[Array], Array], count: int) -> Callable[[Array], Tree]:
    def step(y: Array, _: None) -> Tree:
        a = slope(y)
        b = slope(y + 0.001 * a)
        c = slope(y + 0.001 * b)
        y += 0.002 / 6 * (a + 2 * b + 2 * c + slope(y + 0.002 * c))
        return y, y

    return lambda start: lax.scan(step, start, length=count)[1]


def lorenz(y: Array) -> Array:
    return jnp.array([10 * (y[1] - y[0]), y[0] * (28 - y[2]) - y[1], y[0] * y[1] - 8 / 3 * y[2]])


@workload
def one_orbit(data: Data) -> Case:
    return Case(runge_kutta(lorenz, 1000), (data.normal(3),))


@workload
def many_orbits(data: Data) -> Case:
    return Case(jax.vmap(runge_kutta(lorenz, 100)), (data.normal(1000, 3),))


@workload
def oscillators_f64(data: Data) -> Case:
    def slope(phases: Array) -> Array:
        return 1 + jnp.sin(phases - phases[:, None]).mean(1)

    return Case(runge_kutta(slope, 10), (data.normal(100, dtype=np.float64),))


@workload
def mandelbrot(data: Data) -> Case:
    def escape(c: Array) -> Array:
        def step(state: Tree) -> Tree:
            z, count = state
            inside = jnp.abs(z) < 2
            return jnp.where(inside, z * z + c, z), count + inside

        return repeated(30, step)((c, jnp.zeros(c.shape)))[1].mean(1)

    return Case(escape, (data.normal(300, 300) + 1j * data.normal(300, 300),), tolerance=1e-2)


@workload
def ray_marching(data: Data) -> Case:
    def trace(direction: Array, centres: Array) -> Array:
        def advance(depth: Array) -> Array:
            gaps = jnp.linalg.norm(depth * direction - centres, axis=-1) - 0.5
            return jnp.minimum(depth + gaps.min(), 10)

        direction /= jnp.linalg.norm(direction)
        return repeated(12, advance)(0.0)

    return Case(jax.vmap(trace, (0, None)), (data.normal(10000, 3), data.normal(8, 3, scale=3)))


@workload
def particle_in_cell(data: Data) -> Case:
    def step(state: Tree) -> Tree:
        places, speeds = state
        left = jnp.floor(places).astype(int)
        past, left, right = places - left, left % 200, (left + 1) % 200
        charge = jnp.zeros(200).at[left].add(1 - past).at[right].add(past)
        field = 1e-4 * jnp.cumsum(charge - charge.mean())
        speeds += field[left] * (1 - past) + field[right] * past
        return (places + 0.01 * speeds) % 200, speeds

    start = 200 * data.uniform(50000), data.normal(50000)
    return Case(lambda state: repeated(5, step)(state)[1], (start,))


@workload
def rotate_points(data: Data) -> Case:
    def rotate(quaternions: Array, points: Array) -> Array:
        real, axis = quaternions[:, :1], quaternions[:, 1:]
        twice = 2 * jnp.cross(axis, points)
        return points + real * twice + jnp.cross(axis, twice)

    return Case(rotate, (data.normal(200000, 4), data.normal(200000, 3)))
