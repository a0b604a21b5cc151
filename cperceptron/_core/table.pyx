# Weights in memory: one vector for two classes, otherwise one a class.
#
# By feature, the classes of a feature are adjacent: lanes run over classes, and a sparse row
# touches few cache lines. By class, each vector is adjacent, which trains faster on wide dense rows.

from libc.math cimport fabs

cdef enum:
    PAD = 8  # doubles in a cache line, and in the widest vector
    CACHED_WEIGHTS = 1 << 16  # about as many as stay in L2
    NARROW = 4  # up to this many features, vectors cost more than they save

cdef struct Weights:
    double* w  # class c's weight for feature j is w[j * feature_step + c * class_step]
    double* b
    Py_ssize_t features, classes, feature_step, class_step
    Py_ssize_t size  # doubles from b on, which w follows
    double peak  # no weight or bias is larger in magnitude


cdef inline Py_ssize_t padded(Py_ssize_t count) noexcept nogil:
    return count + (-count & (PAD - 1))


cdef double measure(const double* values, Py_ssize_t count) noexcept nogil:
    return magnitude(values, count, 0)


cdef inline void copy_weights(Weights* target, const Weights* source) noexcept nogil:
    memcpy(target.b, source.b, source.size * sizeof(double))
    target.peak = source.peak


cdef inline void add_row(
    Weights* weights, Py_ssize_t c, Row row, double step, double bias_step, double extent
) noexcept nogil:
    """w[c] += step * row, where `extent` is at least 1 and every |value| of the row."""
    cdef double* w = weights.w + c * weights.class_step
    cdef Py_ssize_t k = 0
    cdef lanes steps, distance = lane_numbers() - splat(c % LANES)
    if Row in DenseRow and weights.feature_step == 1 and row.size > NARROW:
        while k + LANES <= row.size:
            store(w + k, load64(w + k) + splat(step) * load(row.values + k))
            k += LANES
        if k < row.size:
            store(w + k, load64(w + k) + splat(step) * load_first(row.values + k, row.size - k))
    elif Row in DenseRow and weights.feature_step > 1:
        # The next score loads whole vectors, and would have to wait for stores of single values.
        steps = where_less(distance * distance, splat(1), splat(step), splat(0))
        w -= c % LANES
        for k in range(row.size):
            store(w, load64(w) + steps * splat(row.values[k]))
            w += weights.feature_step
    else:
        for k in range(row.size):
            w[column(row, k) * weights.feature_step] += step * row.values[k]
    weights.b[c] += bias_step
    weights.peak += fabs(step) * extent


@cython.final
cdef class Table:
    """Zeroed weights. Whoever writes to `w` or `b` calls `measure` afterwards."""

    cdef Weights weights
    cdef object memory
    cdef Py_ssize_t offset
    cdef readonly bint by_class

    def __cinit__(self, Py_ssize_t features, Py_ssize_t classes, bint by_class=False):
        cdef Weights* weights = &self.weights
        cdef double[::1] memory
        if features < 1 or classes < 1 or <double>features * classes > 2.0 ** 48:
            raise ValueError(f"cannot hold weights for {features} features and {classes} classes")
        self.by_class = by_class and classes > 1
        weights.features, weights.classes = features, classes
        if by_class or classes == 1:
            weights.feature_step, weights.class_step = 1, padded(features)
            weights.size = padded(classes) + classes * weights.class_step
        else:
            # Whole cache lines: 20 classes train half as fast again in 24 places as in 20.
            weights.feature_step, weights.class_step = padded(classes), 1
            weights.size = (1 + features) * padded(classes)
        memory = self.memory = np.zeros(weights.size + PAD)
        self.offset = (-<size_t>&memory[0] & (LINE - 1)) // sizeof(double)
        weights.b = &memory[self.offset]
        weights.w = weights.b + padded(classes)

    @property
    def shape(self):
        return self.weights.classes, self.weights.features

    @property
    def w(self):
        """A view of the weights, a row for each class."""
        start = self.offset + padded(self.weights.classes)
        steps = self.weights.class_step * sizeof(double), self.weights.feature_step * sizeof(double)
        return np.ndarray(self.shape, np.float64, self.memory, start * sizeof(double), steps)

    @property
    def b(self):
        return self.memory[self.offset:self.offset + self.weights.classes]

    @property
    def peak(self):
        """A bound on the magnitude of every weight."""
        return self.weights.peak

    def measure(self):
        """Make `peak` exact, and return it: infinity if any weight is not finite."""
        with nogil:
            self.weights.peak = measure(self.weights.b, self.weights.size)
        return self.weights.peak

    def copy(self, bint by_class=False):
        cdef Table twin = Table(self.weights.features, self.weights.classes, by_class)
        if twin.by_class == self.by_class:
            with nogil:
                copy_weights(&twin.weights, &self.weights)
        else:
            twin.w[:], twin.b[:], twin.weights.peak = self.w, self.b, self.weights.peak
        return twin

    cdef int check_like(self, Table other) except -1:
        if (
            other.weights.features != self.weights.features
            or other.weights.classes != self.weights.classes
            or other.by_class != self.by_class
        ):
            raise ValueError("the tables differ in shape or layout")
        return 0

    cdef int check_fits(self, Rows rows) except -1:
        if rows.X.features != self.weights.features:
            raise ValueError("the rows and the table differ in their number of features")
        return 0


cdef struct Averaging:
    Weights* mean
    const Weights* last
    const Weights* sums
    double visits


cdef inline void average(const Averaging* job, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef Py_ssize_t k
    cdef double visits = job.visits
    for k in range(start, stop):
        job.mean.b[k] = job.last.b[k] - job.sums.b[k] / visits


cdef Fault average_span(Averaging* job, const Span* span, Row* kind) noexcept nogil:
    """Bring the mean up to date for only the features that these rows use."""
    cdef Py_ssize_t position, k, start
    cdef Row row
    if not canonical(span, kind):
        return NOT_CANONICAL
    average(job, 0, job.mean.classes)
    for position in range(span.start, span.stop):
        fetch(span, position, &row)
        for k in range(row.size):
            start = padded(job.mean.classes) + column(row, k) * job.mean.feature_step
            average(job, start, start + job.mean.classes)
    return NO_FAULT
