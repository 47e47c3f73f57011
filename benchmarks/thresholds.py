"""For each call that the switch covers, the gain at each size, and the cost of passing it on."""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import stridewise as sw
from stridewise._switch import ROUTES

SIZES = [4**power for power in range(4, 11)]
# Small calls take turns among inputs, so that the branch predictor cannot learn one.
ITEMS_PER_ROUND = 2**16

# Each call gets an array, as many indices into it, and a sorted array.
CALLS: dict[str, Callable[[Any, Any, Any], Any]] = {
    "sort": lambda a, i, s: np.sort(a),
    "ndarray.sort": lambda a, i, s: a.copy().sort(),
    "ndarray.argsort": lambda a, i, s: a.argsort(),
    "lexsort": lambda a, i, s: np.lexsort((a, i)),
    "unique": lambda a, i, s: np.unique(a),
    "ndarray.searchsorted": lambda a, i, s: s.searchsorted(a),
    "partition": lambda a, i, s: np.partition(a, len(a) // 2),
    "ndarray.partition": lambda a, i, s: a.copy().partition(len(a) // 2),
    "ndarray.argpartition": lambda a, i, s: a.argpartition(len(a) // 2),
    "median": lambda a, i, s: np.median(a),
    "nanmedian": lambda a, i, s: np.nanmedian(a),
    "quantile": lambda a, i, s: np.quantile(a, 0.9),
    "ndarray.take": lambda a, i, s: a.take(i),
    "take_along_axis": lambda a, i, s: np.take_along_axis(a, i, 0),
    "put_along_axis": lambda a, i, s: np.put_along_axis(a.copy(), i, a, 0),
    "bincount": lambda a, i, s: np.bincount(i),
    "tile": lambda a, i, s: np.tile(a[: len(a) // 4], 4),
    "ndarray.repeat": lambda a, i, s: a[: len(a) // 4].repeat(4),
    "ascontiguousarray": lambda a, i, s: np.ascontiguousarray(a.reshape(4, -1).T),
    "ndarray.argmax": lambda a, i, s: a.argmax(),
}


def make_inputs(size: int, dtype: str, count: int) -> list[tuple[Any, ...]]:
    rng = np.random.default_rng(size)
    arrays = (rng.standard_normal((count, size)) * size).astype(dtype)
    return [(a, rng.integers(0, size, size), np.sort(a)) for a in arrays]


def compare(call: Any, inputs: list[tuple[Any, ...]], min_items: int | None) -> tuple[float, float]:
    """The time of a call without the switch and with it. The two take turns."""

    def seconds() -> float:
        start = time.perf_counter()
        for arguments in inputs:
            call(*arguments)
        return (time.perf_counter() - start) / len(inputs)

    before, after = [], []
    for _ in range(3):
        before += seconds(), seconds()
        with sw.accelerate(min_items=min_items):
            after += seconds(), seconds()
    return min(before), min(after)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dtype", default="float64")
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    parser.add_argument("--only", nargs="+", choices=CALLS, default=list(CALLS))
    options = parser.parse_args()
    inputs = [make_inputs(n, options.dtype, max(ITEMS_PER_ROUND // n, 1)) for n in options.sizes]
    tiny = make_inputs(4, options.dtype, 1) * 1000
    print(f"{'':22}{'least':>8}{'passing':>10}", *(f"{size:8}" for size in options.sizes))
    for route in ROUTES:
        if route.path in options.only:
            before, after = compare(CALLS[route.path], tiny, None)
            gains = (np.divide(*compare(CALLS[route.path], each, 0)) for each in inputs)
            print(
                f"{route.path:22}{route.default_least:8}{(after - before) * 1e9:7.0f} ns",
                *(f"{gain:7.2f}x" for gain in gains),
            )


if __name__ == "__main__":
    main()
