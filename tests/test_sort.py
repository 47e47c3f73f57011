"""Orders that sorts get wrong, and every change of algorithm."""

import numpy as np
import pytest
import stridewise as sw
from numpy import inf, nan

from tests import arrays, reference
from tests.checks import assert_same, everywhere, settings
from tests.process import run, unless_sanitized
from tests.test_memory import MIB, STATUS

SIGNED_NAN = np.uint32([0x40000000, 0xFFC00001, 0xFF800000]).view("f4")
# Networks, batches, partition blocks and shared rows all change at powers of two.
LENGTHS = sorted({2**power + step for power in range(1, 17) for step in (-1, 0, 1)})


@pytest.mark.parametrize(
    ("a", "options", "expected"),
    [
        (SIGNED_NAN, {}, [2, 0, 1]),
        ([nan, inf, 7.0, inf], {}, [2, 1, 3, 0]),
        ([0.0, 3.0, -0.0, 0.0], {}, [0, 2, 3, 1]),
        (np.float32([1e-42, 0, -1e-42]), {}, [2, 1, 0]),
        ([nan, 2.0, nan, 5.0, 2.0], {"descending": True}, [3, 1, 4, 0, 2]),
        ([nan, 2.0, nan, 5.0], {"descending": True, "nans": "first"}, [0, 2, 3, 1]),
        ([1, 2, 1, 2, 1], {"descending": True}, [1, 3, 0, 2, 4]),
        (np.broadcast_to(2.0, (2, 3)), {}, [[0, 1, 2], [0, 1, 2]]),
        (np.array([2, 256, 1], ">f4"), {}, [2, 0, 1]),
        ([[3, 1], [2, 0]], {"axis": None, "kind": "quicksort"}, [3, 1, 2, 0]),
    ],
)
def test_known_orders(isa, a, options, expected):
    assert sw.argsort(a, **options).tolist() == expected


def test_known_values(isa):
    zeros = sw.sort(np.tile(np.float32([0.0, -0.0, 1.0]), 40))[:80]
    assert np.signbit(zeros).tolist() == [False, True] * 40
    assert_same(sw.sort(SIGNED_NAN), SIGNED_NAN[[2, 0, 1]])
    assert sw.sort([inf] * 6 + [1.0]).tolist() == [1.0] + [inf] * 6
    assert sw.sort(np.frombuffer(bytes([3, 1, 2]), "u1")).tolist() == [1, 2, 3]
    assert [part.tolist() for part in sw.top_k(np.uint16([6, 0, 9]), 2)] == [[9, 6], [2, 0]]
    assert sw.top_k([7] * 5, 3).indices.tolist() == [0, 1, 2]


