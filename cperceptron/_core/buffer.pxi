# Memory that grows. Its owner frees it.

cdef extern from "Python.h":
    const char* PyUnicode_AsUTF8AndSize(object text, Py_ssize_t* size)
    void PyErr_Clear()

cdef enum:
    SLACK = 16  # bytes past the end that may be touched, so that names are handled eight bytes at a time


cdef int enlarge(Buffer* buffer, Py_ssize_t size) except -1:
    cdef Py_ssize_t capacity = max(2 * buffer.capacity, size, 512 - SLACK)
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


cdef inline int put_padded(Buffer* buffer, const char* data, Py_ssize_t size) except -1:
    """The same, and quicker, for bytes that are followed by SLACK."""
    cdef char* end = extend(buffer, size)
    memcpy(end, data, SLACK)
    if size > SLACK:
        memcpy(end, data, size)
    return 0


cdef inline int put_byte(Buffer* buffer, uint8_t byte) except -1:
    return put_bytes(buffer, &byte, 1)


cdef inline int put_index(Buffer* buffer, Py_ssize_t index) except -1:
    return put_bytes(buffer, &index, sizeof(index))


cdef inline int put_text(Buffer* buffer, text) except -1:
    """Add a string as UTF-8."""
    cdef Py_ssize_t size
    cdef const char* data = PyUnicode_AsUTF8AndSize(text, &size)
    if data != NULL:
        return put_bytes(buffer, data, size)
    PyErr_Clear()
    cdef bytes encoded = str.encode(text, "utf-8", "surrogatepass")
    return put_bytes(buffer, <const char*>encoded, len(encoded))


cdef bytes contents(Buffer* buffer):
    return PyBytes_FromStringAndSize(buffer.data, buffer.size)
