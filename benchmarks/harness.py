"""Measuring: interleaved timing, peak memory and thread limits."""

import ctypes
import gc
import os
import platform
import re
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any
from unittest import mock

from threadpoolctl import threadpool_limits


@dataclass
class Timing:
    samples: list[float] = field(default_factory=list)  # seconds a call
    result: Any = None  # of the last call

    @property
    def seconds(self):
        return median(self.samples)

    def speedup_over(self, peer):
        """The ratio of the medians, then the lowest and highest ratio that any two samples give."""
        ours, theirs = self.samples, peer.samples
        return peer.seconds / self.seconds, min(theirs) / max(ours), max(theirs) / min(ours)


def race(calls, repeats=None, *, budget=1.0, least=2, most=7):
    """Time a dict of functions in turn, round after round, and return a dict of `Timing`s.

    Each gets `repeats` samples. Without that it gets up to `most`, and drops out once it has `least` and has
    used `budget` seconds. A quick function is warmed up first, and called many times a sample.
    """
    timings, batch, spent = {key: Timing() for key in calls}, {}, dict.fromkeys(calls, 0.0)
    for round_ in range(repeats or most):
        for key, call in calls.items():
            if not repeats and round_ >= least and spent[key] > budget:
                continue
            timings[key].result = None  # free it off the clock
            seconds, timings[key].result = _sample(call, batch.get(key, 1))
            if round_ == 0 and seconds < budget / 4:
                batch[key] = 1 + int(budget / 50 / seconds)
                seconds, timings[key].result = _sample(call, batch[key])
            timings[key].samples.append(seconds)
            spent[key] += seconds * batch.get(key, 1)
    return timings


def _sample(call, times):
    _wait_until_idle()
    gc.disable()
    try:
        start = time.perf_counter()
        for _ in range(times):
            result = call()
        return (time.perf_counter() - start) / times, result
    finally:
        gc.enable()


def _wait_until_idle():
    """BLAS and OpenMP threads spin after their work, which would take a core from whoever runs next."""
    for _ in range(100):
        used = time.process_time()
        time.sleep(0.005)  # longer than a scheduler tick, at which other threads' time is counted
        if time.process_time() - used < 0.001:
            return


def extra_memory(call):
    """The bytes by which a call raises this process's peak resident size, or None without Linux and glibc."""
    if platform.libc_ver()[0] != "glibc":
        return None

    def peak():
        return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])

    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # or the call could reuse freed pages unseen
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak to the present size
    before = peak()
    call()
    return max(0, peak() - before)


@contextmanager
def threads(count):
    """Allow cperceptron, BLAS, OpenMP and child processes this many threads."""
    with mock.patch.dict(os.environ, OMP_NUM_THREADS=str(count)), threadpool_limits(count):
        yield
