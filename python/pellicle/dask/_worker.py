"""What a worker does with one chunk."""

from dataclasses import dataclass, replace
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
from ._patches import Box, Patch, paint, placed
from ._tiling import Tile


@dataclass(frozen=True, eq=False)
class Piece:
    """The objects of one chunk, in the coordinates of the whole array but under local labels."""

    table: Table
    patches: list[Patch]
    meshes: dict[int, Mesh]
    fourier: dict[int, FourierFit]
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

    def search(self, block: NDArray[Any], tile: Tile) -> list[Patch]:
        """Return the objects that are found in and just around a chunk."""
        geometry, knobs = to_geometry(self.geometry), as_knobs(self.settings)
        masks = _native.find_masks(as_voxels(block), geometry, knobs, self.threads)
        return _central(placed(masks, tile.block), tile)

    def crop(self, labels: NDArray[Any], tile: Tile) -> list[Patch]:
        """Return the labelled objects in and just around a chunk."""
        patches = self._patches(as_labels(labels), tile)
        for patch in patches:
            if tile.cuts(patch.box) and not patch.box.within(tile.core).is_empty:
                raise ValueError(
                    f"label {patch.label} is wider than the overlap; "
                    "give each object its own label, or raise overlap"
                )
        return _central(patches, tile)

    def fit_unclaimed(
        self, block: NDArray[Any], tile: Tile, own: list[Patch], *earlier: list[Patch]
    ) -> Piece:
        """Fit a chunk's rough objects, but for those that an earlier chunk has too."""
        claimed = paint((patch for patches in earlier for patch in patches), tile.block, bool)
        unclaimed = [
            patch
            for patch in own
            if claimed[patch.box.slices_in(tile.block)][patch.inside].mean() < 0.5
        ]
        return self.fit(block, tile, {"labels": paint(unclaimed, tile.block)})

    def fit(self, block: NDArray[Any], tile: Tile, starts: dict[str, Any]) -> Piece:
        """Fit starts that are given in the block's own indices."""
        image, keywords = replace(self.geometry, array=block), starts | self.settings
        try:
            result = segment(image, device=self.device, threads=self.threads, **keywords)
        except ValueError as error:
            error.add_note(f"This was in the block from {tile.block.start} to {tile.block.stop}.")
            raise
        _move(result, tile.block.start)
        patches = self._patches(result.labels, tile)
        meshes = result.meshes if self.keep_meshes else {}
        fourier = result.fourier if self.keep_meshes else {}
        cut_count = sum(tile.cuts(patch.box) for patch in patches)
        return Piece(result.table, patches, meshes, fourier, cut_count)

    def _patches(self, labels: NDArray[Any], tile: Tile) -> list[Patch]:
        masks = _native.masks_of(labels, to_geometry(self.geometry), self.threads)
        return placed(masks, tile.block)


def measures_of(piece: Piece) -> tuple[Table, int]:
    """Return the small part of a piece, which the client needs at once."""
    return piece.table, piece.cut_count


def shapes_of(piece: Piece, labels: dict[int, int]) -> dict[int, tuple[Mesh, FourierFit | None]]:
    """Return a piece's meshes and series under their final labels."""
    return {labels[own]: (mesh, piece.fourier.get(own)) for own, mesh in piece.meshes.items()}


def patches_of(piece: Piece, labels: dict[int, int]) -> list[Patch]:
    """Return a piece's voxels under their final labels."""
    return [replace(patch, label=labels[patch.label]) for patch in piece.patches]


def paint_chunk(core: Box, *near: list[Patch]) -> NDArray[np.uint32]:
    """Return a chunk's labels, given its own objects and its neighbours'."""
    return paint((patch for patches in near for patch in patches), core)


def _central(patches: list[Patch], tile: Tile) -> list[Patch]:
    """Two chunks see an object on their seam a little differently. So that neither leaves it to
    the other, both take it, and the later one gives it up in `fit_unclaimed`."""
    margin = np.maximum(tile.core.start - tile.block.start, tile.block.stop - tile.core.stop)
    reach = tile.core.grown((margin + 3) // 4)
    return [patch for patch in patches if reach.holds(patch.box.centre)]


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
