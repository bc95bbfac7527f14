"""The reference CRF's accuracy, which is slow to get and changes only with its script."""

import hashlib
from importlib.metadata import version
from pathlib import Path

from benchmarks import measure
from benchmarks.measure import ROOT, Command, peer
from benchmarks.workload import Workload, output_of

_SCRIPT = ("columns.py", "peers/features.py", "peers/crfsuite.py")


def training(work: Workload, corpus: str, model: Path) -> Command:
    return peer("crfsuite", "train", work.lone(corpus, "train"), model)


def f1(work: Workload, corpus: str, model: Path | None = None) -> float:
    """On the test split. It is remembered for this script, library and data."""
    test = work.lone(corpus, "test")
    digest = hashlib.sha256(version("python-crfsuite").encode())
    for path in (
        *(ROOT / "benchmarks" / name for name in _SCRIPT),
        work.lone(corpus, "train"),
        test,
    ):
        digest.update(path.read_bytes())
    kept = work.folder / "reference" / f"{corpus}.{digest.hexdigest()[:16]}"
    if model or not kept.exists():
        if model is None:
            model = work.folder / f"{corpus}.crfsuite"
            measure.once(training(work, corpus, model))
        measure.once(peer("crfsuite", "tag", model, test, output_of(model)))
        kept.parent.mkdir(exist_ok=True)
        kept.write_text(str(work.f1(corpus, "test", output_of(model))))
    return float(kept.read_text())
