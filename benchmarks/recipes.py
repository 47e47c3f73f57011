"""Times whole tasks with `xp` as NumPy and as stridewise: python -m benchmarks.recipes"""

from collections.abc import Callable
from typing import Any

import numpy as np
import stridewise as sw

from benchmarks.inputs import Array
from benchmarks.timing import median_seconds

MEAN = np.float32([123.7, 116.3, 103.5]).reshape(3, 1, 1)
SPREAD = np.float32([58.4, 57.1, 57.4]).reshape(3, 1, 1)


def normalise(xp: Any, image: Array) -> Array:
    planes = xp.ascontiguousarray(image.transpose(2, 0, 1), np.float32)
    return xp.divide(xp.subtract(planes, MEAN, out=planes), SPREAD, out=planes)


def nearest(xp: Any, queries: Array, points: Array, k: int = 10) -> Array:
    scores = queries @ points.T
    xp.subtract(scores, xp.sum(xp.multiply(points, points), 1) / 2, out=scores)
    if xp is sw:
        return sw.top_k(scores, k).indices
    found = np.argpartition(scores, -k)[:, -k:]
    return np.take_along_axis(found, np.take_along_axis(-scores, found, 1).argsort(), 1)


def sample_top_p(xp: Any, probabilities: Array, draws: Array, p: float = 0.9) -> Array:
    if xp is sw:
        ranked, words = sw.sort_with_indices(probabilities, descending=True)
    else:
        words = np.argsort(-probabilities)
        ranked = np.take_along_axis(probabilities, words, 1)
    chosen = []
    for totals, draw in zip(ranked.cumsum(1), draws, strict=True):
        chosen.append(totals.searchsorted(draw * totals[totals.searchsorted(p)]))
    return words[np.arange(len(words)), chosen]


def roc_auc(xp: Any, scores: Array, labels: Array) -> float:
    ranks = np.flatnonzero(labels[xp.argsort(scores)])
    positives = len(ranks)
    return (
        (int(xp.sum(ranks)) - positives * (positives - 1) / 2)
        / positives
        / (len(labels) - positives)
    )


def bias_gradient(xp: Any, grad: Array) -> Array:
    return xp.sum(grad, (0, 1, 2))


def recipes(scale: float = 1) -> dict[Callable[..., Any], tuple[Array, ...]]:
    rng = np.random.default_rng(0)
    logits = np.exp(3 * rng.standard_normal((16, int(150_000 * scale)), "f4"))
    scores = rng.random(int(10_000_000 * scale))
    return {
        normalise: (rng.integers(0, 256, (int(1080 * scale), 1920, 3), "u1"),),
        nearest: (rng.random((256, 32), "f4"), rng.random((int(100_000 * scale), 32), "f4")),
        sample_top_p: (logits / logits.sum(1, keepdims=True), rng.random(16, "f4")),
        roc_auc: (scores, rng.random(len(scores)) < scores),
        bias_gradient: (rng.random((32, int(112 * scale), 112, 16), "f4"),),
    }


def verify(recipe: Callable[..., Any], arguments: tuple[Array, ...]) -> None:
    ours, numpys = recipe(sw, *arguments), recipe(np, *arguments)
    if recipe is nearest:  # sums in another order may swap two points that all but tie
        assert np.mean(ours == numpys) > 0.99
    else:
        np.testing.assert_allclose(ours, numpys, 1e-3 if recipe is bias_gradient else 0)


if __name__ == "__main__":
    for each, given in recipes().items():
        verify(each, given)
        theirs, own = (median_seconds(each, [(xp, *given)], 1) for xp in (np, sw))
        print(f"{each.__name__:16}{theirs * 1e3:9.2f} ms{own * 1e3:9.2f} ms{theirs / own:8.1f}x")
