"""In a wide hashed space, memory and files follow the columns that are used."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from comparisons import assert_same, state

from cperceptron import load
from cperceptron._data import columns
from cperceptron.sklearn import PerceptronClassifier


def hashed(n_rows, width, vocabulary, n_classes, index_type=np.int32):
    rng = np.random.default_rng(0)
    y, places = np.arange(n_rows) % n_classes, rng.choice(width, vocabulary, replace=False)
    words = (vocabulary ** rng.random((n_rows, 12)) - 1).astype(int)
    words[:, 0] = (y * 7 + 100) % vocabulary
    starts = np.arange(n_rows + 1, dtype=index_type) * 12
    X = sp.csr_array(
        (rng.random(words.size), places[words].ravel().astype(index_type), starts), (n_rows, width)
    )
    return X, y


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_many_classes_of_short_texts_take_megabytes(method, tmp_path, peak_bytes):
    X, y = hashed(10_000, 2**20, 2500, 77)
    model, path = PerceptronClassifier(), tmp_path / "model"

    def work():
        if method == "fit":
            model.fit(X, y)
        else:
            for start in range(0, 10_000, 500):
                model.partial_fit(X[start : start + 500], y[start : start + 500], range(77))
        model.save(path)
        assert load(path).score(X, y) == pickle.loads(pickle.dumps(model)).score(X, y) > 0.6
        assert model.predict_proba(X[:9]).shape == (9, 77)
        model.intercept_ = model.intercept_ + 1
        model.coef_ = model.sparsify().coef_ * 2
        assert model.coef_.shape == (77, 2**20)
        model.partial_fit(X[:1].toarray(), y[:1])
        PerceptronClassifier(max_iter=1).fit(X, y, coef_init=model.sparsify().coef_)

    assert peak_bytes(work) < 60e6 and path.stat().st_size < 10e6


def test_a_width_beyond_the_limit_trains_and_only_dense_weights_are_refused():
    X, y = hashed(500, 2**40, 300, 3, np.int64)
    model = PerceptronClassifier().fit(X, y)
    assert model.score(X, y) > 0.9
    with pytest.raises(ValueError, match="limit"):
        model.coef_  # noqa: B018
    assert model.sparsify().coef_.shape == (3, 2**40)


@pytest.mark.parametrize(
    "options", [{}, {"margin": 0, "keep": "last"}, {"penalty": "elasticnet", "alpha": 0.01}], ids=str
)
@pytest.mark.parametrize("vocabulary", [300, 2900])
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("index_type", [np.int32, np.int64])
def test_renumbering_changes_no_bit(build, monkeypatch, options, vocabulary, n_classes, index_type):
    X, y = hashed(3000, 3000, vocabulary, n_classes, index_type)

    def life():
        model = PerceptronClassifier(warm_start=True, max_iter=2, **options).fit(X[:20], y[:20])
        for batch in np.split(np.arange(3000), [1, 3, 50, 51, 400]):
            yield model.partial_fit(X[batch], y[batch]).decision_function(X[-1:])
            yield state(model) | {"all": model.predict_proba(X), "dense": model.predict(X[:3].toarray())}
            model = pickle.loads(pickle.dumps(model))
        yield state(model.fit(X, y))
        yield model.sparsify().coef_.toarray()
        yield state(model.partial_fit(X[:1].toarray(), y[:1]))

    expected = list(life())
    monkeypatch.setattr(columns, "is_wide", lambda *_: True)
    for found, plain in zip(life(), expected, strict=True):
        assert_same(found, plain)


def test_bad_values_in_unknown_columns_are_still_named():
    X, y = hashed(100, 2**20, 50, 2)
    model = PerceptronClassifier().fit(X, y)
    before, bad = model.decision_function(X), sp.csr_array(([np.nan], [7], [0, 1]), (1, 2**20))
    for call in model.predict, lambda rows: model.partial_fit(rows, [0]):
        for rows in bad, bad.toarray():
            with pytest.raises(ValueError, match="NaN at row 0, column 7"):
                call(rows)
    assert_same(model.decision_function(X), before)
