import os
import signal

import dask
import dask.array as da
import numpy as np
import pytest
import zarr
from dask.distributed import Client, LocalCluster

import pellicle
import pellicle.dask
from support import PICTURE, VOLUME, matches, noisy, nuclei, saved

TRUTH, CENTRES = nuclei((8, 10))
FIELD = noisy(TRUTH)
# The seams pass through the middle of the nuclei, where it is least clear whose they are.
CHUNKED = da.from_array(FIELD, chunks=((42, 51, 43), (59, 51, 57, 3)))


@pytest.fixture(autouse=True)
def in_this_process():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture
def client(request, in_this_process):
    """A cluster of its own for each test: Dask does not always bring a killed worker back."""
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    workers = getattr(request, "param", 2)
    with (
        LocalCluster(n_workers=workers, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
        dask.config.set(scheduler=client),
        client.as_current(),
    ):
        yield client


@pytest.fixture(scope="module")
def phantom():
    image = noisy(nuclei((10, 10, 20))[0])
    return da.from_array(image, chunks=(94, 93, 110)), pellicle.segment(image, preset="nuclei")


def assert_same_objects(chunked, whole):
    labels = chunked.labels.compute()
    partners, overlaps = matches(labels, whole.labels)
    assert sorted(partners) == chunked.table["label"].tolist()
    assert overlaps.mean() >= 0.99
    assert overlaps.min() > 0.9
    np.testing.assert_array_equal(np.bincount(labels.ravel())[1:], chunked.table["voxels"])
    for name in whole.table.keys() & {f"centroid_{axis}" for axis in "xyzijk"}:
        np.testing.assert_allclose(chunked.table[name][partners - 1], whole.table[name], atol=0.5)
    return partners


def die_once(block, marker, block_id=None):
    if block_id == (1, 1, 2) and not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return block


def test_two_workers_find_the_nuclei_of_the_unchunked_run(client, phantom):
    array, whole = phantom
    result = pellicle.dask.segment(array, preset="nuclei", overlap=16, threads=1)
    assert len(assert_same_objects(result, whole)) == 2000


# One worker outlives both deaths.
@pytest.mark.parametrize("client", [3], indirect=True)
def test_a_killed_worker_loses_and_repeats_nothing(client, phantom, tmp_path):
    array, whole = phantom
    fatal = array.map_blocks(die_once, tmp_path / "died", meta=array)
    result = pellicle.dask.segment(fatal, preset="nuclei", overlap=16, threads=1)
    assert (tmp_path / "died").exists()
    # Then another, which holds fitted objects.
    holders = [worker for worker, keys in client.has_what().items() if keys]
    (process,) = client.run(os.getpid, workers=holders[:1]).values()
    os.kill(process, signal.SIGKILL)
    assert len(assert_same_objects(result, whole)) == 2000


def test_files_with_one_name_get_a_folder_each_and_a_bad_one_stops_nothing(client, tmp_path):
    paths = [saved(tmp_path / "a/image.npy", FIELD), saved(tmp_path / "b/image.npy", PICTURE)]
    (tmp_path / "bad.png").write_bytes(b"not a picture")
    study = pellicle.dask.segment_files([*paths, tmp_path / "bad.png"], tmp_path / "out")
    assert [len(table["label"]) for table in study.tables.values()] == [80, 1]
    assert list(study.errors) == [str(tmp_path / "bad.png")]
    labels = np.load(study.folders[str(paths[0])] / "labels.npy")
    np.testing.assert_array_equal(labels, pellicle.segment(FIELD).labels)
    with pytest.raises(FileExistsError, match="overwrite=True"):
        pellicle.dask.segment_files(paths, tmp_path / "out")


@pytest.mark.parametrize(
    "starts",
    [
        {"seeds": CENTRES[::-1], "radius": 2},
        {"boxes": np.hstack([CENTRES - 5, CENTRES + 5])[:30], "seeds": CENTRES[30:]},
        {"labels": np.where(TRUTH > 0, 81 - TRUTH, 0)},
    ],
)
def test_starts_have_the_labels_of_the_unchunked_run(starts):
    result = pellicle.dask.segment(CHUNKED, overlap=(16, 20), spacing=(1.1, 0.9), **starts)
    partners = assert_same_objects(result, pellicle.segment(FIELD, spacing=(1.1, 0.9), **starts))
    assert partners.tolist() == list(range(1, 81))


@pytest.mark.parametrize("kind", ["seeds", "labels"])
def test_objects_that_touch_across_a_seam_share_their_voxels_as_in_the_whole(kind):
    rows, columns = np.indices((48, 96))
    left, right = (np.hypot(rows - 24, columns - middle) for middle in (38, 58))
    truth = np.where(np.minimum(left, right) < 12, 1 + (right < left), 0)
    starts = {"seeds": [(24, 38), (24, 58)], "radius": 7} if kind == "seeds" else {"labels": truth}
    image = noisy(truth)
    whole = pellicle.segment(image, preset="nuclei", **starts)
    chunked = pellicle.dask.segment(
        da.from_array(image, chunks=48), preset="nuclei", overlap=36, **starts
    )
    assert (chunked.labels.compute() != whole.labels).sum() <= 4
    np.testing.assert_allclose(chunked.table["voxels"], whole.table["voxels"], atol=4)


def test_meshes_and_series_lie_in_the_whole_array():
    options = {"spacing": (1.1, 0.9), "seeds": CENTRES, "order": 2}
    result = pellicle.dask.segment(CHUNKED, keep_meshes=True, **options)
    centres = [mesh.vertices.mean(axis=0) for mesh in result.meshes.values()]
    np.testing.assert_allclose(centres, CENTRES * (1.1, 0.9), atol=0.7)
    np.testing.assert_allclose([fit.coefficients[0] for fit in result.fourier.values()], centres)
    with pytest.raises(ValueError, match="keep_meshes"):
        _ = pellicle.dask.segment(CHUNKED, **options).meshes


def test_blank_chunks_hold_no_objects():
    padded = da.pad(CHUNKED, ((0, 0), (0, 200))).rechunk(70)
    assert len(pellicle.dask.segment(padded, preset="nuclei", overlap=16).table["label"]) == 80
    result = pellicle.dask.segment(da.zeros((50, 50), chunks=25), overlap=100)
    assert len(result.table["area"]) == 0
    assert not result.labels.any().compute()


def test_too_little_overlap_is_reported(caplog):
    result = pellicle.dask.segment(da.from_array(PICTURE, chunks=60), seeds=(40, 55), overlap=4)
    assert result.table["touches_border"].all()
    assert "raise overlap" in caplog.text


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"overlap": 0}, ValueError, "overlap"),
        ({"overlap": (4, 4, 4)}, ValueError, "overlap"),
        ({"seeds": (500, 5)}, ValueError, r"outside the array of shape \(136, 170\)"),
        ({"seeds": (5, 5, 5)}, ValueError, "outside"),
        ({"labels": TRUTH.T}, ValueError, "one grid"),
        ({"labels": TRUTH > 0}, ValueError, "wider than the overlap"),
        ({"labels": (TRUTH == 1) | (TRUTH == 80)}, ValueError, "several chunks"),
        ({"labels": TRUTH, "seeds": CENTRES}, ValueError, "one kind"),
        ({"preset": "brain"}, ValueError, "one object"),
        ({"around": True}, TypeError, "around"),
        ({"smoothness": 0}, ValueError, "smoothness"),
    ],
)
def test_a_wrong_call_says_why(keywords, error, message):
    with pytest.raises(error, match=message):
        pellicle.dask.segment(CHUNKED, **keywords)


