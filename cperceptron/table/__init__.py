"""Models that carry their own preparation of raw columns, as `cperceptron train` writes them."""

from cperceptron._support.extras import require

require("pyarrow", "cli")

from cperceptron.table.model import TableModel  # noqa: E402
from cperceptron.table.training import train  # noqa: E402

__all__ = ["TableModel", "train"]
