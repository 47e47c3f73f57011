"""Runs a Python program with the switch on."""

import atexit
import builtins
import io
import os
import pkgutil
import runpy
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import NoReturn

from stridewise import _switch, accelerate
from stridewise._handle import Handle
from stridewise._imports import when_imported
from stridewise._report import Report

USAGE = "usage: python -m stridewise [--report] (script.py | -m module) [arguments]"
HELP = f"""{USAGE}

Runs a program as python would, with NumPy's and PyTorch's sorts and related calls on stridewise.

  --report  at the end, print to stderr which calls were served, and why others were not"""

torch_handles: list[Handle] = []


def fail(message: str) -> NoReturn:
    print(f"{USAGE}\nstridewise: {message}", file=sys.stderr)
    sys.exit(2)


def accelerate_torch(torch: ModuleType) -> None:
    """The program must run all the same with a PyTorch that is too old for its switch."""
    if hasattr(getattr(torch, "library", None), "get_kernel"):
        from stridewise import _torch_switch

        torch_handles.append(_torch_switch.accelerate())


def report_at_exit() -> None:
    """By then the program's threads have ended, and its own exit handlers have run."""
    report, process = Report(), os.getpid()
    _switch.observe(report.record)

    @atexit.register
    def show() -> None:
        if os.getpid() == process:
            print(report, file=sys.stderr)
            for handle in torch_handles:
                for name, calls in handle.served.items():
                    print(f"{'torch.' + name:22}{calls:9}", file=sys.stderr)


def run_module(name: str, sets_argv: bool) -> None:
    # This is what `python -m` calls. The public `run_module` would put the old `__main__` back at
    # the end, while the program's threads and exit handlers may still need theirs.
    runpy._run_module_as_main(name, sets_argv)  # type: ignore[attr-defined]


def run_script(path: str, main: ModuleType) -> None:
    path = os.path.abspath(path)
    if not sys.flags.safe_path:
        del sys.path[0]
    if pkgutil.get_importer(path):  # a folder or a zip file
        sys.path.insert(0, path)
        return run_module("__main__", sets_argv=False)
    if not sys.flags.safe_path:
        sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    try:
        with io.open_code(path) as file:
            source = file.read()
    except OSError as error:
        fail(f"can't open file {path!r}: {error.strerror}")
    vars(main).update(__file__=path, __cached__=None, __loader__=SourceFileLoader("__main__", path))
    exec(compile(source, path, "exec", dont_inherit=True), vars(main))


def run(arguments: list[str]) -> None:
    """The program gets a `__main__` of its own, where pickle and multiprocessing will look."""
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(__builtins__=builtins)
    try:
        if arguments[0] == "-m":
            sys.argv = ["-m", *arguments[2:]]
            run_module(arguments[1], sets_argv=True)
        else:
            sys.argv = arguments
            run_script(arguments[0], main)
    except Exception as error:
        trace = error.__traceback__
        while trace and trace.tb_frame.f_globals is globals():
            trace = trace.tb_next
        sys.excepthook(type(error), error.with_traceback(trace), trace)
        sys.exit(1)


def main(arguments: list[str]) -> None:
    wants_report = arguments[:1] == ["--report"]
    arguments = arguments[wants_report:]
    if arguments[:1] in (["-h"], ["--help"]):
        return print(HELP)
    if arguments in ([], ["-m"]):
        fail("a script or a module is needed")
    if arguments[0].startswith("-") and arguments[0] != "-m":
        fail(f"unknown option {arguments[0]}")
    if wants_report:
        report_at_exit()
    accelerate()
    when_imported("torch", accelerate_torch)
    run(arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
