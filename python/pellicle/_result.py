"""What a segmentation gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._image import from_geometry
from ._mesh import Mesh
from ._series import FourierFit

Table = dict[str, NDArray[Any]]
Layer = tuple[Any, dict[str, Any], str]


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The objects of one image.

    Attributes:
        labels: The owner of each voxel or 0, in the narrowest unsigned type that holds them.
        table: The columns of objects.csv, which pandas takes: a row per start, in label order.
        meshes: The boundary of each fitted object, by label.
        fourier: The series and curvatures of each fitted Fourier model, by label.
        summary: The objects counted by status.
        device: The name of the device that did the work.
        seconds: The time that each stage took.
        spacing: The voxel size along each array axis.
        affine: The map from array indices to the world, if the image has one.
        unit: The unit of length, if the image names one.
    """

    labels: NDArray[np.unsignedinteger[Any]]
    table: Table
    meshes: dict[int, Mesh]
    fourier: dict[int, FourierFit]
    summary: str
    device: str
    seconds: dict[str, float]
    spacing: tuple[float, ...]
    affine: NDArray[np.float64] | None
    unit: str | None

    def __repr__(self) -> str:
        return f"<Result of {self.summary}>"

    @property
    def centroids(self) -> NDArray[np.float64]:
        """The centre of mass of each row's object, in array indices; NaN if it was not fitted."""
        return np.column_stack([self.table[name] for name in index_columns(self.labels.ndim)])

    def layers(self) -> list[Layer]:
        """Return napari's layer data tuples: the labels, then the surfaces or the outlines.

        Each is scaled by the spacing, so give the image's layer `scale=result.spacing` too.
        """
        layers: list[Layer] = [(self.labels, {"name": "labels", "scale": self.spacing}, "labels")]
        if self.meshes:
            layers.append(self._surfaces() if self.labels.ndim == 3 else self._outlines())
        return layers

    def _surfaces(self) -> Layer:
        meshes = self.meshes.values()
        counts = [len(mesh.vertices) for mesh in meshes]
        firsts = np.cumsum([0, *counts[:-1]])
        vertices = np.concatenate([mesh.vertices for mesh in meshes]) / self.spacing
        faces = [mesh.faces + first for mesh, first in zip(meshes, firsts, strict=True)]
        data = (vertices, np.concatenate(faces), np.repeat(list(self.meshes), counts))
        shades = {"colormap": "turbo", "contrast_limits": (0, max(self.meshes) + 1)}
        return data, {"name": "surfaces", "scale": self.spacing, **shades}, "surface"

    def _outlines(self) -> Layer:
        paths = [line / self.spacing for mesh in self.meshes.values() for line in mesh.outlines]
        style = {"shape_type": "path", "edge_color": "yellow", "edge_width": 0.5}
        return paths, {"name": "outlines", "scale": self.spacing, **style}, "shapes"


def index_columns(dimensions: int) -> list[str]:
    """Return the table's names for the centroid's indices, in array order."""
    return ["centroid_k", "centroid_j", "centroid_i"][-dimensions:]


def joined(tables: Sequence[Table]) -> Table:
    """Return the rows of some tables in turn. A column that one lacks is 0 or False there."""
    filled = [table for table in tables if len(table["label"])] or tables[:1]
    types = {name: column.dtype for table in filled for name, column in table.items()}
    return {
        name: np.concatenate(
            [table.get(name, np.zeros(len(table["label"]), kind)) for table in filled]
        )
        for name, kind in types.items()
    }


def from_fields(fields: dict[str, Any]) -> Result:
    """Return the result that the compiled half's fields stand for."""
    geometry, meshes, fits = (fields.pop(name) for name in ("geometry", "meshes", "fourier"))
    return Result(
        meshes={label: Mesh(*mesh) for label, mesh in meshes.items()},
        fourier={label: FourierFit(*series, *rest) for label, (series, *rest) in fits.items()},
        **from_geometry(geometry),
        **fields,
    )
