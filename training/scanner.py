"""Tissues as a scanner or a microscope shows them."""

import torch
from torch import Tensor

from draws import Draws
from fields import blur, cell_axes


def scan(draw: Draws, image: Tensor, roughness: Tensor | float, blurriness: float = 1.0) -> Tensor:
    """Adds artefacts of the optics, blur, grain that grows with `roughness`, and uneven light."""
    image = with_halo(draw, image)
    if draw.dims == 2:
        image = in_relief(draw, image)
    sigmas = draw.log_uniform(0.3, 1.3 if draw.dims == 3 else 2) * blurriness
    # Thick slices blur some axes more than others.
    sigmas = sigmas * (1 + draw.chance(0.2, draw.dims) * draw.uniform(0, 2.5, draw.dims))
    grain = blur(torch.randn_like(image), sigmas * draw.uniform(0.3, 1))
    grain = grain / grain.std(cell_axes(grain), keepdim=True)
    grain = grain * draw.log_uniform(0.005, 0.3) * roughness**0.5
    lighting = draw.noise(3) * draw.log_uniform(0.01, 0.25)
    return blur(image, sigmas) + grain + lighting


def with_halo(draw: Draws, image: Tensor) -> Tensor:
    """Some samples, as phase contrast shows them."""
    surroundings = blur(image, draw.uniform(2, 4, draw.dims))
    return image - surroundings * draw.chance(0.1) * draw.uniform(0.5, 1)


def in_relief(draw: Draws, image: Tensor) -> Tensor:
    """Some 2D samples, as interference contrast shows them."""
    light = draw.direction()
    slope_y, slope_x = (image.roll(1, axis) - image.roll(-1, axis) for axis in cell_axes(image))
    relief = slope_y * light[:, :1] + slope_x * light[:, 1:]
    return torch.lerp(image, relief * 1.5, draw.chance(0.06) * draw.uniform(0.6, 1))
