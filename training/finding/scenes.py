"""Made-up fields of nuclei with exact labels, on the grounds that microscopes and files give."""

import io
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

Floats = NDArray[np.floating[Any]]
Labels = NDArray[np.int32]


@dataclass
class Scene:
    """An image and its objects, in [z,] y, x order."""

    image: Floats
    labels: Labels
    spacing: NDArray[np.float64]
    is_dark: bool = False


class Painter:
    """Draws one scene. Intensities are in units of its dimmest object's contrast."""

    def __init__(self, seed: int, dims: int, is_empty: bool) -> None:
        self.random = np.random.default_rng(seed)
        self.dims, self.is_empty = dims, is_empty
        # The labels of condensed chromosomes, which are small, bright and mostly flat.
        self.plates: list[int] = []
        self.radius = self.between(2.5, 30) if dims == 2 else self.between(3, 14)
        # One or two things of any compact shape, as in a phantom.
        self.is_phantom = not is_empty and self.chance(0.06 if dims == 2 else 0.22)
        self.radius *= 1.4 if self.is_phantom else 1
        side = self.radius * self.between(3, 7 if self.is_phantom else 24)
        self.side = int(np.clip(side, 40, 360) if dims == 2 else np.clip(side, 32, 72))
        if is_empty and self.chance(0.3):
            self.side = 700 if dims == 2 else 90
        slices = self.random.choice([1, 1, 2, 3 if self.radius > 6 else 1.5])
        self.spacing = np.array([slices, 1.0, 1.0][-dims:])
        self.shape = tuple(int(self.side / step) for step in self.spacing)

    def chance(self, share: float) -> bool:
        return bool(self.random.random() < share)

    def between(self, low: float, high: float) -> float:
        """Evenly in the logarithm."""
        return float(np.exp(self.random.uniform(np.log(low), np.log(high))))

    def blurred(self, values: Floats, sigma: float | NDArray[np.float64]) -> Floats:
        spectrum = ndimage.fourier_gaussian(
            np.fft.rfftn(values), sigma / self.spacing, self.shape[-1]
        )
        return np.fft.irfftn(spectrum, self.shape, range(self.dims)).astype(np.float32)

    def grain(self, sigma: float) -> Floats:
        """Smooth noise with a standard deviation of 1."""
        values = self.blurred(self.random.standard_normal(self.shape, np.float32), sigma)
        return np.asarray((values - values.mean()) / (values.std() + 1e-12))

    def objects(self) -> tuple[Labels, Floats]:
        """Warped ellipsoids that may press on each other, and each voxel's reach in the nearest."""
        uniform, dims = self.random.uniform, self.dims
        points = np.moveaxis(np.indices(self.shape, np.float32), 0, -1) * self.spacing
        warp = np.stack([self.grain(0.7 * self.radius) for _ in range(dims)], -1)
        points += uniform(0, 0.17) * self.radius * warp * self.chance(0.85)
        density = self.random.choice([0.002, 0.02, 0.08, 0.2, 0.4, 0.8, 2])
        density = 0.005 if self.is_phantom else density
        tries = 0 if self.is_empty else 1 + int((self.side / self.radius) ** dims * density)
        gap, oval, varied = uniform(0.68, 1.12), uniform(0.01, 0.33), uniform(0.03, 0.28)
        sisters, dividing = uniform(0, 0.4), 0.12 * (self.radius > 6) * self.chance(0.5)
        flat = 1 + uniform(0, 0.8) * self.chance(0.3)
        power = self.between(4, 40) if self.chance(0.7 if self.is_phantom else 0.05) else 2
        labels, reaches = np.zeros(self.shape, np.int32), np.full(self.shape, 9, np.float32)
        centres, radii = np.empty((0, dims)), np.empty(0)
        for attempt in range(min(tries, 1500)):
            centre = (
                uniform(0, self.side, dims) if attempt else uniform(0.35, 0.65, dims) * self.side
            )
            radius = self.radius * np.exp(self.random.normal(0, varied))
            is_sister = len(radii) in self.plates and self.chance(0.6)
            is_plate = bool(attempt) and (is_sister or self.chance(dividing))
            radius *= uniform(0.33, 0.7) if is_plate else 1
            if is_sister or (len(radii) and self.chance(sisters)):
                away = self.random.normal(size=dims)
                apart = (uniform(1.1, 2.5) if is_sister else 1.01 * gap) * (radius + radii[-1])
                centre = centres[-1] + away / np.linalg.norm(away) * apart
            if (np.linalg.norm(centres - centre, axis=1) < gap * (radius + radii)).any():
                continue
            centres, radii = np.vstack([centres, centre]), np.append(radii, radius)
            stretch = self.random.normal(0, 0.5 if self.chance(0.05) else oval, dims)
            if is_plate:
                stretch[0] -= uniform(0.1, 1.1) * self.chance(0.7)
                self.plates.append(len(radii))
            turn = np.linalg.qr(self.random.normal(size=(dims, dims)))[0]
            inverse = turn / (radius * np.exp(stretch - stretch.mean()))
            inverse[0] *= flat if dims == 3 else 1
            ends = (centre + np.array([[-2.6], [2.6]]) * radius) / self.spacing
            near = tuple(slice(max(0, int(low)), int(high) + 1) for low, high in ends.T)
            reach = np.linalg.norm((points[near] - centre) @ inverse, power, axis=-1)
            labels[near][(reach < 1) & (reach < reaches[near])] = len(radii)
            reaches[near] = np.minimum(reaches[near], reach)
        return labels, reaches

    def light(self, labels: Labels, reaches: Floats, is_dark: bool) -> Floats:
        """The objects with their chromatin, nucleoli and haze."""
        uniform, radius = self.random.uniform, self.radius
        spread = self.random.choice([1.1, 1.5, 2] if is_dark else [1.1, 2, 3, 6, 40])
        levels = np.exp(
            uniform(0, np.log(spread), max([labels.max(), *self.plates]) + 1), dtype=np.float32
        )
        levels[self.plates] *= np.exp(self.random.exponential(0.7, len(self.plates)))
        values = np.where(labels > 0, levels[labels], 0)
        if self.is_phantom and self.chance(0.7):
            return np.asarray(ndimage.gaussian_filter(values, self.between(0.1, 1)))
        values *= 1 - uniform(-0.25, 0.5) * np.minimum(reaches, 1) ** self.random.choice([2, 6])
        if self.chance(0.7):
            values *= np.exp(uniform(0, 0.35) * self.grain(self.between(0.05, 0.3) * radius))
        if self.chance(0.35):
            values *= 1 + self.random.choice([-0.8, -0.5, 1]) * (self.grain(0.2 * radius) > 1.6)
        along_z = np.array([self.between(1, 3), 1, 1][-self.dims :])
        sigma = self.between(0.3, max(0.6, 0.22 * radius)) * along_z / np.sqrt(self.spacing)
        values = ndimage.gaussian_filter(values, sigma)
        if self.chance(0.4):
            values += self.between(0.1, 1.2) * ndimage.gaussian_filter(
                values, along_z * radius / self.spacing / 2
            )
        return np.asarray(values)

    def ground(self, labels: Labels, reaches: Floats, is_dark: bool) -> Floats:
        """Grain, uneven light, cytoplasm, fibres and specks."""
        values, radius = np.zeros(self.shape, np.float32), self.radius
        if self.is_phantom and self.chance(0.7):
            return values
        if self.chance(0.9 if self.is_empty else 0.55):
            values += self.between(0.02, 0.18) * self.grain(self.between(0.8, 9))
        if self.chance(0.3):
            values += self.random.uniform(0, 0.5) * self.grain(self.side / 5)
        if self.chance(0.2):
            values += self.between(0.01, 0.05) * np.exp(0.5 * self.grain(self.between(1, 5)))
        if self.is_empty:
            return values
        clutter = np.zeros(self.shape, np.float32)
        if self.chance(0.7 if is_dark else 0.15):
            clutter += self.between(0.1, 0.6) * (reaches + 0.5 * self.grain(radius) < 1.8)
        if self.chance(0.7 if is_dark else 0.15):
            clutter += (
                self.between(0.1, 0.8)
                * (abs(self.grain(3 * radius)) < 0.08)
                * (self.grain(2 * radius) > 0)
            )
        if self.chance(0.2) and radius > 6:
            clutter += self.between(0.3, 3) * (self.grain(0.15 * radius) > 2.8)
        return np.asarray(values + ndimage.gaussian_filter(clutter * (labels == 0), 0.8))

    def stored(self, values: Floats, labels: Labels) -> Floats:
        """As a file has it: compressed, clipped, with stuck pixels or a stitched margin."""
        if self.dims == 2 and self.chance(0.35 if self.is_empty else 0.2):
            grey = np.clip(values * self.between(10, 200) / max(values.max(), 1), 0, 255)
            quality = int(self.random.uniform(55, 92))
            Image.fromarray(grey.astype(np.uint8)).save(
                file := io.BytesIO(), "JPEG", quality=quality
            )
            values = np.array(Image.open(file), np.float32)
        elif self.chance(0.3 if self.is_empty else 0.15):
            floor = np.quantile(values[labels == 0], self.random.uniform(0, 0.7))
            values = np.round(np.maximum(values - floor, 0) * self.between(5, 40))
        elif self.chance(0.08) and not self.is_empty:
            values = np.minimum(values, np.median(values[labels > 0]))
        if self.chance(0.25):
            stuck = self.random.integers(0, values.size, int(self.between(5, 60)))
            values.flat[stuck] = values.max() * self.between(1, 50)
        if self.chance(0.15):
            margin = int(self.side * self.random.uniform(0.05, 0.3))
            values[..., :margin], labels[..., :margin] = 0, 0
        return values.astype(np.float32)

    def scene(self) -> Scene:
        labels, reaches = self.objects()
        is_dark = self.chance(0.4 if self.is_empty or self.is_phantom else 0.2)
        values = self.light(labels, reaches, is_dark) + self.ground(labels, reaches, is_dark)
        shot = np.sqrt(1 + self.random.uniform(0, 1) * np.maximum(values, 0))
        noise = self.between(0.003, 0.35 if self.dims == 2 else 0.6) * self.chance(0.95)
        values += noise * shot * self.random.standard_normal(self.shape, np.float32)
        if is_dark:
            absorbance = self.between(0.1, 1.2)
            values = np.exp(-absorbance * values) / absorbance
        else:
            values += self.random.choice([0.2, 1, 5])
        return Scene(self.stored(values, labels), labels, self.spacing, is_dark)
