"""From tags to spans and back, and from sentences to passages."""

import cython
import numpy as np
from cython.cimports.ner_cli.kernels.native import Bytes, BytesIn, Ints, Ints2, IntsIn, i32, size


def decode(
    tags: IntsIn, roles: BytesIn, types: IntsIn, sentences: IntsIn
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Read spans from tags in any scheme, as conlleval does.

    Tag k has entity type types[k] (-1 outside) and roles[k]: bit 0 marks a first token, bit 1 a
    last. Returns starts, ends, types and marks. A span's marks are the two role bits of its
    edges, then bit 2 if it touches a span of its type on the left and bit 3 on the right.
    """
    table = np.empty((3, tags.shape[0]), np.int32)
    marks_array = np.empty(tags.shape[0], np.uint8)
    spans: Ints2 = table
    marks: Bytes = marks_array
    n: size = 0
    s: size
    t: i32
    kind: i32
    before: i32
    role: cython.uchar
    role_before: cython.uchar = 0
    with cython.nogil:
        for s in range(sentences.shape[0] - 1):
            before = -1
            for t in range(sentences[s], sentences[s + 1]):
                kind = types[tags[t]]
                if kind >= 0:
                    role = roles[tags[t]]
                    if kind != before or role & 1 or role_before & 2:
                        spans[0, n] = t
                        spans[2, n] = kind
                        marks[n] = role & 1
                        if kind == before:
                            marks[n] |= 4
                            marks[n - 1] |= 8
                        n += 1
                    spans[1, n - 1] = t + 1
                    marks[n - 1] |= role & 2
                    role_before = role
                before = kind
    return table[0, :n].copy(), table[1, :n].copy(), table[2, :n].copy(), marks_array[:n].copy()


def encode(
    starts: IntsIn, ends: IntsIn, types: IntsIn, marks: BytesIn, by_role: IntsIn, n: size
) -> np.ndarray:
    """The tag of each of `n` tokens: 0 outside, else by_role[role] + the entity type.

    Bits 0 and 1 of a span's marks say whether its first and last tokens bear those roles.
    """
    result = np.zeros(n, np.int32)
    tags: Ints = result
    i: size
    t: i32
    with cython.nogil:
        for i in range(starts.shape[0]):
            for t in range(starts[i], ends[i]):
                tags[t] = types[i] + by_role[marks[i] & ((t == starts[i]) + 2 * (t + 1 == ends[i]))]
    return result


def passages(sentences: IntsIn, continues: BytesIn, limit: size) -> np.ndarray:
    """Sentence offsets that cut each document once `limit` tokens have gone by."""
    n: size = continues.shape[0]
    result = np.empty(n + 1, np.int32)
    out: Ints = result
    count: size = 0
    s: size
    with cython.nogil:
        for s in range(n):
            if s == 0 or not continues[s] or sentences[s] - sentences[out[count - 1]] >= limit:
                out[count] = cython.cast(i32, s)
                count += 1
        out[count] = cython.cast(i32, n)
    return result[: count + 1]
