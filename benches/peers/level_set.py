"""ITK's threshold level set, run on each start by itself, with thresholds learnt from that start.

Arrays and spacings are in the order z, y, x. A start's depth is the radius of the largest ball in
it, and is the unit of the tuned lengths.
"""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from problems import Array

# A large object is fitted on a coarser grid, with at most this radius and this many voxels.
WORKING_RADIUS = 40
WORKING_VOXELS = 2e6
# A lone seed may lie in a long object, so its crop has a margin of this many radii in 2D and 3D.
LONE_SEED_MARGIN = {2: 20.0, 3: 8.0}
# A result may pass its box by this share of the box's side.
BOX_SLACK = 0.04


@dataclass(frozen=True)
class Tuning:
    """The parameters for one kind of start, tuned on the tasks of docs/accuracy.md."""

    margin: float  # of the crop, in radii of the start
    blur: float  # in working voxels
    core: float  # the inside's intensities are sampled this far within the start
    shell: tuple[float, float]  # and those of the outside between these distances from it
    spread: float  # the farthest that a threshold lies from the median, in robust deviations
    caution: float  # the cost of accepting the outside, against that of rejecting the inside
    inset: float  # the start shrinks by this
    march: float  # and then grows by fast marching for this long
    travel: float  # the farthest that the level set then moves


TUNINGS = {
    "seed": Tuning(3.0, 0.5, 0.0, (1.0, 3.0), 4.0, 0.5, 0.0, 6.0, 0.3),
    "box": Tuning(0.7, 0.75, 0.3, (0.15, 0.6), 14.0, 1.0, 0.1, 0.5, 0.35),
    "mask": Tuning(0.5, 0.5, 0.15, (0.15, 0.6), 9.0, 0.5, 0.1, 0.25, 0.35),
}


def read_starts(path: Path, shape: tuple[int, ...], spacing: Array) -> tuple[str, Array]:
    """Returns the kind of the starts in a file, and their balls, ellipsoids or masks as labels."""
    if path.suffix != ".csv":
        return "mask", sitk.GetArrayFromImage(sitk.ReadImage(path)).reshape(shape).astype(np.int32)
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    axes = "zyx"[-len(shape) :]
    kind = "box" if rows and "x0" in rows[0] else "seed"
    labels = np.zeros(shape, np.int32)
    for row in rows:
        try:
            label = int(row["label"])
            if kind == "box":
                corners = np.array([[row[axis + end] for axis in axes] for end in "01"], float)
                centre, radii = corners.mean(axis=0), np.ptp(corners, axis=0) / 2
            else:
                centre = np.array([row[axis] for axis in axes], float)
                radii = float(row["radius"]) / spacing
        except KeyError as column:
            raise ValueError(f"{path} has no column {column}; see --help") from None
        radii = np.maximum(radii, 1)
        window = _window(centre - radii, centre + radii + 1, shape)
        parts = zip(np.ogrid[window], centre, radii, strict=True)
        labels[window][sum(((index - at) / radius) ** 2 for index, at, radius in parts) <= 1] = (
            label
        )
    return kind, labels


def segment(image: Array, spacing: Array, kind: str, starts: Array) -> Array:
    """Returns the labels. Of two objects that hold a voxel, that with the nearer start owns it."""
    boxes = {label: box for label, box in enumerate(ndimage.find_objects(starts), 1) if box}
    is_lone_seed = kind == "seed" and len(boxes) == 1
    margin = LONE_SEED_MARGIN[image.ndim] if is_lone_seed else TUNINGS[kind].margin
    labels, nearest = np.zeros_like(starts), np.full(starts.shape, np.inf, np.float32)
    for label, box in boxes.items():
        low, high = np.array([(side.start, side.stop) for side in box]).T
        content = np.count_nonzero(starts[box] == label) * spacing.prod()
        radius = (content / (np.pi if image.ndim == 2 else 4 / 3 * np.pi)) ** (1 / image.ndim)
        reach = np.maximum(margin * radius / spacing, 3)
        window = _window(low - reach, high + reach, image.shape)
        expected_radius = 2 * radius if kind == "seed" else radius
        crop = _coarsened(image[window], spacing, expected_radius)
        level, distance = _evolve(crop, starts[window], label, TUNINGS[kind])

        slack = BOX_SLACK * (high - low)
        allowed = _window(low - slack, high + slack, image.shape) if kind == "box" else window
        part = tuple(
            slice(max(own.start - outer.start, 0), own.stop - outer.start)
            for own, outer in zip(allowed, window, strict=True)
        )
        shape = labels[window].shape
        wins = resampled(level, shape)[part] < 0
        if len(boxes) > 1:
            distance = resampled(distance, shape)[part]
            wins &= distance < nearest[window][part]
            nearest[window][part][wins] = distance[wins]
        labels[window][part][wins] = label
    return labels


def _window(low: Array, high: Array, shape: tuple[int, ...]) -> tuple[slice, ...]:
    ends = np.clip(np.round([low, high]), 0, shape).astype(int)
    return tuple(map(slice, *ends.tolist()))


