import numpy as np
import pytest

import pellicle
from support import ellipsoid, noisy, nuclei

TRUTH, CENTRES = nuclei((4, 5))


def test_a_search_keeps_within_a_mask_and_measures_other_channels():
    within, marker = np.indices(TRUTH.shape)[0] < 34, np.random.default_rng(0).random(TRUTH.shape)
    result = pellicle.segment(
        noisy(TRUTH), preset="nuclei", size=10, within=within, channels=[marker]
    )
    assert len(result.table["label"]) == 10
    for name, measure in {"mean": np.mean, "sum": np.sum, "sd": np.std, "max": np.max}.items():
        expected = [measure(marker[result.labels == label]) for label in result.table["label"]]
        np.testing.assert_allclose(result.table[f"{name}_intensity_0"], expected)
    with pytest.raises(ValueError, match="its grid is"):
        pellicle.segment(noisy(TRUTH), channels=[marker[1:]])


def test_an_empty_field_is_an_empty_table():
    result = pellicle.segment(noisy(TRUTH * 0), preset="nuclei")
    assert len(result.table["area"]) == 0
    assert not result.labels.any()


def test_cells_grow_from_nuclei():
    cell, nucleus = (ellipsoid((90, 110), (40, 50), radii) for radii in ((20, 26), (7, 7)))
    result = pellicle.segment(noisy(cell), labels=5 * nucleus, preset="cells")
    assert np.count_nonzero((result.labels == 5) != cell) < 0.08 * cell.sum()


def test_a_track_ends_in_two_daughters():
    def frame(radius, *columns):
        return noisy(sum(ellipsoid((60, 100), (30, at), (radius, radius)) for at in columns))

    movie = np.stack([frame(11, 50), frame(8, 38, 62), frame(8, 35, 65)])
    tracks = pellicle.track(movie, preset="nuclei")
    assert tracks.labels.shape == movie.shape
    assert tracks.table["frame"].tolist() == [0, 1, 1, 2, 2]
    assert tracks.table["label"].tolist() == [1, 2, 3, 2, 3]
    assert tracks.table["parent"].tolist() == [0, 1, 1, 1, 1]
    with pytest.raises(ValueError, match="no frame"):
        pellicle.track([])
