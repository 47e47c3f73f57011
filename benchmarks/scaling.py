"""Simulates every function on 2 to 64 cores: python -m benchmarks.scaling

One real core does all the work, and a clock says how long a team would have taken; see
runtime/simulation.h. That finds serial sections, uneven shares and too many hand-overs. It leaves
out memory bandwidth, so real machines gain less on calls that do little but move data.
"""

import argparse
import itertools
import math
import re
import statistics
import sys
import time
from dataclasses import dataclass, field

import stridewise as sw
from stridewise import _core

from benchmarks.cases import Case
from benchmarks.families import MODULES
from benchmarks.libraries import our_call

CORES = (1, 2, 4, 8, 16, 32, 64)
SIZES = (100_000, 1_000_000, 10_000_000)
# A call that takes one thread this many seconds must reach this speed-up on this many cores.
TARGETS = ((20e-3, 12, 16), (20e-3, 30, 64), (1e-3, 6, 16))
# More threads may take this much longer than any smaller number.
TOLERATED_SLOWDOWN = 1.05
# An interrupt during any claim lengthens the whole call, so the best time counts. A case that
# misses a target is measured again, within these bounds.
MOST_ROUNDS = 12
MOST_SECONDS_PER_CASE = 3
SECONDS_PER_TIMING = 0.004
# Long enough for the workers to fall asleep.
NAP_SECONDS = 0.002
# A round trip passes four cache lines between two cores, one after another. The caller passes as
# many to each further member of a team, but a core has at least this many in flight at once.
LINES_IN_FLIGHT = 8


def measure_costs() -> dict[str, int]:
    """What real threads cost on this machine, in nanoseconds."""

    def after_nap(waits: bool) -> int:
        time.sleep(NAP_SECONDS)
        return _core.time_empty_job(waits)

    round_trip = statistics.median_low(_core.time_empty_job(True) for _ in range(5000))
    if round_trip < 0:
        sys.exit("measuring the cost of a team needs two threads")
    wake_call = statistics.median_low(after_nap(False) for _ in range(25))
    wake = statistics.median_low(after_nap(True) for _ in range(25))
    return {
        "round_trip": round_trip,
        "per_member": round_trip // LINES_IN_FLIGHT,
        "wake_call": wake_call,
        "wake_delay": max(0, wake - wake_call),
    }


@dataclass
class Scaling:
    case: Case
    seconds: dict[int, float] = field(default_factory=lambda: dict.fromkeys(CORES, math.inf))

    def speedup(self, cores: int) -> float:
        return self.seconds[1] / self.seconds[cores]

    def margins(self) -> dict[str, float]:
        """For each target that applies, what was reached over what was asked."""
        margins = {
            f"under {speedup}x on {cores}": self.speedup(cores) / speedup
            for least_seconds, speedup, cores in TARGETS
            if self.seconds[1] >= least_seconds
        }
        margin, fewer, more = min(
            (TOLERATED_SLOWDOWN * self.seconds[fewer] / self.seconds[more], fewer, more)
            for fewer, more in itertools.combinations(CORES, 2)
        )
        return margins | {f"slower on {more} than on {fewer}": margin}

    def misses(self) -> list[str]:
        return [target for target, margin in self.margins().items() if margin < 1]

    def __str__(self) -> str:
        speedups = "".join(f"{self.speedup(cores):6.1f}" for cores in CORES[1:])
        misses = f"  MISS: {'; '.join(self.misses())}" if self.misses() else ""
        return f"{self.seconds[1] * 1e3:9.3f}{speedups}  {self.case}{misses}"


def simulate(case: Case) -> Scaling:
    """Times a call that is repeated in a loop, so the first call finds the workers asleep."""
    scaling, (call, turns) = Scaling(case), our_call(case)
    arguments = itertools.cycle(turns)
    call(*next(arguments))
    last_round_by = time.perf_counter() + MOST_SECONDS_PER_CASE
    for _ in range(MOST_ROUNDS):
        for cores in CORES:
            sw.set_num_threads(cores)
            deadline = time.perf_counter() + SECONDS_PER_TIMING
            while time.perf_counter() < deadline:
                turn, start = next(arguments), _core.simulated_nanoseconds()
                call(*turn)
                seconds = (_core.simulated_nanoseconds() - start) / 1e9
                scaling.seconds[cores] = min(scaling.seconds[cores], seconds)
        if not scaling.misses() or time.perf_counter() > last_round_by:
            break
    return scaling


def explain(case: Case, cores: int) -> None:
    """Prints the phases of the quickest of several calls, and the serial time around them."""
    call, turns = our_call(case)
    sw.set_num_threads(cores)

    def record() -> tuple[int, int, list[dict[str, int]]]:
        _core.take_simulated_phases()
        start = _core.simulated_nanoseconds()
        call(*turns[0])
        return _core.simulated_nanoseconds() - start, start, _core.take_simulated_phases()

    total, start, phases = min([record() for _ in range(MOST_ROUNDS)], key=lambda run: run[0])
    print(f"\n{case}: {total / 1e3:.0f} µs on {cores} cores")
    print("serial before    phase     work  longest claim   claims  members    woken")
    end = start
    for phase in phases:
        times = (
            phase["start"] - end,
            phase["end"] - phase["start"],
            phase["work"],
            phase["longest_claim"],
        )
        counts = (phase["claims"], phase["members"], phase["woken"])
        print(
            "{:13.0f}{:9.0f}{:9.0f}{:15.0f}{:9}{:9}{:9}".format(*(t / 1e3 for t in times), *counts)
        )
        end = phase["end"]
    print(f"{(start + total - end) / 1e3:13.0f}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--module", nargs="+", choices=MODULES, default=list(MODULES))
    parser.add_argument("--match", default="", help="only cases that match this expression")
    parser.add_argument("--items", nargs="+", type=float, default=SIZES, help="sizes of the cases")
    parser.add_argument("--worst", type=int, default=20, help="how many cases to print at least")
    parser.add_argument(
        "--explain", type=int, metavar="CORES", help="print the phases of each call"
    )
    options = parser.parse_args()
    cases = [
        case
        for module in options.module
        for items in options.items
        for case in MODULES[module].growing(int(items))
        if re.search(options.match, str(case))
    ]
    if not cases:
        parser.error("no case matches")

    costs = measure_costs()
    print("costs in ns:", ", ".join(f"{name} {cost}" for name, cost in costs.items()))
    _core.simulate(costs)
    if options.explain:
        for case in cases:
            explain(case, options.explain)
        return 0
    results = sorted(map(simulate, cases), key=lambda result: min(result.margins().values()))
    missed = sum(bool(result.misses()) for result in results)
    print("Milliseconds on one thread, and the simulated speed-up on so many cores, worst first:")
    print(f"{'ms':>9}" + "".join(f"{cores:6}" for cores in CORES[1:]))
    print(*results[: max(missed, options.worst)], sep="\n")
    print(f"{missed} of {len(results)} cases miss a target (simulated, without memory bandwidth)")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
