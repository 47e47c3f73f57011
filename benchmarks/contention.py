"""Times calls that compete for cores: python -m benchmarks.contention"""

import multiprocessing
import os
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import stridewise as sw

from benchmarks import idioms
from benchmarks.cases import Case, inputs
from benchmarks.timing import median_seconds

CASES = [
    Case("argsort", "f4", (20000,), -1),
    Case("argsort", "f4", (1000000,), -1),
    Case("multiply", "f4", (300, 1000), (1000,)),
    Case("sum", "f4", (4096, 1024), (0,)),
]
CALLERS = 8
SECONDS = 1.5
CORES = len(os.sched_getaffinity(0))


def threads_together(case: Case) -> float:
    """The time of eight callers in turn, over their time at once."""
    call, arguments = idioms.stridewise(case), inputs(case)
    calls = round(0.02 / median_seconds(call, arguments))

    def work(_: int) -> None:
        for turn in range(calls):
            call(*arguments[turn % len(arguments)])

    with ThreadPoolExecutor(CALLERS) as pool:
        together = median_seconds(lambda: list(pool.map(work, range(CALLERS))), budget=SECONDS)
    return median_seconds(lambda: list(map(work, range(CALLERS))), budget=SECONDS) / together


def calls_done(case: Case, threads: int, barrier: Any) -> int:
    sw.set_num_threads(threads)
    call, arguments, done = idioms.stridewise(case), inputs(case), 0
    barrier.wait()
    deadline = time.perf_counter() + SECONDS
    while time.perf_counter() < deadline:
        call(*arguments[done % len(arguments)])
        done += 1
    return done


def processes_together(case: Case) -> float:
    """The throughput of two processes a core with all threads, over that with one thread each."""
    context, count = multiprocessing.get_context("spawn"), 2 * CORES
    done = {1: 0, sw.get_num_threads(): 0}
    with context.Manager() as manager, context.Pool(count) as pool:
        for threads in [*done] * 2:
            done[threads] += sum(
                pool.starmap(calls_done, [(case, threads, manager.Barrier(count))] * count, 1)
            )
    return done[sw.get_num_threads()] / done[1]


if __name__ == "__main__":
    print(f"{'':40}{CALLERS} threads at once   {2 * CORES} processes")
    for each in CASES:
        print(f"{each!s:40}{threads_together(each):16.2f}x{processes_together(each):14.0%}")
