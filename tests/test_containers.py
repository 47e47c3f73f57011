"""Containers of other libraries: each gives its values in their order, or is refused."""

import importlib.util
from collections import deque

import numpy as np
import pytest
import stridewise as sw

from tests.process import run

CALLS = [sw.sum, sw.sort, lambda a: sw.tile(a, 2), lambda a: sw.add(a, 1)]
ODD = 2**60 + 1


def assert_refused(value, remedy, calls=CALLS):
    for call in calls:
        with pytest.raises(TypeError, match=remedy):
            call(value)


def test_what_numpy_takes_for_one_object():
    for value in ((i for i in range(3)), iter([1]), map(abs, [1]), {1, 2}, {1: 2}.values(), {1: 2}):
        assert_refused(value, r"list\(x\)")
    assert sw.tile(None, 2).tolist() == [None, None]


@pytest.mark.parametrize("item", [{1: 2}, {1, 2}, iter([1])], ids=["dict", "set", "iterator"])
def test_a_container_can_be_stored_as_one_object(item):
    filled, put = np.zeros(2, object), np.zeros(2, object)
    sw.copyto(filled, item)
    sw.put_along_axis(put, [0, 1], item, 0)
    assert all(each is item for each in (*filled, *put, *sw.ascontiguousarray(item, object)))
    with pytest.raises(TypeError, match=r"list\(x\)"):
        sw.copyto(np.zeros(2), item, "unsafe")


def test_sparse_arrays():
    sparse = pytest.importorskip("scipy.sparse")
    for kind in (sparse.csr_array, sparse.coo_matrix, sparse.dok_array, sparse.lil_array):
        assert_refused(kind(np.eye(2)), "toarray")


def test_dask_arrays():
    lazy = pytest.importorskip("dask.array").from_array(np.array([2, 1]))
    assert_refused(lazy, r"lazily.*compute\(\)", [sw.sum])
    assert sw.sort(lazy).tolist() == [1, 2]


def test_pandas_categoricals():
    pd = pytest.importorskip("pandas")
    sizes = pd.Categorical(["lo", "hi", "mid"], ["lo", "mid", "hi"], True)
    table = pd.DataFrame({"dtype": [1, 2, 3], "size": sizes})
    for value in (sizes, table["size"], pd.CategoricalIndex(sizes), table, [sizes, sizes]):
        assert_refused(value, "codes", [sw.argsort])
    assert sw.argsort(pd.Categorical(["b", "c", "a"])).tolist() == [2, 0, 1]


def test_pandas_integers_are_never_rounded():
    pd = pytest.importorskip("pandas")
    nullable = pd.Series([ODD, None, ODD - 1], dtype="Int64")
    mixed = pd.DataFrame({"price": [0.5], "id": [ODD]})
    for value in (nullable, nullable.array, nullable.astype("category"), mixed):
        assert_refused(value, "rounded", [sw.argsort])
    assert sw.sort(nullable.dropna()).tolist() == [ODD - 1, ODD]
    assert sw.argsort(pd.Series([2, None, 1], dtype="Int64")).tolist() == [2, 0, 1]
    assert sw.argsort(pd.DataFrame({"price": [1e300], "id": [1]})).tolist() == [[1, 0]]


def test_polars_columns():
    pl = pytest.importorskip("polars")
    assert_refused(pl.Series(["lo", "hi"], dtype=pl.Enum(["lo", "hi"])), "codes", [sw.argsort])
    for value in (pl.Series([ODD, None]), pl.DataFrame({"price": [0.5], "id": [ODD]})):
        assert_refused(value, "rounded", [sw.argsort])
    assert sw.sort(pl.Series([ODD, 1])).tolist() == [1, ODD]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_torch_tensors_without_storage():
    torch = pytest.importorskip("torch")
    from torch._subclasses import FakeTensorMode
    from torch.testing._internal.two_tensor import TwoTensor

    freed, shrunk, ones = torch.ones(4, 4), torch.ones(4, 4), torch.ones(4, 4)
    slices = [freed[1:], shrunk[1:]]
    freed.untyped_storage().resize_(0)
    shrunk.untyped_storage().resize_(60)
    fake, wrapper = FakeTensorMode().from_tensor(ones), TwoTensor(ones, ones)
    others = [
        ones.to_sparse(),
        ones.to_sparse_csr(),
        torch.nested.nested_tensor([ones, ones]),
        torch.quantize_per_tensor(ones, 0.5, 0, torch.qint8),
        torch.masked.masked_tensor(ones, ones > 0),
    ]
    for tensor in (freed, shrunk, *slices, fake, fake[1:], wrapper, wrapper[1:], *others):
        for value in (tensor, [tensor, tensor], ([tensor],)):
            assert_refused(value, "no plain storage")
    for transform in (torch.func.functionalize, torch.vmap):
        assert_refused(ones, "no plain storage", [transform(sw.sort)])
    assert_refused(ones, "no plain storage", [torch.func.functionalize(lambda x: sw.sort(x[1:]))])
    assert_refused(ones.to("meta"), "main memory")
    assert sw.sum(torch.nn.Parameter(ones, False)) == 16 and sw.sum(ones[:0]) == 0


def test_tensors_in_a_list_are_read_as_they_are_alone():
    torch = pytest.importorskip("torch")
    narrow, negated = torch.tensor([3.0, 1.0]).bfloat16(), torch.tensor([1j, 2j]).conj().imag
    assert sw.sort([narrow, narrow]).tolist() == [[1, 3], [1, 3]]
    assert sw.sort([0.5, negated[0], negated[1]]).tolist() == [-2, -1, 0.5]
    assert_refused([1.0, torch.ones((), requires_grad=True)], "detach")


def test_nested_sequences():
    for value in ([1, np.ma.masked], [[1], deque([np.ma.array(2, mask=True)])]):
        assert_refused(value, "mask")
    endless = []
    endless += [endless, endless]
    with pytest.raises(ValueError, match="nested"):
        sw.sort(endless)
    record = sw.ascontiguousarray([(1, np.ones(2).view(np.memmap))], "i4,2f8")
    assert record["f1"].tolist() == [[1, 1]]


def test_paddle_tensors_without_storage():
    paddle = pytest.importorskip("paddle")
    freed = paddle.ones([4])
    freed._clear_data()
    for tensor in (freed, paddle.ones([2, 2]).to_sparse_coo(2)):
        assert_refused(tensor, "no plain storage")
    assert sw.sum(paddle.ones([0, 2])) == 0


@pytest.mark.skipif(not importlib.util.find_spec("jax"), reason="needs JAX")
def test_a_sharded_jax_array():
    code = """
        import jax
        mesh = jax.sharding.Mesh(jax.devices(), "x")
        sharding = jax.NamedSharding(mesh, jax.sharding.PartitionSpec("x"))
        for dtype in ("float32", "bfloat16"):
            print(sw.sort(jax.device_put(jax.numpy.array([4, 3, 2, 1], dtype), sharding)).tolist())
    """
    found = run(code, XLA_FLAGS="--xla_force_host_platform_device_count=2", JAX_PLATFORMS="cpu")
    assert found.splitlines() == ["[1.0, 2.0, 3.0, 4.0]"] * 2
