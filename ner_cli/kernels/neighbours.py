"""Exact nearest neighbours by weighted overlap, through an inverted index.

    similarity(q, x) = the sum of weights[f] over the slots in which q and x hold the same f

The query's features are taken rarest first, and the examples that have each are compared with it.
An example not met so far shares only features still to come, so the search ends once these
together weigh less than the k-th best similarity.
"""

import cython
import numpy as np
from cython.cimports.ner_cli.kernels.native import (
    BytePtr,
    Bytes,
    Bytes2In,
    BytesIn,
    Doubles,
    DoublesIn,
    Floats2,
    IntPtr,
    Ints,
    Ints2In,
    IntsIn,
    f64,
    i32,
    prefetch,
    size,
    u8,
    u16,
)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def at_most(query: BytePtr, weights: BytePtr, sketch: BytePtr, width: size) -> i32:
    """The similarity going by each feature number's low byte alone, which is never too small."""
    shared = cython.declare(u8[32])
    total: i32 = 0
    part: u16
    _block: size
    lane: size
    for _block in range(width >> 5):
        for lane in range(32):
            shared[lane] = weights[lane] & -cython.cast(u8, query[lane] == sketch[lane])
        part = 0
        for lane in range(32):
            part += shared[lane]
        total += part
        query += 32
        weights += 32
        sketch += 32
    return total


@cython.final
@cython.cclass
class Search:
    """One thread's work space over the examples, each of which stands for `copies` tokens."""

    examples: Ints2In  # [n, slots]
    sketches: Bytes2In  # [n, slots rounded up to a multiple of 32]: the low bytes of `examples`
    copies: IntsIn
    tags: IntsIn
    weights: BytesIn  # by feature, with 0 for feature 0
    offsets: IntsIn  # of each feature's `postings`
    postings: IntsIn
    best: Ints  # the k highest similarities, in decreasing order
    found: Ints  # the examples that were among the best when they were met
    count: size
    similarities: Ints  # by example: 0 unless it is in `found`
    sketch: Bytes  # of the query
    slot_weights: Bytes
    costs: Doubles  # by slot: postings to read for each unit of weight; -1 once they are read

    def __init__(
        self,
        examples: Ints2In,
        sketches: Bytes2In,
        copies: IntsIn,
        tags: IntsIn,
        weights: BytesIn,
        offsets: IntsIn,
        postings: IntsIn,
        k: size,
    ) -> None:
        self.examples, self.sketches, self.copies, self.tags = examples, sketches, copies, tags
        self.weights, self.offsets, self.postings = weights, offsets, postings
        self.best = np.zeros(k, np.int32)
        self.found = np.empty(examples.shape[0], np.int32)
        self.similarities = np.zeros(examples.shape[0], np.int32)
        self.sketch, self.slot_weights = np.zeros((2, sketches.shape[1]), np.uint8)
        self.costs = np.empty(examples.shape[1])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compare(self, query: IntPtr, x: i32) -> cython.void:
        example: IntPtr = cython.address(self.examples[x, 0])
        weights: BytePtr = cython.address(self.slot_weights[0])
        last: size = self.best.shape[0] - 1
        similarity: i32 = 0
        at: size
        for at in range(self.examples.shape[1]):
            similarity += weights[at] * (query[at] == example[at])
        if similarity < max(self.best[last], 1):
            return
        self.similarities[x] = similarity
        self.found[self.count] = x
        self.count += 1
        at = last
        while at >= 0 and self.best[at] < similarity:
            self.best[at] = (
                min(similarity, self.best[at - self.copies[x]])
                if at >= self.copies[x]
                else similarity
            )
            at -= 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find(self, query: IntPtr) -> cython.void:
        slots: size = self.examples.shape[1]
        width: size = self.sketches.shape[1]
        sketches: BytePtr = cython.address(self.sketches[0, 0])
        sketch: BytePtr = cython.address(self.sketch[0])
        weights: BytePtr = cython.address(self.slot_weights[0])
        postings: IntPtr = cython.address(self.postings[0])
        kth: cython.p_int = cython.address(self.best[self.best.shape[0] - 1])
        left: i32 = 0
        x: i32
        slot: size
        j: size
        end: size
        for j in range(self.best.shape[0]):
            self.best[j] = 0
        for j in range(slots):
            x = query[j]
            self.sketch[j] = x & 255
            self.slot_weights[j] = self.weights[x]
            left += weights[j]
            self.costs[j] = -1
            if weights[j]:
                self.costs[j] = cython.cast(f64, self.offsets[x + 1] - self.offsets[x]) / weights[j]
        self.count = 0
        while left and left >= kth[0]:
            slot = -1
            for j in range(slots):
                if self.costs[j] >= 0 and (slot < 0 or self.costs[j] < self.costs[slot]):
                    slot = j
            end = self.offsets[query[slot] + 1]
            for j in range(self.offsets[query[slot]], end):
                prefetch(sketches + postings[min(j + 16, end - 1)] * width)
                x = postings[j]
                if (
                    at_most(sketch, weights, sketches + x * width, width) >= kth[0]
                    and not self.similarities[x]
                ):
                    self.compare(query, x)
            self.costs[slot] = -1
            left -= weights[slot]

    def vote(self, queries: Ints2In, votes: DoublesIn, out: Floats2) -> None:
        """Add to out[t] the tags of query t's k nearest tokens, and of any as near as the last.

        One that is less similar than the nearest by d has votes[d]. A token that shares nothing
        with the query is no neighbour.
        """
        t: size
        i: size
        x: i32
        with cython.nogil:
            for t in range(queries.shape[0]):
                self.find(cython.address(queries[t, 0]))
                for i in range(self.count):
                    x = self.found[i]
                    if self.similarities[x] >= self.best[self.best.shape[0] - 1]:
                        out[t, self.tags[x]] += (
                            self.copies[x] * votes[self.best[0] - self.similarities[x]]
                        )
                    self.similarities[x] = 0
