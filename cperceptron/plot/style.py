"""Colours, axes and legends that all the pictures share."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

# Okabe and Ito's palette for colour-blind readers. Markers differ too, for print in grey.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#8C8C8C"]
MARKERS = "o^sDvP"
PLAIN_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
HALO = [withStroke(linewidth=3.6, foreground="white")]
BOUNDARY: dict[str, Any] = {"color": "black", "lw": 1.8, "zorder": 3, "path_effects": HALO}


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def marker(index: int) -> str:
    return MARKERS[index % len(MARKERS)]


def axes_or_new(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot  # only here, so that drawing on given axes needs no backend

    return pyplot.subplots(layout="constrained")[1]


def shortened(text: str, most: int) -> str:
    """A user's text on one line, with its two ends kept, since either may be what tells it from another."""
    text = "".join(c if c.isprintable() else " " for c in text)
    return text if len(text) <= most else f"{text[: most // 2]}\N{HORIZONTAL ELLIPSIS}{text[1 - most // 2 :]}"


def percent(share: float) -> str:
    """Two decimals, but never 100% for anything less."""
    return f"{min(share, 0.9999):.2%}" if share < 1 else "100%"


def add_legend(ax: Axes, title: str | None = None, **options: Any) -> None:
    legend = ax.legend(title=title, fontsize="small", title_fontsize="small", framealpha=0.9, **options)
    for text in legend.get_texts():
        text.set(**PLAIN_TEXT)
