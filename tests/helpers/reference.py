"""The plain Python reference: the arithmetic and the rules, with nothing done for speed.

Rows are lists of floats, labels are class numbers, and a vector is its weights and then its bias.
"""

import math

from reference_scaling import Scaler


def dot(w, x):
    total = 0.0
    for j in range(len(x)):
        total += w[j] * x[j]
    return total


def score(vector, x):
    total = dot(vector, x) + vector[-1]
    if not math.isfinite(total):
        raise OverflowError
    return total


def moved(vector, step, direction):
    return [w + step * value for w, value in zip(vector, direction, strict=True)]


def predict(vectors, x, tie="mistake"):
    scores = [score(vector, x) for vector in vectors]
    if len(scores) == 1:
        return int(scores[0] > 0 or (scores[0] == 0 and tie == "positive"))
    return scores.index(max(scores))


def errors(vectors, X, y, tie="mistake"):
    return [predict(vectors, x, tie) != label for x, label in zip(X, y, strict=True)]


def textbook_epochs(X, y, vector, rate, tie, rng=None):
    """Yields each epoch's final vector, the rows that it updated on, and the errors that are left."""
    order = list(range(len(X)))
    while True:
        if rng:
            rng.shuffle(order)
        updated = []
        for i in order:
            if predict([vector], X[i], tie) != y[i] or (tie == "mistake" and score(vector, X[i]) == 0):
                vector = moved(vector, rate if y[i] else -rate, [*X[i], 1.0])
                updated.append(i)
        yield vector, updated, sum(errors([vector], X, y, tie))


def judge(scores, label, threshold, joint):
    """The sign with which a row moves each vector that it moves, and whether the row is a mistake."""
    if len(scores) == 1:
        sign = 1 if label else -1
        return {0: sign} if sign * scores[0] <= threshold else {}, sign * scores[0] <= 0
    rival = max((c for c in range(len(scores)) if c != label), key=scores.__getitem__)
    gap = scores[label] - scores[rival]
    if joint:
        return {label: 1, rival: -1} if gap <= threshold else {}, gap <= 0
    signs = {c: 1 if c == label else -1 for c in range(len(scores))}
    return {c: sign for c, sign in signs.items() if sign * scores[c] <= threshold}, gap <= 0


class Classifier:
    """The classifier's training state, and a visit to one row."""

    def __init__(self, vectors, rate, margin, scale, joint, intercept):
        self.rate, self.margin, self.joint, self.intercept = rate, margin, joint, intercept
        self.scaler = Scaler(scale, intercept) if scale or margin else None
        self.last, self.visits = [list(vector) for vector in vectors], 0
        self.restart_average()

    def prime(self, rows):
        """A new scaler that meets given weights samples all the rows first."""
        if self.scaler and self.scaler.scales and any(map(any, self.last)):
            for row in rows:
                self.scaler.sample(row)
            self.scaler.conclude(len(rows))

    def restart_average(self):
        self.sums, self.total, self.evidence = [[0.0] * len(vector) for vector in self.last], 0.0, 0

    def mean(self):
        pairs = zip(self.last, self.sums, strict=True)
        return [
            [w - u / self.total if self.total else w for w, u in zip(*pair, strict=True)] for pair in pairs
        ]

    def visit(self, x, label, weight=1.0, forgets=False):
        """Returns whether it made an update, and whether the row was a mistake."""
        scaler, step = self.scaler, self.rate * weight
        threshold = self.margin * step * scaler.unit if scaler else 0
        signs, mistake = judge([score(vector, x) for vector in self.last], label, threshold, self.joint)
        tested = forgets and self.visits % (4 if self.evidence else 32) == 0 and self.total >= 256
        if tested:
            wrong = self.average_is_wrong(x, label)
            change = 32 * (wrong and not mistake) - 64 * (mistake and not wrong) - 1
            self.evidence = max(self.evidence + change, 0)
        if signs:
            direction = scaler.direction(x, self.last + self.sums) if scaler else [*x, float(self.intercept)]
        for c, sign in signs.items():
            signed = sign * step * (scaler.gain if scaler else 1)
            self.last[c] = moved(self.last[c], signed, direction)
            self.sums[c] = moved(self.sums[c], self.total * signed, direction)
        if tested and self.evidence >= 512:
            self.restart_average()
        self.visits += 1
        self.total += scaler.visit_weight if scaler else 1
        return bool(signs), mistake

    def average_is_wrong(self, x, label):
        scores = []  # times the total
        for last, sums in zip(self.last, self.sums, strict=True):
            *w, b = [w * self.total - u for w, u in zip(last, sums, strict=True)]
            scores.append(dot([b, *w], [1.0, *x]))
        return judge(scores, label, 0, True)[1]

    def epochs(self, X, y, weights, rng=None, forgets=False):
        """Yields each epoch's last vectors, their average so far, and its counts of updates and mistakes."""
        order = list(range(len(X)))
        while True:
            if rng:
                rng.shuffle(order)
            updates, mistakes = zip(
                *[self.visit(X[i], y[i], weights[i], forgets) for i in order], strict=True
            )
            yield [list(vector) for vector in self.last], self.mean(), sum(updates), sum(mistakes)
