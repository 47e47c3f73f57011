"""Times every function on 1, 2, 4 and more real cores: python -m benchmarks.cores"""

import argparse
import re
import statistics
from collections import defaultdict

import stridewise as sw

from benchmarks.cases import Case
from benchmarks.families import MODULES, family_of
from benchmarks.libraries import our_call
from benchmarks.scaling import SIZES
from benchmarks.timing import median_seconds


def time_case(case: Case, teams: list[int], budget: float) -> list[float]:
    call, turns = our_call(case)
    seconds = []
    for threads in teams:
        sw.set_num_threads(threads)
        seconds.append(median_seconds(call, turns, budget))
    return seconds


def cells(speedups: list[float]) -> str:
    return "".join(f"{speedup:6.1f}" for speedup in speedups)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--module", nargs="+", choices=MODULES, default=list(MODULES))
    parser.add_argument("--match", default="", help="only cases that match this expression")
    parser.add_argument("--items", nargs="+", type=float, default=SIZES, help="sizes of the cases")
    parser.add_argument("--seconds", type=float, default=0.03, help="for each measurement")
    options = parser.parse_args()
    most = sw.get_num_threads()
    teams = sorted({most, *(2**power for power in range(most.bit_length()))})
    for items in options.items:
        print(f"\n{items:,.0f} items: ms on one thread, and the speed-up on so many threads")
        print(f"{'ms':>9}" + "".join(f"{threads:6}" for threads in teams[1:]))
        families = defaultdict(list)
        for case in (c for module in options.module for c in MODULES[module].growing(int(items))):
            if re.search(options.match, str(case)):
                alone, *shared = time_case(case, teams, options.seconds)
                speedups = [alone / seconds for seconds in shared]
                families[family_of(case)].append(speedups)
                print(f"{alone * 1e3:9.3f}{cells(speedups)}  {case}", flush=True)
        for family, rows in families.items():
            medians = [statistics.median(column) for column in zip(*rows, strict=True)]
            print(f"{'median':>9}{cells(medians)}  {family}")


if __name__ == "__main__":
    main()
