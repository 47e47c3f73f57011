"""Cost per item as inputs grow, and sorts of awkward data: python -m benchmarks.growth"""

import re
from pathlib import Path

import numpy as np
import stridewise as sw

from benchmarks import idioms
from benchmarks.cases import DISTRIBUTIONS, Case, inputs
from benchmarks.timing import median_seconds
from benchmarks.worker import parts

SIZES = [10**6, 10**7, 10**8]
ROW_LENGTHS = [2, 3, 8, 9, 64, 65, 256, 257, 1024, 4096, 4097, 50000, 2000000]
ROW_ITEMS = 2 * 10**6


def growing(items: int) -> list[Case]:
    return [
        Case("argsort", "f8", (items,), -1),
        Case("argsort", "i8", (items,), -1, "few"),
        Case("argsort", "f4", (items // 1000, 1000), 0),
        Case("sort", "f4", (items,), -1),
        Case("top_k", "f4", (items,), 100),
        Case("tile", "f4", (items // 8, 2), (1, 4)),
        Case("transpose", "f4", (items // 1000, 1000), (1, 0)),
        Case("multiply", "f4", (items // 4, 4), (4,)),
        Case("sum", "f4", (items // 1000, 1000), (0,)),
    ]


def resident_bytes(name: str) -> int:
    return int(re.findall(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) << 10


def nanoseconds_and_scratch(case: Case, items: int) -> tuple[float, float]:
    call, arguments = idioms.stridewise(case), inputs(case)
    sw.release_memory()
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before = resident_bytes("VmRSS")
    result_bytes = sum(part.nbytes for part in parts(call(*arguments[0])))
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
            cases = [
                Case("argsort", dtype, (ROW_ITEMS // length, length), -1, name)
                for name in DISTRIBUTIONS
            ]
            times = [median_seconds(sw.argsort, inputs(case), 0.02) for case in cases]
            worst = int(np.argmax(times))
            each, slowdown = times[0] / ROW_ITEMS * 1e9, times[worst] / times[0]
            cells.append(f"{dtype} {each:5.2f} {slowdown:4.1f}x {DISTRIBUTIONS[worst]:14}")
        print(f"{length:8}", *cells)


if __name__ == "__main__":
    main()
