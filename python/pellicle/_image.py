"""Voxels with their place in the world."""

import operator
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import as_numbers

# Whatever reads or fits an image imports this module. The command does not, and has its own log.
_native.forward_warnings()

FilePath = str | PathLike[str]


@dataclass(frozen=True, eq=False)
class Image:
    """A picture or a volume, and where it lies.

    Attributes:
        array: The voxels.
        spacing: The voxel size along each array axis. By default the affine's, or else 1.
        affine: The 4 x 4 map from array indices to the world's x, y and z, as nibabel has it.
            A picture's third index is 0.
        unit: The unit of length, such as "mm".
    """

    array: Any
    spacing: ArrayLike | None = None
    affine: ArrayLike | None = None
    unit: str | None = None


def read(path: FilePath, *, channel: int | str | None = None, frame: int | None = None) -> Image:
    """Read one channel and one frame of an image file, or of a folder of slices.

    A channel is a number from 0, or its name in the file. The array is
    indexed [z, y, x] or [y, x], and holds real values: float32 if the file rescales
    what it stores. The affine leads to RAS, and is None if the file has no orientation.
    """
    array, geometry = _native.read(path, as_channel(channel), frame)
    return Image(array, **from_geometry(geometry))


def as_channel(channel: int | str | None) -> str | None:
    """Return a channel's number or name as the compiled half takes it."""
    return channel if channel is None or isinstance(channel, str) else str(operator.index(channel))


def as_image(image: Image | ArrayLike, spacing: ArrayLike | None = None) -> Image:
    """Return an array as an image, with `spacing` in place of any that it has."""
    if isinstance(image, str | PathLike):
        raise TypeError("a path is no array; read it with pellicle.read, or use segment_file")
    if not isinstance(image, Image):
        return Image(image, spacing)
    return image if spacing is None else replace(image, spacing=spacing)


def as_spacing(spacing: ArrayLike | None) -> list[float] | None:
    """Return a voxel size as the compiled half takes it."""
    return None if spacing is None else list(as_numbers(spacing, "spacing").flat)


def to_geometry(image: Image) -> dict[str, Any]:
    """Return an image's geometry as the compiled half takes it."""
    affine = None
    if image.affine is not None:
        matrix = as_numbers(image.affine, "affine")
        if matrix.shape != (4, 4):
            raise ValueError(f"the affine has shape {matrix.shape}; give a 4 x 4 matrix")
        affine = matrix.tolist()
    return {"spacing": as_spacing(image.spacing), "affine": affine, "unit": image.unit}


def from_geometry(geometry: dict[str, Any]) -> dict[str, Any]:
    """Return the fields that the compiled half's geometry gives an image or a result."""
    affine = None if geometry["affine"] is None else np.array(geometry["affine"])
    return {"spacing": tuple(geometry["spacing"]), "affine": affine, "unit": geometry["unit"]}
