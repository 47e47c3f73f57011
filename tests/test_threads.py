"""Forks, Python threads, and how many threads a call uses."""

import contextlib
import importlib.util
import os
import sys
import sysconfig
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import stridewise as sw
from stridewise import _core, _process

from tests.checks import settings
from tests.process import on_linux, run, unless_emulated, unless_sanitized
from tests.workload import digest

needs_openmp = pytest.mark.skipif(not _core.config()["openmp"], reason="built without OpenMP")
THREADED = """
import stridewise as sw
from tests.workload import digest
sw.set_num_threads(2)
sw._core.insist_on_teams(True)
expected = digest(sw)
"""
WORKERS = """
import stridewise as sw
from pathlib import Path

def workers():
    return [task for task in Path("/proc/self/task").iterdir() if is_worker(task)]

def is_worker(task):
    with contextlib.suppress(OSError):
        return (task / "comm").read_text() == "stridewise\\n"
"""


def needs(module):
    return pytest.mark.skipif(not importlib.util.find_spec(module), reason=f"needs {module}")


@unless_emulated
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


@unless_emulated
@unless_sanitized
def test_fork_while_another_thread_is_inside_a_call():
    code = """
        a, done = np.random.rand(500_000), False
        order = a.argsort()

        def keep_busy():
            while not done:
                assert (sw.argsort(a) == order).all()

        busy = ThreadPoolExecutor(1).submit(keep_busy)
        statuses = set()
        for _ in range(20):
            time.sleep(0.003)
            if not os.fork():
                os._exit(not (sw.argsort(a) == order).all())
            statuses.add(os.wait()[1])
        done = True
        busy.result()
        print(statuses, digest(sw) == expected)
    """
    assert run(code, THREADED) == "{0} True"


@needs_openmp
@on_linux
def test_every_generation_of_forks_has_workers():
    code = """
        for generation in range(3):
            if os.fork():
                assert os.wait()[1] == 0
                break
            print(digest(sw) == expected, len(workers()), flush=True)
    """
    assert run(code, THREADED + WORKERS).split() == ["True", "1"] * 3


@needs("torch")
@needs_openmp
@on_linux
@unless_sanitized
def test_a_first_import_in_the_child_of_a_parent_that_used_openmp():
    code = f"""
        import torch
        torch.set_num_threads(2)
        torch.ones(1 << 20).exp()
        if not os.fork():
            exec({THREADED + WORKERS!r})
            print(expected, len(workers()), flush=True)
            os._exit(0)
        os.wait()
    """
    assert run(code, "", timeout=60) == f"{digest(sw)} 1"


@needs_openmp
@on_linux
def test_one_set_of_workers_that_sleep_when_idle():
    code = """
        sw.set_num_threads(4)
        with ThreadPoolExecutor(8) as pool:
            assert set(pool.map(digest, [sw] * 8)) == {expected}
            print(len(workers()))
        while any("sleeping" not in (task / "status").read_text() for task in workers()):
            time.sleep(0.01)
    """
    assert run(code, THREADED + WORKERS, timeout=60) == "3"


