"""Whatever is done to a model, in whatever order, it equals the reference bit for bit."""

import copy
import pickle

import numpy as np
import pytest
import reference
from comparisons import assert_same, weights_of
from effort import examples, seeded
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)
from optional import PerceptronClassifier, sp
from reference_models import Classifier, Refusal, Textbook, is_classic, strengths
from strategies import DENSE, SPARSE, TIES, VALUES, row_weights, seeds

from cperceptron import Perceptron, _core, load
from cperceptron._data import columns

BUILDS = [_core.load(name) for name in _core.available()]
KINDS = [*VALUES.values(), lambda rng, shape: rng.integers(-1, 2, shape) * 1e160]  # The last overflows.
LABELS = [np.arange(9), np.arange(9) * 4.0 - 3, np.array([*"abcdefghi"]), np.array([*"abcdefghi"], object)]
BAD_INPUTS = [
    lambda X, y: (np.vstack([X[1:], X[:1] * np.nan]), y),
    lambda X, y: (np.full_like(X, -np.inf), y),
    lambda X, y: (np.ma.masked_array(X, True), y),
    lambda X, y: (X[:, :0], y),
    lambda X, y: (X[:0], y[:0]),
    lambda X, y: (X[None], y),
    lambda X, y: (X + 0j, y),
    lambda X, y: (X.astype(str), y),
    lambda X, y: (X, np.append(y, y)),
    lambda X, y: (X, [*y[1:], None]),
]


class Machine(RuleBasedStateMachine):
    """Each step takes its details from one seed, since drawing them singly costs more than the step."""

    thin = False  # whether each batch has values in only a few columns

    def __init__(self, path):
        super().__init__()
        self.path, self.earlier_models = path, []

    @initialize(seed=seeds)
    def begin(self, seed):
        self.rng = np.random.default_rng(seed)
        _core.kernels = self.pick(BUILDS)
        self.n_features, self.kind = self.pick([1, 2, 3, 5, 9, 27]), self.pick(KINDS)
        self.options = {name: self.pick(values) for name, values in self.GOOD.items()}
        self.create()

    def reseed(self, seed):
        """Hypothesis repeats its favourite seeds, so each is mixed with those before it."""
        self.rng = np.random.default_rng([seed, self.rng.integers(2**32)])
        return self.rng

    def pick(self, values):
        return values[self.rng.integers(len(values))]

    def batch(self, seed, fewest=1):
        """Float64 rows, the same values stored in some other way, and class numbers."""
        rng = self.reseed(seed)
        n_rows = fewest + self.pick([0, 0, 1, 4, 9])
        X = self.pick([self.kind, self.kind, self.pick(KINDS)])(rng, (n_rows, self.n_features))
        if self.thin:
            X[:, rng.permutation(self.n_features)[3:]] = 0
        if abs(X).max() < 1e30 and self.pick([False, True]):
            X = X.astype(np.float32)
        stored = self.pick([np.array, self.pick(self.STORES)])(X)
        y = (rng.permutation(n_rows) + rng.integers(9)) % len(self.labels)
        return X.astype(np.float64), stored, y

    def attempt(self, plain, real):
        """Both succeed, or both refuse and stay as they were."""
        before = copy.copy(self.expected)
        try:
            plain()
        except (OverflowError, Refusal) as error:
            self.expected = before
            with pytest.raises(ValueError, match=str(error) if isinstance(error, Refusal) else "overflows"):
                real()
        else:
            real()

    def check_answers(self, model, expected, X, stored):
        def plain():
            scores.extend([reference.score(vector, x) for vector in expected.vectors] for x in X.tolist())

        def real():
            numbers = model.predict(stored)
            tie = self.options.get("tie", "mistake")
            assert_same(
                numbers, self.labels[[reference.predict(expected.vectors, x, tie) for x in X.tolist()]]
            )
            assert_same(model.decision_function(stored).reshape(len(X), -1), scores)
            self.check_probabilities(model, expected, stored, np.array(scores))

        scores = []
        self.attempt(plain, real)

    def check_probabilities(self, model, expected, stored, scores):
        """Only the classifier has any."""

    def round_trip(self, model, way):
        if way == "file":
            model.save(self.path)
            return load(self.path)
        return pickle.loads(pickle.dumps(model)) if way == "pickle" else copy.deepcopy(model)

    # Looking is a step of its own, because it refreshes caches that a fault might leave stale.
    @rule()
    def look(self):
        self.check(self.model, self.expected)

    @rule(seed=seeds)
    def predict(self, seed):
        X, stored, _ = self.batch(seed)
        if self.expected is None:
            from sklearn.exceptions import NotFittedError

            with pytest.raises(NotFittedError):
                self.model.predict(stored)
        else:
            self.check_answers(self.model, self.expected, X, stored)
            with pytest.raises(ValueError):
                self.model.predict(np.hstack([X, X]))

    @rule(seed=seeds)
    def change_an_option(self, seed):
        self.reseed(seed)
        name = self.pick(list(self.GOOD))
        self.change(**{name: self.pick(self.GOOD[name])})

    def change(self, **options):
        self.options |= options
        for name, value in options.items():
            setattr(self.model, name, value)

    @rule(way=st.sampled_from(["file", "pickle", "deepcopy"]))
    def go_on_with_a_copy(self, way):
        if self.expected is not None or way != "file":
            self.earlier_models.append((self.model, copy.copy(self.expected)))
            self.model = self.round_trip(self.model, way)
            if way == "file" and isinstance(self.expected, Classifier):
                self.expected.sparsified = False

    @rule(seed=seeds)
    def refuse_bad_input(self, seed):
        X, _, y = self.batch(seed)
        call = self.pick([*self.trainers(), self.model.score])
        with pytest.raises((TypeError, ValueError)):
            call(*self.pick(BAD_INPUTS)(X, self.labels[y]))

    @rule(seed=seeds)
    def refuse_a_bad_attribute(self, seed):
        X, _, y = self.batch(seed, self.pick([1, len(self.labels)]))
        name, value = self.pick(self.BAD)
        call, good = self.pick(self.trainers()), getattr(self.model, name)
        setattr(self.model, name, value)
        with pytest.raises((TypeError, ValueError)):
            call(X, self.labels[y])
        setattr(self.model, name, good)

    def teardown(self):
        if hasattr(self, "model"):
            for model, expected in [*self.earlier_models, (self.model, self.expected)]:
                self.check(model, expected)


