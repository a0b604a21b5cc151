# The learning rule. A visit scores a row and, unless the row is right by more than its threshold,
# moves the weights towards it:
#
#     w += step * x        step = rate * sign * row weight
#
# Estimated scores decide a row only when they clear their error bound, the slack. So every decision
# is the one that plain scores would give.

from libc.string cimport memcmp

cpdef enum Tie:
    POSITIVE
    NEGATIVE
    MISTAKE

# All that a run can add to the textbook rule, with zero for "off". The fast paths serve only the textbook
# rule, and are taken only if every byte here is zero. So they cannot ignore a field that is added.
cdef struct Extras:
    double margin
    bint no_intercept
    bint one_vs_rest  # with many classes: each against the rest, not the true class against its best rival
    bint averages
    bint forgets  # an average that has fallen behind
    bint penalised, thresholded  # by any penalty, and by an L1 penalty
    double stream_width  # the features of a stream, which calibrates as it goes; 0 in a fit
    Scaling* scaler  # which a margin needs too
    const double* own_weights  # by class: multiplies the step for a row's own class alone
    const double* row_weights  # by row number
    int64_t* trace  # where the next update's (epoch, row number) goes

cdef Extras NO_EXTRAS

cdef struct Terms:
    double rate
    Tie tie
    Extras extras

cdef struct Counts:
    int64_t updates, mistakes
    double mistaken_weight

cdef struct Training:
    Terms rule
    Running weights
    double largest  # of the values in X
    const double* sizes  # the same for each column, if the rule scales and X is dense; else NULL
    double reach  # by those sizes
    const int32_t* labels  # by row number
    double* scores  # scratch for TILE rows of padded classes, and one more
    Decay decay
    Calibration calibration
    Counts counts
    double update_rate  # in the last span; it only chooses between kernels that give the same result
    # The last epoch's final weights, whose errors are counted while each row is at hand. Their w may be NULL.
    Vectors previous
    int64_t previous_errors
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
    cdef const double[::1] own_weights

    def __cinit__(
        self, double rate, Tie tie, double margin=0, bint intercept=True, bint one_vs_rest=False,
        bint forgets=False, double stream_width=0, const double[::1] own_weights=None,
    ):
        cdef Extras* extras = &self.terms.extras
        self.terms.rate, self.terms.tie = rate, tie
        extras.margin, extras.no_intercept, extras.one_vs_rest = margin, not intercept, one_vs_rest
        extras.forgets, extras.stream_width, self.own_weights = forgets, stream_width, own_weights
        if own_weights is not None:
            extras.own_weights = &own_weights[0]


cdef void prepare(Training* t, Rule rule, RunningWeights weights) except *:
    memset(t, 0, sizeof(Training))
    weights.load(&t.weights)
    t.rule = rule.terms
    t.rule.extras.averages = weights.sums is not None
    t.rule.extras.forgets &= t.rule.extras.averages
    t.rule.extras.one_vs_rest &= t.weights.last.classes > 1
    if weights.scaler is not None:
        t.rule.extras.scaler = &weights.scaler.scaling
    elif t.rule.extras.margin:
        raise ValueError("a margin needs a scaler")
    if rule.own_weights is not None and rule.own_weights.shape[0] != t.weights.last.classes:
        raise ValueError("the rule and the weights differ in their classes")
    t.calibration = weights.scalars.calibration
    t.rule.extras.thresholded = t.weights.penalty.l1 > 0
    t.rule.extras.penalised = t.weights.penalty.l1 > 0 or t.weights.penalty.l2 > 0
    t.decay = find_decay(&t.weights, t.rule.extras.scaler, t.rule.rate)
    if t.rule.extras.thresholded and weights.last.by_class:
        raise ValueError("an L1 penalty needs weights stored by feature")


cdef void finish(const Training* t, RunningWeights weights) noexcept:
    weights.store(&t.weights)
    weights.scalars.calibration = t.calibration


cdef inline bint is_textbook(const Terms* rule) noexcept nogil:
    return memcmp(&rule.extras, &NO_EXTRAS, sizeof(Extras)) == 0


cdef inline double current_slack(const Training* t, bint reordered) noexcept nogil:
    cdef bint by_column = reordered and t.rule.extras.scaler and t.sizes
    cdef double reach = t.reach if by_column else reach_by_peak(&t.weights.last, t.largest)
    return error_bound(reach, t.weights.last.features, reordered)


