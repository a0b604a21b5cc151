import io
import subprocess
import sys

import numpy as np
import pytest

from cperceptron import Perceptron, bin_perceptron, fit_many
from cperceptron._linear import training
from cperceptron._linear.options import Options
from cperceptron.datasets import gaussians

pytest.importorskip("matplotlib")

from matplotlib.figure import Figure

from cperceptron import plot

GATES = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
L = np.array([[3, 3], [4, 3], [1, 1]]), np.array([1, 1, -1])
APART = gaussians([(1.5, 1.5), (5, 5)], 0.5)
MIXED = gaussians([(3, 3), (4, 4)], 1.5)


@pytest.fixture
def ax():
    return Figure().add_subplot()


def classifier(**options):
    pytest.importorskip("sklearn")
    from cperceptron.sklearn import PerceptronClassifier

    return PerceptronClassifier(**options)


def drawn(ax, gid):
    return [artist for artist in ax.get_children() if artist.get_gid() == gid]


def ringed(ax):
    return drawn(ax, "marked")[0].get_offsets().tolist()


def legend(ax):
    return "\n".join(text.get_text() for text in [ax.get_legend().get_title(), *ax.get_legend().get_texts()])


def assert_on_line(ends, w, b):
    assert len(ends) == 2 and (ends[0] != ends[1]).any()
    np.testing.assert_allclose(ends @ w + b, 0, atol=1e-9)


def assert_regions_match(ax, model, X):
    """Each point lies in the one region that has the colour of its predicted class."""
    colours = np.array([points.get_facecolor()[0, :3] for points in drawn(ax, "class")])
    expected = colours[np.searchsorted(getattr(model, "classes_", [-1, 1]), model.predict(X))]
    inside = [region.get_path().contains_points(X) for region in drawn(ax, "region")]
    assert (np.sum(inside, axis=0) == 1).all()
    for region, rows in zip(drawn(ax, "region"), inside, strict=True):
        assert (expected[rows] == region.get_facecolor()[:3]).all()


def test_boundary_lies_at_score_zero_and_rings_the_errors(ax):
    X, y = MIXED
    model = Perceptron(2).fit(X, y)
    assert plot.boundary(model, X, y, ax) is ax
    assert_on_line(drawn(ax, "boundary")[0].get_xydata(), model.w, model.b)
    assert ringed(ax) == X[model.predict(X) != y].tolist()
    assert [points.get_offsets().tolist() for points in drawn(ax, "class")] == [
        X[y == c].tolist() for c in (-1, 1)
    ]
    assert "misclassified: 598 of 2,000" in legend(ax)
    assert_regions_match(ax, model, X)


@pytest.mark.parametrize("w, b", [([1, 0], -0.5), ([0, -2], 1), ([1, -1], 0), ([1, 1e-300], -0.5)])
def test_vertical_horizontal_and_diagonal_boundaries(ax, w, b):
    plot.boundary((w, b), GATES, [0, 0, 1, 1], ax)
    assert_on_line(drawn(ax, "boundary")[0].get_xydata(), w, b)


def test_a_pair_reads_ties_like_bin_perceptron(ax):
    plot.boundary(bin_perceptron(GATES, [0, 1, 1, 1], 0.5, 0.1), GATES, [0, 1, 1, 1], ax)
    assert ringed(ax) == []


@pytest.mark.parametrize("tie, errors", [("positive", [[1, 1]]), ("negative", [[3, 3], [4, 3]])])
def test_zero_weights_follow_the_tie_rule(ax, tie, errors):
    model = Perceptron(2, tie=tie)
    plot.boundary(model, *L, ax)
    assert ringed(ax) == errors and not drawn(ax, "boundary") and "w is zero" in legend(ax)
    assert_regions_match(ax, model, L[0])


def test_a_distant_boundary_is_reported(ax):
    assert "out of view" in legend(plot.boundary(([1, 1], 100), *L, ax))


def test_one_feature(ax):
    plot.boundary(([2], -5), [[1], [2], [3], [4]], [0, 0, 0, 1], ax)
    assert_on_line(drawn(ax, "boundary")[0].get_xydata(), [2, 0], -5)
    assert ringed(ax) == [[3, 0]]