class PerceptronMachine(Machine):
    STORES = tuple(DENSE.values())
    GOOD = dict(lr=[0.01, 0.1, 0.7], max_epochs=[1, 2, 4], shuffle=[False, True], tie=TIES)  # noqa: RUF012
    BAD = (("w", np.zeros(4)), ("w", None), ("b", np.nan), ("lr", 0), ("tie", "up"), ("rng", 1))

    def create(self):
        seed = self.pick(range(99))
        self.model = Perceptron(self.n_features, seed=seed, **self.options)
        self.expected, self.labels = Textbook(self.n_features, seed), np.array([-1, 1])

    def trainers(self):
        return [self.model.fit]

    def check(self, model, expected):
        assert_same(weights_of(model), expected.vectors)
        assert (model.accuracy_history, model.updates_history) == (expected.accuracies, expected.updates)
        assert (model.epochs_ran, model.converged) == (expected.epochs, expected.updates[-1:] == [0])
        assert (None if model.best_w is None else [*model.best_w, model.best_b]) == expected.pocket
        assert model.rng.bit_generator.state == expected.rng

    @rule(seed=seeds)
    def fit(self, seed):
        X, stored, y = self.batch(seed, 1 if self.expected.epochs else 2)
        labels = self.labels if self.expected.epochs else self.pick([self.labels, *LABELS])[:2]
        self.attempt(
            lambda: self.expected.fit(X.tolist(), y.tolist(), **self.options),
            lambda: self.model.fit(stored, labels[y], trace=self.pick([False, True])),
        )
        self.labels = labels if self.expected.epochs else self.labels

    @rule(seed=seeds, in_place=st.booleans())
    def set_weights(self, seed, in_place):
        X, stored, _ = self.batch(seed)
        if in_place and isinstance(self.model.w, np.ndarray) and self.model.w.dtype == float:
            self.model.w[:] = X[0]
        else:
            self.model.w = stored[0] if isinstance(stored, list) or stored.flags.writeable else X[0]
        self.model.b = self.pick([0, 0.1, np.float32(0.5)])
        self.expected.vectors = [[*X[0].tolist(), float(self.model.b)]]

    @rule(seed=seeds)
    def replace_the_generator(self, seed):
        self.model.rng = np.random.default_rng(seed)
        self.expected.rng = self.model.rng.bit_generator.state


