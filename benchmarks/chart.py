"""`python -m benchmarks.chart RESULTS.json OUT.png` draws accuracy against time from the `good` suite."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from .report import number

# Okabe and Ito's colours, each with its own marker.
STYLES = {
    "cperceptron": ("#D55E00", "*"),
    "LogisticRegression": ("#0072B2", "o"),
    "LinearSVC": ("#009E73", "s"),
    "RidgeClassifier": ("#CC79A7", "D"),
    "SGDClassifier": ("#E69F00", "^"),
    "Snap ML logistic": ("#56B4E9", "P"),
    "Snap ML SVM": ("#000000", "X"),
}


def draw(results):
    """A panel for each set, on one thread, where every peer was timed."""
    rows = [row for row in results["good"] if row["threads"] == 1]
    figure = Figure(figsize=(9, 7), layout="constrained")
    legend = {}
    for ax, row in zip(figure.subplots(3, 3, sharex=True).flat, rows, strict=False):
        for name, (colour, marker) in STYLES.items():
            if result := row["results"][name]:
                point, size = (result["seconds"], 100 * result["accuracy"]), 170 if marker == "*" else 36
                legend[name] = ax.scatter(*point, size, colour, marker=marker, linewidths=0, zorder=3)
        ax.axhline(100 * row["bar"], color="0.6", linewidth=0.8, linestyle="--")
        ax.set_title(f"{row['name']}: {number(row['speedup'][0])}x sooner", fontsize=10)
        ax.set_xscale("log")
        ax.set_xticks([0.01, 0.1, 1, 10], ["10 ms", "0.1 s", "1 s", "10 s"])
        ax.xaxis.set_minor_locator(NullLocator())
        ax.yaxis.set_major_locator(MaxNLocator(4))
        ax.margins(0.08, 0.15)
        ax.grid(axis="x", color="0.92")
    figure.suptitle("Test accuracy (%) against the time of a default fit, on one thread")
    note = "The dashed line is half a point under the best peer. A missing peer took over a minute."
    place = {"loc": "outside lower center", "ncols": 4, "frameon": False}
    figure.legend(map(legend.get, STYLES), STYLES, title=note, **place)
    return figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.chart")
    parser.add_argument("results", type=Path, help="written by the good suite with --json")
    parser.add_argument("picture", type=Path)
    args = parser.parse_args()
    draw(json.loads(args.results.read_text())).savefig(args.picture, dpi=110)
