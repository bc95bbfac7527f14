"""Tagging files: read, predict on several threads, write in order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ner_cli import formats, parallel
from ner_cli.chain import Decoding
from ner_cli.corpus import Corpus, Prediction
from ner_cli.errors import UsageError
from ner_cli.formats.options import ReadOptions, WriteOptions
from ner_cli.tagger import Tagger


@dataclass(frozen=True)
class Job:
    """All that decides how an input is tagged, but the model."""

    reading: ReadOptions
    writing: WriteOptions
    wanted: Decoding
    min_confidence: float = 0.0

    def run(self, tagger: Tagger, paths: Sequence[str], output: str, jobs: int = 1) -> None:
        wanted = replace(self.wanted, confidence=self.wanted.confidence or self.min_confidence > 0)
        tagger.check(wanted)
        scheme = self.writing.scheme or tagger.scheme
        if scheme.plain != tagger.scheme.plain:
            raise UsageError(
                f"a model of the scheme {tagger.scheme.name} cannot write {scheme.name}"
            )
        tagger = replace(tagger, scheme=scheme)
        reading = tagger.reading(
            replace(self.reading, labels="partial" if wanted.fixed else "ignore")
        )

        def predict(batch: Corpus) -> tuple[Corpus, Prediction]:
            prediction = tagger.predict(batch, wanted)
            spans = prediction.spans
            if spans.confidence is not None:
                spans = spans.take(spans.confidence >= self.min_confidence)
            spans = spans if self.wanted.confidence else replace(spans, confidence=None)
            return batch, replace(prediction, spans=spans)

        with formats.writing(output, replace(self.writing, scheme=scheme)) as writer:
            parallel.pipeline(
                formats.Stream(paths, reading), predict, lambda done: writer.write(*done), jobs
            )
