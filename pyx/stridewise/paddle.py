"""stridewise's operators on Paddle's CPU tensors, differentiable once, in dynamic graphs."""

from itertools import compress
from typing import Any

import paddle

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


def versions(tensors: list[Tensor]) -> list[int]:
    return [tensor.inplace_version for tensor in tensors]


class Recorded(paddle.autograd.PyLayer):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, step: Step, *operands: Any) -> Any:
        result = step.forward(*operands)
        context.step = step
        context.are_tensors = [isinstance(value, paddle.Tensor) for value in operands]
        context.needs = [not getattr(value, "stop_gradient", True) for value in operands]
        saved = step.to_save(operands, result)
        context.save_for_backward(*saved)
        context.versions = versions(saved)
        if isinstance(result, tuple):
            context.mark_non_differentiable(result[1])
        return result

    @staticmethod
    def backward(context: Any, grad: Tensor, *_: object) -> tuple[Tensor, ...]:
        saved = context.saved_tensor()
        if versions(saved) != context.versions:
            raise RuntimeError("A tensor that the gradient needs has been changed in place.")
        results = context.step.backward(grad, saved, context.needs)
        return tuple(compress(results, context.are_tensors))


class PaddleOperators(Operators):
    library = paddle
    may_pass_grads = False
    wrap = staticmethod(paddle.from_dlpack)

    @staticmethod
    def wants_grad(tensor: Tensor) -> bool:
        return not tensor.stop_gradient

    def record(self, step: Step, *operands: Any) -> Any:
        return Recorded.apply(step, *operands)


_operators = PaddleOperators()

expand = _operators.function("expand")
tile = _operators.function("tile")
repeat = _operators.function("repeat")
argsort = _operators.function("argsort")
sort = _operators.function("sort")
sort_with_indices = _operators.function("sort_with_indices")
top_k = _operators.function("top_k")
add = _operators.function("add")
subtract = _operators.function("subtract")
multiply = _operators.function("multiply")
divide = _operators.function("divide")
floor_divide = _operators.function("floor_divide")
remainder = _operators.function("remainder")
maximum = _operators.function("maximum")
minimum = _operators.function("minimum")
power = _operators.function("power")
