"""Made-up images with known answers, and the command line to compare with."""

import os
import subprocess
from pathlib import Path

import numpy as np

TARGET = Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).parents[2] / "target"))


def program(*arguments):
    """Run the program that `cargo test` has built, and return what it prints."""
    command = [TARGET / "debug" / "pellicle", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def x_first(*points):
    return ",".join(str(number) for point in points for number in point[::-1])


def noisy(mask, seed=0):
    noise = np.random.default_rng(seed).standard_normal(mask.shape, np.float32)
    return (60 + 120 * (mask > 0) + 12 * noise).clip(0, 255).astype(np.uint8)


def ellipsoid(shape, centre, radii):
    axes = np.ogrid[tuple(map(slice, shape))]
    return (
        sum(
            ((axis - at) / radius) ** 2
            for axis, at, radius in zip(axes, centre, radii, strict=True)
        )
        < 1
    )


def pinwheel(centre=(40, 55), size=20, turn=0.0, shape=(90, 120)):
    """A shape that no rotation makes of its mirror image."""
    rows, columns = np.indices(shape) - np.reshape(centre, (2, 1, 1))
    angle = np.arctan2(columns, rows) - turn
    reach = 1 + 0.25 * np.cos(2 * angle) + 0.17 * np.sin(3 * angle) + 0.1 * np.sin(4 * angle + 1)
    return np.hypot(rows, columns) < size * reach


def nuclei(counts, pitch=17):
    """Return the labels and the centres of balls, one in each cell of a lattice."""
    random = np.random.default_rng(1)
    labels, centres = np.zeros(np.multiply(counts, pitch), np.uint16), []
    for label, cell in enumerate(np.ndindex(counts), 1):
        corner = np.multiply(cell, pitch)
        centre = (pitch - 1) / 2 + random.uniform(-1.5, 1.5, len(counts))
        radii = [random.uniform(4.5, 6)] * len(counts)
        ball = ellipsoid([pitch] * len(counts), centre, radii)
        labels[tuple(map(slice, corner, corner + pitch))][ball] = label
        centres.append(corner + centre)
    return labels, np.array(centres)


def dice(a, b):
    return 2 * np.count_nonzero((a > 0) & (b > 0)) / (np.count_nonzero(a) + np.count_nonzero(b))


def matches(labels, reference):
    """Return each reference object's best partner among the labels, and their Dice."""
    both = (labels > 0) & (reference > 0)
    shared = np.zeros((int(reference.max()) + 1, int(labels.max()) + 1), int)
    np.add.at(shared, (reference[both], labels[both]), 1)
    partners = shared.argmax(axis=1)
    sizes = np.bincount(reference.ravel()) + np.bincount(labels.ravel())[partners]
    return partners[1:], (2 * shared.max(axis=1) / sizes)[1:]


def signed_content(mesh):
    """The volume by the right-hand rule; in 2D, the area, positive if counter-clockwise."""
    corners = mesh.vertices[mesh.faces]
    return np.linalg.det(corners).sum() / (6 if corners.shape[1] == 3 else 2)


def write_nrrd(path, array, directions, origin=(5, -7, 11)):
    """Write bytes with the RAS step along each axis of the array."""
    steps = " ".join(f"({x},{y},{z})" for x, y, z in directions[::-1])
    header = (
        f"NRRD0004\ntype: uint8\ndimension: 3\nspace: right-anterior-superior\nencoding: raw\n"
        f"sizes: {' '.join(map(str, array.shape[::-1]))}\nspace directions: {steps}\n"
        f"space origin: ({','.join(map(str, origin))})\n\n"
    )
    path.write_bytes(header.encode() + array.tobytes())
    return path


def saved(path, array):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, array)
    return path


# No two sides, centres or radii are alike, so that a swap of axes shows.
CENTRE, RADII = (15, 22, 34), (8, 11, 15)
SOLID = ellipsoid((32, 48, 64), CENTRE, RADII)
VOLUME = noisy(SOLID)
PICTURE = noisy(pinwheel())
