"""The tagger's tokens as numbered features. Wider vectors would not help, so this is compiled once."""

cimport cython
from cpython.bytes cimport PyBytes_AsString, PyBytes_FromStringAndSize
from cpython.dict cimport PyDict_Next
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Realloc
from cpython.object cimport PyObject
from libc.math cimport fabs
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from cperceptron._core.lanes cimport prefetch

from collections.abc import Mapping

include "buffer.pxi"  # memory that grows
include "vocabulary.pxi"  # the number of each feature's name
include "batch.pxi"  # sentences of numbered features
include "words.pxi"  # the built-in features of a word
include "given.pxi"  # features given as dicts and lists
include "extractor.pxi"  # sentences to a batch
