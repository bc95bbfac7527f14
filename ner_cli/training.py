"""From a config and labelled corpora to a Tagger."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from ner_cli import calibration, models, settings
from ner_cli.chain import Decoding
from ner_cli.config import DEFAULT_PRESET, Config
from ner_cli.config import load as load_config
from ner_cli.corpus import Corpus
from ner_cli.errors import DataError, Report, UsageError
from ner_cli.features import Features, FeatureSettings
from ner_cli.formats import Stream
from ner_cli.formats.options import ReadOptions
from ner_cli.models.base import Progress, Silence, Training
from ner_cli.schemes import BIO, PLAIN, UNKNOWN, Scheme, TagSet
from ner_cli.stored import State
from ner_cli.tagger import Tagger
from ner_cli.tokenizer import Tokenizer


@dataclass(frozen=True)
class Data:
    """The corpora of a training, and how the training file was written."""

    train: Corpus
    dev: Corpus | None = None
    scheme: Scheme | None = None
    columns: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Trainer:
    config: Config
    features: Features
    start: Tagger | None = None  # a model to continue from
    jobs: int = 1
    progress: Progress = field(default_factory=Silence)
    report: Report = field(default_factory=Report)

    @classmethod
    def of(
        cls, source: str | None, overrides: Sequence[str] = (), init: str | None = None, **how: Any
    ) -> Self:
        """From a config's path or preset, `--set` options and the path of a model to continue."""
        if init is None:
            config = load_config(source or DEFAULT_PRESET, overrides)
            return cls(config, Features.of(config), **how)
        start = Tagger.load(init)
        config, before = load_config(source or start.config, overrides), load_config(start.config)
        for key in ("model", "tokens", *(each.name for each in fields(FeatureSettings))):
            if settings.plain(getattr(config, key)) != settings.plain(getattr(before, key)):
                raise UsageError(f"--init keeps the `{key}` of {init}, but the config changes it")
        return cls(config, start.features, start, **how)

    def reading(self, options: ReadOptions) -> ReadOptions:
        """These options, with what training needs of its input."""
        self.features.check_columns(options.columns or ())
        plain = self.config.named_scheme is PLAIN or (self.start and self.start.scheme.plain)
        return replace(
            options,
            labels="partial",
            scheme=PLAIN if plain else options.scheme,
            needs=self.features.columns,
            chars=self.config.tokens == "chars",
            batch_bytes=16 << 20,
        )

    def read(self, paths: Sequence[str], dev: str | None, options: ReadOptions) -> Data:
        options = self.reading(options)
        train = Stream(paths, options)
        corpus = train.whole()
        if not len(corpus):
            raise DataError(f"{', '.join(paths) or '<stdin>'}: no tokens to train on")
        return Data(
            corpus, Stream([dev], options).whole() if dev else None, train.scheme, train.columns
        )

    def fit(self, data: Data) -> Tagger:
        config, corpus = self.config, data.train
        model = models.named(config.model)
        self._check(data, model.ABILITIES)
        learned, written = self._schemes(data.scheme, model.SCHEME)
        types = {
            *corpus.labelled.present_types(),
            *(self.start.tag_set.type_names if self.start else ()),
        }
        if not types:
            self.report.note(
                "warning: the training data holds no entities, so the model will find none"
            )
        training = Training(
            corpus,
            TagSet(learned, sorted(types)),
            self.features,
            config.select,
            config.seed,
            data.dev,
            self.start.scorer if self.start else None,
            self.jobs,
            self.progress,
            self.report,
        )
        tagger = Tagger(
            str(config.model),
            model.fit(training, config.params),
            self.features,
            Tokenizer.learn(corpus, config.tokens == "chars"),
            written,
            settings.plain(config),
            _summary(corpus),
            (data.columns or ()) if self.features.columns else (),
        )
        if data.dev is None or tagger.scorer.probability == "none":
            return tagger
        found = tagger.predict(data.dev, Decoding(confidence=True)).spans
        assert found.confidence is not None
        scaling = calibration.fit(found.confidence, found.found_in(data.dev.labelled))
        return replace(tagger, calibration=scaling)

    def _check(self, data: Data, abilities: frozenset[str]) -> None:
        name = self.config.model
        if self.start and "continue" not in abilities:
            raise UsageError(
                f"the {name} model cannot continue from another; train it on all the data"
            )
        for corpus, may_be_partial in ((data.train, "partial" in abilities), (data.dev, False)):
            if corpus is not None and corpus.roles is not None and not may_be_partial:
                where = corpus.where(int((corpus.roles & UNKNOWN).argmax()))
                if corpus is data.dev:
                    raise DataError(f"{where}: dev data is scored, so it cannot hold the tag `?`")
                raise DataError(
                    f"{where}: the {name} model cannot learn from the tag `?`; a crf can"
                )
        if data.dev is not None and not len(data.dev):
            raise DataError("the dev data is empty")

    def _schemes(self, in_file: Scheme | None, suits_model: Scheme) -> tuple[Scheme, Scheme]:
        """The scheme to learn in, and the one to write."""
        named = self.config.named_scheme
        if named and in_file and named.plain != in_file.plain:
            raise UsageError(
                f"the config's scheme {named.name} does not fit data in the scheme {in_file.name}"
            )
        if self.start:
            return self.start.tag_set.scheme, named or self.start.scheme
        if named or in_file is PLAIN:
            return named or PLAIN, named or PLAIN
        return suits_model, in_file or BIO


def _summary(corpus: Corpus) -> State:
    """What was learned from. It names no file, so the same data gives the same model."""
    spans = corpus.labelled
    types = spans.present_types()
    parts = (
        corpus.tokens.words.hashes()[corpus.tokens.ids],
        corpus.sentences,
        spans.starts,
        spans.ends,
        spans.types_in(types),
    )
    checksum = 0
    for part in parts:
        checksum = zlib.crc32(part.data, checksum)
    return {
        "documents": len(corpus.documents()) - 1,
        "sentences": len(corpus.places),
        "tokens": len(corpus),
        "entities": dict(zip(types, np.bincount(parts[-1]).tolist(), strict=True)),
        "checksum": f"{checksum:08x}",
    }
