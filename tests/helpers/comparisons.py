"""Fit a model and the plain Python reference alike, and compare them bit for bit."""

import copy
from itertools import islice

import numpy as np
import reference
from optional import PerceptronClassifier

from cperceptron import Perceptron

PERCEPTRON_STATE = "w b best_w best_b accuracy_history updates_history epochs_ran converged classes trace"
CLASSIFIER_STATE = "coef_ intercept_ classes_ n_iter_ history_ converged_ n_features_in_"


def assert_same(actual, expected, name=""):
    """Equal in shape and in every bit, the sign of zero included."""
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys()
        for key in expected:
            assert_same(actual[key], expected[key], key)
        return
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape, name
    if not (actual == expected).all():
        np.testing.assert_array_equal(actual, expected, name)
        raise AssertionError(f"{name} has NaN")
    if expected.dtype.kind == "f":
        assert (np.signbit(actual) == np.signbit(expected)).all(), name


def state(model):
    """A copy of what a user can see of a model."""
    if isinstance(model, Perceptron):
        found = {name: getattr(model, name) for name in PERCEPTRON_STATE.split()}
        return copy.deepcopy(found) | {"next draws": next_draws(model.rng)}
    return copy.deepcopy({name: getattr(model, name) for name in CLASSIFIER_STATE.split()})


def next_draws(rng):
    return list(copy.deepcopy(rng).bytes(20))  # 32 bits at a time, so half a draw left over shows


def weights_of(model):
    """A row for each vector, with its bias last."""
    if isinstance(model, Perceptron):
        return np.array([[*model.w, model.b]])
    return np.column_stack([model.coef_, model.intercept_])


def until_no_update(epochs, limit, updates_at):
    for epoch in islice(epochs, limit):
        yield epoch
        if not epoch[updates_at]:
            return


def check_predictions(model, X, stored):
    vectors, rows = weights_of(model).tolist(), X.tolist()
    classes, tie = (
        (model.classes, model.tie) if isinstance(model, Perceptron) else (model.classes_, "mistake")
    )
    scores = np.array([[reference.score(vector, x) for vector in vectors] for x in rows])
    assert_same(model.decision_function(stored), scores[:, 0] if len(vectors) == 1 else scores, "scores")
    assert_same(model.predict(stored), classes[[reference.predict(vectors, x, tie) for x in rows]], "labels")


def check_perceptron(model, X, y, stored=None):
    """Fit on from where `model` is. X is float64, `stored` has the same values, and y holds 0 and 1."""
    stored = X if stored is None else stored
    rng, earlier = copy.deepcopy(model.rng), len(model.updates_history)
    start = weights_of(model)[0].tolist()
    run = reference.textbook_epochs(X.tolist(), y.tolist(), start, model.lr, model.tie, model.shuffle and rng)
    vectors, updated, errors = zip(*until_no_update(run, model.max_epochs, 1), strict=True)

    untraced = copy.deepcopy(model).fit(stored, 2 * y - 1)  # which takes other kernels
    model.fit(stored, 2 * y - 1, trace=True)
    assert_same(state(untraced), state(model) | {"trace": None})
    assert model.updates_history[earlier:] == [len(rows) for rows in updated]
    assert model.trace.tolist() == [[epoch, row] for epoch, rows in enumerate(updated) for row in rows]
    assert model.accuracy_history[earlier:] == [(len(X) - count) / len(X) for count in errors]
    assert (model.epochs_ran, model.converged) == (len(updated), not updated[-1])
    assert_same(weights_of(model)[0], vectors[-1], "weights")
    assert_same([*model.best_w, model.best_b], vectors[errors.index(min(errors))], "pocket")
    assert next_draws(model.rng) == next_draws(rng)
    check_predictions(model, X, stored)


def starting_from(vectors, **options):
    """A classifier whose next fit goes on from these vectors."""
    n_classes, n_features = max(len(vectors), 2), vectors.shape[1] - 1
    model = PerceptronClassifier(shuffle=False, margin=0)
    model.partial_fit(np.zeros((1, n_features)), [0], classes=np.arange(n_classes))
    model.coef_, model.intercept_ = vectors[:, :-1], vectors[:, -1]
    return model.set_params(warm_start=True, **options)


def reference_for(model, vectors):
    """The plain classifier with this one's rule."""
    scale = model.margin > 0 if model.scale == "auto" else model.scale
    joint, averages = model.multiclass == "joint", model.keep in ("auto", "average")
    share = {"l1": 1, "l2": 0, "elasticnet": model.l1_ratio, None: 0}[model.penalty]
    l1, l2 = (part * model.alpha * bool(model.penalty) for part in (share, 1 - share))
    return reference.Classifier(
        vectors, model.eta0, model.margin, scale, joint, model.fit_intercept, l1, l2, averages
    )


def check_classifier(X, y, stored=None, weights=None, start=None, **options):
    """Fit a classifier with these options and `tol=None`. y holds class numbers."""
    stored = X if stored is None else stored
    options = {"margin": 0.25, "max_iter": 3, "shuffle": True, "tol": None, **options}
    model = PerceptronClassifier(**options) if start is None else starting_from(start, **options)
    warm = start is not None
    if not warm:
        start = np.zeros((y.max() + 1 if y.max() > 1 else 1, X.shape[1] + 1))
    every = np.ones(len(X)) if weights is None else weights
    rows, labels, kept = X[every > 0].tolist(), y[every > 0].tolist(), every[every > 0]
    rng = model.shuffle and np.random.default_rng(model.random_state)
    plain = reference_for(model, start.tolist())
    plain.prime(rows)
    run = plain.epochs(rows, labels, kept.tolist(), rng, forgets=warm and model.keep == "auto")
    epochs = islice(run, model.max_iter) if model.penalty else until_no_update(run, model.max_iter, 2)
    lasts, means, updates, mistakes = zip(*epochs, strict=True)

    def wrong(vectors):
        return kept[reference.errors(vectors, rows, labels)].sum()

    if model.keep == "best":
        expected = min(lasts, key=wrong)
    elif model.keep == "last" or (model.keep == "auto" and not wrong(lasts[-1]) and wrong(means[-1])):
        expected = lasts[-1]
    else:
        expected = means[-1]

    model.fit(stored, y, weights)
    assert [(epoch["updates"], epoch["mistakes"]) for epoch in model.history_] == [
        *zip(updates, mistakes, strict=True)
    ]
    assert_same(weights_of(model), expected, "weights")
    assert (model.n_iter_, model.converged_) == (len(updates), not wrong(expected))
    check_predictions(model, X, stored)
    return model
