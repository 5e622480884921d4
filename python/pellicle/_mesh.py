"""The boundary of an object."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Mesh(NamedTuple):
    """A triangle mesh in 3D, and outlines in 2D.

    Attributes:
        vertices: A row per point: array indices times the spacing.
        faces: Indices into the vertices. Triangles face outward by the right-hand rule on the
            vertices as they are. In 2D these are segments, and each outline's follow each other.
    """

    vertices: NDArray[np.float64]
    faces: NDArray[np.uint32]

    @property
    def outlines(self) -> list[NDArray[np.float64]]:
        """The points along each outline of a 2D object. A closed one ends on its first point."""
        if self.faces.shape[1] != 2:
            raise ValueError("a 3D object has no outlines; use its vertices and faces")
        breaks = np.flatnonzero(self.faces[1:, 0] != self.faces[:-1, 1]) + 1
        lines = np.split(self.faces, breaks)
        return [self.vertices[np.append(line[:, 0], line[-1:, 1])] for line in lines]
