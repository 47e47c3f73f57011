"""Gathers and scatters, beyond what the random trials cover."""

import contextlib
import threading
import tracemalloc

import numpy as np
import pytest
import stridewise as sw

from tests.checks import assert_same, everywhere, settings
from tests.process import unless_sanitized

WITHOUT_KERNELS = [object, "T"]


def test_a_bad_index_found_late_leaves_out_untouched():
    out = np.full(2, -1)
    with pytest.raises(IndexError, match=r"^index 3 is out of bounds for axis 0 with size 3$"):
        sw.take([5, 6, 7], [2, 3], out=out)
    assert out.tolist() == [-1, -1]


def test_indices_that_broadcast():
    assert sw.take_along_axis([[5, 6, 7]], [[2, 0], [1, 1]], 1).tolist() == [[7, 5], [6, 6]]


def test_two_names_for_one_place():
    a = np.zeros(3)
    sw.add_at(a, [-1, 2], [3, 4])
    assert a.tolist() == [0, 0, 7]


def test_unsigned_bins():
    assert_same(sw.bincount(np.uint64([2, 0, 2])), np.array([1, 0, 2]))


@pytest.mark.parametrize("dtype", [int, object])
def test_huge_unsigned_indices_are_not_negative(dtype):
    a, huge = np.arange(7).astype(dtype), np.uint64([2**64 - 1])
    with pytest.raises(IndexError, match=str(2**64 - 1)):
        sw.take(a, huge)
    assert sw.take(a, huge, mode="clip").tolist() == [6]
    assert sw.take(a, huge, mode="wrap").tolist() == [(2**64 - 1) % 7]


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (TypeError, lambda: sw.take([1, 2], [1.0])),
        (TypeError, lambda: sw.take([1, 2], [1], out=np.zeros(1, "f4"))),
        (ValueError, lambda: sw.take([1, 2], [1], mode="nearest")),
        (IndexError, lambda: sw.take([1, 2], 2**70)),
        (IndexError, lambda: sw.take([], [0], mode="clip")),
        (IndexError, lambda: sw.take(np.zeros((3, 0)), [5], 0)),
        (np.exceptions.AxisError, lambda: sw.take([1, 2], [0], 1)),
        (sw.ShapeError, lambda: sw.take(np.zeros((1,) * 40), np.zeros((1,) * 40, int), 0)),
        (IndexError, lambda: sw.take_along_axis([1, 2], [True], 0)),
        (IndexError, lambda: sw.take_along_axis([[1, 2]], [[0, 0, 0]], 0)),
        (ValueError, lambda: sw.take_along_axis([[1, 2]], [0], 0)),
        (ValueError, lambda: sw.take_along_axis([[1, 2]], [[0]], None)),
        (ValueError, lambda: sw.put_along_axis(np.zeros(2), [1], [3, 4], 0)),
        (ValueError, lambda: sw.put_along_axis(np.broadcast_to(0, 2), [1], 3, 0)),
        (OverflowError, lambda: sw.put_along_axis(np.zeros(2, "u1"), [1], 300, 0)),
        (TypeError, lambda: sw.add_at([0, 0], [1], 1)),
        (IndexError, lambda: sw.add_at(np.zeros(2), [True, False], 1)),
        (IndexError, lambda: sw.add_at(np.zeros((2, 0)), [5], 1)),
        (ValueError, lambda: sw.add_at(np.zeros(2), [0], [[1]])),
        (OverflowError, lambda: sw.add_at(np.zeros(2, "u1"), [0], 300)),
        (TypeError, lambda: sw.add_at(np.zeros((3, 4)), (0, 1), 1)),
        (TypeError, lambda: sw.bincount([1.0])),
        (MemoryError, lambda: sw.bincount([2**70])),
        (ValueError, lambda: sw.bincount([-(2**70)])),
        (TypeError, lambda: sw.bincount([1], [1j])),
        (ValueError, lambda: sw.bincount([1, -1])),
        (ValueError, lambda: sw.bincount([[1]])),
        (ValueError, lambda: sw.bincount([1], [1, 2])),
        (ValueError, lambda: sw.bincount([1], minlength=-1)),
        (MemoryError, lambda: sw.bincount([2**55])),
        (MemoryError, lambda: sw.bincount([2**63 - 1])),
        (MemoryError, lambda: sw.bincount(np.uint64([2**63]))),
        (MemoryError, lambda: sw.bincount([1], minlength=2**70)),
    ],
)
def test_refusals(error, call):
    with pytest.raises(error):
        call()


