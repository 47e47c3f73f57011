"""Comparisons, and the settings under which every result must be the same."""

import contextlib
import ctypes

import ml_dtypes
import numpy as np
import stridewise as sw
from stridewise import _core

from tests.reference import is_float, native, widened

ISAS = _core.config()["supported"]
# With this option, glibc fills every block that it hands out. Other C libraries lack it.
M_PERTURB = -6
set_malloc_option = getattr(ctypes.CDLL(None), "mallopt", lambda option, value: 0)


@contextlib.contextmanager
def settings(isa=None, threads=None):
    """With `threads`, even the smallest call is shared out."""
    before = _core.config()
    _core.use_isa(isa or before["instruction set"])
    sw.set_num_threads(threads or before["threads"])
    _core.insist_on_teams(bool(threads))
    try:
        yield
    finally:
        _core.insist_on_teams(False)
        sw.set_num_threads(before["threads"])
        _core.use_isa(before["instruction set"])


def assert_same(got, expected, any_nan=False):
    """The same shape, dtype and bits, whatever the byte order."""
    got, expected = native(np.asarray(got)), native(np.asarray(expected))
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
    if got.dtype.hasobject:
        assert got.tolist() == expected.tolist()
        return
    if any_nan and is_float(got.dtype):
        with np.errstate(invalid="ignore"):
            got[got != got] = expected[expected != expected] = np.nan
    if got.tobytes() != expected.tobytes():
        got, expected = got.ravel(), expected.ravel()
        wrong = np.flatnonzero(got.view(f"V{got.itemsize}") != expected.view(f"V{got.itemsize}"))
        raise AssertionError(
            f"{len(wrong)} of {got.size} items differ, at {wrong[:5]}: "
            f"{got[wrong[:5]]!r} should be {expected[wrong[:5]]!r}"
        )


def assert_within(got, exact, bound):
    """`exact` and `bound` are in a wider type. Beyond the range of `got`, infinity is right."""
    got = np.asarray(got)
    assert got.shape == np.shape(exact)
    info = ml_dtypes.finfo(got.dtype.newbyteorder("="))
    with np.errstate(all="ignore"):
        wide = widened(got)
        right = (wide == exact) | (np.isnan(wide) & np.isnan(exact))
        right |= np.isfinite(exact) & (abs(wide - exact) <= bound + float(info.smallest_subnormal))
        right |= np.isinf(wide) & (np.sign(wide) * exact + bound >= float(info.max))
    assert right.all(), f"{got[~right][:5]} should be {np.asarray(exact)[~right][:5]}"


def epsilon(dtype):
    return float(ml_dtypes.finfo(dtype.newbyteorder("=")).eps)


def sum_bound(dtype):
    """The promised error of a sum, as a share of the sum of magnitudes."""
    return epsilon(dtype) * (1 if dtype.itemsize == 2 else 16)


@contextlib.contextmanager
def poisoned_memory(byte):
    """Makes new results and scratch start out filled with junk, never with an earlier answer."""
    sw.release_memory()
    set_malloc_option(M_PERTURB, byte)
    try:
        yield
    finally:
        set_malloc_option(M_PERTURB, 0)


def take_and_poison(part):
    """Returns a copy, and changes each byte of the original, which may be the next `out`."""
    if part is None:
        return None
    copy = np.array(part)
    if isinstance(part, np.ndarray) and part.flags.writeable and not part.dtype.hasobject:
        wrong = np.frombuffer(copy.tobytes(), "u1") ^ 1
        part[...] = np.ndarray(part.shape, part.dtype, wrong)
    return copy


def everywhere(call, threads=3, any_nan=False):
    """The result of a call, which must be the same on each instruction set and thread count.

    Every result but the last is overwritten, so it must not share memory with a writable input.
    """
    runs = [(isa, count) for count in (1, threads) for isa in ISAS]
    results = []
    for number, (isa, count) in enumerate(runs, 1):
        result = parts = None  # the next call may then be given the poisoned memory
        with settings(isa, count), poisoned_memory(number):
            result = call()
        parts = result if isinstance(result, tuple) else (result,)
        results.append(parts if number == len(runs) else list(map(take_and_poison, parts)))
    for other in results[1:]:
        for part, first in zip(other, results[0], strict=True):
            assert (part is None) == (first is None)
            if first is not None:
                assert_same(part, first, any_nan)
    return result
