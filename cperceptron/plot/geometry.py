"""Clip lines and decision regions to the view. A line is (w1, w2, b); a view is two opposite corners."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def corners(view: Floats) -> Floats:
    (left, bottom), (right, top) = view
    return np.array([[left, bottom], [right, bottom], [right, top], [left, top]])


def clip(polygon: Floats, line: Floats) -> tuple[Floats, Floats]:
    """The part of a convex polygon where the score is not negative, and the points where it is zero."""
    scores = polygon @ line[:2] + line[2]
    kept, crossings = [], []
    for index in range(len(polygon)):
        start, end, before, after = polygon[index - 1], polygon[index], scores[index - 1], scores[index]
        if min(before, after) < 0 < max(before, after):
            crossings.append(start + (end - start) * (before / (before - after)))
            kept.append(crossings[-1])
        if after == 0:
            crossings.append(end)
        if after >= 0:
            kept.append(end)
    return np.reshape(kept, (-1, 2)), np.reshape(crossings, (-1, 2))


def segment(view: Floats, line: Floats) -> Floats:
    """The ends of the line in the view; no points if it passes outside or its weights are zero."""
    return clip(corners(view), line)[1] if line[:2].any() else np.empty((0, 2))


def region(view: Floats, lines: Floats, winner: int) -> Floats:
    """The polygon in which no line scores above line `winner`."""
    differences, polygon = lines[winner] - lines, corners(view)
    if not differences[:winner].any(axis=1).all():  # of equal lines, the first wins
        return polygon[:0]
    while len(polygon):
        least = (polygon @ differences[:, :2].T + differences[:, 2]).min(axis=0)
        if least[rival := least.argmin()] >= 0:
            break
        polygon = clip(polygon, differences[rival])[0]
        differences[rival] = 0
    return polygon
