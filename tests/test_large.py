"""Every engine past 2^31 items. These need about 20 GB of memory: make test-large"""

import numpy as np
import pytest
import stridewise as sw

pytestmark = pytest.mark.large
COUNT = 2**31 + 8


@pytest.fixture
def spike():
    a = np.zeros(COUNT, "u1")
    a[-1] = 1
    return a


def is_spike(a, height=1):
    return a.size >= COUNT and a.flat[-1] == height and np.count_nonzero(a) == 1


def test_copies(spike):
    assert is_spike(sw.expand(spike, (1, -1)))
    assert is_spike(sw.ascontiguousarray(spike.reshape(-1, 8).T))
    assert is_spike(sw.ascontiguousarray(spike[::-1], "i1")[::-1])
    assert is_spike(sw.repeat(np.uint8([0, 1]), [COUNT, 1]))
    tiled = sw.tile(np.uint8([1, 2, 3]), COUNT // 3 + 1)
    assert (tiled[-3:].tolist(), sw.sum(tiled)) == ([1, 2, 3], 2 * tiled.size)


def test_arithmetic_and_sums(spike):
    assert is_spike(sw.multiply(spike, 3), 3)
    assert sw.sum(spike.reshape(-1, 8), 0).tolist() == [0] * 7 + [1]
    assert is_spike(sw.expand_grad(np.broadcast_to(spike, (2, COUNT)), (COUNT,)), 2)
    grad = np.broadcast_to(np.float32(1), COUNT)
    assert sw.multiply_grad(grad, spike, np.float32(2))[1] == 1


def test_top_k_and_its_gradient(spike):
    values, indices = sw.top_k(spike, 2)
    assert indices.tolist() == [2147483655, 0]
    assert is_spike(sw.top_k_grad(values, indices, COUNT))


def test_sort(spike):
    assert is_spike(sw.sort(spike, descending=True)[::-1])
    assert is_spike(sw.sort(spike.reshape(-1, 8)[:, ::-1]))


def test_argsort():
    """Distinct keys at the start rule out counting, which would need more memory."""
    a = np.zeros(COUNT, "u2")
    a[:1000], a[-1] = np.arange(1000, 0, -1), 2000
    indices = sw.argsort(a, descending=True)
    assert indices[:1002].tolist() == [COUNT - 1, *range(1001)]
    assert indices[-1] == COUNT - 2


def test_reductions_and_order_statistics(spike):
    assert (sw.argmax(spike), sw.max(spike), sw.mean(spike)) == (COUNT - 1, 1, 1 / COUNT)
    assert sw.quantile(spike, [0.5, 1]).tolist() == [0, 1]
    assert is_spike(sw.cumsum(spike, dtype="u1"))
    assert [part.tolist() for part in sw.unique(spike, True, return_counts=True)] == [
        [0, 1],
        [0, COUNT - 1],
        [COUNT - 1, 1],
    ]


def test_indices(spike):
    assert sw.searchsorted(spike, np.uint8([0, 1, 2])).tolist() == [0, COUNT - 1, COUNT]
    assert sw.bincount(spike).tolist() == [COUNT - 1, 1]
    assert is_spike(sw.take(np.uint8([0, 5]), spike), 5)
    sw.add_at(spike, [COUNT - 1, -1], np.uint8(2))
    assert sw.take(spike, [COUNT - 1, 2**31]).tolist() == [5, 0]
