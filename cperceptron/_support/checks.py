"""Checks on single parameters. Each returns the value as a plain Python type, or says what is wrong."""

from __future__ import annotations

import math
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray


def number(
    name: str,
    value: Any,
    *,
    above: float = -math.inf,
    at_least: float = -math.inf,
    below: float = math.inf,
    at_most: float = math.inf,
) -> float:
    # The first test is for speed: asking an abstract class takes several times as long.
    if type(value) is not float and (isinstance(value, bool) or not isinstance(value, Real)):
        raise TypeError(f"{name} must be a number, not {value!r}")
    try:
        result = float(value)
    except OverflowError:
        result = math.inf
    if not (above < result < below and at_least <= result <= at_most):
        bounds = {"above": above, "at least": at_least, "below": below, "at most": at_most}
        wanted = " and ".join(f"{word} {bound}" for word, bound in bounds.items() if math.isfinite(bound))
        raise ValueError(f"{name} must be {wanted or 'finite'}, not {result!r}")
    return result


def integer(name: str, value: Any, *, at_least: int, at_most: int = 2**63 - 1) -> int:
    if type(value) is not int and (isinstance(value, bool) or not isinstance(value, Integral)):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    result = int(value)
    if result < at_least:
        raise ValueError(f"{name} must be at least {at_least}, not {result}")
    if result > at_most:
        raise ValueError(f"{name} must be at most {at_most:,}, not {result}")
    return result


def flag(name: str, value: object) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def choice(name: str, value: object, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def seeded(name: str, seed: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} must be an integer of at least 0, or None, not {seed!r}") from None


def array(name: str, array: object, kinds: str, shape: tuple[int | None, ...]) -> NDArray[Any]:
    """An array from a model file, of these dtype kinds and this shape, where None is any length."""
    if not (
        isinstance(array, np.ndarray)
        and array.dtype.kind in kinds
        and array.ndim == len(shape)
        and all(wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True))
        and (array.dtype.kind != "f" or np.isfinite(array).all())
    ):
        raise ValueError(f"{name} has the wrong type, shape or values")
    return array
