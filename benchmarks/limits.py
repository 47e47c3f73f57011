"""Measures how fast this machine writes, copies and reads memory: python -m benchmarks.limits"""

import ctypes
import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.inputs import Array
from benchmarks.timing import median_seconds

BYTES = 128 << 20
ALIGNMENT = 4096


def buffer() -> Array:
    memory = np.empty(BYTES + ALIGNMENT, "u1")
    return memory[-memory.ctypes.data % ALIGNMENT :][:BYTES]


@cache
def prepare() -> tuple[ctypes.CDLL, Array, Array]:
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(__file__).with_suffix(".c"), f"{folder}/limits.so"
        flags = ["-O2", "-march=native", "-fopenmp", "-shared", "-fPIC"]
        subprocess.run(
            [*os.environ.get("CC", "cc").split(), *flags, source, "-o", library], check=True
        )
        loops = ctypes.CDLL(library)
    dst, src = buffer(), buffer()
    dst[:] = src[:] = 1
    return loops, dst, src


def measure(budget: float = 0.5) -> dict[str, float]:
    """GB/s. A copy counts its bytes once."""
    loops, dst, src = prepare()

    def speed(name: str, fresh: bool = False) -> float:
        def call() -> None:
            target = buffer() if fresh else dst
            getattr(loops, name)(target.ctypes, src.ctypes, ctypes.c_size_t(BYTES))

        return BYTES / median_seconds(call, budget=budget) / 1e9

    return {
        "write to fresh pages": speed("write_plain", fresh=True),
        "write": max(speed("write_plain"), speed("write_streaming")),
        "copy": max(speed("copy_plain"), speed("copy_streaming")),
        "read": speed("read_plain"),
    }


def least_seconds(limits: dict[str, float], read: int, written: int, fresh: bool = False) -> float:
    """The time to copy the bytes that are both read and written, and to move the rest."""
    both = min(read, written)
    seconds = (
        both / limits["copy"] + (read - both) / limits["read"] + (written - both) / limits["write"]
    )
    if fresh:
        seconds += written * (1 / limits["write to fresh pages"] - 1 / limits["write"])
    return seconds / 1e9


if __name__ == "__main__":
    for kind, gigabytes in measure().items():
        print(f"{kind}: {gigabytes:.1f} GB/s")
