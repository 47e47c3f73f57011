"""Our operators in terms of PyTorch's own, for small tensors, other devices and transforms."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from stridewise._adapter import Order


def expand(x: Tensor, shape: Sequence[int]) -> Tensor:
    return x.expand(shape).clone(memory_format=torch.contiguous_format)


def expand_grad(grad: Tensor, x_shape: Sequence[int]) -> Tensor:
    return grad.sum_to_size(x_shape).clone(memory_format=torch.contiguous_format)


def repeat(x: Tensor, counts: Tensor, axis: int) -> Tensor:
    return x.repeat_interleave(counts, axis)


def repeat_grad(grad: Tensor, counts: Tensor, x_shape: Sequence[int], axis: int) -> Tensor:
    places = torch.arange(x_shape[axis])
    owners = places.repeat_interleave(counts, output_size=grad.shape[axis])
    return grad.new_zeros(x_shape).index_add(axis, owners, grad)


def top_k(a: Tensor, order: Order) -> tuple[Tensor, Tensor]:
    axis, k, descending, nans_first, index_dtype = order
    moves_nans = nans_first != descending and a.is_floating_point()
    if k is not None and not moves_nans:
        values, indices = a.topk(k, axis, descending)
        return values, indices.to(index_dtype)
    values, indices = a.sort(dim=axis, descending=descending, stable=True)
    if moves_nans:
        moves = values.isnan().to(torch.uint8).argsort(dim=axis, descending=nans_first, stable=True)
        moves = moves if k is None else moves.narrow(axis, 0, k)
        values, indices = values.gather(axis, moves), indices.gather(axis, moves)
    return values, indices.to(index_dtype)


def top_k_grad(grad: Tensor, indices: Tensor, x_shape: Sequence[int], axis: int) -> Tensor:
    return grad.new_zeros(x_shape).scatter(axis, indices.long(), grad)


def as_operand(value: Any, beside: Tensor) -> Tensor:
    """A Python number as a 0-d tensor, in the dtype to which PyTorch would promote it."""
    if isinstance(value, Tensor):
        return value
    dtype = beside.dtype
    if isinstance(value, (float, torch.SymFloat)):
        if not (dtype.is_floating_point or dtype.is_complex):
            dtype = torch.get_default_dtype()
    elif dtype is torch.bool and not isinstance(value, bool):
        dtype = torch.int64
    return torch.scalar_tensor(value, dtype=dtype, device=beside.device)


def as_bound(value: Any, beside: Tensor) -> Tensor:
    """A negative number that wrapped round, as it may in a sum, would compare as a large one."""
    if type(value) is int and value < 0 and "uint" in str(beside.dtype):
        raise OverflowError(f"Python integer {value} out of bounds for {beside.dtype}")
    return as_operand(value, beside)


def multiply(x: Any, y: Any) -> Tensor:
    """Beside 16-bit floats, PyTorch keeps the precision of a 0-d factor only if it comes second."""
    is_scale = not isinstance(x, Tensor) or (isinstance(y, Tensor) and x.ndim == 0 < y.ndim)
    return torch.mul(y, x) if is_scale else torch.mul(x, y)


def divide(x: Any, y: Any) -> Tensor:
    """PyTorch would round a 0-d dividend to the 16 bits of its divisor, where it may overflow."""
    if isinstance(y, Tensor) and y.dtype in (torch.float16, torch.bfloat16):
        is_number = isinstance(x, (int, float))
        if is_number or (isinstance(x, Tensor) and x.ndim == 0 < y.ndim and not x.is_complex()):
            return torch.div(x, y.float()).to(y.dtype)
    return torch.div(x, y)


def floor_divide(x: Any, y: Any) -> Tensor:
    return torch.div(x, y, rounding_mode="floor")


ARITHMETIC: dict[str, Callable[[Any, Any], Tensor]] = {
    "add": torch.add,
    "subtract": torch.sub,
    "multiply": multiply,
    "divide": divide,
    "floor_divide": floor_divide,
    "remainder": torch.remainder,
    "maximum": lambda x, y: torch.maximum(as_bound(x, y), as_bound(y, x)),
    "minimum": lambda x, y: torch.minimum(as_bound(x, y), as_bound(y, x)),
    "power": torch.pow,
}


def arithmetic(name: str, x: Tensor, y: Tensor) -> Tensor:
    return ARITHMETIC[name](x, y).contiguous()


def share(g: Tensor, own: Tensor, other: Tensor) -> Tensor:
    """Half in a tie, nothing for the lesser, and otherwise all, beside a NaN too."""
    return torch.where(own == other, g / 2, g).masked_fill(own < other, 0)


DERIVATIVES: dict[str, Callable[[Tensor, Tensor, Tensor], tuple[Tensor, Tensor]]] = {
    "multiply": lambda g, x, y: (g * y, g * x),
    "divide": lambda g, x, y: (g / y, -g * ((x / y) / y)),
    "remainder": lambda g, x, y: (g, -g * floor_divide(x, y)),
    "maximum": lambda g, x, y: (share(g, x, y), share(g, y, x)),
    "minimum": lambda g, x, y: (share(g, y, x), share(g, x, y)),
    "power": lambda g, x, y: (
        torch.where(y == 0, 0, g * (y * x ** (y - 1))),
        g * torch.where((x == 0) & (y >= 0), 0, x**y * x.log()),
    ),
}


def arithmetic_grad(
    name: str, grad: Tensor, x: Tensor, y: Tensor, needs: Sequence[bool]
) -> tuple[Tensor, ...]:
    return tuple(
        expand_grad(terms, operand.shape) if need else grad.new_empty(0)
        for terms, operand, need in zip(DERIVATIVES[name](grad, x, y), (x, y), needs, strict=True)
    )
