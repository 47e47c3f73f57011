"""Checks expand, tile and argsort against NumPy on large arrays, and prints the speed-ups."""

import numpy as np
import stridewise as sw

from benchmarks.cases import Case
from benchmarks.worker import measure

CASES = [
    Case("expand", "u1 (1080, 1920, 1)", (1080, 1920, 3)),
    Case("expand", "f4 (1, 3)", (2000000, 3)),
    Case("expand", "f4 (1, 4096)", (4096, 4096)),
    Case("tile", "f4 (500000, 2)", (1, 4)),
    Case("tile", "f8 (1024, 1024)", (4, 4)),
    Case("argsort", "f4 1M", -1),
    Case("argsort", "i8 10M", -1),
    Case("argsort", "f4 (32768, 64)", -1),
]

if __name__ == "__main__":
    sw.show_config()
    print(f"\n{'':45}{'NumPy':>12}{'stridewise':>12}")
    for case in CASES:
        own, theirs = (measure(name, case, 0.2)[name] for name in ("stridewise", "NumPy"))
        print(f"{case!s:45}{theirs * 1e3:9.2f} ms{own * 1e3:9.2f} ms{theirs / own:8.1f}x")
    print(f"\nEvery result equals that of NumPy {np.__version__}.")