@pytest.mark.parametrize("n_classes", [2, 3, 12])
def test_regions_of_a_classifier(ax, n_classes):
    y = np.arange(600) % n_classes
    angles = 2 * np.pi * y / n_classes
    X = 3 * np.column_stack([np.cos(angles), np.sin(angles)]) + np.random.default_rng(0).normal(size=(600, 2))
    model = classifier().fit(X, y)
    plot.boundary(model, X, y, ax)
    assert_regions_match(ax, model, X)
    assert ringed(ax) == X[model.predict(X) != y].tolist()
    scores = model.decision_function(np.vstack([edge.get_xydata() for edge in drawn(ax, "boundary")]))
    leads = scores if n_classes == 2 else np.diff(np.sort(scores)[:, -2:])
    np.testing.assert_allclose(leads, 0, atol=1e-9)
    pair = plot.boundary((model.coef_, model.intercept_), X, y, Figure().add_subplot())
    assert ringed(pair) == ringed(ax)


def test_a_million_points_are_thinned_but_keep_their_rare_errors(ax):
    X = np.random.default_rng(0).normal(size=(1_000_000, 2))
    y = X[:, 0] > 0
    y[[5, 999_999]] ^= True
    plot.boundary(([1, 0], 0), X, y, ax)
    assert ringed(ax) == X[[5, 999_999]].tolist()
    count = sum(len(points.get_offsets()) for points in drawn(ax, "class"))
    assert count < 6000 and f"{count:,} of 1,000,000 points drawn" in legend(ax)


@pytest.mark.parametrize("n_features, n_classes", [(1, 2), (2, 2), (2, 9)])
def test_names_stay_plain_text(ax, n_features, n_classes):
    pandas = pytest.importorskip("pandas")
    rng, broken = np.random.default_rng(0), r"$\nosuch{$"
    X = pandas.DataFrame(rng.normal(size=(90, n_features)), columns=[broken, f"{broken}2"][:n_features])
    y = [f"_{broken}{i % n_classes}" for i in range(90)]
    plot.boundary(classifier().fit(X, y), X, y, ax).figure.savefig(io.BytesIO())  # mathtext would raise
    assert ax.get_xlabel() == broken
    assert y[0] in legend(ax) + "".join(text.get_text() for text in ax.texts)


def test_accuracy_marks_the_best_epoch(ax):
    model = Perceptron(2).fit(*MIXED)
    plot.accuracy(model, ax)
    assert drawn(ax, "training")[0].get_xydata().tolist() == [
        [i + 1, a] for i, a in enumerate(model.accuracy_history)
    ]
    assert drawn(ax, "best")[0].get_xydata().tolist() == [[model.accuracy_history.index(0.7285) + 1, 0.7285]]
    assert not drawn(ax, "converged") and "not converged after 100 epochs" in legend(ax)


def test_accuracy_marks_convergence_after_several_fits(ax):
    model = Perceptron(2, max_epochs=1).fit(*APART).fit(*APART).fit(*APART)
    assert drawn(plot.accuracy(model, ax), "converged")[0].get_xdata() == [3, 3]


def test_validation_decides_the_best_epoch(ax):
    model = classifier(early_stopping=True).fit(*MIXED)
    curve = [record["validation_accuracy"] for record in model.history_]
    plot.accuracy(model, ax)
    assert list(drawn(ax, "validation")[0].get_ydata()) == curve
    assert drawn(ax, "best")[0].get_xydata().tolist() == [[np.argmax(curve) + 1, max(curve)]]


def test_runs_takes_every_kind_of_model(ax):
    classic = {"margin": 0, "tol": None}
    models = [
        Perceptron(2).fit(*MIXED),
        classifier(**classic).fit(*APART),
        training.fit(*APART, Options(**classic)).history,
    ]
    plot.runs(models, ax, labels="abc")
    histories = [
        [record["accuracy"] for record in history] for history in (models[1].history_, models[2].records())
    ]
    assert [list(line.get_ydata()) for line in drawn(ax, "run")] == [models[0].accuracy_history, *histories]
    assert "2 of 3 runs converged" in legend(ax) and "a: ends at 70.10%" in legend(ax)
    assert drawn(plot.accuracy(models[2], Figure().add_subplot()), "converged")


def test_many_runs_share_one_legend_entry(ax):
    models = fit_many(*MIXED, range(20), max_epochs=5)
    plot.runs(models, ax)
    assert len(drawn(ax, "run")) == 20 and len(ax.get_legend().get_texts()) == 1
    assert f"from {min(model.accuracy_history[-1] for model in models):.2%}" in legend(ax)


