# Probabilities are a softmax of the scores times one slope, which minimises the log loss on smoothed labels.
# A fit finds it on a sample of its rows. A stream takes a Newton step on some rows before it learns them.

from libc.math cimport exp, log2

cdef double LOWEST_LOGIT = -30  # so that one wild row cannot decide the slope

cdef struct Slopes:  # of the log loss, against the logarithm of the slope
    double first, second


cdef Slopes loss_slopes(
    const double* scores, Py_ssize_t classes, int32_t label, double slope, double smoothing
) noexcept nogil:
    """With one class vector, the first class scores zero."""
    cdef double[2] both = [0, scores[0]]
    cdef double best = -INFINITY, odds = 0, mean = 0, square = 0, plain_mean = 0, logit, odd
    cdef Py_ssize_t c
    if classes == 1:
        scores, classes = both, 2
    for c in range(classes):
        best = max(best, scores[c])
    for c in range(classes):
        logit = max((scores[c] - best) * slope, LOWEST_LOGIT)
        plain_mean += logit
        if logit > LOWEST_LOGIT:
            odd = exp(logit) if logit else 1
            odds, mean, square = odds + odd, mean + odd * logit, square + odd * logit * logit
    mean, plain_mean = mean / odds, plain_mean / classes
    logit = (1 - smoothing) * max((scores[label] - best) * slope, LOWEST_LOGIT) + smoothing * plain_mean
    return Slopes(mean - logit, square / odds - mean * mean)


cpdef double smoothing(double fall, double features, double rows, Py_ssize_t classes) noexcept nogil:
    """Scores on rows that were learned by heart are too sure, so their labels are smoothed.

    The sign of that is a `fall` in the share of mistakes, where there are many features for the rows.
    """
    return 0.9 * max(fall, 0) * features / (features + rows) * 2 / (1 + log2(max(classes, 2)))


cdef double spread(const double* scores, Py_ssize_t classes) noexcept nogil:
    cdef double high = scores[0], low = scores[0] if classes > 1 else 0
    cdef Py_ssize_t c
    for c in range(classes):
        high, low = max(high, scores[c]), min(low, scores[c])
    return fabs(high - low) if classes > 1 else fabs(scores[0])


def fit_slope(
    const double[:, ::1] scores, const int32_t[::1] labels, const double[::1] weights, double smoothed
):
    """The best slope for these scores, by Newton's method. Labels must be class numbers."""
    cdef Py_ssize_t i, rows = scores.shape[0], classes = scores.shape[1]
    cdef double first, second, weight, change, slope, typical, size, exponents = 0, sized = 0
    cdef Slopes row
    if labels.shape[0] != rows or weights is not None and weights.shape[0] != rows:
        raise ValueError("labels and weights need one value for each row")
    for i in range(rows):
        size = spread(&scores[i, 0], classes)
        if size > 0:  # a geometric mean, near enough
            exponents, sized = exponents + exponent(size), sized + 1
    typical = ldexp(1, <int>(exponents / sized)) if sized else 0
    if not 1e-290 < typical < 1e290:
        return 1.0
    slope = (1 + log2(classes)) * 2 / typical
    for _ in range(20):
        first = second = 0
        for i in range(rows):
            weight = 1 if weights is None else weights[i]
            row = loss_slopes(&scores[i, 0], classes, labels[i], slope, smoothed)
            first, second = first + weight * row.first, second + weight * row.second
        change = max(min(-first / second, 2), -0.75) if second > 0 else -0.75
        slope *= 1 + change
        if fabs(change) < 0.1 or slope * typical < 1e-3:
            break
    return slope


cdef inline int64_t calibration_period(int64_t visits) noexcept nogil:
    return 1 if visits < 256 else 4 if visits < 2048 else 32


cdef Calibration calibrated(
    Calibration state, const double* scores, Py_ssize_t classes, int32_t label, double weight, bint wrong,
    int64_t visits, double features,
) noexcept nogil:
    """One step of a stream, from a row that it is about to learn."""
    cdef double period = calibration_period(visits), size = spread(scores, classes), memory
    cdef Slopes row
    if not 1e-290 < size < 1e290:
        state.slope = state.slope or 1
        return state
    if state.rows == 0:
        state.slope = 1 / size
    state.rows += 1
    memory = min(state.rows, 256)
    state.mistakes += period * wrong
    state.recent_error += (wrong - state.recent_error) / memory
    state.early_weight += period / (visits + 64)  # so that each doubling of the stream counts alike
    state.early_error += (wrong - state.early_error) * period / (visits + 64) / state.early_weight
    state.row_weight += (weight - state.row_weight) / memory
    weight /= state.row_weight or 1

    cdef double fall = state.early_error - state.recent_error
    row = loss_slopes(
        scores, classes, label, state.slope,
        1 / (state.rows + 2) + smoothing(fall, features, state.mistakes, classes),
    )
    state.curvature = state.curvature * (1 - 1 / (8 + memory / 2)) + weight * row.second
    state.slope *= exp(max(min(-weight * row.first / (state.curvature + 4), 0.5), -1))
    state.slope = max(min(state.slope, 1e290), 1e-290)
    return state
