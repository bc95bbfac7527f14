"""Weights that several tags share. A row of parts has one column for each tag, then shared ones:

weight[j] = parts[j] + the sum over g < 2 of  strengths[j, g] * parts[columns[j, g]]
"""

import cython
import numpy as np
from cython.cimports.libc.string import memset
from cython.cimports.ner_cli.kernels.native import (
    FloatPtr,
    Floats2,
    Floats2In,
    IntPtr,
    Ints2In,
    size,
)


@cython.final
@cython.cclass
class Sharing:
    """Rows of weights are `width` long, and rows of parts are `wide`."""

    def __init__(self, columns: Ints2In, strengths: Floats2In, width: size, wide: size) -> None:
        self.columns = columns
        self.strengths = strengths
        self.width = width
        self.wide = wide

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def gather(self, parts: FloatPtr, n: size, out: cython.p_float) -> cython.void:
        """n rows of weights, or of scores, from as many rows of parts."""
        columns: IntPtr = cython.address(self.columns[0, 0])
        strengths: FloatPtr = cython.address(self.strengths[0, 0])
        _: size
        j: size
        memset(out, 0, 4 * n * self.width)
        for _ in range(n):
            for j in range(self.columns.shape[0]):
                out[j] = (
                    parts[j]
                    + strengths[2 * j] * parts[columns[2 * j]]
                    + strengths[2 * j + 1] * parts[columns[2 * j + 1]]
                )
            parts += self.wide
            out += self.width

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def spread(self, gradient: FloatPtr, out: cython.p_float) -> cython.void:
        """The gradient by one row of parts, from that by its weights."""
        j: size
        g: size
        memset(out, 0, 4 * self.wide)
        for j in range(self.columns.shape[0]):
            out[j] = gradient[j]
            for g in range(2):
                out[self.columns[j, g]] += self.strengths[j, g] * gradient[j]

    def weights(self, parts: Floats2In) -> np.ndarray:
        result = np.empty((parts.shape[0], self.width), np.float32)
        out: Floats2 = result
        with cython.nogil:
            self.gather(cython.address(parts[0, 0]), parts.shape[0], cython.address(out[0, 0]))
        return result
