"""Random calls with arguments that make no sense."""

import warnings

import numpy as np
import stridewise as sw

from tests import arrays
from tests.arrays import NUMERIC, pick
from tests.checks import assert_same


def bad_arguments(rng, most):
    """Nonsense gets a Python exception, and leaves `out` alone."""
    a = arrays.array(rng, arrays.shape(rng, 50), pick(rng, NUMERIC), "normal")
    pool = [
        *(
            a,
            a,
            a.T,
            a.shape,
            None,
            -1,
            0,
            1,
            -2,
            65,
            2**62,
            2**63,
            -(2**70),
            1.5,
            "x",
            b"",
            (),
            [],
        ),
        *(
            (2**40, 2**40),
            (-1,) * 70,
            (1,) * 64,
            [[1], [2, 3]],
            [1, None],
            {},
            object(),
            1j,
            np.nan,
        ),
        *(
            np.empty((0, 2)),
            np.array(["a"]),
            np.arange(3),
            np.array([2**62] * 4),
            np.datetime64(1, "s"),
        ),
    ]
    name = pick(
        rng, [name for name in sw.__all__ if name not in ("set_num_threads", "show_config")]
    )
    keywords = {}
    if rng.random() < 0.5:
        keywords[pick(rng, ["axis", "dtype", "nans", "needs", "index_dtype", "mode"])] = pick(
            rng, pool
        )
    out = np.ones(a.shape, a.dtype)
    if rng.random() < 0.3:
        keywords["out"] = out
    given = [pick(rng, pool) for _ in range(rng.integers(1, 4))]
    if name == "power":
        given = [2 if isinstance(item, int) else item for item in given]  # not 2**2**62, in Python
    try:
        with warnings.catch_warnings(action="ignore"):
            getattr(sw, name)(*given, **keywords)
    except (TypeError, ValueError, IndexError, OverflowError, MemoryError, ZeroDivisionError):
        assert_same(out, np.ones(a.shape, a.dtype))


PROPERTIES = [bad_arguments]
