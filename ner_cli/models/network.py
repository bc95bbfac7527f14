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


def by_template(view: View, templates: list[Template]) -> list[tuple[np.ndarray, np.ndarray]]:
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
        parts = by_template(view, templates)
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

    def moved(self, columns: np.ndarray, width: int) -> "Network":
        """With the score of tag j in columns[j], of rows that are `width` wide."""
        first = np.zeros((len(self.first), width + len(self.second)), np.float32)
        first[:, columns] = self.first[:, : len(columns)]
        first[:, width:] = self.first[:, self.second.shape[1] :]
        second = np.zeros((len(self.second), width), np.float32)
        second[:, columns] = self.second[:, : len(columns)]
        return Network(first, second)

    @classmethod
    def mean(cls, networks: list["Network"], alike: bool) -> Self:
        """One that scores as the mean of these: with all their hidden units, unless these are
        `alike` for having started from the same weights."""
        first = np.mean([network.first for network in networks], 0)
        second = np.mean([network.second for network in networks], 0)
        if not alike:
            width = second.shape[1]
            first = np.hstack([first[:, :width], *(each.first[:, width:] for each in networks)])
            second = np.vstack([each.second for each in networks]) / np.float32(len(networks))
        return cls(first, second)

    def state(self) -> State:
        return {"first": stored.narrow(self.first), "second": stored.narrow(self.second)}

    @classmethod
    def load(cls, state: State, features: Features, width: int) -> Self:
        continuous = [template for template in features.templates if template.continuous]
        size = sum(
            table.shape[1] for table, _ in by_template(features.view(Corpus.of([])), continuous)
        )
        second = stored.array(state, "second", np.float32, None, width)
        stored.require(len(second) % 8 == 0, "the hidden layer is not a multiple of 8 wide")
        return cls(stored.array(state, "first", np.float32, size, width + len(second)), second)


@dataclass(frozen=True, eq=False)
class Inputs:
    """The continuous features of a training corpus. One learning rate must suit them all, so
    each template's numbers are scaled to a mean square of 1 while the weights are learned."""

    numbers: np.ndarray  # every table, end to end
    places: np.ndarray  # int64 [tokens, templates]: where each token's row starts
    sizes: np.ndarray  # by template
    local: int  # how many templates come before those that read the document
    scales: np.ndarray  # by input

    @classmethod
    def of(cls, view: View, templates: list[Template], training_tokens: int) -> Self:
        tables, places, scales, size = [], [], [], 0
        for table, rows in by_template(view, templates):
            squares = np.square(table, dtype=np.float64).mean(1)[rows[:training_tokens]]
            scale = np.float32(squares[squares > 0].mean() ** -0.5 if squares.any() else 1)
            tables.append(table * scale)
            places.append(size + rows * np.int64(table.shape[1]))
            scales.append(scale)
            size += table.size
        sizes = np.array([table.shape[1] for table in tables], np.int32)
        local = sum(not template.from_document for template in templates)
        return cls(
            np.concatenate(tables, None),
            np.stack(places, 1),
            sizes,
            local,
            np.repeat(scales, sizes),
        )

    def learner(self, start: Network, longest: int, rate: float, dropout: float) -> kernel.Network:
        first, second = start.first / self.scales[:, None], start.second.copy()
        return kernel.Network(
            self.numbers, self.places, self.sizes, self.local, first, second, longest, rate, dropout
        )

    def learned(self, network: kernel.Network) -> Network:
        first, second = network.weights()
        return Network(first * self.scales[:, None], second.copy())
