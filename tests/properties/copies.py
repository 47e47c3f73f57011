"""Random trials of the copies."""

import numpy as np
import stridewise as sw

from tests import arrays
from tests.arrays import INTEGERS, NUMERIC, pick
from tests.properties.common import COPIED, check_with_out, repetition, shrunk, tiling
from tests.reference import is_float


def expand(rng, most):
    shape = arrays.shape(rng, most)
    x = arrays.array(rng, shrunk(rng, shape), pick(rng, COPIED), "bits")
    check_with_out(rng, lambda x, out: sw.expand(x, shape, out=out), x, np.broadcast_to(x, shape))


def tile(rng, most):
    x_shape, reps = tiling(rng, most)
    x = arrays.array(rng, x_shape, pick(rng, COPIED), "bits")
    check_with_out(rng, lambda x, out: sw.tile(x, reps, out=out), x, np.tile(x, reps))


def repeat(rng, most):
    x_shape, repeats, axis = repetition(rng, most)
    x = arrays.array(rng, x_shape, pick(rng, COPIED), "bits")
    expected = np.repeat(x, repeats, axis)
    check_with_out(rng, lambda x, out: sw.repeat(x, repeats, axis, out=out), x, expected)


def copy(rng, most):
    shape, source = arrays.shape(rng, most), pick(rng, COPIED)
    dtype = pick(rng, NUMERIC) if source in NUMERIC and rng.random() < 0.6 else source
    x_shape = shrunk(rng, shape) if rng.random() < 0.3 else shape
    x = arrays.array(rng, x_shape, source, pick(rng, ["bits", "special", "normal"]))
    if is_float(source) and dtype in INTEGERS:
        # What becomes of a float out of range is up to the CPU.
        low, high = np.iinfo(dtype).min, min(np.iinfo(dtype).max, 6e4 if source == "f2" else 1e19)
        x = arrays.laid_out(
            rng, (rng.uniform(max(low, -high), high, x_shape) * 0.98).astype(source)
        )

    def copy_into(x, out):
        if out is None:
            source = np.broadcast_to(x, shape)
            result = sw.ascontiguousarray(source, dtype)
            assert result.flags.c_contiguous
            if source.flags.c_contiguous and source.dtype == dtype:
                assert result is source if shape else np.shares_memory(result, source)
                return source.copy()
            return result.reshape(shape)
        sw.copyto(out, x, "unsafe")
        return out

    check_with_out(rng, copy_into, x, np.broadcast_to(x, shape).astype(dtype), dtype != source)


PROPERTIES = [expand, tile, repeat, copy]
