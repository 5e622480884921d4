"""What tracking gives."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._result import Result, Table, joined


@dataclass(frozen=True, eq=False, repr=False)
class Tracks:
    """The objects of a time series, which keep their labels.

    Attributes:
        frames: The result of each frame.
    """

    frames: list[Result]

    def __repr__(self) -> str:
        count = len(np.unique(self.table["label"]))
        return f"<Tracks of {count} objects in {len(self.frames)} frames>"

    @cached_property
    def labels(self) -> NDArray[np.unsignedinteger[Any]]:
        """The labels of all frames, with time as the first axis."""
        return np.stack([frame.labels for frame in self.frames])

    @cached_property
    def table(self) -> Table:
        """A row per object and frame. `parent` is the object that divided into it, or 0."""
        counts = [len(frame.table["label"]) for frame in self.frames]
        table = joined([frame.table for frame in self.frames])
        table.setdefault("parent", np.zeros(sum(counts), np.int64))
        return {"frame": np.repeat(np.arange(len(counts)), counts), **table}
