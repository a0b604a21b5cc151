"""The picture of `cperceptron explain`: a bar for each weight, and a panel for each class."""

import math

from matplotlib.figure import Figure

from cperceptron.plot.style import PLAIN_TEXT, colour, shortened

MAX_PANELS, MAX_BARS = 12, 60


def weights_figure(explained: dict[str, dict[str, float]]) -> Figure:
    """Takes the weights by feature name, by class."""
    n_bars = max(map(len, explained.values()))
    if len(explained) > MAX_PANELS:
        raise ValueError(
            f"a plot holds {MAX_PANELS} of the {len(explained):,} classes; choose with `classes`"
        )
    if n_bars > MAX_BARS:
        raise ValueError(f"a plot holds {MAX_BARS} features for each class; give a smaller `top`")
    n_rows = math.ceil(len(explained) / 3)
    n_columns = math.ceil(len(explained) / n_rows)
    figure = Figure((5 * n_columns, (1.2 + 0.22 * n_bars) * n_rows), layout="constrained")
    first = None
    for at, (label, weights) in enumerate(explained.items()):
        ax = figure.add_subplot(n_rows, n_columns, at + 1, sharex=first)
        first = first or ax
        places, values = range(len(weights)), list(weights.values())
        ax.barh(places, values, color=[colour(0 if value > 0 else 1) for value in values])
        ax.set_yticks(places, [shortened(name, 36) for name in weights], fontsize="small", **PLAIN_TEXT)
        ax.set_title(shortened(label, 32), **PLAIN_TEXT)
        ax.set(ylim=(max(n_bars, 1) - 0.4, -0.6), xlabel="weight (above zero: for the class)", axisbelow=True)
        ax.axvline(0, color="black", lw=0.8)
        ax.grid(axis="x", alpha=0.25)
    return figure
