"""The plugin in a real window. `./test` gives it a display with Xvfb."""

import os
import threading

import napari
import numpy as np
import pytest
from qtpy.QtCore import QPoint, Qt
from qtpy.QtTest import QTest

import pellicle
from support import CENTRE, SOLID, VOLUME, dice, write_nrrd

pytestmark = pytest.mark.skipif(
    not (os.environ.get("DISPLAY") or os.environ.get("CI")), reason="there is no display"
)


@pytest.fixture
def viewer(qtbot, tmp_path, monkeypatch):
    monkeypatch.setenv("NAPARI_CONFIG", str(tmp_path / "settings.yaml"))
    viewer = napari.Viewer()
    viewer.window.resize(1280, 800)
    yield viewer
    viewer.close()


@pytest.fixture
def panel(viewer):
    return viewer.window.add_plugin_dock_widget("pellicle")[1]


def settle(qtbot, panel):
    qtbot.waitUntil(lambda: panel.run.text == "Segment", timeout=60_000)
    return panel.status.value


def segment(qtbot, panel):
    panel.run.native.click()
    return settle(qtbot, panel)


def click(qtbot, viewer, panel, effect, point):
    """Press the mouse in the middle of the canvas, with a point of the world there."""
    panel.click.value, viewer.camera.center = effect, (0, *point)
    canvas = viewer.window._qt_viewer.canvas.native
    qtbot.wait(50)
    QTest.mouseClick(
        canvas, Qt.MouseButton.LeftButton, pos=QPoint(canvas.width() // 2, canvas.height() // 2)
    )
    return settle(qtbot, panel)


def test_nuclei_are_counted_corrected_and_restored(qtbot, viewer, panel):
    (image,) = viewer.open_sample("pellicle", "nuclei")
    panel.preset.value = "Bright nuclei"
    assert segment(qtbot, panel) == "48 objects."
    layer, expected = viewer.layers["nuclei labels"], pellicle.segment(image.data, preset="nuclei")
    np.testing.assert_array_equal(layer.data, expected.labels)
    np.testing.assert_array_equal(layer.features["area"], expected.table["area"])
    assert panel.table.shape == (48, 4)
    assert len(viewer.layers["nuclei outlines"].data) == 48

    centre, own = expected.centroids[10].round().astype(int), expected.labels == 11
    assert click(qtbot, viewer, panel, "removes an object", centre) == "47 objects."
    np.testing.assert_array_equal(layer.data, expected.labels * ~own)
    assert click(qtbot, viewer, panel, "removes an object", centre) == "No object is here."
    assert click(qtbot, viewer, panel, "adds an object", centre) == "48 objects."
    assert dice(layer.data == layer.data[tuple(centre)], own) > 0.95
    np.testing.assert_array_equal(
        layer.features["confidence"][:10], expected.table["confidence"][:10]
    )

    rim = np.argwhere(own)[np.argmax(np.argwhere(own)[:, 1])]
    for effect, voxel, is_held in (
        ("cuts a part off", rim - np.array([0, 3]), False),
        ("takes a part in", rim + np.array([0, 2]), True),
    ):
        click(qtbot, viewer, panel, effect, voxel)
        assert bool(layer.data[tuple(voxel)]) == is_held
    for _ in range(4):
        panel.undo.native.click()
    np.testing.assert_array_equal(layer.data, expected.labels)


def test_points_shapes_and_labels_are_starts_wherever_their_layers_lie(qtbot, viewer, panel):
    scale, shift = np.array([2.0, 1.0, 1.0]), np.array([10.0, -4.0, 7.0])
    viewer.add_image(
        np.stack([0 * VOLUME, VOLUME]), name="scan", scale=(1, *scale), translate=(0, *shift)
    )
    viewer.dims.set_current_step(0, 1)

    def world(*points):
        return [(1, *(np.array(point) * scale + shift)) for point in points]

    box, line = (
        [(15, 11, 19), (15, 11, 49), (15, 33, 49), (15, 33, 19)],
        [(15, 22, 19), (15, 22, 49)],
    )
    for layer, marks in [
        (viewer.add_points([*world(CENTRE), (0, 20, 20, 20)]), {"seeds": CENTRE}),
        (viewer.add_shapes([world(*box)], shape_type="rectangle"), {"boxes": box[::2]}),
        (viewer.add_shapes([world(*line)], shape_type="line"), {"lines": [line]}),
        (viewer.add_labels(SOLID, scale=scale, translate=shift), {"labels": SOLID}),
    ]:
        panel.starts.value = layer
        assert segment(qtbot, panel).startswith("1 object")
        labels = viewer.layers["scan labels"]
        np.testing.assert_array_equal(
            labels.data, pellicle.segment(VOLUME, spacing=scale, **marks).labels
        )
        np.testing.assert_allclose(labels.data_to_world(CENTRE), world(CENTRE)[0][1:])
    assert not viewer.layers["scan surfaces"].visible
    viewer.dims.ndisplay = 3
    assert viewer.layers["scan surfaces"].visible


def test_a_fit_can_be_cancelled_and_a_failure_is_told(qtbot, viewer, panel, monkeypatch):
    assert segment(qtbot, panel) == "There is no image; open one first."
    viewer.add_image(VOLUME)
    panel.starts.value = viewer.add_points([(99, 99, 99)])
    assert "outside the array" in segment(qtbot, panel)

    def endless(image, progress, **options):
        while True:
            progress(0.4)
            threading.Event().wait(0.01)

    monkeypatch.setattr("pellicle.napari._widget.segment", endless)
    panel.run.native.click()
    qtbot.waitUntil(lambda: panel.progress.value == 40)
    assert segment(qtbot, panel) == "Cancelled."
    assert len(viewer.layers) == 2


def test_a_scan_opens_with_its_voxel_size(viewer, tmp_path):
    write_nrrd(tmp_path / "a.nrrd", VOLUME, [(0, 0, 2), (0, 1, 0), (0.5, 0, 0)])
    (layer,) = viewer.open(tmp_path / "a.nrrd", plugin="pellicle")
    np.testing.assert_array_equal(layer.data, VOLUME)
    assert layer.scale.tolist() == [2, 1, 0.5]
