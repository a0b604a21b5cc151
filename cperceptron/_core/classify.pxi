# Plain scores of many rows, and what follows from them: classes and the count of errors.

cdef struct Classifying:
    const Vectors* weights
    bint zero_is_positive
    double* block  # scratch for min(rows, BLOCK) rows, rounded up to PAD, of padded classes
    # What is wanted: scores or classes, by position, or else errors against labels, by row number.
    double* scores
    Py_ssize_t* classes
    const int32_t* labels
    const double* row_weights
    # The weight of the rows that are wrong. Counting stops once it reaches the cap.
    double errors, cap
    Py_ssize_t first  # the position whose scores or class come first


cdef inline Classifying classifying(Py_ssize_t first) noexcept nogil:
    """A job that does not yet say what is wanted."""
    return Classifying(NULL, False, NULL, NULL, NULL, NULL, NULL, 0, INFINITY, first)


cdef inline Py_ssize_t block_size(Py_ssize_t rows, Py_ssize_t classes) noexcept nogil:
    return padded(min(rows, BLOCK)) * padded(classes)


cdef inline void score_dense_block(
    const Span* span, Py_ssize_t start, Py_ssize_t count, const Vectors* weights, double* block,
    DenseRow* kind,
) noexcept nogil:
    cdef DenseRow rows[BLOCK]
    cdef const void* group[ROW_GROUP]
    cdef Py_ssize_t r = 0, k, first = 0, stop
    cdef size_t ahead
    cdef bint adjacent = not span.order  # or else what follows a row in memory is not worth prefetching
    if weights.classes == 1:
        while r < count:
            for k in range(ROW_GROUP):
                fetch(span, start + min(r + k, count - 1), rows)
                group[k] = rows.values
            ahead = <size_t>rows.values + adjacent * (span.X.stride + 32 * LINE)
            if DenseRow is Dense64:
                score_row_group(<const double**>group, weights, ahead, block + r)
            else:
                score_row_group(<const float**>group, weights, ahead, block + r)
            r += ROW_GROUP
        return
    for r in range(padded(count)):
        fetch(span, start + min(r, count - 1), rows + r)
    # A panel of classes stays cached while every row of the block passes through it.
    while first < weights.classes:
        stop = min(first + 12 * LANES, weights.classes)
        r = 0
        while r < count:
            ahead = <size_t>rows[r].values + adjacent * (TILE * span.X.stride + 32 * LINE)
            score_classes(
                rows + r, TILE, weights, first, stop, ahead, NULL, block + r * padded(weights.classes)
            )
            r += TILE
        first = stop


cdef inline void score_column_block(
    const real* values, Py_ssize_t count, Py_ssize_t stride, const Vectors* weights, double* block
) noexcept nogil:
    """Score rows of a column-major matrix, whose lanes over rows need no gathering."""
    cdef lanes sums[BLOCK]
    cdef double scores[BLOCK]
    cdef const real* part
    cdef double w
    cdef Py_ssize_t c, j, v, width = 1 if weights.classes == 1 else padded(weights.classes)
    for c in range(weights.classes):
        for v in range(BLOCK // LANES):
            sums[v] = splat(0)
        for v in range(BLOCK):
            scores[v] = 0
        for j in range(weights.features):
            part, w = <const real*>(<const char*>values + j * stride), weights.w[j * weights.feature_step + c]
            if count < BLOCK:
                for v in range(count):
                    scores[v] += w * part[v]
                continue
            if c == 0:
                for v in range(BLOCK * <int>sizeof(real) // LINE):
                    prefetch(<size_t>(part + 2 * BLOCK) + v * LINE)
            for v in range(BLOCK // LANES):
                sums[v] += splat(w) * load(part + v * LANES)
        if count == BLOCK:
            for v in range(BLOCK // LANES):
                store(scores + v * LANES, sums[v])
        for v in range(count):
            block[v * width + c] = scores[v] + weights.b[c]


cdef inline void score_block(
    const Span* span, Py_ssize_t start, Py_ssize_t count, const Vectors* weights, double* block, Row* kind
) noexcept nogil:
    cdef Row row
    cdef Py_ssize_t r
    if Row in DenseRow:
        if span.X.column_stride:
            fetch(span, start, &row)
            score_column_block(row.values, count, span.X.column_stride, weights, block)
            return
        if count > 1:
            score_dense_block(span, start, count, weights, block, kind)
            return
    for r in range(count):
        if Row not in DenseRow and is_uncached(weights):
            fetch(span, min(start + r + 2, span.stop - 1), &row)
            prefetch_weights(row, weights)
        fetch(span, start + r, &row)
        if Row not in DenseRow:
            prefetch_bytes(<char*>row.values + IN_FLIGHT // 2, row.size * sizeof(row.values[0]))
        if weights.classes == 1:
            block[r] = plain_score(row, weights.w, weights.b[0])
        else:
            score_classes(&row, 1, weights, 0, weights.classes, 0, NULL, block + r * padded(weights.classes))


cdef inline bint all_finite(const double* scores, Py_ssize_t count) noexcept nogil:
    cdef lanes zeros = splat(0)  # until one is not finite
    cdef Py_ssize_t k = 0
    while k < count:
        zeros += where_less(lane_numbers(), splat(count - k), load64(scores + k), splat(0)) * splat(0)
        k += LANES
    return total(zeros) == 0


cdef Fault classify_span(Classifying* job, const Span* span, Row* kind) noexcept nogil:
    cdef Py_ssize_t start = span.start, count, r, i, classes = job.weights.classes
    cdef Py_ssize_t width = 1 if classes == 1 else padded(classes)
    cdef Py_ssize_t chosen[BLOCK]
    cdef double* scores
    # Rows in an order have been scanned. Others are checked here, while they are being cached anyway.
    if not (span.order or span.X.renumbered) and not canonical(span, kind):
        return NOT_CANONICAL
    while start < span.stop and job.errors < job.cap:
        count = min(span.stop - start, BLOCK)
        score_block(span, start, count, job.weights, job.block, kind)
        if classes == 1:
            if not all_finite(job.block, count):
                return NOT_FINITE
            for r in range(count):
                chosen[r] = (job.block[r] > 0) | (job.zero_is_positive & (job.block[r] == 0))
        else:
            for r in range(count):
                scores = job.block + r * width
                if not all_finite(scores, classes):
                    return NOT_FINITE
                if not job.scores:
                    chosen[r] = first_reaching(scores, classes, best_score(scores, classes, -1))
        if job.scores:
            for r in range(count):
                for i in range(classes):
                    job.scores[(start - job.first + r) * classes + i] = job.block[r * width + i]
        elif job.classes:
            memcpy(job.classes + start - job.first, chosen, count * sizeof(Py_ssize_t))
        else:
            for r in range(count):
                i = row_number(span, start + r)
                job.errors += (chosen[r] != job.labels[i]) * (job.row_weights[i] if job.row_weights else 1)
        start += count
    return NO_FAULT
