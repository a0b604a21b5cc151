"""Parquet files, through Arrow."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cperceptron.table.read.delimited import native_file
from cperceptron.table.source import Table, arrow_table

_BATCH_CELLS = 2**20


def read(path: Path, decimal: str | None) -> Table:
    import pyarrow.parquet as pq

    @contextmanager
    def file() -> Iterator[Any]:
        try:
            with native_file(path) as source:
                yield pq.ParquetFile(source, buffer_size=2**16, pre_buffer=False)
        except (OSError, ValueError) as error:
            raise ValueError(f"this is not a readable Parquet file: {error}") from None

    with file() as parquet:
        fields = parquet.schema_arrow.names
        index = (parquet.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    # pandas stores its index last, where it would pass for the label. A named one goes first, as in its CSV.
    kept = [at for at, name in enumerate(fields) if not re.fullmatch(r"__index_level_\d+__", name)]
    kept.sort(key=lambda at: fields[at] not in index)
    unique = len(set(fields)) == len(fields)

    def batches(positions: Sequence[int]) -> Iterator[list[Any]]:
        wanted = [fields[kept[p]] for p in positions]
        with file() as parquet:
            size = max(1024, _BATCH_CELLS // len(wanted))
            for batch in parquet.iter_batches(size, columns=wanted if unique else None):
                yield [batch.column(fields[kept[p]] if unique else kept[p]) for p in positions]

    return arrow_table([fields[at] for at in kept], batches, 1, decimal)
