"""Every command with every model and format, on tiny and large input, to find the worst gaps."""

import shutil
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks import columns, measure
from benchmarks.columns import Sentence
from benchmarks.measure import ROOT, Command, Cost, ner
from benchmarks.report import Report, at_most
from benchmarks.workload import CONLL, Workload

_LABELLED = ("conll", "conllu", "jsonl", "brat")
_UNLABELLED = ("text", "lines", "tokens")
_SHOWN = ("inline", "html")
_PRESETS = sorted(
    (path.stem for path in (ROOT / "configs").glob("*.yaml")), key=lambda name: name != "baseline"
)
_SLOW = 2.0  # seconds; past this the model hides the format, so it is timed on columns only
_WORST = 15


def _retyped(sentences: Sequence[Sentence], types: int) -> list[Sentence]:
    """The four types, each split by a hash of the entity's last word, so that it can be learned."""
    if types == 4:
        return list(sentences)

    def tags_of(tokens: list[str], tags: list[str]) -> list[str]:
        entities = [
            (start, end, f"{kind}{zlib.crc32(tokens[end - 1].encode()) % (types // 4)}")
            for start, end, kind in columns.spans(tags)
        ]
        return columns.encode(entities, len(tags))

    return [(tokens, tags_of(tokens, tags)) for tokens, tags in sentences]


@dataclass
class _Sweep:
    """The runs for one number of entity types."""

    work: Workload
    report: Report
    types: int
    costs: dict[tuple[str, str, str], Cost] = field(default_factory=dict)  # by size, job and format

    def path(self, name: str) -> Path:
        return self.work.folder / f"sweep{self.types}" / name

    def written(self, name: str, text: str) -> Path:
        self.path(name).write_text(text, encoding="utf-8")
        return self.path(name)

    def time(self, size: str, job: str, form: str, command: Command) -> None:
        shutil.rmtree(self.path("out.brat"), ignore_errors=True)
        with self.report.surviving(f"{job}, {form}, {size}, {self.types} types"):
            self.costs[size, job, form] = measure.once(command)

    def to(self, form: str) -> Command:
        return ["--to", form, "-o", self.path(f"out.{form}")]

    def inputs(self, size: str, sentences: Sequence[Sentence]) -> dict[str, Path]:
        paths = {"conll": self.written(f"{size}.conll", columns.text(sentences))}
        for form in _LABELLED[1:]:
            paths[form] = self.path(f"{size}.{form}")
            self.time(
                size,
                "convert from conll to",
                form,
                ner("convert", paths["conll"], "--to", form, "-o", paths[form]),
            )
        lines = [" ".join(tokens) + "\n" for tokens, _ in sentences if tokens != [columns.MARKER]]
        return paths | dict.fromkeys(_UNLABELLED, self.written(f"{size}.txt", "".join(lines)))

    def run(self, sizes: dict[str, list[Sentence]]) -> None:
        shutil.rmtree(self.path(""), ignore_errors=True)
        self.path("").mkdir()
        train = _retyped(self.work.sentences(CONLL, "dev"), self.types)
        train_path = self.written("train.conll", columns.text(train))
        models = {preset: self.path(f"{preset}.ner") for preset in _PRESETS}
        for preset, model in models.items():
            command = ner("train", train_path, "-c", preset, "-o", model, "-q")
            self.time("training", f"train -c {preset}", "conll", command)
            if model.exists():
                self.time("training", f"inspect {preset}.ner", "conll", ner("inspect", model))
        command = ner("compare", train_path, "--test", train_path, "-c", "hmm", "-c", "baseline")
        self.time("training", "compare -c hmm -c baseline", "conll", command)
        for size, sentences in sizes.items():
            inputs = self.inputs(size, _retyped(sentences, self.types))
            self.without_model(size, inputs)
            for preset, model in models.items():
                if model.exists():
                    self.with_model(size, inputs, preset, model)

    def without_model(self, size: str, inputs: dict[str, Path]) -> None:
        for form in ("conll", *_SHOWN):
            command = ner("convert", inputs["conll"], "--scheme", "bioes", *self.to(form))
            self.time(size, "convert from conll to", form, command)
        for form in _LABELLED:
            given: Command = [inputs[form], "--from", form]
            self.time(
                size, "convert to conll from", form, ner("convert", *given, *self.to("conll"))
            )
            self.time(size, "eval GOLD PREDICTED", form, ner("eval", inputs[form], *given))
            self.time(size, "inspect CORPUS", form, ner("inspect", *given))

    def with_model(self, size: str, inputs: dict[str, Path], preset: str, model: Path) -> None:
        job = f"tag -m {preset}"
        for form in (*_LABELLED, *_UNLABELLED, *_SHOWN):
            read = "text" if form in _SHOWN else form
            written = self.to("jsonl" if form in _UNLABELLED else form)
            self.time(
                size, job, form, ner("tag", "-m", model, inputs[read], "--from", read, *written)
            )
            on_columns = self.costs.get((size, job, "conll"))
            if on_columns is None or on_columns.seconds > _SLOW:
                return
        self.time(size, f"eval -m {preset}", "conll", ner("eval", inputs["conll"], "-m", model))

    def show(self, size: str, title: str) -> None:
        costs = {key[1:]: cost for key, cost in self.costs.items() if key[0] == size}
        forms = [f for f in (*_LABELLED, *_UNLABELLED, *_SHOWN) if any(f == k[1] for k in costs)]
        rows = []
        for job in sorted({job for job, _ in costs}):
            found = [costs.get((job, form)) for form in forms]
            peak = max(cost.megabytes for cost in found if cost)
            rows.append(
                [f"`{job}`", *(f"{c.seconds:.2f}" if c else "" for c in found), f"{peak:.0f}"]
            )
        self.report.table(f"Seconds, {title}, {self.types} types", ["Job", *forms, "Peak MB"], rows)


