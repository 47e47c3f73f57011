"""Kept memory, scratch, leaks, and running out."""

import contextlib
import gc
import itertools
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import stridewise as sw
from numpy._core.multiarray import get_handler_name
from stridewise import _core

from tests.process import on_linux, run, unless_sanitized

MIB = 1 << 20
STATUS = """
import stridewise as sw

def status(name, file="status"):
    lines = open(f"/proc/self/{file}").read().splitlines()
    return next(int(line.split()[1]) << 10 for line in lines if line.startswith(name))
"""


def kept():
    return _core.config()["kept bytes"]


def test_a_freed_result_is_reused_and_overwritten():
    sw.release_memory()
    first = sw.expand(7.0, MIB)
    address = first.ctypes.data
    del first
    assert kept() == 8 * MIB
    second = sw.top_k_grad([1.0] * 9, range(9), MIB)
    assert (second.ctypes.data, second.sum(), kept()) == (address, 9, 0)
    del second
    sw.release_memory()
    assert kept() == 0


def test_results_are_ordinary_arrays():
    result = sw.expand(1.0, MIB)
    assert result.flags.owndata and result.base is None
    result.resize(2 * MIB, refcheck=False)
    assert result.sum() == MIB
    result.resize(5, refcheck=False)
    assert result.tolist() == [1] * 5


def test_numpys_own_allocations_are_left_alone():
    before = get_handler_name()
    with pytest.raises(MemoryError):
        sw.expand(np.uint8(1), 2**60)
    assert get_handler_name(sw.expand(1, MIB)) == "stridewise"
    assert get_handler_name() == get_handler_name(np.ones(MIB)) == before


@pytest.mark.parametrize(("setting", "expected"), [("0", "0"), ("20", "16")])
def test_the_cap(setting, expected):
    code = (
        "[sw.expand(1.0, 1 << 20) for _ in range(5)]; print(sw._core.config()['kept bytes'] >> 20)"
    )
    assert run(code, STRIDEWISE_CACHE_MB=setting) == expected


def test_the_default_cap_and_a_bad_one():
    assert 0 < int(run("print(sw._core.config()['most kept bytes'])")) <= 512 * MIB
    assert "whole number" in run("", check=False, STRIDEWISE_CACHE_MB="-1")


@on_linux
@unless_sanitized
def test_kept_pages_can_be_reclaimed():
    code = """
        sw.expand(1.0, 8 << 20)
        reclaimable, before = status("LazyFree", "smaps_rollup"), status("VmRSS")
        sw.release_memory()
        print(reclaimable > 60 << 20, before - status("VmRSS") > 60 << 20)
    """
    assert run(code, STATUS, STRIDEWISE_CACHE_MB="100") == "True True"


@pytest.mark.skipif(
    not Path("/sys/kernel/mm/transparent_hugepage").exists(), reason="no huge pages"
)
@on_linux
@unless_sanitized
@pytest.mark.parametrize("setting", ["0", "1"])
def test_huge_pages_follow_numpys_switch(setting):
    code = """
        import re
        result = sw.expand(1.0, 4 << 20)
        middle = result.ctypes.data + result.nbytes // 2
        mappings = open("/proc/self/smaps").read()
        for low, high, flags in re.findall(r"(?ms)^(\\w+)-(\\w+) .*?^VmFlags:(.*?)$", mappings):
            if int(low, 16) <= middle < int(high, 16):
                print(int("hg" in flags.split()))
    """
    assert run(code, NUMPY_MADVISE_HUGEPAGE=setting) == setting


def test_in_place_arithmetic_needs_no_temporary():
    a, mean = np.ones((500, 500, 3), "f4"), np.uint8([1, 2, 3])
    tracemalloc.start()
    sw.subtract(a, mean, out=a)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < a.nbytes / 100


@on_linux
@unless_sanitized
@pytest.mark.parametrize(
    ("call", "bytes_per_item"),
    [
        ("argsort(a)", 8 + 2),
        ("argsort(a, index_dtype='i4')", 4 + 8 + 2),
        ("argsort(a[::-1])", 8 + 8),
        ("argsort(a.reshape(-1, 4), 0)", 8 + 8),
        ("sort(a)", 8),
        ("top_k(a, 100)", 0),
        ("multiply_grad(a, a, 2.0, needs=(False, True))", 0),
    ],
)
def test_peak_memory(call, bytes_per_item):
    code = f"""
        a = np.random.rand(4 << 20)
        before = status("VmRSS")
        sw.{call}
        print(status("VmHWM") - before)
    """
    # Each block may be rounded up to huge pages. Four more bytes an item would still show.
    slack = 14
    assert int(run(code, STATUS, OMP_NUM_THREADS="2")) < (4 * bytes_per_item + slack) * MIB


@on_linux
@unless_sanitized
def test_an_address_space_cap():
    code = """
        import resource
        from tests.workload import calls

        large, small = calls(sw, 4_000_000), calls(sw, 1000)
        expected = {name: call() for name, call in small.items()}
        sw._core.insist_on_teams(True)
        resource.setrlimit(resource.RLIMIT_AS, (status("VmSize") + (2 << 20), -1))
        for name, call in large.items():
            try:
                call()
                print(name, "fitted")
            except MemoryError:
                assert small[name]().tobytes() == expected[name].tobytes()
    """
    assert run(code, STATUS, MALLOC_MMAP_THRESHOLD_="65536") == ""


@on_linux
@unless_sanitized
def test_kept_memory_is_dropped_before_giving_up():
    code = """
        import resource
        sw.expand(1.0, 8 << 20)
        resource.setrlimit(resource.RLIMIT_AS, (status("VmSize") + (30 << 20), -1))
        print(sw.expand(1.0, 10 << 20).size >> 20)
    """
    assert run(code, STATUS, STRIDEWISE_CACHE_MB="100") == "10"


@on_linux
@unless_sanitized
def test_nothing_leaks():
    a, counts, out = np.ones((4, 3), "f4"), np.array([1, 2, 0, 1]), np.ones((4, 3), "f4")
    calls = [
        *(
            lambda: sw.tile(a, (2, 1)),
            lambda: sw.repeat(a, counts, 0),
            lambda: sw.top_k(a, 1, axis=0),
        ),
        *(
            lambda: sw.add(a, 1.5, out, dtype="f4"),
            lambda: sw.sum(a),
            lambda: sw.power_grad(a, a, 2.0),
        ),
        *(
            lambda: sw.repeat(a, -counts, 0),
            lambda: sw.expand(a, (5, 3)),
            lambda: sw.remainder(counts, counts),
        ),
        lambda: sw.argsort_grad(counts, counts + 3),
    ]

    def usage_after(rounds):
        for call in itertools.islice(itertools.cycle(calls), rounds * len(calls)):
            with contextlib.suppress(ValueError, ZeroDivisionError, IndexError):
                call()
        gc.collect()
        references = [sys.getrefcount(item) for item in (a, counts, out, a.dtype, counts.dtype)]
        with open("/proc/self/statm") as file:
            return references, sys.getallocatedblocks(), int(file.read().split()[1])

    before, midway, after = usage_after(500), usage_after(5000), usage_after(5000)
    assert after[0] == before[0]
    assert after[1] - before[1] < 100
    # The system may fill out a huge page at any moment, but a leak shows in both halves.
    assert min(midway[2] - before[2], after[2] - midway[2]) < 50
