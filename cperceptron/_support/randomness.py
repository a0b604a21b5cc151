"""NumPy's bit generators, which the core draws from directly."""

from __future__ import annotations

from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from cperceptron._support import checks, records

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

_BIT_GENERATORS = ("PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64")


def bit_generator(rng: object, name: str = "rng") -> np.random.BitGenerator:
    if isinstance(rng, np.random.Generator):
        return rng.bit_generator
    if isinstance(rng, np.random.RandomState):
        return rng._bit_generator
    raise TypeError(f"{name} must be a numpy.random.Generator or RandomState, not {rng!r}")


def from_random_state(random_state: object) -> np.random.PCG64:
    """A generator of a model's own. As in scikit-learn, None takes its seed from `np.random`."""
    if random_state is None:
        return np.random.PCG64(np.random.randint(2**31))
    if isinstance(random_state, (int, np.integer)):
        return np.random.PCG64(random_state)
    return np.random.PCG64(bit_generator(random_state).random_raw())


def clone(generator: np.random.BitGenerator) -> np.random.BitGenerator:
    copy = type(generator)(0)
    copy.state = generator.state
    return copy


@contextmanager
def rewinding_on_error(generator: np.random.BitGenerator) -> Iterator[np.random.BitGenerator]:
    state = generator.state
    try:
        yield generator
    except BaseException:
        generator.state = state
        raise


def restore(state: Mapping[str, Any]) -> np.random.BitGenerator:
    """The generator that a model file describes."""
    name = checks.choice("the bit generator", state["bit_generator"], _BIT_GENERATORS)
    # NumPy trusts these: a wild position reads out of bounds, and an even increment can repeat for ever.
    checks.integer("pos", state["state"].get("pos", 0), at_least=0, at_most=624)
    checks.integer("buffer_pos", state.get("buffer_pos", 0), at_least=0, at_most=4)
    if state["state"].get("inc", 1) % 2 != 1:
        raise ValueError("the generator's increment is even")
    generator: np.random.BitGenerator = getattr(np.random, name)(0)
    generator.state = state
    return generator


SAVED = records.saved(restore, lambda generator: generator.state)
