# Entry points for one dense row, where setting up Rows and a Run would cost ten times the work.
# They run the same kernels, and decline whatever is unusual: the general path then does it, or names
# what is wrong. A typed memoryview takes longer to make than these calls, so they use plain buffers.

cdef enum:
    FEW_CLASSES = 256  # whose scores fit on the stack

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
        or view.shape[last] != features
        or view.len != view.shape[last] * view.itemsize
        or view.strides[last] != view.itemsize
        or not 0 < view.shape[last] <= CACHED_WEIGHTS
    ):
        PyBuffer_Release(view)
        return False
    span.X = Storage(<char*>view.buf, NULL, NULL, view.itemsize, 0, view.len, 0, 1, features, features, False)
    span.order, span.start, span.stop, span.last, span.gathered = NULL, 0, 1, 0, False
    return True


cdef inline bint is_small(const Vectors* weights) noexcept:
    """Small enough for the stack, and for keeping the GIL."""
    return weights.classes <= FEW_CLASSES and weights.size <= 16 * CACHED_WEIGHTS


cdef bint classify_row(Classifying* job, const Vectors* weights, row, int dimensions) except -1:
    cdef double block[FEW_CLASSES]
    cdef Py_buffer view
    cdef Span span
    if not open_row(row, dimensions, weights.features, &view, &span):
        return False
    job.weights, job.block = weights, block
    cdef Fault fault = work(job, &span)
    PyBuffer_Release(&view)
    return not fault


def predict_one(Weights weights not None, classes, X):
    """The label of a matrix of one row, in an array, or None to decline."""
    cdef Py_ssize_t chosen
    cdef Classifying job = classifying(0)
    job.classes = &chosen
    if weights.by_class or not is_small(&weights.vectors) or not classify_row(&job, &weights.vectors, X, 2):
        return None
    return classes[chosen:chosen + 1].copy()


def predict_one_by_vector(w, b, Py_ssize_t features, classes, X):
    """As `predict_one`, under a float64 vector, or one label for a 1-D row. It declines a score of zero."""
    cdef double score = 0, bias
    cdef Classifying job = classifying(0)
    cdef Py_buffer view
    cdef Span vector
    cdef Vectors weights
    if type(X) is not ndarray or type(b) is not float or not open_row(w, 1, features, &view, &vector):
        return None
    bias, job.scores = b, &score
    weights = Vectors(<double*>view.buf, &bias, features, 1, 1, 0, 0, INFINITY)
    if view.itemsize == sizeof(double):
        classify_row(&job, &weights, X, X.ndim)
    PyBuffer_Release(&view)
    if score == 0:
        return None
    cdef Py_ssize_t chosen = score > 0
    return classes[chosen] if X.ndim == 1 else classes[chosen:chosen + 1].copy()


cdef int32_t class_number(y, dict numbers):
    """The number of the one label in an array or a list, or -1."""
    try:
        if type(y) is ndarray and y.ndim == 1:
            return numbers[y.item()]
        return numbers[y[0]] if type(y) is list and len(y) == 1 else -1
    except (KeyError, TypeError, ValueError):
        return -1


def learn_one(Rule rule not None, RunningWeights weights not None, dict numbers not None, X, y):
    """Visit a matrix of one row. Returns its counts, as a Run would, or None to decline."""
    cdef double scores[(TILE + 1) * FEW_CLASSES]
    cdef int32_t label = class_number(y, numbers)
    cdef Py_ssize_t features = weights.last.vectors.features
    cdef Training t
    cdef Scanning scanned = Scanning(0, NULL)
    cdef Py_buffer view
    cdef Span span
    cdef bint safe
    prepare(&t, rule, weights)
    if weights.last.by_class or not is_small(&t.weights.last):
        return None
    if not 0 <= label < max(t.weights.last.classes, 2) or not open_row(X, 2, features, &view, &span):
        return None
    safe = not work(&scanned, &span)
    cdef bint plain = weights.scaler is None and not t.rule.extras.penalised
    safe &= weights.cannot_overflow(1, t.rule.rate, scanned.largest, plain)
    if safe:
        t.largest, t.labels, t.scores = scanned.largest, &label, scores
        work(&t, &span)
        finish(&t, weights)
    PyBuffer_Release(&view)
    return (t.counts.updates, t.counts.mistakes, t.counts.mistaken_weight) if safe else None
