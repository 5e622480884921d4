"""The panel: an image, starts and a preset in; layers and a table out."""

from collections.abc import Iterator
from typing import Any

import napari
import numpy as np
from magicgui import widgets
from napari import layers

from .._engine import segment
from .._result import Result
from ._job import Cancelled, Job
from ._shown import Shown
from ._starts import Subject

_PRESETS: dict[str, dict[str, Any]] = {
    "Any object": {},
    "Bright nuclei": {"preset": "nuclei"},
    "Dark nuclei": {"preset": "nuclei", "object": "dark"},
    "Cells around nuclei": {"preset": "cells"},
    "Cells between membranes": {"preset": "membranes"},
    "Brain": {"preset": "brain"},
}
_CLICKS = {
    "nothing": "",
    "adds an object": "seeds",
    "takes a part in": "inside",
    "cuts a part off": "outside",
    "removes an object": "drop",
}
_COLUMNS = ["label", "area", "volume", "confidence", "status"]
_DRAG_PIXELS = 4


class SegmentWidget(widgets.Container):  # type: ignore[type-arg]
    """Segments an image layer, and corrects the result by clicks."""

    def __init__(self, viewer: "napari.viewer.Viewer") -> None:
        self._viewer = viewer
        self._job: Job | None = None
        self._shown: Shown | None = None
        self.image = widgets.ComboBox(label="Image", choices=self._images)
        self.starts = widgets.ComboBox(label="Starts", choices=self._start_layers)
        self.preset = widgets.ComboBox(label="Objects", choices=list(_PRESETS))
        self.run = widgets.PushButton(text="Segment")
        self.progress = widgets.ProgressBar(max=100, value=0, label="Progress")
        self.click = widgets.ComboBox(label="A click", choices=list(_CLICKS))
        self.undo = widgets.PushButton(text="Undo", enabled=False)
        self.status = widgets.Label(value="Choose an image, and press Segment.")
        self.status.native.setWordWrap(True)
        self.table = widgets.Table()
        self.table.read_only = True
        self.table.native.verticalHeader().hide()
        self.save = widgets.PushButton(text="Save the table...", enabled=False)
        form = [
            self.image,
            self.starts,
            self.preset,
            self.run,
            self.progress,
            self.click,
            self.undo,
        ]
        parts = [widgets.Container(widgets=form), self.status, self.table, self.save]
        super().__init__(widgets=parts, labels=False)
        self.run.changed.connect(self._run_or_cancel)
        self.undo.changed.connect(self._undo)
        self.save.changed.connect(self._save)
        viewer.mouse_drag_callbacks.append(self._on_press)
        self.native.destroyed.connect(self._close)

    def _close(self) -> None:
        self._viewer.mouse_drag_callbacks.remove(self._on_press)
        if self._job:
            self._job.cancel()

    def _images(self, _: object) -> list[tuple[str, Any]]:
        return [(own.name, own) for own in self._viewer.layers if isinstance(own, layers.Image)]

    def _start_layers(self, _: object) -> list[tuple[str, Any]]:
        kinds = layers.Points | layers.Shapes | layers.Labels
        own = [(layer.name, layer) for layer in self._viewer.layers if isinstance(layer, kinds)]
        return [("none: find the objects", ""), *own]

    def _subject(self) -> Subject:
        if self.image.value is None:
            raise ValueError("there is no image; open one first")
        return Subject(self.image.value, self._viewer.dims.point)

    def _shown_of(self, subject: Subject) -> Shown:
        """Each image and frame gets layers of its own."""
        earlier = self._shown
        if (
            earlier
            and earlier.subject.layer is subject.layer
            and earlier.subject.frame == subject.frame
        ):
            return earlier
        return Shown(self._viewer, subject)

    def _run_or_cancel(self) -> None:
        if self._job:
            self._job.cancel()
            return
        try:
            subject = self._subject()
            starts = subject.starts(None if self.starts.value == "" else self.starts.value)
            self._begin(self._shown_of(subject), starts | _PRESETS[self.preset.value], False)
        except ValueError as error:
            self._tell(error)

    def _on_press(self, _: object, event: Any) -> Iterator[None]:
        pressed_at, position = np.array(event.pos), event.position
        is_wanted = event.button == 1 and _CLICKS[self.click.value] and not self._job
        yield
        while event.type == "mouse_move":
            yield
        if is_wanted and np.hypot(*(event.pos - pressed_at)) < _DRAG_PIXELS:
            try:
                self._edit(_CLICKS[self.click.value], position)
            except ValueError as error:
                self._tell(error)

    def _edit(self, keyword: str, position: Any) -> None:
        if self._viewer.dims.ndisplay == 3:
            raise ValueError("a click in the 3D view has no depth; click in a slice")
        subject = self._subject()
        shown, voxel = self._shown_of(subject), subject.indices(position).round().astype(int)
        if np.any((voxel < 0) | (voxel >= subject.shape)):
            return
        labels = shown.voxels()
        if labels is None or not labels.any():
            if keyword != "seeds":
                raise ValueError("there is no object to correct; add one first")
            return self._begin(shown, {"seeds": voxel} | _PRESETS[self.preset.value], False)
        label, options = int(labels[tuple(voxel)]), {"labels": labels, "keep": True}
        if bool(label) == (keyword in ("seeds", "inside")):
            raise ValueError(f"this is object {label} already" if label else "no object is here")
        if keyword == "drop":
            labels[labels == label] = 0
        else:
            options[keyword] = voxel
        self._begin(shown, options, True)

    def _begin(self, shown: Shown, options: dict[str, Any], is_edit: bool) -> None:
        job = Job(lambda progress: segment(shown.subject.image(), progress=progress, **options))
        job.progressed.connect(lambda share: setattr(self.progress, "value", round(100 * share)))
        job.ended.connect(lambda outcome: self._end(shown, outcome, is_edit))
        self._job, self.run.text, self.undo.enabled = job, "Cancel", False
        self.progress.value, self.status.value = 0, "Fitting..."
        job.start()

    def _end(self, shown: Shown, outcome: Result | Exception, is_edit: bool) -> None:
        self._job, self.run.text = None, "Segment"
        if isinstance(outcome, Result):
            self._shown = shown
            shown.push(outcome, is_edit)
        self._tabulate()
        if isinstance(outcome, Exception):
            self.progress.value = 0
            self._tell("cancelled" if isinstance(outcome, Cancelled) else outcome)

    def _undo(self) -> None:
        if self._shown:
            self._shown.undo()
            self._tabulate()

    def _tabulate(self) -> None:
        shown = self._shown if self._shown and self._shown.results else None
        self.undo.enabled = self.save.enabled = shown is not None
        if shown is None:
            self.table.clear()
            self.status.value = "No objects."
            return
        table = shown.table
        # A solid's area is that of its surface.
        hidden = ["area"] if "volume" in table else []
        self.table.value = table.filter(_COLUMNS).drop(columns=hidden, errors="ignore").round(2)
        self.table.native.resizeColumnsToContents()
        count, doubtful = (
            len(shown.results[-1].meshes),
            ~table["status"].isin(["converged", "kept"]),
        )
        doubts = f", and {doubtful.sum()} in doubt" if doubtful.any() else ""
        self.status.value = f"{count} object{'' if count == 1 else 's'}{doubts}."

    def _save(self) -> None:
        path = widgets.show_file_dialog("w", "Save the table", "objects.csv", "*.csv")
        if path and self._shown:
            self._shown.table.to_csv(path, index=False)

    def _tell(self, reason: object) -> None:
        text = str(reason)
        self.status.value = f"{text[:1].upper()}{text[1:]}."
