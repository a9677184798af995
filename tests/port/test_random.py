# SPDX-License-Identifier: MIT
"""Random programs in which composites, loops and branches share memory, against NumPy.

Memory is planned once for both ways through a composite, and the probes of --compare must find
their way through the same jumps.
"""

import itertools
import pathlib
import random

import numpy as np
import pytest
from pieces import LAYER, TYPES

PAIR = "(!m, !m) -> (!m, !m)"
CONSTANTS = "".join(f"%c{n} = stablehlo.constant dense<{n}> : !i\n" for n in range(3))


def dense(x, w):
    return np.clip(x.astype(np.int32) @ w >> 8, -128, 127).astype(np.int8)


def updated(x, y):
    return np.concatenate([x[:1], y[:1], x[2:]])


SIMPLE = [
    ("{r} = stablehlo.add {a}, {b} : !m", np.add),
    ("{r} = stablehlo.transpose {a}, dims = [1, 0] : (!m) -> !m", lambda x, _: x.T),
    (
        "{r}s = stablehlo.slice {b} [0:1, 0:16] : (!m) -> tensor<1x16xi8>\n"
        "{r} = stablehlo.dynamic_update_slice {a}, {r}s, %c1, %c0"
        " : (!m, tensor<1x16xi8>, !i, !i) -> !m",
        updated,
    ),
    *2
    * [
        (
            '{r} = stablehlo.composite "mxu.dense" {a}, {b}'
            " {{composite_attributes = {{shift = 8}}, decomposition = @layer}} : (!m, !m) -> !m",
            dense,
        )
    ],
]


class Writer:
    """Each method returns text, and a function that does the same to a dictionary of values."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = itertools.count()
        self.functions = [LAYER]

    def block(self, names, depth):
        """Returns the two names of its results as well."""
        names, lines, steps = list(names), [], []
        for _ in range(self.random.randrange(5)):
            r, (a, b) = f"%v{next(self.numbers)}", self.random.choices(names[-4:], k=2)
            nests = depth and self.random.random() < 0.5
            make = self.random.choice([self.call, self.loop, self.case]) if nests else self.simple
            text, step = make(r, a, b, names, depth - 1)
            names += [f"{r}#0", f"{r}#1"] if nests else [r]
            lines.append(text)
            steps.append(step)
        results = self.random.choices(names[-3:], k=2)

        def run(values):
            for step in steps:
                values |= step(values)
            return [values[name] for name in results]

        return "\n".join(lines), ", ".join(results), run

    def simple(self, r, a, b, names, depth):
        text, function = self.random.choice(SIMPLE)
        return text.format(r=r, a=a, b=b), lambda v: {r: function(v[a], v[b])}

    def function(self, name, depth, attribute=""):
        body, results, run = self.block(["%x", "%y"], depth)
        self.functions.append(
            f"func.func @{name}(%x: !m {attribute}, %y: !m) -> (!m, !m) {{\n"
            f"{CONSTANTS}{body}\nreturn {results} : !m, !m }}\n"
        )
        return lambda x, y: run({"%x": x, "%y": y})

    def call(self, r, a, b, names, depth):
        run = self.function(r[1:], depth)
        text = f'{r}:2 = stablehlo.composite "our.f" {a}, {b} {{decomposition = @{r[1:]}}} : {PAIR}'
        return text, lambda v: named(r, run(v[a], v[b]))

    def loop(self, r, a, b, names, depth):
        body, results, run = self.block([*names, f"{r}a", f"{r}b"], depth)

        def step(values):
            x, y = values[a], values[b]
            for _ in range(2):
                x, y = run(values | {f"{r}a": x, f"{r}b": y})
            return named(r, (x, y))

        return (
            f"{r}:3 = stablehlo.while({r}a = {a}, {r}b = {b}, {r}i = %c0) : !m, !m, !i cond {{\n"
            f"{r}t = stablehlo.compare LT, {r}i, %c2 : (!i, !i) -> tensor<i1>\n"
            f"stablehlo.return {r}t : tensor<i1> }} do {{\n{body}\n"
            f"{r}n = stablehlo.add {r}i, %c1 : !i\n"
            f"stablehlo.return {results}, {r}n : !m, !m, !i }}"
        ), step

    def case(self, r, a, b, names, depth):
        blocks = [self.block(names, depth) for _ in range(2)]
        regions = ", ".join(f"{{ {t}\nstablehlo.return {rs} : !m, !m }}" for t, rs, _ in blocks)
        return (
            f"{r}s = stablehlo.slice {a} [0:1, 0:1] : (!m) -> tensor<1x1xi8>\n"
            f"{r}r = stablehlo.reshape {r}s : (tensor<1x1xi8>) -> tensor<i8>\n"
            f"{r}w = stablehlo.convert {r}r : (tensor<i8>) -> !i\n"
            f"{r}i = stablehlo.and {r}w, %c1 : !i\n"
            f'{r}:2 = "stablehlo.case"({r}i) ({regions}) : (!i) -> (!m, !m)'
        ), lambda v: named(r, blocks[v[a][0, 0] & 1][2](dict(v)))


def named(name, pair):
    return {f"{name}#{index}": value for index, value in enumerate(pair)}


@pytest.mark.parametrize("first", range(0, 100, 25))
def test_both_ways_give_what_numpy_does(run, commands, first):
    for seed in range(first, first + 25):
        writer = Writer(seed)
        main = writer.function("main", 3, "{tf.aliasing_output = 0}")
        pathlib.Path("p.mlir").write_text(TYPES + "".join(writer.functions))
        args = np.random.default_rng(seed).integers(-60, 60, (2, 16, 16), np.int8)
        np.savez("args", *args)
        run("p.mlir", "--arg", "args.npz", "--compare", "embedded", "--out", ".")
        for index, wanted in enumerate(main(*args)):
            np.testing.assert_array_equal(np.load(f"result{index}.npy"), wanted, f"seed {seed}")
    assert commands()["store-narrow"] > 0
