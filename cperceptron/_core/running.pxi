# Weights in training, and their average. Only this file and its Python face, state.pxi, know how it is held:
#
#     w += change        u += span * change        mean = (w * span - u) / total
#
# where total counts the earlier visits, each by its weight. That is the mean of the weights after each
# visit, and a visit without an update costs it nothing. The span is the total, except under an L2 penalty.

from libc.string cimport memset

cdef struct Clock:
    int64_t visits
    double total  # the weight of the visits that the average covers
    double span  # the same, with each weight divided by the penalty's growth at the time
    double row_weight  # the mean over the visits, which sets the size of the margin
    int64_t evidence  # that the average has fallen behind

cdef struct Penalty:  # see penalty.pxi
    double l1, l2
    double exact_rate  # the rate, if this is scikit-learn's elastic net exactly; else 0
    double growth, threshold
    double threshold_sum  # over the visits that the average covers, in the weights' own units
    double owed, owed_at_fold  # the L1 penalty so far, which only an exact elastic net needs

cdef struct Calibration:  # see calibration.pxi
    double slope, curvature, rows, mistakes, early_error, early_weight, recent_error, row_weight

cdef struct Running:
    Vectors last  # w
    Vectors sums  # u; its w is NULL when there is no average
    Clock clock
    Penalty penalty


cdef inline void add(
    Running* weights, Py_ssize_t c, Row row, double step, double bias, double extent, bint averages
) noexcept nogil:
    """Add step * (row, bias) to class c, where `extent` is at least every |value| of those."""
    add_row(&weights.last, c, row, step, step * bias, extent)
    if averages:
        step = weights.clock.span * step
        add_row(&weights.sums, c, row, step, step * bias, extent)


cdef void scale_feature(const Running* weights, Py_ssize_t j, double factor, double centre) noexcept nogil:
    """Scale feature j's weights, now and throughout the average, but leave the scores at `centre` alone."""
    cdef const Vectors* vectors = &weights.last
    cdef Py_ssize_t c, at
    cdef double change
    for _ in range(2 if weights.sums.w else 1):
        for c in range(vectors.classes):
            at = j * vectors.feature_step + c * vectors.class_step
            change = vectors.w[at] * (factor - 1)
            vectors.w[at] += change
            vectors.b[c] -= change * centre
        vectors = &weights.sums


cdef inline double times_total(const Running* weights, Py_ssize_t k) noexcept nogil:
    """The mean of the value at b[k], times the total, which saves a division."""
    return weights.last.b[k] * weights.clock.span - weights.sums.b[k]


cdef void move_centre(const Running* weights, Py_ssize_t j, double inverse_scale, double by) noexcept nogil:
    """Keep the scores as they are when a centre falls `by` so much. Only L1's scores use centres."""
    cdef const Vectors* last = &weights.last
    cdef Py_ssize_t c, k
    cdef double change, mean
    for c in range(last.classes):
        k = last.w - last.b + j * last.feature_step + c * last.class_step
        change = clamp(last.b[k], weights.penalty.threshold * inverse_scale) * by
        last.b[c] += change
        if weights.sums.w:
            mean = clamp(times_total(weights, k), weights.penalty.threshold_sum * inverse_scale)
            weights.sums.b[c] += weights.clock.span * change - mean * by


cdef inline void restart_average(Running* weights) noexcept nogil:
    memset(weights.sums.b, 0, weights.sums.size * sizeof(double))
    weights.sums.peak = weights.clock.total = weights.clock.span = weights.penalty.threshold_sum = 0
    weights.clock.evidence = 0


cdef inline void note_row_weight(Clock* clock, double weight) noexcept nogil:
    if clock.visits and clock.row_weight:
        clock.row_weight += (weight - clock.row_weight) / (clock.visits + 1)
    else:
        clock.row_weight = weight


cdef inline void count_visit(Running* weights, double weight, bint penalised) noexcept nogil:
    weights.clock.total += weight
    if penalised:
        weight /= weights.penalty.growth
        weights.penalty.threshold_sum += weight * weights.penalty.threshold
    weights.clock.span += weight


cdef void set_mean(Vectors* mean, const Running* weights) noexcept nogil:
    cdef Py_ssize_t k
    cdef double total = weights.clock.total, share = weights.clock.span / total
    for k in range(weights.last.size):
        mean.b[k] = weights.last.b[k] * share - weights.sums.b[k] / total
    mean.peak = weights.last.peak * share + weights.sums.peak / total
