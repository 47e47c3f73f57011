"""Random calls of NumPy, valid or not, give the same outcome with the switch as without it."""

import warnings
from collections import Counter
from contextlib import nullcontext

import numpy as np
import stridewise as sw

from tests import arrays, strings
from tests.arrays import NUMERIC, OPAQUE, TIMES, pick

# NumPy is slow at these calls, and the sizes are not what is tested here.
MOST_ITEMS = 1500
ODD_ARGUMENTS = [None, True, 0, 1.5, -1, 99, 2**70, "nonsense", (), [0], np._NoValue, np.int8(0)]
METHODS = ["linear"] * 6 + [
    *("lower", "higher", "nearest", "midpoint", "inverted_cdf", "averaged_inverted_cdf", "hazen"),
    *("closest_observation", "interpolated_inverted_cdf", "weibull", "median_unbiased"),
]
# Older versions of NumPy corrupt such strings in many of these calls.
HAS_SOUND_STRINGDTYPE = np.lib.NumpyVersion(np.__version__) >= "2.6.0"
served = Counter()


class Subclass(np.ndarray):
    pass


def items(rng, shape=None, dtypes=(*NUMERIC, *TIMES, *OPAQUE[:4]), has_strings=True):
    shape = arrays.shape(rng, MOST_ITEMS, 1) if shape is None else shape
    if has_strings and rng.random() < 0.1:
        a = strings.array(rng, shape)
        if a.dtype.kind != "T" or HAS_SOUND_STRINGDTYPE:
            return a
    a = arrays.array(rng, shape, pick(rng, dtypes))
    return a if rng.random() < 0.15 else a.copy() if rng.random() < 0.4 else arrays.laid_out(rng, a)


def indices(rng, shape, low, high):
    found = rng.integers(low, max(high, low + 1), shape)
    if found.size and rng.random() < 0.1:
        found.flat[rng.integers(found.size, size=3)] = [high, -high - 1, high + 5]
    found = found.astype(pick(rng, ["i8"] * 8 + arrays.INTEGERS))
    return arrays.laid_out(rng, found) if rng.random() < 0.4 else found


def axis_of(rng, a):
    return None if rng.random() < 0.15 else int(rng.integers(-a.ndim, a.ndim))


def length_of(a, axis):
    return a.size if axis is None else a.shape[axis]


def some(rng, **choices):
    return {name: pick(rng, values) for name, values in choices.items() if rng.random() < 0.3}


def sort_call(rng):
    a, flags = items(rng), [False, True, None]
    options = some(rng, kind=[None, "stable", "quicksort"], stable=flags, descending=flags)
    return pick(rng, ["sort", "argsort"]), {"a": a, "axis": axis_of(rng, a)}, options


def partition_call(rng):
    a = items(rng, has_strings=False)
    axis = axis_of(rng, a)
    kth = indices(rng, 3, -length_of(a, axis), length_of(a, axis))
    kth = kth.astype("i8") if kth.dtype.kind == "u" else kth
    kth = pick(rng, [kth, kth.tolist(), kth[0], int(kth[0])])
    options = some(rng, kind=["introselect"], descending=[False, True, None])
    return pick(rng, ["partition", "argpartition"]), {"a": a, "kth": kth, "axis": axis}, options


def lexsort_call(rng):
    a = items(rng, has_strings=False)
    keys = [a, *(items(rng, a.shape, has_strings=False) for _ in range(rng.integers(3)))]
    return "lexsort", {"keys": pick(rng, [keys, tuple(keys), a]), "axis": axis_of(rng, a)}, {}


def unique_call(rng):
    a, flags = items(rng), [False, True]
    given = {f"return_{name}": pick(rng, flags) for name in ("index", "inverse", "counts")}
    axis = pick(rng, [None, axis_of(rng, a)])
    return "unique", {"ar": a, **given, "axis": axis}, some(rng, equal_nan=flags, sorted=[True])


def searchsorted_call(rng):
    dtypes = [d for d in (*NUMERIC, *TIMES) if d.kind != "V"]
    a = items(rng, (int(rng.integers(200)),), dtypes)
    is_text = a.dtype.kind in "SUT"
    v = items(rng, None, dtypes if is_text else pick(rng, [[a.dtype], dtypes]), is_text)
    v = a[::-1] if rng.random() < (0.8 if is_text else 0.2) else v
    order = a.argsort(stable=True)
    a, options = pick(rng, [(a[order], {}), (a[order], {}), (a, {"sorter": order})])
    return "searchsorted", {"a": a, "v": v, "side": pick(rng, ["left", "right"])}, options


