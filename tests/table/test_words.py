"""Free text becomes words and pairs of words."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest

from cperceptron.table import train
from cperceptron.table.encoders import words
from cperceptron.table.examples import ExampleOptions, prepare
from cperceptron.table.findings import Findings
from cperceptron.table.source import in_memory
from cperceptron.table.tokens import tokenise


def prepared(texts, findings=None, n_classes=2, **options):
    n = len(texts)
    table = {"t": texts, "x": np.arange(n) % 3, "y": np.arange(n) % n_classes}
    return prepare(in_memory(table), ExampleOptions(**options), findings or Findings())


def sentences(n):
    rng = np.random.default_rng(0)
    vocabulary = [a + b for a in "bcdfg" for b in "aeiou"]
    return [" ".join(rng.choice(vocabulary, rng.integers(3, 9))) for _ in range(n)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don\u2019t  STOP,now!", "don't stop , now !"),
        ("L'\u00e9t\u00e9 \u043c'\u044f\u0447 'so'", "l'e\u0301te\u0301 \u043c'\u044f\u0447 ' so '"),
        ("'a' £5\u00a0b\tc\r\nd", "' a ' £ 5 b c d"),
        ("Caf\xe9 cafe\u0301 \uff21", "cafe\u0301 cafe\u0301 a"),
        ("我爱iPhone。", "我 爱 iphone 。"),
        ("すし ไม่ดี", "す し ไ ม่ ดี"),
        ("अच्छा है", "अच्छा है"),
        ("ok👍👍", "ok 👍 👍"),
        (" \u3000 ", ""),
        ("", ""),
    ],
)
def test_tokens(text, expected):
    tokens = tokenise(pa.array(["first", text, "last"]))
    assert tokens.words.take(tokens.codes).to_pylist() == ["first", *expected.split(), "last"]
    assert tokens.lengths.tolist() == [1, len(expected.split()), 1]


@pytest.mark.parametrize("block_bytes", [100, 2**21])
def test_features_equal_a_plain_count(monkeypatch, block_bytes):
    monkeypatch.setattr(words, "_BLOCK_BYTES", block_bytes)
    texts = [*(text.replace(" ", "", 2) for text in sentences(80)), ""]
    terms = [
        {*row, *(f"{word[:4]}*" for word in row if len(word) >= 4), *map(" ".join, pairwise(row))}
        for row in map(str.split, texts)
    ]
    counts = Counter(term for row in terms for term in row)
    idf = {
        t: (np.log(82 / (1 + n)) + 1) * (0.7 if " " in t else 1)
        for t, n in counts.items()
        if " " not in t or n > 1
    }
    data = prepared(texts, ignore=["x"])
    names = [name.removeprefix("t: ") for name in data.preparation.feature_names()]
    assert sorted(names) == sorted(idf)
    expected = np.array([[idf[name] * (name in row) for name in names] for row in terms])
    expected[:-1] /= np.linalg.norm(expected[:-1], axis=1, keepdims=True)
    np.testing.assert_allclose(data.X, expected, 1e-6)
    np.testing.assert_array_equal(next(data.preparation.batches({"t": texts}, Findings()))[0], data.X)


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize(
    ("texts", "kind"),
    [
        (sentences(6), "Words"),
        (sentences(30) * 5, "Words"),
        (sentences(30) + ["NA"] * 3000, "Words"),
        ([" ".join(text.split()[:2]) for text in sentences(60)], "Words"),
        (["这部电影非常好看", "这部电影太无聊了", "我很喜欢这个故事", "演员的表演很糟糕"], "Words"),
        (["neither agree nor disagree", "agree very much"] * 9, "Categorical"),
        ([f"New {a}{b}" for a in "bcdfg" for b in "aeiou"] * 4, "Categorical"),
        (["北京", "上海", "广州", "深圳"], "Categorical"),
        ([f"order A{i}" for i in range(50)], "NoneType"),
    ],
)
def test_which_columns_are_free_text(texts, kind, as_text):
    features = prepared(texts, text=["t"] * as_text).preparation.features
    assert type(features.get(0)).__name__ == kind


@pytest.mark.parametrize(("name", "n_classes", "limit"), [("MAX_TERMS", 2, 40), ("MAX_TERM_WEIGHTS", 4, 10)])
def test_the_vocabulary_keeps_its_commonest_terms(monkeypatch, name, n_classes, limit):
    monkeypatch.setattr(words, name, 40)
    findings = Findings()
    names = prepared([f"{s} zu zo" for s in sentences(200)], findings, n_classes).preparation.feature_names()
    assert len(names) == limit + 1
    assert {"t: zu", "t: zo", "t: zu zo"} < set(names)
    assert findings.notes == [f"column 't' keeps its {limit} commonest words and pairs"]


def test_held_out_rows_add_no_words():
    texts = [f"{text} w{i}" for i, text in enumerate(sentences(40))]
    data = prepared(texts, holdout=0.5)
    names = data.preparation.feature_names()
    assert [f"t: w{i}" in names for i in range(40)] == data.training.tolist()
    alone = prepared(np.array(texts)[data.training].tolist()).preparation.features[0]
    np.testing.assert_array_equal(data.preparation.features[0].idf, alone.idf)


def test_missing_and_unknown_texts_set_no_feature():
    preparation, findings = prepared([*sentences(30), "na na na"], ignore=["x"]).preparation, Findings()
    ((X, _),) = preparation.batches({"t": ["NA", None, "", "xyzzy", "xyzzy ba"]}, findings)
    assert np.count_nonzero(X, axis=1).tolist() == [0, 0, 0, 0, 1]
    assert findings.unseen == {"t": 1}
    ((X, _),) = preparation.batches({"t": [None]}, findings)
    assert not X.any()


def test_an_irrelevant_text_does_not_drown_the_other_columns():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((4, 1500))
    texts = [" ".join("".join(rng.choice([*"abcdefghijkl"], 3)) for _ in range(30)) for _ in range(1500)]
    table = {**dict(zip("abcd", x, strict=True)), "t": texts, "y": x.sum(axis=0) > 0}
    assert train(table, holdout=0.7).report["test_accuracy"] > 0.97


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_table_of_text_stops_before_it_is_memorised_unless_asked_to_go_on():
    rng = np.random.default_rng(0)
    vocabulary = ["".join(letters) for letters in rng.choice(list("abcdefgh"), (1000, 5))]
    texts = [" ".join(row) for row in rng.choice(vocabulary, (4000, 8))]
    table = {"t": texts, "y": rng.integers(2, size=4000)}
    assert train(table).report["epochs"] <= 8 < train(table, max_iter=12, tol=None).report["epochs"]


@pytest.mark.parametrize("entry", ["pairs", "idf", "words"])
def test_a_damaged_vocabulary_is_refused(entry):
    encoder = prepared(sentences(80)).preparation.features[0]
    state = encoder.to_state()
    assert words.Words.from_state(state).feature_names("t") == encoder.feature_names("t")
    with pytest.raises(ValueError, match="do not fit"):
        words.Words.from_state({**state, entry: state[entry][:-3]})
