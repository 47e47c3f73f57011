"""How the switch attaches to NumPy. properties/switch.py compares the answers."""

import inspect
import pickle
import subprocess
import sys

import numpy as np
import pytest
import stridewise as sw
from numpy import ascontiguousarray, lexsort
from stridewise._switch import ROUTES

from tests.process import on_linux, run, unless_emulated, unless_sanitized

A = np.array([[3.0, 1.0, 2.0], [0.0, 5.0, 4.0]])
INDICES = np.array([[2, 0, 1], [1, 1, 0]])
ARGUMENTS = {
    "lexsort": (),
    "searchsorted": (A,),
    "take": (INDICES,),
    "take_along_axis": (INDICES, 1),
    "put_along_axis": (INDICES, 7, 1),
    **dict.fromkeys(["partition", "argpartition", "tile", "repeat"], (2,)),
    **dict.fromkeys(["quantile", "nanquantile", "percentile", "nanpercentile"], (0.5,)),
}
each_route = pytest.mark.parametrize("route", ROUTES, ids=lambda route: route.path)


def target_of(route):
    return getattr(np if route.path == route.name else np.ndarray, route.name)


def call(function, name):
    first = {"bincount": INDICES[0], "searchsorted": np.arange(3.0), "ascontiguousarray": A.T}
    return function(first.get(name, A.copy()), *ARGUMENTS.get(name, ()))


@each_route
def test_a_call_is_served_only_while_the_switch_is_on(route):
    functions = [target_of(route), getattr(np, route.name)]
    with sw.accelerate() as handle:
        call(functions[0], route.name)
    assert not handle.served
    # The interpreter takes short cuts in code that it has run often.
    with sw.accelerate(min_items=0) as handle:
        for function in functions * 50:
            call(function, route.name)
    for function in functions:
        call(function, route.name)
    assert handle.served == {route.name: 100}


@each_route
def test_numpys_objects_stay_themselves(route):
    def describe():
        target = target_of(route)
        try:
            signature = inspect.signature(target)
        except ValueError:
            signature = None
        return (
            id(target),
            hash(target),
            repr(target),
            target.__doc__,
            signature,
            pickle.dumps(target),
        )

    before = describe()
    with sw.accelerate():
        assert describe() == before


def test_code_that_was_imported_and_warmed_up_before_is_reached():
    def work():
        return A.argsort(), A.repeat(2, axis=0), lexsort(A), ascontiguousarray(A.T)

    for _ in range(200):
        work()
    with sw.accelerate(min_items=0) as handle:
        work()
        bound = A.argsort
    assert handle.served == dict.fromkeys(["argsort", "repeat", "lexsort", "ascontiguousarray"], 1)
    assert bound().tolist() == [[1, 2, 0], [0, 2, 1]]
    assert handle.served["argsort"] == 1


def test_other_array_types_get_numpys_own_function():
    class Lazy:
        def __array_function__(self, function, types, arguments, options):
            return function, arguments, options

    lazy = Lazy()
    with sw.accelerate(min_items=0) as handle:
        assert np.sort(lazy, axis=0) == (np.sort, (lazy,), {"axis": 0})
        assert np.quantile(A, lazy) == (np.quantile, (A, lazy), {})
        assert np.ascontiguousarray(A.T, like=lazy)[0] is np.ascontiguousarray
        assert type(np.sort(A.view(np.recarray))) is np.recarray
    assert not handle.served


def test_columns_of_pandas_are_served_by_their_values():
    pd = pytest.importorskip("pandas")
    column = pd.Series([2, 0, 2, 1], index=[9, 8, 7, 6])

    def answers(x):
        found = np.unique(x), np.lexsort((x, x)), np.bincount(x), np.median(x), np.quantile(x, 0.3)
        return repr([*found, np.arange(3).searchsorted(x)])

    expected = answers(column), answers(column.astype("Int64"))
    with sw.accelerate(min_items=0) as handle:
        assert answers(column) == answers(pd.Index(column)) == expected[0]
        assert list(handle.served.values()) == [2] * 6
        assert answers(column.astype("Int64")) == expected[1]


def test_our_own_fallbacks_are_not_served():
    with sw.accelerate(min_items=0) as handle:
        assert sw.sort(np.arange(2000) * -1j)[0] == -1999j
    assert not handle.served


