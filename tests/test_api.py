import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from subprocess import check_output

import pytest
from conftest import ROOT

import ner_cli
from benchmarks import columns
from ner_cli import Entity, api


@pytest.fixture(scope="module")
def path(ner, sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("api") / "model.ner"
    ner("train", sample / "en/train.conll", "-o", path)
    return path


@pytest.mark.parametrize("batch", [30, 100_000])
def test_texts_get_what_the_command_gives(ner, path, sample, monkeypatch, batch):
    monkeypatch.setattr(api, "_BATCH", batch)
    texts = [" ".join(tokens) for tokens, _ in columns.read(sample / "en/test.conll")]
    texts += ["", " \n", "😀 I saw\r\nLondon", " ".join(texts)]
    records = "".join(json.dumps({"text": text}) + "\n" for text in texts)
    lines = ner("tag", "-m", path, "--confidence", stdin=records).stdout.splitlines()
    found = ner_cli.load(path).tag_texts(iter(texts), confidence=True)
    for line, entities in zip(lines, found, strict=True):
        for span, entity in zip(json.loads(line)["spans"], entities, strict=True):
            assert entity._asdict() == pytest.approx(span, abs=1e-4)
    assert sum(map(len, found)) > 50


@pytest.mark.parametrize("document", [False, True])
def test_tokens_get_what_the_command_gives(ner, path, sample, write, monkeypatch, document):
    monkeypatch.setattr(api, "_BATCH", 30)
    gold = columns.read(sample / "en/test.conll")
    given = write("in.conll", "-DOCSTART-\tO\n\n" * document + columns.text(gold))
    tagged = columns.read(write("out.conll", ner("tag", "-m", path, given).stdout))
    expected = [[Entity(*span) for span in columns.spans(tags)] for _, tags in tagged]
    sentences = [[], *(tokens for tokens, _ in gold), []]
    assert ner_cli.load(path).tag_tokens(sentences, document=document) == [[], *expected, []]


def test_a_character_model_gives_spans_of_the_given_words(ner, sample, tmp_path):
    ner("train", sample / "zh/train.conll", "--set", "tokens=chars", "-o", tmp_path / "zh.ner")
    model = ner_cli.load(tmp_path / "zh.ner")
    assert model.tag_tokens([["好"], ["我", "明天", "去", "北京"]]) == [[], [Entity(3, 4, "LOC")]]
    assert model.tag("我明天去北京") == [Entity(4, 6, "LOC")]


def test_nothing_in_gives_nothing_out(path):
    model = ner_cli.load(path)
    assert model.tag("") == model.tag_texts([]) == model.tag_tokens([], document=True) == []
    assert model.tag_tokens([[], [""]]) == [[], []]


def test_threads_can_share_a_model(path):
    model = ner_cli.load(path)
    texts = [f"Ada Lovelace{n} was born in London{n}. " * 50 for n in range(60)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model.tag, texts)) == ner_cli.load(path).tag_texts(texts)


def test_mistakes_are_named(ner, path, write):
    model = ner_cli.load(path)
    for wrong in (
        lambda: model.tag_texts("one text"),
        lambda: model.tag(["a", "list"]),
        lambda: model.tag_tokens(["one", "sentence"]),
    ):
        with pytest.raises(TypeError, match=r"goe?s? to tag"):
            wrong()
    for wrong, cause in (
        (lambda: model.tag(None), "item 0 of the texts is None"),
        (lambda: model.tag_texts(["a", float("nan")]), "item 1 of the texts is nan"),
        (lambda: model.tag_tokens([["a", 1]]), "each token must be a str"),
    ):
        with pytest.raises(TypeError, match=cause):
            wrong()
    with pytest.raises(ner_cli.NerError, match="not a whole ner-cli model"):
        ner_cli.load(write("cut.ner", path.read_bytes()[:100]))
    corpus, needy = write("pos.conll", "Oslo N B-LOC\nis V O\n"), write("pos.ner", "")
    ner("train", corpus, "--columns", "token,pos,tag", "--set", "features=[pos]", "-o", needy)
    for wrong in (lambda m: m.tag("Oslo"), lambda m: m.tag_tokens([["Oslo"]])):
        with pytest.raises(ner_cli.NerError, match="pos"):
            wrong(ner_cli.load(needy))


def test_the_documented_example_prints_what_the_page_says(path):
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    code, printed = re.search(r"```python\n(.*?)```\s*```text\n(.*?)```", page, re.DOTALL).groups()
    assert check_output([sys.executable, "-c", code], cwd=path.parent, text=True) == printed


def test_help_does_not_import_numpy(ner_process):
    imports = ner_process("--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert b"click" in imports and b"numpy" not in imports
