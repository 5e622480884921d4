"""The files of other programs, written and read by those programs' own libraries."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import dask.array as da
import mrcfile
import nibabel
import nrrd
import numpy as np
import pandas as pd
import PIL.Image
import pytest
import roifile
import shapely
import slicerio
import zarr
from ome_zarr.format import FormatV04, FormatV05
from ome_zarr.io import parse_url
from ome_zarr.reader import Reader
from ome_zarr.writer import write_image

import pellicle
import pellicle.dask
from support import (
    CENTRE,
    PICTURE,
    SOLID,
    VOLUME,
    dice,
    ellipsoid,
    pinwheel,
    program,
    saved,
    x_first,
)

SEED = ["--seed", x_first(CENTRE)]
AFFINE = np.array([[0, -1.5, 0, 9], [0.8, 0, 0.6, -4], [-0.6, 0, 0.8, 7], [0, 0, 0, 1]])
# A ring, and an object in two pieces.
SHAPES = np.zeros(PICTURE.shape, np.uint8)
SHAPES[
    ellipsoid(PICTURE.shape, (30, 30), (22, 20)) & ~ellipsoid(PICTURE.shape, (30, 30), (9, 8))
] = 3
SHAPES[
    ellipsoid(PICTURE.shape, (70, 60), (9, 12)) | ellipsoid(PICTURE.shape, (20, 100), (8, 8))
] = 7
SHAPES[ellipsoid(PICTURE.shape, (60, 100), (10, 7))] = 9


@pytest.mark.parametrize(
    ("name", "kind"), [("a.mgz", np.uint8), ("a.mgh", np.float32), ("a.mgz", np.int16)]
)
def test_freesurfer_volumes_and_their_labels(tmp_path, name, kind):
    nibabel.save(nibabel.MGHImage(VOLUME.T.astype(kind), AFFINE), tmp_path / name)
    image = pellicle.read(tmp_path / name)
    np.testing.assert_array_equal(image.array, VOLUME)
    np.testing.assert_allclose(image.affine[:, [2, 1, 0, 3]], AFFINE, atol=1e-4)
    start = saved(
        tmp_path / "start.npy", SOLID.astype(np.uint16) * (1 if kind == np.uint8 else 300)
    )
    result = pellicle.segment_file(tmp_path / name, tmp_path / "out", start_file=start, keep=True)
    labels = nibabel.load(tmp_path / "out" / "labels.mgz")
    np.testing.assert_array_equal(np.asarray(labels.dataobj).T, result.labels)
    np.testing.assert_allclose(labels.affine, AFFINE, atol=1e-4)


@pytest.mark.parametrize(
    ("kind", "compression"), [("<f4", None), (">i2", None), ("i1", "gzip"), ("<f2", None)]
)
def test_mrc_volumes_and_their_labels(tmp_path, kind, compression):
    path, values = (
        tmp_path / ("a.mrc.gz" if compression else "a.mrc"),
        (VOLUME // 2 - 20.0).astype(kind),
    )
    with mrcfile.new(path, values, compression) as file:
        file.voxel_size = (2.0, 2.5, 3.0)
        file.set_extended_header(np.zeros(10, "i4"))
    image = pellicle.read(path)
    np.testing.assert_array_equal(image.array, values)
    assert (image.spacing, image.unit) == ((3.0, 2.5, 2.0), "Å")
    result = pellicle.segment_file(path, tmp_path / "out", seeds=CENTRE)
    assert mrcfile.validate(tmp_path / "out" / "labels.mrc")
    with mrcfile.open(tmp_path / "out" / "labels.mrc") as file:
        np.testing.assert_array_equal(file.data, result.labels)
        assert file.voxel_size.tolist() == (2.0, 2.5, 3.0)


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "P", "1"])
def test_bmp_pictures(tmp_path, mode):
    picture = PIL.Image.fromarray(PICTURE[:, :119]).convert(mode)
    picture.save(tmp_path / "a.bmp")
    np.testing.assert_array_equal(pellicle.read(tmp_path / "a.bmp").array, picture.convert("L"))


@pytest.mark.parametrize("name", ["a.mgz", "a.mgh", "a.mrc", "a.bmp"])
def test_a_cut_file_is_refused(tmp_path, name):
    path = tmp_path / name
    if name == "a.bmp":
        PIL.Image.fromarray(PICTURE).save(path)
    elif name == "a.mrc":
        mrcfile.write(path, VOLUME.astype(np.int16))
    else:
        nibabel.save(nibabel.MGHImage(VOLUME, AFFINE), path)
    whole = path.read_bytes()
    for length in 0, 10, 300, len(whole) // 2:
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="again"):
            pellicle.read(path)


@pytest.mark.parametrize(
    ("name", "words"), [("a.czi", "CZI"), ("a.ND2", "ND2"), ("a.lif", "LIF"), ("a.h5", "h5py")]
)
def test_a_foreign_format_is_named_with_the_way_through_python(tmp_path, name, words):
    (tmp_path / name).write_bytes(bytes(range(1, 250)))
    with pytest.raises(ValueError, match=rf"{words}.*pellicle\.segment"):
        pellicle.read(tmp_path / name)


def ome_labels(path):
    node = next(iter(Reader(parse_url(path))()))
    return np.asarray(node.data[0]), node.metadata


@pytest.mark.parametrize("version", [FormatV04(), FormatV05()])
def test_an_ome_zarr_image_gets_ome_zarr_labels(tmp_path, version):
    path, out = tmp_path / "a.ome.zarr", tmp_path / "out"
    data = np.zeros((2, 2, *VOLUME.shape), np.uint16)
    data[1, 1], data[1, 0] = VOLUME, 5
    group = zarr.open_group(path, mode="w", zarr_format=version.zarr_format)
    write_image(
        data, group, axes="tczyx", fmt=version, storage_options={"chunks": (1, 1, 10, 20, 30)}
    )
    attributes = group.attrs.asdict()
    own = attributes.get("ome", attributes)
    own["omero"] = {"channels": [{"label": "GFP"}, {"label": "DAPI"}]}
    transforms = [
        {"type": "scale", "scale": [1, 1, 2.0, 0.5, 0.5]},
        {"type": "translation", "translation": [0, 0, 1.0, 2.0, 3.0]},
    ]
    own["multiscales"][0]["datasets"][0]["coordinateTransformations"] = transforms
    for axis in own["multiscales"][0]["axes"][2:]:
        axis["unit"] = "micrometer"
    group.attrs.put(attributes)

    expected = pellicle.segment(VOLUME.astype(np.uint16), spacing=(2, 0.5, 0.5), seeds=CENTRE)
    for _ in range(2):
        program("segment", path, "--frame", 1, "--channel", "dapi", *SEED, "-o", out, "--overwrite")
    labels, metadata = ome_labels(out / "labels.zarr")
    np.testing.assert_array_equal(labels, expected.labels)
    assert [step[step["type"]] for step in metadata["coordinateTransformations"][0]] == [
        [2, 0.5, 0.5],
        [1, 2, 3],
    ]
    assert {axis["unit"] for axis in metadata["axes"]} == {"micrometer"}
    assert zarr.open(out / "labels.zarr").metadata.zarr_format == version.zarr_format
    assert pd.read_csv(out / "objects.csv")["mean_intensity_0"].tolist() == [5]

    keywords = {"channel": 1, "frame": 1, "start_file": out / "labels.zarr", "keep": True}
    np.testing.assert_array_equal(pellicle.segment_file(path, **keywords).labels, labels)
    with pytest.raises(ValueError, match="input would be overwritten"):
        pellicle.segment_file(path, out, overwrite=True, **keywords)


@pytest.mark.parametrize(
    "start", [{"seeds": (315, 422, 234)}, {"boxes": ((307, 411, 219), (323, 433, 249))}]
)
def test_of_a_large_store_only_the_chunks_near_the_starts_are_read(tmp_path, start):
    path, place = tmp_path / "a.zarr", np.s_[300:332, 400:448, 200:264]
    array = zarr.create_array(
        path, shape=(512, 1024, 512), chunks=(64, 64, 64), dtype="u1", fill_value=60
    )
    array[place] = VOLUME
    (path / "c" / "0" / "0").mkdir(parents=True)
    (path / "c" / "0" / "0" / "0").write_bytes(b"no chunk")
    result = pellicle.segment_file(path, **start)
    assert dice(result.labels[place], SOLID) > 0.95
    assert result.table["voxels"][0] == np.count_nonzero(result.labels[place])
    with pytest.raises(ValueError, match="Zarr store cannot be read"):
        pellicle.segment_file(path, seeds=(20, 20, 20))


def test_large_stores_with_alike_middles_are_told_apart(tmp_path):
    checksums = set()
    for name, voxels in [("a", VOLUME), ("b", VOLUME[::-1])]:
        path = tmp_path / f"{name}.zarr"
        array = zarr.create_array(path, shape=(512, 512, 512), chunks=(64, 64, 64), dtype="u1")
        array[:32, :48, :64] = voxels
        program("segment", path, *SEED, "-o", tmp_path / name)
        checksums.add(json.loads((tmp_path / name / "run.json").read_text())["image"]["checksum"])
    assert len(checksums) == 2


def test_axes_in_units_that_cannot_be_converted_are_refused(tmp_path):
    group = zarr.open_group(tmp_path / "a.zarr", mode="w")
    group.create_array("0", data=PICTURE)
    axes = [{"name": "y", "unit": "parsec"}, {"name": "x", "unit": "micrometer"}]
    group.attrs["multiscales"] = [{"axes": axes, "datasets": [{"path": "0"}]}]
    with pytest.raises(ValueError, match="give them one unit"):
        pellicle.segment_file(tmp_path / "a.zarr")


def test_a_figure_without_points_is_refused(tmp_path):
    image = saved(tmp_path / "a.npy", PICTURE)
    for kind in ["LineString", "Polygon"]:
        feature = {"type": "Feature", "geometry": {"type": kind, "coordinates": []}}
        (tmp_path / "a.geojson").write_text(json.dumps(feature))
        with pytest.raises(ValueError, match="too few points"):
            pellicle.segment_file(image, start_file=tmp_path / "a.geojson")


def test_a_batch_of_stores_is_resumed_until_a_chunk_changes(tmp_path):
    array = zarr.create_array(tmp_path / "a.zarr", data=VOLUME, chunks=(16, 16, 16))
    command = ["batch", tmp_path / "a.zarr", *SEED, "-o", tmp_path / "out", "--overwrite"]

    def record():
        program(*command)
        return next((tmp_path / "out").glob("a*/run.json")).read_text()

    first = record()
    assert record() == first
    array[0, 0, 0] += 1
    assert record() != first


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_dask_writes_ome_zarr_labels(tmp_path, zarr_format):
    image = pellicle.Image(da.from_array(VOLUME, 20), (2.0, 0.5, 0.5), unit="um")
    result = pellicle.dask.segment(image, seeds=[CENTRE])
    result.to_ome_zarr(tmp_path / "a.zarr", zarr_format=zarr_format)
    result.to_ome_zarr(tmp_path / "a.zarr", zarr_format=zarr_format, overwrite=True)
    labels, metadata = ome_labels(tmp_path / "a.zarr")
    np.testing.assert_array_equal(labels, result.labels)
    assert metadata["coordinateTransformations"][0][0]["scale"] == [2, 0.5, 0.5]
    assert metadata["axes"][0]["unit"] == "micrometer"
    assert pellicle.read(tmp_path / "a.zarr").spacing == (2, 0.5, 0.5)
    zarr.create_array(tmp_path / "image.zarr", data=VOLUME)
    for name, overwrite in ("a.zarr", False), ("image.zarr", True):
        with pytest.raises((FileExistsError, ValueError)):
            result.to_ome_zarr(tmp_path / name, overwrite=overwrite)
    np.testing.assert_array_equal(zarr.open(tmp_path / "image.zarr"), VOLUME)


def test_labels_in_each_format_lie_on_their_image_and_come_back(tmp_path):
    image, name = tmp_path / "a.mgz", 'rein "gauche" \\n é:=1'
    nibabel.save(nibabel.MGHImage(VOLUME.T, AFFINE), image)
    starts = tmp_path / "starts.csv"
    pd.DataFrame([[*CENTRE[::-1], 4, name]], columns=[*"xyz", "label", "name"]).to_csv(
        starts, index=False
    )
    expected = pellicle.segment_file(image, start_file=starts).labels
    for ending in "seg.nrrd", "nii.gz", "tif", "zarr":
        program(
            "segment", image, "--from", starts, "--labels-format", ending, "-o", tmp_path / ending
        )
        back = pellicle.segment_file(
            image, start_file=tmp_path / ending / f"labels.{ending}", keep=True
        )
        np.testing.assert_array_equal(back.labels, expected)
        assert back.table["name"].tolist() == [name if ending in ("seg.nrrd", "zarr") else ""]

    path = str(tmp_path / "seg.nrrd" / "labels.seg.nrrd")
    segmentation = slicerio.read_segmentation(path)
    np.testing.assert_array_equal(segmentation["voxels"].T, expected)
    np.testing.assert_allclose(
        np.diag([-1, -1, 1, 1]) @ segmentation["ijkToLPS"], AFFINE, atol=1e-4
    )
    (segment,) = segmentation["segments"]
    assert (segment["labelValue"], len(segment["color"])) == (4, 3)
    assert nrrd.read_header(path)["Segment0_Name"].startswith('rein "gauche"')
    nifti = nibabel.load(tmp_path / "nii.gz" / "labels.nii.gz")
    np.testing.assert_array_equal(np.asarray(nifti.dataobj).T, expected)
    np.testing.assert_allclose(nifti.affine, AFFINE, atol=1e-4)
    np.testing.assert_array_equal(ome_labels(tmp_path / "zarr" / "labels.zarr")[0], expected)


def exported(tmp_path, mesh_format):
    image, labels = saved(tmp_path / "a.npy", PICTURE), saved(tmp_path / "labels.npy", SHAPES)
    flags = ["--keep", "--spacing", "0.5,2", "--mesh-format", mesh_format]
    program("segment", image, "--from", labels, *flags, "-o", tmp_path / "out")
    path = tmp_path / "out" / {"roi": "surfaces.zip", "geojson": "surfaces.geojson"}[mesh_format]
    back = pellicle.segment_file(image, start_file=path, keep=True).labels
    assert np.count_nonzero(back != SHAPES) < 0.01 * np.count_nonzero(SHAPES)
    return path


def assert_covers(shape, label):
    rows, columns = np.indices(SHAPES.shape)
    assert shape.is_valid
    assert dice(shapely.contains_xy(shape, columns + 0.5, rows + 0.5), label == SHAPES) > 0.99


def test_geojson_outlines_cover_their_pixels(tmp_path):
    features = json.loads(exported(tmp_path, "geojson").read_text())["features"]
    assert [feature["geometry"]["type"] for feature in features] == [
        "Polygon",
        "MultiPolygon",
        "Polygon",
    ]
    for feature in features:
        assert_covers(
            shapely.geometry.shape(feature["geometry"]),
            feature["properties"]["measurements"]["label"],
        )


def test_imagej_rois_cover_their_pixels(tmp_path):
    rois = roifile.roiread(exported(tmp_path, "roi"))
    assert [roi.name for roi in rois] == ["3", "7", "9"]
    for roi in rois:
        shape = shapely.Polygon()
        for ring in roi.coordinates(multi=True):
            shape ^= shapely.Polygon(ring)
        assert_covers(shape, int(roi.name))


def roi(kind, points=None, **fields):
    made = roifile.ImagejRoi() if points is None else roifile.ImagejRoi.frompoints(points)
    for name, value in {"roitype": roifile.ROI_TYPE[kind], "name": "it", **fields}.items():
        setattr(made, name, value)
    return made.tobytes()


BOX = {"left": 19, "top": 11, "right": 50, "bottom": 34}
RING = [[35.5, 22.5], [44.5, 22.5], [44.5, 30.5], [35.5, 28.5]]


@pytest.mark.parametrize(
    ("name", "content", "marks"),
    [
        ("a.roi", roi("POINT", [[34, 22]], z_position=16), {"seeds": CENTRE}),
        ("a.roi", roi("POINT", [[34.0, 22.0]], position=16), {"seeds": CENTRE}),
        ("a.zip", roi("RECT", position=16, **BOX), {"boxes": (15, 10.5, 18.5, 15, 33.5, 49.5)}),
        ("a.roi", roi("OVAL", position=16, **BOX), {"boxes": (15, 10.5, 18.5, 15, 33.5, 49.5)}),
        (
            "a.roi",
            roi("LINE", position=16, x1=19.0, y1=22.0, x2=49.0, y2=22.0),
            {"lines": [[(15, 22, 19), (15, 22, 49)]]},
        ),
        ("a.geojson", {"type": "Point", "coordinates": [34.5, 22.5]}, {"seeds": CENTRE}),
        (
            "a.json",
            shapely.box(19, 11, 50, 34).__geo_interface__,
            {"boxes": (15, 10.5, 18.5, 15, 33.5, 49.5)},
        ),
    ],
    ids=range(7),
)
def test_what_is_drawn_on_a_slice_is_a_start(tmp_path, name, content, marks):
    path = tmp_path / name
    if isinstance(content, dict):
        geometry, properties = {**content, "plane": {"z": 15}}, {"classification": {"name": "it"}}
        path.write_text(
            json.dumps([{"type": "Feature", "geometry": geometry, "properties": properties}]),
            "utf-8-sig",
        )
    elif name == "a.zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
            file.writestr("0016.roi", content)
            file.writestr("__MACOSX/._0016.roi", b"\0\5")
    else:
        path.write_bytes(content)
    result = pellicle.segment_file(saved(tmp_path / "a.npy", VOLUME), start_file=path)
    np.testing.assert_array_equal(result.labels, pellicle.segment(VOLUME, **marks).labels)
    assert result.table["name"].tolist() == ["it"]


def test_an_roi_that_is_cut_or_has_no_slice_is_refused(tmp_path):
    image, whole = saved(tmp_path / "a.npy", VOLUME), roi("POLYGON", RING)
    for length in [*range(0, 90, 7), len(whole)]:
        (tmp_path / "a.roi").write_bytes(whole[:length])
        with pytest.raises(ValueError, match="no slice" if length == len(whole) else "again"):
            pellicle.segment_file(image, start_file=tmp_path / "a.roi")


def test_the_package_brings_the_command(tmp_path):
    command, image = Path(sys.executable).with_name("pellicle"), saved(tmp_path / "a.npy", PICTURE)
    flags = ["segment", image, "--seed", "55,40", "-o", tmp_path / "out"]
    done = subprocess.run([command, *flags], capture_output=True, text=True, check=True)
    assert "preview.png" in done.stderr
    assert dice(np.load(tmp_path / "out" / "labels.npy"), pinwheel()) > 0.9
    again = subprocess.run([command, *flags], capture_output=True, text=True, check=False)
    assert (again.returncode, "--overwrite" in again.stderr) == (1, True)
    probe = "import sys, pellicle.__main__; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", probe], check=True)
