#!/usr/bin/env python3
"""Times the installed package's `keep=True` beside VTK's surface nets and marching cubes.

Each goes from labels in memory to meshes in memory. Name label images to time those too.
"""

import argparse
import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from skimage.measure import marching_cubes
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkSMPTools
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkFiltersCore import vtkSurfaceNets3D

import pellicle
from tables import print_table
from timing import median_seconds

Labels = NDArray[np.uint16]
Points = NDArray[np.float64]
Spacing = tuple[float, ...]
Mesh = tuple[NDArray[Any], NDArray[Any]]
Distance = Callable[[Points], Points]


def by_pellicle(labels: Labels, spacing: Spacing, threads: int) -> list[Mesh]:
    result = pellicle.segment(labels, spacing=spacing, labels=labels, keep=True, threads=threads)
    return [(mesh.vertices, mesh.faces) for mesh in result.meshes.values()]


def by_vtk(labels: Labels, spacing: Spacing, threads: int) -> list[Mesh]:
    """One mesh for all labels, with each shared face once. It is told of the labels for nothing."""
    vtkSMPTools.SetBackend("Sequential" if threads == 1 else "STDThread")
    vtkSMPTools.Initialize(threads)
    image, nets = vtkImageData(), vtkSurfaceNets3D()
    image.SetDimensions(labels.shape[::-1])
    image.SetSpacing(spacing[::-1])
    image.GetPointData().SetScalars(numpy_to_vtk(labels.ravel()))
    nets.SetInputData(image)
    nets.GenerateLabels(largest := int(labels.max()), 1, largest)
    nets.Update()
    points, cells = nets.GetOutput().GetPoints(), nets.GetOutput().GetPolys()
    faces = vtk_to_numpy(cells.GetConnectivityArray()).reshape(-1, 3)
    return [(vtk_to_numpy(points.GetData())[:, ::-1], faces)]


def by_marching_cubes(labels: Labels, spacing: Spacing, _threads: int) -> list[Mesh]:
    meshes = []
    for label, crop in enumerate(ndimage.find_objects(labels), 1):
        if crop:
            points, faces, *_ = marching_cubes(np.pad(labels[crop] == label, 1), 0.5)  # type: ignore[no-untyped-call]
            meshes.append(((points + [side.start - 1 for side in crop]) * spacing, faces))
    return meshes


MESHERS = {"Pellicle": by_pellicle, "VTK": by_vtk, "scikit-image": by_marching_cubes}


def label_images(paths: list[Path]) -> Iterator[tuple[str, Labels]]:
    for path in paths:
        yield path.name, sitk.GetArrayFromImage(sitk.ReadImage(str(path))).astype(np.uint16)
    shape = (128, 256, 256)
    centres = np.random.default_rng(0).random((10_000, 3)) * shape
    distances, nearest = KDTree(centres).query(np.indices(shape).reshape(3, -1).T)
    cells = (nearest + 1).astype(np.uint16)
    yield "10,000 nuclei, many touching", np.where(distances < 4.5, cells, 0).reshape(shape)
    yield "10,000 cells that fill the image", cells.reshape(shape)


def speeds(paths: list[Path], runs: int) -> Iterator[list[str]]:
    for name, labels in label_images(paths):
        for threads in sorted({1, os.cpu_count() or 1}):
            jobs = [partial(mesher, labels, (1, 1, 1), threads) for mesher in MESHERS.values()]
            own, *peers = times = [median_seconds(job, runs) for job in jobs]
            milliseconds = [f"{1e3 * seconds:.0f}" for seconds in times]
            yield [name, str(threads), *milliseconds, f"{min(peers) / own:.1f}"]


def ball(radius: float, points: Points) -> Points:
    return np.linalg.norm(points, axis=-1) - radius  # type: ignore[no-any-return]


def ring(points: Points) -> Points:
    x, y, z = np.moveaxis(points, -1, 0)
    return np.hypot(np.hypot(x, y) - 20, z) - 1.5  # type: ignore[no-any-return]


def rounded_box(points: Points) -> Points:
    beyond = np.abs(points) - [14, 10, 7]
    return ball(2, np.maximum(beyond, 0)) + np.minimum(beyond.max(axis=-1), 0)  # type: ignore[no-any-return]


# Each one's signed distance, volume and slice thickness. Steiner's formula gives the box's volume.
PHANTOMS: dict[str, tuple[Distance, float, float]] = {
    "Ball of radius 4": (partial(ball, 4), 4 / 3 * np.pi * 4**3, 1),
    "Ball of radius 25": (partial(ball, 25), 4 / 3 * np.pi * 25**3, 1),
    "The same in slices of 5": (partial(ball, 25), 4 / 3 * np.pi * 25**3, 5),
    "Ring 3 thick": (ring, 2 * np.pi**2 * 20 * 1.5**2, 1),
    "Rounded box": (rounded_box, 7840 + 2 * 2464 + np.pi * (4 * 62 + 32 / 3), 1),
}


def errors_of(mesh: Mesh, distance: Distance, volume: float) -> tuple[float, float]:
    """The share by which the volume is off, and the mean distance from the true surface."""
    a, b, c = np.moveaxis(mesh[0][mesh[1]], 1, 0)
    normals = np.cross(b - a, c - a)
    areas = np.linalg.norm(normals, axis=1)
    mean = np.average(np.abs(distance((a + b + c) / 3)), weights=areas)
    return abs(abs((a * normals).sum()) / 6 / volume - 1), float(mean)


def errors(poses: int = 10) -> Iterator[list[str]]:
    for name, (distance, volume, thickness) in PHANTOMS.items():
        spacing, random, found = (thickness, 1, 1), np.random.default_rng(1), []
        places = np.moveaxis(np.indices((int(70 / thickness), 70, 70)), 0, -1) * spacing
        for _ in range(poses):
            centre, turn = 32 + 5 * random.random(3), Rotation.random(None, random).as_matrix()
            labels = (distance((places - centre) @ turn) < 0).astype(np.uint16)
            meshes = [mesher(labels, spacing, 1)[0] for mesher in MESHERS.values()]
            placed = [((points - centre) @ turn, faces) for points, faces in meshes]
            found.append([errors_of(mesh, distance, volume) for mesh in placed])
        yield [name, *(f"{share:.2%}, {mean:.3f}" for share, mean in np.mean(found, axis=0))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", nargs="*", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    times = [f"{name}, ms" for name in MESHERS]
    print_table(["Labels", "Threads", *times, "Ratio"], speeds(options.labels, options.runs))
    print()
    print_table(["Errors of volume and distance", *MESHERS], errors())


if __name__ == "__main__":
    main()
