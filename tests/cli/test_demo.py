import argparse
import re
import subprocess
import sys

import pytest

from cperceptron.cli import demo


def run(*arguments):
    parser = argparse.ArgumentParser()
    demo.add_arguments(parser)
    return demo.run(parser.parse_args(arguments))


def python(code, folder):
    return subprocess.run(
        [sys.executable, "-c", code], cwd=folder, capture_output=True, text=True, check=True
    ).stdout


def test_the_whole_study(tmp_path, monkeypatch, capsys):
    pytest.importorskip("scipy")
    image = pytest.importorskip("matplotlib.image")
    monkeypatch.chdir(tmp_path)
    assert run() == 0
    out = capsys.readouterr().out
    rows = [re.split(r"\s{2,}", line.strip()) for line in out.splitlines()]
    assert out.count("w = [-2.273889, -0.68668844, -2.19144238, -0.66739113], b = 1.4") == 2
    for row in [
        ["separable", "yes", "no"],
        ["converged", "yes", "no"],
        ["epochs", "2", "100"],
        ["w", "[0.031906, 0.025629]", "[0.053618, 0.056158]"],
        ["final accuracy", "100.00%", "70.10%"],
        ["best accuracy", "100.00%", "72.85%"],
        ["misclassified points", "0 of 2,000", "598 of 2,000"],
        ["epochs", "2 to 4", "always 100"],
        ["final accuracy", "always 100.00%", "50.00% to 72.85%"],
        ["best accuracy", "always 100.00%", "72.80% to 73.25%"],
    ]:
        assert row in rows
    assert len(re.findall(r"time +[\d.]+ ms +[\d.]+ ms", out)) == 2
    pictures = list((tmp_path / "cperceptron-demo").iterdir())
    assert len(pictures) == 6 and str(pictures[0].parent.resolve()) in out
    for picture in pictures:
        assert picture.name in out and image.imread(picture).std() > 0.05


def test_a_wrong_example_fails(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(demo, "DOCUMENTED_B", 1.4000001)
    assert run("--out", str(tmp_path)) == 1
    assert "differ" in capsys.readouterr().err


def test_an_unusable_folder_is_named(tmp_path, capsys):
    pytest.importorskip("matplotlib")
    taken = tmp_path / "notes.txt"
    taken.write_text("mine")
    assert run("--out", str(taken)) == 1
    assert "notes.txt" in capsys.readouterr().err and taken.read_text() == "mine"


def test_without_the_extras_it_prints_what_it_can(tmp_path):
    out = python(
        "import sys; sys.modules.update(scipy=None, matplotlib=None, sklearn=None)\n"
        "from cperceptron.cli import main; sys.argv[1:] = ['demo']; sys.exit(main())",
        tmp_path,
    )
    assert "70.10%" in out and "[diagnose]" in out and "[plot]" in out
    assert not list(tmp_path.iterdir())


def test_importing_it_loads_nothing_heavy(tmp_path):
    loaded = python("import sys, cperceptron.cli.demo; print(*sys.modules)", tmp_path).split()
    assert not {"scipy", "matplotlib", "sklearn"} & set(loaded)
