"""`cperceptron explain`: the features that count most for each class."""

from __future__ import annotations

import argparse
import json

from cperceptron._support.files import replacing
from cperceptron.cli.outputs import check_plot, picture
from cperceptron.cli.predict import load_table_model
from cperceptron.table.explanation import strongest
from cperceptron.table.messages import quoted
from cperceptron.table.model import class_position


def run(args: argparse.Namespace) -> int:
    if args.plot:
        check_plot(args.plot, [args.model])
    model = load_table_model(args.model)
    labels = [model.spellings[class_position(model._labels, label)] for label in args.classes]
    explained = strongest(model, labels or model.spellings, args.top)
    if args.plot:
        from cperceptron.plot.weights import weights_figure

        drawn = picture(weights_figure(explained), args.plot)
        with replacing(args.plot) as file:
            file.write(drawn)
    print_weights(explained, args.json)
    return 0


def print_weights(by_class: dict[str, dict[str, float]], as_json: bool) -> None:
    print(json.dumps(by_class) if as_json else "\n\n".join(map(_describe, by_class, by_class.values())))


def _describe(label: str, weights: dict[str, float]) -> str:
    # A name is the user's text, and may hold control characters.
    lines = [f"{w:>+12.4g}  {name if name.isprintable() else repr(name)}" for name, w in weights.items()]
    return "\n".join([f"Class {quoted(label)}", *(lines or ["  no feature counts for it"])])
