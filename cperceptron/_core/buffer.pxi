# Memory that grows. Its owner frees it.

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_Realloc
from libc.stdint cimport uint8_t
from libc.string cimport memcpy

cdef extern from "Python.h":
    const char* PyUnicode_AsUTF8AndSize(object text, Py_ssize_t* size)
    void PyErr_Clear()

cdef enum:
    SLACK = 16  # bytes past the end that may be touched, so that most names are handled without a loop
    FIRST_CAPACITY = 8192  # enough for most sentences


cdef int enlarge(Buffer* buffer, Py_ssize_t size) except -1:
    cdef Py_ssize_t capacity = max(2 * buffer.capacity, size, FIRST_CAPACITY)
    cdef char* data = <char*>PyMem_Realloc(buffer.data, capacity + SLACK)
    if data == NULL:
        raise MemoryError
    buffer.data, buffer.capacity = data, capacity
    return 0


cdef inline char* extend(Buffer* buffer, Py_ssize_t size) except NULL:
    """Add `size` bytes, for the caller to fill."""
    if buffer.size + size >= buffer.capacity:
        enlarge(buffer, buffer.size + size)
    buffer.size += size
    return buffer.data + buffer.size - size


cdef inline int put_bytes(Buffer* buffer, const void* data, Py_ssize_t size) except -1:
    memcpy(extend(buffer, size), data, size)
    return 0


cdef inline char* copy_padded(char* target, const char* data, Py_ssize_t size) noexcept:
    """A quicker memcpy, where both sides are followed by SLACK. Returns the end."""
    memcpy(target, data, SLACK)
    if size > SLACK:
        memcpy(target, data, size)
    return target + size


cdef inline int put_byte(Buffer* buffer, uint8_t byte) except -1:
    return put_bytes(buffer, &byte, 1)


cdef inline int put_index(Buffer* buffer, Py_ssize_t index) except -1:
    return put_bytes(buffer, &index, sizeof(index))


cdef inline const char* utf8(text, Py_ssize_t* size, list keep) except NULL:
    """A string as UTF-8. One with lone surrogates needs a copy, which lives as long as `keep` holds it."""
    cdef const char* data = PyUnicode_AsUTF8AndSize(text, size)
    if data != NULL:
        return data
    PyErr_Clear()
    cdef bytes encoded = str.encode(text, "utf-8", "surrogatepass")
    keep.append(encoded)
    size[0] = len(encoded)
    return encoded


cdef inline int put_text(Buffer* buffer, text, list keep) except -1:
    cdef Py_ssize_t size
    cdef const char* data = utf8(text, &size, keep)
    return put_bytes(buffer, data, size)


cdef bytes contents(Buffer* buffer):
    return PyBytes_FromStringAndSize(buffer.data, buffer.size)
