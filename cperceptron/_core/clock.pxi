# How long a loop may keep Python, and so Ctrl-C, waiting.

cdef extern from "<time.h>" nogil:
    cdef struct timespec:
        int64_t tv_sec
        long tv_nsec
    int TIME_UTC
    int timespec_get(timespec* time, int base)


cdef double now() noexcept nogil:
    cdef timespec time
    timespec_get(&time, TIME_UTC)
    return time.tv_sec + 1e-9 * time.tv_nsec


cdef inline bint slice_is_over(double started) noexcept nogil:
    return fabs(now() - started) > 0.02  # either way, since this clock can be set back
