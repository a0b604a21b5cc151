# All that training changes in place, as one Python object, and the algebra that Python needs of it.


@cython.final
cdef class RunningWeights:
    """Takes over `last`, the `sums` of the average if there is one, and the `scaler` if the rule has one."""

    cdef readonly Weights last, sums
    cdef readonly Scaler scaler
    cdef readonly Clock clock

    def __cinit__(self, Weights last not None, Weights sums=None, Scaler scaler=None, dict clock=None):
        if sums is not None and (sums.shape != last.shape or sums.by_class != last.by_class):
            raise ValueError("the weights and their sums differ in shape or layout")
        if scaler is not None and scaler.scaling.features != last.vectors.features:
            raise ValueError("the weights and their scaler differ in their number of features")
        self.last, self.sums, self.scaler = last, sums, scaler
        if clock is not None:
            self.clock = clock

    def __reduce__(self):
        return rebuilt, ("RunningWeights", self.last, self.sums, self.scaler, self.clock)

    cdef RunningWeights holding(self, Weights last, Weights sums, Scaler scaler):
        cdef RunningWeights other = RunningWeights(last, sums, scaler)
        other.clock = self.clock
        return other

    cdef void load(self, Running* weights) noexcept:
        memset(weights, 0, sizeof(Running))
        weights.last, weights.clock = self.last.vectors, self.clock
        if self.sums is not None:
            weights.sums = self.sums.vectors

    cdef void store(self, const Running* weights) noexcept:
        self.last.vectors.peak, self.clock = weights.last.peak, weights.clock
        if self.sums is not None:
            self.sums.vectors.peak = weights.sums.peak

    def copy(self, bint by_class=False):
        sums, scaler = self.sums and self.sums.copy(by_class), self.scaler and self.scaler.copy()
        return self.holding(self.last.copy(by_class), sums, scaler)

    def select(self, columns):
        """A copy that has only these features, to predict with."""
        return self.holding(self.last.select(columns), self.sums and self.sums.select(columns), None)

    def restarted(self, Weights last not None, bint averages, Scaler scaler):
        """Training that goes on from `last`, with an average that starts there or with none."""
        cdef RunningWeights other = self.holding(last, last.zeros_like() if averages else None, scaler)
        other.clock.total = other.clock.evidence = 0
        return other

    def under(self, bint averages, Scaler scaler):
        """The same weights, with or without an average, and with this scaler."""
        if averages != (self.sums is not None):
            return self.restarted(self.last, averages, scaler)
        return self if scaler is self.scaler else self.holding(self.last, self.sums, scaler)

    def mean(self):
        """The average, as new weights in the same layout."""
        if self.sums is None or self.clock.total == 0:
            return self.last.copy(self.last.by_class)
        cdef Weights mean = self.last.zeros_like()
        cdef Running weights
        self.load(&weights)
        with nogil:
            set_mean(mean.vectors.b, &weights)
        mean.vectors.peak = weights.last.peak + weights.sums.peak / weights.clock.total
        return mean

    cdef Weights lag(self):
        """How far the average is behind the last weights."""
        return self.sums.divided(self.clock.total)

    @staticmethod
    def mix(parts, shares):
        """The weighted mean of runs that each had an average of their own."""
        cdef RunningWeights part, mixed
        last, sums = sum_of([part.last for part in parts], shares), None
        if parts[0].sums is not None:
            sums = sum_of([part.lag() for part in parts], shares)
        mixed = RunningWeights(last, sums)
        mixed.clock.total, mixed.clock.visits = 1, sum([part.clock.visits for part in parts])
        return mixed

    def followed_by(self, RunningWeights run not None, bint moved):
        """Where `run` ends, with its mean counted in the average once for each of its visits."""
        cdef RunningWeights after
        cdef double visits = run.clock.visits
        last, sums = self.last, self.sums
        if moved:  # Otherwise, mixing equal weights would only have rounded them.
            last = run.last.copy()
            if sums is not None:
                change = sum_of([last, self.last], [1, -1])
                sums = sum_of([change, run.lag(), sums], [self.clock.total, visits, 1])
        after = self.holding(last, sums, self.scaler)
        after.clock.visits += run.clock.visits
        after.clock.total += visits
        return after

    def is_finite(self):
        """Whether the weights and their average are. Their peaks usually show it without a pass over them."""
        if self.scaler is not None and not self.scaler.is_finite():
            return False
        if self.peak() < INFINITY:
            return True
        return all(part is None or part.measure() < INFINITY for part in (self.last, self.sums, self.mean()))

    cpdef bint cannot_overflow(self, double visits, double step, double largest, bint scaled) noexcept:
        """Whether this many more visits, of at most this step, are sure to stay finite."""
        step *= (self.clock.total + visits) * (LARGEST_MOVE if scaled else 1)
        return stays_finite(self.peak(), visits, step, largest, self.last.vectors.features)

    cdef double peak(self) noexcept:
        return self.last.vectors.peak + (0 if self.sums is None else self.sums.vectors.peak)
