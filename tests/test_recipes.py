"""The recipes agree with the libraries that people would otherwise use."""

import numpy as np
import pytest
import stridewise as sw

from benchmarks import recipes


@pytest.mark.parametrize("levels", [2, 10, 10**6])
def test_roc_auc_is_scikit_learns_when_scores_tie(levels):
    metrics, rng = pytest.importorskip("sklearn.metrics"), np.random.default_rng(0)
    scores = rng.integers(0, levels, 5000) / levels
    labels = rng.random(len(scores)) < scores + 0.1
    expected = metrics.roc_auc_score(labels, scores)
    assert recipes.roc_auc(sw, scores, labels) == pytest.approx(expected, 1e-12)


def test_roc_auc_gives_half_a_point_for_a_tie():
    scores, labels = np.array([0.5, 0.5, 0.5, 0.9]), np.array([True, False, False, True])
    assert recipes.roc_auc(sw, scores, labels) == 0.75
