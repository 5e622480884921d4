"""DICOM-SEG in and out, through highdicom.

image = pellicle.read("series/")
result = pellicle.segment(image, seeds=[(40, 250, 180)])
pellicle.dicom.write_seg("kidney.dcm", result.labels, "series/", names={1: "kidney"})
labels, names = pellicle.dicom.read_seg("kidney.dcm", like=image)
"""

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._image import FilePath, Image, read
from ._native import __version__

if not find_spec("highdicom"):
    raise ModuleNotFoundError("pellicle.dicom needs highdicom; install pellicle[dicom]")

import highdicom as hd
import pydicom
from pydicom.sr.coding import Code

__all__ = ["read_seg", "write_seg"]

_RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])
_TISSUE = Code("85756007", "SCT", "Tissue")
_EDGE_DETECTION = Code("123104", "DCM", "Edge Detection")
# How far from a voxel's centre another file may put it, in voxels.
_TOLERANCE = 0.1
# The most characters in a segment's label.
_LONGEST_NAME = 64


def write_seg(
    path: FilePath,
    labels: ArrayLike,
    series: FilePath,
    *,
    names: Mapping[int, str] | None = None,
    overwrite: bool = False,
) -> None:
    """Write labels as a binary DICOM-SEG that refers to the slices of their image.

    DICOM numbers segments from 1 without gaps, so they are the labels that occur, in order.

    Args:
        path: The file to write.
        labels: On the array that `pellicle.read` gives for the series.
        series: The folder of the image's slices, a file for each.
        names: A name for each label. Its segment is otherwise called "label N".
        overwrite: Whether to replace a file.
    """
    image, labels = read(series), np.asarray(labels)
    if labels.shape != image.array.shape:
        raise ValueError(f"the labels have shape {labels.shape}; give {image.array.shape}")
    present = np.unique(labels[labels != 0])
    if not len(present):
        raise ValueError("the labels hold no object, and a DICOM-SEG needs one")
    slices = _slices_in_order(Path(series), image)
    numbers = np.searchsorted(present, labels, side="right").astype(np.uint16)
    algorithm = hd.AlgorithmIdentificationSequence("Pellicle", _EDGE_DETECTION, __version__)
    descriptions = [
        hd.seg.SegmentDescription(
            number,
            _as_value((names or {}).get(label) or f"label {label}"),
            _TISSUE,
            _TISSUE,
            hd.seg.SegmentAlgorithmTypeValues.SEMIAUTOMATIC,
            algorithm,
        )
        for number, label in enumerate(present.astype(int).tolist(), 1)
    ]
    segmentation = hd.seg.Segmentation(
        slices,
        numbers.reshape(len(slices), *labels.shape[-2:]),
        hd.seg.SegmentationTypeValues.BINARY,
        descriptions,
        series_instance_uid=hd.UID(),
        series_number=1000,
        sop_instance_uid=hd.UID(),
        instance_number=1,
        manufacturer="Pellicle",
        manufacturer_model_name="Pellicle",
        software_versions=__version__,
        device_serial_number="0",
    )
    segmentation.SpecificCharacterSet = "ISO_IR 192"
    segmentation.save_as(path, overwrite=overwrite)


def read_seg(path: FilePath, like: Image) -> tuple[NDArray[np.uint16], dict[int, str]]:
    """Return the segments of a DICOM-SEG as labels on an image's array, and the name of each.

    The segments must lie on the image's own voxels. Where they overlap, the smaller has the voxel.
    """
    segmentation = hd.seg.segread(path)
    numbers = list(segmentation.segment_numbers)
    labels = np.zeros(np.shape(like.array), np.uint16)
    placed = {number: _voxels(segmentation, number, like) for number in numbers}
    for number in sorted(numbers, key=lambda number: -placed[number].shape[1]):
        labels[tuple(placed[number])] = number
    return labels, {
        number: segmentation.get_segment_description(number).segment_label for number in numbers
    }


def _voxels(segmentation: Any, number: int, like: Image) -> NDArray[np.intp]:
    """Return the array indices of a segment's voxels, a row for each axis."""
    volume = segmentation.get_volume(segment_numbers=[number])
    inside = np.argwhere(volume.array[..., 0] >= 0.5)
    to_array = _from_lps(like) @ volume.affine
    places = to_array[:3, :3] @ inside.T + to_array[:3, 3:]
    indices, shape = places.round().astype(np.intp), np.array([*np.shape(like.array), 1][:3])
    is_as_fine = np.allclose(np.linalg.norm(to_array[:3, 1:3], axis=0), 1, atol=_TOLERANCE)
    is_inside = np.all((indices >= 0) & (indices < shape[:, None]))
    if not (is_as_fine and is_inside and np.allclose(places, indices, atol=_TOLERANCE, rtol=0)):
        raise ValueError("the segments do not lie on the image's voxels; give their own image")
    return np.asarray(indices[: np.ndim(like.array)], np.intp)


def _from_lps(image: Image) -> NDArray[np.float64]:
    if image.affine is None:
        raise ValueError("the image has no place in a patient; read it from its DICOM series")
    return np.linalg.inv(_RAS_TO_LPS @ np.asarray(image.affine, float)).astype(np.float64)


def _slices_in_order(series: Path, image: Image) -> list[pydicom.Dataset]:
    """Return the header of each slice of the image's array."""
    files = sorted(series.iterdir()) if series.is_dir() else [series]
    headers = [
        pydicom.dcmread(file, stop_before_pixels=True, force=True)
        for file in files
        if file.is_file() and not file.name.startswith(".")
    ]
    headers = [header for header in headers if "ImagePositionPatient" in header]
    to_array, is_flat = _from_lps(image), image.array.ndim == 2
    places = [
        round((to_array @ [*header.ImagePositionPatient, 1])[2 if is_flat else 0])
        for header in headers
    ]
    if sorted(places) != list(range(1 if is_flat else len(image.array))):
        raise ValueError(f"{series} does not hold one file for each slice; give just the series")
    return [headers[at] for at in np.argsort(places)]


def _as_value(name: str) -> str:
    """A backslash would part a DICOM text into several values."""
    return " ".join(name.replace("\\", "/").split())[:_LONGEST_NAME]
