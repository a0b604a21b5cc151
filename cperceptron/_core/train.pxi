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
    cdef bint tested, average_wrong = False
    cdef double slack = current_slack(&t, reordered)
    cdef double previous_reach = reach_by_peak(&t.previous, t.largest)
    cdef double previous_slack = error_bound(previous_reach, span.X.features, reordered)
    distance = min(distance, 64 if Row in DenseRow else 16)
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
            visit.threshold = t.rule.extras.margin * visit.step * t.rule.extras.scaler.unit
        tested = t.rule.extras.forgets and is_tested(&t.weights.clock)
        if tested:
            average_wrong = average_is_wrong(
                t.weights, rows[r], visit.label, t.scores + TILE * padded(t.weights.last.classes)
            )

        if layout != ONE_VECTOR:
            fault = visit_many(&t, rows, r, &visit, &slack, layout)
        else:
            if Row in DenseRow and t.previous.w:
                estimate_row(rows[0], both, 2, 0, ahead, position & (typical > 1024), scores)
                fault = count_previous(&t, rows[0], visit.label, scores[1], previous_slack)
            else:
                estimate_row(rows[0], both, 1, 0, ahead, False, scores)
            fault = fault or visit_two(&t, rows[0], &visit, scores[0], &slack)
        if fault:
            break

        if tested:
            weigh_evidence(&t.weights, average_wrong, visit.mistake)
        t.weights.clock.visits += 1
        if t.rule.extras.averages:
            t.weights.clock.total += t.rule.extras.scaler.sampling.visit_weight if t.rule.extras.scaler else 1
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