class ClassifierMachine(Machine):
    has_drifted = False
    STORES = (*DENSE.values(), *[*SPARSE.values()] * 4)
    GOOD = dict(  # noqa: RUF012
        eta0=[0.1, 0.7, 1],
        max_iter=[1, 2, 4],
        tol=[None, 0.001],  # which never ends a fit of so few epochs
        margin=[0, 0.3, 3],
        scale=["auto", "auto", False, True],
        multiclass=["joint", "ovr"],
        keep=["auto", "auto", "average", "last", "best"],
        shuffle=[False, True],
        random_state=[0, 1],
        fit_intercept=[False, True],
        warm_start=[False, True, True],
        penalty=[None, None, None, "l2", "l1", "elasticnet"],
        alpha=[0, 1e-3, 0.1, 0.1, 50],
        l1_ratio=[0, 0.15, 0.15, 1],
        class_weight=[*[None] * 4, {0: 3}, {0: 0.3, 1: 0}, "balanced"],
        early_stopping=[*[False] * 4, True],
        validation_fraction=[0.1, 0.5],
        n_jobs=[None, 1, 2],
    )
    BAD = (
        *[("eta0", 0), ("margin", -1), ("keep", "all"), ("n_jobs", 0), ("class_weight", {"?": 1})],
        *[("penalty", "l3"), ("alpha", -1), ("l1_ratio", 2), ("validation_fraction", 1), ("tol", "none")],
    )

    def create(self):
        self.model, self.expected = PerceptronClassifier(), None
        self.labels = self.pick(LABELS)[: self.pick([2, 2, 3, 3, 4, 9])]
        self.change()
        # A few columns can then stand for a wide space, until over half of them are in use.
        self.thin = self.pick([False, False, True])
        self.n_features = self.pick([9, 27, 40]) if self.thin else self.n_features
        columns._FEWEST_COLUMNS = 1 if self.thin else 99

    def change(self, **options):
        options = self.options = self.options | options
        if is_classic(options) and all(strengths(options)) and options["keep"] in ("last", "best"):
            options["penalty"] = "l1"  # That elastic net is scikit-learn's, which the reference lacks.
        weights = options["class_weight"]
        if isinstance(weights, dict):
            weights = {self.labels.tolist()[c]: weight for c, weight in weights.items()}
        for name, value in (options | {"class_weight": weights}).items():
            setattr(self.model, name, value)

    def trainers(self):
        return [self.model.fit, lambda X, y: self.model.partial_fit(X, y, self.labels)]

    def check(self, model, expected):
        if expected is None:
            assert not hasattr(model, "coef_") and not hasattr(model, "n_features_in_")
            return
        assert sp.issparse(model.coef_) == expected.sparsified
        coef = model.coef_.toarray() if expected.sparsified else model.coef_
        vectors = np.array(expected.vectors)
        # A sparse matrix has no -0.0.
        assert_same(coef, vectors[:, :-1] + 0.0 if expected.sparsified else vectors[:, :-1])
        assert_same(model.intercept_, vectors[:, -1])
        history = [
            (*map(epoch.get, ["updates", "mistakes", "validation_accuracy"]),) for epoch in model.history_
        ]
        assert history == expected.history
        assert (model.n_iter_, model.converged_) == (len(expected.history), expected.converged)
        assert (model.t_, model.n_features_in_) == (expected.plain.visits + 1, self.n_features)
        assert model.classes_.tolist() == self.labels.tolist()
        assert hasattr(model, "predict_proba") == expected.calibrated

    def check_probabilities(self, model, expected, stored, scores):
        """The reference has no calibration, so they need only be a softmax of the scores times a slope."""
        if not expected.calibrated:
            with pytest.raises(ValueError, match="no calibration"):
                self.pick([lambda: model.predict_proba(stored), model.to_sklearn])()
            return
        scores = np.hstack([np.zeros_like(scores), scores]) if len(self.labels) == 2 else scores
        found, slope = model.predict_proba(stored), model._slope()
        assert 0 < slope < np.inf and (found.argmax(axis=1) == scores.argmax(axis=1)).all()
        with np.errstate(over="ignore"):
            odds = np.exp((scores - scores.max(axis=1, keepdims=True)) * slope)
        assert abs(found - odds / odds.sum(axis=1, keepdims=True)).max() < 1e-12
        assert abs(found - np.exp(model.predict_log_proba(stored))).max() < 1e-12
        with np.errstate(over="ignore"):
            plain, vectors = model.to_sklearn(), np.array(expected.vectors) * slope
        assert_same(weights_of(plain), vectors)
        assert plain.classes_.tolist() == self.labels.tolist()

    def round_trip(self, model, way):
        other = super().round_trip(model, way)
        assert model._fit is None or other._slope() == model._slope()
        return other

    def perhaps_change_the_rule(self):
        """Among so many options, `change_an_option` seldom hits one that converts the training state."""
        if name := self.pick([None, None, None, "penalty", "alpha", "scale", "keep", "early_stopping"]):
            self.change(**{name: self.pick(self.GOOD[name])})

    def weights(self, seed, n_rows):
        """Sample weights or None, and the same as a list."""
        weights = self.pick([None, None, self.rng.permutation(row_weights(n_rows, seed))])
        return weights, [1] * n_rows if weights is None else weights.tolist()

    @rule(seed=seeds, one_by_one=st.booleans())
    def partial_fit(self, seed, one_by_one):
        X, stored, y = self.batch(seed)
        weights, _ = self.weights(seed, len(X))
        self.perhaps_change_the_rule()
        for part in [slice(i, i + 1) for i in range(len(X))][:4] if one_by_one else [slice(None)]:
            self.learn(X[part], stored[part], y[part], None if weights is None else weights[part])

    def learn(self, X, stored, y, weights=None):
        def plain():
            self.expected = self.expected or Classifier(self.n_features, len(self.labels))
            listed = [1] * len(X) if weights is None else weights.tolist()
            self.expected.partial_fit(X.tolist(), y.tolist(), listed, self.options)

        self.attempt(plain, lambda: self.model.partial_fit(stored, self.labels[y], self.labels, weights))

    @precondition(lambda self: self.n_features * len(self.labels) <= 9 and not self.has_drifted)
    @rule(seed=seeds)
    def learn_a_change_of_concept(self, seed):
        """Enough rows for `keep="auto"` to drop its average. The reference takes long over them."""
        self.reseed(seed)
        self.has_drifted = True
        self.change(
            keep=self.pick(["auto", "auto", "auto", "average"]), class_weight=None, early_stopping=False
        )
        for flipped in 0, 0, 1:
            X = self.rng.normal(size=(350, self.n_features))
            y = (X[:, 0] + self.rng.normal(0, 0.3, 350) > 0) ^ flipped
            self.learn(X, self.pick(self.STORES)(X), y)

    @rule(seed=seeds, action=st.sampled_from([None, None, None, "watch", "stop", "copy", "modify", "raise"]))
    def fit(self, seed, action):
        X, stored, y = self.batch(seed, len(self.labels))
        weights, listed = self.weights(seed, len(X))
        self.perhaps_change_the_rule()
        before, snapshots = copy.copy(self.expected), []
        initial = self.some_weights() if self.pick([False, False, True]) else {}

        def plain():
            warm = self.expected is not None and self.options["warm_start"]
            if not warm:
                self.expected = Classifier(self.n_features, len(self.labels))
            if initial:
                self.assign(initial)
            self.expected.fit(X.tolist(), y.tolist(), listed, self.options, on_epoch, warm or bool(initial))

        def real():
            given = {f"{name}init": value for name, value in initial.items()}
            self.model.fit(stored, self.labels[y], weights, **given)

        def on_epoch():
            snapshots.append(copy.copy(self.expected))
            return action in ("stop", "raise")

        def callback(model, _):
            if not snapshots:  # The reference overflowed, and the model must too.
                return False
            expected = snapshots.pop(0)
            if action == "watch":
                self.check(model, expected)
                self.check_answers(model, expected, X, stored)
            elif action == "copy":
                model.callback = None  # It would not pickle. The fit under way keeps it.
                self.earlier_models.append(
                    (self.round_trip(model, self.pick(["file", "pickle", "deep"])), expected)
                )
            elif action == "modify":
                with pytest.raises(RuntimeError, match="callback"):
                    self.pick(modifications)(model)
            elif action == "raise":
                raise KeyboardInterrupt
            return action == "stop"

        modifications = [
            lambda model: model.fit(X, self.labels[y]),
            lambda model: model.partial_fit(X[:1], self.labels[y[:1]]),
            lambda model: setattr(model, "intercept_", model.intercept_ + 1),
        ]
        self.model.callback = action and callback
        try:
            self.attempt(plain, real)
        except KeyboardInterrupt:
            if action != "raise":
                raise
            self.expected = before
        self.model.callback = None

    def some_weights(self, both=False):
        """New values for `coef_`, `intercept_` or both."""
        vectors = self.kind(self.rng, (1 if len(self.labels) == 2 else len(self.labels), self.n_features + 1))
        if self.thin:
            vectors[:, self.rng.permutation(self.n_features)[3:]] = 0
        new = {"coef_": self.pick([np.array, sp.csr_array])(vectors[:, :-1]), "intercept_": vectors[:, -1]}
        return {name: new[name] for name in self.pick([new] if both else [new, ["coef_"], ["intercept_"]])}

    def assign(self, new):
        vectors = np.array(self.expected.vectors)
        if "coef_" in new:
            self.expected.sparsified = sp.issparse(new["coef_"])
            vectors[:, :-1] = new["coef_"].toarray() if self.expected.sparsified else new["coef_"]
        vectors[:, -1] = new.get("intercept_", vectors[:, -1])
        self.expected.assign((vectors + 0.0).tolist())  # without -0.0

    @rule(seed=seeds)
    def set_weights(self, seed):
        self.reseed(seed)
        new = self.some_weights(both=self.expected is None)
        if self.expected is None:  # These three make a model without a fit.
            self.expected, new["classes_"] = Classifier(self.n_features, len(self.labels)), self.labels
        else:
            with pytest.raises(ValueError, match="shape"):
                self.model.coef_ = np.array(self.expected.vectors)
        for name in self.rng.permutation(list(new)).tolist():
            setattr(self.model, name, new[name])
        self.assign(new)

    @precondition(lambda self: self.expected is not None)
    @rule(sparse=st.booleans())
    def sparsify_or_densify(self, sparse):
        assert (self.model.sparsify() if sparse else self.model.densify()) is self.model
        self.expected.sparsified = sparse


