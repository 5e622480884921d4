"""Made-up objects of about one unit in radius, as rough signed distances: negative inside."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

import torch
from torch import Tensor

from draws import Draws
from fields import FAR, affine, dot, interpolate, length, main_axis

EXTENT = 2.0  # objects lie within this distance of the origin, along each axis

Distance = Callable[[Tensor], Tensor]


def unless(present: Tensor) -> Tensor:
    """Added to a distance, removes its shape from the samples where `present` is 0."""
    return FAR * (1 - present)


def smooth_union(a: Tensor, b: Tensor, softness: Tensor | float) -> Tensor:
    return -softness * torch.logaddexp(-a / softness, -b / softness)


def smooth_difference(kept: Tensor, removed: Tensor, softness: Tensor) -> Tensor:
    return -smooth_union(-kept, removed, softness)


def sometimes(shape: Distance, present: Tensor) -> Distance:
    removal = unless(present)

    def distance(points: Tensor) -> Tensor:
        return shape(points) + removal

    return distance


class Ellipsoid:
    """A ball, squeezed along two random directions by up to `squeeze` times."""

    def __init__(self, draw: Draws, centre: Tensor, radius: Tensor, squeeze: float) -> None:
        def one_squeeze() -> Tensor:
            along = draw.direction().flatten(2)
            return along @ along.mT * (draw.log_uniform(1, squeeze).flatten(2) - 1)

        self.matrix = torch.eye(draw.dims, device=draw.device) + (one_squeeze() + one_squeeze())
        self.shift = -self.matrix @ centre.flatten(2)
        self.radius = radius

    def __call__(self, points: Tensor) -> Tensor:
        return length(affine(self.matrix, self.shift, points)) - self.radius


@dataclass(frozen=True)
class Capsule:
    start: Tensor
    end: Tensor
    start_radius: Tensor
    end_radius: Tensor

    def __call__(self, points: Tensor) -> Tensor:
        offset, span = points - self.start, self.end - self.start
        share = (dot(offset, span) / dot(span, span)).clamp(0, 1)
        radius = torch.lerp(self.start_radius, self.end_radius, share)
        return length(torch.addcmul(offset, share, -span)) - radius


@dataclass(frozen=True)
class HalfSpace:
    """All that lies beyond `height` along `normal`."""

    normal: Tensor
    height: Tensor

    def __call__(self, points: Tensor) -> Tensor:
        return -affine(self.normal.flatten(2).mT, -self.height, points)


class Tube:
    """A bent tube of varying width, which may have branches."""

    def __init__(self, draw: Draws) -> None:
        # Vessels, bones and cords often run along an axis of their scan.
        along = draw.direction()
        upright = main_axis(along) + 0.08 * draw.normal(draw.dims)
        along = torch.lerp(along, upright, draw.chance(0.4))
        radius = draw.log_uniform(0.07, 0.45)
        bend = draw.direction() * draw.log_uniform(0.03, 1.0)
        knots = [
            along * t * draw.uniform(0.8, 1.2) + bend * (t * t - 0.5) for t in (-1, -0.4, 0.4, 1)
        ]
        radii = [radius * draw.log_uniform(0.7, 1.3) for _ in knots]
        self.trunk = [
            Capsule(*ends, *end_radii)
            for ends, end_radii in zip(pairwise(knots), pairwise(radii), strict=True)
        ]
        branching = draw.chance(0.4)
        self.branches: list[Distance] = []
        for fork in (knots[1], knots[2], knots[2]):
            branch = Capsule(fork, draw.direction() * 1.1, radius * 0.75, radius * 0.45)
            self.branches.append(sometimes(branch, branching * draw.chance(0.7)))

    def __call__(self, points: Tensor) -> Tensor:
        distance = reduce(torch.minimum, (piece(points) for piece in self.trunk))
        for branch in self.branches:
            distance = smooth_union(distance, branch(points), 0.03)
        return distance


class Shape:
    """A tube, or a blob that may have lobes, flats, a bite, a hollow or a twin."""

    def __init__(self, draw: Draws) -> None:
        def off_centre(
            offsets: tuple[float, float], radii: tuple[float, float], squeeze: float
        ) -> Ellipsoid:
            centre = draw.direction() * draw.uniform(*offsets)
            return Ellipsoid(draw, centre, draw.uniform(*radii), squeeze)

        self.body = Ellipsoid(draw, draw.origin(), draw.uniform(0.85, 1.15), squeeze=1.9)
        self.softness = draw.log_uniform(0.02, 0.2)
        lobed, flattened, bitten = draw.chance(0.45), draw.chance(0.3), draw.chance(0.25)
        self.is_hollow = draw.chance(0.03)
        self.is_tube = draw.chance(0.22)
        self.lobes: list[Distance] = []
        for _ in range(3):
            lobe = off_centre(offsets=(0.4, 0.9), radii=(0.25, 0.7), squeeze=2.4)
            self.lobes.append(sometimes(lobe, lobed * draw.chance(0.65)))
        self.flats: list[Distance] = []
        for _ in range(4):
            normal, height = draw.direction(), draw.uniform(0.35, 0.8)
            self.flats.append(HalfSpace(normal, height + unless(flattened * draw.chance(0.8))))
        bite = off_centre(offsets=(0.4, 1.3), radii=(0.4, 1.0), squeeze=1.4)
        self.bite = sometimes(bite, bitten)
        self.shell_width = draw.uniform(0.15, 0.4)
        twin = off_centre(offsets=(0.9, 1.3), radii=(0.4, 0.7), squeeze=1.6)
        self.twin = sometimes(twin, draw.chance(0.04))
        self.tube = Tube(draw)

    def __call__(self, points: Tensor) -> Tensor:
        return torch.where(self.is_tube > 0, self.tube(points), self._blob(points))

    def _blob(self, points: Tensor) -> Tensor:
        distance = self.body(points)
        for lobe in self.lobes:
            distance = smooth_union(distance, lobe(points), self.softness)
        for flat in self.flats:
            distance = smooth_difference(distance, flat(points), self.softness / 2)
        distance = torch.maximum(distance, -distance - self.shell_width - unless(self.is_hollow))
        distance = smooth_difference(distance, self.bite(points), self.softness / 2)
        return torch.minimum(distance, self.twin(points))


class Warp:
    """A smooth displacement of space, so that no outline is exactly a formula's."""

    def __init__(self, draw: Draws) -> None:
        self.coarse = draw.noise(4, draw.dims, side=16) * draw.log_uniform(0.02, 0.2)
        self.fine = draw.noise(10, draw.dims, side=32) * draw.log_uniform(0.004, 0.06)

    def __call__(self, points: Tensor) -> Tensor:
        where = points / (2 * EXTENT) * 1.3
        coarse = interpolate(self.coarse, where, "reflection")
        fine = interpolate(self.fine, where, "reflection")
        return points + (coarse + fine)
