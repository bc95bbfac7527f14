"""Online training of linear weights by AdaGrad, one step per sentence.

For the CRF the loss of a sentence is  log Z(scores + costs) - log Z(the allowed paths),  which is
the negative log-likelihood when the costs are zero. Its gradient by scores[t, j] is
p(y[t] = j) under the first sum less the same under the second.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, sqrtf
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.ner_cli.kernels.chain import Lattice
from cython.cimports.ner_cli.kernels.dense import Network
from cython.cimports.ner_cli.kernels.native import (
    BytesIn,
    Doubles2,
    FloatPtr,
    Floats2,
    Floats2In,
    IntPtr,
    Ints,
    Ints2,
    Ints2In,
    IntsIn,
    f32,
    f64,
    i32,
    prefetch,
    size,
    u32,
    u64,
)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def adagrad(
    weights: cython.p_float,
    squares: cython.p_float,
    gradient: FloatPtr,
    scale: f32,
    rate: f32,
    width: size,
) -> cython.void:
    """squares += g^2;  weights -= rate * g / sqrt(squares),  where g = scale * gradient."""
    step = cython.declare(f32[8])
    total = cython.declare(f32[8])
    block: size
    lane: size
    for block in range(0, width, 8):
        for lane in range(8):
            step[lane] = scale * gradient[block + lane]
            total[lane] = squares[block + lane] + step[lane] * step[lane]
            step[lane] = weights[block + lane] - rate * step[lane] / sqrtf(total[lane] + DAMPING)
        for lane in range(8):
            squares[block + lane] = total[lane]
        for lane in range(8):
            weights[block + lane] = step[lane]


DAMPING = cython.declare(f32, 0.01)  # keeps a first, tiny gradient from taking a full step


def tune(d):
    global DAMPING
    DAMPING = d


@cython.final
@cython.cclass
class Table:
    """A row of weights per feature. A feature gets its row when it is first updated, so that
    the many which never are cost no memory. Until then it shares row 0, which stays zero."""

    weights = cython.declare(Floats2, visibility="readonly")
    row_of = cython.declare(Ints, visibility="readonly")
    used = cython.declare(i32, visibility="readonly")
    squares: Floats2
    features: Ints2In  # [tokens, slots]; 0 is no feature
    local_slots: size  # the slots after these read the document
    active: Ints2  # per token of the sentence at hand: a count, then the features not dropped
    width: size

    def __init__(
        self, features: Ints2In, local_slots: size, count: size, width: size, longest: size
    ) -> None:
        self.weights = _aligned(count + 1, width)
        self.squares = _aligned(count + 1, width)
        self.row_of = np.zeros(count + 1, np.int32)
        self.used = 1
        self.features = features
        self.local_slots = local_slots
        self.active = np.zeros((longest, features.shape[1] + 2), np.int32)
        self.width = width

    def start_from(self, features: IntsIn, weights: Floats2In) -> None:
        i: size
        for i in range(features.shape[0]):
            self.weights[self.row(features[i]), :] = weights[i, :]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def row(self, feature: i32) -> i32:
        if self.row_of[feature] == 0:
            self.row_of[feature] = self.used
            self.used += 1
        return self.row_of[feature]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def choose(
        self, first: size, n: size, alone: cython.bint, dropout: u32, random: u64
    ) -> cython.void:
        """Keep each feature but for a chance of dropout in 256; none of the document if `alone`."""
        slots: size = self.local_slots if alone else self.features.shape[1]
        features: IntPtr
        active: cython.p_int
        count: i32
        t: size
        j: size
        for t in range(n):
            features = cython.address(self.features[first + t, 0])
            active = cython.address(self.active[t, 0])
            count = 0
            for j in range(slots):
                random = next_random(random)
                active[count + 1] = features[j]
                prefetch(cython.address(self.row_of[features[j]]))
                count += (features[j] != 0) & (random >> 56 >= dropout)
            active[0] = count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def score(
        self, n: size, scale: f32, out: cython.p_float, rows: cython.pointer[FloatPtr]
    ) -> cython.void:
        """out[t] = scale * the sum of the rows of token t's features."""
        total = cython.declare(f32[8])
        active: IntPtr
        row: FloatPtr
        count: size
        t: size
        j: size
        block: size
        lane: size
        for t in range(n):
            active = cython.address(self.active[t, 0])
            count = active[0]
            for j in range(count):
                rows[j] = cython.address(self.weights[self.row_of[active[j + 1]], 0])
            for block in range(0, self.width, 8):
                for lane in range(8):
                    total[lane] = 0
                for j in range(count):
                    row = rows[j] + block
                    for lane in range(8):
                        total[lane] += row[lane]
                for lane in range(8):
                    out[t * self.width + block + lane] = scale * total[lane]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def update(self, t: size, gradient: FloatPtr, rate: f32) -> cython.void:
        active: IntPtr = cython.address(self.active[t, 0])
        row: size
        j: size
        for j in range(1, active[0] + 1):
            row = self.row(active[j])
            prefetch(cython.address(self.squares[row, 0]))
            prefetch(cython.address(self.squares[row, self.width - 1]))
        for j in range(1, active[0] + 1):
            row = self.row_of[active[j]]
            adagrad(
                cython.address(self.weights[row, 0]),
                cython.address(self.squares[row, 0]),
                gradient,
                1,
                rate,
                self.width,
            )

    def absorb(self, other: Table, share: f32) -> None:
        """weights += share * the other's weights, feature by feature."""
        source: FloatPtr
        target: cython.p_float
        feature: i32
        j: size
        with cython.nogil:
            for feature in range(1, self.row_of.shape[0]):
                if other.row_of[feature]:
                    source = cython.address(other.weights[other.row_of[feature], 0])
                    target = cython.address(self.weights[self.row(feature), 0])
                    for j in range(self.width):
                        target[j] += share * source[j]

    def regularise(self, rate: f32, l1: f32, l2: f32) -> None:
        """The proximal step for  l1 |w| + l2 w^2 / 2,  each weight at its own AdaGrad rate."""
        weights: cython.p_float = cython.address(self.weights[0, 0])
        squares: FloatPtr = cython.address(self.squares[0, 0])
        step: f32
        held: f32
        i: size
        with cython.nogil:
            for i in range(self.used * self.width):
                step = rate / sqrtf(squares[i] + DAMPING) if squares[i] > 0 else 0
                held = min(max(weights[i], -step * l1), step * l1)
                weights[i] = (weights[i] - held) / (1 + step * l2)


