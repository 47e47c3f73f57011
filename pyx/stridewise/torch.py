"""stridewise's operators on PyTorch's CPU tensors, differentiable once.

Under `torch.compile` each call runs as it is, between the compiled parts of the graph.
"""

from typing import Any

import torch
from torch.autograd.forward_ad import unpack_dual

from stridewise._autograd import Operators, Step, Tensor

__all__ = [
    "add",
    "argsort",
    "divide",
    "expand",
    "floor_divide",
    "maximum",
    "minimum",
    "multiply",
    "power",
    "remainder",
    "repeat",
    "sort",
    "sort_with_indices",
    "subtract",
    "tile",
    "top_k",
]


class Recorded(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, step: Step, *operands: Any) -> Any:
        result = step.forward(*operands)
        context.step = step
        context.save_for_backward(*step.to_save(operands, result))
        if isinstance(result, tuple):
            context.mark_non_differentiable(result[1])
            context.set_materialize_grads(False)
        return result

    @staticmethod
    def backward(context: Any, grad: Tensor, *_: object) -> tuple[Tensor, ...]:
        if grad is None:
            return None, None
        return None, *context.step.backward(
            grad, context.saved_tensors, context.needs_input_grad[1:]
        )


class TorchOperators(Operators):
    library = torch
    may_pass_grads = True
    wrap = staticmethod(torch.from_numpy)

    @staticmethod
    def wants_grad(tensor: Tensor) -> bool:
        return bool(tensor.requires_grad)

    def read(self, value: Any) -> Any:
        if self.is_tensor(value):
            if torch.jit.is_tracing() or unpack_dual(value).tangent is not None:
                raise RuntimeError("stridewise supports neither torch.jit.trace nor forward mode.")
            value = value.to_dense()
        return super().read(value)

    def record(self, step: Step, *operands: Any) -> Any:
        return Recorded.apply(step, *operands)


_operators = TorchOperators()
_untraced = torch.compiler.disable

expand = _untraced(_operators.function("expand"))
tile = _untraced(_operators.function("tile"))
repeat = _untraced(_operators.function("repeat"))
argsort = _untraced(_operators.function("argsort"))
sort = _untraced(_operators.function("sort"))
sort_with_indices = _untraced(_operators.function("sort_with_indices"))
top_k = _untraced(_operators.function("top_k"))
add = _untraced(_operators.function("add"))
subtract = _untraced(_operators.function("subtract"))
multiply = _untraced(_operators.function("multiply"))
divide = _untraced(_operators.function("divide"))
floor_divide = _untraced(_operators.function("floor_divide"))
remainder = _untraced(_operators.function("remainder"))
maximum = _untraced(_operators.function("maximum"))
minimum = _untraced(_operators.function("minimum"))
power = _untraced(_operators.function("power"))
