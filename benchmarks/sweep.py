"""Looks for slow corners among random cases: python -m benchmarks.sweep --help"""

import argparse
import itertools
import statistics
import time
import timeit
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import stridewise as sw
from tqdm import tqdm

from benchmarks.random_cases import FAMILIES, Pair, random_pair

WORST_SHOWN = 20
PAR = 0.95
LEAST_SAMPLE_SECONDS = 50e-6
# After this long, idle workers have stopped spinning and caches have cooled.
NAP_SECONDS = 0.015
ONE_IN_NAPS = 12


@dataclass
class Timing:
    number: int
    family: str
    text: str
    ours: float
    ratio: float


def compare(pair: Pair, naps: bool, budget: float) -> tuple[float, float]:
    """Our time, and NumPy's over it. The two take turns, so that they share the machine's moods."""
    start = time.perf_counter()
    once = min(timeit.repeat(lambda: pair.ours(*pair.inputs[0]), number=1, repeat=3))
    rounds = int(LEAST_SAMPLE_SECONDS / once / len(pair.inputs))
    turns = pair.inputs[:1] if naps else pair.inputs * max(1, rounds)
    samples: list[list[float]] = [[], []]
    while (
        len(samples[0]) < (1 if time.perf_counter() - start > 1 else 3)
        or time.perf_counter() < start + budget
    ):
        for call, times in zip((pair.ours, pair.numpy), samples, strict=True):
            if naps:
                time.sleep(NAP_SECONDS)
            elif not times or times[-1] < budget:
                call(*turns[-1])
            before = time.perf_counter()
            for arguments in turns:
                call(*arguments)
            times.append((time.perf_counter() - before) / len(turns))
    ours, numpy = map(statistics.median, samples)
    return ours, numpy / ours


def time_case(options: argparse.Namespace, number: int, budget: float) -> Timing | None:
    pair = random_pair((options.seed, number), options.most_items, options.family)
    if pair is None:
        return None
    threads, naps = (1 if number % 2 else options.threads), number % ONE_IN_NAPS == 0
    sw.set_num_threads(threads)
    text = f"{pair.text}; {threads} thread{'s' * (threads > 1)}{', after a nap' * naps}"
    return Timing(number, pair.family, text, *compare(pair, naps, budget * (5 if naps else 1)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=int(time.time()))
    parser.add_argument("--cases", type=int, default=2000)
    parser.add_argument("--family", nargs="+", choices=sorted(set(FAMILIES)), default=FAMILIES)
    parser.add_argument("--most-items", type=float, default=1e8)
    parser.add_argument("--threads", type=int, default=sw.get_num_threads())
    parser.add_argument("--show", type=int, default=WORST_SHOWN, help="how many of the worst")
    options = parser.parse_args()
    np.seterr(all="ignore")
    found = filter(None, (time_case(options, number, 0.01) for number in itertools.count()))
    timings = list(tqdm(itertools.islice(found, options.cases), total=options.cases, disable=None))
    timings.sort(key=lambda timing: timing.ratio)
    doubted = max(2 * options.show, sum(timing.ratio < PAR for timing in timings))
    timings[:doubted] = [
        time_case(options, timing.number, 0.1) or timing for timing in timings[:doubted]
    ]
    timings.sort(key=lambda timing: timing.ratio)

    families = defaultdict(list)
    for timing in timings:
        families[timing.family].append(timing.ratio)
    print(f"seed {options.seed}, against NumPy {np.__version__}")
    for family, ratios in sorted(families.items()):
        slow = sum(ratio < PAR for ratio in ratios)
        mean = statistics.geometric_mean(ratios)
        print(f"{family:12} {mean:6.2f}x over {len(ratios)} cases, {slow} below {PAR}x")
    for timing in timings[: options.show]:
        print(f"{timing.ratio:5.2f}x {timing.ours * 1e6:9.2f} us  #{timing.number} {timing.text}")


if __name__ == "__main__":
    main()
