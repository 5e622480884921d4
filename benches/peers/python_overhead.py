#!/usr/bin/env python3
"""Prints what a call to the installed package takes beyond the library's own stages."""

import statistics
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pellicle


def balls(side: int, dimensions: int, pitch: int) -> tuple[NDArray[np.uint16], NDArray[Any]]:
    """Returns a noisy image with a ball in each cell of a lattice, and their centres."""
    offsets = np.indices((pitch,) * dimensions) - (pitch - 1) / 2
    cell = np.where(np.linalg.norm(offsets, axis=0) < 0.3 * pitch, 2000, 1000).astype(np.uint16)
    cells = (side // pitch,) * dimensions
    image = np.tile(cell, cells)
    image += np.random.default_rng(1).integers(0, 600, image.shape, np.uint16)
    return image, (np.indices(cells).reshape(dimensions, -1).T + 0.5) * pitch


def measure(image: NDArray[np.uint16], **options: Any) -> tuple[float, float]:
    """Returns the seconds of the library's stages, and those that the call takes beyond them."""
    began = time.perf_counter()
    result = pellicle.segment(image, device="cpu", **options)
    whole, library = time.perf_counter() - began, sum(result.seconds.values())
    return library, whole - library


def main() -> None:
    print("| Image | Objects | Preset | Library, ms | Python adds, ms | Share |")
    print("|---|---|---|---|---|---|")
    for side, dimensions, pitch, preset, runs in [
        (256, 2, 256, None, 101),
        (256, 2, 32, "nuclei", 101),
        (512, 3, 512, None, 3),
        (512, 3, 32, "nuclei", 3),
    ]:
        image, seeds = balls(side, dimensions, pitch)
        times = [measure(image, seeds=seeds, preset=preset) for _ in range(runs)]
        library, added = (1e3 * statistics.median(part) for part in zip(*times, strict=True))
        name = " x ".join([str(side)] * dimensions)
        cells = [name, len(seeds), preset or "none", f"{library:.1f}", f"{added:.2f}"]
        print("|", " | ".join(map(str, cells)), f"| {added / library:.1%} |", flush=True)


if __name__ == "__main__":
    main()