def sweep(work: Workload, report: Report) -> None:
    """Every command, model and format, with 4 and 60 entity types."""
    large = work.everything([CONLL, "conll02-es"])
    one = next(each for each in work.gold(CONLL, "test") if columns.spans(each[1]))
    sizes = {"one sentence": [one], "large": large}
    trained_on = sum(len(tokens) for tokens, _ in work.gold(CONLL, "dev"))
    titles = {
        "training": f"models of {trained_on:,} tokens",
        "one sentence": "one sentence",
        "large": f"{sum(len(tokens) for tokens, _ in large):,} tokens",
    }
    report.say(f"A model that takes over {_SLOW:g} s on columns is not timed on other formats.")
    costs: dict[tuple[str, str, str, int], Cost] = {}
    for types in (4, 60):
        part = _Sweep(work, report, types)
        part.run(sizes)
        for size, title in titles.items():
            part.show(size, title)
        costs |= {(*key, types): cost for key, cost in part.costs.items()}
    for size in sizes:
        runs = {key[1:]: cost for key, cost in costs.items() if key[0] == size}
        usual = runs.get(("tag -m baseline", "conll", 4))
        if usual is None:
            continue
        rows = [
            [
                f"`{job}`, {form}, {types} types",
                f"{cost.seconds:.2f}",
                f"{cost.seconds / usual.seconds:.1f}x",
                *at_most(cost.megabytes, 250, "{:.0f} MB"),
            ]
            for (job, form, types), cost in sorted(runs.items(), key=lambda run: -run[1].seconds)
        ]
        worst = rows[:_WORST] + [row for row in rows[_WORST:] if row[-1] != "met"]
        header = ["Job", "Seconds", "Against `tag -m baseline`, conll, 4 types", "Memory"]
        report.table(f"The worst gaps, {titles[size]}", [*header, "Target", "Verdict"], worst)
