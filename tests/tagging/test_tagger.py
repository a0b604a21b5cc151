import copy
import itertools
import pickle
import re
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import MappingProxyType

import corpora
import numpy as np
import pytest

from cperceptron import Tagger, load
from cperceptron.tagging import model

STORED = Path(__file__).parents[1] / "stored" / "tagger-format-2.npz"
WORDS = [["the", "dog", "barks"], ["a", "cat", "sleeps"], [], ["dogs", "bark"]]
TAGS = [["DET", "NOUN", "VERB"], ["DET", "NOUN", "VERB"], [], ["NOUN", "VERB"]]


@pytest.fixture
def tagger():
    return Tagger().fit(WORDS, TAGS)


def everything(tagger):
    return repr(tagger), tagger.history, tagger.stop_reason, pickle.dumps(tagger._fit.model.to_state())


def test_it_tags_what_it_has_not_seen():
    tagger = Tagger().fit(*corpora.sentences(300, 5))
    assert tagger.score(*corpora.sentences(100, 5, seed=1)) > 0.8  # A fifth of the words give no hint.


def test_transitions_carry_a_tag_beyond_the_features_reach():
    words = [[[word] for word in first + "xxxxxxxx"] for first in "ab"]
    tags = [[first] * 9 for first in "AB"]
    assert Tagger().fit(words, tags).predict(words) == tags


def test_empty_input(tagger):
    assert (tagger.predict([]), tagger.predict([[]]), tagger.tag([])) == ([], [[]], [])
    assert tagger.predict(WORDS) == TAGS
    assert Tagger().fit([[{}, []]], [["a", "b"]]).predict([[[], {}]]) == [["a", "b"]]


def test_score_counts_tokens(tagger):
    assert tagger.score(WORDS, [*TAGS[:3], ["NOUN", "never seen"]]) == 7 / 8


@pytest.mark.parametrize("form", [tuple, iter, np.array, lambda row: np.array(row, object)])
def test_any_sequence_serves_as_a_sentence(tagger, form):
    other = Tagger().fit(map(form, WORDS), map(form, TAGS))
    assert everything(other) == everything(tagger) and {*map(type, other.tags)} == {str}
    assert other.predict(map(form, WORDS)) == TAGS
    assert other.tag(form(WORDS[0])) == list(zip(WORDS[0], TAGS[0], strict=True))


def test_tags_may_be_integers(tmp_path):
    numbers = [np.array([len(tag) * 3 for tag in row], int) for row in TAGS]
    Tagger().fit(WORDS, numbers).save(tmp_path / "m")
    assert load(tmp_path / "m").predict(WORDS[:1]) == [[9, 12, 12]]


def test_an_accent_is_the_same_composed_or_not():
    tagger = Tagger().fit([["é"], ["e"], ["è"]], [["acute"], ["plain"], ["grave"]])
    assert tagger.predict([["e\u0301"], ["e\u0300"]]) == [["acute"], ["grave"]]


def test_a_sentence_of_100_000_tokens():
    words, tags = ([[*itertools.chain(*part)][:100_000]] for part in corpora.sentences(23_000, 4))
    assert len(words[0]) == 100_000
    assert Tagger(max_iter=2).fit(words, tags).score(*corpora.sentences(100, 4, seed=1)) > 0.8
    assert Tagger().fit(*corpora.sentences(300, 4, seed=1)).score(words, tags) > 0.8


def test_more_words_than_the_cache_holds(tagger):
    found = tagger.predict([["the", *(f"w{i}" for i in range(60_000))], *WORDS])
    assert (found[0][0], found[1:]) == ("DET", TAGS)


@pytest.mark.parametrize(
    "token",
    [
        {"a": "b"},
        {"a": ["b"]},
        {"a": {"b"}},
        {"a": {"b": True}},
        {"a": np.array(["b"])},
        {"a:b": 1.0, "other": False},
        {"a:b": np.True_},
        {b"a": b"b"},
        ["a:b"],
        ("a:b",),
        MappingProxyType({"a": np.str_("b")}),
    ],
)
def test_the_spellings_of_one_feature(token):
    tagger = Tagger().fit([[token], [["other"]], [[]]], [["yes"], ["no"], ["no"]])
    assert [name for name, _ in tagger.top_features("yes")] == ["a:b"]
    assert tagger.predict([[["a:b"]], [token], [{"a": "c"}]]) == [["yes"], ["yes"], ["no"]]


def test_a_large_number_does_not_drown_other_features():
    words, tags = corpora.sentences(300, 3)
    tokens = [[{"end": w[-2:], "time": 1.7e9 + 1e6 * i} for i, w in enumerate(row)] for row in words]
    assert Tagger().fit(tokens[:200], tags[:200]).score(tokens[200:], tags[200:]) > 0.8


