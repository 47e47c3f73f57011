"""What this process may use. It is read before the extension, and with it OpenMP, is loaded."""

import math
import os
from collections.abc import Iterator

MOST_THREADS = 1024
MOST_KEPT_BYTES = 512 << 20
KEPT_SHARE_DIVISOR = 16
# PF_FORKNOEXEC, in the ninth field of /proc/self/stat.
FORKED_WITHOUT_EXEC = 0x40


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


def inherited_openmp() -> bool:
    """Whether libgomp may be waiting for workers that stayed behind in a parent process."""
    fields = read("/proc/self/stat").rpartition(")")[2].split()
    forked = bool(fields) and int(fields[6]) & FORKED_WITHOUT_EXEC
    return bool(forked) and "libgomp" in read("/proc/self/maps")


DEFAULT_THREAD_LIMIT = MOST_THREADS if os.environ.get("OMP_NUM_THREADS") else cpu_quota()
THREADS_USABLE = not inherited_openmp()
