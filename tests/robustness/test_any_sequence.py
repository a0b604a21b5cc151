"""Whatever is done to a model, in whatever order, it equals the reference bit for bit."""

import copy
import pickle

import numpy as np
import pytest
import reference
from comparisons import assert_same, weights_of
from effort import examples, seeded
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test
from optional import PerceptronClassifier
from reference_models import Classifier, Textbook
from strategies import DENSE, SPARSE, TIES, VALUES, row_weights, seeds

from cperceptron import Perceptron, _core, load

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

    def pick(self, values):
        return values[self.rng.integers(len(values))]

    def batch(self, seed, fewest=1):
        """Float64 rows, the same values stored in some other way, and class numbers."""
        self.rng = rng = np.random.default_rng(seed)
        n_rows = fewest + self.pick([0, 0, 1, 4, 9])
        X = self.pick([self.kind, self.kind, self.pick(KINDS)])(rng, (n_rows, self.n_features))
        if abs(X).max() < 1e30 and self.pick([False, True]):
            X = X.astype(np.float32)
        stored = self.pick([np.array, self.pick(self.STORES)])(X)
        y = (rng.permutation(n_rows) + rng.integers(9)) % len(self.labels)
        return X.astype(np.float64), stored, y

    def attempt(self, plain, real):
        """Both succeed, or both overflow and stay as they were."""
        before = copy.copy(self.expected)
        try:
            plain()
        except OverflowError:
            self.expected = before
            with pytest.raises(ValueError, match="overflows"):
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

        scores = []
        self.attempt(plain, real)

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
        self.rng = np.random.default_rng(seed)
        name = self.pick(list(self.GOOD))
        self.options[name] = self.pick(self.GOOD[name])
        setattr(self.model, name, self.options[name])

    @rule(way=st.sampled_from(["file", "pickle", "deepcopy"]))
    def go_on_with_a_copy(self, way):
        if self.expected is not None or way != "file":
            self.earlier_models.append((self.model, copy.copy(self.expected)))
            self.model = self.round_trip(self.model, way)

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
    STORES = (*DENSE.values(), *[*SPARSE.values()] * 4)
    GOOD = dict(  # noqa: RUF012
        eta0=[0.1, 0.7, 1],
        max_iter=[1, 2, 4],  # too few for `tol` to end a fit
        margin=[0, 0.3, 3],
        scale=["auto", "auto", False, True],
        multiclass=["joint", "ovr"],
        keep=["auto", "auto", "average", "last", "best"],
        shuffle=[False, True],
        random_state=[0, 1],
        fit_intercept=[False, True],
        warm_start=[False, True, True],
    )
    BAD = (("eta0", 0), ("margin", -1), ("keep", "all"), ("n_jobs", 0), ("class_weight", {"?": 1}))

    def create(self):
        self.model, self.expected = PerceptronClassifier(**self.options), None
        self.labels = self.pick(LABELS)[: self.pick([2, 2, 3, 3, 4, 9])]

    def trainers(self):
        return [self.model.fit, lambda X, y: self.model.partial_fit(X, y, self.labels)]

    def check(self, model, expected):
        if expected is None:
            assert not hasattr(model, "coef_") and not hasattr(model, "n_features_in_")
            return
        assert_same(weights_of(model), expected.vectors)
        assert [(epoch["updates"], epoch["mistakes"]) for epoch in model.history_] == expected.history
        assert (model.n_iter_, model.converged_) == (len(expected.history), expected.converged)
        assert model.classes_.tolist() == self.labels.tolist()

    def weights(self, seed, n_rows):
        """Sample weights or None, and the same as a list."""
        weights = self.pick([None, None, self.rng.permutation(row_weights(n_rows, seed))])
        return weights, [1] * n_rows if weights is None else weights.tolist()

    @rule(seed=seeds, one_by_one=st.booleans())
    def partial_fit(self, seed, one_by_one):
        X, stored, y = self.batch(seed)
        weights, listed = self.weights(seed, len(X))
        if self.options["keep"] == "best":
            with pytest.raises(ValueError):
                self.model.partial_fit(stored, self.labels[y], self.labels)
            return
        for part in [slice(i, i + 1) for i in range(len(X))][:4] if one_by_one else [slice(None)]:

            def plain(part=part):
                self.expected = self.expected or Classifier(self.n_features, len(self.labels))
                self.expected.partial_fit(X[part].tolist(), y[part].tolist(), listed[part], self.options)

            batch = (
                stored[part],
                self.labels[y[part]],
                self.labels,
                None if weights is None else weights[part],
            )
            self.attempt(plain, lambda batch=batch: self.model.partial_fit(*batch))

    @rule(seed=seeds, action=st.sampled_from([None, None, None, "watch", "stop", "copy", "modify", "raise"]))
    def fit(self, seed, action):
        X, stored, y = self.batch(seed, len(self.labels))
        weights, listed = self.weights(seed, len(X))
        before, snapshots = copy.copy(self.expected), []

        def plain():
            if self.expected is None or not self.options["warm_start"]:
                self.expected = Classifier(self.n_features, len(self.labels))
            self.expected.fit(X.tolist(), y.tolist(), listed, self.options, on_epoch)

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
            self.attempt(plain, lambda: self.model.fit(stored, self.labels[y], weights))
        except KeyboardInterrupt:
            if action != "raise":
                raise
            self.expected = before
        self.model.callback = None

    @rule(seed=seeds)
    def set_weights(self, seed):
        if self.expected is None:
            return
        vectors = self.kind(np.random.default_rng(seed), np.shape(self.expected.vectors))
        with pytest.raises(ValueError, match="shape"):
            self.model.coef_ = vectors
        self.model.coef_, self.model.intercept_ = vectors[:, :-1], vectors[:, -1]
        self.expected.assign((vectors + 0.0).tolist())  # without -0.0


@pytest.mark.parametrize("machine", [PerceptronMachine, ClassifierMachine])
def test_any_sequence_of_calls(machine, tmp_path, monkeypatch):
    monkeypatch.setattr(_core, "kernels", _core.kernels)  # Each example picks a build.
    factory = seeded(lambda: machine(tmp_path / "model.npz"))
    run_state_machine_as_test(factory, settings=examples(150, stateful_step_count=12))
