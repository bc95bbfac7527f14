"""The weights of discrete features while they are trained: one dense row for each feature."""

import cython
import numpy as np
from cython.cimports.libc.math import sqrtf
from cython.cimports.ner_cli.kernels.native import (
    FloatPtr,
    Floats2,
    Floats2In,
    IntPtr,
    Ints,
    Ints2In,
    IntsIn,
    f32,
    i32,
    i64,
    prefetch,
    size,
    u64,
)

DAMPING = cython.declare(f32, 0.01)  # keeps a first, tiny gradient from taking a full step


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def adagrad(
    weights: cython.p_float, squares: cython.p_float, gradient: FloatPtr, rate: f32, width: size
) -> cython.void:
    """squares += gradient^2;  weights -= rate * gradient / sqrt(squares)."""
    total = cython.declare(f32[8])
    moved = cython.declare(f32[8])
    g: f32
    block: size
    lane: size
    for block in range(0, width, 8):
        for lane in range(8):
            g = gradient[block + lane]
            total[lane] = squares[block + lane] + g * g
            moved[lane] = weights[block + lane] - rate * g / sqrtf(total[lane] + DAMPING)
        for lane in range(8):
            squares[block + lane] = total[lane]
        for lane in range(8):
            weights[block + lane] = moved[lane]


def occurrences(features: Ints2In, count: size) -> np.ndarray:
    """How often each feature stands in these rows."""
    result = np.zeros(count + 1, np.int32)
    counts: Ints = result
    t: size
    j: size
    with cython.nogil:
        for t in range(features.shape[0]):
            for j in range(features.shape[1]):
                if features[t, j]:
                    counts[features[t, j]] += 1
    return result


def _aligned(rows: size, width: size) -> np.ndarray:
    """Zeros that start on a cache line."""
    flat = np.zeros(rows * width + 16, np.float32)
    skip = -flat.ctypes.data % 64 // 4
    return flat[skip : skip + rows * width].reshape(rows, width)


