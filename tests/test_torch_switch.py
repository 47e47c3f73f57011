"""stridewise.torch.accelerate: PyTorch's answers, from our kernels."""

import itertools
import math
import warnings

import pytest

from tests.process import run

torch = pytest.importorskip("torch")

from stridewise._torch_bridge import KERNEL_DTYPES  # noqa: E402
from stridewise.torch import accelerate  # noqa: E402
from torch.testing import assert_close  # noqa: E402


def outcome(call):
    """All that a caller can see: results and their strides, or the error, and any warnings."""
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        try:
            result = call()
        except (RuntimeError, IndexError) as error:
            return type(error), str(error)
    parts = result if isinstance(result, tuple) else (result,)
    seen = [(str(p.tolist()), p.dtype, p.shape, p.is_contiguous() or p.stride()) for p in parts]
    return type(result), seen, [str(warning.message) for warning in warned]


def check(call, served=None):
    expected = outcome(call)
    with accelerate(min_items=0) as handle:
        assert outcome(call) == expected
    assert served is None or handle.served == served


def distinct(*shape):
    order = torch.randperm(math.prod(shape), generator=torch.Generator().manual_seed(0))
    return order.view(shape).float()


@pytest.mark.parametrize("dtype", sorted(KERNEL_DTYPES, key=str))
def test_sorts_in_every_layout(dtype):
    x = (distinct(4, 5, 6) % 7).to(dtype)
    if dtype.is_floating_point:
        x[0, ::2], x[1, 1], x[2, 2] = math.nan, -0.0, math.inf
    views = [x, x.permute(2, 0, 1), x[:, ::2, 1:].mT, x[:, :1].expand(4, 3, 6)]
    for view, dim, descending in itertools.product(views, (0, 1, -1), (False, True)):
        options = {"dim": dim, "descending": descending, "stable": True}
        check(lambda v=view, o=options: v.sort(**o), {"sort": 1})
        check(lambda v=view, o=options: v.argsort(**o), {"sort": 1})
    check(lambda: distinct(2 if dtype is torch.bool else 100).to(dtype).topk(2))


def test_top_k():
    x = distinct(6, 7)
    x[0, 0] = math.nan
    for view, dim, largest, k in itertools.product((x, x.T), (0, -1), (False, True), (1, 6)):
        check(lambda v=view, arguments=(k, dim, largest): v.topk(*arguments), {"topk": 1})


def test_what_is_left_to_pytorch():
    x = distinct(3, 4)
    for call in (
        lambda: x.sort(2),
        lambda: x.topk(5),
        lambda: x.topk(-1),
        lambda: x.topk(0),
        lambda: x[0, 0].sort(),
        lambda: x[:0].sort(),
        lambda: x.cfloat().sort(),
    ):
        check(call, {})
    with accelerate() as handle:
        x.sort()
    assert not handle.served


@pytest.mark.parametrize("name", ["sort", "topk"])
def test_out(name):
    arguments, shape = ((), (5, 4)) if name == "sort" else ((2,), (5, 2))

    def into(values, indices):
        x = distinct(4, 5).T
        outs = values(x), indices(torch.zeros(shape, dtype=torch.int64))
        getattr(torch, name)(x, *arguments, out=outs)
        return outs

    def same(t):
        return t

    def fresh(x):
        return x.new_zeros(shape)

    def empty(t):
        return t.new_empty(0)

    check(lambda: into(fresh, same), {name: 1})
    check(lambda: into(empty, empty), {name: 1})
    check(lambda: into(lambda x: x.new_zeros(shape[::-1]).T, empty), {name: 1})
    check(lambda: into(same, same))
    check(lambda: into(lambda x: x.new_zeros(3), same), {})
    check(lambda: into(lambda x: fresh(x).double(), same), {})
    check(lambda: into(fresh, torch.Tensor.int), {})
    check(lambda: into(lambda x: x.new_zeros(()).expand(shape), same), {})


def test_what_is_built_on_the_sorts():
    x = distinct(5, 40)

    def gradient():
        leaf = x.clone().requires_grad_()
        total = (leaf.sort(0).values * x).sum() + leaf.topk(3).values.square().sum()
        return torch.autograd.grad(total, leaf)

    check(gradient, {"sort": 1, "topk": 1})
    check(lambda: torch.quantile(x, torch.linspace(0, 1, 9), 1), {"sort": 1})
    check(lambda: torch.msort(x), {"sort": 1})
    check(lambda: torch.vmap(torch.func.grad(lambda v: v.sort().values @ x[0]))(x), {"sort": 1})
    check(lambda: torch._neg_view(x).sort(), {"sort": 1})


def test_tensors_can_still_be_resized():
    x = distinct(10)
    with accelerate(min_items=0):
        values, indices = x.sort()
    assert [len(t.resize_(1000)) for t in (x, values, indices)] == [1000] * 3


def test_undo_restores_pytorchs_kernels():
    def registered():
        return [torch._C._dispatch_dump(f"aten::{name}") for name in ("sort.stable", "topk.values")]

    before, x = registered(), distinct(10)
    with accelerate(min_items=0) as outer:
        with accelerate(min_items=100) as inner:
            x.sort()
        assert_close(x.sort().values, torch.arange(10.0))
        assert registered() != before
    x.sort()
    assert (registered(), outer.served, inner.served) == (before, {"sort": 1}, {})


def test_it_prints_nothing_and_may_stay_on():
    code = """
        os.dup2(1, 2)
        import torch, stridewise.torch
        handle = stridewise.torch.accelerate()
        torch.rand(100_000).argsort()
        print(dict(handle.served))
    """
    assert run(code) == "{'sort': 1}"
