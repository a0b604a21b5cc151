# All that training changes in place, as one Python object, and the algebra that Python needs of it.

cdef struct Scalars:
    Clock clock
    Penalty penalty
    Calibration calibration


@cython.final
cdef class RunningWeights:
    """Takes over `last`, the `sums` of the average if there is one, and the `scaler` if the rule has one.

    Under a penalty `last` is not yet the weights, so read those through `snapshot`.
    """

    cdef readonly Weights last, sums
    cdef readonly Scaler scaler
    cdef readonly Scalars scalars

    def __cinit__(self, Weights last not None, Weights sums=None, Scaler scaler=None, dict scalars=None):
        if sums is not None and (sums.shape != last.shape or sums.by_class != last.by_class):
            raise ValueError("the weights and their sums differ in shape or layout")
        if scaler is not None and scaler.scaling.features != last.vectors.features:
            raise ValueError("the weights and their scaler differ in their number of features")
        self.last, self.sums, self.scaler, self.scalars.penalty.growth = last, sums, scaler, 1
        if scalars is not None:
            self.scalars = scalars
        if not self.scalars.penalty.growth >= 1:
            raise ValueError("the penalty's growth is under 1")

    def __reduce__(self):
        return rebuilt, ("RunningWeights", self.last, self.sums, self.scaler, self.scalars)

    cdef RunningWeights holding(self, Weights last, Weights sums, Scaler scaler):
        cdef RunningWeights other = RunningWeights(last, sums, scaler)
        other.scalars = self.scalars
        return other

    cdef void load(self, Running* weights) noexcept:
        memset(weights, 0, sizeof(Running))
        weights.last, weights.clock = self.last.vectors, self.scalars.clock
        weights.penalty = self.scalars.penalty
        if self.sums is not None:
            weights.sums = self.sums.vectors

    cdef void store(self, const Running* weights) noexcept:
        self.scalars.clock, self.scalars.penalty = weights.clock, weights.penalty
        self.last.vectors.peak = weights.last.peak
        if self.sums is not None:
            self.sums.vectors.peak = weights.sums.peak

    @property
    def slope(self):
        """Of the probabilities, or 0 if there has been no calibration."""
        return self.scalars.calibration.slope

    @property
    def early_error(self):
        return self.scalars.calibration.early_error

    @property
    def is_penalised(self):
        return self.scalars.penalty.l1 > 0 or self.scalars.penalty.l2 > 0

    def copy(self, bint by_class=False):
        sums, scaler = self.sums and self.sums.copy(by_class), self.scaler and self.scaler.copy()
        return self.holding(self.last.copy(by_class), sums, scaler)

    def placed(self, places, Py_ssize_t features):
        """A copy with that many features, in which each of the first ones has moved to its place."""
        sums = self.sums and self.sums.placed(places, features)
        scaler = self.scaler and self.scaler.renumbered(places[self.scaler.numbers], features)
        return self.holding(self.last.placed(places, features), sums, scaler)

    def add_visits(self, int64_t visits, features, changes, earlier):
        """Take in visits made elsewhere, without a penalty.

        Each of the distinct `features` moved by its row of `changes`, after so many `earlier` ones of them.
        """
        cdef Clock* clock = &self.scalars.clock
        cdef double extent = np.abs(changes).max(initial=0)
        self.last.w.T[features] += changes
        self.last.vectors.peak += extent
        if self.sums is not None:
            self.sums.w.T[features] += changes * (clock.span + earlier)[:, None]
            clock.total, clock.span = clock.total + visits, clock.span + visits
            self.sums.vectors.peak += extent * clock.span
        clock.visits += visits

    def recounted(self):
        """The same, with the count of visits at zero."""
        cdef RunningWeights other = self.holding(self.last, self.sums, self.scaler)
        other.scalars.clock.visits = 0
        return other

    def with_scaler(self, Scaler scaler):
        return self.holding(self.last, self.sums, scaler)

    def with_calibration(self, double slope, double early_error, double recent_error, double rows):
        """Calibrated by a fit on so many rows. A stream goes on from there."""
        cdef RunningWeights other = self.holding(self.last, self.sums, self.scaler)
        other.scalars.calibration = Calibration(
            slope=slope, curvature=16, rows=min(rows, 256), mistakes=rows, early_error=early_error,
            early_weight=4, recent_error=recent_error, row_weight=1,
        )
        return other

    def with_weights(self, Weights last not None):
        """Training that goes on from these weights, with no average and no penalty yet."""
        cdef RunningWeights other = self.holding(last, None, self.scaler)
        other.scalars.penalty = Penalty(
            l1=0, l2=0, exact_rate=0, growth=1, threshold=0, threshold_sum=0, owed=0, owed_at_fold=0
        )
        return other

    cdef RunningWeights without_average(self):
        cdef RunningWeights other = self.holding(self.last, None, self.scaler)
        other.scalars.clock.total = other.scalars.clock.span = other.scalars.penalty.threshold_sum = 0
        other.scalars.clock.evidence = 0
        return other

    def under(self, bint averages, Scaler scaler, double l1, double l2, double exact_rate):
        """The same weights, with or without an average, and with this scaler and penalty."""
        cdef const Penalty* penalty = &self.scalars.penalty
        cdef RunningWeights other = self
        cdef bint same = (penalty.l1, penalty.l2, penalty.exact_rate) == (l1, l2, exact_rate)
        if self.is_penalised and not (same and scaler is self.scaler):
            other, same = self.unpenalised(), False
        if averages != (self.sums is not None):
            other = other.without_average()
            other.sums = other.last.zeros_like() if averages else None
        if not same or scaler is not self.scaler:
            other = other.with_scaler(scaler)
            other.scalars.penalty.l1, other.scalars.penalty.l2 = l1, l2
            other.scalars.penalty.exact_rate = exact_rate
            if exact_rate:
                other.last = other.last.copy(other.last.by_class)
                other.begin_exact_net()
        return other

    cdef void begin_exact_net(self) noexcept:
        """Its threshold starts at one visit's cut, as after a fold."""
        cdef Penalty* penalty = &self.scalars.penalty
        cdef Vectors* last = &self.last.vectors
        cdef Py_ssize_t k
        penalty.threshold = penalty.l1 * penalty.exact_rate
        for k in range(last.w - last.b, last.size):
            if last.b[k]:
                last.b[k] = encoded(last.b[k], penalty)
        last.peak += penalty.threshold

    cdef RunningWeights unpenalised(self):
        """The same weights and average, held plainly."""
        cdef RunningWeights other = self.with_weights(self.snapshot(False).copy(self.last.by_class))
        cdef double total = self.scalars.clock.total
        if self.sums is not None:
            other.sums = sum_of([other.last, self.snapshot(True)], [total, -total]).copy(self.last.by_class)
        other.scalars.clock.span = total
        return other

    def snapshot(self, bint average, columns=None):
        """The average or the last weights, for all features or only these. It may be `last` itself."""
        cdef const Scalars* now = &self.scalars
        average &= self.sums is not None and now.clock.total > 0
        weights = self.unthresholded(average, columns)
        threshold = now.penalty.threshold / now.penalty.growth
        if average:
            threshold = now.penalty.threshold_sum / now.clock.total
        if threshold == 0:
            return weights
        b, limits = weights.b, threshold
        if self.scaler is not None and self.scaler.scales:
            limits = threshold * self.scaler.inverse_scales(columns)
            centred, centres = self.scaler.centres()
            if len(centred):
                cut = threshold * self.scaler.inverse_scales(centred)
                within = self.unthresholded(average, centred).w.clip(-cut, cut)
                b = b + (within * centres).cumsum(axis=1)[:, -1]  # in order, unlike `sum`
        return weights.zeros_like().assign(weights.w - weights.w.clip(-limits, limits), b)

    cdef Weights unthresholded(self, bint average, columns):
        cdef RunningWeights part = self
        cdef Running weights
        cdef Weights mean
        if columns is not None:
            part = self.holding(self.last.select(columns), self.sums and self.sums.select(columns), None)
        if not average:
            growth = self.scalars.penalty.growth
            return part.last if growth == 1 else part.last.divided(growth)
        mean = part.last.zeros_like()
        part.load(&weights)
        with nogil:
            set_mean(&mean.vectors, &weights)
        return mean

    @staticmethod
    def mix(parts, shares):
        """The weighted mean of runs that each had an average of their own, as a run of one visit."""
        cdef RunningWeights part, mixed = RunningWeights(parts[0].last)
        cdef Penalty* penalty = &mixed.scalars.penalty
        lasts = [part.unthresholded(False, None) for part in parts]
        mixed.last = sum_of(lasts, shares)
        if parts[0].sums is not None:
            mean = sum_of([part.unthresholded(True, None) for part in parts], shares)
            mixed.sums = sum_of([mixed.last, mean], [1, -1])
        mixed.scalars.clock.total = mixed.scalars.clock.span = 1
        for part, share in zip(parts, shares):
            mixed.scalars.clock.visits += part.scalars.clock.visits
            penalty.threshold += share * part.scalars.penalty.threshold / part.scalars.penalty.growth
            if part.sums is not None:
                penalty.threshold_sum += share * part.scalars.penalty.threshold_sum / part.scalars.clock.total
        return mixed

    def branch(self):
        """The last weights alone, as the start of a run that `mix` and `followed_by` will bring back."""
        cdef RunningWeights other = self.without_average()
        other.last, other.scalars.clock.visits = self.unthresholded(False, None), 0
        other.scalars.penalty.threshold /= self.scalars.penalty.growth
        other.scalars.penalty.growth = 1
        return other

    def followed_by(self, RunningWeights run not None, bint moved):
        """Where a mixed `run` ends, with its mean counted in the average once for each of its visits."""
        cdef RunningWeights after = self.holding(self.last, self.sums, self.scaler)
        cdef Scalars* now = &after.scalars
        cdef double visits = run.scalars.clock.visits, total = now.clock.total
        if moved or self.is_penalised:  # Otherwise, mixing equal weights would only have rounded them.
            after.last = run.last
            if self.sums is not None:
                mean = self.unthresholded(total > 0, None)
                after.sums = sum_of([run.last, mean, run.sums], [total, -total, visits])
        now.clock.visits += run.scalars.clock.visits
        now.clock.total = now.clock.span = total + visits
        now.penalty.growth, now.penalty.threshold = 1, run.scalars.penalty.threshold
        now.penalty.threshold_sum += visits * run.scalars.penalty.threshold_sum
        return after

    def is_finite(self):
        """Whether the weights and their average are. Their peaks usually show it without a pass over them."""
        if self.scaler is not None and not self.scaler.is_finite():
            return False
        if self.peak() + self.scalars.penalty.threshold + self.scalars.penalty.threshold_sum < INFINITY:
            return True
        parts = self.last, self.sums, self.snapshot(True)
        return isfinite(self.scalars.penalty.threshold + self.scalars.penalty.threshold_sum) and all(
            part is None or part.measure() < INFINITY for part in parts
        )

    cpdef bint cannot_overflow(self, double visits, double step, double largest, bint plain) noexcept:
        """Whether this many more visits, of at most this step, are sure to stay finite.

        A rule is `plain` if it has neither a scaler nor a penalty.
        """
        step *= (self.scalars.clock.total + visits) * (1 if plain else LARGEST_MOVE * MOST_GROWTH * 2.0 ** 60)
        return stays_finite(self.peak(), visits, step, largest, self.last.vectors.features)

    cdef double peak(self) noexcept:
        return self.last.vectors.peak + (0 if self.sums is None else self.sums.vectors.peak)
