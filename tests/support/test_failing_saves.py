"""A save that the system cuts short leaves the file that was there."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from strategies import L

from cperceptron import Perceptron, load

resource = pytest.importorskip("resource")


@pytest.fixture
def path(tmp_path):
    Perceptron(2).fit(*L).save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


def saving(path, program):
    start = "import resource, signal, sys; from cperceptron import Perceptron; path = sys.argv[1]\n"
    return subprocess.Popen([sys.executable, "-B", "-c", start + program, path], stdout=subprocess.PIPE)


@pytest.mark.filterwarnings("error")
def test_a_disk_that_fills_at_any_point(path, tmp_path_factory):
    model, whole = Perceptron(5000), tmp_path_factory.mktemp("whole") / "model.npz"
    model.save(whole)
    before, size, limits = path.read_bytes(), whole.stat().st_size, resource.getrlimit(resource.RLIMIT_FSIZE)
    for room in [*range(0, size, 997), size - 1]:
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            with pytest.raises(OSError) as caught:
                model.save(path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert caught.value.filename == str(path)
        assert path.read_bytes() == before and os.listdir(path.parent) == [path.name]


@pytest.mark.parametrize("room", [0, 20_000, 41_000])
def test_a_process_that_dies_in_the_middle(path, room):
    before = path.read_bytes()
    program = f"""
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))
Perceptron(5000).save(path)"""
    with saving(path, program) as child:
        assert child.wait() == -signal.SIGXFSZ
    assert path.read_bytes() == before


@pytest.mark.slow
def test_a_process_that_is_killed_at_any_moment(path):
    program = """
model = Perceptron(10**6)
while True:
    model.w[:] = model.b = model.b + 1
    model.save(path)
    print(flush=True)"""
    for delay in np.linspace(0, 0.05, 50):
        with saving(path, program) as child:
            assert child.stdout.readline()
            time.sleep(delay)
            child.kill()
        model = load(path)
        assert model.b > 0 and (model.w == model.b).all()
