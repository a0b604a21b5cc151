# The training loop: it visits a span of rows, and asks for memory before the visits need it.


cdef inline size_t look_ahead(
    const Training* t, const Span* span, Py_ssize_t position, Py_ssize_t distance, Py_ssize_t typical,
    Layout layout, Row* kind,
) noexcept nogil:
    """Prefetch what later visits need. Returns a dense row that the caller is left to prefetch."""
    cdef Py_ssize_t k, later = min(position + distance, span.last), i = row_number(span, later)
    cdef Row row
    prefetch(<size_t>(t.labels + i))
    if t.rule.extras.row_weights:
        prefetch(<size_t>(t.rule.extras.row_weights + i))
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
        if is_uncached(&t.weights.last):
            fetch(span, min(position + 2, span.last), &row)
            prefetch_weights(row, &t.weights.last)
    return <size_t>row.values


cdef inline double visit_weight(const Training* t) noexcept nogil:
    return t.rule.extras.scaler.sampling.visit_weight if t.rule.extras.scaler else 1


cdef inline bint test_kept_weights(
    Training* t, Row row, int32_t label, double weight, bint* wrong
) noexcept nogil:
    """Before some visits, try the weights that would predict. Returns whether that bears on drift."""
    cdef int64_t visits = t.weights.clock.visits
    cdef bint tested = t.rule.extras.forgets and is_tested(&t.weights.clock, visit_weight(t))
    cdef bint due = visits & (calibration_period(visits) - 1) == 0 or t.calibration.slope == 0
    cdef bint calibrates = t.rule.extras.stream_width and due
    cdef Py_ssize_t classes = t.weights.last.classes
    cdef double* scores = t.scores + TILE * padded(classes)
    if tested or calibrates:
        wrong[0] = kept_are_wrong(t.weights, t.rule.extras.scaler, row, label, scores)
    if calibrates:
        t.calibration = calibrated(
            t.calibration, scores, classes, label, weight, wrong[0], visits, t.rule.extras.stream_width
        )
    return tested


cdef inline void penalise(Training* t, Py_ssize_t r, Layout layout) noexcept nogil:
    """Apply a visit's penalty. By class, also keep the estimates for the tile's rows after r up to date."""
    cdef Py_ssize_t c, later, classes = t.weights.last.classes
    cdef bint spares = spares_intercept(t.rule.extras.scaler)
    cdef double growth
    if layout == BY_CLASS and spares:
        for later in range(r + 1, TILE):
            for c in range(classes):
                t.scores[later * padded(classes) + c] += t.weights.last.b[c] * (t.decay.rise - 1)
    cdef Decay decay = t.decay
    if t.rule.extras.scaler:  # so that the scale of the row weights does not matter
        decay.cut *= t.weights.clock.row_weight
    decay_weights(&t.weights, decay, spares)
    if needs_folding(&t.weights):
        growth, t.weights = t.weights.penalty.growth, folded(t.weights, t.decay)
        if layout == BY_CLASS:
            for c in range(TILE * padded(classes)):
                t.scores[c] /= growth
        if t.weights.last.feature_step == 1:
            tighten_slack(t)


