import pickle

import numpy as np
import pandas as pd
import pytest

import pellicle
from support import (
    CENTRE,
    PICTURE,
    RADII,
    SOLID,
    VOLUME,
    dice,
    noisy,
    nuclei,
    pinwheel,
    signed_content,
)

CORNERS = [np.subtract(CENTRE, RADII), np.add(CENTRE, RADII)]


@pytest.mark.parametrize(
    "start",
    [
        {"seeds": CENTRE},
        {"seeds": [CENTRE], "radius": 4},
        {"boxes": [CORNERS]},
        {"boxes": CORNERS},
        {"boxes": np.ravel(CORNERS)},
        {"around": True},
        {"labels": np.roll(SOLID, 2, axis=2)},
        {},
    ],
)
def test_each_kind_of_start_finds_the_object(start):
    result = pellicle.segment(VOLUME, **start)
    assert result.labels.shape == VOLUME.shape
    assert dice(result.labels, SOLID) > 0.95
    np.testing.assert_allclose(result.centroids, [CENTRE], atol=0.3)


@pytest.mark.parametrize("model", ["mesh", "fourier"])
def test_a_mesh_is_in_array_order_and_faces_outward(model):
    spacing = np.array([2.0, 1.5, 1.0])
    result = pellicle.segment(VOLUME, spacing=spacing, seeds=CENTRE, model=model)
    mesh = result.meshes[1]
    bounds = [mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)] / spacing
    np.testing.assert_allclose(bounds, CORNERS, atol=1)
    assert signed_content(mesh) == pytest.approx(result.table["volume"][0], rel=0.03)
    assert result.table["centroid_z"][0] == pytest.approx(2 * CENTRE[0], abs=0.5)
    assert result.spacing == (2, 1.5, 1)


@pytest.mark.parametrize("model", ["mesh", "fourier"])
def test_an_outline_is_closed_clockwise_and_in_array_order(model):
    result = pellicle.segment(PICTURE, spacing=(0.5, 0.25), labels=pinwheel(), model=model)
    (outline,) = result.meshes[1].outlines
    pixels = np.argwhere(pinwheel())
    np.testing.assert_array_equal(outline[0], outline[-1])
    np.testing.assert_allclose(outline.min(axis=0) / (0.5, 0.25), pixels.min(axis=0), atol=1.5)
    np.testing.assert_allclose(outline.max(axis=0) / (0.5, 0.25), pixels.max(axis=0), atol=1.5)
    assert signed_content(result.meshes[1]) == pytest.approx(-result.table["area"][0], rel=0.01)


def test_labels_keep_their_numbers_and_marks_take_the_free_ones():
    truth, centres = nuclei((1, 3))
    rough = np.select([truth == 1, truth == 2], [70_000, 1])
    result = pellicle.segment(noisy(truth), labels=rough, seeds=centres[2])
    assert result.labels[tuple(centres.round().astype(int).T)].tolist() == [70_000, 1, 2]
    assert list(result.meshes) == result.table["label"].tolist() == [1, 2, 70_000]


@pytest.mark.parametrize(
    "start", [{"seeds": []}, {"boxes": np.empty((0, 4))}, {"labels": 0 * PICTURE}]
)
def test_an_empty_list_of_starts_is_no_search(start):
    result = pellicle.segment(PICTURE, **start)
    assert not result.labels.any()
    assert result.centroids.shape == (0, 2)
    assert len(result.layers()) == 1


def test_a_tuning_overrides_the_policy():
    tunings = [[], ["status.doubtful = 2.0"]]
    plain, tuned = (pellicle.segment(VOLUME, seeds=CENTRE, tuning=one) for one in tunings)
    assert plain.table["status"][0] == "converged" != tuned.table["status"][0]


def test_a_correction_is_obeyed():
    point = (54, 55)
    assert pellicle.segment(PICTURE, seeds=(40, 55)).labels[point] == 1
    assert pellicle.segment(PICTURE, seeds=(40, 55), outside=point).labels[point] == 0
    first = pellicle.segment(PICTURE, seeds=(40, 55))
    beyond = (40, int(np.flatnonzero(first.labels[40]).max()) + 4)
    assert 0.85 < first.table["confidence"][0] < 1
    assert pellicle.segment(PICTURE, labels=first.labels, inside=beyond).labels[beyond] == 1


def test_a_correction_goes_to_the_nearest_start():
    twins, seeds = np.hstack([PICTURE, PICTURE]), [(40, 55), (40, 175)]
    labels = pellicle.segment(twins, seeds=seeds, outside=(54, 175)).labels
    assert (labels[54, 55], labels[54, 175]) == (1, 0)


def test_pandas_takes_the_table_with_its_types():
    image = np.hstack([PICTURE, np.full_like(PICTURE, 60)])
    result = pellicle.segment(image, boxes=[(15, 35, 65, 75), (30, 170, 50, 190)])
    frame = pd.DataFrame(result.table).set_index("label")
    assert frame["status"].tolist() == ["converged", "no_boundary"]
    assert frame["centroid_x"].isna().tolist() == [False, True]
    assert [frame[name].dtype.kind for name in ("voxels", "touches_border", "area")] == list("ibf")
    assert list(result.meshes) == [1]


