"""Runs code that could hang or crash in a process of its own."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PRELUDE = """
import contextlib, os, sys, time, threading
from concurrent.futures import ThreadPoolExecutor
import numpy as np
"""
EMULATED = "QEMU_LD_PREFIX" in os.environ

on_linux = pytest.mark.skipif(
    sys.platform != "linux" or EMULATED,
    reason="needs Linux's /proc or its limits, which an emulator would share",
)
unless_emulated = pytest.mark.skipif(EMULATED, reason="QEMU aborts on a new thread after a fork")
unless_sanitized = pytest.mark.skipif(
    "asan" in os.environ.get("LD_PRELOAD", ""),
    reason="AddressSanitizer has its own allocator, address space and stack frames",
)


def run(code, prelude="import stridewise as sw\n", timeout=300, check=True, **environment):
    """Returns what the code prints, or with `check=False` its error output."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("OMP_", "STRIDEWISE_"))}
    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + prelude + textwrap.dedent(code)],
        env=inherited | environment,
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    assert (done.returncode == 0) == check, done.stderr
    return (done.stdout if check else done.stderr).strip()
