"""A start as a user would draw it, errors included, in the channels of a crop."""

from dataclasses import dataclass

import torch
from torch import Tensor

from channels import MARGIN, SIDE, spot, views
from draws import Draws
from fields import FAR, bounds, coverage, dot, length, main_axis, peak, point_of_peak
from framing import Crop, Start
from shapes import Capsule, Ellipsoid, unless


@dataclass(frozen=True)
class Subject:
    """The object and its image, on the cells of a crop."""

    image: Tensor
    seen: Tensor  # 1 within the image, and 0 beyond its border
    distance: Tensor  # signed, from the object's outline
    truth: Tensor  # the share of each cell that is object and seen
    warped_points: Tensor
    greatest_depth: Tensor


@dataclass(frozen=True)
class Prompter:
    """Draws every kind of start for every sample, and keeps each sample's own kind."""

    draw: Draws
    start: Start
    crop: Crop
    subject: Subject

    def channels(self) -> Tensor:
        start, crop, seen = self.start, self.crop, self.subject.seen
        mask_distance = self._flawed_mask()
        mask = coverage(mask_distance, crop.cell) * seen
        mask = mask * (start.is_rough_mask + start.is_correction)

        inside, outside = self._corrections(mask_distance)
        outside = outside.maximum(self._marks_in_neighbours())
        slice_box, diameter = self._in_one_slice()
        inside = inside.maximum(self._mark(start.anchor) * start.is_seed)
        inside = inside.maximum(diameter * start.is_diameter)

        whole_box = (crop.unit_points.abs() < 1 / MARGIN).all(1, keepdim=True)
        box = start.is_box * whole_box + start.is_slice_box * slice_box
        from_anchor = length(crop.points - start.anchor)
        ball = (start.radius > 0) * coverage(from_anchor - start.radius, crop.cell)

        # The cells that the start itself says are most likely the object's.
        middle = length(crop.unit_points) < 0.45
        near_anchor = from_anchor < torch.maximum(start.radius, 2 * crop.cell)
        core = start.is_box * middle + mask + start.is_partial * near_anchor
        image_views = views(self.subject.image, core * seen + 1e-6)
        return torch.cat([image_views, 1 - seen, box, mask, ball, inside, outside], 1)

    def _mark(self, point: Tensor) -> Tensor:
        return spot(length(self.crop.points - point) / self.crop.cell)

    def _flawed_mask(self) -> Tensor:
        """The distance from a bent truth. One to be corrected is bent less, but has blunders."""
        draw, start, crop, subject = self.draw, self.start, self.crop, self.subject
        bend = draw.noise(4, draw.dims) + draw.noise(9, draw.dims) * draw.uniform(0, 0.6)
        much, little = draw.log_uniform(0.04, 0.45), draw.log_uniform(0.01, 0.15)
        bend = bend * subject.greatest_depth * torch.lerp(much, little, start.is_correction)
        mask = crop.sample(subject.distance, crop.points + bend)
        mask = mask + draw.normal() * 0.03 * draw.chance(0.5) * start.is_rough_mask
        for _ in range(2):
            on_outline = -subject.distance.abs() + 0.1 * torch.rand_like(subject.distance)
            centre = point_of_peak(on_outline, crop.points)
            shape = Ellipsoid(draw, centre, draw.uniform(0.25, 0.9), squeeze=1.6)
            present = torch.maximum(start.is_correction * draw.chance(0.8), draw.chance(0.06))
            blunder = shape(subject.warped_points) + unless(present)
            is_leak = draw.chance(0.5) > 0
            mask = torch.where(is_leak, mask.minimum(blunder), mask.maximum(-blunder))
        return mask

    def _corrections(self, mask_distance: Tensor) -> tuple[Tensor, Tensor]:
        """Inside and outside marks, from up to three clicks deep in the mask's errors."""
        draw, crop, distance = self.draw, self.crop, self.subject.distance
        missed, leaked = mask_distance.minimum(-distance), distance.minimum(-mask_distance)
        error = torch.maximum(missed, leaked).clamp(min=0) * self.subject.seen
        inside, outside = torch.zeros_like(distance), torch.zeros_like(distance)
        for share in (1.0, 0.55, 0.35):
            point = point_of_peak(error * (0.4 + torch.rand_like(error)), crop.points)
            click = self._mark(point) * self.start.is_correction * draw.chance(share)
            click = click * (peak(error) > 0.02)
            is_inside = (crop.sample(distance, point) < 0).float()
            inside = inside.maximum(click * is_inside)
            outside = outside.maximum(click * (1 - is_inside))
            # The next click goes elsewhere.
            error = error * (length(crop.points - point) > draw.uniform(0.3, 0.9))
        return inside, outside

    def _marks_in_neighbours(self) -> Tensor:
        """Outside marks, as the starts of other objects would give."""
        draw, crop, distance = self.draw, self.crop, self.subject.distance
        has_marks = draw.chance(0.2)
        nearby = (distance > 0.25) * (distance < 1)
        marks = torch.zeros_like(distance)
        for _ in range(3):
            point = point_of_peak(nearby * torch.rand_like(distance), crop.points)
            is_outside = crop.sample(distance, point) > 0.1
            marks = marks.maximum(self._mark(point) * has_marks * draw.chance(0.7) * is_outside)
        return marks

    def _in_one_slice(self) -> tuple[Tensor, Tensor]:
        """A box and a diameter in a slice through the anchor. In 2D that is the whole crop."""
        draw, crop = self.draw, self.crop
        normal = main_axis(draw.direction()).float() * (draw.dims == 3)
        cells_away = (crop.points - self.start.anchor).abs() / crop.span * SIDE[draw.dims] / 2
        slab = (1.25 - dot(cells_away, normal)).clamp(0, 1)
        section = (slab > 0.5) & (self.subject.truth > 0.5)
        return self._box_around(section, normal) * slab, self._diameter_of(section)

    def _box_around(self, section: Tensor, normal: Tensor) -> Tensor:
        """A box that fits roughly, and has no end along `normal`."""
        draw, points = self.draw, self.crop.points
        low, high = bounds(section, points)

        def margin() -> Tensor:
            slack = (high - low) * draw.uniform(-0.08, 0.12, draw.dims)
            return slack + self.crop.cell / 2 + FAR * normal

        return ((points > low - margin()) & (points < high + margin())).all(1, keepdim=True)

    def _diameter_of(self, section: Tensor) -> Tensor:
        """A line from the point farthest from the anchor to the point farthest from that."""
        points, cell = self.crop.points, self.crop.cell
        first = point_of_peak(section * length(points - self.start.anchor), points)
        last = point_of_peak(section * length(points - first), points) + 1e-3  # never the same
        no_radius = torch.zeros_like(cell)
        return spot(Capsule(first, last, no_radius, no_radius)(points) / cell * 1.5)