cdef inline Fault train_rows(
    Training* job, const Span* rows_span, Layout layout, bint textbook, Row* kind
) noexcept nogil:
    # Copies, which the compiler can keep in registers across stores to the weights.
    cdef Training t = job[0]
    cdef Span span = rows_span[0]
    cdef Row rows[TILE]
    cdef Visit visit
    cdef Fault fault = NO_FAULT
    cdef Py_ssize_t position, i, r = 0
    cdef Py_ssize_t typical = span.X.stored // span.X.count  # values in a row
    cdef Py_ssize_t distance = 1 + IN_FLIGHT // ((typical + 1) * span.X.value_size)
    cdef size_t ahead
    cdef double weight
    cdef double scores[2]
    cdef const Vectors* both[2]
    cdef bint reordered = layout == BY_CLASS or layout == ONE_VECTOR and is_reordered(kind, span.X.features)
    reordered &= not t.rule.extras.thresholded
    cdef bint tested, average_wrong = False
    cdef double slack = current_slack(&t, reordered)
    cdef double previous_reach = reach_by_peak(&t.previous, t.largest)
    cdef double previous_slack = error_bound(previous_reach, span.X.features, reordered)
    distance = min(distance, 64 if Row in DenseRow else 16)
    cdef Py_ssize_t lead = distance + 1 + TILE * (layout == BY_CLASS)  # to the first row not yet prefetched
    both[0], both[1] = &t.weights.last, &t.previous
    if layout == ONE_VECTOR:
        t.weights.last.classes = t.weights.last.feature_step = t.weights.sums.feature_step = 1
    if textbook:  # These already hold. Setting them lets the compiler drop the tests.
        memset(&t.rule.extras, 0, sizeof(Extras))
        span.gathered = False

    for position in range(span.start, span.stop):
        ahead = look_ahead(&t, &span, position, distance, typical, layout, kind)
        if layout != BY_CLASS:
            fetch(&span, position, rows)
        elif Row in DenseRow:
            r = (position - span.start) % TILE
            if r == 0:
                estimate_tile(&span, position, rows, &t.weights.last, t.scores)
        i = row_number(&span, position)
        weight = t.rule.extras.row_weights[i] if t.rule.extras.row_weights else 1
        visit = Visit(t.labels[i], t.rule.rate * weight, 0, False, False)
        if t.rule.extras.scaler:
            if weight != t.weights.clock.row_weight:
                note_row_weight(&t.weights.clock, weight)
            visit.threshold = t.rule.extras.margin * t.rule.rate * t.weights.clock.row_weight
            visit.threshold *= t.rule.extras.scaler.unit
            if Row in DenseRow:  # Only a wide row's update takes long enough for it to matter.
                t.rule.extras.scaler.ahead = row_address(&span, position + lead) if typical > 128 else ahead
            if t.rule.extras.penalised:
                visit.threshold *= t.weights.penalty.growth
        tested = t.rule.extras.forgets or t.rule.extras.stream_width
        tested = tested and test_kept_weights(&t, rows[r], visit.label, weight, &average_wrong)

        if layout != ONE_VECTOR:
            fault = visit_many(&t, rows, r, &visit, &slack, layout)
        else:
            if t.rule.extras.thresholded:
                if Row in DenseRow:
                    prefetch_bytes(<void*>ahead, span.X.features * sizeof(rows.values[0]))
                thresholded_scores(t.weights, t.rule.extras.scaler, rows[0], t.scores)
                scores[0] = t.scores[0]
            elif Row in DenseRow and t.previous.w:
                estimate_row(rows[0], both, 2, 0, ahead, position & (typical > 1024), scores)
                fault = count_previous(&t, rows[0], visit.label, scores[1], previous_slack)
            else:
                estimate_row(rows[0], both, 1, 0, ahead, False, scores)
            fault = fault or visit_two(&t, rows[0], &visit, scores[0], &slack)
        if fault:
            break

        if t.rule.extras.penalised:
            penalise(&t, r, layout)
            slack = current_slack(&t, reordered)
        if tested:
            weigh_evidence(&t.weights, average_wrong, visit.mistake)
        t.weights.clock.visits += 1
        if t.rule.extras.averages:
            count_visit(&t.weights, visit_weight(&t), t.rule.extras.penalised)
        if visit.update:
            t.counts.updates += 1
            t.counts.mistakes += visit.mistake
            t.counts.mistaken_weight += visit.mistake * weight
            if t.rule.extras.trace:
                t.rule.extras.trace[0], t.rule.extras.trace[1] = t.epoch, i
                t.rule.extras.trace += 2
    job[0] = t
    return fault


cdef Fault train_span(Training* job, const Span* span, Row* kind) noexcept nogil:
    """Each call below is compiled for its constant arguments."""
    if job.weights.last.classes > 1:
        if Row in DenseRow:
            if job.weights.last.feature_step == 1:
                return train_rows(job, span, BY_CLASS, False, kind)
        if is_textbook(&job.rule) and not span.gathered:
            return train_rows(job, span, BY_FEATURE, True, kind)
        return train_rows(job, span, BY_FEATURE, False, kind)
    if not is_textbook(&job.rule) or span.gathered:
        return train_rows(job, span, ONE_VECTOR, False, kind)
    if Row in DenseRow:
        if suits_narrow(job, span):
            if span.X.features <= 2:
                train_narrow(job, span[0], 2, kind)
            elif span.X.features <= 4:
                train_narrow(job, span[0], 4, kind)
            elif span.X.features <= 6:
                train_narrow(job, span[0], 6, kind)
            elif span.X.features <= 8:
                train_narrow(job, span[0], 8, kind)
            elif span.X.features <= 12:
                train_narrow(job, span[0], 12, kind)
            else:
                train_narrow(job, span[0], MOST_NARROW, kind)
            return NO_FAULT
    return train_rows(job, span, ONE_VECTOR, True, kind)
