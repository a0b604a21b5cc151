# NumPy's shuffle, draw for draw: from the last index down, each swaps with a partner at or below
# it, drawn by masking 32 random bits and rejecting what is too large.

from cpython.pycapsule cimport PyCapsule_GetPointer

# What a BitGenerator's capsule holds: bitgen_t in numpy/random/bitgen.h, up to the call we use.
cdef struct BitSource:
    void* state
    void* next_uint64
    uint32_t (*next_uint32)(void* state) noexcept nogil

cdef enum:
    DRAWS = 256


cdef BitSource* bit_source(generator) except NULL:
    return <BitSource*>PyCapsule_GetPointer(generator.capsule, "BitGenerator")


cdef void shuffle_down(uint32_t* order, Py_ssize_t high, Py_ssize_t low, BitSource* bits) noexcept nogil:
    """Settle the indices above `low`, from `high` down."""
    cdef uint32_t partners[DRAWS]
    cdef uint32_t mask = 0xFFFFFFFFU, draw
    cdef Py_ssize_t count, found, k
    while high > low:
        while mask >> 1 >= high:
            mask >>= 1
        # Each index takes at least one draw, so this never draws too many, nor crosses into another mask.
        count = min(DRAWS, high - max(low, mask >> 1))
        found = 0
        for k in range(count):
            draw = partners[found] = bits.next_uint32(bits.state) & mask
            prefetch(<size_t>(order + draw))
            found += draw <= high - found  # no branch: rejections cannot be predicted
        for k in range(found):
            order[high - k], order[partners[k]] = order[partners[k]], order[high - k]
        high -= found


def shuffle(uint32_t[::1] order not None, generator, Py_ssize_t high, Py_ssize_t low):
    """Part of a shuffle: settle the indices from `high` down to `low + 1`. A whole one ends at 0."""
    cdef BitSource* bits = bit_source(generator)
    with generator.lock, nogil:
        shuffle_down(&order[0], min(high, order.shape[0] - 1), max(low, 0), bits)
