"""Fast copies, sorts, broadcasting arithmetic and their gradients for NumPy arrays."""

from stridewise import _core, _threadpoolctl
from stridewise._accelerate import accelerate
from stridewise._core import *  # noqa: F403
from stridewise.shapes import ShapeError, broadcast_shape, expand_shape, tile_shape

__version__ = "0.2.0"

__all__ = ["ShapeError", "accelerate", "broadcast_shape", "expand_shape", "tile_shape"]
__all__ += _core.__all__  # type: ignore[attr-defined]

_threadpoolctl.install()
