"""Slow and obvious twins of the schemes and the decoder, written from their definitions."""

from functools import cache
from itertools import product

import numpy as np

# When a scheme marks an entity's first token and its last, and its letters for I, B, E and S.
DEFINITIONS = {
    "io": ("never", "never", "I"),
    "bio": ("always", "never", "IB"),
    "iob1": ("touching", "never", "IB"),
    "ioe2": ("never", "always", "I-E"),
    "ioe1": ("never", "touching", "I-E"),
    "bioes": ("always", "always", "IBES"),
    "bilou": ("always", "always", "IBLU"),
    "bmes": ("always", "always", "MBES"),
}


def span_sets(n, types, start=0):
    """Every way to lay entities over n tokens."""
    if start == n:
        yield ()
        return
    yield from span_sets(n, types, start + 1)
    for end, name in product(range(start + 1, n + 1), types):
        for rest in span_sets(n, types, end):
            yield ((start, end, name), *rest)


def spelled(spans, n, scheme):
    if scheme == "none":
        return tuple(name for *_, name in spans)
    first, last, letters = DEFINITIONS[scheme]
    tags = ["O"] * n
    for start, end, name in spans:
        left = any(e == start and other == name for _, e, other in spans)
        right = any(s == end and other == name for s, _, other in spans)
        for t in range(start, end):
            opens = t == start and (first == "always" or (first == "touching" and left))
            closes = t == end - 1 and (last == "always" or (last == "touching" and right))
            tags[t] = f"{letters[opens + 2 * closes]}-{name}"
    return tuple(tags)


@cache
def labellings(n, types, scheme):
    """Each tag sequence that the scheme can write, with the spans that it stands for."""
    if scheme == "none":
        every = product(types, repeat=n)
        return {tags: tuple((t, t + 1, name) for t, name in enumerate(tags)) for tags in every}
    fewest_last = sorted(span_sets(n, types), key=len, reverse=True)  # IO joins those that touch
    return {spelled(spans, n, scheme): spans for spans in fewest_last}


def every_path(tag_set, n):
    """The legal paths [paths, n], and the spans of each."""
    found = labellings(n, tag_set.type_names, tag_set.scheme.name)
    numbers = {name: k for k, name in enumerate(tag_set.names)}
    return np.array([[numbers[tag] for tag in tags] for tags in found]), list(found.values())


def path_scores(paths, states, transitions, edges=None):
    """From states [n, K], transitions [K + 1, K + 1] and edges [n, K + 1, K], or wider ones."""
    tokens, edge = np.arange(paths.shape[1]), len(transitions) - 1
    before = np.hstack([np.full((len(paths), 1), edge), paths[:, :-1]])
    steps = states[tokens, paths].astype(float) + transitions[before, paths]
    if edges is not None:
        steps += edges[tokens, before, paths]
    return steps.sum(1) + transitions[paths[:, -1], edge]


def log_sum(scores):
    return np.logaddexp.reduce(scores)


def keeps(spans, given, n, scheme):
    """Whether these spans would be written with the given tags, wherever those are not `?`."""
    return all(
        want in ("?", tag) for want, tag in zip(given, spelled(spans, n, scheme), strict=True)
    )
