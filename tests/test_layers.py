"""The rules that keep the C kernels in layers."""

import re

import pytest

from tests.process import ROOT

KERNELS = ROOT / "include/stridewise"
LAYERS = ["base", "simd", "runtime", "layout", "move", "exec", "ops", "api.h"]
# The families in ops/, each after those that it may build on.
FAMILIES = ["reduce", "arithmetic", "copy", "scan", "index", "sort", "select", "search", "groups"]

pytestmark = pytest.mark.skipif(not KERNELS.exists(), reason="needs the C sources")
SOURCES = {path.relative_to(KERNELS): path.read_text() for path in KERNELS.rglob("*.*")}


def height(parts):
    return LAYERS.index(parts[0]), FAMILIES.index(parts[1]) if parts[0] == "ops" else 0


def test_includes_point_down():
    upwards = [
        f"{path} includes {name}"
        for path, text in SOURCES.items()
        for name in re.findall(r'#include "(.*/.*)"', text)
        if not name.startswith("stridewise/") or height(name.split("/")[1:]) > height(path.parts)
    ]
    assert SOURCES and not upwards


@pytest.mark.parametrize(
    ("pattern", "homes"),
    [
        (r"\b_mm\d*_\w+\(|\bv\w+q?_[usf]\d+\(|\bX86\(", ("simd",)),
        (r"#pragma omp|\bomp_\w+\(", ("runtime",)),
        (r"\bsw_team_for\(", ("runtime", "exec")),
    ],
    ids=["intrinsics", "OpenMP", "the number of threads"],
)
def test_each_concern_has_one_home(pattern, homes):
    assert {path.parts[0] for path, text in SOURCES.items() if re.search(pattern, text)} == {*homes}
