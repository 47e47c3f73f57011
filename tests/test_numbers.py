"""Arithmetic and sums at their edges: flags, traps, rounding and drift."""

import itertools

import ml_dtypes
import numpy as np
import pytest
import stridewise as sw

from tests import arrays
from tests.checks import assert_same, assert_within, epsilon, settings, sum_bound
from tests.properties.arithmetic import OPERATIONS

FLOATS = ["f2", "f4", "f8"]


def flags_of(function, *arguments):
    raised = set()
    with np.errstate(all="call", under="ignore", call=lambda kind, _: raised.add(kind)):
        function(*arguments)
    return raised


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", OPERATIONS)
def test_special_values_raise_numpys_flags(isa, name, dtype):
    for x, y in itertools.product(arrays.specials(np.dtype(dtype)), repeat=2):
        operands = np.array([x, 1, 1], dtype), np.array([y, 1, 1], dtype)
        ours, numpys = (
            flags_of(getattr(sw, name), *operands),
            flags_of(getattr(np, name), *operands),
        )
        if name in ("floor_divide", "remainder", "power"):
            # NumPy adds flags here that depend on its version and the CPU.
            with np.errstate(all="ignore"):
                result = getattr(np, name)(x, y)
            needed = np.isfinite([x, y]).all() and not np.isfinite(result)
            assert ours <= numpys and (ours or not needed), (x, y)
        else:
            assert ours == numpys, (x, y)


@pytest.mark.parametrize("place", [0, 50_000, 99_999])
def test_flags_come_from_every_thread(isa, place):
    a = np.ones(100_000, "f4")
    a[place] = 3e38
    with settings(threads=3):
        assert flags_of(sw.multiply, a, a) == flags_of(sw.sum, [a, a], 0) == {"overflow"}
        assert flags_of(sw.divide, a, a - a[place]) >= {"divide by zero"}
        assert flags_of(sw.ascontiguousarray, a, "f2") == {"overflow"}
        assert flags_of(sw.multiply_grad, a, a, a) == flags_of(sw.add, a, 1) == set()


def test_errstate_raises():
    with np.errstate(invalid="raise"), pytest.raises(FloatingPointError, match="in subtract"):
        sw.subtract(np.inf, np.inf)


@pytest.mark.parametrize("dtype", FLOATS)
def test_sums_of_infinities(isa, dtype):
    a = np.ones((3000, 3), dtype)
    a[5, 0], a[9, 1] = np.inf, np.nan
    assert_same(sw.sum(a, 0), np.array([np.inf, np.nan, 3000], dtype), any_nan=True)
    a[2000, 0] = -np.inf
    assert flags_of(sw.sum, a, 0) == {"invalid value"}


@pytest.mark.parametrize("dtype", arrays.INTEGERS, ids=str)
def test_integer_division(isa, dtype):
    rng = np.random.default_rng(0)
    shifted = arrays.raw(rng, 200, dtype) >> rng.integers(0, 8 * dtype.itemsize, 200).astype(dtype)
    x = np.concatenate([arrays.specials(dtype), np.arange(-128, 128).astype(dtype), shifted])
    y = x[x != 0]
    for name in ("floor_divide", "remainder"):
        for operands in ((x, y[:, None]), (x[:, None], y)):
            with np.errstate(over="ignore"):
                assert_same(getattr(sw, name)(*operands), getattr(np, name)(*operands))