def _itk(array: Array, spacing: Array) -> sitk.Image:
    image: sitk.Image = sitk.GetImageFromArray(array)
    image.SetSpacing(spacing[::-1].tolist())
    return image


def resampled(array: Array, shape: tuple[int, ...]) -> Array:
    """Returns the same field of view in another number of voxels, by linear interpolation."""
    array = array.astype(np.float32, copy=False)
    if array.shape == shape:
        return array
    steps = np.divide(array.shape, shape)[::-1]
    grid = sitk.Image(shape[::-1], sitk.sitkUInt8)
    grid.SetSpacing(steps.tolist())
    grid.SetOrigin(((steps - 1) / 2).tolist())
    source = sitk.GetImageFromArray(array)
    return sitk.GetArrayFromImage(sitk.Resample(source, grid, useNearestNeighborExtrapolator=True))


def _coarsened(crop: Array, spacing: Array, radius: float) -> tuple[Array, Array]:
    """Returns a crop on its working grid, and that grid's spacing."""
    extent, step = spacing * np.array(crop.shape), spacing.min()
    if crop.ndim == 3:
        step = max(step, radius / WORKING_RADIUS)
    while (counts := extent / np.maximum(spacing, step)).prod() > WORKING_VOXELS:
        step *= 1.05
    shape = tuple(np.maximum(counts.round(), 4).astype(int).tolist())
    widths = np.maximum(np.divide(crop.shape, shape) - 1, 0) / 2
    return resampled(
        ndimage.gaussian_filter(crop, widths, output=np.float32), shape
    ), extent / np.array(shape)


def _evolve(
    crop: tuple[Array, Array], starts: Array, label: int, tuning: Tuning
) -> tuple[Array, Array]:
    """Returns one object's level set, negative inside, and the distance to its start."""
    image, unit = crop[0], crop[1].min()
    spacing = crop[1] / unit
    own = resampled(starts == label, image.shape)
    distance = _signed_distance(own >= own.max() / 2, spacing)
    depth = float(-distance.min())

    image = ndimage.gaussian_filter(image, tuning.blur / spacing, truncate=3)
    shell = (distance > tuning.shell[0] * depth) & (distance < tuning.shell[1] * depth + 2)
    shell &= resampled(starts > 0, image.shape) < 0.5
    outside = image[shell] if shell.any() else image.ravel()
    speed = _speed(image, image[distance < -tuning.core * depth], outside, tuning)

    core = distance < -tuning.inset * depth
    rim = np.argwhere(core ^ ndimage.binary_erosion(core))[:, ::-1].tolist()
    time = tuning.march * depth
    arrival = sitk.FastMarching(_itk(np.maximum(speed, 1e-3), spacing), rim, stoppingValue=time)
    first = np.float32(0.5) - (core | (sitk.GetArrayViewFromImage(arrival) < time))
    level = sitk.ThresholdSegmentationLevelSet(
        _itk(first, spacing),
        _itk(speed, spacing),
        lowerThreshold=0.0,
        upperThreshold=2.0,
        maximumRMSError=0.002,
        curvatureScaling=0.1 * depth,
        # An iteration moves the front by at most 1 / (2 x dimensions) voxels.
        numberOfIterations=int(np.ceil(2 * image.ndim * tuning.travel * depth)),
    )
    return sitk.GetArrayFromImage(level), distance * unit


def _signed_distance(mask: Array, spacing: Array) -> Array:
    """ITK's map is the faster, but within a mask it measures to a border that is too thick."""
    outward = sitk.SignedMaurerDistanceMap(
        _itk(mask.view(np.uint8), spacing), squaredDistance=False, useImageSpacing=True
    )
    distance: Array = sitk.GetArrayFromImage(outward) - 0.5
    (box,) = ndimage.find_objects(mask.view(np.uint8))
    inward = ndimage.distance_transform_edt(np.pad(mask[box], 1), spacing)
    distance[mask] = 0.5 - inward[inward > 0]
    return distance


def _speed(image: Array, inside: Array, outside: Array, tuning: Tuning) -> Array:
    """Returns how far each voxel lies within the thresholds that best part the two samples.

    It is clipped to 1, since one outlier would otherwise shrink ITK's time step to nothing.
    """
    median = np.median(inside)
    own, other = (np.median(np.abs(sample - median)) for sample in (inside, outside))
    deviation = max(1.4826 * own, 0.05 * other, 1e-6)
    widths = np.linspace(1, tuning.spread, 40) * deviation

    def best_width(side: int) -> Any:
        edges = np.append(0, widths)
        kept, leaked = (
            np.histogram(side * (sample - median), edges)[0].cumsum() / sample.size
            for sample in (inside, outside)
        )
        merit = kept - tuning.caution * leaked
        return widths[merit >= merit.max() - 0.005].max()

    room = np.minimum(median + best_width(1) - image, image - median + best_width(-1))
    return np.asarray(np.clip(room / deviation, -1, 1), np.float32)
