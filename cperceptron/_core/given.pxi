# Features that the caller made, read as python-crfsuite reads them. {"a": 2.5} is the feature "a" with that
# value; ["a"] and {"a": True} give it the value 1; {"a": "b"}, {"a": ["b"]} and {"a": {"b": 1}} are "a:b".

from cpython.dict cimport PyDict_Next
from cpython.object cimport PyObject

from collections.abc import Mapping

cdef enum:
    MAX_DEPTH = 32

cdef double LARGEST_VALUE = 1e18  # so that no score overflows a float


cdef inline int put_value(Batch batch, float value) except -1:
    return put_bytes(&batch.values, &value, sizeof(value))


cdef inline const char* name_part(string, Py_ssize_t* size, list keep) except NULL:
    if type(string) is str or isinstance(string, str):
        return utf8(string, size, keep)
    keep.append(as_string(string))
    return utf8(keep[len(keep) - 1], size, keep)


cdef as_string(name):
    if isinstance(name, (str, bytes)):
        return name.decode() if isinstance(name, bytes) else name
    raise TypeError(f"a feature's name must be a string, not {name!r:.60}")


cdef inline int put_given(Batch batch, prefix, key, text, float value) except -1:
    """Add the feature `prefix + key`, or `prefix + key + ":" + text`."""
    cdef Py_ssize_t key_size, text_size = -1
    if prefix is not None:
        key = prefix + as_string(key)
    cdef const char* key_data = name_part(key, &key_size, batch.keep)
    cdef const char* text_data = NULL
    if text is not None:
        text_data = name_part(text, &text_size, batch.keep)
    cdef char* name = begin_name(&batch.name, key_size + 1 + text_size, n_numbers(batch))
    memcpy(name, key_data, key_size)
    if text_data:
        name[key_size] = b":"
        memcpy(name + key_size + 1, text_data, text_size)
    end_name(name + key_size + 1 + text_size)
    extend(&batch.numbers, sizeof(int32_t))
    return put_value(batch, value)


cdef inline int put_item(Batch batch, prefix, key, value, int depth) except -1:
    cdef double number
    if type(value) is str:
        return put_given(batch, prefix, key, value, 1)
    if value is True or value is False:
        number = value is True
    elif type(value) is float or type(value) is int:
        number = value
    elif isinstance(value, (str, bytes)):
        return put_given(batch, prefix, key, value, 1)
    elif hasattr(value, "__len__"):
        return put_collection(batch, "".join([prefix or "", as_string(key), ":"]), value, depth + 1)
    elif hasattr(value, "__float__"):
        number = value
    else:
        raise TypeError(f"feature {key!r:.60} must be a string, number, list or dict, not {value!r:.60}")
    if not fabs(number) <= LARGEST_VALUE:
        raise ValueError(f"feature {key!r:.60} is {number}, but must be finite, and at most 1e18 in size")
    return put_given(batch, prefix, key, None, number) if number else 0


cdef int put_collection(Batch batch, prefix, features, int depth) except -1:
    cdef Py_ssize_t position = 0
    cdef PyObject* key
    cdef PyObject* value
    if depth > MAX_DEPTH:
        raise ValueError(f"its features are nested more than {MAX_DEPTH} deep")
    if type(features) is dict:
        while PyDict_Next(features, &position, &key, &value):
            name, item = <object>key, <object>value  # owned, in case a value's own code changes the dict
            put_item(batch, prefix, name, item, depth)
    elif type(features) is not list and isinstance(features, Mapping):
        put_collection(batch, prefix, dict(features), depth)
    else:
        # A set's order differs between processes, and the order of a sum decides its last bit.
        for name in sorted(features, key=repr) if isinstance(features, (set, frozenset)) else features:
            put_given(batch, prefix, name, None, 1)
    return 0