@pytest.mark.parametrize(
    "call",
    [
        lambda xp: xp.take([1, 2], 1),
        lambda xp: xp.take(5, 0, 0),
        lambda xp: xp.take([1, 2], []),
        lambda xp: xp.take([1, 2], [True, False]),
        lambda xp: xp.take([1, 2], [-1], mode=None),
        lambda xp: xp.take(np.array([1, 2], ">i4"), [1]),
        lambda xp: xp.take_along_axis(np.eye(3).T[::2], np.array([5, 0]), None),
        lambda xp: xp.bincount([]),
        lambda xp: xp.bincount([], [], 3),
        lambda xp: xp.bincount(np.array([True, False, True])),
    ],
)
def test_edges_are_as_in_numpy(call):
    got, expected = call(sw), call(np)
    assert (type(got), got.dtype) == (type(expected), expected.dtype)
    assert_same(got, expected)


@pytest.mark.parametrize("weights", [None, [0.5, 2, 4]])
def test_a_few_numbers_among_millions_of_bins(weights):
    x = np.uint32([2_000_000, 3, 2_000_000])
    assert_same(sw.bincount(x, weights), np.bincount(x, weights))


def test_any_bool_byte_is_one():
    flags = np.uint8([0, 2, 255] * 6000).view(bool)
    assert sw.bincount(flags).tolist() == [6000, 12000]
    assert sw.take([5, 6], flags).tolist() == [5, 6, 6] * 6000


@pytest.mark.parametrize("dtype", WITHOUT_KERNELS)
def test_dtypes_without_kernels(dtype):
    a = np.array([["a", "b", "c"], ["d", "e", "f"]], dtype)
    assert sw.take(a, -1) == "f"
    assert sw.take(a, [4, -1], 1, mode="wrap").tolist() == [["b", "c"], ["e", "f"]]
    assert sw.take_along_axis(a, [[2, 0]], 1).tolist() == [["c", "a"], ["f", "d"]]
    sw.put_along_axis(a, np.array([[0, 0]])[:, ::-1], [["x", "y"]], 1)
    sw.put_along_axis(a.T, [1], "z", None)
    sw.add_at(a, [2, 2], np.array("!", dtype), axis=1)
    assert a.tolist() == [["y", "b", "c!!"], ["z", "e", "f!!"]]
    with pytest.raises(IndexError):
        sw.put_along_axis(a, [[0, 3]], "?", 1)
    assert a[0, 0] == "y"


def test_long_strings():
    """NumPy keeps these outside the array, and its version 2.0 loses track of them in places."""
    words = [letter * 300 for letter in "abcd"]
    a = np.array(words, "T").reshape(2, 2)
    assert sw.take(a.T, [1, 3]).tolist() == words[2:]
    assert sw.take_along_axis(a, [[1], [0]], 1).ravel().tolist() == words[1:3]
    sw.put_along_axis(a.T, [[1, 0]], np.array(["x" * 40, "y" * 400], "T"), 0)
    assert a.ravel().tolist() == [words[0], "x" * 40, "y" * 400, words[3]]


def test_a_failed_addition_of_objects_changes_nothing():
    a = np.array([1, None], object)
    with pytest.raises(TypeError):
        sw.add_at(a, [0, 1], 1)
    assert a.tolist() == [1, None]


@pytest.mark.parametrize(
    ("dtype", "values"),
    [("i8", 1.5), ("?", np.array([1, -1])), ("c8", 1j), ("f4", np.array([-1 + 1e-10, 0]))],
)
def test_mixed_additions_are_as_in_numpy(dtype, values):
    got, expected = np.ones(2, dtype), np.ones(2, dtype)
    sw.add_at(got, [0, 0], values)
    np.add.at(expected, [0, 0], values)
    assert_same(got, expected)


def test_add_at_reports_overflow():
    with np.errstate(over="raise"), pytest.raises(FloatingPointError):
        sw.add_at(np.float32([3e38]), [0], 3e38)


def test_places_that_no_index_names_keep_their_bits():
    a = np.array([0.0, -0.0])
    sw.add_at(a, np.zeros(100_000, int), 1)
    assert_same(a, np.array([100_000, -0.0]))


