import pytest


@pytest.fixture(autouse=True)
def small_shards(request, monkeypatch):
    """Lets the tests' small partitions train apart, unless a test asks for `default_shards`."""
    if "default_shards" not in request.fixturenames:
        monkeypatch.setattr("cperceptron.dask.grouping.FEWEST_ROWS", 32)


@pytest.fixture
def default_shards():
    pass
