"""Keys of several columns, and strings."""

import threading

import numpy as np
import pytest
import stridewise as sw
from numpy import nan
from numpy.dtypes import StringDType

from tests.checks import assert_same, everywhere
from tests.process import run, unless_sanitized
from tests.test_memory import MIB, STATUS


def test_each_key_has_its_own_direction_and_place_for_nan():
    keys = [1.0, nan, 2.0, 3.0, nan], [7, 7, 7, 5, 5]
    assert sw.lexsort(keys).tolist() == [3, 4, 0, 2, 1]
    assert sw.lexsort(keys, descending=True).tolist() == [2, 0, 1, 3, 4]
    assert sw.lexsort(keys, descending=(True, False), nans="first").tolist() == [4, 3, 1, 2, 0]
    assert sw.lexsort(keys, nans=["first", "last"]).tolist() == [4, 3, 1, 0, 2]


def test_keys_are_never_cast_to_one_dtype():
    wide = np.uint64([2**63 + 1, 2**63, 2**63 + 2])
    assert sw.lexsort([wide, [-1, -1, -1], [0.5] * 3]).tolist() == [1, 0, 2]
    assert sw.lexsort([[10, 9], ["a", "a"]]).tolist() == [1, 0]


@pytest.mark.parametrize("dtype", [complex, object, np.longdouble])
def test_keys_that_numpy_sorts(dtype):
    keys = np.random.default_rng(0).integers(0, 4, (3, 20, 30))
    assert_same(sw.lexsort([keys[0], keys[1].astype(dtype), keys[2]], 0), np.lexsort(keys, 0))


@pytest.mark.parametrize(
    ("keys", "axis"),
    [
        *((keys, -1) for keys in ([], (), np.empty((0, 3)), 5, np.array(5), iter([[1]]))),
        ([[1, 2], [1]], -1),
        ([[1, 2]], 1),
        ([1, 2], 1),
        ([[1, 2]], None),
    ],
)
def test_numpys_errors(keys, axis):
    with pytest.raises((TypeError, ValueError)) as numpys:
        np.lexsort(keys, axis)
    with pytest.raises(numpys.type) as ours:
        sw.lexsort(keys, axis)
    assert str(ours.value) == str(numpys.value)


def test_edges():
    assert_same(sw.lexsort([3, 1]), np.lexsort([3, 1]))
    assert_same(sw.lexsort([np.empty((0, 2))]), np.lexsort([np.empty((0, 2))]))
    assert (
        sw.argsort(np.ndarray(3, "S0")).tolist()
        == sw.lexsort([np.ndarray(3, "U0")]).tolist()
        == [0, 1, 2]
    )
    with pytest.raises(ValueError, match="2 keys"):
        sw.lexsort([[1], [2]], descending=[True])


def test_more_keys_than_fit_a_word():
    keys = np.random.default_rng(1).random((300, 20_000)) < 0.01
    assert_same(everywhere(lambda: sw.lexsort(keys)), np.lexsort(keys))


@pytest.mark.parametrize("dtype", ["S", "U", ">U", "T"])
def test_a_long_row_with_large_groups(dtype):
    rng = np.random.default_rng(2)
    stems = np.array(["", "a shared prefix " * 9, "a shared prefix " * 9 + "and more of it"])
    a = np.char.add(
        rng.choice(stems, 40_000, p=[0.1, 0.2, 0.7]), rng.integers(0, 9000, 40_000).astype("U")
    )
    a = a.astype(dtype if dtype == "T" else f"{dtype}170")
    assert_same(everywhere(lambda: sw.argsort(a), 5), a.argsort(stable=True))


def test_nul_is_a_character_like_any_other():
    assert sw.argsort(np.array(["k\0z", "k\0b"], "T")).tolist() == [1, 0]
    assert sw.argsort(np.array(["k" + "\0" * n for n in (8, 0, 7, 6, 14)], "T")).tolist() == [
        1,
        3,
        2,
        0,
        4,
    ]
    assert sw.argsort([b"k\0z", b"\xff", b"k\0b", b"k"]).tolist() == [3, 2, 0, 1]


def test_missing_strings():
    a = np.array(["z", nan, "", nan], StringDType(na_object=nan))
    assert sw.argsort(a).tolist() == [2, 0, 1, 3]
    assert sw.argsort(a, descending=True, nans="first").tolist() == [1, 3, 0, 2]
    assert sw.sort(np.array(["z", "m", "a"], StringDType(na_object="m"))).tolist() == [
        "a",
        "m",
        "z",
    ]
    out = np.full(2, 7)
    with pytest.raises(ValueError, match="Cannot compare null"):
        sw.argsort(np.array(["a", None], StringDType(na_object=None)), out=out)
    assert out.tolist() == [7, 7]


@unless_sanitized
def test_strings_that_are_prefixes_of_each_other_need_little_stack():
    code = """
        a = np.array([b"a" * n + b"b" for n in range(5000) for _ in range(2)])
        threading.stack_size(256 << 10)
        order = a.argsort(stable=True)
        thread = threading.Thread(target=lambda: print((sw.argsort(a) == order).all()))
        thread.start()
        thread.join()
    """
    assert run(code) == "True"


def test_strings_that_another_thread_replaces():
    """Replacing a long string frees its bytes, so the sort must hold the allocator's lock."""
    a, done = np.array([f"{n:040}" for n in range(5000)], "T"), threading.Event()

    def replace():
        while not done.is_set():
            for width in (300, 20, 900):
                a[::2] = "x" * width

    thread = threading.Thread(target=replace)
    thread.start()
    try:
        for _ in range(20):
            assert np.array_equal(np.sort(sw.lexsort([a, a])), np.arange(len(a)))
    finally:
        done.set()
        thread.join()


@unless_sanitized
@pytest.mark.parametrize("call", ["argsort(text)", "lexsort(numbers)", "lexsort([text, *numbers])"])
def test_scratch_does_not_grow_with_the_keys(call):
    code = f"""
        numbers = np.empty((12, 1 << 18), ">f8")[:, ::-1]
        numbers[...] = np.arange(1 << 18) % 1000
        text = np.arange(1 << 18).astype("U30")
        before = status("VmRSS")
        sw.{call}
        print(status("VmHWM") - before)
    """
    assert int(run(code, STATUS, OMP_NUM_THREADS="2")) < (8 + 24) * MIB // 4
