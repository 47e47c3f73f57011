"""Checks each family, and the switch, against NumPy on large arrays, and prints the speed-ups."""

import numpy as np
import stridewise as sw

from benchmarks.cases import Case
from benchmarks.inputs import Array
from benchmarks.timing import median_seconds
from benchmarks.worker import measure

CASES = [
    Case("expand", "u1 (1080, 1920, 1)", (1080, 1920, 3)),
    Case("tile", "f8 (1024, 1024)", (4, 4)),
    Case("argsort", "f4 1M", -1),
    Case("argsort", "i8 10M", -1),
    Case("argsort", "f4 (32768, 64)", -1),
    Case("unique, inverse and counts", "i8 2M below 100000"),
    Case("median", "f8 (2000, 1000)", 1),
    Case("take_along_axis", "f4 (2000, 1000); i8 (2000, 1000) below 1000", 1),
    Case("add_at", "f4 (8000, 256); i8 8000 below 8000; f4 (8000, 256)", 0),
    Case("std", "f4 (2000, 1000)", 0),
    Case("cumsum", "f4 (2000, 1000)", 1),
    Case("multiply", "f4 (1080, 1920, 3); f4 (3,)"),
]
SECONDS = 0.2


def show(name: str, theirs: float, own: float) -> None:
    print(f"{name:68}{theirs * 1e3:9.2f} ms{own * 1e3:9.2f} ms{theirs / own:8.1f}x")


def shared_ids(old: Array, new: Array) -> Array:
    """Stands for a program that has never heard of stridewise."""
    return np.concatenate(np.intersect1d(old, new, return_indices=True))


def show_the_switch() -> None:
    ids = tuple(np.random.default_rng(0).integers(1 << 22, size=(2, 1_000_000)))
    expected, theirs = shared_ids(*ids), median_seconds(shared_ids, [ids], SECONDS)
    with sw.accelerate():
        np.testing.assert_array_equal(shared_ids(*ids), expected)
        own = median_seconds(shared_ids, [ids], SECONDS)
    show("np.intersect1d, unchanged, under sw.accelerate()", theirs, own)


if __name__ == "__main__":
    sw.show_config()
    print(f"\n{'':68}{'NumPy':>12}{'stridewise':>12}")
    for case in CASES:
        own, theirs = (measure(name, case, SECONDS)[name] for name in ("stridewise", "NumPy"))
        show(str(case), theirs, own)
    show_the_switch()
    print(f"\nEvery result equals that of NumPy {np.__version__}.")
