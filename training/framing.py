"""Where the image ends, what kind of start a user gives, and the crop that follows from it."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from channels import MARGIN, SIDE
from draws import Draws
from fields import FAR, bounds, interpolate, peak, point_of_peak, unit_grid
from shapes import EXTENT, Distance, Warp

SURVEY_SIDE = {2: 64, 3: 24}
# The running shares of boxes, boxes on one slice, diameters, rough masks and corrections.
# The rest are seeds.
START_SHARES = {2: (0.27, 0.27, 0.31, 0.53, 0.66), 3: (0.27, 0.34, 0.38, 0.53, 0.66)}


class Survey:
    """The whole object on a coarse grid, within an image that may end near it or cut it."""

    def __init__(self, draw: Draws, shape: Distance, warp: Warp) -> None:
        side = SURVEY_SIDE[draw.dims]
        grid = unit_grid(side, draw.dims, draw.device) * EXTENT
        self.points = grid.expand(draw.count, *grid.shape[1:])
        self.step = 2 * EXTENT / side
        depth = -shape(warp(self.points))
        self.swell = (0.12 - peak(depth)).clamp(min=0)  # so that no object is empty
        depth = depth + self.swell

        self.image_low, self.image_high = self._image_corners(draw, depth)
        from_faces = torch.minimum(self.points - self.image_low, self.image_high - self.points)
        self.depth = torch.minimum(depth, from_faces.amin(1, keepdim=True))
        self.greatest_depth = peak(self.depth)
        self.low, self.high = self._object_corners(self.depth)

    def _object_corners(self, depth: Tensor) -> tuple[Tensor, Tensor]:
        low, high = bounds(depth > -0.3 * self.step, self.points)
        return low - 0.2 * self.step, high + 0.2 * self.step

    def _image_corners(self, draw: Draws, depth: Tensor) -> tuple[Tensor, Tensor]:
        """Most faces are far away, and none cuts off the object's deepest point."""
        dims = draw.dims
        low, high = self._object_corners(depth)
        deepest = point_of_peak(depth, self.points)
        near_share = 0.06 + 0.6 * draw.chance(0.3 if dims == 3 else 0.12)

        is_near = draw.uniform(0, 1, dims) < near_share
        face = low + (high - low) * draw.uniform(-0.2, 0.25, dims)
        image_low = torch.where(is_near, torch.minimum(face, deepest - 0.25), -FAR)

        is_near = draw.uniform(0, 1, dims) < near_share
        face = high - (high - low) * draw.uniform(-0.2, 0.25, dims)
        image_high = torch.where(is_near, torch.maximum(face, deepest + 0.25), FAR)
        return image_low, image_high


class Start:
    """What the user gives. In each sample, one of the six kinds is 1 and the others are 0."""

    def __init__(self, draw: Draws, survey: Survey) -> None:
        shares = torch.tensor(START_SHARES[draw.dims], device=draw.device)
        kind = functional.one_hot(torch.bucketize(draw.uniform(0, 1), shares), len(shares) + 1)
        (
            self.is_box,
            self.is_slice_box,
            self.is_diameter,
            self.is_rough_mask,
            self.is_correction,
            self.is_seed,
        ) = kind.float().unbind(-1)
        # These do not tell how far the object reaches along every axis.
        self.is_partial = self.is_seed + self.is_slice_box + self.is_diameter
        self.anchor, self.radius = self._anchor_and_radius(draw, survey)

    def _anchor_and_radius(self, draw: Draws, survey: Survey) -> tuple[Tensor, Tensor]:
        """A bare click lands anywhere well inside. Other starts lie around the deepest point."""
        depth, greatest = survey.depth, survey.greatest_depth
        has_radius = self.is_seed * (1 - draw.chance(0.45))
        is_bare_click = self.is_seed - has_radius
        well_inside = (depth > 0.25 * greatest) * torch.rand_like(depth)
        central = depth + 0.3 * greatest * torch.rand_like(depth) * (1 - self.is_seed)
        anchor = point_of_peak(torch.where(is_bare_click > 0, well_inside, central), survey.points)
        anchor = anchor + draw.direction() * greatest * 0.2 * has_radius
        return anchor, greatest * draw.uniform(0.4, 0.8) * has_radius


@dataclass(frozen=True)
class Crop:
    """The cells that the network sees, which reach `span` from `centre` along each axis."""

    centre: Tensor
    span: Tensor
    unit_points: Tensor  # the cells' centres, from -1 to 1
    points: Tensor
    cell: Tensor  # the mean side of a cell

    def sample(self, field: Tensor, points: Tensor) -> Tensor:
        """A field on this crop's cells, at other points."""
        return interpolate(field, (points - self.centre) / self.span)


def draw_crop(draw: Draws, survey: Survey, start: Start) -> Crop:
    """Around a box that fits the object roughly, or around the anchor at a guessed scale."""
    dims, side = draw.dims, SIDE[draw.dims]
    slack = (survey.high - survey.low) * (0.12 + 0.15 * start.is_partial)
    low = torch.maximum(survey.low + slack * draw.uniform(-1, 1, dims), survey.image_low)
    high = torch.minimum(survey.high + slack * draw.uniform(-1, 1, dims), survey.image_high)
    half = (high - low).clamp(min=0.1) / 2
    # Only a user's own box may make a crop very thin.
    span = MARGIN * torch.maximum(half, half.amax(1, keepdim=True) * 0.3 * (1 - start.is_box))

    is_first_look = start.is_partial * draw.chance(0.45)  # before the object's size is known
    centre = torch.lerp((low + high) / 2, start.anchor, is_first_look)
    span = torch.lerp(span, draw.log_uniform(0.6, 3.0).expand_as(span), is_first_look)

    unit_points = unit_grid(side, dims, draw.device)
    cell = span.mean(1, keepdim=True) * 2 / side
    return Crop(centre, span, unit_points, centre + unit_points * span, cell)
