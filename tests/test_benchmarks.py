"""The benchmarks compare like with like. Nothing here is timed."""

import numpy as np
import pytest

from benchmarks import recipes
from benchmarks.cases import MAIN, OTHERS
from benchmarks.random_cases import random_pair
from benchmarks.worker import measure, parts

needs_top_k = pytest.mark.skipif(not hasattr(np, "top_k"), reason="this NumPy is too old to race")


def test_recipes_agree_with_numpy():
    for recipe, arguments in recipes.recipes(scale=0.02).items():
        recipes.verify(recipe, arguments)


@needs_top_k
def test_the_harness_checks_and_measures():
    for case in MAIN + OTHERS:
        if case.family == "tiny":
            assert measure("stridewise", case, 0.001).keys() == {"read", "written", "stridewise"}


@needs_top_k
def test_random_pairs_have_the_same_shapes():
    with np.errstate(all="ignore"):
        for pair in filter(None, (random_pair((0, number), 2000) for number in range(500))):
            ours, numpys = (parts(call(*pair.inputs[0]))[0] for call in (pair.ours, pair.numpy))
            assert numpys is None or np.shape(ours) == np.shape(numpys), pair.text
