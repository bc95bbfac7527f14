"""The 25 features of configs/baseline.yaml as strings. Each word's are built once."""

from functools import cache
from itertools import groupby
from typing import NamedTuple


class Word(NamedTuple):
    lower: str
    shape: str
    at: tuple[tuple[str, ...], ...]  # the features that it gives from offsets -2..2


def _shape(word: str) -> str:
    kinds = (
        "X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in word
    )
    return "".join(kind for kind, _ in groupby(kinds))


def _placed(lower: str, shape: str, suffix: str, own: tuple[str, ...]) -> Word:
    at = (
        (f"l-2={lower}", f"h-2={shape}"),
        (f"l-1={lower}", f"h-1={shape}", f"s-1={suffix}"),
        (f"l={lower}", f"h={shape}", *own),
        (f"l1={lower}", f"h1={shape}", f"s+1={suffix}"),
        (f"l2={lower}", f"h2={shape}"),
    )
    return Word(lower, shape, at)


@cache
def _word(word: str) -> Word:
    affixes = (each for n in (1, 2, 3, 4) for each in (f"p{n}={word[:n]}", f"s{n}={word[-n:]}"))
    return _placed(word.lower(), _shape(word), word[-3:], ("bias", f"w={word}", *affixes))


_BEFORE, _AFTER = (_placed(edge, edge, edge, ()) for edge in ("<s>", "</s>"))


def features(tokens: list[str]) -> list[tuple[str, ...]]:
    words = [_BEFORE, _BEFORE, *map(_word, tokens), _AFTER, _AFTER]
    return [
        (
            *a.at[0],
            *b.at[1],
            *c.at[2],
            *d.at[3],
            *e.at[4],
            f"ll-={b.lower}|{c.lower}",
            f"ll+={c.lower}|{d.lower}",
            f"hhh={b.shape}|{c.shape}|{d.shape}",
        )
        for a, b, c, d, e in zip(words, words[1:], words[2:], words[3:], words[4:], strict=False)
    ]
