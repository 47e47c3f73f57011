"""One call into each engine, large enough for threads and for kept memory."""

import hashlib

import numpy as np


def calls(sw, items=200_000):
    rng = np.random.default_rng(0)
    a = rng.standard_normal((items // 100, 100), "f4")
    flat, row = a.ravel(), a[0]
    counts, order = rng.integers(0, 3, items), flat.argsort()
    words = np.frombuffer(rng.bytes(9 * items), "S9")
    return {
        "expand": lambda: sw.expand(row, a.shape),
        "tile": lambda: sw.tile(a[:, :50], (1, 2)),
        "repeat": lambda: sw.repeat(flat, counts),
        "ascontiguousarray": lambda: sw.ascontiguousarray(a.T, "f8"),
        "argsort": lambda: sw.argsort(flat),
        "argsort of few keys": lambda: sw.argsort(counts, index_dtype="i4"),
        "sort": lambda: sw.sort(a, 0),
        "sort_with_indices": lambda: sw.sort_with_indices(a).indices,
        "top_k": lambda: sw.top_k(flat, items // 2).values,
        "argsort_grad": lambda: sw.argsort_grad(flat, order),
        "lexsort": lambda: sw.lexsort([flat, counts]),
        "sort of strings": lambda: sw.sort(words),
        "rankdata": lambda: sw.rankdata(flat),
        "unique": lambda: sw.unique(counts, return_inverse=True)[1],
        "searchsorted": lambda: sw.searchsorted(np.sort(row), flat),
        "argpartition": lambda: sw.argpartition(flat, items // 3),
        "median": lambda: sw.median(np.broadcast_to(flat, (5, items)), 0),
        "take": lambda: sw.take(flat, order),
        "bincount": lambda: sw.bincount(order, flat),
        "cumsum": lambda: sw.cumsum(flat),
        "std": lambda: sw.std(np.broadcast_to(flat, (2, items)), 0),
        "argmax": lambda: sw.argmax(np.broadcast_to(flat, (2, items)), 0),
        "power": lambda: sw.power(abs(row[:1]), a.T[::-1]),
        "sum": lambda: sw.sum(np.broadcast_to(flat, (2, items)), 0),
        "expand_grad": lambda: sw.expand_grad(np.broadcast_to(flat, (2, items)), (items,)),
        "power_grad": lambda: sw.power_grad(a, a.view("u1")[:, ::4], a)[1],
        "divide_grad": lambda: np.append(*sw.divide_grad(a, a, row)),
    }


def digest(sw):
    return hashlib.sha1(b"".join(call().tobytes() for call in calls(sw).values())).hexdigest()
