"""Made-up data of the sizes that the rows of `pellicle bench --json` give. Arrays are z, y, x."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import cg
from scipy.spatial import ConvexHull

Array = NDArray[Any]
Parameters = dict[str, Any]

# Pellicle ends a solve when the residual has fallen by this factor.
SOLVE_TOLERANCE = 1e-2


@dataclass(frozen=True)
class Upload:
    """Bring voxels to the device as normalised floats."""

    stored: Array


@dataclass(frozen=True)
class Filter:
    """Smooth a volume, repeating its faces, and perhaps take its central differences."""

    volume: Array
    sigma: float
    radius: int
    with_gradient: bool

    def taps(self) -> Array:
        weights = np.exp(-0.5 * (np.arange(-self.radius, self.radius + 1) / self.sigma) ** 2)
        return np.asarray(weights / weights.sum(), np.float32)

    def matrices(self) -> list[Array]:
        """The smoothing along each axis as a dense matrix, which a tuned product can favour."""
        matrices = []
        for side in self.volume.shape:
            rows, matrix = np.arange(side), np.zeros((side, side), np.float32)
            for offset, weight in enumerate(self.taps(), -self.radius):
                matrix[rows, np.clip(rows + offset, 0, side - 1)] += weight
            matrices.append(matrix)
        return matrices


@dataclass(frozen=True)
class Sampling:
    """Interpolate a volume at points, which have a row per axis."""

    volume: Array
    points: Array


@dataclass(frozen=True)
class System:
    """Take some steps of conjugate gradients, preconditioned by the diagonal."""

    matrix: Any
    right_side: Array
    steps: int


@dataclass(frozen=True)
class Raster:
    """Fill closed meshes, each on its own lattice. Corners are [object, triangle, corner, axis]."""

    corners: Array
    side: int


Problem = Upload | Filter | Sampling | System | Raster


def upload(parameters: Parameters) -> Upload:
    return Upload((1000 * _volume(parameters) + 2000).astype(parameters["type"]))


def smoothing(parameters: Parameters) -> Filter:
    radius, with_gradient = parameters["taps"] // 2, parameters["output_volumes"] > 1
    return Filter(_volume(parameters), parameters["sigma"], radius, with_gradient)


def sampling(parameters: Parameters) -> Sampling:
    """Rays along the normals of balls on a lattice, in the order in which a fit reads them."""
    shape, radius = np.array(parameters["size"][::-1]), parameters["largest_radius"]
    pitch = np.cbrt(shape.prod() / parameters["objects"])
    centres = (np.indices((shape / pitch).round().astype(int)).reshape(3, -1).T + 0.5) * pitch
    normals, _ = _sphere(parameters)
    distances = radius * np.linspace(0.4, 1.25, parameters["samples_per_vertex"])
    rays = (normals[:, None] * distances[:, None]).reshape(-1, 3)
    points = np.clip((centres[:, None] + rays).reshape(-1, 3), 0, shape - 1)
    return Sampling(_volume(parameters), np.ascontiguousarray(points.T, np.float32))


def system(parameters: Parameters, steps: int | None = None) -> System:
    """All meshes' `W + membrane K + plate K K`; by default, solved as far as Pellicle does."""
    points, triangles = _sphere(parameters)
    ends = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
    edges = sparse.csr_matrix((np.ones(triangles.size), ends), (len(points),) * 2)
    edges = ((edges + edges.T) > 0).astype(float)
    laplacian = parameters["laplacian_scale"] * (sparse.diags(edges @ np.ones(len(points))) - edges)
    prior = parameters["membrane"] * laplacian + parameters["plate"] * laplacian @ laplacian
    priors = sparse.kron(sparse.identity(parameters["objects"]), prior, "csr")
    random = np.random.default_rng(1)
    weights = random.uniform(0.2, 1, priors.shape[0])
    matrix = sparse.csr_matrix(priors + sparse.diags(weights), dtype=np.float32)
    matrix.sort_indices()
    right_side = (weights * random.normal(0.5, 0.5, len(weights))).astype(np.float32)
    if steps is None:
        taken: list[Array] = []
        inverse, most = sparse.diags(1 / matrix.diagonal()), parameters["most_steps"]
        cg(matrix, right_side, rtol=SOLVE_TOLERANCE, maxiter=most, M=inverse, callback=taken.append)
        steps = len(taken)
    return System(matrix, right_side, steps)


def raster(parameters: Parameters) -> Raster:
    (points, triangles), side = _sphere(parameters), parameters["lattice"][0]
    radii = np.random.default_rng(1).uniform(0.95, 1, (parameters["objects"], 1, 1, 3))
    return Raster(((1 + radii * points[triangles]) * (side - 1) / 2).astype(np.float32), side)


def _volume(parameters: Parameters) -> Array:
    """A noisy ellipsoid, with another radius along each axis so that a swap of two shows."""
    z, y, x = np.ix_(*(np.linspace(-1, 1, side, dtype="f4") for side in parameters["size"][::-1]))
    inside = 4 * z**2 + 3 * y**2 + 2 * x**2 < 1
    noise = np.random.default_rng(1).standard_normal(inside.shape, np.float32)
    return np.asarray(inside + 0.2 * noise)


def _sphere(parameters: Parameters) -> tuple[Array, Array]:
    """The points and triangles of a unit sphere with an average mesh's count of vertices."""
    count = round(parameters["vertices"] / parameters["objects"])
    heights, angles = (
        1 - (2 * np.arange(count) + 1) / count,
        np.pi * (3 - 5**0.5) * np.arange(count),
    )
    across = np.sqrt(1 - heights**2)
    points = np.column_stack([heights, across * np.sin(angles), across * np.cos(angles)])
    return points, ConvexHull(points).simplices
