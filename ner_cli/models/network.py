"""The weights of continuous features; kernels/dense.py has the equations."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from ner_cli import stored
from ner_cli.corpus import Corpus
from ner_cli.features import Features
from ner_cli.features.templates import Template
from ner_cli.features.view import View
from ner_cli.kernels import dense as kernel
from ner_cli.kernels.linear import sum_rows
from ner_cli.stored import State
from ner_cli.strings import offsets_of


def inputs(view: View, templates: list[Template]) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each continuous template: a table of numbers, and the row that each token takes."""
    found = []
    for template in templates:
        table, rows = view.numbers(template.parts[0].attribute), view.rows(template.parts[0])
        found.append(view.mentions.means(table, rows) if template.mentions else (table, rows))
    return found


@dataclass(frozen=True, eq=False)
class Network:
    first: np.ndarray  # float32 [inputs, width + hidden]; the templates' inputs follow each other
    second: np.ndarray  # float32 [hidden, width]

    def adder(self, view: View, templates: list[Template]) -> Callable[[int, np.ndarray], None]:
        """A function that adds to the scores of the tokens from a given one on.

        The first layer is applied once per distinct word and offset.
        """
        parts = inputs(view, templates)
        bases = offsets_of([len(table) for table, _ in parts])
        columns = offsets_of([table.shape[1] for table, _ in parts])
        folded = np.zeros((bases[-1], self.first.shape[1]), np.float32)
        for k, (table, _) in enumerate(parts):
            kernel.add_product(table, self.first[columns[k] :], folded[bases[k] :])
        rows = np.stack([rows for _, rows in parts]) + bases[:-1, None]
        width = self.second.shape[1]

        def add(start: int, scores: np.ndarray) -> None:
            for at in range(0, len(scores), 1024):
                out = scores[at : at + 1024]
                z = np.empty((len(out), self.first.shape[1]), np.float32)
                sum_rows(folded, rows, start + at, z)
                out += z[:, :width]
                kernel.add_product(np.maximum(z[:, width:], 0), self.second, out)

        return add

    def state(self) -> State:
        return {"first": stored.narrow(self.first), "second": stored.narrow(self.second)}

    @classmethod
    def load(cls, state: State, features: Features, width: int) -> Self:
        continuous = [template for template in features.templates if template.continuous]
        size = sum(table.shape[1] for table, _ in inputs(features.view(Corpus.of([])), continuous))
        second = stored.array(state, "second", np.float32, None, width)
        stored.require(len(second) % 8 == 0, "the hidden layer is not a multiple of 8 wide")
        return cls(stored.array(state, "first", np.float32, size, width + len(second)), second)
