"""All that the package offers."""

from ._engine import Device, Engine, devices, segment, segment_file, track
from ._image import Image, read
from ._mesh import Mesh
from ._native import Prior, __version__
from ._options import Marks, Settings
from ._population import Population, population
from ._result import Result, Table
from ._series import Descriptors, FourierFit, Series
from ._shapes import describe, train
from ._tracks import Tracks

__all__ = [
    "Descriptors",
    "Device",
    "Engine",
    "FourierFit",
    "Image",
    "Marks",
    "Mesh",
    "Population",
    "Prior",
    "Result",
    "Series",
    "Settings",
    "Table",
    "Tracks",
    "__version__",
    "describe",
    "devices",
    "population",
    "read",
    "segment",
    "segment_file",
    "track",
    "train",
]
