cdef extern from "lanes.h" nogil:
    # LANES doubles side by side. Cython takes it for a double, so + - * are written as usual.
    ctypedef double lanes
    const Py_ssize_t LANES

    lanes splat(double x)
    lanes lane_numbers()  # 0, 1, 2, ...
    lanes load64(const double* p)
    lanes load32(const float* p)
    lanes load_first64(const double* p, Py_ssize_t n)  # 0 < n < LANES values, then zeros
    lanes load_first32(const float* p, Py_ssize_t n)
    lanes column64(const double** rows, Py_ssize_t j)  # value j of LANES rows
    lanes column32(const float** rows, Py_ssize_t j)
    void store(double* p, lanes v)

    lanes where_less(lanes a, lanes b, lanes yes, lanes no)
    lanes larger(lanes a, lanes b)
    double total(lanes v)  # the sum, in any order
    double top(lanes v)  # the maximum

    # Hints, so any address will do. The first fills every cache level, the second skips L1.
    void prefetch(size_t address)
    void prefetch_far(size_t address)