@pytest.mark.parametrize("bits", [48, 49, 50, 51])
def test_wide_quotients_beside_whole_numbers(isa, bits):
    rng = np.random.default_rng(bits)
    y = rng.integers(1, 2 ** rng.integers(1, bits, 4000)) * rng.choice([-1, 1], 4000)
    x = rng.integers(-(2**bits), 2**bits, 4000) // y * y + rng.integers(-1, 2, 4000)
    for a, b in ((x, y), (abs(x).view("u8"), abs(y).view("u8"))):
        assert_same(sw.floor_divide(a, b), a // b)


def test_any_byte_but_zero_is_true(isa):
    flags = np.arange(256, dtype="u1").view(bool)
    assert sw.sum(flags) == sw.ascontiguousarray(flags, "f4").sum() == 255


def test_integers_never_trap():
    assert sw.floor_divide(np.int32([-(2**31)]), np.int32([-1])).tolist() == [-(2**31)]
    assert sw.remainder([-(2**63)], [-1]).tolist() == [0]
    assert sw.power(np.int64(3), 39) == 3**39
    out, y = np.zeros(100_000, int), np.ones(100_000, int)
    for name, bad, error in (
        ("floor_divide", 0, ZeroDivisionError),
        ("remainder", 0, ZeroDivisionError),
        ("power", -1, ValueError),
    ):
        y[-1] = bad
        with pytest.raises(error):
            getattr(sw, name)(5, y, out)
        assert not out.any()


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_power_is_accurate(isa, dtype):
    rng, count = np.random.default_rng(0), 20_000
    for x, y in (
        (rng.uniform(0.5, 2, count), rng.uniform(-60, 60, count)),
        (rng.lognormal(0, 10, count), rng.normal(0, 8, count)),
        (rng.normal(1, 0.01, count), rng.normal(0, 5000, count)),
        (rng.normal(0, 3, count), rng.integers(-9, 9, count)),
    ):
        x, y = x.astype(dtype), y.astype(dtype)
        with np.errstate(all="ignore"):
            exact = x.astype("g") ** y
            assert_within(sw.power(x, y), exact, epsilon(x.dtype) * abs(exact))
    bases, exponents = np.arange(1, 28, dtype=dtype)[:, None], np.arange(6, dtype=dtype)
    assert np.array_equal(sw.power(bases, exponents), bases.astype(int) ** exponents.astype(int))


@pytest.mark.parametrize("dtype", arrays.FLOATS, ids=str)
@pytest.mark.parametrize("exponent", [-1, 0, 0.5, 1, 2])
def test_simple_powers_equal_numpys(isa, dtype, exponent):
    x = np.concatenate(
        [arrays.specials(dtype), arrays.values(np.random.default_rng(0), 5000, dtype, "lognormal")]
    )
    with np.errstate(all="ignore"):
        assert_same(sw.power(x, exponent), np.power(x, exponent), any_nan=True)


@pytest.mark.parametrize("dtype", arrays.FLOATS, ids=str)
def test_a_signalling_nan_does_not_spoil_a_power_of_one(isa, dtype):
    nans = np.full(100, np.inf, dtype)
    nans.view(f"u{nans.itemsize}")[:] += 1
    ones = np.ones_like(nans)
    with np.errstate(invalid="ignore"):
        for x, y in ((nans, 0), (nans, ones - ones), (1, nans), (ones, nans)):
            assert_same(sw.power(x, y), ones)


@pytest.mark.parametrize("dtype", arrays.FLOATS, ids=str)
def test_zeros_of_both_signs_give_the_second(isa, dtype):
    zeros = np.array([0.0, -0.0], dtype)
    for function in (sw.maximum, sw.minimum):
        assert_same(function(zeros, zeros[::-1]), zeros[::-1])


@pytest.mark.parametrize("half", [np.float16, ml_dtypes.bfloat16])
def test_every_half_converts(isa, half):
    halves = np.arange(2**16, dtype="u2").view(half)
    with np.errstate(all="ignore"):
        doubles = halves.astype("f8")
        assert_same(sw.ascontiguousarray(halves, "f8"), doubles, any_nan=True)
        between = (doubles[1:] + doubles[:-1]) / 2
        for wide in (
            between,
            between.astype("f4"),
            np.nextafter(between, 0),
            np.nextafter(between, np.inf),
        ):
            assert_same(sw.ascontiguousarray(wide, half), wide.astype(half), any_nan=True)


@pytest.mark.parametrize(
    "shape", [(1_000_000,), (100_000, 2), (20_000, 70), (3000, 300), (3, 500_000)]
)
def test_sums_do_not_drift(isa, shape):
    a = np.full(shape, 0.1, "f4")
    for axis in (None, 0, -1):
        exact = a.astype("f8").sum(axis)
        assert_within(sw.sum(a, axis), exact, sum_bound(a.dtype) * exact)
    exact = np.array([a.astype("f8").sum()])
    assert_within(
        sw.repeat_grad(a.ravel(), (2,), [a.size, 0])[:1], exact, sum_bound(a.dtype) * exact
    )


def test_wide_integers_round_once(isa):
    for dtype in ("i4", "u4", "i8"):
        a = np.full(10_000, 2**30 + 2**22 + 1, dtype)
        assert (sw.ascontiguousarray(a, ml_dtypes.bfloat16).astype("i8") == 2**30 + 2**23).all()
    for dtype, sign in (("i8", 1), ("i8", -1), ("u8", 1)):
        a = np.full(100, sign * (2**53 + 2**45 + 1), dtype)
        halves = sw.ascontiguousarray(a, ml_dtypes.bfloat16)
        assert (halves.astype("f8") == sign * (2**53 + 2**46)).all()


@pytest.mark.parametrize("dtype", ["i8", "u8"])
def test_wide_integers_beside_a_halfway_point(isa, dtype):
    halfway = [
        2**top + odd * 2 ** (top - bits)
        for bits in (24, 53)
        for top in range(bits, 64)
        for odd in (1, 3)
    ]
    near = [
        sign * (n + step)
        for n in [0, 2**53, 2**63, 2**64, *halfway]
        for step in (-1, 0, 1)
        for sign in (1, -1)
    ]
    a = np.array([n for n in near if np.iinfo(dtype).min <= n <= np.iinfo(dtype).max], dtype)
    for real in ("f4", "f8"):
        assert_same(sw.ascontiguousarray(a, real), a.astype("g").astype(real))


@pytest.mark.parametrize("real", ["f4", "f8"])
@pytest.mark.parametrize("bits", [32, 64])
def test_floats_reach_the_top_of_unsigned_integers(isa, real, bits):
    edges = np.array([1, 2 ** (bits - 1), 2**bits], real)
    a = np.tile(np.concatenate([edges[:2], np.nextafter(edges, 0)]), 20)
    assert sw.ascontiguousarray(a, f"u{bits // 8}").tolist() == [int(item) for item in a]


@pytest.mark.parametrize("dtype", ["f4", "c8"])
def test_an_ellipsis_for_out_keeps_the_array(dtype):
    one = np.ones((), dtype)
    for result in (sw.add(one, one, out=...), sw.sum(np.ones(2, dtype), out=...)):
        assert (type(result), result.shape, result.dtype, result) == (np.ndarray, (), dtype, 2)


def test_a_sum_of_objects_keeps_its_dtype_for_an_ellipsis():
    for a in (np.array([1, 2], object), np.array(3, object)):
        assert_same(sw.sum(a, out=...), np.array(3, object))


def test_sum_takes_numpys_defaults():
    absent = np._NoValue
    assert sw.sum([[1, 2]], 1, keepdims=absent, initial=absent, where=absent).shape == (1,)
    assert sw.sum([1, 2], where=True) == 3
    for options in ({"initial": 1}, {"where": [True, False]}):
        with pytest.raises(TypeError, match="NumPy"):
            sw.sum([1, 2], **options)


@pytest.mark.parametrize("dtype", arrays.FLOATS, ids=str)
@pytest.mark.parametrize("pairs", [2, 40, 40_000])
def test_a_sum_that_fits_is_finite(isa, dtype, pairs):
    info = ml_dtypes.finfo(dtype)
    halves = np.repeat(np.array([info.max, -info.max], dtype), [pairs + 1, pairs])
    turns = np.resize(halves[[0, -1]], len(halves))
    # The smallest items must survive whatever is done for the largest.
    small = np.zeros_like(turns)
    small[:2] = info.smallest_subnormal
    table = np.stack([halves, turns, -turns, small], 1)
    expected = np.array([info.max, info.max, -info.max, 2 * info.smallest_subnormal], dtype)
    with np.errstate(all="raise", under="ignore"), settings(threads=3):
        for result in (
            sw.sum(table, 0),
            sw.sum(table.T.copy(), 1),
            sw.expand_grad(table, (4,)),
            sw.repeat_grad(table, (2, 4), [len(table), 0], 0)[0],
            sw.add_grad(table, table, table[0])[1],
            sw.multiply_grad(table, np.ones_like(table), table[0])[1],
        ):
            assert np.isfinite(result).all() and result[3] == expected[3]
            assert_within(
                result, expected.astype("g"), 32 * epsilon(dtype) * pairs * np.longdouble(info.max)
            )
        assert np.isfinite(sw.repeat_grad(turns, (1,), [len(turns)]))
    assert flags_of(sw.sum, halves[:2]) == {"overflow"}


def test_sums_beside_the_largest_float(isa):
    assert sw.sum(np.float32([3e38, -3e38] * 2)) == 0
    with np.errstate(over="ignore"):
        assert sw.sum(np.float32([-3e38] * 40 + [3e38] * 30)) == -np.inf
    assert sw.sum(np.float32([-3e38] * 40 + [np.inf])) == np.inf


def test_complex_sums_do_not_drift():
    a = np.full((100_000, 2), 0.1 + 0.2j, "c8")
    for result in (sw.sum(a, 0), sw.expand_grad(a, (2,)), sw.repeat_grad(a, (1, 2), len(a), 0)[0]):
        np.testing.assert_allclose(result, np.full(2, 10_000 + 20_000j, "c8"), 1e-6, strict=True)


def test_only_forward_casts_report_overflow():
    halves = np.ones(2, "f2")
    assert flags_of(sw.maximum, [1e300, np.nan], 1, halves.copy()) == {"overflow"}
    assert flags_of(sw.add_grad, halves, halves, 1e10) == set()
    assert flags_of(sw.expand_grad, np.array([np.inf, -np.inf], "g"), (1,)) == set()


def test_known_sums():
    assert sw.sum(np.ones((4096, 2), "f2"), 0).tolist() == [4096, 4096]
    assert sw.sum(np.empty((0, 4)), 0).tolist() == [0] * 4
    assert sw.sum([[4, 5]], 0).tolist() == [4, 5]
    assert sw.sum(np.array([2, 256, 1], ">f4")) == 259
    with pytest.raises(ValueError, match="duplicate"):
        sw.sum(np.ones((2, 2)), (0, -2))


def test_byte_order_does_not_change_a_sum():
    a = np.random.default_rng(0).standard_normal((40, 9, 3000), "f4")
    for axis in (None, 0, 1, 2, (0, 1), (0, 2), (1, 2)):
        assert_same(sw.sum(a.astype(">f4"), axis), sw.sum(a, axis))


@pytest.mark.parametrize("source", ["?", "i1", "u8", "f2", "f8"])
def test_dtype_and_out_cast_as_in_numpy(source):
    a = np.array([[100, 1.5], [100, 1.5], [56, 0]]).astype(source)
    targets = [None, "?", "i1", "i8", "f4", ">f8", "c16"]
    for name, dtype, out in itertools.product(["sum", "add"], targets, targets):
        rest, shape = ((0,), 2) if name == "sum" else ((a,), a.shape)
        options = lambda: {"dtype": dtype, "out": out and np.zeros(shape, out)}  # noqa: B023, E731
        try:
            expected = getattr(np, name)(a, *rest, **options())
        except (TypeError, np.exceptions.ComplexWarning):
            continue
        assert_same(getattr(sw, name)(a, *rest, **options()), expected)


@pytest.mark.parametrize("length", [341, 700, 2500])
def test_an_outer_difference(isa, length):
    rng = np.random.default_rng(0)
    x, y = rng.random((9, 1, 3)), rng.random((length, 3))
    assert_same(sw.subtract(x, y), x - y)


def test_python_numbers_are_weak():
    assert sw.add(np.uint8([250]), 10).tolist() == [4]
    assert sw.multiply(np.float32([1]), 0.1).dtype == "f4"
    assert sw.multiply(np.float32([1]), np.float64(0.1)).dtype == "f8"
    with pytest.raises(OverflowError):
        sw.add(np.uint8([1]), 300)
