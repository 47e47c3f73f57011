"""Looks for slow corners among random cases: python -m benchmarks.sweep --help"""

import argparse
import itertools
import statistics
import sys
import time
import timeit
import warnings
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np
import stridewise as sw
from stridewise import _core
from tqdm import tqdm

from benchmarks.cases import Case
from benchmarks.families import MODULES, OPERATIONS, family_of
from benchmarks.libraries import PEERS, timed_call
from benchmarks.maker import Maker
from benchmarks.worker import Worker

ISA = _core.config()["instruction set"]
UNCHECKED = "stridewise, unchecked"
WORST_SHOWN = 20
PAR = 0.95
LEAST_SAMPLE_SECONDS = 50e-6
# After this long, idle workers have stopped spinning and caches have cooled.
NAP_SECONDS = 0.015
ONE_IN_NAPS = 12
# Of the operations that take `out`, this share of the cases passes one.
OUT_SHARE = 0.3
# A shorter call mostly measures a peer's own overhead.
LEAST_PEER_SECONDS = 100e-6


@dataclass
class Timing:
    number: int
    case: Case
    setting: str
    ours: float
    ratio: float


def compare(calls: list[Any], isas: list[str], naps: bool, budget: float) -> tuple[float, float]:
    """Our time, and the rival's over it. The two take turns, to share the machine's moods."""
    start, (ours, inputs) = time.perf_counter(), calls[0]
    once = min(timeit.repeat(lambda: ours(*inputs[0]), number=1, repeat=3))
    rounds = max(1, int(LEAST_SAMPLE_SECONDS / once / len(inputs)))
    samples: list[list[float]] = [[], []]
    while (
        len(samples[0]) < (1 if time.perf_counter() - start > 1 else 3)
        or time.perf_counter() < start + budget
    ):
        for (call, inputs), isa, times in zip(calls, isas, samples, strict=True):
            _core.use_isa(isa)
            turns = inputs[:1] if naps else inputs * rounds
            if naps:
                time.sleep(NAP_SECONDS)
            elif not times or times[-1] < budget:
                call(*turns[-1])
            before = time.perf_counter()
            for arguments in turns:
                call(*arguments)
            times.append((time.perf_counter() - before) / len(turns))
    own, rivals = map(statistics.median, samples)
    return own, rivals / own


def time_case(options: argparse.Namespace, number: int, budget: float) -> Timing | None:
    """None where NumPy refuses the call that was drawn."""
    maker = Maker((options.seed, number), options.most_items)
    case = MODULES[maker.pick(options.module)].random_case(maker)
    operation = OPERATIONS[case.operation]
    out = maker.rng.random() < OUT_SHARE and bool(operation.ours_out and operation.numpy_out)
    inputs = operation.inputs(case)
    try:
        numpy = timed_call("NumPy", operation, case, inputs, out)
        assert numpy
        for arguments in numpy[1]:
            numpy[0](*arguments)
    except TypeError:
        return None
    threads, naps = (1 if number % 2 else options.threads), number % ONE_IN_NAPS == 0
    sw.set_num_threads(threads)
    setting = f"{threads} thread{'s' * (threads > 1)}{', after a nap' * naps}{', out=' * out}"
    ours = timed_call("stridewise", operation, case, inputs, out)
    calls, isas = [ours, ours if options.against else numpy], [ISA, options.against or ISA]
    return Timing(number, case, setting, *compare(calls, isas, naps, budget * (5 if naps else 1)))


def gave_full_result(row: dict[str, Any], peer: str) -> bool:
    """A peer's rules may give a narrower dtype than NumPy's, which is a different job."""
    size = row.get(f"{peer}: result bytes")
    return peer in row and (size is None or size >= (row[f"{UNCHECKED}: result bytes"] or 0))


def race_peers(options: argparse.Namespace, timings: list[Timing]) -> list[Timing]:
    """Times the longer cases again, with all threads, and gives the ratio to the fastest peer."""
    raced = []
    with ExitStack() as stack:
        own = stack.enter_context(Worker(sys.executable, UNCHECKED, 0.03))
        peers = [stack.enter_context(Worker(options.peers, name, 0.03)) for name in PEERS]
        for timing in tqdm([t for t in timings if t.ours >= LEAST_PEER_SECONDS], disable=None):
            row = {
                key: fact for each in (*peers, own) for key, fact in each.ask(timing.case).items()
            }
            rivals = [name for name in PEERS if gave_full_result(row, name)]
            if rivals:
                ours, best = row[UNCHECKED], min(rivals, key=row.__getitem__)
                raced.append(Timing(timing.number, timing.case, best, ours, row[best] / ours))
    return raced


def report(title: str, timings: list[Timing], shown: int) -> None:
    timings = sorted(timings, key=lambda timing: timing.ratio)
    families = defaultdict(list)
    for timing in timings:
        families[family_of(timing.case)].append(timing.ratio)
    print(f"{title}: geometric mean, median, cases, cases below {PAR}x")
    for family, ratios in sorted(families.items()):
        means = f"{statistics.geometric_mean(ratios):6.2f}x {statistics.median(ratios):6.2f}x"
        print(f"{family:44} {means} {len(ratios):5} {sum(ratio < PAR for ratio in ratios):5}")
    for each in timings[:shown]:
        print(f"{each.ratio:5.2f}x {each.ours * 1e6:9.2f} us  {each.case}; {each.setting}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=int(time.time()))
    parser.add_argument("--cases", type=int, default=2000)
    parser.add_argument("--module", nargs="+", choices=MODULES, default=list(MODULES))
    parser.add_argument("--peers", metavar="PYTHON", help="an interpreter with the peers")
    parser.add_argument("--against", metavar="ISA", help="race our own loops for it, not NumPy")
    parser.add_argument("--most-items", type=float, default=1e8)
    parser.add_argument("--threads", type=int, default=sw.get_num_threads())
    parser.add_argument("--show", type=int, default=WORST_SHOWN, help="how many of the worst")
    options = parser.parse_args()
    np.seterr(all="ignore")
    warnings.simplefilter("ignore")
    found = filter(None, (time_case(options, number, 0.01) for number in itertools.count()))
    timings = list(tqdm(itertools.islice(found, options.cases), total=options.cases, disable=None))
    timings.sort(key=lambda timing: timing.ratio)
    doubted = max(2 * options.show, sum(timing.ratio < PAR for timing in timings))
    timings[:doubted] = [
        time_case(options, timing.number, 0.1) or timing for timing in timings[:doubted]
    ]
    rival = options.against or f"NumPy {np.__version__}"
    report(f"seed {options.seed}, {ISA} over {rival}", timings, options.show)
    if options.peers:
        report("over the fastest peer", race_peers(options, timings), options.show)


if __name__ == "__main__":
    main()
