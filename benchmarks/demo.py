"""Checks expand, tile and argsort against NumPy on large arrays, and prints the speed-ups."""

import numpy as np
import stridewise as sw

from benchmarks import idioms
from benchmarks.cases import Case, inputs
from benchmarks.timing import median_seconds
from benchmarks.worker import verify

CASES = [
    Case("expand", "u1", (1080, 1920, 1), (1080, 1920, 3)),
    Case("expand", "f4", (1, 3), (2000000, 3)),
    Case("expand", "f4", (1, 4096), (4096, 4096)),
    Case("tile", "f4", (500000, 2), (1, 4)),
    Case("tile", "f8", (1024, 1024), (4, 4)),
    Case("argsort", "f4", (1000000,), -1),
    Case("argsort", "i8", (10000000,), -1),
    Case("argsort", "f4", (32768, 64), -1),
]

if __name__ == "__main__":
    sw.show_config()
    print(f"\n{'':45}{'NumPy':>12}{'stridewise':>12}")
    for case in CASES:
        arguments, ours = inputs(case), idioms.stridewise(case)
        verify(case, arguments[0], ours(*arguments[0]))
        theirs, own = (median_seconds(call, arguments) for call in (idioms.numpy(case), ours))
        print(f"{case!s:45}{theirs * 1e3:9.2f} ms{own * 1e3:9.2f} ms{theirs / own:8.1f}x")
    print(f"\nEvery result equals that of NumPy {np.__version__}.")
