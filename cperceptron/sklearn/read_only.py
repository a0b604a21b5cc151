"""The arrays behind `coef_` and `intercept_`, which say how to change them."""

from __future__ import annotations

from typing import Any

import numpy as np

_ADVICE = (
    "coef_ and intercept_ are read-only, since the model's average could not follow a change in place. "
    "Assign a new array instead, as in: model.intercept_ = model.intercept_ - 1"
)


class ReadOnly(np.ndarray[Any, np.dtype[np.float64]]):
    """Arithmetic, printing and pickling treat it as a plain array."""

    def __setitem__(self, key: Any, value: Any) -> None:
        if not self.flags.writeable:
            raise ValueError(_ADVICE)
        super().__setitem__(key, value)

    def __array_ufunc__(self, ufunc: Any, method: Any, *inputs: Any, **keywords: Any) -> Any:
        if "out" in keywords:
            if any(isinstance(array, ReadOnly) and not array.flags.writeable for array in keywords["out"]):
                raise ValueError(_ADVICE)
            keywords["out"] = tuple(map(_plain, keywords["out"]))
        return getattr(ufunc, method)(*map(_plain, inputs), **keywords)

    def copy(self, order: Any = "C") -> Any:
        return _plain(self).copy(order)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return _plain(self).__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(_plain(self))


def _plain(value: Any) -> Any:
    return value.view(np.ndarray) if isinstance(value, ReadOnly) else value
