"""Checks on the files that a command will write."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path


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
