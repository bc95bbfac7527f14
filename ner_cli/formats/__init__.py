"""The file formats: one reader and one writer each, all meeting in `Corpus`."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Protocol

from ner_cli import files
from ner_cli.corpus import Corpus, Prediction
from ner_cli.formats.conll import ConllReader
from ner_cli.formats.conll_writer import ConllWriter
from ner_cli.formats.options import ReadOptions, WriteOptions
from ner_cli.schemes import Scheme


class Writer(Protocol):
    def write(self, corpus: Corpus, prediction: Prediction | None = None) -> None:
        """Write a batch with what a tagger said of it, or else with its own labels."""

    def close(self) -> None: ...


class Stream:
    """The batches of some files, or of standard input, in order."""

    def __init__(self, paths: Sequence[str], options: ReadOptions) -> None:
        self._paths = paths or [files.STANDARD]
        self._options = options
        # Of the first file, once it has been read:
        self.scheme: Scheme | None = None
        self.columns: tuple[str, ...] | None = None

    def __iter__(self) -> Iterator[Corpus]:
        for path in self._paths:
            with files.Input(path, self._options.encoding) as source:
                reader = ConllReader(source, self._options)
                yield from reader
                self.scheme = self.scheme or reader.scheme
                self.columns = self.columns or reader.layout.names

    def whole(self) -> Corpus:
        return Corpus.join([Corpus.join([batch]) for batch in self])


@contextlib.contextmanager
def writing(path: str, options: WriteOptions) -> Iterator[Writer]:
    with files.output(path) as stream:
        writer = ConllWriter(stream, options)
        yield writer
        writer.close()
