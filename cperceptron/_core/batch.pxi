# Sentences of numbered features, as the tagger's kernels read them. features.pxd has the fields.

from libc.math cimport fabs


cdef class Batch:
    def __cinit__(self):
        self.keep = []

    def __dealloc__(self):
        PyMem_Free(self.bounds.data)
        PyMem_Free(self.starts.data)
        PyMem_Free(self.numbers.data)
        PyMem_Free(self.values.data)
        PyMem_Free(self.name.data)
        PyMem_Free(self.words.data)

    def shrink_values(self):
        """Divide each feature's values by the largest in size, if that is over 1.

        Returns the divisors, from feature 0 on, as the bytes of float32; and the sum of the squared values.
        """
        cdef Batch room = Batch()
        cdef float* scales = <float*>extend(&room.values, (self.n_features + 1) * sizeof(float))
        cdef const int32_t* numbers = <int32_t*>self.numbers.data
        cdef float* values = <float*>self.values.data
        cdef Py_ssize_t i, count = self.values.size // sizeof(float)
        cdef double squares = 0 if count else self.numbers.size // sizeof(int32_t)
        with nogil:
            for i in range(self.n_features + 1):
                scales[i] = 1
            for i in range(count):
                if fabs(values[i]) > 1:
                    scales[numbers[i]] = max(scales[numbers[i]], <float>fabs(values[i]))
            for i in range(count):
                values[i] /= scales[numbers[i]]
                squares += <double>values[i] * values[i]
        return contents(&room.values), squares


cdef inline Py_ssize_t n_numbers(Batch batch) noexcept:
    return batch.numbers.size // sizeof(int32_t)
