"""When a default fit ends, and that only the defaults end it so soon."""

import copy

import numpy as np
import pytest
import scipy.sparse as sp
from comparisons import assert_same, state, weights_of
from strategies import blobs

from cperceptron.sklearn import PerceptronClassifier


def noisy(n_rows, n_features=3, positives=0.5, flipped=0.05):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_rows, n_features))
    scores = X.sum(axis=1)
    return X, (scores > np.quantile(scores, 1 - positives)) ^ (rng.random(n_rows) < flipped)


def words(n_rows, flipped):
    """Ten words a row, of which two are among the twenty that tell the class."""
    rng = np.random.default_rng(0)
    columns = np.c_[rng.integers(20, size=(n_rows, 2)), rng.integers(20, 5000, (n_rows, 8))]
    X = sp.csr_array((np.ones(columns.size), (np.arange(n_rows).repeat(10), columns.ravel())), (n_rows, 5000))
    y = rng.standard_normal(20)[columns[:, :2]].sum(axis=1) > 0
    return X, y ^ (rng.random(n_rows) < flipped)


@pytest.fixture(scope="module")
def tall():
    return noisy(600_000)


def test_tall_data_ends_within_its_first_epoch_with_as_good_a_model(tall):
    X, y = tall
    model, longer = PerceptronClassifier().fit(X, y), PerceptronClassifier(tol=None, max_iter=3).fit(X, y)
    assert model.n_iter_ == 1 and model.t_ - 1 <= len(X) / 2
    assert model.score(X, y) > longer.score(X, y) - 0.003


@pytest.mark.parametrize("weight", [None, 4.0])
def test_a_cut_epoch_is_the_start_of_a_whole_one(tall, weight):
    X, y = tall
    seen = []
    model = PerceptronClassifier(callback=lambda _, record: seen.append(record)).fit(X, y, weight)
    first = np.random.default_rng(0).permutation(len(X))[: int(model.t_ - 1)]
    assert len(first) < len(X)
    plain = PerceptronClassifier(shuffle=False, tol=None, max_iter=1).fit(X[first], y[first], weight)
    assert_same(weights_of(model), weights_of(plain))
    assert model.history_ == plain.history_ == seen


@pytest.mark.parametrize("n_rows", [20_000, 200_000, 600_000])
def test_neither_threads_nor_storage_change_where_it_ends(n_rows):
    X, y = noisy(n_rows, 6)
    X = X.astype(np.float32)
    expected = state(PerceptronClassifier(n_jobs=1).fit(X, y))
    for form in X.astype(float), np.asfortranarray(X), sp.csr_array(X):
        assert_same(state(PerceptronClassifier(n_jobs=2).fit(form, y)), expected)


@pytest.mark.parametrize("data", [blobs(2000, spread=2), noisy(150_000, 100), words(4000, 0.2)])
def test_stopping_only_cuts_training_short(data):
    stopped = PerceptronClassifier().fit(*data)
    plain = PerceptronClassifier(tol=None, max_iter=stopped.n_iter_).fit(*data)
    assert stopped.n_iter_ < stopped.max_iter
    assert_same(state(stopped), state(plain))


@pytest.mark.parametrize(
    "options",
    [
        *({"tol": 0.003}, {"n_iter_no_change": 5}, {"early_stopping": True}, {"keep": "last"}),
        *({"margin": 0}, {"shuffle": False}, {"penalty": "l1"}, {"multiclass": "ovr"}),
    ],
    ids=str,
)
def test_other_settings_wait_for_five_whole_epochs(options):
    X, y = noisy(20_000)
    assert PerceptronClassifier().fit(X, y).n_iter_ < 3
    assert PerceptronClassifier(**options).fit(X, y).n_iter_ > 5


def test_a_warm_start_waits_too():
    X, y = noisy(20_000)
    assert PerceptronClassifier(warm_start=True).fit(X, y).fit(X, y).n_iter_ > 5


def test_one_rare_class_among_common_ones_gets_its_epochs(tall):
    X, y = tall
    with_third = np.where(np.arange(len(y)) % 1000 == 1, 2, y)
    assert PerceptronClassifier().fit(X[:50_000], with_third[:50_000]).n_iter_ > 5


def test_no_row_is_skipped_if_a_few_carry_the_weight(tall):
    X, y = tall
    weights = np.where(np.arange(len(y)) % 10_000 == 1, 1e4, 1)
    assert PerceptronClassifier().fit(X, y, weights).t_ > len(y)


def test_a_flat_error_rate_does_not_end_training_on_a_rare_class():
    assert PerceptronClassifier().fit(*noisy(50_000, positives=0.002, flipped=0)).n_iter_ > 5


def test_scores_may_improve_while_one_class_is_always_predicted():
    rng = np.random.default_rng(0)
    columns = rng.integers(1000, size=(500_000, 3)) + np.array([0, 1000, 2000])
    X = sp.csr_array((np.ones(columns.size), columns.ravel(), np.arange(0, columns.size + 1, 3)))
    y = X @ rng.standard_normal(3000) / 2 - 3.5 + rng.logistic(size=len(columns)) > 0
    model = PerceptronClassifier().fit(X, y)
    assert model.predict(X).mean() < 0.001 and model.n_iter_ > 1


def test_light_rows_get_more_epochs_before_they_count_as_memorised():
    X, y = words(4000, 0.2)
    weights = np.random.default_rng(0).lognormal(size=len(y))
    assert PerceptronClassifier().fit(X, y).n_iter_ == 8 < PerceptronClassifier().fit(X, y, weights).n_iter_


def test_it_ends_before_it_has_memorised_noise():
    X, y = words(12_000, 0.2)
    training, test = (X[:4000], y[:4000]), (X[4000:], y[4000:])
    stopped, patient = (PerceptronClassifier(tol=tol).fit(*training) for tol in ("auto", 0.003))
    assert stopped.n_iter_ <= 8 < patient.n_iter_
    assert stopped.score(*test) > patient.score(*test) + 0.01


def test_a_short_stream_of_words_follows_a_change():
    """Its visits weigh little in the average for a long time, which must not delay the test for drift."""
    X, y = words(5000, 0)
    model = PerceptronClassifier().partial_fit(X[:1500], y[:1500], [False, True])
    lagging = copy.deepcopy(model).set_params(keep="average")
    for stream in model, lagging:
        stream.partial_fit(X[1500:2500], ~y[1500:2500])
    assert model.score(X[2500:], ~y[2500:]) > lagging.score(X[2500:], ~y[2500:]) + 0.1
