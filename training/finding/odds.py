#!/usr/bin/env python3
"""Trains the odds that a snapped ellipsoid is a whole object, and writes their weights."""

import argparse
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise
from multiprocessing import Pool
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from scenes import Floats, Painter, Scene

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "target/release/examples/candidates"
WEIGHTS = ROOT / "src/find/compact/odds.f32"
# As in odds.rs, and the columns that come before the features.
FEATURES, HIDDEN, LEADING = 51, (96, 32), 16
PER_SCALE = 1500
# An ellipsoid is wrong below the first overlap with an object, and right above the second.
OVERLAPS = (0.42, 0.72)
# The radii of the blobs that a search snaps, beside the typical one.
SIZES = (0.3, 2.2)
MADE_UP = {(2, False): 1800, (2, True): 500, (3, False): 600, (3, True): 200}
STEPS, BATCH, RATE, DECAY = 100_000, 512, 4e-3, 0.03

# Inputs, targets and weights.
Examples = tuple[Floats, Floats, Floats]


def candidates(scene: Scene) -> Floats:
    with tempfile.NamedTemporaryFile(suffix=".npy") as file:
        np.save(file.name, scene.image)
        polarity = "dark" if scene.is_dark else "bright"
        command = [str(PROGRAM), file.name, polarity, *map(str, scene.spacing[::-1])]
        printed = subprocess.run(command, capture_output=True, check=False).stdout
    return np.frombuffer(printed, np.float32).reshape(-1, LEADING + FEATURES)


def matches(rows: Floats, scene: Scene) -> tuple[NDArray[np.int64], Floats, Floats]:
    """Return each ellipsoid's object, their intersection over union, and its radius."""
    dims, labels = scene.image.ndim, scene.labels
    step = (scene.spacing / scene.spacing.prod() ** (1 / dims))[::-1]
    axes = rows[:, 5:14].reshape(-1, 3, 3)[:, :dims, :dims]
    grid = np.indices([15 if dims == 2 else 8] * dims).reshape(dims, -1).T
    probes = (grid + 0.5) * 2 / (grid.max() + 1) - 1
    probes = probes[np.linalg.norm(probes, axis=1) < 1]
    voxels = np.rint((rows[:, None, 2 : 2 + dims] + probes @ axes) / step).astype(int)[..., ::-1]
    is_seen = ((voxels >= 0) & (voxels < labels.shape)).all(-1)
    under = labels[tuple(np.moveaxis(voxels * is_seen[..., None], -1, 0))] * is_seen
    counts = np.zeros((len(rows), labels.max() + 2))
    np.add.at(counts, (np.arange(len(rows))[:, None], under), 1)
    best = 1 + counts[:, 1:].argmax(1)
    determinants = np.linalg.det(axes)
    per_probe = determinants * (np.pi if dims == 2 else 4 / 3 * np.pi) / len(probes)
    shared = counts[np.arange(len(rows)), best] * per_probe
    sizes = np.bincount(labels.ravel(), minlength=counts.shape[1])[best]
    # The fit fills out a sliver at the border, of which an ellipsoid seldom holds all.
    missed = (sizes - shared) * np.interp(rows[:, LEADING], [0.5, 0.9], [0.4, 1])
    union = np.maximum(is_seen.sum(1) * per_probe + missed, 1)
    return best, shared / union, determinants ** (1 / dims)


def examples(scene: Scene, seed: int) -> Examples:
    """Each candidate before the typical object is known, and those of about its size beside it."""
    rows, random = candidates(scene), np.random.default_rng(seed)
    objects, overlaps, radii = matches(rows, scene)
    # No ellipsoid overlaps a cube well, but the best one is a good start for its fit.
    best = np.zeros(objects.max(initial=0) + 1)
    np.maximum.at(best, objects, overlaps)
    targets = np.interp(overlaps / np.clip(best[objects] / 0.8, 0.85, 1), OVERLAPS, [0, 1])
    is_right, contrasts = targets > 0.4, rows[:, 15]
    # An object counts little more for having many blobs, and a scene for having many objects.
    rivals = np.bincount(objects[targets > 0], minlength=objects.max(initial=0) + 1)[objects]
    weights = np.where(targets > 0, 1 / np.sqrt(np.maximum(rivals, 1)), 0.4)
    weights /= np.sqrt(max(len(set(objects[is_right])), 10))
    # Few of a scale's lower blobs vote, and no half does. A speck is outvoted by what it lies in.
    votes = weights / np.sqrt(1 + rows[:, 1] / 12) * (rows[:, 1] < PER_SCALE)
    beside = np.zeros((len(rows), 4), np.float32)
    if not is_right.any():
        return np.hstack([rows[:, LEADING:], beside]), targets, votes * (not scene.labels.any())
    radius, contrast = (np.median(values[is_right]) for values in (radii, contrasts))
    votes *= 0.5 * np.minimum(radii / radius, 1) ** scene.image.ndim
    size = np.log(radii / radius) + random.normal(0, 0.08)
    brightness = np.log(contrasts / contrast) + random.normal(0, 0.3)
    known = np.stack([size * 0 + 1, size.clip(-2, 0), size.clip(0, 2), brightness.clip(-5, 1)], 1)
    is_near = (rows[:, 0] > SIZES[0] * radius) & (rows[:, 0] < SIZES[1] * radius)
    inputs = [np.hstack([rows[:, LEADING:], last]) for last in (beside, known)]
    return np.vstack(inputs), np.tile(targets, 2), np.concatenate([votes, weights * is_near])


