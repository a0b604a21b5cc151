# Weights in training, and their average. Only this file and its Python face, state.pxi, know how it is held:
#
#     w += change        u += total * change        mean = w - u / total
#
# where total counts the earlier visits, each by its weight. That is the mean of the weights after each
# visit, and a visit without an update costs it nothing.

from libc.string cimport memset

cdef struct Clock:
    int64_t visits
    double total  # the weight of the visits that the average covers
    int64_t evidence  # that the average has fallen behind

cdef struct Running:
    Vectors last  # w
    Vectors sums  # u; its w is NULL when there is no average
    Clock clock


cdef inline void add(
    Running* weights, Py_ssize_t c, Row row, double step, double bias, double extent, bint averages
) noexcept nogil:
    """Add step * (row, bias) to class c, where `extent` is at least every |value| of those."""
    add_row(&weights.last, c, row, step, step * bias, extent)
    if averages:
        step = weights.clock.total * step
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
    return weights.last.b[k] * weights.clock.total - weights.sums.b[k]


cdef inline void restart_average(Running* weights) noexcept nogil:
    memset(weights.sums.b, 0, weights.sums.size * sizeof(double))
    weights.sums.peak = weights.clock.total = weights.clock.evidence = 0


cdef void set_mean(double* mean, const Running* weights) noexcept nogil:
    cdef Py_ssize_t k
    cdef double total = weights.clock.total
    for k in range(weights.last.size):
        mean[k] = weights.last.b[k] - weights.sums.b[k] / total
