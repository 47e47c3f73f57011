"""Random trials of each public function against its reference. Each module lists its own."""

import importlib
import pkgutil

import numpy as np

from tests.arrays import pick

PROPERTIES = [
    check
    for module in pkgutil.iter_modules(__path__, f"{__name__}.")
    for check in getattr(importlib.import_module(module.name), "PROPERTIES", ())
]


def trial(check, seed):
    rng = np.random.default_rng(seed)
    try:
        with np.errstate(all="ignore"):
            check(rng, pick(rng, [40, 600, 6000, 40_000, 300_000]))
    except BaseException as error:
        error.add_note(
            f"Repeat with: python -m tests.fuzz --only {check.__name__} --seed {seed} --trials 1"
        )
        raise
