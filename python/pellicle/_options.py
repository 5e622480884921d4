"""The keywords that the ways of segmenting share, and their form for the compiled half."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import as_numbers
from ._image import FilePath
from ._native import Prior

Shape = Literal["closed", "open", "tube", "torus", "sequence", "axial"]


class Marks(TypedDict, total=False):
    """Where the objects are, in array indices. They are labelled from 1: seeds, boxes, lines.

    Attributes:
        seeds: A point inside each object.
        boxes: Roughly each object's bounds: two opposite corners, or a row like regionprops' bbox.
            Two corners on one slice are the bounds on that slice.
        lines: The ends of each object's longest diameter in a slice; or, for each open curve or
            tube, points along it.
        radius: Of a ball around each seed that lies inside its object, or of a line's tube, in the
            unit of the spacing.
        around: Shrink on to the outermost boundary, from each box or from the whole image.
        drop: The labels of given objects to leave out.
        merge: The labels of given objects that become one, with the first label; or lists of such.
        inside: Points that the nearest start's object must hold.
        outside: Points that it must not hold.
        through: Points on its boundary.
    """

    seeds: ArrayLike | None
    boxes: ArrayLike | None
    lines: Sequence[ArrayLike] | None
    radius: float | None
    around: bool
    drop: ArrayLike | None
    merge: Sequence[int] | Sequence[Sequence[int]] | None
    inside: ArrayLike | None
    outside: ArrayLike | None
    through: ArrayLike | None


class Settings(TypedDict, total=False):
    """What steers a fit. None stands for the default, and the defaults need no tuning.

    Attributes:
        model: A mesh that takes any shape, or a Fourier series. `shape` and all that follow it
            imply "fourier".
        preset: Weights for one kind of image, and a way to find its objects.
        smoothness: Multiplies the surface's stiffness: 0.01 to 100.
        detail: Multiplies the density of vertices along the surface: 0.25 to 16.
        object: How the objects differ from their surroundings.
        size: The diameter of a typical object, in the unit of the spacing, for a search.
        blur: The width of the Gaussian that smooths the image, in voxels: 0 to 8.
        patience: Multiplies the iterations after which a fit gives up: 0.1 to 100.
        keep: Whether given labels keep every voxel, and are only meshed and measured. Two or more
            seeds in one split it, and other starts take only voxels that are free.
        tuning: For experiments: lines of TOML that override what `pellicle policy` prints.
        shape: The kind of Fourier shape. A sequence has the first axis as time.
        order: The highest harmonic.
        measure: What marks a boundary.
        objective: What is maximised.
        threshold: What the objective "posterior" subtracts, as a share of the typical edge.
        anchoring: Multiplies the pull towards the start: 0 to 100.
        priors: Trained shapes or their files. Each object takes the one that fits best.
    """

    model: Literal["mesh", "fourier"] | None
    preset: Literal["brain", "nuclei", "membranes", "cells", "published"] | None
    smoothness: float | None
    detail: float | None
    object: Literal["bright", "dark"] | None
    size: float | None
    blur: float | None
    patience: float | None
    keep: bool | None
    tuning: Sequence[str] | None
    shape: Shape | None
    order: int | Literal["auto"] | None
    measure: Literal["gradient", "magnitude", "line", "map"] | None
    objective: Literal["normalised", "posterior", "integral"] | None
    threshold: float | None
    anchoring: float | None
    priors: Prior | FilePath | Sequence[Prior | FilePath] | None


class Options(Marks, Settings, total=False):
    """Marks and settings, and `progress`, which hears the share that is done every 50 ms."""

    progress: Callable[[float], object] | None


class FileOptions(Options, total=False):
    """The keywords of `Engine.segment_file`."""

    channel: int | str | None
    stack: Literal["slices", "time"]
    within: FilePath | None
    frame: int | None
    spacing: ArrayLike | None
    start_file: FilePath | None
    mesh_format: Literal["vtp", "ply", "stl", "obj", "geojson", "roi"]
    labels_format: Literal["seg.nrrd", "nii.gz", "tif", "zarr"] | None
    mesh_per_object: bool
    overwrite: bool


def take_marks(options: dict[str, Any], has_other_starts: bool) -> dict[str, Any]:
    """Remove the marks from some keywords, and return them."""
    seeds, boxes, lines = (options.pop(name, None) for name in ("seeds", "boxes", "lines"))
    around = bool(options.pop("around", False))
    has_marks = around or not (seeds is None and boxes is None and lines is None)
    radius = options.pop("radius", None)
    if radius is not None and np.ndim(radius) != 0:
        raise ValueError("one radius serves every seed; give the smallest, or none")
    return {
        "seeds": _listed(as_points, seeds, "seeds"),
        "boxes": _listed(as_boxes, boxes, "boxes"),
        "lines": [] if lines is None else [_listed(as_points, line, "lines") for line in lines],
        "radius": radius,
        "around": around,
        "drop": _labels(options.pop("drop", None), "drop"),
        "merge": _groups(options.pop("merge", None)),
        "inside": _listed(as_points, options.pop("inside", None), "inside"),
        "outside": _listed(as_points, options.pop("outside", None), "outside"),
        "through": _listed(as_points, options.pop("through", None), "through"),
        "search": not (has_marks or has_other_starts),
    }


def as_knobs(settings: Mapping[str, Any]) -> tuple[str, list[Prior]]:
    """Return settings as JSON and priors. The library checks their names and values."""
    given = {name: value for name, value in settings.items() if value is not None}
    priors = as_priors(given.pop("priors", []))
    try:
        return _ENCODER.encode(given), priors
    except (TypeError, ValueError) as cause:
        raise ValueError(f"a setting is a finite number or a name; check {given}") from cause


def as_priors(priors: Prior | FilePath | Sequence[Prior | FilePath]) -> list[Prior]:
    """Return one prior or several as a list, with any files read."""
    several = priors if isinstance(priors, Sequence) and not isinstance(priors, str) else [priors]
    return [prior if isinstance(prior, Prior) else Prior.read(prior) for prior in several]


def as_points(points: ArrayLike, keyword: str) -> NDArray[np.float64]:
    """Return one point or several as rows."""
    array = as_numbers(points, keyword)
    if array.ndim not in (1, 2):
        raise ValueError(f"{keyword} has shape {array.shape}; give a row per point")
    return np.atleast_2d(array) if len(array) else np.empty((0, 0))


def as_boxes(boxes: ArrayLike, keyword: str) -> NDArray[np.float64]:
    """Return one box or several as pairs of corners."""
    array = as_numbers(boxes, keyword)
    match array.shape:
        case (0, *_):
            return np.empty((0, 2, 0))
        case (4 | 6 as numbers,) | (_, 4 | 6 as numbers):
            return array.reshape(-1, 2, numbers // 2)
        case (2, 2 | 3 as axes) | (_, 2, 2 | 3 as axes):
            return array.reshape(-1, 2, axes)
    raise ValueError(f"{keyword} has shape {array.shape}; give two opposite corners for each box")


def _listed(
    convert: Callable[[ArrayLike, str], NDArray[np.float64]], given: ArrayLike | None, keyword: str
) -> Any:
    return [] if given is None else convert(given, keyword).tolist()


def _labels(given: ArrayLike | None, keyword: str) -> list[int]:
    numbers = as_numbers([] if given is None else given, keyword).ravel()
    if not np.all((numbers == numbers.round()) & (numbers > 0) & (numbers < 2**32)):
        raise ValueError(f"{keyword} holds {numbers.tolist()}; give labels, which count from 1")
    return [int(number) for number in numbers]


def _groups(merge: Sequence[Any] | None) -> list[list[int]]:
    if merge is None or len(merge) == 0:
        return []
    return [_labels(group, "merge") for group in (merge if np.ndim(merge[0]) else [merge])]


def _plain(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(type(value))


_ENCODER = json.JSONEncoder(allow_nan=False, default=_plain)
