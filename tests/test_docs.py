"""Runs the examples in docstrings and in the manual."""

import doctest
import re

import numpy as np
import pytest
import stridewise as sw

from tests.process import ROOT
from tests.test_shapes import ARITHMETIC, EXPAND, TILE

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def run_examples(text, name):
    examples = doctest.DocTestParser().get_doctest(text, {"np": np, "sw": sw}, name, name, 0)
    assert doctest.DocTestRunner().run(examples).failed == 0
    return len(examples.examples)


@pytest.mark.parametrize("name", sw.__all__)
def test_docstring(name):
    assert run_examples(getattr(sw, name).__doc__, name)
    assert re.search(rf"\b{name}\b", "".join(page.read_text() for page in PAGES[1:]))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page):
    text = page.read_text()
    for link in re.findall(r"\]\(([\w./-]+)[#)]", text):
        assert (page.parent / link).exists(), link
    for module in re.findall(r">>> import (torch|paddle|dask)", text):
        pytest.importorskip(module)
    run_examples(text.replace("```", "\n"), page.name)


def test_the_reference_has_every_message():
    def outline(text):
        return re.sub(r"\{\w+\}|\[[\d, ]*\]|-?\d+", "#", text)

    reference = outline((ROOT / "docs/reference.md").read_text())
    for *_, message in EXPAND + TILE + ARITHMETIC:
        assert outline(message).replace("[#]", "#") in reference.replace("[#]", "#")
