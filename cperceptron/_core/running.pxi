# Weights in training, and their average. Only this file knows how the average is held:
#
#     w += change        u += visits * change        mean = w - u / visits
#
# That is the mean of the weights after each visit, and a visit without an update costs it nothing.

from libc.string cimport memset

cdef struct Running:
    Vectors last  # w
    Vectors sums  # u; its w is NULL when there is no average
    double visits


cdef inline void add(
    Running* weights, Py_ssize_t c, Row row, double step, bint intercept, double extent, bint averages
) noexcept nogil:
    """Add step * row to class c, where `extent` is at least 1 and every |value| of the row."""
    add_row(&weights.last, c, row, step, step if intercept else 0, extent)
    if averages:
        step = weights.visits * step
        add_row(&weights.sums, c, row, step, step if intercept else 0, extent)


cdef void set_mean(double* mean, const Running* weights) noexcept nogil:
    cdef Py_ssize_t k
    cdef double visits = weights.visits
    for k in range(weights.last.size):
        mean[k] = weights.last.b[k] - weights.sums.b[k] / visits


@cython.final
cdef class RunningWeights:
    """Takes over `last` and, if there is an average, `sums`. Training changes them in place."""

    cdef readonly Weights last, sums
    cdef readonly int64_t visits

    def __cinit__(self, Weights last not None, Weights sums=None, int64_t visits=0):
        if sums is not None and (sums.shape != last.shape or sums.by_class != last.by_class):
            raise ValueError("the weights and their sums differ in shape or layout")
        self.last, self.sums, self.visits = last, sums, visits

    def __reduce__(self):
        return rebuilt, ("RunningWeights", self.last, self.sums, self.visits)

    cdef void load(self, Running* weights) noexcept:
        memset(weights, 0, sizeof(Running))
        weights.last, weights.visits = self.last.vectors, self.visits
        if self.sums is not None:
            weights.sums = self.sums.vectors

    cdef void store(self, const Running* weights) noexcept:
        self.last.vectors.peak, self.visits = weights.last.peak, <int64_t>weights.visits
        if self.sums is not None:
            self.sums.vectors.peak = weights.sums.peak

    def copy(self, bint by_class=False):
        return RunningWeights(self.last.copy(by_class), self.sums and self.sums.copy(by_class), self.visits)

    def select(self, columns):
        """A copy that has only these features."""
        return RunningWeights(self.last.select(columns), self.sums and self.sums.select(columns), self.visits)

    def averaging(self, bint wanted):
        """The same last weights, with or without an average. A new average starts from them."""
        if wanted == (self.sums is not None):
            return self
        return RunningWeights(self.last, self.last.zeros_like() if wanted else None)

    def mean(self):
        """The average, as new weights in the same layout."""
        if self.sums is None or self.visits == 0:
            return self.last.copy(self.last.by_class)
        cdef Weights mean = self.last.zeros_like()
        cdef Running weights
        self.load(&weights)
        with nogil:
            set_mean(mean.vectors.b, &weights)
        mean.vectors.peak = weights.last.peak + weights.sums.peak / weights.visits
        return mean

    @staticmethod
    def mix(parts, shares):
        """The weighted mean of runs that each had an average of their own, as a run of one visit."""
        last = sum_of([part.last for part in parts], shares)
        if parts[0].sums is None:
            return RunningWeights(last, None, 1)
        return RunningWeights(last, sum_of([part.sums.divided(part.visits) for part in parts], shares), 1)

    def followed_by(self, RunningWeights run, int64_t visits):
        """Where `run` ends, with its mean counted `visits` times in the average. None stands still."""
        if run is None:
            return RunningWeights(self.last, self.sums, self.visits + visits)
        if self.sums is None:
            return RunningWeights(run.last.copy(), None, self.visits + visits)
        last = run.last.copy()
        change, lag = sum_of([last, self.last], [1, -1]), run.sums.divided(run.visits)
        sums = sum_of([change, lag, self.sums], [self.visits, visits, 1])
        return RunningWeights(last, sums, self.visits + visits)

    def is_finite(self):
        """Whether the weights and their average are. Their peaks usually show it without a pass over them."""
        if self.peak() < INFINITY:
            return True
        return all(part is None or part.measure() < INFINITY for part in (self.last, self.sums, self.mean()))

    cpdef bint cannot_overflow(self, double visits, double step, double largest) noexcept:
        """Whether this many more visits, of at most this step, are sure to stay finite."""
        step *= self.visits + visits
        return stays_finite(self.peak(), visits, step, largest, self.last.vectors.features)

    cdef double peak(self) noexcept:
        return self.last.vectors.peak + (0 if self.sums is None else self.sums.vectors.peak)
