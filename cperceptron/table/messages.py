"""Parts of error messages and notes.

A message names an option as Python spells it, in backticks: `separator`, or `header=False`. The command line
rewrites those as flags. The user's own text always goes through `quoted`.
"""

from collections.abc import Sequence


def quoted(text: str) -> str:
    """A user's text as it appears in a message: short, on one line, with no control characters."""
    return repr(text if len(text) <= 40 else text[:39] + "...")


def listing(names: Sequence[str], most: int = 10) -> str:
    return ", ".join(map(quoted, names[:most])) + (f" and {len(names) - most:,} more" * (len(names) > most))
