"""`train` and `predict` as commands: flags, output, errors and whole processes."""

import csv
import io
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import cperceptron
from cperceptron.sklearn import PerceptronClassifier
from cperceptron.table import training
from cperceptron.table.read import delimited

COMMAND = [sys.executable, "-m", "cperceptron"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        ("--multiclass ovr --keep last --margin 0", {"multiclass": "ovr", "keep": "last", "margin": 0}),
        ("--max-iter 9 --tol none --eta0 0.5", {"max_iter": 9, "tol": None, "eta0": 0.5}),
        ("--no-shuffle --no-intercept --jobs 1", {"shuffle": False, "fit_intercept": False}),
        ("--penalty l2 --no-scale", {"penalty": "l2", "scale": False}),
        (
            "--penalty elasticnet --alpha 0.01 --l1-ratio 0.5",
            {"penalty": "elasticnet", "alpha": 0.01, "l1_ratio": 0.5},
        ),
        ("--seed 3 --class-weight balanced", {"random_state": 3, "class_weight": "balanced"}),
        (
            "--early-stopping --validation-fraction 0.2 --n-iter-no-change 2",
            {"early_stopping": True, "validation_fraction": 0.2, "n_iter_no_change": 2},
        ),
    ],
)
def test_training_equals_the_classifier_on_standardised_columns(shell, flags, options):
    rng = np.random.default_rng(0)
    X, y = rng.normal(50, [1, 10, 100], (80, 3)), rng.integers(3, size=80)
    rows = [[*row, label] for row, label in zip(X.tolist(), y, strict=True)]
    report = shell.train(rows, *flags.split())
    Z = ((X - X.mean(0)) / X.std(0)).astype(np.float32)
    expected = PerceptronClassifier(**options).fit(Z, y)
    out = shell.predict(rows, "--scores").out
    assert out.startswith("prediction,score_0,score_1,score_2\n")
    written = np.loadtxt(io.StringIO(out), delimiter=",", skiprows=1)
    np.testing.assert_array_equal(written[:, 0], expected.predict(Z))
    np.testing.assert_array_equal(written[:, 1:], expected.decision_function(Z))
    assert (report["epochs"], report["train_accuracy"]) == (expected.n_iter_, expected.score(Z, y))


def test_held_out_rows_shape_neither_the_weights_nor_the_preparation(shell, houses):
    report = shell.train(houses, "--holdout", "0.25")
    assert (report["rows"], report["test_rows"]) == (45, 15)
    assert report["test_accuracy"] > 0.8
    before = shell.predict(houses, "--scores").out
    unchanged = 0
    for row in range(1, 61):
        changed = [list(cells) for cells in houses]
        changed[row][1:3] = "99999", "Oslo"
        shell.train(changed, "--holdout", "0.25")
        unchanged += shell.predict(houses, "--scores").out == before
    assert unchanged == 15


def test_a_test_file_counts_unknown_labels_as_wrong_and_skips_missing_ones(shell, houses):
    test = [houses[0], houses[1], [*houses[2][:3], "maybe"], [*houses[3][:3], "NA"]]
    report = shell.train(houses, "--test", shell.write(test, "test.csv"))
    assert (report["test_rows"], report["test_accuracy"]) == (2, 0.5)
    result = shell.predict(test)
    assert len(result.out.splitlines()) == 4
    assert "accuracy: 50.00% (1 of 2 rows)" in result.err


def test_predict_matches_columns_by_name_or_else_by_place(shell, houses):
    houses = [[row[3], *row[:3]] for row in houses]
    assert shell.train(houses, "--label", "1")["label"] == "verdict"
    expected = shell.predict(houses, "--scores").out
    assert shell.predict([["extra", *row[::-1]] for row in houses], "--scores").out == expected
    for first in 0, 1:
        result = shell.predict([row[1:] for row in houses[first:]], "--scores")
        assert (result.out, result.err) == (expected, "")
    assert shell.predict([houses[1][1:]], "--scores").out.splitlines() == expected.splitlines()[:2]
    assert shell.predict(houses[:1]).out == "prediction\n"
    assert "lacks: 'town'" in shell.predict_error([row[:3] for row in houses])
    assert "needs 3, or 4 with the label" in shell.predict_error([row[:2] for row in houses[1:]])
    assert "column 4 is empty" in shell.predict_error([[*row[1:], ""] for row in houses[1:]])
    assert "too far" in shell.predict_error([houses[0], ["no", "1e300", "1", "Oslo"]])


