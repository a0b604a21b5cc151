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


def is_classic(options):
    return not (is_scaled(options) or options["margin"])


def strengths(options):
    """Of the L1 and the L2 penalty."""
    share = {"l1": 1, "l2": 0, "elasticnet": options["l1_ratio"], None: 0}[options["penalty"]]
    return tuple(part * options["alpha"] * bool(options["penalty"]) for part in (share, 1 - share))


def class_weights(option, n_classes, y, weights):
    if option != "balanced":
        return [(option or {}).get(c, 1) for c in range(n_classes)]
    totals = [sum(w for w, label in zip(weights, y, strict=True) if label == c) for c in range(n_classes)]
    return [total and sum(totals) / (sum(map(bool, totals)) * total) for total in totals]


def held_out(rows, y, options):
    """The rows that early stopping validates on: of each class, the first that are drawn."""
    rng = np.random.Generator(np.random.PCG64(options["random_state"]).jumped())
    drawn, held, seen, share = rng.permutation(rows).tolist(), [], 0, options["validation_fraction"]
    for c in sorted({y[i] for i in rows}):
        own = [i for i in drawn if y[i] == c]
        held += own[: min(math.ceil((seen + len(own)) * share) - math.ceil(seen * share), len(own) - 1)]
        seen += len(own)
    return sorted(held)


class Refusal(Exception):
    """The real model must raise a ValueError with these words."""


class Rule(reference.Classifier):
    """Adds what only a model that lives between calls needs."""

    own_weights = None  # by class: they multiply the step of a row's own vector alone

    def update(self, x, steps):
        if self.own_weights:
            steps = {c: step * self.own_weights[c] if step > 0 else step for c, step in steps.items()}
        super().update(x, steps)

    def restart_from(self, vectors):
        self.last, self.l1, self.l2, self.growth, self.threshold = vectors, 0, 0, 1.0, 0.0

    def drop_penalty(self):
        """Keeps the weights and their average, but holds them plainly."""
        last, mean, total = self.current(), self.mean(), self.total
        pairs = [zip(*vectors, strict=True) for vectors in zip(last, mean, strict=True)]
        self.sums = [[w * total - m * total for w, m in pair] for pair in pairs]
        self.restart_from(last)
        self.span, self.threshold_sum = total, 0.0


class Classifier:
    """The keys of `class_weight` are class numbers here, and no `tol` ends a fit."""

    def __init__(self, n_features, n_classes):
        zeros = [[0.0] * (n_features + 1)] * (1 if n_classes == 2 else n_classes)
        self.plain, self.rng, self.history = Rule(zeros, 1, 0, False, True, True), None, []
        self.n_classes, self.calibrated, self.sparsified = n_classes, False, False
        self.assign(zeros)

    def assign(self, vectors):
        self.plain, self.vectors = copy.copy(self.plain), vectors
        self.plain.restart_from(vectors)
        self.averages = self.converged = False

    def prepare(self, rows, options):
        plain = self.plain = copy.deepcopy(self.plain)
        plain.rate, plain.margin = options["eta0"], options["margin"]
        plain.intercept, plain.joint = options["fit_intercept"], options["multiclass"] == "joint"
        wanted = None if is_classic(options) else (is_scaled(options), plain.intercept)
        suits = wanted == (plain.scaler and (plain.scaler.scales, plain.scaler.intercept))
        if (plain.l1 or plain.l2) and not (suits and (plain.l1, plain.l2) == strengths(options)):
            plain.drop_penalty()
        plain.l1, plain.l2 = strengths(options)
        if not suits:
            plain.scaler = wanted and Scaler(*wanted)
            plain.prime(rows)
        if not self.averages:
            plain.restart_average()
        plain.averages = self.averages = options["keep"] in ("auto", "average")
        if options["shuffle"] and self.rng is None:
            self.rng = np.random.default_rng(options["random_state"]).bit_generator.state

    def weigh(self, X, y, weights, options):
        """Each row's weight, and the numbers of the rows that have any."""
        if not is_classic(options) and np.abs(X).max() > 1e153:
            raise OverflowError
        self.plain, self.sparsified = copy.copy(self.plain), False
        if options["multiclass"] == "ovr" and is_classic(options) and self.n_classes > 2:
            self.plain.own_weights = class_weights(options["class_weight"], self.n_classes, y, [1] * len(y))
        else:
            self.plain.own_weights = None
            by_class = class_weights(options["class_weight"], self.n_classes, y, weights)
            weights = [weight * by_class[label] for weight, label in zip(weights, y, strict=True)]
        return [*map(float, weights)], [i for i, weight in enumerate(weights) if weight]

    def epochs(self, X, y, weights, rows, options, continues):
        """Yields after each epoch, with `vectors` as the weights that it would predict with."""
        order, forgets = list(rows), continues and options["keep"] == "auto"
        self.history, self.converged, self.calibrated = [], False, True
        while True:
            if options["shuffle"]:
                rng = resumed(self.rng)
                rng.shuffle(order)
                self.rng = rng.bit_generator.state
            plain = self.plain = copy.deepcopy(self.plain)
            outcomes = [plain.visit(X[i], y[i], weights[i], forgets) for i in order]
            self.history = [*self.history, (*map(sum, zip(*outcomes, strict=True)), None)]
            finite([[plain.scaler.norm, plain.scaler.gain]] if plain.scaler else [])
            self.last = finite(plain.current())
            self.vectors = finite(plain.mean()) if self.averages else self.last
            yield

    def partial_fit(self, X, y, weights, options):
        if options["keep"] == "best" or options["class_weight"] == "balanced" or options["early_stopping"]:
            raise Refusal("needs all the data")
        weights, rows = self.weigh(X, y, weights, options)
        if rows:
            self.prepare([X[i] for i in rows], options)
            next(self.epochs(X, y, weights, rows, options, True))

    def fit(self, X, y, weights, options, on_epoch, continues):
        def wrong(vectors, rows):
            errors = [reference.predict(vectors, X[i]) != y[i] for i in rows]
            own = [weights[i] for i in rows]
            return min(reference.dot(own, errors) / np.sum(own), 1)

        weights, rows = self.weigh(X, y, weights, options)
        if not rows:
            raise Refusal("nothing to learn")
        held = held_out(rows, y, options) if options["early_stopping"] else []
        if options["early_stopping"] and not held:
            raise Refusal("no rows to validate on")
        judged, lasts, self.plain.visits = held or rows, [], 0
        self.prepare([X[i] for i in judged], options)
        for _ in self.epochs(X, y, weights, [i for i in rows if i not in held], options, continues):
            lasts.append(self.last)
            if held:
                self.history[-1] = (*self.history[-1][:2], 1 - wrong(self.vectors, held))
            if options["keep"] == "best":
                self.vectors = min(lasts, key=lambda vectors: wrong(vectors, judged))
            at_rest = not (self.history[-1][0] or any(strengths(options)))
            if on_epoch() or at_rest or len(lasts) == options["max_iter"]:
                break
        if options["keep"] == "auto" and wrong(self.vectors, rows) and not wrong(self.last, rows):
            self.vectors = self.last
        self.converged = not wrong(self.vectors, rows)