def test_layers_overlay_the_labels():
    truth, centres = nuclei((1, 1, 2))
    result = pellicle.segment(noisy(truth), spacing=(1.2, 1, 0.9), seeds=centres)
    (labels, keywords, kind), ((vertices, faces, values), own_keywords, own_kind) = result.layers()
    assert (kind, own_kind) == ("labels", "surface")
    assert keywords["scale"] == own_keywords["scale"] == result.spacing
    assert labels is result.labels
    for label, centre in enumerate(centres, 1):
        corners = vertices[faces[values[faces[:, 0]] == label]]
        np.testing.assert_allclose(corners.mean(axis=(0, 1)), centre, atol=0.7)

    result = pellicle.segment(PICTURE, spacing=(2, 3), seeds=(40, 55))
    (path,), keywords, kind = result.layers()[1]
    assert (kind, keywords["shape_type"]) == ("shapes", "path")
    np.testing.assert_allclose(path * (2, 3), result.meshes[1].outlines[0])


def test_a_result_survives_pickling():
    result = pellicle.segment(PICTURE, seeds=(40, 55), model="fourier")
    copy = pickle.loads(pickle.dumps(result))
    np.testing.assert_array_equal(copy.labels, result.labels)
    np.testing.assert_array_equal(copy.fourier[1].coefficients, result.fourier[1].coefficients)
    assert repr(copy) == "<Result of 1 object: converged>"


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"seeds": (100, 5)}, ValueError, r"\[100.0, 5.0\] lies outside .* \[90, 120\]"),
        ({"boxes": (95, 5, 99, 9)}, ValueError, r"\[95.0, 5.0\] lies outside .* \[90, 120\]"),
        ({"seeds": (np.nan, 5)}, ValueError, "outside"),
        ({"seeds": (1, 2, 3)}, ValueError, "the image is 2D"),
        ({"seeds": [(1, 2), (3,)]}, ValueError, "rows of one length"),
        ({"seeds": 4}, ValueError, "a row per point"),
        ({"seeds": (9, 9), "radius": -1}, ValueError, "positive"),
        ({"seeds": (9, 9), "radius": [1]}, ValueError, "one radius"),
        ({"seeds": (9, 9), "around": True}, ValueError, "give no points"),
        ({"outside": (1, 1)}, ValueError, "needs a start"),
        ({"boxes": (1, 2, 3)}, ValueError, "two opposite corners"),
        ({"boxes": (1, 2, np.inf, 4)}, ValueError, "not a number"),
        ({"lines": [[]]}, ValueError, "two different points"),
        ({"labels": PICTURE.T}, ValueError, "one grid"),
        ({"labels": PICTURE / 255}, ValueError, "whole numbers"),
        ({"labels": -PICTURE.astype(int)}, ValueError, "whole numbers"),
        ({"labels": np.full(PICTURE.shape, np.nan)}, ValueError, "whole numbers"),
        ({"labels": PICTURE}, ValueError, "scattered"),
        ({"spacing": (1, 1, 1)}, ValueError, "give 2 numbers"),
        ({"spacing": (0, 1)}, ValueError, "valid spacing"),
        ({"spacing": (np.nan, 1)}, ValueError, "valid spacing"),
        ({"preset": "nucleus"}, ValueError, "preset .* `nuclei`"),
        ({"smoothness": 1e4}, ValueError, "between 0.01 and 100"),
        ({"smoothness": np.nan}, ValueError, "finite"),
        ({"tuning": ["mesh.contakt = 1"]}, ValueError, "contakt"),
        ({"detail": "high"}, ValueError, "detail cannot be"),
        ({"model": "mesh", "order": 4}, ValueError, "Fourier model"),
        ({"seed": (9, 9)}, TypeError, "unexpected keyword `seed`"),
        ({"device": "no such card"}, ValueError, "no GPU's name"),
        ({"threads": 0}, ValueError, "threads"),
    ],
)
def test_a_wrong_call_says_why(keywords, error, message):
    with pytest.raises(error, match=message):
        pellicle.segment(PICTURE, **keywords)


def test_labels_are_kept_dropped_and_merged():
    labels = np.zeros((20, 40), np.uint8)
    labels[4:12, 2:38] = np.repeat([5, 6, 0, 7, 0, 8], 6)
    result = pellicle.segment(labels, labels=labels, keep=True, drop=7, merge=(6, 5))
    assert np.array_equal(result.labels, np.where(labels == 5, 6, labels * (labels != 7)))
    assert result.table["status"].tolist() == ["kept", "kept"]
    assert result.table["area"] == pytest.approx([96, 48], rel=0.01)
    with pytest.raises(ValueError, match="count from 1"):
        pellicle.segment(labels, labels=labels, drop=[-1])
