"""A progress bar over epochs."""

from __future__ import annotations

from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from cperceptron._support import extras

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator


@contextmanager
def epoch_bar(total: int) -> Iterator[Callable[[object, dict[str, Any]], bool]]:
    """Gives an `on_epoch` function that draws the bar on standard error."""
    with extras.require("tqdm", "sklearn").tqdm(total=total, unit="epoch") as bar:

        def on_epoch(_: object, record: dict[str, Any]) -> bool:
            bar.set_postfix(record, refresh=False)
            bar.update()
            return False

        yield on_epoch
        bar.total = bar.n  # Stopping before the limit is finishing, too.
