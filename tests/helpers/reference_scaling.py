"""The scaler in plain Python: how an update is made to ignore each column's units and origin."""

import math
from dataclasses import dataclass

LIMIT = 8  # scales from the centre, beyond which a value is an outlier
INTERCEPT_SHARE = 0.25


@dataclass
class Column:
    inverse_scale: float
    centre: float = 0.0
    floor: float = 0.0  # of the variance
    trusted: bool = False
    outliers: int = 0
    last_outlier: int = 0
    # Of the sampled values that are not zero:
    count: int = 0
    mean: float = 0.0
    squares: float = 0.0


class Scaler:
    """With `scales` false it only estimates `norm`, the mean squared length of a row."""

    def __init__(self, scales, intercept):
        self.scales, self.intercept = scales, intercept
        self.given = 0.0  # the size of step that suits given weights, if there were any
        self.on_new_centre = None
        self.columns = {}  # in the order in which they first had a value
        self.updates = self.sampled = self.next_sample = self.next_refresh = 0
        self.common, self.norm, self.gain, self.visit_weight, self.grid = 0.0, 1.0, 1.0, 1.0, 0.0

    @property
    def intercept_step(self):
        return INTERCEPT_SHARE * self.norm * self.intercept

    @property
    def unit(self):
        """What a step of 1 moves a typical row's score by."""
        return (self.given or 1.0) if self.scales else self.norm + self.intercept_step

    def column(self, j):
        return self.columns.get(j) or Column(inverse_root(self.common))

    def direction(self, x, vectors):
        """What an update on x adds to a vector, for a step of `gain`. It may first shrink `vectors`."""
        self.updates += 1
        if self.updates > self.next_sample:
            self.next_sample = self.updates + self.updates // 128
            self.sample(x)
            if self.sampled > self.next_refresh:
                self.refresh(vectors)
            if self.scales:
                self.set_pace()
        if not self.scales:
            return [*x, self.intercept_step]

        centred = [j for j, column in self.columns.items() if column.centre]
        for j in centred + [j for j in range(len(x)) if j not in centred]:
            column = self.column(j)
            deviation = x[j] - column.centre
            if abs(deviation * column.inverse_scale) > LIMIT:
                self.columns[j] = column
                column.outliers = 1 + column.outliers * (self.updates - column.last_outlier <= 16)
                column.last_outlier = self.updates
                if not column.trusted or column.outliers >= 3:
                    column.floor = deviation * deviation / 16
                    self.set_scale(j, column.centre, column.floor, vectors)
                    self.choose_grid()
        columns = map(self.column, range(len(x)))
        moves = [
            max(min((value - c.centre) * c.inverse_scale, LIMIT), -LIMIT) * c.inverse_scale
            for value, c in zip(x, columns, strict=True)
        ]
        # On the grid these terms add up exactly, so their order does not matter.
        shift = sum(self.column(j).centre * moves[j] + self.grid - self.grid for j in centred)
        return [*moves, self.intercept_step - shift]

    def sample(self, x):
        self.sampled += 1
        for j, value in enumerate(x):
            if value:
                column = self.columns[j] = self.column(j)
                if column.trusted and abs((value - column.centre) * column.inverse_scale) > LIMIT:
                    value = column.centre + math.copysign(LIMIT, value - column.centre) / column.inverse_scale
                change = value - column.mean
                column.count += 1
                column.mean += change / column.count
                column.squares += change * (value - column.mean)

    def refresh(self, vectors):
        self.next_refresh = self.sampled + self.sampled // 2
        rare = [column for column in self.columns.values() if 0 < 4 * column.count <= self.sampled]
        exponents = sum(column.count * (math.frexp(mean_square(column))[1] - 1) for column in rare)
        count = sum(column.count for column in rare)
        self.common = 2.0 ** math.floor(exponents / count + 0.5) if count else 0.0

        norm = 0.0
        for j, column in self.columns.items():
            share, own = column.count / self.sampled, mean_square(column)
            centre, spread = 0.0, share * own
            if share <= 0.25:
                variance = self.common if own == 0 or own / 16 <= self.common <= own * 16 else own
            else:
                if self.scales and self.intercept:
                    centre = share * column.mean
                    spread = column.squares / self.sampled + centre * column.mean * (1 - share)
                variance = max(spread, (centre * 2**-40) * (centre * 2**-40))
            if self.scales:
                column.trusted = column.count >= 16 and spread > 0
                self.set_scale(j, centre, max(variance, column.floor), vectors)
                spread = spread * column.inverse_scale * column.inverse_scale
            norm += spread
        self.norm = norm or 1.0
        if self.scales:
            self.norm = max(norm, 1.0)
            self.choose_grid()

    def set_pace(self):
        updates, width = self.updates, len(self.columns)
        pace = max(64 / math.sqrt(64 + updates), min(math.sqrt(128 * width / updates), 2), 1)
        pace *= min(updates / 32, 1)
        if self.given:
            pace = self.given * (self.updates > 32)
        self.gain, self.visit_weight = (
            pace / (self.norm + self.intercept_step),
            1 if self.given else min(updates / max(32 * width, 512), 1),
        )

    def set_scale(self, j, centre, variance, vectors):
        column = self.columns[j]
        if not math.isfinite(variance):
            raise OverflowError
        growth = variance * column.inverse_scale * column.inverse_scale
        if growth > 4 and not (self.given and self.updates < 4096):  # It was learned in too large steps.
            for vector in vectors:
                change = vector[j] * (4 / growth - 1)
                vector[j] += change
                vector[-1] -= change * column.centre
        if self.on_new_centre and centre != column.centre:
            self.on_new_centre(j, column.inverse_scale, column.centre - centre)
        column.centre, column.inverse_scale = centre, inverse_root(variance)

    def choose_grid(self):
        varying = [c for c in self.columns.values() if c.squares or c.floor or c.count < self.sampled]
        bound = 0.0
        for column in varying:
            bound += abs(column.centre) * column.inverse_scale
        self.grid = math.ldexp(1.5, math.frexp(bound * LIMIT)[1] + 2)


def mean_square(column):
    return column.mean * column.mean + column.squares / max(column.count, 1)


def inverse_root(variance):
    return 1 / math.sqrt(max(variance, 1e-300))
