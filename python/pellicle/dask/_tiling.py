"""An array's chunks, each with the overlap around it."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import dask.array as da
import numpy as np
from dask.array.overlap import ensure_minimum_chunksize, overlap
from dask.delayed import Delayed
from numpy.typing import ArrayLike, NDArray

from .._arrays import as_numbers
from ._patches import Box

Index = tuple[int, ...]

# The side of a chunk of a picture and of a volume, where the array has none of its own.
CHUNK_SIDES = {2: 2048, 3: 256}


@dataclass(frozen=True, eq=False)
class Tile:
    """A chunk (`core`), the voxels that are read for it (`block`), and the whole array."""

    core: Box
    block: Box
    whole: Box
    margin: list[int]

    def cuts(self, box: Box) -> bool:
        """Return whether a box reaches a face of the block that is no face of the array."""
        low = (box.start <= self.block.start) & (self.block.start > self.whole.start)
        high = (box.stop >= self.block.stop) & (self.block.stop < self.whole.stop)
        return bool((low | high).any())


class Tiling:
    """Chunks that are no thinner than the overlap, so that only neighbours' blocks reach them."""

    def __init__(self, array: da.Array, margin: ArrayLike) -> None:
        margins = as_numbers(margin, "overlap")
        if margins.shape not in [(), (array.ndim,)] or not (margins >= 1).all():
            raise ValueError(f"overlap is {margin!r}; give a count of voxels, or one for each axis")
        self.margin = np.ceil(np.minimum(margins, array.shape)).astype(np.int64)
        self.chunks = tuple(map(ensure_minimum_chunksize, self.margin.tolist(), array.chunks))
        self._edges = [np.cumsum([0, *sizes]) for sizes in self.chunks]
        self.whole = Box(np.zeros(array.ndim, np.int64), np.array(array.shape))
        counts = tuple(map(len, self.chunks))
        self.tiles = {index: self._tile(index) for index in np.ndindex(counts)}

    def blocks(self, array: da.Array) -> dict[Index, Delayed]:
        """Return each chunk of an array of this shape, with its overlap."""
        depth = tuple(self.margin.tolist())
        blocks = overlap(array.rechunk(self.chunks), depth, "none").to_delayed()
        return {index: blocks[index] for index in self.tiles}

    def near(self, index: Index) -> list[Index]:
        """Return a chunk and those that touch it, in order."""
        around = product(*(range(at - 1, at + 2) for at in index))
        return [other for other in around if other in self.tiles]

    def owners(self, points: NDArray[Any]) -> dict[Index, list[int]]:
        """Return the rows of the points that lie in each chunk, or nearest to it."""
        along = [
            np.searchsorted(edges[1:-1] - 0.5, points[:, axis], side="right").tolist()
            for axis, edges in enumerate(self._edges)
        ]
        rows: dict[Index, list[int]] = {index: [] for index in self.tiles}
        for row, index in enumerate(zip(*along, strict=True)):
            rows[index].append(row)
        return rows

    def _tile(self, index: Index) -> Tile:
        ends = [edges[at : at + 2] for edges, at in zip(self._edges, index, strict=True)]
        core = Box(*np.transpose(ends))
        return Tile(
            core, core.grown(self.margin).within(self.whole), self.whole, self.margin.tolist()
        )


def as_chunked(array: Any) -> da.Array:
    """Return a Dask array as it is, and any other in chunks."""
    if isinstance(array, da.Array):
        return array
    chunked: da.Array = da.from_array(array, chunks=CHUNK_SIDES[array.ndim])
    return chunked
