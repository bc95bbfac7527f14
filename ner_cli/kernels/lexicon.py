"""Longest match against sorted strings, where a range of them plays the part of a trie's node."""

import cython
import numpy as np
from cython.cimports.ner_cli.kernels.native import (
    BytePtr,
    BytesIn,
    Ints,
    Ints2,
    IntsIn,
    i32,
    size,
    u8,
)

# A word's edges: it starts, or ends, with a letter or digit of a script that is written with
# spaces; it is a single character.
OPENS, CLOSES, LONE = 1, 2, 4


@cython.final
@cython.cclass
class Matcher:
    """Entry e is entries[offsets[e]:offsets[e + 1]]. They are distinct and in byte order.

    Tokens match an entry if they spell it, with a space between a word that CLOSES and one that
    OPENS. Between two LONE characters that space may be missing.
    """

    entries: BytesIn
    offsets: IntsIn
    data: BytesIn
    starts: IntsIn
    ends: IntsIn
    edges: BytesIn
    ids: IntsIn
    limit: size  # the end of the sentence
    best_end: size
    best_entry: size

    def __init__(self, entries: BytesIn, offsets: IntsIn) -> None:
        self.entries = entries
        self.offsets = offsets

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def bound(
        self, low: size, high: size, depth: size, text: BytePtr, length: size, past: i32
    ) -> size:
        """The first entry that goes on from `depth` with `text` or more; if `past`, with more."""
        middle: size
        at: size
        i: size
        order: i32
        while low < high:
            middle = (low + high) >> 1
            at = self.offsets[middle] + depth
            order = 0
            for i in range(length):
                order = self.entries[at + i] - text[i] if at + i < self.offsets[middle + 1] else -1
                if order:
                    break
            if order < past:
                low = middle + 1
            else:
                high = middle
        return low

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def follow(self, t: size, low: size, high: size, depth: size) -> cython.void:
        """Go on at token t, given the entries whose first `depth` bytes spell the tokens before."""
        space: u8 = 32
        if low == high:
            return
        if self.offsets[low + 1] - self.offsets[low] == depth and t > self.best_end:
            self.best_end = t
            self.best_entry = low
        if t == self.limit:
            return
        before: u8 = self.edges[self.ids[t - 1]]
        after: u8 = self.edges[self.ids[t]]
        if before & 2 and after & 1:
            self.take(
                t,
                self.bound(low, high, depth, cython.address(space), 1, 0),
                self.bound(low, high, depth, cython.address(space), 1, 1),
                depth + 1,
            )
            if not before & after & 4:
                return
        self.take(t, low, high, depth)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def take(self, t: size, low: size, high: size, depth: size) -> cython.void:
        word: i32 = self.ids[t]
        text: BytePtr = cython.address(self.data[self.starts[word]])
        length: size = self.ends[word] - self.starts[word]
        if length:
            low = self.bound(low, high, depth, text, length, 0)
            self.follow(t + 1, low, self.bound(low, high, depth, text, length, 1), depth + length)

    def longest(
        self,
        data: BytesIn,
        starts: IntsIn,
        ends: IntsIn,
        edges: BytesIn,
        ids: IntsIn,
        sentences: IntsIn,
    ) -> tuple[np.ndarray, np.ndarray]:
        """By token: the end of the longest match that starts there, or 0, and its entry."""
        self.data, self.starts, self.ends, self.edges, self.ids = data, starts, ends, edges, ids
        result = np.zeros((2, ids.shape[0]), np.int32)
        out: Ints2 = result
        first: Ints2 = np.zeros((starts.shape[0], 2), np.int32)  # the entries that a word starts
        count: size = self.offsets.shape[0] - 1
        word: size
        length: size
        side: i32
        s: size
        t: size
        with cython.nogil:
            for word in range(starts.shape[0]):
                length = ends[word] - starts[word]
                for side in range(2 if length else 0):
                    first[word, side] = cython.cast(
                        i32,
                        self.bound(0, count, 0, cython.address(data[starts[word]]), length, side),
                    )
            for s in range(sentences.shape[0] - 1):
                self.limit = sentences[s + 1]
                for t in range(sentences[s], sentences[s + 1]):
                    word = ids[t]
                    self.best_end = self.best_entry = 0
                    self.follow(t + 1, first[word, 0], first[word, 1], ends[word] - starts[word])
                    out[0, t] = cython.cast(i32, self.best_end)
                    out[1, t] = cython.cast(i32, self.best_entry)
        return result[0], result[1]


def leftmost(ends: IntsIn) -> np.ndarray:
    """The starts of the matches that a reader going left to right takes; ends[t] is 0 for none."""
    result = np.empty(ends.shape[0], np.int32)
    starts: Ints = result
    n: size = 0
    t: i32 = 0
    with cython.nogil:
        while t < ends.shape[0]:
            starts[n] = t
            n += ends[t] > t
            t = max(ends[t], t + 1)
    return result[:n].copy()
