"""What the network is shown. The engine must draw its crops the same way."""

import torch
from torch import Tensor

CHANNELS = 8
VIEWS = 2  # the first channels, which show the image
SIDE = {2: 64, 3: 32}  # cells along a crop, by its number of dimensions
MARGIN = 1.5  # a crop's size over its box's


def views(image: Tensor, core: Tensor) -> Tensor:
    """The crop by its own range, and close up around the tissue under the weights `core`.

    Neither view depends on the image's gain or offset.
    """
    axes = list(range(2, image.ndim))

    def mean(value: Tensor, weight: Tensor) -> Tensor:
        return (value * weight).sum(axes, keepdim=True) / weight.sum(axes, keepdim=True)

    # The core may stray into other tissues, so its outliers count for less.
    offset = image - mean(image, core)
    weight = core / (1 + (offset / (mean(offset.abs(), core) + 1e-6)) ** 2)
    offset = image - mean(image, weight)
    wide = offset.abs().mean(axes, keepdim=True) + 1e-6
    close = 2 * mean(offset.abs(), weight) + 0.05 * wide
    return torch.cat([torch.asinh(offset / wide), 0.6 * torch.asinh(offset / close)], 1)


def spot(distance_in_cells: Tensor) -> Tensor:
    """A mark, as it fades with the distance from it."""
    return (-((distance_in_cells / 1.5) ** 2)).exp()