def test_word_key_adds_to_the_built_in_features():
    def row(*tokens):
        return [{"w": word, "bold": bold} for word, bold in tokens]

    tokens = [row((f"{stem}{end}", bold)) for stem in "abc" for end in ("ing", "ly") for bold in (0, 1)]
    tagger = Tagger(word_key="w").fit(tokens, [["V"], ["BOLD"], ["R"], ["BOLD"]] * 3)
    assert tagger.predict([row(("zing", 0)), row(("zly", 0)), row(("zly", 1))]) == [["V"], ["R"], ["BOLD"]]
    with pytest.raises(TypeError, match="sentence 0, token 0: it must be a dict with a string under 'w'"):
        tagger.tag(["zing"])


def test_the_strongest_features_and_transitions():
    tagger = Tagger().fit(*corpora.sentences(300, 3))
    names, weights = zip(*tagger.top_features("T2", 4), strict=True)
    assert {"suffix1=2", "suffix2=q2"} <= set(names) and list(weights) == sorted(weights, reverse=True)
    tagger = Tagger().fit([[*"xxxxxxxx"]], [[*"abcdabcd"]])
    assert [tagger.top_transitions(tag, 1)[0][0] for tag in (None, "a", "b", "c")] == [*"abcd"]
    assert {tag for tag, _ in tagger.top_transitions("d")} == {*"abcd", None}
    with pytest.raises(ValueError, match="'e' is not one of this tagger's tags"):
        tagger.top_features("e")


def test_stopping():
    words, tags = [["a"], ["a"]] * 300, [["x"], ["y"]] * 300
    assert (tagger := Tagger().fit(words, tags)).stop_reason == "no_progress" and len(tagger.history) < 10
    assert (tagger := Tagger(tol=None, max_iter=12).fit(words, tags)).stop_reason == "max_iter"
    assert len(tagger.history) == 12 and tagger.history[0].keys() == {"updates", "mistakes", "accuracy"}


def test_the_progress_bar(capsys):
    pytest.importorskip("tqdm")
    Tagger(verbose=True).fit(WORDS, TAGS)
    assert "mistakes=0" in capsys.readouterr().err


NESTED = {}
NESTED["again"] = NESTED


