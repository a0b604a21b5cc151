"""A progress bar over epochs."""

from __future__ import annotations

from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from cperceptron._support import extras

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator


@contextmanager
def epoch_bar(total: int) -> Iterator[Callable[..., None]]:
    """Gives a function that takes each epoch's record, and draws the bar on standard error."""
    with extras.require("tqdm", "sklearn").tqdm(total=total, unit="epoch") as bar:

        def advance(record: dict[str, Any], *_: object) -> None:
            bar.set_postfix(record, refresh=False)
            bar.update()

        yield advance
        bar.total = bar.n  # Stopping before the limit is finishing, too.
