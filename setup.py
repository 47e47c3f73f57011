"""Builds the extension: drivers once, and each family's loops once for each instruction set."""

import os
import platform
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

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
# Debug information doubles the time of a build and the size of its result.
DEBUG_FLAGS = [] if "-g" in os.environ.get("CFLAGS", "").split() else ["-g0"]

# These match the checks in base/dispatch.c.
AVX2 = ["-mavx2", "-mfma", "-mf16c", "-mbmi", "-mbmi2"]
AVX512 = [*AVX2, *(f"-mavx512{name}" for name in ("f", "bw", "dq", "vl", "vbmi", "vbmi2"))]
# A user's CFLAGS may turn on a part of a set, so each set first turns off all that is above SSE2.
SSE2 = ["-mno-sse3"]
INSTRUCTION_SETS: dict[str, list[str]] = {"baseline": []}
if platform.machine() == "x86_64":
    INSTRUCTION_SETS = {
        "baseline": SSE2,
        "avx2": [*SSE2, *AVX2],
        "avx512": [*SSE2, *AVX512, "-mprefer-vector-width=512"],
    }


def has_loops(source: Path) -> bool:
    return source.name.endswith("loops.c")


class BuildWithKernels(build_ext):
    def build_extension(self, ext: Extension) -> None:
        if ext.name == "stridewise._core":
            openmp = self.openmp_flags()
            ext.extra_link_args = openmp
            ext.extra_objects = self.compile_kernels(openmp)
        super().build_extension(ext)

    def openmp_flags(self) -> list[str]:
        wanted = os.environ.get("STRIDEWISE_OPENMP")
        if wanted == "1" or (wanted != "0" and self.has_openmp()):
            return ["-fopenmp"]
        self.warn("building without OpenMP: stridewise will run on one thread")
        return []

    def has_openmp(self) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "probe.c")
            source.write_text("#include <omp.h>\nint main(void) { return !omp_get_max_threads(); }")
            try:
                objects = self.compiler.compile([str(source)], folder, extra_postargs=["-fopenmp"])
                # Linked as the module is, since only that takes the user's LDFLAGS.
                self.compiler.link_shared_object(
                    objects, "probe", folder, extra_postargs=["-fopenmp"]
                )
            except (CompileError, LinkError):
                return False
        return True

    def compile_kernels(self, openmp: list[str]) -> list[str]:
        def compile_one(job: tuple[Path, str, list[str]]) -> str:
            source, folder, flags = job
            output = os.path.join(self.build_temp, folder)
            flags = [*KERNEL_FLAGS, *DEBUG_FLAGS, *flags]
            return str(self.compiler.compile([str(source)], output, extra_postargs=flags)[0])

        sources = sorted(KERNELS.rglob("*.c"))
        loops = [
            (source, isa, [f"-DSW_ISA={isa}", *flags])
            for source in sources
            for isa, flags in INSTRUCTION_SETS.items()
            if has_loops(source)
        ]
        plain = [*INSTRUCTION_SETS["baseline"], *openmp]
        drivers = [(source, "drivers", plain) for source in sources if not has_loops(source)]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(compile_one, loops + drivers))


def extension(name: str, source: str, depends: list[Path]) -> Extension:
    return Extension(
        f"stridewise.{name}",
        [f"pyx/stridewise/{source}"],
        include_dirs=["include", numpy.get_include()],
        define_macros=[
            ("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION"),
            ("NPY_TARGET_VERSION", "NPY_2_0_API_VERSION"),
        ],
        extra_compile_args=["-O2", *DEBUG_FLAGS],
        libraries=["m"],
        depends=[str(path) for path in depends],
    )


setup(
    cmdclass={"build_ext": BuildWithKernels},
    ext_modules=cythonize(
        [
            extension("_core", "_core.pyx", sorted(KERNELS.rglob("*.*"))),
            extension("shapes", "shapes.py", []),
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
