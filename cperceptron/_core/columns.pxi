# Small numbers for the few columns of a wide space that are used: a hash table with linear probing.

cdef struct Entry:
    int64_t column
    int64_t slot  # 0 for none


@cython.final
cdef class SlotTable:
    """Slots count from 1, in the order in which columns are added, up to `capacity`."""

    cdef Entry* entries
    cdef int bits
    cdef object memory
    cdef int64_t[::1] by_slot
    cdef readonly Py_ssize_t count, capacity

    def __cinit__(self, Py_ssize_t capacity):
        self.bits = max(int(2 * capacity - 1).bit_length(), 4)
        self.memory = np.zeros(2 << self.bits)
        self.entries, self.capacity = <Entry*>address(self.memory), capacity
        self.by_slot = np.zeros(capacity, np.int64)

    @property
    def columns(self):
        """The column of each slot, from 1."""
        return np.asarray(self.by_slot)[:self.count]

    cdef inline Entry* find(self, int64_t column) noexcept nogil:
        cdef uint64_t at = <uint64_t>column * 0x9E3779B97F4A7C15ULL >> (64 - self.bits)  # Fibonacci hashing
        while self.entries[at].slot and self.entries[at].column != column:
            at = (at + 1) & ((<uint64_t>1 << self.bits) - 1)
        return self.entries + at

    def add(self, const index[::1] columns not None, index[::1] slots not None):
        """Write each column's slot, making new ones. Returns how many it did before the table was full."""
        cdef Py_ssize_t k, count, size = min(columns.shape[0], slots.shape[0])
        cdef Entry* entry
        for k in range(size):
            entry = self.find(columns[k])
            if entry.slot == 0:
                count = self.count
                if count >= self.capacity:
                    return k
                self.by_slot[count], self.count = columns[k], count + 1
                entry[0] = Entry(columns[k], count + 1)
            slots[k] = <index>entry.slot
        return size

    def look_up(self, const index[::1] columns not None, index[::1] slots not None, Py_ssize_t limit):
        """Write each column's slot, or 0 if it has none below `limit`."""
        cdef Py_ssize_t k
        cdef int64_t slot
        with nogil:
            for k in range(min(columns.shape[0], slots.shape[0])):
                slot = self.find(columns[k]).slot
                slots[k] = <index>(slot if slot < limit else 0)
