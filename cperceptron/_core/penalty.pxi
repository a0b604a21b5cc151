# Penalties, at a cost by a row's stored values and not by all the weights. The vectors hold v, and
#
#     w = soft(v, threshold / s) / growth        soft(v, t) = v - clamp(v, -t, t)
#
# where s is the column's scale. An L2 penalty only raises `growth`, and an L1 penalty only `threshold`. That
# equals scikit-learn's cumulative L1 penalty (Tsuruoka and others, 2009), which is also dual averaging.

cdef double MOST_GROWTH = 2.0 ** 100
cdef double MOST_AVERAGED_GROWTH = 2.0 ** 16  # The mean loses as many bits.
# In an exact elastic net, a zero weight keeps the sum of its updates times this, far below any threshold.
cdef double DORMANT = 2.0 ** -500

# What one visit's penalty does.
cdef struct Decay:
    double rise  # multiplies the growth
    double cut  # is taken from each weight's size


cdef inline Decay find_decay(const Running* weights, const Scaling* s, double rate) noexcept nogil:
    cdef double step = rate * s.sampling.gain if s else rate
    cdef double kept = max(1 - weights.penalty.l2 * step, 2.0 ** -10 if weights.sums.w else 2.0 ** -60)
    return Decay(1 / kept, weights.penalty.l1 * step)


cdef inline bint spares_intercept(const Scaling* s) noexcept nogil:
    """Where columns are centred, the intercept has to shrink with the weights that it offsets."""
    return not (s and s.scales)


cdef inline Limits find_limits(const Scaling* s, double threshold, bint excess) noexcept nogil:
    if s and s.scales:
        return Limits(threshold, s.inverse_scales, s.common_inverse, excess)
    return Limits(threshold, NULL, 1, excess)


cdef inline void add_limited_scores(
    Vectors vectors, Row row, Limits limits, double* scores
) noexcept nogil:
    """Scores by the plain order, under weights stored by feature. `vectors.b` may be `scores` itself."""
    cdef double score = 0
    cdef Py_ssize_t k, j
    if vectors.classes > 1:
        score_classes(&row, 1, &vectors, 0, vectors.classes, 0, &limits, scores)
        return
    for k in range(row.size):
        j = column(row, k)
        score += limited(vectors.w[j], &limits, j) * row.values[k]
    scores[0] = score + vectors.b[0]


cdef void thresholded_scores(Running weights, const Scaling* s, Row row, double* scores) noexcept nogil:
    """The scores under an L1 penalty, times the growth."""
    cdef double threshold = weights.penalty.threshold
    add_limited_scores(weights.last, row, find_limits(s, threshold, True), scores)
    if s and s.n_centred:  # The intercept offsets all of v, so give back the part that was cut.
        weights.last.b = scores
        add_limited_scores(weights.last, centres_as_row(s), find_limits(s, threshold, False), scores)


cdef inline void decay_weights(Running* weights, Decay decay, bint spares_intercept) noexcept nogil:
    cdef Penalty* penalty = &weights.penalty
    cdef Py_ssize_t c
    cdef double before
    if spares_intercept and penalty.l2:
        for c in range(weights.last.classes):
            before = weights.last.b[c]
            weights.last.b[c] = before * decay.rise
            if weights.sums.w:
                weights.sums.b[c] += weights.clock.span * (weights.last.b[c] - before)
        weights.last.peak *= decay.rise
        weights.sums.peak += weights.clock.span * weights.last.peak
    penalty.growth *= decay.rise
    penalty.threshold += decay.cut * penalty.growth
    penalty.owed += decay.cut


cdef inline bint needs_folding(const Running* weights) noexcept nogil:
    return weights.penalty.growth > (MOST_AVERAGED_GROWTH if weights.sums.w else MOST_GROWTH)


cdef Running folded(Running weights, Decay decay) noexcept nogil:
    """Divide the growth out of the vectors, in place."""
    cdef Penalty before = weights.penalty
    cdef Penalty* penalty = &weights.penalty
    cdef Py_ssize_t k, first_weight = weights.last.w - weights.last.b
    cdef double value
    penalty.growth, penalty.threshold = 1, before.threshold / before.growth
    if penalty.exact_rate:  # The threshold must stay above the dormant values.
        penalty.threshold, penalty.owed_at_fold = decay.cut, before.owed
    for k in range(weights.last.size):
        value = weights.last.b[k] / before.growth + 0.0  # never -0.0, which only a dense row would change
        if weights.sums.w:
            weights.sums.b[k] = value * weights.clock.total - times_total(&weights, k)
        if penalty.exact_rate and k >= first_weight:
            value = encoded(update_sum(weights.last.b[k], &before, decay), penalty)
        weights.last.b[k] = value
    weights.clock.span = weights.clock.total
    weights.last.peak = measure(weights.last.b, weights.last.size)
    if weights.sums.w:
        weights.sums.peak = measure(weights.sums.b, weights.sums.size)
    return weights


# scikit-learn's elastic net stops decaying a weight's sum of updates once the weight is zero. To equal it,
# an update turns v back into that sum, adds to it, and turns it into v again.

cdef inline double encoded(double total, const Penalty* penalty) noexcept nogil:
    cdef double size = (fabs(total) - penalty.owed) * penalty.growth + penalty.threshold
    return copysign(size, total) if fabs(total) > penalty.owed and size > 2.0 ** -300 else total * DORMANT


cdef inline double update_sum(double v, const Penalty* penalty, Decay decay) noexcept nogil:
    if fabs(v) <= 2.0 ** -300:
        return v / DORMANT
    if fabs(v) > penalty.threshold:
        return copysign((fabs(v) - penalty.threshold) / penalty.growth + penalty.owed, v)
    return copysign(sum_at_zero(fabs(v), penalty.owed_at_fold, decay), v)


cdef double sum_at_zero(double size, double owed_at_fold, Decay decay) noexcept nogil:
    """The sum at the visit when the threshold passed `size`, found by halving the number of visits."""
    cdef double rises[64]
    cdef double thresholds[64]  # over 2**i visits, from a growth of 1
    cdef double growth = 1, threshold = decay.cut, visits = 0
    cdef int i = 0
    rises[0], thresholds[0] = decay.rise, decay.cut * decay.rise
    while threshold + thresholds[i] < size and i < 63:
        rises[i + 1], thresholds[i + 1] = rises[i] * rises[i], thresholds[i] + thresholds[i] * rises[i]
        i += 1
    while i >= 0:
        if threshold + growth * thresholds[i] < size:
            threshold += growth * thresholds[i]
            growth, visits = growth * rises[i], visits + ldexp(1, i)
        i -= 1
    growth *= decay.rise
    return owed_at_fold + (visits + 1) * decay.cut + (size - (threshold + decay.cut * growth)) / growth


cdef double add_exactly(Running weights, Py_ssize_t c, Row row, double step, Decay decay) noexcept nogil:
    """Add step * row to class c of an exact elastic net. Returns the largest size that it wrote."""
    cdef Penalty after = weights.penalty
    cdef double* v
    cdef double total, peak = 0
    cdef Py_ssize_t k
    after.growth *= decay.rise
    for k in range(row.size):
        if row.values[k]:
            v = weights.last.w + c * weights.last.class_step + column(row, k) * weights.last.feature_step
            total = update_sum(v[0], &weights.penalty, decay)
            if fabs(v[0]) > weights.penalty.threshold:  # This visit's decay comes first.
                total = copysign((fabs(v[0]) - after.threshold) / after.growth + after.owed, total)
            v[0] = encoded(total + step * row.values[k], &after)
            peak = max(peak, fabs(v[0]))
    return peak
