"""Which format a file is in: by the user's word, then by its name, then by its opening lines."""

import os
import re
from collections import Counter

from ner_cli import files
from ner_cli.errors import unknown
from ner_cli.formats.layout import header_names, sample
from ner_cli.formats.options import ReadOptions
from ner_cli.formats.tags import is_tag
from ner_cli.tokenizer.characters import is_wide

READ = ("conll", "conllu", "csv", "jsonl", "brat", "text", "lines", "tokens")
WRITTEN = (
    "conll",
    "conllu",
    "jsonl",
    "prodigy",
    "doccano",
    "huggingface",
    "brat",
    "inline",
    "html",
)
_READ_AS_JSON = ("json", "prodigy", "doccano", "huggingface", "label-studio")
_BY_EXTENSION = {
    **dict.fromkeys([".conll", ".conll03", ".iob", ".iob2", ".bio", ".bioes", ".bmes"], "conll"),
    ".tsv": "conll",
    ".conllu": "conllu",
    ".csv": "csv",
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    ".ann": "brat",
    **dict.fromkeys([".html", ".htm"], "html"),
    **dict.fromkeys([".inline", ".xml"], "inline"),
}
_JSON = re.compile(rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_CONLLU = re.compile(r"\d+(\t[^\t]+){5}\t(\d+|_)(\t[^\t]+){3}")
_SENTENCE_ENDED = re.compile(rb"^(?!-DOCSTART-|# )[^\n]*\S[^\n]*\n[ \t\r]*\n", re.MULTILINE)
_QUOTED_CELL = re.compile(rb'(^|\t)"(""|,|O)"(\t|$)', re.MULTILINE)
_WORD = re.compile(r"[^\s，。！？、；]{1,30}|\S")


def to_read(name: str) -> str:
    name = "jsonl" if name.lower() in _READ_AS_JSON else name.lower()
    if name not in READ:
        raise unknown("input format", name, READ)
    return name


def to_write(name: str) -> str:
    if name.lower() not in WRITTEN:
        raise unknown("output format", name, WRITTEN)
    return name.lower()


def by_extension(path: str) -> str | None:
    return _BY_EXTENSION.get(files.extension(path))


def by_name(path: str, options: ReadOptions) -> str | None:
    """The format of an input, where that takes no look inside."""
    if options.format:
        return to_read(options.format)
    if path != files.STANDARD and os.path.isdir(path):
        return "brat"
    stem, extension = os.path.splitext(path)
    if extension == ".txt" and options.labels != "ignore" and os.path.isfile(stem + ".ann"):
        return "brat"
    found = by_extension(path)
    return found if found in READ and files.extension(path) != ".tsv" else None


def default_output(format: str) -> str:
    """What an input is written as, unless the user says."""
    return {"csv": "conll", "tokens": "conll", "text": "jsonl", "lines": "jsonl"}.get(
        format, format
    )


def shows_layout(head: bytes) -> bool:
    """Whether enough of a pipe has come to judge it by: a JSON field or a whole sentence."""
    return bool(_JSON.match(head) or _SENTENCE_ENDED.search(head))


def by_content(source: files.Input, options: ReadOptions) -> str:
    head = source.head(shows_layout)
    if _JSON.match(head):
        return "jsonl"
    if not head.strip():
        return "conll" if options.labels != "ignore" or not head else "text"
    head = head.replace(b"\r\n", b"\n")
    lines = [line.decode() for line in head.split(b"\n", 200)[:200]]
    rows = [line for line in lines if line.strip() and not line.startswith("#")]
    ten = [row for row in rows if _CONLLU.fullmatch(row) and not is_tag(row.rpartition("\t")[2])]
    if 2 * len(ten) > len(rows) and not options.columns:
        return "conllu"
    if _QUOTED_CELL.search(head) and not re.search(rb'(?m)(^|\t)"(\t|$)', head):
        return "csv"
    if (delimiter := delimiter_of(lines)) and delimiter != "\t":
        columns = zip(*(row.split(delimiter) for row in rows if '"' not in row), strict=False)
        header = header_names(tuple(lines[0].split(delimiter)))
        if header or any(map(_plainly_tags, columns)):
            return "csv"
    if _plainly_columns(head, lines, rows, options):
        return "conll"
    named = options.columns or files.extension(source.path) == ".tsv"
    return "conll" if named or options.labels != "ignore" else "text"


def delimiter_of(lines: list[str]) -> str | None:
    """The CSV delimiter that the most lines have equally many of."""
    rows = [re.sub(r'"[^"]*"', "", line) for line in lines if line.strip()]

    def agreeing(delimiter: str) -> int:
        counts = Counter(row.count(delimiter) for row in rows if delimiter in row)
        return max(counts.values(), default=0)

    best = max("\t;,", key=agreeing)
    return best if 2 * agreeing(best) > len(rows) else None


def _plainly_tags(values: tuple[str, ...]) -> bool:
    """Stricter than being well formed: `Plan B`, `a U-turn` and `Jackie O` are prose."""
    counts = Counter(values)
    typed = sum(n for tag, n in counts.items() if tag[1:2] == "-" and is_tag(tag) and tag[0] < "a")
    capitals = any(re.fullmatch(r"[A-Z]-([A-Z_]{2}.*|[^\0-\x7f]+)", tag) for tag in counts)
    outside = counts["O"] + counts["?"] * bool(counts["O"] or typed)
    if len(values) < 3:
        return typed + outside == len(values) and (capitals or outside > 1)
    # The rest may be bare entity types.
    most = typed + outside >= 0.6 * len(values) or outside >= 0.4 * len(values)
    return most and bool(outside or capitals)


def _plainly_columns(head: bytes, lines: list[str], rows: list[str], options: ReadOptions) -> bool:
    _, columns = sample(head)
    if not columns:
        return b"-DOCSTART-" in head
    if len(columns[0]) < 0.6 * len([row for row in rows if "-DOCSTART-" not in row]):
        return False
    if len(columns) == 1:
        gaps = len(re.findall(r"\S[ \t]*\n[ \t]*\n", "\n".join(lines)))
        # A line of Chinese has no spaces either, but its words are short.
        wide = [len(word) for word in columns[0] if is_wide(word[0])]
        short = sum(wide) <= 3 * len(wide)
        return 0 < gaps < 0.75 * len(rows) and short and all(map(_WORD.fullmatch, columns[0]))
    if any(map(_plainly_tags, columns)) or (rows[:1] and "-DOCSTART-" in rows[0]):
        return True
    if header_names(tuple(column[0] for column in columns)):
        return True
    # Other labels, such as parts of speech: short codes that repeat, or what the model reads.
    last, expected = columns[-1], options.needs or (options.scheme and options.scheme.plain)
    codes = all(re.fullmatch(r"[^a-z]{1,8}", value) for value in last) and any(
        map(str.isupper, last)
    )
    if len(columns[0]) < len(rows) or len(rows) < 2:
        return False
    return bool(expected and (codes or len(rows) > 5)) or (
        codes and len(rows) > 7 and len(set(last)) < 0.7 * len(last)
    )
