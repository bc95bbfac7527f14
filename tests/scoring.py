"""Random labellings, and slow obvious ways to write and score them."""

import json

WORDS = ["a", "bb", "Oslo", "北", "é", "ccc", "Zoo"]


def random_spans(rng, length, types="XYZ"):
    spans, at = [], 0
    while (at := at + rng.choice([0, 0, 1, 2, 4])) < length:
        end = min(at + rng.choice([1, 1, 2, 3]), length)
        spans.append((at, end, rng.choice(types)))
        at = end
    return spans


def perturbed(rng, spans, length):
    """Some of these spans, with random ones wherever there is room."""
    kept = [span for span in spans if rng.random() < 0.5]
    for start, end, name in random_spans(rng, length, "XYW"):
        if all(end <= a or b <= start for a, b, _ in kept):
            kept.append((start, end, name))
    return sorted(kept)


def random_corpus(rng, sentences):
    """A list of (tokens, gold spans, predicted spans)."""
    corpus = []
    for _ in range(sentences):
        tokens = rng.choices(WORDS, k=rng.randint(1, 12))
        gold = random_spans(rng, len(tokens))
        corpus.append((tokens, gold, perturbed(rng, gold, len(tokens))))
    return corpus


def tags(spans, length, letters="BIIB"):
    """`letters` are for a first, an inner, a last and an only token."""
    written = ["O"] * length
    for start, end, name in spans:
        run = letters[0] + letters[1] * (end - start - 2) + letters[2]
        written[start:end] = [f"{x}-{name}" for x in (run if end - start > 1 else letters[3])]
    return written


def columns(corpus, *sides, letters="BIIB", document=0):
    """A column file of the tokens and these sides: 1 is gold, 2 is predicted."""
    text = ""
    for number, sentence in enumerate(corpus):
        if document and number % document == 0:
            text += "-DOCSTART-" + " O" * len(sides) + "\n\n"
        table = [tags(sentence[side], len(sentence[0]), letters) for side in sides]
        text += "".join(" ".join(row) + "\n" for row in zip(sentence[0], *table, strict=True))
        text += "\n"
    return text


def records(corpus, side):
    """JSONL, with one record a sentence."""
    lines = []
    for sentence in corpus:
        tokens = sentence[0]
        spans = [
            {
                "start": len(" ".join([*tokens[:start], ""])),
                "end": len(" ".join(tokens[:end])),
                "label": name,
            }
            for start, end, name in sentence[side]
        ]
        lines.append(json.dumps({"text": " ".join(tokens), "spans": spans}) + "\n")
    return "".join(lines)


def counts(corpus):
    """Gold, predicted and correct entities."""
    return (
        sum(len(gold) for _, gold, _ in corpus),
        sum(len(predicted) for *_, predicted in corpus),
        sum(len({*gold} & {*predicted}) for _, gold, predicted in corpus),
    )


def f1(corpus):
    gold, predicted, correct = counts(corpus)
    return 2 * correct / (gold + predicted) if correct else 0.0


def counted(scores):
    return scores["gold"], scores["predicted"], scores["correct"]


def as_json(ner, *args, **how):
    return json.loads(ner(*args, "--format", "json", **how).stdout)