def write_ome(path, zarr_format):
    """Two channels of one frame, with the metadata of version 0.4 or 0.5."""
    axes = [{"name": "t", "type": "time"}, {"name": "c", "type": "channel"}]
    axes += [{"name": name, "type": "space", "unit": "micrometer"} for name in "zyx"]
    transforms = [
        {"type": "scale", "scale": [1, 1, 1, 0.75, 0.5]},
        {"type": "translation", "translation": [0, 0, 10, 20, 30]},
    ]
    pyramid = {
        "axes": axes,
        "datasets": [{"path": "fine", "coordinateTransformations": transforms}],
        "coordinateTransformations": [{"type": "scale", "scale": [5, 1, 2, 2, 2]}],
    }
    attributes = {"multiscales": [pyramid | {"version": "0.4"}]}
    if zarr_format == 3:
        attributes = {"ome": {"version": "0.5", "multiscales": [pyramid]}}
    group = zarr.create_group(path, zarr_format=zarr_format, attributes=attributes)
    group.create_array("fine", data=np.stack([0 * VOLUME, VOLUME])[None], chunks=(1, 1, 8, 16, 16))
    return path


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_ome_zarr_is_segmented_at_its_scale(tmp_path, zarr_format):
    path = write_ome(tmp_path / "image.zarr", zarr_format)
    image = pellicle.dask.read_zarr(path, channel=1)
    assert (image.spacing, image.unit) == ((2, 1.5, 1), "micrometer")
    np.testing.assert_allclose(image.affine @ (1, 2, 3, 1), (63, 43, 22, 1))
    chunked = pellicle.Image(image.array.rechunk(32), image.spacing, image.affine, image.unit)
    result = pellicle.dask.segment(chunked, seeds=(15, 22, 34), overlap=(16, 16, 20))
    assert_same_objects(result, pellicle.segment(image, seeds=(15, 22, 34)))
    assert result.table["unit"].tolist() == ["micrometer"]

    for keywords, message in [({}, "2 channels"), ({"channel": 0, "level": 1}, "1 level")]:
        with pytest.raises(ValueError, match=message):
            pellicle.dask.read_zarr(path, **keywords)


def test_plain_zarr_goes_in_and_comes_out(tmp_path):
    array = zarr.create_array(tmp_path / "image.zarr", data=FIELD, chunks=(32, 32))
    for image in array, pellicle.dask.read_zarr(tmp_path / "image.zarr"):
        pellicle.dask.segment(image).labels.to_zarr(tmp_path / "labels.zarr", mode="w")
        np.testing.assert_array_equal(
            zarr.open(tmp_path / "labels.zarr"), pellicle.segment(FIELD).labels
        )
    zarr.create_group(tmp_path / "empty.zarr")
    with pytest.raises(ValueError, match="no image of OME-Zarr"):
        pellicle.dask.read_zarr(tmp_path / "empty.zarr")


@pytest.mark.parametrize("seed", range(5))
def test_chunks_without_nuclei_stay_empty(seed):
    grain = np.random.default_rng(seed).normal(60, 4, (100, 100)).repeat(4, 0).repeat(4, 1)
    grain[: TRUTH.shape[0], : TRUTH.shape[1]] += 120 * (TRUTH > 0)
    field = grain.astype(np.uint8)
    result = pellicle.dask.segment(da.from_array(field, 100), preset="nuclei", overlap=16)
    assert len(result.table["label"]) == len(CENTRES)