def quantile_call(rng):
    a = items(rng, None, [*NUMERIC, *NUMERIC[-2:] * 5, TIMES[1]], False)
    if a.dtype.kind == "f" and a.flags.writeable and rng.random() < 0.3:
        a[rng.random(a.shape) < rng.random() ** 3] = np.nan
    axes = tuple(rng.permutation(a.ndim)[: rng.integers(a.ndim) + 1].tolist())
    name, axis = pick(rng, ["median", "quantile", "percentile"]), axis_of(rng, a)
    given = {"a": a, "q": None, "axis": axes if rng.random() < 0.2 else axis}
    options = some(rng, keepdims=[False, True])
    if name == "median":
        del given["q"]
    else:
        q = pick(rng, [rng.random(3), np.array([0, 0.5, 1]), np.array([1, 0])])
        q = q * (100 if name == "percentile" else 1)
        given["q"] = pick(rng, [q, q.tolist(), q[1], q[1].item(), q.astype("f4"), q[None]])
        options["method"] = pick(rng, METHODS)
    return pick(rng, ["", "nan"]) + name, given, options


def take_call(rng):
    a = items(rng)
    axis = axis_of(rng, a)
    chosen = indices(rng, arrays.shape(rng, 40), -length_of(a, axis), length_of(a, axis))
    # NumPy wraps an index by steps of the length, so a huge one takes years.
    modes = ["raise", "clip", *["wrap"] * (chosen.dtype.kind == "i" and a.size > 0)]
    return "take", {"a": a, "indices": chosen, "axis": axis}, some(rng, mode=modes)


def along_call(rng):
    a = items(rng, has_strings=False)
    axis = int(rng.integers(-a.ndim, a.ndim))
    shape = [size if rng.random() < 0.95 else 1 for size in a.shape]
    shape[axis] = int(rng.integers(1, 9))
    given = {"arr": a, "indices": indices(rng, shape, -a.shape[axis], a.shape[axis])}
    if rng.random() < 0.5:
        return "take_along_axis", given | {"axis": axis}, {}
    values = pick(rng, [items(rng, shape, [a.dtype.newbyteorder("=")], False), 1, 300, -2.5])
    return "put_along_axis", given | {"values": values, "axis": axis}, {}


def copy_call(rng):
    a = items(rng, arrays.shape(rng, 200, 1))
    axis = axis_of(rng, a)
    counts = pick(rng, [int(rng.integers(4)), rng.integers(0, 3, length_of(a, axis))])
    counts = counts - 1 if rng.random() < 0.1 else counts
    reps = tuple(rng.integers(0 if rng.random() < 0.1 else 1, 3, rng.integers(4)).tolist())
    calls = [
        ("repeat", {"a": a, "repeats": counts, "axis": axis}, {}),
        ("tile", {"A": a, "reps": pick(rng, [reps, 3])}, {}),
        ("ascontiguousarray", {"a": a}, some(rng, dtype=[a.dtype, a.dtype.type, "c16"])),
    ]
    return pick(rng, calls)


def counting_call(rng):
    a = items(rng)
    if rng.random() < 0.6:
        given = {"a": a, "axis": axis_of(rng, a)}
        return pick(rng, ["argmin", "argmax"]), given, some(rng, keepdims=[False, True])
    x = indices(rng, a.size, 0, 100) if rng.random() < 0.9 else rng.random(a.size) < 0.5
    x = x.astype("i2") if x.dtype.kind == "u" and x.itemsize > 2 else x
    return "bincount", {"x": x}, some(rng, minlength=[0, 300], weights=[rng.random(a.size)])


CALLS = [
    *(sort_call, partition_call, lexsort_call, unique_call, searchsorted_call, quantile_call),
    *(take_call, along_call, copy_call, counting_call),
]


