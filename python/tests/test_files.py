import numpy as np
import pandas as pd
import pytest

import pellicle
from support import (
    CENTRE,
    PICTURE,
    SOLID,
    VOLUME,
    noisy,
    nuclei,
    pinwheel,
    program,
    saved,
    signed_content,
    write_nrrd,
    x_first,
)

TURNED = [(0, 0, 2), (-0.9, 1.2, 0), (0.8, 0.6, 0)]
MIRRORED = [(0, 0, -2), *TURNED[1:]]
BOX = [(6, 10, 18), (24, 34, 50)]


@pytest.mark.parametrize(
    ("image", "keywords", "flags"),
    [
        (VOLUME, {"seeds": CENTRE, "radius": 3}, ["--seed", x_first(CENTRE), "--radius", 3]),
        (
            VOLUME,
            {"boxes": BOX, "spacing": (2, 1.5, 1)},
            ["--box", x_first(*BOX), "--spacing", "1,1.5,2"],
        ),
        (VOLUME, {"boxes": BOX, "order": 4}, ["--box", x_first(*BOX), "--order", 4]),
        (VOLUME, {"around": True, "smoothness": 3}, ["--around", "--smoothness", 3]),
        (
            PICTURE,
            {"seeds": (40, 55), "through": (58, 55)},
            ["--seed", "55,40", "--through", "55,58"],
        ),
        (PICTURE, {"seeds": (40, 55), "shape": "closed"}, ["--seed", "55,40", "--shape", "closed"]),
        (noisy(nuclei((5, 7))[0]), {"preset": "nuclei"}, ["--preset", "nuclei"]),
    ],
)
def test_arrays_and_files_give_the_command_lines_labels_and_table(tmp_path, image, keywords, flags):
    path = saved(tmp_path / "image.npy", image)
    program("segment", path, "-o", tmp_path / "out", *flags)
    table = pd.read_csv(tmp_path / "out" / "objects.csv", keep_default_na=False)
    for result in pellicle.segment(image, **keywords), pellicle.segment_file(path, **keywords):
        np.testing.assert_array_equal(result.labels, np.load(tmp_path / "out" / "labels.npy"))
        pd.testing.assert_frame_equal(pd.DataFrame(result.table), table, check_dtype=False)


def test_rough_labels_give_the_command_lines_labels(tmp_path):
    truth, _ = nuclei((2, 3, 4))
    image, rough = noisy(truth), np.roll(truth, 1, axis=2) * 7
    path, start_file = saved(tmp_path / "image.npy", image), saved(tmp_path / "rough.npy", rough)
    program("segment", path, "--from", start_file, "-o", tmp_path / "out")
    expected = np.load(tmp_path / "out" / "labels.npy")
    np.testing.assert_array_equal(pellicle.segment(image, labels=rough).labels, expected)
    np.testing.assert_array_equal(
        pellicle.segment_file(path, start_file=start_file).labels, expected
    )


@pytest.mark.parametrize("directions", [TURNED, MIRRORED])
@pytest.mark.parametrize("model", ["mesh", "fourier"])
def test_an_oriented_image_has_meshes_in_array_order_and_a_table_in_ras(
    tmp_path, directions, model
):
    path = write_nrrd(tmp_path / "image.nrrd", VOLUME, directions)
    image = pellicle.read(path)
    np.testing.assert_array_equal(image.array, VOLUME)
    np.testing.assert_allclose(image.spacing, (2, 1.5, 1))
    np.testing.assert_allclose(image.affine[:3].T, [*directions, (5, -7, 11)])

    result = pellicle.segment(image, seeds=CENTRE, model=model)
    program("segment", path, "--seed", x_first(CENTRE), "--model", model, "-o", tmp_path / "out")
    np.testing.assert_array_equal(result.labels, pellicle.read(tmp_path / "out/labels.nrrd").array)
    in_ras = [result.table[f"centroid_{axis}"][0] for axis in "xyz"]
    np.testing.assert_allclose(in_ras, (result.affine @ [*CENTRE, 1])[:3], atol=0.5)
    mesh, volume = result.meshes[1], 3 * SOLID.sum()
    middle = (mesh.vertices.min(axis=0) + mesh.vertices.max(axis=0)) / 2
    np.testing.assert_allclose(middle / result.spacing, CENTRE, atol=0.5)
    assert signed_content(mesh) == pytest.approx(volume, rel=0.08)
    if model == "fourier":
        np.testing.assert_allclose(result.fourier[1].coefficients[0], middle, atol=1.5)
        assert result.fourier[1].descriptors["volume"] == pytest.approx(result.table["volume"][0])


def test_an_oriented_picture_stays_in_its_own_plane(tmp_path):
    path = write_nrrd(tmp_path / "slice.nrrd", PICTURE[None], [(3, 0, 0), (0, 0, 2), (0, 1, 0)])
    image = pellicle.read(path)
    np.testing.assert_allclose(image.affine @ (40, 55, 0, 1), (5, 48, 91, 1))
    placed = pellicle.segment(image, labels=pinwheel(), order=6)
    plain = pellicle.segment(PICTURE, spacing=(2, 1), labels=pinwheel(), order=6)
    np.testing.assert_allclose(placed.meshes[1].vertices, plain.meshes[1].vertices, atol=1e-6)
    np.testing.assert_allclose(
        placed.fourier[1].coefficients, plain.fourier[1].coefficients, atol=1e-6
    )


def test_the_command_line_repeats_a_folder_that_python_wrote(tmp_path):
    path, first, second = saved(tmp_path / "image.npy", VOLUME), tmp_path / "a", tmp_path / "b"
    pellicle.segment_file(path, first, boxes=BOX, spacing=(2, 1.5, 1), detail=2, mesh_format="ply")
    program("segment", path, "--settings", first / "run.json", "-o", second)
    for name in "labels.npy", "surfaces.ply", "objects.csv":
        assert (first / name).read_bytes() == (second / name).read_bytes()


def test_a_folder_is_replaced_only_on_request(tmp_path):
    path, folder = saved(tmp_path / "image.npy", PICTURE), tmp_path / "out"
    pellicle.segment_file(path, folder)
    with pytest.raises(ValueError, match="overwrite=True"):
        pellicle.segment_file(path, folder, seeds=[])
    assert np.load(folder / "labels.npy").any()
    pellicle.segment_file(path, folder, seeds=[], overwrite=True)
    assert not np.load(folder / "labels.npy").any()


def test_a_bad_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.nii.*check the path"):
        pellicle.read(tmp_path / "absent.nii")
    path = saved(tmp_path / "cut.npy", VOLUME)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(ValueError, match=r"cut\.npy"):
        pellicle.segment_file(path)


def test_the_librarys_warnings_are_logged(tmp_path, caplog):
    (tmp_path / "seeds.csv").write_text("x,y,mood\n55,40,calm\n")
    pellicle.segment_file(saved(tmp_path / "image.npy", PICTURE), start_file=tmp_path / "seeds.csv")
    assert [(record.name, "mood" in record.message) for record in caplog.records] == [
        ("pellicle", True)
    ]
