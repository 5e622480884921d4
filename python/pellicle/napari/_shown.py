"""Results as layers, with their measurements."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from napari import Viewer, layers

from .._result import Result
from ._starts import Subject

# Each holds a label image.
_MOST_UNDONE = 10


class Shown:
    """The result of one image, and those before it."""

    def __init__(self, viewer: Viewer, subject: Subject) -> None:
        self.viewer, self.subject = viewer, subject
        self.results: list[Result] = []
        self.labels: layers.Labels | None = None
        self._boundaries: layers.Layer | None = None
        viewer.dims.events.ndisplay.connect(self._suit_view)

    def _suit_view(self) -> None:
        """In a slice, napari would draw a surface as stray triangles."""
        if isinstance(self._boundaries, layers.Surface):
            self._boundaries.visible = self.viewer.dims.ndisplay == 3

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.results[-1].table if self.results else {})

    def voxels(self) -> Any:
        """Return the labels as they are now, with whatever has been painted on them."""
        is_shown = self.labels is not None and self.labels in self.viewer.layers
        return np.array(self.labels.data) if self.labels and is_shown else None

    def push(self, result: Result, is_edit: bool) -> None:
        if self.results and (painted := self.voxels()) is not None:
            result = _with_verdicts(result, self.results[-1]) if is_edit else result
            self.results[-1] = replace(self.results[-1], labels=painted)
        self.results = [*self.results[-_MOST_UNDONE:], result]
        self._draw()

    def undo(self) -> None:
        del self.results[-1:]
        self._draw()

    def _draw(self) -> None:
        viewer, active = self.viewer, self.viewer.layers.selection.active
        for layer in self._boundaries, None if self.results else self.labels:
            if layer is not None and layer in viewer.layers:
                viewer.layers.remove(layer)
        if not self.results:
            return
        result, name = self.results[-1], self.subject.layer.name
        # Wide enough for the labels that are painted later.
        data = result.labels.astype(np.promote_types(result.labels.dtype, np.uint16))
        if self.labels is None or self.labels not in viewer.layers:
            placement = self.subject.placement()
            self.labels = viewer.add_labels(data, name=f"{name} labels", opacity=0.4, **placement)
        else:
            self.labels.data = data
        # napari shows the row whose `index` is the label under the pointer.
        self.labels.features = self.table.assign(index=self.table["label"])
        for boundaries, style, kind in result.layers()[1:]:
            style = {key: value for key, value in style.items() if key != "scale"}
            style |= {"name": f"{name} {style['name']}", **self.subject.placement()}
            self._boundaries = viewer.add_layer(layers.Layer.create(boundaries, style, kind))
        self._suit_view()
        viewer.layers.selection.active = active if active in viewer.layers else self.labels


def _with_verdicts(result: Result, earlier: Result) -> Result:
    """An edit keeps the other objects and takes them at their word, but their fits knew better."""
    table, rows = (
        dict(result.table),
        {label: row for row, label in enumerate(earlier.table["label"])},
    )
    for name in "status", "confidence", "edge_support", "iterations":
        column = list(table[name])
        for row, label in enumerate(table["label"]):
            if result.table["status"][row] == "kept" and label in rows:
                column[row] = earlier.table[name][rows[label]]
        table[name] = np.array(column)
    return replace(result, table=table)
