"""Inputs as users bring them, `out`, and the dtypes that NumPy handles for us."""

import pickle
from collections import deque
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
import stridewise as sw

from tests.checks import assert_same

UNARY = [
    lambda a: sw.expand(a, (2, -1, -1)),
    lambda a: sw.tile(a, 2),
    lambda a: sw.repeat(a, 2),
    sw.ascontiguousarray,
    sw.sort,
    sw.argsort,
    lambda a: sw.top_k(a, 1).values,
]
NUMERIC = [lambda a: sw.add(a, 1), lambda a: sw.sum(a, 0), lambda a: sw.multiply_grad(a, a, a)[0]]
PLAIN = np.array([[4.0, 0.0, 2.0], [1.0, 5.0, 3.0]])


class WithUnits(np.ndarray):
    def __array_ufunc__(self, *arguments, **options):
        return NotImplemented


class Harmless(np.ndarray):
    pass


class Convertible:
    def __array__(self, dtype=None, copy=None):
        return PLAIN


class Labelled(Convertible):
    to_numpy = Convertible.__array__

    def __array_ufunc__(self, *arguments, **options):
        return NotImplemented


class Tensor:
    def __init__(self, device=1):
        self.device = device

    def __dlpack__(self, **options):
        return PLAIN.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.device, 0


@pytest.mark.parametrize("function", UNARY + NUMERIC)
def test_every_kind_of_input_gives_a_plain_array(function, tmp_path):
    PLAIN.tofile(tmp_path / "a")
    mapped = np.memmap(tmp_path / "a", float, "r", shape=PLAIN.shape)
    views = [PLAIN.view(Harmless), PLAIN.view(np.recarray), PLAIN.astype(">f8"), memoryview(PLAIN)]
    for given in (PLAIN.tolist(), tuple(PLAIN), mapped, Convertible(), Tensor(), *views):
        assert type(function(given)) is np.ndarray
        assert_same(function(given), function(PLAIN))


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("function", UNARY + NUMERIC)
def test_nothing_is_dropped_in_silence(function):
    masked = np.ma.array(PLAIN, mask=PLAIN == 0)
    for given in (masked, list(masked), deque(masked), np.matrix(PLAIN), PLAIN.view(WithUnits)):
        with pytest.raises(TypeError, match="asarray"):
            function(given)
    with pytest.raises(TypeError, match=r"cpu\(\)"):
        function(Tensor(device=2))


def test_labelled_containers():
    for function in UNARY:
        assert_same(function(Labelled()), function(PLAIN))
    for function in NUMERIC:
        with pytest.raises(TypeError, match="to_numpy"):
            function(Labelled())


def test_gradients_follow_the_memory_order_of_grad():
    grad = np.arange(48.0).reshape(4, 6, 2).T
    x = np.ones((6, 4))
    for call in (
        lambda g: sw.expand_grad(g, x.shape),
        lambda g: sw.tile_grad(g, (3, 4), (2, 2, 1)),
        lambda g: sw.repeat_grad(g, (2, 3, 4), 2, 1),
        lambda g: sw.add_grad(g, x, g)[0],
    ):
        assert call(grad).flags.f_contiguous
        assert np.array_equal(call(grad), call(grad.copy()))


def test_results_are_new_arrays():
    a = np.arange(6.0).reshape(2, 3)
    for result in (
        sw.tile(a, 1),
        sw.expand(a, a.shape),
        sw.repeat(a, 1, 0),
        sw.expand_grad(a, a.shape),
        *sw.add_grad(a, a, a),
    ):
        assert result.flags.owndata and result.flags.writeable and result.flags.c_contiguous
        assert not np.shares_memory(result, a)
    assert sw.ascontiguousarray(a) is sw.ascontiguousarray(a, float) is a


def test_memory_order_is_numpys():
    rng = np.random.default_rng(0)
    for _ in range(100):
        x, y = (np.ones((3,) * 4).transpose(rng.permutation(4)) for _ in range(2))
        y = y[tuple(slice(rng.choice([1, 3])) for _ in range(4))]
        assert sw.add(x, y).strides == np.add(x, y).strides
        assert sw.sort(x).strides == np.sort(x).strides


def test_zero_dimensions():
    a = np.array(2.5)
    assert type(sw.add(a, 1)) is type(sw.sum(a)) is type(sw.sum(a, 0)) is np.float64
    assert type(sw.add(1, 2)) is np.int64
    assert sw.ascontiguousarray(a).shape == sw.repeat(a, 1, 0).shape == (1,)
    assert sw.expand(a, ()).shape == sw.tile(a, ()).shape == ()
    assert sw.argsort(a).tolist() == [0]
    assert [part.tolist() for part in sw.sort_with_indices(a, 0)] == [2.5, 0]
    assert sw.argsort_grad(a, np.array(0)).tolist() == 2.5
    with pytest.raises(np.exceptions.AxisError):
        sw.sort(a)


