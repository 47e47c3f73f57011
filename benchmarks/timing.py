"""The clock that every benchmark uses."""

import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

# Shorter calls are timed in batches, so that reading the clock does not count.
LEAST_SAMPLE_SECONDS = 100e-6
LEAST_SAMPLES = 5
# A call this slow needs few repeats.
SLOW_SECONDS = 0.25


def median_seconds(
    call: Callable[..., Any], inputs: Sequence[tuple[Any, ...]] = ((),), budget: float = 0.2
) -> float:
    """The median time of a call, over about `budget` seconds and after a third of that to warm up.

    Calls take turns among `inputs`. Each result is freed before the next call.
    """

    def sample(turns: Sequence[tuple[Any, ...]]) -> float:
        start = time.perf_counter()
        for arguments in turns:
            call(*arguments)
        return (time.perf_counter() - start) / len(turns)

    deadline = time.perf_counter() + budget / 3
    each = sample(inputs[:1])
    while time.perf_counter() < deadline:
        each = sample(inputs)
    turns = list(inputs) * max(1, int(LEAST_SAMPLE_SECONDS / (each * len(inputs))))
    least = 3 if each > SLOW_SECONDS else LEAST_SAMPLES
    samples, deadline = [], time.perf_counter() + budget
    while len(samples) < least or time.perf_counter() < deadline:
        samples.append(sample(turns))
    return statistics.median(samples)
