"""Online training by AdaGrad, one step per sentence, under one of four losses.

With s = scores + costs and y the right tag, a sentence loses

    CHAIN         log Z(s) - log Z(scores, on the allowed paths)
    SOFTMAX       the sum over tokens of  log (sum over j of e^s[j]) - s[y]
    ONE_VS_REST   the sum over tokens and j of  max(0, 1 - sign * scores[j])^2,  sign = 1 if j is y
    MULTI_CLASS   the sum over tokens of  (max over j of s[j]) - s[y]

When the costs are zero, the first two are negative log-likelihoods.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.ner_cli.kernels.chain import Lattice, softmax
from cython.cimports.ner_cli.kernels.dense import Dense
from cython.cimports.ner_cli.kernels.native import (
    BytesIn,
    Doubles2,
    FloatPtr,
    Floats2,
    Floats2In,
    IntPtr,
    IntsIn,
    KeysIn,
    f32,
    f64,
    i32,
    size,
    u64,
)
from cython.cimports.ner_cli.kernels.sharing import Sharing
from cython.cimports.ner_cli.kernels.tables import Table, adagrad

CHAIN, SOFTMAX, ONE_VS_REST, MULTI_CLASS = range(4)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def exceeds(values: FloatPtr, n: size, bound: f32) -> cython.bint:
    found: i32 = 0
    j: size
    for j in range(n):
        found |= abs(values[j]) > bound
    return found


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def squared_hinges(scores: FloatPtr, k: size, right: size, gradient: cython.p_float) -> f64:
    loss: f32 = 0
    j: size
    for j in range(k):
        gradient[j] = 2 * max(1 + scores[j], 0)
    gradient[right] = -2 * max(1 - scores[right], 0)
    for j in range(k):
        loss += gradient[j] * gradient[j]
    return loss / 4


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def hinge(scores: FloatPtr, k: size, right: size, gradient: cython.p_float) -> f64:
    best: size = right
    j: size
    for j in range(k):
        if scores[j] > scores[best]:
            best = j
    gradient[best] += 1
    gradient[right] -= 1
    return scores[best] - scores[right]


@cython.final
@cython.cclass
class Learner:
    """The weights of one model, and the steps that train them.

    Token t's label is labels[t]: a tag, or from k up a set of tags, which only CHAIN can take.
    allowed[label] is 0 for the tags it admits and minus infinity for the rest, and costs[label]
    is added to the scores. A token whose gradient is within `tolerance` is not learned from.
    """

    lattice: Lattice
    states = cython.declare(Table, visibility="readonly")
    edges = cython.declare(Table, visibility="readonly")  # rows of (k + 1) * width; may be None
    dense = cython.declare(Dense, visibility="readonly")  # may be None
    transitions = cython.declare(Floats2, visibility="readonly")
    sharing: Sharing  # may be None; otherwise `states` and `dense` hold parts of weights
    parts: Floats2
    transition_squares: Floats2
    pair_gradient: Doubles2
    pairs_here: Doubles2
    pending: size  # steps gathered in pair_gradient
    labels: IntsIn
    allowed: Floats2In
    costs: Floats2In
    scores: Floats2
    spare: Floats2
    gradient: Floats2
    edge_scores: Floats2
    edge_gradient: Floats2
    tolerance: f32

    def __init__(
        self,
        lattice: Lattice,
        states: Table,
        edges: Table | None,
        dense: Dense | None,
        sharing: Sharing | None,
        labels: IntsIn,
        allowed: Floats2In,
        costs: Floats2In,
        tolerance: f32,
    ) -> None:
        w: size = lattice.width
        lattice.reserve(states.longest)
        self.lattice = lattice
        self.states = states
        self.edges = edges
        self.dense = dense
        self.sharing = sharing
        self.parts = np.zeros((states.longest, states.width), np.float32)
        self.transitions = lattice.transitions
        self.transition_squares = np.zeros((w, w), np.float32)
        self.pair_gradient, self.pairs_here = np.zeros((2, w, w))
        self.labels = labels
        self.allowed = allowed
        self.costs = costs
        self.scores, self.spare, self.gradient = np.zeros(
            (3, max(states.longest, w), w), np.float32
        )
        shape = [2, 1, 1] if edges is None else [2, edges.longest, edges.width]
        self.edge_scores, self.edge_gradient = np.zeros(shape, np.float32)
        self.tolerance = tolerance

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def score(self, first: size, n: size, alone: cython.bint, random: u64) -> cython.void:
        """Fill `scores` and `edge_scores` for n tokens, with dropout unless `random` is 0."""
        scores: cython.p_float = cython.address(self.scores[0, 0])
        sums: cython.p_float = scores if self.sharing is None else cython.address(self.parts[0, 0])
        self.states.score(first, n, alone, random, sums)
        if self.dense is not None:
            self.dense.score(first, n, alone, random, sums)
        if self.sharing is not None:
            self.sharing.gather(sums, n, scores)
        if self.edges is not None:
            self.edges.score(first, n, alone, 7919 * random, cython.address(self.edge_scores[0, 0]))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def add_rows(
        self, by_label: Floats2In, labels: IntPtr, n: size, out: cython.p_float
    ) -> cython.void:
        """out[t] = scores[t] + by_label[labels[t]]."""
        w: size = self.lattice.width
        t: size
        j: size
        for t in range(n):
            for j in range(w):
                out[t * w + j] = self.scores[t, j] + by_label[labels[t], j]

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
    def chain_loss(self, labels: IntPtr, n: size) -> f64:
        """Its gradient by scores[t, j] is p(y[t] = j) in the first sum, less that in the second."""
        w: size = self.lattice.width
        k: size = self.lattice.k
        spare: cython.p_float = cython.address(self.spare[0, 0])
        edges: cython.p_float = cython.NULL
        exact: cython.bint = True
        gold: f64 = 0
        before: size = k
        t: size
        if self.edges is not None:
            edges = cython.address(self.edge_scores[0, 0])
            memset(cython.address(self.edge_gradient[0, 0]), 0, 4 * n * (k + 1) * w)
        for t in range(n):
            exact &= labels[t] < k
        if exact:
            for t in range(n):
                gold += self.scores[t, labels[t]] + self.transitions[before, labels[t]]
                if edges:
                    gold += edges[(t * (k + 1) + before) * w + labels[t]]
                before = labels[t]
            gold += self.transitions[before, k]
        else:
            self.add_rows(self.allowed, labels, n, spare)
            gold = self.lattice.forward(spare, edges, n)
        if gold == -INFINITY:
            return 0
        if not exact:
            self.expect(n, -1, cython.NULL)
        self.add_rows(self.costs, labels, n, spare)
        loss: f64 = self.lattice.forward(spare, edges, n) - gold
        if not exact:
            self.expect(n, 1, cython.NULL)
        elif loss >= self.tolerance:
            self.expect(n, 1, labels)
        return loss

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def token_losses(self, labels: IntPtr, n: size, kind: i32) -> f64:
        k: size = self.lattice.k
        scores: FloatPtr
        gradient: cython.p_float
        loss: f64 = 0
        t: size
        self.add_rows(self.costs, labels, n, cython.address(self.spare[0, 0]))
        for t in range(n):
            scores = cython.address(self.spare[t, 0])
            gradient = cython.address(self.gradient[t, 0])
            if kind == 1:
                loss += softmax(scores, k, self.lattice.width, gradient) - scores[labels[t]]
                gradient[labels[t]] -= 1
            elif kind == 2:
                loss += squared_hinges(scores, k, labels[t], gradient)
            else:
                loss += hinge(scores, k, labels[t], gradient)
        return loss

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def update(self, n: size) -> cython.void:
        gradient: FloatPtr
        t: size
        for t in range(n):
            gradient = cython.address(self.gradient[t, 0])
            if exceeds(gradient, self.lattice.width, self.tolerance):
                if self.sharing is not None:
                    self.sharing.spread(gradient, cython.address(self.parts[0, 0]))
                    gradient = cython.address(self.parts[0, 0])
                self.states.update(t, gradient)
                if self.dense is not None:
                    self.dense.update(t, gradient)
            if self.edges is not None:
                gradient = cython.address(self.edge_gradient[t, 0])
                if exceeds(gradient, self.edges.width, self.tolerance):
                    self.edges.update(t, gradient)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def update_transitions(self) -> cython.void:
        n: size = (self.lattice.k + 1) * self.lattice.width
        gathered: cython.p_double = cython.address(self.pair_gradient[0, 0])
        gradient: cython.p_float = cython.address(self.spare[0, 0])
        i: size
        for i in range(n):
            gradient[i] = cython.cast(f32, gathered[i])
            gathered[i] = 0
        adagrad(
            cython.address(self.transitions[0, 0]),
            cython.address(self.transition_squares[0, 0]),
            gradient,
            self.states.rate,
            n,
        )
        self.lattice.load()
        self.pending = 0

    def learn(
        self, kind: i32, starts: IntsIn, ends: IntsIn, alone: BytesIn, seeds: KeysIn
    ) -> float:
        """A step on each of these sentences, seen `alone` or in its document. Returns the loss."""
        total: f64 = 0
        labels: IntPtr
        s: size
        n: size
        with cython.nogil:
            for s in range(starts.shape[0]):
                n = ends[s] - starts[s]
                labels = cython.address(self.labels[starts[s]])
                self.score(starts[s], n, alone[s], seeds[s] | 1)
                memset(cython.address(self.gradient[0, 0]), 0, 4 * n * self.lattice.width)
                total += self.token_losses(labels, n, kind) if kind else self.chain_loss(labels, n)
                self.update(n)
                if self.dense is not None:
                    self.dense.remember()
                # A step on the transitions costs as much as k tokens, so it is taken that seldom.
                if self.pending > (self.lattice.k if s + 1 < starts.shape[0] else 0):
                    self.update_transitions()
        return total

    def scores_of(self, first: size, out: Floats2, edges_out: Floats2 | None) -> None:
        """The scores of the tokens from `first` on."""
        t: size = 0
        n: size
        with cython.nogil:
            while t < out.shape[0]:
                n = min(self.states.longest, out.shape[0] - t, 32)
                self.score(first + t, n, False, 0)
                memcpy(
                    cython.address(out[t, 0]),
                    cython.address(self.scores[0, 0]),
                    4 * n * out.shape[1],
                )
                if edges_out is not None:
                    memcpy(
                        cython.address(edges_out[t, 0]),
                        cython.address(self.edge_scores[0, 0]),
                        4 * n * self.edges.width,
                    )
                t += n
