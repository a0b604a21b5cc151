# Feature names, numbered from 1 in the order in which they came. Names are compared in full, so that no
# result depends on the hash.

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memset

from cperceptron._core.lanes cimport prefetch

cdef struct Slot:
    uint32_t hash
    uint32_t place  # of the entry, in units of 8 bytes; 0 in an empty slot

cdef struct Entry:  # It is followed by the name, and by zeros up to a multiple of SLACK bytes.
    int32_t number
    uint32_t size

cdef uint64_t HASH_SEED = <uint64_t><Py_ssize_t>hash("features")  # differs between processes
cdef Py_ssize_t MAX_UNITS = 2 ** 31 - 1


cdef inline uint64_t eight_bytes(const char* data) noexcept:
    cdef uint64_t value
    memcpy(&value, data, 8)
    return value


cdef inline uint32_t hash_of(const char* name, Py_ssize_t size) noexcept:
    cdef uint64_t value = HASH_SEED + size
    cdef Py_ssize_t i
    for i in range(0, size, 16):
        value = (value ^ eight_bytes(name + i)) * 0x9E3779B97F4A7C15ULL
        value = (value ^ value >> 32 ^ eight_bytes(name + i + 8)) * 0xD6E8FEB86659FD93ULL
        value ^= value >> 32
    return (value * 0x9E3779B97F4A7C15ULL) >> 32


cdef inline bint is_named(const Entry* entry, const char* name, Py_ssize_t size) noexcept:
    cdef const char* held = <const char*>(entry + 1)
    cdef uint64_t difference = 0
    cdef Py_ssize_t i
    if entry.size != size:
        return False
    for i in range(0, size, 16):
        difference |= eight_bytes(held + i) ^ eight_bytes(name + i)
        difference |= eight_bytes(held + i + 8) ^ eight_bytes(name + i + 8)
    return difference == 0


# Names are looked up many at a time, so that their cache misses overlap. They wait in a queue, each after
# this header and padded as in an entry.
cdef struct Query:
    Py_ssize_t target  # where the number goes
    uint32_t hash, size


cdef inline Py_ssize_t padded(Py_ssize_t size) noexcept:
    return (size + SLACK - 1) & -SLACK


cdef inline char* begin_name(Buffer* queue, Py_ssize_t size, Py_ssize_t target) except NULL:
    """Room for a name, which the caller fills and then ends."""
    if size > MAX_UNITS:
        raise ValueError("a feature's name is longer than 2 GB")
    cdef Query* query = <Query*>extend(queue, sizeof(Query) + padded(size))
    query.target, query.size = target, size
    return <char*>(query + 1)


cdef inline void end_name(char* end) noexcept:
    memset(end, 0, SLACK)


cdef inline Query* after(Query* query) noexcept:
    return <Query*>(<char*>(query + 1) + padded(query.size))


