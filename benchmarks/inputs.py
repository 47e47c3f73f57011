"""Makes the inputs of a case from their description, such as "f8 (500, 4000) below 12; i8 5M".

Each input is a Python number, or a dtype and a shape followed by any of the words in
`DISTRIBUTIONS` and `LAYOUTS`, each with its numbers. Without such words, floats are standard
normal, integers take their full range, and the array is C-contiguous.
"""

import ast
import math
import re
from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]

URL_PREFIX = b"https://www.example.com/catalogue/items/"


def dtype_named(name: str) -> np.dtype[Any]:
    return np.dtype(ml_dtypes.bfloat16 if name == "bf2" else name)


def random_words(rng: Generator, count: int) -> Array:
    """Words of 4 to 11 small letters."""
    letters = rng.integers(ord("a"), ord("z") + 1, (count, 11), "u1")
    letters[np.arange(11) >= rng.integers(4, 12, (count, 1))] = 0
    return letters.view("S11").ravel()


def random_items(rng: Generator, shape: Shape, dtype: np.dtype[Any]) -> Array:
    if dtype.kind in "SUT":
        return random_words(rng, math.prod(shape)).astype(dtype).reshape(shape)
    if dtype.kind == "b":
        return rng.integers(0, 2, shape, dtype)
    if dtype.kind in "iu":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    return rng.standard_normal(shape, "f8" if dtype == "f8" else "f4").astype(dtype, copy=False)


def drawn_from(rng: Generator, a: Array, values: Array) -> Array:
    return values.astype(a.dtype)[rng.integers(0, len(values), a.shape)]


def rarely(rng: Generator, a: Array, values: Any) -> Array:
    """Replaces one item in a hundred."""
    return np.where(rng.random(a.shape, "f4") < 0.01, values, a)


def capped(a: Array, values: Array) -> Array:
    return np.minimum(values, 60000 if a.itemsize <= 2 else 2**30 if a.itemsize == 4 else 2**62)


def low_bits(rng: Generator, a: Array, bits: int) -> Array:
    unsigned = np.dtype(f"u{a.itemsize}")
    noise = rng.integers(0, 2**bits, a.shape).astype(unsigned)
    return np.asarray(a.ravel()[:1].view(unsigned)[0] ^ noise).view(a.dtype)


def packed(rng: Generator, a: Array) -> Array:
    counter = np.arange(a.size).reshape(a.shape) % 4096
    return rng.integers(0, 16, a.shape) << 56 | rng.integers(0, 100, a.shape) << 48 | counter


def in_runs(a: Array, ends: Any) -> Array:
    return np.concatenate([np.sort(part) for part in np.array_split(a, ends, -1)], -1)


# Each takes the generator, the items so far, and the numbers that follow the word.
DISTRIBUTIONS: dict[str, Callable[..., Array]] = {
    "below": lambda rng, a, n: rng.integers(0, n, a.shape),
    "step": lambda rng, a, n, step: rng.integers(0, n, a.shape) * step,
    "prices": lambda rng, a, n: rng.integers(0, n, a.shape) * 0.01,
    "distinct": lambda rng, a, n: drawn_from(rng, a, random_items(rng, (n,), a.dtype)),
    "clusters": lambda rng, a, n: (
        drawn_from(rng, a, random_items(rng, (n,), a.dtype)) + rng.normal(0, 1e-7, a.shape)
    ),
    "words": lambda rng, a, n: drawn_from(rng, a, random_words(rng, n)),
    "urls": lambda rng, a, n: drawn_from(rng, a, np.char.add(URL_PREFIX, random_words(rng, n))),
    "packed": packed,
    "zipf": lambda rng, a: capped(a, np.asarray(rng.zipf(1.3, a.shape))),
    "lognormal": lambda rng, a: capped(a, np.asarray(rng.lognormal(0, 3, a.shape))),
    "low_bits": low_bits,
    "outliers": lambda rng, a: rarely(rng, low_bits(rng, a, 30), a),
    "positive": lambda rng, a: abs(a) + 0.5 if a.dtype.kind in "fV" else a % 7 + 1,
    "zeros": lambda rng, a, percent: np.where(rng.random(a.shape, "f4") < percent / 100, 0, a),
    "nan": lambda rng, a: rarely(rng, a, a.dtype.type(np.nan if a.dtype.kind in "fV" else 0)),
    "sorted": lambda rng, a: np.sort(a),
    "reversed": lambda rng, a: np.sort(a)[..., ::-1],
    "nearly_sorted": lambda rng, a: rarely(rng, np.sort(a), a),
    "appended": lambda rng, a, n: np.concatenate([np.sort(a[..., :-n]), a[..., -n:]], -1),
    "runs": lambda rng, a, n: in_runs(a, n),
    "permutation": lambda rng, a, axis: rng.random(a.shape, "f4").argsort(axis),
}


def permuted(rng: Generator, a: Array) -> Array:
    order = rng.permutation(a.ndim)
    return a.transpose(order).copy().transpose(order.argsort())


# These keep the shape. Their number is an axis.
LAYOUTS: dict[str, Callable[..., Array]] = {
    "fortran": lambda rng, a: np.asfortranarray(a),
    "permuted": permuted,
    "stepped": lambda rng, a, axis: a.repeat(2, axis)[(slice(None),) * axis + (np.s_[::2],)],
    "flipped": lambda rng, a, axis: np.flip(np.flip(a, axis).copy(), axis),
    "broadcast": lambda rng, a, axis: np.broadcast_to(a.take([0], axis), a.shape),
}


def literal(text: str) -> Any:
    return ast.literal_eval(re.sub(r"(?<=\d)M", "000000", text))


def parse(description: str) -> tuple[str, Shape, str] | None:
    """The dtype, the shape and the words of an array. None stands for a Python number."""
    found = re.fullmatch(r"\s*([^\s\d-]\S*) (\(.*?\)|\w+)(.*)", description)
    if not found:
        return None
    shape = literal(found[2])
    return found[1], shape if isinstance(shape, tuple) else (shape,), found[3]


def make(rng: Generator, description: str) -> Any:
    parsed = parse(description)
    if parsed is None:
        return literal(description.strip())
    name, shape, words = parsed
    a = np.asarray(random_items(rng, shape, dtype_named(name)))
    for word, text in re.findall(r"([a-z_]+)([-\dM ]*)", words):
        numbers = map(literal, text.split())
        if word in LAYOUTS:
            a = LAYOUTS[word](rng, a, *numbers)
        else:
            a = np.asarray(DISTRIBUTIONS[word](rng, a, *numbers)).astype(a.dtype, "C", copy=False)
    return a
