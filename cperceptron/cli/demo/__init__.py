"""Check the documented example, then run, compare and draw the two classic experiments."""

import argparse
import sys
import time
from pathlib import Path

import numpy as np

from cperceptron import bin_perceptron
from cperceptron.cli.demo.study import EXPERIMENTS, Study, comparison, conduct

EXAMPLE_X = [
    [2.6718429151610934, -3.2600020835638275, 14.303510545077257, 3.5160637495557627],
    [5.529463092190546, 6.055352031401841, -7.3185285295244755, -1.3230126010697514],
    [0.10106923202788325, -0.1233178436971208, 0.54106654919364, 0.13300402539093675],
    [-11.843917522078396, -12.970353329306901, 15.676033430639375, 2.833846951591257],
    [1.990094885801176, -2.4281792306679777, 10.6538236298391, 2.618904145313476],
]
EXAMPLE_Y = [0, 1, 0, 1, 0]
DOCUMENTED_W = [-2.273889, -0.68668844, -2.19144238, -0.66739113]
DOCUMENTED_B = 1.4
DOCUMENTED_DECIMALS = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        metavar="DIR",
        default="cperceptron-demo",
        help="folder for the pictures (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    if not _check_example():
        print("The computed weights differ from the documented ones.", file=sys.stderr)
        return 1
    studies = [conduct(experiment) for experiment in EXPERIMENTS]
    print(f"\n{comparison(studies)}\n")
    return _save_pictures(studies, Path(args.out).expanduser())


def _check_example() -> bool:
    start = time.perf_counter()
    w, b = bin_perceptron(EXAMPLE_X, EXAMPLE_Y, 0.1, 0.1)
    elapsed = time.perf_counter() - start
    same = np.allclose([*w, b], [*DOCUMENTED_W, DOCUMENTED_B], rtol=0, atol=10.0**-DOCUMENTED_DECIMALS)
    print("The documented example: bin_perceptron(x, y, r=0.1, k=0.1)")
    print(f"  computed    w = {w.round(DOCUMENTED_DECIMALS).tolist()}, b = {b}")
    print(f"  documented  w = {DOCUMENTED_W}, b = {DOCUMENTED_B}")
    if same:
        print(f"  They agree to {DOCUMENTED_DECIMALS} decimals ({elapsed * 1000:.2f} ms).")
    return same


def _save_pictures(studies: list[Study], folder: Path) -> int:
    try:
        from cperceptron.cli.demo.pictures import save_pictures
    except ModuleNotFoundError as error:
        print(f"No pictures: {error}")
        return 0
    try:
        names = save_pictures(studies, folder)
    except OSError as error:
        print(
            f"Cannot write the pictures to {folder}: {error.strerror}. Choose another --out.", file=sys.stderr
        )
        return 1
    print(f"Pictures in {folder.resolve()}", *names, sep="\n  ")
    return 0
