"""Builds the extension: drivers once, and each family's loops once for each instruction set."""

import os
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError

KERNELS = Path("include/stridewise")

# A user's CFLAGS replace Python's, so all that results or speed depend on is set here.
KERNEL_FLAGS = [
    "-std=gnu11",
    "-Iinclude",
    "-O3",
    "-ffp-contract=off",
    "-fno-fast-math",
    "-ftrapping-math",
    "-fno-math-errno",
    "-fno-strict-aliasing",
    "-fwrapv",
    "-fvisibility=hidden",
    "-Wall",
    "-Wextra",
    "-Wno-unused-parameter",
]
USER_FLAGS = os.environ.get("CFLAGS", "").split()
# Debug information doubles the time of a build and the size of its result.
DEBUG_FLAGS = [] if "-g" in USER_FLAGS else ["-g0"]
# The wrappers compile several times sooner unoptimised, which suits builds that only run tests.
WRAPPER_FLAGS = [] if "-O0" in USER_FLAGS else ["-O2"]

# These match the checks in base/dispatch.c.
AVX2 = ["-mavx2", "-mfma", "-mf16c", "-mbmi", "-mbmi2"]
AVX512 = [*AVX2, *(f"-mavx512{name}" for name in ("f", "bw", "dq", "vl", "vbmi", "vbmi2"))]
# A user's CFLAGS may turn on a part of a set, so each set first turns off all that is above SSE2.
SSE2 = ["-mno-sse3"]
X86_SETS = {
    "baseline": SSE2,
    "avx2": [*SSE2, *AVX2],
    "avx512": [*SSE2, *AVX512, "-mprefer-vector-width=512"],
}
OPENMP_PROBE = """
#include <omp.h>
int count_threads(void) {
    int threads = _OPENMP;
#pragma omp parallel
    threads = omp_get_num_threads();
    return threads;
}
"""


class Flags(NamedTuple):
    compile: list[str]
    link: list[str]


def openmp_candidates() -> Iterator[Flags]:
    yield Flags(["-fopenmp"], ["-fopenmp"])
    # Apple's Clang understands OpenMP but comes without its library. That may be on the user's
    # search paths, in a conda environment, or where Homebrew puts it.
    apple = ["-Xpreprocessor", "-fopenmp"]
    yield Flags(apple, ["-lomp"])
    for prefix in (sys.prefix, "/opt/homebrew/opt/libomp", "/usr/local/opt/libomp"):
        if Path(prefix, "include/omp.h").exists():
            link = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lomp"]
            yield Flags([*apple, f"-I{prefix}/include"], link)


class BuildWithKernels(build_ext):
    user_options: ClassVar = [
        *build_ext.user_options,
        ("kernels-only", None, "only compile the kernels, which need no Python, into --build-temp"),
    ]
    boolean_options: ClassVar = [*build_ext.boolean_options, "kernels-only"]
    kernels_only = False

    def build_extension(self, ext: Extension) -> None:
        if ext.name != "stridewise._core":
            return None if self.kernels_only else super().build_extension(ext)
        openmp = self.find_openmp()
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            objects = pool.map(self.compile_kernel, self.kernel_jobs(openmp.compile))
            if not self.kernels_only:
                # Only the link waits for these, so the wrappers are compiled meanwhile.
                ext.extra_objects, ext.extra_link_args = objects, openmp.link
                super().build_extension(ext)
            list(objects)  # raises any error that the link has not

    def has_openmp(self, flags: Flags) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "probe.c")
            source.write_text(OPENMP_PROBE)
            try:
                objects = self.compiler.compile([str(source)], folder, extra_postargs=flags.compile)
                if not self.kernels_only:
                    # Linked as the module is, since only that takes the user's LDFLAGS.
                    self.compiler.link_shared_object(
                        objects, "probe", folder, extra_postargs=flags.link
                    )
            except (CompileError, LinkError):
                return False
        return True

    def find_openmp(self) -> Flags:
        wanted = os.environ.get("STRIDEWISE_OPENMP")
        for flags in () if wanted == "0" else openmp_candidates():
            if self.has_openmp(flags):
                return flags
        advice = "On macOS, `brew install libomp` provides it."
        if wanted == "1":
            raise CompileError(f"STRIDEWISE_OPENMP=1, but the compiler has no OpenMP. {advice}")
        self.warn(f"building without OpenMP, so stridewise will run on one thread. {advice}")
        return Flags([], [])

    def kernel_jobs(self, openmp: list[str]) -> Iterator[tuple[Path, str, list[str]]]:
        """Each source with its folder and flags. The loops take longest, so they come first."""
        sets = X86_SETS if self.targets_x86() else {"baseline": []}
        sources = sorted(KERNELS.rglob("*.c"))
        loops = [source for source in sources if source.name.endswith("loops.c")]
        for source in loops:
            for isa, flags in sets.items():
                yield source, isa, [f"-DSW_ISA={isa}", *flags]
        for source in sources:
            if source not in loops:
                yield source, "drivers", [*sets["baseline"], *openmp]

    def targets_x86(self) -> bool:
        """The compiler may build for another machine than this one, so it is asked."""
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "probe.c")
            source.write_text('#ifdef __x86_64__\nchar target[] = "targets x86";\n#endif\n')
            [compiled] = self.compiler.compile([str(source)], folder, extra_postargs=["-fno-lto"])
            return b"targets x86" in Path(compiled).read_bytes()

    def compile_kernel(self, job: tuple[Path, str, list[str]]) -> str:
        source, folder, flags = job
        output = os.path.join(self.build_temp, folder)
        flags = [*KERNEL_FLAGS, *DEBUG_FLAGS, *flags]
        return str(self.compiler.compile([str(source)], output, extra_postargs=flags)[0])


def extension(name: str, source: str, depends: list[Path]) -> Extension:
    return Extension(
        f"stridewise.{name}",
        [f"pyx/stridewise/{source}"],
        include_dirs=["include", numpy.get_include()],
        define_macros=[
            ("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION"),
            ("NPY_TARGET_VERSION", "NPY_2_0_API_VERSION"),
        ],
        extra_compile_args=[*WRAPPER_FLAGS, *DEBUG_FLAGS],
        libraries=["m"],
        depends=[str(path) for path in depends],
    )


setup(
    cmdclass={"build_ext": BuildWithKernels},
    ext_modules=cythonize(
        [
            extension("_core", "_core.pyx", sorted(KERNELS.rglob("*.*"))),
            extension("shapes", "shapes.py", []),
            extension("_switch", "_switch.pyx", []),
        ],
        build_dir=f"build/cython-{sysconfig.get_config_var('SOABI')}",
        include_path=["pyx"],
        compiler_directives={
            "language_level": 3,
            "annotation_typing": False,
            "freethreading_compatible": True,
        },
    ),
)
