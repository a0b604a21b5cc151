# The plain score: ((0 + w[0] x[0]) + w[1] x[1] + ...) + b, with every step rounded to float64.
# Lanes over rows or over classes compute several at once and leave each one's order as it is.

from libc.stdint cimport uint64_t


# An L1 penalty's threshold on each column's weights, and which side of it counts.
cdef struct Limits:
    double threshold
    const double* factors  # by column, with 0 for `common`; or NULL for 1 throughout
    double common
    bint excess  # the part of a weight beyond the threshold, or else the part within it


cdef inline double or_else(const double* value, double other) noexcept nogil:
    """The value, or `other` if it is +0. A branch on that would be mispredicted."""
    cdef uint64_t bits, other_bits
    memcpy(&bits, value, 8)
    memcpy(&other_bits, &other, 8)
    bits |= other_bits & -<uint64_t>(bits == 0)
    memcpy(&other, &bits, 8)
    return other


cdef inline double limit_of(const Limits* limits, Py_ssize_t j) noexcept nogil:
    if not limits.factors:
        return limits.threshold
    return limits.threshold * or_else(limits.factors + j, limits.common)


cdef inline double limited(double weight, const Limits* limits, Py_ssize_t j) noexcept nogil:
    cdef double limit = limit_of(limits, j), within = clamp(weight, limit)
    return weight - within if limits.excess else within


cdef inline lanes limited_lanes(lanes weights, const Limits* limits, double limit) noexcept nogil:
    cdef lanes within = larger(smaller(weights, splat(limit)), splat(-limit))
    return weights - within if limits.excess else within


cdef inline double plain_score(Row row, const double* w, double b) noexcept nogil:
    cdef double score = 0
    cdef Py_ssize_t k
    for k in range(row.size):
        score += w[column(row, k)] * row.values[k]
    return score + b


cdef inline void score_row_group(
    const real** rows, const Vectors* weights, size_t ahead, double* scores
) noexcept nogil:
    """Score ROW_GROUP dense rows against one vector, and prefetch as many from `ahead` on."""
    cdef lanes sums[ROW_GROUP]
    cdef Py_ssize_t j, v
    for v in range(ROW_GROUP // LANES):
        sums[v] = splat(0)
    for j in range(weights.features):
        prefetch(ahead + j * ROW_GROUP * sizeof(real))
        for v in range(ROW_GROUP // LANES):
            if real is double:
                sums[v] += splat(weights.w[j]) * column64(rows + v * LANES, j)
            else:
                sums[v] += splat(weights.w[j]) * column32(rows + v * LANES, j)
    for v in range(ROW_GROUP // LANES):
        store(scores + v * LANES, sums[v] + splat(weights.b[0]))


cdef inline void score_tile(
    const Row* rows, int height, const Vectors* weights, Py_ssize_t first, int width, size_t ahead,
    const Limits* limits, double* scores,
) noexcept nogil:
    """Score `height` rows with the same columns for `width` vectors of classes from `first` on."""
    cdef lanes sums[TILE][TILE]
    cdef const double* w
    cdef double limit
    cdef lanes part
    cdef Py_ssize_t k, r, v
    for r in range(height):
        for v in range(width):
            sums[r][v] = splat(0)
    for k in range(rows[0].size):
        if height > 1:
            prefetch(ahead + k * height * sizeof(rows.values[0]))
        w = weights.w + column(rows[0], k) * weights.feature_step + first
        limit = limit_of(limits, column(rows[0], k)) if limits else 0
        for r in range(height):
            for v in range(width):
                part = load64(w + v * LANES)
                if limits:
                    part = limited_lanes(part, limits, limit)
                sums[r][v] += part * splat(rows[r].values[k])
    for r in range(height):
        for v in range(width):
            k = first + v * LANES
            store(scores + r * padded(weights.classes) + k, sums[r][v] + load64(weights.b + k))


cdef inline void score_classes(
    const Row* rows, int height, const Vectors* weights, Py_ssize_t first, Py_ssize_t stop, size_t ahead,
    const Limits* limits, double* scores,
) noexcept nogil:
    """Score rows for classes first..stop of weights stored by feature. Scores past `stop` are junk."""
    # Only AVX-512 has the registers for a full tile.
    cdef int widest = TILE if height == 1 or LANES == 8 else TILE - 1
    while stop - first > (widest - 1) * LANES:
        score_tile(rows, height, weights, first, widest, ahead, limits, scores)
        first += widest * LANES
    if widest > 3 and stop - first > 2 * LANES:
        score_tile(rows, height, weights, first, 3, ahead, limits, scores)
    elif stop - first > LANES:
        score_tile(rows, height, weights, first, 2, ahead, limits, scores)
    elif stop > first:
        score_tile(rows, height, weights, first, 1, ahead, limits, scores)


cdef inline bint is_uncached(const Vectors* weights) noexcept nogil:
    return weights.size > 2 * CACHED_WEIGHTS


cdef inline void prefetch_weights(Row row, const Vectors* weights) noexcept nogil:
    """Ask for the weights that a sparse row will need."""
    cdef Py_ssize_t k, line
    for k in range(row.size):
        for line in range(min(padded(weights.classes) // PAD, 8)):
            prefetch(<size_t>(weights.w + column(row, k) * weights.feature_step + line * PAD))


cdef inline double best_score(double* scores, Py_ssize_t classes, Py_ssize_t label) noexcept nogil:
    """The highest score of any class but `label`, whose score and the padding become minus infinity."""
    cdef lanes distance, here, lowest = splat(-INFINITY), best = lowest, numbers = lane_numbers()
    cdef Py_ssize_t first = 0
    while first < classes:
        distance = numbers - splat(label)
        here = where_less(numbers, splat(classes), load64(scores + first), lowest)
        here = where_less(distance * distance, splat(1), lowest, here)
        store(scores + first, here)  # whole, since a vector load would wait for a store of one value
        best = larger(best, here)
        numbers += splat(LANES)
        first += LANES
    return top(best)


cdef inline Py_ssize_t first_reaching(const double* scores, Py_ssize_t classes, double bar) noexcept nogil:
    """The first class that scores at least `bar`, or the last class if none does."""
    cdef Py_ssize_t start = 0, first, stop
    cdef uint64_t bits
    while start < classes:
        # A word of classes at a time, since where the one sought lies cannot be predicted.
        bits, first, stop = 0, start, min(start + 64, classes)
        while first < stop:
            bits |= <uint64_t>bits_at_least(load64(scores + first), splat(bar)) << (first - start)
            first += LANES
        if bits:
            return min(start + lowest_bit(bits), classes - 1)
        start = stop
    return classes - 1
