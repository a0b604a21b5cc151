"""The files that a command will write."""

import io
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any

from cperceptron._support.extras import require
from cperceptron._support.files import replacing


def check_output(name: str, flag: str, others: Sequence[str | None]) -> None:
    """Refuses, before any work is done, an output that cannot be written or would replace another file."""
    path = Path(name)
    if path.is_dir():
        raise ValueError(f"{flag}: {name} is a folder")
    if not path.parent.is_dir():
        raise ValueError(f"{flag}: there is no folder {path.parent}")
    for other in filter(None, others):
        if other == "-":
            with suppress(OSError):  # there may be no file behind standard input
                if path.is_file() and os.path.samestat(path.stat(), os.fstat(sys.stdin.fileno())):
                    raise ValueError(f"{flag} would overwrite {name}, which is standard input")
            continue
        both_exist = path.exists() and os.path.exists(other)
        if path.samefile(other) if both_exist else path.resolve() == Path(other).resolve():
            raise ValueError(f"{flag} would overwrite {other}")


@contextmanager
def writing(name: str) -> Iterator[IO[bytes]]:
    """A file that is replaced once it is complete, or for "-", standard output."""
    with nullcontext(sys.stdout.buffer) if name == "-" else replacing(name) as out:
        yield out
        out.flush()


def check_plot(name: str, others: Sequence[str | None]) -> None:
    check_output(name, "--plot", others)
    if Path(name).suffix.lower() not in {".png", ".svg", ".pdf", ".jpg", ".jpeg"}:
        raise ValueError(f"--plot: {name} must end in .png, .svg, .pdf or .jpg")
    require("matplotlib", "plot")


def picture(figure: Any, name: str) -> bytes:
    """A matplotlib figure in the format that a file's name asks for."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure.savefig(file := io.BytesIO(), format=Path(name).suffix[1:].lower(), dpi=150)
    if any("Glyph" in str(warning.message) for warning in caught):  # matplotlib warns of each character
        print("note: the plot's font lacks some characters; set font.family in matplotlibrc", file=sys.stderr)
    return file.getvalue()
