# NumPy's shuffle, draw for draw: from the last index down, each swaps with a partner at or below
# it, drawn by masking 32 random bits and rejecting what is too large.

from cpython.pycapsule cimport PyCapsule_GetPointer

# What a BitGenerator's capsule holds: bitgen_t in numpy/random/bitgen.h, up to the call we use.
cdef struct BitSource:
    void* state
    void* next_uint64
    uint32_t (*next_uint32)(void* state) noexcept nogil


cdef BitSource* bit_source(generator) except NULL:
    return <BitSource*>PyCapsule_GetPointer(generator.capsule, "BitGenerator")


cdef void shuffle_down(uint32_t* order, Py_ssize_t high, Py_ssize_t low, BitSource* bits) noexcept nogil:
    """Fix the positions above `low`, from `high` down."""
    cdef uint64_t mask = 0xFFFFFFFFU, i = high, draw, partner, stop
    cdef BitSource source = bits[0]
    while <Py_ssize_t>i > low:
        while mask >> 1 >= i:
            mask >>= 1
        stop = max(<uint64_t>low, mask >> 1)
        while i > stop:
            # Rejections cannot be predicted, so there is no branch: they swap an index with itself.
            draw = source.next_uint32(source.state) & mask
            partner = min(draw, i)
            order[i], order[partner] = order[partner], order[i]
            i = i - 1 + (draw > i)


def shuffle(uint32_t[::1] order not None, generator, Py_ssize_t high, Py_ssize_t low):
    """Part of a shuffle: fix the positions from `high` down to `low + 1`. A whole one ends at 0."""
    cdef BitSource* bits = bit_source(generator)
    with generator.lock, nogil:
        shuffle_down(&order[0], min(high, order.shape[0] - 1), max(low, 0), bits)
