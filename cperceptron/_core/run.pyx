# Epochs of training, as a loop that returns to Python every few milliseconds and resumes where it was.

from libc.string cimport memcmp, memset

cpdef enum Counting:  # of the errors under each epoch's final weights, for one vector and dense rows
    NEVER
    EVERY_EPOCH  # during the next epoch, which reads the rows anyway
    UNTIL_GOAL  # at once, but only as far as the best count so far

cpdef enum Ending:
    RUNNING
    NO_UPDATES
    MAX_EPOCHS
    GOAL
    CYCLE

cdef enum Phase:
    SHUFFLE
    TRAIN
    COUNT

cdef enum:
    LOGGED = 256  # epochs that one call can log
    TRACED = 1 << 16  # updates that one call can trace; a span has fewer rows

cdef struct Epoch:
    int64_t updates, mistakes
    double mistaken_weight


cdef int prepare(Training* t, Rule rule, Table table, Table sums, double visits) except -1:
    memset(t, 0, sizeof(Training))
    t.rule, t.weights, t.visits = rule.terms, table.weights, visits
    if sums is not None:
        table.check_like(sums)
        t.sums = sums.weights
    return 0


cdef void publish_peaks(const Training* t, Table table, Table sums) noexcept:
    table.weights.peak = t.weights.peak
    if sums is not None:
        sums.weights.peak = t.sums.peak


