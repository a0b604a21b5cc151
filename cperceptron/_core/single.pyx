# Entry points for one dense row, where setting up Rows and a Run would cost ten times the work.
# They run the same kernels, and decline whatever is unusual: the general path then does it, or names
# what is wrong. A typed memoryview takes longer to make than these calls, so they use plain buffers.

from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from libc.math cimport NAN

cdef enum:
    FEW_CLASSES = 256  # whose scores fit on the stack
    DECLINED = -1

cdef object ndarray = np.ndarray, float64 = np.dtype(np.float64), float32 = np.dtype(np.float32)


cdef bint open_row(array, int dimensions, Py_ssize_t features, Py_buffer* view, Span* span) except -1:
    """Point `span` at an array that is one row of floats. If it is, the caller releases `view`."""
    cdef Py_ssize_t last = dimensions - 1
    if type(array) is not ndarray:
        return False
    dtype = array.dtype  # quicker than having NumPy spell out the buffer's format
    if dtype is not float64 and dtype is not float32 and dtype not in (float64, float32):  # as when unpickled
        return False
    PyObject_GetBuffer(array, view, PyBUF_STRIDES)
    if (
        view.ndim != dimensions
        or not 1 <= dimensions <= 2
        or <size_t>view.buf & (view.itemsize - 1)
        or features >= 0 and view.shape[last] != features
        or view.len != view.shape[last] * view.itemsize
        or view.strides[last] != view.itemsize
        or not 0 < view.shape[last] <= CACHED_WEIGHTS
    ):
        PyBuffer_Release(view)
        return False
    features = view.shape[last]
    span.X = Storage(<char*>view.buf, NULL, NULL, view.itemsize, 0, view.len, 0, 1, features, features)
    span.order, span.start, span.stop, span.last, span.gathered = NULL, 0, 1, 0, False
    return True


cdef inline bint is_small(const Weights* weights) noexcept:
    """Small enough for the stack, and for keeping the GIL."""
    return weights.classes <= FEW_CLASSES and weights.size <= 16 * CACHED_WEIGHTS


cdef bint classify_row(Classifying* job, const Weights* weights, row, int dimensions) except -1:
    cdef double block[FEW_CLASSES]
    cdef Py_buffer view
    cdef Span span
    if not open_row(row, dimensions, weights.features, &view, &span):
        return False
    job.weights, job.block = weights, block
    cdef Fault fault = work(job, &span)
    PyBuffer_Release(&view)
    return not fault


def classify_one(Table table not None, X):
    """The class number of a matrix of one row, or -1 to decline."""
    cdef Py_ssize_t chosen
    cdef Classifying job = classifying(0)
    job.classes = &chosen
    if table.by_class or not is_small(&table.weights) or not classify_row(&job, &table.weights, X, 2):
        return DECLINED
    return chosen


def score_one(w, double b, row, int dimensions):
    """The score of one row under a float64 vector, or NaN to decline."""
    cdef double score = NAN
    cdef Classifying job = classifying(0)
    cdef Py_buffer view
    cdef Span vector
    cdef Weights weights
    job.scores = &score
    if open_row(w, 1, -1, &view, &vector):
        weights = Weights(<double*>view.buf, &b, vector.X.features, 1, 1, 0, 0, INFINITY)
        if view.itemsize == sizeof(double):
            classify_row(&job, &weights, row, dimensions)
        PyBuffer_Release(&view)
    return score


def learn_one(Rule rule not None, Table table not None, Table sums, double visits, X, int32_t label):
    """Visit a matrix of one row. Returns 0, 1 for an update, 2 for a mistake too, or -1 to decline."""
    cdef double scores[FEW_CLASSES]
    cdef Training t
    cdef Scanning scanned = Scanning(0)
    cdef Py_buffer view
    cdef Span span
    cdef bint safe
    prepare(&t, rule, table, sums, visits)
    if table.by_class or not is_small(&t.weights) or not 0 <= label < max(t.weights.classes, 2):
        return DECLINED
    if not open_row(X, 2, t.weights.features, &view, &span):
        return DECLINED
    safe = not work(&scanned, &span) and cannot_overflow(table, sums, visits, 1, t.rule.rate, scanned.largest)
    if safe:
        t.largest, t.labels, t.scores = scanned.largest, &label, scores
        work(&t, &span)
        publish_peaks(&t, table, sums)
    PyBuffer_Release(&view)
    return t.updates + t.mistakes if safe else DECLINED


cpdef bint cannot_overflow(
    Table table, Table sums, double visits, double more_visits, double step, double largest
) noexcept:
    """Whether these many more visits, of at most this step, are sure to stay finite."""
    cdef double peak = table.weights.peak + (0 if sums is None else sums.weights.peak)
    return stays_finite(peak, more_visits, step * (visits + more_visits), largest, table.weights.features)
