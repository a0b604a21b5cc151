"""The model file: an uncompressed `.npz` of arrays and one JSON header. docs/model-file.md describes it."""

from __future__ import annotations

import json
import math
import os
import zipfile
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from cperceptron._support import files

if TYPE_CHECKING:
    from collections.abc import Iterator

    from numpy.typing import NDArray

    from cperceptron._support.records import State

FORMAT_VERSION = 2
_HEADER = "cperceptron"


def write(path: files.Path, kind: str, state: State) -> None:
    members: dict[str, Any] = {}

    def encode(value: object) -> object:
        if isinstance(value, np.ndarray) and value.dtype.kind == "O":
            return {"$objects": value.tolist()}
        if isinstance(value, np.ndarray):
            name = f"array_{len(members)}"
            members[name] = value
            return {"$array": name}
        if isinstance(value, np.generic) and value.dtype.kind in "biufU":
            return value.item()
        raise TypeError(f"a model file cannot hold {value!r}; use labels that are numbers or text, or pickle")

    header = json.dumps({"kind": kind, "state": state}, default=encode)
    members[_HEADER] = np.frombuffer(header.encode(), np.uint8)
    members["format_version"] = np.array(FORMAT_VERSION, np.int64)
    # As `np.savez` does, except that in NumPy 1.26 it leaves the archive open when the disk is full.
    with files.replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in members.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read(path: files.Path) -> tuple[int, str, State]:
    """The format version, the kind of model, and its state, which the caller must still check."""
    with open(os.fspath(path), "rb") as file:
        with reporting_damage(path, "is not a cperceptron model file, or is damaged"):
            archive = zipfile.ZipFile(file)
            # Members that are compressed, or claim more than the file holds, could fill the memory.
            if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
                raise ValueError("its contents are compressed")
            if sum(member.file_size for member in archive.infolist()) > os.fstat(file.fileno()).st_size:
                raise ValueError("its contents are larger than the file")
            archive.getinfo(f"{_HEADER}.npy")
            version = int(_member(archive, "format_version").item())
        if version > FORMAT_VERSION:
            raise ValueError(
                f"{path} has format version {version}, but this release reads up to {FORMAT_VERSION}; "
                "upgrade cperceptron"
            )
        unread = set(archive.namelist())

        def decode(value: State) -> object:
            if value.keys() == {"$objects"}:
                return np.fromiter(value["$objects"], object)
            if value.keys() == {"$array"}:
                unread.remove(f"{value['$array']}.npy")  # Once each, or a small file could be huge.
                return _member(archive, value["$array"])
            return value

        with reporting_damage(path):
            if version < 1:
                raise ValueError(f"there is no format version {version}")
            header = json.loads(_member(archive, _HEADER).tobytes(), object_hook=decode)
            return version, str(header["kind"]), dict(header["state"])


@contextmanager
def reporting_damage(path: files.Path, verdict: str = "is a damaged model file") -> Iterator[None]:
    # zipfile, NumPy and json raise errors of a dozen types between them, and all mean the same here.
    try:
        yield
    except Exception as error:
        raise ValueError(f"{path} {verdict}: {error!s:.200}") from error


def _member(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    with archive.open(f"{name}.npy") as member:
        # NumPy sets aside whatever memory the header asks for before it reads any values.
        if np.lib.format.read_magic(member) != (1, 0):
            raise ValueError(f"{name} is not in version 1.0 of NumPy's format")
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        claimed = math.prod(abs(length) or 1 for length in shape) * max(dtype.itemsize, 1)
        if claimed > archive.getinfo(member.name).file_size:
            raise ValueError(f"{name} is smaller than its header says")
        member.seek(0)
        array: NDArray[Any] = np.lib.format.read_array(member, allow_pickle=False)
        # Reading to the end is also what makes zipfile verify the checksum.
        if member.read(1):
            raise ValueError(f"{name} is larger than its header says")
    return array
