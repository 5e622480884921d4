"""Each problem in NumPy and SciPy or their twin CuPy, in SimpleITK and in scikit-image.

What a formulation needs is put on its device beforehand, and is not timed.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from problems import Array, Filter, Problem, Raster, Sampling, System, Upload


@dataclass(frozen=True)
class Formulation:
    """One way to do the work. `as_array` brings its result to the host, to be checked."""

    library: str
    name: str
    run: Callable[[], Any]
    as_array: Callable[[Any], Array] = np.asarray


@dataclass(frozen=True)
class Arrays:
    """The modules of NumPy and SciPy, or their twins in CuPy."""

    array_name: str
    science_name: str
    xp: Any
    ndimage: Any
    sparse: Any
    linalg: Any
    to_host: Callable[[Any], Array]


def in_arrays(arrays: Arrays, problem: Problem) -> Iterator[Formulation]:
    xp, ndimage = arrays.xp, arrays.ndimage
    plain = partial(Formulation, arrays.array_name, as_array=arrays.to_host)
    science = partial(Formulation, arrays.science_name, as_array=arrays.to_host)
    match problem:
        case Upload(stored):
            yield plain("asarray", lambda: xp.asarray(stored) * np.float32(1e-3))
        case Filter(volume, sigma, radius, with_gradient):
            volume, matrices = xp.asarray(volume), [*map(xp.asarray, problem.matrices())]
            options = {"mode": "nearest", "truncate": radius / sigma}
            gaussian = partial(ndimage.gaussian_filter, volume, sigma, **options)
            products = partial(smooth_by_products, volume, matrices)
            for way, name, smooth in (
                (science, "gaussian_filter", gaussian),
                (plain, "matmul", products),
            ):
                if not with_gradient:
                    yield way(name, smooth)
                    continue
                yield way(
                    f"{name}, differences", partial(chained, smooth, partial(differences, xp))
                )
                yield way(f"{name}, gradient", partial(chained, smooth, xp.gradient))
        case Sampling(volume, points):
            volume, points = xp.asarray(volume), xp.asarray(points)
            for mode in "nearest", "constant":
                sample = partial(ndimage.map_coordinates, volume, points, order=1, mode=mode)
                yield science("map_coordinates", sample)
        case System(matrix, right_side, steps):
            inverse, right_side = xp.asarray(1 / matrix.diagonal()), xp.asarray(right_side)
            matrix = arrays.sparse.csr_matrix(matrix)
            scaling = arrays.linalg.LinearOperator(
                matrix.shape, matvec=lambda vector: inverse * vector, dtype=np.float32
            )
            solve = partial(arrays.linalg.cg, matrix, right_side, maxiter=steps, M=scaling)
            yield science("cg", lambda: solve()[0])
            yield science(
                "a loop on CSR", partial(solve_by_loop, matrix, right_side, inverse, steps)
            )
        case Raster(corners, side):
            yield plain("parity of crossings", partial(_fill, xp, xp.asarray(corners), side))


def in_scipy(problem: Problem) -> Iterator[Formulation]:
    from scipy import ndimage, sparse
    from scipy.sparse import linalg

    return in_arrays(Arrays("NumPy", "SciPy", np, ndimage, sparse, linalg, np.asarray), problem)


def in_cupy(problem: Problem) -> Iterator[Formulation]:
    import cupy
    from cupyx.scipy import ndimage, sparse
    from cupyx.scipy.sparse import linalg

    def to_host(result: Any) -> Array:
        return np.asarray(
            result.get() if hasattr(result, "get") else [part.get() for part in result]
        )

    return in_arrays(Arrays("CuPy", "CuPy", cupy, ndimage, sparse, linalg, to_host), problem)


def in_simple_itk(problem: Problem) -> Iterator[Formulation]:
    import SimpleITK as sitk

    if not isinstance(problem, Filter):
        return
    image, sigma = sitk.GetImageFromArray(problem.volume), problem.sigma
    width = 2 * problem.radius + 1
    smoothers = {
        "SmoothingRecursiveGaussian": lambda: sitk.SmoothingRecursiveGaussian(image, [sigma] * 3),
        "DiscreteGaussian": lambda: sitk.DiscreteGaussian(image, [sigma**2] * 3, width),
    }

    def components(gradient: sitk.Image) -> Array:
        return np.moveaxis(sitk.GetArrayFromImage(gradient), -1, 0)[::-1]

    for name, smooth in smoothers.items():
        if problem.with_gradient:
            run = partial(chained, smooth, sitk.Gradient)
            yield Formulation("SimpleITK", f"{name}, Gradient", run, components)
        else:
            yield Formulation("SimpleITK", name, smooth, sitk.GetArrayFromImage)


def in_scikit_image(problem: Problem) -> Iterator[Formulation]:
    from skimage import filters, transform

    match problem:
        case Filter(volume, sigma, radius, with_gradient):
            smooth = partial(filters.gaussian, volume, sigma, truncate=radius / sigma)
            run = partial(chained, smooth, partial(differences, np)) if with_gradient else smooth
            yield Formulation("scikit-image", "gaussian", run)
        case Sampling(volume, points):
            warp = partial(transform.warp, volume, points[:, None, None], order=1, clip=False)
            yield Formulation("scikit-image", "warp", warp, np.ravel)


def smooth_by_products(volume: Any, matrices: list[Any]) -> Any:
    along_z, along_y, along_x = matrices
    planes = along_y @ (volume.reshape(-1, volume.shape[2]) @ along_x.T).reshape(volume.shape)
    return (along_z @ planes.reshape(len(volume), -1)).reshape(volume.shape)


def differences(xp: Any, smoothed: Any) -> list[Any]:
    """Central differences, as one contiguous subtraction per axis. The faces are left wrong."""
    flat, (_, height, width) = smoothed.reshape(-1), smoothed.shape
    flat *= 0.5
    components = []
    for stride in height * width, width, 1:
        component = xp.empty_like(flat)
        xp.subtract(flat[2 * stride :], flat[: -2 * stride], out=component[stride:-stride])
        component[:stride] = component[-stride:] = 0
        components.append(component.reshape(smoothed.shape))
    return components


def solve_by_loop(matrix: Any, right_side: Any, inverse_diagonal: Any, steps: int) -> Any:
    """Conjugate gradients with no test of convergence, which would make a GPU wait."""
    solution, residual = 0 * right_side, 1 * right_side
    direction = inverse_diagonal * residual
    energy = direction @ residual
    for _ in range(steps):
        applied = matrix @ direction
        length = energy / (direction @ applied)
        solution += length * direction
        residual -= length * applied
        scaled = inverse_diagonal * residual
        energy, before = scaled @ residual, energy
        direction = scaled + energy / before * direction
    return solution


def chained(first: Callable[[], Any], second: Callable[[Any], Any]) -> Any:
    return second(first())


def _fill(xp: Any, corners: Any, side: int) -> Any:
    """Counts where each row of a lattice crosses its mesh, for all triangles at once."""
    objects, triangles = corners.shape[:2]
    a, b, c = xp.ascontiguousarray(corners.reshape(-1, 3, 3).transpose(1, 2, 0))
    first = xp.ceil(xp.minimum(xp.minimum(a, b), c)[:2])
    extent = xp.maximum(xp.maximum(a, b), c)[:2] - first
    u, v = b - a, c - a
    area = u[0] * v[1] - u[1] * v[0]
    crossings = []
    for down, across in product(range(int(extent.max()) + 1), repeat=2):
        (near,) = xp.nonzero((extent[0] >= down) & (extent[1] >= across) & (area != 0))
        z, y = first[0][near] + down, first[1][near] + across
        to_z, to_y, scale = z - a[0][near], y - a[1][near], 1 / area[near]
        s = (to_z * v[1][near] - to_y * v[0][near]) * scale
        t = (to_y * u[0][near] - to_z * u[1][near]) * scale
        (hit,) = xp.nonzero((s >= 0) & (t >= 0) & (s + t < 1))
        own = near[hit]
        x = xp.ceil(a[2][own] + s[hit] * u[2][own] + t[hit] * v[2][own])
        crossings.append(
            own // triangles * side**3 + ((z[hit] * side + y[hit]) * side + x).astype(int)
        )
    counts = xp.bincount(xp.concatenate(crossings), minlength=objects * side**3).astype(np.uint8)
    return counts.reshape(objects, side, side, side).cumsum(axis=3, dtype=np.uint8) & 1
