"""A binary decision tree over features that a token has or lacks.

Such a tree leans: most tokens answer no. So it is grown and walked a spine at a time, a spine
being the run of nodes joined by the answer no. Along a spine, one table of counts serves every
node, less the tokens that have left by a yes.
"""

import cython
import numpy as np
from cython.cimports.ner_cli.kernels.native import (
    Doubles,
    IntPtr,
    Ints,
    Ints2,
    Ints2In,
    IntsIn,
    f64,
    i32,
    size,
)


@cython.final
@cython.cclass
class Grower:
    """ids[t] holds token t's features, none twice, with 0 for none."""

    ids: Ints2In
    tags: IntsIn
    min_leaf: size
    entropy: cython.bint  # or else Gini impurity
    x_log_x: Doubles
    totals: Ints  # by tag, at the current node
    place: Ints  # by feature: its row in `table`, or 0 where it cannot split this spine
    table: Ints2  # from row 1: the feature, its first cell, its first member, its tokens left
    members: Ints  # each feature's tokens, as indexes into the spine's
    cells: Ints2  # each feature's pairs of a tag and a count
    live: Ints  # the rows of `table` that can still split
    n_live: size

    def __init__(
        self, ids: Ints2In, tags: IntsIn, features: size, k: size, min_leaf: size, entropy: bool
    ) -> None:
        self.ids, self.tags, self.min_leaf, self.entropy = ids, tags, min_leaf, entropy
        counts = np.arange(ids.shape[0] + 1.0)
        self.x_log_x = counts * np.log(np.maximum(counts, 1))
        self.totals = np.zeros(k, np.int32)
        self.place, self.live = np.zeros((2, features + 1), np.int32)
        self.table = np.zeros((features + 2, 4), np.int32)
        self.members = np.empty(ids.shape[0] * ids.shape[1], np.int32)
        self.cells = np.empty((min(ids.shape[0] * ids.shape[1], features * k), 2), np.int32)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def count(self, tokens: IntPtr, n: size) -> size:
        """Fill the tables for these tokens, which are in order of tag. Returns the rows used."""
        row: IntPtr
        seen: size = 0
        used: i32 = 0
        filled: i32 = 0
        f: i32
        tag: i32
        i: size
        j: size
        for i in range(self.totals.shape[0]):
            self.totals[i] = 0
        for i in range(n):
            self.totals[self.tags[tokens[i]]] += 1
            row = cython.address(self.ids[tokens[i], 0])
            for j in range(self.ids.shape[1]):
                if row[j]:
                    self.live[seen] = row[j]
                    seen += self.place[row[j]] == 0
                    self.place[row[j]] += 1
        for i in range(seen):
            f = self.live[i]
            j = self.place[f]
            self.place[f] = 0
            if self.min_leaf <= j <= n - self.min_leaf:
                used += 1
                self.place[f] = used
                self.table[used, 0] = f
                self.table[used, 2] = filled
                self.table[used, 3] = 0
                filled += cython.cast(i32, j)
        self.table[used + 1, 2] = filled
        for i in range(n):
            row = cython.address(self.ids[tokens[i], 0])
            for j in range(self.ids.shape[1]):
                f = self.place[row[j]]
                if f:
                    self.members[self.table[f, 2] + self.table[f, 3]] = cython.cast(i32, i)
                    self.table[f, 3] += 1
        filled = 0
        for f in range(1, used + 1):
            self.live[f - 1] = f
            self.table[f, 1] = filled
            for i in range(self.table[f, 2], self.table[f + 1, 2]):
                tag = self.tags[tokens[self.members[i]]]
                if i == self.table[f, 2] or tag != self.cells[filled - 1, 0]:
                    self.cells[filled, 0] = tag
                    self.cells[filled, 1] = 0
                    filled += 1
                self.cells[filled - 1, 1] += 1
        self.table[used + 1, 1] = filled
        self.n_live = used
        return used

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def choose(self, n: size) -> i32:
        """The row of the feature that lowers the impurity of these n tokens most, or 0.

        With counts c by tag, entropy is n ln n - sum of c ln c, and Gini n - (sum of c^2) / n.
        """
        xlx: cython.p_double = cython.address(self.x_log_x[0])
        totals: IntPtr = cython.address(self.totals[0])
        cells: IntPtr = cython.address(self.cells[0, 0])
        table: IntPtr = cython.address(self.table[0, 0])
        live: cython.p_int = cython.address(self.live[0])
        squares: f64 = 0
        best: f64 = 1e-7
        choice: i32 = 0
        kept: size = 0
        gain: f64
        own: f64
        cross: f64
        f: i32
        yes: size
        c: size
        total: size
        i: size
        j: size
        for i in range(self.totals.shape[0]):
            squares += cython.cast(f64, totals[i]) * totals[i]
        for i in range(self.n_live):
            f = live[i]
            yes = table[4 * f + 3]
            if yes < self.min_leaf or n - yes < self.min_leaf:
                continue
            live[kept] = f
            kept += 1
            if self.entropy:
                gain = xlx[n] - xlx[yes] - xlx[n - yes]
                for j in range(table[4 * f + 1], table[4 * f + 5] if gain > best else 0):
                    c = cells[2 * j + 1]
                    total = totals[cells[2 * j]]
                    gain += xlx[c] + xlx[total - c] - xlx[total]
            elif 2 * yes > best:  # no split of so few tokens gains more
                own = cross = 0
                for j in range(table[4 * f + 1], table[4 * f + 5]):
                    c = cells[2 * j + 1]
                    own += c * c
                    cross += c * totals[cells[2 * j]]
                gain = own / yes + (squares - 2 * cross + own) / (n - yes) - squares / n
            else:
                continue
            if gain > best:
                best = gain
                choice = f
        self.n_live = kept
        return choice

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def remove(self, token: i32) -> cython.void:
        tag: i32 = self.tags[token]
        f: i32
        cell: size
        j: size
        self.totals[tag] -= 1
        for j in range(self.ids.shape[1]):
            f = self.place[self.ids[token, j]]
            if f:
                self.table[f, 3] -= 1
                cell = self.table[f, 1]
                while self.cells[cell, 0] != tag:
                    cell += 1
                self.cells[cell, 1] -= 1

    def spine(self, tokens: IntsIn, most: size) -> tuple[list[int], list[int], np.ndarray]:
        """Split these tokens, which are in order of tag, up to `most` times along the answer no.

        Returns each node's feature, and the bounds in the reordered tokens, which come third, of
        each node's yes and last of the leaf.
        """
        n: size = tokens.shape[0]
        result = np.zeros((4, n + 1), np.int32)
        out: Ints2 = result  # features, bounds, reordered tokens, and whether each has left
        nodes: size = 0
        gone: i32 = 0
        used: size
        f: i32
        i: size
        with cython.nogil:
            used = self.count(cython.address(tokens[0]), n)
            while nodes < most:
                f = self.choose(n - gone)
                if not f:
                    break
                for i in range(self.table[f, 2], self.table[f + 1, 2]):
                    if not out[3, self.members[i]]:
                        out[3, self.members[i]] = 1
                        out[2, gone] = tokens[self.members[i]]
                        self.remove(out[2, gone])
                        gone += 1
                out[0, nodes] = self.table[f, 0]
                nodes += 1
                out[1, nodes] = gone
            for i in range(n):
                if not out[3, i]:
                    out[2, gone] = tokens[i]
                    gone += 1
            for i in range(1, used + 1):
                self.place[self.table[i, 0]] = 0
        return result[0, :nodes].tolist(), [*result[1, : nodes + 1].tolist(), n], result[2, :n]


def walk(ids: Ints2In, offsets: IntsIn, asking: IntsIn, yes: IntsIn, ends: IntsIn) -> np.ndarray:
    """The leaf that each token reaches.

    Node i's no is node i + 1, its yes is the later node yes[i], and its spine ends in the leaf
    ends[i]. The nodes that ask for feature f are asking[offsets[f]:offsets[f + 1]], in order.
    """
    result = np.empty(ids.shape[0], np.int32)
    out: Ints = result
    node: i32
    first: i32
    low: size
    high: size
    middle: size
    t: size
    j: size
    with cython.nogil:
        for t in range(ids.shape[0]):
            node = 0
            while ends[node] != node:
                first = ends[node]
                for j in range(ids.shape[1]):
                    low = offsets[ids[t, j]]
                    high = offsets[ids[t, j] + 1]
                    while low < high:
                        middle = (low + high) >> 1
                        if asking[middle] < node:
                            low = middle + 1
                        else:
                            first = min(first, asking[middle])
                            high = middle
                node = first if first == ends[node] else yes[first]
            out[t] = node
    return result