@cython.final
cdef class Run:
    """Trains `table` and `sums` in place. Labels must be class numbers, and `order` row numbers.

    With a generator, each epoch first shuffles `order` further. A Run belongs to one thread.
    """

    cdef Training training
    cdef Classifying counter
    cdef Table table, sums, previous, checkpoint
    cdef Rows rows
    cdef Cursor trainer, counting_cursor
    cdef object generator, buffers
    cdef BitSource* bits
    cdef Counting counting
    cdef Phase phase
    cdef bint touches_new_pages
    cdef Ending pending  # how the run ends once the count under way is done
    cdef Py_ssize_t position, logged, counted
    cdef int64_t max_epochs, goal
    cdef int64_t[:, ::1] traced
    cdef Epoch log[LOGGED]
    cdef int64_t counts[LOGGED + 1]

    cdef readonly Ending ending
    cdef readonly int64_t epochs
    cdef readonly Table best  # the first weights with the fewest errors
    cdef readonly double best_errors
    cdef readonly list updates, mistakes, mistaken_weights, errors  # by epoch; empty for UNTIL_GOAL
    cdef readonly list trace  # arrays of (epoch, row)

    def __cinit__(
        self, Rows rows not None, const int32_t[::1] labels not None, Rule rule not None,
        Table table not None, int64_t max_epochs, *, order=None, generator=None,
        const double[::1] row_weights=None, Table sums=None, double visits=0,
        Counting counting=NEVER, int64_t goal=0, bint trace=False,
    ):
        cdef Training* t = &self.training
        cdef Py_ssize_t classes = table.weights.classes
        cdef Py_ssize_t scores = block_size(BLOCK if counting else TILE, classes)
        cdef bint keep_norms = rule.terms.margin != 0 and max_epochs > 1
        cdef double[::1] scratch = np.zeros(scores + keep_norms * rows.X.count)
        table.check_fits(rows)
        check_per_row(rows, labels, row_weights)
        if (table.by_class or counting) and rows.X.index_size or counting and classes > 1:
            raise ValueError("this table does not suit this run")
        if rows.X.column_stride:
            raise ValueError("column-major rows cannot be trained on")
        prepare(t, rule, table, sums, visits)
        t.largest, t.labels, t.scores = rows.largest, &labels[0], &scratch[0]
        t.norms = &scratch[scores] if keep_norms else NULL
        if row_weights is not None:
            t.row_weights = &row_weights[0]
        self.buffers = labels, row_weights, scratch
        self.rows, self.table, self.sums, self.generator = rows, table, sums, generator
        self.max_epochs, self.counting, self.goal = max_epochs, counting, goal
        self.updates, self.mistakes, self.mistaken_weights, self.errors, self.trace = [], [], [], [], []
        self.touches_new_pages = table.weights.size + scratch.shape[0] > 1 << 21
        self.use_order(order)
        if generator is not None:
            self.bits = bit_source(generator)
        self.traced = np.empty((2 * TRACED, 2), np.int64) if trace else None
        if counting:
            self.previous, self.best, self.best_errors = table.copy(), table.copy(), INFINITY
            self.counting_cursor = Cursor(rows, None, 1)
            self.counter = classifying(0)
            self.counter.weights, self.counter.block = &self.previous.weights, t.scores
            self.counter.labels, self.counter.zero_is_positive = t.labels, t.rule.tie == POSITIVE
        if counting == UNTIL_GOAL:
            self.checkpoint = table.copy()
        self.begin(SHUFFLE)

    @property
    def visits(self):
        return <int64_t>self.training.visits

    def use_order(self, order):
        """Visit the rows in this order from the next epoch on."""
        self.trainer = Cursor(self.rows, order, self.table.weights.classes)

    def has_reached(self, int64_t epoch):
        """Whether the run has ended, or done all that belongs to epoch number `epoch`."""
        return self.reached(epoch)

    cdef bint reached(self, int64_t epoch) noexcept nogil:
        return self.ending != RUNNING or self.epochs >= epoch and self.phase != COUNT

    def advance(self, int64_t until):
        """Go on for a moment, but not past the end of epoch number `until`. Returns a fault."""
        cdef int fault = NO_FAULT
        cdef Py_ssize_t k
        self.logged = self.counted = 0
        if self.traced is not None:
            self.training.trace = &self.traced[0, 0]
        try:
            if self.bits:
                with self.generator.lock, nogil:
                    fault = self.work_a_slice(until)
            else:
                with nogil:
                    fault = self.work_a_slice(until)
        finally:
            publish_peaks(&self.training, self.table, self.sums)
        for k in range(self.logged):
            self.updates.append(self.log[k].updates)
            self.mistakes.append(self.log[k].mistakes)
            self.mistaken_weights.append(self.log[k].mistaken_weight)
        for k in range(self.counted):
            self.errors.append(self.counts[k])
        if self.traced is not None:
            self.trace.append(np.asarray(self.traced)[:self.updates_traced()].copy())
        return fault

    cdef Py_ssize_t updates_traced(self) noexcept nogil:
        return (self.training.trace - &self.traced[0, 0]) // 2 if self.training.trace else 0

    cdef int work_a_slice(self, int64_t until) except -1 nogil:
        cdef double started = now()
        cdef Py_ssize_t start, rows_done = 0
        cdef int fault = NO_FAULT
        while not (fault or self.reached(until)):
            if self.logged == LOGGED or self.updates_traced() >= TRACED:
                break
            if rows_done >= self.trainer.step:
                rows_done = 0
                if slice_is_over(started):
                    break
            rows_done += self.trainer.count  # or a span, if that is less
            if self.phase == SHUFFLE:
                start, self.position = self.position, max(self.position - SPAN_WORK // ROW_WORK, 0)
                shuffle_down(<uint32_t*>self.trainer.span.order, start, self.position, self.bits)
                if self.position == 0:
                    self.begin(TRAIN)
            elif self.phase == TRAIN:
                fault = self.train()
            else:
                fault = self.count()
        return fault

    cdef void begin(self, Phase phase) noexcept nogil:
        self.phase = TRAIN if phase == SHUFFLE and not (self.bits and self.trainer.span.order) else phase
        self.position = self.trainer.count - 1 if self.phase == SHUFFLE else 0

    cdef int train(self) except -1 nogil:
        cdef Py_ssize_t limit = self.trainer.count
        if self.epochs == 0 and self.touches_new_pages:
            # A visit may make the system clear a hundred huge pages, so spans start small.
            limit = min(self.position + self.position // 8 + 1, limit)
        self.trainer.move(self.position, limit)
        cdef double before = self.training.updates
        cdef Fault fault = work(&self.training, &self.trainer.span)
        cdef Py_ssize_t visits = self.trainer.span.stop - self.position
        self.training.recent_updates = (self.training.updates - before) / visits
        self.position = self.trainer.span.stop
        if not fault and self.position == self.trainer.count:
            self.end_epoch()
        return fault

    cdef void end_epoch(self) noexcept nogil:
        cdef Training* t = &self.training
        self.epochs += 1
        if self.counting != UNTIL_GOAL:
            self.log[self.logged] = Epoch(t.updates, t.mistakes, t.mistaken_weight)
            self.logged += 1
        if t.audited.w:
            self.record(t.audited_errors)
        if t.updates == 0:
            self.pending = NO_UPDATES
        elif self.counting == UNTIL_GOAL and self.repeats():
            self.pending = CYCLE
        elif self.epochs >= self.max_epochs:
            self.pending = MAX_EPOCHS
        t.epoch, t.updates, t.mistakes, t.mistaken_weight, t.audited_errors = self.epochs, 0, 0, 0, 0

        self.begin(SHUFFLE)
        if self.counting == NEVER:
            self.ending = self.pending
            return
        copy_weights(&self.previous.weights, &t.weights)
        if self.pending == NO_UPDATES:  # These very weights got every row right.
            self.record(0)
            self.ending = NO_UPDATES
        elif self.counting == EVERY_EPOCH and not self.pending:
            t.audited = self.previous.weights
        else:
            self.counter.errors = 0
            self.counter.cap = self.best_errors if self.counting == UNTIL_GOAL else INFINITY
            self.begin(COUNT)

    cdef int count(self) except -1 nogil:
        self.counting_cursor.move(self.position, self.counting_cursor.count)
        cdef Fault fault = work(&self.counter, &self.counting_cursor.span)
        self.position = self.counting_cursor.span.stop
        if self.position == self.counting_cursor.count or self.counter.errors >= self.counter.cap:
            self.record(<int64_t>self.counter.errors)
            if self.counting == UNTIL_GOAL and self.best_errors <= self.goal:
                self.pending = GOAL
            self.ending = self.pending
            self.begin(SHUFFLE)
        return fault

    cdef void record(self, int64_t errors) noexcept nogil:
        """Take note of how many errors the previous weights make."""
        if errors < self.best_errors:
            self.best_errors = errors
            copy_weights(&self.best.weights, &self.previous.weights)
        if self.counting == EVERY_EPOCH:
            self.counts[self.counted] = errors
            self.counted += 1

    cdef bint repeats(self) noexcept nogil:
        """Brent's method: compare with the weights at the last power of two."""
        cdef const Weights* weights = &self.training.weights
        if memcmp(weights.b, self.checkpoint.weights.b, weights.size * sizeof(double)) == 0:
            return True
        if self.epochs & (self.epochs - 1) == 0:
            copy_weights(&self.checkpoint.weights, weights)
        return False
