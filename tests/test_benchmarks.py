"""The benchmarks compare like with like. Nothing here is timed."""

import numpy as np
import pytest
import stridewise as sw

from benchmarks import recipes
from benchmarks.cases import parts
from benchmarks.families import MODULES, OPERATIONS
from benchmarks.maker import Maker
from benchmarks.worker import measure

needs_top_k = pytest.mark.skipif(not hasattr(np, "top_k"), reason="this NumPy is too old to race")


@pytest.fixture(params=MODULES)
def module(request):
    if request.param == "groups":
        pytest.importorskip("scipy", reason="ranks race SciPy")
    return MODULES[request.param]


def test_recipes_agree_with_numpy():
    for recipe, arguments in recipes.recipes(scale=0.02).items():
        recipes.verify(recipe, arguments)


@needs_top_k
def test_the_harness_checks_and_measures(module):
    for case in module.growing(20_000):
        assert measure("stridewise", case, 0.001).keys() >= {"read", "written", "stridewise"}


@needs_top_k
@pytest.mark.filterwarnings("ignore")
def test_random_cases_give_numpys_shapes(module):
    for number in range(40):
        case = module.random_case(Maker((0, number), 2000))
        operation = OPERATIONS[case.operation]
        given = (*operation.inputs(case)[0], case.argument)
        try:
            numpys = (operation.numpy or operation.ours)(np, *given)
        except TypeError:
            continue
        assert np.shape(parts(operation.ours(sw, *given))[0]) == np.shape(parts(numpys)[0]), case
