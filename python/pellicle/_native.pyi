from collections.abc import Callable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from ._mesh import Mesh

_Fields: TypeAlias = dict[str, Any]
_Knobs: TypeAlias = tuple[str, list[Prior]]
_Typical: TypeAlias = tuple[bool, float, float, float, float]
_Patch: TypeAlias = tuple[int, list[int], NDArray[np.bool_]]
_Path: TypeAlias = str | PathLike[str]
_Progress: TypeAlias = Callable[[float], object] | None
_Series: TypeAlias = tuple[str, int, NDArray[np.float64]]

__all__ = [
    "Engine",
    "Prior",
    "__version__",
    "describe",
    "descriptors",
    "devices",
    "find_masks",
    "find_typical",
    "forward_warnings",
    "label_attributes",
    "masks_of",
    "neighbours",
    "ome_level",
    "owned",
    "paint",
    "population",
    "read",
    "run_command",
    "train",
]
__version__: str

@final
class Engine:
    def __new__(cls, device: str, threads: int | None) -> Self: ...
    def segment(
        self,
        array: NDArray[Any],
        geometry: _Fields,
        marks: _Fields,
        arrays: _Fields,
        knobs: _Knobs,
        progress: _Progress,
    ) -> _Fields: ...
    def track(
        self,
        frames: Iterator[tuple[NDArray[Any], _Fields]],
        marks: _Fields,
        arrays: _Fields,
        knobs: _Knobs,
        progress: _Progress,
    ) -> list[_Fields]: ...
    def segment_file(
        self, files: _Fields, marks: _Fields, knobs: _Knobs, progress: _Progress
    ) -> _Fields: ...

@final
class Prior:
    def __new__(cls, state: str) -> Self: ...
    def __getnewargs__(self) -> tuple[str]: ...
    @property
    def name(self) -> str: ...
    @property
    def order(self) -> int: ...
    @staticmethod
    def read(path: _Path) -> Prior: ...
    def save(self, path: _Path, *, overwrite: bool = False) -> Path: ...
    def mesh(self, *deviations: float) -> Mesh: ...
    def outline(self, *deviations: float) -> NDArray[np.float64]: ...

def describe(source: object, shape: str, order: int | None) -> list[tuple[int, _Series]]: ...
def descriptors(family: str, order: int, coefficients: list[list[float]]) -> str: ...
def devices() -> list[tuple[str, str, str, str]]: ...
def find_masks(
    array: NDArray[Any],
    geometry: _Fields,
    knobs: _Knobs,
    like: _Typical | None,
    threads: int | None,
) -> list[_Patch]: ...
def find_typical(
    array: NDArray[Any], geometry: _Fields, knobs: _Knobs, threads: int | None
) -> _Typical | None: ...
def forward_warnings() -> None: ...
def label_attributes(
    scale: list[float], translation: list[float], unit: str | None, zarr_format: int
) -> str: ...
def ome_level(attributes: str, level: int) -> _Fields: ...
def run_command(arguments: list[str]) -> int: ...
def masks_of(labels: NDArray[Any], geometry: _Fields, threads: int | None) -> list[_Patch]: ...
def neighbours(
    own: list[Any], others: list[Any], radius: float | None, shape: list[int], geometry: _Fields
) -> list[int]: ...
def owned(
    corner: list[int],
    shape: list[int],
    margin: list[int],
    found: list[_Patch],
    earlier: list[_Patch],
) -> list[bool]: ...
def paint(
    patches: list[_Patch], corner: list[int], shape: list[int], geometry: _Fields
) -> NDArray[np.uint32]: ...
def read(path: _Path, channel: str | None, frame: int | None) -> tuple[NDArray[Any], _Fields]: ...
def train(
    sources: list[object],
    name: str,
    shape: str,
    order: int | None,
    labels: list[int],
    mirrors: bool,
) -> Prior: ...
def population(
    sources: list[object],
    prior: Prior | None,
    shape: str,
    order: int | None,
    labels: list[int],
    mirrors: bool,
) -> tuple[dict[str, NDArray[Any]], list[NDArray[Any]]]: ...
