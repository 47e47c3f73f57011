"""Lets threadpoolctl limit our threads.

Its control of OpenMP does not reach us, because our count is independent of OpenMP's, which other
libraries change at will. So we register a controller of our own. Importing threadpoolctl takes
time and changes the environment, so that waits until the program imports it.
"""

import os
import sys
from types import ModuleType

from stridewise import _core
from stridewise._imports import when_imported


def register(threadpoolctl: ModuleType) -> None:
    if not hasattr(threadpoolctl, "register"):  # before version 3.2
        return

    class Controller(threadpoolctl.LibController):  # type: ignore[misc, name-defined]
        user_api = "openmp"
        internal_api = "stridewise"
        filename_prefixes = (os.path.basename(_core.__file__).lower(),)
        check_symbols = ("sw_set_threads_of_caller",)

        def get_num_threads(self) -> int:
            return _core.get_num_threads()

        def set_num_threads(self, num_threads: int) -> None:
            self.dynlib.sw_set_threads_of_caller(num_threads)

        def get_version(self) -> str:
            return str(sys.modules["stridewise"].__version__)

    threadpoolctl.register(Controller)


def install() -> None:
    when_imported("threadpoolctl", register)
