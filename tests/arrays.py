"""Random arrays: every dtype, layout and kind of value that the library takes."""

import ctypes
import math
import mmap

import ml_dtypes
import numpy as np

from tests.reference import is_float

INTEGERS = [np.dtype(name) for name in ("i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8")]
FLOATS = [np.dtype(name) for name in ("f2", ml_dtypes.bfloat16, "f4", "f8")]
NUMERIC = [np.dtype(bool), *INTEGERS, *FLOATS]
TIMES = [np.dtype("M8[s]"), np.dtype("m8[ms]")]
OPAQUE = [np.dtype(name) for name in ("c8", "c16", "S3", "U5", "V70", "i2,f4")]
DISTRIBUTIONS = [
    *("normal", "bits", "special", "few", "constant", "sorted", "reversed", "nearly sorted"),
    *(
        "zipf",
        "lognormal",
        "outliers",
        "low bits",
        "clusters",
        "pairs",
        "appended",
        "prices",
        "steps",
    ),
]
PROT_NONE = 0
libc = ctypes.CDLL(None)


def pick(rng, options):
    return options[rng.integers(len(options))]


def shape(rng, most_items, least_rank=0):
    """Sizes of every magnitude, often just beside a power of two."""
    budget = most_items ** rng.uniform(0.3, 1)
    sizes = []
    for left in range(max(least_rank, pick(rng, [0, 1, 1, 2, 2, 2, 3, 3, 4, 5, 8])), 0, -1):
        size = int(budget if left == 1 else budget ** rng.uniform(0, 1.6 / left))
        if rng.random() < 0.3:
            size = 2 ** int(math.log2(max(size, 1))) + int(rng.integers(-1, 2))
        size = 0 if rng.random() < 0.01 else max(size, 1)
        sizes.append(size)
        budget = max(budget / max(size, 1), 1)
    return tuple(int(size) for size in rng.permutation(sizes))


def raw(rng, count, dtype):
    if dtype.kind == "b":
        return rng.random(count) < 0.5
    if dtype.kind == "U":
        return rng.integers(0, 10**5, count).astype(dtype)
    return np.frombuffer(rng.bytes(count * dtype.itemsize), dtype).copy()


def specials(dtype):
    if not is_float(dtype):
        info = np.iinfo(dtype)
        return np.array(
            [info.min, info.min + 1, info.max, info.max - 1, 0, 1, 2, -1 % info.max], dtype
        )
    info = ml_dtypes.finfo(dtype)
    sizes = np.array(
        [0, 0.5, 1, 2, 3, np.inf, np.nan, info.max, info.tiny, info.smallest_subnormal]
    )
    return np.concatenate([sizes, -sizes]).astype(dtype)


def values(rng, count, dtype, distribution=None):
    distribution = distribution or pick(rng, DISTRIBUTIONS)
    if dtype.kind in "mM":
        return values(rng, count, np.dtype("i8"), distribution).view(dtype)
    if distribution == "bits" or dtype not in NUMERIC[1:] or not count:
        return raw(rng, count, dtype)

    def near(centres, spread):
        bits = centres.view(f"u{dtype.itemsize}")
        return (bits + rng.integers(0, spread, count).astype(bits.dtype)).view(dtype)

    scale = 1 if is_float(dtype) else 2.0 ** rng.integers(2, 8 * dtype.itemsize - 3)
    with np.errstate(all="ignore"):
        normal = rng.standard_normal(count) * scale
        normal = (abs(normal) if dtype.kind == "u" else normal).astype(dtype)
        rare = rng.random(count) < pick(rng, [0.002, 0.05, 0.6])
        match distribution:
            case "special":
                return np.where(rare, rng.choice(specials(dtype), count), normal)
            case "few":
                return rng.choice(normal[: pick(rng, [2, 10, 300, 900])], count)
            case "constant":
                return normal[:1].repeat(count)
            case "sorted":
                return np.sort(normal)
            case "reversed":
                return np.sort(normal)[::-1].copy()
            case "nearly sorted":
                return np.where(rare, normal, np.sort(normal))
            case "appended":
                head, tail = (
                    int((count / 20) ** rng.random()) * int(rng.integers(2)) for _ in "ht"
                )
                run = np.sort(normal[head : count - tail])[:: pick(rng, [1, -1])]
                return np.concatenate([normal[:head], run, normal[count - tail :]])[:count]
            case "prices":
                return (rng.integers(0, pick(rng, [300, 5000, 10**5]), count) * 0.01).astype(dtype)
            case "steps":
                return (rng.integers(0, 600, count) * pick(rng, [832040, 10**8])).astype(dtype)
            case "zipf":
                return rng.zipf(1.3, count).astype(dtype)
            case "lognormal":
                return rng.lognormal(0, 4, count).astype(dtype)
            case "outliers":
                return np.where(
                    rng.random(count) < 0.01, raw(rng, count, dtype), near(normal[:1], 10**6)
                )
            case "low bits":
                return near(normal[:1], 2 ** rng.integers(1, 14))
            case "clusters":
                return near(rng.choice(raw(rng, pick(rng, [3, 5, 50]), dtype), count), 2**12)
            case "pairs":
                return near(rng.choice(normal[: count // 2 + 1], count), 2)
    return normal


def guarded(size, at_end):
    """Bytes that start just after a page that cannot be touched, or end just before one."""
    page = mmap.PAGESIZE
    span = -(-size // page) * page
    memory = np.frombuffer(mmap.mmap(-1, span + 2 * page), "u1")
    for offset in (0, page + span):
        assert libc.mprotect(ctypes.c_void_p(memory.ctypes.data + offset), page, PROT_NONE) == 0
    start = page + (span - size if at_end else 0)
    return memory[start : start + size]


def empty(rng, shape, dtype):
    """An array in a random layout, whose lowest or highest byte may border a protected page."""
    rank = len(shape)
    order = rng.permutation(rank) if rng.random() < 0.35 else range(rank)[::-1]
    is_plain = rng.random() < 0.55
    strides, reach, first, stride = [0] * rank, 0, 0, dtype.itemsize
    for axis in order:
        step = 1 if is_plain or stride > 1 << 22 else pick(rng, [1, 1, 1, -1, 2, -2, 3])
        strides[axis] = stride * step
        length = abs(strides[axis]) * max(shape[axis] - 1, 0)
        reach += length
        first += length if step < 0 else 0
        padding = 0 if is_plain else pick(rng, [0, 0, 0, 1, dtype.itemsize])
        stride = abs(strides[axis]) * max(shape[axis], 1) + padding
    size = reach + dtype.itemsize
    if rng.random() < 0.5:
        memory = guarded(size, at_end=rng.random() < 0.7)
    else:
        offset = pick(rng, [0, 0, 0, 1, dtype.itemsize])
        memory = np.zeros(size + offset, "u1")[offset:]
    return np.ndarray(shape, dtype, memory, first, strides)


def maybe_swapped(rng, dtype):
    return dtype.newbyteorder() if dtype.kind in "iufmMc" and rng.random() < 0.1 else dtype


def laid_out(rng, a):
    result = empty(rng, a.shape, maybe_swapped(rng, a.dtype))
    result[...] = a
    return result


def array(rng, shape, dtype, distribution=None):
    """A read-only input, now and then with zero strides."""
    stored = shape
    if rng.random() < 0.08:
        stored = tuple(1 if rng.random() < 0.5 else size for size in shape)
    items = values(rng, math.prod(stored), dtype, distribution).reshape(stored)
    return np.broadcast_to(laid_out(rng, items), shape)
