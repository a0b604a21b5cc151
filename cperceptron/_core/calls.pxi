# Entry points over many rows. Each does the rows start..stop that Python gives it, without the GIL.

from cpython.exc cimport PyErr_CheckSignals

ctypedef fused Job:
    Scanning
    Classifying
    Scaling
    Training


cdef inline Fault work_on(Job* job, const Span* span, Row* kind) noexcept nogil:
    if Job is Scanning:
        return scan_span(job, span, kind)
    elif Job is Classifying:
        return classify_span(job, span, kind)
    elif Job is Scaling:
        return sample_span(job, span, kind)
    else:
        return train_span(job, span, kind)


cdef Fault work(Job* job, const Span* span) noexcept nogil:
    """The one place where the storage of X, known at run time, picks a compiled kernel."""
    cdef bint doubles = span.X.value_size == 8
    if span.X.index_size == 0:
        return work_on(job, span, <Dense64*>NULL) if doubles else work_on(job, span, <Dense32*>NULL)
    if span.X.index_size == 4:
        return work_on(job, span, <Sparse64x32*>NULL) if doubles else work_on(job, span, <Sparse32x32*>NULL)
    return work_on(job, span, <Sparse64x64*>NULL) if doubles else work_on(job, span, <Sparse32x64*>NULL)


cdef int check_signals() except -1 with gil:
    return PyErr_CheckSignals()


cdef int work_through(Job* job, Cursor cursor, Py_ssize_t start, Py_ssize_t stop) except -1:
    cdef Fault fault = NO_FAULT
    cdef double started = now()
    if not 0 <= start <= stop <= cursor.count:
        raise ValueError("there are no such rows")
    if cursor.span.X.column_stride and (Job is not Classifying or cursor.span.order):
        raise ValueError("column-major rows can only be scored, in their order")
    with nogil:
        while start < stop and not fault:
            cursor.move(start, stop)
            fault = work(job, &cursor.span)
            start = cursor.span.stop
            if Job is Classifying:
                if job.errors >= job.cap:
                    break
            if start < stop and slice_is_over(started):
                started = now()
                check_signals()
    return fault


def scan(Rows rows not None, Py_ssize_t start, Py_ssize_t stop, bint by_column):
    """Returns a fault, a bound on the magnitude of every value, and if asked one for each dense column."""
    cdef Scanning job = Scanning(0, NULL)
    cdef Py_ssize_t j, features = rows.X.features
    sizes = None
    if by_column and not rows.X.index_size:
        sizes = np.zeros(padded(features))
        job.squares = address(sizes)
    cdef int fault = work_through(&job, Cursor(rows, None, 1), start, stop)
    if job.squares:
        for j in range(features):
            job.squares[j] = sqrt(job.squares[j]) + 1e-150  # for squares that underflow
        job.largest = measure(job.squares, features)
        fault = NO_FAULT if job.largest < INFINITY else NOT_FINITE
    return fault, job.largest, sizes


def sample_rows(Scaler scaler not None, Rows rows not None, order):
    """Add the scanned rows in `order`, or all of them, to the scaler's sample."""
    cdef Cursor cursor = Cursor(rows, order, 4)
    if rows.X.features != scaler.scaling.features:
        raise ValueError("the rows and the scaler differ in their number of features")
    work_through(&scaler.scaling, cursor, 0, cursor.count)


cdef int classify_rows(
    Classifying* job, Weights weights, Rows rows, order, Py_ssize_t start, Py_ssize_t stop
) except -1:
    cdef double[::1] block = np.zeros(block_size(stop - start, weights.vectors.classes))
    weights.check_fits(rows)
    if weights.by_class:
        raise ValueError("scoring needs weights stored by feature")
    job.weights, job.block = &weights.vectors, &block[0]
    return work_through(job, Cursor(rows, order, weights.vectors.classes), start, stop)


def score(
    Weights weights not None, Rows rows not None, Py_ssize_t start, double[:, ::1] out not None, order=None
):
    """Fill `out` with the scores of the rows from position `start` on. Returns a fault."""
    cdef Classifying job = classifying(start)
    job.scores = &out[0, 0]
    if out.shape[1] != weights.vectors.classes:
        raise ValueError("out needs a column for each class")
    return classify_rows(&job, weights, rows, order, start, start + out.shape[0])


def classify(
    Weights weights not None, Rows rows not None, Tie tie, Py_ssize_t start, Py_ssize_t[::1] out not None
):
    """Fill `out` with the class numbers of the rows from `start` on. Returns a fault."""
    cdef Classifying job = classifying(start)
    job.classes, job.zero_is_positive = &out[0], tie == POSITIVE
    return classify_rows(&job, weights, rows, None, start, start + out.shape[0])


def count_errors(
    Weights weights not None, Rows rows not None, const int32_t[::1] labels not None,
    const double[::1] row_weights, order, double cap,
):
    """Sum the weight of the wrong rows in `order`, at least up to `cap`. Returns a fault and the sum."""
    cdef Classifying job = classifying(0)
    cdef Py_ssize_t count = rows.X.count if order is None else len(order)
    job.labels, job.cap = &labels[0], cap
    check_per_row(rows, labels, row_weights)
    if row_weights is not None:
        job.row_weights = &row_weights[0]
    return classify_rows(&job, weights, rows, order, 0, count), job.errors


cdef int check_per_row(Rows rows, const int32_t[::1] labels, const double[::1] row_weights) except -1:
    if labels.shape[0] != rows.X.count or row_weights is not None and row_weights.shape[0] != rows.X.count:
        raise ValueError("labels and row weights need one value for each row")
    return 0
