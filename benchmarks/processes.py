"""Running commands as whole processes."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

COMMAND = [sys.executable, "-m", "cperceptron"]
# A child starts with its parent's peak, so a small process launches the one to be measured.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


@contextmanager
def scratch_folder():
    with tempfile.TemporaryDirectory() as name, mock.patch.dict(os.environ):
        # An installed package comes with its bytecode, and a checkout may not. Both sides get a cache.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(name, "bytecode"))
        yield Path(name)


def output(*command):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


def peak_memory(*command):
    return int(output(sys.executable, "-c", PEAK, *command))
