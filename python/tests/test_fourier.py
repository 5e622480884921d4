import json
import pickle

import numpy as np
import pytest

import pellicle
from support import (
    CENTRE,
    PICTURE,
    RADII,
    SOLID,
    VOLUME,
    dice,
    ellipsoid,
    noisy,
    pinwheel,
    program,
    saved,
    signed_content,
)

EXAMPLES = [pinwheel(size=18 + step, turn=0.1 * step - 0.2) for step in range(5)]


def traced(descriptors, count=2000):
    """The points of a closed curve, by the formula that the descriptors document."""
    angles = np.outer(np.linspace(0, 2 * np.pi, count), np.arange(len(descriptors["raw"])) + 1)
    raw = descriptors["raw"]
    return descriptors["centre"] + np.cos(angles) @ raw[:, [0, 2]] + np.sin(angles) @ raw[:, [1, 3]]


def farthest(points, others):
    return np.linalg.norm(points[:, None] - others, axis=2).min(axis=1).max()


def relative(shape):
    return pellicle.describe(shape, order=4)[1].descriptors["relative"]


@pytest.fixture(scope="module")
def prior():
    return pellicle.train(EXAMPLES, name="pinwheel", order=6)


def test_a_curves_descriptors_trace_its_outline():
    result = pellicle.segment(PICTURE, spacing=(2, 1), labels=pinwheel(), order=np.int64(7))
    fit = result.fourier[1]
    assert (fit.family, fit.order, fit.coefficients.shape) == ("closed_curve", 7, (15, 2))
    assert farthest(result.meshes[1].vertices, traced(fit.descriptors)) < 0.15
    assert fit.descriptors["area"] == pytest.approx(result.table["area"][0])


def test_a_surfaces_coefficients_and_curvatures_belong_to_its_vertices():
    result = pellicle.segment(VOLUME, seeds=CENTRE, model="fourier")
    fit, offsets = result.fourier[1], np.abs(result.meshes[1].vertices - CENTRE)
    np.testing.assert_allclose(fit.coefficients[0], CENTRE, atol=1)
    assert [term[2] for term in fit.descriptors["terms"]] == fit.coefficients.tolist()
    flattest, sharpest = (
        fit.mean_curvature[offsets[:, axis] > 0.9 * RADII[axis]] for axis in (0, 2)
    )
    assert sharpest.mean() < 2 * flattest.mean() < 0
    assert np.median(fit.surface_type) == 1
    assert np.median(fit.gaussian_curvature) > 0


def test_a_circle_has_the_documented_curvature():
    disc = noisy(ellipsoid((60, 80), (30, 45), (20, 20)))
    fit = pellicle.segment(disc, seeds=(30, 45), order=2).fourier[1]
    np.testing.assert_allclose(fit.mean_curvature, -1 / 20, rtol=0.1)


def test_a_line_starts_a_tube():
    tube = np.broadcast_to(ellipsoid((32, 48), (14, 26), (6, 6))[..., None], (32, 48, 64))
    result = pellicle.segment(
        noisy(tube), lines=[[(14, 26, 8), (14, 26, 56)]], radius=5, shape="tube"
    )
    assert result.fourier[1].family == "tube"
    assert result.fourier[1].descriptors["volume"] == pytest.approx(result.table["volume"][0])
    np.testing.assert_allclose(result.fourier[1].descriptors["diameters"], 12, atol=0.6)
    np.testing.assert_allclose(
        result.fourier[1].descriptors["centre_line"][50], (14, 26, 32), atol=1
    )
    assert dice(result.labels[..., 16:48], tube[..., 16:48]) > 0.9


def test_an_open_curve_runs_the_way_of_its_line():
    rows, columns = np.indices((60, 100))
    ridge = noisy(np.abs(rows - 20 - 0.2 * columns) < 1.5)
    result = pellicle.segment(ridge, lines=[[(23, 10), (37, 90)]], shape="open", measure="line")
    (curve,) = result.meshes[1].outlines
    assert curve[-1, 1] - curve[0, 1] > 50
    np.testing.assert_allclose(curve[:, 0], 20 + 0.2 * curve[:, 1], atol=1)


def test_a_sequence_has_time_first():
    frames = np.stack([ellipsoid((48, 64), (22, 26 + frame), (10, 13)) for frame in range(10)])
    result = pellicle.segment(noisy(frames), boxes=(0, 12, 15, 9, 32, 46), shape="sequence")
    assert dice(result.labels, frames) > 0.9
    assert result.fourier[1].descriptors["volume"] == pytest.approx(result.table["volume"][0])


def test_points_are_described_as_the_command_line_describes_the_same_columns(tmp_path):
    points = np.array([(0, 0), (9, 1), (7, 4), (3, 3), (1, 8)])
    np.savetxt(tmp_path / "outline.csv", points, "%d", ",", header="x,y", comments="")
    (expected,) = json.loads(program("describe", tmp_path / "outline.csv", "--json"))["objects"]
    descriptors = pellicle.describe(points)[1].descriptors
    for name, numbers in descriptors.items():
        np.testing.assert_allclose(numbers, expected[name], atol=1e-12)
    assert np.linalg.norm(traced(descriptors)[0] - points[0]) < 0.5


