cdef struct Buffer:
    char* data
    Py_ssize_t size, capacity  # in bytes


cdef class Batch:
    # Sentence s has the tokens from bounds[s] to bounds[s + 1], and token t has the features from starts[t]
    # to starts[t + 1].
    cdef Buffer bounds, starts  # of Py_ssize_t
    cdef Buffer numbers  # of int32_t. Feature 0 is any that the vocabulary lacks.
    cdef Buffer values  # of float, or empty if all are 1
    cdef Buffer name, words  # room for the extractor's work
    cdef list keep  # copies of strings that it is reading
    cdef readonly Py_ssize_t n_sentences, n_tokens, longest, n_features
