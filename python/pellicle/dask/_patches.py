"""Boxes of voxels, and objects as masks in them. All indices are those of the whole array."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Box:
    """The voxels from `start` up to but not including `stop`."""

    start: NDArray[np.int64]
    stop: NDArray[np.int64]

    @property
    def shape(self) -> list[int]:
        return [int(side) for side in self.stop - self.start]

    @property
    def is_empty(self) -> bool:
        return bool((self.stop <= self.start).any())

    def holds(self, point: NDArray[np.float64]) -> bool:
        return bool(((self.start - 0.5 <= point) & (point <= self.stop - 0.5)).all())

    def grown(self, margin: NDArray[np.int64]) -> Self:
        return type(self)(self.start - margin, self.stop + margin)

    def within(self, other: Self) -> Self:
        return type(self)(np.maximum(self.start, other.start), np.minimum(self.stop, other.stop))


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


def as_masks(patches: Iterable[Patch]) -> list[tuple[int, list[int], NDArray[np.bool_]]]:
    """Return patches as the library takes them."""
    return [(patch.label, patch.box.start.tolist(), patch.inside) for patch in patches]
