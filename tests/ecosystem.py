"""Runs the installed tests of NumPy, SciPy, scikit-learn and pandas with the switch on.

A test that fails is run again without the switch. If it passes there, the switch is at fault,
unless the test is listed here as relying on something that NumPy leaves unspecified.
"""

import argparse
import contextlib
import importlib.metadata
import io
import os
import sys
import sysconfig
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from fnmatch import fnmatchcase
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest
import stridewise as sw

SITE = Path(sysconfig.get_path("platlib"))

# For each library, patterns of test files, which may be followed by `::` and a pattern of tests.
SUITES = {
    "pandas": [
        "tests/test_algos.py",
        "tests/test_sorting.py",
        "tests/test_take.py",
        "tests/[fs]*/methods/test_sort_*.py",
        "tests/[fs]*/methods/test_rank.py",
        "tests/[fs]*/methods/test_quantile.py",
        "tests/[fs]*/methods/test_nlargest.py",
        "tests/[fs]*/methods/test_value_counts.py",
        "tests/[fs]*/methods/test_describe.py",
        "tests/[fs]*/methods/test_drop_duplicates.py",
        "tests/series/methods/test_argsort.py",
        "tests/series/methods/test_searchsorted.py",
        "tests/series/methods/test_repeat.py",
        "tests/[fs]*/indexing/test_take.py",
        "tests/indexes/multi/test_sorting.py",
        "tests/indexes/multi/test_setops.py",
        "tests/reshape/test_*cut.py",
        "tests/reshape/merge/test_merge_asof.py",
        "tests/groupby/methods/test_quantile.py",
    ],
    "sklearn": [
        "metrics/tests/test_ranking.py",
        "metrics/tests/test_classification.py",
        "metrics/tests/test_regression.py",
        "metrics/cluster/tests/test_supervised.py",
        "preprocessing/tests/test_data.py::*quantile*",
        "preprocessing/tests/test_data.py::*robust*",
        "preprocessing/tests/test_discretization.py",
        "preprocessing/tests/test_encoders.py",
        "preprocessing/tests/test_label.py",
        "utils/tests/test_encode.py",
        "utils/tests/test_stats.py",
        "tests/test_isotonic.py",
    ],
    "numpy": [
        *(
            f"_core/tests/test_multiarray.py::*{word}*"
            for word in ("sort", "partition", "Argm", "Take", "repeat")
        ),
        "_core/tests/test_item_selection.py",
        "_core/tests/test_indexing.py",
        "_core/tests/test_numeric.py::TestNonarrayArgs*",
        "_core/tests/test_regression.py::*sort*",
        "_core/tests/test_datetime.py::*sort*",
        "_core/tests/test_stringdtype.py::*sort*",
        "_core/tests/test_overrides.py",
        "lib/tests/test_arraysetops.py",
        *(
            f"lib/tests/test_function_base.py::Test{name}*"
            for name in ("Median", "Percentile", "Quantile", "Bincount", "Unique", "Digitize")
        ),
        "lib/tests/test_nanfunctions.py",
        "lib/tests/test_shape_base.py",
        "lib/tests/test_histograms.py",
        "ma/tests/test_core.py::*sort*",
        "ma/tests/test_extras.py",
    ],
    "scipy": [
        "stats/tests/test_rank.py",
        "stats/tests/test_quantile.py",
        "stats/tests/test_binned_statistic.py",
        "stats/tests/test_mstats_basic.py",
        *(
            f"stats/tests/test_stats.py::*{word}*"
            for word in ("Spearman", "endall", "IQR", "Mode", "Trim", "Kruskal", "Wasserstein")
        ),
        "stats/tests/test_stats.py::TestMedianAbs*",
        "stats/tests/test_hypotests.py::TestMannWhitneyU*",
    ],
}

# Patterns of the tests that may fail, each with the unspecified thing that it relies on.
EXCUSED = {
    "pandas/tests/test_algos.py::*test_value_counts_stability": "expects ties to be reordered",
}


class Outcomes:
    """A pytest plugin that runs the tests that match `patterns`, and records how they end."""

    def __init__(self, patterns):
        self.patterns = patterns
        self.passed = set()
        self.failed = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items):
        items[:] = [item for item in items if matches(item.nodeid, self.patterns)]

    def pytest_runtest_setup(self):
        np.random.seed(0)  # noqa: NPY002

    def pytest_runtest_logreport(self, report):
        if report.failed:
            self.failed[report.nodeid] = report.longreprtext
        elif report.passed and report.when == "call":
            self.passed.add(report.nodeid)


def matches(test, patterns):
    return test in patterns or any(fnmatchcase(test, each) for each in patterns if "*" in each)


def run_tests(patterns, is_switched):
    names = {pattern.partition("::")[0] for pattern in patterns}
    files = sorted({str(path) for name in names for path in SITE.glob(name)})
    options = ["-q", "-c", os.devnull, f"--rootdir={SITE}", "-p", "no:cacheprovider", "--tb=short"]
    options += ["--assert=plain", "-m", "not slow and not xslow"]
    outcomes, log = Outcomes(patterns), io.StringIO()
    handle = sw.accelerate(min_items=0)
    if not is_switched:
        handle.undo()
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        contextlib.redirect_stdout(log),
    ):
        status = pytest.main([*options, *files], [outcomes])
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        raise RuntimeError(log.getvalue())
    return outcomes, handle.served


def run_apart(patterns, is_switched):
    """pytest can run only once in a process."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(run_tests, patterns, is_switched).result()


def check(library):
    """Prints a summary, and returns the calls served and the tests that the switch broke."""
    patterns = [f"{library}/{each}" + "::*" * ("::" not in each) for each in SUITES[library]]
    start = time.monotonic()
    first, served = run_apart(patterns, is_switched=True)
    excused = {test for test in first.failed if matches(test, EXCUSED)}
    suspects = first.failed.keys() - excused
    if suspects:
        suspects &= run_apart(suspects, is_switched=False)[0].passed
    if suspects:
        # Some of these libraries' tests draw random numbers without a seed.
        suspects -= run_apart(suspects, is_switched=True)[0].passed
    version = importlib.metadata.version("scikit-learn" if library == "sklearn" else library)
    print(
        f"{library} {version}: {len(first.passed)} passed, {len(excused)} excused, "
        f"{len(first.failed) - len(excused) - len(suspects)} fail without the switch or by chance, "
        f"{len(suspects)} broken; {served.total()} calls served; {time.monotonic() - start:.0f} s",
        flush=True,
    )
    assert first.passed and served
    return served, {test: first.failed[test] for test in sorted(suspects)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SUITES, default=list(SUITES))
    libraries = parser.parse_args().only
    # Some tests are named after the items of a set, and must keep their names from run to run.
    os.environ["PYTHONHASHSEED"] = "0"
    # joblib's worker processes would not be switched, and take minutes to end by themselves.
    os.environ["JOBLIB_MULTIPROCESSING"] = "0"
    served, broken = Counter(), {}
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        for calls, tests in threads.map(check, libraries):
            served += calls
            broken |= tests
    print("served:", ", ".join(f"{name} {calls}" for name, calls in served.most_common()))
    for test, trace in broken.items():
        print(f"\nBROKEN {test}\n{trace}")
    return bool(broken)


if __name__ == "__main__":
    sys.exit(main())
