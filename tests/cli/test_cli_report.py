"""The report of `train`, and `explain`."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics

import cperceptron
from cperceptron._linear.history import History
from cperceptron.plot.report import report_figure
from cperceptron.plot.weights import weights_figure
from cperceptron.table.categories import Categories
from cperceptron.table.evaluation import Evaluation


def noisy(seed, n_classes=3, n_rows=300):
    rng = np.random.default_rng(seed)
    y = rng.integers(n_classes, size=n_rows)
    return [["x", "z", "y"], *zip(rng.normal(y, 0.7), rng.normal(y % 2, 1), y, strict=True)]


def evaluated(confusion):
    n, counts = len(confusion), np.ravel(confusion)
    evaluation = Evaluation(Categories([*"abc"][:n]))
    evaluation.add(*np.divmod(np.arange(n * n).repeat(counts), n)[::-1])
    return evaluation


def test_the_measures_equal_scikit_learns(shell):
    test = [*noisy(1), (0, 0, 7)]  # the last label is unknown
    report = shell.train(noisy(0), "--test", shell.write(test, "test.csv"))
    for prefix, rows in ("train", noisy(0)), ("test", test):
        y, predicted = [row[2] for row in rows[1:]], [*map(int, shell.predict(rows).out.split()[1:])]
        precision, recall, _, sizes = metrics.precision_recall_fscore_support(y, predicted, labels=[0, 1, 2])
        found = [
            [entry[key] for key in ("precision", "recall", "rows")] for entry in report[f"{prefix}_by_class"]
        ]
        assert found == np.column_stack([precision, recall, sizes]).tolist()
        assert (
            report[f"{prefix}_confusion"] == metrics.confusion_matrix(y, predicted, labels=[0, 1, 2]).tolist()
        )
        assert report[f"{prefix}_majority_share"] == sizes.max() / len(y)
    assert report["warning"] is None


def test_a_model_that_finds_no_positives_is_called_useless(shell):
    shell.train("x,y\n-1,no\n-2,no\n8,yes\n9,yes\n")
    rare = [["x", "y"], *([-1 - n % 3, "no" if n else "yes"] for n in range(50))]
    out = shell.run("train", "data.csv", "--model", "m", "--test", shell.write(rare, "test.csv")).out
    assert "98.00% on 50 test rows; the majority class has 98.00%" in out
    assert ["'yes'", "1", "0.0%", "-", "1", "0"] in [line.split() for line in out.splitlines()]
    assert "Warning   the model is no better than guessing on the test rows" in out
    assert "warning: the model is no better than guessing" in shell.predict(rare).err


@pytest.mark.parametrize(
    ("confusion", "words"),
    [
        ([[980, 0], [20, 0]], "no better than guessing"),
        ([[26, 24], [24, 26]], "may be luck"),
        ([[5, 45], [45, 5]], "no better than guessing"),
        ([[900, 80], [2, 18]], "judge it by recall"),
        ([[464, 0], [15, 1]], "judge it by recall"),
        ([[975, 5], [8, 12]], None),
        ([[600, 400], [400, 600]], None),
        ([[1, 0], [0, 1]], None),
        ([[9, 1], [0, 0]], None),
    ],
)
def test_the_warning(confusion, words):
    warning = evaluated(confusion).warning("these rows")
    assert words in warning if words else warning is None


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.9, 0.1), (0.6, 0.3, 0.1)])
def test_guessing_is_found_out_about_nineteen_times_in_twenty(shares):
    rng, cells = np.random.default_rng(0), np.outer(shares, shares)
    tables = rng.multinomial(400, cells.ravel(), 1000).reshape(-1, *cells.shape)
    assert 0.93 < np.mean(["guessing" in (evaluated(table).warning("") or "") for table in tables]) < 0.99


def test_many_classes_keep_the_report_short(shell):
    rows = noisy(0, n_classes=120, n_rows=2000)
    report = shell.train(rows, "--max-iter", 3, "--plot", "report.svg")
    assert (len(report["train_by_class"]), report["train_confusion"]) == (120, None)
    out = shell.run("train", "data.csv", "--model", "m", "--max-iter", 3).out
    assert "the 10 of lowest recall" in out
    assert len(out.splitlines()) < 25
    assert "choose with --class" in shell.error("explain", "m", "--plot", "weights.png")


@pytest.mark.parametrize("content", ["x,y\n1,a\n2,b\n3,c\n", "0 1:1\n1 2:1\n"])
def test_a_holdout_needs_a_row_to_spare(shell, content):
    assert "--holdout has no row to spare" in shell.train_error(content, "--holdout", "0.3")
    assert not Path("model.npz").exists()


def test_the_plot_shows_the_report(shell):
    report = shell.train(noisy(0), "--holdout", "0.3")
    figure = report_figure(report, "held-out", History([1], [1], [0.5]))
    _, bars, matrix = figure.axes
    expected = [entry[key] for key in ("recall", "precision") for entry in report["test_by_class"]]
    assert [bar.get_width() for bar in bars.patches] == expected
    assert [int(text.get_text()) for text in matrix.texts] == np.ravel(report["test_confusion"]).tolist()
    assert f"majority class has {report['test_majority_share']:.2%}" in figure.get_suptitle()


def test_names_are_drawn_as_text(shell):
    shell.train(
        [[r"$\x$", "y"], *([n, [r"$\a$", r"_$\b$"][n > 4]] for n in range(10))], "--plot", "report.svg"
    )
    assert shell.run("explain", "model.npz", "--plot", "weights.svg").status == 0
    assert r"_$\b$" in Path("report.svg").read_text("utf-8")
    assert r"$\x$" in Path("weights.svg").read_text("utf-8")


def test_explain_lists_what_counts_for_each_of_two_classes(shell, houses):
    shell.train(houses)
    explained = json.loads(shell.run("explain", "model.npz", "--top", 1, "--json").out)
    assert {label: set(weights) for label, weights in explained.items()} == {
        "no": {"price", "town = Málaga"},
        "sí": {"floor_area", "town = Zürich"},
    }
    model = cperceptron.load("model.npz")
    assert all(weights.items() <= model.weights(label).items() for label, weights in explained.items())
    for ax, weights in zip(weights_figure(explained).axes, explained.values(), strict=True):
        drawn = zip(ax.get_yticklabels(), ax.patches, strict=True)
        assert {name.get_text(): bar.get_width() for name, bar in drawn} == weights
    out = shell.run("explain", "model.npz", "--class", "no").out
    assert out.startswith("Class 'no'\n")
    assert "floor_area" not in out


def test_explain_lists_what_counts_against_one_of_several_classes(shell):
    shell.train(noisy(0))
    explained = json.loads(shell.run("explain", "model.npz", "--top", 1, "--json").out)
    assert explained["0"]["x"] < 0 < explained["2"]["x"]
    assert "there is no class '9'" in shell.error("explain", "model.npz", "--class", 9)
    assert "from 1" in shell.error("explain", "model.npz", "--top", 0)


def test_explain_names_svmlight_indices_as_written(shell):
    shell.train("1 5:1\n-1 900:1\n")
    explained = json.loads(shell.run("explain", "model.npz", "--json").out)
    assert (list(explained["1"]), list(explained["-1"])) == (["index 5"], ["index 900"])
