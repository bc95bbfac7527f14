"""Counting over a design: ids[t] holds the numbers of token t's features, with 0 for none."""

import cython
import numpy as np
from cython.cimports.ner_cli.kernels.native import (
    IntPtr,
    Ints,
    Ints2,
    Ints2In,
    IntsIn,
    i32,
    size,
)


def by_tag(ids: Ints2In, tags: IntsIn, features: size) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How often each feature 0..`features` has each tag, as sparse rows: offsets, tags, counts."""
    order: Ints = np.argsort(np.asarray(tags, np.uint16), kind="stable").astype(np.int32)
    latest = np.zeros((features + 1, 2), np.int32)  # the last tag seen, plus one, and its entry
    state: Ints2 = latest
    row: IntPtr
    here: cython.p_int
    tag: i32
    i: size
    j: size
    with cython.nogil:
        for i in range(order.shape[0]):
            row = cython.address(ids[order[i], 0])
            tag = tags[order[i]] + 1
            for j in range(ids.shape[1]):
                here = cython.address(state[row[j], 0])
                here[1] += here[0] != tag
                here[0] = tag
    offsets = np.zeros(features + 2, np.int32)
    np.cumsum(latest[1:, 1], out=offsets[2:])
    total: size = offsets[features + 1]
    latest[:, 0] = 0
    latest[:, 1] = offsets[: features + 1] - 1
    columns_array, counts_array = np.empty(total, np.int32), np.zeros(total, np.int32)
    columns: Ints = columns_array
    counts: Ints = counts_array
    with cython.nogil:
        for i in range(order.shape[0]):
            row = cython.address(ids[order[i], 0])
            tag = tags[order[i]] + 1
            for j in range(ids.shape[1]):
                if row[j]:
                    here = cython.address(state[row[j], 0])
                    here[1] += here[0] != tag
                    here[0] = tag
                    columns[here[1]] = tag - 1
                    counts[here[1]] += 1
    return offsets, columns_array, counts_array


def postings(ids: Ints2In, features: size) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have feature f, in order: rows[offsets[f]:offsets[f + 1]]."""
    sizes = np.zeros(features + 2, np.int32)
    free: Ints = sizes
    t: size
    j: size
    with cython.nogil:
        for t in range(ids.shape[0]):
            for j in range(ids.shape[1]):
                free[ids[t, j] + 1] += ids[t, j] != 0
    offsets = np.cumsum(sizes, dtype=np.int32)
    free = offsets.copy()
    result = np.empty(offsets[features + 1], np.int32)
    rows: Ints = result
    with cython.nogil:
        for t in range(ids.shape[0]):
            for j in range(ids.shape[1]):
                if ids[t, j]:
                    rows[free[ids[t, j]]] = cython.cast(i32, t)
                    free[ids[t, j]] += 1
    return offsets, result
