"""stridewise.torch under PyTorch's transforms, and beside PyTorch's own operators."""

import math

import pytest

from tests.test_frameworks import CALLS, operands, use_our_operators

torch = pytest.importorskip("torch")

import stridewise.torch as swt  # noqa: E402
from stridewise import _torch_twins as twins  # noqa: E402
from torch.fx.experimental.proxy_tensor import make_fx  # noqa: E402
from torch.testing import assert_close  # noqa: E402

OURS = torch.ops.stridewise
THEIRS = {
    "expand": lambda x, y: y.expand(2, 3, -1),
    "tile": lambda x, y: x.tile(2, 1, 2),
    "repeat": lambda x, y: x.repeat_interleave(2),
    "repeat each": lambda x, y: x[[0, 0, 2]],
    "sort": lambda x, y: x.sort(0, descending=True).values,
    "sort flat": lambda x, y: x.flatten().sort().values,
    "sort_with_indices": lambda x, y: x.sort().values,
    "top_k": lambda x, y: x.topk(2).values,
    "axis": lambda x, y: x * y[:3, None],
    "number": lambda x, y: 2.5 ** (x - 1),
    "twice": lambda x, y: x + x * x,
    "floor_divide": lambda x, y: x.div(y, rounding_mode="floor"),
    "power": torch.pow,
}


def forward_mode(function):
    def tangent(x, y):
        with torch.autograd.forward_ad.dual_level() as _:
            duals = (torch.autograd.forward_ad.make_dual(v, v.cos()) for v in (x, y))
            return torch.autograd.forward_ad.unpack_dual(function(*duals)).tangent

    return tangent


def loss(function):
    return lambda x, y: function(x, y).sin().sum()


def batched(function, axes):
    def stack(v, axis):
        return v if axis is None else torch.stack([v, 3.5 - v], axis)

    return lambda *tensors: torch.vmap(function, axes)(*map(stack, tensors, axes))


TRANSFORMS = {
    "vmap": lambda f: batched(f, (1, 0)),
    "vmap over x": lambda f: batched(f, (2, None)),
    "vmap over y": lambda f: batched(f, (None, 1)),
    "grad": lambda f: torch.func.grad(loss(f), (0, 1)),
    "vmap of grad": lambda f: batched(torch.func.grad(loss(f), (0, 1)), (0, None)),
    "grad of vmap": lambda f: torch.func.grad(loss(batched(f, (0, 0))), (0, 1)),
    "jacrev": lambda f: torch.func.jacrev(f, (0, 1)),
    "jacfwd": lambda f: torch.func.jacfwd(f, (0, 1)),
    "hessian": lambda f: torch.func.hessian(loss(f), (0, 1)),
    "forward mode": forward_mode,
    "functionalize": torch.func.functionalize,
    **{
        f"make_fx, {mode}": lambda f, mode=mode: (
            lambda x, y: make_fx(f, tracing_mode=mode)(x.flip(1), y + 1)(x, y)
        )
        for mode in ("real", "fake", "symbolic")
    },
}


@pytest.fixture(params=["our operators", "by size"], autouse=True)
def route(request, monkeypatch):
    if request.param == "our operators":
        use_our_operators(monkeypatch)


only_ours = pytest.mark.parametrize("route", ["our operators"], indirect=True)
by_size = pytest.mark.parametrize("route", ["by size"], indirect=True)


def tensors(grad=False):
    return [torch.tensor(a, requires_grad=grad) for a in operands()]


def pair(name):
    theirs = THEIRS.get(name) or getattr(torch, name)
    return lambda x, y: CALLS[name](swt, x, y), lambda x, y: theirs(x, y)


def everything(x, y):
    """Every function, with sizes that depend on the inputs' own."""
    rows, columns = x.shape
    found = swt.top_k(swt.multiply(x, y[:rows], axis=0), columns - 1, index_dtype=torch.int32)
    results = [
        *(found.values, found.indices, swt.argsort(x, 0), swt.sort(x.detach(), nans="first")),
        *(swt.sort(x, None), swt.sort_with_indices(x.T, descending=True).values),
        *(swt.expand(y, (rows, -1)), swt.tile(x, (rows, 2)), swt.repeat(x, 2, 1)),
        *(swt.repeat(x[:2], [2, 1], 0), swt.maximum(x, 1.5), swt.power(2, x)),
        *(getattr(swt, name)(x, y) for name in twins.ARITHMETIC),
    ]
    return tuple(results)


def with_gradients(function, *inputs):
    results = function(*inputs)
    total = sum(result.sin().sum() for result in results if result.requires_grad)
    return results, torch.autograd.grad(total, inputs)


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_transforms_agree_with_pytorchs_operators(transform):
    for name in CALLS:
        ours, theirs = map(TRANSFORMS[transform], pair(name))
        assert_close(ours(*tensors()), theirs(*tensors()), msg=f"{name}: {{}}".format)


