"""Shapes whose points correspond."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._image import FilePath
from ._native import Prior
from ._options import Shape, as_priors
from ._result import Table
from ._shapes import Shapes, as_chosen, as_sources


@dataclass(frozen=True, eq=False, repr=False)
class Population:
    """Shapes that are aligned with each other. Each array has a row per shape, NaN if it failed.

    Attributes:
        table: The columns of `pellicle describe --csv`. `error` says why a shape failed.
        scores: Its standard deviations along each mode.
        coefficients: Its series without its pose, at unit size: a row per term, in array order.
        vertices: Its mesh where it lay. Equal rows are the same place on each shape.
        aligned: The same without its pose, but at its own size.
        faces: Those that all share. In `vertices`, a mirrored shape's face inward.
    """

    table: Table
    scores: NDArray[np.float64]
    coefficients: NDArray[np.float64]
    vertices: NDArray[np.float64]
    aligned: NDArray[np.float64]
    faces: NDArray[np.uint32]

    def __repr__(self) -> str:
        return f"<Population of {len(self.scores)} shapes with {self.scores.shape[1]} modes>"


def population(
    shapes: FilePath | Iterable[Shapes],
    *,
    prior: Prior | FilePath | None = None,
    order: int | None = None,
    shape: Shape = "closed",
    label: int | Iterable[int] = (),
    mirror: bool = False,
) -> Population:
    """Describe many shapes in corresponding parameters, as `pellicle describe --csv` does.

    Args:
        shapes: Several of whatever `describe` takes, or folders.
        prior: The mean and the modes to compare them with, in place of their own.
        order: The highest harmonic: 10 by default. A prior brings its own.
        shape: The kind of shape.
        label: Takes only the objects with these labels.
        mirror: Lets a shape stand for its mirror image, as a left organ for a right one.
    """
    if prior is not None and order is not None:
        raise ValueError("a prior brings its own order; give the order when you train it")
    known = None if prior is None else as_priors(prior)[0]
    sources, labels = as_sources(shapes), as_chosen(label)
    table, (*stacked, faces) = _native.population(sources, known, shape, order, labels, mirror)
    is_described = table["error"] == ""

    def by_shape(points: NDArray[Any]) -> NDArray[np.float64]:
        rows = np.full(
            (len(is_described), len(points) // is_described.sum(), points.shape[1]), np.nan
        )
        rows[is_described] = points.reshape(-1, *rows.shape[1:])
        return rows

    modes = [column for name, column in table.items() if name.startswith("mode_")]
    scores = np.array(modes).reshape(len(modes), len(is_described)).T
    coefficients, vertices, aligned = map(by_shape, stacked)
    return Population(table, scores, coefficients, vertices, aligned, faces)
