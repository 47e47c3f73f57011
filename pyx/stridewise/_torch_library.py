"""Registers an operator with PyTorch's dispatcher, autograd and transforms."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch.autograd.forward_ad import unpack_dual

from stridewise._tensors import view_torch_storage
from stridewise._torch_bridge import on_torch_threads, to_tensor

LIBRARY = torch.library.Library("stridewise", "DEF")


class Operator:
    """What PyTorch must be told of an operator. Axes are never negative.

    compute
        The kernel, which gets arrays in the place of tensors.
    fake
        Empty results of the right shapes and dtypes, for tracing.
    batch
        The results for a batch, given each tensor with the batch as its first axis.
    twin
        The same results from operators that PyTorch can differentiate in every way. It serves
        forward mode and `torch.func`, and all derivatives where there is no `backward`. An
        operator without one has no derivative.
    save, backward
        `save(result, *arguments)` returns a list of tensors and a list of other values.
        `backward(grad, needs, *tensors, *others)` returns a gradient or None for each argument.
    """

    schema: ClassVar[str]
    tags: ClassVar[tuple[Any, ...]] = ()
    compute: Callable[..., Any]
    fake: Callable[..., Any]
    batch: Callable[..., Any]
    twin: Callable[..., Any]
    save: Callable[..., Any]
    backward: Callable[..., Any]
    # `register` sets these.
    overload: Callable[..., Any]
    tensor_positions: list[int]


def run_kernel(operator: Operator, *arguments: Any) -> Any:
    arrays = list(arguments)
    for i in operator.tensor_positions:
        arrays[i] = view_torch_storage(arrays[i])
    result = on_torch_threads(operator.compute, *arrays)
    return tuple(map(to_tensor, result)) if isinstance(result, tuple) else to_tensor(result)


def run_batch(operator: Operator, info: Any, batch_axes: Any, *arguments: Any) -> Any:
    def batch_first(value: Any, axis: int | None) -> Any:
        if not isinstance(value, Tensor):
            return value
        return (
            value.expand(info.batch_size, *value.shape) if axis is None else value.movedim(axis, 0)
        )

    result = operator.batch(*map(batch_first, arguments, batch_axes))
    return result, (0,) * len(result) if isinstance(result, tuple) else 0


def run_below_autograd(operator: Operator, *arguments: Any) -> Any:
    with torch._C._AutoDispatchBelowAutograd():
        return operator.overload(*arguments)


class Recorded(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, operator: Operator, *arguments: Any) -> Any:
        result = run_below_autograd(operator, *arguments)
        tensors, context.others = operator.save(result, *arguments)
        context.operator = operator
        context.save_for_backward(*tensors)
        context.set_materialize_grads(False)
        return result

    @staticmethod
    def backward(context: Any, grad: Tensor | None, *_: Any) -> Any:
        needs = context.needs_input_grad[1:]
        if grad is None:
            return None, *[None] * len(needs)
        if grad.layout is not torch.strided:
            grad = grad.to_dense()
        return None, *context.operator.backward(
            grad, needs, *context.saved_tensors, *context.others
        )


def run_with_autograd(operator: Operator, *arguments: Any) -> Any:
    """`torch.library.register_autograd` would support neither forward mode nor `torch.func`."""
    tensors = [arguments[i] for i in operator.tensor_positions]
    if any(unpack_dual(tensor).tangent is not None for tensor in tensors):
        return operator.twin(*arguments)
    if not (torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors)):
        return run_below_autograd(operator, *arguments)
    if hasattr(operator, "backward") and not torch._C._are_functorch_transforms_active():
        return Recorded.apply(operator, *arguments)
    return operator.twin(*arguments)


def register(operator: Operator) -> Callable[..., Any]:
    name = LIBRARY.define(operator.schema, tags=(torch.Tag.pt2_compliant_tag, *operator.tags))
    overload: Callable[..., Any] = getattr(torch.ops.stridewise, name).default
    operator.overload = overload
    parameters = torch._C.parse_schema(operator.schema).arguments
    operator.tensor_positions = [i for i, p in enumerate(parameters) if str(p.type) == "Tensor"]
    LIBRARY.impl(name, partial(run_kernel, operator), "CPU")
    if hasattr(operator, "twin"):
        LIBRARY.impl(name, partial(run_with_autograd, operator), "Autograd")
    else:
        LIBRARY.impl(name, torch.library.fallthrough_kernel, "Autograd")
    torch.library.register_fake(overload, operator.fake, lib=LIBRARY)
    torch.library.register_vmap(overload, partial(run_batch, operator), lib=LIBRARY)
    return overload
