import os

import pytest

from tests.properties import PROPERTIES, trial

# The default keeps the suite under a minute. CI asks for more.
TRIALS = int(os.environ.get("STRIDEWISE_TRIALS", "100"))


@pytest.mark.parametrize("check", PROPERTIES, ids=lambda check: check.__name__)
def test_against_reference(check):
    for seed in range(TRIALS):
        trial(check, seed)
