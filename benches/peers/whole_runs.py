"""`pellicle segment` as a whole process, beside ITK's level set and brainextractor.

Both sides have one thread. Pellicle's time includes starting, reading and writing every output.
The peers' times leave out starting Python, their imports, compilation and all files.
"""

import contextlib
import io
import json
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import SimpleITK as sitk

import level_set
from level_set import resampled
from overlap import mean_dice, read
from problems import Array
from timing import median_seconds

# Tuned on the heads of docs/accuracy.md.
BET_FRACTION = 0.6
BET_VOXEL_MM = 1.5
# brainextractor samples beyond its surface without a check of bounds.
BET_PADDING = 8


@dataclass(frozen=True)
class Task:
    """An image with its starts, or a head without; and the right answer, if it is known."""

    image: Path
    starts: Path | None
    preset: str | None
    reference: Path | None = None


def compare(program: Path, task: Task, runs: int) -> list[str]:
    """Returns the cells of a task's row: both times, their ratio and both Dice."""
    info = json.loads(subprocess.check_output([program, "info", task.image, "--json"]))
    image = read(task.image)
    spacing = np.array(info["spacing"][: image.ndim][::-1])
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    peer: Callable[[], Array]
    if task.starts is None:
        name, peer = "brainextractor", partial(_extract_brain, image, spacing)
        _extract_brain(image, spacing, iterations=1)
    else:
        kind, starts = level_set.read_starts(task.starts, image.shape, spacing)
        name = f"level set, from {kind}"
        peer = partial(level_set.segment, image, spacing, kind, starts)
    found: list[Array] = []
    peer_seconds = median_seconds(lambda: found.append(peer()), runs, warm_up=False)

    with tempfile.TemporaryDirectory() as folder:
        command: list[str | Path] = [
            program,
            "segment",
            task.image,
            "-o",
            folder,
            "--overwrite",
            "--quiet",
        ]
        command += ["--device", "cpu", "--threads", "1"]
        command += ["--from", task.starts] if task.starts else []
        command += ["--preset", task.preset] if task.preset else []
        seconds = median_seconds(partial(_run, command), runs)
        labels = read(next(Path(folder).glob("labels.*")))
    overlaps = ["", ""]
    if task.reference:
        wanted = [1] if task.starts is None else np.unique(starts[starts > 0]).tolist()
        reference = read(task.reference) if task.starts else read(task.reference) > 0
        overlaps = [f"{mean_dice(own, reference, wanted):.3f}" for own in (labels, found[0])]
    times = [f"{seconds:.3f}", f"{peer_seconds:.2f}", f"{peer_seconds / seconds:.1f}"]
    return [f"{task.image.parent.name}/{task.image.name}", name, *times, *overlaps]


def _run(command: list[str | Path]) -> None:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise ValueError(done.stderr.strip())


def _extract_brain(image: Array, spacing: Array, iterations: int = 1000) -> Array:
    """brainextractor takes voxels for cubes, so it gets a copy in which they are."""
    from brainextractor import BrainExtractor
    from nibabel import Nifti1Image

    cubic = resampled(
        image, tuple((spacing * np.array(image.shape) / BET_VOXEL_MM).round().astype(int).tolist())
    )
    head = Nifti1Image(np.pad(cubic, BET_PADDING).T, np.diag([BET_VOXEL_MM] * 3 + [1]))
    with contextlib.redirect_stdout(io.StringIO()):
        extractor = BrainExtractor(head, bt=BET_FRACTION)
        extractor.run(iterations=iterations)
        mask = extractor.compute_mask().T[(slice(BET_PADDING, -BET_PADDING),) * 3]
    return resampled(mask, image.shape) > 0.5