@pytest.mark.parametrize("lr", [1, 0.1])
def test_updates_of_the_textbook_example(ax, lr):
    plot.updates(Perceptron(2, lr=lr, shuffle=False, tie="mistake").fit(*L, trace=True), *L, ax)
    for step, (w, b) in {1: (3, 1), 2: (2, 0), 3: (1, -1), 5: (3, -1), 6: (2, -2), 7: (1, -3)}.items():
        assert_on_line(drawn(ax, f"update {step}")[0].get_xydata(), [w, w], b)
    assert "update 4 (row 2): w is zero" in legend(ax) and not drawn(ax, "update 0")
    assert ringed(ax) == [[3, 3], [1, 1]]


def test_updates_from_a_start_that_is_not_zero(ax):
    X, y = MIXED
    model = Perceptron(2, max_epochs=1).fit(X, y)
    w, b = model.w, model.b
    plot.updates(model.fit(X, y, trace=True), X, y, ax)
    assert_on_line(drawn(ax, "update 0")[0].get_xydata(), w, b)
    visible = 0
    for step, row in enumerate(model.trace[:, 1], 1):
        w, b = w + 0.01 * y[row] * X[row], b + 0.01 * y[row]
        for line in drawn(ax, f"update {step}"):
            np.testing.assert_allclose(line.get_xydata() @ w + b, 0, atol=1e-9)
            visible += len(line.get_xydata()) == 2
    assert 30 < visible < 60 and f"of {len(model.trace)} updates drawn" in legend(ax)


def test_updates_of_a_fit_that_made_none(ax):
    model = Perceptron(2).fit(*APART).fit(*APART, trace=True)
    assert_on_line(drawn(plot.updates(model, *APART, ax), "update 0")[0].get_xydata(), model.w, model.b)


@pytest.mark.parametrize(
    "call, error, message",
    [
        (lambda m: plot.boundary(Perceptron(3), np.eye(3), L[1]), ValueError, "3 features"),
        (lambda m: plot.boundary(Perceptron(3), *L), ValueError, "model has 3 features"),
        (lambda m: plot.boundary(m, L[0], [0, 0, 1]), ValueError, "y has 0"),
        (lambda m: plot.boundary(m, L[0], [1]), ValueError, "1 labels for 3"),
        (lambda m: plot.boundary(([np.nan, 1], 0), *L), ValueError, "w"),
        (lambda m: plot.boundary("model", *L), TypeError, "pair"),
        (lambda m: plot.accuracy(Perceptron(2)), ValueError, "call fit"),
        (lambda m: plot.accuracy(([1, 1], 0)), TypeError, "not tuple"),
        (lambda m: plot.runs([]), ValueError, "empty"),
        (lambda m: plot.runs([m], labels="ab"), ValueError, "2 names"),
        (lambda m: plot.updates(Perceptron(2).fit(*L), *L), ValueError, "trace=True"),
        (lambda m: plot.updates(m, *L), ValueError, "traced fit"),
        (lambda m: plot.updates(m, *MIXED), ValueError, "traced fit"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call(Perceptron(2).fit(*APART, trace=True))


def test_new_axes_are_made_but_never_shown(monkeypatch):
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    monkeypatch.setattr(pyplot, "show", lambda: pytest.fail("show was called"))
    model = Perceptron(2).fit(*L, trace=True)
    made = [plot.boundary(model, *L), plot.accuracy(model), plot.runs([model]), plot.updates(model, *L)]
    assert len({ax.figure for ax in made}) == 4 and all(ax.get_xlabel() and ax.get_ylabel() for ax in made)
    pyplot.close("all")


def test_plotting_imports_neither_scikit_learn_nor_a_backend():
    code = "import sys, cperceptron.plot; sys.exit(bool({'sklearn', 'matplotlib.pyplot'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(("n_features", "n_classes"), [(2, 2), (2, 3), (1, 3)])
def test_a_kernel_model_has_curved_regions(ax, n_features, n_classes):
    pytest.importorskip("sklearn")
    from cperceptron.sklearn import KernelPerceptronClassifier

    X = np.random.default_rng(0).uniform(-1, 1, (400, n_features))
    y = np.minimum(np.linalg.norm(X, axis=1) * 2.5, n_classes - 1).astype(int)
    model = KernelPerceptronClassifier().fit(X, y)
    plot.boundary(model, X, y, ax)
    assert len(drawn(ax, "region")) == n_classes and legend(ax).count("boundary") == 1
    assert len(ringed(ax)) == (model.predict(X) != y).sum()
    on_edges = np.vstack([line.get_xydata() for line in drawn(ax, "boundary")])[:, :n_features]
    second, best = np.sort(model.predict_log_proba(on_edges))[:, -2:].T
    assert np.abs(best - second).max() < 0.1