def spoil(rng, name, given, options):
    """Now and then, an argument becomes something that NumPy refuses or treats specially."""
    first = next(iter(given))
    if rng.random() < 0.05 and isinstance(given[first], np.ndarray):
        given[first] = given[first].view(Subclass)
    chosen = pick(rng, [given, options])
    if rng.random() < 0.15 and (keys := [key for key in chosen if key != first]):
        key = pick(rng, keys)
        if key not in ("mode", "sorted", "sorter"):
            chosen[key] = pick(rng, ODD_ARGUMENTS)
    if rng.random() < 0.02:
        options[pick(rng, ["unknown", "order", "out"])] = None


def canonical(name, result, a, given, options):
    """Leaves out what NumPy does not specify."""
    axis, is_sort = given.get("axis", -1), name.endswith("sort")
    if name == "unique" and isinstance(result, tuple) and not options.get("equal_nan", True):
        return [result[0], *map(np.sort, result[1:])] if a.dtype.kind in "biuSU" else result[:1]
    if (not is_sort and not name.endswith("partition")) or name == "lexsort":
        return result if isinstance(result, tuple) else [result]
    if is_sort and (options.get("stable") is True or options.get("kind") == "stable"):
        return [result]
    if axis is None:
        a, axis = a.ravel(), 0
    values = np.take_along_axis(a, result, int(axis)) if name.startswith("arg") else result
    if is_sort:
        return [values]
    places = np.unique(np.asarray(given["kth"], int).ravel() % max(a.shape[axis], 1))
    parts = np.split(values, np.stack([places, places + 1], 1).ravel(), axis)
    return [np.sort(part, axis, stable=True) for part in parts]


def outline(result):
    if isinstance(result, tuple):
        return [outline(part) for part in result]
    if not isinstance(result, np.ndarray):
        return type(result)
    steps = [step for step, size in zip(result.strides, result.shape, strict=True) if size > 1]
    return type(result), result.dtype, result.shape, result.size and steps, result.flags.writeable


def holds_a_signalling_nan(a):
    if not isinstance(a, np.ndarray) or a.dtype.kind != "f" or a.itemsize > 8:
        return False
    nans = a[np.isnan(a)].view(a.dtype.str.replace("f", "u"))
    quiet_bit = 1 << np.finfo(a.dtype).nmant - 1
    return not (nans & quiet_bit).all()


def observe(make, seed, switch):
    """What must be equal, and the arrays whose values must be."""
    rng = np.random.default_rng(seed)
    name, given, options = make(rng)
    spoil(rng, name, given, options)
    first = next(iter(given.values()))
    before = np.array(first) if isinstance(first, np.ndarray) else None
    by_position = int(rng.integers(len(given) + 1)) if rng.random() < 0.5 else len(given)
    arguments, function = list(given.values())[:by_position], getattr(np, name)
    is_method = by_position and hasattr(np.ndarray, name) and rng.random() < 0.5
    if is_method:
        function = getattr(arguments.pop(0), name)
    keywords = dict(list(given.items())[by_position:]) | options
    with warnings.catch_warnings(record=True) as caught, np.errstate(all="warn", under="ignore"):
        warnings.simplefilter("always")
        if any(map(holds_a_signalling_nan, given.values())):
            # NumPy's warnings then depend on the CPU, and on which NaN a partition puts where.
            warnings.filterwarnings("ignore", "invalid value encountered")
        try:
            with switch():
                result = function(*arguments, **keywords)
        except Exception as error:
            return [name, type(error), str(error)], []
    facts = [name, outline(result), [(each.category, str(each.message)) for each in caught]]
    if result is None:
        result = first
    elif before is not None and before.dtype.kind != "T":
        assert before.tobytes() == first.tobytes()
    return facts, canonical(name, result, before, given, options)


def switched():
    handle = sw.accelerate(min_items=0)
    handle.served = served
    return handle


def the_switch_changes_nothing(rng, most):
    for make in CALLS:
        seed = rng.integers(2**63)
        expected, expected_values = observe(make, seed, nullcontext)
        facts, values = observe(make, seed, switched)
        assert facts == expected, (facts, expected)
        for ours, numpys in zip(values, expected_values, strict=True):
            ours, numpys = np.asarray(ours), np.asarray(numpys)
            is_same = (ours == numpys) | (ours != ours) & (numpys != numpys)
            assert is_same.all() or ours.tolist() == numpys.tolist(), (facts, ours, numpys)


PROPERTIES = [the_switch_changes_nothing]
