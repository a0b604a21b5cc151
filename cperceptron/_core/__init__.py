"""The compiled core. `kernels` is the best of its builds that this CPU can run."""

import os
import re
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

BUILDS = ("baseline", "avx2", "avx512")


def available() -> list[str]:
    """The builds that are compiled and that this CPU can run, slowest first."""
    if find_spec(f"{__name__}.cpu") is None:
        raise ImportError(
            "cperceptron's core is not compiled here. In its checkout, run `pip install -e .`; "
            "to use an installed copy instead, start Python in another folder."
        )
    supported = import_module(f"{__name__}.cpu").supported()
    if "avx512" in supported and _corrupts_avx512():
        supported.remove("avx512")
    return [name for name in supported if find_spec(f"{__name__}.{name}")]


def _corrupts_avx512() -> bool:
    """Before 12.2, which is Darwin 21.3, macOS can lose the mask registers when a signal handler returns."""
    if sys.platform == "darwin":
        # The kernel's version, since macOS tells programs built for older systems that it is 10.16.
        return [*map(int, re.findall(r"\d+", os.uname().release))] < [21, 3]
    return False


def load(name: str | None) -> Any:
    """The named build, or the fastest."""
    builds = available()
    wanted = (name or "").strip().lower() or builds[-1]
    if wanted not in BUILDS:
        raise ImportError(f"CPERCEPTRON_ISA is {name!r}, but must be one of {', '.join(BUILDS)}")
    if wanted not in builds:
        raise ImportError(
            f"CPERCEPTRON_ISA asks for {wanted}, which this CPU, system or installation lacks; "
            f"it can run {', '.join(builds)}"
        )
    return import_module(f"{__name__}.{wanted}")


def isa() -> str:
    """The name of the compiled build in use. All builds give the same results.

    Examples
    --------
    >>> import cperceptron
    >>> cperceptron.isa() in ("baseline", "avx2", "avx512")
    True
    """
    return kernels.__name__.rpartition(".")[2]


def load_dual() -> Any:
    """The kernel perceptron's loops, which have no build for AVX-512."""
    return import_module(f"{__name__}.dual_{'baseline' if isa() == 'baseline' else 'avx2'}")


def rebuilt(name: str, *arguments: Any) -> Any:
    """An object of the core, for pickle. It comes from the build in use, since another CPU may load it."""
    return getattr(kernels, name)(*arguments)


if TYPE_CHECKING:
    from cperceptron._core import kernels as kernels
else:
    kernels = load(os.environ.get("CPERCEPTRON_ISA"))
