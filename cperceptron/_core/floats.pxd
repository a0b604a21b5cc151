cdef extern from "floats.h" nogil:
    # FLOATS floats side by side. Cython takes it for a float, so + - * are written as usual.
    ctypedef float floats
    const Py_ssize_t FLOATS

    floats floats_of(float x)  # in every lane
    floats floats_at(const float* p)
    void floats_store(float* p, floats v)
    floats floats_larger(floats a, floats b)
    floats floats_top(floats v)  # the maximum, in every lane
    unsigned floats_equal(floats a, floats b)  # a bit for each lane
