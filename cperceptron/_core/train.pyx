# The training loop. A visit scores a row and, unless the row is right by more than its threshold,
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

cdef double TINIEST = 5e-324  # only zero lies between it and the negative numbers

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
                        estimate_row(rows[later], &weights, 1, c, 0, t.scores + later * padded(classes) + c)
    if visit.update or layout == BY_CLASS:
        doubt[0] = slack(&t.weights, t.largest, layout == BY_CLASS)
    return NO_FAULT


cdef inline size_t look_ahead(
    const Training* t, const Span* span, Py_ssize_t position, Py_ssize_t distance, Py_ssize_t typical,
    Layout layout, Row* kind,
) noexcept nogil:
    """Prefetch what later visits need. Returns a dense row that the caller is left to prefetch."""
    cdef Py_ssize_t k, later = min(position + distance, span.last), i = row_number(span, later)
    cdef Row row
    prefetch(<size_t>(t.labels + i))
    if t.norms:
        prefetch(<size_t>(t.norms + i))
    if t.row_weights:
        prefetch(<size_t>(t.row_weights + i))
    fetch(span, later, &row)
    if Row in DenseRow:
        if layout == BY_FEATURE:
            prefetch_bytes(row.values, row.size * sizeof(row.values[0]))
        else:
            prefetch(<size_t>(row.values + row.size - 1))
    else:
        # Three steps, since each address comes from the one before: extent, row, weights.
        i = row_number(span, min(later + distance, span.last))
        prefetch(<size_t>span.X.starts + i * sizeof(row.columns[0]))
        # As much as a typical row holds: a count that varied would be mispredicted.
        for k in range(typical * <int>sizeof(row.values[0]) // LINE + 2):
            prefetch(<size_t>row.values + k * LINE)
        for k in range(typical * <int>sizeof(row.columns[0]) // LINE + 2):
            prefetch(<size_t>row.columns + k * LINE)
        if is_uncached(&t.weights):
            fetch(span, min(position + 2, span.last), &row)
            prefetch_weights(row, &t.weights)
    return <size_t>row.values


cdef inline Fault train_rows(
    Training* job, const Span* rows_span, Layout layout, bint classic, Row* kind
) noexcept nogil:
    # Copies, which the compiler can keep in registers across stores to the weights.
    cdef Training t = job[0]
    cdef Span span = rows_span[0]
    cdef Row rows[TILE]
    cdef Visit visit
    cdef Fault fault = NO_FAULT
    cdef Py_ssize_t position, i, r = 0
    cdef Py_ssize_t typical = span.X.stored // span.X.count  # values in a row
    cdef Py_ssize_t distance = min(1 + IN_FLIGHT // ((typical + 1) * span.X.value_size), 64 if Row in DenseRow else 16)
    cdef size_t ahead
    cdef double weight
    cdef double scores[2]
    cdef const Weights* both[2]
    cdef bint reordered = layout != BY_FEATURE and is_reordered(kind, span.X.features) or layout == BY_CLASS
    cdef double doubt = slack(&t.weights, t.largest, reordered)
    cdef double audit_doubt = slack(&t.audited, t.largest, reordered)
    both[0], both[1] = &t.weights, &t.audited
    if layout == ONE_VECTOR:
        t.weights.classes = t.weights.feature_step = t.sums.feature_step = 1
    if classic:  # Already so. Saying it lets the compiler drop the tests.
        t.rule.margin, t.norms, t.row_weights, t.sums.w, t.trace, span.gathered = 0, NULL, NULL, NULL, NULL, False

    for position in range(span.start, span.stop):
        ahead = look_ahead(&t, &span, position, distance, typical, layout, kind)
        if layout != BY_CLASS:
            fetch(&span, position, rows)
        elif Row in DenseRow:
            r = (position - span.start) % TILE
            if r == 0:
                estimate_tile(&span, position, rows, &t.weights, t.scores)
        i = row_number(&span, position)
        weight = t.row_weights[i] if t.row_weights else 1
        visit = Visit(t.labels[i], t.rule.rate * weight, 0, False, False)
        if t.rule.margin:
            visit.threshold = threshold(&t, i, rows[r], visit.step)

        if layout != ONE_VECTOR:
            fault = visit_many(&t, rows, r, &visit, &doubt, layout)
        else:
            if Row in DenseRow and t.audited.w:
                estimate_row(rows[0], both, 2, 0, ahead, scores)
                fault = audit(&t, rows[0], visit.label, scores[1], audit_doubt)
            else:
                estimate_row(rows[0], both, 1, 0, ahead, scores)
            fault = fault or visit_two(&t, rows[0], &visit, scores[0], &doubt)
        if fault:
            break

        t.visits += 1
        if visit.update:
            t.updates += 1
            t.mistakes += visit.mistake
            t.mistaken_weight += visit.mistake * weight
            if t.trace:
                t.trace[0], t.trace[1] = t.epoch, i
                t.trace += 2
    job[0] = t
    return fault


cdef inline void train_narrow(Training* t, Span span, Py_ssize_t size, DenseRow* kind) noexcept nogil:
    """The classic rule on `size` features, with the weights in registers and no branch to mispredict.

    It is three times as fast on the textbook's overlapping clouds. The first of each pair belongs to
    the weights in training, and the second to the audited ones, whose rate is zero.
    """
    cdef const Weights* audited = &t.audited if t.audited.w else &t.weights
    cdef pair w[NARROW]
    cdef pair x[NARROW]
    cdef pair b = pair_of(t.weights.b[0], audited.b[0]), rate = pair_of(t.rule.rate, 0)
    cdef pair sign, gap, wrong, counts = pair_of(0, 0)
    # By label: its sign, and the least gap that is right.
    cdef pair[2] signs = [pair_of(-1, -1), pair_of(1, 1)]
    cdef pair[2] bars = [
        pair_of(TINIEST * (t.rule.tie != NEGATIVE), TINIEST * (t.rule.tie == POSITIVE)),
        pair_of(TINIEST * (t.rule.tie != POSITIVE), TINIEST * (t.rule.tie != POSITIVE)),
    ]
    cdef Py_ssize_t position, i, j
    cdef DenseRow row
    for j in range(size):
        w[j] = pair_of(t.weights.w[j], audited.w[j])
    for position in range(span.start, span.stop):
        i = row_number(&span, min(position + 64, span.last))
        prefetch(<size_t>(t.labels + i))
        prefetch(<size_t>(span.X.values + i * span.X.stride))
        fetch(&span, position, &row)
        i = row_number(&span, position)
        # Rounding is symmetric, so the sign can go into each term before the weights are known.
        sign = signs[t.labels[i]]
        for j in range(size):
            x[j] = sign * pair_of(row.values[j], row.values[j])
            gap = gap + w[j] * x[j] if j else w[j] * x[j]
        wrong = pair_less(gap + b * sign, bars[t.labels[i]])
        for j in range(size):
            w[j] = pair_where(wrong, w[j] + rate * x[j], w[j])
        b = pair_where(wrong, b + rate * sign, b)
        counts = pair_where(wrong, counts + pair_of(1, 1), counts)
    for j in range(size):
        t.weights.w[j] = part(w[j], 0)
    t.weights.b[0] = part(b, 0)
    t.weights.peak = measure(t.weights.b, t.weights.size)
    t.visits += span.stop - span.start
    t.updates += <int64_t>part(counts, 0)
    t.mistakes += <int64_t>part(counts, 0)
    t.mistaken_weight += part(counts, 0)
    t.audited_errors += <int64_t>part(counts, 1)


cdef Fault train_span(Training* job, const Span* span, Row* kind) noexcept nogil:
    cdef Py_ssize_t size = span.X.features
    cdef bint classic = not (job.rule.margin or job.row_weights or job.sums.w or job.trace or span.gathered)
    cdef double peak = max(job.weights.peak, job.audited.peak)
    if job.weights.classes > 1:
        if Row in DenseRow:
            if job.weights.feature_step == 1:
                return train_rows(job, span, BY_CLASS, False, kind)
        return train_rows(job, span, BY_FEATURE, False, kind)
    if not classic:
        return train_rows(job, span, ONE_VECTOR, False, kind)
    if Row in DenseRow:
        if LANES > 1 and size <= NARROW and job.rule.intercept and TINIEST > 0 and stays_finite(peak, span.stop - span.start, job.rule.rate, job.largest, size):
            if size == 1:
                train_narrow(job, span[0], 1, kind)
            elif size == 2:
                train_narrow(job, span[0], 2, kind)
            elif size == 3:
                train_narrow(job, span[0], 3, kind)
            else:
                train_narrow(job, span[0], 4, kind)
            return NO_FAULT
    return train_rows(job, span, ONE_VECTOR, True, kind)
