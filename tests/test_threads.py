"""Forks, Python threads, and how many threads a call uses."""

import contextlib
import sysconfig
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import stridewise as sw
from stridewise import _core, _process

from tests.checks import settings
from tests.process import run, unless_sanitized
from tests.workload import digest

needs_openmp = pytest.mark.skipif(not _core.config()["openmp"], reason="built without OpenMP")
THREADED = """
import stridewise as sw
from tests.workload import digest
sw.set_num_threads(2)
sw._core.insist_on_teams(True)
expected = digest(sw)
"""


def test_fork():
    code = """
        import multiprocessing

        def work(_):
            return digest(sw) == expected and sw.get_num_threads() == threads

        threads = sw.get_num_threads()
        if not os.fork():
            os._exit(not work(0))
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(os.wait()[1], pool.map(work, range(3)), work(0))
    """
    assert run(code, THREADED) == "0 [True, True, True] True"


@unless_sanitized
def test_fork_while_another_thread_is_inside_a_call():
    code = """
        a, done = np.random.rand(500_000), False
        order = a.argsort()

        def keep_busy():
            while not done:
                assert (sw.argsort(a) == order).all()

        thread = threading.Thread(target=keep_busy)
        thread.start()
        for _ in range(20):
            time.sleep(0.003)
            if not os.fork():
                os._exit(not (sw.argsort(a) == order).all())
            assert os.wait()[1] == 0
        done = True
        thread.join()
        print(digest(sw) == expected)
    """
    assert run(code, THREADED) == "True"


def test_eight_threads_at_once():
    with settings(threads=1):
        expected = digest(sw)
    with settings(threads=2), ThreadPoolExecutor(8) as pool:
        assert list(pool.map(digest, [sw] * 8)) == [expected] * 8


@pytest.mark.parametrize(
    "environment", [{"OMP_THREAD_LIMIT": "1"}, {"OMP_THREAD_LIMIT": "3", "OMP_DYNAMIC": "true"}]
)
def test_a_smaller_team_than_was_asked_for(environment):
    assert run("sw.set_num_threads(7); print(digest(sw))", THREADED, **environment) == digest(sw)


@unless_sanitized
def test_a_small_stack():
    code = """
        threading.stack_size(256 << 10)
        thread = threading.Thread(target=lambda: print(digest(sw) == expected))
        thread.start()
        thread.join()
    """
    assert run(code, THREADED, OMP_STACKSIZE="256K") == "True"


@needs_openmp
def test_the_default_count():
    show = "import stridewise as sw; print(sw.get_num_threads())"
    assert run(show, "", OMP_NUM_THREADS="3") == "3"
    assert run(show, "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n") == "1"


@needs_openmp
def test_setting_the_count():
    threadpoolctl = pytest.importorskip("threadpoolctl")
    with settings(threads=5), ThreadPoolExecutor(1) as pool:
        assert sw.get_num_threads() == pool.submit(sw.get_num_threads).result() == 5
        with threadpoolctl.threadpool_limits(1):
            assert sw.get_num_threads() == 1
        assert sw.get_num_threads() == 5


@pytest.mark.parametrize("count", [0, -1, 1025, 2**70])
def test_bad_counts(count):
    with pytest.raises(ValueError, match="1 to 1024"):
        sw.set_num_threads(count)


@pytest.mark.parametrize(
    "files",
    [
        {
            "proc/self/cgroup": "0::/pod/box",
            "sys/fs/cgroup/pod/cpu.max": "250000 100000",
            "sys/fs/cgroup/pod/box/cpu.max": "max 100000",
            "sys/fs/cgroup/pod/memory.max": "max",
            "sys/fs/cgroup/pod/box/memory.max": "1048576",
        },
        {
            "proc/self/cgroup": "4:cpu,cpuacct:/outside\n3:memory:/outside",
            "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "300000\n",
            "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": "1048576\n",
        },
    ],
)
def test_cgroup_limits(tmp_path, files):
    assert _process.cpu_quota(str(tmp_path)) == 1024
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert _process.cpu_quota(str(tmp_path)) == 3
    assert _process.usable_memory(str(tmp_path)) == 1 << 20


def test_the_instruction_set_can_be_capped():
    assert "set: baseline (" in run("sw.show_config()", STRIDEWISE_ISA="baseline")
    assert "must be one of" in run("", check=False, STRIDEWISE_ISA="sse9")


def test_show_config_tells_of_openmp(capsys):
    sw.show_config()
    assert ("built without" in capsys.readouterr().out) == (not _core.config()["openmp"])


def test_import_is_light():
    assert run("print({'torch', 'paddle', 'ml_dtypes'} & set(sys.modules))") == "set()"


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs free threading")
def test_the_gil_stays_off():
    assert run("print(sys._is_gil_enabled())") == "False"


def test_inputs_that_change_during_a_call():
    """The order is unspecified, but nothing may go out of bounds."""
    rng, count = np.random.default_rng(0), 72_000
    keys, counts, indices = rng.random(count), np.ones(count, int), np.arange(count)
    versions = [
        rng.random(count),
        np.zeros(count),
        1 + rng.random(count) * 1e-13,
        rng.choice([-0.0, -np.nan, 1], count),
    ]
    done = threading.Event()

    def meddle():
        while not done.is_set():
            for turn, version in enumerate(versions):
                keys[:] = version
                counts[::7] = (1, 9, 0, 3)[turn]
                indices[-1] = (0, 1, 2**40, -1)[turn]

    thread = threading.Thread(target=meddle)
    thread.start()
    try:
        with settings(threads=2):
            deadline = time.monotonic() + 2
            while time.monotonic() < deadline:
                for rows in (keys, keys.reshape(-1, 600), keys.reshape(-1, 6)):
                    for found in (
                        sw.argsort(rows),
                        sw.top_k(rows, 2).indices,
                        sw.top_k(rows, 6)[1],
                    ):
                        assert 0 <= found.min() <= found.max() < rows.shape[-1]
                    sw.sort(rows)
                repeated = sw.repeat(np.ones(count), counts)
                assert repeated.all()
                with contextlib.suppress(sw.ShapeError, IndexError):
                    sw.argsort_grad(keys, indices)
                    sw.repeat_grad(repeated, (count,), counts)
                with contextlib.suppress(ZeroDivisionError):
                    sw.remainder(indices, counts)
    finally:
        done.set()
        thread.join()