def test_overlapping_out():
    a = np.array([1, 2, 4, 8])
    sw.add(a[:-1], a[1:], out=a[1:])
    assert a.tolist() == [1, 3, 6, 12]
    sw.copyto(a, a[::-1])
    assert a.tolist() == [12, 6, 3, 1]
    assert sw.sort(a, out=a).tolist() == [1, 3, 6, 12]
    assert sw.sum(a.reshape(2, 2), 0, out=a[2:]).tolist() == [7, 15]
    counts = np.array([2, 0, 1])
    assert sw.repeat([7, 8, 9], counts, out=counts).tolist() == [7, 7, 9]


def test_bad_out():
    a = np.ones(3)
    for function in (
        sw.sort,
        lambda a, out: sw.tile(a, 1, out=out),
        lambda a, out: sw.add(a, a, out),
    ):
        for out, error in (
            ([0, 0, 0], TypeError),
            (np.ma.zeros(3), TypeError),
            (np.zeros(3, int), TypeError),
            (np.broadcast_to(0.0, 3), ValueError),
            (np.zeros(4), sw.ShapeError),
        ):
            with pytest.raises(error):
                function(a, out=out)
            assert not np.any(out)


def test_a_failed_call_writes_nothing():
    out = np.zeros(3, object)
    with pytest.raises(TypeError):
        sw.add(np.array([1, 2, None]), 1, out)
    numbers = np.zeros(3)
    with pytest.raises(ValueError, match="convert"):
        sw.copyto(numbers, ["1", "2", "x"], "unsafe")
    assert not out.any() and not numbers.any()


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="it casts by value")
def test_copyto_casts_as_numpy_does():
    for dtype in ("?", "u1", "i8", "f4", "c8"):
        for src in (1, 300, 1.5, 1j, True, np.ones((1, 1, 2), "i4"), [2.5, 1]):
            for casting in ("no", "safe", "same_kind", "unsafe"):
                got, expected = np.zeros(2, dtype), np.zeros(2, dtype)
                try:
                    np.copyto(expected, src, casting)
                except (TypeError, OverflowError, np.exceptions.ComplexWarning) as error:
                    with pytest.raises(type(error)):
                        sw.copyto(got, src, casting)
                else:
                    sw.copyto(got, src, casting)
                assert_same(got, expected)


@pytest.mark.parametrize("dtype", [object, "U2", "S2", np.dtypes.StringDType()])
def test_strings_and_objects(dtype):
    a = np.array([["b", "a", "b", "c"]], dtype)
    assert_same(sw.expand(a, (2, 4)), np.broadcast_to(a, (2, 4)))
    assert_same(sw.tile(a, (2, 2)), np.tile(a, (2, 2)))
    assert_same(sw.repeat(a, [1, 0, 2, 1], 1), np.repeat(a, [1, 0, 2, 1], 1))
    assert_same(sw.ascontiguousarray(a[:, ::2]), a[:, ::2])
    assert_same(sw.sort(a), np.sort(a))
    assert sw.argsort(a, descending=True).tolist() == [[3, 0, 2, 1]]
    assert sw.top_k(a, 2, mode="smallest").indices.tolist() == [[1, 0]]
    assert_same(sw.argsort_grad(sw.sort(a), sw.argsort(a)), a)


@pytest.mark.parametrize("dtype", [np.longdouble, complex, object])
def test_other_numbers(dtype):
    a = np.array([np.nan, 2, np.nan, 5, 2], dtype)
    assert sw.argsort(a, descending=True).tolist() == [3, 1, 4, 0, 2]
    assert sw.argsort(a, nans="first").tolist() == [0, 2, 1, 4, 3]
    x = PLAIN.astype(dtype)
    assert np.array_equal(sw.multiply(x, x[:, 0], axis=0), x * x[:, :1])
    assert np.array_equal(sw.sum(x, 1), x.sum(1))
    assert sw.expand_grad(x, (3,)).tolist() == sw.tile_grad(x, (3,), (2, 1)).tolist() == [5, 5, 5]
    assert sw.repeat_grad(x, (2, 2), [2, 1], 1).tolist() == [[4, 2], [6, 3]]


def test_bfloat16_is_recognised():
    assert sw.sum(np.ones(10_000, ml_dtypes.bfloat16)) == ml_dtypes.bfloat16(10_000)
    small = np.array([2, 1], ml_dtypes.float8_e5m2)
    assert_same(sw.add(small, small), small + small)


def test_long_double_gradients_keep_their_range():
    huge, even = np.sqrt(np.finfo("g").max), 4 / np.finfo("g").eps + 4
    assert np.isclose(sw.divide_grad(4 * huge, huge**1.5, huge**0.5)[1], -4 * huge**1.5)
    assert sw.power_grad(np.longdouble(1), np.longdouble(-1), even)[0] == -even


def test_strings_of_no_width():
    assert sw.tile(np.ndarray(3, "S0"), 200).tolist() == [b""] * 600
    assert sw.repeat(np.ndarray(3, "U0"), 2).tolist() == [""] * 6


