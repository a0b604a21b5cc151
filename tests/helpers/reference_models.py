"""The reference as two models that keep their state between calls. Labels are class numbers.

Methods bind new values and never change old ones, so a shallow copy is a snapshot. A generator is
therefore kept as its state.
"""

import math

import numpy as np
import reference
from comparisons import until_no_update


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


class Classifier:
    def __init__(self, n_features, n_classes):
        self.zeros = [[0.0] * (n_features + 1)] * (1 if n_classes == 2 else n_classes)
        self.rng, self.history = None, []
        self.assign(self.zeros)

    def assign(self, vectors):
        self.vectors = self.last = vectors
        self.sums, self.converged = None, False

    def epochs(self, X, y, weights, options):
        """Yields after each epoch, with `vectors` as the weights that it would predict with."""
        order = [i for i, weight in enumerate(weights) if weight]
        shuffle = options["shuffle"] and len(order) > 1
        if shuffle and self.rng is None:
            self.rng = np.random.default_rng(options["random_state"]).bit_generator.state
        if options["keep"] in ("last", "best"):
            self.sums = None
        elif self.sums is None:
            self.sums, self.visits = self.zeros, 0
        self.history, self.converged = [], False
        while True:
            if shuffle:
                rng = resumed(self.rng)
                rng.shuffle(order)
                self.rng = rng.bit_generator.state
            outcomes = [self.visit(X[i], y[i], options["eta0"] * weights[i], options) for i in order]
            self.history = [*self.history, tuple(map(sum, zip(*outcomes, strict=True)))]
            self.vectors = finite(self.last)
            if self.sums:
                pairs = zip(self.last, self.sums, strict=True)
                self.vectors = finite([[w - u / self.visits for w, u in zip(*p, strict=True)] for p in pairs])
            yield

    def visit(self, x, label, step, options):
        intercept, margin = options["fit_intercept"], options["margin"]
        threshold = margin * step * (reference.dot(x, x) + intercept) if margin else 0
        scores = [reference.score(vector, x) for vector in self.last]
        signs, mistake = reference.judge(scores, label, threshold, options["multiclass"] == "joint")

        def moved(vectors, times):
            return [
                reference.moved(vector, times * (signs[c] * step), x, intercept) if c in signs else vector
                for c, vector in enumerate(vectors)
            ]

        self.last = moved(self.last, 1)
        if self.sums:
            self.sums, self.visits = moved(self.sums, self.visits), self.visits + 1
        return bool(signs), mistake

    def partial_fit(self, X, y, weights, options):
        if any(weights):
            next(self.epochs(X, y, weights, options))

    def fit(self, X, y, weights, options, on_epoch):
        def wrong(vectors):
            rows = zip(X, y, weights, strict=True)
            return sum(w for x, label, w in rows if w and reference.predict(vectors, x) != label)

        lasts = []
        for _ in self.epochs(X, y, weights, options):
            lasts.append(self.last)
            if options["keep"] == "best":
                self.vectors = min(lasts, key=wrong)
            if on_epoch() or not self.history[-1][0] or len(lasts) == options["max_iter"]:
                break
        if options["keep"] == "auto" and wrong(self.vectors) and not wrong(self.last):
            self.vectors = self.last
        self.converged = not wrong(self.vectors)
