"""What a worker does with one chunk."""

from dataclasses import dataclass, replace
from itertools import chain, compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arrays import as_labels, as_voxels
from .._engine import segment
from .._image import Image, to_geometry
from .._mesh import Mesh
from .._options import as_knobs
from .._result import Result, Table, index_columns
from .._series import FourierFit
from ._patches import Box, Patch, as_masks, placed
from ._tiling import Tile

# Each seed as one row of indices and each box as two, by its label.
Marks = dict[int, NDArray[np.float64]]
# Whether objects are dark; their size, level and contrast; and the evidence for that.
Typical = tuple[bool, float, float, float, float]


@dataclass(frozen=True, eq=False)
class Piece:
    """The objects of one chunk, in the coordinates of the whole array."""

    table: Table
    patches: list[Patch]
    shapes: dict[int, tuple[Mesh, FourierFit | None]]
    cut_count: int


class Job:
    """What is the same for every chunk. `geometry` is an image whose array is not read."""

    def __init__(
        self,
        geometry: Image,
        settings: dict[str, Any],
        device: str,
        threads: int | None,
        keep_meshes: bool,
    ) -> None:
        self.geometry = replace(geometry, array=None)
        self.settings = settings
        self.device = device
        self.threads = threads
        self.keep_meshes = keep_meshes

    def vote(self, block: NDArray[Any]) -> Typical | None:
        """Return what the objects of a block are like, if it has any."""
        geometry, knobs = to_geometry(self.geometry), as_knobs(self.settings)
        return _native.find_typical(as_voxels(block), geometry, knobs, self.threads)

    def search(self, block: NDArray[Any], tile: Tile, like: Typical | None) -> list[Patch]:
        """Return the objects that are found in and just around a chunk."""
        geometry, knobs = to_geometry(self.geometry), as_knobs(self.settings)
        masks = _native.find_masks(as_voxels(block), geometry, knobs, like, self.threads)
        return owned(tile, placed(masks, tile.block))

    def crop(self, labels: NDArray[Any], tile: Tile) -> list[Patch]:
        """Return the labelled objects in and just around a chunk."""
        patches = self._patches(as_labels(labels), tile)
        for patch in patches:
            if tile.cuts(patch.box) and not patch.box.within(tile.core).is_empty:
                raise ValueError(
                    f"label {patch.label} is wider than the overlap; "
                    "give each object its own label, or raise overlap"
                )
        return owned(tile, patches)

    def fit_masks(
        self, block: NDArray[Any], tile: Tile, own: list[Patch], *near: list[Patch]
    ) -> Piece:
        """Fit a chunk's rough objects, beside those of other chunks that they may touch."""
        patches = [*own, *chain(*near)]
        boxes = [[patch.box.start - 0.5, patch.box.stop - 0.5] for patch in patches]
        rows = self._with_neighbours(boxes, len(own), None, tile)
        rough = [replace(patches[row], label=label) for label, row in enumerate(rows, 1)]
        labels = {label: patch.label for label, patch in enumerate(own, 1)}
        return self._fit(block, tile, {"labels": self.paint(tile.block, rough)}, labels)

    def fit_marks(
        self, block: NDArray[Any], tile: Tile, own: Marks, near: Marks, radius: float | None
    ) -> Piece:
        """The same for seeds and boxes."""
        marks = own | {
            label: mark for label, mark in near.items() if tile.block.holds(mark.mean(0))
        }
        numbers = list(marks)
        rows = self._with_neighbours(list(marks.values()), len(own), radius, tile)
        # Seeds have the lower numbers, here as in the whole array.
        fitted = sorted(numbers[row] for row in rows)
        moved = [marks[number] - tile.block.start for number in fitted]
        seeds, boxes = [at[0] for at in moved if len(at) == 1], [at for at in moved if len(at) == 2]
        labels = {label: number for label, number in enumerate(fitted, 1) if number in own}
        return self._fit(block, tile, {"seeds": seeds, "boxes": boxes, "radius": radius}, labels)

    def paint(self, box: Box, *patches: list[Patch]) -> NDArray[np.uint32]:
        """Return the labels in a box."""
        masks, geometry = as_masks(chain(*patches)), to_geometry(self.geometry)
        return _native.paint(masks, box.start.tolist(), box.shape, geometry).reshape(box.shape)

    def _with_neighbours(
        self, starts: list[Any], count: int, radius: float | None, tile: Tile
    ) -> list[int]:
        """Return the rows of the first so many starts, and of the others that those may touch."""
        own, others, geometry = starts[:count], starts[count:], to_geometry(self.geometry)
        touching = _native.neighbours(own, others, radius, tile.block.shape, geometry)
        return [*range(count), *(count + row for row in touching)]

    def _fit(
        self, block: NDArray[Any], tile: Tile, starts: dict[str, Any], labels: dict[int, int]
    ) -> Piece:
        """Fit starts in the block's own indices, and keep those that `labels` has a label for."""
        image, keywords = replace(self.geometry, array=block), starts | self.settings
        try:
            result = segment(image, device=self.device, threads=self.threads, **keywords)
        except ValueError as error:
            error.add_note(f"This was in the block from {tile.block.start} to {tile.block.stop}.")
            raise
        _move(result, tile.block.start)
        rows = np.isin(result.table["label"], list(labels))
        table = {name: column[rows] for name, column in result.table.items()}
        table["label"] = np.array([labels[own] for own in table["label"].tolist()], np.int64)
        patches = relabelled(self._patches(result.labels, tile), labels)
        fitted = result.meshes.keys() & labels if self.keep_meshes else ()
        shapes = {labels[own]: (result.meshes[own], result.fourier.get(own)) for own in fitted}
        return Piece(table, patches, shapes, sum(tile.cuts(patch.box) for patch in patches))

    def _patches(self, labels: NDArray[Any], tile: Tile) -> list[Patch]:
        masks = _native.masks_of(labels, to_geometry(self.geometry), self.threads)
        return placed(masks, tile.block)


def measures_of(piece: Piece) -> tuple[Table, int]:
    """Return the small part of a piece, which the client needs at once."""
    return piece.table, piece.cut_count


def shapes_of(piece: Piece, labels: dict[int, int]) -> dict[int, tuple[Mesh, FourierFit | None]]:
    """Return a piece's meshes and series under their final labels."""
    return {labels[own]: shape for own, shape in piece.shapes.items()}


def relabelled(patches: list[Patch], labels: dict[int, int]) -> list[Patch]:
    """Return the patches that have a new label, under that."""
    return [replace(one, label=labels[one.label]) for one in patches if one.label in labels]


def owned(tile: Tile, found: list[Patch], *earlier: list[Patch]) -> list[Patch]:
    """Return the objects that are a chunk's own, given those that earlier chunks have taken."""
    core = tile.core.start.tolist(), tile.core.shape
    is_own = _native.owned(*core, tile.margin, as_masks(found), as_masks(chain(*earlier)))
    return list(compress(found, is_own))


def _move(result: Result, corner: NDArray[np.int64]) -> None:
    """Take a block's result to the coordinates of the whole array, in place."""
    offset = corner * np.array(result.spacing)
    world = offset[::-1] if result.affine is None else result.affine[:3, : len(corner)] @ corner
    for name, step in zip(index_columns(len(corner)), corner, strict=True):
        result.table[name] += step
    for axis, step in zip("xyz", world, strict=False):
        result.table[f"centroid_{axis}"] += step
    for mesh in result.meshes.values():
        mesh.vertices[:] += offset
    for fit in result.fourier.values():
        fit.coefficients[0] += offset
