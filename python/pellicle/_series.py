"""Shapes as Fourier series."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypedDict, cast

import numpy as np
from numpy.typing import NDArray

from . import _native

_ARRAYS = ("centre", "raw", "refined", "relative", "spectrum", "centre_line", "diameters")


class Descriptors(TypedDict, total=False):
    """A shape in numbers, as `pellicle describe --json` gives them, but in array order.

    Attributes:
        area: Inside a curve, or of a surface.
        perimeter: A curve's length.
        centre: A curve's constant term.
        raw: A curve's a, b, c and d for each harmonic k from 1. The row is the sum of
            a cos kt + b sin kt, and the column that of c cos kt + d sin kt.
        refined: Each harmonic's major and minor semi-axis, rotation and phase.
        relative: The same without pose, start point or direction.
        volume: Inside a surface.
        spectrum: The size of each frequency's part of a surface beside the first's, in any pose.
        terms: Each of a surface's terms: its factor in u, its factor in v, and its coefficient.
        centre_line: Points along the middle of a tube.
        diameters: Its diameter at each of those.
    """

    area: float
    perimeter: float
    centre: NDArray[np.float64]
    raw: NDArray[np.float64]
    refined: NDArray[np.float64]
    relative: NDArray[np.float64]
    volume: float
    spectrum: NDArray[np.float64]
    terms: list[list[Any]]
    centre_line: NDArray[np.float64]
    diameters: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Series:
    """A curve or a surface as a sum of basis functions.

    Attributes:
        family: Such as "closed_curve", "harmonic" or "torus".
        order: The highest harmonic.
        coefficients: A row per term, in array order and in the unit of the spacing. The first is
            the constant.
    """

    family: str
    order: int
    coefficients: NDArray[np.float64]

    @cached_property
    def descriptors(self) -> Descriptors:
        """Its size, and numbers by which to compare it with other shapes."""
        found = json.loads(_native.descriptors(self.family, self.order, self.coefficients.tolist()))
        arrays = {name: np.array(found[name], dtype=float) for name in _ARRAYS if name in found}
        return cast(Descriptors, found | arrays)


@dataclass(frozen=True, eq=False)
class FourierFit(Series):
    """A fitted series, with its curvatures at each vertex of the object's mesh.

    Attributes:
        mean_curvature: A curve's only one. It is -1/r on a sphere or a circle.
        gaussian_curvature: 0 on a curve.
        surface_type: 0 flat, 1 peak, 2 ridge, 3 saddle, 4 valley or 5 pit.
        prior: The name of the prior that fitted best.
    """

    mean_curvature: NDArray[np.float64]
    gaussian_curvature: NDArray[np.float64]
    surface_type: NDArray[np.uint8]
    prior: str | None
