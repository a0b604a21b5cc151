"""The plain Python reference: the arithmetic and the rules, with nothing done for speed.

Rows are lists of floats, labels are class numbers, and a vector is its weights and then its bias.
"""

import math
import statistics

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

    def __init__(self, vectors, rate, margin, scale, joint, intercept, l1=0.0, l2=0.0, averages=True):
        self.rate, self.margin, self.joint, self.intercept = rate, margin, joint, intercept
        self.scaler = Scaler(scale, intercept) if scale or margin else None
        self.last, self.visits = [list(vector) for vector in vectors], 0
        self.l1, self.l2, self.averages = l1, l2, averages
        self.row_weight = 0.0  # the mean
        self.growth, self.threshold = 1.0, 0.0  # The weights are soft(last, threshold) / growth.
        self.restart_average()

    def prime(self, rows):
        """A new scaler that meets given weights takes steps that suit their scores on these rows, if few."""
        if self.scales and any(map(any, self.current())):
            scores = [[score(vector, x) for vector in self.current()] for x in rows]
            sizes = [abs(row[0]) if len(row) == 1 else max(row) - min(row) for row in scores]
            self.scaler.given = max(statistics.median(sizes) / (16 * self.rate), 1)

    def move_centre(self, j, inverse_scale, by):
        """Keeps the scores under an L1 penalty as they are."""
        limit, sum_limit = self.threshold * inverse_scale, self.threshold_sum * inverse_scale
        for last, sums in zip(self.last, self.sums, strict=True):
            change = max(min(last[j], limit), -limit) * by
            last[-1] += change
            sums[-1] += (
                self.span * change - max(min(last[j] * self.span - sums[j], sum_limit), -sum_limit) * by
            )

    def restart_average(self):
        self.sums, self.evidence = [[0.0] * len(vector) for vector in self.last], 0
        self.total = self.span = self.threshold_sum = 0.0

    @property
    def scales(self):
        return bool(self.scaler and self.scaler.scales)

    def split(self, vector, threshold):
        """The parts of the weights beyond an L1 threshold, and pairs of the part within it and a centre."""
        limits = [
            threshold * (self.scaler.column(j).inverse_scale if self.scales else 1)
            for j in range(len(vector) - 1)
        ]
        within = [max(min(w, limit), -limit) for w, limit in zip(vector, limits, strict=False)]
        columns = self.scaler.columns if self.scaler else {}
        centred = [j for j in columns if columns[j].centre]
        beyond = [w - part for w, part in zip(vector, within, strict=False)]
        return beyond, [within[j] for j in centred], [columns[j].centre for j in centred]

    def thresholded(self, vector, threshold):
        if not threshold:
            return vector
        beyond, within, centres = self.split(vector, threshold)
        return [*beyond, vector[-1] + dot(within, centres)]

    def current(self):
        vectors = [[w / self.growth for w in vector] for vector in self.last]
        return [self.thresholded(vector, self.threshold / self.growth) for vector in vectors]

    def mean(self):
        if not self.total:
            return self.current()
        share, threshold = self.span / self.total, self.threshold_sum / self.total
        pairs = [zip(last, sums, strict=True) for last, sums in zip(self.last, self.sums, strict=True)]
        return [self.thresholded([w * share - u / self.total for w, u in pair], threshold) for pair in pairs]

    def score(self, vector, x):
        if not self.l1:
            return score(vector, x)
        beyond, within, centres = self.split(vector, self.threshold)
        return score([*within, score([*beyond, vector[-1]], x)], centres)

    def decay(self):
        """What a visit multiplies the growth by, and cuts from each weight."""
        step = self.rate * self.scaler.gain if self.scaler else self.rate
        return 1 / max(1 - self.l2 * step, 2.0**-10 if self.averages else 2.0**-60), self.l1 * step

    def visit(self, x, label, weight=1.0, forgets=False):
        """Returns whether it made an update, and whether the row was a mistake."""
        scaler, step = self.scaler, self.rate * weight
        if scaler and weight != self.row_weight:
            known = self.visits and self.row_weight
            self.row_weight = (
                self.row_weight + (weight - self.row_weight) / (self.visits + 1) if known else weight
            )
        threshold = self.margin * self.rate * self.row_weight * scaler.unit * self.growth if scaler else 0
        signs, mistake = judge([self.score(vector, x) for vector in self.last], label, threshold, self.joint)
        is_old = self.total >= 256 * (scaler.visit_weight if scaler else 1)
        tested = forgets and is_old and self.visits % (4 if self.evidence else 32) == 0
        if tested:
            wrong = self.average_is_wrong(x, label)
            change = 32 * (wrong and not mistake) - 64 * (mistake and not wrong) - 1
            self.evidence = max(self.evidence + change, 0)
        if signs:
            self.update(x, {c: sign * step for c, sign in signs.items()})
        if self.l1 or self.l2:
            self.penalise()
        if tested and self.evidence >= 512:
            self.restart_average()
        share = scaler.visit_weight if scaler else 1
        self.visits, self.total, self.span = (
            self.visits + 1,
            self.total + share,
            self.span + share / self.growth,
        )
        self.threshold_sum += share / self.growth * self.threshold
        return bool(signs), mistake

    def update(self, x, steps):
        scaler = self.scaler
        if scaler:
            scaler.on_new_centre = self.move_centre if self.l1 else None
        direction = scaler.direction(x, self.last + self.sums) if scaler else [*x, float(self.intercept)]
        rise, _ = self.decay()
        gain = (scaler.gain if scaler else 1) * (self.growth * rise)
        if not self.scales:  # The intercept is spared, and `penalise` multiplies it by the rise.
            direction[-1] /= rise
        for c, step in steps.items():
            self.last[c] = moved(self.last[c], step * gain, direction)
            self.sums[c] = moved(self.sums[c], self.span * (step * gain), direction)

    def penalise(self):
        rise, cut = self.decay()
        cut *= self.row_weight if self.scaler else 1
        if self.l2 and not self.scales:
            for last, sums in zip(self.last, self.sums, strict=True):
                before, last[-1] = last[-1], last[-1] * rise
                sums[-1] += self.span * (last[-1] - before)
        self.growth *= rise
        self.threshold += cut * self.growth
        if self.growth > (2.0**16 if self.averages else 2.0**100):
            for last, sums in zip(self.last, self.sums, strict=True):
                for j, value in enumerate(last):
                    last[j] = value / self.growth + 0.0
                    sums[j] = last[j] * self.total - (value * self.span - sums[j])
            self.growth, self.threshold, self.span = 1.0, self.threshold / self.growth, self.total

    def average_is_wrong(self, x, label):
        scores = []  # times the total
        for last, sums in zip(self.last, self.sums, strict=True):
            vector = [w * self.span - u for w, u in zip(last, sums, strict=True)]
            beyond, within, centres = self.split(vector, self.threshold_sum)
            scores.append(dot([vector[-1], *beyond, *within], [1.0, *x, *centres]))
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
            yield self.current(), self.mean(), sum(updates), sum(mistakes)
