"""Operations on batches of fields, which are [sample, channel, ...cells].

Points have a channel for each axis, in [z,] y, x order. A value that is the same all over a
sample has one cell along each axis, so that it broadcasts.
"""

import torch
from torch import Tensor
from torch.nn import functional

FAR = 9.0  # beyond every crop, since objects are about one unit in radius


def dot(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(1, keepdim=True)


def length(vectors: Tensor) -> Tensor:
    norm: Tensor = torch.linalg.vector_norm(vectors, dim=1, keepdim=True)
    return norm


def affine(matrix: Tensor, shift: Tensor, points: Tensor) -> Tensor:
    moved = torch.baddbmm(shift.flatten(2), matrix, points.flatten(2))
    return moved.view(*moved.shape[:2], *points.shape[2:])


def main_axis(direction: Tensor) -> Tensor:
    """The unit vector of the axis that lies nearest to a direction."""
    return functional.one_hot(direction.abs().argmax(1), direction.shape[1]).movedim(-1, 1)


def cell_axes(field: Tensor) -> list[int]:
    return list(range(2, field.ndim))


def peak(field: Tensor) -> Tensor:
    """The largest value of each sample."""
    return field.amax(cell_axes(field), keepdim=True)


def point_of_peak(field: Tensor, points: Tensor) -> Tensor:
    """Where each sample has its largest value."""
    count, dims = points.shape[:2]
    index = field.flatten(1).argmax(1)[:, None, None].expand(-1, dims, 1)
    return points.flatten(2).gather(2, index).reshape(count, dims, *[1] * dims)


def bounds(chosen: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
    """The low and the high corner of the box around the chosen points."""
    low = torch.where(chosen, points, FAR).amin(cell_axes(points), keepdim=True)
    return low, peak(torch.where(chosen, points, -FAR))


def coverage(distance: Tensor, edge_width: Tensor) -> Tensor:
    """From a signed distance to 1 inside and 0 outside, with a linear edge between them."""
    return (0.5 - distance / edge_width).clamp(0, 1)


def unit_grid(side: int, dims: int, device: str) -> Tensor:
    """The centres of the cells of a cube from -1 to 1."""
    along = (torch.arange(side, device=device) + 0.5) / side * 2 - 1
    return torch.stack(torch.meshgrid(*[along] * dims, indexing="ij"))[None]


def interpolate(field: Tensor, points: Tensor, padding: str = "border") -> Tensor:
    """Linear samples of a field that reaches from -1 to 1."""
    x_first = points.flip(1).movedim(1, -1)
    return functional.grid_sample(field, x_first, align_corners=False, padding_mode=padding)


def blur(field: Tensor, sigmas: Tensor) -> Tensor:
    """A Gaussian blur, as matrix products because each sample and axis has its own width."""
    count, side = len(field), field.shape[-1]
    along = torch.arange(side, device=field.device)
    apart = along[:, None] - along
    for axis in reversed(range(field.ndim - 2)):
        weights = (-0.5 * (apart / sigmas[:, axis].reshape(-1, 1, 1)) ** 2).exp()
        weights = weights / weights.sum(1, keepdim=True)
        field = (field.reshape(count, -1, side) @ weights).reshape(field.shape).movedim(-1, 2)
    return field