def _aligned(rows: size, width: size) -> np.ndarray:
    """Zeros that start on a cache line."""
    flat = np.zeros(rows * width + 16, np.float32)
    skip = -flat.ctypes.data % 64 // 4
    return flat[skip : skip + rows * width].reshape(rows, width)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def next_random(state: u64) -> u64:
    multiplier: u64 = 6364136223846793005
    return state * multiplier + 1


@cython.final
@cython.cclass
class Learner:
    """The weights of one model, and the steps that train them.

    Token t's label is labels[t]: a tag, or from k up a set of tags. allowed[label] is 0 for the
    tags it admits and minus infinity for the rest; costs[label] is added to the scores.
    """

    lattice = cython.declare(Lattice, visibility="readonly")
    states = cython.declare(Table, visibility="readonly")
    edges = cython.declare(Table, visibility="readonly")  # rows of (k + 1) * width; may be None
    network = cython.declare(Network, visibility="readonly")  # on continuous features; may be None
    transitions = cython.declare(Floats2, visibility="readonly")
    transition_squares: Floats2
    pair_gradient: Doubles2
    pairs_here: Doubles2
    pending: size  # steps gathered in pair_gradient
    labels: IntsIn
    allowed: Floats2In
    costs: Floats2In
    scores: Floats2
    held: Floats2
    gradient: Floats2
    edge_scores: Floats2
    edge_gradient: Floats2
    pointers: cython.pointer[FloatPtr]
    pointer_space: Doubles2
    rate = cython.declare(f32, visibility="public")
    tolerance = cython.declare(f32, visibility="public")
    dropout = cython.declare(f32, visibility="public")
    random: u64

    def __init__(
        self,
        lattice: Lattice,
        states: Table,
        edges: Table | None,
        network: Network | None,
        labels: IntsIn,
        allowed: Floats2In,
        costs: Floats2In,
        seed: u64,
    ) -> None:
        w: size = lattice.width
        longest: size = states.active.shape[0]
        edge_width: size = (lattice.k + 1) * w
        lattice.reserve(longest)
        self.lattice = lattice
        self.states = states
        self.edges = edges
        self.network = network
        self.transitions = lattice.transitions
        self.transition_squares = np.zeros((w, w), np.float32)
        self.pair_gradient, self.pairs_here = np.zeros((2, w, w))
        self.labels = labels
        self.allowed = allowed
        self.costs = costs
        self.scores, self.held, self.gradient = np.zeros((3, max(longest, w), w), np.float32)
        self.edge_scores, self.edge_gradient = np.zeros(
            (2, 1 if edges is None else longest, edge_width), np.float32
        )
        self.pointer_space = np.zeros(
            (1, states.active.shape[1] + (0 if edges is None else edges.active.shape[1]))
        )
        self.pointers = cython.cast(
            cython.pointer[FloatPtr], cython.address(self.pointer_space[0, 0])
        )
        self.random = seed

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def score(self, first: size, n: size, alone: cython.bint, noisy: cython.bint) -> cython.void:
        """Fill `scores` and `edge_scores` for tokens first .. first + n."""
        chance: u32 = cython.cast(u32, 256 * self.dropout * noisy)
        scale: f32 = 256.0 / (256 - chance)
        self.random = next_random(self.random)
        self.states.choose(first, n, alone, chance, self.random ^ (self.random >> 31))
        self.states.score(n, scale, cython.address(self.scores[0, 0]), self.pointers)
        if self.network is not None:
            self.network.score(
                first, n, not alone, noisy, self.random, cython.address(self.scores[0, 0])
            )
        if self.edges is not None:
            self.edges.choose(first, n, alone, chance, self.random ^ (self.random >> 27))
            self.edges.score(n, scale, cython.address(self.edge_scores[0, 0]), self.pointers)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def expect(self, n: size, sign: f32, labels: IntPtr) -> cython.void:
        """Add sign times the lattice's expectations to the gradients.

        Given exact `labels`, also take off their counts, and pass over what is already right.
        """
        w: size = self.lattice.width
        k: size = self.lattice.k
        pairs: cython.p_double = cython.address(self.pair_gradient[0, 0])
        here: cython.p_double = (
            pairs if self.edges is None else cython.address(self.pairs_here[0, 0])
        )
        right_before: cython.bint = True
        right: cython.bint
        t: size
        i: size
        self.lattice.backward()
        for t in range(n + 1):
            right = labels != cython.NULL
            if t < n:
                self.lattice.add_marginals(t, sign, cython.address(self.gradient[t, 0]))
                if labels:
                    self.gradient[t, labels[t]] -= 1
                    right = -self.gradient[t, labels[t]] < self.tolerance
            if not (right and right_before):
                self.lattice.add_pairs(t, sign, 0.01 * self.tolerance, here)
                if labels:
                    here[(labels[t - 1] if t else k) * w + (labels[t] if t < n else k)] -= 1
                self.pending += 1
                for i in range(0 if self.edges is None else (k + 1) * w):
                    pairs[i] += here[i]
                    if t < n:
                        self.edge_gradient[t, i] += cython.cast(f32, here[i])
                    here[i] = 0
            right_before = right

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def chain_gradient(self, first: size, n: size) -> f64:
        """The CRF's loss on a scored sentence. Fills the gradients unless it is within tolerance."""
        w: size = self.lattice.width
        k: size = self.lattice.k
        labels: IntPtr = cython.address(self.labels[first])
        scores: cython.p_float = cython.address(self.scores[0, 0])
        edges: FloatPtr = (
            cython.NULL if self.edges is None else cython.address(self.edge_scores[0, 0])
        )
        exact: cython.bint = True
        gold: f64 = 0
        before: size = k
        t: size
        j: size
        memset(cython.address(self.gradient[0, 0]), 0, 4 * n * w)
        if edges:
            memset(cython.address(self.edge_gradient[0, 0]), 0, 4 * n * (k + 1) * w)
        for t in range(n):
            exact &= labels[t] < k
        if exact:
            for t in range(n):
                gold += scores[t * w + labels[t]] + self.transitions[before, labels[t]]
                if edges:
                    gold += edges[(t * (k + 1) + before) * w + labels[t]]
                before = labels[t]
            gold += self.transitions[before, k]
        else:
            for t in range(n):
                for j in range(w):
                    self.held[t, j] = scores[t * w + j] + self.allowed[labels[t], j]
            gold = self.lattice.forward(cython.address(self.held[0, 0]), edges, n)
            if gold > -INFINITY:
                self.expect(n, -1, cython.NULL)
        if gold == -INFINITY:
            return 0
        for t in range(n):
            for j in range(w):
                scores[t * w + j] += self.costs[labels[t], j]
        loss: f64 = self.lattice.forward(scores, edges, n) - gold
        if loss >= self.tolerance or not exact:
            self.expect(n, 1, labels if exact else cython.NULL)
        return loss

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def update(self, n: size) -> cython.void:
        """Step on each token whose gradient is past the tolerance."""
        gradient: FloatPtr
        t: size
        for t in range(n):
            gradient = cython.address(self.gradient[t, 0])
            if exceeds(gradient, self.lattice.width, self.tolerance):
                self.states.update(t, gradient, self.rate)
                if self.network is not None:
                    self.network.update(t, gradient)
            if self.edges is not None:
                gradient = cython.address(self.edge_gradient[t, 0])
                if exceeds(gradient, self.edges.width, self.tolerance):
                    self.edges.update(t, gradient, self.rate)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def update_transitions(self) -> cython.void:
        n: size = (self.lattice.k + 1) * self.lattice.width
        gathered: cython.p_double = cython.address(self.pair_gradient[0, 0])
        gradient: cython.p_float = cython.address(self.held[0, 0])
        i: size
        for i in range(n):
            gradient[i] = cython.cast(f32, gathered[i])
            gathered[i] = 0
        adagrad(
            cython.address(self.transitions[0, 0]),
            cython.address(self.transition_squares[0, 0]),
            gradient,
            1,
            self.rate,
            n,
        )
        self.lattice.load()
        self.pending = 0

    def learn(self, starts: IntsIn, ends: IntsIn, alone: BytesIn) -> float:
        """One step on each of these sentences, seen `alone` or in its document. Returns the loss."""
        total: f64 = 0
        loss: f64
        s: size
        n: size
        with cython.nogil:
            for s in range(starts.shape[0]):
                n = ends[s] - starts[s]
                self.score(starts[s], n, alone[s], True)
                loss = self.chain_gradient(starts[s], n)
                total += loss
                if loss >= self.tolerance:
                    self.update(n)
                # A step on the transitions costs as much as k tokens, so it is taken that seldom.
                if self.pending > self.lattice.k or s == starts.shape[0] - 1:
                    self.update_transitions()
        return total

    def scores_of(self, first: size, out: Floats2, edges_out: Floats2 | None) -> None:
        """The scores of the tokens from `first` on."""
        room: size = self.states.active.shape[0]
        t: size = 0
        n: size
        with cython.nogil:
            while t < out.shape[0]:
                n = min(room, out.shape[0] - t)
                self.score(first + t, n, False, False)
                memcpy(
                    cython.address(out[t, 0]),
                    cython.address(self.scores[0, 0]),
                    4 * n * out.shape[1],
                )
                if self.edges is not None:
                    memcpy(
                        cython.address(edges_out[t, 0]),
                        cython.address(self.edge_scores[0, 0]),
                        4 * n * self.edges.width,
                    )
                t += n


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def exceeds(values: FloatPtr, n: size, bound: f32) -> cython.bint:
    found: i32 = 0
    j: size
    for j in range(n):
        found |= abs(values[j]) >= bound
    return found
