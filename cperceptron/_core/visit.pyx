# The learning rule. A visit scores a row and, unless the row is right by more than its threshold,
# moves the weights towards it:
#
#     w += step * x        u += (visits * step) * x        step = rate * sign * row weight
#
# The mean of the weights after each visit is then w - u / visits. Estimated scores decide a row
# only when they clear the slack, so every decision is the one that plain scores would give.

from libc.math cimport isfinite

cpdef enum Tie:
    POSITIVE
    NEGATIVE
    MISTAKE

cdef struct Terms:
    double rate, margin
    Tie tie
    bint intercept
    bint joint  # with many classes: the true class against its best rival, not each against the rest

cdef struct Training:
    Terms rule
    Weights weights
    Weights sums  # u; its w is NULL when there is no average
    double visits
    double largest  # of the values in X
    # By row number. Row weights may be NULL, and so may norms, where 0 means not yet known.
    const int32_t* labels
    const double* row_weights
    double* norms
    double* scores  # scratch for TILE rows of padded classes
    # Counts, which go on from span to span.
    int64_t updates, mistakes
    double mistaken_weight
    double recent_updates  # the share of the last span's visits, which only chooses between equal kernels
    # Other weights, whose errors are counted while each row is at hand anyway. Their w may be NULL.
    Weights audited
    int64_t audited_errors
    # Where the next update's (epoch, row number) goes, or NULL.
    int64_t* trace
    int64_t epoch

cdef struct Visit:
    int32_t label
    double step, threshold
    bint mistake, update

cdef enum Layout:
    ONE_VECTOR
    BY_FEATURE
    BY_CLASS


@cython.final
cdef class Rule:
    cdef Terms terms

    def __cinit__(self, double rate, Tie tie, double margin=0, bint intercept=True, bint joint=True):
        self.terms = Terms(rate, margin, tie, intercept, joint)


cdef inline void update(Training* t, Py_ssize_t c, Row row, double step) noexcept nogil:
    cdef double extent = max(t.largest, 1)
    add_row(&t.weights, c, row, step, step if t.rule.intercept else 0, extent)
    if t.sums.w:
        step = t.visits * step
        add_row(&t.sums, c, row, step, step if t.rule.intercept else 0, extent)


cdef inline double threshold(Training* t, Py_ssize_t i, Row row, double step) noexcept nogil:
    """A share of what an update would move this row's score."""
    cdef double norm = t.norms[i] if t.norms else 0
    if norm == 0:
        norm = squared_norm(row)
        if t.norms:
            t.norms[i] = norm
    return t.rule.margin * step * (norm + t.rule.intercept)


cdef double settle(Row row, const double* w, double b) noexcept nogil:
    """The plain score, out of line because it is rarely needed."""
    return plain_score(row, w, b)


cdef inline Fault audit(Training* t, Row row, int32_t label, double score, double doubt) noexcept nogil:
    if likely(fabs(score) > doubt):
        t.audited_errors += (score > 0) != label
        return NO_FAULT
    score = settle(row, t.audited.w, t.audited.b[0])
    t.audited_errors += (score > 0 or score == 0 and t.rule.tie == POSITIVE) != label
    return NO_FAULT if isfinite(score) else NOT_FINITE


cdef inline Fault visit_two(Training* t, Row row, Visit* visit, double score, double* doubt) noexcept nogil:
    cdef double sign = 2 * visit.label - 1
    cdef double gap = sign * score
    cdef bint reordered = is_reordered(&row, row.size)
    if likely(gap > visit.threshold + doubt[0]):
        return NO_FAULT
    if likely(fabs(gap) > doubt[0] and gap < visit.threshold - doubt[0]):
        visit.mistake, visit.update = gap < 0, True
    else:
        gap = sign * settle(row, t.weights.w, t.weights.b[0])
        if not isfinite(gap):
            return NOT_FINITE
        visit.mistake = gap < 0 or gap == 0 and t.rule.tie != (POSITIVE if visit.label else NEGATIVE)
        visit.update = visit.mistake or 0 < gap <= visit.threshold
        if reordered:  # The peak only grows, and may be why the estimate did not do.
            t.weights.peak = measure(t.weights.b, t.weights.size)
    if visit.update:
        update(t, 0, row, sign * visit.step)
    doubt[0] = slack(&t.weights, t.largest, reordered)
    return NO_FAULT


cdef inline bint judge(
    const Training* t, Visit* visit, double* scores, double doubt, bint plain, Py_ssize_t* rival
) noexcept nogil:
    """Decide a row of many classes. Returns whether plain scores are sure to decide the same."""
    cdef Py_ssize_t c, classes = t.weights.classes
    cdef double own = scores[visit.label], best = best_score(scores, classes, visit.label)
    cdef double gap = own - best
    cdef bint sure = plain or fabs(gap) > doubt
    visit.mistake = gap <= 0
    if t.rule.joint:
        visit.update = gap <= visit.threshold
        sure = sure and (plain or fabs(gap - visit.threshold) > doubt)
        if visit.update:
            rival[0] = first_reaching(scores, classes, best - doubt)
            if not plain:
                for c in range(rival[0] + 1, classes):
                    sure &= scores[c] < best - doubt
    else:
        scores[visit.label] = own
        visit.update = min(own, -best) <= visit.threshold
        if not plain:
            for c in range(classes):
                sure &= fabs((scores[c] if c == visit.label else -scores[c]) - visit.threshold) > doubt
    return sure


cdef inline Fault visit_many(
    Training* t, Row* rows, Py_ssize_t r, Visit* visit, double* doubt, Layout layout
) noexcept nogil:
    """Visit rows[r]. By class, t.scores holds estimates for a tile of rows, and is kept up to date."""
    cdef Py_ssize_t c, later, rival = 0, classes = t.weights.classes
    cdef const Weights* weights = &t.weights
    cdef double* scores = t.scores + r * padded(classes)
    cdef double sign
    if layout == BY_FEATURE:
        score_classes(rows, 1, &t.weights, 0, classes, 0, scores)
    if layout == BY_FEATURE or not judge(t, visit, scores, doubt[0], False, &rival):
        if layout == BY_CLASS:
            for c in range(classes):
                scores[c] = settle(rows[r], t.weights.w + c * t.weights.class_step, t.weights.b[c])
            t.weights.peak = measure(t.weights.b, t.weights.size)
        if doubt[0] == INFINITY and not all_finite(scores, classes):
            return NOT_FINITE
        judge(t, visit, scores, 0, True, &rival)
    if visit.update and t.rule.joint:
        update(t, visit.label, rows[r], visit.step)
        update(t, rival, rows[r], -visit.step)
        if Row in DenseRow:
            if layout == BY_CLASS and r + 1 < TILE:
                estimate_pair(rows, &t.weights, visit.label, rival, <size_t>rows.values, t.scores)
    elif visit.update:
        for c in range(classes):
            sign = 1 if c == visit.label else -1
            if sign * scores[c] <= visit.threshold:
                update(t, c, rows[r], sign * visit.step)
                if layout == BY_CLASS:
                    for later in range(r + 1, TILE):
                        estimate_row(
                            rows[later], &weights, 1, c, 0, False, t.scores + later * padded(classes) + c
                        )
    if visit.update or layout == BY_CLASS:
        doubt[0] = slack(&t.weights, t.largest, layout == BY_CLASS)
    return NO_FAULT
