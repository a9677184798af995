# SPDX-License-Identifier: MIT
"""What a workload is, and the seeded data that workloads are made of."""

import dataclasses
import zlib
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

Array: TypeAlias = Any
Tree: TypeAlias = Any  # of arrays, in tuples, lists and dictionaries


@dataclasses.dataclass(frozen=True)
class Case:
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    state: int = 0  # leading arguments that are donated, and replaced by the leading results
    tolerance: float = 1e-3  # as a share of each result's largest value


@dataclasses.dataclass(frozen=True)
class Workload:
    name: str
    field: str
    make: Callable[["Data"], Case]
    wide: bool  # it needs 64-bit types


class Data:
    """Random arrays, which are the same in every run of a workload."""

    def __init__(self, name: str) -> None:
        self._source = np.random.default_rng(zlib.crc32(name.encode()))

    def normal(self, *shape: int, scale: float = 1, dtype: DTypeLike = np.float32) -> Array:
        return self._source.normal(0, scale, shape).astype(dtype)

    def uniform(self, *shape: int, dtype: DTypeLike = np.float32) -> Array:
        return self._source.random(shape).astype(dtype)

    def below(self, limit: int, *shape: int, dtype: DTypeLike = np.int32) -> Array:
        return self._source.integers(limit, size=shape).astype(dtype)

    def weights(self, *shape: int) -> Array:
        """Scaled so that a product over all but the last dimension keeps the variance."""
        return self.normal(*shape, scale=float(np.prod(shape[:-1])) ** -0.5)


WORKLOADS: dict[str, Workload] = {}


def workload(make: Callable[[Data], Case]) -> Callable[[Data], Case]:
    """List a workload under its function's name. One that ends in _f64 runs with 64-bit types."""
    name, field = make.__name__, make.__module__.split(".")[1]
    WORKLOADS[name] = Workload(name, field, make, name.endswith("_f64"))
    return make
