"""Times unchanged calls of SciPy, scikit-learn and pandas with and without sw.accelerate()."""

import argparse
import cProfile
import json
import pstats
import statistics
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import stridewise as sw
from scipy import stats
from sklearn import metrics, preprocessing


class Data:
    """Columns such as a table of sales or of a classifier's scores has."""

    def __init__(self, items: int) -> None:
        rng = np.random.default_rng(0)
        self.x = rng.standard_normal(items)
        self.y = self.x + rng.standard_normal(items)
        self.labels = (self.y > 0).astype(int)
        self.classes, self.guesses = rng.integers(0, 10, (2, items))
        self.matrix = rng.lognormal(size=(items // 8, 8))
        self.columns = {
            "day": rng.integers(0, 365, items),
            "customer": rng.integers(0, items // 10, items),
            "price": rng.lognormal(3, 1, items).round(2),
            "time": rng.integers(1_700_000_000_000, 1_730_000_000_000, items).astype("M8[ms]"),
        }

    @cached_property
    def sales(self) -> Any:
        return pd.DataFrame(self.columns)

    @cached_property
    def indexed(self) -> Any:
        return self.sales.set_index(["day", "customer"])


# The last four spend their time where the switch cannot reach.
PROGRAMS: dict[str, Callable[[Data], Any]] = {
    "scipy.stats.rankdata": lambda d: stats.rankdata(d.x),
    "scipy.stats.spearmanr": lambda d: stats.spearmanr(d.x, d.y),
    "scipy.stats.mannwhitneyu": lambda d: stats.mannwhitneyu(d.x, d.y),
    "scipy.stats.wasserstein_distance": lambda d: stats.wasserstein_distance(d.x, d.y),
    "scipy.stats.ks_2samp": lambda d: stats.ks_2samp(d.x, d.y, method="asymp"),
    "scipy.stats.iqr": lambda d: stats.iqr(d.x),
    "scipy.stats.median_abs_deviation": lambda d: stats.median_abs_deviation(d.x),
    "sklearn roc_auc_score": lambda d: metrics.roc_auc_score(d.labels, d.x),
    "sklearn average_precision_score": lambda d: metrics.average_precision_score(d.labels, d.x),
    "sklearn f1_score": lambda d: metrics.f1_score(d.classes, d.guesses, average="macro"),
    "sklearn LabelEncoder": lambda d: preprocessing.LabelEncoder().fit_transform(d.sales.customer),
    "sklearn RobustScaler": lambda d: preprocessing.RobustScaler().fit_transform(d.matrix),
    "pandas sort_values, one column": lambda d: d.sales.sort_values("time")["time"],
    "pandas sort_values, two columns": lambda d: d.sales.sort_values(["day", "customer"]),
    "pandas sort_index": lambda d: d.indexed.sort_index(),
    "pandas quantile": lambda d: d.sales.price.quantile([0.05, 0.5, 0.95]),
    "pandas qcut": lambda d: pd.qcut(d.x, 10, labels=False),
    "pandas rank": lambda d: d.sales.price.rank(),
    "pandas groupby mean": lambda d: d.sales.groupby("day").price.mean(),
    "sklearn StandardScaler": lambda d: preprocessing.StandardScaler().fit_transform(d.matrix),
    "scipy.stats.pearsonr": lambda d: stats.pearsonr(d.x, d.y),
}
LEAST_ROUNDS = 3


def measure(program: Callable[[Data], Any], data: Data, budget: float) -> tuple[float, float]:
    """The median times without the switch and with it. The two take turns."""

    def timed(times: list[float]) -> Any:
        start = time.perf_counter()
        result = program(data)
        times.append(time.perf_counter() - start)
        return result

    before: list[float] = []
    after: list[float] = []
    while len(before) < LEAST_ROUNDS or sum(before) + sum(after) < budget:
        expected = timed(before)
        with sw.accelerate():
            result = timed(after)
    np.testing.assert_array_equal(np.asarray(result), np.asarray(expected), strict=True)
    return statistics.median(before), statistics.median(after)


def profile(program: Callable[[Data], Any], data: Data) -> None:
    with sw.accelerate():
        program(data)
        with cProfile.Profile() as profiler:
            program(data)
    pstats.Stats(profiler).strip_dirs().sort_stats("tottime").print_stats(6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=2_000_000)
    parser.add_argument("--seconds", type=float, default=1, help="for each call")
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the calls' names")
    parser.add_argument("--profile", action="store_true", help="show what is left under the switch")
    parser.add_argument("--json", type=Path, help="write the gains here too")
    options = parser.parse_args()
    data, gains = Data(options.items), {}
    for name, program in PROGRAMS.items():
        if not any(part in name for part in options.only):
            continue
        if options.profile:
            print(name)
            profile(program, data)
            continue
        before, after = measure(program, data, options.seconds)
        gains[name] = before / after
        print(f"{name:34}{before * 1e3:10.3f} ms{after * 1e3:10.3f} ms{gains[name]:7.2f}x")
    if gains:
        ratios = gains.values()
        mean, median = statistics.geometric_mean(ratios), statistics.median(ratios)
        print(f"geometric mean {mean:.2f}x, median {median:.2f}x, least {min(ratios):.2f}x")
    if options.json:
        options.json.write_text(json.dumps(gains, indent=1))


if __name__ == "__main__":
    main()
