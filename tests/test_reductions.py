"""mean, var, std, min, max, argmin and argmax, at their edges and beside NumPy's own behaviour."""

import itertools
import pickle
import tracemalloc
import warnings

import ml_dtypes
import numpy as np
import pytest
import stridewise as sw
from numpy import inf, nan

from tests import arrays
from tests.checks import assert_same, assert_within, epsilon, everywhere

STATISTICS = ["mean", "var", "std"]
NAMES = [*STATISTICS, "min", "max", "argmin", "argmax"]
# Between them, these are cut in every way that a reduction can be, and into segments.
LAYOUTS = [
    ((200_000,), 0),
    ((70_000, 3), 0),
    ((3000, 70), 0),
    ((3, 70_000), 1),
    ((20_000, 5), 1),
]


def outcome(function, *arguments, **options):
    """The result or the kind of error, and the warnings apart from where they arose."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = function(*arguments, **options)
        except (TypeError, ValueError) as error:
            return TypeError if isinstance(error, TypeError) else ValueError, set()
    return result, {str(warning.message).split(" encountered")[0] for warning in caught}


def assert_as_numpy(name, a, *arguments, out=None, **options):
    outs = [None if out is None else out.copy() for _ in range(2)]
    (got, ours), (expected, numpys) = (
        outcome(getattr(module, name), a, *arguments, out=own, **options)
        for module, own in zip((sw, np), outs, strict=True)
    )
    assert ours == numpys
    if isinstance(expected, type):
        assert got is expected
        assert out is None or np.array_equal(outs[0], out)
        return
    assert type(got) is type(expected) and (out is None or got is outs[0])
    got, expected = np.asarray(got), np.asarray(expected)
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
    if got.dtype.kind in "fV":
        np.testing.assert_allclose(got.astype("f8"), expected.astype("f8"), 2e-2)
    else:
        assert np.array_equal(got, expected)


@pytest.mark.parametrize("name", NAMES)
def test_dtypes_and_axes_are_numpys(name):
    a = np.arange(24).reshape(2, 3, 4) * 7 % 5
    for dtype in [*arrays.NUMERIC, ">f4", "g", "c8", "m8[s]", "M8[s]", "U1"]:
        for axis, keepdims in itertools.product([None, 1, -1, (0, 2), (), 3], [False, True]):
            if axis != 3 or np.dtype(dtype).kind not in "MU":
                assert_as_numpy(name, a.astype(dtype), axis, keepdims=keepdims)
    assert_as_numpy(name, a.astype(object), None)
    assert_as_numpy(name, a.tolist(), np.int8(1))


@pytest.mark.parametrize("name", NAMES)
def test_memory_order_is_numpys(name):
    a = np.ones((4, 3, 5)).T
    assert getattr(sw, name)(a, 0).strides == getattr(np, name)(a, 0).strides


@pytest.mark.parametrize("name", NAMES)
def test_empty_and_0d_arrays_are_numpys(name):
    for shape, axis in itertools.product([(), (0,), (0, 3), (3, 0), (0, 0)], [None, 0, -1]):
        assert_as_numpy(name, np.ones(shape, "f4"), axis)


@pytest.mark.parametrize("name", NAMES)
def test_out_and_dtype_are_numpys(name):
    a = np.array([[1, 8, 3], [5, 2, 3]])
    kinds = ["i2", "i8", "f2", "f4", ">f8"]
    for source, out in itertools.product(kinds, kinds):
        if name != "std" or "i" not in out:
            assert_as_numpy(name, a.astype(source), 0, out=np.zeros(3, out))
        if name in STATISTICS:
            assert_as_numpy(name, a.astype(source), 0, dtype=out.lstrip(">"))
    assert_as_numpy(name, a, 0, out=np.zeros(2))
    expected = getattr(np, name)(a, 0)
    a = a.astype(expected.dtype)
    assert_same(getattr(sw, name)(a, 0, out=a[1]), expected)


@pytest.mark.parametrize("name", ["var", "std"])
def test_degrees_of_freedom_and_a_given_mean(name):
    a = np.array([[1, 8, 3], [5, 2, 4]], "f4")
    for options in (
        *({"ddof": ddof} for ddof in (1, 0.5, -1, 2, 3)),
        {"correction": 1},
        {"correction": 1, "ddof": 1},
        *({"mean": mean} for mean in (a.mean(0, keepdims=True), 2.0, np.ones(3), np.ones(2))),
    ):
        assert_as_numpy(name, a, 0, **options)


@pytest.mark.parametrize("name", NAMES)
def test_numpys_defaults_and_pickling(name):
    function = getattr(sw, name)
    assert function([[1, 2]], 1, keepdims=np._NoValue).shape == (1,)
    assert pickle.loads(pickle.dumps(function)) is function and function.__name__ == name
    if not name.startswith("arg"):
        assert function([3, 3], where=np._NoValue) == function([3, 3], where=True)
        with pytest.raises(TypeError, match="NumPy"):
            function([1, 2], where=[True, False])


@pytest.mark.parametrize("dtype", arrays.FLOATS, ids=str)
@pytest.mark.parametrize(("shape", "axis"), LAYOUTS)
def test_the_largest_floats_have_a_mean_and_no_variance(isa, dtype, shape, axis):
    a = np.full(shape, ml_dtypes.finfo(dtype).max, dtype)
    assert (abs(sw.mean(a, axis) / a.take(0, axis) - 1) <= epsilon(dtype)).all()
    assert not sw.var(a, axis).any()


def test_known_means(isa):
    assert sw.mean(np.float32([2.5e38] * 2)) == np.float32(2.5e38)
    assert sw.mean(np.uint64([2**64 - 1] * 3)) == 2.0**64
    for item in (np.uint8(255), np.int8(-128), np.uint16(65535), np.int32(-(2**31))):
        for shape, axis in LAYOUTS:
            assert (sw.mean(np.full(shape, item), axis) == item).all()


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(("shape", "axis"), LAYOUTS)
def test_a_variance_far_from_zero_or_from_its_first_items(dtype, shape, axis):
    noise = np.random.default_rng(0).standard_normal(shape)
    outlier = noise.copy()
    outlier.swapaxes(0, axis)[0] = 1e5
    for a in ((noise + 1000).astype(dtype), (noise + 1e6).astype(dtype), outlier.astype(dtype)):
        exact = np.moveaxis(a, axis, -1).astype("g", "C").var(-1)
        assert_within(everywhere(lambda a=a: sw.var(a, axis)), exact, 32 * epsilon(a.dtype) * exact)


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_squares_beyond_the_range_of_float32(isa, scale):
    assert sw.std(np.float32([scale, -scale] * 50)) == np.float32(scale)


@pytest.mark.parametrize(("shape", "axis"), LAYOUTS)
def test_variances_of_special_values(isa, shape, axis):
    for item, expected, warning in ((nan, nan, None), (inf, nan, "invalid"), (1e200, inf, "over")):
        a = np.ones(shape)
        a.swapaxes(0, axis)[shape[axis] // 2] = item
        result, found = outcome(sw.var, a, axis)
        assert_same(result, np.full_like(result, expected), any_nan=True)
        assert any(warning in each for each in found) if warning else not found


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize(("shape", "axis"), LAYOUTS)
def test_the_first_of_equals_and_the_first_nan_win(dtype, shape, axis):
    first = shape[axis] // 3
    for name, rest in (("max", -1), ("min", 1)):
        for winner, later in ((0.0, -0.0), (-0.0, 0.0), (nan, -nan), (nan, -rest * inf)):
            a = np.full(shape, rest, dtype)
            a.swapaxes(0, axis)[first:] = later
            a.swapaxes(0, axis)[first] = winner
            for view in (a, np.flip(np.flip(a).copy())):
                assert (getattr(sw, f"arg{name}")(view, axis) == first).all()
                assert_same(getattr(sw, name)(view, axis), a.take(first, axis), any_nan=True)


@pytest.mark.parametrize("shape", [(300, 400), (50_001, 3), (3, 50_001), (40, 50, 60)])
def test_a_flat_position_counts_in_c_order(shape):
    rng = np.random.default_rng(0)
    for dtype in ("?", "u1", "f4"):
        a = np.zeros(shape, dtype, "F")
        a.flat[rng.integers(a.size, size=5)] = 1
        for view in (a, a[::-1], a[..., ::-1]):
            assert sw.argmax(view) == np.argmax(view)
            assert sw.argmax(view, keepdims=True).shape == (1,) * a.ndim


def test_a_broadcast_axis_is_not_walked():
    a = np.broadcast_to(np.float32([[1], [3], [2]]), (3, 2**50))
    assert sw.max(a) == 3 and sw.min(a, 1).tolist() == [1, 3, 2]
    assert sw.argmax(a, 1).tolist() == [0, 0, 0]
    assert sw.argmax(a[:, :5000]) == 5000


@pytest.mark.parametrize("place", [0, 255, 256, 5000, 299_999])
def test_a_search_that_ends_early(place):
    mask = np.zeros((3, 300_000), bool)
    mask[:2, 0] = mask[2, place:] = True
    floats = np.where(mask, nan, np.arange(300_000.0))
    for a, name in ((mask, "max"), (~mask, "min"), (floats, "max"), (floats, "min")):
        for function, (view, axis) in itertools.product(
            (name, f"arg{name}"), ((a, 1), (a.T, 0), (a[2], None), (a[::-1], None))
        ):
            expected = getattr(np, function)(view, axis)
            assert_same(getattr(sw, function)(view, axis), expected, any_nan=True)


@pytest.mark.parametrize("name", NAMES)
def test_no_temporary_has_the_size_of_the_input(name):
    a = np.zeros((4000, 1000), ">i2", "F")
    sw.release_memory()
    tracemalloc.start()
    for axis in (None, 0, 1):
        getattr(sw, name)(a, axis)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak + sw._core.config()["kept bytes"] < a.nbytes / 8
