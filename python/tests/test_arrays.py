import tracemalloc

import numpy as np
import pytest

import pellicle
from support import CENTRE, PICTURE, SOLID, VOLUME, dice, pinwheel


def labels_of(image):
    return pellicle.segment(image, seeds=(40, 55)).labels


def unaligned(array):
    copy = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    copy[:] = array
    return copy


def in_a_record(array):
    records = np.zeros(array.shape, [("flag", "u1"), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


@pytest.mark.parametrize("dtype", [*"bBhHiIlLqQefdg", ">u2", ">i8", ">f2", ">f4"])
def test_every_real_type_is_read(dtype):
    assert dice(labels_of((PICTURE // 2).astype(dtype)), labels_of(PICTURE // 2)) > 0.995


def test_a_mask_is_an_image():
    assert dice(labels_of(pinwheel()), pinwheel()) > 0.97


@pytest.mark.parametrize(
    "rearranged",
    [
        np.asfortranarray,
        lambda array: array[::-1, ::-1].copy()[::-1, ::-1],
        lambda array: array.repeat(2, axis=1)[:, ::2],
        lambda array: np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape),
        unaligned,
        in_a_record,
        memoryview,
    ],
)
def test_the_layout_changes_nothing(rearranged):
    image, rough = PICTURE.astype(np.float32), pinwheel().astype(np.uint16)
    expected = pellicle.segment(image, labels=rough).labels
    found = pellicle.segment(rearranged(image), labels=rearranged(rough)).labels
    np.testing.assert_array_equal(found, expected)


def test_nan_and_masked_voxels_are_missing():
    holes = np.random.default_rng(0).random(PICTURE.shape) < 0.01
    with_nan = np.where(holes, np.float32("nan"), PICTURE)
    masked = np.ma.array(np.where(holes, 255, PICTURE), mask=holes)
    assert dice(labels_of(with_nan), pinwheel()) > 0.95
    np.testing.assert_array_equal(labels_of(masked), labels_of(with_nan))


def test_a_contiguous_array_is_not_copied_and_nor_are_the_results():
    tracemalloc.start()
    result = pellicle.segment(VOLUME, labels=SOLID, seeds=CENTRE)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < VOLUME.nbytes / 4
    assert not result.labels.flags.owndata


@pytest.mark.parametrize(
    ("image", "error", "message"),
    [
        (np.zeros((0, 5)), ValueError, "holds voxels"),
        (np.zeros(5), ValueError, "2D picture or a 3D volume"),
        (np.zeros((2, 5, 5, 5)), ValueError, "one channel and one frame"),
        (PICTURE[None], ValueError, "squeeze"),
        (np.dstack([PICTURE] * 3), ValueError, "colours"),
        (PICTURE.astype(complex), TypeError, "real numbers"),
        (PICTURE.astype(object), TypeError, "real numbers"),
        (None, TypeError, "real numbers"),
        ("head.nii.gz", TypeError, "segment_file"),
        (pellicle.Image(PICTURE, affine=np.eye(3)), ValueError, "4 x 4"),
        (pellicle.Image(PICTURE, affine=np.zeros((4, 4))), ValueError, "valid spacing"),
    ],
)
def test_an_unusable_image_says_why(image, error, message):
    with pytest.raises(error, match=message):
        pellicle.segment(image)


@pytest.mark.parametrize("image", [np.zeros((9, 9)), np.ones((1, 1)), np.full((9, 9), np.nan)])
def test_a_blank_image_holds_no_object_and_refuses_a_start(image):
    assert not pellicle.segment(image).labels.any()
    with pytest.raises(ValueError, match="blank"):
        pellicle.segment(image, seeds=(0, 0))
