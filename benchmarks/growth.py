"""Cost per item as inputs grow, and sorts of awkward data: python -m benchmarks.growth"""

import re
from pathlib import Path

import numpy as np
import stridewise as sw

from benchmarks.cases import Case, parts
from benchmarks.families import MODULES
from benchmarks.libraries import our_call
from benchmarks.timing import median_seconds

SIZES = [10**6, 10**7, 5 * 10**7]
ROW_LENGTHS = [2, 3, 8, 9, 64, 65, 256, 257, 1024, 4096, 4097, 50000, 2000000]
ROW_ITEMS = 2 * 10**6


COLUMNS = [
    *("sorted", "reversed", "nearly_sorted", "appended 1", "runs 2", "distinct 1", "distinct 10"),
    *("distinct 1M", "below 50000", "step 600 832040", "prices 5000", "clusters 19", "packed"),
    *("zipf", "lognormal", "outliers", "low_bits 20", "zeros 90", "nan"),
]


def growing(items: int) -> list[Case]:
    return [case for module in MODULES.values() for case in module.growing(items)]


def resident_bytes(name: str) -> int:
    return int(re.findall(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) << 10


def nanoseconds_and_scratch(case: Case, items: int) -> tuple[float, float]:
    call, arguments = our_call(case)
    sw.release_memory()
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before = resident_bytes("VmRSS")
    result_bytes = sum(np.asarray(part).nbytes for part in parts(call(*arguments[0])))
    scratch = max(0, resident_bytes("VmHWM") - before - result_bytes)
    return median_seconds(call, arguments, 0.1) / items * 1e9, scratch / items


def main() -> None:
    print(f"{'ns an item, and scratch bytes an item':44}", *(f"{size:>15,}" for size in SIZES))
    for cases in zip(*map(growing, SIZES), strict=True):
        found = map(nanoseconds_and_scratch, cases, SIZES)
        print(f"{cases[0]!s:44}", *(f"{time:9.2f} {scratch:5.1f}" for time, scratch in found))
    print("\nargsort: ns an item for random rows, and the distribution that takes longest")
    for length in ROW_LENGTHS:
        cells = []
        for dtype in ("f4", "f8", "i8"):
            rows = f"{dtype} {(ROW_ITEMS // length, length)}"
            cases = [Case("argsort", f"{rows} {words}", -1) for words in ["", *COLUMNS]]
            times = [median_seconds(*our_call(case), 0.02) for case in cases]
            worst = int(np.argmax(times))
            each, slowdown = times[0] / ROW_ITEMS * 1e9, times[worst] / times[0]
            cells.append(f"{dtype} {each:5.2f} {slowdown:4.1f}x {['random', *COLUMNS][worst]:15}")
        print(f"{length:8}", *cells)


if __name__ == "__main__":
    main()
