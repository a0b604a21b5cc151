"""The kernel perceptron in plain Python. Each score is summed afresh from the rows that were updated."""

import math

import numpy as np


def rbf(gamma):
    return lambda x, z: math.exp(-gamma * sum((a - b) ** 2 for a, b in zip(x, z, strict=True)))


def poly(gamma, degree, coef0):
    return lambda x, z: (gamma * sum(a * b for a, b in zip(x, z, strict=True)) + coef0) ** degree


def orders(rows, seed, block):
    """Each epoch's order: the rows are dealt into blocks once, and each block is shuffled at each visit."""
    rng = None if seed is None else np.random.Generator(np.random.PCG64(seed))
    rows = rng.permutation(rows) if rng else np.array(rows)
    blocks = [rows[start : start + block] for start in range(0, len(rows), block)]
    while True:
        yield [row for part in blocks for row in (part[rng.permutation(len(part))] if rng else part).tolist()]


class KernelPerceptron:
    """With two classes, the first one's score stays zero."""

    def __init__(self, kernel, n_classes, threshold, constant, max_support=math.inf):
        self.kernel, self.n_classes, self.threshold, self.constant = kernel, n_classes, threshold, constant
        self.max_support, self.is_full = max_support, False
        self.last, self.sums, self.visits = {}, {}, 0  # by row, a value for each class
        self.history = []

    def scores(self, X, x, coefficients):
        values = {row: self.kernel(X[row], x) + self.constant for row in coefficients}
        return [sum(coefficients[row][c] * values[row] for row in values) for c in range(self.n_classes)]

    def epoch(self, X, y, steps, order):
        updates = mistakes = 0
        for row in order:
            scores, label = self.scores(X, X[row], self.last), y[row]
            rival = max((c for c in range(self.n_classes) if c != label), key=scores.__getitem__)
            gap = scores[label] - scores[rival]
            if gap <= self.threshold:
                if row not in self.last and len(self.last) == self.max_support:
                    self.is_full = True
                    break
                updates, mistakes = updates + 1, mistakes + (gap <= 0)
                last, sums = (held.setdefault(row, [0.0] * self.n_classes) for held in (self.last, self.sums))
                for c, change in (label, steps[row]), (rival, -steps[row]):
                    if c or self.n_classes > 2:
                        last[c] += change
                        sums[c] += change * self.visits
            self.visits += 1
        self.history.append((updates, mistakes))

    @property
    def average(self):
        return {
            row: [w - u / self.visits for w, u in zip(last, self.sums[row], strict=True)]
            for row, last in self.last.items()
        }