def test_labels_stay_text_in_a_spreadsheet(shell):
    written = {"=1+1": "'=1+1", "@SUM(A1)": "'@SUM(A1)", "-a": "'-a", "+b": "'+b", "-1.5": "-1.5", "-": "-"}
    written['a,"b";=c'] = 'a,"b";=c'
    csv.writer(table := io.StringIO()).writerows([[f"k{i}", label] for i, label in enumerate(written)] * 3)
    shell.train(table.getvalue())
    rows = list(csv.reader(io.StringIO(shell.predict(table.getvalue(), "--scores").out)))
    assert [row[0] for row in rows[1:]] == [*written.values()] * 3
    assert {len(row) for row in rows} == {8}


def test_predict_writes_early_rows_before_it_reads_late_ones(shell, houses, monkeypatch):
    shell.train(houses)
    monkeypatch.setattr(delimited, "MAX_ROW_BYTES", 256)
    monkeypatch.setattr(delimited, "_BATCH_ROWS", 1)
    houses[60][0] = "oops"
    result = shell.run("predict", "model.npz", shell.write(houses))
    assert result.status == 1
    assert 40 < len(result.out.splitlines()) < 61
    Path("out.csv").write_text("old")
    shell.error("predict", "model.npz", "data.csv", "--out", "out.csv")
    assert Path("out.csv").read_text() == "old"


def test_a_failed_run_leaves_every_file_as_it_was(shell, houses, monkeypatch):
    shell.train(houses)
    shell.write("a,b\n1,2\n", "bad.csv")
    cperceptron.Perceptron(3).save("plain.npz")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    start = ["train", "data.csv", "--seed", "5", "--model"]
    for args, message in [
        ([*start, "model.npz", "--test", "bad.csv"], "bad.csv: the model needs"),
        ([*start, "model.npz", "--test", "absent.csv"], "absent.csv"),
        ([*start, "model.npz", "--holdout", "30"], "between 0 and 1"),
        ([*start, "model.npz", "--max-iter", "0"], "--max-iter"),
        ([*start, "model.npz", "--plot", "curve.txt"], ".png"),
        ([*start, "./data.csv"], "would overwrite"),
        ([*start, "absent/model.npz"], "no folder"),
        (["train", ".", "--model", "model.npz"], "."),
        (["predict", "model.npz", "data.csv", "--out", "data.csv"], "would overwrite"),
        (["predict", "data.csv", "model.npz"], "not a cperceptron model"),
        (["predict", "plain.npz", "data.csv"], "saved from Python"),
        ([], "required"),
    ]:
        assert message in shell.error(*args)

    def interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    monkeypatch.setattr(training, "fit", interrupt)
    assert "interrupted" in shell.error(*start, "model.npz")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_plot(shell, houses):
    shell.train(houses, "--plot", "curve.PNG")
    assert Path("curve.PNG").read_bytes().startswith(b"\x89PNG")


def loaded(*args, **how):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *args], capture_output=True, **how
    )
    assert done.returncode == 0, done.stderr[-300:]
    return done.stdout, set(re.findall(r"\| +(\w+)\.", done.stderr.decode()))  # packages that loaded a module


def test_help_and_tables_load_only_what_they_need(shell, houses):
    heavy = {"sklearn", "scipy", "matplotlib", "pandas", "tqdm"}
    out, modules = loaded("--help")
    assert b"demo" in out
    assert not modules & {*heavy, "pyarrow", "chardet"}
    piped = Path(shell.write(houses)).read_bytes()
    _, modules = loaded("train", "-", "--model", "model.npz", input=piped)
    assert "pyarrow" in modules
    assert not modules & heavy
    ascii_only = {**os.environ, "PYTHONIOENCODING": "ascii"}
    out, modules = loaded("predict", "model.npz", "-", input=piped, env=ascii_only)
    assert out.decode().split() == ["prediction", *(row[3] for row in houses[1:])]
    assert not modules & heavy


