"""Scores from continuous features: a linear map, and beside it one optional hidden layer.

    z = x @ first                                     x: [inputs]   z: [width + hidden]
    scores = z[:width] + max(z[width:], 0) @ second   second: [hidden, width]

`width` and `hidden` are multiples of 8.
"""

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


@cython.final
@cython.cclass
class Network:
    """The weights in training. Token t's input joins the runs numbers[places[t, p]:][:sizes[p]].

    Runs from `local` on come from the document. Each output has one AdaGrad rate.
    """

    def __init__(
        self,
        numbers: FloatsIn,
        places: np.ndarray,
        sizes: IntsIn,
        local: size,
        first: Floats2,
        second: Floats2,
        longest: size,
        rate: f32,
        dropout: f32,
    ) -> None:
        self.rate = rate
        self.dropout = dropout
        self.numbers = numbers
        self.places = places
        self.sizes = sizes
        self.local = local
        self.first = first
        self.second = second
        self.width = second.shape[1]
        self.squares, self.step = np.zeros((2, first.shape[1]), np.float32)
        self.x = np.zeros((longest, first.shape[0]), np.float32)
        self.z = np.zeros((longest, first.shape[1]), np.float32)
        self.hidden = np.zeros((longest, second.shape[0]), np.float32)

    def weights(self) -> tuple[np.ndarray, np.ndarray]:
        return np.asarray(self.first), np.asarray(self.second)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def score(
        self,
        start: size,
        n: size,
        alone: cython.bint,
        random: u64,
        out: cython.p_float,
    ) -> cython.void:
        """Add the scores of tokens start .. start + n to `out`, with dropout unless `random` is 0."""
        inputs: size = self.x.shape[1]
        units: size = self.hidden.shape[1]
        x: cython.p_float = cython.address(self.x[0, 0])
        z: FloatPtr
        hidden: cython.p_float
        t: size
        p: size
        j: size
        memset(x, 0, 4 * n * inputs)
        for t in range(n):
            x = cython.address(self.x[t, 0])
            for p in range(self.local if alone else self.sizes.shape[0]):
                memcpy(
                    x, cython.address(self.numbers[self.places[start + t, p]]), 4 * self.sizes[p]
                )
                x += self.sizes[p]
        if random:
            drop(
                cython.address(self.x[0, 0]),
                n * inputs,
                self.dropout,
                cython.cast(u32, random >> 32),
            )
        memset(cython.address(self.z[0, 0]), 0, 4 * n * self.z.shape[1])
        product(
            cython.address(self.x[0, 0]),
            n,
            inputs,
            cython.address(self.first[0, 0]),
            self.z.shape[1],
            cython.address(self.z[0, 0]),
        )
        for t in range(n):
            z = cython.address(self.z[t, 0])
            hidden = cython.address(self.hidden[t, 0])
            for j in range(self.width):
                out[t * self.width + j] += z[j]
            for j in range(units):
                hidden[j] = z[self.width + j] if z[self.width + j] > 0 else 0
        product(
            cython.address(self.hidden[0, 0]),
            n,
            units,
            cython.address(self.second[0, 0]),
            self.width,
            out,
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def update(self, t: size, gradient: FloatPtr) -> cython.void:
        """Step on token t of the scored sentence, given the gradient by its scores."""
        units: size = self.hidden.shape[1]
        step: cython.p_float = cython.address(self.step[0])
        total: f32
        i: size
        j: size
        memcpy(step, gradient, 4 * self.width)
        for i in range(units):
            total = 0
            if self.hidden[t, i] > 0:
                for j in range(self.width):
                    total += self.second[i, j] * gradient[j]
            step[self.width + i] = total
        adapt(step, cython.address(self.squares[0]), self.width, self.rate)
        adapt(step + self.width, cython.address(self.squares[self.width]), units, self.rate * R1)
        subtract_outer(cython.address(self.x[t, 0]), step, self.first)
        for j in range(self.width):
            step[j] *= R2
        subtract_outer(cython.address(self.hidden[t, 0]), step, self.second)


R1 = cython.declare(f32, 1)
R2 = cython.declare(f32, 1)


def tune(a, b):
    global R1, R2
    R1 = a
    R2 = b


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def adapt(gradient: cython.p_float, squares: cython.p_float, n: size, rate: f32) -> cython.void:
    """Turn a gradient into AdaGrad's step."""
    j: size
    for j in range(n):
        squares[j] += gradient[j] * gradient[j]
        gradient[j] *= rate / sqrtf(squares[j] + 1)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def subtract_outer(x: FloatPtr, step: FloatPtr, matrix: Floats2) -> cython.void:
    outputs: size = matrix.shape[1]
    row: cython.p_float
    value: f32
    i: size
    j: size
    for i in range(matrix.shape[0]):
        value = x[i]
        if value != 0:
            row = cython.address(matrix[i, 0])
            for j in range(outputs):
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