@only_ours
@pytest.mark.parametrize("name", CALLS)
def test_first_and_second_derivatives(name):
    call, options = pair(name)[0], {"check_batched_grad": True, "fast_mode": True}
    assert torch.autograd.gradcheck(call, tensors(True), check_forward_ad=True, **options)
    assert torch.autograd.gradgradcheck(call, tensors(True), check_fwd_over_rev=True, **options)


@only_ours
def test_a_batch_of_backward_passes():
    for name in CALLS:
        found = []
        for call in pair(name):
            inputs = tensors(True)
            result = call(*inputs)
            grads = torch.arange(2.0 * result.numel()).view(2, *result.shape).double()

            def backward(grad, result=result, inputs=inputs):
                return torch.autograd.grad(result, inputs, grad, materialize_grads=True)

            found.append(torch.vmap(backward)(grads))
        assert_close(*found)


def samples():
    x, y = tensors(True)
    counts, indices = torch.tensor([2, 0, 1]), torch.tensor([[1, 0], [3, 2], [0, 2]])
    return {
        "expand": (y, [2, 3, 4]),
        "expand_grad": (x.T, [1, 3]),
        "repeat": (x, counts, 0),
        "repeat_grad": (x, counts, [3, 4], 0),
        "argsort": (x.T, 0, None, False, False, torch.int32),
        "top_k": (x.T, 1, 2, True, True, torch.int64),
        "sort": (x.T.detach(), 1, True, False),
        "top_k_grad": (x[:, :2], indices, [3, 4], 1),
        "arithmetic": ("divide", x.T, y[:3]),
        "arithmetic_grad": ("divide", x.T, x.T, y[:3], [True, False]),
    }


@by_size
@pytest.mark.parametrize("name", samples())
def test_opcheck(name):
    arguments = [
        v.detach().requires_grad_(v.requires_grad) if isinstance(v, torch.Tensor) else v
        for v in samples()[name]
    ]
    found = torch.library.opcheck(getattr(OURS, name).default, tuple(arguments))
    assert set(found.values()) == {"SUCCESS"}
    assert set(OURS) == set(samples())


@by_size
def test_one_compiled_graph_serves_every_size():
    from torch._dynamo.testing import CompileCounterWithBackend

    backend = CompileCounterWithBackend("aot_eager")
    compiled = torch.compile(everything, backend=backend, fullgraph=True, dynamic=True)
    for rows, columns in ((5, 7), (60, 900)):
        inputs = [(torch.rand(s).double() + 1).requires_grad_() for s in ((rows, columns), columns)]
        assert_close(with_gradients(compiled, *inputs), with_gradients(everything, *inputs))
    assert backend.frame_count == 1
    assert "stridewise.top_k" in backend.graphs[0].code


@by_size
@pytest.mark.parametrize("strict", [False, True])
def test_export(strict):
    class Model(torch.nn.Module):
        def forward(self, x, y):
            return everything(x, y)

    auto = torch.export.Dim.DYNAMIC
    shapes = {"x": {0: auto, 1: auto}, "y": {0: auto}}
    example = torch.rand(5, 7), torch.rand(7)
    program = torch.export.export(Model(), example, dynamic_shapes=shapes, strict=strict)
    inputs = torch.rand(60, 900) + 1, torch.rand(900) + 1
    assert_close(program.module()(*inputs), everything(*inputs))


@by_size
def test_large_tensors_reach_our_operators():
    x = torch.rand(1024, 1024, requires_grad=True)
    for name, call in {
        "expand": lambda x: swt.tile(x, 2),
        "repeat": lambda x: swt.repeat(x, [1, 2] * 512, 1),
        "top_k": lambda x: swt.sort(x),
        "arithmetic": lambda x: swt.power(x, x),
    }.items():
        assert f"stridewise.{name}" in make_fx(call)(x).code


@pytest.mark.parametrize("name", twins.ARITHMETIC)
def test_edge_cases_follow_pytorch(name):
    special = torch.tensor([0, 1, -2, 0.5, math.inf, -math.inf, math.nan], dtype=torch.float64)
    inputs = [
        v.contiguous().requires_grad_() for v in torch.meshgrid(special, special, indexing="ij")
    ]
    found = []
    for call in pair(name):
        result = call(*inputs)
        found.append((result, torch.autograd.grad(result, inputs, torch.ones_like(result))))
    assert_close(*found, equal_nan=True)


