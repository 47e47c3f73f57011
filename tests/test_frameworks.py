"""Tensors as input, and stridewise.torch and stridewise.paddle."""

import importlib
import inspect
import pickle
from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest
import stridewise as sw
from stridewise import _core

from tests.process import run
from tests.properties.arithmetic import OPERATIONS

CALLS = {
    "expand": lambda ops, x, y: ops.expand(y, (2, 3, -1)),
    "tile": lambda ops, x, y: ops.tile(x, (2, 1, 2)),
    "repeat": lambda ops, x, y: ops.repeat(x, 2),
    "repeat each": lambda ops, x, y: ops.repeat(x, [2, 0, 1], 0),
    "sort": lambda ops, x, y: ops.sort(x, 0, descending=True),
    "sort flat": lambda ops, x, y: ops.sort(x, None),
    "sort_with_indices": lambda ops, x, y: ops.sort_with_indices(x).values,
    "top_k": lambda ops, x, y: ops.top_k(x, 2).values,
    "axis": lambda ops, x, y: ops.multiply(x, y[:3], axis=0),
    "number": lambda ops, x, y: ops.power(2.5, ops.subtract(x, 1)),
    "twice": lambda ops, x, y: ops.add(x, ops.multiply(x, x)),
    **{name: lambda ops, x, y, name=name: getattr(ops, name)(x, y) for name in OPERATIONS},
}


def operands():
    rng = np.random.default_rng(0)
    return rng.uniform(0.5, 3, (3, 4)), rng.uniform(0.5, 3, 4)


def use_our_operators(monkeypatch):
    """Makes stridewise.torch use its own operators however small a tensor is."""
    routes = importlib.import_module("stridewise._torch_routes")
    monkeypatch.setattr(routes, "FEWEST_ITEMS", 0)
    monkeypatch.setattr(routes, "may_gain", routes.may_gain.__wrapped__)
    monkeypatch.setattr(routes, "LEAST_UNCACHED_BYTES", 0)


@pytest.fixture(params=["torch", "torch, our operators", "paddle"])
def framework(request, monkeypatch):
    name = request.param.partition(",")[0]
    library = pytest.importorskip(name)
    if name != request.param:
        use_our_operators(monkeypatch)

    def tensor(array, grad=False):
        if name == "torch":
            return library.tensor(array, requires_grad=grad)
        return library.to_tensor(array, stop_gradient=not grad)

    ops = importlib.import_module(f"stridewise.{name}")
    return SimpleNamespace(library=library, ops=ops, tensor=tensor)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def test_tensors_are_read_in_place(framework):
    a = np.arange(12, dtype="f4").reshape(3, 4)
    tensor = framework.tensor(a)
    for view, expected in ((tensor, a), (tensor.T, a.T), (tensor[:, ::2], a[:, ::2])):
        assert _core.asarray(view).ctypes.data == view.data_ptr()
        assert np.array_equal(sw.tile(view, 2), np.tile(expected, 2))
    halves = tensor.to(framework.library.bfloat16).T
    assert _core.asarray(halves).ctypes.data == halves.data_ptr()
    assert sw.sort(halves).dtype == ml_dtypes.bfloat16
    assert np.array_equal(sw.add(halves, halves), 2 * a.T)


def test_jax_arrays_are_read_in_place():
    jnp = pytest.importorskip("jax.numpy")
    for dtype in (jnp.float32, jnp.bfloat16):
        array = jnp.array([3, 1, 2], dtype)
        assert _core.asarray(array).ctypes.data == array.unsafe_buffer_pointer()
        assert sw.multiply(array, 2).tolist() == [6, 2, 4]


def test_a_tensor_that_requires_a_gradient_is_refused(framework):
    with pytest.raises(TypeError, match="detach"):
        sw.sort(framework.tensor([1.0], grad=True))


def test_lazily_negated_tensor(torch):
    assert sw.tile(torch.tensor([1 + 1j]).conj().imag, 1).tolist() == [-1.0]
    assert sw.tile(torch.tensor([1 + 1j]).conj(), 1).tolist() == [1 - 1j]


@pytest.mark.parametrize("name", CALLS)
def test_values_and_gradients(framework, name):
    call, arrays = CALLS[name], operands()
    tensors = [framework.tensor(a, grad=True) for a in arrays]
    result = call(framework.ops, *tensors)
    assert np.allclose(result.detach().numpy(), call(sw, *arrays), rtol=1e-15, atol=0)
    weights = np.random.default_rng(1).random(tuple(result.shape))
    result.backward(framework.tensor(weights))
    for tensor, array in zip(tensors, arrays, strict=True):
        slopes = np.zeros(array.shape)
        for place in np.ndindex(array.shape):
            for step in (1e-6, -1e-6):
                array[place] += step
                slopes[place] += (call(sw, *arrays) * weights).sum() / (2 * step)
                array[place] -= step
        assert np.allclose(0 if tensor.grad is None else tensor.grad.numpy(), slopes, atol=1e-5)