@pytest.mark.parametrize(
    ("sentences", "tags", "message"),
    [
        ("a b", [["x"]], "sentences must be a list of lists of tokens, not 'a b'"),
        ([["a"], "b c"], [["x"], [*"xyz"]], "sentence 1 is the string 'b c'"),
        ([["a"], {"b": 1}], [["x"], ["y"]], "sentence 1 must be a list of tokens"),
        ([["a"], None], [["x"], ["y"]], "sentence 1 must be a list of tokens"),
        ([["a"], ["b"]], [["x"], "y"], "the tags of sentence 1 must be a list of tags, not 'y'"),
        ([["a"], ["b"]], [["x"]], "2 sentences, but 1 lists of tags"),
        ([["a"], ["b", "c"]], [["x"], ["y"]], "sentence 1 has 2 tokens, but 1 tags"),
        ([["a"]], None, "tags must be a list of lists of tags"),
        ([[]], [[]], "no tokens"),
        ([], [], "no tokens"),
        ([["a"], ["b"]], [["x"], [1]], "sentence 1 has the tag 1"),
        ([["a"], ["b"]], [["x"], [["y"]]], "sentence 1 has the tag ['y']"),
        ([["a"]], [[float("nan")]], "sentence 0 has the tag nan"),
        ([["a", None]], [["x", "y"]], "sentence 0, token 1: this tagger's tokens are strings, not None"),
        ([[{}, "a"]], [["x", "y"]], "sentence 0, token 1: this tagger's tokens are dicts or lists"),
        ([[3]], [["x"]], "sentence 0, token 0: this tagger's tokens are dicts or lists"),
        ([[{"f": None}]], [["x"]], "token 0: feature 'f' must be a string, number, list or dict, not None"),
        ([[{"f": float("nan")}]], [["x"]], "token 0: feature 'f' is nan"),
        ([[{"f": 1e19}]], [["x"]], "at most 1e18"),
        ([[{"f": 10**400}]], [["x"]], "sentence 0, token 0"),
        ([[{1: "a"}]], [["x"]], "a feature's name must be a string, not 1"),
        ([[{1: ["a"]}]], [["x"]], "a feature's name must be a string, not 1"),
        ([[{"vector": [0.5]}]], [["x"]], "a feature's name must be a string, not 0.5"),
        ([[NESTED]], [["x"]], "nested more than 32 deep"),
        ([["a"] * 1001], [range(1001)], "1,001 different tags, but the limit is 1,000"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(tagger, sentences, tags, message):
    before = everything(tagger)
    with pytest.raises((TypeError, ValueError), match=re.escape(message)):
        tagger.fit(sentences, tags)
    assert everything(tagger) == before


def test_bad_input_to_a_trained_tagger(tagger):
    for call, message in [
        (lambda: tagger.tag("the dog"), "is the string 'the dog', but must be a list of tokens"),
        (lambda: tagger.predict(["the", "dog"]), "sentence 0 is the string 'the'"),
        (lambda: tagger.predict([[("the", "DET")]]), "tokens are strings"),
        (lambda: tagger.score(WORDS, TAGS[::-1]), "sentence 0 has 3 tokens, but 2 tags"),
        (lambda: tagger.score([["a"]], [[1]]), "tags are like 'DET', but those given are like 1"),
        (lambda: tagger.score([[]], [[]]), "no tokens"),
        (lambda: tagger.entity_scores(WORDS, TAGS), "do not mark entities"),
        (lambda: Tagger().tag(["a"]), "not trained"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()


@pytest.mark.parametrize(
    "option",
    [{"margin": -1}, {"max_iter": 0}, {"tol": "a"}, {"n_jobs": 0}, {"word_key": 1}, {"random_state": -1}],
)
def test_bad_options(option):
    with pytest.raises((TypeError, ValueError), match=next(iter(option))):
        Tagger(**option)


def test_the_limits_on_tags_and_weights(monkeypatch):
    words, tags = [[f"w{i}"] for i in range(1000)], [[i] for i in range(1000)]
    assert Tagger(max_iter=1).fit([[row] for row in words], tags).tags == [*range(1000)]
    monkeypatch.setattr(model, "MAX_WEIGHTS", 100)
    with pytest.raises(ValueError, match="3 tags need more than the limit of 100 weights"):
        Tagger().fit(WORDS, TAGS)


@pytest.mark.parametrize("way", ["save", "pickle", "deepcopy"])
@pytest.mark.parametrize("word_key", ["words alone", None, "word"])
def test_a_round_trip(way, word_key, tmp_path):
    (words, tags), unseen = corpora.with_entities(40), corpora.with_entities(20, seed=1)[0]
    if word_key == "words alone":
        word_key, words[0][0] = None, "\ud800é"
    else:
        words, unseen = corpora.as_dicts(words), corpora.as_dicts(unseen)
    tagger = Tagger(word_key=word_key, margin=0.5, n_jobs=np.int64(1)).fit(words, tags)
    if way == "save":
        tagger.save(tmp_path / "m")
        restored = load(tmp_path / "m")
    else:
        restored = copy.deepcopy(tagger) if way == "deepcopy" else pickle.loads(pickle.dumps(tagger))
    assert everything(restored) == everything(tagger)
    assert restored.predict(unseen) == tagger.predict(unseen)


def test_an_untrained_tagger_pickles():
    restored = pickle.loads(pickle.dumps(Tagger(margin=2)))
    assert repr(restored) == "Tagger(margin=2.0)" and not hasattr(restored, "tags")


def test_the_stored_file_opens():
    tagger = load(STORED)
    words = ["Ada", "Byron", "visited", "Zürich"]
    assert tagger.predict([words]) == [["B-PER", "I-PER", "O", "B-LOC"]]
    assert tagger.top_features("B-LOC", 1) == [("shape=Xx", 2.6666667461395264)]
    assert "I-PER" not in dict(tagger.top_transitions("O"))


def test_the_tagger_loads_on_first_use_and_needs_numpy_alone():
    code = (
        "import sys, cperceptron\n"
        "assert 'cperceptron.tagging' not in sys.modules\n"
        "cperceptron.Tagger().fit([['a']], [['b']]).tag(['a'])\n"
        "assert not {'sklearn', 'scipy', 'pyarrow', 'tqdm'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
@pytest.mark.parametrize("call", ["extract", "train", "decode"])
def test_ctrl_c_ends_a_call_even_within_a_sentence(call):
    """Each call would take many seconds, or for ever."""
    tagger = Tagger(max_iter=1).fit([[[f"w{i}"]] for i in range(1000)], [[i] for i in range(1000)])
    before, heavy = everything(tagger), [f"f{i}" for i in range(5000)]
    tagger.max_iter, tagger.tol = 10**9, None
    calls = {
        "extract": lambda: tagger.fit([[heavy] * 50_000], [[0] * 50_000]),
        "train": lambda: tagger.fit([[[]] * 100_000], [[i % 1000 for i in range(100_000)]]),
        "decode": lambda: tagger.predict([[[]] * 5000] * 250),
    }
    previous, started = signal.signal(signal.SIGVTALRM, signal.default_int_handler), time.process_time()
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.3)
        with pytest.raises(KeyboardInterrupt):
            calls[call]()
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    assert time.process_time() - started < 3
    tagger.max_iter, tagger.tol = 1, 0.03
    assert everything(tagger) == before