def test_a_mask_is_described_in_array_order_which_mirrors_the_command_lines(tmp_path):
    path = saved(tmp_path / "mask.npy", pinwheel())
    (x_first,) = json.loads(program("describe", path, "--json", "--order", 4))["objects"]
    for source in pinwheel(), path:
        descriptors = pellicle.describe(source, order=4)[1].descriptors
        np.testing.assert_allclose(descriptors["centre"], (40, 55), atol=2)
        np.testing.assert_allclose(descriptors["raw"], np.roll(x_first["raw"], 2, axis=1))
    np.testing.assert_allclose(relative(pinwheel().T), x_first["relative"], atol=1e-3)
    assert not np.allclose(relative(pinwheel()), x_first["relative"], atol=0.1)


def test_a_fit_its_mesh_and_a_turned_mask_have_the_same_descriptors():
    result = pellicle.segment(PICTURE, labels=pinwheel(), order=8)
    expected = relative(np.rot90(pinwheel()))
    for shape in result.meshes[1], result.meshes[1].outlines[0][::-1], result.labels:
        np.testing.assert_allclose(relative(shape)[:, :2], expected[:, :2], atol=0.02)
        np.testing.assert_allclose(relative(shape)[:3], expected[:3], atol=0.3)


def test_solids_are_described_in_array_order():
    mesh = pellicle.segment(VOLUME, seeds=CENTRE).meshes[1]
    assert pellicle.describe(mesh, order=4)[1].descriptors["volume"] == pytest.approx(
        signed_content(mesh), rel=0.03
    )
    series = pellicle.describe(pellicle.Image(SOLID * 9, spacing=(2, 1, 1)), order=4)[9]
    np.testing.assert_allclose(series.coefficients[0], np.multiply(CENTRE, (2, 1, 1)), atol=1)
    assert series.descriptors["volume"] == pytest.approx(2 * SOLID.sum(), rel=0.03)


def test_python_and_the_command_line_train_and_use_the_same_prior(tmp_path, prior):
    for index, mask in enumerate(EXAMPLES):
        saved(tmp_path / "masks" / f"{index}.npy", mask)
    theirs, ours = tmp_path / "pinwheel.json", tmp_path / "ours.json"
    program("train", tmp_path / "masks", "-o", theirs, "--order", 6)
    assert pellicle.Prior.read(theirs) == prior == pickle.loads(pickle.dumps(prior))
    assert pellicle.train(tmp_path / "masks", name="pinwheel", order=6) == prior

    assert prior.save(ours).is_file()
    with pytest.raises(ValueError, match="overwrite=True"):
        prior.save(ours)
    program(
        "segment", saved(tmp_path / "image.npy", PICTURE), "--prior", ours, "-o", tmp_path / "out"
    )
    for priors in prior, [theirs], str(theirs):
        labels = pellicle.segment(PICTURE, priors=priors).labels
        np.testing.assert_array_equal(labels, np.load(tmp_path / "out" / "labels.npy"))
    assert dice(labels, pinwheel()) > 0.95


def test_each_piece_of_a_plain_mask_is_an_example_as_in_a_file(tmp_path):
    mask = np.hstack(EXAMPLES)
    assert pellicle.train([mask]) == pellicle.train(saved(tmp_path / "mask.npy", mask))


def test_outlines_in_the_patients_space_train_no_prior(tmp_path):
    (tmp_path / "ras.csv").write_text("vertex,r,a,s\n0,0,0,0\n1,-9,0,0\n2,0,7,0\n")
    with pytest.raises(ValueError, match=r"ras\.csv.*patient's space"):
        pellicle.train([*EXAMPLES, tmp_path / "ras.csv"])


def test_a_prior_from_outlines_is_not_mirrored(prior):
    outlines = [traced(pellicle.describe(mask)[1].descriptors, 200) for mask in EXAMPLES]
    own = pellicle.train(outlines, name="own", order=6)
    mirrored = pellicle.train([outline[:, ::-1] for outline in outlines], name="mirrored", order=6)
    result = pellicle.segment(PICTURE, labels=pinwheel(), priors=[mirrored, own])
    assert result.fourier[1].prior == result.table["name"][0] == "own"
    np.testing.assert_allclose(relative(prior.outline())[:3], relative(pinwheel())[:3], atol=0.2)
    assert not np.allclose(prior.outline(2), prior.outline())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pellicle.train(EXAMPLES[:2]), "at least 3"),
        (lambda: pellicle.train([SOLID, *EXAMPLES], order=2), "2D or 3D ones alone"),
        (lambda: pellicle.describe(pinwheel(), order=0), "between 1 and 1000"),
        (lambda: pellicle.describe(pinwheel(), shape="round"), "closed"),
        (lambda: pellicle.describe([(0, 0), (1, 1), (2, 2)]), "one line"),
        (lambda: pellicle.describe([(0, 0), (1, np.nan), (2, 2)]), "not a number"),
        (lambda: pellicle.describe(np.empty((0, 2))), "no length"),
        (lambda: pellicle.describe(pellicle.Mesh(np.eye(3), [[0, 1, 3]])), "lacks a point"),
        (lambda: pellicle.describe(pellicle.Mesh(np.eye(3), [[0, 1]])), "columns"),
        (lambda: pellicle.Series("closed_curve", 9, np.ones((3, 2))).descriptors, "per term"),
        (lambda: pellicle.Prior("{}"), "Prior.read"),
    ],
)
def test_an_unusable_shape_says_why(call, message):
    with pytest.raises(ValueError, match=message):
        call()
