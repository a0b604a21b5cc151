"""Whether time grows in step with rows, stored values and epochs: each workload at 1x and at 10x."""

from . import entries, report
from .synthetic import dense, sparse
from .workloads import SHAPES

MOST_GROWTH = 15  # leaves room for the caches, which hold less of the larger data
EPOCHS = 5


def _cases():
    """The name, our interfaces, and a function from the scale to X, y and the epochs."""
    one, both = [entries.classifier], [entries.perceptron, entries.classifier]
    for name, (rows, width) in SHAPES.items():
        yield f"rows: {name}", both, lambda k, n=rows, d=width: (*dense(k * n, d), EPOCHS)
    yield "rows: 50k x 100, 10 classes", one, lambda k: (*dense(k * 50_000, 100, 10), EPOCHS)
    yield "rows: 400k hashed", one, lambda k: (*sparse(k * 400_000), EPOCHS)
    yield (
        "rows: 200k Zipf, 20 classes",
        one,
        lambda k: (*sparse(k * 200_000, 20, columns=50_000, zipf=True), EPOCHS),
    )
    yield "stored values: 200k x 100", both, lambda k: (*dense(200_000, k * 100), EPOCHS)
    yield "stored values: 400k hashed", one, lambda k: (*sparse(400_000, values=k * 60), EPOCHS)
    yield "epochs: 200k x 100", both, lambda k: (*dense(200_000, 100), k * 20)
    yield "epochs: 50k x 100, 10 classes", one, lambda k: (*dense(50_000, 100, 10), k * 10)


def run(args):
    columns = [
        "Ten times the",
        "Through",
        "1x",
        "10x",
        "Growth (range)",
        "Same work",
        f"At most {MOST_GROWTH}x",
    ]
    table = report.Table(args, "growth", f"Growth, {args.threads} threads", columns)
    for name, interfaces, make in _cases():
        if report.wanted(args, name):
            _measure(args, table, name, interfaces, [make(1), make(10)])


def _measure(args, table, name, interfaces, sizes):
    for interface in interfaces:
        field = [interface(*size) for size in sizes]
        timings = entries.race(field, args.repeats)
        small, large = timings.values()
        faults = [
            f"stopped after {ran} epochs of {epochs}"
            for entry, (_, _, epochs) in zip(field, sizes, strict=True)
            if (ran := entry.epochs(timings[entry].result)) != epochs
        ]
        growth = small.speedup_over(large)
        table.add(
            name,
            field[0].name,
            report.duration(small.seconds),
            report.duration(large.seconds),
            report.ratio(growth),
            report.checked(args, name, faults),
            "met" if growth[0] <= MOST_GROWTH else "**missed**",
            name=name,
            through=field[0].name,
            seconds=[small.seconds, large.seconds],
            growth=growth,
        )
