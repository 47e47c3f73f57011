"""Measures what threads cost, and calls that compete for cores: python -m benchmarks.contention"""

import multiprocessing
import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import stridewise as sw

from benchmarks.cases import Case
from benchmarks.libraries import our_call
from benchmarks.timing import median_seconds

CASES = [
    Case("argsort", "f4 20000", -1),
    Case("argsort", "f4 1M", -1),
    Case("multiply", "f4 (300, 1000); f4 1000"),
    Case("sum", "f4 (4096, 1024)", (0,)),
]
CALLERS = 8
SECONDS = 1.5
THREADS = sw.get_num_threads()
# A program that calls now and then leaves this many seconds between calls.
PAUSE = 0.01


def over_one_thread(measure: Callable[[], float]) -> float:
    sw.set_num_threads(1)
    alone = measure()
    sw.set_num_threads(THREADS)
    return measure() / alone


def occasional_calls(call: Callable[[], object], count: int) -> list[float]:
    times = []
    for _ in range(count):
        time.sleep(PAUSE)
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return times


def cpu_time_of_occasional_adds() -> float:
    a = np.ones(3_000_000, "f4")

    def cpu_time() -> float:
        start = time.process_time()
        occasional_calls(lambda: sw.add(a, a), 100)
        return time.process_time() - start

    return over_one_thread(cpu_time)


def tail_beside_a_busy_process() -> float:
    a = np.random.default_rng(0).random(100_000)
    with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as busy:
        try:
            return over_one_thread(
                lambda: float(np.percentile(occasional_calls(lambda: sw.sort(a), 500), 99))
            )
        finally:
            busy.kill()


def time_of_short_sorts() -> float:
    """The worst ratio among lengths near the one from which threads are used."""

    def ratio(length: int) -> float:
        rows = [(row,) for row in np.random.default_rng(0).random((32, length))]
        return over_one_thread(lambda: median_seconds(sw.sort, rows, budget=SECONDS / 20))

    return max(map(ratio, range(8000, 20001, 2000)))


def threads_added_by_callers(callers: int = 32) -> int:
    a = np.ones(3_000_000, "f4")
    with ThreadPoolExecutor(callers) as pool:
        list(pool.map(time.sleep, [0.05] * callers))  # starts all of the pool's threads
        before = len(os.listdir("/proc/self/task"))
        for _ in range(4 * callers):
            pool.submit(sw.add, a, a).result()
        return len(os.listdir("/proc/self/task")) - before


def threads_together(case: Case) -> float:
    """The time of eight callers in turn, over their time at once."""
    call, arguments = our_call(case)
    calls = round(0.02 / median_seconds(call, arguments))

    def work(_: int) -> None:
        for turn in range(calls):
            call(*arguments[turn % len(arguments)])

    with ThreadPoolExecutor(CALLERS) as pool:
        together = median_seconds(lambda: list(pool.map(work, range(CALLERS))), budget=SECONDS)
    return median_seconds(lambda: list(map(work, range(CALLERS))), budget=SECONDS) / together


def calls_done(case: Case, threads: int, barrier: Any) -> int:
    sw.set_num_threads(threads)
    (call, arguments), done = our_call(case), 0
    barrier.wait()
    deadline = time.perf_counter() + SECONDS
    while time.perf_counter() < deadline:
        call(*arguments[done % len(arguments)])
        done += 1
    return done


def processes_together(case: Case) -> float:
    """The throughput of two processes a core with all threads, over that with one thread each."""
    context, count = multiprocessing.get_context("spawn"), 2 * THREADS
    done = {1: 0, THREADS: 0}
    with context.Manager() as manager, context.Pool(count) as pool:
        for threads in [*done] * 2:
            done[threads] += sum(
                pool.starmap(calls_done, [(case, threads, manager.Barrier(count))] * count, 1)
            )
    return done[THREADS] / done[1]


if __name__ == "__main__":
    if sys.platform == "linux":
        print(f"threads that 32 callers add to the process: {threads_added_by_callers()}")
    print(f"With {THREADS} threads, over the same with one:")
    print(f"  CPU time of an add every 10 ms: {cpu_time_of_occasional_adds():.2f}x")
    print(f"  99th percentile of a sort beside a busy process: {tail_beside_a_busy_process():.2f}x")
    print(f"  time of sorting 8,000 to 20,000 items, at worst: {time_of_short_sorts():.2f}x\n")
    print(f"{'':40}{CALLERS} threads at once   {2 * THREADS} processes")
    for each in CASES:
        print(f"{each!s:40}{threads_together(each):16.2f}x{processes_together(each):14.0%}")
