"""Races float32 argsort against Highway's vqsort, core for core: python -m benchmarks.vqsort PREFIX

PREFIX is where Highway is installed, such as a conda environment with `libhwy`. vqsort writes to a
ready array, so it pays for no allocation.
"""

import ctypes
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import stridewise as sw

from benchmarks.cases import Case
from benchmarks.inputs import Array
from benchmarks.libraries import our_call
from benchmarks.timing import median_seconds

SHAPES = ["10000", "100000", "1M", "10M", "(32768, 64)", "(2048, 1024)", "(32, 50257)"]


def link(prefix: str) -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(__file__).with_suffix(".cpp"), f"{folder}/vqsort.so"
        flags = ["-O3", "-march=native", "-shared", "-fPIC", f"-I{prefix}/include"]
        libraries = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lhwy_contrib", "-lhwy"]
        compiler = os.environ.get("CXX", "c++").split()
        subprocess.run([*compiler, *flags, source, *libraries, "-o", library], check=True)
        return ctypes.CDLL(library)


def race(highway: ctypes.CDLL, shape: str) -> tuple[float, float]:
    """The times of vqsort and of stridewise."""
    call, turns = our_call(Case("argsort", f"f4 {shape}", -1))
    first: Array = turns[0][1]
    words, count = np.empty(first.shape, np.int64), first.shape[-1]
    sizes = ctypes.c_size_t(first.size // count), ctypes.c_size_t(count)
    given = [
        (words.ctypes.data_as(ctypes.c_void_p), ctypes.c_void_p(a.ctypes.data), *sizes)
        for _, a, _ in turns
    ]
    highway.argsort_rows(*given[0])
    assert np.array_equal(np.take_along_axis(first, words, -1), np.sort(first))
    return median_seconds(highway.argsort_rows, given), median_seconds(call, turns)


if __name__ == "__main__":
    sw.set_num_threads(1)
    linked, ratios = link(sys.argv[1]), []
    print(f"{'':16}{'vqsort':>12}{'stridewise':>12}")
    for each in SHAPES:
        theirs, ours = race(linked, each)
        ratios.append(theirs / ours)
        print(f"{each:16}{theirs * 1e3:9.3f} ms{ours * 1e3:9.3f} ms{ratios[-1]:8.2f}x")
    print(f"geometric mean {geometric_mean(ratios):.2f}x")
