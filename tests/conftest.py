import os
import sys
import tracemalloc

import pytest
from hypothesis import HealthCheck, settings

from cperceptron import _core
from cperceptron._linear import epochs
from cperceptron._support import threads

# The fixtures here hold no state that one example could leave for the next.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers(config):
    """No workers if slow tests may be selected, because they measure time. Otherwise one for each core."""
    return None if config.option.markexpr == "not slow" else 0


@pytest.fixture(params=_core.available())
def build(request, monkeypatch):
    """Runs the test once on each build that this CPU can run."""
    monkeypatch.setattr(_core, "kernels", _core.load(request.param))


@pytest.fixture
def eager_threads(monkeypatch):
    """Four cores, and thresholds so low that small data is shared between them."""
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(4), raising=False)
    monkeypatch.setattr(threads, "_has_quota", lambda: False)
    if joblib := sys.modules.get("joblib"):
        monkeypatch.setattr(joblib, "cpu_count", lambda: 4)
    monkeypatch.setattr(threads, "_CHUNK_WORK", 500)
    monkeypatch.setattr(epochs, "_ROWS_WORTH_A_THREAD", 2)
    monkeypatch.setattr(epochs, "_SHUFFLE_PIECE", 37)


@pytest.fixture
def peak_bytes():
    """A function that makes a call and returns the most memory that it held at once."""

    def measure(call):
        tracemalloc.start()
        try:
            call()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    return measure


def pytest_make_parametrize_id(val):
    """Compressed bytes hold the time, and parallel workers must agree on each test's name."""
    return f"{len(val)} bytes" if isinstance(val, bytes) else None
