import numpy as np
import pydicom
import pytest
from pydicom.uid import CTImageStorage, generate_uid

import pellicle
import pellicle.dicom
from support import SOLID, VOLUME

LABELS = SOLID * np.uint8(4)
LABELS[2:4, 3:9, 50:55] = 9
ROW, COLUMN = np.array([0.8, 0.6, 0]), np.array([0, 0, -1.0])


@pytest.fixture
def series(tmp_path):
    """An oblique series whose files are named in no order."""
    folder = tmp_path / "series"
    folder.mkdir()
    uids = {
        f"{name}UID": generate_uid()
        for name in ("StudyInstance", "SeriesInstance", "FrameOfReference")
    }
    blanks = "PatientID PatientName PatientBirthDate PatientSex"
    blanks += " StudyID StudyDate StudyTime AccessionNumber"
    for index, number in enumerate(np.random.default_rng(0).permutation(len(VOLUME))):
        own = pydicom.Dataset()
        own.update(uids | dict.fromkeys(blanks.split(), "") | {"Modality": "CT"})
        own.SOPClassUID, own.SOPInstanceUID = CTImageStorage, generate_uid()
        own.ImageOrientationPatient = [*ROW, *COLUMN]
        own.ImagePositionPatient = list((2 * index * np.cross(ROW, COLUMN) + 5).round(4))
        own.PixelSpacing, own.SliceThickness = [0.7, 0.9], 2
        own.set_pixel_data(VOLUME[index].astype(np.uint16), "MONOCHROME2", 16)
        own.save_as(folder / f"{number}.dcm", enforce_file_format=True)
    return folder


def test_each_frame_of_a_seg_overlays_the_slice_that_it_names(tmp_path, series):
    image = pellicle.read(series)
    pellicle.dicom.write_seg(tmp_path / "seg.dcm", LABELS, series, names={4: "rein é"})
    segmentation = pydicom.dcmread(tmp_path / "seg.dcm")
    slices = {own.SOPInstanceUID: own for own in map(pydicom.dcmread, series.iterdir())}
    frames = segmentation.PerFrameFunctionalGroupsSequence
    for frame, pixels in zip(frames, segmentation.pixel_array, strict=True):
        source = slices[
            frame.DerivationImageSequence[0].SourceImageSequence[0].ReferencedSOPInstanceUID
        ]
        (index,) = np.flatnonzero((image.array == source.pixel_array).all(axis=(1, 2)))
        label = [4, 9][frame.SegmentIdentificationSequence[0].ReferencedSegmentNumber - 1]
        np.testing.assert_array_equal(pixels, LABELS[index] == label)
    assert segmentation.pixel_array.sum() == np.count_nonzero(LABELS)

    labels, names = pellicle.dicom.read_seg(tmp_path / "seg.dcm", like=image)
    np.testing.assert_array_equal(np.array([0, 4, 9])[labels], LABELS)
    assert names == {1: "rein é", 2: "label 9"}


def test_a_seg_replaces_nothing_and_fits_only_its_image(tmp_path, series):
    path, image = tmp_path / "seg.dcm", pellicle.read(series)
    pellicle.dicom.write_seg(path, LABELS, series)
    with pytest.raises(FileExistsError):
        pellicle.dicom.write_seg(path, LABELS, series)
    with pytest.raises(ValueError, match="shape"):
        pellicle.dicom.write_seg(path, LABELS[1:], series)
    with pytest.raises(ValueError, match="their own image"):
        pellicle.dicom.read_seg(
            path, pellicle.Image(VOLUME, affine=image.affine @ np.diag([1, 0.5, 0.5, 1]))
        )