@cython.final
cdef class Vocabulary:
    """Without arguments it is empty, and takes in every name that it meets.

    Given the names, joined, and their sizes as uint32, it never changes, and threads may share it.
    """

    cdef Slot* slots
    cdef size_t mask
    cdef Buffer entries, places  # the second holds each number's place
    cdef readonly bint growing
    cdef readonly Py_ssize_t count

    def __cinit__(self, bytes names=None, bytes sizes=b""):
        cdef const uint32_t* size = <const uint32_t*><const char*>sizes
        cdef Py_ssize_t i, start = 0, count = len(sizes) // sizeof(uint32_t)
        cdef Batch room = Batch()
        cdef int32_t* numbers = <int32_t*>extend(&room.numbers, count * sizeof(int32_t))
        self.rehash(max(1024, 2 << int(count).bit_length()))
        extend(&self.entries, 8)
        self.growing = True
        if names is None:
            return
        cdef const char* joined = names
        cdef char* name
        cdef Py_ssize_t total = len(names)
        for i in range(count):
            if size[i] > total - start:
                raise ValueError("the names are shorter than their sizes")
            name = begin_name(&room.name, size[i], i)
            memcpy(name, joined + start, size[i])
            end_name(name + size[i])
            start += size[i]
            if i % 64 == 63 or i == count - 1:
                self.answer(&room.name, numbers)
                PyErr_CheckSignals()
        if start != total or self.count != count:
            raise ValueError("the names repeat, or are longer than their sizes")
        self.growing = False

    def __dealloc__(self):
        PyMem_Free(self.slots)
        PyMem_Free(self.entries.data)
        PyMem_Free(self.places.data)

    def names(self, bytes numbers not None):
        """The names with these int32 numbers, joined, and their sizes: what the constructor takes."""
        cdef Batch room = Batch()
        cdef const int32_t* wanted = <const int32_t*><const char*>numbers
        cdef const Entry* entry
        cdef Py_ssize_t i
        for i in range(len(numbers) // <Py_ssize_t>sizeof(int32_t)):
            if not 0 < wanted[i] <= self.count:
                raise IndexError(wanted[i])
            entry = self.entry_at((<uint32_t*>self.places.data)[wanted[i] - 1])
            copy_padded(extend(&room.name, entry.size), <const char*>(entry + 1), entry.size)
            put_bytes(&room.numbers, &entry.size, sizeof(uint32_t))
        return contents(&room.name), contents(&room.numbers)

    cdef inline Entry* entry_at(self, uint32_t place) noexcept:
        return <Entry*>(self.entries.data + 8 * <size_t>place)

    cdef int answer(self, Buffer* queue, int32_t* numbers) except -1:
        """Empty the queue, and write each name's number to its target."""
        cdef Query* first = <Query*>queue.data
        cdef Query* end = <Query*>(queue.data + queue.size) if queue.size else first
        cdef Query* query = first
        while query != end:
            query.hash = hash_of(<char*>(query + 1), query.size)
            prefetch(<size_t>&self.slots[query.hash & self.mask])
            query = after(query)
        query = first
        while query != end:
            prefetch(<size_t>self.entry_at(self.slots[query.hash & self.mask].place))
            query = after(query)
        query = first
        while query != end:
            numbers[query.target] = self.number_of(query)
            query = after(query)
        queue.size = 0
        return 0

    cdef inline int32_t number_of(self, const Query* query) except -1:
        cdef size_t i = query.hash & self.mask
        cdef const Entry* entry
        while self.slots[i].place:
            if self.slots[i].hash == query.hash:
                entry = self.entry_at(self.slots[i].place)
                if is_named(entry, <const char*>(query + 1), query.size):
                    return entry.number
            i = (i + 1) & self.mask
        return self.add(query, &self.slots[i]) if self.growing else 0

    cdef int32_t add(self, const Query* query, Slot* slot) except -1:
        if self.entries.size // 8 > MAX_UNITS:
            raise ValueError("the names of the features take more than 16 GB")
        cdef uint32_t place = self.entries.size // 8
        cdef Entry entry = Entry(self.count + 1, query.size)
        put_bytes(&self.entries, &entry, sizeof(entry))
        copy_padded(extend(&self.entries, padded(query.size)), <const char*>(query + 1), padded(query.size))
        put_bytes(&self.places, &place, sizeof(place))
        slot[0] = Slot(query.hash, place)
        self.count += 1
        if <size_t>self.count > self.mask // 2:
            self.rehash(4 * (self.mask + 1))
        return self.count

    cdef int rehash(self, size_t n_slots) except -1:
        cdef Slot* slots = <Slot*>PyMem_Calloc(n_slots, sizeof(Slot))
        cdef size_t old, new
        if slots == NULL:
            raise MemoryError
        for old in range(self.mask + 1 if self.slots else 0):
            if self.slots[old].place:
                new = self.slots[old].hash & (n_slots - 1)
                while slots[new].place:
                    new = (new + 1) & (n_slots - 1)
                slots[new] = self.slots[old]
        PyMem_Free(self.slots)
        self.slots, self.mask = slots, n_slots - 1
        return 0
