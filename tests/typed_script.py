"""A user's script over every family. Type checkers must accept it, and it must run."""

# pyright: strict

from typing import Any, assert_type

import numpy as np
import stridewise as sw
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Bytes = NDArray[np.uint8]
Indices = NDArray[np.intp]
SortIndices = NDArray[np.signedinteger[Any]]  # `index_dtype` chooses their width
Array = NDArray[Any]


def copies(x: Floats, image: Bytes) -> None:
    assert_type(sw.expand(x, (2, -1, -1)), Floats)
    assert_type(sw.expand_as(image, x), Bytes)
    assert_type(sw.tile(image, 2), Bytes)
    assert_type(sw.tile([1, 2], [2, 2]), Array)
    assert_type(sw.repeat(image, [1, 2], axis=0), Bytes)
    assert_type(sw.ascontiguousarray(image.T), Bytes)
    assert_type(sw.ascontiguousarray(image, np.float32), Floats)
    assert_type(sw.ascontiguousarray(image, "f4"), Array)
    sw.copyto(x, image, casting="safe")


def sorts(x: Floats, image: Bytes) -> None:
    assert_type(sw.sort(x, axis=None, descending=True, nans="first"), Floats)
    assert_type(sw.argsort(x, 0, kind="stable"), SortIndices)
    assert_type(sw.lexsort((x, image), descending=(True, False)), SortIndices)
    assert_type(sw.sort_with_indices(image).values, Bytes)
    values, indices = sw.top_k(x, 2, mode="smallest")
    assert_type(values, Floats)
    assert_type(indices, SortIndices)


def uses_of_sorts(x: Floats, image: Bytes) -> None:
    assert_type(sw.rankdata(x, "dense", axis=1), Doubles)
    assert_type(sw.unique(image), Bytes)
    assert_type(sw.unique(image, return_counts=True), tuple[Bytes, Indices])
    assert_type(sw.searchsorted(sw.unique(x), x, side="right"), Indices)
    assert_type(sw.searchsorted([1.0, 2.0], 1.5), np.intp)
    assert_type(sw.partition(x, [0, 2]), Floats)
    assert_type(sw.argpartition(x, 1), Indices)
    assert_type(sw.median(x), np.float32)
    assert_type(sw.nanmedian(x, axis=0), Floats)
    assert_type(sw.quantile(x, 0.5), np.floating[Any])
    assert_type(sw.nanpercentile(x, [5, 95], axis=1, method="nearest"), Array)


def indexing(x: Floats, image: Bytes) -> None:
    order = sw.argsort(image)
    assert_type(sw.take(x, [1, 0], axis=0), Floats)
    assert_type(sw.take(x, 4), np.float32)
    assert_type(sw.take_along_axis(x, order), Floats)
    assert_type(sw.bincount(image.ravel(), minlength=256), Indices)
    assert_type(sw.bincount(image.ravel(), x.ravel()), Doubles)
    sw.put_along_axis(x, order, 1.0, axis=1)
    sw.add_at(x, [0, 0], 0.5)


def arithmetic(x: Floats, wide: Doubles, image: Bytes) -> None:
    assert_type(sw.add(x, x), Floats)
    assert_type(sw.multiply(x, 2), Floats)
    assert_type(sw.subtract(1.0, x), Floats)
    assert_type(sw.maximum(x, x, out=wide), Doubles)
    assert_type(sw.divide(image, 255, dtype=np.float32), Floats)
    assert_type(sw.add(image, [1, 2], axis=0), Array)
    assert float(sw.power(2, 3)) == 8


def reductions(x: Floats, image: Bytes) -> None:
    assert_type(sw.sum(x), np.float32)
    assert_type(sw.sum(x, axis=(0, 1), keepdims=True), Floats)
    assert_type(sw.mean(image, axis=0), Doubles)
    assert_type(sw.var(x, ddof=1), np.float32)
    assert_type(sw.std(x, axis=1), Floats)
    assert_type(sw.min(image), np.uint8)
    assert_type(sw.max(image, axis=0), Bytes)
    assert_type(sw.argmin(x), np.intp)
    assert_type(sw.argmax(x, axis=1), Indices)
    assert_type(sw.cumsum(x, axis=1), Floats)


def gradients(x: Floats, wide: Doubles) -> None:
    assert_type(sw.multiply_grad(wide, x, wide), tuple[Floats, Doubles])
    assert_type(sw.power_grad(x, x, 2), tuple[Array | None, Array | None])
    assert_type(sw.add_grad(x, x, x, needs=(True, False)), tuple[Array | None, Array | None])
    assert_type(sw.expand_grad(x, (1, 3)), Floats)
    assert_type(sw.tile_grad(x, (3,), (2, 1)), Floats)
    assert_type(sw.repeat_grad(x, (1, 3), 2, axis=0), Floats)
    assert_type(sw.argsort_grad(x, sw.argsort(x)), Floats)
    assert_type(sw.top_k_grad(x, sw.argsort(x), (2, 5)), Floats)


def shapes_and_settings(x: Floats) -> None:
    assert_type(sw.broadcast_shape(x.shape, (2,), axis=0), tuple[int, ...])
    assert_type(sw.tile_shape(x.shape, 2), tuple[int, ...])
    try:
        sw.expand_shape(x.shape, [3])
    except sw.ShapeError as error:
        assert_type(error, sw.ShapeError)
    sw.set_num_threads(assert_type(sw.get_num_threads(), int))
    sw.release_memory()
    with sw.accelerate(min_items=0) as handle:
        assert_type(handle.served["sort"], int)
    assert_type(sw.__version__, str)


def main() -> None:
    x, wide = np.ones((2, 3), np.float32), np.ones((2, 3))
    image = np.ones((2, 3), np.uint8)
    for family in (copies, sorts, uses_of_sorts, indexing, reductions):
        family(x, image)
    arithmetic(x, wide, image)
    gradients(x, wide)
    shapes_and_settings(x)


if __name__ == "__main__":
    main()
