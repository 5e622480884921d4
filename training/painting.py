"""Tissues around and in a made-up object, whose own level is about 0."""

import torch
from torch import Tensor

from channels import SIDE
from draws import Draws
from fields import coverage
from scanner import scan
from shapes import Capsule, Ellipsoid, unless

NEIGHBOURS = 10
LARGE_NEIGHBOURS = range(3)
TUBULAR_NEIGHBOUR = 5
BITING_NEIGHBOUR = 6
SLENDER_NEIGHBOURS = range(7, NEIGHBOURS)
BITE_REACH = 5  # an object without a bite has one that lies farther away than this


class Painter:
    """Paints from the back to the front, each layer over the ones before.

    `distance` is the object's at `points`, and `cell` is the side of a cell. A real `ground`
    takes the place of the made-up one.
    """

    def __init__(
        self, draw: Draws, points: Tensor, distance: Tensor, cell: Tensor, ground: Tensor | None
    ) -> None:
        self.draw, self.points, self.distance, self.cell = draw, points, distance, cell
        # Most objects are brighter or darker than most of what surrounds them.
        self.contrast = draw.sign() * draw.uniform(0, 1.5) * draw.chance(0.75)
        self.image = self._made_up_ground()
        if ground is not None:
            self.image = ground * draw.log_uniform(0.3, 1.5) * draw.sign() + self.contrast
        # The strength of texture and grain, which is 1 in the object.
        self.roughness = draw.log_uniform(0.4, 2.5).expand_as(distance)
        self.walls = torch.zeros_like(distance)
        self.wall_width = draw.log_uniform(0.03, 0.12)
        rarity = 1 if ground is None else 0.3  # real ground brings its own neighbours
        self.is_busy = draw.chance(0.75 * rarity)
        # In a crowd, the neighbours look like the object, as cells in a tissue do.
        self.is_crowd = draw.chance(0.2 * rarity)

    def paint(self, bite: Tensor) -> Tensor:
        """The finished image. `bite` is the distance from what was bitten out of the object."""
        self._add_neighbours(bite)
        self._add_streaks_and_specks()
        self._add_coats()
        object_share = self._add_object()
        self._add_walls(object_share)
        self._add_texture()
        return scan(self.draw, self.image, self.roughness)

    def _cover(self, distance: Tensor) -> Tensor:
        return coverage(distance, self.cell)

    def _level(self) -> Tensor:
        """The intensity of another tissue."""
        draw = self.draw
        return draw.normal() * draw.log_uniform(0.25, 1.5) + self.contrast * draw.chance(0.7)

    def _made_up_ground(self) -> Tensor:
        draw = self.draw
        image = torch.where(self.contrast.abs() > 0.3, self.contrast, self._level())
        image = image.expand_as(self.distance)
        is_cluttered = draw.chance(0.7 if draw.dims == 3 else 0.4)
        seam_level = self._level()
        # The finer a patchwork, the rarer it is and the less it covers.
        for knots, share, reach in ((4, 0.8, 3.0), (6, 0.5, 0.5), (9, 0.35, 0.0)):
            patchwork = self._patchwork(knots, seam_level)
            region = self._cover(draw.uniform(0, 1) - reach - draw.noise(4))
            image = torch.lerp(image, patchwork, region * is_cluttered * draw.chance(share))
        return image

    def _patchwork(self, knots: int, seam_level: Tensor) -> Tensor:
        """Each cell takes the tissue whose noise is highest. Seams lie where two nearly tie."""
        draw, tissues = self.draw, 4
        heights, winners = draw.noise(knots, tissues).topk(2, dim=1)
        levels = draw.normal(tissues) * draw.log_uniform(0.2, 1.5)
        levels = levels * (1 + draw.chance(0.06, tissues) * draw.log_uniform(2, 10))
        levels = levels + self.contrast * draw.chance(0.5)
        patches = levels.expand(-1, -1, *self.distance.shape[2:]).gather(1, winners[:, :1])
        lead = (heights[:, :1] - heights[:, 1:]) / knots
        seams = self._cover(lead - draw.log_uniform(0.02, 0.15)) * draw.chance(0.4)
        return torch.lerp(patches, seam_level, seams)

    def _add_neighbours(self, bite: Tensor) -> None:
        draw, is_crowd = self.draw, self.is_crowd
        # Packed neighbours give way to the object, and leave a gap. Others run on beneath it.
        is_packed = torch.maximum(is_crowd, draw.chance(0.4))
        for index in range(NEIGHBOURS):
            other = self._neighbour(index, bite)
            present = torch.maximum(self.is_busy * draw.chance(0.7), is_crowd * draw.chance(0.85))
            gap = draw.log_uniform(0.01, 0.2) - unless(is_packed)
            other = torch.maximum(other + unless(present), gap - self.distance)
            share = self._cover(other)

            unlike = self._level() * (1 + draw.chance(0.08) * draw.log_uniform(2, 12))
            alike = draw.normal() * 0.2
            level = torch.lerp(unlike, alike, torch.maximum(is_crowd, draw.chance(0.15)))
            roughness = torch.where(is_crowd > 0, 1.0, draw.log_uniform(0.4, 2.5))
            self.image = torch.lerp(self.image, level, share)
            self.roughness = torch.lerp(self.roughness, roughness, share)
            self.walls = torch.maximum(self.walls * (1 - share), self._wall(other))

    def _neighbour(self, index: int, bite: Tensor) -> Tensor:
        """The distance from one neighbour."""
        draw = self.draw
        radii = (0.8, 3.0) if index in LARGE_NEIGHBOURS else (0.25, 1.2)
        radius = torch.lerp(draw.log_uniform(*radii), draw.uniform(0.7, 1.1), self.is_crowd)
        centre = draw.direction() * (radius * draw.uniform(0.6, 1.1) + draw.uniform(0.2, 1.3))
        squeeze = 4 if index in SLENDER_NEIGHBOURS else 1.7
        distance = Ellipsoid(draw, centre, radius, squeeze)(self.points)
        if index == TUBULAR_NEIGHBOUR:
            is_tube = draw.chance(0.5) > 0
            start, end = draw.direction() * 2, draw.direction() * 1.5
            tube = Capsule(start, end, draw.log_uniform(0.08, 0.4), draw.log_uniform(0.08, 0.4))
            return torch.where(is_tube, tube(self.points), distance)
        if index == BITING_NEIGHBOUR:
            return torch.where(bite < BITE_REACH, bite, distance)
        return distance

    def _add_streaks_and_specks(self) -> None:
        draw = self.draw
        level = self._level()
        streaks = self._cover((draw.noise(6).abs() - draw.log_uniform(0.03, 0.3)) * 0.4)
        self.image = torch.lerp(self.image, level, streaks * draw.chance(0.25))
        level = self._level()
        specks = self._cover((draw.uniform(0.6, 1.8) - draw.noise(12)) * 0.2)
        self.image = torch.lerp(self.image, level, specks * draw.chance(0.35))

    def _add_coats(self) -> None:
        """Layers around the object, which thin out here and there."""
        draw = self.draw
        for share, thickest in ((0.2, 0.5), (0.35, 0.25)):
            level = self._level()
            thickness = draw.log_uniform(0.04, thickest)
            thickness = thickness * (1 + draw.noise(4) * draw.uniform(0, 1.2)).clamp(min=0)
            coat = self._cover(self.distance - thickness)
            self.image = torch.lerp(self.image, level, coat * draw.chance(share))

    def _add_object(self) -> Tensor:
        """Returns the share of each cell that the object was given."""
        draw = self.draw
        interior = self._interior()
        edge_width = self.cell * (1 + draw.chance(0.15) * draw.uniform(0, 4))
        share = coverage(self.distance, edge_width)
        self.image = torch.lerp(self.image, interior, share)
        self.roughness = torch.lerp(self.roughness, torch.ones_like(share), share)
        return share

    def _interior(self) -> Tensor:
        """The object's own tissue, which may have a core, specks, a rim and shading."""
        draw, depth = self.draw, -self.distance
        is_mixed = draw.chance(0.6)

        core = Ellipsoid(draw, draw.normal(draw.dims) * 0.3, draw.uniform(0.2, 0.7), squeeze=1.8)
        in_core = self._cover(core(self.points).maximum(self.distance + draw.uniform(0, 0.2)))
        image = self._level() * in_core * draw.chance(0.35) * is_mixed

        level = self._level()
        specks = self._cover((draw.uniform(0.6, 2) - draw.noise(11)) * 0.2)
        image = torch.lerp(image, level, specks * draw.chance(0.4) * is_mixed)

        level = self._level()
        rim = self._cover(depth - draw.log_uniform(0.06, 0.35) * (1 + 0.4 * draw.noise(4)))
        image = torch.lerp(image, level, rim * draw.chance(0.2) * is_mixed)

        mottle = draw.noise(5) * draw.log_uniform(0.02, 0.3) * is_mixed
        shading = self.contrast * depth.clamp(0, 1) * draw.chance(0.2) * draw.uniform(0, 1.5)
        return image + mottle - shading

    def _wall(self, distance: Tensor) -> Tensor:
        return (-((distance / self.wall_width) ** 2)).exp()

    def _add_walls(self, object_share: Tensor) -> None:
        """Membranes, which in some stains are nearly all there is to see."""
        draw = self.draw
        own = self._wall(self.distance - self.wall_width * draw.uniform(-0.3, 1))
        others = self.walls * (1 - object_share) * torch.maximum(self.is_crowd, draw.chance(0.5))
        strength = (1 + draw.noise(5) * draw.uniform(0, 0.8)).clamp(min=0)
        walls = torch.maximum(others, own) * strength
        is_walled = draw.chance(0.25)
        faded = self.image * (1 - is_walled * draw.chance(0.45) * draw.uniform(0.7, 1))
        self.image = faded + walls * is_walled * draw.sign() * draw.uniform(0.4, 1.5)

    def _add_texture(self) -> None:
        draw = self.draw
        coarse = draw.noise(10) * draw.log_uniform(0.005, 0.18)
        fine = draw.noise(SIDE[draw.dims] * 2 // 3) * draw.log_uniform(0.005, 0.25)
        self.image = self.image + self.roughness * (coarse + fine)


def repaint(draw: Draws, image: Tensor, distance: Tensor, cell: Tensor) -> Tensor:
    """A real image in other contrasts, so that its shapes are learned and not its intensities."""
    squeezed = torch.asinh(image)
    image = torch.lerp(image, squeezed, draw.chance(0.4))
    remapped = (squeezed * draw.log_uniform(0.7, 4) + draw.uniform(0, 6.3)).sin()
    image = (image + remapped * draw.uniform(0, 1) * draw.chance(0.5)) * draw.sign()
    tint = coverage(distance, 2 * cell) * draw.normal() * 0.3 * draw.chance(0.3)
    # It has been through one scanner already.
    return scan(draw, image + tint, roughness=0.4, blurriness=0.6)
