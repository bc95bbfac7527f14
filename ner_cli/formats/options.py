"""What a command asks of a reader or a writer."""

from dataclasses import dataclass, field
from typing import Literal

from ner_cli.errors import Report
from ner_cli.schemes import Scheme
from ner_cli.tokenizer import Tokenizer

Repair = Literal["begin", "discard", "none"]

# Which labels to read:
#   ignore     none
#   gold       the input's labels, into Corpus.spans
#   partial    the same, where `?` stands for an unknown tag
#   predicted  the labels of a tagger's output, into Corpus.spans
#   both       gold labels, and the tagger's column after them into Corpus.predicted
Labels = Literal["ignore", "gold", "partial", "predicted", "both"]


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    encoding: str = "utf-8"
    columns: tuple[str, ...] | None = None
    labels: Labels = "gold"
    scheme: Scheme | None = None  # None: recognise it from the tags
    repair: Repair = "begin"
    allow_plain: bool = False  # read a column that holds no entity tags as plain labels
    needs: frozenset[str] = frozenset()  # columns besides the token that features read
    usual_columns: tuple[str, ...] | None = None  # the layout that a model was trained on
    chars: bool = False  # cut labelled words into characters
    tokenizer: Tokenizer | None = None  # of the model that will tag what is read
    batch_bytes: int = 1 << 20
    report: Report = field(default_factory=Report)


@dataclass(frozen=True)
class WriteOptions:
    format: str | None = None
    scheme: Scheme | None = None  # None: BIO, or no change to tags that are already columns
    report: Report = field(default_factory=Report)
