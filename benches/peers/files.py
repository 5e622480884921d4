#!/usr/bin/env python3
"""Times reading a 512 x 512 x 300 scan and writing its labels, beside other libraries.

Also checks that nibabel, SimpleITK and tifffile read Pellicle's labels back right.
Run from the repository's root after `cargo build --release --example time_files`.
"""

# SimpleITK's methods carry no annotations.
# mypy: allow-untyped-calls

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import nibabel as nib
import numpy as np
import SimpleITK as sitk
import tifffile
from numpy.typing import NDArray

SHAPE = (300, 512, 512)
SPACING = (0.7, 0.7, 1.5)
# Turned about z and mirrored, so that a lost or transposed direction shows.
DIRECTION = (0.8, 0.6, 0.0, -0.6, 0.8, 0.0, 0.0, 0.0, -1.0)
SERIES_CODECS = {"dicom": None, "dicom-jpeg2000": "JPEG2000", "dicom-jpeg": "JPEG"}
LABELLED_SCANS = {
    "nii.gz": "scan.nii",
    "nrrd": "scan.nrrd",
    "mha": "scan.mha",
    "tif": "imagej.tif",
}

Job = Callable[[], object]


def phantom() -> tuple[NDArray[np.int16], NDArray[np.uint8]]:
    """Forty balls in noise as strong as a CT scan's, and their labels."""
    random = np.random.default_rng(1)
    labels = np.zeros(SHAPE, np.uint8)
    for label in range(1, 41):
        radius = int(random.integers(15, 60))
        z, y, x = (int(random.integers(0, side - 2 * radius)) for side in SHAPE)
        ball = np.linalg.norm(np.indices((2 * radius,) * 3) - radius, axis=0) < radius
        labels[z : z + 2 * radius, y : y + 2 * radius, x : x + 2 * radius][ball] = label
    noise = random.standard_normal(SHAPE, np.float32)
    return (1000 + 20 * noise + np.int16(10) * labels).astype(np.int16), labels


def itk_image(voxels: NDArray[np.generic]) -> sitk.Image:
    image = sitk.GetImageFromArray(voxels)
    image.SetSpacing(SPACING)
    image.SetOrigin((10.0, -20.0, 30.0))
    image.SetDirection(DIRECTION)
    return image


def write_series(voxels: NDArray[np.int16], folder: Path, codec: str | None) -> None:
    folder.mkdir()
    writer = sitk.ImageFileWriter()
    writer.KeepOriginalImageUIDOn()
    if codec:
        writer.UseCompressionOn()
        writer.SetCompressor(codec)
    for z, plane in enumerate(voxels):
        image = sitk.GetImageFromArray(plane)
        image.SetSpacing(SPACING[:2])
        image.SetMetaData("0008|0060", "CT")
        image.SetMetaData("0020|000e", "2.25.1")
        image.SetMetaData("0020|0032", f"0\\0\\{z * SPACING[2]}")
        image.SetMetaData("0020|0037", "1\\0\\0\\0\\1\\0")
        writer.SetFileName(str(folder / f"{z:03}.dcm"))
        writer.Execute(image)


def write_scans(voxels: NDArray[np.int16], folder: Path) -> None:
    image = itk_image(voxels)
    for name in ("scan.nii", "scan.nrrd", "scan.mha"):
        sitk.WriteImage(image, folder / name)
    for name in ("scan.nii.gz", "gzip.nrrd", "zlib.mha"):
        sitk.WriteImage(image, folder / name, useCompression=True)
    sitk.WriteImage(image, folder / "lzw.tif", useCompression=True, compressor="LZW")
    metadata = {"axes": "ZYX", "spacing": SPACING[2], "unit": "mm"}
    resolution = (1 / SPACING[0], 1 / SPACING[1])
    tifffile.imwrite(
        folder / "imagej.tif",
        voxels,
        imagej=True,
        resolution=resolution,
        metadata=metadata,
    )
    tifffile.imwrite(
        folder / "deflate.ome.tif", voxels, compression="zlib", metadata={"axes": "ZYX"}
    )
    np.save(folder / "scan.npy", voxels)
    for name, codec in SERIES_CODECS.items():
        write_series(voxels, folder / name, codec)
    (folder / "png").mkdir()
    for z, plane in enumerate(voxels):
        sitk.WriteImage(
            sitk.GetImageFromArray(plane.view(np.uint16)),
            folder / "png" / f"{z:03}.png",
            True,
        )