def check_all_sorts(a, k):
    indices = reference.argsort(a)
    assert_same(everywhere(lambda: sw.argsort(a)), indices)
    assert_same(everywhere(lambda: sw.sort(a)), reference.take(a, indices, -1))
    assert_same(everywhere(lambda: sw.top_k(a, k, mode="smallest")).indices, indices[..., :k])


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "i4", "f8"])
def test_lengths_beside_each_threshold(dtype):
    rng = np.random.default_rng(0)
    for length in LENGTHS:
        rows = 1 + 1500 // length
        a = arrays.values(rng, rows * length, np.dtype(dtype), "special").reshape(rows, length)
        check_all_sorts(a, max(1, length // 256))


@pytest.mark.parametrize("distribution", arrays.DISTRIBUTIONS)
@pytest.mark.parametrize("dtype", ["f4", "f8", "i8"])
def test_long_rows(distribution, dtype):
    check_all_sorts(
        arrays.values(np.random.default_rng(1), 150_000, np.dtype(dtype), distribution), 9000
    )


def test_keys_crowded_at_every_scale():
    """Each cluster hides a tighter one, so ties are settled at every depth."""
    rng = np.random.default_rng(2)
    a = rng.integers(0, 2**62, 400_000) >> rng.choice([0, 25, 50], 400_000, p=[0.3, 0.3, 0.4])
    check_all_sorts(a + rng.choice([-(2**62), 0, 2**61], a.size), 200_000)


@pytest.mark.parametrize("dtype", ["i2", "f4", "f8"])
def test_a_bucket_that_holds_much_of_the_row(dtype):
    rng = np.random.default_rng(4)
    a = rng.normal(0, 3000, 200_000)
    a[::2] = rng.normal(100, 1e-3, a[::2].size)
    check_all_sorts(a.astype(dtype), 5)


@pytest.mark.parametrize("dtype", ["f4", ">f8", "c16"])
def test_a_few_values_go_back_among_millions_of_places(dtype):
    shape, grad = (2, 3_000_000), np.array([[1], [2]], dtype)
    indices = np.array([[shape[1] - 1], [7]], "i4")
    assert_same(sw.top_k_grad(grad, indices, shape), reference.scatter(grad, indices, shape, 1))
    for bad in (-1, shape[1]):
        with pytest.raises(IndexError):
            sw.top_k_grad(grad, [[0], [bad]], shape)


@pytest.mark.parametrize("distribution", ["normal", "few"])
def test_a_team_filters_a_very_long_row(distribution):
    a = arrays.values(np.random.default_rng(5), 4_400_000, np.dtype("f4"), distribution)
    found = everywhere(lambda: sw.top_k(a, 9000, mode="smallest"), 3)
    assert_same(found.indices, sw.argsort(a)[:9000])


def test_what_numpy_serves_may_have_64_axes():
    ones = (1,) * 63
    values, indices = sw.sort_with_indices(np.array([3j, 1j, 2j]).reshape(*ones, 3))
    assert values.ravel().tolist() == [1j, 2j, 3j]
    assert sw.argsort_grad(values.astype(object), indices).ravel().tolist() == [3j, 1j, 2j]
    assert sw.repeat_grad(values.astype(object), (*ones, 2), [2, 1], -1).ravel().tolist() == [
        3j,
        3j,
    ]
    dx = sw.top_k_grad(np.ones((*ones, 1), "f4"), indices[..., :1], (*ones, 1 << 21))
    assert np.flatnonzero(dx).tolist() == [1]


def test_a_sample_that_misleads():
    """The positions that pivots are drawn from hold the least items, round after round."""
    positions = (np.arange(1, 4000) * 0.6180339887498949 % 1 * 100_000).astype(int)
    a = np.random.default_rng(3).integers(10**6, 10**9, 100_000)
    a[positions] = np.arange(len(positions))
    with settings(threads=64):
        assert_same(sw.sort(a), np.sort(a))


@pytest.mark.parametrize(
    "call",
    [
        lambda: sw.top_k([1, 2], 3),
        lambda: sw.top_k([1, 2], -1),
        lambda: sw.top_k([1, 2], 1, mode="biggest"),
        lambda: sw.sort([1], nans=None),
        lambda: sw.sort([1], kind="bubble"),
        lambda: sw.argsort([1], index_dtype="u8"),
        lambda: sw.argsort(np.broadcast_to(1, 2**31 + 1), index_dtype="i4"),
    ],
)
def test_bad_options(call):
    with pytest.raises(ValueError, match=r"must be|cannot"):
        call()


@pytest.mark.parametrize("length", [5, 300, 5000, 70_000])
@pytest.mark.parametrize("descending", [False, True])
def test_any_byte_but_zero_is_true(length, descending):
    stored = np.random.default_rng(length).choice(np.uint8([0, 1, 2, 128, 255]), (2, length))
    indices = reference.argsort(stored != 0, descending=descending)
    a = stored.view(bool)
    assert_same(everywhere(lambda: sw.argsort(a, descending=descending)), indices)
    values = everywhere(lambda: sw.sort(a, descending=descending).view("u1"))
    assert_same(values, np.take_along_axis(stored, indices, 1))
    mode = "largest" if descending else "smallest"
    assert_same(sw.top_k(a, 3, mode=mode).indices, indices[:, :3])
    assert_same(sw.lexsort([a], descending=descending), indices)


def test_numpys_defaults_are_accepted():
    unset = np._NoValue
    for function in (sw.sort, sw.argsort):
        assert (
            function([1, 0], -1, None, None, stable=unset, descending=unset).tolist()
            == function([1, 0]).tolist()
        )
        with pytest.raises(TypeError, match="NumPy"):
            function([1, 0], order="a")
    assert sw.sort_with_indices([2, 1], stable=True, descending=unset).values.tolist() == [1, 2]


@pytest.mark.parametrize("gap_is_real", [True, False])
@pytest.mark.parametrize("filler", [0, 0xFFFF_FFFF << 12])
def test_packed_ids(gap_is_real, filler):
    """The bits between the fields are the same in all keys, or in all but one."""
    rng = np.random.default_rng(6)
    a = rng.integers(0, 2000, 100_000) << 48 | filler | rng.integers(0, 4096, 100_000)
    a[77] ^= (not gap_is_real) << 30
    check_all_sorts(a, 3)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("head", "tail"), [(0, 0), (0, 1), (300, 0), (700, 900), (0, 2400), (0, 2600)]
)
def test_sorted_but_for_the_ends(step, head, tail):
    rng = np.random.default_rng(7)
    middle = np.arange(-30_000, 30_000.0)[::step] // (3 if step == 1 else 1)
    strays = rng.choice([-0.0, 0.0, 5, -1e9, 1e9, nan, *middle[::999]], head + tail)
    check_all_sorts(np.concatenate([strays[:head], middle, strays[head:]]), 20_000)


@pytest.mark.parametrize("dtype", ["i1", "u2", "f2"])
def test_counted_values(dtype):
    for length in (2**17 - 1, 2**17):
        a = arrays.values(np.random.default_rng(8), length, np.dtype(dtype), "bits")
        indices = reference.argsort(a, descending=True, nans="first")
        assert_same(everywhere(lambda a=a: sw.sort(a, descending=True, nans="first")), a[indices])


@unless_sanitized
def test_top_k_of_mostly_zeros_needs_little_scratch():
    code = """
        a = np.ones(6 << 20, "f4")
        a[::1000] = 2
        before = status("VmRSS")
        sw.top_k(a, a.size // 300)
        print(status("VmHWM") - before)
    """
    assert int(run(code, STATUS, OMP_NUM_THREADS="2")) < 8 * MIB


@pytest.mark.parametrize(
    ("dtype", "distribution"), [("f4", "special"), ("f8", "zipf"), ("i8", "bits")]
)
def test_a_large_team_sorts_values_by_buckets(dtype, distribution):
    a = arrays.values(np.random.default_rng(9), 2**20, np.dtype(dtype), distribution)
    with settings(threads=1):
        expected, indices = sw.sort(a, descending=True), sw.lexsort([a, a > 0])
    with settings(threads=5):
        assert_same(sw.sort(a, descending=True), expected)
        assert_same(sw.lexsort([a, a > 0]), indices)


@pytest.mark.parametrize("labels", [2, 40, 64, 65])
def test_a_few_labels_and_one_that_no_sample_sees(labels):
    rng = np.random.default_rng(labels)
    a = rng.choice(rng.standard_normal(labels), 60_000)
    check_all_sorts(a, 3)
    a[12_345] = np.nextafter(a[0], 9)
    check_all_sorts(a, 3)
