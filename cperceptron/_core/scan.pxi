# Checks on X: how large its values are, and whether its sparse structure is safe to follow.

from libc.stdint cimport INT32_MAX, INT64_MAX

cdef enum Fault:  # Python sees a number, and asks only whether it is zero
    NO_FAULT
    NOT_FINITE  # a value, score or weight
    NOT_CANONICAL  # sparse indices that are out of range, unsorted or repeated

cdef struct Scanning:
    double largest
    double* squares  # if wanted of dense rows: each column's sum of squares, in place of `largest`


cdef inline double magnitude(const real* values, Py_ssize_t count, double least) noexcept nogil:
    """The largest of `least` and every |value|; infinity if any is not finite."""
    # Without their sign, floats order as their bits do, with NaN on top. Integers vectorise.
    cdef int64_t bits64, most64 = 0
    cdef int32_t bits32, most32 = 0
    cdef real most
    cdef Py_ssize_t k
    if real is double:
        for k in range(count):
            memcpy(&bits64, values + k, 8)
            most64 = max(most64, bits64 & INT64_MAX)
        memcpy(&most, &most64, 8)
    else:
        for k in range(count):
            memcpy(&bits32, values + k, 4)
            most32 = max(most32, bits32 & INT32_MAX)
        memcpy(&most, &most32, 4)
    return max(least, most) if most == most else INFINITY


cdef inline bint canonical(const Span* span, Row* kind) noexcept nogil:
    """Whether consecutive rows lie within their arrays, each with rising columns that exist."""
    cdef Py_ssize_t i, k, first, stop, start, falls = 0
    cdef Row row
    cdef uint32_t outside = 0
    if Row in DenseRow:
        return True
    else:
        first = stop = row_start(&span.X, span.start, kind)
        if first < 0:
            return False
        point(&row.columns, span.X.columns)
        # Columns may fall only where a row begins. Counting both vectorises; a loop a row does not.
        for i in range(span.start, span.stop):
            start, stop = stop, row_start(&span.X, i + 1, kind)
            if stop < start or stop > span.X.stored:
                return False
            if start < stop:
                falls -= first < start and row.columns[start] <= row.columns[start - 1]
                outside |= (row.columns[start] < 0) | (row.columns[stop - 1] >= span.X.features)
        for k in range(first + 1, stop):
            falls += row.columns[k] <= row.columns[k - 1]
        return falls == 0 and not outside


cdef inline void add_squares(double* squares, Span span, DenseRow* kind) noexcept nogil:
    cdef DenseRow rows[TILE]
    cdef Py_ssize_t position = span.start, k, r, lead = max(TILE * span.X.stride, IN_FLIGHT // 4)
    cdef lanes x, sums
    while position < span.stop:  # Several rows at a time save stores. The last may count more than once.
        for r in range(TILE):
            fetch(&span, min(position + r, span.stop - 1), rows + r)
        k = 0
        while k < span.X.features:
            sums = splat(0)
            for r in range(TILE):
                prefetch(<size_t>(rows.values + TILE * k + r * LANES) + lead)
                x = load_at(rows[r], k)
                sums = multiply_add(x, x, sums)
            store(squares + k, load64(squares + k) + sums)
            k += LANES
        position += TILE


cdef Fault scan_span(Scanning* job, const Span* span, Row* kind) noexcept nogil:
    cdef Py_ssize_t position, together = span.stop - span.start
    cdef Row row
    if Row in DenseRow:
        if job.squares:
            add_squares(job.squares, span[0], kind)
            return NO_FAULT
    if not canonical(span, kind):
        return NOT_CANONICAL
    fetch(span, span.start, &row)
    if Row in DenseRow and span.X.stride != row.size * span.X.value_size:
        for position in range(span.start, span.stop):
            fetch(span, position, &row)
            job.largest = magnitude(row.values, row.size, job.largest)
    else:
        position = row_place(span, span.start)
        row.size = row_start(&span.X, position + together, kind) - row_start(&span.X, position, kind)
        job.largest = magnitude(row.values, row.size, job.largest)
    return NO_FAULT if job.largest < INFINITY else NOT_FINITE
