"""Images for napari: scans that it cannot read itself, and a sample."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from .._image import read
from .._result import Layer


def reader_of(path: str | list[str]) -> Callable[[str], list[Layer]] | None:
    """Return the reader of one file. A stack of several is left to napari."""
    return _read_layers if isinstance(path, str) else None


def _read_layers(path: str) -> list[Layer]:
    image = read(path)
    return [(image.array, {"name": Path(path).name, "scale": image.spacing}, "image")]


def nuclei() -> list[Layer]:
    """Return a noisy picture of 48 nuclei of uneven size and brightness."""
    random = np.random.default_rng(0)
    rows, columns = np.ogrid[:300, :400]
    picture = random.normal(30, 8, (300, 400))
    for place in np.ndindex(6, 8):
        row, column = 50 * np.array(place) + random.uniform(18, 32, 2)
        height, width = random.uniform(10, 16, 2)
        is_inside = np.hypot((rows - row) / height, (columns - column) / width) < 1
        picture[is_inside] += random.uniform(50, 160)
    return [(picture.clip(0, 255).astype(np.uint8), {"name": "nuclei"}, "image")]
