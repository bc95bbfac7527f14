"""What the rest of a passage says about a token.

Only other sentences count, so a sentence that stands alone has none of these features. Training
leaves them out of some sentences, which then look exactly like that.
"""

from functools import cached_property

import numpy as np

from ner_cli.corpus import Corpus
from ner_cli.kernels import keys as kernel
from ner_cli.strings import Column, Strings

MENTIONS = 4  # the nearest other mentions that a template is read at


class Mentions:
    def __init__(self, corpus: Corpus, lower: Column, shape: Column) -> None:
        self._corpus = corpus
        self._groups = lower.words.intern()
        self._shapes = shape.words
        first = np.frombuffer(bytes(shape.words.data) + b" ", np.uint8)[shape.words.starts]
        self._capitalised = (first == ord("X")) & (shape.words.ends > shape.words.starts)

    def _nearest(self, words: np.ndarray) -> np.ndarray:
        """[tokens, MENTIONS] among the chosen words, matched whatever their case; -1 for none."""
        corpus = self._corpus
        groups = np.where(words, self._groups.ids, -1).take(corpus.tokens.ids)
        count = len(self._groups.words)
        return kernel.other_mentions(groups, count, corpus.sentences, corpus.passages(), MENTIONS)

    @cached_property
    def others(self) -> np.ndarray:
        """[tokens, MENTIONS]: each capitalised token's other capitalised mentions; -1 for none."""
        return self._nearest(self._capitalised)

    def between(self, start: int, end: int) -> tuple[np.ndarray, np.ndarray]:
        """Those rows of `others` as pairs: a token, counted from `start`, and a mention of it."""
        flat = self.others[start:end].ravel()
        found = np.flatnonzero(flat >= 0)
        return (found // MENTIONS).astype(np.int32), flat[found]

    def means(self, table: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Numbers averaged over each token's other mentions, as a table and a row per token."""
        tokens = np.flatnonzero(self.others[:, 0] >= 0)
        others = self.others[tokens]
        means = np.zeros((len(tokens) + 1, table.shape[1]), np.float32)
        for mention in others.T:  # the table's last row is zero
            means[1:] += table[np.where(mention < 0, -1, rows[mention])]
        means[1:] /= (others >= 0).sum(1, np.float32, keepdims=True)
        row_of = np.zeros(len(rows), np.int32)
        row_of[tokens] = np.arange(1, len(means))
        return means, row_of

    def casing(self) -> Column:
        """How a capitalised word is written elsewhere: in lower case, capitalised, or both."""
        corpus = self._corpus
        capitalised = self._capitalised.take(corpus.tokens.ids)
        tokens = np.flatnonzero(capitalised)
        has_capital = np.zeros(len(self._groups.words), bool)
        has_capital[self._groups.ids[self._capitalised]] = True
        others = self._nearest(has_capital[self._groups.ids])[tokens]
        # A capital at the start of a sentence says nothing.
        kinds = np.append(np.where(capitalised, 2, 1), 0).astype(np.int32)
        kinds[corpus.sentences[:-1]] &= 1
        ids = np.zeros(len(corpus), np.int32)
        ids[tokens] = np.bitwise_or.reduce(kinds[others], axis=1)
        return Column(ids, Strings.of(["", "lower", "capital", "both"]))