def test_no_kind_of_table_loads_pandas(shell, houses):
    """Arrow imports it whenever it converts a Python or NumPy value itself."""
    houses[1][0], houses[2][1], houses[3][2], houses[4][3] = "NA", "1'200", "", ""
    shell.write([*houses[:30], [""] * 4, *houses, ["Total", "", "", "60"]])
    columns = {"x": [1.5, None, 3, 4], "colour": ["red", None, "red", "blue"], "y": [0, 0, 1, 1]}
    pq.write_table(pa.table(columns), "data.parquet")
    for name, new in ("data.csv", shell.write(houses, "new.csv")), ("data.parquet", "data.parquet"):
        assert "pandas" not in loaded("train", name, "--model", "m", "--holdout", "0.3", "--missing", "x")[1]
        assert "pandas" not in loaded("predict", "m", new, "--scores")[1]


def test_svmlight_and_a_plot_work_in_a_fresh_process(shell):
    loaded("train", "-", "--model", "model.npz", "--plot", "curve.svg", input=b"1 1:1\n-1 2:1\n")
    assert Path("curve.svg").exists()


def test_svmlight_loads_neither_scikit_learn_nor_pandas(shell):
    _, modules = loaded("train", "-", "--model", "model.npz", input=b"1 1:1\n-1 2:1\n")
    assert modules & {"pyarrow", "sklearn", "pandas"} == {"pyarrow"}


@posix
@pytest.mark.parametrize("unbuffered", ["1", ""])
@pytest.mark.parametrize("args", ["predict model.npz data.csv", "train data.csv --model /dev/null"])
def test_a_full_standard_output_is_an_error(shell, houses, args, unbuffered):
    import resource

    shell.train(houses)
    with open("out", "wb") as out:
        done = subprocess.run(
            [*COMMAND, *args.split()],
            stdout=out,
            stderr=subprocess.PIPE,
            env={**os.environ, "PYTHONUNBUFFERED": unbuffered},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        )
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
    assert b"too large" in done.stderr


@posix
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_an_output_that_names_an_open_file_appends_to_it(shell, houses, name):
    shell.train(houses)
    with open(shell.write("earlier\n", "log"), "ab") as log:
        subprocess.run([*COMMAND, "predict", "model.npz", "data.csv", "--out", name], stdout=log, check=True)
    assert Path("log").read_text("utf-8") == "earlier\n" + shell.predict(houses).out


def test_a_missing_extra_is_named(shell):
    script = "import sys; sys.modules['pyarrow'] = None; from cperceptron.cli import main; sys.exit(main())"
    for args in ["train", "a", "--model", "b"], ["predict", "a", "b"]:
        done = subprocess.run([sys.executable, "-c", script, *args], capture_output=True, text=True)
        assert (done.returncode, done.stderr.count("\n")) == (1, 1)
        assert "`cli` extra" in done.stderr


@posix
def test_a_terminal_gets_a_progress_bar(shell, houses):
    import termios

    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    subprocess.run([*COMMAND, "train", shell.write(houses), "--model", "m"], stderr=terminal, check=True)
    assert b"epoch" in os.read(screen, 10_000)
    os.close(screen), os.close(terminal)


@posix
def test_a_closed_pipe_ends_predict_quietly(shell, houses):
    shell.train(houses)
    command = [*COMMAND, "predict", "model.npz", shell.write(houses + houses[1:] * 2000), "--scores"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@posix
def test_a_terminated_run_cleans_up(shell, houses):
    shell.train(houses)
    shell.write("old", "out.csv")
    before = set(Path().iterdir())
    command = [*COMMAND, "predict", "model.npz", "-", "--out", "out.csv"]
    here = {**os.environ, "TMPDIR": os.getcwd()}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, env=here) as process:
        while process.poll() is None and not list(Path().glob("*/piped")):
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)
        assert process.stderr.read() == b"cperceptron predict: interrupted\n"
    assert set(Path().iterdir()) == before
    assert Path("out.csv").read_text() == "old"
