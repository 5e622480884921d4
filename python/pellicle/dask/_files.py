"""Many files, each segmented by one worker."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, Unpack

from dask.base import compute
from dask.delayed import delayed

from .._engine import segment_file
from .._image import FilePath
from .._options import FileOptions, as_priors
from .._result import Table


class Study(NamedTuple):
    """What became of each file, under its path as it was given.

    Attributes:
        tables: The measurements of each file that was segmented.
        folders: The folder of each one's results.
        errors: Why each of the others was not.
    """

    tables: dict[str, Table]
    folders: dict[str, Path]
    errors: dict[str, Exception]


def segment_files(
    paths: Iterable[FilePath],
    output: FilePath,
    *,
    device: str = "auto",
    threads: int | None = None,
    **options: Unpack[FileOptions],
) -> Study:
    """Segment each file as `pellicle.segment_file` does. A bad file is logged and the rest go on.

    Args:
        paths: Image files or folders of slices, which the workers can read.
        output: Gets a folder for each, under its path from the folder that they all share.
        device: The device of each worker.
        threads: The CPU threads of each worker process; by default one per core of its machine.
    """
    if isinstance(paths, str):
        raise TypeError("paths is one string; give a list of paths")
    # Workers need not share the client's working directory.
    images = {os.fspath(path): Path(os.path.abspath(path)) for path in paths}
    if not images:
        return Study({}, {}, {})
    if len(set(images.values())) < len(images):
        raise ValueError("two paths name the same file; give each once")
    shared = os.path.commonpath([image.parent for image in images.values()])
    root = Path(os.path.abspath(output))
    folders = {name: root / image.relative_to(shared) for name, image in images.items()}
    if not options.get("overwrite"):
        delayed(_refuse_existing)(list(folders.values())).compute()

    start_file = options.get("start_file")
    keywords = dict[str, Any](options) | {
        "device": device,
        "threads": threads,
        "priors": as_priors(options.get("priors") or []),
        "start_file": start_file and os.path.abspath(start_file),
        # A task is run again if its worker dies, and then finds its own folder.
        "overwrite": True,
    }
    task, shared_keywords = delayed(_table_or_error), delayed(keywords, traverse=False)
    outcomes = compute(*(task(images[name], folders[name], shared_keywords) for name in images))
    study = Study({}, {}, {})
    for name, outcome in zip(images, outcomes, strict=True):
        if isinstance(outcome, Exception):
            logging.getLogger("pellicle").warning("%s was not segmented: %s", name, outcome)
            study.errors[name] = outcome
        else:
            study.tables[name], study.folders[name] = outcome, folders[name]
    return study


def _refuse_existing(folders: list[Path]) -> None:
    for folder in filter(os.path.lexists, folders):
        raise FileExistsError(f"{folder} exists; add overwrite=True, or use another output folder")


def _table_or_error(path: Path, folder: Path, keywords: dict[str, Any]) -> Table | Exception:
    try:
        return segment_file(path, folder, **keywords).table
    except (OSError, ValueError) as error:
        return error
