from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.mark.parametrize(
    "name, pictures, figures",
    [
        ("ex-01.ipynb", 4, ["[2, 3, 2, 2, 4]", "Separable", "Not separable", "0.9995"]),
        ("ex-02.ipynb", 4, ["0.701", "Not separable", "0.5000", "0.7325", "71.8%"]),
        ("ex-03.ipynb", 4, ["Not separable", "converged: True", "support vectors", "kernel: 97."]),
    ],
)
def test_a_notebook_computes_the_figures_that_it_discusses(name, pictures, figures, tmp_path, monkeypatch):
    for module in ("ipykernel", "matplotlib", "scipy", "sklearn"):
        pytest.importorskip(module)
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(EXAMPLES / name, as_version=4)
    nbclient.execute(notebook, cwd=tmp_path, timeout=120)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    printed = "".join(output.get("text", "") for output in outputs)
    assert [figure for figure in figures if figure not in printed] == []
    assert sum("image/png" in output.get("data", {}) for output in outputs) == pictures
