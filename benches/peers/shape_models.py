#!/usr/bin/env python3
"""Leaves each subject out of a shape prior in turn, and prints the table of docs/shapes.md.

Each folder holds `images/NAME.nii` and `masks/NAME.nii`. Names that differ only in a last letter,
such as the two sides of one head, are left out together. Options after `--` go to the fits.
"""

import argparse
import csv
import io
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean

import nibabel
import numpy as np

from tables import print_table

# Each face of a box is off by up to this share of its side.
CARELESSNESS = 0.1
FIRST_MODES = 5


def run(program: Path, *arguments: object) -> str:
    command = [str(program), *map(str, arguments), "--quiet"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def voxels(path: Path) -> np.ndarray:
    return np.asarray(nibabel.Nifti1Image.from_filename(path).dataobj) > 0


def box_around(mask: np.ndarray, seed: int) -> str:
    places = np.argwhere(mask)
    corners = np.stack([places.min(0) - 0.5, places.max(0) + 0.5])
    errors = np.random.default_rng(seed).uniform(-CARELESSNESS, CARELESSNESS, corners.shape)
    return ",".join(f"{at:.2f}" for at in (corners + errors * (corners[1] - corners[0])).ravel())


def dice(program: Path, image: Path, truth: np.ndarray, options: list[object]) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        run(program, "segment", image, "-o", f"{scratch}/out", "--device", "cpu", *options)
        found = [voxels(path) for path in Path(scratch).glob("out/labels.*")]
    return sum(2 * (own & truth).sum() / (own.sum() + truth.sum()) for own in found)


def left_out(program: Path, masks: list[Path], place: int, extra: list[str]) -> list[float]:
    """Return the compactness, the generalisation, and the Dice of four fits."""
    mask, truth = masks[place], voxels(masks[place])
    image, box = mask.parents[1] / "images" / mask.name, ["--box", box_around(truth, place)]
    others = [other for other in masks if other.stem.rstrip("ab") != mask.stem.rstrip("ab")]
    with tempfile.TemporaryDirectory() as scratch:
        prior = Path(scratch) / "prior.json"
        run(program, "train", *others, "-o", prior, *["--mirror"] * (len(others) + 1 < len(masks)))
        variances = (np.array(json.loads(prior.read_text())["prior"]["modes"]) ** 2).sum((1, 2))
        (row,) = csv.DictReader(
            io.StringIO(run(program, "describe", mask, "--prior", prior, "--csv"))
        )
        fits: list[list[object]] = [
            [*box],
            [*box, "--model", "fourier"],
            [*box, "--prior", prior, *extra],
            ["--prior", prior, *extra],
        ]
        scores = [dice(program, image, truth, options) for options in fits]
    explained = sum(float(row[f"mode_{at}"]) ** 2 * own for at, own in enumerate(variances, 1))
    unexplained = (float(row["distance"]) ** 2 - explained * float(row["size"]) ** 2) ** 0.5
    return [variances[:FIRST_MODES].sum() / variances.sum(), unexplained, *scores]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="one for each organ")
    parser.add_argument("--program", type=Path, default="target/release/pellicle")
    own = sys.argv[1 : sys.argv.index("--") if "--" in sys.argv else None]
    options, rows = parser.parse_args(own), []
    for folder in options.folders:
        masks, extra = sorted(folder.glob("masks/*.nii")), sys.argv[len(own) + 2 :]
        results = [left_out(options.program, masks, place, extra) for place in range(len(masks))]
        compactness, error, *scores = map(fmean, zip(*results, strict=True))
        figures = [f"{compactness:.0%}", f"{error:.1f}", *(f"{score:.3f}" for score in scores)]
        rows.append([f"{folder.name}, {len(masks)}", *figures])
    fits = ["Mesh", "Fourier", "Prior", "Prior, no start"]
    print_table(["Shapes", f"In {FIRST_MODES} modes", "Unexplained", *fits], rows)


if __name__ == "__main__":
    main()
