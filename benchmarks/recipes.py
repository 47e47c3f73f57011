"""Times whole tasks with `xp` as NumPy and as stridewise: python -m benchmarks.recipes"""

from collections.abc import Callable
from typing import Any

import numpy as np
import stridewise as sw

from benchmarks.cases import parts
from benchmarks.inputs import Array, make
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
    for totals, draw in zip(xp.cumsum(ranked, 1), draws, strict=True):
        chosen.append(totals.searchsorted(draw * totals[totals.searchsorted(p)]))
    return words[np.arange(len(words)), chosen]


def average_ranks(xp: Any, a: Array) -> Array:
    """Along the last axis, without the NaN. NumPy has no function for it."""
    if xp is sw:
        return sw.rankdata(a, axis=-1, nan_policy="omit")
    order = a.argsort()
    ordered = np.take_along_axis(a, order, -1)
    is_first = np.ones(a.shape, bool)
    is_first[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    starts = np.flatnonzero(is_first)
    counts = np.diff(starts, append=a.size)
    in_order = np.repeat(starts % a.shape[-1] + (counts + 1) / 2, counts).reshape(a.shape)
    ranks = np.empty(a.shape)
    np.put_along_axis(ranks, order, in_order, -1)
    ranks[np.isnan(a)] = np.nan
    return ranks


def roc_auc(xp: Any, scores: Array, labels: Array) -> float:
    ranks = average_ranks(xp, scores)
    hits = np.count_nonzero(labels)
    total = xp.sum(xp.multiply(ranks, labels, out=ranks))
    return float((total - hits * (hits + 1) / 2) / (hits * (len(labels) - hits)))


def percentile_ranks(xp: Any, returns: Array) -> Array:
    ranks = average_ranks(xp, returns)
    return xp.divide(ranks, xp.sum(~np.isnan(returns), 1, keepdims=True), out=ranks)


def sort_table(xp: Any, day: Array, shop: Array, price: Array) -> tuple[Array, ...]:
    if xp is sw:
        order = sw.lexsort((price, shop, day), descending=(True, False, False))
    else:
        order = np.lexsort((-price, shop, day))
    return tuple(xp.take(column, order) for column in (day, shop, price))


def group_by(xp: Any, shop: Array, price: Array) -> tuple[Array, ...]:
    shops, group, counts = xp.unique(shop, return_inverse=True, return_counts=True)
    return shops, xp.bincount(group, price) / counts


def join(xp: Any, wanted: Array, ids: Array, ages: Array) -> Array:
    order = xp.argsort(ids)
    ids, ages = xp.take(ids, order), xp.take(ages, order)
    places = xp.searchsorted(ids, wanted)
    found = xp.take(ages, places, mode="clip")
    found[xp.take(ids, places, mode="clip") != wanted] = np.nan
    return found


def bias_gradient(xp: Any, grad: Array) -> Array:
    return xp.sum(grad, (0, 1, 2))


def embedding_gradient(xp: Any, tokens: Array, grad: Array, table_grad: Array) -> Array:
    xp.copyto(table_grad, np.float32(0))
    (sw.add_at if xp is sw else np.add.at)(table_grad, tokens, grad)
    return table_grad


def image_statistics(xp: Any, images: Array) -> tuple[Array, ...]:
    return tuple(statistic(images, (0, 1, 2)) for statistic in (xp.mean, xp.std, xp.min, xp.max))


def recipes(scale: float = 1) -> dict[Callable[..., Any], tuple[Array, ...]]:
    rng = np.random.default_rng(0)

    def made(description: str, size: int) -> Array:
        return np.asarray(make(rng, description.format(max(1, int(size * scale)))))

    logits = np.exp(3 * made("f4 (16, {})", 150_000))
    scores = rng.random(int(5_000_000 * scale), "f4")
    day, shop, price = (
        made(column, 3_000_000)
        for column in ("i4 {} below 365", "i8 {} distinct 20000", "f8 {} prices 9000")
    )
    ids = made("i8 {}", 500_000)
    wanted = np.where(rng.random(len(day)) < 0.98, rng.choice(ids, len(day)), 0)
    grad, table_grad = made("f4 ({}, 768)", 16_384), made("f4 ({}, 768)", 50_257)
    return {
        normalise: (made("u1 ({}, 1920, 3)", 1080),),
        image_statistics: (made("u1 ({}, 224, 224, 3)", 64),),
        nearest: (rng.random((256, 32), "f4"), rng.random((int(100_000 * scale), 32), "f4")),
        sample_top_p: (logits / logits.sum(1, keepdims=True), rng.random(16, "f4")),
        roc_auc: (scores, rng.random(len(scores)) < scores),
        percentile_ranks: (made("f8 ({}, 3000) prices 2000 nan", 1000),),
        sort_table: (day, shop, price),
        group_by: (shop, price),
        join: (wanted, ids, rng.uniform(18, 90, len(ids))),
        bias_gradient: (rng.random((32, int(112 * scale), 112, 16), "f4"),),
        embedding_gradient: (rng.zipf(1.2, len(grad)) % len(table_grad), grad, table_grad),
    }


# NumPy adds in another order, which rounds differently. Each has a relative and an absolute bound.
TOLERANCES = {
    bias_gradient: (1e-3, 0),
    embedding_gradient: (1e-4, 1e-3),
    group_by: (1e-12, 0),
    image_statistics: (1e-9, 0),
}


def verify(recipe: Callable[..., Any], arguments: tuple[Array, ...]) -> None:
    ours, numpys = (parts(recipe(xp, *map(np.copy, arguments))) for xp in (sw, np))
    for got, expected in zip(ours, numpys, strict=True):
        if recipe is nearest:  # sums in another order may swap two points that all but tie
            assert np.mean(got == expected) > 0.99
        else:
            np.testing.assert_allclose(got, expected, *TOLERANCES.get(recipe, (0, 0)))


if __name__ == "__main__":
    for each, given in recipes().items():
        verify(each, given)
        theirs, own = (median_seconds(each, [(xp, *given)], 0.3) for xp in (np, sw))
        print(f"{each.__name__:20}{theirs * 1e3:9.2f} ms{own * 1e3:9.2f} ms{theirs / own:8.1f}x")
