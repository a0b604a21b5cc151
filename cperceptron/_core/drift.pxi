# Drift: noticing that the average has fallen behind the last weights, so that a stream can drop it.
#
# Some visits also try the average on their row. Evidence grows when only the average is wrong, and falls
# twice as fast when only the last weights are (a CUSUM test). So the average must be clearly worse.

cdef enum:
    YOUNGEST_TESTED = 256  # visits in the average, at the weight that a visit has now
    BEHIND = 32  # the evidence of one row; each test also takes away 1
    ENOUGH_EVIDENCE = 16 * BEHIND


cdef inline bint is_tested(const Clock* clock, double visit_weight) noexcept nogil:
    return clock.visits & (3 if clock.evidence else 31) == 0 and clock.total >= YOUNGEST_TESTED * visit_weight


cdef inline void add_kept_scores(
    const Running* weights, Row row, bint averages, const Limits* limits, double* scores
) noexcept nogil:
    cdef const Vectors* last = &weights.last
    cdef Py_ssize_t c, k, at
    cdef double weight
    for k in range(row.size):
        at = last.w - last.b + column(row, k) * last.feature_step
        for c in range(last.classes):
            weight = times_total(weights, at) if averages else last.b[at]
            if limits.threshold:
                weight = limited(weight, limits, column(row, k))
            scores[c] += weight * row.values[k]
            at += last.class_step


cdef bint kept_are_wrong(
    Running weights, const Scaling* s, Row row, int32_t label, double* scores
) noexcept nogil:
    """Score a row under the weights that would predict: the average if there is one, or else the last."""
    cdef bint averages = weights.sums.w and weights.clock.total > 0, wrong = False
    cdef double threshold = weights.penalty.threshold_sum if averages else weights.penalty.threshold
    cdef Limits limits = find_limits(s, threshold, True)
    cdef Py_ssize_t c, classes = weights.last.classes
    for c in range(classes):
        scores[c] = times_total(&weights, c) if averages else weights.last.b[c]
    add_kept_scores(&weights, row, averages, &limits, scores)
    if threshold and s:
        limits.excess = False
        add_kept_scores(&weights, centres_as_row(s), averages, &limits, scores)
    for c in range(classes):
        if classes == 1:
            wrong = not (2 * label - 1) * scores[0] > 0
        elif c != label:
            wrong |= not scores[label] > scores[c]
    for c in range(classes):
        scores[c] /= weights.clock.total if averages else weights.penalty.growth
    return wrong


cdef inline void weigh_evidence(Running* weights, bint average_wrong, bint last_wrong) noexcept nogil:
    cdef int64_t change = BEHIND * (average_wrong > last_wrong) - 2 * BEHIND * (average_wrong < last_wrong)
    weights.clock.evidence = max(weights.clock.evidence + change - 1, 0)
    if weights.clock.evidence >= ENOUGH_EVIDENCE:
        restart_average(weights)