cdef inline void tighten_slack(Training* t) noexcept nogil:
    """Updates only raise the bounds that the slack comes from, so measure them again."""
    if t.rule.extras.scaler and t.sizes:
        t.reach = reach_by_column(t.weights.last, t.sizes)
    else:
        t.weights.last.peak = measure(t.weights.last.b, t.weights.last.size)


cdef inline void prefetch_sums(const Training* t, Py_ssize_t c, Row row) noexcept nogil:
    """Scoring has not cached the average's sums. Asked for now, they arrive while the update is aimed."""
    cdef const Vectors* sums = &t.weights.sums
    cdef Py_ssize_t k
    if Row not in DenseRow:
        if t.rule.extras.averages and is_uncached(sums):
            for k in range(row.size):
                prefetch(<size_t>(sums.w + column(row, k) * sums.feature_step + c))


cdef inline bint aim(Training* t, Row row, Direction* direction) noexcept nogil:
    """Find what this row's updates add. Returns whether the scaler may have changed any class's weights."""
    cdef bint changed = False
    direction[0] = Direction(0, 1, not t.rule.extras.no_intercept, max(t.largest, 1), 0)
    if t.rule.extras.scaler:
        changed = direct(t.rule.extras.scaler, row, t.sizes, t.weights, direction)
        if changed and t.sizes and t.weights.last.feature_step == 1:
            tighten_slack(t)
    if t.rule.extras.penalised:  # The weights decay before the update, and the intercept after it.
        if t.rule.extras.scaler:
            t.decay = find_decay(&t.weights, t.rule.extras.scaler, t.rule.rate)
        direction.gain *= t.weights.penalty.growth * t.decay.rise
        if spares_intercept(t.rule.extras.scaler):
            direction.bias /= t.decay.rise
    return changed


cdef inline void update(
    Training* t, Py_ssize_t c, Row row, const Direction* direction, double step
) noexcept nogil:
    cdef const Scaling* s = t.rule.extras.scaler
    cdef double bias = direction.bias, extent = direction.extent
    cdef bint averages = t.rule.extras.averages
    if t.rule.extras.thresholded and t.weights.penalty.exact_rate:
        extent = add_exactly(t.weights, c, row, step, t.decay)
        t.weights.last.b[c] += step * direction.gain * bias
        t.weights.last.peak = max(t.weights.last.peak + fabs(step * direction.gain), extent)
        return
    step *= direction.gain
    if not (s and s.scales):
        add(&t.weights, c, row, step, bias, extent, averages)
    elif Row in DenseRow:
        add(&t.weights, c, Dense64(s.moves, row.size), step, bias, extent, averages)
        t.reach += fabs(step) * direction.reach
    else:
        add(&t.weights, c, Sparse64x32(s.moves, s.moved, direction.size), step, bias, extent, averages)


cdef double recompute_score(Row row, const double* w, double b) noexcept nogil:
    """The plain score, out of line because it is rarely needed."""
    return plain_score(row, w, b)


cdef inline Fault count_previous(
    Training* t, Row row, int32_t label, double score, double slack
) noexcept nogil:
    if likely(fabs(score) > slack):
        t.previous_errors += (score > 0) != label
        return NO_FAULT
    score = recompute_score(row, t.previous.w, t.previous.b[0])
    t.previous_errors += (score > 0 or score == 0 and t.rule.tie == POSITIVE) != label
    return NO_FAULT if isfinite(score) else NOT_FINITE


cdef inline Fault visit_two(Training* t, Row row, Visit* visit, double score, double* slack) noexcept nogil:
    cdef double sign = 2 * visit.label - 1
    cdef double gap = sign * score
    cdef bint reordered = is_reordered(&row, row.size) and not t.rule.extras.thresholded
    cdef Direction direction
    if likely(gap > visit.threshold + slack[0]):
        return NO_FAULT
    if likely(fabs(gap) > slack[0] and gap < visit.threshold - slack[0]):
        visit.mistake, visit.update = gap < 0, True
    else:
        if not t.rule.extras.thresholded:
            gap = sign * recompute_score(row, t.weights.last.w, t.weights.last.b[0])
        if not isfinite(gap):
            return NOT_FINITE
        visit.mistake = gap < 0 or gap == 0 and t.rule.tie != (POSITIVE if visit.label else NEGATIVE)
        visit.update = visit.mistake or 0 < gap <= visit.threshold
        if reordered:
            tighten_slack(t)
    if visit.update:
        prefetch_sums(t, 0, row)
        aim(t, row, &direction)
        update(t, 0, row, &direction, sign * visit.step)
    slack[0] = current_slack(t, reordered)
    return NO_FAULT


