"""Boxes of voxels, and objects as masks in them. All indices are those of the whole array."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray


@dataclass(frozen=True, eq=False)
class Box:
    """The voxels from `start` up to but not including `stop`."""

    start: NDArray[np.int64]
    stop: NDArray[np.int64]

    @property
    def centre(self) -> NDArray[np.float64]:
        return (self.start + self.stop - 1) / 2

    @property
    def is_empty(self) -> bool:
        return bool((self.stop <= self.start).any())

    def holds(self, point: NDArray[np.float64]) -> bool:
        return bool(((self.start - 0.5 <= point) & (point <= self.stop - 0.5)).all())

    def grown(self, margin: NDArray[np.int64]) -> Self:
        return type(self)(self.start - margin, self.stop + margin)

    def within(self, other: Self) -> Self:
        return type(self)(np.maximum(self.start, other.start), np.minimum(self.stop, other.stop))

    def slices_in(self, outer: Self) -> tuple[slice, ...]:
        """Return where this box lies in an array that covers another."""
        return tuple(map(slice, self.start - outer.start, self.stop - outer.start))


@dataclass(frozen=True, eq=False)
class Patch:
    """One object's voxels."""

    label: int
    box: Box
    inside: NDArray[np.bool_]


def placed(masks: Iterable[tuple[int, list[int], NDArray[np.bool_]]], block: Box) -> list[Patch]:
    """Return the masks that the library cropped from a block."""
    return [
        Patch(label, Box(block.start + corner, block.start + corner + inside.shape), inside)
        for label, corner, inside in masks
    ]


def paint(patches: Iterable[Patch], canvas: Box, dtype: DTypeLike = np.uint32) -> NDArray[Any]:
    """Return the labels in a box. Where patches overlap, the last one wins."""
    labels = np.zeros(canvas.stop - canvas.start, dtype)
    for patch in patches:
        shared = patch.box.within(canvas)
        if not shared.is_empty:
            labels[shared.slices_in(canvas)][patch.inside[shared.slices_in(patch.box)]] = (
                patch.label
            )
    return labels
