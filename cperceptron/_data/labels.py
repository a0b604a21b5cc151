"""Labels, as sorted classes and an int32 class number for each row."""

from __future__ import annotations

from collections import defaultdict
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np

from cperceptron._data import arrays
from cperceptron._support import records

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Encoded = tuple[NDArray[Any], NDArray[np.int32]]

MAX_CLASSES = 100_000
_BLOCK = 1 << 16  # labels at a time, which keeps the temporaries cached


def encode(y: object, n_rows: int | None, name: str = "y") -> Encoded:
    labels = arrays.as_array(list(y) if isinstance(y, (set, frozenset)) and n_rows is None else y, name)
    if labels.ndim == 0:
        raise ValueError(f"{name} should be a 1d array of labels, not {y!r:.60}")
    if labels.ndim != 1:
        raise ValueError(f"{name} should be a 1d array of labels, but has shape {labels.shape}")
    if n_rows is not None and len(labels) != n_rows:
        raise ValueError(f"{name} has {len(labels)} labels for {n_rows} rows")
    if labels.dtype.kind in "cV":
        raise ValueError(f"Complex data not supported: {name} must hold labels, not {labels.dtype}")
    if len(labels) == 0:
        raise ValueError(f"{name} is empty")
    small = _encode_small_integers(labels) if labels.dtype.kind in arrays.REAL_KINDS else None
    few = _encode_few_words(labels) if labels.dtype.kind in "SU" and len(labels) > 1000 else None
    return small or few or _encode_any(labels, name)


def encode_as(y: object, n_rows: int, classes: NDArray[Any]) -> NDArray[np.int32]:
    """Class numbers for labels that must be among `classes`."""
    return renumber(*encode(y, n_rows), classes)


def encode_two(y: object, n_rows: int, classes: NDArray[Any] | None = None) -> Encoded:
    """Labels for `Perceptron`: the classes that it knows, else -1 and +1, else any two."""
    found, codes = encode(y, n_rows)
    if classes is None:
        if found.dtype.kind != "b" and set(found.tolist()) <= {-1, 1}:
            classes = np.array([-1, 1])
        elif len(found) == 2:
            classes = found
        elif len(found) == 1:
            raise ValueError(f"y has the one label {_listed(found)}; only -1 or +1 can stand alone")
        else:
            raise ValueError(f"y must have two labels, but has {len(found)}: {_listed(found)}")
    return classes, renumber(found, codes, classes)


def check_classes(classes: NDArray[Any], name: str = "y") -> None:
    """Refuse what a classifier cannot learn: a single class, or measurements."""
    if classes.dtype.kind in "fO":
        for label in classes.tolist():
            if isinstance(label, (float, np.floating)) and not label.is_integer():
                raise ValueError(f"Unknown label type: continuous. {name} has {label}, which is not a class")
    if len(classes) < 2:
        raise ValueError(f"{name} has one class, {_listed(classes)}, but a classifier needs two or more")


def listed_classes(listed: object, name: str, at_most: int = MAX_CLASSES) -> NDArray[Any]:
    """Distinct labels, in the order given."""
    classes, codes = encode(listed, None, name)
    if not 2 <= len(classes) == len(codes) <= at_most:
        raise ValueError(f"{name} must list from 2 to {at_most:,} labels, each once")
    return np.asarray(classes[codes])


def stored_classes(stored: object, at_most: int = MAX_CLASSES) -> NDArray[Any]:
    """Classes from a model file."""
    if not isinstance(stored, np.ndarray):  # A short list of text can make a huge array.
        raise ValueError("classes is not an array")
    return listed_classes(stored, "classes", at_most)


SAVED = records.saved(stored_classes)


def _listed(classes: NDArray[Any]) -> str:
    return ", ".join(map(repr, classes[:8].tolist())) + ", ..." * (len(classes) > 8)


def renumber(found: NDArray[Any], codes: NDArray[np.int32], classes: NDArray[Any]) -> NDArray[np.int32]:
    labels, known = found.tolist(), classes.tolist()
    if labels == known:
        return codes
    numbers = {label: number for number, label in enumerate(known)}
    renumbered = np.array([numbers.get(label, -1) for label in labels], np.int32)[codes]
    row = int(renumbered.argmin())
    if renumbered[row] < 0:
        raise ValueError(
            f"y has {labels[codes[row]]!r} at row {row}, but the labels must be {_listed(classes)}"
        )
    return renumbered


def _encode_small_integers(labels: NDArray[Any]) -> Encoded | None:
    """The usual labels, whole numbers close together, by counting instead of hashing."""
    low, high = labels[labels.argmin()].item(), labels[labels.argmax()].item()
    if not (low > -(2**31) and high < 2**31 and high - low < _BLOCK):
        return None
    codes = labels.astype(np.int32)
    if labels.dtype.kind == "f" and not (codes == labels).all():
        return None
    if low:
        codes -= int(low)
    if high - low <= 1:
        return np.array([low, high][: int(high - low) + 1], labels.dtype), codes
    present = np.bincount(codes).nonzero()[0]
    if len(present) <= high - low:
        numbers = np.empty(present[-1] + 1, np.int32)
        numbers[present] = np.arange(len(present))
        codes = numbers[codes]
    return (present + int(low)).astype(labels.dtype), codes


def _encode_few_words(labels: NDArray[Any]) -> Encoded | None:
    """Text labels that a sample shows all of, by searching instead of making a Python string of each."""
    classes = np.unique(labels[:: len(labels) // 250])
    if len(classes) > 8:
        return None
    codes = np.empty(len(labels), np.int32)
    for start in range(0, len(labels), _BLOCK):
        block = labels[start : start + _BLOCK]
        codes[start : start + _BLOCK] = found = classes[:-1].searchsorted(block)
        if (classes[found] != block).any():
            return None
    return classes, codes


def _encode_any(labels: NDArray[Any], name: str) -> Encoded:
    numbers: dict[Any, int] = defaultdict(count().__next__)  # in order of appearance
    codes = np.empty(len(labels), np.int32)
    for start in range(0, len(labels), _BLOCK):
        block = labels[start : start + _BLOCK].tolist()
        try:
            codes[start : start + _BLOCK] = np.fromiter(map(numbers.__getitem__, block), np.int32, len(block))
        except TypeError as error:
            raise TypeError(f"Unknown label type: {name} must hold numbers or text ({error})") from None
        if len(numbers) > MAX_CLASSES:
            break
    for label, number in numbers.items():
        if _is_missing(label):
            row = np.argmax(codes == number)
            raise ValueError(
                f"{name} has {'NaN' if repr(label) == 'nan' else label} at row {row}, not a label"
            )
    if len(numbers) > MAX_CLASSES:
        raise ValueError(f"Unknown label type: {name} has over {MAX_CLASSES:,} labels; is it continuous?")
    try:
        ordered = sorted(numbers)
    except TypeError as error:
        raise TypeError(f"Unknown label type: {name} mixes kinds of labels ({error})") from None
    ranks = np.empty(len(ordered), np.int32)
    ranks[[numbers[label] for label in ordered]] = np.arange(len(ordered))
    dtype = object if labels.dtype.kind == "T" else labels.dtype  # NumPy saves StringDType only by pickle.
    return np.fromiter(ordered, dtype, len(ordered)), ranks[codes]


def _is_missing(label: Any) -> bool:
    # pandas' NA equals nothing and is no bool, so it is told by what the comparison returns.
    equal = label == label
    return label is None or not (equal is True or equal is np.True_) or label in (np.inf, -np.inf)
