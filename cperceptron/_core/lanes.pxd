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
    lanes in_register(lanes v)  # or GCC loads it anew for each use
    void store(double* p, lanes v)

    lanes multiply_add(lanes a, lanes b, lanes c)  # may round once, so only for estimates
    unsigned bits_at_least(lanes a, lanes b)  # a bit for each lane
    int lowest_bit(unsigned long long bits)  # of those set
    lanes where_less(lanes a, lanes b, lanes yes, lanes no)
    lanes where_zero(lanes v, lanes other)  # v, with `other` in place of each +0
    lanes absolute(lanes v)
    lanes larger(lanes a, lanes b)
    lanes smaller(lanes a, lanes b)
    double clamp(double v, double limit)  # to -limit..limit
    double total(lanes v)  # the sum, in any order
    double top(lanes v)  # the maximum

    # Two doubles, where LANES > 1. Comparing them takes half as long as comparing 512 bits.
    ctypedef double pair
    pair pair_of(double first, double second)
    double part(pair p, int k)
    pair pair_less(pair a, pair b)  # a mask
    pair pair_where(pair mask, pair yes, pair no)

    bint likely(bint condition)  # Cython's own macro
    void prefetch(size_t address)  # only a hint, so any address will do
