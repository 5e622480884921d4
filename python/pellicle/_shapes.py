"""Describing finished shapes, and learning priors from them."""

from collections.abc import Iterable
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import as_labels, as_numbers, check_shape
from ._image import FilePath, Image, as_image, to_geometry
from ._mesh import Mesh
from ._native import Prior
from ._options import Shape
from ._series import Series

Shapes = FilePath | Mesh | Image | ArrayLike


def describe(
    shapes: Shapes, *, order: int | None = None, shape: Shape = "closed"
) -> dict[int, Series]:
    """Return the Fourier series of finished shapes, by label.

    Args:
        shapes: A label array or mask, in an `Image` if it has a spacing; a `Mesh`; an (N, 2) array
            of points along an outline; or a file of any of these. A mesh or an outline is label 1.
        order: The highest harmonic: 10 by default, up to 1000 in 2D and 16 in 3D.
        shape: The kind of shape.
    """
    found = _native.describe(_source(shapes), shape, order)
    return {label: Series(*fields) for label, fields in found}


def train(
    examples: FilePath | Iterable[Shapes],
    *,
    name: str = "prior",
    order: int | None = None,
    shape: Shape = "closed",
    label: int | Iterable[int] = (),
    mirror: bool = False,
) -> Prior:
    """Learn a shape prior from three or more curves or solids.

    Args:
        examples: Several of whatever `describe` takes, or folders. Every object in them counts.
        name: The name that the prior's objects get.
        order: The highest harmonic: 14 by default, up to 30 in 2D and 16 in 3D.
        shape: "closed", or "open" for lines with two ends.
        label: Takes only the objects with these labels.
        mirror: Lets a shape stand for its mirror image, as a left organ for a right one.
    """
    return _native.train(as_sources(examples), name, shape, order, as_chosen(label), mirror)


def as_sources(shapes: FilePath | Iterable[Shapes]) -> list[object]:
    """Return one path, or several sources of shapes, as the compiled half takes them."""
    return [_source(one) for one in ([shapes] if isinstance(shapes, str | PathLike) else shapes)]


def as_chosen(label: int | Iterable[int]) -> list[int]:
    """Return one label or several as a list."""
    return list(label) if isinstance(label, Iterable) else [label]


def _source(shapes: Shapes) -> object:
    """Return shapes as the compiled half takes them."""
    if isinstance(shapes, str | PathLike):
        return shapes
    if isinstance(shapes, Mesh):
        return _checked(shapes)
    image = as_image(shapes)
    array = np.asarray(image.array)
    if array.shape[1:] == (2,) and not isinstance(shapes, Image):
        steps = np.arange(len(array), dtype=np.uint32)
        return _checked(Mesh(array, np.column_stack([steps[:-1], steps[1:]])))
    check_shape(array.shape)
    return as_labels(array), to_geometry(image)


def _checked(mesh: Mesh) -> object:
    vertices, faces = as_numbers(mesh.vertices, "vertices"), as_labels(mesh.faces)
    if vertices.shape[1:] != faces.shape[1:] or faces.shape[1:] not in [(2,), (3,)]:
        raise ValueError(
            f"the vertices have shape {vertices.shape} and the faces {faces.shape}; "
            "give both two columns for an outline, or three for a surface"
        )
    return vertices.tolist(), faces.tolist()
