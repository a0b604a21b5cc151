"""The reference as two models that keep their state between calls. Labels are class numbers.

Methods bind new values and never change old ones, so a shallow copy is a snapshot. A generator is
therefore kept as its state.
"""

import copy
import math

import numpy as np
import reference
from comparisons import until_no_update
from reference_scaling import Scaler


def resumed(state):
    rng = np.random.default_rng(0)
    rng.bit_generator.state = state
    return rng


def finite(vectors):
    if not all(math.isfinite(value) for vector in vectors for value in vector):
        raise OverflowError
    return vectors


class Textbook:
    def __init__(self, n_features, seed):
        self.vectors, self.rng = [[0.0] * (n_features + 1)], np.random.default_rng(seed).bit_generator.state
        self.accuracies, self.updates, self.epochs, self.pocket = [], [], 0, None

    def fit(self, X, y, lr, max_epochs, shuffle, tie):
        rng = resumed(self.rng)
        run = reference.textbook_epochs(X, y, self.vectors[0], lr, tie, shuffle and rng)
        vectors, updated, errors = zip(*until_no_update(run, max_epochs, 1), strict=True)
        self.vectors, self.pocket = [vectors[-1]], vectors[errors.index(min(errors))]
        self.accuracies = self.accuracies + [(len(X) - count) / len(X) for count in errors]
        self.updates = self.updates + [len(rows) for rows in updated]
        self.epochs, self.rng = len(vectors), rng.bit_generator.state


def is_scaled(options):
    return options["margin"] > 0 if options["scale"] == "auto" else options["scale"]


class Classifier:
    def __init__(self, n_features, n_classes):
        zeros = [[0.0] * (n_features + 1)] * (1 if n_classes == 2 else n_classes)
        self.plain, self.rng, self.history = reference.Classifier(zeros, 1, 0, False, True, True), None, []
        self.assign(zeros)

    def assign(self, vectors):
        self.plain = copy.copy(self.plain)
        self.vectors = self.plain.last = vectors
        self.averages = self.converged = False

    def prepare(self, rows, options):
        plain = self.plain = copy.deepcopy(self.plain)
        plain.rate, plain.margin, plain.intercept = (
            options["eta0"],
            options["margin"],
            options["fit_intercept"],
        )
        plain.joint = options["multiclass"] == "joint"
        scales = is_scaled(options)
        if not (scales or plain.margin):
            plain.scaler = None
        elif not plain.scaler or (plain.scaler.scales, plain.scaler.intercept) != (scales, plain.intercept):
            plain.scaler = Scaler(scales, plain.intercept)
            plain.prime(rows)
        if not self.averages:
            plain.restart_average()
        self.averages = options["keep"] in ("auto", "average")
        if options["shuffle"] and self.rng is None:
            self.rng = np.random.default_rng(options["random_state"]).bit_generator.state

    def epochs(self, X, y, weights, options):
        """Yields after each epoch, with `vectors` as the weights that it would predict with."""
        order = [i for i, weight in enumerate(weights) if weight]
        self.prepare([X[i] for i in order], options)
        self.check_scalable(X, options)
        self.history, self.converged = [], False
        while True:
            if options["shuffle"]:
                rng = resumed(self.rng)
                rng.shuffle(order)
                self.rng = rng.bit_generator.state
            plain = self.plain = copy.deepcopy(self.plain)
            outcomes = [plain.visit(X[i], y[i], weights[i]) for i in order]
            self.history = [*self.history, tuple(map(sum, zip(*outcomes, strict=True)))]
            finite([[plain.scaler.norm, plain.scaler.gain]] if plain.scaler else [])
            self.last = finite(plain.last)
            self.vectors = finite(plain.mean()) if self.averages else self.last
            yield

    @staticmethod
    def check_scalable(X, options):
        if is_scaled(options) and np.abs(X).max() > 1e153:
            raise OverflowError

    def partial_fit(self, X, y, weights, options):
        self.check_scalable(X, options)
        if any(weights):
            next(self.epochs(X, y, weights, options))

    def fit(self, X, y, weights, options, on_epoch):
        def wrong(vectors):
            rows = zip(X, y, weights, strict=True)
            return sum(w for x, label, w in rows if w and reference.predict(vectors, x) != label)

        lasts, self.plain = [], copy.copy(self.plain)
        self.plain.visits = 0
        for _ in self.epochs(X, y, weights, options):
            lasts.append(self.last)
            if options["keep"] == "best":
                self.vectors = min(lasts, key=wrong)
            if on_epoch() or not self.history[-1][0] or len(lasts) == options["max_iter"]:
                break
        if options["keep"] == "auto" and wrong(self.vectors) and not wrong(self.last):
            self.vectors = self.last
        self.converged = not wrong(self.vectors)
