"""The NLTK and scikit-learn peers of the other presets: `PRESET TRAIN TEST OUTPUT`."""

import sys
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks import columns
from benchmarks.columns import Sentence
from benchmarks.peers.features import features


def hmm(train: list[Sentence], test: list[list[str]]) -> list[list[str]]:
    from nltk.probability import WittenBellProbDist
    from nltk.tag.hmm import HiddenMarkovModelTrainer

    tagger = HiddenMarkovModelTrainer().train_supervised(
        [list(zip(*sentence, strict=True)) for sentence in train],
        estimator=lambda counts, bins: WittenBellProbDist(counts, bins + 1),
    )
    return [tagger.best_path(tokens) for tokens in test]


def _classifier(preset: str) -> Any:
    """Only the module that is needed is imported, since the import is timed too."""
    if preset == "nb":
        from sklearn.naive_bayes import MultinomialNB

        return MultinomialNB(alpha=0.03)
    if preset == "svm":
        from sklearn.svm import LinearSVC

        return LinearSVC(C=0.3, random_state=0)
    if preset == "maxent":
        from sklearn.linear_model import LogisticRegression

        return LogisticRegression(C=10, max_iter=100)
    if preset == "tree":
        from sklearn.tree import DecisionTreeClassifier

        return DecisionTreeClassifier(random_state=0)
    from sklearn.neighbors import KNeighborsClassifier

    return KNeighborsClassifier(5, metric="cosine", weights="distance")


def classify(preset: str, train: list[Sentence], test: list[list[str]]) -> list[list[str]]:
    from sklearn.feature_extraction.text import CountVectorizer

    vectorizer = CountVectorizer(analyzer=lambda ready: ready, dtype=float)
    seen = vectorizer.fit_transform(row for tokens, _ in train for row in features(tokens))
    model = _classifier(preset).fit(seen, [tag for _, tags in train for tag in tags])
    unseen = vectorizer.transform(row for tokens in test for row in features(tokens))
    guesses = iter(model.predict(unseen).tolist())
    return [list(islice(guesses, len(tokens))) for tokens in test]


def main(preset: str, train_path: str, test_path: str, output: str) -> None:
    train, test = columns.read(train_path), [tokens for tokens, _ in columns.read(test_path)]
    tags = hmm(train, test) if preset == "hmm" else classify(preset, train, test)
    Path(output).write_text(columns.text(zip(test, tags, strict=True)), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
