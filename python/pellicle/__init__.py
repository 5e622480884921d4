"""Segments 2D and 3D images by deformable models, on any GPU or the CPU, with nothing to train.

    result = pellicle.segment(array, spacing=(2.0, 0.5, 0.5), seeds=[(12, 80, 95)])
    result.labels, result.meshes[1].vertices, pandas.DataFrame(result.table)

Coordinates are in array order, as in scikit-image. `pellicle.dask` spreads work over a cluster.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._api import *
else:
    # The `pellicle` command starts here too, and NumPy takes longer to load than many a fit.
    def __getattr__(name: str) -> object:
        if name.startswith("_") and name not in ("__all__", "__version__"):
            raise AttributeError(f"module 'pellicle' has no attribute {name!r}")
        return getattr(import_module("._api", __name__), name)

    def __dir__() -> list[str]:
        return __getattr__("__all__")
