"""Looking words up in a table of vectors, whole or as word pieces."""

import cython
import numpy as np
from cython.cimports.ner_cli.kernels.native import (
    BytePtr,
    BytesIn,
    Floats2,
    Ints,
    IntsIn,
    KeysIn,
    Octets2In,
    f32,
    i32,
    is_alpha,
    is_digit,
    size,
    u32,
    u64,
)
from cython.cimports.ner_cli.kernels.strings import hash_bytes
from cython.cimports.ner_cli.kernels.words import byte_length, code_point

LONGEST_PIECE = cython.declare(size, 48)  # bytes
MOST_PIECES = cython.declare(size, 16)  # of a word; what follows them says little


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def stands_apart(text: BytePtr) -> cython.bint:
    """Whether BERT's tokenizer makes a word of this character: punctuation or a Han character."""
    code: u32 = code_point(text, byte_length(text[0])) if text[0] >= 0x80 else text[0]
    if 0x3400 <= code <= 0x9FFF or code >= 0x20000:
        return True
    return (code < 0x80 or 0x2000 <= code < 0x3040 or code >= 0xFF00) and not (
        is_alpha(code) or is_digit(code)
    )


@cython.final
@cython.cclass
class Vocabulary:
    """keys[row] is the hash of a piece that starts a word, or that hash plus 1 for one inside."""

    keys: KeysIn
    slots: Ints  # a row plus one, or zero where free
    mask: size

    def __init__(self, keys: KeysIn) -> None:
        self.keys = keys
        self.mask = (1 << int(2 * keys.shape[0]).bit_length()) - 1
        self.slots = np.zeros(self.mask + 1, np.int32)
        row: size
        at: size
        with cython.nogil:
            for row in range(keys.shape[0] - 1, -1, -1):  # so that the first of two alike wins
                at = self.slot(keys[row])
                self.slots[at] = cython.cast(i32, row + 1)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def slot(self, key: u64) -> size:
        at: size = key & self.mask
        while self.slots[at] and self.keys[self.slots[at] - 1] != key:
            at = (at + 1) & self.mask
        return at

    def rows(self, keys: KeysIn) -> np.ndarray:
        """The row of each key, or -1."""
        result = np.empty(keys.shape[0], np.int32)
        out: Ints = result
        i: size
        with cython.nogil:
            for i in range(keys.shape[0]):
                out[i] = self.slots[self.slot(keys[i])] - 1
        return result

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def longest(self, text: BytePtr, length: size, inside: u64, row: cython.p_int) -> size:
        """The length of the longest piece that `text` starts with, or 0. Sets its row."""
        end: size
        for end in range(min(length, LONGEST_PIECE), 0, -1):
            if end == length or text[end] & 0xC0 != 0x80:
                row[0] = self.slots[self.slot(hash_bytes(text, end) + inside)] - 1
                if row[0] >= 0:
                    return end
        return 0

    def segment(
        self, data: BytesIn, starts: IntsIn, ends: IntsIn, splits: cython.bint
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each word's pieces, longest match first, as n + 1 offsets and rows; and how many of
        its characters were passed over for want of a piece.

        If `splits`, a word starts afresh at and after a character that stands apart.
        """
        n: size = starts.shape[0]
        offsets_array, gaps_array = np.zeros(n + 1, np.int32), np.zeros(n, np.int32)
        rows_array = np.empty(MOST_PIECES * n + 1, np.int32)
        gaps: Ints = gaps_array
        offsets: Ints = offsets_array
        rows: Ints = rows_array
        text: BytePtr = cython.address(data[0])
        count: i32 = 0
        inside: cython.bint
        apart: cython.bint
        i: size
        at: size
        taken: size
        with cython.nogil:
            for i in range(n):
                at = starts[i]
                inside = False
                while at < ends[i] and count - offsets[i] < MOST_PIECES:
                    apart = splits and stands_apart(text + at)
                    inside &= not apart
                    taken = self.longest(
                        text + at, ends[i] - at, inside, cython.address(rows[count])
                    )
                    if not taken:
                        taken = self.longest(
                            text + at, ends[i] - at, not inside, cython.address(rows[count])
                        )
                    count += taken > 0
                    gaps[i] += taken == 0
                    at += taken if taken else byte_length(text[at])
                    inside = not apart
                offsets[i + 1] = count
        return offsets_array, rows_array[:count], gaps_array


def means(table: Octets2In, starts: IntsIn, ends: IntsIn, rows: IntsIn, unit: f32) -> np.ndarray:
    """For each word, unit * the mean of table[rows[start:end]], or zeros if it has none."""
    result = np.zeros((starts.shape[0], table.shape[1]), np.float32)
    out: Floats2 = result
    weight: f32
    source: cython.pointer[cython.const[cython.schar]]
    target: cython.p_float
    i: size
    p: size
    d: size
    with cython.nogil:
        for i in range(out.shape[0]):
            target = cython.address(out[i, 0])
            for p in range(starts[i], ends[i]):
                weight = unit / (ends[i] - starts[i])
                source = cython.address(table[rows[p], 0])
                for d in range(out.shape[1]):
                    target[d] += weight * source[d]
    return result
