"""Times one column of the table, in a process of its own, since idle thread pools spin.

It reads pickled cases, and prints one line of JSON for each.
"""

import json
import os
import pickle
import subprocess
import sys
import time
import timeit
import warnings
from typing import Any

import numpy as np

from benchmarks import limits
from benchmarks.cases import Case, parts
from benchmarks.families import OPERATIONS
from benchmarks.libraries import PEERS, timed_call
from benchmarks.timing import median_seconds

# Our columns, and the settings that each runs under.
OURS = {
    "stridewise": {},
    "1 thread": {"OMP_NUM_THREADS": "1"},
    "no reuse": {"STRIDEWISE_CACHE_MB": "0"},
    "out=": {},
    "stridewise, unchecked": {},
}
# Long enough for a worker's idle threads to stop spinning.
SPIN_SECONDS = 0.03
# A peer's call that takes this long is timed only once after its warm-up.
SLOW_PEER_SECONDS = 0.3


class Worker(subprocess.Popen[bytes]):
    def __init__(self, python: str, column: str, budget: float) -> None:
        command = [python, "-m", "benchmarks.worker", column, str(budget)]
        environment = os.environ | OURS.get(column, {})
        super().__init__(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def ask(self, case: Case) -> dict[str, Any]:
        assert self.stdin and self.stdout
        pickle.dump(case, self.stdin)
        self.stdin.flush()
        answer: dict[str, Any] = json.loads(next(line for line in self.stdout if line[:1] == b"{"))
        time.sleep(SPIN_SECONDS)
        return answer


def measure(column: str, case: Case, budget: float) -> dict[str, Any]:
    if column == "limits":
        return {column: limits.measure(budget / 2)}
    operation, facts = OPERATIONS[case.operation], {}
    if column in PEERS and column not in operation.peers:
        return {}
    name = "stridewise" if column in OURS else column.removesuffix(", out=")
    if column.endswith("out=") and not operation.ours_out:
        return {}
    inputs = operation.inputs(case)
    try:
        timed = timed_call(name, operation, case, inputs, column.endswith("out="))
        if timed is None:
            return {}
        call, turns = timed
        start = time.perf_counter()
        result = call(*turns[0])
    except Exception:
        if column not in PEERS:
            raise
        return {}  # the peer has no kernel for this dtype or rank
    facts[f"{column}: result bytes"] = getattr(parts(result)[0], "nbytes", None)
    if column == "stridewise":
        operation.verify(case, turns[0][0])
        facts |= {
            "read": sum(getattr(a, "nbytes", 0) for a in inputs[0]),
            "written": sum(getattr(a, "nbytes", 0) for a in parts(result)),
        }
    del result
    if column in PEERS and time.perf_counter() - start > SLOW_PEER_SECONDS:
        once = timeit.timeit(lambda: call(*turns[0]), number=1)
        if once > SLOW_PEER_SECONDS:
            return {**facts, column: once}
    return {**facts, column: median_seconds(call, turns, budget)}


if __name__ == "__main__":
    np.seterr(all="ignore")
    warnings.simplefilter("ignore")
    while sys.stdin.buffer.peek():
        each = pickle.load(sys.stdin.buffer)
        print(json.dumps(measure(sys.argv[1], each, float(sys.argv[2]))), flush=True)