def test_defaults_are_the_frameworks(framework):
    library, ops = framework.library, framework.ops
    x = framework.tensor(np.array([1, np.nan, 3], "f4"))
    assert ops.argsort(x, descending=True).tolist() == [1, 2, 0]
    assert ops.argsort(x).tolist() == ops.argsort(x, descending=True, nans="first").tolist()[::-1]
    assert ops.top_k(x, 1, index_dtype=library.int32).indices.dtype == library.int32
    integers = framework.tensor(np.array([1, 2, 3], "i4"))
    for a, b in ((integers, integers), (integers, 0.5), (x, 2), (x, framework.tensor(np.ones(3)))):
        assert ops.divide(a, b).dtype == (a / b).dtype
        assert ops.multiply(a, b).dtype == (a * b).dtype


def test_bfloat16_trains(framework):
    x = framework.tensor(np.array([1, 2], "f4")).to(framework.library.bfloat16).detach()
    x.requires_grad = True
    result = framework.ops.multiply(x, 3)
    result.backward(result.detach())
    assert x.grad.dtype == framework.library.bfloat16
    assert _core.asarray(x.grad.detach()).tolist() == [9, 18]


def test_paddle_refuses_a_second_derivative():
    paddle, ops = pytest.importorskip("paddle"), importlib.import_module("stridewise.paddle")
    x = paddle.to_tensor(np.ones(3), stop_gradient=False)
    with pytest.raises(Exception, match="first derivatives only"):
        paddle.grad(ops.multiply(x, x).sum(), x, create_graph=True)


def test_gradients_accumulate_apart(framework):
    x, y = (framework.tensor(np.ones(2), grad=True) for _ in range(2))
    for _ in range(3):
        framework.ops.add(x, y).sum().backward()
    assert x.grad.tolist() == y.grad.tolist() == [3, 3]


def test_a_saved_tensor_must_not_change(framework):
    x, factor = framework.tensor(np.ones(2), grad=True), framework.tensor(np.ones(2))
    result = framework.ops.multiply(x, factor).sum()
    factor[0] = 9
    with pytest.raises(Exception, match=r"in ?place"):
        result.backward()


def test_numbers_keep_their_range_beside_halves(framework):
    result = framework.ops.divide(framework.tensor(np.float16([1000])), 1e5)
    assert result.numpy().tolist() == np.float16([0.01]).tolist()


def test_a_0d_scale_keeps_its_range_beside_halves(framework):
    ops, tensor = framework.ops, framework.tensor
    x, scale = tensor(np.float16([0.125]), grad=True), tensor(np.array(131072, "f4"))
    for result in (ops.multiply(x, scale), ops.multiply(scale, x), ops.divide(x, 1 / scale)):
        assert result.tolist() == [16384]
    assert ops.divide(scale, tensor(np.float16([8]))).tolist() == [16384]
    scaled = ops.multiply(x, scale)
    assert scaled.dtype == x.dtype
    scaled.backward(tensor(np.float16([0.25])))
    assert x.grad.tolist() == [32768]


def test_bad_arguments_get_our_errors(framework):
    ops, x = framework.ops, framework.tensor(np.ones((2, 3)))
    for call in (
        lambda o, x: o.expand(x, (3, 3)),
        lambda o, x: o.expand(x, (2, 3.0)),
        lambda o, x: o.tile(x, (-1,)),
        lambda o, x: o.repeat(x, -1),
        lambda o, x: o.repeat(x, [1, 2], 1),
        lambda o, x: o.repeat(x, [1, -2], 0),
        lambda o, x: o.repeat(x, x[0], 1),
        lambda o, x: o.repeat(x, 1, 2),
        lambda o, x: o.add(x, x[:, 0]),
        lambda o, x: o.multiply(x, x[0], axis=2),
        lambda o, x: o.sort(x, 2),
        lambda o, x: o.argsort(x, nans="middle"),
        lambda o, x: o.argsort(x, kind="stable", stable=True),
        lambda o, x: o.top_k(x, 4),
        lambda o, x: o.top_k(x, 1, mode="best"),
    ):
        with pytest.raises((TypeError, ValueError)) as expected:
            call(sw, np.ones((2, 3)))
        with pytest.raises(expected.type) as got:
            call(ops, x)
        assert expected.type is TypeError or str(got.value) == str(expected.value)
    with pytest.raises(sw.ShapeError, match="negative"):
        ops.repeat(x, framework.tensor([1, -2]), 0)
    for call in (ops.sort, lambda a: ops.tile(a, 2)):
        with pytest.raises(TypeError, match="takes tensors"):
            call([2, 1])
    for operands in ((1, 2), (x, [1]), (np.ones(3), x)):
        with pytest.raises(TypeError, match="two tensors"):
            ops.add(*operands)