def thinned(all_of_them: Examples, seed: int, floor: float = 0.08) -> Examples:
    """Keep a share of the light examples, and make those heavier."""
    inputs, targets, weights = all_of_them
    kept = np.random.default_rng(seed).random(len(weights)) * floor < weights
    return inputs[kept].astype(np.float32), targets[kept], np.maximum(weights[kept], floor)


def of_made_up(job: tuple[int, int, bool]) -> list[Examples]:
    seed, scene = job[0], Painter(*job).scene()
    scenes = [scene]
    # With no preset, the gaps between objects stand for election too.
    if seed % 6 == 0:
        scenes.append(replace(scene, labels=scene.labels * 0, is_dark=not scene.is_dark))
    return [thinned(examples(one, seed), seed) for one in scenes]


def views(path: Path) -> Iterator[Scene]:
    """A volume turned over, at half its resolution, cropped, and as slices."""
    volume = np.load(path)
    image, labels = volume["image"].astype(np.float32), volume["labels"].astype(np.int32)
    spacing = np.array(volume["spacing"], float)
    for turned in (np.s_[:], np.s_[::-1, ::-1], np.s_[:, 1:, ::-1], np.s_[::-1, :, 1:]):
        yield Scene(image[turned], labels[turned], spacing)
        yield Scene(image[turned][:, ::2, ::2], labels[turned][:, ::2, ::2], spacing * [1, 2, 2])
    random = np.random.default_rng(0)
    for _ in range(40):
        crop = tuple(
            slice(random.integers(side // 4), side - random.integers(side // 4))
            for side in image.shape
        )
        yield Scene(image[crop], labels[crop], spacing)
    areas = (labels > 0).sum((1, 2))
    for z in np.flatnonzero(areas > 0.6 * areas.max())[::4]:
        yield Scene(image[z], labels[z], spacing[1:])


def of_real(path: Path) -> list[Examples]:
    return [thinned(examples(scene, seed), seed) for seed, scene in enumerate(views(path))]


def gathered(volumes: list[Path]) -> Examples:
    kinds = [kind for kind, count in MADE_UP.items() for _ in range(count)]
    with Pool() as pool:
        parts = pool.map(of_real, volumes, 1)
        parts += pool.map(of_made_up, [(seed, *kind) for seed, kind in enumerate(kinds)], 8)
    inputs, targets, weights = map(np.concatenate, zip(*chain.from_iterable(parts), strict=True))
    return inputs, targets, weights


def gradients(layers: list[Floats], inputs: Floats, targets: Floats) -> list[Floats]:
    """Of the cross entropy. A layer's last row is its biases."""
    values = [inputs]
    for layer in layers[:-1]:
        values.append(np.maximum(values[-1] @ layer[:-1] + layer[-1], 0))
    errors = expit(values[-1] @ layers[-1][:-1] + layers[-1][-1]) - targets[:, None]
    found = []
    for layer, value in zip(layers[::-1], values[::-1], strict=True):
        found.append(np.vstack([value.T @ errors, errors.sum(0)]) / len(inputs))
        errors = errors @ layer[:-1].T * (value > 0)
    return found[::-1]


def trained(inputs: Floats, targets: Floats, weights: Floats) -> Floats:
    """Return each layer's weights, outputs fastest, and then its biases, by AdamW."""
    random, mean, spread = np.random.default_rng(0), inputs.mean(0), inputs.std(0) + 0.05
    inputs, targets = (inputs - mean) / spread, targets.astype(np.float32)
    sides = pairwise([inputs.shape[1], *HIDDEN, 1])
    layers = [
        random.standard_normal((rows + 1, columns), np.float32) / rows**0.5
        for rows, columns in sides
    ]
    moments = [np.zeros((2, *layer.shape), np.float32) for layer in layers]
    batches = random.choice(len(inputs), (STEPS, BATCH), p=weights / weights.sum())
    for step, batch in enumerate(batches):
        rate = RATE * min(step / 500, 1 - step / STEPS)
        slopes = gradients(layers, inputs[batch], targets[batch])
        for layer, slope, (first, second) in zip(layers, slopes, moments, strict=True):
            first += 0.1 * (slope - first)
            second += 0.01 * (slope**2 - second)
            layer -= rate * (first / np.sqrt(second + 1e-12) + DECAY * layer)
    layers[0][:-1] /= spread[:, None]
    layers[0][-1] -= mean @ layers[0][:-1]
    return np.concatenate([layer.ravel() for layer in layers]).astype("<f4")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("volumes", type=Path, nargs="*", help="real nuclei, as for the proposals")
    trained(*gathered(parser.parse_args().volumes)).tofile(WEIGHTS)
