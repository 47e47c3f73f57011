# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""The wrappers: arrays in, validate, allocate, release the GIL, call C.

They are one module, so that they share one copy of the kernels and their state.
"""

cimport cython
cimport numpy as cnp
from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_New
from cpython.pystate cimport PyThreadState
from cpython.ref cimport Py_DECREF, Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

from stridewise cimport shapes
from stridewise._kernels cimport *

import math
import os
import sys
import warnings
from collections import namedtuple
from functools import lru_cache
from operator import index

import numpy as np

from stridewise import (
    _big_needles, _fallback, _grouping, _indexing, _inputs, _numpy_sorts, _process
)

cnp.import_array()
cnp.import_umath()

__all__ = []

include "_arrays.pxi"
include "_results.pxi"
include "_calls.pxi"
include "_config.pxi"
include "_copy.pxi"
include "_repeat.pxi"
include "_strings.pxi"
include "_sort.pxi"
include "_lexsort.pxi"
include "_select.pxi"
include "_quantiles.pxi"
include "_search.pxi"
include "_index.pxi"
include "_gather.pxi"
include "_scatter.pxi"
include "_bincount.pxi"
include "_sort_gradients.pxi"
include "_groups.pxi"
include "_reduce.pxi"
include "_statistics.pxi"
include "_extremes.pxi"
include "_scan.pxi"
include "_arithmetic.pxi"
include "_operations.pxi"
