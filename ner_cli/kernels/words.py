"""What is computed once for each distinct word. All text is valid UTF-8."""

import cython
import numpy as np
from cython.cimports.ner_cli.kernels.native import (
    BytePtr,
    Bytes,
    BytesIn,
    Ints,
    IntsIn,
    i32,
    is_alpha,
    is_digit,
    is_upper,
    size,
    to_lower,
    to_upper,
    u32,
)

LOWER, FOLD, TITLE, PATTERN, SHAPE = range(5)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def byte_length(lead: u32) -> size:
    return 1 if lead < 0x80 else 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def code_point(text: BytePtr, length: size) -> u32:
    code: u32 = text[0] & (0xFF >> (length + 1))
    i: size
    for i in range(1, length):
        code = (code << 6) | (text[i] & 0x3F)
    return code


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def put(code: u32, out: cython.p_uchar) -> size:
    if code < 0x80:
        out[0] = cython.cast(cython.uchar, code)
        return 1
    length: size = 2 if code < 0x800 else 3 if code < 0x10000 else 4
    i: size
    for i in range(length - 1, 0, -1):
        out[i] = 0x80 | (code & 0x3F)
        code >>= 6
    out[0] = cython.cast(cython.uchar, (0xFF00 >> length) | code)
    return length


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def respelled(code: u32, lower: cython.bint, digits: cython.bint) -> u32:
    if is_digit(code):
        return code if not digits else ord("0") if lower else ord("d")
    if lower:
        return to_lower(code)
    return ord("X") if is_upper(code) else ord("x") if is_alpha(code) else code


def respell(data: BytesIn, starts: IntsIn, ends: IntsIn, how: int) -> tuple[np.ndarray, np.ndarray]:
    """Each word respelled, as a buffer and n + 1 offsets.

    LOWER is lower case, and FOLD also writes each digit as 0. TITLE is lower case only after
    a letter, so it turns OSLO and oslo into Oslo. PATTERN writes X for upper case, x
    for another letter and d for a digit, and SHAPE also collapses repeats.
    """
    lower: cython.bint = how in (LOWER, FOLD, TITLE)
    digits: cython.bint = how not in (LOWER, TITLE)
    title: cython.bint = how == TITLE
    collapse: cython.bint = how == SHAPE
    result = np.empty(2 * int(np.subtract(ends, starts).sum()) + 4, np.uint8)
    offsets_array = np.zeros(starts.shape[0] + 1, np.int32)
    out: Bytes = result
    offsets: Ints = offsets_array
    text: BytePtr = cython.address(data[0])
    target: cython.p_uchar = cython.address(out[0])
    ascii_table = cython.declare(u32[128])
    n: size = 0
    i: size
    at: size
    end: size
    length: size
    code: u32
    original: u32
    previous: u32
    after_letter: cython.bint
    with cython.nogil:
        for code in range(128):
            ascii_table[code] = respelled(code, lower, digits)
        for i in range(starts.shape[0]):
            at = starts[i]
            end = ends[i]
            previous = 0
            after_letter = False
            while at < end:
                if text[at] < 0x80:
                    original = text[at]
                    code = ascii_table[original]
                    at += 1
                else:
                    length = byte_length(text[at])
                    original = code_point(text + at, length)
                    code = respelled(original, lower, digits)
                    at += length
                if title:
                    code = code if after_letter else to_upper(original)
                    after_letter = is_alpha(original)
                n += put(code, target + n) * (not (collapse and code == previous))
                previous = code
            offsets[i + 1] = cython.cast(i32, n)
    return result[:n], offsets_array


def cut(data: BytesIn, starts: IntsIn, ends: IntsIn, count: size) -> np.ndarray:
    """The offset after each word's first `count` characters, or before its last -`count`."""
    result = np.empty(starts.shape[0], np.int32)
    out: Ints = result
    i: size
    left: size
    at: size
    with cython.nogil:
        for i in range(starts.shape[0]):
            left = count
            at = starts[i] if count > 0 else ends[i]
            while left > 0 and at < ends[i]:
                at += byte_length(data[at])
                left -= 1
            while left < 0 and at > starts[i]:
                at -= 1
                left += data[at] & 0xC0 != 0x80
            out[i] = cython.cast(i32, at)
    return result


def lengths(data: BytesIn, starts: IntsIn, ends: IntsIn) -> np.ndarray:
    """Each word's number of characters."""
    result = np.zeros(starts.shape[0], np.int32)
    out: Ints = result
    i: size
    at: size
    with cython.nogil:
        for i in range(starts.shape[0]):
            for at in range(starts[i], ends[i]):
                out[i] += data[at] & 0xC0 != 0x80
    return result