cdef inline bint decide(
    const Training* t, Visit* visit, double* scores, double slack, bint plain, Py_ssize_t* rival
) noexcept nogil:
    """Decide a row of many classes. Returns whether plain scores are sure to decide the same."""
    cdef Py_ssize_t c, classes = t.weights.last.classes
    cdef double own = scores[visit.label], best = best_score(scores, classes, visit.label)
    cdef double gap = own - best
    cdef bint sure = plain or fabs(gap) > slack
    visit.mistake = gap <= 0
    if not t.rule.extras.one_vs_rest:
        visit.update = gap <= visit.threshold
        sure = sure and (plain or fabs(gap - visit.threshold) > slack)
        if visit.update:
            rival[0] = first_reaching(scores, classes, best - slack)
            if not plain:
                for c in range(rival[0] + 1, classes):
                    sure &= scores[c] < best - slack
    else:
        scores[visit.label] = own
        visit.update = min(own, -best) <= visit.threshold
        if not plain:
            for c in range(classes):
                sure &= fabs((scores[c] if c == visit.label else -scores[c]) - visit.threshold) > slack
    return sure


cdef inline Fault visit_many(
    Training* t, Row* rows, Py_ssize_t r, Visit* visit, double* slack, Layout layout
) noexcept nogil:
    """Visit rows[r]. By class, t.scores holds estimates for a tile of rows, and is kept up to date."""
    cdef Py_ssize_t c, later, rival = 0, classes = t.weights.last.classes
    cdef const Vectors* weights = &t.weights.last
    cdef double* scores = t.scores + r * padded(classes)
    cdef double sign
    cdef Direction direction
    cdef bint moved, all_moved = False
    if layout == BY_FEATURE and t.rule.extras.thresholded:
        thresholded_scores(t.weights, t.rule.extras.scaler, rows[0], scores)
    elif layout == BY_FEATURE:
        score_classes(rows, 1, weights, 0, classes, 0, NULL, scores)
    if layout == BY_FEATURE or not decide(t, visit, scores, slack[0], False, &rival):
        if layout == BY_CLASS:
            for c in range(classes):
                scores[c] = recompute_score(rows[r], weights.w + c * weights.class_step, weights.b[c])
            tighten_slack(t)
        if slack[0] == INFINITY and not all_finite(scores, classes):
            return NOT_FINITE
        decide(t, visit, scores, 0, True, &rival)
    if visit.update and not t.rule.extras.one_vs_rest:
        prefetch_sums(t, visit.label, rows[r])
        prefetch_sums(t, rival, rows[r])
    if visit.update:
        all_moved = aim(t, rows[r], &direction)
    if visit.update and not t.rule.extras.one_vs_rest:
        update(t, visit.label, rows[r], &direction, visit.step)
        update(t, rival, rows[r], &direction, -visit.step)
        if Row in DenseRow:
            if layout == BY_CLASS and r + 1 < TILE:
                estimate_pair(rows, weights, visit.label, rival, <size_t>rows.values, t.scores)
    if visit.update and (t.rule.extras.one_vs_rest or all_moved):
        for c in range(classes):
            sign = 1 if c == visit.label else -1
            moved = t.rule.extras.one_vs_rest and sign * scores[c] <= visit.threshold
            if moved and c == visit.label and t.rule.extras.own_weights:
                update(t, c, rows[r], &direction, visit.step * t.rule.extras.own_weights[c])
            elif moved:
                update(t, c, rows[r], &direction, sign * visit.step)
            if layout == BY_CLASS and (moved or all_moved):
                for later in range(r + 1, TILE):
                    estimate_row(
                        rows[later], &weights, 1, c, 0, False, t.scores + later * padded(classes) + c
                    )
    if visit.update or layout == BY_CLASS:
        slack[0] = current_slack(t, layout == BY_CLASS)
    return NO_FAULT
