"""Segmentation on a Dask cluster: one large array chunk by chunk, or many files.

    with dask.distributed.Client():
        result = pellicle.dask.segment(pellicle.dask.read_zarr("embryo.zarr"), preset="nuclei")
        result.to_ome_zarr("labels.zarr")

The work goes to the current scheduler. Each worker process keeps one engine.
"""

from importlib.util import find_spec

if not (find_spec("dask") and find_spec("zarr")):
    raise ModuleNotFoundError("pellicle.dask needs Dask and Zarr; install pellicle[dask]")

from ._chunked import ChunkedResult, segment
from ._files import Study, segment_files
from ._zarr import read_zarr, write_labels

__all__ = ["ChunkedResult", "Study", "read_zarr", "segment", "segment_files", "write_labels"]
