"""Times one column of the table, in a process of its own, since idle thread pools spin.

It reads pickled cases, and prints one line of JSON for each.
"""

import json
import pickle
import sys
from typing import Any

import numpy as np

from benchmarks import idioms, limits
from benchmarks.cases import Array, Case, inputs
from benchmarks.timing import median_seconds


def parts(result: Any) -> tuple[Array, ...]:
    return tuple(result) if isinstance(result, tuple) else (result,)


def verify(case: Case, arguments: tuple[Array, ...], result: Any) -> None:
    if case.operation == "argsort":
        keys = arguments[0].astype("f4") if case.dtype == "bf2" else arguments[0]
        np.testing.assert_array_equal(result, keys.argsort(case.argument, stable=True))
    elif case.operation == "top_k":
        np.testing.assert_array_equal(
            result[0], np.sort(*arguments)[..., : -case.argument - 1 : -1]
        )
    elif case.operation in ("sum", "power") or (
        case.operation.endswith("_grad") and case.family != "scatter"
    ):
        expected = idioms.numpy(case)(*(a.astype("f8") for a in arguments))
        tolerance = 1e-2 if arguments[0].itemsize == 2 else 1e-4
        for got, exact in zip(parts(result), parts(expected), strict=True):
            np.testing.assert_allclose(
                got.astype("f8"), exact, tolerance, tolerance * abs(exact).mean()
            )
    else:
        assert np.array_equal(result, idioms.numpy(case)(*arguments))


def measure(column: str, case: Case, budget: float) -> dict[str, Any]:
    if column == "limits":
        return {column: limits.measure(budget / 2)}
    arguments: list[Any] = inputs(case)
    facts: dict[str, float] = {}
    if column in idioms.PEERS:
        try:
            convert, call = idioms.PEERS[column](case) or (None, None)
            if call:
                arguments = [tuple(map(convert, turn)) for turn in arguments]
                call(*arguments[0])
        except (RuntimeError, TypeError, ValueError):  # it has no kernel for this dtype
            call = None
    elif column.endswith("out="):
        out = np.empty_like(parts(idioms.numpy(case)(*arguments[0]))[0], order="C")
        call = (idioms.numpy_out if column.startswith("NumPy") else idioms.stridewise_out)(
            case, out
        )
    else:
        call = {"NumPy": idioms.numpy, "NumPy, stable": idioms.numpy_stable}.get(
            column, idioms.stridewise
        )(case)
    if column == "stridewise" and call:
        result = call(*arguments[0])
        verify(case, arguments[0], result)
        facts = {
            "read": sum(a.nbytes for a in arguments[0]),
            "written": sum(a.nbytes for a in parts(result)),
        }
        del result
    return {**facts, column: median_seconds(call, arguments, budget)} if call else {}


if __name__ == "__main__":
    np.seterr(all="ignore")
    while sys.stdin.buffer.peek():
        each = pickle.load(sys.stdin.buffer)
        print(json.dumps(measure(sys.argv[1], each, float(sys.argv[2]))), flush=True)
