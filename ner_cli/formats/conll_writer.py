"""Writing column files: the input's own lines where it had some, new ones otherwise."""

import json
from typing import BinaryIO

import numpy as np

from ner_cli.corpus import FIRST, Corpus, Prediction, Spans
from ner_cli.formats.conll import Rows
from ner_cli.formats.layout import Layout
from ner_cli.formats.options import WriteOptions
from ner_cli.kernels import rows as kernel
from ner_cli.schemes import BIO, IO, TagSet, touching
from ner_cli.strings import Column, Strings


def splice(
    data: bytes | np.ndarray, starts: np.ndarray, ends: np.ndarray, new: Column
) -> np.ndarray:
    """`data` with each range replaced by the matching string of `new`. The ranges are in order."""
    words = new.words
    return kernel.splice(data, starts, ends, new.ids, words.data, words.starts, words.ends)


def _compact(value: object) -> str:
    """JSON that is one field in any column file."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace(" ", "\\u0020")


class ConllWriter:
    def __init__(self, stream: BinaryIO, options: WriteOptions) -> None:
        self._stream = stream
        self._options = options
        self._mid_sentence = False  # whether the last line written was not blank

    def write(self, corpus: Corpus, prediction: Prediction | None = None) -> None:
        rows = corpus.origin if isinstance(corpus.origin, Rows) else _new_rows(corpus)
        if rows.opens_file and self._mid_sentence:
            self._stream.write(b"\n")
        if prediction is None and rows.tags is not None:
            tags = self._tags(corpus, corpus.labelled, "")
            text = splice(rows.data, rows.tags.starts, rows.tags.ends, tags)
        else:
            text = self._appended(corpus, rows, prediction or Prediction(corpus.labelled))
        self._stream.write(text.data)
        if len(text):
            self._mid_sentence = bool(bytes(text[-80:-1]).rpartition(b"\n")[2].strip())

    def close(self) -> None:
        pass

    def _tags(self, corpus: Corpus, spans: Spans, prefix: str) -> Column:
        tag_set = TagSet(self._options.scheme or BIO, spans.type_names)
        if tag_set.scheme is IO and (merged := touching(spans, corpus.sentences)).any():
            where = corpus.where(spans.starts[1:][merged][0])
            what = "entities that IO merges into the one before"
            self._options.report.count(what, where, int(merged.sum()))
        names = Strings.of(prefix + name for name in tag_set.names)
        return Column(tag_set.encode(spans, corpus.sentences), names)

    def _appended(self, corpus: Corpus, rows: Rows, prediction: Prediction) -> np.ndarray:
        """The tag after each row, then any notes on tokens; notes on sentences as comments."""
        separator = rows.layout.separator if len(rows.layout.names) > 1 else "\t"
        spans = prediction.spans
        added = self._tags(corpus, spans, separator)
        notes = [list(map(_compact, values)) for values in prediction.token_notes.values()]
        if spans.confidence is not None:
            notes.insert(0, ["_"] * len(corpus))
            for (start, end, _), value in zip(
                spans.tolist(), spans.confidence.tolist(), strict=True
            ):
                notes[0][start:end] = [f"{value:.4f}"] * (end - start)
        if notes:
            added = Column.of(map(separator.join, zip(added.tolist(), *notes, strict=True)))

        # A -DOCSTART- line gets the new columns too, so that every row has as many.
        filler = separator.join(["", "O", *["_"] * len(notes)])
        extras = dict.fromkeys(rows.markers.ends.tolist(), filler)
        for name, values in prediction.sentence_notes.items():
            for at, value in zip(rows.starts[corpus.sentences[:-1]].tolist(), values, strict=True):
                extras[at] = extras.get(at, "") + f"# {name} = {_compact(value)}\n"
        # Before a tab, trailing blanks would become an empty column, so they go.
        starts, ends = rows.text_ends if separator == "\t" else rows.ends, rows.ends
        if extras:
            at = np.array(sorted(extras), np.int32)
            texts = Column.of(extras[k] for k in at.tolist())
            slots = np.searchsorted(starts, at)
            starts, ends = np.insert(starts, slots, at), np.insert(ends, slots, at)
            ids = np.insert(added.ids, slots, texts.ids + len(added.words))
            added = Column(ids, Strings.join([added.words, texts.words]))
        return splice(rows.data, starts, ends, added)


def _new_rows(corpus: Corpus) -> Rows:
    """One token a line, for a corpus that did not come from columns."""
    tokens = corpus.tokens.words.take(corpus.tokens.ids).packed()
    gaps = Strings.of(["\n", "\n\n", "\n\n-DOCSTART-\n\n", "", "-DOCSTART-\n\n"])
    opens = corpus.places == FIRST
    choice = np.zeros(len(corpus) + 1, np.int32)  # of the gap before each token, and at the end
    choice[corpus.sentences] = np.append(1 + opens, 1)
    choice[0] = 3 + opens[:1].sum()
    at = np.append(tokens.starts, len(tokens.data)).astype(np.int32)
    data = splice(tokens.data, at, at, Column(choice, gaps)).tobytes()
    shift = np.cumsum((gaps.ends - gaps.starts)[choice[:-1]], dtype=np.int32)
    starts, ends = tokens.starts + shift, tokens.ends + shift
    marker_ends = starts[corpus.sentences[:-1][opens]] - 2
    markers = Strings(data, marker_ends - len("-DOCSTART-"), marker_ends)
    return Rows(data, Layout("\t", ("token",)), starts, ends, ends, None, markers, opens_file=True)
