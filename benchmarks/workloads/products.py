# SPDX-License-Identifier: MIT
"""Products of awkward shapes, and convolutions with their gradients."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from workloads.case import Array, Case, Data, Tree, workload


def with_gradients(
    image: Array, kernel: Array, stride: int = 1, **options: int | tuple[int, int]
) -> Case:
    def convolve(image: Array, kernel: Array) -> Array:
        layouts = "NHWC", "HWIO", "NHWC"
        return lax.conv_general_dilated(
            image, kernel, (stride, stride), "SAME", dimension_numbers=layouts, **options
        )

    def both_ways(image: Array, kernel: Array) -> Tree:
        result, backward = jax.vjp(convolve, image, kernel)
        return result, backward(result)

    return Case(both_ways, (image, kernel))


@workload
def few_rows(data: Data) -> Case:
    return Case(jnp.dot, (data.normal(6, 1500), data.normal(1500, 3000)))


@workload
def byte_weights(data: Data) -> Case:
    weights = data.below(256, 2000, 3000, dtype=np.int8)
    return Case(lambda x, w: x @ w.astype(x.dtype), (data.normal(2, 2000), weights))


@workload
def tall_gram_f64(data: Data) -> Case:
    return Case(lambda x: x.T @ x, (data.normal(40000, 24, dtype=np.float64),))


@workload
def complex_product(data: Data) -> Case:
    parts = data.normal(2, 2, 300, 300)
    return Case(jnp.dot, tuple(parts[0] + 1j * parts[1]))


@workload
def half_product(data: Data) -> Case:
    return Case(jnp.inner, tuple(data.normal(2, 700, 500, dtype=np.float16)), tolerance=5e-3)


@workload
def contraction(data: Data) -> Case:
    return Case(partial(jnp.einsum, "aibj,jcid->abcd"), tuple(data.normal(2, 22, 22, 22, 22)))


@workload
def strided_convolution(data: Data) -> Case:
    return with_gradients(data.normal(8, 36, 36, 48), data.weights(3, 3, 48, 96), 2)


@workload
def dilated_convolution(data: Data) -> Case:
    image, kernel = data.normal(4, 40, 40, 40), data.weights(3, 3, 40, 40)
    return with_gradients(image, kernel, rhs_dilation=(3, 3))


@workload
def grouped_convolution(data: Data) -> Case:
    image, kernel = data.normal(2, 16, 16, 96), data.weights(3, 3, 24, 96)
    return with_gradients(image, kernel, feature_group_count=4)


@workload
def depthwise_convolution(data: Data) -> Case:
    image, kernel = data.normal(4, 30, 30, 72), data.weights(5, 5, 1, 72)
    return with_gradients(image, kernel, feature_group_count=72)
