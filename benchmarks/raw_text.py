"""How much a model loses, in F1 and in speed, when it is given prose instead of columns.

    NER_DATA=... python benchmarks/raw_text.py [--split dev] [--config crf] [--speed] [CORPUS...]

Each split is rebuilt as people write it: punctuation attached, and a document's sentences (or
five at a time, where there are no documents) run together in one paragraph. This script reads
and scores by itself, so that it shares no fault with the program.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CORPORA = ["conll03-en", "conll02-es", "wnut17", "ncbi-disease", "crossner-politics"]
CORPORA += ["uner-da-ddt", "resume-zh", "uner-zh-gsdsimp"]
HAN = re.compile("[\u4e00-\u9fff]")
CLOSES = re.compile(r"[.,;:!?%)\]]+|'(s|S|re|ve|ll|d|m)?|n't")
SPEED_TOKENS = 2_000_000

Span = tuple[int, int, str]
Sentence = tuple[list[str], list[Span]]
Split = list[list[Sentence]]


def ner(*args: object) -> str:
    command = [sys.executable, "-m", "ner_cli", *map(str, args)]
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout


def paragraphs(path: Path, column: int | None = None) -> Split:
    """Sentences with their entities as token ranges."""
    text = path.read_text(encoding="utf-8")
    numbered = text.startswith("# ")
    found: Split = [[]]
    has_documents = "-DOCSTART-" in text
    for block in re.split(r"\n(?:[ \t]*\n)+", text):
        lines = [line for line in block.split("\n") if line and not (numbered and line[0] == "#")]
        rows = [re.split("\t" if "\t" in line else " ", line.rstrip(" \t")) for line in lines]
        opens = bool(rows) and rows[0][0] == "-DOCSTART-"
        if opens or (not has_documents and len(found[-1]) == 5):
            found.append([])
        spans: list[Span] = []
        before = "O"
        for t, row in enumerate(rows := rows[opens:]):
            tag = row[column if column is not None else 2 if numbered else -1]
            if tag[0] in "IME" and before[0] in "BIM" and before[2:] == tag[2:]:
                spans[-1] = (spans[-1][0], t + 1, tag[2:])
            elif tag != "O":
                spans.append((t, t + 1, tag[2:]))
            before = tag
        if rows:
            found[-1].append(([row[numbered] for row in rows], spans))
    return [paragraph for paragraph in found if paragraph]


def is_chinese(split: Split) -> bool:
    return bool(HAN.search("".join(split[0][0][0])))


def written(split: Split) -> tuple[str, set[Span]]:
    """The text as people write it, and its entities in characters."""
    parts, at, entities, unspaced = [], 0, set(), is_chinese(split)
    for paragraph in split:
        glue = True
        for words, spans in paragraph:
            starts, quoted = [], False
            for word in words:
                closes = CLOSES.fullmatch(word) or (word == '"' and quoted)
                gap = "" if glue or closes or unspaced else " "
                parts.append(gap + word)
                starts.append(at + len(gap))
                at += len(parts[-1])
                quoted ^= word == '"'
                glue = word in ("(", "[", "$", "¿", "¡") or (word == '"' and quoted)
            entities |= {(starts[a], starts[b - 1] + len(words[b - 1]), t) for a, b, t in spans}
        parts.append("\n\n")
        at += 2
    return "".join(parts), entities


def one_a_line(split: Split) -> str:
    cut = (list("".join(words)) if is_chinese(split) else words for p in split for words, _ in p)
    return "".join("\n".join(tokens) + "\n\n" for tokens in cut)


def f1(gold: set[Span], found: set[Span]) -> float:
    return 200 * len(gold & found) / (len(gold) + len(found))


def spans_of(output: str) -> set[Span]:
    """Of records that were the lines of one text, or the whole of it."""
    found, base = set(), 0
    for record in map(json.loads, output.split("\n")[:-1]):
        found |= {(base + s["start"], base + s["end"], s["label"]) for s in record["spans"]}
        base += len(record["text"]) + 1
    return found


def seconds(*args: object) -> tuple[float, float]:
    """The least wall time and CPU time of three runs."""
    runs = []
    for _ in range(3):
        cpu, wall = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
        ner(*args)
        cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu
        runs.append((time.perf_counter() - wall, cpu))
    return min(wall for wall, _ in runs), min(cpu for _, cpu in runs)


def measure(folder: Path, work: Path, args: argparse.Namespace) -> str:
    model, prose, columns = work / "model.ner", work / "prose.txt", work / "columns.conll"
    test = folder / f"{args.split}.txt"
    split = paragraphs(test)
    text, gold = written(split)
    chars = ["--set", "tokens=chars"] if is_chinese(split) else []
    ner("train", folder / "train.txt", "-c", args.config, *chars, "-o", model)
    prose.write_text(text, encoding="utf-8")
    columns.write_text(one_a_line(split), encoding="utf-8")
    ner("tag", "-m", model, columns if chars else test, "-o", work / "tagged.conll")
    scores = [f1(gold, written(paragraphs(work / "tagged.conll", -1))[1])]
    for form in ("text", "lines"):
        scores.append(f1(gold, spans_of(ner("tag", "-m", model, prose, "--from", form))))
    row = f"{folder.name:20}" + "".join(f"{score:8.2f}" for score in scores)
    if not args.speed:
        return row
    whole = paragraphs(folder / "train.txt")
    copies = SPEED_TOKENS // sum(len(words) for p in whole for words, _ in p)
    prose.write_text(written(whole)[0] * copies, encoding="utf-8")
    columns.write_text(one_a_line(whole) * copies, encoding="utf-8")
    base = seconds("tag", "-m", model, columns, "-o", work / "out.conll")
    for form in ("text", "lines"):
        raw = seconds("tag", "-m", model, prose, "--from", form, "-o", work / "out.jsonl")
        row += f"   {form} {base[0] / raw[0]:.2f}x (CPU {base[1] / raw[1]:.2f}x)"
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", nargs="*", default=CORPORA, metavar="CORPUS")
    parser.add_argument("--split", default="test")
    parser.add_argument("--config", default="crf")
    parser.add_argument("--speed", action="store_true", help="also time prose against columns")
    args = parser.parse_args()
    print(f"{'F1 of':20}{'columns':>8}{'text':>8}{'lines':>8}")
    for name in args.corpora:
        with tempfile.TemporaryDirectory() as work:
            folder = Path(os.environ["NER_DATA"], "corpora", name)
            print(measure(folder, Path(work), args), flush=True)


if __name__ == "__main__":
    main()
