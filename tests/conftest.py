import pytest

from tests.checks import ISAS, settings


@pytest.fixture(params=ISAS)
def isa(request):
    """Runs a test under each instruction set that the CPU has."""
    with settings(request.param):
        yield request.param
