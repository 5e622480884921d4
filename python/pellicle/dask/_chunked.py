"""One large array, segmented chunk by chunk."""

import logging
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Unpack
from uuid import uuid4

import dask.array as da
import numpy as np
from dask.base import compute, persist
from dask.delayed import Delayed, delayed
from numpy.typing import ArrayLike, NDArray

from .. import _engine
from .._arrays import check_shape
from .._image import Image, as_image
from .._mesh import Mesh
from .._options import Marks, Settings, as_boxes, as_points, as_priors
from .._result import Table, joined
from .._series import FourierFit
from ._tiling import Index, Tiling, as_chunked
from ._worker import Job, Typical, measures_of, owned, relabelled, shapes_of
from ._zarr import write_labels

# The chunks that vote at a time on what the typical object is like.
_VOTERS = 16


@dataclass(frozen=True, eq=False)
class ChunkedResult:
    """The objects of a chunked array. They stay on the cluster for as long as this is kept.

    Attributes:
        labels: A Dask array of uint32, which is painted from the fitted objects when computed.
        table: The columns of objects.csv, in label order.
        spacing: The voxel size along each array axis.
        affine: The map from array indices to the world, if the image has one.
        unit: The unit of length, if the image names one.
    """

    labels: da.Array
    table: Table = field(repr=False)
    spacing: tuple[float, ...]
    affine: Any = field(repr=False)
    unit: str | None
    _shapes: list[Delayed] | None = field(repr=False)

    def to_ome_zarr(self, store: Any, *, zarr_format: int = 2, overwrite: bool = False) -> None:
        """Write the labels with their scale, chunk by chunk. `write_labels` has the arguments."""
        labels = Image(self.labels, self.spacing, self.affine, self.unit)
        write_labels(labels, store, zarr_format=zarr_format, overwrite=overwrite)

    @cached_property
    def meshes(self) -> dict[int, Mesh]:
        """The boundary of each fitted object, by label. The first use fetches them all."""
        return {label: mesh for label, (mesh, _) in self._fetched}

    @cached_property
    def fourier(self) -> dict[int, FourierFit]:
        """The series and curvatures of each fitted Fourier model, by label."""
        return {label: fit for label, (_, fit) in self._fetched if fit is not None}

    @cached_property
    def _fetched(self) -> list[tuple[int, tuple[Mesh, FourierFit | None]]]:
        if self._shapes is None:
            raise ValueError("the meshes were not kept; segment with keep_meshes=True")
        return sorted(item for shapes in compute(*self._shapes) for item in shapes.items())


def segment(
    image: Any,
    *,
    overlap: ArrayLike = 32,
    spacing: ArrayLike | None = None,
    seeds: ArrayLike | None = None,
    radius: float | None = None,
    boxes: ArrayLike | None = None,
    labels: Any = None,
    keep_meshes: bool = False,
    device: str = "auto",
    threads: int | None = None,
    **settings: Unpack[Settings],
) -> ChunkedResult:
    """Fit the objects of a large array, each once, in the chunk that holds its centre.

    Starts and settings are those of `pellicle.segment`. This returns when all are fitted.

    Args:
        image: A Dask, Zarr or NumPy array, or an `Image` of one, as `read_zarr` gives.
        overlap: The voxels that are read around each chunk, for all axes or for each: at least
            the diameter of the largest object.
        labels: Rough labels in an array of the same shape, in place of seeds and boxes.
        keep_meshes: Whether the workers keep each object's mesh and series.
        device: The device of each worker.
        threads: The CPU threads of each worker process; by default one per core of its machine.
    """
    image = as_image(image, spacing)
    check_shape(np.shape(image.array))
    array = as_chunked(image.array)
    checked = _checked(settings)
    has_marks = seeds is not None or boxes is not None
    if labels is None:
        if checked.get("keep"):
            raise ValueError("there is nothing to keep; give labels")
        # What a search finds reaches the fit as labels, but is only a first guess.
        checked["tuning"] = ["trust.masks = false", *(checked.get("tuning") or [])]
    # A job of no objects checks the geometry and settings, and gives the table's columns.
    sample = replace(image, array=np.zeros((8,) * array.ndim, array.dtype))
    blank = _engine.segment(sample, seeds=[], device="cpu", **checked)
    tiling, job = Tiling(array, overlap), Job(image, checked, device, threads, keep_meshes)

    if not has_marks:
        fits = _from_masks(job, tiling, array, labels)
    elif labels is None:
        fits = _from_marks(job, tiling, array, seeds, boxes, radius)
    else:
        raise ValueError("labels would clash with seeds and boxes across chunks; give one kind")
    pieces = dict(zip(fits, persist(*fits.values()), strict=True))
    tables, cut_counts = zip(*compute(*map(delayed(measures_of), pieces.values())), strict=True)
    if any(cut_counts):
        message = "%d objects reach the end of the overlap and are cut off there; raise overlap"
        logging.getLogger("pellicle").warning(message, sum(cut_counts))

    local = [table["label"] for table in tables]
    numbers = _consecutive(local) if labels is None and not has_marks else local
    final = {
        index: delayed(dict(zip(own.tolist(), new.tolist(), strict=True)), traverse=False)
        for index, own, new in zip(pieces, local, numbers, strict=True)
    }
    table = _joined(tables, numbers) if any(map(len, local)) else blank.table
    patches = {index: delayed(relabelled)(pieces[index].patches, final[index]) for index in pieces}
    shapes = [delayed(shapes_of)(pieces[index], final[index]) for index in pieces]
    painted = _painted(job, tiling, patches)
    geometry = blank.spacing, blank.affine, blank.unit
    return ChunkedResult(painted, table, *geometry, shapes if keep_meshes else None)


