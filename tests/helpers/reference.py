"""The plain Python reference: the arithmetic and the rules, with nothing done for speed.

Rows are lists of floats, labels are class numbers, and a vector is its weights and then its bias.
"""

import math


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


def moved(vector, step, x, intercept=True):
    return [w + step * value for w, value in zip(vector, [*x, float(intercept)], strict=True)]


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
                vector = moved(vector, rate if y[i] else -rate, X[i])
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


def classifier_epochs(X, y, weights, vectors, rate, margin, joint, intercept, rng=None):
    """Yields each epoch's last vectors, their average so far, and its counts of updates and mistakes."""
    order = list(range(len(X)))
    last, sums, visits = list(vectors), [[0.0] * len(vector) for vector in vectors], 0
    while True:
        if rng:
            rng.shuffle(order)
        updates = mistakes = 0
        for i in order:
            x, step = X[i], rate * weights[i]
            threshold = margin * step * (dot(x, x) + intercept) if margin else 0
            signs, mistake = judge([score(vector, x) for vector in last], y[i], threshold, joint)
            for c, sign in signs.items():
                last[c] = moved(last[c], sign * step, x, intercept)
                sums[c] = moved(sums[c], visits * (sign * step), x, intercept)
            visits, updates, mistakes = visits + 1, updates + bool(signs), mistakes + mistake
        mean = [[w - u / visits for w, u in zip(*pair, strict=True)] for pair in zip(last, sums, strict=True)]
        yield list(last), mean, updates, mistakes