def read_with_nibabel(path: Path) -> NDArray[np.generic]:
    return np.asarray(nib.Nifti1Image.from_filename(path, mmap=False).dataobj).T


def readers(path: Path) -> dict[str, Job]:
    if path.suffix == ".npy":
        return {"NumPy": partial(np.load, path)}
    # SimpleITK is given a folder's files in order; Pellicle has to find that order too.
    source = sorted(map(str, path.iterdir())) if path.is_dir() else str(path)
    jobs: dict[str, Job] = {"SimpleITK": partial(sitk.ReadImage, source)}
    if ".nii" in path.suffixes:
        jobs["nibabel"] = partial(read_with_nibabel, path)
    # tifffile needs another package for LZW.
    if path.suffix == ".tif" and path.stem != "lzw":
        jobs["tifffile"] = partial(tifffile.imread, path)
    return jobs


def writers(labels: NDArray[np.uint8], path: Path) -> dict[str, Job]:
    write = partial(
        sitk.WriteImage,
        itk_image(labels),
        path,
        useCompression=True,
        compressionLevel=1,
    )
    jobs: dict[str, Job] = {"SimpleITK": write}
    if ".nii" in path.suffixes:
        jobs["nibabel"] = partial(nib.save, nib.Nifti1Image(labels.T, np.eye(4)), path)
    if path.suffix == ".tif":
        jobs["tifffile"] = partial(
            tifffile.imwrite,
            path,
            labels,
            compression="zlib",
            compressionargs={"level": 1},
        )
    return jobs


def check_labels(path: Path, scan: Path, labels: NDArray[np.uint8]) -> None:
    written, image = sitk.ReadImage(path), sitk.ReadImage(scan)
    assert np.array_equal(sitk.GetArrayViewFromImage(written), labels), path
    assert written.IsSameImageGeometryAs(image), path
    if ".nii" in path.suffixes:
        assert np.array_equal(read_with_nibabel(path), labels), path
        assert np.array_equal(
            *(nib.Nifti1Image.from_filename(file).affine for file in (path, scan))
        ), path
    if path.suffix == ".tif":
        with tifffile.TiffFile(path) as tiff:
            assert np.array_equal(tiff.asarray(), labels), path
            assert tiff.imagej_metadata and tiff.imagej_metadata["spacing"] == SPACING[2], path


def least_seconds(job: Job, repeats: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        _kept_until_timed = job()
        return time.perf_counter() - start

    return min(once() for _ in range(repeats))


def race(title: str, command: list[str | Path], peers: dict[str, Job], repeats: int) -> bool:
    """Prints a row of the table, and says whether Pellicle was at least as fast as every peer."""
    own = float(subprocess.check_output(command))
    seconds, peer = min((least_seconds(job, repeats), name) for name, job in peers.items())
    print(
        f"| {title} | {own:.3f} | {seconds:.3f} ({peer}) | {seconds / own:.1f} |",
        flush=True,
    )
    return own <= seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default="target/release/examples/time_files")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--scans", type=Path, help="keep the scans in this folder, and reuse them")
    options = parser.parse_args()
    voxels, labels = phantom()
    command = [options.binary, str(options.repeats)]
    won = []
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        scans = options.scans or scratch / "scans"
        if not scans.exists():
            scans.mkdir()
            write_scans(voxels, scans)
        np.save(scratch / "truth.npy", labels)
        print("| Job | Pellicle, s | Fastest peer, s | Ratio |\n|---|---|---|---|")
        for scan in sorted(scans.iterdir()):
            won.append(
                race(
                    f"read `{scan.name}`",
                    [*command, scan],
                    readers(scan),
                    options.repeats,
                )
            )
        for ending, source in LABELLED_SCANS.items():
            own = [*command, scans / source, scratch / "truth.npy", scratch]
            peers = writers(labels, scratch / f"peer.{ending}")
            won.append(race(f"write `labels.{ending}`", own, peers, options.repeats))
            check_labels(scratch / f"labels.{ending}", scans / source, labels)
    return int(not all(won))


if __name__ == "__main__":
    sys.exit(main())
