#!/usr/bin/env python3
"""Times Pellicle beside other libraries, in Markdown tables. A ratio over 1 favours Pellicle.

With no image, it runs `pellicle bench` and times the same kernels in NumPy, SciPy, SimpleITK and
scikit-image and, on an NVIDIA GPU, in CuPy and PyTorch. With images, it times whole runs instead.

Run it from the repository's root, after `cargo build --release` and
`pip install -r benches/peers/requirements.txt` (for a GPU, requirements-cuda.txt).
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import kernels
from tables import print_table

KERNEL_COLUMNS = ["Work", "On", "Fastest formulation", "Pellicle, ms", "Peer, ms", "Ratio"]
RUN_COLUMNS = ["Image", "Peer", "Pellicle, s", "Peer, s", "Ratio", "Pellicle's Dice", "Peer's Dice"]


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--program", type=Path, default="target/release/pellicle", help="default: %(default)s")
    add("--runs", type=int, default=3, help="timed runs, of which the median counts; default: 3")
    add(
        "--bench", type=Path, metavar="JSON", help="a saved `pellicle bench --json` of this machine"
    )
    add(
        "--fit",
        type=Path,
        nargs="+",
        action="append",
        default=[],
        metavar="FILE",
        help="IMAGE STARTS [REFERENCE], beside ITK's threshold level set. STARTS is a label image "
        "on the same grid, or a .csv of label,x,y[,z],radius or of label,x0,y0[,z0],x1,y1[,z1]",
    )
    add("--preset", help="Pellicle's preset for each --fit")
    add(
        "--head",
        type=Path,
        nargs="+",
        action="append",
        default=[],
        metavar="FILE",
        help="IMAGE [REFERENCE]: an MRI in mm, whose brain is found, beside brainextractor",
    )
    options = parser.parse_args()
    if any(len(files) not in (2, 3) for files in options.fit):
        parser.error("--fit takes an image, its starts and perhaps a reference")
    if any(len(files) > 2 for files in options.head):
        parser.error("--head takes an image and perhaps a reference")
    if options.runs < 1:
        parser.error("--runs is at least 1")
    if not options.program.is_file() and (options.fit or options.head or not options.bench):
        parser.error(f"there is no {options.program}; build it, or name it with --program")
    return options


def bench(program: Path, runs: int) -> bytes:
    """Runs the workloads of single kernels. The large volume is worth its time on a real GPU."""
    command: list[str | Path] = [program, "bench", "--json", "--runs", str(runs), "--only"]
    gpu = json.loads(subprocess.check_output([*command, "volume", "--small", "--quiet"]))["gpu"]
    if gpu and gpu["kind"] != "software":
        return subprocess.check_output([*command, "volume,large_volume,mesh"])
    return subprocess.check_output([*command, "volume,mesh", "--device", "cpu"])


def main() -> None:
    options = parse()
    program, runs = options.program.resolve(), options.runs
    if options.fit or options.head:
        # Only these need SimpleITK.
        from whole_runs import Task, compare

        tasks = [Task(image, starts, options.preset, *rest) for image, starts, *rest in options.fit]
        tasks += [Task(image, None, "brain", *rest) for image, *rest in options.head]
        print_table(RUN_COLUMNS, (compare(program, task, runs) for task in tasks))
    else:
        text = options.bench.read_bytes() if options.bench else bench(program, runs)
        print_table(KERNEL_COLUMNS, kernels.rows(json.loads(text), runs))


if __name__ == "__main__":
    try:
        main()
    except (OSError, RuntimeError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