@needs_openmp
@on_linux
@unless_sanitized
@pytest.mark.parametrize(
    ("limit", "environment"),
    [
        ("RLIMIT_NPROC, (8, 8)", {}),
        ("RLIMIT_AS, (size + (3 << 30), -1)", {"OMP_STACKSIZE": "512M"}),
    ],
)
def test_a_call_runs_on_the_threads_that_it_can_get(limit, environment):
    if "NPROC" in limit and os.getuid():
        pytest.skip("the limit counts all of a user's processes, so this needs an unused user")
    code = f"""
        from resource import *
        a = np.random.rand(100_000)
        size = int(open("/proc/self/statm").read().split()[0]) * getpagesize()
        if not os.getuid():
            os.setuid(2_000_000 + os.getpid())  # root is exempt from the limit on threads
        setrlimit({limit})
        sw.set_num_threads(16)
        sw._core.insist_on_teams(True)
        assert (sw.argsort(a) == a.argsort()).all()
        print(sw.get_num_threads(), len(workers()) + 1, ThreadPoolExecutor().submit(int).result())
    """
    reported, threads, _ = run(code, WORKERS, OPENBLAS_NUM_THREADS="1", **environment).split()
    assert 1 < int(reported) == int(threads) < 8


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
        print(ThreadPoolExecutor(1).submit(digest, sw).result() == expected)
    """
    assert run(code, THREADED, OMP_STACKSIZE="256K") == "True"


@needs_openmp
@on_linux
def test_the_default_count():
    show = "import stridewise as sw; print(sw.get_num_threads())"
    assert run(show, "", OMP_NUM_THREADS="3,2") == "3"
    assert run(show, "", OMP_NUM_THREADS="5", OMP_THREAD_LIMIT="3") == "3"
    assert run(show, "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n") == "1"


@on_linux
def test_the_count_that_paddle_sets_is_not_the_users(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setitem(sys.modules, "paddle", sys)
    monkeypatch.setattr(_process, "cpu_quota", lambda: 3)
    monkeypatch.setattr(_process, "read", lambda path: "HOME=/\0")
    assert _process.default_threads(cpus=8) == 3
    monkeypatch.setattr(_process, "read", lambda path: "HOME=/\0OMP_NUM_THREADS=1\0")
    assert _process.default_threads(cpus=8) == 1


@needs("paddle")
@unless_sanitized
def test_importing_paddle_first_changes_nothing():
    show = "import stridewise as sw; print(sw.get_num_threads())"
    assert run(show, "import paddle\n") == run(show, "")


@needs("torch")
@needs_openmp
@unless_sanitized
def test_pytorch_has_its_own_count_and_its_loaders_one_thread_each():
    code = """
        import torch
        torch.set_num_threads(3)
        sw.set_num_threads(5)
        torch.ones(1 << 20).exp()
        print(torch.get_num_threads(), end=" ")
        torch.set_num_threads(7)
        print(sw.get_num_threads(), end=" ")
        for start in (None, lambda _: sw.set_num_threads(2)):
            print(*torch.utils.data.DataLoader(
                [0], num_workers=1, collate_fn=lambda _: sw.get_num_threads(), worker_init_fn=start,
                multiprocessing_context="fork",
            ), end=" ")
    """
    assert run(code) == "3 5 1 2"


@needs("threadpoolctl")
@needs_openmp
@pytest.mark.parametrize("imports", ["stridewise, threadpoolctl", "threadpoolctl, stridewise"])
def test_threadpoolctl_limits_the_calling_thread(imports):
    code = """
        count, other = stridewise.get_num_threads, ThreadPoolExecutor(1)

        def limited(limit):
            with threadpoolctl.threadpool_limits(limit, "openmp"):
                return count()

        stridewise.set_num_threads(5)
        print([other.submit(limited, limit).result() for limit in (1, 2, 3)], count())
        stridewise.set_num_threads(4)
        with threadpoolctl.threadpool_limits(2):
            print(other.submit(count).result(), count())
    """
    assert run(code, f"import {imports}\n", OMP_NUM_THREADS="2") == "[1, 2, 3] 5\n4 2"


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


@needs_openmp
@pytest.mark.parametrize("cores", [2, 64])
def test_simulated_cores_give_the_same_results(cores):
    expected = digest(sw)
    _core.simulate({"round_trip": 0, "per_member": 10**12, "wake_call": 0, "wake_delay": 0})
    try:
        with settings(threads=cores):
            start = _core.simulated_nanoseconds()
            assert digest(sw) == expected
            assert _core.simulated_nanoseconds() - start > 10**12 * (cores - 1)
    finally:
        _core.simulate(None)


def test_the_instruction_set_can_be_capped():
    assert "set: baseline (" in run("sw.show_config()", STRIDEWISE_ISA="baseline")
    assert "must be one of" in run("", check=False, STRIDEWISE_ISA="sse9")


def test_show_config_tells_of_openmp(capsys):
    sw.show_config()
    assert ("built without" in capsys.readouterr().out) == (not _core.config()["openmp"])


def test_import_is_light():
    heavy = {"torch", "paddle", "ml_dtypes", "threadpoolctl"}
    assert not heavy & set(run("print(*sys.modules)").split())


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

    meddling = ThreadPoolExecutor(1).submit(meddle)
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
        meddling.result()
