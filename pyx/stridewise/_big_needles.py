"""Exact searches for Python ints that no dtype holds, or that a float would round."""

import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

LARGEST_EXACT = 2**53  # float64 holds every integer up to this
LARGEST_FLOAT = int(sys.float_info.max)


def float_beside(number: int, upwards: bool) -> float:
    """The nearest float on one side of `number`, or the one that equals it."""
    near = float(max(-LARGEST_FLOAT, min(number, LARGEST_FLOAT)))
    if near < number if upwards else near > number:
        return math.nextafter(near, math.inf if upwards else -math.inf)
    return near


def search(
    searchsorted: Callable[..., Any], a: Array, v: Any, needles: Array, side: str, sorter: Any
) -> Array | None:
    """Returns None unless `v` is all ints, and its array `needles` may not stand for them."""
    if needles.dtype.kind != "O" and (abs(needles.astype(float)) < LARGEST_EXACT).all():
        return None
    numbers = np.array(v, object).ravel()
    if not all(isinstance(number, int) for number in numbers):
        return None
    if a.dtype.kind in "biu":
        wide = np.iinfo(np.int64 if a.dtype.kind == "i" else np.uint64)
        places = searchsorted(a, numbers.clip(wide.min, wide.max).astype(wide.dtype), side, sorter)
        places[numbers < wide.min], places[numbers > wide.max] = 0, len(a)
    else:
        # An item is less than a number if it is less than the next float up, and likewise down.
        floats = np.array([float_beside(number, side == "left") for number in numbers])
        places = searchsorted(a, floats, side, sorter)
    return np.reshape(places, needles.shape)
