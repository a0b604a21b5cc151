"""Parquet and Feather (Arrow IPC) files, through Arrow."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from cperceptron.table.read.delimited import native_file
from cperceptron.table.source import Table, arrow_table

_BATCH_CELLS = 2**20
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")  # as pandas and Dask store one


def read_parquet(path: Path, decimal: str | None, needed: Sequence[str]) -> Table:
    import pyarrow.parquet as pq

    with _opened(path, "Parquet") as source:
        schema = pq.ParquetFile(source).schema_arrow
    fields, kept = schema.names, _columns(schema, needed)
    unique = len(set(fields)) == len(fields)

    def batches(positions: Sequence[int]) -> Iterator[list[Any]]:
        wanted = [fields[kept[p]] for p in positions]
        with _opened(path, "Parquet") as source:
            file = pq.ParquetFile(source, buffer_size=2**16, pre_buffer=False)
            size = max(1024, _BATCH_CELLS // len(wanted))
            for batch in file.iter_batches(size, columns=[*dict.fromkeys(wanted)] if unique else None):
                yield [batch.column(fields[kept[p]] if unique else kept[p]) for p in positions]

    return arrow_table([fields[at] for at in kept], batches, 1, decimal)


def read_feather(path: Path, decimal: str | None, needed: Sequence[str]) -> Table:
    with _opened(path, "Feather") as source:
        schema = pa.ipc.open_file(source).schema
    kept = _columns(schema, needed)

    def batches(positions: Sequence[int]) -> Iterator[list[Any]]:
        with _opened(path, "Feather") as source:
            file = pa.ipc.open_file(source)
            for batch in map(file.get_batch, range(file.num_record_batches)):
                batch.validate(full=True)  # the reader trusts the file's offsets
                if len(batch):
                    yield [batch.column(kept[p]) for p in positions]

    return arrow_table([schema.names[at] for at in kept], batches, 1, decimal)


@contextmanager
def _opened(path: Path, format: str) -> Iterator[Any]:
    try:
        with native_file(path) as source:
            yield source
    except (OSError, ValueError) as error:
        raise ValueError(f"this is not a readable {format} file: {error}") from None


def _columns(schema: Any, needed: Sequence[str]) -> list[int]:
    """pandas stores its index last, where it would pass for the label. A named one goes first, as in its CSV.

    An unnamed one only numbers the rows, so it is no column unless a model has it as one.
    """
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    names = schema.names
    kept = [at for at, name in enumerate(names) if not _UNNAMED_INDEX.fullmatch(name) or name in needed]
    return sorted(kept, key=lambda at: names[at] not in index)
