"""Zarr arrays and OME-Zarr images, with their scale."""

import json
from typing import Any, cast

import dask.array as da
import numpy as np
import zarr

from .. import _native
from .._arrays import check_shape
from .._image import Image, as_spacing
from ._tiling import CHUNK_SIDES, as_chunked


def read_zarr(
    store: Any, *, level: int = 0, channel: int | None = None, frame: int | None = None
) -> Image:
    """Open an OME-Zarr image or a plain Zarr array lazily, as an `Image` of a Dask array.

    The spacing, the affine and the unit come from the OME metadata. A single slice is a picture.

    Args:
        store: A path, a URL or a Zarr store.
        level: The level of the pyramid; 0 is the finest.
        channel: The channel, from 0; needed where there are several.
        frame: The time point, from 0; needed where there are several.
    """
    node = zarr.open(store, mode="r")
    if isinstance(node, zarr.Array):
        if level or channel or frame:
            raise ValueError("a plain Zarr array has no levels, channels or frames; give none")
        check_shape(node.shape)
        return Image(as_chunked(node))
    own = _native.ome_level(json.dumps(node.attrs.asdict()), max(level, 0))
    array = node.get(own["path"])
    if level < 0 or not isinstance(array, zarr.Array) or array.ndim != len(own["axes"]):
        raise ValueError(f"{store} is no image of OME-Zarr with a level {level}; check both")
    return _image(array, own, channel, frame)


def write_labels(
    labels: Image, store: Any, *, zarr_format: int = 2, overwrite: bool = False
) -> None:
    """Write labels, which may be a Dask array, as OME-Zarr with their scale, translation and unit.

    Args:
        labels: The labels and where they lie. OME-Zarr cannot hold a rotation.
        store: A path, a URL or a Zarr store.
        zarr_format: 2 for OME-Zarr 0.4, which more programs read, or 3 for 0.5.
        overwrite: Whether to replace the labels that the store holds.
    """
    if zarr_format not in (2, 3):
        raise ValueError(f"zarr_format is {zarr_format}; give 2 or 3")
    array = as_chunked(labels.array)
    axes = array.ndim
    affine = np.eye(4) if labels.affine is None else np.asarray(labels.affine, float)
    scale = as_spacing(labels.spacing) or np.linalg.norm(affine[:3, :axes], axis=0).tolist()
    attributes = _native.label_attributes(
        scale, affine[:axes, 3][::-1].tolist(), labels.unit, zarr_format
    )
    # Only labels are replaced, so that a slip of the path cannot cost an image.
    replaces = overwrite and _holds_labels(store)
    version: Any = zarr_format
    group = zarr.open_group(store, mode="w" if replaces else "w-", zarr_format=version)
    chunks = tuple(min(side, CHUNK_SIDES[axes]) for side in array.shape)
    target = group.create_array(
        "0",
        shape=array.shape,
        dtype=array.dtype,
        chunks=chunks,
        fill_value=0,
        chunk_key_encoding={"name": "v2" if zarr_format == 2 else "default", "separator": "/"},
        dimension_names=list("zyx"[-axes:]) if zarr_format == 3 else None,
    )
    da.store(array.rechunk(chunks), cast(Any, target), lock=False)
    # Last, so that a write that is cut short leaves no image that seems whole.
    group.attrs.update(json.loads(attributes))


def _holds_labels(store: Any) -> bool:
    try:
        attributes: Any = zarr.open_group(store, mode="r").attrs.asdict()
    except (FileNotFoundError, ValueError):
        return False
    return "image-label" in attributes.get("ome", attributes)


def _image(array: Any, own: dict[str, Any], channel: int | None, frame: int | None) -> Image:
    selection: list[int | slice] = []
    axes, scale, translation = own["axes"], np.array(own["scale"]), np.array(own["translation"])
    for axis, size in zip(axes, array.shape, strict=True):
        match axis:
            case "space":
                selection.append(slice(None) if size > 1 else 0)
            case "frame":
                selection.append(_chosen("frame", frame, size))
                frame = None
            case _:
                selection.append(_chosen("channel", channel, size))
                channel = None
    # An axis that the image lacks has one entry.
    _chosen("frame", frame, 1)
    _chosen("channel", channel, 1)
    kept = [index for index, part in enumerate(selection) if isinstance(part, slice)]
    check_shape(tuple(array.shape[index] for index in kept))
    # The world's x is the last axis. A picture's third index leads along z.
    affine = np.eye(4)
    affine[: len(kept), : len(kept)] = np.diag(scale[kept])[::-1]
    affine[: len(kept), 3] = translation[kept][::-1]
    chunks = [CHUNK_SIDES[len(kept)] if index in kept else 1 for index in range(len(axes))]
    voxels = da.from_array(array, chunks=tuple(chunks))[tuple(selection)]
    return Image(voxels, tuple(scale[kept].tolist()), affine, own["unit"])


def _chosen(keyword: str, index: int | None, count: int) -> int:
    if index is None and count == 1:
        return 0
    if index is None or not 0 <= index < count:
        raise ValueError(f"the image has {count} {keyword}s; give {keyword}= from 0 to {count - 1}")
    return index
