"""Tensors as input, and stridewise.torch and stridewise.paddle."""

import importlib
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


@pytest.fixture(params=["torch", "paddle"])
def framework(request):
    library = pytest.importorskip(request.param)

    def tensor(array, grad=False):
        if request.param == "torch":
            return library.tensor(array, requires_grad=grad)
        return library.to_tensor(array, stop_gradient=not grad)

    ops = importlib.import_module(f"stridewise.{request.param}")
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
    assert np.array_equal(result.detach().numpy(), call(sw, *arrays))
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


@pytest.mark.parametrize("name", CALLS)
def test_gradcheck(torch, name):
    ops = importlib.import_module("stridewise.torch")
    tensors = [torch.tensor(a, requires_grad=True) for a in operands()]
    assert torch.autograd.gradcheck(lambda x, y: CALLS[name](ops, x, y), tensors)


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


def test_second_derivative_is_refused(framework):
    x = framework.tensor(np.ones(3), grad=True)
    grad = getattr(framework.library, "grad", None) or framework.library.autograd.grad
    with pytest.raises(Exception, match="first derivatives only"):
        grad(framework.ops.multiply(x, x).sum(), x, create_graph=True)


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


def test_lazy_and_sparse_gradients(torch):
    ops = importlib.import_module("stridewise.torch")
    x = torch.ones(3, 2, requires_grad=True)
    torch.sgn(ops.multiply(x, x)).sum().backward()
    torch.nn.functional.embedding(
        torch.tensor([1]), ops.multiply(x, x), sparse=True
    ).sum().backward()
    assert x.grad.tolist() == [[0, 0], [2, 2], [0, 0]]


@pytest.mark.filterwarnings("ignore")
def test_what_torch_would_lose_is_refused(torch):
    ops, forward = importlib.import_module("stridewise.torch"), torch.autograd.forward_ad
    with pytest.raises(RuntimeError, match="neither"):
        torch.jit.trace(lambda x: ops.sort(x), torch.ones(2))
    with forward.dual_level(), pytest.raises(RuntimeError, match="neither"):
        ops.sort(forward.make_dual(torch.ones(2), torch.ones(2)))


def test_the_default_dtype_is_followed(torch):
    ops, integers = importlib.import_module("stridewise.torch"), torch.tensor([1])
    for dtype in (torch.float64, torch.float32):
        torch.set_default_dtype(dtype)
        assert ops.add(integers, 1.5).dtype == dtype


def test_functions_pickle(framework):
    for name in framework.ops.__all__:
        function = getattr(framework.ops, name)
        assert pickle.loads(pickle.dumps(function)) is function


def test_inside_torch_compile(torch):
    ops = importlib.import_module("stridewise.torch")

    def loss(x, y):
        return ops.top_k(ops.multiply(x.sin(), y), 2).values.cos().sum()

    tensors = [torch.tensor(a, requires_grad=True) for a in operands()]
    compiled = torch.autograd.grad(torch.compile(loss, backend="aot_eager")(*tensors), tensors)
    torch.testing.assert_close(compiled, torch.autograd.grad(loss(*tensors), tensors))


@pytest.mark.parametrize("first", ["stridewise", "framework"])
def test_either_import_order(framework, first):
    name = framework.library.__name__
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
