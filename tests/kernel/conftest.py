import pytest


@pytest.fixture
def small_tiles(monkeypatch):
    """Tiles of 8 rows in groups of 3, so that a hundred rows take every path."""
    from cperceptron._kernel import function, model, parallel, trainer

    for module in function, model, trainer:
        monkeypatch.setattr(module, "TILE", 8)
    monkeypatch.setattr(trainer, "_FEWEST_BLOCKS", 3)
    monkeypatch.setattr(parallel, "_WORK_WORTH_A_THREAD", 0)


@pytest.fixture
def dual_build(build, monkeypatch):
    from cperceptron import _core
    from cperceptron._kernel import function

    monkeypatch.setattr(function, "dual", _core.load_dual())
