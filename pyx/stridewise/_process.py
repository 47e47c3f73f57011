"""What this process may use: the limits of its cgroups, and the settings in its environment.

The files that are read here exist only on Linux. Where they are missing, nothing is limited.
"""

import math
import os
import re
import sys
from collections.abc import Iterator

MOST_THREADS = 1024
MOST_KEPT_BYTES = 512 << 20
KEPT_SHARE_DIVISOR = 16


def read(path: str) -> str:
    try:
        with open(path, errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def cgroup_folders(controller: str, root: str) -> Iterator[str]:
    """This process's cgroup and all above it, any of which may set a limit."""
    for line in read(f"{root}/proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            names = [name for name in path.split("/") if name]
            for depth in range(len(names) + 1):
                yield os.path.join(f"{root}/sys/fs/cgroup", controllers, *names[:depth])


def cpu_quota(root: str = "") -> int:
    cpus = MOST_THREADS
    for folder in cgroup_folders("cpu", root):
        words = read(f"{folder}/cpu.max").split() or [
            read(f"{folder}/cpu.cfs_{name}_us").strip() for name in ("quota", "period")
        ]
        if words[0].isdigit():
            cpus = min(cpus, math.ceil(int(words[0]) / int(words[1])))
    return cpus


def usable_memory(root: str = "") -> int:
    limits = [
        read(f"{folder}/{name}").strip()
        for folder in cgroup_folders("memory", root)
        for name in ("memory.max", "memory.limit_in_bytes")
    ]
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([physical, *(int(limit) for limit in limits if limit.isdigit())])


def most_kept_bytes() -> int:
    megabytes = os.environ.get("STRIDEWISE_CACHE_MB", "").strip()
    if not megabytes:
        return min(MOST_KEPT_BYTES, usable_memory() // KEPT_SHARE_DIVISOR)
    if not megabytes.isdecimal():
        raise ValueError(f"STRIDEWISE_CACHE_MB must be a whole number from 0 up, not {megabytes!r}")
    return min(int(megabytes) << 20, usable_memory())


def huge_pages_wanted() -> bool:
    """NumPy's own switch, which it reads as an integer."""
    return int(os.environ.get("NUMPY_MADVISE_HUGEPAGE", "1")) != 0


def requested_threads() -> int:
    """The first number in OMP_NUM_THREADS, or 0 if the user has not given a valid one."""
    first = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if first == "1" and "paddle" in sys.modules:
        # Importing Paddle writes this value, so it counts only if the process started with it.
        at_start = read("/proc/self/environ")
        if at_start and "OMP_NUM_THREADS=1" not in at_start.split("\0"):
            return 0
    return int(first) if first.isdecimal() else 0


def default_threads(cpus: int) -> int:
    return min(requested_threads() or min(cpus, cpu_quota()), MOST_THREADS)


def worker_stack_bytes() -> int:
    """The largest stack that an OpenMP runtime has been told to give a thread, or 0."""
    shifts = {"b": 0, "k": 10, "": 10, "m": 20, "g": 30, "t": 40}
    sizes = [0]
    for name in ("OMP_STACKSIZE", "GOMP_STACKSIZE", "KMP_STACKSIZE"):
        setting = os.environ.get(name, "").strip().lower()
        if setting and (match := re.fullmatch(r"\+?(\d+)\s*([bkmgt]?)b?", setting)):
            sizes.append(int(match[1]) << shifts[match[2]])
    return min(max(sizes), sys.maxsize)
