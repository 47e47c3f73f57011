"""Pickles that release 0.1.0 wrote must still load."""

import importlib
import pickle

import pytest
import stridewise as sw

OPERATIONS = ["add", "subtract", "multiply", "divide", "remainder", "maximum", "minimum", "power"]
DIFFERENTIABLE = [*OPERATIONS, "expand", "tile", "repeat", "argsort", "top_k"]
OPERATORS = [*DIFFERENTIABLE, "floor_divide", "sort", "sort_with_indices"]
NAMES = {
    "stridewise.shapes": ["ShapeError", "broadcast_shape", "expand_shape", "tile_shape"],
    "stridewise._core": [
        *OPERATORS,
        *(f"{name}_grad" for name in DIFFERENTIABLE),
        *("ascontiguousarray", "copyto", "expand_as", "sum"),
        *("get_num_threads", "set_num_threads", "release_memory", "show_config"),
    ],
    "stridewise.torch": OPERATORS,
    "stridewise.paddle": OPERATORS,
}
# top_k(uint8([6, 0, 9]), 2, index_dtype="i4")
RESULT = (
    b"\x80\x04\x95\xfb\x00\x00\x00\x00\x00\x00\x00\x8c\x10stridewise._core\x94\x8c\nSortResult\x94"
    b"\x93\x94\x8c\x16numpy._core.multiarray\x94\x8c\x0c_reconstruct\x94\x93\x94\x8c\x05numpy\x94"
    b"\x8c\x07ndarray\x94\x93\x94K\x00\x85\x94C\x01b\x94\x87\x94R\x94(K\x01K\x02\x85\x94h\x06\x8c"
    b"\x05dtype\x94\x93\x94\x8c\x02u1\x94\x89\x88\x87\x94R\x94(K\x03\x8c\x01|\x94NNNJ\xff\xff\xff"
    b"\xffJ\xff\xff\xff\xffK\x00t\x94b\x89C\x02\t\x06\x94t\x94bh\x05h\x08K\x00\x85\x94h\n\x87\x94R"
    b"\x94(K\x01K\x02\x85\x94h\x0f\x8c\x02i4\x94\x89\x88\x87\x94R\x94(K\x03\x8c\x01<\x94NNNJ\xff"
    b"\xff\xff\xffJ\xff\xff\xff\xffK\x00t\x94b\x89C\x08\x02\x00\x00\x00\x00\x00\x00\x00\x94t\x94b"
    b"\x86\x94\x81\x94."
)
# What tile_shape((2,), -1) raised.
ERROR = (
    b"cstridewise.shapes\nShapeError\np0\n(VEvery element of the input 'repeat_times' for tile op "
    b"must be greater than or equal to 0, but the value given is -1.\np1\ntp2\nRp3\n(dp4\n"
    b"V__notes__\np5\n(lp6\nVTiling (2,) by (-1,). Each entry is 0 or more.\np7\nasb."
)


@pytest.mark.parametrize("module", NAMES)
def test_functions(module):
    public = sw
    if module.endswith(("torch", "paddle")):
        pytest.importorskip(module.removeprefix("stridewise."))
        public = importlib.import_module(module)
    for name in NAMES[module]:
        assert pickle.loads(f"c{module}\n{name}\np0\n.".encode()) is getattr(public, name)


def test_a_result():
    result = pickle.loads(RESULT)
    assert type(result) is type(sw.top_k([1], 1))
    assert (result.values.tolist(), result.indices.tolist()) == ([9, 6], [2, 0])


def test_an_error():
    error = pickle.loads(ERROR)
    assert type(error) is sw.ShapeError
    assert str(error).endswith("the value given is -1.")
    assert error.__notes__[0].startswith("Tiling (2,)")
