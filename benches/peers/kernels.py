"""The rows of `pellicle bench`, beside each library's fastest way to do the same work."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import problems
from formulations import Formulation, in_cupy, in_scikit_image, in_scipy, in_simple_itk
from in_torch import in_torch
from problems import Array, Parameters, Problem
from timing import median_seconds

Library = Callable[[Problem], Iterator[Formulation]]

NOT_MEASURED = "not measured"
# One step of a solve is timed as the difference between solves of so many, as Pellicle's is.
FEWER_STEPS, MORE_STEPS = 1, 4
# A result may differ from SciPy's by this share of its spread. ITK's Gaussians are other filters.
TOLERANCE = 0.25

PROBLEMS: dict[str, Callable[[Parameters], Problem]] = {
    "upload": problems.upload,
    "smooth_0.5": problems.smoothing,
    "smooth_2": problems.smoothing,
    "gradient_2": problems.smoothing,
    "sample": problems.sampling,
    "solve": problems.system,
    "solve_step": partial(problems.system, steps=MORE_STEPS),
    "rasterise": problems.raster,
}


@dataclass(frozen=True)
class Machine:
    """Where the peers run. `wait` returns when the device has done all that was asked of it."""

    name: str
    threads: int
    libraries: list[Library]
    wait: Callable[[], object] = lambda: None


def rows(bench: dict[str, Any], runs: int) -> Iterator[list[str]]:
    """Yields the cells of a line for each piece of work, machine and library."""
    on_cpu: list[Library] = [in_scipy, in_scikit_image]
    on_cpu += [in_simple_itk] if find_spec("SimpleITK") else []
    one = Machine("1 thread", 1, on_cpu)
    every = Machine(f"{bench['threads']} threads", bench["threads"], on_cpu)
    gpu = _nvidia_gpu(bench)
    for row in (row for row in bench["rows"] if row["name"] in PROBLEMS):
        title, problem = (
            f"{row['workload']}/{row['name']}",
            PROBLEMS[row["name"]](row["parameters"]),
        )
        reference = next(in_scipy(problem))
        expected = reference.as_array(reference.run())
        timings = [(one, row["one_thread"]), (every, row["all_threads"])]
        # The large volume is there for the GPU, and on the CPU it would take minutes.
        timings = [] if row["workload"] == "large_volume" else timings[: bench["threads"]]
        for machine, timing in timings + ([(gpu, row["gpu"]["timing"])] if gpu else []):
            own, is_step = timing["seconds"], row["name"] == "solve_step"
            for library, (seconds, name) in _fastest(
                machine, problem, expected, is_step, runs
            ).items():
                ratio = f"{seconds / own:.1f}" if own else NOT_MEASURED
                cells = [f"{library}: {name}", f"{1e3 * own:.2f}", f"{1e3 * seconds:.2f}", ratio]
                yield [title, machine.name, *cells]
        if not gpu:
            yield [title, "GPU", "CuPy, PyTorch", *[NOT_MEASURED] * 3]


def _fastest(
    machine: Machine, problem: Problem, expected: Array, is_step: bool, runs: int
) -> dict[str, tuple[float, str]]:
    """Returns each library's least seconds, and the formulation that took them."""

    def timed(way: Formulation) -> float:
        return median_seconds(lambda: (way.run(), machine.wait()), runs)

    def ways(problem: Problem) -> list[Formulation]:
        return [way for library in machine.libraries for way in library(problem)]

    if in_simple_itk in machine.libraries:
        import SimpleITK as sitk

        sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(machine.threads)
    with threadpool_limits(machine.threads):
        candidates = ways(problem)
        times = [timed(way) for way in candidates]
        if is_step and isinstance(problem, problems.System):
            shorter = ways(problems.System(problem.matrix, problem.right_side, FEWER_STEPS))
            pairs = zip(times, map(timed, shorter), strict=True)
            times = [(more - less) / (MORE_STEPS - FEWER_STEPS) for more, less in pairs]
        fastest: dict[str, tuple[float, str]] = {}
        for seconds, way in sorted(zip(times, candidates, strict=True), key=lambda pair: pair[0]):
            if way.library not in fastest:
                check(way, expected)
                fastest[way.library] = (seconds, way.name)
    return fastest


def check(way: Formulation, expected: Array) -> None:
    """A time counts only for the right answer. A volume's faces are left out."""
    inner: Any = (..., *[slice(1, -1)] * min(expected.ndim, 3))
    found, expected = way.as_array(way.run())[inner].astype(np.float32), expected[inner]
    error = np.sqrt(np.mean(np.square(found - expected))) / expected.std()
    if not error <= TOLERANCE:
        raise ValueError(f"{way.library}: {way.name} differs from SciPy by {error:.0%}")


def _nvidia_gpu(bench: dict[str, Any]) -> Machine | None:
    """The GPU that Pellicle was timed on, if CuPy and PyTorch both reach it."""
    gpu = bench["gpu"]
    try:
        if not gpu or gpu["kind"] == "software":
            raise RuntimeError("Pellicle found no real GPU; see `pellicle devices`")
        import cupy
        import torch

        if (name := torch.cuda.get_device_name()) not in gpu["name"]:
            raise RuntimeError(f"CUDA has {name}, not {gpu['name']}; set CUDA_VISIBLE_DEVICES")
        return Machine("GPU", bench["threads"], [in_cupy, in_torch], cupy.cuda.Device().synchronize)
    # PyTorch asserts that it was built with CUDA.
    except (AssertionError, ImportError, RuntimeError) as cause:
        print(f"The GPU is {NOT_MEASURED}: {cause}", file=sys.stderr)
        return None
