import pytest

from tests.properties import PROPERTIES, trial


@pytest.mark.parametrize("check", PROPERTIES, ids=lambda check: check.__name__)
@pytest.mark.parametrize("first_seed", [0, 100, 200])
def test_against_reference(check, first_seed):
    for seed in range(first_seed, first_seed + 100):
        trial(check, seed)
