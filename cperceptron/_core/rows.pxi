# The storage of X, and one row of it. Kernels are fused over Row, so each is written once.

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memcpy

import numpy as np

ctypedef fused real:
    double
    float

ctypedef fused index:
    int32_t
    int64_t

cdef struct Dense64:
    const double* values
    Py_ssize_t size

cdef struct Dense32:
    const float* values
    Py_ssize_t size

cdef struct Sparse64x32:
    const double* values
    const int32_t* columns
    Py_ssize_t size

cdef struct Sparse32x32:
    const float* values
    const int32_t* columns
    Py_ssize_t size

cdef struct Sparse64x64:
    const double* values
    const int64_t* columns
    Py_ssize_t size

cdef struct Sparse32x64:
    const float* values
    const int64_t* columns
    Py_ssize_t size

ctypedef fused DenseRow:
    Dense64
    Dense32

ctypedef fused Row:
    Dense64
    Dense32
    Sparse64x32
    Sparse32x32
    Sparse64x64
    Sparse32x64

cdef enum:
    LINE = 64  # bytes in a cache line
    BLOCK = 32  # rows scored before any is looked at
    ROW_GROUP = 8  # rows scored together against one vector
    TILE = 4  # the most rows, and the most vectors of classes, scored together
    IN_FLIGHT = 8192  # bytes of rows asked for ahead of time
    SPAN_WORK = 1 << 18  # multiply-adds between two looks at the clock
    ROW_WORK = 16  # what visiting a row costs, in the same unit

cdef struct Storage:
    const char* values
    const char* columns  # CSR only, like starts
    const char* starts
    Py_ssize_t value_size, index_size  # in bytes; index_size is 0 if dense
    Py_ssize_t stride  # bytes between dense rows
    Py_ssize_t column_stride  # bytes between columns if X is column-major, which only scoring takes; else 0
    Py_ssize_t count, features, stored
    bint renumbered  # Its structure was checked before its columns got new numbers, which need not rise.

# Positions start..stop of an order of rows.
cdef struct Span:
    Storage X
    const uint32_t* order  # NULL for 0, 1, 2, ...
    Py_ssize_t start, stop
    Py_ssize_t last  # the last position that may be looked ahead to
    bint gathered  # X holds only this span's rows, in its order


cdef inline Py_ssize_t row_number(const Span* span, Py_ssize_t position) noexcept nogil:
    return span.order[position] if span.order else position


cdef inline Py_ssize_t row_place(const Span* span, Py_ssize_t position) noexcept nogil:
    return position - span.start if span.gathered else row_number(span, position)


cdef inline Py_ssize_t row_start(const Storage* X, Py_ssize_t i, const Row* row) noexcept nogil:
    if Row in DenseRow:
        return i * X.features
    elif sizeof(row.columns[0]) == 4:
        return (<const int32_t*>X.starts)[i]
    else:
        return (<const int64_t*>X.starts)[i]


cdef inline void point(void* pointer, const char* address) noexcept nogil:
    """Set a pointer of any type. Cython has no cast to the type of a fused struct's member."""
    memcpy(pointer, &address, sizeof(address))


cdef inline void fetch(const Span* span, Py_ssize_t position, Row* row) noexcept nogil:
    cdef Py_ssize_t i = row_place(span, position), start
    if Row in DenseRow:
        point(&row.values, span.X.values + i * span.X.stride)
        row.size = span.X.features
    else:
        start = row_start(&span.X, i, row)
        point(&row.values, span.X.values + start * sizeof(row.values[0]))
        point(&row.columns, span.X.columns + start * sizeof(row.columns[0]))
        row.size = row_start(&span.X, i + 1, row) - start


cdef inline size_t row_address(const Span* span, Py_ssize_t position) noexcept nogil:
    """Of a dense row, to prefetch it. The position may lie past the end."""
    return <size_t>span.X.values + row_place(span, min(position, span.last)) * span.X.stride


cdef inline Py_ssize_t column(Row row, Py_ssize_t k) noexcept nogil:
    if Row in DenseRow:
        return k
    else:
        return row.columns[k]


cdef inline lanes load(const real* values) noexcept nogil:
    if real is double:
        return load64(values)
    else:
        return load32(values)


cdef inline lanes load_first(const real* values, Py_ssize_t count) noexcept nogil:
    if real is double:
        return load_first64(values, count)
    else:
        return load_first32(values, count)


cdef inline lanes load_at(DenseRow row, Py_ssize_t k) noexcept nogil:
    """The values from k on, and zeros past the end."""
    return load(row.values + k) if k + LANES <= row.size else load_first(row.values + k, row.size - k)


