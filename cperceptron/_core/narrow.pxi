# The textbook rule on a few features, with the weights in registers and no branch to mispredict.
# On the textbook's overlapping clouds, where a third of the visits update, it is three times as fast.

cdef enum:
    MOST_NARROW = 16

cdef double TINIEST = 5e-324  # only zero lies between it and the negative numbers


cdef inline bint suits_narrow(const Training* t, const Span* span) noexcept nogil:
    cdef double peak = max(t.weights.last.peak, t.previous.peak)
    return (
        LANES > 1
        and span.X.features <= MOST_NARROW
        # Its chain of additions grows with the features; the branch that it saves, with the updates.
        and span.X.features < 3 + 32 * t.update_rate
        and TINIEST > 0  # unless some library has set the CPU to flush such numbers to zero
        and stays_finite(peak, span.stop - span.start, t.rule.rate, t.largest, span.X.features)
    )


cdef inline void train_narrow(Training* t, Span span, Py_ssize_t size, DenseRow* kind) noexcept nogil:
    """The first of each pair belongs to the weights in training, the second to the last epoch's.

    `size` is the number of features or a little more; the extra ones are zero.
    """
    cdef const Vectors* previous = &t.previous if t.previous.w else &t.weights.last
    cdef pair w[MOST_NARROW]
    cdef pair x[MOST_NARROW]
    cdef pair b = pair_of(t.weights.last.b[0], previous.b[0]), rate = pair_of(t.rule.rate, 0)
    cdef pair sign, gap, wrong, counts = pair_of(0, 0)
    # By label: its sign, and the least gap that is right.
    cdef pair[2] signs = [pair_of(-1, -1), pair_of(1, 1)]
    cdef pair[2] bars = [
        pair_of(TINIEST * (t.rule.tie != NEGATIVE), TINIEST * (t.rule.tie == POSITIVE)),
        pair_of(TINIEST * (t.rule.tie != POSITIVE), TINIEST * (t.rule.tie != POSITIVE)),
    ]
    cdef Py_ssize_t position, i, j
    cdef DenseRow row
    cdef double value
    for j in range(size):
        w[j] = pair_of(t.weights.last.w[j], previous.w[j])
    for position in range(span.start, span.stop):
        i = row_number(&span, min(position + 64, span.last))
        prefetch(<size_t>(t.labels + i))
        for j in range(size // 8 + 1):
            prefetch(<size_t>(span.X.values + i * span.X.stride) + j * LINE)
        fetch(&span, position, &row)
        i = row_number(&span, position)
        # Rounding is symmetric, so the sign can go into each term before the weights are known.
        sign = signs[t.labels[i]]
        for j in range(size):
            value = row.values[j] if j < size - (1 if size <= 8 else 3) or j < row.size else 0
            x[j] = sign * pair_of(value, value)
            gap = gap + w[j] * x[j] if j else w[j] * x[j]
        wrong = pair_less(gap + b * sign, bars[t.labels[i]])
        for j in range(size):
            w[j] = pair_where(wrong, w[j] + rate * x[j], w[j])
        b = pair_where(wrong, b + rate * sign, b)
        counts = pair_where(wrong, counts + pair_of(1, 1), counts)
    for j in range(size):
        t.weights.last.w[j] = part(w[j], 0)
    t.weights.last.b[0] = part(b, 0)
    t.weights.last.peak = measure(t.weights.last.b, t.weights.last.size)
    t.weights.clock.visits += span.stop - span.start
    t.counts.updates += <int64_t>part(counts, 0)
    t.counts.mistakes += <int64_t>part(counts, 0)
    t.counts.mistaken_weight += part(counts, 0)
    t.previous_errors += <int64_t>part(counts, 1)
