"""From napari's layers to the arguments of `segment`."""

from typing import Any

import numpy as np
from napari import layers
from numpy.typing import ArrayLike, NDArray

from .._image import Image

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


class Subject:
    """What an image layer shows at a point of the world: its last three axes, or its two."""

    def __init__(self, layer: layers.Image, point: ArrayLike) -> None:
        self.layer = layer
        shape = (layer.data[0] if layer.multiscale else layer.data).shape[: layer.ndim]
        self.axes = 3 if layer.ndim > 2 and shape[-3] > 1 else 2
        self.shape: tuple[int, ...] = shape[-self.axes :]
        indices = np.round(layer.world_to_data(point)).astype(int).clip(0, np.array(shape) - 1)
        self.frame: tuple[int, ...] = tuple(indices[: -self.axes].tolist())

    def image(self) -> Image:
        """Return the voxels, which may have to be read. Colour becomes grey."""
        layer = self.layer
        array = np.asarray((layer.data[0] if layer.multiscale else layer.data)[self.frame])
        return Image(
            array[..., :3] @ _LUMA if layer.rgb else array, np.abs(layer.scale[-self.axes :])
        )

    def indices(self, point: ArrayLike) -> NDArray[np.float64]:
        """Return where a point of the world lies in the array."""
        return np.array(self.layer.world_to_data(point), float)[-self.axes :]

    def placement(self) -> dict[str, Any]:
        """Return the keywords that lay a layer of the array's indices over the image."""
        corners = np.vstack([np.eye(self.axes), np.zeros(self.axes)])
        world = np.array([self.layer.data_to_world((*self.frame, *at)) for at in corners])
        *ends, origin = world[:, -self.axes :]
        affine = np.eye(self.axes + 1)
        affine[:-1] = np.column_stack([*(end - origin for end in ends), origin])
        return {"affine": affine, "units": self.layer.units[-self.axes :]}

    def starts(self, layer: layers.Layer | None) -> dict[str, Any]:
        """Return a layer's points as seeds, its shapes as lines and boxes, or its labels."""
        if layer is None:
            return {}
        if isinstance(layer, layers.Labels):
            data = layer.data[0] if layer.multiscale else layer.data
            is_series = data.ndim == self.layer.ndim
            return {"labels": np.array(data[self.frame] if is_series else data)}
        if isinstance(layer, layers.Points):
            seeds = [self._placed(layer, [point]) for point in layer.data]
            marks = {"seeds": [points[0] for points in seeds if points is not None]}
        else:
            marks = {"lines": [], "boxes": []}
            for vertices, kind in zip(layer.data, layer.shape_type, strict=True):
                if (points := self._placed(layer, vertices)) is None:
                    continue
                if kind in ("line", "path"):
                    marks["lines"].append(points)
                else:
                    marks["boxes"].append(np.array([points.min(axis=0), points.max(axis=0)]))
        if not any(len(some) for some in marks.values()):
            raise ValueError(f"{layer.name} marks nothing in this image; draw in it first")
        return marks

    def _placed(self, layer: layers.Layer, points: Any) -> NDArray[np.float64] | None:
        """Return some points of a layer in the array, or None if they belong to another frame."""
        if layer.ndim < self.axes:
            raise ValueError(f"{layer.name} names no slice; make it anew with the image open")
        world = np.array([layer.data_to_world(point) for point in points])
        if layer.ndim < self.layer.ndim:
            frame = self.layer.data_to_world((*self.frame, *[0] * self.axes))[: -layer.ndim]
            world = np.column_stack([np.tile(frame, (len(world), 1)), world])
        own = np.array([self.layer.world_to_data(point) for point in world], float)
        is_in_frame = np.array_equal(own[0, : -self.axes].round(), self.frame)
        return own[:, -self.axes :] if is_in_frame else None