@pytest.mark.filterwarnings("ignore")
def test_numpys_answer_stands_where_ours_is_another():
    def answers():
        return [
            np.quantile(np.int8([-100, 100]), 0.5),
            np.quantile(np.array([1, 2, np.inf]), 0.5),
            np.nanquantile(np.array([1, 2, np.inf, np.nan]), 0.5),
            np.median(np.float32([3e38, 3e38])),
            np.searchsorted(np.uint64([2**60, 2**60 + 1, 2**60 + 2]), np.array([2**60 + 2])),
            np.unique(np.array([[np.nan, 1], [np.nan, 1]]), axis=0),
        ]

    expected = repr(answers())
    with sw.accelerate(min_items=0):
        assert repr(answers()) == expected


def test_items_that_share_memory_are_left_to_numpy():
    windows = np.lib.stride_tricks.sliding_window_view(np.arange(9)[::-1], 3, writeable=True)
    with sw.accelerate(min_items=0) as handle:
        windows.sort()
    assert not handle.served


@unless_emulated
def test_switching_beside_threads_and_forks():
    code = """
        a = np.random.default_rng(0).permutation(20_000)
        inverse, is_done = a.argsort(), False

        def work():
            while not is_done:
                assert (a.argsort() == inverse).all() and np.median(a) == 9999.5

        with ThreadPoolExecutor(3) as pool:
            jobs = [pool.submit(work) for _ in range(3)]
            for _ in range(100):
                with sw.accelerate():
                    time.sleep(0.0005)
            is_done = True
            [job.result() for job in jobs]
        handle = sw.accelerate()
        np.sort(a.repeat(20))
        if not os.fork():
            os._exit(not (np.sort(a.repeat(20))[-1] == 19_999 and handle.served["sort"] == 2))
        print(os.wait()[1])
    """
    assert run(code) == "0"


@on_linux
@unless_sanitized
def test_a_sort_in_place_without_memory_loses_nothing():
    code = """
        import resource
        a = np.random.default_rng(0).permutation(1 << 21)
        before = a.copy()
        sw.accelerate()
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + (8 << 20), -1))
        with contextlib.suppress(MemoryError):
            a.sort()
        print((a == before).all() or (a[1:] > a[:-1]).all())
    """
    assert run(code) == "True"


def python(folder, *arguments):
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    return done.returncode, done.stdout, done.stderr


PROGRAM = """
import atexit, pickle, sys
class Point: pass
atexit.register(lambda: print(pickle.dumps(Point())))
print(__name__, __file__, __spec__ and __spec__.name, sys.argv, sys.path)
sys.exit(3) if sys.argv[1:] else 1 / 0
"""


@pytest.mark.parametrize(
    "arguments",
    ["app/__main__.py --report -h", "app/__main__.py", "-m app x", "app x", "-m nothing"],
)
def test_a_program_runs_as_under_python(tmp_path, arguments):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/__main__.py").write_text(PROGRAM)
    expected = python(tmp_path, *arguments.split())
    assert python(tmp_path, "-m", "stridewise", *arguments.split()) == expected


@pytest.mark.parametrize("arguments", ["", "--report", "-m", "--fast x.py", "missing.py"])
def test_a_bad_command_line_is_explained(tmp_path, arguments):
    status, _, error = python(tmp_path, "-m", "stridewise", *arguments.split())
    assert status == 2 and error.startswith("usage:")


def test_the_report(tmp_path):
    (tmp_path / "job.py").write_text(
        "import numpy as np\n"
        "for dtype, size in ('f8', 10**5), ('f8', 3), ('c8', 10**5), ('c8', 10**5):\n"
        "    np.unique(np.zeros(size, dtype))\n"
        "raise SystemExit(5)"
    )
    status, output, report = python(tmp_path, "-m", "stridewise", "--report", "job.py")
    [row] = [line.split() for line in report.splitlines() if line.startswith("unique")]
    assert (status, output, row[1::2]) == (5, "", ["1", "3", "dtype"])


def test_pytorch_is_switched_when_the_program_imports_it(tmp_path):
    pytest.importorskip("torch")
    (tmp_path / "job.py").write_text(
        "import sys\nassert 'torch' not in sys.modules\nimport torch\ntorch.rand(10_000).sort()"
    )
    status, _, report = python(tmp_path, "-m", "stridewise", "--report", "job.py")
    assert status == 0 and report.split()[-2:] == ["torch.sort", "1"]