def test_inputs_may_be_the_array_that_is_written():
    a = np.array([1, 2, 0])
    sw.put_along_axis(a, a, a[::-1], 0)
    assert a.tolist() == [1, 0, 2]
    sw.add_at(a, a, a)
    assert a.tolist() == [1, 1, 4]
    a = np.array([1, 2, 0])
    assert sw.take(a, a, out=a).tolist() == [2, 0, 1]


def test_other_columns_of_a_table_are_left_alone():
    table = np.full(3, 7, "f4,f4,f4")
    view, ones = table[["f0", "f2"]], np.ones(3, table.dtype)[["f0", "f2"]]
    sw.put_along_axis(view, [0], ones[:1], 0)
    sw.take(ones, [0], out=view[1:2])
    assert table.tolist() == [(1, 7, 1), (1, 7, 1), (7, 7, 7)]


@pytest.mark.parametrize("count", [1, 250, 251, 3000])
def test_rows_of_a_fortran_array_with_and_without_a_copy(count):
    table = np.arange(1000 * 7.0).reshape(7, 1000).T
    rows = np.random.default_rng(count).integers(-1000, 1000, count)
    assert_same(sw.take(table, rows, axis=0), table.take(rows, axis=0))


@pytest.mark.parametrize("dtype", ["i8", ">f8", "c16", object])
@pytest.mark.parametrize("axis", [None, 0, 1])
def test_a_few_items_of_a_view_do_not_copy_it(axis, dtype):
    view = np.arange(250_000).astype(dtype).reshape(500, 500)[::-1, ::2]
    expected, few = view.copy(), np.array([3, -1] if axis is None else [[3]])
    np.put_along_axis(expected, few, 7, axis)
    np.add.at(expected, [3, 3], 1)
    tracemalloc.start()
    sw.put_along_axis(view, few, 7, axis)
    sw.add_at(view, [3, 3], 1)
    sw.take_along_axis(view, few, axis)
    got = sw.take(view, [3, -1], axis)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < view.nbytes / 10
    assert_same(view, expected)
    assert_same(got, view.take([3, -1], axis))


@pytest.mark.parametrize("dtype", ["i1", "i4", "u8"])
def test_a_number_that_the_sample_misses(dtype):
    x = (np.arange(50_000) % 3).astype(dtype)
    assert_same(everywhere(lambda: sw.bincount(x)), np.bincount(x.astype(int)))
    assert_same(sw.bincount(x, minlength=5), np.bincount(x.astype(int), minlength=5))
    x[1] = 127
    assert_same(sw.bincount(x), np.bincount(x.astype(int)))
    x[1] = np.array(-1).astype(dtype)
    with pytest.raises(MemoryError if dtype == "u8" else ValueError):
        sw.bincount(x)


@pytest.mark.parametrize("length", [1, 400_000])
@pytest.mark.parametrize("threads", [2, 16])
def test_scatters_on_any_team(length, threads):
    """Sixteen threads sort the pairs by owner, here in more than one round."""
    rng = np.random.default_rng(0)
    indices, values = rng.integers(length, size=1_100_001), rng.standard_normal(1_100_001)
    sums = everywhere(lambda: sw.bincount(indices, values, length), threads)
    np.testing.assert_allclose(sums, np.bincount(indices, values, length), atol=1e-9)
    got, expected = np.zeros(length), np.zeros(length)
    expected[indices] = values
    with settings(threads=threads):
        sw.put_along_axis(got, indices, values, 0)
    assert_same(got, expected)


@pytest.mark.parametrize("threads", [3, 16])
def test_short_cells_and_lanes_on_any_team(threads):
    rng = np.random.default_rng(0)
    indices, values = rng.integers(60_000, size=20_001), rng.integers(9, size=(2, 20_001, 3))
    got, expected = np.zeros((2, 2, 60_000, 3))
    np.add.at(expected, (slice(None), indices), values)
    with settings(threads=threads):
        sw.add_at(got[0], indices, values[0].astype("i2"))
        sw.add_at(got[1].T, indices, np.array(values[1].T, order="C"), axis=1)
    assert_same(got, expected)


def test_a_sort_gradient_on_many_threads():
    order = np.random.default_rng(0).permutation(200_000)
    assert_same(everywhere(lambda: sw.argsort_grad(order, order), 5), np.arange(200_000))


