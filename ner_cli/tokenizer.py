"""Cutting raw text into sentences and tokens the way a model's training data was cut."""

from dataclasses import dataclass
from typing import Self

from ner_cli import stored
from ner_cli.corpus import Corpus
from ner_cli.stored import State


@dataclass(frozen=True)
class Tokenizer:
    chars: bool = False  # the config asked for `tokens: chars`

    @classmethod
    def learn(cls, corpus: Corpus, chars: bool) -> Self:
        return cls(chars)

    def state(self) -> State:
        return {"chars": self.chars}

    @classmethod
    def load(cls, state: State) -> Self:
        return cls(stored.value(state, "chars", bool))
