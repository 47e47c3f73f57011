"""The shared checks must themselves fail when a fault is planted."""

import numpy as np
import pytest
import stridewise as sw
from stridewise import _core

from tests.checks import ISAS, everywhere
from tests.properties import arithmetic, copies, trial

ITEMS = np.arange(100_000.0)


def is_faulty(isa):
    now = _core.config()
    return now["threads"] > 1 and now["instruction set"] == isa


@pytest.mark.parametrize("isa", ISAS)
def test_a_threaded_kernel_that_leaves_out_alone(isa):
    out = np.zeros_like(ITEMS)
    with pytest.raises(AssertionError, match="differ"):
        everywhere(lambda: out if is_faulty(isa) else sw.tile(ITEMS, 1, out=out))


@pytest.mark.parametrize("size", [10, 1000, 100_000])
def test_a_threaded_kernel_that_leaves_its_result_alone(size):
    def call():
        return np.empty(size) if is_faulty(ISAS[-1]) else ITEMS[:size].copy()

    with pytest.raises(AssertionError, match="differ"):
        everywhere(call)


def test_a_kept_block_does_not_hold_an_earlier_answer():
    kept = []

    def call():
        kept.append(_core.config()["kept bytes"])
        return sw.tile(ITEMS, 1)

    everywhere(call)
    assert not any(kept)


def finds_fault(check, trials):
    try:
        for seed in range(trials):
            trial(check, seed)
    except AssertionError:
        return True
    return False


def test_a_power_that_is_wrong_at_infinity(monkeypatch):
    def power(x, y, axis):
        return np.where(np.isinf(x), 0, np.power(x, y))

    pair = np.array([np.inf, 2]), np.array([2.0, 2]), -1
    monkeypatch.setattr(arithmetic, "OPERATIONS", ["power"])
    monkeypatch.setattr(arithmetic, "operands", lambda *_: pair)
    assert not finds_fault(arithmetic.arithmetic, 1)
    monkeypatch.setattr(sw, "power", power)
    assert finds_fault(arithmetic.arithmetic, 1)


def test_a_contiguous_array_that_is_a_view(monkeypatch):
    monkeypatch.setattr(
        sw, "ascontiguousarray", lambda a, dtype: np.ascontiguousarray(a, dtype).view()
    )
    assert finds_fault(copies.copy, 100)
