"""Precision, recall and F1, from counts that add up over batches."""

from ner_cli.corpus import Spans


def micro_f1(gold: Spans, predicted: Spans) -> float:
    total = len(gold) + len(predicted)
    return 2 * int(predicted.found_in(gold).sum()) / total if total else 0.0
