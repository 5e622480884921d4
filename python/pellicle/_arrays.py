"""Brings whatever NumPy takes to the types and the layout that the library reads."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

_VOXEL_TYPES = frozenset(map(np.dtype, ["u1", "i1", "u2", "i2", "u4", "i4", "f4", "f8"]))
_LABEL_TYPES = frozenset(map(np.dtype, ["u1", "u2", "u4"]))
_COLOUR_CHANNELS = (3, 4)


def as_voxels(image: ArrayLike) -> NDArray[Any]:
    """Return the image as the library reads it: itself, if C-contiguous and of a voxel type."""
    if isinstance(image, np.ma.MaskedArray):
        image = np.where(np.ma.getmaskarray(image), np.float32("nan"), as_voxels(image.data))
    array = _as_real(image, "image")
    check_shape(array.shape)
    voxel_type = array.dtype.newbyteorder("=")
    if voxel_type not in _VOXEL_TYPES:
        voxel_type = np.dtype("f4" if voxel_type == np.float16 else "f8")
    return _laid_out(array, voxel_type)


def as_labels(labels: ArrayLike) -> NDArray[Any]:
    """Return a label image or a mask as unsigned integers."""
    array = _as_real(labels, "labels")
    if array.dtype in _LABEL_TYPES:
        return _laid_out(array, array.dtype)
    with np.errstate(invalid="ignore"):
        numbers = _laid_out(array, np.dtype("u4"))
    if not np.array_equal(numbers, array):
        raise ValueError(
            f"labels are whole numbers from 0 to {np.iinfo('u4').max}; "
            "give a label image, or a mask such as `probability > 0.5`"
        )
    return numbers


def as_numbers(numbers: ArrayLike, keyword: str) -> NDArray[np.float64]:
    """Return the argument of a keyword as floats."""
    try:
        return np.asarray(numbers, dtype=np.float64)
    except (TypeError, ValueError) as cause:
        raise ValueError(f"{keyword} is no array of numbers; give rows of one length") from cause


def check_shape(shape: tuple[int, ...]) -> None:
    """Refuse all but a picture or a volume of one channel."""
    if len(shape) not in (2, 3):
        cure = "give a 2D picture or a 3D volume, of one channel and one frame"
    elif 0 in shape:
        cure = "give one that holds voxels"
    elif len(shape) == 3 and 1 in shape:
        cure = "give a single slice as a picture, with numpy.squeeze"
    elif len(shape) == 3 and shape[-1] in _COLOUR_CHANNELS:
        cure = "if these are colours, give one channel, and if they are slices, put them first"
    else:
        return
    raise ValueError(f"the array has shape {shape}; {cure}")


def _as_real(values: ArrayLike, what: str) -> NDArray[Any]:
    array = np.asarray(values)
    if array.dtype.kind not in "buif":
        raise TypeError(f"the type of the {what} is {array.dtype}; give an array of real numbers")
    return array.view(np.uint8) if array.dtype.kind == "b" else array


def _laid_out(array: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    array = np.asarray(array, dtype, order="C")
    return array if array.flags.aligned else array.copy()