cdef inline void prefetch_bytes(const void* start, Py_ssize_t size) noexcept nogil:
    cdef size_t line = <size_t>start & ~<size_t>(LINE - 1)
    while line < <size_t>start + size:
        prefetch(line)
        line += LINE


@cython.final
cdef class Rows:
    """X as the kernels read it. `scan` must pass on every row before training."""

    cdef Storage X
    cdef object buffers  # keeps X's memory alive
    cdef object gather  # for rows that cannot be read in place
    cdef public double largest  # no value is larger in magnitude
    cdef public object sizes  # None, or such a bound for each column, from `scan`

    def row_work(self, Py_ssize_t classes):
        """Roughly the multiply-adds that one row costs."""
        return row_work(&self.X, classes)


cdef inline Py_ssize_t row_work(const Storage* X, Py_ssize_t classes) noexcept nogil:
    return (X.stored // max(X.count, 1) + 1) * classes + ROW_WORK


cdef Rows new_rows(Py_ssize_t count, Py_ssize_t features, Py_ssize_t stored):
    cdef Rows rows = Rows.__new__(Rows)
    rows.X.count, rows.X.features, rows.X.stored = count, features, stored
    rows.largest = INFINITY
    return rows


def dense_rows(const real[:, :] values):
    cdef Rows rows = new_rows(values.shape[0], values.shape[1], values.shape[0] * values.shape[1])
    if values.shape[1] > 1 and values.strides[1] != sizeof(real):
        if values.strides[0] != sizeof(real) or values.strides[1] == 0:
            raise ValueError("the values of a row, or else of a column, must be adjacent")
        rows.X.column_stride = values.strides[1]
    rows.buffers = values
    rows.X.values, rows.X.value_size = <const char*>&values[0, 0], sizeof(real)
    rows.X.stride = values.strides[0]
    return rows


def sparse_rows(
    const real[::1] values, const index[::1] columns, const index[::1] starts, Py_ssize_t features,
    bint renumbered=False,
):
    cdef Rows rows = new_rows(starts.shape[0] - 1, features, min(values.shape[0], columns.shape[0]))
    rows.buffers = values, columns, starts
    rows.X.values, rows.X.value_size = <const char*>&values[0], sizeof(real)
    rows.X.columns, rows.X.index_size = <const char*>&columns[0], sizeof(index)
    rows.X.starts, rows.X.renumbered = <const char*>&starts[0], renumbered
    return rows


def gathered_rows(gather, Py_ssize_t count, Py_ssize_t features):
    """Rows read a span at a time: `gather(slice or row numbers)` gives them as dense Rows."""
    cdef Rows rows = new_rows(count, features, count * features)
    rows.gather = gather
    return rows


@cython.final
cdef class Cursor:
    """Walks through an order of rows in spans that each take a fraction of a millisecond, or a few rows."""

    cdef Span span
    cdef Rows rows, gathered
    cdef const uint32_t[::1] order
    cdef Py_ssize_t count, step, classes

    def __cinit__(self, Rows rows not None, const uint32_t[::1] order, Py_ssize_t classes):
        self.rows, self.order, self.classes = rows, order, classes
        self.count = rows.X.count if order is None else order.shape[0]
        self.step = max(SPAN_WORK // row_work(&rows.X, classes), 1)
        if row_work(&rows.X, classes) <= 2 * SPAN_WORK:
            self.step += -self.step & (BLOCK - 1)
        elif classes > 1:
            self.step = TILE
        self.span.X, self.span.last = rows.X, self.count - 1
        self.span.gathered = rows.gather is not None
        if order is not None:
            self.span.order = &order[0]

    cdef int move(self, Py_ssize_t start, Py_ssize_t limit) except -1 nogil:
        self.span.start, self.span.stop = start, min(start + self.step, limit)
        if self.span.X.index_size and not self.span.order:  # The values may crowd into a few rows.
            while self.span.stop - start > 1 and self.stored() * self.classes > 16 * SPAN_WORK:
                self.span.stop -= (self.span.stop - start) // 2
        return self.gather() if self.span.gathered else 0

    cdef double stored(self) noexcept nogil:
        cdef const Storage* X = &self.span.X
        cdef Py_ssize_t start = self.span.start, stop = self.span.stop
        if X.index_size == 4:
            return <double>(<const int32_t*>X.starts)[stop] - (<const int32_t*>X.starts)[start]
        return <double>(<const int64_t*>X.starts)[stop] - (<const int64_t*>X.starts)[start]

    cdef int gather(self) except -1 with gil:
        which = slice(self.span.start, self.span.stop)
        self.gathered = <Rows?>self.rows.gather(np.asarray(self.order)[which] if self.span.order else which)
        self.span.X, self.span.last = self.gathered.X, self.span.stop - 1
        return 0
