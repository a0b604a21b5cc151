# Drift: noticing that the average has fallen behind the last weights, so that a stream can drop it.
#
# Some visits also try the average on their row. Evidence grows when only the average is wrong, and falls
# twice as fast when only the last weights are (a CUSUM test). So the average must be clearly worse.

cdef enum:
    YOUNGEST_TESTED = 256  # visits in the average
    BEHIND = 32  # the evidence of one row; each test also takes away 1
    ENOUGH_EVIDENCE = 16 * BEHIND


cdef inline bint is_tested(const Clock* clock) noexcept nogil:
    return clock.visits & (3 if clock.evidence else 31) == 0 and clock.total >= YOUNGEST_TESTED


cdef bint average_is_wrong(Running weights, Row row, int32_t label, double* scores) noexcept nogil:
    cdef const Vectors* last = &weights.last
    cdef Py_ssize_t c, k, at
    for c in range(last.classes):
        scores[c] = times_total(&weights, c)
    for k in range(row.size):
        at = last.w - last.b + column(row, k) * last.feature_step
        for c in range(last.classes):
            scores[c] += times_total(&weights, at + c * last.class_step) * row.values[k]
    if last.classes == 1:
        return not (2 * label - 1) * scores[0] > 0
    for c in range(last.classes):
        if c != label and not scores[label] > scores[c]:
            return True
    return False


cdef inline void weigh_evidence(Running* weights, bint average_wrong, bint last_wrong) noexcept nogil:
    cdef int64_t change = BEHIND * (average_wrong > last_wrong) - 2 * BEHIND * (average_wrong < last_wrong)
    weights.clock.evidence = max(weights.clock.evidence + change - 1, 0)
    if weights.clock.evidence >= ENOUGH_EVIDENCE:
        restart_average(weights)