def test_a_sequence_is_converted_once():
    for a, dtype in ((deque([2**63 + 1, 1]), "u8"), ([[1, 2]], "(2,)i4"), (range(3), "f4")):
        assert_same(sw.ascontiguousarray(a, dtype), np.ascontiguousarray(a, dtype))


def test_times_and_fractions():
    days = np.array(["2020-01-03", "NaT", "2020-01-01"], "M8[D]")
    assert sw.argsort(days, descending=True).tolist() == [0, 2, 1]
    assert_same(sw.subtract(days, days[0]), days - days[0])
    assert_same(sw.ascontiguousarray(days, "M8[s]"), days.astype("M8[s]"))
    assert sw.sum([Fraction(1, 3)] * 3) == 1


UFUNC_DEFAULTS = {
    "where": True,
    "casting": "same_kind",
    "order": "K",
    "subok": True,
    "signature": None,
}


def test_numpys_other_arguments_are_taken_at_their_defaults():
    assert sw.add(1, 2, **UFUNC_DEFAULTS) == sw.add(1, 2, order=None, where=np.True_) == 3
    assert sw.power(3, 2, **dict.fromkeys(UFUNC_DEFAULTS, np._NoValue)) == 9
    assert sw.ascontiguousarray([1], like=None).tolist() == [1]
    dst = np.zeros(1)
    sw.copyto(dst, 2, "same_kind", True)
    assert dst[0] == 2


def test_other_values_of_them_say_to_use_numpy():
    for call in (
        lambda: sw.add(1, 2, where=False),
        lambda: sw.add(1, 2, where=None),
        lambda: sw.add([1, 2], 2, where=np.array([True, True])),
        lambda: sw.divide(1, 2, casting="unsafe"),
        lambda: sw.maximum(1, 2, order="F"),
        lambda: sw.subtract(1, 2, subok=False),
        lambda: sw.multiply(1, 2, signature="dd->d"),
        lambda: sw.copyto(np.zeros(2), 1, where=[True, False]),
        lambda: sw.ascontiguousarray([1], like=PLAIN),
    ):
        with pytest.raises(TypeError, match="Use NumPy"):
            call()


def test_counts_must_be_integers():
    with pytest.raises(TypeError):
        sw.repeat([1], 1.5)


@pytest.mark.parametrize("dtype", [object, complex, np.longdouble, "f4"])
def test_an_ellipsis_for_out_keeps_the_array(dtype):
    one = np.array(1, dtype)
    for x, y in ((one, 2), (2, one), (one, np.array(2, dtype))):
        result = sw.add(x, y, out=...)
        assert (type(result), result.dtype, result.shape, result) == (np.ndarray, dtype, (), 3)
    assert sw.add(1, 2, out=..., dtype=dtype).dtype == dtype
    assert not isinstance(sw.add(one, 2, out=(None,)), np.ndarray)


WRITERS = {
    "copyto": lambda a, out: sw.copyto(out, a),
    "expand": lambda a, out: sw.expand(a, a.shape, out=out),
    "tile": lambda a, out: sw.tile(a, 1, out=out),
    "repeat": lambda a, out: sw.repeat(a, 1, out=out),
    "repeat with counts": lambda a, out: sw.repeat(a, np.ones(len(a), int), out=out),
    "sort": lambda a, out: sw.sort(a, out=out),
}
INNER_HOLE = np.dtype({"names": ["x"], "formats": ["u1"], "offsets": [1], "itemsize": 3})


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_a_view_of_some_fields_leaves_the_others_alone(write):
    for fields in (["f0", "f2"], ["f1", "f2"], ["f0", "f1"], ["f2", "f0"]):
        table, source = np.full(3000, 7, "f4,f4,f4"), np.ones(3000, "f4,f4,f4")
        write(source[fields], table[fields])
        for name in table.dtype.names:
            assert (table[name] == (1 if name in fields else 7)).all()
    nested = np.dtype([("inner", INNER_HOLE, 2)])
    memory = np.full((4, 6), 7, "u1")
    write(np.ones(24, "u1").view(nested), memory.reshape(-1).view(nested))
    assert memory.tolist() == [[7, 1, 7, 7, 1, 7]] * 4


def test_fields_are_converted_and_may_overlap():
    table = np.array([(1, 2, 3), (4, 5, 6)], "f4,f4,f4")
    sw.copyto(table[["f0", "f2"]], table[["f2", "f0"]])
    assert table.tolist() == [(3, 2, 1), (6, 5, 4)]
    sw.copyto(table[["f0", "f2"]], table[["f0", "f2"]][::-1])
    assert table.tolist() == [(6, 2, 4), (3, 5, 1)]
    sw.copyto(table[["f0", "f2"]], np.ones((), "i2,i2"))
    assert table.tolist() == [(1, 2, 1), (1, 5, 1)]


def test_every_public_name_pickles():
    for name in sw.__all__:
        assert pickle.loads(pickle.dumps(getattr(sw, name))) is getattr(sw, name)
    assert pickle.loads(pickle.dumps(sw.top_k([1, 2], 1))).indices.tolist() == [1]