def _checked(settings: Settings) -> dict[str, Any]:
    """Return the settings with their priors read, since workers may not see the files."""
    if unsuited := sorted(settings.keys() & {*Marks.__annotations__, "progress"}):
        raise TypeError(f"{unsuited} cannot be split over chunks; give seeds, boxes or labels")
    return {**settings, "priors": as_priors(settings.get("priors") or [])}


def _from_masks(job: Job, tiling: Tiling, array: da.Array, labels: Any) -> dict[Index, Delayed]:
    """Return each chunk's fit from rough labels, or from the objects that it finds."""
    blocks = tiling.blocks(array)
    if labels is None:
        sources, extract = (
            blocks,
            partial(delayed(job.search), like=_typical(job, [*blocks.values()])),
        )
    else:
        rough = as_image(labels).array
        if np.shape(rough) != array.shape:
            raise ValueError(
                f"the labels have shape {np.shape(rough)} and the image {array.shape}; "
                "give both on one grid"
            )
        sources, extract = tiling.blocks(as_chunked(rough)), delayed(job.crop)
    masks = {index: extract(sources[index], tile) for index, tile in tiling.tiles.items()}
    own = {
        index: delayed(owned)(
            tile, masks[index], *(masks[at] for at in tiling.near(index) if at < index)
        )
        for index, tile in tiling.tiles.items()
    }
    return {
        index: delayed(job.fit_masks)(
            blocks[index], tile, own[index], *(own[at] for at in tiling.near(index) if at != index)
        )
        for index, tile in tiling.tiles.items()
    }


def _typical(job: Job, blocks: list[Delayed]) -> Typical | None:
    """Return the size and contrast that all chunks share, from the first few that hold objects."""
    if job.settings.get("preset") not in (None, "nuclei"):
        return None
    order = np.random.default_rng(0).permutation(len(blocks))
    votes: list[Typical] = []
    for first in range(0, len(order), _VOTERS):
        some = (delayed(job.vote)(blocks[at]) for at in order[first : first + _VOTERS])
        votes += filter(None, compute(*some))
        if len(votes) >= _VOTERS // 2:
            break
    return max(votes, key=lambda vote: vote[-1], default=None)


def _from_marks(
    job: Job,
    tiling: Tiling,
    array: da.Array,
    seeds: ArrayLike | None,
    boxes: ArrayLike | None,
    radius: float | None,
) -> dict[Index, Delayed]:
    """Return each chunk's fit from seeds and boxes, under the labels that these have unchunked."""
    points = _inside(as_points([] if seeds is None else seeds, "seeds")[:, None], tiling)
    corners = _inside(as_boxes([] if boxes is None else boxes, "boxes"), tiling)
    marks = [*points, *corners]
    owners = tiling.owners(np.concatenate([points.mean(axis=1), corners.mean(axis=1)]))
    fits = {}
    for index, block in tiling.blocks(array).items():
        own = {row + 1: marks[row] for row in owners[index]}
        near = {row + 1: marks[row] for at in tiling.near(index) for row in owners[at]}
        fit = partial(job.fit_marks, tile=tiling.tiles[index], own=own, near=near, radius=radius)
        fits[index] = delayed(fit)(block)
    return fits


def _inside(starts: NDArray[np.float64], tiling: Tiling) -> NDArray[np.float64]:
    """Check that each start, which is a row of points, has its middle in the array."""
    shape = tuple(tiling.whole.stop.tolist())
    for start in starts:
        if start.shape[1] != len(shape) or not tiling.whole.holds(start.mean(axis=0)):
            raise ValueError(
                f"the start {start.tolist()} lies outside the array of shape {shape}; "
                "coordinates are indices in array order"
            )
    return starts.reshape(*starts.shape[:2], len(shape))


def _consecutive(local: list[NDArray[np.int64]]) -> list[NDArray[np.int64]]:
    ends = np.cumsum([len(labels) for labels in local])
    return np.split(np.arange(1, ends[-1] + 1), ends[:-1])


def _joined(tables: tuple[Table, ...], numbers: list[NDArray[np.int64]]) -> Table:
    """Return the chunks' rows in the order of their final labels."""
    labels = np.concatenate(numbers)
    unique, order, counts = np.unique(labels, return_index=True, return_counts=True)
    if (counts > 1).any():
        raise ValueError(
            f"label {unique[counts.argmax()]} lies in several chunks, beyond their overlap; "
            "give each object its own label, or raise overlap"
        )
    columns = joined(tables)
    return {name: column[order] for name, column in (columns | {"label": labels}).items()}


def _painted(job: Job, tiling: Tiling, patches: dict[Index, Delayed]) -> da.Array:
    """The graph is one layer: with a layer per chunk, Dask takes quadratic time to optimise it."""
    name = f"labels-{uuid4().hex}"
    graph = {key: task for own in patches.values() for key, task in own.dask.items()}
    for index, tile in tiling.tiles.items():
        near = (patches[other].key for other in tiling.near(index))
        graph[name, *index] = (partial(job.paint, tile.core), *near)
    return da.Array(graph, name, tiling.chunks, np.uint32)
