"""Training linear weights sentence by sentence, with averaging and a choice made on dev."""

import math
from dataclasses import dataclass

import numpy as np

from ner_cli import chain, memory, parallel
from ner_cli.corpus import Corpus
from ner_cli.errors import UsageError
from ner_cli.evaluation.scores import micro_f1
from ner_cli.features.design import Design
from ner_cli.kernels import dense
from ner_cli.kernels.chain import Lattice
from ner_cli.kernels.learner import Learner, Table
from ner_cli.models import network
from ner_cli.models.base import Training
from ner_cli.models.linear import LinearScorer, kinds, strongest
from ner_cli.models.weights import Weights
from ner_cli.settings import setting

_LONGEST = 400  # tokens in one step; a longer sentence is learned in pieces
_SLICE = 4096  # steps between two looks at the progress bar and at Ctrl-C


@dataclass(frozen=True)
class Params:
    epochs: int | None = setting(None, "passes over the data; null gives small corpora more", 1)
    effort: float = setting(1.0, "scales the number of passes that null gives", 0.01, 1000)
    rate: float = setting(0.1, "AdaGrad's learning rate", 1e-6, 100)
    l1: float = setting(0.0, "weight of the L1 penalty", 0)
    l2: float = setting(0.0, "weight of the L2 penalty", 0)
    dropout: float = setting(0.2, "chance that a step leaves out a feature", 0, 0.9)
    document_dropout: float = setting(0.2, "chance that a step sees its sentence alone", 0, 1)
    margin: float = setting(3.0, "score by which a right tag should beat a wrong one", 0, 50)
    recall: float = setting(0.0, "further margin against missing an entity", -50, 50)
    tolerance: float = setting(0.02, "a token with a smaller gradient is not learned from", 0, 0.5)
    members: int = setting(1, "runs in different orders, trained side by side and averaged", 1, 64)
    max_weights: int | None = setting(None, "keep only this many of the largest weights", 1)
    hidden: int = setting(0, "hidden units over the continuous features", 0, 1024)
    dense_rate: float = setting(0.02, "learning rate for continuous features", 1e-6, 100)
    dense_dropout: float = setting(0.0, "dropout for continuous features", 0, 0.9)
    avg: float = setting(2.0, "")


def uniform(count: int, *seeds: int) -> np.ndarray:
    """Numbers in [0, 1) by SplitMix64: the same in every NumPy, and no numpy.random to import."""
    state = np.arange(1, count + 1, dtype=np.uint64)
    for seed in seeds:
        state = (state + np.uint64(seed)) * np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ state >> 30) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ state >> 27) * np.uint64(0x94D049BB133111EB)
        state ^= state >> 31
    return (state >> 11) / 2**53


