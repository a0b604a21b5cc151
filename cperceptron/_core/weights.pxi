# Weights in memory: one vector for two classes, otherwise one a class.
#
# By feature, the classes of a feature are adjacent: lanes run over classes, and a sparse row
# touches few cache lines. By class, each vector is adjacent, which trains faster on wide dense rows.

from cpython.buffer cimport PyBUF_SIMPLE, PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from libc.math cimport fabs

from cperceptron._core import rebuilt

cdef enum:
    PAD = 8  # doubles in a cache line, and in the widest vector
    CACHED_WEIGHTS = 1 << 16  # about as many as stay in L2
    NARROW = 4  # up to this many features, vectors cost more than they save

cdef struct Vectors:
    double* w  # class c's weight for feature j is w[j * feature_step + c * class_step]
    double* b
    Py_ssize_t features, classes, feature_step, class_step
    Py_ssize_t size  # doubles from b on, which w follows
    double peak  # no weight or bias is larger in magnitude


cdef inline Py_ssize_t padded(Py_ssize_t count) noexcept nogil:
    return count + (-count & (PAD - 1))


cdef double measure(const double* values, Py_ssize_t count) noexcept nogil:
    return magnitude(values, count, 0)


cdef double* address(array) except NULL:
    """Where a NumPy array of float64 starts. Making a typed memoryview would slow small calls."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_SIMPLE)
    cdef double* start = <double*>view.buf
    PyBuffer_Release(&view)
    return start


cdef inline double* aligned(double* start) noexcept nogil:
    """The first cache line from here on, which is less than PAD doubles away."""
    return start + (-<size_t>start & (LINE - 1)) // sizeof(double)


cdef inline void copy_vectors(Vectors* target, const Vectors* source) noexcept nogil:
    memcpy(target.b, source.b, source.size * sizeof(double))
    target.peak = source.peak


cdef inline void add_row(
    Vectors* weights, Py_ssize_t c, Row row, double step, double bias_step, double extent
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
cdef class Weights:
    """Zeroed weights, until `assign` or training changes them."""

    cdef Vectors vectors
    cdef object memory
    cdef Py_ssize_t offset
    cdef readonly bint by_class

    def __cinit__(self, Py_ssize_t features, Py_ssize_t classes, bint by_class=False):
        cdef Vectors* vectors = &self.vectors
        if features < 1 or classes < 1 or <double>features * classes > 2.0 ** 48:
            raise ValueError(f"cannot hold weights for {features} features and {classes} classes")
        self.by_class = by_class and classes > 1
        vectors.features, vectors.classes = features, classes
        if by_class or classes == 1:
            vectors.feature_step, vectors.class_step = 1, padded(features)
            vectors.size = padded(classes) + classes * vectors.class_step
        else:
            # Whole cache lines: 20 classes train half as fast again in 24 places as in 20.
            vectors.feature_step, vectors.class_step = padded(classes), 1
            vectors.size = (1 + features) * padded(classes)
        self.memory = np.zeros(vectors.size + PAD)
        cdef double* start = address(self.memory)
        vectors.b = aligned(start)
        vectors.w, self.offset = vectors.b + padded(classes), vectors.b - start

    def __reduce__(self):
        return rebuilt, ("Weights", self.vectors.features, self.vectors.classes), (self.w, self.b)

    def __setstate__(self, state):
        self.assign(*state)

    @property
    def shape(self):
        return self.vectors.classes, self.vectors.features

    @property
    def w(self):
        """A view of the weights, a row for each class."""
        start = self.offset + padded(self.vectors.classes)
        steps = self.vectors.class_step * sizeof(double), self.vectors.feature_step * sizeof(double)
        return np.ndarray(self.shape, np.float64, self.memory, start * sizeof(double), steps)

    @property
    def b(self):
        return self.memory[self.offset:self.offset + self.vectors.classes]

    def assign(self, w, b):
        """Take these values. Returns the weights."""
        self.w[:], self.b[:] = w, b
        self.measure()
        return self

    def measure(self):
        """Make the peak exact, and return it: infinity if any weight is not finite."""
        with nogil:
            self.vectors.peak = measure(self.vectors.b, self.vectors.size)
        return self.vectors.peak

    cpdef Weights zeros_like(self):
        return Weights(self.vectors.features, self.vectors.classes, self.by_class)

    def copy(self, bint by_class=False):
        cdef Weights copy = Weights(self.vectors.features, self.vectors.classes, by_class)
        if copy.by_class != self.by_class:
            return copy.assign(self.w, self.b)
        with nogil:
            copy_vectors(&copy.vectors, &self.vectors)
        return copy

    def select(self, columns):
        """A copy that has only these features."""
        return Weights(len(columns), self.vectors.classes).assign(self.w[:, columns], self.b)

    def placed(self, places, Py_ssize_t features):
        """A copy with that many features, in which each of the first ones has moved to its place, if any."""
        cdef Weights copy = Weights(features, self.vectors.classes)
        moved = np.flatnonzero(places >= 0)
        copy.w[:, places[moved]], copy.b[:] = self.w[:, moved], self.b
        copy.vectors.peak = self.vectors.peak
        return copy

    def divided(self, double divisor):
        return self.zeros_like().assign(self.w / divisor, self.b / divisor)

    cdef int check_fits(self, Rows rows) except -1:
        if rows.X.features != self.vectors.features:
            raise ValueError("the rows and the weights differ in their number of features")
        return 0


cdef Weights sum_of(list terms, factors):
    """The sum of the terms times their factors, from left to right. It may overflow."""
    with np.errstate(over="ignore", invalid="ignore"):
        w, b = terms[0].w * factors[0], terms[0].b * factors[0]
        for term, factor in zip(terms[1:], factors[1:]):
            w += term.w * factor
            b += term.b * factor
    return Weights(w.shape[1], w.shape[0]).assign(w, b)