@cython.final
@cython.cclass
class Table:
    """A feature gets its row when it is first updated, so the many that never are cost no
    memory. Until then it shares row 0, which stays zero.

    features[t] lists token t's features, with 0 for none; those after `local_slots` come from the
    document. Chances are out of 256: `dropout` is that of leaving out any feature, and
    unseen[f] that of acting as if feature f had never been seen.
    """

    def __init__(
        self,
        features: Ints2In,
        local_slots: size,
        unseen: IntsIn,
        dropout: i32,
        width: size,
        longest: size,
        rate: f32,
    ) -> None:
        count = unseen.shape[0]
        self.weights = _aligned(count, width)
        self.squares = _aligned(count, width)
        self.entries = np.stack([np.zeros(count, np.int32), unseen], 1)  # its row; unseen
        self.entries[0, 1] = 256
        self.used = 1
        self.rate = rate
        self.features = features
        self.local_slots = local_slots
        self.dropout = dropout
        self.width = width
        self.longest = longest
        # For each token of the sentence at hand: a count, then the features that were kept.
        self.active = np.zeros((longest, features.shape[1] + 2), np.int32)
        self.rows = np.zeros(features.shape[1] + 1, np.int64)

    def start_from(self, features: IntsIn, weights: Floats2In) -> None:
        i: size
        for i in range(features.shape[0]):
            self.weights[self.row(features[i]), :] = weights[i, :]

    def view(self) -> tuple[np.ndarray, np.ndarray]:
        """Each feature's row, and the rows. Both change as training goes on."""
        return np.asarray(self.entries)[:, 0], np.asarray(self.weights)[: self.used]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def row(self, feature: i32) -> i32:
        if self.entries[feature, 0] == 0:
            self.entries[feature, 0] = self.used
            self.used += 1
        return self.entries[feature, 0]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def choose(self, first: size, n: size, alone: cython.bint, random: u64) -> cython.void:
        """Fill `active`, at random unless `random` is 0, and ask for the rows to be fetched.

        One draw decides which of a token's features are unseen, since a new word lacks all of
        its rare features at once.
        """
        slots: size = self.local_slots if alone else self.features.shape[1]
        entries: IntPtr = cython.address(self.entries[0, 0])
        weights: FloatPtr = cython.address(self.weights[0, 0])
        width: size = self.width
        odd: u64 = 0xD6E8FEB86659FD93
        dropout: i32 = self.dropout if random else 0
        features: IntPtr
        active: cython.p_int
        row: FloatPtr
        entry: IntPtr
        novelty: i32
        kept: i32
        count: size
        t: size
        j: size
        for t in range(n):
            features = cython.address(self.features[first + t, 0])
            for j in range(slots):
                prefetch(entries + 2 * cython.cast(size, features[j]))
        for t in range(n):
            features = cython.address(self.features[first + t, 0])
            active = cython.address(self.active[t, 0])
            random *= odd
            novelty = cython.cast(i32, random >> 56) if random else 255
            count = 0
            for j in range(slots):
                random *= odd
                active[count + 1] = features[j]
                entry = entries + 2 * cython.cast(size, features[j])
                kept = (novelty >= entry[1]) & (cython.cast(i32, random >> 56) >= dropout)
                row = weights + width * (entry[0] & -kept)
                prefetch(row)
                prefetch(row + width - 1)
                count += kept
            active[0] = cython.cast(i32, count)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def score(
        self, first: size, n: size, alone: cython.bint, random: u64, out: cython.p_float
    ) -> cython.void:
        """out[t] = the sum of the rows of the features chosen for token first + t."""
        weights: FloatPtr = cython.address(self.weights[0, 0])
        rows: cython.pointer[i64] = cython.address(self.rows[0])
        scale: f32 = 256.0 / (256 - self.dropout) if random else 1.0
        width: size = self.width
        even = cython.declare(f32[8])
        odd = cython.declare(f32[8])
        active: IntPtr
        count: size
        t: size
        j: size
        block: size
        lane: size
        self.choose(first, n, alone, random)
        for t in range(n):
            active = cython.address(self.active[t, 0])
            count = active[0]
            for j in range(count):
                rows[j] = width * self.entries[active[j + 1], 0]
            rows[count] = 0
            for block in range(0, width, 8):
                for lane in range(8):
                    even[lane] = odd[lane] = 0
                for j in range(0, count, 2):
                    for lane in range(8):
                        even[lane] += weights[rows[j] + block + lane]
                        odd[lane] += weights[rows[j + 1] + block + lane]
                for lane in range(8):
                    out[t * width + block + lane] = scale * (even[lane] + odd[lane])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def update(self, t: size, gradient: FloatPtr) -> cython.void:
        """Step on token t of the scored sentence, given the gradient by its scores."""
        active: IntPtr = cython.address(self.active[t, 0])
        row: size
        j: size
        for j in range(1, active[0] + 1):
            row = self.row(active[j])
            prefetch(cython.address(self.squares[row, 0]))
            prefetch(cython.address(self.squares[row, self.width - 1]))
        for j in range(1, active[0] + 1):
            row = self.entries[active[j], 0]
            adagrad(
                cython.address(self.weights[row, 0]),
                cython.address(self.squares[row, 0]),
                gradient,
                self.rate,
                self.width,
            )

    def regularise(self, l1: f32, l2: f32) -> None:
        """The proximal step for  l1 |w| + l2 w^2 / 2,  each weight at its own AdaGrad rate."""
        weights: cython.p_float = cython.address(self.weights[0, 0])
        squares: FloatPtr = cython.address(self.squares[0, 0])
        rate: f32 = self.rate
        step: f32
        held: f32
        i: size
        with cython.nogil:
            for i in range(self.used * self.width):
                step = rate / sqrtf(squares[i] + DAMPING) if squares[i] > 0 else 0
                held = min(max(weights[i], -step * l1), step * l1)
                weights[i] = (weights[i] - held) / (1 + step * l2)


def add_rows(source: Floats2In, rows: IntsIn, share: f32, out: Floats2) -> None:
    """out[i] += share * source[rows[i]]."""
    i: size
    j: size
    with cython.nogil:
        for i in range(rows.shape[0]):
            prefetch(cython.address(source[rows[min(i + 8, rows.shape[0] - 1)], 0]))
            for j in range(out.shape[1]):
                out[i, j] += share * source[rows[i], j]