def test_arguments_in_other_forms(framework):
    ops, tensor = framework.ops, framework.tensor
    x = tensor(np.array([3.0, 1, 2]))
    for two in (2, np.int8(2), [2], np.array([2]), tensor([2]), tensor(2)):
        assert ops.tile(x, two).tolist() == [3, 1, 2] * 2
        assert ops.repeat(x, two).tolist() == [3, 3, 1, 1, 2, 2]
    assert ops.repeat(x, tensor(np.int32([1, 0, 2]))).tolist() == [3, 2, 2]
    assert ops.add(x, np.float32(1)).tolist() == [4, 2, 3]
    found = ops.sort_with_indices(x, stable=True, descending=np._NoValue, index_dtype="int32")
    assert (found.indices.tolist(), found.indices.dtype) == ([1, 2, 0], framework.library.int32)
    assert [part.tolist() for part in ops.sort_with_indices(x[0], 0)] == [3, 0]
    assert (ops.sort(x[0]).tolist(), ops.argsort(x[0], None).tolist()) == (3, [0])
    assert ops.top_k(tensor([7] * 5), 3).indices.tolist() == [0, 1, 2]


def test_the_default_dtype_is_followed(torch):
    ops, integers = importlib.import_module("stridewise.torch"), torch.tensor([1])
    for dtype in (torch.float64, torch.float32):
        torch.set_default_dtype(dtype)
        assert ops.add(integers, 1.5).dtype == dtype


def test_signatures_are_those_of_the_top_level(framework):
    left_out = {"out", "order", "where", "casting", "subok", "signature"}
    for name in set(framework.ops.__all__) - {"accelerate"}:
        own, top = (inspect.signature(getattr(m, name)).parameters for m in (framework.ops, sw))
        assert list(own) == [parameter for parameter in top if parameter not in left_out]


def test_functions_pickle(framework):
    for name in framework.ops.__all__:
        function = getattr(framework.ops, name)
        assert pickle.loads(pickle.dumps(function)) is function


@pytest.mark.parametrize("name", ["torch", "paddle"])
@pytest.mark.parametrize("first", ["stridewise", "framework"])
def test_either_import_order(name, first):
    pytest.importorskip(name)
    modules = ["stridewise", name] if first == "stridewise" else [name, "stridewise"]
    code = f"""
        import {", ".join(modules)}, stridewise.{name}
        x = {name}.rand([1000, 1000])
        for _ in range(5):
            assert (stridewise.{name}.sort(x * 2).numpy() == np.sort(x.numpy() * 2)).all()
        print("right")
    """
    assert run(code, prelude="") == "right"


def test_dataloader_workers(torch):
    code = """
        import torch, stridewise.torch as ops
        rows = torch.rand(4, 300_000)
        expected = ops.sort(rows * 2)
        loader = torch.utils.data.DataLoader(
            rows * 2, None, num_workers=2, collate_fn=ops.sort, multiprocessing_context="fork"
        )
        print(torch.equal(torch.stack(list(loader)), expected))
    """
    assert run(code) == "True"


def test_first_import_in_a_worker_forked_after_torch_ran_threads(torch):
    code = """
        import multiprocessing, torch
        from tests.workload import digest

        def work(_):
            import stridewise
            stridewise.set_num_threads(2)
            return digest(stridewise)

        torch.set_num_threads(2)
        torch.rand(2000, 2000).exp().sum()
        with multiprocessing.get_context("fork").Pool(2) as pool:
            found = pool.map(work, range(2))
        print(found == [work(0)] * 2)
    """
    assert run(code, prelude="") == "True"


def test_a_dtype_drops_no_fraction(framework):
    ops, library = framework.ops, framework.library
    whole, half = library.ones([1], dtype=library.int32), library.ones([1]) / 2
    for name, x, y in (("add", whole, 1.5), ("multiply", half, whole), ("divide", whole, 2)):
        with pytest.raises(TypeError, match="of kind float"):
            getattr(ops, name)(x, y, dtype=library.int32)
    assert ops.add(whole, 2, dtype=library.int64).dtype == library.int64
    assert ops.divide(whole, 2, dtype=library.float64).tolist() == [0.5]
