"""Column files, spans and F1 in plain Python, so that no tool is scored by its own code."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

MARKER = "-DOCSTART-"
Span = tuple[int, int, str]
Sentence = tuple[list[str], list[str]]  # tokens, tags


def rows(path: str | Path) -> Iterator[list[list[str]]]:
    """Each sentence's rows. A document marker is a sentence of its own."""
    sentence: list[list[str]] = []
    with open(path, encoding="utf-8", newline="\n") as file:
        separator = "\t" if "\t" in file.read(5000) else " "
        file.seek(0)
        for line in file:
            fields = line.rstrip(" \t\r\n").split(separator)
            if len(fields) > 1:
                sentence.append(fields)
            elif sentence and not fields[0]:
                yield sentence
                sentence = []
    if sentence:
        yield sentence


def read(path: str | Path, token: int = 0, tag: int = -1, markers: bool = False) -> list[Sentence]:
    return [
        ([row[token] for row in sentence], [row[tag] for row in sentence])
        for sentence in rows(path)
        if markers or sentence[0][0] != MARKER
    ]


def text(sentences: Iterable[Sequence[Sequence[str]]]) -> str:
    """Tab-separated lines, from the columns of each sentence."""
    return "".join(
        "\n".join(map("\t".join, zip(*columns, strict=True))) + "\n\n" for columns in sentences
    )


def spans(tags: Sequence[str]) -> list[Span]:
    """The entities as conlleval reads them, in any scheme."""
    found: list[Span] = []
    continuing = None
    for i, tag in enumerate(tags):
        role, _, kind = tag.partition("-")
        if role in "IME" and kind == continuing:
            found[-1] = (found[-1][0], i + 1, kind)
        elif role != "O":
            found.append((i, i + 1, kind))
        continuing = kind if role in "BIM" else None
    return found


def encode(entities: Iterable[Span], length: int, bioes: bool = False) -> list[str]:
    tags = ["O"] * length
    for start, end, kind in entities:
        tags[start:end] = [f"B-{kind}"] + [f"I-{kind}"] * (end - start - 1)
        if bioes:
            tags[end - 1] = f"S-{kind}" if end - start == 1 else f"E-{kind}"
    return tags


def recoded(sentences: Iterable[Sentence], bioes: bool = False) -> list[Sentence]:
    return [(tokens, encode(spans(tags), len(tags), bioes)) for tokens, tags in sentences]


def f1(gold: Sequence[Sentence], predicted: Sequence[Sentence]) -> float:
    """Entity-level micro F1, in percent."""
    total = correct = 0
    for (_, right), (_, guessed) in zip(gold, predicted, strict=True):
        if len(right) != len(guessed):
            raise ValueError("the predictions do not line up with the gold tags")
        wanted, found = set(spans(right)), set(spans(guessed))
        total += len(wanted) + len(found)
        correct += len(wanted & found)
    return 200 * correct / max(total, 1)
