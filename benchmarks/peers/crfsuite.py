"""The reference CRF: `train TRAIN MODEL`, or `tag MODEL INPUT OUTPUT`."""

import sys

import pycrfsuite

from benchmarks import columns
from benchmarks.peers.features import features


def train(corpus: str, model: str) -> None:
    settings = {"c1": 0.1, "c2": 0.1, "max_iterations": 100, "feature.possible_transitions": True}
    trainer = pycrfsuite.Trainer("lbfgs", settings, verbose=False)
    for tokens, tags in columns.recoded(columns.read(corpus), bioes=True):
        trainer.append(features(tokens), tags)
    trainer.train(model)


def tag(model: str, corpus: str, output: str) -> None:
    tagger = pycrfsuite.Tagger()
    tagger.open(model)
    with open(output, "w", encoding="utf-8") as out:
        for rows in columns.rows(corpus):
            tokens = [row[0] for row in rows]
            out.write(columns.text([(tokens, tagger.tag(features(tokens)))]))


if __name__ == "__main__":
    if sys.argv[1] == "train":
        train(*sys.argv[2:])
    else:
        tag(*sys.argv[2:])
