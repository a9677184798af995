# SPDX-License-Identifier: MIT
"""Which part of a tensor each device holds.

These are tables by device, and name no mesh, so any two meshes and their sub-axes compare.
"""

import collections
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Split(NamedTuple):
    """Something is cut into `parts` equal pieces, of which device d has number `piece[d]`."""

    parts: int
    piece: tuple[int, ...]

    @staticmethod
    def of(parts: int, piece: Iterable[int]) -> "Split":
        return Split(parts, tuple(piece)) if parts > 1 else WHOLE

    def at(self, device: int) -> int:
        return self.piece[device] if self.piece else 0

    def major(self, parts: int) -> "Split":
        """The first cut, if this one is made in two steps."""
        return Split.of(parts, (piece * parts // self.parts for piece in self.piece))

    def beyond(self, major: "Split") -> "Split":
        """The second cut."""
        parts = self.parts // major.parts
        return Split.of(parts, (piece % parts for piece in self.piece))

    def then(self, minor: "Split") -> "Split":
        if WHOLE in (self, minor):
            return minor if self == WHOLE else self
        pairs = zip(self.piece, minor.piece, strict=True)
        return Split(self.parts * minor.parts, tuple(a * minor.parts + b for a, b in pairs))

    def fitting(self, size: int) -> "Split":
        """As much of it as divides `size`."""
        return self if size % self.parts == 0 else self.major(math.gcd(size, self.parts))

    def common(self, other: "Split") -> "Split":
        """The finest cut with which both begin."""
        most = math.gcd(self.parts, other.parts)
        divisors = (parts for parts in range(most, 0, -1) if most % parts == 0)
        return next(self.major(n) for n in divisors if self.major(n) == other.major(n))


WHOLE = Split(1, ())


def product(splits: Iterable[Split]) -> Split:
    whole = WHOLE
    for split in splits:
        whole = whole.then(split)
    return whole


def independent(*splits: Split) -> bool:
    """Whether each combination of their pieces is on as many devices as any other."""
    joint = product(splits)
    holders = collections.Counter(joint.piece)
    return joint == WHOLE or (len(holders) == joint.parts and len(set(holders.values())) == 1)


def groups(varying: Split, fixed: Split) -> list[list[int]]:
    """Sets of devices that agree in `fixed`, and have the pieces of `varying` in order."""
    seen: collections.Counter[tuple[int, int]] = collections.Counter()
    found: dict[tuple[int, int], list[int]] = {}
    for device, piece in enumerate(varying.piece):
        key = fixed.at(device), piece
        found.setdefault((key[0], seen[key]), [0] * varying.parts)[piece] = device
        seen[key] += 1
    return list(found.values())


class Placement(NamedTuple):
    dims: tuple[Split, ...]
    # The tensor is the sum of what the devices along this split hold.
    terms: Split = WHOLE

    @staticmethod
    def replicated(rank: int) -> "Placement":
        return Placement((WHOLE,) * rank)

    def is_replicated(self) -> bool:
        return self.terms == WHOLE and all(split == WHOLE for split in self.dims)

    def with_dim(self, dim: int, split: Split) -> "Placement":
        return self._replace(dims=(*self.dims[:dim], split, *self.dims[dim + 1 :]))

    def local(self, shape: Sequence[int]) -> list[int]:
        return [size // split.parts for size, split in zip(shape, self.dims, strict=True)]

    def overall(self, local: Sequence[int]) -> list[int]:
        return [size * split.parts for size, split in zip(local, self.dims, strict=True)]

    def as_hlo(self) -> str:
        """In the syntax of XLA's HloSharding."""
        if self.is_replicated():
            return "{replicated}"
        joint = product(self.dims).then(self.terms)
        order = sorted(range(len(joint.piece)), key=joint.at)
        last = {"unreduced": self.terms.parts, "replicated": len(order) // joint.parts}
        last = {kind: size for kind, size in last.items() if size > 1}
        tiles = ",".join(map(str, [*(split.parts for split in self.dims), *last.values()]))
        text = f"devices=[{tiles}]{','.join(map(str, order))}"
        if "unreduced" in last:
            return f"{{{text} last_tile_dims={{{', '.join(last)}}}}}"
        return f"{{{text} last_tile_dim_replicate}}" if last else f"{{{text}}}"
