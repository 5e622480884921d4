"""Each problem in PyTorch, eagerly. Its inputs are put on the device beforehand."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from formulations import Formulation, chained, differences, smooth_by_products, solve_by_loop
from problems import Array, Filter, Problem, Sampling, System, Upload


def in_torch(problem: Problem, device: str = "cuda") -> Iterator[Formulation]:
    import torch
    from torch.nn import functional

    torch.backends.cudnn.benchmark = True
    way = partial(Formulation, "PyTorch", as_array=_to_host)

    def put(array: Array) -> Any:
        return torch.from_numpy(array).to(device)

    def convolve(volume: Any, taps: Any) -> Any:
        batch = functional.pad(volume[None, None], (len(taps) // 2,) * 6, mode="replicate")
        for shape in (-1, 1, 1), (1, -1, 1), (1, 1, -1):
            batch = functional.conv3d(batch, taps.reshape(1, 1, *shape))
        return batch[0, 0]

    match problem:
        case Upload(stored):
            # Few operations take 16 unsigned bits, and these values fit in 15.
            yield way("to", lambda: put(stored.view(np.int16)) * 1e-3)
        case Filter(volume, _, _, with_gradient):
            volume, matrices = put(volume), [*map(put, problem.matrices())]
            smoothers = {
                "conv3d": partial(convolve, volume, put(problem.taps())),
                "matmul": partial(smooth_by_products, volume, matrices),
            }
            for name, smooth in smoothers.items():
                if with_gradient:
                    yield way(
                        f"{name}, differences",
                        partial(chained, smooth, partial(differences, torch)),
                    )
                else:
                    yield way(name, smooth)
        case Sampling(volume, points):
            # The grid is x first, and -1 and 1 are the centres of the outermost voxels.
            shares = 2 * points.T / (np.array(volume.shape, np.float32) - 1) - 1
            grid, batch = put(shares[:, ::-1].copy())[None, None, None], put(volume)[None, None]
            for mode in "border", "zeros":
                sample = partial(functional.grid_sample, batch, grid, "bilinear", mode, True)
                yield way("grid_sample", sample, as_array=lambda values: _to_host(values).ravel())
        case System(matrix, right_side, steps):
            parts = map(put, (matrix.indptr, matrix.indices, matrix.data))
            rows, inverse = (
                torch.sparse_csr_tensor(*parts, matrix.shape, check_invariants=True),
                put(1 / matrix.diagonal()),
            )
            yield way(
                "a loop on CSR", partial(solve_by_loop, rows, put(right_side), inverse, steps)
            )


def _to_host(result: Any) -> Array:
    if isinstance(result, list):
        return np.stack([_to_host(part) for part in result])
    return np.asarray(result.cpu())
