"""Segmenting arrays and files."""

import os
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple, Unpack

from numpy.typing import ArrayLike

from . import _native
from ._arrays import as_labels, as_voxels
from ._image import FilePath, Image, as_channel, as_image, as_spacing, to_geometry
from ._options import FileOptions, Options, as_knobs, take_marks
from ._result import Result, from_fields
from ._tracks import Tracks

_MAX_THREADS = 1024


class Device(NamedTuple):
    """A GPU, or a program that stands in for one."""

    name: str
    kind: str
    backend: str
    driver: str


def devices() -> list[Device]:
    """Return the GPUs that can run the kernels, best first."""
    return [Device(*fields) for fields in _native.devices()]


class Engine:
    """Segments images on one device, and holds its compiled kernels. Threads may share it.

    Args:
        device: "auto", "cpu", "gpu", or part of a name that `devices` lists.
        threads: The number of CPU threads; by default one per core. It does not change a result.
    """

    def __init__(self, device: str = "auto", threads: int | None = None) -> None:
        if threads is not None and not 1 <= threads <= _MAX_THREADS:
            raise ValueError(f"threads is {threads}; give 1 to {_MAX_THREADS}, or None")
        self._arguments = (device, threads)
        self._native = _native.Engine(device, threads)

    def __repr__(self) -> str:
        return f"Engine{self._arguments}"

    def __reduce__(self) -> tuple[Any, ...]:
        """An engine that is sent to another process becomes that process's shared one."""
        return shared_engine, self._arguments

    def segment(
        self,
        image: Image | ArrayLike,
        *,
        spacing: ArrayLike | None = None,
        labels: Image | ArrayLike | None = None,
        within: Image | ArrayLike | None = None,
        channels: Iterable[Image | ArrayLike] = (),
        **options: Unpack[Options],
    ) -> Result:
        """Fit a surface to each object of a picture or a volume.

        With no marks and no labels, the objects that the preset names are searched for. The GIL
        is released meanwhile, and no other thread may write to the arrays.

        Args:
            image: A 2D or 3D array of real numbers, or an `Image`. NaN is missing data.
            spacing: The voxel size along each array axis, in place of the image's.
            labels: A label image or mask of the same shape. Its objects keep their numbers.
            within: A mask of the same shape, to which a search is confined.
            channels: Images of the same shape to measure, as `mean_intensity_0` and so on.
            **options: `Marks`, such as seeds and boxes; `Settings`, such as preset and model;
                and `progress`, which is called with the share that is done every 50 ms.
        """
        image, rest = as_image(image, spacing), dict[str, Any](options)
        marks, progress = take_marks(rest, labels is not None), rest.pop("progress", None)
        voxels, geometry, knobs = as_voxels(image.array), to_geometry(image), as_knobs(rest)
        arrays = _arrays(labels, within, channels)
        return from_fields(self._native.segment(voxels, geometry, marks, arrays, knobs, progress))

    def track(
        self,
        frames: Iterable[Image | ArrayLike],
        *,
        spacing: ArrayLike | None = None,
        labels: Image | ArrayLike | None = None,
        within: Image | ArrayLike | None = None,
        **options: Unpack[Options],
    ) -> Tracks:
        """Follow objects through time, as `pellicle segment --track` does.

        Args:
            frames: Images of one shape, or an array whose first axis is time.
            spacing: The voxel size along each axis of a frame.
            labels: The objects of the first frame.
            within: A mask, to which the search in each frame is confined.
            **options: As for `segment`. Marks serve the first frame, and `progress` hears of each.
        """
        rest = dict[str, Any](options)
        marks, progress = take_marks(rest, labels is not None), rest.pop("progress", None)
        images = (as_image(frame, spacing) for frame in frames)
        voxels = ((as_voxels(image.array), to_geometry(image)) for image in images)
        results = self._native.track(
            voxels, marks, _arrays(labels, within, ()), as_knobs(rest), progress
        )
        if not results:
            raise ValueError("there is no frame to track; give at least one")
        return Tracks([from_fields(fields) for fields in results])

    def segment_file(
        self, path: FilePath, output: FilePath | None = None, **options: Unpack[FileOptions]
    ) -> Result:
        """Segment an image file as `pellicle segment` does.

        Args:
            path: An image file, or a folder of slices.
            output: A folder for the labels, surfaces, table, preview and record.
            **options: Marks, settings, `spacing` and `progress`, as for `segment` and in the order
                of the array that `read` gives. Also `channel`, by number or name; `frame`; `stack`;
                `start_file`, which holds labels, meshes, a table or markups; `within`, a file with
                a mask; `labels_format`; `mesh_format`; `mesh_per_object`; and `overwrite`.
        """
        rest = dict[str, Any](options)
        if (stack := rest.pop("stack", "slices")) not in ("slices", "time"):
            raise ValueError(f'stack is {stack!r}; give "slices" or "time"')
        files = {name: rest.pop(name, None) for name in ("frame", "start_file", "within")} | {
            "channel": as_channel(rest.pop("channel", None)),
            "stack_is_time": stack == "time",
            "path": path,
            "output": output,
            "spacing": as_spacing(rest.pop("spacing", None)),
            "mesh_format": rest.pop("mesh_format", "vtp"),
            "labels_format": rest.pop("labels_format", None),
            "mesh_per_object": rest.pop("mesh_per_object", False),
            "overwrite": rest.pop("overwrite", False),
        }
        marks = take_marks(rest, files["start_file"] is not None)
        progress = rest.pop("progress", None)
        return from_fields(self._native.segment_file(files, marks, as_knobs(rest), progress))