@pytest.mark.parametrize("machine", [PerceptronMachine, ClassifierMachine])
def test_any_sequence_of_calls(machine, tmp_path, monkeypatch):
    monkeypatch.setattr(_core, "kernels", _core.kernels)  # Each example picks a build.
    for name in "_FEWEST_COLUMNS", "_FEWEST_WEIGHTS", "_FIRST_CAPACITY":
        monkeypatch.setattr(columns, name, 1)
    factory = seeded(lambda: machine(tmp_path / "model.npz"))
    run_state_machine_as_test(factory, settings=examples(150, stateful_step_count=12))


def test_one_more_row_makes_sparsified_weights_dense():
    model = PerceptronClassifier().partial_fit([[1.0]], [0], [0, 1]).sparsify()
    assert isinstance(model.partial_fit(np.ones((1, 1)), np.array([1])).coef_, np.ndarray)


@pytest.mark.parametrize("n_rows", range(1, 9))
def test_a_row_whose_square_overflows_leaves_an_unscaled_stream_whole(n_rows):
    """Only some updates refresh the typical length of a row, which would show the overflow."""
    model = PerceptronClassifier(scale=False, margin=100)
    model.partial_fit(np.ones((n_rows, 2)) * [1, 0], [0] * n_rows, [0, 1])
    with pytest.raises(ValueError, match="overflows"):
        model.partial_fit([[0, 1e160]], [1])
    assert_same(weights_of(copy.deepcopy(model)), weights_of(model))