def test_dtypes_follow_pytorch():
    dtypes = [torch.bool, torch.uint8, torch.int64, torch.half, torch.float32, torch.float64]
    arrays = [torch.ones(shape, dtype=dtype) for dtype in dtypes for shape in ((), (2,))]
    for x in arrays:
        for y in (*arrays, True, 2, 2.5):
            for name in ("multiply", "divide", "maximum"):
                for a, b in ((x, y), (y, x)):
                    expected = torch.div(a, b) if name == "divide" else torch.mul(a, b)
                    assert getattr(swt, name)(a, b).dtype == expected.dtype
    assert swt.add(torch.tensor([5], dtype=torch.uint8), -1).tolist() == [4]
    assert swt.add(arrays[3], 0.5, dtype=torch.float64).dtype == torch.float64


def test_dtypes_that_only_one_of_us_serves():
    wide = torch.tensor([7, 2], dtype=torch.uint32)
    assert swt.subtract(swt.maximum(wide, 3), wide).tolist() == [0, 1]
    assert swt.sort(wide).tolist() == [2, 7]
    assert swt.repeat(wide, [0, 2]).tolist() == [2, 2]
    z = torch.tensor([2j, 1 - 1j, -1], requires_grad=True)
    swt.multiply(swt.sort(swt.tile(z, 2)), z[0]).real.sum().backward()
    assert swt.argsort(z).tolist() == [2, 0, 1]
    assert z.grad.tolist() == [-6j, -4j, -4j]


def test_another_device():
    for got, expected in zip(
        everything(*(v.to("meta") for v in tensors())), everything(*tensors()), strict=True
    ):
        assert (got.is_meta, got.shape, got.dtype) == (True, expected.shape, expected.dtype)


@pytest.mark.parametrize("nans", ["first", "last"])
@pytest.mark.parametrize("mode", ["largest", "smallest"])
def test_a_wrapper_subclass_is_sorted_by_pytorch(nans, mode):
    from torch.testing._internal.two_tensor import TwoTensor

    x = torch.tensor([2, math.nan, 1, 5, 3])
    got, expected = (swt.top_k(v, 3, mode=mode, nans=nans) for v in (TwoTensor(x, x), x))
    assert_close((got.values.a, got.indices.a), tuple(expected), equal_nan=True)


def test_a_freed_storage_is_refused():
    x = torch.ones(4)
    x.untyped_storage().resize_(0)
    with pytest.raises(TypeError, match="no plain storage"):
        swt.argsort(x)


@only_ours
def test_lazy_and_sparse_gradients():
    x = torch.ones(3, 2, requires_grad=True)
    torch.sgn(swt.multiply(x, x)).sum().backward()
    torch.nn.functional.embedding(
        torch.tensor([1]), swt.multiply(x, x), sparse=True
    ).sum().backward()
    assert x.grad.tolist() == [[0, 0], [2, 2], [0, 0]]
    assert swt.sort(torch.tensor([1j, 2j]).conj().imag).tolist() == [-2, -1]


def test_results_are_ordinary_tensors():
    x, y = tensors(True)
    for name in CALLS:
        result = CALLS[name](swt, x.bfloat16(), y.bfloat16())
        assert result.is_contiguous()
        # The derivative of PyTorch's own power reads its result.
        (result if name in ("power", "number") else result.mul_(2)).sum().backward()
    with torch.inference_mode():
        assert_close(swt.sort(x * 2), (x * 2).sort().values)
    assert swt.sort(x[:0]).shape == swt.tile(x, (0, 1)).shape == (0, 4)


@only_ours
def test_an_operand_of_a_sum_may_change_afterwards():
    x, y = tensors(True)
    doubled = x * 2
    result = swt.subtract(doubled, y)
    doubled.zero_()
    result.sum().backward()
    assert (x.grad.unique().tolist(), y.grad.tolist()) == ([2], [-3] * 4)


@only_ours
def test_vmap_cannot_vary_counts():
    with pytest.raises(RuntimeError, match="cannot vary"):
        torch.vmap(swt.repeat)(torch.ones(2, 2), torch.tensor([[1, 2], [2, 1]]))


@pytest.mark.parametrize("extreme", [swt.maximum, swt.minimum])
def test_a_negative_bound_does_not_wrap_round(extreme):
    x = torch.tensor([1], dtype=torch.uint8)
    for pair in ((x, -1), (-1, x)):
        with pytest.raises(OverflowError, match="-1 out of bounds"):
            extreme(*pair)


def test_a_dtype_can_be_compiled():
    def scale(x):
        return swt.divide(x, 2, dtype=torch.float64)

    compiled = torch.compile(scale, backend="eager", fullgraph=True, dynamic=True)
    assert_close(compiled(torch.tensor([1, 2])), torch.tensor([0.5, 1], dtype=torch.float64))