def segment(
    image: Image | ArrayLike,
    *,
    spacing: ArrayLike | None = None,
    labels: Image | ArrayLike | None = None,
    within: Image | ArrayLike | None = None,
    channels: Iterable[Image | ArrayLike] = (),
    device: str = "auto",
    threads: int | None = None,
    **options: Unpack[Options],
) -> Result:
    """Fit a surface to each object of a picture or a volume. Coordinates are in array order.

        segment(volume, spacing=(2.0, 0.5, 0.5), seeds=[(12, 80, 95)])
        segment(picture, boxes=[(10, 20, 60, 90)], model="fourier")
        segment(volume, labels=rough_labels)
        segment(volume, labels=good_labels, keep=True)
        segment(picture, preset="nuclei")

    This is `Engine.segment`, which gives the arguments, on an engine that the process keeps.
    """
    return shared_engine(device, threads).segment(
        image, spacing=spacing, labels=labels, within=within, channels=channels, **options
    )


def track(
    frames: Iterable[Image | ArrayLike],
    *,
    spacing: ArrayLike | None = None,
    labels: Image | ArrayLike | None = None,
    within: Image | ArrayLike | None = None,
    device: str = "auto",
    threads: int | None = None,
    **options: Unpack[Options],
) -> Tracks:
    """Follow objects through time. Nuclei that divide or arrive get new labels.

        track(movie, preset="nuclei").table["parent"]

    This is `Engine.track`, which gives the arguments, on an engine that the process keeps.
    """
    return shared_engine(device, threads).track(
        frames, spacing=spacing, labels=labels, within=within, **options
    )


def segment_file(
    path: FilePath,
    output: FilePath | None = None,
    *,
    device: str = "auto",
    threads: int | None = None,
    **options: Unpack[FileOptions],
) -> Result:
    """Segment an image file, and write the command line's outputs to a folder if one is named.

    This is `Engine.segment_file`, which gives the arguments, on an engine that the process keeps.
    """
    return shared_engine(device, threads).segment_file(path, output, **options)


def shared_engine(device: str, threads: int | None) -> Engine:
    """Return this process's engine for a device. A forked child must not use its parent's GPU."""
    return _engine_of(os.getpid(), device, threads)


def _arrays(
    labels: Image | ArrayLike | None,
    within: Image | ArrayLike | None,
    channels: Iterable[Image | ArrayLike],
) -> dict[str, Any]:
    masks = {"labels": labels, "within": within}
    arrays = {
        name: None if mask is None else as_labels(as_image(mask).array)
        for name, mask in masks.items()
    }
    return {**arrays, "channels": [as_voxels(as_image(channel).array) for channel in channels]}


@cache
def _engine_of(_process: int, device: str, threads: int | None) -> Engine:
    return Engine(device, threads)