@unless_sanitized
def test_the_deepest_call_fits_a_small_stack():
    """Byte-swapped weights are converted by an executor that runs inside ours."""
    x, found = np.arange(70_000) % 5, []
    weights = np.ones(2 * x.size, ">f2")[::2]
    previous = threading.stack_size(256 << 10)
    try:
        thread = threading.Thread(target=lambda: found.extend(sw.bincount(x, weights)))
        thread.start()
    finally:
        threading.stack_size(previous)
    thread.join()
    assert found == [14_000] * 5


def test_cells_longer_than_a_batch():
    a = np.arange(3 * 70_001, dtype="f4").reshape(3, -1)
    assert_same(everywhere(lambda: sw.take(a, [2, 0, 2], 0)), a[[2, 0, 2]])
    sums = np.zeros(a.shape)
    with settings(threads=3):
        sw.add_at(sums, [1, 0, 1], a)
    assert_same(sums, np.array([a[1], a[0] + a[2], 0 * a[0]], "f8"))


@pytest.mark.parametrize("threads", [1, 16])
def test_indices_that_change_meanwhile_stay_in_bounds(threads):
    indices, memory = np.zeros(50_000, int), np.zeros(3000)
    a, done = memory[1000:2000], threading.Event()

    def meddle():
        while not done.is_set():
            for value in (1500, 7, -1500, 2**60, 999):
                indices[::97] = value

    meddler = threading.Thread(target=meddle)
    meddler.start()
    try:
        with settings(threads=threads):
            for _ in range(4):
                for call in (
                    lambda: sw.take(a, indices),
                    lambda: sw.put_along_axis(a, indices, 1.0, 0),
                    lambda: sw.add_at(a, indices, 1.0),
                    lambda: sw.bincount(indices),
                ):
                    with contextlib.suppress(IndexError, ValueError, MemoryError):
                        call()
    finally:
        done.set()
        meddler.join()
    assert not memory[:1000].any()
    assert not memory[2000:].any()


@pytest.mark.parametrize("dtype", ["S0", "U0"])
def test_strings_of_no_width_stay_empty(dtype):
    a, indices = np.ndarray(3, dtype), np.arange(300) % 3
    for call in (
        lambda: sw.take(a, indices),
        lambda: sw.take_along_axis(a, indices),
        lambda: sw.sort(a),
    ):
        litter = [np.full(size, 0x41, "u1") for size in (3, 12, 300, 1200) for _ in range(8)]
        del litter  # so that the next small arrays start out dirty
        assert not any(call().tolist())


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "i8"])
@pytest.mark.parametrize("place", [0, 1, 255, 256, 700, 2999])
def test_a_first_negative_index_anywhere_in_a_row(place, dtype):
    rng = np.random.default_rng(place)
    indices, values = rng.integers(0, 100, 3000, dtype), rng.integers(0, 1000, (2, 3000))
    indices[place] = -3
    # Read as unsigned, a narrow -3 would be a place in so long a table.
    table = rng.integers(0, 1000, (2, 70_000))
    assert_same(everywhere(lambda: sw.take(table, indices, 1)), table.take(indices, 1))
    expected, got = table.copy(), table.copy()
    np.add.at(expected, (slice(None), indices), values)
    sw.add_at(got, indices, values, 1)
    assert_same(got, expected)


@pytest.mark.parametrize("missing", [np.nan, None, "gone"])
def test_taken_strings_outlive_their_source(missing):
    words = ["", "short", "long enough for the arena", "x" * 300, missing, "grows"]
    a = np.array(words, np.dtypes.StringDType(na_object=missing))
    a[-1] = words[-1] = "so long now that it moves to the heap"
    indices = np.random.default_rng(0).integers(-6, 6, 5000)
    results = [sw.take(a, indices), sw.take_along_axis(a, indices), sw.take(a[::-1], ~indices)]
    with pytest.raises(IndexError, match="index 6 is out of bounds"):
        sw.take_along_axis(a, np.append(indices, 6))
    a[:] = "overwritten, and then freed"
    del a
    for result in results:
        assert repr(result.tolist()) == repr([words[i] for i in indices])


@pytest.mark.parametrize("copies", [1, 3000, 10_000])
@pytest.mark.parametrize("weighted", [False, True])
def test_bins_of_a_mask_whose_true_bytes_are_not_one(copies, weighted):
    mask = np.tile(np.uint8([0, 2, 255, 1]), copies).view(bool)
    bins = sw.bincount(mask, np.ones(len(mask)) if weighted else None)
    assert bins.tolist() == [copies, 3 * copies]
