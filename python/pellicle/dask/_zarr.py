"""Zarr arrays and OME-Zarr 0.4 and 0.5 images, with their scale."""

from typing import Any

import dask.array as da
import numpy as np
import zarr
from numpy.typing import NDArray

from .._arrays import check_shape
from .._image import Image
from ._tiling import CHUNK_SIDES, as_chunked

# The axes that the specification's examples name, for a writer that gives them no type.
_USUAL_TYPES = {"t": "time", "c": "channel", "z": "space", "y": "space", "x": "space"}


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
    attributes: Any = node.attrs.asdict()
    try:
        # Version 0.5 moved the metadata under "ome".
        pyramid = attributes.get("ome", attributes)["multiscales"][0]
        dataset = pyramid["datasets"][_chosen("level", level, len(pyramid["datasets"]))]
        transforms = dataset["coordinateTransformations"]
        transforms = transforms + pyramid.get("coordinateTransformations", [])
        return _image(node[dataset["path"]], pyramid["axes"], transforms, channel, frame)
    except (AttributeError, LookupError, TypeError) as cause:
        raise ValueError(
            f"{store} is no image of OME-Zarr 0.4 or 0.5 ({cause!r}); "
            "name the image's own group, or one of its arrays"
        ) from cause


def _image(
    array: Any, axes: list[Any], transforms: list[Any], channel: int | None, frame: int | None
) -> Image:
    selection: list[int | slice] = []
    for axis, size in zip(axes, array.shape, strict=True):
        match axis.get("type", _USUAL_TYPES.get(axis["name"])):
            case "space":
                selection.append(slice(None) if size > 1 else 0)
            case "time":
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
    units = {axes[index].get("unit") for index in kept}
    if len(units) > 1:
        raise ValueError(f"the axes have the units {units}; open the array, and give its spacing")

    scale, translation = _composed(transforms, len(axes))
    # The world's x is the last axis. A picture's third index leads along z.
    affine = np.eye(4)
    affine[: len(kept), : len(kept)] = np.diag(scale[kept])[::-1]
    affine[: len(kept), 3] = translation[kept][::-1]
    chunks = [CHUNK_SIDES[len(kept)] if index in kept else 1 for index in range(len(axes))]
    voxels = da.from_array(array, chunks=tuple(chunks))[tuple(selection)]
    return Image(voxels, tuple(scale[kept].tolist()), affine, units.pop())


def _chosen(keyword: str, index: int | None, count: int) -> int:
    if index is None and count == 1:
        return 0
    if index is None or not 0 <= index < count:
        raise ValueError(f"the image has {count} {keyword}s; give {keyword}= from 0 to {count - 1}")
    return index


def _composed(transforms: list[Any], axes: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the scale and the translation that some transforms come to, applied in order."""
    scale, translation = np.ones(axes), np.zeros(axes)
    for transform in transforms:
        match transform["type"]:
            case "scale":
                scale, translation = scale * transform["scale"], translation * transform["scale"]
            case "translation":
                translation = translation + transform["translation"]
            case other if other != "identity":
                raise LookupError(other)
    return scale, translation