def _pieces(corpus: Corpus) -> np.ndarray:
    """Sentence offsets, with long sentences cut between entities."""
    if np.diff(corpus.sentences).max() <= _LONGEST:
        return corpus.sentences
    long = np.flatnonzero(np.diff(corpus.sentences) > _LONGEST)
    cuts = np.concatenate([np.arange(*corpus.sentences[s : s + 2], _LONGEST // 2) for s in long])
    spans = corpus.labelled
    if len(spans):
        around = np.searchsorted(spans.starts, cuts).clip(1) - 1
        inside = (spans.starts[around] < cuts) & (cuts < spans.ends[around])
        cuts[inside] = spans.starts[around[inside]]
    return np.union1d(corpus.sentences, cuts).astype(np.int32)


class Problem:
    """What all the learners of one training share. The dev tokens follow the training tokens."""

    def __init__(self, training: Training, params: Params) -> None:
        self.training, self.params = training, params
        self.tag_set = tag_set = training.tag_set
        self.width = chain.padded(len(tag_set))
        corpus = training.corpus
        self.view = view = training.features.view(
            Corpus.join([corpus, training.dev]) if training.dev else corpus
        )
        state_templates, edge_templates, continuous = kinds(training.features)
        self.states = training.design(view, state_templates)
        self.edges = training.design(view, edge_templates) if edge_templates else None
        self.inputs = network.inputs(view, continuous)
        self.local_inputs = sum(not template.from_document for template in continuous)
        cells = len(self.states) + (len(self.edges) * (len(tag_set) + 1) if self.edges else 0)
        memory.require(
            4 * cells * self.width * (2 * params.members + 1), "the weights of these templates"
        )
        self.pieces = _pieces(corpus)
        self.longest = int(np.diff(self.pieces).max())
        self.labels, self.allowed = chain.allowed_tags(corpus, tag_set)
        wrong = self.allowed < 0
        self.costs = (params.margin * wrong).astype(np.float32)
        if not tag_set.scheme.plain:
            self.costs[:, 0] += params.recall * wrong[:, 0]

    def learner(self, member: int) -> Learner:
        params, k = self.params, len(self.tag_set)
        states = Table(
            self.states.ids, self.states.local_slots, len(self.states), self.width, self.longest
        )
        edges = self.edges and Table(
            self.edges.ids,
            self.edges.local_slots,
            len(self.edges),
            (k + 1) * self.width,
            self.longest,
        )
        seed = int(uniform(1, self.training.seed, member)[0] * 2**53)
        lattice = Lattice(chain.only_legal(self.tag_set))
        learner = Learner(
            lattice, states, edges, self._network(), self.labels, self.allowed, self.costs, seed
        )
        learner.rate, learner.tolerance, learner.dropout = (
            params.rate,
            params.tolerance,
            params.dropout,
        )
        return learner

    def _network(self) -> dense.Network | None:
        if not self.inputs:
            return None
        tables = [table for table, _ in self.inputs]
        sizes = np.array([table.shape[1] for table in tables], np.int32)
        bases = np.cumsum([0] + [table.size for table in tables])
        places = np.stack(
            [
                rows * np.int64(size) + base
                for (_, rows), size, base in zip(self.inputs, sizes, bases, strict=False)
            ],
            1,
        )
        hidden = -(-self.params.hidden // 8) * 8
        first = np.zeros((sizes.sum(), self.width + hidden), np.float32)
        noise = 2 * uniform(len(first) * hidden, self.training.seed).reshape(len(first), hidden) - 1
        first[:, self.width :] = noise * math.sqrt(3 / len(first))
        second = np.zeros((hidden, self.width), np.float32)
        net = dense.Network(
            np.concatenate(tables, axis=None),
            places,
            sizes,
            self.local_inputs,
            first,
            second,
            self.longest,
        )
        net.rate, net.dropout = self.params.dense_rate, self.params.dense_dropout
        return net


def _dense_parts(learner: Learner) -> list[np.ndarray]:
    net = learner.network
    return [
        np.asarray(part)
        for part in ([learner.transitions] + ([net.first, net.second] if net else []))
    ]


def _tables(learner: Learner) -> list[Table]:
    return [learner.states] + ([learner.edges] if learner.edges else [])


def _blend(mean: Learner, members: list[Learner], share: float) -> None:
    """mean = (1 - share) * mean + share * the members' average."""
    for k, table in enumerate(_tables(mean)):
        np.asarray(table.weights)[: table.used] *= 1 - share
        for member in members:
            table.absorb(_tables(member)[k], share / len(members))
    for k, part in enumerate(_dense_parts(mean)):
        live = np.isfinite(part)
        average = sum(_dense_parts(member)[k][live] for member in members) / len(members)
        part[live] += share * (average - part[live])


def _snapshot(table: Table, of: Design) -> tuple[np.ndarray, np.ndarray]:
    keys = np.zeros(table.used, np.uint64)
    keys[np.asarray(table.row_of)] = of.keys
    keys[0] = 0
    return keys, np.asarray(table.weights)[: table.used].copy()


def fit(training: Training, params: Params) -> LinearScorer:
    if not training.features.templates:
        raise UsageError("the config gives no features")
    problem = Problem(training, params)
    corpus, dev, k = training.corpus, training.dev, len(training.tag_set)
    members = [problem.learner(member) for member in range(params.members)]
    mean = problem.learner(0)
    epochs = params.epochs or max(
        round(params.effort * min(30, 4 * (200_000 / len(corpus)) ** 0.5)), 2
    )
    starts, ends = problem.pieces[:-1], problem.pieces[1:]

    def dev_scores(start: int, end: int) -> tuple[np.ndarray, np.ndarray | None]:
        scores = np.empty((end - start, problem.width), np.float32)
        edges = (
            np.empty((end - start, (k + 1) * problem.width), np.float32) if problem.edges else None
        )
        mean.scores_of(len(corpus) + start, scores, edges)
        return scores, edges

    best_f1 = -1.0
    for epoch in range(1, epochs + 1):

        def run(member: int, epoch: int = epoch) -> float:
            learner = members[member]
            order = np.argsort(uniform(len(starts), training.seed, member, epoch), kind="stable")
            alone = uniform(len(starts), training.seed, member, epoch, 0) < params.document_dropout
            loss = 0.0
            for at in range(0, len(order), _SLICE):
                steps = order[at : at + _SLICE]
                loss += learner.learn(starts[steps], ends[steps], alone[steps].view(np.uint8))
                if member == 0:
                    training.progress.advance((epoch - 1 + (at + len(steps)) / len(order)) / epochs)
            for table in _tables(learner) if params.l1 or params.l2 else ():
                table.regularise(params.rate, params.l1, params.l2)
            return loss

        loss = sum(parallel.mapped(run, range(len(members)), training.jobs)) / len(members)
        _blend(mean, members, min(1, params.avg / (epoch + params.avg - 1)))
        line = f"epoch {epoch}/{epochs}  loss {loss / len(starts):.4f}"
        f1 = epoch
        transitions = np.asarray(mean.transitions)[: k + 1, : k + 1].copy()
        if dev:
            f1 = micro_f1(
                dev.labelled,
                chain.decode(
                    dev, training.tag_set, transitions, dev_scores, chain.Decoding()
                ).spans,
            )
            line += f"  dev F1 {100 * f1:.2f}"
        training.progress.say(line)
        if f1 >= best_f1 and (dev or epoch == epochs):
            best_f1 = f1
            best = (
                transitions,
                [_snapshot(t, d) for t, d in zip(_tables(mean), (problem.states, problem.edges))],
                [p.copy() for p in _dense_parts(mean)[1:]],
            )
    del members
    transitions, tables, dense_parts = best
    weights = [
        Weights.from_table(keys, table, params.max_weights).halved() for keys, table in tables
    ]
    return LinearScorer(
        training.tag_set,
        training.features,
        transitions,
        "conditional",
        weights[0],
        weights[1] if len(weights) > 1 else None,
        network.Network(*dense_parts) if dense_parts else None,
        strongest(weights[0], problem.states, training.tag_set),
    )
