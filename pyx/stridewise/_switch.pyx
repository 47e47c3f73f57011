# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""The switch: the table of NumPy's calls that the kernels may serve, and the way of each call."""

cimport cython
cimport numpy as cnp
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport PyObject

import atexit
import inspect
import sys
from time import perf_counter
from types import MethodDescriptorType

import numpy as np

from stridewise import _core
from stridewise._handle import Switch

cnp.import_array()

include "_switch_routes.pxi"
include "_switch_hooks.pxi"
include "_switch_rules.pxi"
include "_switch_sorts.pxi"
include "_switch_quantiles.pxi"
include "_switch_moves.pxi"

# Kinds of dtype, in NumPy's letters.
REAL = "biuf"
ORDERED = REAL + "mM"
SORTABLE = ORDERED + "SU"
MOVABLE = SORTABLE + "c"
# Older versions of NumPy stop comparing a StringDType at its first NUL.
TEXT = "T" if np.array(["\0b", "\0a"], "T").argsort()[0] else ""

# NumPy's other functions of these names, such as np.argsort, call the methods. Each size is where
# the kernels start to gain in `python -m benchmarks.thresholds`.
ROUTES = [
    # what is replaced, the rule, kinds of dtype, least items, and of what
    Route("sort", sort, SORTABLE, 16384, "input"),
    Route("ndarray.sort", sort_in_place, SORTABLE, 32768, "input"),
    Route("ndarray.argsort", argsort, SORTABLE + TEXT, 512, "input"),
    Route("lexsort", lexsort, SORTABLE, 64, "key"),
    Route("unique", unique, SORTABLE + TEXT, 64, "input"),
    Route("ndarray.searchsorted", searchsorted, SORTABLE, 512, "needles"),
    Route("partition", partition, ORDERED, 4096, "input"),
    Route("ndarray.partition", partition_in_place, ORDERED, 4096, "input"),
    Route("ndarray.argpartition", argpartition, ORDERED, 1024, "input"),
    Route("median", median, "iuf", 64, "input"),
    Route("nanmedian", median, "iuf", 64, "input"),
    Route("quantile", quantile, "iuf", 64, "input"),
    Route("nanquantile", quantile, "iuf", 64, "input"),
    Route("percentile", quantile, "iuf", 64, "input"),
    Route("nanpercentile", quantile, "iuf", 64, "input"),
    Route("ndarray.take", take, MOVABLE, 65536, "result"),
    Route("take_along_axis", take_along_axis, MOVABLE, 256, "indices"),
    Route("put_along_axis", put_along_axis, MOVABLE, 4096, "indices"),
    Route("bincount", bincount, "biu", 8192, "input"),
    Route("tile", tile, MOVABLE, 16, "result"),
    Route("ndarray.repeat", repeat, MOVABLE, 4096, "result"),
    Route("ascontiguousarray", ascontiguousarray, MOVABLE, 4096, "input"),
    Route("ndarray.argmin", extreme_position, REAL, 8192, "input"),
    Route("ndarray.argmax", extreme_position, REAL, 8192, "input"),
]
cdef list HOOKS = [hook for hook in map(hook_for, ROUTES) if hook is not None]


def install(min_items):
    cdef Hook hook
    for hook in HOOKS:
        hook.route.turn_on(min_items)
        hook.attach()
    return uninstall


def uninstall():
    cdef Hook hook
    for hook in HOOKS:
        hook.detach()
        hook.route.is_on = False


SWITCH = Switch(install)
# Finalizers may still call NumPy once the modules that the rules need have been emptied.
atexit.register(uninstall)
