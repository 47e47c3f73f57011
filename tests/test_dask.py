from functools import partial

import numpy as np
import pytest
import stridewise as sw

da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")

DATA = np.random.default_rng(0).integers(0, 1000, (8, 50_000)).astype("f4")


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        cluster.get_client() as client,
    ):
        yield client


def test_workers_keep_to_their_thread_budget(client):
    assert client.submit(sw.get_num_threads).result() == 1


def test_row_wise_sort(client):
    rows = da.from_array(DATA, chunks=(2, -1))
    assert np.array_equal(rows.map_blocks(sw.sort).compute(), np.sort(DATA))
    assert np.array_equal(
        rows.map_blocks(sw.argsort, dtype="i8").compute(), DATA.argsort(stable=True)
    )
    assert np.array_equal(rows.map_blocks(sw.multiply, 2).compute(), DATA * 2)
    assert np.array_equal(
        rows.map_blocks(sw.tile, 2, chunks=(2, 100_000)).compute(), np.tile(DATA, 2)
    )


def largest(block, k):
    return sw.top_k(block, k).values


def test_two_stage_top_k(client):
    stage = partial(da.map_blocks, largest, k=5, chunks=(4, 5), dtype=DATA.dtype)
    finalists = stage(da.from_array(DATA, chunks=(4, 10_000))).rechunk({1: -1})
    assert np.array_equal(stage(finalists).compute(), np.sort(DATA)[:, :-6:-1])
