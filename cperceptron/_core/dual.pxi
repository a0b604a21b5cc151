# The kernel perceptron's loops. BLAS has made the dot products; these turn them into scores and updates.
#
# The inner loops are simple enough for the compiler to vectorise. Arrays of scores have a row for each class
# vector, and a column for each row of a tile.

from cython cimport floating
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memcpy

import numpy as np

cdef struct Formula:
    bint radial
    double gamma, coef0  # only of a polynomial: a radial kernel's gamma is in the rows
    int degree
    double constant  # added to every value, which makes the intercept


cdef inline float exp2_of_minus(float x) noexcept nogil:
    """2 ** -|x|, within 3e-7 of itself. It stops at 2 ** -64, since subnormal numbers are slow."""
    cdef int32_t size
    cdef uint32_t power, bits
    memcpy(&size, &x, 4)
    size = min(size & 0x7FFFFFFF, <int32_t>0x42800000)  # the bits of 64; comparing floats would branch
    memcpy(&x, &size, 4)
    cdef float rounded = <float>12582912 - x  # At 1.5 * 2**23, the low bits are the nearest integer.
    cdef float f = (<float>12582912 - rounded) - x, square = f * f
    cdef float value = (<float>1 + f * <float>0.69314697) + square * (
        (<float>0.24022120 + f * <float>0.055507133)
        + square * (<float>0.0096755410 + f * <float>0.0013276470)
    )
    memcpy(&power, &rounded, 4)
    memcpy(&bits, &value, 4)
    bits += power << 23
    memcpy(&value, &bits, 4)
    return value


cdef inline void apply(
    const Formula* formula, floating* values, floating half, const floating* halves, Py_ssize_t count
) noexcept nogil:
    """Turn one row's dot products with others into kernel values. A half is half of a squared length."""
    cdef Py_ssize_t j
    cdef floating base, gamma = formula.gamma, coef0 = formula.coef0
    cdef int degree = formula.degree
    if formula.radial:
        for j in range(count):
            values[j] = exp2_of_minus(<float>(half + halves[j] - values[j]))
        return
    for j in range(count):
        base = values[j] = gamma * values[j] + coef0
        for _ in range(degree - 1):
            values[j] *= base


cdef inline void add_multiple(
    floating* sums, floating factor, const floating* values, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(count):
        sums[j] += factor * values[j]


def add_sparse_products(floating[:, ::1] products, left, right):
    """Add the products of two tiles' sparse entries, each (columns, rows, values) in order of column."""
    cdef const int64_t[::1] columns = left[0], rows = left[1], other_columns = right[0], other_rows = right[1]
    cdef const floating[::1] values = left[2], other_values = right[2]
    cdef Py_ssize_t i, j, first = 0, count = other_columns.shape[0]
    with nogil:
        for i in range(columns.shape[0]):
            while first < count and other_columns[first] < columns[i]:
                first += 1
            j = first
            while j < count and other_columns[j] == columns[i]:
                products[rows[i], other_rows[j]] += values[i] * other_values[j]
                j += 1


def add_terms(
    Formula formula, floating[:, ::1] products, const floating[::1] term_halves, const floating[::1] halves,
    const double[:, ::1] coefficients, double[:, ::1] scores,
):
    """Add each term's kernel values, times its coefficients, to the scores. It overwrites `products`."""
    cdef Py_ssize_t t, c, j, classes = scores.shape[0], count = products.shape[1]
    # Sums are short in the type of the products, and long only in float64.
    cdef floating[:, ::1] sums = np.zeros((classes, count), np.float32 if floating is float else np.float64)
    cdef double[::1] totals = np.zeros(classes)
    with nogil:
        for t in range(products.shape[0]):
            apply(&formula, &products[t, 0], term_halves[t], &halves[0], count)
            for c in range(classes):
                if coefficients[t, c]:
                    add_multiple(&sums[c, 0], <floating>coefficients[t, c], &products[t, 0], count)
                    totals[c] += coefficients[t, c]
        for c in range(classes):
            for j in range(scores.shape[1]):
                scores[c, j] += sums[c, j] + formula.constant * totals[c]


cdef inline double find_gap(
    const double[:, ::1] scores, Py_ssize_t row, int32_t label, Py_ssize_t* rival
) noexcept nogil:
    """How far the row is right. With many classes, that is against the first of its best rivals."""
    cdef double best = -INFINITY
    cdef Py_ssize_t c
    if scores.shape[0] == 1:
        return scores[0, row] if label else -scores[0, row]
    rival[0] = label == 0
    for c in range(scores.shape[0]):
        if c != label and scores[c, row] > best:
            best, rival[0] = scores[c, row], c
    return scores[label, row] - best


def visit(
    Formula formula, floating[:, ::1] products, const floating[::1] halves, double[:, ::1] scores,
    const int64_t[::1] order, const int32_t[::1] labels, const double[::1] steps, double threshold,
    const int64_t[::1] slots, Py_ssize_t room,
):
    """Visit a tile's rows in `order`, given their `products` with each other, and keep their scores current.

    It ends early at a row that needs an update and has no slot, once `room` such rows have been updated.
    Returns the visits, the updated rows' places in `order`, their changes, and which visits were mistakes.
    """
    cdef Py_ssize_t row, c, j, rival = 0, visits = 0, updates = 0, classes = scores.shape[0]
    cdef double gap, change
    places_array, changes_array = np.empty(len(order), np.int64), np.zeros((len(order), classes))
    wrong_array = np.zeros(len(order), np.uint8)
    cdef int64_t[::1] places = places_array
    cdef double[:, ::1] changes = changes_array
    cdef unsigned char[::1] wrong = wrong_array
    with nogil:
        while visits < order.shape[0]:
            row = order[visits]
            gap = find_gap(scores, row, labels[row], &rival)
            if gap <= threshold:
                room -= slots[row] < 0
                if room < 0:
                    break
                wrong[visits], places[updates] = gap <= 0, visits
                if classes == 1:
                    changes[updates, 0] = steps[row] if labels[row] else -steps[row]
                else:
                    changes[updates, labels[row]], changes[updates, rival] = steps[row], -steps[row]
                apply(&formula, &products[row, 0], halves[row], &halves[0], scores.shape[1])
                for c in range(classes):
                    change = changes[updates, c]
                    if change:
                        for j in range(scores.shape[1]):
                            scores[c, j] += change * (products[row, j] + formula.constant)
                updates += 1
            visits += 1
    return visits, places_array[:updates], changes_array[:updates], wrong_array[:visits].view(bool)
