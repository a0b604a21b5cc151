"""Compile the core once for each instruction set that this platform can choose between."""

import os
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

CORE = Path("cperceptron/_core")
X86_BUILDS = {"avx2": ["-mavx2", "-mfma"], "avx512": ["-mavx512f", "-mavx512vl", "-mavx512dq", "-mavx512bw"]}
# A fused multiply-add rounds once where the arithmetic rounds twice.
GNU_FLAGS = ["-fno-fast-math", "-ffp-contract=off"]
if not os.environ.get("CPERCEPTRON_DEBUG"):  # which leaves optimisation and symbols to CFLAGS
    GNU_FLAGS += ["-O3", "-g0"]
MSVC_FLAGS = ["/O2", "/fp:strict", "/std:c11"]
# One wheel serves every CPython from 3.11 on, except the free-threaded ones.
STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")


def targets_x86_with_vector_types() -> bool:
    target = os.environ.get("ARCHFLAGS") or sysconfig.get_platform()
    return "x86_64" in target and "arm64" not in target  # Windows says "amd64"


def module(name: str, flags: list[str]) -> Extension:
    return Extension(
        f"cperceptron._core.{name}",
        [(CORE / f"{name}.pyx").as_posix()],
        include_dirs=[CORE.as_posix()],
        depends=[header.as_posix() for header in sorted(CORE.glob("*.h"))],
        extra_compile_args=flags,
        define_macros=[("Py_LIMITED_API", "0x030B0000")] if STABLE_ABI else [],
        py_limited_api=STABLE_ABI,
    )


DIRECTIVES = {
    "language_level": 3,
    "binding": False,  # plain builtins are quicker to call
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "auto_pickle": False,
    "freethreading_compatible": True,
}


class BuildExactly(build_ext):
    def run(self) -> None:
        # Here, so that an sdist need not wait for Cython. Other systems' workers would run this file again.
        workers = os.cpu_count() if sys.platform == "linux" else 0
        translated = cythonize(
            self.extensions, nthreads=workers, build_dir="build", compiler_directives=DIRECTIVES
        )
        for extension, result in zip(self.extensions, translated, strict=True):
            extension.sources = result.sources
        super().run()

    def build_extensions(self) -> None:
        flags = MSVC_FLAGS if self.compiler.compiler_type == "msvc" else GNU_FLAGS
        for extension in self.extensions:
            extension.extra_compile_args = [*flags, *extension.extra_compile_args]
        self.parallel = self.parallel or os.cpu_count()
        super().build_extensions()


x86_builds = X86_BUILDS if targets_x86_with_vector_types() else {}
builds = {"cpu": [], "features": [], "baseline": [], **x86_builds}
# The kernel perceptron's loops are small, and round as BLAS does: by machine.
DUAL_BUILDS = {"baseline": [], "avx2": [*X86_BUILDS["avx2"], "-ffp-contract=fast"]}
builds |= {f"dual_{name}": flags for name, flags in DUAL_BUILDS.items() if name in builds}
setup(
    ext_modules=[module(name, flags) for name, flags in builds.items()],
    cmdclass={"build_ext": BuildExactly},
    options={"bdist_wheel": {"py_limited_api": "cp311"}} if STABLE_ABI else {},
)
