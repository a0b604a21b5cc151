# Epochs of training, as a loop that returns to Python every few milliseconds and resumes where it was.

from libc.math cimport ceil

cpdef enum Ending:
    RUNNING
    NO_UPDATES
    MAX_EPOCHS
    GOAL
    CYCLE

cdef enum:
    LOGGED = 256  # epochs that one call can log


cdef class Run:
    """Trains `weights` in place. Labels must be class numbers. A Run belongs to one thread."""

    cdef Training training
    cdef RunningWeights weights
    cdef Rows rows
    cdef Cursor cursor
    cdef object generator, buffers
    cdef BitSource* bits
    cdef Py_ssize_t unshuffled  # the highest position that this epoch's shuffle has not yet fixed
    cdef Py_ssize_t position, logged
    cdef bint busy  # with work on an epoch that has ended
    cdef Counts log[LOGGED]

    cdef readonly Ending ending
    cdef readonly int64_t epochs, max_epochs
    cdef readonly list counts  # for each epoch: its updates, its mistakes, and their share of `total_weight`
    cdef double total_weight

    def __init__(
        self, Rows rows not None, const int32_t[::1] labels not None, const double[::1] row_weights,
        Rule rule not None, RunningWeights weights not None, int64_t max_epochs, double total_weight=1,
    ):
        cdef Training* t = &self.training
        scratch = np.zeros((TILE + 1) * padded(weights.last.vectors.classes))
        weights.last.check_fits(rows)
        check_per_row(rows, labels, row_weights)
        if rows.X.column_stride or weights.last.by_class and rows.X.index_size:
            raise ValueError("these weights cannot be trained on rows in this layout")
        prepare(t, rule, weights)
        t.largest, t.labels, t.scores = rows.largest, &labels[0], address(scratch)
        if rows.sizes is not None and weights.scaler is not None and weights.scaler.scales:
            t.sizes, t.reach = address(rows.sizes), INFINITY  # The first visit measures it.
        if row_weights is not None:
            t.rule.extras.row_weights = &row_weights[0]
        self.buffers, self.total_weight = (labels, row_weights, scratch, rows.sizes, rule), total_weight
        self.rows, self.weights, self.max_epochs, self.counts = rows, weights, max_epochs, []

    def use_order(self, order, generator=None):
        """Call before an epoch, to give the row numbers that it and the later ones visit, or None for all.

        With a generator, each epoch first shuffles `order` further.
        """
        self.cursor = Cursor(self.rows, order, self.training.weights.last.classes)
        self.generator, self.bits = generator, NULL
        if generator is not None and order is not None:
            self.bits = bit_source(generator)
        self.rewind()

    cdef void rewind(self) noexcept nogil:
        self.position, self.unshuffled = 0, self.cursor.count - 1 if self.bits else 0

    def has_reached(self, double epochs):
        """Whether the run has ended, or done all that belongs to so many epochs."""
        return self.reached(epochs)

    cdef inline Py_ssize_t pause(self, double until) noexcept nogil:
        """The position in this epoch up to which it may train."""
        return <Py_ssize_t>ceil(max(min(until - self.epochs, 1), 0) * self.cursor.count)

    cdef inline bint reached(self, double until) noexcept nogil:
        return not self.busy and (self.ending != RUNNING or self.position >= self.pause(until))

    def cut_short(self):
        """End the first epoch where it has paused. Only a rule with a scaler knows the visits' weight."""
        self.total_weight = self.position * self.training.weights.clock.row_weight
        self.end_epoch()
        self.empty_logs()

    def advance(self, double until):
        """Go on for one time slice, but not past `until` epochs. Returns a fault."""
        try:
            if self.bits:
                with self.generator.lock:
                    return self.work_a_slice(until)
            return self.work_a_slice(until)
        finally:
            finish(&self.training, self.weights)
            self.empty_logs()

    cdef int work_a_slice(self, double until) except -1:
        cdef double started = now()
        cdef Py_ssize_t rows_done = 0
        cdef int fault = NO_FAULT
        with nogil:
            while not (fault or self.reached(until) or self.logs_are_full()):
                if rows_done >= self.cursor.step:
                    rows_done = 0
                    if slice_is_over(started):
                        break
                rows_done += self.cursor.count  # or a span, if that is less
                fault = self.step(until)
        PyErr_CheckSignals()  # Now, or the garbage collector might run the handler, and drop its exception.
        return fault

    cdef int step(self, double until) except -1 nogil:
        """Shuffle or train one span."""
        cdef Py_ssize_t high = self.unshuffled
        cdef Training* t = &self.training
        if high > 0:
            self.unshuffled = max(high - SPAN_WORK // ROW_WORK, 0)
            shuffle_down(<uint32_t*>self.cursor.span.order, high, self.unshuffled, self.bits)
            return NO_FAULT
        self.cursor.move(self.position, self.pause(until))
        cdef double before = t.counts.updates
        cdef Fault fault = work(t, &self.cursor.span)
        t.update_rate = (t.counts.updates - before) / (self.cursor.span.stop - self.position)
        self.position = self.cursor.span.stop
        if not fault and self.position == self.cursor.count:
            self.end_epoch()
        return fault

    cdef void end_epoch(self) noexcept nogil:
        self.epochs += 1
        self.log[self.logged] = self.training.counts
        self.logged += 1
        if self.training.counts.updates == 0 and not self.training.rule.extras.penalised:
            self.ending = NO_UPDATES
        elif self.epochs >= self.max_epochs:
            self.ending = MAX_EPOCHS
        self.training.counts = Counts(0, 0, 0)
        self.rewind()

    cdef bint logs_are_full(self) noexcept nogil:
        return self.logged == LOGGED

    cdef int empty_logs(self) except -1:
        cdef Counts epoch
        for epoch in self.log[:self.logged]:
            share = min(epoch.mistaken_weight / self.total_weight, 1.0)  # It may round to more.
            self.counts.append((epoch.updates, epoch.mistakes, share))
        self.logged = 0
        return 0
