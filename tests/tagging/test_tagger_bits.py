"""The compiled tagger against the plain Python one, whose decoder is checked against every path."""

import itertools
import math

import corpora
import numpy as np
import pytest
from reference_tagger import Reference, viterbi

from cperceptron import Tagger
from cperceptron.tagging import model, schemes
from cperceptron.tagging.templates import TEMPLATES


def name_of(feature):
    if isinstance(feature, tuple):
        feature = "=".join([feature[0], "|".join(feature[1:])]) if feature[1:] else feature[0]
    return feature.encode(errors="surrogatepass").decode(errors="backslashreplace")


def assert_same(tagger, reference, unseen):
    fitted = tagger._fit.model
    assert [epoch["mistakes"] for epoch in tagger.history] == reference.mistakes
    ours = [(fitted.feature_name(i), row.tobytes()) for i, row in enumerate(fitted.weights.features)]
    assert ours == [(name_of(name), row.tobytes()) for name, row in reference.weights.items()]
    assert fitted.weights.transitions.tobytes() == reference.transitions.tobytes()
    assert tagger.predict(unseen) == reference.predict(unseen)


@pytest.mark.parametrize("seed", range(60))
def test_the_reference_decoder_finds_the_best_of_all_paths(seed):
    rng = np.random.default_rng(seed)
    n_tags, length, ends = rng.integers(1, 5), rng.integers(1, 6), seed % 3 > 0
    before = rng.integers(-1, n_tags)
    # Small integers, so that sums are exact and ties are common.
    scores = rng.integers(-2, 3, (length, n_tags)).astype(np.float32)
    transitions = rng.integers(-2, 3, (n_tags + 1, n_tags + 1)).astype(np.float32)
    transitions[:, 1:-1][rng.random((n_tags + 1, n_tags - 1)) < 0.3] = -math.inf

    def rank(path):
        moves = sum(transitions[pair] for pair in itertools.pairwise([before, *path, *[-1] * ends]))
        return -(moves + scores[range(length), path].sum()), path[::-1]

    best = min(itertools.product(range(n_tags), repeat=length), key=rank)
    assert viterbi(scores, transitions, before, ends) == list(best)


@pytest.mark.parametrize("n_tags", [1, 2, 4, 8, 9, 17, 32, 33, 49, 70, 140])  # every size of tile, and block
def test_words(build, n_tags):
    words, tags = corpora.sentences(25, n_tags)
    tagger = Tagger(max_iter=3, tol=None, random_state=n_tags).fit(words, tags)
    reference = Reference(TEMPLATES, seed=n_tags).fit(words, tags, 3)
    assert_same(tagger, reference, corpora.sentences(10, n_tags, seed=1)[0])


@pytest.mark.parametrize("word_key", [None, "word"])
@pytest.mark.parametrize(("n_tags", "margin"), [(3, 0), (20, 0.3), (41, 2)])
def test_dicts(build, word_key, n_tags, margin):
    words, tags = corpora.sentences(25, n_tags)
    tokens, options = corpora.as_dicts(words), {"word_key": word_key, "margin": margin}
    tagger = Tagger(max_iter=3, tol=None, shuffle=False, **options).fit(tokens, tags)
    reference = Reference(TEMPLATES if word_key else (), seed=None, **options).fit(tokens, tags, 3)
    assert_same(tagger, reference, corpora.as_dicts(corpora.sentences(10, n_tags, seed=1)[0]))


def test_long_sentences_train_in_pieces(build):
    words, tags = corpora.sentences(4, 5, longest=600)
    words, tags = [*words, ["a"] * 128, ["b"] * 129], [*tags, ["T1"] * 128, ["T2"] * 129]
    assert max(map(len, words)) > 256
    tagger = Tagger(max_iter=2, tol=None).fit(words, tags)
    assert_same(tagger, Reference(TEMPLATES).fit(words, tags, 2), corpora.sentences(3, 5, 1, longest=400)[0])


@pytest.mark.parametrize("letters", ["BIIB", "BIES"])
def test_entities(build, letters):
    words, tags = corpora.with_entities(30, letters)
    tagger, flat = Tagger(max_iter=3, tol=None).fit(words, tags), [*itertools.chain(*tags)]
    rarity = math.sqrt(flat.count("O") / (len(flat) - flat.count("O")))
    assert 1 < rarity < 4
    factors = np.array([1 / math.sqrt(rarity) if tag == "O" else rarity for tag in tagger.tags])
    reference = Reference(TEMPLATES, barred=schemes.Scheme(*letters).barred(tagger.tags), factors=factors)
    assert_same(tagger, reference.fit(words, tags, 3), corpora.with_entities(10, seed=1)[0])


def test_after_an_epoch_without_mistakes_the_mean_makes_none_either(build):
    stretched = 0
    for seed in range(8):
        words, tags = corpora.with_entities(5, seed=seed)
        tags = [[tag.lower() for tag in row] for row in tags]
        tagger, reference = Tagger(margin=0.1).fit(words, tags), Reference(TEMPLATES, margin=0.1)
        assert_same(tagger, reference.fit(words, tags, 100), words)
        assert (tagger.stop_reason, tagger.score(words, tags)) == ("no_updates", 1)
        reference.average(reference.visits)
        stretched += reference.predict(words) != tags
    assert stretched


@pytest.mark.parametrize("n_jobs", [1, 2, 4])
def test_threads_change_nothing(build, eager_threads, monkeypatch, n_jobs):
    monkeypatch.setattr(model, "_CHUNK_SENTENCES", 7)
    words, tags = corpora.sentences(100, model._TAGS_WORTH_THREADS)
    tagger = Tagger(n_jobs=n_jobs).fit(words[:30], tags[:30])
    assert tagger.predict(words) == [[tag for _, tag in tagger.tag(row)] for row in words]
    with pytest.raises(TypeError, match="sentence 100, token 1"):
        tagger.predict([*words, ["a", 1]])
