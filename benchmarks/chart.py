"""`python -m benchmarks.chart RESULTS.json OUT.png` draws the speed table that --json wrote."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

# Okabe and Ito's colours, each with its own marker.
STYLES = {
    "scikit-learn": ("#0072B2", "o"),
    "mlpack": ("#D55E00", "s"),
    "Numba": ("#009E73", "^"),
    "NumPy class": ("#CC79A7", "D"),
    "river": ("#E69F00", "v"),
}


def draw(results):
    """One line a workload, at the highest thread count that was measured."""
    threads = max(row["threads"] for row in results["speed"])
    rows = [row for row in results["speed"] if row["threads"] == threads]
    figure = Figure(figsize=(9.5, 1.7 + 0.26 * len(rows)), layout="constrained")
    ax = figure.subplots()
    for peer, (colour, marker) in STYLES.items():
        points = [(i, *row["speedups"][peer]) for i, row in enumerate(rows) if peer in row["speedups"]]
        if points:
            lines, middle, low, high = zip(*points, strict=True)
            ax.hlines(lines, low, high, colour, linewidth=1)
            fill = colour if peer == "scikit-learn" else "none"  # so that close markers both show
            ax.scatter(middle, lines, 45, fill, edgecolors=colour, marker=marker, label=peer, zorder=3)
    for i, row in enumerate(rows):
        if i and row["group"] != rows[i - 1]["group"]:
            ax.axhline(i - 0.5, color="0.85", linewidth=0.8)
        if speedup := row["speedups"].get("scikit-learn"):
            text = f"{speedup[0]:.{0 if speedup[0] >= 10 else 1}f}x"
            place = {"xycoords": ("axes fraction", "data"), "va": "center"}
            ax.annotate(text, (1.01, i), color=STYLES["scikit-learn"][0], **place)
    ax.axvline(1, color="0.2", linewidth=1)
    ax.set_xscale("log")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.xaxis.set_major_formatter("{x:,g}x")
    ax.xaxis.set_minor_locator(NullLocator())
    ax.grid(axis="x", color="0.9")
    ax.set_yticks(range(len(rows)), [f"{r['group']}: {r['name']} ({r['through']})" for r in rows], fontsize=9)
    ax.set_ylim(len(rows) - 0.5, -0.5)
    ax.set_xlabel(f"The peer's time divided by cperceptron's\n{results['setup']['Hardware']}")
    figure.suptitle(f"Speed-up over each peer for the same epochs, on {threads} thread{'s' * (threads > 1)}")
    figure.legend(loc="outside lower center", ncols=len(STYLES), frameon=False)
    return figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.chart")
    parser.add_argument("results", type=Path, help="written by the speed suite with --json")
    parser.add_argument("picture", type=Path)
    args = parser.parse_args()
    draw(json.loads(args.results.read_text())).savefig(args.picture, dpi=130)
