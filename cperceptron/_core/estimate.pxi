# A dense row's score summed in any order, and how far that can be from the plain score.
#
# Say that the magnitudes of the d products and the bias add up to at most `reach`. Summed in
# any order, fused or not, they are within about (d + 1) * 2^-53 * reach of the true value (the usual
# bound for inner products), plus d * 2^-1075 for products that underflow. So two ways of summing
# differ by twice that, and the gap between two scores by four times. The slack allows eight times and
# more, which also covers its own rounding, and adds DBL_MIN for the underflow.

from libc.float cimport DBL_EPSILON, DBL_MIN

cdef double SAFE_REACH = 1e300  # below it, no sum can overflow


cdef inline double reach_by_peak(const Vectors* weights, double largest) noexcept nogil:
    return weights.peak * (weights.features * largest + 1)


cdef double reach_by_column(Vectors weights, const double* sizes) noexcept nogil:
    """A far lower reach where the columns differ in size, for weights stored by class."""
    cdef double reach = 0
    cdef lanes sums
    cdef Py_ssize_t c, k
    for c in range(weights.classes):
        sums, k = splat(0), 0
        while k < weights.features:
            sums += absolute(load64(weights.w + c * weights.class_step + k)) * load64(sizes + k)
            k += LANES
        reach += total(sums) + fabs(weights.b[c])
    return reach


cdef inline double error_bound(double reach, Py_ssize_t features, bint reordered) noexcept nogil:
    """The slack: a comparison of scores that holds by more than this holds for plain, finite scores."""
    if not reach < SAFE_REACH:
        return INFINITY
    return reach * ((features + 2) * 4 * DBL_EPSILON) + DBL_MIN if reordered else 0


cdef inline bint stays_finite(
    double peak, double updates, double step, double largest, Py_ssize_t features
) noexcept nogil:
    """Whether weights and scores are sure to be finite after this many updates of at most `step`."""
    cdef double extent = max(largest, 1)
    return (peak + updates * step * extent) * (features * extent + 1) < SAFE_REACH


cdef inline bint is_reordered(const Row* row, Py_ssize_t features) noexcept nogil:
    return Row in DenseRow and features > NARROW


cdef inline void estimate_row(
    Row row, const Vectors** weights, int count, Py_ssize_t c, size_t ahead, bint backwards, double* scores
) noexcept nogil:
    """Class c's score under each of `count` sets of weights. Prefetches a row's worth from `ahead` on.

    Going `backwards` on every other row starts with the weights that are still cached.
    """
    cdef const double* w[2]
    cdef lanes sums[2][4]
    cdef lanes x
    cdef Py_ssize_t n, v, at, k = 0, size = sizeof(row.values[0])
    for n in range(count):
        w[n] = weights[n].w + c * weights[n].class_step
        sums[n][0] = sums[n][1] = sums[n][2] = sums[n][3] = splat(0)
    if not is_reordered(&row, row.size):
        if Row in DenseRow:
            prefetch(ahead)
        for n in range(count):
            scores[n] = plain_score(row, w[n], weights[n].b[c])
        return

    if row.size >= 4 * LANES:
        at = (row.size // (4 * LANES) - 1) * 4 * LANES * backwards
        while k + 4 * LANES <= row.size:
            for v in range(4):
                if v * LANES * size % LINE == 0:
                    prefetch(ahead + k * size)
                x = in_register(load(row.values + at + v * LANES))
                for n in range(count):
                    sums[n][v] = multiply_add(load64(w[n] + at + v * LANES), x, sums[n][v])
                k += LANES
            at += 4 * LANES * (1 - 2 * backwards)
        for n in range(count):
            sums[n][0] = (sums[n][0] + sums[n][1]) + (sums[n][2] + sums[n][3])
    for _ in range(4):
        if k >= row.size:
            break
        prefetch(ahead + k * size)
        x = load(row.values + k) if k + LANES <= row.size else load_first(row.values + k, row.size - k)
        for n in range(count):
            sums[n][0] = multiply_add(load64(w[n] + k), x, sums[n][0])
        k += LANES
    for n in range(count):
        scores[n] = total(sums[n][0]) + weights[n].b[c]


cdef void estimate_pair(
    const DenseRow* rows, const Vectors* weights, Py_ssize_t one, Py_ssize_t other, size_t ahead,
    double* scores,
) noexcept nogil:
    """Estimate TILE rows for two classes of weights stored by class, prefetching as `estimate_row` does."""
    cdef const double* w_one = weights.w + one * weights.class_step
    cdef const double* w_other = weights.w + other * weights.class_step
    cdef lanes x
    cdef lanes sums[TILE][2]
    cdef Py_ssize_t r, k = 0, size = weights.features, whole = size - size % LANES
    for r in range(TILE):
        x = load_first(rows[r].values + whole, size - whole) if whole < size else splat(0)
        sums[r][0] = load64(w_one + whole) * x if whole < size else x
        sums[r][1] = load64(w_other + whole) * x if whole < size else x
    while k < whole:
        prefetch(ahead + k * sizeof(rows.values[0]))
        for r in range(TILE):
            x = in_register(load(rows[r].values + k))
            sums[r][0] = multiply_add(load64(w_one + k), x, sums[r][0])
            sums[r][1] = multiply_add(load64(w_other + k), x, sums[r][1])
        k += LANES
    for r in range(TILE):
        scores[r * padded(weights.classes) + one] = total(sums[r][0]) + weights.b[one]
        scores[r * padded(weights.classes) + other] = total(sums[r][1]) + weights.b[other]


cdef inline void estimate_tile(
    const Span* span, Py_ssize_t start, DenseRow* rows, const Vectors* weights, double* scores
) noexcept nogil:
    """Fetch a tile of rows and estimate all their scores, while the tile after it is prefetched."""
    cdef Py_ssize_t r, other, pairs = (weights.classes + 1) // 2
    cdef DenseRow ahead
    for r in range(TILE):
        fetch(span, min(start + r, span.last), rows + r)
    for r in range(max(pairs, TILE)):
        fetch(span, min(start + TILE + min(r, TILE - 1), span.last), &ahead)
        if r < pairs:
            other = min(2 * r + 1, weights.classes - 1)
            estimate_pair(rows, weights, 2 * r, other, <size_t>ahead.values, scores)
        else:
            prefetch_bytes(ahead.values, ahead.size * sizeof(ahead.values[0]))
