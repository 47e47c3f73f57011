"""The stubs of the installed package, as a user's type checker sees them."""

import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tests.process import EMULATED, ROOT, run

SCRIPT = "tests/typed_script.py"
OPTIONS = {
    "mypy": ["--strict", "--config-file=", f"--cache-dir={os.devnull}"],
    "pyright": ["--pythonpath", sys.executable],
}


def test_the_script_runs():
    run((ROOT / SCRIPT).read_text())


@pytest.mark.skipif(EMULATED, reason="the stubs are the same on every machine")
@pytest.mark.parametrize("checker", OPTIONS)
def test_a_checker_accepts_the_script(checker):
    if find_spec(checker) is None:
        pytest.skip(f"{checker} is not installed")
    done = subprocess.run(
        [sys.executable, "-m", checker, *OPTIONS[checker], SCRIPT],
        # Pyright's launcher would otherwise ask the network for its latest version.
        env=os.environ | {"PYRIGHT_PYTHON_IGNORE_WARNINGS": "1"},
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout + done.stderr
