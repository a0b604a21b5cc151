# Runs for the textbook interfaces, which count the errors under each epoch's final weights and keep the
# best of those weights (the pocket). They take one weight vector and dense rows.

cdef enum:
    TRACED = 1 << 16  # updates that one call can trace; a span has fewer rows


cdef class PocketRun(Run):
    """What the two runs below share: counting the errors of `previous`, a span at a time."""

    cdef Weights previous
    cdef Classifying counter
    cdef Cursor counting
    cdef double block[BLOCK]
    cdef readonly Weights best  # the first weights with the fewest errors
    cdef readonly double best_errors

    def __init__(self, Rows rows not None, labels, Rule rule, Weights weights not None, int64_t max_epochs):
        if rows.X.index_size or weights.vectors.classes > 1:
            raise ValueError("a textbook run takes dense rows and one weight vector")
        Run.__init__(self, rows, labels, None, rule, RunningWeights(weights), max_epochs)
        self.previous, self.best, self.best_errors = weights.copy(), weights.copy(), INFINITY
        self.counting, self.counter = Cursor(rows, None, 1), classifying(0)
        self.counter.weights, self.counter.block = &self.previous.vectors, self.block
        self.counter.labels, self.counter.zero_is_positive = self.training.labels, rule.terms.tie == POSITIVE

    cdef void start_counting(self, double cap) noexcept nogil:
        self.counter.errors, self.counter.cap, self.counting.span.stop, self.busy = 0, cap, 0, True

    cdef int step(self, double until) except -1 nogil:
        if not self.busy:
            return Run.step(self, until)
        self.counting.move(self.counting.span.stop, self.counting.count)
        cdef Fault fault = work(&self.counter, &self.counting.span)
        if self.counting.span.stop == self.counting.count or self.counter.errors >= self.counter.cap:
            self.busy = False
            self.record(<int64_t>self.counter.errors)
        return fault

    cdef void record(self, int64_t errors) noexcept nogil:
        """Take note of how many errors the previous weights make."""
        if errors < self.best_errors:
            self.best_errors = errors
            copy_vectors(&self.best.vectors, &self.previous.vectors)


@cython.final
cdef class HistoryRun(PocketRun):
    """Lists each epoch's errors, which it counts during the next epoch, since that reads the rows anyway."""

    cdef int64_t error_log[LOGGED + 1]
    cdef Py_ssize_t errors_logged
    cdef int64_t[:, ::1] trace_log
    cdef readonly list errors
    cdef readonly list trace  # arrays of the (epoch, row) of each update

    def __init__(self, rows, labels, rule, weights, max_epochs, bint trace):
        PocketRun.__init__(self, rows, labels, rule, weights, max_epochs)
        self.errors, self.trace = [], []
        self.trace_log = np.empty((2 * TRACED, 2), np.int64) if trace else None
        if trace:
            self.training.rule.extras.trace = &self.trace_log[0, 0]

    cdef void end_epoch(self) noexcept nogil:
        cdef Training* t = &self.training
        Run.end_epoch(self)
        if t.previous.w:
            self.record(t.previous_errors)
        t.epoch, t.previous_errors = self.epochs, 0
        copy_vectors(&self.previous.vectors, &t.weights.last)
        t.previous = self.previous.vectors
        if self.ending == NO_UPDATES:  # These very weights got every row right.
            self.record(0)
        elif self.ending:
            self.start_counting(INFINITY)

    cdef void record(self, int64_t errors) noexcept nogil:
        PocketRun.record(self, errors)
        self.error_log[self.errors_logged] = errors
        self.errors_logged += 1

    cdef Py_ssize_t traced(self) noexcept nogil:
        cdef const int64_t* end = self.training.rule.extras.trace
        return (end - &self.trace_log[0, 0]) // 2 if end else 0

    cdef bint logs_are_full(self) noexcept nogil:
        return self.logged == LOGGED or self.traced() >= TRACED

    cdef int empty_logs(self) except -1:
        self.errors += [errors for errors in self.error_log[:self.errors_logged]]
        self.errors_logged = 0
        if self.trace_log is not None:
            self.trace.append(np.array(self.trace_log[:self.traced()]))
            self.training.rule.extras.trace = &self.trace_log[0, 0]
        return Run.empty_logs(self)


@cython.final
cdef class GoalRun(PocketRun):
    """Ends once an epoch leaves at most `goal` errors, or the weights repeat. It keeps no `counts`."""

    cdef int64_t goal
    cdef Weights checkpoint

    def __init__(self, rows, labels, rule, weights, max_epochs, int64_t goal):
        PocketRun.__init__(self, rows, labels, rule, weights, max_epochs)
        self.goal, self.checkpoint = goal, weights.copy()

    cdef void end_epoch(self) noexcept nogil:
        Run.end_epoch(self)
        self.logged = 0
        copy_vectors(&self.previous.vectors, &self.training.weights.last)
        if self.ending == NO_UPDATES:
            self.record(0)
            return
        if self.repeats():
            self.ending = CYCLE
        self.start_counting(self.best_errors)  # A count that is no better need not be finished.

    cdef void record(self, int64_t errors) noexcept nogil:
        PocketRun.record(self, errors)
        if errors <= self.goal:
            self.ending = GOAL

    cdef bint repeats(self) noexcept nogil:
        """Brent's method: compare with the weights at the last power of two."""
        cdef const Vectors* weights = &self.previous.vectors
        if memcmp(weights.b, self.checkpoint.vectors.b, weights.size * sizeof(double)) == 0:
            return True
        if self.epochs & (self.epochs - 1) == 0:
            copy_vectors(&self.checkpoint.vectors, weights)
        return False
