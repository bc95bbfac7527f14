"""Scores from continuous features: x[inputs] @ weights[inputs, width], `width` a multiple of 8."""

import cython
import numpy as np
from cython.cimports.libc.math import sqrtf
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.ner_cli.kernels.native import (
    FloatPtr,
    Floats2,
    Floats2In,
    FloatsIn,
    IntsIn,
    f32,
    size,
    u32,
    u64,
)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def product(
    x: FloatPtr, n: size, inputs: size, matrix: FloatPtr, outputs: size, out: cython.p_float
) -> cython.void:
    """out[n, outputs] += x[n, inputs] @ matrix, in tiles of 4 rows by 8 columns."""
    a = cython.declare(f32[8])
    b = cython.declare(f32[8])
    c = cython.declare(f32[8])
    d = cython.declare(f32[8])
    rows = cython.declare(FloatPtr[4])
    totals = cython.declare(f32[32])
    row: FloatPtr
    first: size
    block: size
    i: size
    lane: size
    for first in range(0, n, 4):
        for i in range(4):
            rows[i] = x + min(first + i, n - 1) * inputs
        for block in range(0, outputs, 8):
            for lane in range(8):
                a[lane] = b[lane] = c[lane] = d[lane] = 0
            for i in range(inputs):
                row = matrix + i * outputs + block
                for lane in range(8):
                    a[lane] += rows[0][i] * row[lane]
                    b[lane] += rows[1][i] * row[lane]
                    c[lane] += rows[2][i] * row[lane]
                    d[lane] += rows[3][i] * row[lane]
            for lane in range(8):
                totals[lane] = a[lane]
                totals[8 + lane] = b[lane]
                totals[16 + lane] = c[lane]
                totals[24 + lane] = d[lane]
            for i in range(min(4, n - first)):
                for lane in range(8):
                    out[(first + i) * outputs + block + lane] += totals[8 * i + lane]


def add_product(x: Floats2In, matrix: Floats2In, out: Floats2) -> None:
    """out += x @ matrix. Unlike with BLAS, a row's result does not depend on the other rows."""
    with cython.nogil:
        product(
            cython.address(x[0, 0]),
            x.shape[0],
            x.shape[1],
            cython.address(matrix[0, 0]),
            out.shape[1],
            cython.address(out[0, 0]),
        )


def means(table: Floats2In, rows: IntsIn, offsets: IntsIn) -> np.ndarray:
    """The mean of table[rows[t]] over each run of tokens, and then a row of zeros."""
    result = np.zeros((offsets.shape[0], table.shape[1]), np.float32)
    out: Floats2 = result
    source: FloatPtr
    target: cython.p_float
    share: f32
    run: size
    t: size
    d: size
    with cython.nogil:
        for run in range(offsets.shape[0] - 1):
            target = cython.address(out[run, 0])
            share = 1.0 / (offsets[run + 1] - offsets[run])
            for t in range(offsets[run], offsets[run + 1]):
                source = cython.address(table[rows[t], 0])
                for d in range(table.shape[1]):
                    target[d] += share * source[d]
    return result


@cython.final
@cython.cclass
class Dense:
    """The weights in training. Token t's input joins the runs numbers[places[t, p]:][:sizes[p]].

    Runs from `local` on come from the document. Each tag has one AdaGrad rate.
    """

    def __init__(
        self,
        numbers: FloatsIn,
        places: np.ndarray,
        sizes: IntsIn,
        local: size,
        weights: Floats2,
        longest: size,
        rate: f32,
        dropout: f32,
    ) -> None:
        self.numbers = numbers
        self.places = places
        self.sizes = sizes
        self.local = local
        self.weights = weights
        self.total = np.zeros_like(weights)
        self.steps = 0
        self.rate = rate
        self.dropout = dropout
        self.squares, self.step = np.zeros((2, weights.shape[1]), np.float32)
        self.x = np.zeros((longest, weights.shape[0]), np.float32)

    def view(self) -> np.ndarray:
        return np.asarray(self.weights)

    def settle(self) -> None:
        """Move to the mean of the weights since the last call. Every step moves all of them, so
        at any one time they are noisy."""
        self.view()[:] = np.asarray(self.total) / max(self.steps, 1)
        self.total[:, :] = 0
        self.steps = 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def remember(self) -> cython.void:
        weights: FloatPtr = cython.address(self.weights[0, 0])
        total: cython.p_float = cython.address(self.total[0, 0])
        i: size
        for i in range(self.weights.shape[0] * self.weights.shape[1]):
            total[i] += weights[i]
        self.steps += 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def score(
        self, start: size, n: size, alone: cython.bint, random: u64, out: cython.p_float
    ) -> cython.void:
        """Add the scores of n tokens to `out`, with dropout unless `random` is 0."""
        inputs: size = self.x.shape[1]
        x: cython.p_float = cython.address(self.x[0, 0])
        at: cython.p_float
        t: size
        p: size
        if alone:
            memset(x, 0, 4 * n * inputs)
        for t in range(n):
            at = x + t * inputs
            for p in range(self.local if alone else self.sizes.shape[0]):
                memcpy(
                    at, cython.address(self.numbers[self.places[start + t, p]]), 4 * self.sizes[p]
                )
                at += self.sizes[p]
        if random:
            drop(x, n * inputs, self.dropout, cython.cast(u32, random >> 32))
        product(x, n, inputs, cython.address(self.weights[0, 0]), self.weights.shape[1], out)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def update(self, t: size, gradient: FloatPtr) -> cython.void:
        """For token t of the scored sentence: weights -= outer(x, AdaGrad's step)."""
        width: size = self.weights.shape[1]
        step: cython.p_float = cython.address(self.step[0])
        row: cython.p_float
        value: f32
        i: size
        j: size
        for j in range(width):
            self.squares[j] += gradient[j] * gradient[j]
            step[j] = self.rate * gradient[j] / sqrtf(self.squares[j] + 1)
        for i in range(self.weights.shape[0]):
            value = self.x[t, i]
            row = cython.address(self.weights[i, 0])
            for j in range(width):
                row[j] -= value * step[j]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def drop(values: cython.p_float, n: size, chance: f32, seed: u32) -> cython.void:
    """Zero each value by chance, and scale up the rest."""
    odd: u32 = 0x9E3779B1
    bound: cython.int = cython.cast(cython.int, chance * 65536)
    scale: f32 = 1 / (1 - chance)
    noise: u32
    i: size
    for i in range(n):
        noise = (seed + cython.cast(u32, i)) * odd
        noise = (noise ^ (noise >> 15)) * odd
        values[i] *= scale if cython.cast(cython.int, noise >> 16) >= bound else 0
