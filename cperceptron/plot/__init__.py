"""Pictures of a model and of its training. Each function takes an optional `ax` and returns the axes."""

from cperceptron._support.extras import require

require("matplotlib", "plot")

from cperceptron.plot.curves import accuracy, runs  # noqa: E402
from cperceptron.plot.regions import boundary  # noqa: E402
from cperceptron.plot.replay import updates  # noqa: E402

__all__ = ["accuracy", "boundary", "runs", "updates"]
